//! The events of one statement, and the values that it leaves.

use super::Sampler;
use super::event::{Around, Certainty, Event};
use super::view::Place;
use crate::analysis::{Access, Reach, Use, definition};
use crate::ir::{BinaryOp, Expr, ExprKind, ReductionOperator, Stmt, StmtKind, any_expr};

impl<'a> Sampler<'a> {
    /// Lists a statement's own accesses, and gives its variables their new values.
    pub(super) fn perform(&mut self, stmt: &'a Stmt, accesses: Vec<Access<'a>>, around: &Around<'a>) {
        let mut followed = Vec::new();
        if self.values.is_deep {
            stmt.parts().0.into_iter().for_each(|expr| self.run_calls(expr, around, &mut followed));
        }
        // What the callee does with an argument has been listed in its place.
        let is_followed = |access: &Access| {
            let is_in = |argument: &&Expr| argument.any(&|part| access.place.is_some_and(|it| std::ptr::eq(it, part)));
            let is_whole = |argument: &&Expr| access.place.is_some_and(|place| std::ptr::eq(place, *argument));
            followed.iter().any(|argument| is_whole(argument) || access.usage != Use::Read && is_in(argument))
        };
        for access in accesses.iter().filter(|access| access.usage != Use::Inquire && !is_followed(access)) {
            self.record(stmt, access, around);
        }
        let defined = definition(stmt).map(|(id, value)| {
            let variable = &self.facts.unit.variables[id];
            // An assignment to a reference leaves it the name that it was.
            let is_named = !variable.ty.is_reference() || matches!(stmt.kind, StmtKind::Declare { .. });
            let view = (self.values.is_deep && is_named).then(|| self.values.view(&variable.ty, value));
            (
                id,
                self.values.converted(value, &variable.ty).filter(|_| !variable.ty.is_reference() && !variable.saved),
                view,
            )
        });
        self.values.forget(&accesses);
        if let Some((variable, value, view)) = defined {
            self.values.set(variable, value);
            view.into_iter().for_each(|view| self.values.bind(variable, view));
        }
    }

    pub(super) fn record(&mut self, stmt: &'a Stmt, access: &Access<'a>, around: &Around<'a>) {
        let Some(named) = access.root else { return };
        let is_viewed = self.values.views.contains_key(&named);
        let is_pointer_itself = access.reach == Reach::Own && self.facts.unit.variables[named].ty.is_pointer();
        if is_viewed && is_pointer_itself || !is_viewed && !self.wanted.contains(&named) {
            return;
        }
        let Place { root, members, subscripts } = self.values.locate(named, access.place);
        let mut around = around.clone();
        match &around.accumulation {
            _ if !access.conditional => {}
            Some((target, _)) if access.place == Some(target) => {}
            // Only an earlier iteration's result can spare it.
            Some((target, ReductionOperator::And | ReductionOperator::Or)) if is_only_guard(stmt, target) => {
                around.is_assumed = true
            }
            _ => around.certainty = Certainty::Unknown,
        }
        if subscripts.iter().flatten().any(|subscript| subscript.is_binned) {
            around.certainty = around.certainty.max(Certainty::OnData);
        }
        if self.wanted.contains(&root) {
            self.events.push(Event { access: *access, root, members, subscripts, stmt, around });
        }
    }
}

/// Whether every operand of the statement that may be skipped follows the target, as in `all = all && a[i]`.
fn is_only_guard(stmt: &Stmt, target: &Expr) -> bool {
    !any_expr([stmt], |expr| match &expr.kind {
        ExprKind::Binary(BinaryOp::And | BinaryOp::Or, guard, _) => **guard != *target,
        kind => matches!(kind, ExprKind::Conditional { .. }),
    })
}
