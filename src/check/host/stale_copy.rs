//! `stale-copy`: one side reads data that only the other side's copy has.

use super::Tracer;
use super::part::Part;
use super::state::{Note, NoteKind, State};
use crate::check::lost_write;
use crate::report::{Diagnostic, Rule};
use crate::source::Span;

impl Tracer<'_> {
    pub(super) fn stale_on_host(&self, state: &State, part: &Part, (name, span): (&str, Span)) -> Option<Diagnostic> {
        self.notes(state).filter(|note| note.part.likely_meets(part)).find_map(|note| match note.kind {
            NoteKind::DeviceWrote { dropped_by, .. } => Some(self.not_fetched(state, note, dropped_by, (name, span))),
            NoteKind::Overwritten { write } if !self.is_masked => Some(self.not_sent(note, write, (name, span))),
            NoteKind::Discarded(region) => {
                let fault = lost_write::fault(self.checker, name, note.span, region);
                Some(fault.with_label(span, "this reads the host's copy"))
            }
            _ => None,
        })
    }

    fn not_sent(&self, note: &Note, write: Option<Span>, (name, span): (&str, Span)) -> Diagnostic {
        let what = if write.is_some() { "older values" } else { "elements that the device never set" };
        let fault = Diagnostic::warning(
            Rule::StaleCopy,
            span,
            format!("the host reads `{name}`, which a transfer has overwritten with {what}"),
        );
        let fault = fault.with_label(note.span, "this copies it to the host");
        let [update, clause] =
            self.by_model(self.latest_directive, ["update device", "copy"], ["target update to", "map(tofrom:)"]);
        match write {
            Some(write) => fault
                .with_label(write, "only the host's copy had this write")
                .with_help(format!("put `{update}` of it after the write")),
            None => {
                fault.with_help(format!("map it with `{clause}`, or copy back only the section that the device sets"))
            }
        }
    }

    fn not_fetched(
        &self,
        state: &State,
        note: &Note,
        dropped_by: Option<Span>,
        (name, span): (&str, Span),
    ) -> Diagnostic {
        let message = format!("the host reads `{name}`, but only the device's copy has its latest values");
        let fault =
            Diagnostic::warning(Rule::StaleCopy, span, message).with_label(note.span, "the device writes it here");
        match (dropped_by, state.hold_on(&note.part).filter(|hold| hold.reference.is_some())) {
            (Some(directive), _) => {
                let clause = self.by_model(directive, "`copy` or `copyout`", "`map(tofrom:)` or `map(from:)`");
                fault
                    .with_label(directive, "this does not copy it back")
                    .with_help(format!("name it in {clause} there"))
            }
            (None, hold) => {
                let update = self.by_model(self.latest_directive, "update self", "target update from");
                let fault = fault.with_help(format!("put `{update}` of it before this statement"));
                hold.into_iter()
                    .fold(fault, |fault, hold| fault.with_label(hold.directive, "this keeps it on the device"))
            }
        }
    }

    /// `is_optional` where an input of the region may keep it from the read.
    pub(super) fn stale_on_device(
        &mut self,
        state: &State,
        part: &Part,
        (name, span): (&str, Span),
        is_optional: bool,
    ) -> Option<Diagnostic> {
        if let Some(probe) = &mut self.probe {
            if self.depth == 0 && !is_optional {
                probe.read(state, part, false);
            }
            return None;
        }
        let is_guarded = part.extents.iter().any(|extent| extent.is_guarded);
        let mut notes = self.notes(state).filter(|note| note.part.likely_meets(part));
        notes.find_map(|note| match note.kind {
            NoteKind::HostWrote => {
                let update = self.by_model(self.latest_directive, "update device", "target update to");
                let message = format!("the device reads `{name}`, but only the host's copy has its latest values");
                let fault = Diagnostic::warning(Rule::StaleCopy, span, message);
                Some(
                    fault
                        .with_label(note.span, "the host writes it here")
                        .with_help(format!("put `{update}` of it after the write")),
                )
            }
            NoteKind::Unset { is_border } if !(is_optional || is_border && is_guarded) => {
                let clause = self.by_model(note.span, "`copyin` or `copy`", "`map(to:)` or `map(tofrom:)`");
                let place = if is_border { " at its border" } else { "" };
                let message = format!("the device reads `{name}`, whose device copy has been given no values{place}");
                let fault = Diagnostic::warning(Rule::StaleCopy, span, message);
                Some(
                    fault
                        .with_label(note.span, "this copies nothing to the device")
                        .with_help(format!("name it in {clause} there")),
                )
            }
            _ => None,
        })
    }
}
