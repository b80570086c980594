//! What a task takes a copy of with no clause: each variable that its team does not share.

use super::Planner;
use crate::analysis::{Variables, declared_in};
use crate::ir::{Construct, Reference, Stmt, StmtKind};

impl Planner<'_> {
    /// `unshared` are the variables of which the thread that runs `stmts` has its own copy.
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
