//! Values that nothing reads, which nvcc would warn of.

use std::collections::HashMap;

use itertools::Itertools;

use crate::analysis::{Variables, definition};
use crate::ir::{Stmt, StmtKind, VariableId};
use crate::plan::Planner;
use crate::plan::build::replace_each;
use crate::source::Span;

impl Planner<'_> {
    /// The user's assignment to a variable that is never read stays as a comment.
    pub(super) fn drop_dead_values(&self, body: &mut Vec<Stmt>) {
        loop {
            let dead = self.never_read(body);
            if dead.is_empty() {
                return;
            }
            let sets_dead = |stmt: &Stmt| match stmt.kind {
                StmtKind::Declare { variable, .. } => dead.contains(&variable),
                _ => stmt.variable_assignment().is_some_and(|(variable, _)| dead.contains(&variable)),
            };
            replace_each(body, &sets_dead, &mut |stmt| {
                let is_written = stmt.variable_assignment().is_some() && stmt.span != Span::default();
                let text = self.printer().statements(&[stmt], 0).split_whitespace().join(" ");
                Vec::from_iter(is_written.then(|| Stmt::comment(format!("Never read: {text}"))))
            });
        }
    }

    fn never_read(&self, body: &[Stmt]) -> Variables {
        let (mut candidates, mut reads) = (Variables::new(), HashMap::<VariableId, isize>::new());
        // What the statements that set each variable read.
        let mut sources = HashMap::<VariableId, Vec<VariableId>>::new();
        for stmt in body {
            stmt.walk(&mut |inner| {
                let mut exprs = inner.parts().0;
                match &inner.kind {
                    StmtKind::Declare { variable, initial } => {
                        let is_ours = !inner.verbatim && initial.as_ref().is_none_or(|value| !value.has_effect());
                        candidates.extend(Some(*variable).filter(|id| is_ours && self.is_own_number(*id)));
                        exprs.extend(self.ty(*variable).bounds());
                    }
                    StmtKind::Loop(counted) => *reads.entry(counted.index).or_default() += 1,
                    _ => {}
                }
                if let Some((variable, _)) = inner.variable_assignment().filter(|(_, value)| !value.has_effect()) {
                    *reads.entry(variable).or_default() -= 1;
                }
                let mut named = Vec::new();
                exprs.into_iter().for_each(|expr| expr.walk(&mut |each| named.extend(each.as_variable())));
                named.iter().for_each(|id| *reads.entry(*id).or_default() += 1);
                if let Some((variable, _)) = definition(inner) {
                    sources.entry(variable).or_default().extend(named);
                }
            });
        }
        let spelt = self.names_in_text(body);
        candidates.retain(|id| !spelt.contains(self.name(*id)));
        let mut pending = Vec::from_iter(candidates.iter().copied());
        let mut dead = Variables::new();
        while let Some(id) = pending.pop() {
            if candidates.contains(&id) && reads.get(&id).is_none_or(|count| *count == 0) && dead.insert(id) {
                for source in sources.remove(&id).unwrap_or_default() {
                    *reads.entry(source).or_default() -= 1;
                    pending.push(source);
                }
            }
        }
        dead
    }
}
