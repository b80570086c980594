//! Follows data between the host and the device through the outline of each procedure.
//!
//! Calls within the file are followed, a loop that holds a directive runs twice, and any other loop sweeps its
//! subscripts at once. A note that either arm of a branch clears is dropped, and a call that cannot be followed drops
//! all that the callee could change, so what is left holds on a path that the program can take.

mod called;
mod callees;
mod calls;
mod conditions;
mod dangling_transfer;
mod directives;
mod elsewhere;
mod join;
mod memory;
mod names;
mod outside_section;
mod part;
mod pending_work;
mod region;
mod routines;
mod stale_copy;
mod state;
mod summary;
mod survey;
mod unset;

use std::collections::HashMap;

pub use self::callees::{Callees, Survey};
use self::part::{Object, Part};
use self::state::{Note, Queue, State};
use super::Checker;
use crate::analysis::{Affine, Definitions, Sweep, mentions};
use crate::ir::{Expr, HostCode, HostStep, Loop, Storage, VariableId};
use crate::report::Diagnostic;
use crate::source::Span;

/// After so many steps from one procedure, calls are no longer followed and loops run once.
const FUEL: usize = 5_000;
const DEEPEST_CALL: usize = 8;
/// How many steps and device accesses of one file an ordinary compile follows.
const QUICK_EFFORT: usize = 1_000;

/// A path that has left its block.
struct Exit<'a> {
    state: State<'a>,
    /// How many blocks it has still to leave.
    blocks: usize,
    span: Span,
}

struct Tracer<'a> {
    checker: Checker<'a>,
    code: &'a HostCode,
    callees: &'a Callees,
    /// For each procedure, whether it or one that it calls holds a directive.
    has_directives: Vec<bool>,
    /// The variable that stands for all that name one global.
    globals: HashMap<&'a str, VariableId>,
    /// The same for the members of `*this`, by name.
    members: HashMap<&'a str, VariableId>,
    /// The globals that only other files name, by key and the reverse.
    unnamed_keys: HashMap<String, Object>,
    unnamed_globals: HashMap<Object, String>,
    /// The object of the member function that is running, if a caller has named it.
    receiver: Option<Part>,
    regions: summary::Regions<'a>,
    faults: Vec<Diagnostic>,
    /// Only in a survey.
    probe: Option<survey::Probe>,
    /// It tells which model the advice should speak of.
    latest_directive: Span,
    /// The program may have chosen a queue for a bare `async`.
    may_have_default: bool,
    serials: usize,
    steps: usize,
    /// How many more steps and device accesses may be followed.
    effort: usize,
    /// How many faults had been found at the latest step that was followed.
    sound_faults: usize,
    /// The procedures that have been entered, outermost first.
    calls: Vec<usize>,
    /// How many branches lie around the step.
    depth: usize,
    /// One of those picks among the elements that a loop sweeps.
    is_masked: bool,
    /// How many loops do, of which only some iterations are run.
    loops: usize,
    sweeps: Vec<Sweep>,
    locals: Vec<VariableId>,
    exits: Vec<Exit<'a>>,
}

pub fn check(checker: Checker, callees: &Callees) -> Vec<Diagnostic> {
    let mut tracer =
        Tracer { effort: if checker.is_thorough { usize::MAX } else { QUICK_EFFORT }, ..Tracer::new(checker, callees) };
    let code = tracer.code;
    for (index, procedure) in code.procedures.iter().enumerate() {
        if tracer.has_directives[index] {
            let absent =
                tracer.globals.values().filter(|id| procedure.is_main && !code.variables[**id].declared_on_device);
            let absent = absent.map(|id| Part::all_of(Object::Named(*id))).collect();
            tracer.start(index, State { absent, ..State::default() });
        }
    }
    if tracer.effort == 0 {
        tracer.faults.truncate(tracer.sound_faults);
    }
    tracer.faults
}

/// What callers in other files can be told of this one's procedures.
pub fn survey(checker: Checker, callees: &Callees) -> Survey {
    Tracer::new(checker, callees).survey()
}

impl<'a> Tracer<'a> {
    fn new(checker: Checker<'a>, callees: &'a Callees) -> Self {
        let code = &checker.facts.unit.host_code;
        let globals = code.variables.iter().filter_map(|(id, variable)| match &variable.storage {
            Storage::Global { key } => Some((key.as_str(), id)),
            _ => None,
        });
        let members = code.variables.iter().filter(|(_, variable)| variable.storage == Storage::Member);
        let members = members.rev().map(|(id, variable)| (names::member_name(variable), id)).collect();
        let (unnamed_keys, unnamed_globals, receiver) = Default::default();
        let (regions, faults, probe, latest_directive, may_have_default, serials) = Default::default();
        let (steps, calls, depth, loops, sweeps, locals, exits) = Default::default();
        let (has_directives, globals) = (vec![false; code.procedures.len()], globals.rev().collect());
        let mut tracer = Self {
            checker,
            code,
            callees,
            has_directives,
            globals,
            members,
            unnamed_keys,
            unnamed_globals,
            receiver,
            regions,
            faults,
            probe,
            latest_directive,
            may_have_default,
            serials,
            steps,
            effort: usize::MAX,
            sound_faults: 0,
            calls,
            depth,
            is_masked: false,
            loops,
            sweeps,
            locals,
            exits,
        };
        for _ in 0..=DEEPEST_CALL {
            tracer.has_directives = code.procedures.iter().map(|each| tracer.holds_directive(&each.body)).collect();
        }
        tracer
    }

    fn holds_directive(&self, steps: &[HostStep]) -> bool {
        let is_one = |step: &HostStep| match step {
            HostStep::Call(procedure, _) => self.has_directives[*procedure],
            HostStep::ForeignCall(name, ..) => self.callees.get(name).is_some_and(|it| it.has_directives),
            _ => matches!(step, HostStep::Directive(..)),
        };
        steps.iter().any(|step| step.any(&is_one))
    }

    fn start(&mut self, procedure: usize, state: State<'a>) -> Option<State<'a>> {
        self.steps = 0;
        self.enter(procedure, state)
    }

    /// `None` where control does not come out at the end.
    fn run(&mut self, steps: &'a [HostStep], state: State<'a>) -> Option<State<'a>> {
        let mut state = Some(state);
        for step in steps {
            state = match step {
                // A jump may come here from code that was left.
                HostStep::Unknown => Some(self.after_anything(state.unwrap_or_default())),
                _ => state.and_then(|state| self.step(step, state)),
            };
        }
        state
    }

    fn step(&mut self, step: &'a HostStep, mut state: State<'a>) -> Option<State<'a>> {
        self.effort = self.effort.checked_sub(1)?;
        (self.steps, self.sound_faults) = (self.steps + 1, self.faults.len());
        match step {
            HostStep::Read(place) => self.host_use(&mut state, place, false),
            HostStep::Write(place) => self.host_use(&mut state, place, true),
            HostStep::Define(target, value) => self.define(&mut state, target, value),
            HostStep::Declare(variable) => self.declare(&mut state, *variable),
            HostStep::Allocate(place) => self.allocate(&mut state, place),
            HostStep::Free(place) => self.free(&mut state, place),
            HostStep::Point(pointer, target) => self.point(&mut state, pointer, target.as_ref()),
            HostStep::Forget(place) => self.forget(&mut state, place),
            HostStep::Lose(place) => self.part(&state, place).into_iter().for_each(|part| state.lose(part)),
            HostStep::Call(procedure, arguments) => return self.call(state, *procedure, arguments),
            HostStep::ForeignCall(name, arguments, span) => state = self.call_by_name(state, name, arguments, *span),
            HostStep::Directive(site, body) => return self.directive(state, *site, body),
            HostStep::Choice(condition, arms) => return self.choose(state, condition.as_ref(), arms),
            HostStep::Repeat(counted, body) => return self.repeat(state, counted.as_deref(), body),
            HostStep::Block(body, end) => return self.block(state, body, *end),
            HostStep::Leave(blocks, span) => {
                self.exits.push(Exit { state, blocks: *blocks, span: *span });
                return None;
            }
            HostStep::Stop | HostStep::Unknown => return None,
            HostStep::Synchronise => pending_work::end(&mut state, |queue| matches!(queue, Queue::Deferred { .. })),
        }
        Some(state)
    }

    /// The notes that hold on the path to this step.
    fn notes<'s>(&self, state: &'s State) -> impl Iterator<Item = &'s Note> + use<'s> {
        let depth = self.depth;
        state.notes.iter().filter(move |note| depth <= note.trusted_depth)
    }

    fn join(&mut self, states: impl IntoIterator<Item = State<'a>>) -> Option<State<'a>> {
        states.into_iter().reduce(|one, other| one.join(other, None, || self.unknown()))
    }

    fn choose(
        &mut self,
        state: State<'a>,
        condition: Option<&Expr>,
        arms: &'a [Vec<HostStep>; 2],
    ) -> Option<State<'a>> {
        if let Some(value) = condition.and_then(|condition| self.value(&state, condition).as_constant()) {
            return self.run(&arms[usize::from(value == 0)], state);
        }
        let is_on_index = |condition: &Expr| self.sweeps.iter().any(|sweep| mentions(condition, sweep.index));
        let is_masked = self.is_masked;
        self.is_masked |= condition.map_or(!self.sweeps.is_empty(), is_on_index);
        self.depth += 1;
        let ends = arms.each_ref().map(|arm| self.run(arm, state.clone()));
        (self.depth, self.is_masked) = (self.depth - 1, is_masked);
        match ends {
            [Some(one), Some(other)] => Some(one.join(other, Some((&state, self.depth)), || self.unknown())),
            // What follows is as conditional as the arm that goes on.
            [one, other] => one.or(other).map(|mut state| {
                state.notes.retain(|note| note.is_sure());
                state
            }),
        }
    }

    fn repeat(&mut self, mut state: State<'a>, counted: Option<&Loop>, body: &'a [HostStep]) -> Option<State<'a>> {
        let before = state.clone();
        let counted = counted.map(|counted| {
            let [first, limit, step] = counted.bounds().map(|bound| self.value(&state, bound).to_expr());
            Loop { first, limit, step, ..counted.clone() }
        });
        let sweep = counted.as_ref().map(|counted| Sweep::of(counted, &Definitions::new()));
        let length = sweep
            .as_ref()
            .and_then(|sweep| sweep.bounds.as_ref())
            .and_then(|(low, high)| high.minus(low).as_constant());
        if length.is_some_and(|length| length < 0) {
            return Some(state);
        }
        let is_stepped = self.holds_directive(body);
        let (outer, mut rebound) = (self.sweeps.len(), Vec::new());
        self.sweeps.extend(sweep.filter(|_| !is_stepped));
        self.loops += 1;
        // A branch may keep the first iterations from data that they have yet to fill.
        state.notes.iter_mut().filter(|note| note.is_unset()).for_each(|note| note.distrust(self.depth));
        let passes = if is_stepped && length != Some(0) && self.steps < FUEL { 2 } else { 1 };
        let end = (0..passes).try_fold((), |(), pass| {
            if let Some(Loop { index, first, step, .. }) = &counted {
                let [first, step] = [first, step].map(|value| Affine::of(value, &Definitions::new()));
                let value = if is_stepped { first.plus(&step.scaled(pass)) } else { Affine::variable(*index) };
                state.values.insert(self.binding(&state, *index).part.object, value);
            }
            if pass > 0 {
                // A branch may tell the first iteration from the others.
                state.notes.iter_mut().filter(|note| !before.has_like(note)).for_each(|note| note.distrust(self.depth));
            }
            state = self.run(body, std::mem::take(&mut state))?;
            rebound.extend(state.rebound_since(&before));
            Some(())
        });
        self.loops -= 1;
        self.sweeps.truncate(outer);
        // A loop that nothing comes to the end of may yet not start.
        let mut state = if end.is_some() { state } else { self.after_anything(before.clone()) };
        state.blur_values(&before, || self.unknown());
        state.confuse(rebound);
        Some(state)
    }

    fn block(&mut self, state: State<'a>, body: &'a [HostStep], end: Span) -> Option<State<'a>> {
        let (locals, exits) = (self.locals.len(), self.exits.len());
        let last = self.run(body, state).map(|state| Exit { state, blocks: 1, span: end });
        let locals = self.locals.split_off(locals);
        let mut arrivals = Vec::new();
        for mut exit in last.into_iter().chain(self.exits.split_off(exits)) {
            locals.iter().for_each(|local| self.end_local(&mut exit.state, *local, exit.span));
            match exit.blocks {
                1 => arrivals.push(exit.state),
                blocks => self.exits.push(Exit { blocks: blocks - 1, ..exit }),
            }
        }
        self.join(arrivals)
    }
}
