//! The globals that a region uses through the routines that it calls, and the conditions that may keep it from data.

use itertools::Itertools;

use super::summary::{copied_in, is_data, unread_places};
use crate::analysis::{Facts, Touch, Touches, Variables, library_name};
use crate::check::sample::{routine_called, routines_followed};
use crate::ir::{BinaryOp, Effect, Expr, ExprKind, Stmt, StmtKind, Storage, UnaryOp, VariableId, any_expr};

#[derive(Default)]
pub struct Called<'a> {
    /// Of the globals that are declared for the device.
    pub touches: Vec<Touch<'a>>,
    /// Each variable, once for each routine that uses it.
    pub used: Vec<VariableId>,
    /// The variables that have no one value in the region.
    pub varying: Variables,
    /// The region and its routines reach no data but by their names.
    pub is_closed: bool,
    pub has_branch: bool,
}

impl<'a> Called<'a> {
    pub fn by(facts: Facts<'a>, body: &[Stmt]) -> Self {
        let (unit, reached) = (facts.unit, routines_followed(facts, body));
        let is_unseen = |expr: &Expr| match &expr.kind {
            _ if let Some((id, _)) = routine_called(unit, expr) => !reached.contains(&id),
            ExprKind::Call { .. } => library_name(expr).is_none(),
            ExprKind::Opaque { effect, .. } => *effect == Effect::Writes,
            _ => false,
        };
        let mut called = Self { is_closed: !any_expr(body, is_unseen), ..Self::default() };
        for routine in reached.iter().map(|id| &unit.routines[*id]) {
            let body = routine.body.as_deref().unwrap_or_default();
            let (touches, unread, copied) = (facts.touches(body), unread_places(body), copied_in(&[], body));
            called.is_closed &= !any_expr(body, is_unseen);
            called.has_branch |= any_condition(body, |_| true);
            called.varying.extend(touches.varying.into_iter().chain(routine.parameters.iter().copied()));
            called.used.extend(touches.all.iter().filter_map(|touch| touch.access.root).unique());
            for touch in touches.all.into_iter().filter(|touch| is_data(touch, &unread)) {
                let Some(variable) = touch.access.root.filter(|id| !copied.contains(id)).map(|id| &unit.variables[id])
                else {
                    continue;
                };
                match variable.storage {
                    Storage::Global { .. } if variable.declared_on_device && !variable.ty.is_pointer() => {
                        called.touches.push(Touch { conditional: true, ..touch })
                    }
                    Storage::Global { .. } | Storage::Member => called.is_closed &= variable.ty.is_const(),
                    _ => {}
                }
            }
        }
        called
    }
}

pub fn has_switch_in(body: &[Stmt], touches: &Touches) -> bool {
    fn is_switch(condition: &Expr, touches: &Touches) -> bool {
        match &condition.kind {
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) | ExprKind::Unary(UnaryOp::Not, _) => {
                condition.operands().into_iter().any(|operand| is_switch(operand, touches))
            }
            _ => touches.is_invariant_expr(condition),
        }
    }
    any_condition(body, |condition| is_switch(condition, touches))
}

fn any_condition(body: &[Stmt], test: impl Fn(&Expr) -> bool) -> bool {
    let decides = |stmt: &Stmt| {
        matches!(stmt.kind, StmtKind::If { .. } | StmtKind::Switch { .. } | StmtKind::While { .. })
            && stmt.parts().0.into_iter().any(&test)
    };
    let chooses = |expr: &Expr| match &expr.kind {
        ExprKind::Binary(BinaryOp::And | BinaryOp::Or, condition, _) | ExprKind::Conditional { condition, .. } => {
            test(condition)
        }
        _ => false,
    };
    body.iter().any(|stmt| stmt.any(&decides)) || any_expr(body, chooses)
}
