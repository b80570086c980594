//! `outside-section`: a region uses an element that lies outside the section which is mapped.

use std::cmp::Ordering;

use super::Tracer;
use super::part::Extent;
use super::state::{Hold, State};
use super::summary::Region;
use crate::analysis::Variables;
use crate::check::route::Ends;
use crate::check::sample::{Certainty, Event, Number, Sampler};
use crate::ir::{Site, Storage, VariableId};
use crate::report::{Diagnostic, Rule};

/// How often one region is sampled, as its callers and loops bring it other values.
const MOST_SAMPLES: usize = 3;

impl<'a> Tracer<'a> {
    pub(super) fn check_sections(&mut self, state: &State<'a>, site: &'a Site, region: &Region) {
        let holds = |id: VariableId| {
            let binding = self.binding(state, id);
            let is_plain = binding.part.extents.is_empty() && !binding.is_address && !state.is_lost(&binding.part);
            state.holds.iter().filter(move |hold| is_plain && binding.part.includes(&hold.part) && !hold.was_held)
        };
        let is_wanted = |id: &VariableId| holds(*id).any(|hold| self.is_telling(hold, *id));
        let wanted: Variables = region.mapped.keys().copied().filter(is_wanted).collect();
        let holds: Vec<(VariableId, &Hold)> = wanted.iter().flat_map(|id| holds(*id).map(|hold| (*id, hold))).collect();
        if wanted.is_empty() || region.samples.replace(region.samples.get() + 1) >= MOST_SAMPLES {
            return;
        }
        let mut sampler = Sampler::new(self.checker.facts, &site.body, wanted, self.checker.is_thorough);
        let ends: Vec<Vec<Ends<Number>>> =
            holds.iter().map(|(_, hold)| dimensions(&mut sampler, &hold.part.extents)).collect();
        self.give_values(state, site, &mut sampler);
        let mut told = Variables::new();
        for event in sampler.run(&site.body).iter().filter(|event| event.is_exact() && !event.is_of_copy()) {
            let part = self.binding(state, event.root).part_at(&event.members, Vec::new());
            let mine = holds.iter().zip(&ends).filter(|((id, hold), _)| *id == event.root && hold.part.includes(&part));
            // Any of the holds may have the element, and one that is not understood may too.
            let misses: Option<Vec<_>> = mine
                .filter(|((_, hold), _)| {
                    hold.part.members == part.members || event.subscripts.len() <= hold.part.extents.len()
                })
                .map(|((id, hold), ends)| Some((*hold, event.outside(ends).filter(|_| self.is_telling(hold, *id))?)))
                .collect();
            let first = misses.and_then(|misses| misses.into_iter().next());
            let fault = first.and_then(|(hold, (_, side))| self.outside(event, hold, side));
            self.faults.extend(fault.filter(|_| told.insert(event.root)));
        }
    }

    /// Whether the hold's bounds are those of what is on the device, in the variable's own subscripts.
    fn is_telling(&self, hold: &Hold, variable: VariableId) -> bool {
        let Some(reference) = hold.reference else { return false };
        let own = &self.code.variables[variable];
        let is_same_name = reference.base.expr.root() == Some(variable) || !self.checker.is_fortran();
        // An argument's declared bounds are often a mere `(1)`, and one element often stands for data that is present.
        let is_bounded = !reference.section.is_empty() || own.storage != Storage::Parameter;
        let is_token = !hold.was_absent && hold.part.extents.last().is_some_and(Extent::is_point);

        is_same_name && is_bounded && !is_token && !hold.part.extents.is_empty()
    }

    /// Tells the sampler what the host knows of the region's integers.
    fn give_values(&mut self, state: &State, site: &Site, sampler: &mut Sampler) {
        let unit = self.checker.facts.unit;
        let scalars =
            self.checker.facts.free_in(&site.body).into_iter().filter(|id| unit.variables[*id].ty.is_arithmetic());
        let value = |id: VariableId| {
            // The device may have a value of its own.
            let is_known = !self.is_held(state, &self.binding(state, id).part);
            let value = if is_known { self.value(state, &unit.use_of(id)) } else { self.unknown() };
            (id, sampler.values.evaluate(&value.to_expr()))
        };
        for (id, number) in scalars.map(value).collect::<Vec<_>>() {
            sampler.values.set(id, number);
        }
    }

    fn outside(&self, event: &Event, hold: &Hold, side: Ordering) -> Option<Diagnostic> {
        let reference = hold.reference.filter(|_| event.around.certainty == Certainty::Sure)?;
        let (used, side) = (self.checker.quoted(event), if side == Ordering::Less { "before" } else { "past" });
        let message = format!("`{used}` reaches {side} the part of `{}` that is on the device", reference.base.text);
        // More may be present than `present` asks for.
        let is_certain = !event.around.is_assumed && !hold.mapping.present && !hold.mapping.if_present;
        let help = match self.checker.is_fortran() {
            true => "widen the section, or mend the subscript or the loop's bounds",
            false => "widen the section, which is `[first:length]`, or mend the subscript or the loop's bounds",
        };
        let fault = Diagnostic::fault(Rule::OutsideSection, is_certain, event.span(), message);
        Some(event.traced(fault).with_label(hold.directive, format!("this maps `{}`", reference.text)).with_help(help))
    }
}

fn dimensions(sampler: &mut Sampler, extents: &[Extent]) -> Vec<Ends<Number>> {
    let ends = |extent: &Extent| match &extent.ends {
        Some(ends) => ends.each_ref().map(|end| sampler.values.evaluate(&end.to_expr())),
        None => [None, None],
    };
    extents.iter().map(ends).collect()
}
