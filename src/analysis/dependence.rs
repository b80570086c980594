//! Whether a loop's iterations can run in any order.

use std::collections::HashMap;
use std::ptr;

use itertools::Itertools;

use super::alias::{Aliasing, Overlap};
use super::pattern::{Exhausted, Pattern, Tree};
use super::subscripts::{Sweep, Touch, Touches};
use super::{Facts, Live, Reach, Use, Variables, declared_in, ends_early};
use crate::ir::{Expr, ExprKind, Loop, ReductionOperator, Stmt, Storage, Type, VariableId};
use crate::source::Language;

/// Subscripts with no common form must be compared two at a time. A loop may take this many comparisons, and so many more
/// for each of its touches.
const COMPARISONS: usize = 50_000;
const COMPARISONS_PER_TOUCH: usize = 40;

/// What must be done for the iterations to be independent.
#[derive(Default)]
pub struct Conditions {
    /// Scalars that each iteration sets before it reads them.
    pub private: Vec<VariableId>,
    /// The same, where the last iteration's value is read later.
    pub lastprivate: Vec<VariableId>,
    /// Scalars that some iterations set and then read, and whose value from any one of those may be read later.
    pub mirrored: Vec<VariableId>,
    pub reductions: Vec<(VariableId, ReductionOperator)>,
    /// Scalars that carry a value from one iteration to another.
    pub carried: Vec<VariableId>,
    /// The value that the index ends with is read later.
    pub keeps_index: bool,
}

#[derive(Debug)]
pub enum Dependence {
    EarlyExit,
    /// A call whose effects are unknown, or I/O.
    Call,
    Scalar(VariableId),
    /// One iteration may write the first place while another uses the second.
    Memory(Box<Expr>, Box<Expr>),
    /// The same where the two start from different variables.
    Alias(Box<Expr>, Box<Expr>),
    /// The proof ran out of comparisons at this write.
    Unproved(Box<Expr>),
}

impl Facts<'_> {
    /// How the scalars that `body` changes and that are not `own` behave from one iteration to the next.
    pub fn scalar_conditions(&self, body: &[Stmt], own: &Variables, live_after: &Live) -> Conditions {
        let (flow, declared) = (self.flow(body), declared_in(body));
        let accesses = self.accesses(body);
        let changed = accesses
            .iter()
            .filter(|access| !access.atomic && access.usage != Use::Escape)
            .filter_map(|access| access.changed());
        let changed: indexmap::IndexSet<_> = changed.filter(|id| !declared.contains(id) && !own.contains(id)).collect();
        let in_part = accesses.iter().filter(|access| access.whole().is_none() && access.reach != Reach::Beyond);
        let used_in_part: Variables = in_part.filter_map(|access| access.root).collect();
        let mut reductions = self.reductions_in(body);
        let mut conditions = Conditions::default();
        for id in changed.into_iter().filter(|id| !self.unit.variables[*id].ty.is_array() && !used_in_part.contains(id))
        {
            match (flow.reads(id), live_after.contains(&id)) {
                (false, false) => conditions.private.push(id),
                (false, true) if flow.set.contains(&id) => conditions.lastprivate.push(id),
                _ => match reductions.remove(&id) {
                    Some(operator) => conditions.reductions.push((id, operator)),
                    None => conditions.carried.push(id),
                },
            }
        }
        conditions
    }

    /// A dependence through anything but a scalar that is used whole. `own` variables are private or reduced, and
    /// overlaps up to `assumed_absent` are ruled out.
    pub fn memory_dependence(
        &self,
        counted: &Loop,
        own: &Variables,
        aliasing: &Aliasing,
        assumed_absent: Overlap,
    ) -> Option<Dependence> {
        if ends_early(&counted.body) {
            return Some(Dependence::EarlyExit);
        }
        // Every thread evaluates the bounds, while others may be running their iterations.
        let bounds = counted.bounds().map(|bound| Stmt::evaluate(bound.clone()));
        let body = [&bounds[..], &counted.body].concat();
        let touches = self.touches(&body);
        let sweep = Sweep::of(counted, &Default::default());
        let declared = declared_in(&counted.body);
        let is_private = |touch: &&Touch| {
            let Some(root) = touch.access.root else { return false };
            let ty = &self.unit.variables[root].ty;
            let is_object =
                aliasing.owned.contains(&root) || touch.path.is_empty() && !ty.is_reference() && !ty.is_array();
            match touch.access.reach {
                Reach::Own => own.contains(&root) || declared.contains(&root) && is_object,
                _ => own.contains(&root) && !touches.varying.contains(&root),
            }
        };
        // Reading a pointer is no use of what it points to.
        let is_fixed = |touch: &&Touch| {
            touch.access.usage == Use::Read
                && touch
                    .access
                    .whole()
                    .is_some_and(|id| self.unit.variables[id].ty.is_pointer() && !touches.varying.contains(&id))
        };
        let shared = touches.all.iter().filter(|it| it.access.usage != Use::Escape && !is_private(it) && !is_fixed(it));
        self.first_meeting(&shared.collect_vec(), &sweep, &touches, aliasing, assumed_absent)
    }

    /// The first write that may meet a touch of another iteration.
    fn first_meeting(
        &self,
        shared: &[&Touch],
        sweep: &Sweep,
        touches: &Touches,
        aliasing: &Aliasing,
        assumed_absent: Overlap,
    ) -> Option<Dependence> {
        let writes = shared.iter().filter(|touch| touch.access.usage.writes());
        let changed: Variables = writes.clone().filter_map(|touch| touch.access.root).collect();
        let pattern = |touch| Pattern::of(touch, sweep, touches);
        let numbered = shared.iter().enumerate().filter_map(|(number, touch)| {
            let root = touch.access.root.filter(|root| changed.contains(root))?;
            let kind = (root, touch.access.atomic, touch.reads_descriptor(), self.union_members(touch));
            Some((kind, (number, pattern(touch))))
        });
        let trees = numbered.into_group_map().into_iter().filter_map(|(kind, all)| Some((kind.0, Tree::new(all)?)));
        let trees: HashMap<_, Vec<_>> = trees.sorted_by_key(|(_, tree)| tree.least_number()).into_group_map();
        let strangers = self.overlap_samples(shared.iter().copied(), aliasing);
        let mut allowed = COMPARISONS + COMPARISONS_PER_TOUCH * shared.len();

        for written in writes {
            let Some(first) = written.access.place else { return Some(Dependence::Call) };
            let can_meet = |other: &Touch| {
                !(written.access.atomic && other.access.atomic || first.ty.is_arithmetic() && other.reads_descriptor())
            };
            let is_in_the_way = |other: &Touch| match other.access.root {
                None => written.access.root.is_none_or(|root| !self.is_unreachable_from_routines(root)),
                root => root != written.access.root && self.overlap(written, other, aliasing) > assumed_absent,
            };
            let stranger = strangers.iter().find(|other| can_meet(other) && is_in_the_way(other));
            let mut met = Vec::from_iter(stranger.and_then(|it| shared.iter().position(|each| ptr::eq(*each, *it))));
            let own = pattern(written);
            for tree in written.access.root.and_then(|root| trees.get(&root)).into_iter().flatten() {
                let found = match shared[tree.least_number()] {
                    other if !can_meet(other) => Ok(None),
                    other if self.may_share_union(written, other) => Ok(Some(tree.least_number())),
                    _ => tree.first_met(&own, sweep, &mut allowed),
                };
                match found {
                    Ok(number) => met.extend(number),
                    Err(Exhausted) => return Some(Dependence::Unproved(first.clone().into())),
                }
            }
            let Some(other) = met.into_iter().min().map(|number| shared[number].access) else { continue };
            let (first, second) = (first.clone().into(), other.place.unwrap_or(first).clone().into());
            return Some(match other.root {
                None => Dependence::Call,
                root if root == written.access.root => Dependence::Memory(first, second),
                _ => Dependence::Alias(first, second),
            });
        }
        None
    }

    /// Whether the touches name different members of what may be a union.
    fn may_share_union(&self, first: &Touch, second: &Touch) -> bool {
        let (ones, others) = (self.union_members(first), self.union_members(second));
        !ones.is_empty() && !others.is_empty() && ones != others
    }

    /// The members on its way that may be a union's. In C, every plain struct is a record.
    fn union_members<'a>(&self, touch: &Touch<'a>) -> Vec<&'a str> {
        let places = std::iter::successors(touch.access.place, |place| place.operands().first().copied());
        let member = |place: &'a Expr| {
            let ExprKind::Member { object, name, arrow } = &place.kind else { return None };
            let ty = object.ty.element().filter(|_| *arrow).unwrap_or(&object.ty);
            let is_spelt_union =
                matches!(ty.unqualified(), Type::Named { spelling, .. } if spelling.starts_with("union "));
            (is_spelt_union || self.unit.language == Language::C && *ty.plain() == Type::Class).then_some(name.as_str())
        };
        places.filter_map(member).collect()
    }

    fn is_unreachable_from_routines(&self, variable: VariableId) -> bool {
        let variable = &self.unit.variables[variable];
        variable.unaliased && matches!(variable.storage, Storage::Local | Storage::Parameter)
    }
}
