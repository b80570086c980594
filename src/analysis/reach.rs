//! The routines that code may call, directly or not.

use indexmap::IndexSet;

use super::callees;
use crate::ir::{RoutineId, Stmt, Unit};

/// The nearest come first.
pub fn routines_reached(unit: &Unit, body: &[Stmt]) -> IndexSet<RoutineId> {
    let (mut reached, mut done, mut next) = (IndexSet::new(), 0, Some(body));
    while let Some(body) = next {
        body.iter().for_each(|stmt| stmt.walk_exprs(&mut |expr| reached.extend(callees(expr).iter().copied())));
        next = reached.get_index(done).map(|id| unit.routines[*id].body.as_deref().unwrap_or_default());
        done += 1;
    }
    reached
}
