//! Which variables a piece of code reads before it sets them, and which it is sure to set.

use std::collections::HashSet;

use super::access::Reach;
use super::{Facts, Use};
use crate::ir::{Construct, Independence, Stmt, StmtKind, VariableId};
use crate::source::Language;

pub type Variables = HashSet<VariableId>;

#[derive(Debug, Default)]
pub struct Flow {
    /// Their values on entry may be read.
    pub exposed: Variables,
    /// Their values on entry may be read only by a callee that may as well be setting them.
    pub lent: Variables,
    /// Set as a whole on every path, whether it ends normally or by a jump.
    pub set: Variables,
}

impl Flow {
    pub fn reads(&self, variable: VariableId) -> bool {
        self.exposed.contains(&variable) || self.lent.contains(&variable)
    }

    /// The variables whose values matter before this code, given those that matter after it.
    pub fn live_before(&self, after: &Variables) -> Variables {
        after.difference(&self.set).chain(&self.exposed).chain(&self.lent).copied().collect()
    }
}

struct Tracer<'u> {
    facts: Facts<'u>,
    flow: Flow,
    /// What was set at every jump so far.
    at_jumps: Option<Variables>,
}

impl Facts<'_> {
    pub fn flow(&self, stmts: &[Stmt]) -> Flow {
        let mut tracer = Tracer { facts: *self, flow: Flow::default(), at_jumps: None };
        tracer.list(stmts);
        tracer.join_jumps();
        tracer.flow
    }

    /// Visits every statement with the variables whose values may be read after it.
    pub fn with_liveness(&self, stmts: &[Stmt], after: &Variables, visit: &mut impl FnMut(&Stmt, &Variables)) {
        let mut live = after.clone();
        if stmts.iter().any(|stmt| matches!(stmt.kind, StmtKind::Label(_) | StmtKind::Case(_))) {
            // A jump may go backwards, or past a statement that sets a variable.
            live.extend(stmts.iter().flat_map(|stmt| self.flow(std::slice::from_ref(stmt)).exposed));
        }
        let floor = live.clone();
        for stmt in stmts.iter().rev() {
            visit(stmt, &live);
            let flow = self.flow(std::slice::from_ref(stmt));
            let repeats = matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. } | StmtKind::Each { .. });
            for body in stmt.parts().1 {
                let mut after_body = live.clone();
                if repeats {
                    after_body.extend(self.flow(body).live_before(&Variables::new()));
                    after_body.extend(self.own_accesses(stmt).iter().filter_map(|access| access.root));
                }
                self.with_liveness(body, &after_body, visit);
            }
            live = flow.live_before(&live);
            if stmt.any(&|inner| matches!(inner.kind, StmtKind::Goto(_) | StmtKind::Break | StmtKind::Continue)) {
                live.extend(&floor);
            }
        }
    }
}

impl Tracer<'_> {
    fn list(&mut self, stmts: &[Stmt]) {
        stmts.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn join_jumps(&mut self) {
        if let Some(at_jumps) = &self.at_jumps {
            self.flow.set.retain(|variable| at_jumps.contains(variable));
        }
    }

    /// Traces code that may not run, and gives what it sets if it does.
    fn perhaps(&mut self, stmts: &[Stmt]) -> Variables {
        let before = self.flow.set.clone();
        self.list(stmts);
        std::mem::replace(&mut self.flow.set, before)
    }

    fn head(&mut self, stmt: &Stmt) {
        for access in self.facts.own_accesses(stmt) {
            let Some(root) = access.root.filter(|root| !self.flow.set.contains(root)) else { continue };
            let is_own = access.reach == Reach::Own;
            match access.usage {
                Use::Write if access.whole().is_some() && !access.conditional => self.flow.set.insert(root),
                Use::Write if is_own => false,
                Use::Inquire => false,
                Use::Borrow | Use::Lend | Use::Escape if is_own => self.flow.lent.insert(root),
                Use::Lend | Use::Escape if self.flow.lent.contains(&root) => false,
                _ => self.flow.exposed.insert(root),
            };
        }
    }

    fn stmt(&mut self, stmt: &Stmt) {
        if let StmtKind::While { condition, step, body, .. } = &stmt.kind {
            // The step and a final test come after the body, and may never run.
            self.perhaps(&[Stmt::evaluate(condition.clone())]);
            return self.repeated(body, step.iter().cloned().map(Stmt::evaluate).collect());
        }
        self.head(stmt);
        match &stmt.kind {
            StmtKind::Declare { variable, .. } => self.flow.set.extend([*variable]),
            StmtKind::Block(body) => self.list(body),
            StmtKind::If { then, otherwise, .. } => {
                let (first, second) = (self.perhaps(then), self.perhaps(otherwise));
                self.flow.set = &first & &second;
            }
            StmtKind::Each { variable, body, .. } => {
                self.flow.set.insert(*variable);
                self.repeated(body, Vec::new());
            }
            StmtKind::Loop(counted) => self.repeated(&counted.body, Vec::new()),
            StmtKind::Switch { body, .. } => self.switch(body),
            StmtKind::Lambda { body, .. } => self.repeated(body, Vec::new()),
            StmtKind::Construct { construct, body, .. } => self.construct(construct, body),
            StmtKind::Goto(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => {
                self.at_jumps =
                    Some(self.at_jumps.take().map_or_else(|| self.flow.set.clone(), |set| &set & &self.flow.set));
            }
            StmtKind::Label(_) => self.join_jumps(),
            _ => {}
        }
    }

    fn construct(&mut self, construct: &Construct, body: &[Stmt]) {
        match construct {
            Construct::Atomic(_) | Construct::Critical { .. } | Construct::Inline(_) => self.list(body),
            Construct::Loop(schedule)
                if schedule.independence == Independence::Asserted && self.facts.unit.language == Language::Fortran =>
            {
                // What an independent iteration lends to a callee is the callee's to set; C and C++ lend far more than results.
                let lent = self.flow.lent.clone();
                self.perhaps(body);
                self.flow.lent = lent;
            }
            _ => drop(self.perhaps(body)),
        }
    }

    /// A body whose `break` and `continue` end within it, followed each time by `then`.
    fn repeated(&mut self, body: &[Stmt], then: Vec<Stmt>) {
        let outer_jumps = self.at_jumps.clone();
        self.perhaps(body);
        self.perhaps(&then);
        self.leave(body, outer_jumps, |kind| matches!(kind, StmtKind::Goto(_) | StmtKind::Return(_)));
    }

    /// Forgets the jumps in `body` unless one of them may leave it.
    fn leave(&mut self, body: &[Stmt], outer_jumps: Option<Variables>, leaves: impl Fn(&StmtKind) -> bool) {
        if !body.iter().any(|stmt| stmt.any(&|inner| leaves(&inner.kind))) {
            self.at_jumps = outer_jumps;
        }
    }

    fn switch(&mut self, body: &[Stmt]) {
        let body = if let [Stmt { kind: StmtKind::Block(inner), .. }] = body { inner } else { body };
        let outer_jumps = self.at_jumps.clone();
        let arms =
            body.split(|stmt| matches!(stmt.kind, StmtKind::Case(_))).filter(|arm| !arm.iter().all(Stmt::is_comment));
        let set_by_all = arms.map(|arm| {
            self.perhaps(arm);
            self.facts.flow(arm).set
        });
        let set_by_all = set_by_all.reduce(|so_far, set| &so_far & &set).unwrap_or_default();
        if body.iter().any(|stmt| matches!(stmt.kind, StmtKind::Case(None))) {
            self.flow.set.extend(set_by_all);
        }
        self.leave(body, outer_jumps, |kind| {
            matches!(kind, StmtKind::Goto(_) | StmtKind::Return(_) | StmtKind::Continue)
        });
    }
}
