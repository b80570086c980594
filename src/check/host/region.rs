//! What a compute region does with the host's data.

use std::rc::Rc;

use super::Tracer;
use super::directives::Operation;
use super::part::{Extent, Grain, Part};
use super::state::{Hold, NoteKind, State, Work};
use super::summary::Region;
use crate::analysis::{Affine, Selector, Touch, Touches, Use, library_name};
use crate::check::route::Route;
use crate::ir::{Mapping, VariableId};
use crate::source::Span;
use crate::spelling::listed;

impl<'a> Tracer<'a> {
    fn summary(&mut self, index: usize) -> Option<Rc<Region<'a>>> {
        if !self.regions.contains_key(&index) {
            let region = Region::of(self.checker, &self.checker.facts.unit.sites[index])?;
            self.regions.insert(index, region.into());
        }
        self.regions.get(&index).cloned()
    }

    pub(super) fn blur_results(&mut self, state: &mut State<'a>, index: usize) {
        let Some(region) = self.summary(index) else { return };
        for variable in &region.changed {
            let part = self.binding(state, *variable).part;
            self.blur(state, &part);
        }
    }

    pub(super) fn region(&mut self, state: &mut State<'a>, operation: &Operation, index: usize) {
        let Some(region) = self.summary(index) else { return };
        self.effort = self.effort.saturating_sub(region.touches.all.len());
        if self.effort == 0 {
            return;
        }
        self.check_sections(state, &self.checker.facts.unit.sites[index], &region);
        for id in &region.by_value {
            let part = self.part_named(state, *id);
            self.check_host_use(state, &part, (self.checker.name(*id), operation.span), false);
        }
        if !region.is_closed {
            let hidden = &state.hidden;
            state.notes.retain(|note| hidden.contains(&note.part.object) || note.is_pending());
        }
        for (id, span) in &region.discarded {
            let part = self.part_named(state, *id);
            state.note(NoteKind::Discarded(operation.directive), part, *span);
        }
        let mut uses = Vec::new();
        for (at, touch) in region.touches.all.iter().enumerate() {
            let Some((root, mapping)) = touch.access.root.and_then(|root| region.mapped.get_key_value(&root)) else {
                continue;
            };
            let part = self.touched(state, touch, &region.touches, *root);
            if mapping.present {
                state.imply_hold(Part { extents: Vec::new(), ..part.clone() }, operation.span);
            }
            let span = touch.access.place.map(|place| place.span).filter(|span| *span != Span::default());
            let used = DeviceUse { touch, part, span: span.unwrap_or(operation.span), name: self.checker.name(*root) };
            if self.is_found(state, &used.part) {
                self.check_device_use(state, operation, &used, region.has_switch, || region.is_exposed(at));
            }
            uses.push((used, *mapping));
        }
        for (used, mapping) in uses {
            match self.is_found(state, &used.part) {
                true => self.use_device_copy(state, operation, used),
                false => self.use_own_copy(state, operation, &used, mapping),
            }
        }
        self.blur_results(state, index);
    }

    /// A subscript that is not followed must lie in the section that is mapped, unless it is seen not to.
    fn is_found(&self, state: &State, part: &Part) -> bool {
        let has_it = |hold: &Hold| hold.part.meets_by(part, |_, _| true) && !hold.part.is_apart(part);
        self.is_held(state, part) || state.holds.iter().any(has_it)
    }

    fn check_device_use(
        &mut self,
        state: &mut State,
        operation: &Operation,
        used: &DeviceUse,
        has_switch: bool,
        is_exposed: impl Fn() -> bool,
    ) {
        let Some(work) = used.work() else { return };
        let pending = self.pending_on_device(state, operation, work, &used.part, used.name);
        let is_optional = used.touch.conditional && has_switch;
        let is_at_stake =
            state.notes.iter().any(|note| note.is_stale_on_device() && note.part.likely_meets(&used.part));
        let is_read = is_at_stake && is_exposed();
        let stale = is_read.then(|| {
            let name = self
                .checker
                .member_name(used.name, &used.touch.access.place.map(Route::of).unwrap_or_default().members);
            self.stale_on_device(state, &used.part, (&name, used.span), is_optional)
        });
        let is_in_routine = used.span.file != operation.span.file || used.span.start < operation.span.start;
        let stale = stale
            .flatten()
            .map(|fault| if is_in_routine { fault.with_label(operation.span, "in this region") } else { fault });
        let fault = pending.or(stale);
        // One cause is told once.
        state.clear(&used.part, |_| fault.is_some());
        self.faults.extend(fault);
    }

    fn use_device_copy(&mut self, state: &mut State, operation: &Operation, used: DeviceUse) {
        let usage = used.touch.access.usage;
        if usage != Use::Write {
            for note in state.notes.iter_mut().filter(|note| note.part.is_related(&used.part)) {
                if let NoteKind::DeviceWrote { is_used, .. } = &mut note.kind {
                    *is_used = true;
                }
            }
        }
        if usage.may_change() {
            state.fill(&used.part);
        }
        if let Some((queue, work)) = operation.queue.clone().zip(used.work()) {
            state.note(NoteKind::Pending(work, vec![queue]), used.part.clone(), operation.directive);
        }
        if used.work() == Some(Work::DeviceWrite) {
            state.note(NoteKind::DEVICE_WROTE, used.part, used.span);
        }
    }

    /// The region copies the data in and out, unless something that cannot be seen holds it.
    fn use_own_copy(&mut self, state: &mut State, operation: &Operation, used: &DeviceUse, mapping: Mapping) {
        let is_absent = state.is_absent(&used.part);
        if is_absent && mapping.to {
            self.faults.extend(self.pending_on_device(state, operation, Work::ToDevice, &used.part, used.name));
        }
        state.clear(&used.part, |note| !note.is_pending());
        let work = match used.work() {
            Some(Work::DeviceWrite) if mapping.from => Work::ToHost,
            Some(_) if mapping.to && is_absent => Work::ToDevice,
            _ => return,
        };
        if let Some(queue) = &operation.queue {
            state.note(NoteKind::Pending(work, vec![queue.clone()]), used.part.clone(), operation.directive);
        }
    }

    fn touched(&mut self, state: &State, touch: &Touch, touches: &Touches, root: VariableId) -> Part {
        let (mut members, mut extents) = (Vec::new(), Vec::new());
        for step in &touch.path {
            match &step.selector {
                Selector::Member(name) => members.push(name.as_str()),
                Selector::Subscripts(forms) => {
                    extents.extend(forms.iter().map(|form| self.swept(state, touch, touches, form)))
                }
            }
        }
        // A callee may use any elements from there on.
        if matches!(touch.access.usage, Use::Lend | Use::Show) {
            extents.push(Extent::default());
        }
        let part = self.part_in(self.binding(state, root), &members, extents);
        self.widened(state, part)
    }

    fn swept(&mut self, state: &State, touch: &Touch, touches: &Touches, form: &Affine) -> Extent {
        let ends = touch.range_of(form).map(<[Affine; 2]>::from);
        let Some(ends) = ends else { return Extent::default() };
        let grain = Grain::of(form, &touch.loops);
        let is_inquiry = |name: &str| name.ends_with("bound") || listed("pl::lower pl::upper", name);
        let is_bound = |end: &Affine| library_name(&end.to_expr()).is_some_and(is_inquiry);
        let is_spanned = is_bound(&ends[1]) && (is_bound(&ends[0]) || ends[0].as_constant().is_some_and(|it| it <= 1));
        let is_whole = grain == Grain::Solid && !touch.conditional && is_spanned;
        if !ends.iter().all(|end| touches.is_invariant(end)) {
            return Extent { is_whole, ..Extent::default() };
        }
        Extent {
            ends: Some(ends.map(|end| self.value(state, &end.to_expr()))),
            is_whole,
            grain,
            is_guarded: touch.conditional,
            is_shifted: false,
        }
    }
}

struct DeviceUse<'t, 'a> {
    touch: &'t Touch<'a>,
    part: Part,
    span: Span,
    name: &'a str,
}

impl DeviceUse<'_, '_> {
    /// `None` where a callee or another name decides.
    fn work(&self) -> Option<Work> {
        match self.touch.access.usage {
            Use::Read => Some(Work::DeviceRead),
            Use::Write | Use::Update => Some(Work::DeviceWrite),
            _ => None,
        }
    }
}
