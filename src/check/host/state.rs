//! What is known at one point of host code.

use std::collections::HashSet;
use std::rc::Rc;

use indexmap::IndexMap;

use super::part::{Object, Part};
use crate::analysis::Affine;
use crate::ir::{Mapping, Reference, VariableId};
use crate::source::Span;

/// Older notes are dropped, which keeps the time linear in the length of a procedure.
const MOST_NOTES: usize = 128;

#[derive(Clone, Default)]
pub struct State<'a> {
    pub values: IndexMap<Object, Affine>,
    /// The pointers, references and parameters that are not names of their own objects.
    pub bindings: IndexMap<VariableId, Binding>,
    /// Oldest first.
    pub holds: Vec<Hold<'a>>,
    /// Data that has no device copy.
    pub absent: Vec<Part>,
    /// No other procedure can name these.
    pub hidden: HashSet<Object>,
    /// Data with names that are not followed, of which nothing more is learnt. It grows long, so paths share it.
    pub lost: Rc<IndexMap<Object, Vec<Part>>>,
    pub notes: Vec<Note>,
    /// The condition of the latest `if` clause, which is taken to hold.
    pub assumed: Option<Affine>,
}

#[derive(Clone, PartialEq)]
pub struct Binding {
    pub part: Part,
    /// The variable points to the part, so its first subscript picks nothing.
    pub is_address: bool,
    /// See [`super::part::Extent::is_shifted`].
    pub is_shifted: bool,
    /// The variable is an array that starts within the part's, so its subscripts may pick any elements.
    pub is_piece: bool,
}

/// A reason for data to have a device copy.
#[derive(Clone)]
pub struct Hold<'a> {
    pub part: Part,
    /// `None` where code only shows that something holds the data.
    pub reference: Option<&'a Reference>,
    pub mapping: Mapping,
    pub directive: Span,
    /// It lasts as long as its construct.
    pub is_structured: bool,
    pub was_absent: bool,
    /// An older hold was known to have the data.
    pub was_held: bool,
}

#[derive(Clone)]
pub struct Note {
    pub kind: NoteKind,
    pub part: Part,
    /// The write or the directive that it comes from.
    pub span: Span,
    /// It holds on only some paths, which a branch that lies deeper than this may rule out.
    pub trusted_depth: usize,
}

#[derive(Clone, PartialEq)]
pub enum NoteKind {
    /// Only the device copy has this write.
    DeviceWrote {
        /// Device code has read it since.
        is_used: bool,
        /// The directive that has dropped the device copy since.
        dropped_by: Option<Span>,
    },
    HostWrote,
    /// The device copy was made with no values.
    Unset {
        /// Device code has filled all but this.
        is_border: bool,
    },
    /// A transfer has replaced the host's values with none, or with older ones than those of this write.
    Overwritten {
        write: Option<Span>,
    },
    /// The region at this directive wrote its own copy of the scalar.
    Discarded(Span),
    /// Waiting for any of the queues ends it.
    Pending(Work, Vec<Queue>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Work {
    ToDevice,
    ToHost,
    DeviceRead,
    DeviceWrite,
}

#[derive(Clone, PartialEq)]
pub enum Queue {
    Default,
    Numbered(Affine),
    /// OpenMP's `nowait`.
    Deferred {
        has_depend: bool,
    },
}

impl NoteKind {
    pub const DEVICE_WROTE: Self = Self::DeviceWrote { is_used: false, dropped_by: None };

    /// The same with each queue's number in other terms.
    pub fn renumbered(&self, mut change: impl FnMut(&Affine) -> Affine) -> Self {
        let Self::Pending(work, queues) = self else { return self.clone() };
        let queue = |queue: &Queue| match queue {
            Queue::Numbered(number) => Queue::Numbered(change(number)),
            _ => queue.clone(),
        };
        Self::Pending(*work, queues.iter().map(queue).collect())
    }
}

impl Queue {
    /// Such a number may stand for no queue, as `acc_async_sync` does.
    pub fn is_special(&self) -> bool {
        matches!(self, Self::Numbered(number) if number.as_constant().is_some_and(|value| value < 0))
    }

    pub fn may_be(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Numbered(one), Self::Numbered(other)) => one.minus(other).as_constant().is_none_or(|gap| gap == 0),
            (Self::Deferred { has_depend }, Self::Deferred { has_depend: other }) => *has_depend && *other,
            (Self::Deferred { .. }, _) | (_, Self::Deferred { .. }) => false,
            (Self::Numbered(number), _) | (_, Self::Numbered(number)) => number.as_constant().is_none_or(|it| it <= 0),
            _ => true,
        }
    }
}

impl Note {
    pub fn is_pending(&self) -> bool {
        matches!(self.kind, NoteKind::Pending(..))
    }

    pub fn is_unset(&self) -> bool {
        matches!(self.kind, NoteKind::Unset { .. })
    }

    pub fn is_stale_on_device(&self) -> bool {
        self.is_unset() || self.kind == NoteKind::HostWrote
    }

    /// Whether it holds on every path to here.
    pub fn is_sure(&self) -> bool {
        self.trusted_depth == usize::MAX
    }

    pub fn distrust(&mut self, depth: usize) {
        self.trusted_depth = self.trusted_depth.min(depth);
    }

    pub fn is_of_kind(&self, other: &Self) -> bool {
        match (&self.kind, &other.kind) {
            (NoteKind::Pending(work, _), NoteKind::Pending(other, _)) => work == other,
            (one, other) => std::mem::discriminant(one) == std::mem::discriminant(other),
        }
    }

    pub fn is_like(&self, other: &Self) -> bool {
        self.is_of_kind(other) && self.part.object == other.part.object && self.part.members == other.part.members
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.is_like(other) && self.span == other.span
    }
}

impl<'a> State<'a> {
    pub fn is_lost(&self, part: &Part) -> bool {
        self.lost.get(&part.object).into_iter().flatten().any(|lost| lost.is_related(part))
    }

    pub fn is_absent(&self, part: &Part) -> bool {
        self.absent.iter().any(|absent| absent.includes(part))
    }

    /// The oldest hold on the part.
    pub fn hold_on(&self, part: &Part) -> Option<&Hold<'a>> {
        self.holds.iter().find(|hold| hold.part.meets(part))
    }

    /// A hold on the variable or member itself, and not on an object around it.
    pub fn own_hold(&self, part: &Part) -> Option<&Hold<'a>> {
        self.holds.iter().find(|hold| hold.part.includes(part) && part.includes(&hold.part))
    }

    pub fn note(&mut self, kind: NoteKind, part: Part, span: Span) {
        self.add(Note { kind, part, span, trusted_depth: usize::MAX });
    }

    pub fn add(&mut self, note: Note) {
        if !self.is_lost(&note.part) {
            self.notes.retain(|old| {
                !(old.is_same(&note) && (old.part == note.part || old.trusted_depth < note.trusted_depth))
            });
            self.notes.push(note);
            self.notes.drain(..self.notes.len().saturating_sub(MOST_NOTES));
        }
    }

    /// Drops the notes of these kinds that may be about the part; lost data may be any other that is lost.
    pub fn clear(&mut self, part: &Part, is_cleared: impl Fn(&Note) -> bool) {
        let (mut notes, is_lost) = (std::mem::take(&mut self.notes), self.is_lost(part));
        let is_about = |note: &Note| note.part.is_related(part) || is_lost && self.is_lost(&note.part);
        notes.retain(|note| !(is_about(note) && is_cleared(note)));
        self.notes = notes;
    }

    /// Something that is not followed may have moved, mapped or unmapped the data.
    pub fn forget(&mut self, is_affected: impl Fn(&Part) -> bool) {
        self.notes.retain(|note| !is_affected(&note.part));
        self.holds.retain(|hold| hold.is_structured || !is_affected(&hold.part));
        self.absent.retain(|absent| !is_affected(absent));
    }

    pub fn lose(&mut self, part: Part) {
        self.forget(|other| other.is_related(&part));
        self.hidden.remove(&part.object);
        if !self.is_lost(&part) {
            Rc::make_mut(&mut self.lost).entry(part.object).or_default().push(part);
        }
    }

    /// The part is new memory, which no other name has reached.
    pub fn regain(&mut self, part: &Part) {
        if self.is_lost(part) {
            Rc::make_mut(&mut self.lost)[&part.object].retain(|lost| !part.includes(lost));
        }
    }

    pub fn has_like(&self, note: &Note) -> bool {
        self.notes.iter().any(|each| each.is_like(note))
    }
}
