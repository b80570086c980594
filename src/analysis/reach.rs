//! The routines that code may call, directly or not.

use indexmap::IndexSet;

use super::callees;
use crate::ir::{RoutineId, Stmt, Unit};

/// Once for each call, in order.
pub fn callees_in(body: &[Stmt]) -> Vec<RoutineId> {
    let mut found = Vec::new();
    body.iter().for_each(|stmt| stmt.walk_exprs(&mut |expr| found.extend(callees(expr))));
    found
}

/// At most `most` of the `first` routines and of those that they lead to, the nearest first.
pub fn reached_from(
    first: impl IntoIterator<Item = RoutineId>,
    most: usize,
    called_by: impl Fn(RoutineId) -> Vec<RoutineId>,
) -> IndexSet<RoutineId> {
    let (mut reached, mut done) = (IndexSet::from_iter(first), 0);
    while let Some(&id) = reached.get_index(done).filter(|_| reached.len() < most) {
        reached.extend(called_by(id));
        done += 1;
    }
    reached.truncate(most);
    reached
}

pub fn routines_reached(unit: &Unit, body: &[Stmt]) -> IndexSet<RoutineId> {
    reached_from(callees_in(body), usize::MAX, |id| callees_in(unit.routines[id].body.as_deref().unwrap_or_default()))
}
