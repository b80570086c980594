//! Renames the variables that would clash once the scopes around parallel loops are merged into a kernel's.

use rpds::RedBlackTreeSet;

use crate::ir::{Stmt, StmtKind, VariableId};
use crate::plan::Planner;
use crate::plan::nest::{Nest, is_loop_construct};

/// Every scope starts from a copy, which costs nothing.
type Names = RedBlackTreeSet<String>;

impl Planner<'_> {
    pub fn unhide(&mut self, body: &mut [Stmt]) {
        let mut visible = self.facts().free_in(body).into_iter().map(|id| self.name(id).to_owned()).collect();
        self.unhide_in(body, &mut visible);
    }

    fn unhide_in(&mut self, stmts: &mut [Stmt], visible: &mut Names) {
        for at in 0..stmts.len() {
            match &stmts[at].kind {
                StmtKind::Declare { variable, .. } => self.claim_name(*variable, &mut stmts[at..], visible),
                StmtKind::Block(_) if stmts[at].any(&is_loop_construct) => {
                    stmts[at].parts_mut().1.into_iter().for_each(|inner| self.unhide_in(inner, visible));
                }
                _ if stmts[at].any(&is_loop_construct) => self.unhide_within(&mut stmts[at], visible.clone()),
                _ => {}
            }
        }
    }

    fn unhide_within(&mut self, stmt: &mut Stmt, mut visible: Names) {
        if let StmtKind::Loop(counted) = &stmt.kind {
            visible.insert_mut(self.name(counted.index).to_owned());
        }
        match Nest::of(stmt) {
            Some(mut nest) => {
                nest.loops.iter().for_each(|counted| visible.insert_mut(self.name(counted.index).to_owned()));
                self.unhide_in(&mut nest.body, &mut visible);
                *stmt = nest.into_stmt();
            }
            None => stmt.parts_mut().1.into_iter().for_each(|body| self.unhide_in(body, &mut visible.clone())),
        }
    }

    fn claim_name(&mut self, variable: VariableId, scope: &mut [Stmt], visible: &mut Names) {
        if !visible.contains(self.name(variable)) {
            visible.insert_mut(self.name(variable).to_owned());
        } else {
            let mut renamed = self.unit.variables[variable].clone();
            renamed.name = self.namer.fresh(&renamed.name);
            let renamed = self.unit.variables.alloc(renamed);
            self.rename(scope, variable, renamed);
        }
    }
}
