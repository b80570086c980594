//! What directives do to the presence of data and to its two copies.

use super::conditions::Acts;
use super::part::Part;
use super::state::{Hold, Note, NoteKind, Queue, State, Work};
use super::{Tracer, pending_work};
use crate::analysis::Affine;
use crate::ir::{
    self, DataAction, DataClause, DeviceOperation, Expr, HostAction, HostDirective, HostStep, Mapping, Reference, Site,
};
use crate::source::Span;

/// A directive as it runs.
pub(super) struct Operation {
    pub directive: Span,
    /// `None` if the host waits for it.
    pub queue: Option<Queue>,
    /// Where its transfers stand: for the end of a data construct, its last line.
    pub span: Span,
}

struct Item<'a> {
    reference: &'a Reference,
    mapping: Mapping,
    part: Part,
}

impl<'a> Tracer<'a> {
    pub(super) fn directive(&mut self, mut state: State<'a>, index: usize, body: &'a [HostStep]) -> Option<State<'a>> {
        let site = &self.checker.facts.unit.sites[index];
        let directive = &site.directive;
        let operation =
            Operation { directive: site.quote.span, queue: self.queue(&state, site), span: site.quote.span };
        self.latest_directive = site.quote.span;
        self.wait(&mut state, site, &operation);
        match self.acts(&mut state, directive) {
            Acts::Always => self.act(state, index, operation, body),
            Acts::AsAssumed => {
                let before = state.notes.clone();
                let mut state = self.act(state, index, operation, body)?;
                let is_new = |note: &&mut Note| !before.iter().any(|old| old.is_same(note));
                state.notes.iter_mut().filter(is_new).for_each(|note| note.distrust(self.depth));
                Some(state)
            }
            Acts::Perhaps => {
                self.forget_data_of(&mut state, index);
                let mut state = self.run(body, state)?;
                self.forget_data_of(&mut state, index);
                Some(state)
            }
        }
    }

    fn act(
        &mut self,
        mut state: State<'a>,
        index: usize,
        mut operation: Operation,
        body: &'a [HostStep],
    ) -> Option<State<'a>> {
        let site = &self.checker.facts.unit.sites[index];
        let directive = &site.directive;
        let items = self.items(&mut state, directive);
        match &directive.action {
            HostAction::Compute(_) | HostAction::Data => {
                self.map(&mut state, &operation, &items, true);
                if matches!(directive.action, HostAction::Compute(_)) {
                    self.region(&mut state, &operation, index);
                } else {
                    state = self.run(body, state)?;
                    operation.span = site.end.or(site.extent.map(last_character)).unwrap_or(operation.span);
                }
                self.unmap(&mut state, &operation, &items, true);
            }
            HostAction::Enter => self.map(&mut state, &operation, &items, false),
            HostAction::Exit => self.unmap(&mut state, &operation, &items, false),
            HostAction::Update => items.iter().for_each(|item| self.update(&mut state, &operation, item)),
            HostAction::Declare => {
                for Item { part, mapping, .. } in items {
                    if mapping.present { state.imply_hold(part, operation.span) } else { state.lose(part) }
                }
            }
            HostAction::Manage(management) if management.operation != Some(DeviceOperation::Start) => {
                return Some(self.after_anything(state));
            }
            _ => {}
        }
        Some(state)
    }

    fn forget_data_of(&mut self, state: &mut State<'a>, index: usize) {
        let site = &self.checker.facts.unit.sites[index];
        let named = site.directive.data.iter().filter_map(|clause| clause.reference.base.expr.root());
        for variable in named.chain(self.checker.facts.free_in(&site.body)) {
            let part = self.part_named(state, variable);
            state.clear(&part, |_| true);
            state.forget(|other| other.is_related(&part));
        }
        self.blur_results(state, index);
    }

    /// What the clauses map. Any other data that they name is then reached by a device address.
    fn items(&mut self, state: &mut State<'a>, directive: &'a HostDirective) -> Vec<Item<'a>> {
        let mut items = Vec::new();
        for DataClause { action, reference, iterators } in &directive.data {
            let Some(part) = self.item(state, reference) else { continue };
            let is_pointer_itself = reference.section.is_empty() && reference.base.expr.ty.is_pointer();
            match *action {
                DataAction::Map(_) if is_pointer_itself && matches!(directive.action, HostAction::Exit) => {
                    state.forget(|other| other.is_related(&part))
                }
                DataAction::Map(_) if is_pointer_itself => {}
                DataAction::Map(mapping) if iterators.is_empty() => items.push(Item { reference, mapping, part }),
                DataAction::Attach | DataAction::Detach { .. } => {}
                _ => state.lose(part),
            }
        }
        items
    }

    fn queue(&mut self, state: &State, site: &Site) -> Option<Queue> {
        let ordering = &site.directive.ordering;
        match &ordering.queue {
            ir::Queue::Synchronous => None,
            ir::Queue::Default if self.may_have_default => {
                Some(Queue::Numbered(Affine::atom(&Expr::literal("default"))))
            }
            ir::Queue::Default => Some(Queue::Default),
            ir::Queue::Deferred => Some(Queue::Deferred { has_depend: !ordering.depends.is_empty() }),
            ir::Queue::Numbered(number) => self.numbered_queue(state, &number.expr, &number.text),
        }
    }

    pub(super) fn numbered_queue(&mut self, state: &State, number: &Expr, text: &str) -> Option<Queue> {
        let queue = Queue::Numbered(self.value(state, number));
        (!queue.is_special() && !text.to_lowercase().ends_with("async_sync")).then_some(queue)
    }

    fn wait(&mut self, state: &mut State, site: &Site, operation: &Operation) {
        let ordering = &site.directive.ordering;
        let numbers = ordering.waits.iter().chain(ordering.device_waits.iter().map(|(_, queue)| queue));
        let mut awaited: Vec<Option<Queue>> =
            numbers.map(|number| number.as_ref().map(|it| Queue::Numbered(self.value(state, &it.expr)))).collect();
        awaited.extend((!ordering.depends.is_empty()).then_some(Some(Queue::Deferred { has_depend: true })));
        let is_awaited = |queue: &Queue| awaited.iter().any(|each| each.as_ref().is_none_or(|each| each.may_be(queue)));
        match &operation.queue {
            Some(own) => pending_work::hand_over(state, is_awaited, own),
            None => pending_work::end(state, is_awaited),
        }
    }

    fn map(&mut self, state: &mut State<'a>, operation: &Operation, items: &[Item<'a>], is_structured: bool) {
        // Clauses of one directive that name the same data all act.
        let presence: Vec<_> =
            items.iter().map(|item| (self.is_held(state, &item.part), state.is_absent(&item.part))).collect();
        for (Item { reference, mapping, part }, (is_held, was_absent)) in items.iter().zip(presence) {
            if mapping.if_present && !is_held {
                state.forget(|other| other.is_related(part));
                continue;
            }
            let is_new = !is_held && !mapping.present;
            if is_new || mapping.zero {
                state.clear(part, |note| !note.is_pending());
            }
            let is_filled = |item: &Item| item.part.is_related(part) && (item.mapping.to || item.mapping.zero);
            if mapping.to && (is_new || mapping.always) {
                self.transfer(state, operation, Work::ToDevice, part, &reference.text);
            } else if is_new && !items.iter().any(is_filled) && (was_absent || mapping.from) {
                state.note(NoteKind::Unset { is_border: false }, part.clone(), operation.span);
            }
            state.absent.retain(|absent| !absent.is_related(part));
            let (part, directive, mapping) = (part.clone(), operation.directive, *mapping);
            state.holds.push(Hold {
                part,
                reference: Some(reference),
                mapping,
                directive,
                is_structured,
                was_absent,
                was_held: is_held,
            });
        }
    }

    pub(super) fn is_held(&self, state: &State, part: &Part) -> bool {
        state.hold_on(part).is_some() || self.is_declared_on_device(part)
    }

    fn unmap(&mut self, state: &mut State<'a>, operation: &Operation, items: &[Item<'a>], is_structured: bool) {
        let ended: Vec<Option<Hold>> =
            items.iter().map(|item| release(state, operation, item, is_structured)).collect();
        let is_kept = |item: &Item| item.mapping.present || item.mapping.if_present || self.is_held(state, &item.part);
        let kept: Vec<bool> = items.iter().map(is_kept).collect();
        let mut spoilt = Vec::new();
        for (Item { reference, mapping, part }, is_kept) in items.iter().zip(&kept) {
            if mapping.from && (!is_kept || mapping.always) {
                spoilt.extend(self.overwritten(state, part, operation.span, is_structured));
                self.transfer(state, operation, Work::ToHost, part, &reference.text);
            }
        }
        for (item, hold) in items.iter().zip(ended).zip(kept).filter_map(|(pair, is_kept)| (!is_kept).then_some(pair)) {
            // The host may go on with its own values of an input that the device used as scratch.
            let is_input = hold.as_ref().is_none_or(|hold| hold.mapping.to);
            state.clear(&item.part, |note| match note.kind {
                NoteKind::DeviceWrote { is_used, .. } => is_used && is_input,
                _ => !note.is_pending(),
            });
            for note in state.notes.iter_mut().filter(|note| item.part.includes(&note.part)) {
                if let NoteKind::DeviceWrote { dropped_by, .. } = &mut note.kind {
                    *dropped_by =
                        Some(hold.as_ref().filter(|_| is_structured).map_or(operation.span, |it| it.directive));
                }
            }
            let is_alone = !state.holds.iter().any(|other| other.part.is_related(&item.part));
            state
                .absent
                .extend(hold.filter(|hold| hold.was_absent && is_alone && self.loops == 0).map(|hold| hold.part));
        }
        spoilt.into_iter().for_each(|note| state.add(note));
    }

    fn update(&mut self, state: &mut State<'a>, operation: &Operation, Item { reference, mapping, part }: &Item) {
        let spoilt = if mapping.to { Vec::new() } else { self.overwritten(state, part, operation.span, false) };
        self.transfer(state, operation, if mapping.to { Work::ToDevice } else { Work::ToHost }, part, &reference.text);
        spoilt.into_iter().for_each(|note| state.add(note));
        // The data has become an input, whatever clause put it there.
        state.holds.iter_mut().filter(|hold| hold.part.is_related(part)).for_each(|hold| hold.mapping.to |= mapping.to);
        if mapping.present {
            state.imply_hold(Part { extents: Vec::new(), ..part.clone() }, operation.span);
        }
    }

    /// Afterwards both copies of the part agree.
    pub(super) fn transfer(&mut self, state: &mut State, operation: &Operation, work: Work, part: &Part, name: &str) {
        let fault = self.pending_on_device(state, operation, work, part, name);
        // One cause is told once.
        state.clear(part, |_| fault.is_some());
        self.faults.extend(fault);
        self.supersede(state, part, |kind| !matches!(kind, NoteKind::Pending(..)));
        if work == Work::ToHost {
            self.blur(state, part);
        }
        if let Some(queue) = &operation.queue {
            state.note(NoteKind::Pending(work, vec![queue.clone()]), part.clone(), operation.directive);
        }
    }
}

/// Ends the hold that the item made, or for `exit data` the last that any `enter data` made.
fn release<'a>(state: &mut State<'a>, operation: &Operation, item: &Item, is_structured: bool) -> Option<Hold<'a>> {
    let is_mine = |hold: &Hold| match is_structured {
        true => hold.directive == operation.directive && hold.part == item.part,
        false => !hold.is_structured && hold.part.includes(&item.part) && item.part.includes(&hold.part),
    };
    let hold = state.holds.iter().rposition(is_mine).map(|at| state.holds.remove(at));
    if !is_structured {
        let is_ended = |hold: &Hold| item.mapping.finalize || hold.reference.is_none() || hold.part != item.part;
        state.holds.retain(|hold| hold.is_structured || !hold.part.is_related(&item.part) || !is_ended(hold));
    }
    hold
}

fn last_character(span: Span) -> Span {
    Span { start: span.end.saturating_sub(1).max(span.start), ..span }
}

impl State<'_> {
    /// Code that needs the part to be present shows that something holds it.
    pub(super) fn imply_hold(&mut self, part: Part, directive: Span) {
        if self.hold_on(&part).is_none() {
            self.add_hold(part, directive, Mapping::PRESENT);
        }
    }

    /// A hold that no clause in sight has made.
    pub(super) fn add_hold(&mut self, part: Part, directive: Span, mapping: Mapping) {
        if self.own_hold(&part).is_none() && !self.is_absent(&part) {
            self.holds.push(Hold {
                part,
                reference: None,
                mapping,
                directive,
                is_structured: false,
                was_absent: false,
                was_held: false,
            });
        }
    }
}
