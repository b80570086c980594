//! Takes a sampled run into the routines that it calls.

use indexmap::IndexSet;

use super::Sampler;
use super::event::{Around, Certainty};
use crate::analysis::{Facts, callees, declared_in, library_name, reached_from};
use crate::ir::{BinaryOp, Callee, Expr, ExprKind, Routine, RoutineId, Stmt, Unit, VariableId, any_expr};

/// How many routines are followed from one piece of code, which keeps the time linear in the number of regions.
const MOST_ROUTINES: usize = 24;

/// The routine that a call surely reaches, where its statements can be run in the call's place.
pub fn routine_called<'a>(unit: &'a Unit, call: &Expr) -> Option<(RoutineId, &'a Routine)> {
    let ExprKind::Call { callee, arguments } = &call.kind else { return None };
    let has_object =
        matches!(callee, Callee::Overloaded { function, .. } if !matches!(function.kind, ExprKind::Literal(_)));
    let [id] = *callees(call) else { return None };
    let routine = &unit.routines[id];
    // What a routine returns by reference is not read there.
    (!has_object
        && !routine.result.is_reference()
        && routine.body.is_some()
        && routine.parameters.len() == arguments.len())
    .then_some((id, routine))
}

/// The routines into which the code's calls are followed, the nearest first.
pub fn routines_followed(Facts { unit, .. }: Facts, code: &[Stmt]) -> IndexSet<RoutineId> {
    let called_in = |stmts: &[Stmt]| {
        let mut found = Vec::new();
        stmts
            .iter()
            .for_each(|stmt| stmt.walk_exprs(&mut |expr| found.extend(routine_called(unit, expr).map(|it| it.0))));
        found
    };
    reached_from(called_in(code), MOST_ROUTINES, |id| called_in(unit.routines[id].body.as_deref().unwrap_or_default()))
}

pub fn takes_lock(body: &[Stmt]) -> bool {
    let is_lock = |name: &str| name.starts_with("omp_") && name.ends_with("_lock");
    any_expr(body, |expr| library_name(expr).is_some_and(is_lock))
}

impl<'a> Sampler<'a> {
    /// Runs the calls in an expression, and adds to `followed` the arguments whose data was followed into them.
    pub(super) fn run_calls(&mut self, expr: &'a Expr, around: &Around<'a>, followed: &mut Vec<&'a Expr>) {
        let may_skip =
            matches!(expr.kind, ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) | ExprKind::Conditional { .. });
        for (at, operand) in expr.operands().into_iter().enumerate() {
            match may_skip && at > 0 {
                true => self.run_calls(operand, &Around { certainty: Certainty::Unknown, ..around.clone() }, followed),
                false => self.run_calls(operand, around, followed),
            }
        }
        // A routine is out of the set while it runs, so that recursion is not followed.
        if let ExprKind::Call { arguments, .. } = &expr.kind
            && let Some((id, routine)) = routine_called(self.facts.unit, expr)
            && self.values.routines.swap_remove(&id)
        {
            let call = around.call.or(Some(expr));
            self.enter(routine, arguments, &Around { call, accumulation: None, ..around.clone() }, followed);
            self.values.routines.insert(id);
        }
    }

    fn enter(
        &mut self,
        routine: &'a Routine,
        arguments: &'a [Expr],
        around: &Around<'a>,
        followed: &mut Vec<&'a Expr>,
    ) {
        let body = routine.body.as_deref().unwrap_or_default();
        let changes = self.changes(body);
        for (parameter, argument) in routine.parameters.iter().zip(arguments) {
            let ty = &self.facts.unit.variables[*parameter].ty;
            let is_moved = changes.iter().any(|access| self.values.moves(access) == Some(*parameter));
            let is_copied = |id: VariableId| around.copied.contains(&id) && self.values.views.contains_key(&id);
            let is_copy = argument.any(&|part| part.as_variable().is_some_and(is_copied));
            let view = self.values.view(ty, argument).filter(|_| !is_moved && !is_copy);
            followed.extend(view.is_some().then_some(argument));
            let value = self.values.evaluate(argument);
            self.values.set(*parameter, value);
            self.values.bind(*parameter, view);
        }
        declared_in(body).into_iter().for_each(|local| self.values.set(local, None));
        self.list(body, &Around { is_atomic: around.is_atomic || takes_lock(body), ..around.clone() });
        self.values.forget(&changes);
    }
}
