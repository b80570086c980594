//! Whether a function or a lambda can run on a GPU.

use std::collections::HashMap;
use std::ops::Range;

use super::mention::{Meaning, Mention};
use super::standard;
use crate::directive::Association;
use crate::front::c::symbols::{CONSTRUCTOR, Path, ScopeKind, SymbolId, SymbolKind};
use crate::front::c::syntax::{Kind, Node};
use crate::front::c::{Program, library};
use crate::report::Diagnostic;
use crate::source::{Language, Span};
use crate::spelling::listed;

/// Declarations are followed this deep, which keeps the stack bounded; what lies deeper is taken to be fit.
const DEEPEST: usize = 100;
const DEVICE_ONLY_PREFIXES: [&str; 8] =
    ["threadIdx", "blockIdx", "blockDim", "gridDim", "atomic", "__sync", "__shfl", "__threadfence"];

/// From the best to the worst.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fitness {
    #[default]
    Fit,
    /// It uses what only hand-written device code has, such as `threadIdx`.
    DeviceOnly,
    /// It uses what cannot be seen from here, so it is marked only if device code is known to need it.
    Doubtful,
    Unfit(Fault),
}

impl Fitness {
    fn blames_vector(&self) -> bool {
        matches!(self, Self::Unfit(fault) if fault.help == standard::VECTOR_HELP)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Fault {
    pub span: Span,
    what: String,
    help: &'static str,
}

impl Fault {
    pub fn diagnostic(&self) -> Diagnostic {
        Diagnostic::unsupported(self.span, format!("{} in device code", self.what), self.help)
    }
}

pub struct Judge<'p, 't> {
    program: &'p Program<'t>,
    known: HashMap<SymbolId<'t>, Fitness>,
    depth: usize,
}

impl<'p, 't> Judge<'p, 't> {
    pub fn new(program: &'p Program<'t>) -> Self {
        Self { program, known: HashMap::new(), depth: 0 }
    }

    pub fn code(&mut self, range: Range<usize>) -> Fitness {
        self.findings(range).pop().unwrap_or_default()
    }

    /// Everything short of fit, with the worst last and the first fault last among faults.
    pub fn findings(&mut self, range: Range<usize>) -> Vec<Fitness> {
        let statements = range.clone().filter_map(|position| self.statement(position)).map(Fitness::Unfit);
        let mut findings: Vec<Fitness> = statements.collect();
        findings.extend(self.program.mentions(range).iter().map(|mention| self.mention(mention)));
        findings.retain(|fitness| *fitness != Fitness::Fit);
        findings.sort_by(|a, b| match (a, b) {
            (Fitness::Unfit(a), Fitness::Unfit(b)) => b.cmp(a),
            // Code that needs the device stays so, whatever else is unknown about it.
            (Fitness::DeviceOnly, Fitness::Doubtful) | (Fitness::Doubtful, Fitness::DeviceOnly) => b.cmp(a),
            _ => a.cmp(b),
        });
        findings
    }

    fn fault(&self, position: usize, what: String, help: &'static str) -> Fault {
        Fault { span: self.program.tree.tokens[position].span, what, help }
    }

    fn statement(&self, position: usize) -> Option<Fault> {
        let word = self.program.word(position);
        if let Some(found) = self.program.directives.get(&position) {
            let is_for_host = !found.outline.device_only && found.outline.association != Association::Declarative;
            let help = "call this function from host code only";
            return is_for_host.then(|| self.fault(position, format!("`{}`", found.outline.name), help));
        }
        let is_specification = word == "throw" && self.program.word(position + 2) == ")";
        (listed("throw try typeid dynamic_cast", word) && !is_specification)
            .then(|| self.fault(position, format!("`{word}`"), "a GPU has no exceptions and no run-time types"))
    }

    /// Whether the only fault is a `std::vector`, whose elements device code can use where the host has made it.
    fn is_usable_vector(&self, fitness: &Fitness) -> bool {
        self.program.shares_heap && fitness.blames_vector()
    }

    pub fn is_vector(&mut self, variable: SymbolId<'t>) -> bool {
        self.program.symbols[variable].kind == SymbolKind::Variable && self.symbol(variable).blames_vector()
    }

    fn mention(&mut self, mention: &Mention<'t>) -> Fitness {
        let fitness = self.meaning(mention);
        let is_referred_to = || {
            let mut depth = 0;
            let mut words = (mention.tokens.end..self.program.tree.tokens.len()).map(|at| self.program.word(at));
            let after_arguments = words.find(|&word| {
                let was_outside = depth == 0;
                depth += word.matches('<').count() as i32 - word.matches('>').count() as i32;
                was_outside && depth <= 0 && word != "const"
            });
            after_arguments.is_some_and(|word| listed("& * :: >", word))
        };
        let is_measured = || {
            self.program
                .tree
                .root()
                .innermost(mention.position())
                .ancestors()
                .any(|it| self.program.is_size_for_host(it))
        };
        let is_usable = self.is_usable_vector(&fitness) && is_referred_to() || fitness.blames_vector() && is_measured();
        if is_usable { Fitness::Fit } else { fitness }
    }

    fn meaning(&mut self, mention: &Mention<'t>) -> Fitness {
        let program = self.program;
        let candidates = match &mention.meaning {
            Meaning::This => return Fitness::Fit,
            Meaning::Foreign(path) => {
                let own = program.found_by_arguments(mention).into_iter().map(|it| self.symbol(it)).min();
                return match (self.foreign(path, mention.position()), own) {
                    (Fitness::Doubtful, Some(own)) => own,
                    (library, own) => own.into_iter().fold(library, Fitness::min),
                };
            }
            Meaning::Member => program.members_named(mention.name),
            Meaning::Symbol(symbol) if program.symbols[*symbol].position == mention.position() => return Fitness::Fit,
            Meaning::Symbol(symbol) if program.symbols[*symbol].kind == SymbolKind::Function => {
                program.candidates(*symbol)
            }
            Meaning::Symbol(symbol) => vec![*symbol],
        };
        if candidates.is_empty() && standard::is_host_only_member(mention.name) {
            let what = format!("the standard library's member function `{}`", mention.name);
            return Fitness::Unfit(self.fault(mention.position(), what, "write it as a loop over the elements"));
        }
        if candidates.is_empty() && program.shares_heap && standard::manages_storage(mention.name) {
            let what = format!("the standard library's member function `{}`", mention.name);
            return Fitness::Unfit(self.fault(mention.position(), what, "size the vector on the host, and use `[]`"));
        }
        let best = candidates.into_iter().map(|symbol| (self.symbol(symbol), symbol)).min();
        match best {
            Some((Fitness::Unfit(fault), symbol)) if program.symbols[symbol].kind != SymbolKind::Function => {
                let what = format!("`{}`, whose type is {},", mention.name, fault.what);
                // A member of an unknown class may well be some library's.
                let is_known = mention.symbol().is_some() || program.word(mention.position() + 1) != "(";
                if is_known { Fitness::Unfit(self.fault(mention.position(), what, fault.help)) } else { Fitness::Fit }
            }
            best => best.map(|(fitness, _)| fitness).unwrap_or_default(),
        }
    }

    pub fn foreign(&self, path: &Path, position: usize) -> Fitness {
        let name = path.name.as_str();
        let is_cuda = self.program.language == Language::Cuda;
        let help = if name == "vector" { standard::VECTOR_HELP } else { standard::HELP };
        let refused = |what: String| Fitness::Unfit(self.fault(position, format!("`{what}`"), help));
        match path.qualifiers.as_slice() {
            [] if is_cuda && DEVICE_ONLY_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) => Fitness::DeviceOnly,
            [] | [_] if path.may_be_standard() && standard::is_on_device(name) => Fitness::Fit,
            [] if library::is_host_only(name) && self.program.word(position + 1) == "(" => refused(name.to_owned()),
            [] if is_for_long_double(name) && self.program.word(position + 1) == "(" => refused(name.to_owned()),
            [] if standard::is_commonly_host_only(name) => refused(format!("std::{name}")),
            [] if name.starts_with("__") || library::is_known(name) || listed("override final", name) => Fitness::Fit,
            [space] if space == "std" => refused(format!("std::{name}")),
            [space, ..] if space == "std" => Fitness::Fit,
            _ => Fitness::Doubtful,
        }
    }

    pub fn symbol(&mut self, id: SymbolId<'t>) -> Fitness {
        let is_function = self.program.symbols[id].kind == SymbolKind::Function;
        let id = if is_function { self.program.symbols.function_definition(id) } else { id };
        if let Some(known) = self.known.get(&id) {
            return known.clone();
        }
        // Recursion finds this.
        self.known.insert(id, Fitness::Fit);
        self.depth += 1;
        let fitness = match self.program.symbols[id].kind {
            _ if self.depth > DEEPEST => Fitness::Fit,
            SymbolKind::Function => self.function(id),
            SymbolKind::Variable => self.variable(id),
            SymbolKind::Alias => self.named_type(self.program.symbols[id].declaration.range()),
            SymbolKind::Class => self.class(id),
            _ => Fitness::Fit,
        };
        self.depth -= 1;
        self.known.insert(id, fitness.clone());
        fitness
    }

    fn function(&mut self, id: SymbolId<'t>) -> Fitness {
        let function = &self.program.symbols[id];
        let declaration = function.declaration;
        if declaration.specifies("__global__") {
            return Fitness::Doubtful;
        } else if declaration.specifies("__device__") {
            return if declaration.specifies("__host__") { Fitness::Fit } else { Fitness::DeviceOnly };
        }
        let is_complete = function.body().is_some() || self.program.has_implied_body(id);
        let runs_for_members = function.name == CONSTRUCTOR || function.name.starts_with('~');
        let class = self.program.class_of(id).filter(|_| runs_for_members);
        let members = class.map(|class| self.symbol(class)).unwrap_or_default();
        // What stands before the parameters only says whose member it is, and what it gives.
        let start = function.declarator.and_then(Node::parameter_list).unwrap_or(declaration).range().start;
        let own = self.code(start..declaration.range().end);
        own.max(members).max(if is_complete { Fitness::Fit } else { Fitness::Doubtful })
    }

    fn variable(&mut self, id: SymbolId<'t>) -> Fitness {
        let (program, declaration) = (self.program, self.program.symbols[id].declaration);
        let is_global = program.symbols.scope_kind(id) == ScopeKind::Namespace;
        if declaration.specifies("__shared__") || is_global && program.lives_on_device(id) {
            return Fitness::DeviceOnly;
        }
        let storage = if is_global && !program.is_constant(id) { Fitness::Doubtful } else { Fitness::Fit };
        match self.named_type(program.specifiers(id)) {
            unfit @ Fitness::Unfit(_) if !self.is_usable_vector(&unfit) => unfit,
            _ => storage,
        }
    }

    /// Only the outermost type counts: `View<std::string>` may hold no string.
    fn named_type(&mut self, range: Range<usize>) -> Fitness {
        let end = range.clone().find(|&at| listed("< { (", self.program.word(at))).unwrap_or(range.end);
        let names = self.program.mentions(range.start..end);
        let judged = names.iter().map(|mention| match &mention.meaning {
            Meaning::Foreign(path) => self.foreign(path, mention.position()),
            Meaning::Symbol(symbol) if self.program.symbols[*symbol].kind.is_type() => self.symbol(*symbol),
            _ => Fitness::Fit,
        });
        judged.max().unwrap_or_default()
    }

    /// Whether an object of the class can be made and destroyed. Device code may use one that the host made regardless.
    fn class(&mut self, id: SymbolId<'t>) -> Fitness {
        let program = self.program;
        let bases = program.symbols[id].declaration.child(Kind::BaseClassClause);
        let mut worst = bases.map(|bases| self.named_type(bases.range())).unwrap_or_default();
        for &member in program.members(id) {
            let symbol = &program.symbols[member];
            let is_held = symbol.kind == SymbolKind::Variable && !symbol.declarator.is_some_and(is_indirect);
            if is_held {
                worst = worst.max(self.named_type(program.specifiers(member)));
            } else if symbol.name.starts_with('~') {
                worst = worst.max(self.symbol(member));
            }
        }
        let initialisers = program.member_initialisers(id).into_iter().map(|value| self.code(value.range()));
        initialisers.fold(worst, Fitness::max).min(Fitness::Doubtful)
    }
}

/// Whether it is the form of a mathematical function that a GPU lacks, such as `sqrtl`.
fn is_for_long_double(name: &str) -> bool {
    name.strip_suffix('l').and_then(library::function).is_some_and(|function| function.header == Some("math.h"))
}

/// Whether a declarator declares a pointer or a reference.
pub fn is_indirect(declarator: Node<'_>) -> bool {
    declarator.declarator_chain().any(|part| matches!(part.kind(), Kind::PointerDeclarator | Kind::ReferenceDeclarator))
}

impl<'t> Program<'t> {
    /// Whether a function is `= default`, `= delete` or `= 0`.
    pub fn has_implied_body(&self, function: SymbolId<'t>) -> bool {
        self.word(self.symbols[function].declaration.range().end.wrapping_sub(3)) == "="
    }

    pub(super) fn lives_on_device(&self, variable: SymbolId<'t>) -> bool {
        let declaration = self.symbols[variable].declaration;
        ["__device__", "__constant__", "__managed__"].iter().any(|space| declaration.specifies(space))
    }
}
