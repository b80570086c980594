//! Which of the host's variables a region gives back, and which it must leave as they were.

use std::collections::HashMap;

use itertools::Itertools;

use super::region::Region;
use crate::analysis::{Access, Sharing, Usage, Use, Variables};
use crate::ir::{Construct, Form, ImplicitRule, Independence, Privates, Reference, Stmt, StmtKind, VariableId};
use crate::plan::nest::Nest;
use crate::plan::{Planner, Preserved};

impl Planner<'_> {
    /// A scalar that the host never reads must still come back if a region takes its value from the host.
    pub fn keep_values_between_regions(&mut self) {
        let mut read = Variables::new();
        for site in &self.unit.sites {
            let mut exposed = self.facts().flow(&site.body).exposed;
            for stmt in &site.body {
                stmt.walk(&mut |inner| {
                    let private =
                        inner.construct().and_then(Construct::privates).into_iter().flat_map(|each| &each.private);
                    private.filter_map(Reference::variable).for_each(|id| _ = exposed.remove(&id));
                });
            }
            let usage = self.facts().usage(&site.body);
            let first_use = |id| usage.of(id).next().map(|access| access.usage);
            read.extend(exposed.into_iter().filter(|id| !matches!(first_use(*id), Some(Use::Write | Use::Borrow))));
        }
        read.into_iter().for_each(|id| self.unit.variables[id].unread_by_host = false);
    }

    /// The scalars that no clause names and that independent loops only accumulate into. Such a loop is not independent
    /// after all, so the specification gives it no meaning; programs written for NVHPC rely on a reduction.
    pub fn unlisted_reductions(&self, region: &Region, body: &[Stmt]) -> Vec<VariableId> {
        if region.compute.form != Form::Gangs || !region.compute.implicit.finds_reductions {
            return Vec::new();
        }
        let (facts, environment) = (self.facts(), region.environment());
        let is_independent =
            |stmt: &Stmt| Nest::of(stmt).is_some_and(|nest| nest.schedule.independence == Independence::Asserted);
        let reductions = facts.reductions_in(body);
        let others = body.iter().filter(|stmt| !reductions.is_empty() && !is_independent(stmt));
        let used_by_others: Variables = others.flat_map(|stmt| facts.free_in(std::slice::from_ref(stmt))).collect();
        let is_reduced = |&id: &VariableId| {
            let variable = &self.unit.variables[id];
            variable.ty.is_arithmetic()
                && reductions.contains_key(&id)
                && !environment.names(id, variable)
                && environment.rule_for(variable) == ImplicitRule::Firstprivate
                && !used_by_others.contains(&id)
        };
        facts.free_in(body).into_iter().filter(is_reduced).collect()
    }

    /// What the region's own statements would change if they ran on the host, though the region may not.
    pub fn preserved(&self, region: &Region, original: &[Stmt]) -> Vec<Preserved> {
        let facts = self.facts();
        let (free, usage) = (facts.free_in(original), facts.usage(original));
        let mut references = copied(&region.compute.privates).map(|reference| (reference, false)).collect_vec();
        let is_inner =
            |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Construct { quote, .. } if quote.span != region.quote.span);
        for stmt in original {
            stmt.walk(&mut |inner| references.extend(copied_by(inner).map(|reference| (reference, is_inner(inner)))));
        }
        let first_listed: HashMap<_, _> =
            references.iter().rev().filter_map(|it| Some((it.0.variable()?, it))).collect();
        // Of a Fortran pointer only the association is private, and it may be undefined.
        let is_association = |id: VariableId| self.unit.variables[id].associates;
        let preserve = |id: VariableId| {
            match first_listed.get(&id) {
                _ if region.gives_back(id) || self.ty(id).is_const() || is_association(id) => None,
                // The host can work out such a section's bounds only at its own directive.
                Some((reference, true)) if !reference.section.is_empty() => None,
                Some((reference, _)) => changed_part(reference, &usage),
                None => {
                    let is_kept = !self.unit.variables[id].unread_by_host
                        && !matches!(region.sharing.get(&id), Some(Sharing::Deduced { .. }));
                    let is_set = |access: &Access| access.whole().is_some() && access.usage.may_change();
                    (is_kept && usage.of(id).any(is_set)).then_some(Preserved::Variable(id))
                }
            }
        };
        let mut preserved = free.into_iter().filter_map(preserve).collect_vec();
        if references.is_empty() {
            return preserved;
        }
        facts.with_liveness(original, &Variables::new(), &mut |stmt, live| {
            let StmtKind::Construct { quote, .. } = &stmt.kind else { return };
            if !is_inner(stmt) || copied_by(stmt).next().is_none() {
                return;
            }
            let inside = facts.usage(std::slice::from_ref(stmt));
            let is_read_later = |id: VariableId| live.contains(&id) && usage.of(id).len() > inside.of(id).len();
            let is_seen = |reference: &&Reference| {
                !reference.section.is_empty()
                    || reference
                        .variable()
                        .is_some_and(|id| !is_association(id) && (region.gives_back(id) || is_read_later(id)))
            };
            let parts = copied_by(stmt).filter(is_seen).filter_map(|it| changed_part(it, &inside)).collect_vec();
            preserved.extend((!parts.is_empty()).then_some(Preserved::Inside(quote.span, parts)));
        });
        preserved
    }
}

/// The variables whose copies give nothing back.
fn copied(privates: &Privates) -> impl Iterator<Item = &Reference> {
    let is_last = |id| privates.lastprivate.iter().any(|reference| reference.variable() == id);
    privates.private.iter().chain(&privates.firstprivate).filter(move |reference| !is_last(reference.variable()))
}

fn copied_by(stmt: &Stmt) -> impl Iterator<Item = &Reference> {
    stmt.construct().and_then(Construct::privates).into_iter().flat_map(copied)
}

fn changed_part(reference: &Reference, usage: &Usage) -> Option<Preserved> {
    let id = reference.variable()?;
    let mut changes = usage.of(id).filter(|access| access.usage.may_change());
    match reference.section.is_empty() {
        true => changes.any(|access| access.changed().is_some()).then_some(Preserved::Variable(id)),
        false => changes.next().map(|_| Preserved::Section(Box::new(reference.clone()))),
    }
}
