//! Everything that device code may run: functions that it names, members that it uses without naming them, and lambdas
//! that are passed to it.

mod callees;

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::fitness::{Fitness, Judge};
use super::mention::{Meaning, Mention};
use super::trace::{Arrival, Origin, Tracer};
use super::uses::Uses;
use crate::front::c::Program;
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::report::Diagnostic;
use crate::source::c::lex;

/// Members that a range-based `for` and a structured binding call.
const IMPLIED_NAMES: [&str; 3] = ["begin", "end", "get"];

#[derive(Default)]
pub struct Reach<'t> {
    /// The bodies of compute regions.
    pub regions: Vec<Node<'t>>,
    /// Each by its definition where there is one.
    pub functions: IndexMap<SymbolId<'t>, Fitness>,
    /// Those that are made outside the device code that calls them.
    pub lambdas: IndexMap<Node<'t>, Fitness>,
    /// The classes and enumerations of which device code may hold values.
    pub types: IndexSet<SymbolId<'t>>,
    /// Regions, functions and lambdas alike.
    pub code: Vec<Node<'t>>,
    pub diagnostics: Vec<Diagnostic>,
}

pub struct Search<'p, 't> {
    program: &'p Program<'t>,
    judge: Judge<'p, 't>,
    tracer: Tracer<'p, 't>,
    /// Kept apart, because a tracer gives each origin only once.
    field_tracer: Tracer<'p, 't>,
    reach: Reach<'t>,
    /// Code whose names are still to be read, and whether what it takes from outside comes from the host.
    pending: Vec<(Node<'t>, bool)>,
    /// Names of types to hold, and how many of them are held already.
    parts: IndexSet<SymbolId<'t>>,
    parts_held: usize,
    members_named: IndexSet<&'t str>,
    functions_named: IndexSet<SymbolId<'t>>,
    /// Those that a call reaches only if an argument is of their namespace.
    found_by_arguments: IndexSet<SymbolId<'t>>,
    operators: HashSet<String>,
    has_virtuals: bool,
}

impl<'p, 't> Search<'p, 't> {
    /// `marked` are the functions that a directive gives to the device.
    pub fn run(program: &'p Program<'t>, uses: &'p Uses<'t>, marked: &[SymbolId<'t>]) -> Reach<'t> {
        let (judge, tracer, field_tracer) =
            (Judge::new(program), Tracer::new(program, uses), Tracer::new(program, uses));
        let (reach, pending, parts, parts_held, members_named, functions_named, operators) = Default::default();
        let mut search = Self {
            program,
            judge,
            tracer,
            field_tracer,
            reach,
            pending,
            parts,
            parts_held,
            members_named,
            functions_named,
            found_by_arguments: IndexSet::new(),
            operators,
            has_virtuals: program.tree.tokens.iter().any(|token| token.is("virtual")),
        };
        search.seed(marked);
        loop {
            while let Some((code, is_entry)) = search.pending.pop() {
                search.read(code, is_entry);
            }
            search.take_callees();
            if search.pending.is_empty() && search.parts_held == search.parts.len() {
                return search.reach;
            }
        }
    }

    fn seed(&mut self, marked: &[SymbolId<'t>]) {
        let program = self.program;
        for node in program.tree.root().descendants() {
            let directive = program.directives.get(&node.range().start).filter(|_| node.kind() == Kind::Directive);
            if let Some(body) = directive.filter(|found| found.outline.offloads).and(node.field(Field::Body)) {
                self.reach.regions.push(body);
                self.enter(body, true);
            } else if node.kind() == Kind::FunctionDefinition && node.specifies("__global__") {
                node.field(Field::Body).into_iter().for_each(|body| self.enter(body, true));
            } else if node.kind() == Kind::FunctionDefinition && node.specifies("__device__") {
                self.pending.push((node, false));
            }
        }
        for (&position, found) in &program.directives {
            if found.line.text.contains("reduction") {
                self.reduction(&found.line.text, position);
            }
        }
        marked.iter().for_each(|&function| self.take_best(vec![function], Fitness::Doubtful));
    }

    /// Code that is on the device whatever it holds.
    fn enter(&mut self, code: Node<'t>, is_entry: bool) {
        let faults = self.judge.findings(code.range()).into_iter().rev().filter_map(|fitness| match fitness {
            Fitness::Unfit(fault) => Some(fault.diagnostic()),
            _ => None,
        });
        self.reach.diagnostics.extend(faults);
        self.pending.push((code, is_entry));
    }

    /// The text of a reduction names the operators, types and functions that combine its values.
    fn reduction(&mut self, text: &str, position: usize) {
        let is_declaration = text.trim_start().starts_with("declare");
        for token in lex(text) {
            let symbol = self.program.symbols.lookup(&token.text, position).filter(|_| is_declaration);
            symbol.into_iter().for_each(|symbol| self.named(symbol, false));
            self.operators.extend([format!("{}=", token.text), token.text]);
        }
    }

    fn read(&mut self, code: Node<'t>, is_entry: bool) {
        self.reach.code.push(code);
        self.operators.extend(code.tokens().iter().filter(|token| !token.is_name()).map(|token| token.text.clone()));
        if code.descendants().any(|it| matches!(it.kind(), Kind::ForRangeLoop | Kind::StructuredBindingDeclarator)) {
            self.members_named.extend(IMPLIED_NAMES);
        }
        for mention in self.program.mentions(code.range()) {
            match mention.meaning {
                Meaning::Symbol(symbol) if self.program.symbols[symbol].position == mention.position() => {}
                Meaning::Symbol(symbol) => self.named(symbol, is_entry && !self.program.declares_within(code, symbol)),
                Meaning::Member => _ = self.members_named.insert(mention.name),
                Meaning::Foreign(_) => self.found_by_arguments.extend(self.program.found_by_arguments(&mention)),
                Meaning::This => {}
            }
            if is_entry {
                self.own_object(&mention);
            }
        }
    }

    /// A region or a lambda in a member function brings the object with it.
    fn own_object(&mut self, mention: &Mention<'t>) {
        let program = self.program;
        let function = program.symbols.function_at(mention.position());
        let Some(class) = function.and_then(|function| program.class_of(function)) else { return };
        if matches!(mention.meaning, Meaning::This) {
            self.hold(class);
        } else if program.word(mention.tokens.start.wrapping_sub(2)) == "this" {
            program.symbols.member(class, mention.name).into_iter().for_each(|member| self.named(member, true));
        }
    }

    fn named(&mut self, symbol: SymbolId<'t>, is_from_host: bool) {
        let program = self.program;
        match program.symbols[symbol].kind {
            SymbolKind::Function => _ = self.functions_named.insert(symbol),
            SymbolKind::Alias if is_from_host => self.trace(symbol, Arrival::Types),
            SymbolKind::Class | SymbolKind::Enum | SymbolKind::Alias => _ = self.parts.insert(symbol),
            _ if is_from_host => self.trace(symbol, Arrival::Certain),
            SymbolKind::Variable if program.is_member(symbol) => self.trace_field(symbol),
            SymbolKind::Variable if !program.symbols.is_local(symbol) => self.trace(symbol, Arrival::Certain),
            _ => {}
        }
    }

    fn trace(&mut self, symbol: SymbolId<'t>, arrival: Arrival) {
        for (origin, arrival) in self.tracer.trace(symbol, arrival) {
            match origin {
                Origin::Type(ty) => self.hold(ty),
                Origin::Lambda(lambda) if arrival > Arrival::Types => self.lambda(lambda, arrival),
                Origin::Function(_, position) if arrival == Arrival::Certain => {
                    let (span, what) = (self.program.tree.tokens[position].span, "passing a function to a kernel");
                    let help = "its address means nothing on a GPU; pass a lambda that calls it";
                    self.reach.diagnostics.push(Diagnostic::unsupported(span, what, help));
                }
                Origin::Function(function, _) if arrival == Arrival::Possible => {
                    self.take_best(self.program.candidates(function), Fitness::Fit);
                }
                _ => {}
            }
        }
    }

    /// The types of a field are known from those of the object, but the lambdas in it are not.
    fn trace_field(&mut self, field: SymbolId<'t>) {
        for (origin, arrival) in self.field_tracer.trace(field, Arrival::Possible) {
            if let (Origin::Lambda(lambda), Arrival::Possible) = (origin, arrival) {
                self.lambda(lambda, arrival);
            }
        }
    }

    fn lambda(&mut self, lambda: Node<'t>, arrival: Arrival) {
        let start = lambda.field(Field::Captures).map_or(lambda.range().start, |captures| captures.range().end);
        match self.judge.code(start..lambda.range().end) {
            Fitness::Unfit(_) if arrival < Arrival::Certain => {}
            fitness if !self.reach.lambdas.contains_key(&lambda) => {
                self.reach.lambdas.insert(lambda, fitness);
                let captures = lambda.field(Field::Captures).into_iter().flat_map(Node::children);
                let initialised: Vec<_> = captures.filter_map(|it| self.program.symbols.declared_by(it)).collect();
                initialised.into_iter().for_each(|capture| self.trace(capture, arrival));
                lambda.field(Field::Declarator).into_iter().for_each(|it| self.pending.push((it, true)));
                lambda.field(Field::Body).into_iter().for_each(|body| self.enter(body, true));
            }
            _ => {}
        }
    }

    /// Takes those of the functions that are fit, or failing that the best of them that are no worse than `worst`.
    fn take_best(&mut self, functions: Vec<SymbolId<'t>>, worst: Fitness) {
        let judged: Vec<_> = functions.into_iter().map(|function| (self.judge.symbol(function), function)).collect();
        let Some(best) = judged.iter().map(|(fitness, _)| fitness.clone()).min() else { return };
        let limit = best.max(Fitness::DeviceOnly).min(worst.max(Fitness::DeviceOnly));
        for (fitness, function) in judged.into_iter().filter(|(fitness, _)| *fitness <= limit) {
            let declaration = self.program.symbols[function].declaration;
            if !declaration.specifies("__global__") && self.reach.functions.insert(function, fitness).is_none() {
                self.pending.push((declaration, false));
                let prototypes = self.program.symbols.declarations_of(function).filter(|&it| it != function);
                let defaults = prototypes.flat_map(|it| self.program.symbols[it].parameters());
                self.pending.extend(defaults.filter_map(|it| Some((it.field(Field::DefaultValue)?, false))));
            }
        }
    }

    fn hold(&mut self, ty: SymbolId<'t>) {
        let program = self.program;
        for ty in program.symbols.redeclarations(ty) {
            if self.reach.types.insert(ty) {
                let bases = program.symbols[ty].declaration.child(Kind::BaseClassClause).map(Node::range);
                let fields = program.members(ty).iter().filter(|&&it| program.symbols[it].kind == SymbolKind::Variable);
                let named = fields.map(|&field| program.specifiers(field)).chain(bases);
                self.parts.extend(named.flat_map(|range| program.symbols_in(range)));
                // The host may be the only one to make an object, so a value that only it can compute is left to it.
                let values = program.member_initialisers(ty).into_iter();
                let values = values.filter(|value| self.judge.code(value.range()) == Fitness::Fit);
                self.pending.extend(values.map(|value| (value, false)));
            }
        }
    }
}
