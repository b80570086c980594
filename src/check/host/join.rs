//! What is left of two paths' knowledge where they come together.

use std::rc::Rc;

use super::part::{Object, Part};
use super::state::{Hold, Note, State};
use crate::analysis::Affine;

impl State<'_> {
    /// The data that pointers name here and not in `other`, or the reverse.
    pub fn rebound_since(&self, other: &Self) -> Vec<Part> {
        let part_of =
            |state: &Self, id| state.bindings.get(id).map_or(Part::all_of(Object::Named(*id)), |it| it.part.clone());
        let pairs = self.bindings.keys().chain(other.bindings.keys()).map(|id| [part_of(self, id), part_of(other, id)]);
        pairs.filter(|[one, other]| one != other).flatten().collect()
    }

    /// A pointer may name any of the parts, so only what is true of all of them is kept.
    pub fn confuse(&mut self, parts: Vec<Part>) {
        let is_shared = |note: &&Note| {
            let has_it =
                |part: &Part| self.notes.iter().any(|other| other.is_of_kind(note) && part.includes(&other.part));
            parts.iter().any(|part| part.includes(&note.part)) && parts.iter().all(has_it)
        };
        let kept: Vec<Note> = self.notes.iter().filter(is_shared).cloned().collect();
        parts.into_iter().for_each(|part| self.lose(part));
        self.notes.extend(kept);
    }

    /// Keeps what both paths know. Where they are the arms of a choice that began in `before`, a note that one arm
    /// made is kept too, for code at `depth` that runs whichever was taken.
    pub fn join(mut self, other: Self, choice: Option<(&Self, usize)>, unknown: impl FnMut() -> Affine) -> Self {
        let mut notes: Vec<Note> = Vec::new();
        for (own, rival) in [(&self, &other), (&other, &self)] {
            for note in &own.notes {
                let trusted_depth = match (rival.notes.iter().find(|each| each.is_like(note)), choice) {
                    (Some(like), Some((_, depth))) if like.trusted_depth.min(note.trusted_depth) != usize::MAX => depth,
                    (Some(like), _) => like.trusted_depth,
                    (None, Some((before, depth))) if !before.has_like(note) => depth,
                    (None, _) => continue,
                };
                let trusted_depth = trusted_depth.min(note.trusted_depth);
                notes.extend(
                    (!notes.iter().any(|kept| kept.is_same(note))).then(|| Note { trusted_depth, ..note.clone() }),
                );
            }
        }
        self.notes = notes;
        self.assumed = self.assumed.or(other.assumed.clone());
        self.blur_values(&other, unknown);
        self.join_presence(&other);
        self.rebound_since(&other).iter().for_each(|part| self.lose_anew(part));
        if !Rc::ptr_eq(&self.lost, &other.lost) {
            other.lost.values().flatten().for_each(|part| self.lose_anew(part));
        }
        self
    }

    /// Makes unknown each integer that `other` gives another value.
    pub fn blur_values(&mut self, other: &Self, mut unknown: impl FnMut() -> Affine) {
        let objects = self.values.keys().chain(other.values.keys());
        let changed: Vec<Object> =
            objects.filter(|it| self.values.get(*it) != other.values.get(*it)).copied().collect();
        self.values.extend(changed.into_iter().map(|object| (object, unknown())));
    }

    fn lose_anew(&mut self, part: &Part) {
        if !self.is_lost(part) {
            self.lose(part.clone());
        }
    }

    fn join_presence(&mut self, other: &Self) {
        let is_in = |state: &Self, hold: &Hold| {
            state.holds.iter().any(|each| each.part == hold.part && each.directive == hold.directive)
        };
        let lone = |own: &Self, rival: &Self| -> Vec<Part> {
            let lone = own.holds.iter().filter(|hold| hold.reference.is_some() && !is_in(rival, hold));
            lone.map(|hold| hold.part.clone()).collect()
        };
        let doubtful = [lone(self, other), lone(other, self)].concat();
        self.holds.retain(|hold| is_in(other, hold));
        self.forget(|part| doubtful.iter().any(|each| each.is_related(part)));
        if self.absent != other.absent {
            self.absent.retain(|part| other.is_absent(part));
        }
        self.hidden.retain(|object| other.hidden.contains(object));
    }
}
