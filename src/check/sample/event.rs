//! What a sampled run tells of each access that it makes.

use std::cmp::Ordering;
use std::rc::Rc;

use super::Number;
use crate::analysis::{Access, Use};
use crate::check::route::Ends;
use crate::ir::{Expr, ReductionOperator, Reference, Stmt, VariableId};
use crate::report::Diagnostic;
use crate::source::Span;

/// Whether a run comes to a statement; the later are the more doubtful.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    #[default]
    Sure,
    /// Inputs that are the same for all iterations choose this branch, or do not.
    Chosen(Span, bool),
    /// It depends on what arrays hold.
    OnData,
    Unknown,
}

/// A section of a `cache` directive, with the ends of each dimension.
type Window<'a> = (&'a Reference, Vec<Ends<Number>>);

/// What lies around an event.
#[derive(Clone, Default)]
pub struct Around<'a> {
    pub certainty: Certainty,
    /// How many loops of the sampled code.
    pub depth: usize,
    /// One of those is past its first iteration.
    pub is_later: bool,
    /// It comes only if a loop of unknown length runs more than once.
    pub is_assumed: bool,
    pub is_atomic: bool,
    /// The outermost call that the run has followed.
    pub call: Option<&'a Expr>,
    /// The variables that a construct in the sampled code gives copies of.
    pub copied: Rc<Vec<VariableId>>,
    pub windows: Rc<Vec<Window<'a>>>,
    /// The target of the accumulation that it is part of.
    pub(super) accumulation: Option<(&'a Expr, ReductionOperator)>,
}

pub struct Event<'a> {
    pub access: Access<'a>,
    pub root: VariableId,
    pub members: Vec<&'a str>,
    pub subscripts: Vec<Option<Number>>,
    pub stmt: &'a Stmt,
    pub around: Around<'a>,
}

impl Event<'_> {
    /// In the sampled code itself.
    pub fn span(&self) -> Span {
        let mut spans = self.around.call.into_iter().chain(self.access.place).map(|expr| expr.span);
        spans.find(|span| *span != Span::default()).unwrap_or(self.stmt.span)
    }

    /// Adds the place in a routine, where the event lies in one whose source is at hand.
    pub fn traced(&self, fault: Diagnostic) -> Diagnostic {
        let place = self.around.call.and(self.access.place).filter(|place| place.span != Span::default());
        place.into_iter().fold(fault, |fault, place| fault.with_label(place.span, "the call comes to it here"))
    }

    /// Whether the code names the data by a pointer, a reference or an argument.
    pub fn is_indirect(&self) -> bool {
        self.access.root != Some(self.root)
    }

    /// Whether it uses one number, or one object as a whole, here and now.
    pub fn is_exact(&self) -> bool {
        matches!(self.access.usage, Use::Read | Use::Write | Use::Update)
            && self.access.place.is_none_or(|place| !place.ty.is_array())
    }

    pub fn is_of_copy(&self) -> bool {
        self.around.copied.iter().any(|id| *id == self.root || Some(*id) == self.access.root)
    }

    /// The operator with which its statement accumulates into it.
    pub fn operator(&self) -> Option<&ReductionOperator> {
        let (target, operator) = self.around.accumulation.as_ref()?;
        (self.access.place == Some(*target)).then_some(operator)
    }

    /// The first subscript that is outside its dimension for all inputs, and whether it is below it or above.
    pub fn outside(&self, dimensions: &[Ends<Number>]) -> Option<(usize, Ordering)> {
        // Another name may run on from one row into the next.
        if self.is_indirect() && self.subscripts.len() > 1 {
            return None;
        }
        self.subscripts.iter().zip(dimensions).enumerate().find_map(|(at, (subscript, ends))| {
            let mut sides = ends.iter().zip([Ordering::Less, Ordering::Greater]);
            let is_past = |(end, side): &(&Option<Number>, Ordering)| {
                subscript.zip(**end).and_then(|(subscript, end)| subscript.compare(end)) == Some(*side)
            };
            sides.find(is_past).map(|(_, side)| (at, side))
        })
    }
}
