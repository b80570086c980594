//! The elements that a region reaches through a pointer that no clause names.

use super::affine::Affine;
use super::{Facts, Reach, Selector, Sharing, Touch, Touches, Use};
use crate::ir::{Expr, Mapping, Stmt, VariableId};

/// The first and last elements that one touch reaches.
struct Range {
    ends: [Affine; 2],
    is_conditional: bool,
}

impl Range {
    fn of(touch: &Touch, touches: &Touches) -> Option<Self> {
        let (first, rest) = touch.path.split_first()?;
        let Selector::Subscripts(subscripts) = &first.selector else { return None };
        let (least, most) = touch.range_of(subscripts.first()?)?;
        let is_exact = matches!(touch.access.usage, Use::Read | Use::Write | Use::Update | Use::Borrow)
            && !rest.iter().any(|step| step.follows_pointer)
            && touch.loops.iter().all(|sweep| sweep.dense);
        let is_known =
            |form: &Affine| touches.is_invariant(form) && form.factors().all(|factor| factor.as_variable().is_some());
        let ends = [least, most];
        (is_exact && ends.iter().all(is_known)).then_some(Self { ends, is_conditional: touch.conditional })
    }
}

/// The first or last `end` of all the ranges. Only what is surely touched may be copied, so a conditional range cannot
/// widen it.
fn outermost(ranges: &[Range], end: usize) -> Option<Box<Expr>> {
    let outwards = [-1, 1][end];
    let covers = |form: &&Affine| {
        ranges.iter().all(|other| form.minus(&other.ends[end]).as_constant().is_some_and(|gap| gap * outwards >= 0))
    };
    let mut sure = ranges.iter().filter(|range| !range.is_conditional).map(|range| &range.ends[end]);
    sure.find(covers).map(|form| form.to_expr().into())
}

impl Facts<'_> {
    pub(super) fn target(&self, id: VariableId, body: &[Stmt], must_be_present: bool) -> Sharing {
        let touches = self.touches(body);
        let mine =
            || touches.all.iter().filter(|touch| touch.access.root == Some(id) && touch.access.reach != Reach::Own);
        let may_copy = !must_be_present && !touches.varying.contains(&id);
        let ranges: Option<Vec<Range>> = mine().map(|touch| Range::of(touch, &touches)).collect();
        match ranges.filter(|_| may_copy).and_then(|ranges| outermost(&ranges, 0).zip(outermost(&ranges, 1))) {
            Some((first, last)) => {
                let from = mine().any(|touch| touch.access.usage.writes());
                Sharing::Bounded { mapping: Mapping { from, ..Mapping::TO_FROM }, first, last }
            }
            None => Sharing::Pointer { required: mine().any(|touch| !touch.conditional && !touch.path.is_empty()) },
        }
    }
}
