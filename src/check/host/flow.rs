//! Branches, loops and blocks of host code.

use super::state::State;
use super::{FUEL, Tracer};
use crate::analysis::{Affine, Definitions, Sweep, mentions};
use crate::ir::{Expr, HostStep, Loop};
use crate::source::Span;

/// A path that has left its block.
pub(super) struct Exit<'a> {
    pub state: State<'a>,
    /// How many blocks it has still to leave.
    pub blocks: usize,
    pub span: Span,
}

impl<'a> Tracer<'a> {
    fn join(&mut self, states: impl IntoIterator<Item = State<'a>>) -> Option<State<'a>> {
        states.into_iter().reduce(|one, other| one.join(other, None, || self.unknown()))
    }

    pub(super) fn choose(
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

    pub(super) fn repeat(
        &mut self,
        mut state: State<'a>,
        counted: Option<&Loop>,
        body: &'a [HostStep],
    ) -> Option<State<'a>> {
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

    pub(super) fn block(&mut self, state: State<'a>, body: &'a [HostStep], end: Span) -> Option<State<'a>> {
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
