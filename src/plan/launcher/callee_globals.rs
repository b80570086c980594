//! Globals that only a region's callees name follow the implicit data rule, as its own variables do.

use indexmap::IndexMap;

use super::capture::Launcher;
use crate::analysis::routines_reached;
use crate::ir::{Expr, Stmt, Storage};
use crate::plan::Planner;
use crate::plan::build::{run, string};

impl Planner<'_> {
    /// The launcher finds each by its key, since its name may not be in scope at the directive.
    pub fn map_callee_globals(&mut self, launcher: &mut Launcher, body: &[Stmt]) {
        if self.undeclared_globals.is_empty() {
            return;
        }
        let mut used = IndexMap::new();
        for routine in routines_reached(self.unit, body).into_iter().map(|id| &self.unit.routines[id]) {
            for access in self.facts().accesses(routine.body.as_deref().unwrap_or_default()) {
                let Some(variable) = access.root.map(|id| &self.unit.variables[id]) else { continue };
                if let Storage::Global { key } = &variable.storage
                    && self.undeclared_globals.contains(key)
                {
                    used.entry(key.clone()).or_insert((variable.name.clone(), false)).1 |= access.usage.may_change();
                }
            }
        }
        for (key, (name, is_changed)) in used {
            let flags = Expr::literal(if is_changed { "PL_TO | PL_FROM" } else { "PL_TO" });
            launcher.declare(run("pl_map_global", [flags, string(&name), string(&key)]));
            self.reason(format!("a routine names {name}, which no directive declares, so it is copied unless present"));
        }
    }
}
