//! The part of an array that a region is sure to write before it reads any.

use std::collections::HashMap;
use std::slice::from_ref;

use super::affine::Affine;
use super::subscripts::Sweep;
use super::{Facts, Selector, Touch, Touches, Usage, Use, Variables};
use crate::ir::{Construct, Stmt, VariableId};

/// The first and last subscript in each dimension, the fastest first.
pub type Footprint = Vec<(Affine, Affine)>;

/// Each array is judged on the statements up to its first use. A region may have this many accesses looked at in that way,
/// besides a few passes over all of its own; the arrays that it comes to later are taken to be read.
const ACCESSES: usize = 50_000;
const PASSES: usize = 4;

impl Facts<'_> {
    pub fn overwritten_in(&self, body: &[Stmt]) -> HashMap<VariableId, Footprint> {
        let may_pass_by = |stmt: &Stmt| stmt.construct().is_some_and(|it| !matches!(it, Construct::Loop(_)));
        let mut allowed = ACCESSES + PASSES * self.accesses(body).len();
        let (mut footprints, mut seen, mut length) = (HashMap::new(), Variables::new(), 0);
        for (at, stmt) in body.iter().enumerate().take_while(|(_, stmt)| !stmt.any(&may_pass_by)) {
            let accesses = self.accesses(from_ref(stmt));
            length += accesses.len();
            let stores = accesses.iter().filter(|access| access.usage == Use::Write && access.whole().is_none());
            let stored: Variables = stores.filter_map(|access| access.root).collect();
            let mut new = self.free_in(from_ref(stmt));
            new.retain(|id| seen.insert(*id) && stored.contains(id));
            if !new.is_empty() {
                let Some(left) = allowed.checked_sub(length) else { break };
                allowed = left;
                let opening = self.usage(&body[..=at]);
                footprints.extend(new.into_iter().filter_map(|id| Some((id, self.overwritten(id, &opening)?))));
            }
        }
        footprints
    }

    fn overwritten(&self, id: VariableId, opening: &Usage) -> Option<Footprint> {
        let is_pointer = self.unit.variables[id].ty.is_pointer();
        let reads_pointer = |touch: &Touch| is_pointer && touch.path.is_empty() && touch.access.usage == Use::Read;
        let mut mine = opening.touches_of(id).filter(|touch| !reads_pointer(touch));
        let write = mine.next().filter(|touch| touch.access.usage == Use::Write && !touch.conditional)?;
        let is_element = write.access.place?.ty.is_arithmetic()
            && write.path.iter().all(|step| matches!(step.selector, Selector::Subscripts(_)))
            && !write.path.iter().skip(1).any(|step| step.follows_pointer);
        let sees_no_old_value = |other: &Touch| match other.access.usage {
            Use::Write => true,
            Use::Read | Use::Update => other.path == write.path && is_within(&other.loops, &write.loops),
            _ => false,
        };
        (is_element && mine.all(sees_no_old_value)).then(|| filled(write, opening.touches()))?
    }
}

fn is_within(inner: &[Sweep], outer: &[Sweep]) -> bool {
    inner.len() >= outer.len()
        && inner.iter().zip(outer).all(|(one, other)| (one.index, &one.bounds) == (other.index, &other.bounds))
}

/// The box that a touch covers, if it leaves no gap and each loop around it runs along one of its sides.
fn filled(touch: &Touch, touches: &Touches) -> Option<Footprint> {
    let mut unused: Vec<&Sweep> = touch.loops.iter().collect();
    let mut sides = Vec::new();
    for form in touch.subscripts() {
        let mut width = Affine::constant(1);
        while let Some(at) =
            unused.iter().position(|it| form.split(it.index).is_some_and(|(stride, _)| stride == width))
        {
            let sweep = unused.remove(at);
            let is_fixed =
                |(low, high): &&(_, _)| sweep.dense && touches.is_invariant(low) && touches.is_invariant(high);
            let (low, high) = sweep.bounds.as_ref().filter(is_fixed)?;
            width = width.times(&high.minus(low).offset(1));
        }
        let (first, last) = touch.range_of(form)?;
        let is_solid = last.minus(&first).offset(1) == width && touches.is_invariant(&first);
        sides.push(is_solid.then_some((first, last))?);
    }
    (unused.is_empty() && !sides.is_empty()).then_some(sides)
}
