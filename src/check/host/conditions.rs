//! `if` and `device` clauses: the path on which a directive acts on the device is the one that is followed.

use super::Tracer;
use super::state::{NoteKind, State};
use crate::analysis::Affine;
use crate::ir::{HostAction, HostDirective};

pub(super) enum Acts {
    Always,
    /// If its condition holds, which a branch that lies deeper may know not to be so.
    AsAssumed,
    /// It may act on the host, or on another device.
    Perhaps,
}

impl<'a> Tracer<'a> {
    pub(super) fn acts(&mut self, state: &mut State<'a>, directive: &HostDirective) -> Acts {
        let mut conditions: Vec<Affine> = directive.conditions.iter().map(|it| self.value(state, &it.expr)).collect();
        conditions.retain(|condition| condition.as_constant().is_none_or(|value| value == 0));
        match &conditions[..] {
            _ if directive.device.is_some() => Acts::Perhaps,
            [] => Acts::Always,
            [condition] if condition.as_constant().is_none() && !self.may_enter_twice(state, directive) => {
                // Such notes may come from the paths on which it is false: host code in its place, or another clause.
                let is_new = state.assumed.replace(condition.clone()).is_some_and(|earlier| earlier != *condition);
                state.notes.retain(|note| note.is_sure() || !is_new && note.kind != NoteKind::HostWrote);
                Acts::AsAssumed
            }
            _ => Acts::Perhaps,
        }
    }

    /// The condition is then likely there to keep it from doing so.
    fn may_enter_twice(&mut self, state: &State<'a>, directive: &HostDirective) -> bool {
        matches!(directive.action, HostAction::Enter)
            && directive
                .data
                .iter()
                .any(|clause| self.item(state, &clause.reference).is_some_and(|it| self.is_held(state, &it)))
    }
}
