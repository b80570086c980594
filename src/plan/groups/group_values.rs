//! Expressions in code that a group runs as one: each thread must end with the same value.

use super::stream::{Hazard, Stream};
use crate::analysis::callees;
use crate::ir::{Axis, BinaryOp, Expr, ExprKind, Group, Level, Stmt, StmtKind, Type};
use crate::plan::Planner;
use crate::plan::build::{auto, collective, compare, group_object, thread_index};
use crate::plan::query::Team;
use crate::report::Diagnostic;

impl Planner<'_> {
    /// Leaves in `expr` something that every thread can evaluate, with the same result.
    pub fn evaluate_for_group(&mut self, expr: &mut Expr, stream: &mut Stream) {
        let effects = self.effects(&Stmt::evaluate(expr.clone()));
        expr.rewrite(&mut |inner| self.answer(inner, Team::Alone));
        if !effects.writes {
            if effects.reads {
                stream.before_reading();
                stream.hazard.read = true;
            }
            return;
        }
        stream.before_writing();
        let name = self.namer.fresh("evaluate");
        let body = vec![Stmt::new(StmtKind::Return(Some(expr.clone())))];
        stream.stmts.push(Stmt::new(StmtKind::Lambda { name: name.clone(), parameters: Vec::new(), body }));
        let result = collective("pl::once", stream.group, [group_object(stream.group), Expr::literal(name)]);
        *expr = self.hold(result, &expr.ty, stream);
        self.pass_on(effects.sets, stream);
    }

    fn hold(&mut self, value: Expr, ty: &Type, stream: &mut Stream) -> Expr {
        let held = self.define(&mut stream.stmts, "result", Type::named("auto", ty.unqualified()).constant(), value);
        self.frame.registers.extend(held.as_variable());
        held
    }

    pub fn is_group_call(&self, expr: &Expr) -> bool {
        callees(expr).iter().any(|id| self.routines[*id].traits.level.is_some())
    }

    /// Takes each call of a routine that shares work out of `expr`, since every thread must make it.
    pub fn hoist_calls(&mut self, expr: &mut Expr, stream: &mut Stream) {
        let mut is_conditional = false;
        expr.walk(&mut |inner| {
            if let ExprKind::Conditional { .. } | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) = inner.kind {
                is_conditional |=
                    inner.operands().iter().skip(1).any(|operand| self.facts().level_called(operand).is_some());
            }
        });
        if is_conditional {
            let what = "a call of a gang, worker or vector routine under `&&`, `||` or `?:`";
            self.diagnostics.push(Diagnostic::unsupported(expr.span, what, "make the call in an `if` statement"));
        }
        expr.rewrite(&mut |inner| {
            if self.is_group_call(inner) { self.call_as_group(inner.clone(), true, stream) } else { None }
        });
    }

    pub fn call_as_group(&mut self, mut call: Expr, needs_result: bool, stream: &mut Stream) -> Option<Expr> {
        if callees(&call).iter().any(|id| self.routines[*id].traits.level.is_none()) {
            let what =
                "a call that may reach both a function that shares its loops among threads and one that does not";
            self.diagnostics.push(Diagnostic::unsupported(call.span, what, "give the two functions different names"));
        }
        let as_written = call.clone();
        for argument in call.operands_mut() {
            self.hoist_calls(argument, stream);
            self.evaluate_for_group(argument, stream);
        }
        call.verbatim &= call == as_written;
        stream.before_writing();
        stream.hazard = Hazard::BOTH;
        let is_for_one_worker = self.frame.has_workers
            && stream.group == Group::Block
            && self.facts().level_called(&call) == Some(Level::Vector);
        let first_worker = compare(thread_index(Axis::Y), BinaryOp::Equal, Expr::integer(0));
        let ty = call.ty.clone();
        match (is_for_one_worker, needs_result) {
            (false, true) => return Some(self.hold(call, &ty, stream)),
            (false, false) => stream.stmts.push(Stmt::evaluate(call)),
            (true, false) => stream.stmts.push(Stmt::when(first_worker, vec![Stmt::evaluate(call)])),
            (true, true) => {
                let nothing = Expr::literal(format!("decltype({})()", self.printer().expr(&call)));
                let mine = self.define(
                    &mut stream.stmts,
                    "returned",
                    auto().constant(),
                    Expr::conditional(first_worker, call, nothing),
                );
                return Some(self.hold(
                    collective("pl::broadcast", Group::Block, [group_object(Group::Block), mine]),
                    &ty,
                    stream,
                ));
            }
        }
        None
    }
}
