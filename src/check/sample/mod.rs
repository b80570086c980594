//! Runs device code for a few iterations of each loop, and lists the elements that it uses.
//!
//! The planner's proofs say that two accesses never meet. A rule needs the opposite, an example of their meeting, and
//! finds it among these events. Inputs are the unknowns of [`Number`], so an example holds whatever their values.

mod accesses;
mod calls;
mod event;
mod number;
mod values;
mod view;

use std::collections::HashMap;
use std::rc::Rc;

pub use self::calls::{routine_called, routines_followed, takes_lock};
use self::event::Around;
pub use self::event::{Certainty, Event};
pub use self::number::Number;
use self::values::Values;
use super::route::{Ends, dimensions_of};
use crate::analysis::{Access, Facts, Use, Variables, accumulation, ends_early, is_place, jumps_out};
use crate::ir::{BinaryOp, Construct, Expr, ExprKind, Loop, Reference, Stmt, StmtKind, Type};
use crate::source::Language;

/// How many statements one run may take.
const FUEL: usize = 3000;
/// Loops that lie deeper run only their first iteration.
const DEEPEST_SAMPLED: usize = 3;

/// One iteration of a loop.
#[derive(Clone, Copy)]
pub struct Turn {
    pub index: Option<Number>,
    /// It lies between the first and the last, and the loop's length is not known.
    pub is_assumed: bool,
}

/// How a statement ends.
#[derive(Clone, Copy, PartialEq)]
enum Exit {
    Normal,
    /// It jumps if the run is so lucky.
    Perhaps(Certainty),
    Jump,
}

pub struct Sampler<'a> {
    facts: Facts<'a>,
    pub values: Values<'a>,
    /// Only their events are listed.
    wanted: Variables,
    events: Vec<Event<'a>>,
    fuel: usize,
    /// What each branch, loop or routine may change; it is run many times.
    changes: HashMap<*const [Stmt], Rc<[Access<'a>]>>,
}

impl<'a> Sampler<'a> {
    /// `code` holds all that will be run.
    pub fn new(facts: Facts<'a>, code: &'a [Stmt], wanted: Variables, is_deep: bool) -> Self {
        let values = Values::new(facts, code, is_deep);
        Self { facts, values, wanted, events: Vec::new(), fuel: 0, changes: HashMap::new() }
    }

    pub fn run(&mut self, body: &'a [Stmt]) -> Vec<Event<'a>> {
        self.fuel = FUEL;
        self.list(body, &Around::default());
        std::mem::take(&mut self.events)
    }

    /// The first `leading` iterations and the last, as far as they are known.
    pub fn turns(&mut self, counted: &Loop, leading: i128) -> Vec<Turn> {
        let [first, limit, step] = counted.bounds().map(|bound| self.values.evaluate(bound));
        let Some((first, step)) = first.zip(step.filter(|step| step.value != 0)) else {
            return vec![Turn { index: None, is_assumed: true }];
        };
        let shortfall = Number::constant(if counted.is_inclusive() { 0 } else { step.value.signum() });
        let end = limit.and_then(|limit| limit.apply(BinaryOp::Subtract, shortfall));
        let length = end.and_then(|end| end.apply(BinaryOp::Subtract, first)?.as_constant());
        let at = |count: i128| first.apply(BinaryOp::Add, step.apply(BinaryOp::Multiply, Number::constant(count))?);
        let is_past = |index: &Number| end.and_then(|end| index.compare_index(end)) == Some(step.value.cmp(&0));
        let mut indices: Vec<Number> = (0..leading).map_while(at).take_while(|index| !is_past(index)).collect();
        let middle = 1..indices.len();
        indices.extend(match length.zip(step.as_constant()) {
            Some((length, step)) => Some(length / step).filter(|count| *count >= leading).and_then(at),
            None => end.filter(|_| step.value.abs() == 1 && !indices.is_empty()),
        });
        let turn = |(at, index): (usize, Number)| Turn {
            index: Some(index.varying()),
            is_assumed: end.is_none() || length.is_none() && middle.contains(&at),
        };
        indices.into_iter().enumerate().map(turn).collect()
    }

    fn list(&mut self, stmts: &'a [Stmt], around: &Around<'a>) -> Exit {
        let (mut around, mut exit) = (around.clone(), Exit::Normal);
        for stmt in stmts {
            if let Some(Construct::Cache(references)) = stmt.construct() {
                let windows = references.iter().map(|reference| (reference, self.dimensions(reference)));
                Rc::make_mut(&mut around.windows).extend(windows.collect::<Vec<_>>());
            }
            match self.stmt(stmt, &around) {
                Exit::Normal => {}
                Exit::Perhaps(doubt) => {
                    around.certainty = around.certainty.max(doubt);
                    exit = Exit::Perhaps(around.certainty);
                }
                Exit::Jump => return Exit::Jump,
            }
        }
        exit
    }

    pub fn dimensions(&mut self, reference: &Reference) -> Vec<Ends<Number>> {
        let dimensions = dimensions_of(reference, self.facts.unit.language == Language::Fortran);
        dimensions.into_iter().map(|ends| ends.map(|end| self.values.evaluate(&end?))).collect()
    }

    fn stmt(&mut self, stmt: &'a Stmt, around: &Around<'a>) -> Exit {
        let Some(fuel) = self.fuel.checked_sub(1) else { return Exit::Jump };
        self.fuel = fuel;
        if let Some(found) = accumulation(stmt) {
            let around = Around { accumulation: Some((found.target, found.operator)), ..around.clone() };
            self.perform(stmt, self.facts.accesses(std::slice::from_ref(stmt)), &around);
            return Exit::Normal;
        }
        if let StmtKind::While { test_first: false, body, .. } = &stmt.kind {
            self.unfollowed(stmt, body, Certainty::OnData, around);
        }
        self.perform(stmt, self.facts.own_accesses(stmt), around);
        match &stmt.kind {
            StmtKind::Block(body) => self.list(body, around),
            StmtKind::If { condition, then, otherwise } => self.choice(stmt, condition, [then, otherwise], around),
            StmtKind::Loop(counted) => self.counted(stmt, counted, around),
            StmtKind::While { body, .. } | StmtKind::Each { body, .. } => {
                self.unfollowed(stmt, body, Certainty::OnData, around)
            }
            StmtKind::Switch { body, .. } => self.unfollowed(stmt, body, Certainty::Unknown, around),
            StmtKind::Construct { construct, body, .. } => self.construct(construct, body, around),
            StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) if around.certainty != Certainty::Unknown => {
                Exit::Jump
            }
            StmtKind::Break | StmtKind::Continue | StmtKind::Return(_) | StmtKind::Goto(_) | StmtKind::Label(_) => {
                Exit::Perhaps(Certainty::Unknown)
            }
            _ => Exit::Normal,
        }
    }

    fn choice(&mut self, stmt: &'a Stmt, condition: &Expr, arms: [&'a [Stmt]; 2], around: &Around<'a>) -> Exit {
        if let Some(truth) = self.values.truth(condition) {
            return self.list(arms[usize::from(!truth)], around);
        }
        let is_input = self.values.is_input(condition);
        let doubt = |truth| match around.certainty {
            Certainty::Sure if is_input => Certainty::Chosen(condition.span, truth),
            outer if reads_data(condition) => outer.max(Certainty::OnData),
            _ => Certainty::Unknown,
        };
        let (changes, mut exit) = (self.changes(std::slice::from_ref(stmt)), Exit::Normal);
        for (arm, truth) in arms.into_iter().zip([true, false]) {
            exit = match (self.list(arm, &Around { certainty: doubt(truth), ..around.clone() }), exit) {
                (Exit::Normal, _) => exit,
                (Exit::Jump, Exit::Normal) => Exit::Perhaps(doubt(!truth)),
                _ => Exit::Perhaps(doubt(truth).max(Certainty::OnData)),
            };
            self.values.forget(&changes);
        }
        exit
    }

    fn changes(&mut self, stmts: &'a [Stmt]) -> Rc<[Access<'a>]> {
        let all = || self.facts.accesses(stmts).into_iter();
        self.changes.entry(stmts).or_insert_with(|| all().filter(|access| access.usage.may_change()).collect()).clone()
    }

    fn counted(&mut self, stmt: &'a Stmt, counted: &'a Loop, around: &Around<'a>) -> Exit {
        let is_whole = around.depth < DEEPEST_SAMPLED && !ends_early(&counted.body);
        let (changes, earlier) = (self.changes(std::slice::from_ref(stmt)), self.events.len());
        for (at, turn) in self.turns(counted, 2).into_iter().enumerate().take(if is_whole { usize::MAX } else { 1 }) {
            let mut inside = Around { depth: around.depth + 1, ..around.clone() };
            inside.is_later |= at > 0;
            inside.is_assumed |= turn.is_assumed;
            if turn.index.is_none() || turn.is_assumed && at == 0 {
                inside.certainty = inside.certainty.max(Certainty::OnData);
            }
            self.values.set(counted.index, turn.index);
            self.list(&counted.body, &inside);
            self.values.forget(&changes);
        }
        // An iteration that was not run may make the changes that none of these has.
        let made = self.events[earlier..].iter().filter(|event| event.access.usage.may_change());
        let made: Variables = made.flat_map(|event| event.access.root.into_iter().chain([event.root])).collect();
        for change in changes.iter().filter(|change| change.root.is_some_and(|root| !made.contains(&root))) {
            self.record(stmt, &Access { usage: Use::Escape, ..*change }, around);
        }
        exit_of(stmt)
    }

    /// A body that runs some number of times, from values that are not followed.
    fn unfollowed(&mut self, stmt: &'a Stmt, body: &'a [Stmt], doubt: Certainty, around: &Around<'a>) -> Exit {
        let changes = self.changes(std::slice::from_ref(stmt));
        self.values.forget(&changes);
        self.list(body, &Around { certainty: around.certainty.max(doubt), depth: around.depth + 1, ..around.clone() });
        self.values.forget(&changes);
        exit_of(stmt)
    }

    fn construct(&mut self, construct: &'a Construct, body: &'a [Stmt], around: &Around<'a>) -> Exit {
        let mut inside = around.clone();
        inside.is_atomic |= matches!(construct, Construct::Atomic(_) | Construct::Critical { .. });
        if let Some(privates) = construct.privates() {
            let copied = privates.private.iter().chain(&privates.firstprivate).filter_map(Reference::variable);
            Rc::make_mut(&mut inside.copied).extend(copied);
            if privates.is_task || privates.default.is_some() {
                inside.certainty = Certainty::Unknown;
            }
        }
        self.list(body, &inside)
    }
}

fn exit_of(stmt: &Stmt) -> Exit {
    if jumps_out(stmt) { Exit::Perhaps(Certainty::Unknown) } else { Exit::Normal }
}

/// Whether a condition turns on an element or on a real number, and not only on which iteration or thread runs.
fn reads_data(condition: &Expr) -> bool {
    let mut found = false;
    condition.walk(&mut |part| {
        let is_element = matches!(part.kind, ExprKind::Index { .. } | ExprKind::Element { .. });
        found |= is_element || is_place(part) && matches!(part.ty.plain(), Type::Float { .. });
    });
    found
}
