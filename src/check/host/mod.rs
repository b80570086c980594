//! Follows data between the host and the device through the outline of each procedure.
//!
//! Calls are followed, into other files by their surveys, a loop that holds a directive runs twice, and any other loop sweeps its
//! subscripts at once. A note that either arm of a branch clears is dropped, and a call that cannot be followed drops
//! all that the callee could change, so what is left holds on a path that the program can take.

mod called;
mod callees;
mod calls;
mod conditions;
mod dangling_transfer;
mod directives;
mod elsewhere;
mod flow;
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
use self::flow::Exit;
use self::part::{Object, Part};
use self::state::{Note, Queue, State};
use super::Checker;
use crate::analysis::Sweep;
use crate::ir::{HostCode, HostStep, Storage, VariableId};
use crate::report::Diagnostic;
use crate::source::Span;

/// After so many steps from one procedure, calls are no longer followed and loops run once.
const FUEL: usize = 5_000;
const DEEPEST_CALL: usize = 8;
/// How many steps and device accesses of one file an ordinary compile follows.
const QUICK_EFFORT: usize = 1_000;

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
    /// The same for the directives of other files.
    calls_openmp: bool,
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
            calls_openmp: false,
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

    fn by_model<T>(&self, span: Span, openacc: T, openmp: T) -> T {
        if self.checker.is_openmp(span).unwrap_or(self.calls_openmp) { openmp } else { openacc }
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
}
