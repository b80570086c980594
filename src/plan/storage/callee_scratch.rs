//! The scratch memory that a kernel's callees take, in terms of the kernel's own variables.

use super::scratch::Owner;
use crate::analysis::callees;
use crate::ir::{Expr, ExprKind, RoutineId, Stmt};
use crate::plan::Planner;

impl Planner<'_> {
    /// The bytes of each automatic array in the routines that `body` reaches, with arguments in place of parameters.
    pub fn scratch_of_callees(&self, body: &[Stmt], callers: &[RoutineId]) -> Vec<(Owner, Expr)> {
        let mut needs: Vec<(Owner, Expr)> = Vec::new();
        let mut visit = |expr: &Expr| {
            let ExprKind::Call { arguments, .. } = &expr.kind else { return };
            for &id in callees(expr).iter().filter(|id| !callers.contains(id)) {
                // Calls run one after another, so a later one can use the memory of an earlier one's arrays.
                let mut free = needs.clone();
                for need in self.scratch_of_call(id, arguments, callers) {
                    match free.iter().position(|other| *other == need) {
                        Some(at) => drop(free.swap_remove(at)),
                        None => needs.push(need),
                    }
                }
            }
        };
        body.iter().for_each(|stmt| stmt.walk_exprs(&mut visit));
        needs
    }

    fn scratch_of_call(&self, id: RoutineId, arguments: &[Expr], callers: &[RoutineId]) -> Vec<(Owner, Expr)> {
        let routine = &self.unit.routines[id];
        let Some(body) = routine.body.as_ref().filter(|_| self.routines[id].traits.calls_automatic_arrays) else {
            return Vec::new();
        };
        let mut needs = self.routine_scratch.get(&id).cloned().unwrap_or_default();
        needs.extend(self.scratch_of_callees(body, &[callers, &[id]].concat()));
        for (_, bytes) in &mut needs {
            bytes.rewrite(&mut |expr| {
                let at = routine.parameters.iter().position(|&parameter| expr.as_variable() == Some(parameter))?;
                // A dummy array need not have the shape of its argument.
                arguments.get(at).filter(|_| !expr.ty.is_array()).cloned()
            });
        }
        needs
    }
}
