//! How much of an object a region needs, where clauses name only members of it.

use super::region::Region;
use crate::analysis::{Access, Use, Variables, is_place};
use crate::ir::{DataAction, DataClause, Expr, Storage};
use crate::plan::Planner;
use crate::plan::host::inline_member;

impl Planner<'_> {
    pub fn note_members(&self, region: &mut Region, accesses: &[Access]) {
        region.in_parts = used_in_parts(&region.clauses, accesses);
        let this = region.sharing.keys().copied().find(|id| self.unit.variables[*id].is_this());
        let object_of = |DataClause { action, reference, .. }: &DataClause| {
            let root = reference.base.expr.root().filter(|_| matches!(action, DataAction::Map(it) if !it.present))?;
            match self.unit.variables[root].storage {
                Storage::Member if this.is_some() => this,
                _ => inline_member(&reference.base).map(|_| root),
            }
        };
        region.partly_copied = region.clauses.iter().filter_map(object_of).collect();
    }
}

fn used_in_parts(clauses: &[DataClause], accesses: &[Access]) -> Variables {
    let members = clauses.iter().filter(|clause| matches!(clause.action, DataAction::Map(_)));
    let members: Vec<&Expr> = members.filter_map(|clause| inline_member(&clause.reference.base)).collect();
    let mut objects: Variables = members.iter().filter_map(|member| member.root()).collect();
    for access in accesses.iter().filter(|_| !members.is_empty()) {
        let mut holders =
            std::iter::successors(access.place, |part| part.operands().first().copied().filter(|_| is_place(part)));
        // Reading the pointer to an object is no use of its other members.
        let is_way_in =
            access.whole().is_some() && access.usage == Use::Read && access.place.is_some_and(|it| it.ty.is_pointer());
        if let Some(root) = access.root.filter(|_| !is_way_in && !holders.any(|holder| members.contains(&holder))) {
            objects.remove(&root);
        }
    }
    objects
}
