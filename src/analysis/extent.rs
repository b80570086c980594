//! The elements that a region reaches through a pointer that no clause names.

use itertools::Itertools;

use super::affine::Affine;
use super::{Reach, Selector, Sharing, Touch, Touches, Usage, Use};
use crate::ir::{BinaryOp, Expr, Mapping, Type, VariableId};

/// Each doubles the length of the launcher's bounds.
const MOST_OPEN_STRIDES: usize = 3;

/// The first and last elements that one touch reaches.
struct Range {
    ends: [Affine; 2],
    is_conditional: bool,
}

fn subscript<'t>(touch: &'t Touch) -> Option<&'t Affine> {
    let Selector::Subscripts(subscripts) = &touch.path.first()?.selector else { return None };
    subscripts.first()
}

/// The strides whose signs only the running program knows. A loop's length is taken to be positive, since the loop is
/// empty otherwise.
fn open_strides(touch: &Touch) -> Vec<Affine> {
    let lengths = touch.loops.iter().filter_map(|sweep| sweep.bounds.as_ref()).map(|(low, high)| high.minus(low));
    let lengths = lengths.filter(|length| length.sign() == Some(1)).collect_vec();
    let is_positive = |factor: &Expr| {
        matches!(factor.ty.plain(), Type::Integer { signed: false, .. })
            || lengths.iter().any(|length| length.factors().contains(factor))
    };
    let strides = touch.loops.iter().filter_map(|sweep| Some(subscript(touch)?.split(sweep.index)?.0));
    strides.filter(|stride| !stride.factors().all(is_positive)).collect()
}

impl Range {
    /// The strides in `reversed` have the opposite of the sign that they show.
    fn of(touch: &Touch, touches: &Touches, reversed: &[Affine]) -> Option<Self> {
        let end = |direction: i64| {
            touch.loops.iter().rev().try_fold(subscript(touch)?.clone(), |form, sweep| {
                let is_reversed = form.split(sweep.index).is_some_and(|(stride, _)| reversed.contains(&stride));
                sweep.extreme(&form, if is_reversed { -direction } else { direction })
            })
        };
        let is_exact = matches!(touch.access.usage, Use::Read | Use::Write | Use::Update | Use::Borrow)
            && !touch.path.iter().skip(1).any(|step| step.follows_pointer)
            && touch.loops.iter().all(|sweep| sweep.dense);
        let is_known =
            |form: &Affine| touches.is_invariant(form) && form.factors().all(|factor| factor.as_variable().is_some());
        let ends = [end(-1)?, end(1)?];
        (is_exact && ends.iter().all(is_known)).then_some(Self { ends, is_conditional: touch.conditional })
    }
}

/// The first or last `end` of all the ranges. Only what is surely touched may be copied, so a conditional range cannot
/// widen it.
fn outermost(ranges: &[Range], end: usize) -> Option<Expr> {
    let outwards = [-1, 1][end];
    let covers = |form: &&Affine| {
        ranges.iter().all(|other| form.minus(&other.ends[end]).as_constant().is_some_and(|gap| gap * outwards >= 0))
    };
    let sure = ranges.iter().filter(|range| !range.is_conditional).map(|range| &range.ends[end]);
    let is_beyond = |form: &Affine, other| form.minus(other).as_constant().is_some_and(|gap| gap.signum() == outwards);
    sure.reduce(|best, form| if is_beyond(form, best) { form } else { best }).filter(covers).map(Affine::to_expr)
}

/// That end for either sign of each `open` stride.
fn bound(mine: &[&Touch], touches: &Touches, end: usize, open: &[Affine], reversed: &[Affine]) -> Option<Expr> {
    let Some((stride, open)) = open.split_first() else {
        let ranges: Option<Vec<Range>> = mine.iter().map(|touch| Range::of(touch, touches, reversed)).collect();
        return outermost(&ranges?, end);
    };
    let usual = bound(mine, touches, end, open, reversed)?;
    let other = bound(mine, touches, end, open, &[reversed, std::slice::from_ref(stride)].concat())?;
    let is_reversed = Expr::binary(BinaryOp::Less, stride.scaled(stride.sign()?).to_expr(), Expr::integer(0));
    touches.is_invariant(stride).then(|| Expr::conditional(is_reversed, other, usual))
}

impl Usage<'_> {
    /// A pointer whose target may be absent.
    pub(super) fn optional_target(&self, id: VariableId) -> Sharing {
        Sharing::Pointer { required: false, as_value: self.uses_value(id) }
    }

    pub(super) fn target(&self, id: VariableId, must_be_present: bool) -> Sharing {
        let touches = self.touches();
        let mine = self.touches_of(id).filter(|touch| touch.access.reach != Reach::Own).collect_vec();
        let mut open = Vec::new();
        for stride in mine.iter().flat_map(|touch| open_strides(touch)) {
            if open.len() <= MOST_OPEN_STRIDES && !open.contains(&stride) {
                open.push(stride);
            }
        }
        let may_copy = !must_be_present && !touches.varying.contains(&id) && open.len() <= MOST_OPEN_STRIDES;
        let bound = |end| may_copy.then(|| bound(&mine, touches, end, &open, &[])).flatten().map(Box::new);
        match bound(0).zip(bound(1)) {
            Some((first, last)) => {
                let from = mine.iter().any(|touch| touch.access.usage.writes());
                Sharing::Bounded { mapping: Mapping { from, ..Mapping::TO_FROM }, first, last }
            }
            None if mine.iter().any(|touch| !touch.conditional && !touch.path.is_empty()) => {
                Sharing::Pointer { required: true, as_value: false }
            }
            None => self.optional_target(id),
        }
    }
}
