//! The elements that touches reach as a loop's index moves, and whether those of two iterations can be the same.
//!
//! One pattern can stand for many touches, so a tree of them compares a write with all the uses of its array at once.

use itertools::Itertools;

use super::Use;
use super::affine::Affine;
use super::subscripts::{Selector, Sweep, Touch, Touches};

/// Where a subscript lies in one iteration: `stride * index` and from `least` to `most` more.
#[derive(Clone)]
struct Extent {
    stride: Affine,
    least: Affine,
    most: Affine,
}

#[derive(Clone)]
enum Choice<'t> {
    /// The first and the last name, in the order of the alphabet.
    Members(&'t str, &'t str),
    /// `None` where nothing is known of one.
    Subscripts(Vec<Option<Extent>>),
}

#[derive(Clone)]
struct Step<'t> {
    choice: Choice<'t>,
    /// The selector, if there is one and it is the same in every iteration.
    fixed: Option<&'t Selector>,
    follows_pointer: bool,
    /// A later step follows a pointer, which may lead anywhere.
    leaves_later: bool,
}

#[derive(Clone)]
pub struct Pattern<'t> {
    steps: Vec<Step<'t>>,
}

impl Extent {
    fn of(form: &Affine, touch: &Touch, sweep: &Sweep, touches: &Touches) -> Option<Self> {
        let (stride, rest) = form.split(sweep.index)?;
        let (least, most) = touch.range_of(&rest)?;
        let is_known = [&stride, &least, &most].into_iter().all(|form| is_fixed(form, sweep, touches));
        is_known.then_some(Self { stride, least, most })
    }

    fn hull(&self, other: &Self) -> Option<Self> {
        let ordered = |one: &Affine, other: &Affine| {
            let mut both = [one.clone(), other.clone()];
            both.rotate_left(usize::from(one.minus(other).as_constant()? > 0));
            Some(both)
        };
        let ([least, _], [_, most]) = (ordered(&self.least, &other.least)?, ordered(&self.most, &other.most)?);
        (self.stride == other.stride).then(|| Self { stride: self.stride.clone(), least, most })
    }

    /// Whether the two are never equal in different iterations.
    fn differs_from(&self, other: &Self, sweep: &Sweep) -> bool {
        self.keeps_clear_of(other) || self.is_above(other, sweep) || other.is_above(self, sweep)
    }

    /// Whether its least value in any iteration exceeds the other's greatest.
    fn is_above(&self, other: &Self, sweep: &Sweep) -> bool {
        let over_loop = |stride: &Affine, rest: &Affine, direction| {
            sweep.extreme(&stride.times(&Affine::variable(sweep.index)).plus(rest), direction)
        };
        let (low, high) = (over_loop(&self.stride, &self.least, -1), over_loop(&other.stride, &other.most, 1));
        low.zip(high).is_some_and(|(low, high)| exceeds(&low, &high))
    }

    /// Whether the two move in step, and neither lands where the other has been.
    fn keeps_clear_of(&self, other: &Self) -> bool {
        let Some(sign) = self.stride.sign().filter(|sign| *sign != 0 && self.stride == other.stride) else {
            return false;
        };
        let size = self.stride.scaled(sign);
        let (ahead, behind) = (self.most.minus(&other.least), other.most.minus(&self.least));
        // One step of the index goes further than the rest of the subscript can make up.
        let outruns = exceeds(&size, &ahead) && exceeds(&size, &behind);
        let interleaves = match (size.as_constant(), ahead.as_constant()) {
            (Some(size), Some(gap)) => self.least == self.most && other.least == other.most && gap % size != 0,
            _ => false,
        };
        outruns || interleaves
    }
}

fn exceeds(large: &Affine, small: &Affine) -> bool {
    large.minus(small).as_constant().is_some_and(|gap| gap > 0)
}

fn is_fixed(form: &Affine, sweep: &Sweep, touches: &Touches) -> bool {
    touches.is_invariant(form) && !form.mentions(sweep.index)
}

impl<'t> Pattern<'t> {
    pub fn of(touch: &'t Touch, sweep: &Sweep, touches: &Touches) -> Self {
        let is_exact = !matches!(touch.access.usage, Use::Lend | Use::Show)
            || touch.path.last().is_some_and(|step| matches!(step.selector, Selector::Member(_)));
        let known = match touch.access.root {
            Some(root) if touches.varying.contains(&root) => 0,
            // An address that is passed on reaches the rest of its last dimension.
            _ => touch.path.len().saturating_sub(usize::from(!is_exact)),
        };
        let steps = touch.path[..known].iter().enumerate().map(|(depth, step)| {
            let (choice, stays) = match &step.selector {
                Selector::Member(name) => (Choice::Members(name, name), true),
                Selector::Subscripts(forms) => (
                    Choice::Subscripts(forms.iter().map(|form| Extent::of(form, touch, sweep, touches)).collect()),
                    forms.iter().all(|form| is_fixed(form, sweep, touches)),
                ),
            };
            let leaves_later = touch.path[depth + 1..].iter().any(|later| later.follows_pointer);
            Step { choice, fixed: stays.then_some(&step.selector), follows_pointer: step.follows_pointer, leaves_later }
        });
        Self { steps: steps.collect() }
    }

    /// A pattern for all that either reaches.
    fn hull(&self, other: &Self) -> Self {
        let steps = self.steps.iter().zip(&other.steps).map_while(|(one, other)| {
            let choice = match (&one.choice, &other.choice) {
                (&Choice::Members(first, last), &Choice::Members(from, to)) => {
                    Choice::Members(first.min(from), last.max(to))
                }
                (Choice::Subscripts(ones), Choice::Subscripts(others)) => Choice::Subscripts(
                    ones.iter().zip(others).map(|(one, other)| one.as_ref()?.hull(other.as_ref()?)).collect(),
                ),
                _ => return None,
            };
            Some(Step {
                choice,
                fixed: one.fixed.filter(|_| one.fixed == other.fixed),
                follows_pointer: one.follows_pointer || other.follows_pointer,
                leaves_later: one.leaves_later || other.leaves_later,
            })
        });
        Self { steps: steps.collect() }
    }

    /// Whether two patterns of one variable never meet in different iterations.
    fn is_apart(&self, other: &Self, sweep: &Sweep) -> bool {
        let mut same_so_far = true;
        self.steps.iter().zip(&other.steps).any(|(one, other)| {
            let can_part = !one.leaves_later && !other.leaves_later && (same_so_far || !one.follows_pointer);
            same_so_far &= one.fixed.is_some() && one.fixed == other.fixed;
            can_part
                && match (&one.choice, &other.choice) {
                    (Choice::Members(first, last), Choice::Members(from, to)) => last < from || to < first,
                    (Choice::Subscripts(ones), Choice::Subscripts(others)) => ones
                        .iter()
                        .zip(others)
                        .any(|pair| matches!(pair, (Some(one), Some(other)) if one.differs_from(other, sweep))),
                    _ => true,
                }
        })
    }

    /// Brings together those whose hull is small.
    fn sort_key(&self) -> Vec<(&'t str, Option<i64>)> {
        let start = |extent: &Option<Extent>| ("", extent.as_ref().map(|it| it.least.constant_term()));
        let key = |step: &Step<'t>| match &step.choice {
            Choice::Members(first, _) => vec![(*first, None)],
            Choice::Subscripts(extents) => extents.iter().map(start).collect(),
        };
        self.steps.iter().flat_map(key).collect()
    }
}

/// Numbered patterns of one variable, under hulls of ever more of them.
pub struct Tree<'t> {
    hull: Pattern<'t>,
    least_number: usize,
    halves: Option<Box<[Self; 2]>>,
}

/// A search has used up the comparisons that it was allowed.
pub struct Exhausted;

impl<'t> Tree<'t> {
    pub fn new(mut patterns: Vec<(usize, Pattern<'t>)>) -> Option<Self> {
        patterns.sort_by_cached_key(|(_, pattern)| pattern.sort_key());
        let leaves = patterns.into_iter().map(|(least_number, hull)| Self { hull, least_number, halves: None });
        leaves.tree_reduce(|one, other| Self {
            hull: one.hull.hull(&other.hull),
            least_number: one.least_number.min(other.least_number),
            halves: Some(Box::new([one, other])),
        })
    }

    pub fn least_number(&self) -> usize {
        self.least_number
    }

    /// The least number of a pattern that may meet `written`.
    pub fn first_met(&self, written: &Pattern, sweep: &Sweep, allowed: &mut usize) -> Result<Option<usize>, Exhausted> {
        *allowed = allowed.checked_sub(1).ok_or(Exhausted)?;
        Ok(match self.halves.as_deref() {
            _ if written.is_apart(&self.hull, sweep) => None,
            Some([one, other]) => one
                .first_met(written, sweep, allowed)?
                .into_iter()
                .chain(other.first_met(written, sweep, allowed)?)
                .min(),
            None => Some(self.least_number),
        })
    }
}
