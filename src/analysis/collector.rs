//! The walk that lists the accesses of statements and expressions.

use super::access::{Access, Reach, Use, is_place, reach_of, step_reach};
use super::{Facts, library_name};
use crate::ir::{
    BinaryOp, Callee, Construct, Effect, Expr, ExprKind, Intent, RoutineId, Stmt, StmtKind, Type, UnaryOp, VariableId,
};
use crate::source::Language;

struct Collector<'u, 'a> {
    facts: Facts<'u>,
    found: Vec<Access<'a>>,
    conditional: bool,
    atomic: bool,
}

impl<'u, 'a> Collector<'u, 'a> {
    fn new(facts: Facts<'u>) -> Self {
        Self { facts, found: Vec::new(), conditional: false, atomic: false }
    }

    fn push(&mut self, place: Option<&'a Expr>, root: Option<VariableId>, usage: Use, reach: Reach) {
        self.found.push(Access { place, root, usage, reach, conditional: self.conditional, atomic: self.atomic });
    }

    fn stmt(&mut self, stmt: &'a Stmt) {
        self.head(stmt);
        let outer = self.atomic;
        self.atomic |= matches!(stmt.construct(), Some(Construct::Atomic(_) | Construct::Critical { .. }));
        stmt.parts().1.into_iter().flatten().for_each(|inner| self.stmt(inner));
        self.atomic = outer;
    }

    fn head(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Declare { variable, initial } => {
                let ty = &self.facts.unit.variables[*variable].ty;
                self.bounds_of(ty);
                match initial {
                    Some(initial) if ty.is_reference() => {
                        self.bind(initial, if ty.is_const() { Use::Show } else { Use::Escape })
                    }
                    Some(initial) => self.value(initial, if leads_to_const(ty) { Use::Show } else { Use::Escape }),
                    None => {}
                }
            }
            StmtKind::Construct { construct, .. } => {
                construct.device_operands().into_iter().for_each(|operand| self.value(operand, Use::Escape));
                for reduction in construct.privates().into_iter().flat_map(|privates| &privates.reductions) {
                    let base = &reduction.reference.base.expr;
                    let reach = if base.ty.is_pointer() { Reach::Beyond } else { Reach::Own };
                    self.push(Some(base), base.root(), Use::Update, reach);
                }
            }
            StmtKind::Each { range, .. } => self.bind(range, Use::Escape),
            StmtKind::Evaluate(expr @ Expr { kind: ExprKind::Unary(..) | ExprKind::Assign { .. }, .. }) => {
                self.value(expr, Use::Inquire)
            }
            _ => stmt.parts().0.into_iter().for_each(|expr| self.value(expr, Use::Escape)),
        }
        if let StmtKind::Loop(counted) = &stmt.kind {
            self.push(None, Some(counted.index), Use::Write, Reach::Own);
        }
    }

    /// The variables that size an automatic array.
    fn bounds_of(&mut self, ty: &Type) {
        let facts = self.facts;
        for access in ty.bounds().into_iter().flat_map(|bound| facts.expr_accesses(bound)) {
            self.push(None, access.root, access.usage, access.reach);
        }
    }

    /// Evaluates `expr`; an address in its value is used as `carried` says.
    fn value(&mut self, expr: &'a Expr, carried: Use) {
        match &expr.kind {
            _ if is_place(expr) => {
                if expr.ty.is_array() {
                    return self.place(expr, carried);
                }
                self.place(expr, Use::Read);
                if !expr.ty.is_arithmetic() && carried != Use::Inquire {
                    let usage = if leads_to_const(&expr.ty) { Use::Show } else { carried };
                    self.push(Some(expr), expr.root(), usage, Reach::Beyond);
                }
            }
            ExprKind::Unary(UnaryOp::AddressOf, operand) => self.bind(operand, carried),
            ExprKind::Unary(op, operand) if op.step().is_some() => self.step(operand, carried),
            ExprKind::Assign { target, op, value } => {
                self.value(value, Use::Escape);
                if op.is_some() { self.step(target, carried) } else { self.bind(target, Use::Write) }
            }
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, condition, _) | ExprKind::Conditional { condition, .. } => {
                self.value(condition, Use::Inquire);
                let outer = std::mem::replace(&mut self.conditional, true);
                expr.operands().into_iter().skip(1).for_each(|operand| self.value(operand, carried));
                self.conditional = outer;
            }
            ExprKind::Call { callee: Callee::Library { effect, .. }, .. } | ExprKind::Opaque { effect, .. } => {
                self.operation(expr, *effect, carried);
            }
            ExprKind::Call { callee: Callee::Routine(id), arguments } => {
                self.call(std::slice::from_ref(id), arguments, expr)
            }
            ExprKind::Call { callee: Callee::Overloaded { function, candidates }, arguments } => {
                self.object_of(function, candidates);
                self.call(candidates, arguments, expr);
                if !candidates.is_empty() && super::is_open_call(self.facts.unit, expr) {
                    self.object_of(function, &[]);
                    self.call(&[], arguments, expr);
                }
            }
            // An address that is kept as a number may become a pointer again.
            ExprKind::Cast(operand)
                if operand.ty.is_pointer() && matches!(expr.ty.plain(), Type::Integer { bits: 64, .. }) =>
            {
                self.value(operand, Use::Escape)
            }
            _ => {
                let carried = if expr.ty.is_arithmetic() { Use::Inquire } else { carried };
                expr.operands().into_iter().for_each(|operand| self.value(operand, carried));
            }
        }
    }

    /// The value of `p++` or `p += n` leads to the data that `p` does.
    fn step(&mut self, target: &'a Expr, carried: Use) {
        self.bind(target, Use::Update);
        if target.ty.is_pointer() && carried != Use::Inquire {
            let usage = if leads_to_const(&target.ty) { Use::Show } else { carried };
            self.push(Some(target), target.root(), usage, Reach::Beyond);
        }
    }

    fn operation(&mut self, expr: &'a Expr, effect: Effect, carried: Use) {
        if let (Some("pl::assign"), [target, value]) = (library_name(expr), &expr.operands()[..])
            && target.as_variable().is_some()
// A substring is only a view of the characters.
&& !matches!(&target.ty, Type::Named { spelling, .. } if spelling == "pl::Substring")
        {
            self.value(value, Use::Show);
            return self.place(target, Use::Write);
        }
        let effect = if library_name(expr).is_some_and(is_pure_query) { Effect::Pure } else { effect };
        for operand in expr.operands() {
            match effect {
                Effect::Inquiry => match &operand.kind {
                    _ if is_place(operand)
                        && operand.ty.is_arithmetic()
                        && matches!(expr.kind, ExprKind::Call { .. }) =>
                    {
                        self.value(operand, Use::Inquire);
                    }
                    _ if is_place(operand) => self.place(operand, Use::Inquire),
                    ExprKind::Unary(UnaryOp::AddressOf, inner) => self.bind(inner, Use::Inquire),
                    _ => self.value(operand, Use::Inquire),
                },
                Effect::Pure if expr.ty.is_arithmetic() => self.value(operand, Use::Show),
                Effect::Pure | Effect::Collective(_) => self.value(operand, carried),
                Effect::Writes if is_output(expr) => self.value(operand, Use::Show),
                Effect::Writes => self.unknown_argument(operand),
            }
        }
        // Our own functions reach nothing but their arguments.
        if effect == Effect::Writes && !library_name(expr).is_some_and(|name| name.starts_with("pl::")) {
            self.push(None, None, Use::Lend, Reach::Beyond);
        }
    }

    /// The object of a member call or of a call operator.
    fn object_of(&mut self, function: &'a Expr, candidates: &[RoutineId]) {
        let writes = candidates.is_empty() || candidates.iter().any(|id| self.facts.routines[*id].writes_elsewhere);
        let is_named_function = matches!(function.kind, ExprKind::Literal(_));
        match &function.kind {
            ExprKind::Member { object, arrow, .. } => self.argument(object, !arrow, writes),
            _ if !is_named_function => self.argument(function, true, writes),
            _ => {}
        }
    }

    fn call(&mut self, candidates: &[RoutineId], arguments: &'a [Expr], call: &Expr) {
        let facts = self.facts;
        // What a call returns may be a way into its arguments.
        let returns_way_in = !call.ty.is_arithmetic() && *call.ty.plain() != Type::Void
            || candidates.iter().any(|id| facts.unit.routines[*id].result.is_reference());
        for (position, argument) in arguments.iter().enumerate() {
            let is_known = |id: &RoutineId| position < facts.unit.routines[*id].parameters.len();
            if candidates.is_empty() || !candidates.iter().all(is_known) {
                self.unknown_argument(argument);
            } else {
                self.known_argument(argument, position, candidates, returns_way_in);
            }
        }
        if candidates.is_empty() || candidates.iter().any(|id| facts.routines[*id].writes_elsewhere) {
            self.push(None, None, Use::Lend, Reach::Beyond);
        } else if candidates.iter().any(|id| facts.routines[*id].reads_elsewhere) {
            self.push(None, None, Use::Show, Reach::Beyond);
        }
    }

    fn known_argument(&mut self, argument: &'a Expr, position: usize, candidates: &[RoutineId], returns_way_in: bool) {
        let Facts { unit, routines } = self.facts;
        let declared = || candidates.iter().map(|id| &unit.variables[unit.routines[*id].parameters[position]]);
        if is_place(argument) && declared().all(|each| each.intent == Intent::Out && each.ty.is_arithmetic()) {
            return self.place(argument, Use::Write);
        }
        let writes = candidates.iter().any(|id| routines[*id].writes_parameter(position));
        self.argument(argument, declared().any(|parameter| parameter.ty.is_reference()), writes);
        if !is_place(argument) {
            return;
        }
        // Lending a variable does not count as reading it, so a value that the callee needs is read here.
        let is_needed = unit.language == Language::Fortran
            && candidates.iter().any(|id| routines[*id].keeps_parameter(position))
            && declared().any(|parameter| parameter.intent != Intent::Out);
        if writes && is_needed && !argument.ty.is_array() {
            self.place(argument, Use::Read);
        }
        if !writes && returns_way_in && !argument.ty.is_arithmetic() && !argument.ty.is_const() {
            self.push(Some(argument), argument.root(), Use::Escape, reach_of(argument).max(Reach::Either));
        }
    }

    /// In C++ such an argument is most often just a value, so it is never taken to be only a result.
    fn unknown_argument(&mut self, argument: &'a Expr) {
        if self.facts.unit.language.holds_kernels() && is_place(argument) && !argument.ty.is_array() {
            self.place(argument, Use::Read);
        }
        self.argument(argument, true, true);
    }

    fn argument(&mut self, argument: &'a Expr, by_reference: bool, writes: bool) {
        if by_reference && writes && is_place(argument) && !argument.ty.is_const() && !argument.ty.is_array() {
            self.place(argument, Use::Borrow);
            if !argument.ty.is_arithmetic() {
                self.push(Some(argument), argument.root(), Use::Lend, Reach::Beyond);
            }
        } else {
            self.value(argument, if writes { Use::Lend } else { Use::Show });
        }
    }

    /// Uses `expr` as an object, which it may be without being a designator.
    fn bind(&mut self, expr: &'a Expr, usage: Use) {
        if is_place(expr) {
            return self.place(expr, usage);
        }
        match &expr.kind {
            ExprKind::Conditional { condition, then, otherwise } => {
                self.value(condition, Use::Inquire);
                let usage = if usage == Use::Write { Use::Update } else { usage };
                self.bind(then, usage);
                self.bind(otherwise, usage);
            }
            _ => {
                self.value(expr, Use::Escape);
                // A call that returns a reference may lead into any of its operands.
                if usage.may_change() {
                    for operand in expr.operands().into_iter().filter(|operand| !operand.ty.is_arithmetic()) {
                        self.push(None, operand.root(), if usage.writes() { Use::Lend } else { usage }, Reach::Either);
                    }
                }
                self.push(None, None, if usage.writes() { Use::Lend } else { Use::Show }, Reach::Beyond);
            }
        }
    }

    fn place(&mut self, place: &'a Expr, usage: Use) {
        self.route(place, usage);
        let usage = if usage == Use::Escape && place.ty.is_const() { Use::Show } else { usage };
        self.push(Some(place), place.root(), usage, reach_of(place));
    }

    /// What is evaluated to find a place: its subscripts and the pointers on the way.
    fn route(&mut self, place: &'a Expr, usage: Use) {
        let operands = place.operands();
        let Some((base, subscripts)) = operands.split_first() else { return };
        if !is_place(base) {
            self.value(base, if usage.may_change() { Use::Escape } else { Use::Show });
        } else if step_reach(place) == Reach::Own {
            self.route(base, usage);
        } else {
            self.place(base, Use::Read);
        }
        subscripts.iter().for_each(|subscript| self.value(subscript, Use::Inquire));
    }
}

impl<'u> Facts<'u> {
    /// Every access in the statements, at any depth.
    pub fn accesses<'a>(&self, stmts: &'a [Stmt]) -> Vec<Access<'a>> {
        let mut collector = Collector::new(*self);
        stmts.iter().for_each(|stmt| collector.stmt(stmt));
        collector.found
    }

    /// The accesses of a statement itself, without those of its bodies.
    pub fn own_accesses<'a>(&self, stmt: &'a Stmt) -> Vec<Access<'a>> {
        let mut collector = Collector::new(*self);
        collector.head(stmt);
        collector.found
    }

    pub fn expr_accesses<'a>(&self, expr: &'a Expr) -> Vec<Access<'a>> {
        let mut collector = Collector::new(*self);
        collector.value(expr, Use::Escape);
        collector.found
    }
}

fn leads_to_const(ty: &Type) -> bool {
    ty.element().is_some_and(|element| element.is_const() && !element.is_pointer())
}

fn is_output(call: &Expr) -> bool {
    library_name(call).is_some_and(|name| name.ends_with("printf"))
}

fn is_pure_query(name: &str) -> bool {
    ["omp_get_", "omp_in_", "omp_is_", "acc_on_device"].iter().any(|prefix| name.starts_with(prefix))
}
