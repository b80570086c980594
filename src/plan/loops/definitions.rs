//! Variables with one definition, which any kernel or the launcher can work out for itself.

use indexmap::IndexSet;

use crate::analysis::{Access, Sharing, Use, Variables, callees, declared_in, definition};
use crate::ir::{Expr, Stmt, StmtKind, VariableId};
use crate::plan::Planner;
use crate::plan::build::block;
use crate::plan::query::is_query;
use crate::plan::regions::region::Region;

fn needs_device(value: &Expr) -> bool {
    is_query(value) || !callees(value).is_empty() || value.operands().into_iter().any(needs_device)
}

/// Whether an access in `value` gives the same all through the region.
fn is_steady(region: &Region, access: &Access, value: &Expr) -> bool {
    let Some(root) = access.root else { return false };
    let sharing = region.sharing.get(&root);
    let is_fixed = region.definitions.contains_key(&root)
        || sharing.is_some_and(Sharing::is_by_value) && !region.changed.contains(&root);
    let is_address = (is_fixed || sharing.is_some()) && !value.ty.is_arithmetic();
    match access.usage {
        Use::Inquire => is_address || sharing.is_some(),
        Use::Escape | Use::Show => is_address,
        Use::Read => access.whole().is_some() && is_fixed,
        _ => false,
    }
}

impl Planner<'_> {
    pub fn find_definitions(&self, region: &mut Region, body: &[Stmt]) {
        let facts = self.facts();
        let (usage, declared) = (facts.usage(body), declared_in(body));
        let changes = |id| usage.of(id).filter(|access| access.changed().is_some()).take(2).count();
        for stmt in body {
            stmt.walk(&mut |inner| {
                let Some((id, value)) = definition(inner) else { return };
                let is_only = match inner.kind {
                    StmtKind::Declare { .. } => {
                        changes(id) == 0
                            || facts.declares_alias(inner) && !usage.of(id).any(|it| self.repointed(it).is_some())
                    }
                    _ => changes(id) == 1 && declared.contains(&id) && std::ptr::eq(inner, stmt),
                };
                let mut operands = facts.own_accesses(inner).into_iter().filter(|access| access.root != Some(id));
                if is_only && !needs_device(value) && operands.all(|access| is_steady(region, &access, value)) {
                    region.definitions.insert(id, inner.clone());
                }
            });
        }
    }

    /// Declares the `needed` variables that have definitions, and those that they need in turn, but none of `own`.
    pub fn definitions_for(&self, region: &Region, mut needed: Variables, own: &IndexSet<VariableId>) -> Vec<Stmt> {
        let mut declarations = Vec::new();
        for (id, stmt) in region.definitions.iter().rev().filter(|(id, _)| !own.contains(*id)) {
            let Some((_, value)) = definition(stmt).filter(|_| needed.contains(id)) else { continue };
            needed.extend(self.facts().free_in(std::slice::from_ref(stmt)));
            let is_declaration = matches!(stmt.kind, StmtKind::Declare { .. });
            declarations.push(if is_declaration { stmt.clone() } else { Stmt::declare(*id, value.clone()) });
        }
        declarations.reverse();
        declarations
    }

    /// The launcher's loop index is fixed within each kernel, so declarations may depend on it.
    pub fn find_definitions_in_loop(&self, region: &mut Region, body: &[Stmt]) {
        self.find_definitions(region, &[block(body.to_vec())]);
    }
}
