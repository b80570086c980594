//! Scalars that hold a value only within one iteration of a parallel loop, where the flow of values cannot show it: they
//! are set and read under the same condition, say, or set in a loop that might be empty.

use super::{Access, Facts, Use};
use crate::ir::{Construct, Independence, Stmt, VariableId};

fn is_asserted(stmt: &Stmt) -> bool {
    let Some(Construct::Loop(schedule)) = stmt.construct() else { return false };
    schedule.independence == Independence::Asserted && !schedule.shares_scalars
}

impl Facts<'_> {
    /// Whether the scalar is read only in loops that are said to be independent, each of which sets it and then reads it.
    /// Every thread may then keep a copy of its own.
    pub fn is_temporary(&self, id: VariableId, stmts: &[Stmt]) -> bool {
        self.unit.variables[id].ty.is_arithmetic() && stmts.iter().all(|stmt| self.keeps_within_iterations(id, stmt))
    }

    fn keeps_within_iterations(&self, id: VariableId, stmt: &Stmt) -> bool {
        let is_mine = |access: &Access| access.root == Some(id);
        let uses = |stmt: &Stmt| self.accesses(std::slice::from_ref(stmt)).iter().any(is_mine);
        let mut inner = stmt.parts().1.into_iter().flatten();
        if is_asserted(stmt) && !inner.clone().any(|each| each.any(&|nested| is_asserted(nested) && uses(nested))) {
            let accesses: Vec<Access> = self.accesses(std::slice::from_ref(stmt)).into_iter().filter(is_mine).collect();
            let sets_first = accesses.first().is_none_or(|first| matches!(first.usage, Use::Write | Use::Borrow));
            let is_flag = !accesses.is_empty() && accesses.iter().all(|access| access.usage == Use::Write);
            return sets_first
                && !is_flag
                && accesses.iter().all(|access| !access.atomic && access.usage != Use::Escape);
        }
        self.own_accesses(stmt).iter().all(|access| !is_mine(access) || access.usage == Use::Write)
            && inner.all(|each| self.keeps_within_iterations(id, each))
    }
}
