//! Scalars that hold a value only within one iteration of a parallel loop, where the flow of values cannot show it: they
//! are set and read under the same condition, say, or set in a loop that might be empty.

use std::slice::from_ref;

use itertools::Itertools;

use super::{Access, Facts, Use, Variables};
use crate::ir::{Construct, Independence, Stmt, VariableId};

fn is_asserted(stmt: &Stmt) -> bool {
    let Some(Construct::Loop(schedule)) = stmt.construct() else { return false };
    schedule.independence == Independence::Asserted && !schedule.shares_scalars
}

impl Facts<'_> {
    /// The variables that the statements use otherwise than in loops that are said to be independent, each of which sets
    /// them and then reads them.
    pub fn lasting_in(&self, stmts: &[Stmt]) -> Variables {
        let mut lasting = Variables::new();
        stmts.iter().for_each(|stmt| self.add_lasting(stmt, None, &mut lasting));
        lasting
    }

    /// The innermost such loop that uses a variable decides. `open` are those that no loop around this has decided.
    fn add_lasting(&self, stmt: &Stmt, open: Option<&Variables>, lasting: &mut Variables) {
        let is_open = |id: &VariableId| open.is_none_or(|open| open.contains(id));
        let inner = stmt.parts().1.into_iter().flatten();
        let mut deeper = None;
        if is_asserted(stmt) {
            let used_deeper = deeper.insert(Variables::new());
            inner.clone().for_each(|each| self.add_used_in_asserted(each, used_deeper));
            used_deeper.retain(is_open);
            let uses = self.accesses(from_ref(stmt)).into_iter().filter_map(|it| Some((it.root?, it))).into_group_map();
            let decided = uses.into_iter().filter(|(id, _)| is_open(id) && !used_deeper.contains(id));
            lasting.extend(decided.filter(|(_, accesses)| !is_set_then_read(accesses)).map(|(id, _)| id));
        }
        let open = deeper.as_ref().or(open);
        let read = self.own_accesses(stmt).into_iter().filter(|it| it.usage != Use::Write).filter_map(|it| it.root);
        lasting.extend(read.filter(|id| open.is_none_or(|open| open.contains(id))));
        inner.for_each(|each| self.add_lasting(each, open, lasting));
    }

    fn add_used_in_asserted(&self, stmt: &Stmt, used: &mut Variables) {
        if is_asserted(stmt) {
            used.extend(self.accesses(from_ref(stmt)).iter().filter_map(|access| access.root));
        } else {
            stmt.parts().1.into_iter().flatten().for_each(|inner| self.add_used_in_asserted(inner, used));
        }
    }
}

fn is_set_then_read(accesses: &[Access]) -> bool {
    let sets_first = accesses.first().is_some_and(|first| matches!(first.usage, Use::Write | Use::Borrow));
    let is_flag = accesses.iter().all(|access| access.usage == Use::Write);
    sets_first && !is_flag && accesses.iter().all(|access| !access.atomic && access.usage != Use::Escape)
}
