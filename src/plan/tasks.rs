//! What OpenMP's tasks do with the variables that no clause names.

use super::Planner;
use super::host::is_deferred;
use crate::analysis::{Variables, declared_in};
use crate::ir::{Construct, Reference, Site, Stmt, StmtKind};

impl Planner<'_> {
    /// Nothing, unless the file has a target task with no `depend` clause.
    pub fn only_read_beside_tasks(&self, body: &[Stmt]) -> Variables {
        let is_loose =
            |Site { directive, .. }: &Site| is_deferred(&directive.ordering) && directive.ordering.depends.is_empty();
        if !self.unit.sites.iter().any(is_loose) {
            return Variables::new();
        }
        let usage = self.facts().usage(body);
        let changes = |id| usage.of(id).any(|access| access.usage.may_change());
        // A pointer that is copied may be written through under its new name.
        let is_followed = |id| !self.ty(id).is_pointer() || !usage.uses_value(id);
        self.facts().free_in(body).into_iter().filter(|&id| !changes(id) && is_followed(id)).collect()
    }

    /// A task copies each variable that its team does not share. `unshared` are the variables of which the thread that runs `stmts` has its own copy.
    pub fn copy_into_tasks(&self, stmts: &mut [Stmt], unshared: &Variables) {
        let mut unshared = unshared.clone();
        unshared.extend(declared_in(stmts));
        for stmt in stmts.iter_mut().filter(|stmt| stmt.any(&|inner| inner.construct().is_some())) {
            let mut inside = unshared.clone();
            if let StmtKind::Construct { construct, body, .. } = &mut stmt.kind {
                if matches!(**construct, Construct::Parallel { .. }) {
                    inside.clear();
                }
                if let Some(privates) = construct.privates_mut() {
                    if privates.is_task {
                        let copied = self
                            .facts()
                            .free_in(body)
                            .into_iter()
                            .filter(|id| unshared.contains(id) && !privates.lists(*id));
                        let copied: Vec<Reference> = copied.map(|id| self.reference_to(id)).collect();
                        privates.firstprivate.extend(copied);
                    }
                    inside
                        .extend(privates.private.iter().chain(&privates.firstprivate).filter_map(Reference::variable));
                }
            }
            stmt.parts_mut().1.into_iter().for_each(|body| self.copy_into_tasks(body, &inside));
        }
    }
}
