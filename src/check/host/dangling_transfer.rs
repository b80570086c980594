//! `dangling-transfer`: host memory ends while an asynchronous transfer may still use it.

use super::Tracer;
use super::part::Part;
use super::state::{State, Work};
use crate::report::{Diagnostic, Rule};
use crate::source::Span;

impl Tracer<'_> {
    /// `ending` says what becomes of the memory at `end`.
    pub(super) fn dangling_transfer(
        &self,
        state: &State,
        part: &Part,
        name: &str,
        end: Span,
        ending: &str,
    ) -> Option<Diagnostic> {
        // What a member with subscripts leads to may lie elsewhere, behind a pointer.
        let is_inside =
            |other: &Part| part.includes(other) && (other.members == part.members || other.extents.is_empty());
        let is_transfer = |work: Work| matches!(work, Work::ToDevice | Work::ToHost);
        let transfers = self.pending(state).filter(|(note, work, _)| is_transfer(*work) && is_inside(&note.part));
        let (note, work, _) = transfers.max_by_key(|(_, work, _)| *work == Work::ToHost)?;
        let message = format!("`{name}` {ending} while a transfer of it may still be running");
        Some(self.with_pending(
            Diagnostic::fault(Rule::DanglingTransfer, note.is_sure(), end, message),
            note,
            work,
            "before this",
        ))
    }
}
