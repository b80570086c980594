//! Device copies that were made with no values: what a write leaves of one, and what copying it back does to the host's.

use super::Tracer;
use super::part::{Extent, Part};
use super::state::{Note, NoteKind, State};
use crate::analysis::Affine;
use crate::source::Span;

/// A wider margin is more likely a block that other iterations fill than a border that was forgotten.
const WIDEST_BORDER: i64 = 4;

fn is_narrow(low: &Affine, high: &Affine) -> bool {
    high.minus(low).as_constant().is_some_and(|gap| (1..=WIDEST_BORDER).contains(&gap))
}

/// The borders of `unset` that a sweep over `written` stops short of.
fn borders(unset: &Part, written: &Part) -> Vec<Part> {
    let mut borders = Vec::new();
    if unset.members != written.members || unset.extents.len() != written.extents.len() {
        return borders;
    }
    for (at, (own, swept)) in unset.extents.iter().zip(&written.extents).enumerate() {
        let is_sweep = !swept.is_point() && !swept.is_shifted && !own.is_shifted;
        let (Some([first, last]), Some([start, end]), true) = (&own.ends, &swept.ends, is_sweep) else { continue };
        if is_narrow(last, start) || is_narrow(end, first) {
            return vec![unset.clone()];
        }
        let below = is_narrow(first, start).then(|| Extent::between(first.clone(), start.offset(-1)));
        let above = is_narrow(end, last).then(|| Extent::between(end.offset(1), last.clone()));
        for extent in below.into_iter().chain(above) {
            borders.push(unset.clone());
            borders.last_mut().into_iter().for_each(|border| border.extents[at] = extent.clone());
        }
    }
    borders
}

impl State<'_> {
    /// Device code may have given values to the part.
    pub(super) fn fill(&mut self, written: &Part) {
        let unset = self.notes.iter().filter(|note| note.is_unset() && note.part.is_related(written));
        let border = |note: &Note, part| Note { kind: NoteKind::Unset { is_border: true }, part, ..note.clone() };
        let left = unset.flat_map(|note| borders(&note.part, written).into_iter().map(|part| border(note, part)));
        let left: Vec<Note> = left.collect();
        self.clear(written, Note::is_stale_on_device);
        left.into_iter().for_each(|note| self.add(note));
    }
}

impl Tracer<'_> {
    /// The notes of the host's values that a transfer of the part at `span` would spoil. Where it `ends` the device
    /// copy, nobody asked for that copy's old values in place of the host's own.
    pub(super) fn overwritten(&self, state: &State, part: &Part, span: Span, ends: bool) -> Vec<Note> {
        let spoilt = |note: &Note| {
            let write = match note.kind {
                NoteKind::Unset { .. } => None,
                NoteKind::HostWrote if ends && note.span != Span::default() => Some(note.span),
                _ => return None,
            };
            let is_within = |(outer, inner): (&Extent, &Extent)| {
                let is_border = inner.ends.as_ref().is_some_and(|[first, last]| is_narrow(first, &last.offset(1)));
                outer.is_whole || outer.covers(inner) || is_border
            };
            let is_copied = part.meets(&note.part) && part.extents.iter().zip(&note.part.extents).all(is_within);
            is_copied.then(|| Note { kind: NoteKind::Overwritten { write }, span, ..note.clone() })
        };
        self.notes(state).filter_map(spoilt).collect()
    }
}
