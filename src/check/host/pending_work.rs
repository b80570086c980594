//! `pending-work`: data is used while asynchronous work on it may still be running.

use super::Tracer;
use super::directives::Operation;
use super::part::Part;
use super::state::{Note, NoteKind, Queue, State, Work};
use crate::report::{Diagnostic, Rule};
use crate::source::Span;

/// The host has waited for these queues.
pub(super) fn end(state: &mut State, is_awaited: impl Fn(&Queue) -> bool) {
    state.notes.retain(|note| !matches!(&note.kind, NoteKind::Pending(_, queues) if queues.iter().any(&is_awaited)));
}

/// Queue `to` waits for these.
pub(super) fn hand_over(state: &mut State, is_awaited: impl Fn(&Queue) -> bool, to: &Queue) {
    for note in &mut state.notes {
        if let NoteKind::Pending(_, queues) = &mut note.kind
            && queues.iter().any(&is_awaited)
            && !queues.contains(to)
        {
            queues.push(to.clone());
        }
    }
}

impl Work {
    pub(super) fn describe(self) -> &'static str {
        match self {
            Self::ToDevice => "copies it to the device",
            Self::ToHost => "copies it to the host",
            Self::DeviceRead => "reads it",
            Self::DeviceWrite => "writes it",
        }
    }

    fn changes_device_copy(self) -> bool {
        matches!(self, Self::ToDevice | Self::DeviceWrite)
    }
}

impl Tracer<'_> {
    pub(super) fn pending<'s>(
        &self,
        state: &'s State,
    ) -> impl Iterator<Item = (&'s Note, Work, &'s [Queue])> + use<'s> {
        self.notes(state).filter_map(|note| match &note.kind {
            NoteKind::Pending(_, queues) if queues.iter().any(Queue::is_special) => None,
            NoteKind::Pending(work, queues) => Some((note, *work, &queues[..])),
            _ => None,
        })
    }

    pub(super) fn pending_on_host(
        &self,
        state: &State,
        part: &Part,
        used: (&str, Span),
        writes: bool,
    ) -> Option<Diagnostic> {
        let conflicts = |work: Work| work == Work::ToHost || writes && work == Work::ToDevice;
        let (note, work, _) = self.pending(state).find(|(note, work, _)| conflicts(*work) && note.part.meets(part))?;
        let (name, verb) = (used.0, if writes { "writes" } else { "reads" });
        let message = format!("the host {verb} `{name}` while a transfer of it may still be running");
        let fault = Diagnostic::fault(Rule::PendingWork, note.is_sure(), used.1, message);
        Some(self.with_pending(fault, note, work, "before this statement"))
    }

    /// For work that a directive starts.
    pub(super) fn pending_on_device(
        &self,
        state: &State,
        operation: &Operation,
        own: Work,
        part: &Part,
        name: &str,
    ) -> Option<Diagnostic> {
        let is_ordered =
            |queues: &[Queue]| operation.queue.as_ref().is_some_and(|own| queues.iter().any(|it| it.may_be(own)));
        let (note, work, _) = self.pending(state).find(|(note, work, queues)| {
            let conflicts = (own.changes_device_copy() || work.changes_device_copy())
                && (own, *work) != (Work::ToDevice, Work::ToDevice);
            let is_own = note.span == operation.directive;
            conflicts && !is_own && !is_ordered(queues) && (note.part.meets(part) || part.meets(&note.part))
        })?;
        let subject = if matches!(own, Work::ToDevice | Work::ToHost) { "is copied" } else { "is used by this region" };
        let message = format!("`{name}` {subject} while work on another queue may still be using it");
        // Some runtimes order synchronous work after every queue, and programs have come to rely on that.
        Some(self.with_pending(Diagnostic::warning(Rule::PendingWork, operation.span, message), note, work, "first"))
    }

    pub(super) fn with_pending(&self, fault: Diagnostic, note: &Note, work: Work, when: &str) -> Diagnostic {
        let wait = self.by_model(note.span, "a `wait` for its queue", "a `taskwait`");
        let label = format!("this {}, and nothing waits for it", work.describe());
        fault.with_label(note.span, label).with_help(format!("put {wait} {when}"))
    }
}
