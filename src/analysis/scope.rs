//! Which variables a piece of code declares, and which it takes from outside; and whether control leaves it.

use std::cell::LazyCell;
use std::collections::HashSet;

use indexmap::IndexSet;

use super::Facts;
use crate::ir::{Construct, Expr, Stmt, StmtKind, Subscript, VariableId};

/// The variables that the statements declare, at any depth.
pub fn declared_in(stmts: &[Stmt]) -> IndexSet<VariableId> {
    let mut declared = IndexSet::new();
    for stmt in stmts {
        stmt.walk(&mut |inner| match &inner.kind {
            StmtKind::Declare { variable, .. } | StmtKind::Each { variable, .. } => declared.extend([*variable]),
            StmtKind::Loop(counted) if counted.declares_index => declared.extend([counted.index]),
            StmtKind::Lambda { parameters, .. } => declared.extend(parameters),
            _ => {}
        });
    }
    declared
}

impl Facts<'_> {
    /// The variables that the statements use and do not declare, in order of first use.
    pub fn free_in(&self, stmts: &[Stmt]) -> IndexSet<VariableId> {
        let declared = declared_in(stmts);
        let mut used = IndexSet::new();
        for stmt in stmts {
            stmt.walk(&mut |inner| {
                let mut exprs = inner.parts().0;
                match &inner.kind {
                    StmtKind::Declare { variable, .. } => exprs.extend(self.unit.variables[*variable].ty.bounds()),
                    StmtKind::Loop(counted) => used.extend([counted.index]),
                    StmtKind::Construct { construct, .. } => {
                        exprs.extend(construct.device_operands());
                        if let Construct::Cache(windows) = &**construct {
                            let bounds =
                                windows.iter().flat_map(|window| &window.section).flat_map(Subscript::operands);
                            exprs.extend(bounds.map(|bound| &*bound.expr));
                        }
                        let reductions = construct.privates().into_iter().flat_map(|privates| &privates.reductions);
                        exprs.extend(reductions.map(|reduction| &*reduction.reference.base.expr));
                    }
                    _ => {}
                }
                exprs.into_iter().for_each(|expr| expr.walk(&mut |each| used.extend(each.as_variable())));
            });
        }
        used.retain(|id| !declared.contains(id));
        used
    }
}

/// Whether a `break`, `continue`, `goto` or `return` may take control out of the statement.
pub fn jumps_out(stmt: &Stmt) -> bool {
    fn leaves(stmt: &Stmt, is_inside: &dyn Fn(&str) -> bool, breaks: bool, continues: bool) -> bool {
        let (breaks, continues) = match &stmt.kind {
            StmtKind::Break => return breaks,
            StmtKind::Continue => return continues,
            StmtKind::Return(_) => return true,
            StmtKind::Goto(target) => return !is_inside(target),
            StmtKind::Lambda { .. } => return false,
            StmtKind::Loop(_) | StmtKind::While { .. } | StmtKind::Each { .. } => (false, false),
            StmtKind::Switch { .. } => (false, continues),
            _ => (breaks, continues),
        };
        stmt.parts().1.into_iter().flatten().any(|inner| leaves(inner, is_inside, breaks, continues))
    }
    let labels = LazyCell::new(|| {
        let mut labels = HashSet::new();
        stmt.walk(&mut |inner| {
            if let StmtKind::Label(label) = &inner.kind {
                labels.insert(label.as_str());
            }
        });
        labels
    });
    leaves(stmt, &|target| labels.contains(target), true, true)
}

/// Whether anything in a loop's body may end the loop early.
pub fn ends_early(body: &[Stmt]) -> bool {
    fn breaks(stmt: &Stmt) -> bool {
        match &stmt.kind {
            StmtKind::Break => true,
            StmtKind::Loop(_) | StmtKind::While { .. } | StmtKind::Each { .. } | StmtKind::Switch { .. } => false,
            _ => stmt.parts().1.into_iter().flatten().any(breaks),
        }
    }
    let enclosed = StmtKind::While { condition: Expr::integer(1), step: None, test_first: true, body: body.to_vec() };
    body.iter().any(breaks) || jumps_out(&Stmt::new(enclosed))
}
