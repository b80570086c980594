//! Calls: a procedure of the file is followed, and any other may do all that it can.

use super::part::{Object, Part};
use super::state::State;
use super::{DEEPEST_CALL, FUEL, Tracer, pending_work};
use crate::ir::{HostArgument, VariableId};
use crate::source::Span;

impl<'a> Tracer<'a> {
    pub(super) fn enter(&mut self, procedure: usize, state: State<'a>) -> Option<State<'a>> {
        self.calls.push(procedure);
        let state = self.run(&self.code.procedures[procedure].body, state);
        self.calls.pop();
        state
    }

    pub(super) fn call(
        &mut self,
        mut state: State<'a>,
        procedure: usize,
        arguments: &[HostArgument],
    ) -> Option<State<'a>> {
        if self.calls.contains(&procedure) || self.calls.len() > DEEPEST_CALL || self.steps > FUEL {
            return Some(self.after_anything(state));
        }
        let parameters = &self.code.procedures[procedure].parameters;
        let bind = |(at, parameter): (usize, &Option<VariableId>)| {
            let is_array = parameter.is_some_and(|id| self.code.variables[id].ty.element().is_some());
            let argument = arguments.get(at).filter(|argument| !matches!(argument, HostArgument::Object(_)));
            self.bound_to(&mut state, argument, is_array)
        };
        let bindings: Vec<_> = parameters.iter().enumerate().map(bind).collect();
        let outer = self.receiver.clone();
        if let Some(object) = HostArgument::object_among(arguments) {
            let part = self.part(&state, object).unwrap_or_else(|| Part::all_of(Object::Made(self.serial())));
            // A call on the same object names it without saying so.
            state.hidden.remove(&part.object);
            self.receiver = Some(part);
        }
        state.bindings.extend(parameters.iter().zip(bindings).filter_map(|(id, binding)| Some(((*id)?, binding))));
        let end = self.enter(procedure, state);
        self.receiver = outer;
        let mut state = end?;
        state.bindings.retain(|id, _| !parameters.contains(&Some(*id)));
        Some(state)
    }

    pub(super) fn call_by_name(
        &mut self,
        mut state: State<'a>,
        name: &str,
        arguments: &[HostArgument],
        span: Span,
    ) -> State<'a> {
        match self.callees.get(name).filter(|_| self.steps <= FUEL) {
            Some(callee) => {
                self.steps += callee.subjects.len();
                self.call_elsewhere(state, callee, arguments, span)
            }
            None if self.call_runtime(&mut state, name, arguments, span).is_some() => state,
            None => self.after_foreign_call(state, arguments),
        }
    }

    /// The callee may wait for any queue, and do anything with the data that it is given or can name.
    pub(super) fn after_foreign_call(&mut self, mut state: State<'a>, arguments: &[HostArgument]) -> State<'a> {
        for place in arguments.iter().filter_map(HostArgument::place) {
            if let Some(part) = self.part(&state, place) {
                state.hidden.remove(&part.object);
            }
        }
        pending_work::end(&mut state, |_| true);
        let hidden = state.hidden.clone();
        state.forget(|part| !hidden.contains(&part.object));
        self.blur_reached(&mut state, arguments);
        state
    }

    /// Makes unknown the integers that a callee is given or can name.
    pub(super) fn blur_reached(&mut self, state: &mut State<'a>, arguments: &[HostArgument]) {
        let is_index = |object: &Object| self.sweeps.iter().any(|sweep| *object == Object::Named(sweep.index));
        let mut reached: Vec<Object> =
            state.values.keys().filter(|it| !state.hidden.contains(*it) && !is_index(it)).copied().collect();
        let given = arguments.iter().filter_map(HostArgument::place).filter_map(|place| self.part(state, place));
        reached.extend(given.map(|part| part.object));
        reached.into_iter().for_each(|object| self.blur(state, &Part::all_of(object)));
    }

    pub(super) fn after_anything(&mut self, mut state: State<'a>) -> State<'a> {
        self.may_have_default = true;
        state.hidden.clear();
        self.after_foreign_call(state, &[])
    }
}
