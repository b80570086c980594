//! Which variables a piece of code reads before it sets them, and which it is sure to set.

use std::collections::HashSet;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use rpds::RedBlackTreeSet;

use super::access::Reach;
use super::{Facts, Use};
use crate::ir::{Construct, Independence, Stmt, StmtKind, VariableId};
use crate::source::Language;

pub type Variables = HashSet<VariableId>;
/// The variables whose values may yet be read. A copy costs nothing.
pub type Live = RedBlackTreeSet<VariableId>;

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

    fn all_read(&self) -> impl Iterator<Item = VariableId> {
        self.exposed.iter().chain(&self.lent).copied()
    }
}

struct Tracer<'u> {
    facts: Facts<'u>,
    exposed: Variables,
    lent: IndexSet<VariableId>,
    /// Gives each variable that is set anywhere its bit, since every branch and jump copies a set of them.
    numbers: IndexSet<VariableId>,
    set: FixedBitSet,
    /// What was set at every jump so far.
    at_jumps: Option<FixedBitSet>,
}

fn revive(live: &mut Live, variables: impl IntoIterator<Item = VariableId>) {
    for id in variables {
        if !live.contains(&id) {
            live.insert_mut(id);
        }
    }
}

impl Facts<'_> {
    pub fn flow(&self, stmts: &[Stmt]) -> Flow {
        let (exposed, lent, numbers, set) = Default::default();
        let mut tracer = Tracer { facts: *self, exposed, lent, numbers, set, at_jumps: None };
        tracer.list(stmts);
        tracer.join_jumps();
        let set = tracer.set.ones().map(|number| tracer.numbers[number]).collect();
        Flow { exposed: tracer.exposed, lent: tracer.lent.into_iter().collect(), set }
    }

    /// Visits every statement with the variables whose values may be read after it.
    pub fn with_liveness(&self, stmts: &[Stmt], after: &Variables, visit: &mut impl FnMut(&Stmt, &Live)) {
        self.walk_backwards(stmts, after.iter().copied().collect(), visit);
    }

    fn walk_backwards(&self, stmts: &[Stmt], mut live: Live, visit: &mut impl FnMut(&Stmt, &Live)) {
        if stmts.iter().any(|stmt| matches!(stmt.kind, StmtKind::Label(_) | StmtKind::Case(_))) {
            // A jump may go backwards, or past a statement that sets a variable.
            revive(&mut live, stmts.iter().flat_map(|stmt| self.flow(std::slice::from_ref(stmt)).exposed));
        }
        let (floor, mut set_since_jump) = (live.clone(), Vec::new());
        for stmt in stmts.iter().rev() {
            visit(stmt, &live);
            let repeats = matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. } | StmtKind::Each { .. });
            for body in stmt.parts().1 {
                let mut after_body = live.clone();
                if repeats {
                    revive(&mut after_body, self.flow(body).all_read());
                    revive(&mut after_body, self.own_accesses(stmt).iter().filter_map(|access| access.root));
                }
                self.walk_backwards(body, after_body, visit);
            }
            let flow = self.flow(std::slice::from_ref(stmt));
            set_since_jump.extend(flow.set.iter().copied().filter(|id| live.contains(id) && live.remove_mut(id)));
            revive(&mut live, flow.all_read());
            if stmt.any(&|inner| matches!(inner.kind, StmtKind::Goto(_) | StmtKind::Break | StmtKind::Continue)) {
                revive(&mut live, set_since_jump.drain(..).filter(|id| floor.contains(id)));
            }
        }
    }
}

impl Tracer<'_> {
    fn list(&mut self, stmts: &[Stmt]) {
        stmts.iter().for_each(|stmt| self.stmt(stmt));
    }

    fn is_set(&self, id: VariableId) -> bool {
        self.numbers.get_index_of(&id).is_some_and(|number| self.set.contains(number))
    }

    fn note_set(&mut self, id: VariableId) {
        self.set.grow_and_insert(self.numbers.insert_full(id).0);
    }

    fn join_jumps(&mut self) {
        if let Some(at_jumps) = &self.at_jumps {
            self.set.intersect_with(at_jumps);
        }
    }

    /// Traces code that may not run, and gives what is set after it if it does.
    fn perhaps(&mut self, stmts: &[Stmt]) -> FixedBitSet {
        let before = self.set.clone();
        self.list(stmts);
        std::mem::replace(&mut self.set, before)
    }

    fn head(&mut self, stmt: &Stmt) {
        for access in self.facts.own_accesses(stmt) {
            let Some(root) = access.root.filter(|root| !self.is_set(*root)) else { continue };
            let is_own = access.reach == Reach::Own;
            match access.usage {
                Use::Write if access.whole().is_some() && !access.conditional => self.note_set(root),
                Use::Write if is_own => {}
                Use::Inquire => {}
                Use::Borrow | Use::Lend | Use::Escape if is_own => _ = self.lent.insert(root),
                Use::Lend | Use::Escape if self.lent.contains(&root) => {}
                _ => _ = self.exposed.insert(root),
            }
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
            StmtKind::Declare { variable, .. } => self.note_set(*variable),
            StmtKind::Block(body) => self.list(body),
            StmtKind::If { then, otherwise, .. } => {
                let first = self.perhaps(then);
                self.list(otherwise);
                self.set.intersect_with(&first);
            }
            StmtKind::Each { variable, body, .. } => {
                self.note_set(*variable);
                self.repeated(body, Vec::new());
            }
            StmtKind::Loop(counted) => self.repeated(&counted.body, Vec::new()),
            StmtKind::Switch { body, .. } => self.switch(body),
            StmtKind::Lambda { body, .. } => self.repeated(body, Vec::new()),
            StmtKind::Construct { construct, body, .. } => self.construct(construct, body),
            StmtKind::Goto(_) | StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) => {
                self.at_jumps.get_or_insert_with(|| self.set.clone()).intersect_with(&self.set);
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
                let lent = self.lent.len();
                self.perhaps(body);
                self.lent.truncate(lent);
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
    fn leave(&mut self, body: &[Stmt], outer_jumps: Option<FixedBitSet>, leaves: impl Fn(&StmtKind) -> bool) {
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
            set_by_all.into_iter().for_each(|id| self.note_set(id));
        }
        self.leave(body, outer_jumps, |kind| {
            matches!(kind, StmtKind::Goto(_) | StmtKind::Return(_) | StmtKind::Continue)
        });
    }
}
