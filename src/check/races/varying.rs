//! Whether what a loop stores can differ between its iterations; many may well set a flag to one value.

use indexmap::IndexSet;

use super::Meeting;
use crate::analysis::{Facts, Variables, mentions};
use crate::check::sample::{Event, routine_called, routines_followed};
use crate::ir::{Expr, ExprKind, RoutineId, Stmt, StmtKind};

/// How many calls are followed, as one routine may be called from many.
const MOST_CALLS: usize = 64;

/// The loop's index, and whatever a statement that uses one of these changes.
struct Varying<'a> {
    facts: Facts<'a>,
    variables: Variables,
    /// Those that may be followed and are not being.
    routines: IndexSet<RoutineId>,
    calls: usize,
}

impl Meeting<'_, '_> {
    pub(super) fn takes_varying_values(&self) -> bool {
        let (facts, counted) = (self.checker.facts, self.parallel.counted);
        let routines = if self.is_deep { routines_followed(facts, &counted.body) } else { IndexSet::new() };
        let mut varying = Varying { facts, variables: Variables::from([counted.index]), routines, calls: 0 };
        varying.follow(&counted.body);
        let varies = |event: &Event| match &event.stmt.kind {
            _ if let Some((_, value)) = event.stmt.assignment() => {
                event.access.root.is_some_and(|id| mentions(value, id)) || varying.is_in(value)
            }
            StmtKind::If { condition, .. } => varying.is_in(condition),
            _ => true,
        };
        self.visits.iter().flat_map(|visit| visit.writes()).any(varies)
    }
}

impl Varying<'_> {
    fn is_in(&self, expr: &Expr) -> bool {
        expr.any(&|part| part.as_variable().is_some_and(|id| self.variables.contains(&id)))
    }

    fn follow(&mut self, body: &[Stmt]) {
        body.iter().for_each(|stmt| stmt.walk(&mut |inner| self.statement(inner)));
    }

    fn statement(&mut self, stmt: &Stmt) {
        let mut is_followed = false;
        for expr in stmt.parts().0 {
            expr.walk(&mut |inner| is_followed |= self.call(inner).is_some() && std::ptr::eq(inner, expr));
        }
        let accesses = self.facts.own_accesses(stmt);
        let is_only_call = is_followed && matches!(stmt.kind, StmtKind::Evaluate(_));
        if !is_only_call && accesses.iter().filter_map(|access| access.root).any(|id| self.variables.contains(&id)) {
            self.variables.extend(accesses.iter().filter(|it| it.usage.writes()).filter_map(|access| access.root));
            self.variables.extend(if let StmtKind::Declare { variable, .. } = stmt.kind {
                Some(variable)
            } else {
                None
            });
        }
    }

    /// `None` if the expression is no call that can be followed.
    fn call(&mut self, call: &Expr) -> Option<()> {
        let (id, routine) = routine_called(self.facts.unit, call).filter(|_| self.calls < MOST_CALLS)?;
        let ExprKind::Call { arguments, .. } = &call.kind else { return None };
        self.routines.swap_remove(&id).then(|| self.calls += 1)?;
        for (parameter, argument) in routine.parameters.iter().zip(arguments) {
            self.variables.extend(self.is_in(argument).then_some(*parameter));
        }
        self.follow(routine.body.as_deref()?);
        for (position, (parameter, argument)) in routine.parameters.iter().zip(arguments).enumerate() {
            if self.variables.contains(parameter) && self.facts.routines[id].writes_parameter(position) {
                let lent = self.facts.expr_accesses(argument).into_iter().filter(|access| access.usage.may_change());
                self.variables.extend(argument.root().into_iter().chain(lent.filter_map(|access| access.root)));
            }
        }
        self.routines.insert(id);
        Some(())
    }
}
