//! What a host statement's expressions and calls do to data.

use super::Outliner;
use crate::front::fortran::lower::procedure::arrange;
use crate::front::fortran::lower::types::is_text;
use crate::front::fortran::lower::{Lowerer, intrinsic};
use crate::front::fortran::scope::{Found, ScopeKind};
use crate::front::fortran::syntax::{Argument, Attribute, Node, Term, TermKind, parse_expression};
use crate::ir::{Expr, ExprKind, HostArgument, HostStep, Type};
use crate::source::Span;
use crate::spelling::listed;

/// These read no element of their first argument.
const ASKING: &str = "size shape lbound ubound allocated associated present kind len sizeof c_sizeof storage_size huge \
    tiny epsilon precision range rank is_contiguous";
const SETTING: &str = "random_number cpu_time system_clock date_and_time get_command_argument get_environment_variable";
const HARMLESS: &str =
    "omp_get_wtime omp_get_num_devices omp_get_thread_num omp_get_num_threads trim len_trim flush random_seed";

/// A defined operator or assignment may apply to anything else.
fn is_intrinsic(ty: &Type) -> bool {
    let element = ty.element().unwrap_or(ty);
    element.is_arithmetic() || is_text(element)
}

impl Outliner<'_, '_> {
    /// The data that a term names, once its subscripts have been evaluated.
    pub(super) fn designator(&mut self, term: &Term) -> Option<Expr> {
        let place = match &term.kind {
            TermKind::Name(name) => {
                let (_, place) = self.lowerer.collecting(|this| this.name(name, term.span)).ok()?;
                let symbol = self.lowerer.variables.symbol(place.root()?)?;
                self.steps.extend(self.lowerer.scopes[symbol].equivalenced.then(|| HostStep::Lose(place.clone())));
                place
            }
            TermKind::Component(base, name) => {
                let mut object = self.designator(base)?;
                if let Some(shape) = object.ty.shape() {
                    let subscripts = vec![Expr::range(None); shape.dimensions.len()];
                    object = element(object, subscripts);
                }
                self.lowerer.component(object, name, term.span).ok()?
            }
            TermKind::Apply(base, arguments)
                if base.name().is_none_or(|name| self.lowerer.is_data(name, arguments)) =>
            {
                let array = self.designator(base)?;
                let subscripts = arguments.iter().map(|argument| self.subscript(&argument.value)).collect();
                if array.ty.shape().is_some() { element(array, subscripts) } else { array }
            }
            _ => return None,
        };
        Some(place.at(term.span))
    }

    /// The same without the bounds that `allocate` or a pointer assignment gives it.
    pub(super) fn whole(&mut self, term: &Term) -> Option<Expr> {
        self.designator(if let TermKind::Apply(base, _) = &term.kind { base } else { term })
    }

    fn subscript(&mut self, term: &Term) -> Expr {
        let TermKind::Range(parts) = &term.kind else { return self.value(term) };
        match parts.each_ref().map(|part| part.as_ref().map(|part| self.value(part))) {
            [Some(first), Some(last), None] => Expr::range(Some([first, last])),
            [None, None, None] => Expr::range(None),
            _ => Expr::range(Some([Expr::unknown(), Expr::unknown()])),
        }
    }

    /// Evaluates a term, and gives its value where that is a simple one.
    pub(super) fn value(&mut self, term: &Term) -> Expr {
        let known = self.steps.len();
        self.read(term);
        let calls = self.steps[known..]
            .iter()
            .any(|step| step.any(&|it| matches!(it, HostStep::Call(..) | HostStep::ForeignCall(..))));
        let lower =
            |this: &mut Lowerer, term: &Term| this.scalar(term).map(|it| this.folded(&it).map_or(it, Expr::integer));
        (!calls).then(|| self.lowerer.host_expression(term, lower).ok()).flatten().unwrap_or_else(Expr::unknown)
    }

    pub(super) fn read(&mut self, term: &Term) {
        self.visit(term, HostStep::Read);
    }

    /// `usage` is what becomes of the data that the term itself names.
    fn visit(&mut self, term: &Term, usage: fn(Expr) -> HostStep) {
        match (self.designator(term), &term.kind) {
            (Some(place), _) if is_intrinsic(&place.ty) => self.steps.push(usage(place)),
            (Some(place), _) => {
                self.steps.extend(HostStep::foreign_call("", vec![HostArgument::Data(place)], term.span))
            }
            (None, TermKind::Apply(..) | TermKind::Component(..)) => self.call(term),
            (None, TermKind::ImpliedDo(items, control)) => {
                let each = &mut |this: &mut Self| items.iter().for_each(|item| this.visit(item, usage));
                self.counted(std::slice::from_ref(control), each);
            }
            (None, TermKind::Operation(_, terms) | TermKind::Constructor(_, terms)) => {
                terms.iter().for_each(|term| self.visit(term, usage))
            }
            (None, TermKind::Parenthesised(inner)) => self.read(inner),
            _ => {}
        }
    }

    pub(super) fn assign(&mut self, target: &Term, value: &Term) {
        let place = target.name().and_then(|_| self.designator(target));
        match place.filter(|place| matches!(place.ty.plain(), Type::Integer { .. } | Type::Bool)) {
            Some(place) => {
                let value = self.value(value);
                self.steps.push(HostStep::Define(place, value));
            }
            None => {
                self.read(value);
                self.visit(target, HostStep::Write);
            }
        }
    }

    /// A `read`, or a `write` to a file, whose list the parser has passed over.
    pub(super) fn transfer(&mut self, node: &Node, is_input: bool) {
        let text = node.sentence.decoded().to_lowercase();
        let after_keyword =
            text.rfind(if is_input { "read" } else { "write" }).and_then(|at| text[at..].split_once('('));
        let mut depth = 1;
        let closes = |letter: char| {
            depth += i32::from(letter == '(') - i32::from(letter == ')');
            depth == 0
        };
        let list = after_keyword
            .and_then(|(_, rest)| rest.split_once(closes))
            .map(|(_, list)| list.trim_start_matches([' ', ',']));
        match list.map(|list| parse_expression(&format!("[{list}]"), node.span)) {
            Some(Ok((items, _))) if !list.is_some_and(str::is_empty) => {
                self.visit(&items, if is_input { HostStep::Write } else { HostStep::Read })
            }
            _ => self.steps.extend(is_input.then_some(HostStep::Unknown)),
        }
    }

    pub(super) fn call(&mut self, call: &Term) {
        let (callee, arguments) = match &call.kind {
            TermKind::Apply(base, arguments) => (&**base, &arguments[..]),
            _ => (call, &[][..]),
        };
        let Some(name) = callee.name() else {
            if self.bound_call(callee, arguments, call.span).is_some() {
                return;
            }
            let object = callee.root().map(|root| Term { kind: TermKind::Name(root.to_owned()), span: call.span });
            return self.foreign("", object.iter().chain(arguments.iter().map(|argument| &argument.value)), call.span);
        };
        let values = || arguments.iter().map(|argument| &argument.value);
        let found = self.lowerer.scopes.find(self.lowerer.scope, name).first().map(|id| &self.lowerer.scopes[id]);
        let is_standard = found.is_none_or(|symbol| !symbol.is_callable() && symbol.dimensions.is_empty());
        match self.callee(name) {
            Some(procedure) => self.own_call(procedure, arguments),
            None if is_standard && listed(ASKING, name) => values().skip(1).for_each(|value| self.read(value)),
            None if is_standard && listed(SETTING, name) => {
                values().for_each(|value| self.visit(value, HostStep::Write))
            }
            None if listed("c_loc loc c_f_pointer move_alloc", name) => values().for_each(|value| {
                self.whole(value).into_iter().for_each(|place| self.steps.push(HostStep::Lose(place)))
            }),
            None if listed(HARMLESS, name) || is_standard && intrinsic::is_function(name) => {
                values().for_each(|value| self.read(value))
            }
            None => {
                // Another file's procedure is known by its name, and its arguments by their order.
                let is_plain = found.is_none_or(|symbol| symbol.name == name && symbol.specifics.is_empty());
                let is_in_order = arguments.iter().all(|argument| argument.keyword.is_none());
                self.foreign(
                    if is_plain && is_in_order || name.starts_with("acc_") || name.starts_with("mpi_") {
                        name
                    } else {
                        ""
                    },
                    values(),
                    call.span,
                )
            }
        }
    }

    /// The place among the file's procedures of the one that the name surely calls.
    fn callee(&self, name: &str) -> Option<usize> {
        let scopes = &self.lowerer.scopes;
        let own = match scopes.find(self.lowerer.scope, name) {
            Found::Nothing { unknown } => unknown.is_empty().then_some(None)?,
            found => {
                let id = found.first().filter(|&id| !scopes.is_dummy(id))?;
                let is_fixed = scopes[id].specifics.is_empty() && !scopes[id].has(Attribute::Pointer);
                is_fixed.then_some(scopes[id].procedure.filter(|&it| scopes[it].kind != ScopeKind::InterfaceBody))?
            }
        };
        let scope = own.or_else(|| scopes.externals.get(name).copied()).filter(|&it| !scopes[it].heading.elemental)?;
        self.procedures.get_index_of(&scope)
    }

    fn argument(&mut self, term: &Term) -> HostArgument {
        let is_procedure = |name| self.lowerer.scopes.interface(self.lowerer.scope, name).is_some();
        // It may be an internal procedure, which reaches the locals.
        self.steps.extend(term.name().is_some_and(is_procedure).then_some(HostStep::Unknown));
        self.designator(term).map_or_else(|| HostArgument::Value(self.value(term)), HostArgument::Data)
    }

    fn foreign<'t>(&mut self, name: &str, values: impl Iterator<Item = &'t Term>, span: Span) {
        let arguments = values.map(|value| self.argument(value)).collect();
        self.steps.extend(HostStep::foreign_call(name, arguments, span));
    }

    fn own_call(&mut self, procedure: usize, arguments: &[Argument]) {
        let scope = &self.lowerer.scopes[self.procedures[procedure]];
        let given = arguments.iter().map(|argument| (argument.keyword.clone(), &argument.value));
        let Some(terms) = arrange(&scope.heading.dummies, given) else { return self.steps.push(HostStep::Unknown) };
        let pass = |term: Option<&Term>| term.map_or(HostArgument::Value(Expr::unknown()), |term| self.argument(term));
        let arguments = terms.into_iter().map(pass).collect();
        self.steps.push(HostStep::Call(procedure, arguments));
    }

    /// `None` unless the object's declared type settles the procedure.
    fn bound_call(&mut self, callee: &Term, arguments: &[Argument], span: Span) -> Option<()> {
        let TermKind::Component(holder, name) = &callee.kind else { return None };
        let object = self.designator(holder)?;
        let scope = self.lowerer.fixed_binding(holder.name()?, &object, name)?;
        let arguments = [&[Argument { keyword: None, value: (**holder).clone() }], arguments].concat();
        match self.procedures.get_index_of(&scope) {
            Some(procedure) => self.own_call(procedure, &arguments),
            None => {
                let name = self.lowerer.scopes[scope].heading.name.clone();
                let is_in_order = arguments.iter().all(|argument| argument.keyword.is_none());
                is_in_order.then(|| self.foreign(&name, arguments.iter().map(|argument| &argument.value), span))?
            }
        }
        Some(())
    }
}

fn element(array: Expr, subscripts: Vec<Expr>) -> Expr {
    let ty = array.ty.element().cloned().unwrap_or_default();
    Expr::new(ExprKind::Element { array: array.into(), subscripts }, ty)
}
