//! Follows values and parted threads through a body until nothing more changes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::rc::Rc;

use super::flow::{Flow, Reunion, Step};
use super::hand_written::{Reading, Token};
use super::memory::Memory;
use super::state::{Parting, State};
use super::{Agreement, UNIFORM};
use crate::analysis::Variables;
use crate::ir::{Expr, Group, RoutineId, Stmt, Unit, VariableId};
use crate::source::Span;

/// Calls are followed this deep, which keeps the stack bounded.
const CALL_DEPTH: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Barrier {
    pub span: Span,
    pub group: Group,
    /// It is inside the routine that is called at `span`.
    pub called: bool,
    /// It takes values from other lanes.
    pub reads_lanes: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Finding {
    pub barrier: Barrier,
    pub condition: Span,
    /// The threads that miss the barrier have returned.
    pub returned: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Argument {
    pub agreement: Agreement,
    /// It leads to a variable of the calling thread.
    pub private: bool,
}

/// What a call does, for given arguments.
pub struct Summary {
    pub result: Agreement,
    /// What is stored through each parameter that leads to a variable of the caller.
    pub stored: HashMap<VariableId, Agreement>,
    pub widest_barrier: Option<Group>,
    pub reads_lanes: bool,
    pub findings: BTreeSet<Finding>,
}

impl Default for Summary {
    fn default() -> Self {
        Self {
            result: UNIFORM,
            stored: HashMap::new(),
            widest_barrier: None,
            reads_lanes: false,
            findings: BTreeSet::new(),
        }
    }
}

pub struct Analysis<'a> {
    pub unit: &'a Unit,
    pub reading: Reading,
    pub(super) summaries: BTreeMap<(RoutineId, Vec<Argument>), Rc<Summary>>,
    pub(super) depth: usize,
}

/// One pass over one body.
pub struct Solver<'s, 'a> {
    pub analysis: &'s mut Analysis<'a>,
    pub memory: Memory<'a>,
    pub state: State,
    pub summary: Summary,
    pub tokens: HashMap<VariableId, Token>,
}

impl<'a> Analysis<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        Self { unit, reading: Reading::Generated, summaries: BTreeMap::new(), depth: 0 }
    }

    pub fn kernel(&mut self, body: &[Stmt], uniform: &[VariableId]) -> Vec<Finding> {
        let mut solver = Solver::new(self);
        solver.memory.give(uniform);
        let uniform: Variables = uniform.iter().copied().collect();
        let mut distrust = |expr: &Expr| {
            let outsider = expr.as_variable().filter(|id| !uniform.contains(id) && solver.memory.is_private(*id));
            outsider.into_iter().for_each(|id| solver.state.set(id, None));
        };
        body.iter().for_each(|stmt| stmt.walk_exprs(&mut distrust));
        solver.solve(body).findings.into_iter().collect()
    }

    /// `None` where the routine's body cannot be followed.
    pub fn summary(&mut self, id: RoutineId, arguments: Vec<Argument>) -> Option<Rc<Summary>> {
        let routine = &self.unit.routines[id];
        let body = routine.body.as_deref().filter(|_| self.depth < CALL_DEPTH)?;
        let key = (id, arguments);
        if let Some(known) = self.summaries.get(&key) {
            return Some(known.clone());
        }
        // A recursive call finds this, and adds nothing to what the outer one does.
        self.summaries.insert(key.clone(), Rc::default());
        self.depth += 1;
        let mut solver = Solver::new(self);
        for (&parameter, argument) in routine.parameters.iter().zip(&key.1) {
            solver.state.set(parameter, argument.agreement);
            solver.memory.lead(parameter, argument.private.then_some(parameter));
        }
        let summary = Rc::new(solver.solve(body));
        self.depth -= 1;
        self.summaries.insert(key, summary.clone());
        Some(summary)
    }
}

impl<'s, 'a> Solver<'s, 'a> {
    fn new(analysis: &'s mut Analysis<'a>) -> Self {
        let (state, summary, tokens) = Default::default();
        Self { memory: Memory::new(analysis.unit), analysis, state, summary, tokens }
    }

    fn solve(mut self, body: &[Stmt]) -> Summary {
        let flow = Flow::new(body);
        let reunions = flow.reunions();
        let mut entries = HashMap::from([(0, self.state.clone())]);
        let mut pending = BTreeSet::from([0]);
        let targets: BTreeSet<usize> = (0..flow.steps.len()).flat_map(|position| flow.targets(position)).collect();
        while let Some(mut position) = pending.pop_first() {
            self.state = entries[&position].clone();
            let mut falls_through = self.step(&flow.steps[position], reunions[position]);
            // A state is kept only where paths part or meet, and not for every step.
            while falls_through && flow.targets(position).is_empty() && !targets.contains(&(position + 1)) {
                position += 1;
                self.state.arrive(position);
                falls_through = self.step(&flow.steps[position], reunions[position]);
            }
            for next in flow.targets(position).into_iter().chain(falls_through.then_some(position + 1)) {
                let mut state = self.state.clone();
                state.arrive(next);
                let changed = match entries.get_mut(&next) {
                    Some(entry) => entry.join(&state),
                    None => entries.insert(next, state).is_none(),
                };
                pending.extend(changed.then_some(next));
            }
        }
        self.summary
    }

    /// Tells whether the next step can follow.
    fn step(&mut self, step: &Step, reunion: Reunion) -> bool {
        match step {
            Step::Evaluate(value) => _ = self.evaluate(value),
            Step::Define { variable, value } => self.define(*variable, *value),
            Step::Advance { index, step } => {
                let step = self.evaluate(step);
                self.weaken(*index, step);
            }
            Step::Barrier(group, span) => {
                self.meet(Barrier { span: *span, group: *group, called: false, reads_lanes: false })
            }
            Step::Branch { tested, index, span, .. } => {
                let index = index.map_or(UNIFORM, |index| self.state.get(index).max(self.granted_to_loop(tested[0])));
                let agreement = self.evaluate_all(tested.iter().copied()).min(index);
                self.part(reunion, *span, agreement);
            }
            Step::Optional(span, _) => self.part(reunion, *span, None),
            Step::Jump(_) => return false,
            Step::Return(value) => {
                let result = self.evaluate_all(*value).min(self.state.attendance());
                self.summary.result = self.summary.result.min(result);
                return false;
            }
        }
        true
    }

    fn part(&mut self, reunion: Reunion, condition: Span, agreement: Agreement) {
        if agreement != UNIFORM {
            let (until, may_return) = (Some(reunion.position), reunion.after_returns);
            self.state.part(Parting { agreement, until, may_return }, condition);
        }
    }

    pub fn meet(&mut self, barrier: Barrier) {
        self.summary.widest_barrier = self.summary.widest_barrier.max(Some(barrier.group));
        self.summary.reads_lanes |= barrier.reads_lanes;
        if let Some((returned, condition)) = self.state.culprit(barrier.group) {
            self.summary.findings.insert(Finding { barrier, condition, returned });
        }
    }
}
