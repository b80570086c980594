//! What host statements do to variables and to the memory that they name.

use super::Tracer;
use super::part::{Object, Part};
use super::state::{Binding, Note, NoteKind, State};
use crate::check::route::Route;
use crate::ir::{Expr, HostArgument, Storage, VariableId};
use crate::source::Span;

impl<'a> Tracer<'a> {
    pub(super) fn host_use(&mut self, state: &mut State<'a>, place: &Expr, writes: bool) {
        if !writes && state.notes.is_empty() {
            return;
        }
        let Some(part) = self.part(state, place) else { return };
        let (checker, root) = (self.checker, place.root().map_or("", |root| &self.code.variables[root].host_name));
        let name = || checker.member_name(root, &Route::of(place).members);
        if state.notes.iter().any(|note| note.part.object == part.object)
            && self.check_host_use(state, &part, (&name(), place.span), writes)
        {
            state.clear(&part, |_| true);
        }
        if writes {
            self.supersede(state, &part, |kind| {
                matches!(kind, NoteKind::DeviceWrote { .. } | NoteKind::Overwritten { .. } | NoteKind::Discarded(_))
            });
            self.blur(state, &part);
            let may_be_mapped = !part.extents.is_empty() && !state.is_absent(&part) || place.ty.is_array();
            if may_be_mapped || state.hold_on(&part).is_some() || self.is_declared_on_device(&part) {
                state.note(NoteKind::HostWrote, part, place.span);
            }
        }
    }

    /// Tells whether there is a fault.
    pub(super) fn check_host_use(&mut self, state: &State, part: &Part, used: (&str, Span), writes: bool) -> bool {
        if let Some(probe) = &mut self.probe {
            if !writes && self.depth == 0 {
                probe.read(state, part, true);
            }
            return false;
        }
        let stale = || self.stale_on_host(state, part, used).filter(|_| !writes);
        let fault = self.pending_on_host(state, part, used, writes).or_else(stale);
        let is_found = fault.is_some();
        self.faults.extend(fault);
        is_found
    }

    /// Drops the notes that a new value for the part outdates. Within a loop it may be any part.
    pub(super) fn supersede(&self, state: &mut State, part: &Part, is_outdated: impl Fn(&NoteKind) -> bool) {
        let is_exact = self.loops == 0 && !state.is_lost(part);
        let outdated =
            state.notes.iter().filter(|note| is_exact && is_outdated(&note.kind) && !note.part.is_apart(part));
        let rests: Vec<_> = outdated.filter_map(|note| Some((note.part.beyond(part)?, note.clone()))).collect();
        state.clear(part, |note| is_outdated(&note.kind) && !(is_exact && note.part.is_apart(part)));
        state.notes.extend(rests.into_iter().map(|(part, note)| Note { part, ..note }));
    }

    pub(super) fn is_declared_on_device(&self, part: &Part) -> bool {
        let Object::Named(id) = part.object else { return false };
        let variable = &self.code.variables[id];
        variable.declared_on_device && !variable.linked && !variable.ty.is_pointer() && part.members.is_empty()
    }

    pub(super) fn define(&mut self, state: &mut State<'a>, target: &Expr, value: &Expr) {
        let value = self.value(state, value);
        self.host_use(state, target, true);
        let whole = self.part(state, target).filter(|part| *part == Part::all_of(part.object));
        state.values.extend(whole.map(|part| (part.object, value)));
    }

    pub(super) fn declare(&mut self, state: &mut State<'a>, variable: VariableId) {
        self.locals.push(variable);
        state.bindings.swap_remove(&variable);
        let part = Part::all_of(Object::Named(variable));
        state.hidden.insert(part.object);
        // Most locals are scalars that no directive or region names.
        let is_named = usize::try_from(variable.into_raw().into_u32())
            .is_ok_and(|at| at < self.checker.facts.unit.variables.len());
        if is_named || !self.code.variables[variable].ty.is_arithmetic() {
            self.renew(state, part)
        }
    }

    /// The part is new memory.
    fn renew(&mut self, state: &mut State, part: Part) {
        state.forget(|other| part.includes(other));
        state.holds.retain(|hold| !part.includes(&hold.part));
        state.regain(&part);
        self.blur(state, &part);
        if !self.is_declared_on_device(&part) {
            state.absent.push(part);
        }
    }

    pub(super) fn end_local(&mut self, state: &mut State, variable: VariableId, end: Span) {
        let (part, own) = (Part::all_of(Object::Named(variable)), &self.code.variables[variable]);
        self.faults.extend(self.dangling_transfer(state, &part, &own.host_name, end, "goes out of scope"));
        state.forget(|other| part.includes(other));
        state.bindings.swap_remove(&variable);
        state.values.swap_remove(&part.object);
    }

    pub(super) fn forget(&mut self, state: &mut State<'a>, place: &Expr) {
        if let Some(part) = self.part(state, place) {
            state.clear(&part, |note| !note.is_pending());
            self.blur(state, &part);
        }
    }

    /// The variable, where the place is one that belongs to no other object.
    fn bindable(&mut self, place: &Expr) -> Option<VariableId> {
        let is_own = |id: &VariableId| self.receiver.is_none() || self.code.variables[*id].storage != Storage::Member;
        let variable = self.representative(place.as_variable().filter(is_own)?);
        self.part_in(Binding::to(Object::Named(variable)), &[], Vec::new());
        Some(variable)
    }

    pub(super) fn allocate(&mut self, state: &mut State<'a>, place: &Expr) {
        match self.bindable(place).filter(|_| !self.checker.is_fortran()) {
            Some(pointer) => {
                let object = Object::Made(self.serial());
                state.hidden.extend(state.hidden.contains(&Object::Named(pointer)).then_some(object));
                state.bindings.insert(pointer, Binding::to(object));
                self.renew(state, Part::all_of(object));
            }
            None => match self.part(state, place) {
                // The other elements of an array of pointers keep what they have.
                Some(part) if place.operands().len() > 1 => {
                    let absent = std::mem::take(&mut state.absent);
                    state.forget(|other| other.is_related(&part));
                    state.absent = absent;
                }
                part => part.into_iter().for_each(|part| self.renew(state, part)),
            },
        }
    }

    pub(super) fn free(&mut self, state: &mut State<'a>, place: &Expr) {
        let Some(part) = self.part(state, place) else { return };
        let name = self.checker.text(place.span);
        self.faults.extend(self.dangling_transfer(state, &part, &name, place.span, "is freed"));
        state.forget(|other| part.includes(other));
    }

    pub(super) fn point(&mut self, state: &mut State<'a>, pointer: &Expr, target: Option<&HostArgument>) {
        let binding = self.bound_to(state, target, false);
        match self.bindable(pointer) {
            Some(pointer) => {
                if !state.hidden.contains(&Object::Named(pointer)) {
                    state.hidden.remove(&binding.part.object);
                }
                state.bindings.insert(pointer, binding);
            }
            None => {
                let holder = self.part(state, pointer);
                match target {
                    Some(_) => holder.into_iter().chain([binding.part]).for_each(|part| state.lose(part)),
                    None => holder.into_iter().for_each(|part| state.forget(|other| other.is_related(&part))),
                }
            }
        }
    }
}
