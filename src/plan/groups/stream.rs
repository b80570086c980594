//! Statements for a group of threads, with a barrier wherever one may pass another's use of memory.

use indexmap::IndexSet;

use crate::ir::{Group, Stmt, VariableId};
use crate::plan::build::barrier;

/// What the group has done to memory since its last barrier.
#[derive(Clone, Copy, Default)]
pub struct Hazard {
    pub read: bool,
    pub wrote: bool,
}

impl Hazard {
    pub const BOTH: Self = Self { read: true, wrote: true };
    /// How things stand wherever control flow joins.
    pub const AT_JOIN: Self = Self { read: true, wrote: false };
}

/// Statements for a group, as they are written.
pub struct Stream {
    pub group: Group,
    pub hazard: Hazard,
    pub stmts: Vec<Stmt>,
    /// Statements for the first thread, and the scalars that they set, not yet written.
    pub guarded: Vec<Stmt>,
    pub to_pass_on: IndexSet<VariableId>,
}

impl Stream {
    pub fn new(group: Group, hazard: Hazard) -> Self {
        Self { group, hazard, stmts: Vec::new(), guarded: Vec::new(), to_pass_on: IndexSet::new() }
    }

    pub fn before_reading(&mut self) {
        if self.hazard.wrote {
            self.before_writing();
        }
    }

    pub fn before_writing(&mut self) {
        if self.hazard.read || self.hazard.wrote {
            self.stmts.push(barrier(self.group));
            self.hazard = Hazard::default();
        }
    }
}
