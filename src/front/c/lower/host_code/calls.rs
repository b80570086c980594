//! Calls in host code: of the file's own functions, of the standard library, and of anything else.

use super::expr::opening;
use super::{CALLEE_TOKENS, Outliner, can_be_outlined};
use crate::front::c::library;
use crate::front::c::symbols::{Path, SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind};
use crate::ir::{Callee, Effect, Expr, ExprKind, HostArgument, HostStep, UnaryOp, Variable};
use crate::source::c::lex;
use crate::source::{Language, Span};
use crate::spelling::listed;

/// These use no array of numbers, and know nothing of a device.
const HARMLESS: &str = "rand srand random srandom drand48 srand48 time clock clock_gettime gettimeofday now duration_cast atoi atof \
    atol strtol strtod getenv fprintf sprintf snprintf puts fputs putchar fflush fopen fclose strcmp strlen calloc perror \
    omp_get_wtime omp_get_num_devices omp_get_default_device omp_get_initial_device omp_get_thread_num \
    omp_get_num_threads omp_get_max_threads omp_is_initial_device acc_get_num_devices setw setprecision to_string";
const ENDING: &str = "exit _Exit abort quick_exit terminate";
/// Members of the standard containers and clocks.
const ASKING: &str = "size empty capacity count c_str";

impl<'t> Outliner<'_, 't> {
    pub(super) fn call(&mut self, call: &Expr) {
        let operands: Vec<Expr> = call.operands().into_iter().cloned().collect();
        match &call.kind {
            ExprKind::Call { callee: Callee::Library { name, effect }, arguments } => {
                self.library_call(&Path::new(&lex(name)).name, *effect, arguments, call.span)
            }
            ExprKind::Call { callee: Callee::Overloaded { function, .. }, arguments } => match &function.kind {
                ExprKind::Member { object, name, .. } if listed(ASKING, name) && !self.is_users(object) => {
                    self.test(object)
                }
                ExprKind::Member { object, name, .. } if listed("begin end data", name) => self.value(object),
                ExprKind::Member { object, name, arrow } => {
                    let held = match object.ty.element().filter(|_| *arrow) {
                        Some(ty) => Expr {
                            ty: ty.clone(),
                            ..Expr::unary(UnaryOp::Dereference, (**object).clone()).at(object.span)
                        },
                        None => (**object).clone(),
                    };
                    match self
                        .member_named(&held, name)
                        .filter(|_| *arrow == object.ty.is_pointer() && held.root().is_some())
                    {
                        Some(member) => self.own_call(member, Some(&held), arguments, call.span),
                        None => self.opaque_call(&[std::slice::from_ref(&**object), arguments].concat()),
                    }
                }
                _ => self.opaque_call(&operands),
            },
            ExprKind::Opaque { effect: Effect::Inquiry, .. } => {}
            ExprKind::Opaque { effect: Effect::Pure, .. } => operands.iter().for_each(|operand| self.value(operand)),
            _ => match (opening(call).unwrap_or_default(), &operands[..]) {
                (text, [pointer]) if text.starts_with("delete") => self.steps.push(HostStep::Free(pointer.clone())),
                (text, _) if let Some(function) = self.function_named(text) => {
                    self.own_call(function, None, &operands, call.span)
                }
                // A lambda may use what it names at any later time.
                _ => {
                    self.steps.extend(operands.into_iter().map(HostStep::Lose));
                    self.opaque_call(&[]);
                }
            },
        }
    }

    fn library_call(&mut self, name: &str, effect: Effect, arguments: &[Expr], span: Span) {
        if self.algorithm(name, arguments).is_some() {
            return;
        }
        let (read, written) = match (name, arguments) {
            ("free", [pointer]) => return self.steps.push(HostStep::Free(super::expr::without_casts(pointer).clone())),
            ("swap", [one, other]) if one.ty.is_pointer() => return self.swap(one, other),
            _ if listed(ENDING, name) => return self.steps.push(HostStep::Stop),
            ("memcpy" | "memmove", _) => (1..2, 0..1),
            ("memset" | "fread", _) => (0..0, 0..1),
            ("fwrite", _) => (0..1, 0..0),
            ("memcmp", _) => (0..2, 0..0),
            _ if name.ends_with("scanf") => (0..0, 1..arguments.len()),
            _ if effect == Effect::Pure || listed(HARMLESS, name) => (0..0, 0..0),
            _ if library::function(name).is_some_and(|known| known.header.is_some()) => (0..0, 0..0),
            _ => {
                let given = self.unknown_arguments(arguments);
                return self.foreign(name, given, span);
            }
        };
        for (at, argument) in arguments.iter().enumerate() {
            if let HostArgument::Data(place) | HostArgument::Address(place) = self.argument(argument, false) {
                let place = place.at(argument.span);
                self.steps.extend(read.contains(&at).then(|| HostStep::Read(place.clone())));
                self.steps.extend(written.contains(&at).then_some(HostStep::Write(place)));
            }
        }
    }

    fn swap(&mut self, one: &Expr, other: &Expr) {
        let spare = self.lowering.unit.variables.alloc(Variable::new("spare", one.ty.clone()));
        self.block(super::Purpose::Scope, self.lowering.program.tree.root(), |this| {
            this.steps.push(HostStep::Declare(spare));
            let spare = this.lowering.unit.use_of(spare);
            [(&spare, one), (one, other), (other, &spare)].into_iter().for_each(|(to, from)| this.assign(to, from));
        });
    }

    /// C++ may pass any of them by reference.
    fn unknown_arguments(&mut self, arguments: &[Expr]) -> Vec<HostArgument> {
        let by_reference = self.lowering.program.language != Language::C;
        arguments.iter().map(|argument| self.argument(argument, by_reference)).collect()
    }

    /// A call of something that has no name here.
    pub(super) fn opaque_call(&mut self, arguments: &[Expr]) {
        let given = self.unknown_arguments(arguments);
        self.foreign("", given, Span::default());
    }

    fn foreign(&mut self, name: &str, arguments: Vec<HostArgument>, span: Span) {
        // The CUDA runtime may make it point to managed memory.
        let pointers = arguments.iter().filter_map(|argument| match argument {
            HostArgument::Address(place) if place.ty.is_pointer() && name.starts_with("cuda") => Some(place.clone()),
            _ => None,
        });
        self.steps.extend(pointers.map(HostStep::Lose));
        self.steps.extend(HostStep::foreign_call(name, arguments, span));
    }

    /// The function that `name(` calls.
    fn function_named(&self, opening: &str) -> Option<SymbolId<'t>> {
        let symbols = self.lowering.symbols;
        let function = symbols.find(&Path::new(&lex(opening.strip_suffix('(')?)), self.position)?;
        Some(function).filter(|&id| symbols[id].kind == SymbolKind::Function)
    }

    /// The member function that a call on the object names.
    fn member_named(&self, object: &Expr, name: &str) -> Option<SymbolId<'t>> {
        let symbols = self.lowering.symbols;
        let member = symbols.member(self.lowering.class_of(&object.ty)?, &Path::new(&lex(name)).name)?;
        Some(member).filter(|&id| symbols[id].kind == SymbolKind::Function)
    }

    /// With no `object`, a member function is called on `*this`.
    fn own_call(&mut self, function: SymbolId<'t>, object: Option<&Expr>, arguments: &[Expr], span: Span) {
        let symbols = self.lowering.symbols;
        let is_this = |it: &Expr| it.root().is_some_and(|id| self.lowering.unit.variables[id].is_this());
        let object = object.filter(|object| !is_this(object));
        let may_be_overridden =
            symbols.named(&symbols[function].name).iter().any(|&id| symbols[id].declaration.specifies("virtual"));
        let takes_each = |id: SymbolId<'t>| {
            let parameters = symbols[id].parameters();
            arguments.len() <= parameters.len()
                && parameters.iter().all(|it| it.kind() != Kind::VariadicParameterDeclaration)
        };
        let function = match self.lowering.viable(symbols.overloads(function), arguments.len())[..] {
            [only] if !may_be_overridden && takes_each(only) && !arguments.iter().any(is_this) => only,
            _ => return self.opaque_call(&Vec::from_iter(arguments.iter().chain(object).cloned())),
        };
        let parameters = symbols[function].parameters();
        let pass = |(at, argument): (usize, &Expr)| {
            let declarator = parameters.get(at).and_then(|parameter| parameter.field(Field::Declarator));
            let by_reference =
                declarator.is_some_and(|it| it.declarator_chain().any(|part| part.kind() == Kind::ReferenceDeclarator));
            let given = self.argument(argument, by_reference);
            let moved = given.place().filter(|place| by_reference && place.ty.is_pointer());
            self.steps.extend(moved.cloned().map(HostStep::Lose));
            given
        };
        let mut given: Vec<_> = arguments.iter().enumerate().map(pass).collect();
        if let Some(object) = object {
            self.test(object);
            given.push(HostArgument::Object(object.clone()));
        }
        match self.outlined(function) {
            Some(procedure) => self.steps.push(HostStep::Call(procedure, given)),
            None if symbols.is_local(function) => self.foreign("", given, span),
            None => self.foreign(&symbols.qualified_name(function), given, span),
        }
    }

    /// The function's place among the procedures, if it can have one.
    fn outlined(&mut self, function: SymbolId<'t>) -> Option<usize> {
        let definition = self.lowering.symbols[function].declaration;
        if !self.functions.contains(&definition) && self.callee_tokens < CALLEE_TOKENS && can_be_outlined(definition) {
            self.callee_tokens += definition.tokens().len();
            self.functions.insert(definition);
        }
        self.functions.get_index_of(&definition)
    }
}
