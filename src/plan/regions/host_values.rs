//! Which of the host's variables a region gives back, and which it must leave as they were.

use super::region::Region;
use crate::analysis::{Sharing, Use, Variables, declared_in, mentions};
use crate::ir::{Construct, Form, ImplicitRule, Independence, Reference, Stmt, Subscript, VariableId};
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
            let accesses = self.facts().accesses(&site.body);
            let first_use = |id| accesses.iter().find(|access| access.root == Some(id)).map(|access| access.usage);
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
        let is_reduced = |&id: &VariableId| {
            let variable = &self.unit.variables[id];
            let mut users = body.iter().filter(|stmt| facts.free_in(std::slice::from_ref(stmt)).contains(&id));
            variable.ty.is_arithmetic()
                && !environment.names(id, variable)
                && environment.rule_for(variable) == ImplicitRule::Firstprivate
                && facts.reduction_of(id, body).is_some()
                && users.all(is_independent)
        };
        facts.free_in(body).into_iter().filter(is_reduced).collect()
    }

    /// What the region's own statements would change if they ran on the host, though the region may not.
    pub fn preserved(&self, region: &Region, original: &[Stmt]) -> Vec<Preserved> {
        let facts = self.facts();
        let (free, accesses) = (facts.free_in(original), facts.accesses(original));
        let mut references = [&region.compute.privates.private[..], &region.compute.privates.firstprivate].concat();
        for stmt in original {
            stmt.walk(&mut |inner| {
                let privates = inner.construct().and_then(Construct::privates);
                references.extend(
                    privates
                        .into_iter()
                        .flat_map(|privates| privates.private.iter().chain(&privates.firstprivate))
                        .cloned(),
                );
            });
        }
        let own = declared_in(original);
        let is_bounded_inside = |reference: &Reference| {
            let mut bounds = reference.section.iter().flat_map(Subscript::operands);
            bounds.any(|bound| own.iter().any(|id| mentions(&bound.expr, *id)))
        };
        let preserve = |id: VariableId| {
            let mut uses = accesses.iter().filter(|access| access.root == Some(id) && access.usage.may_change());
            let listed = references.iter().find(|reference| reference.variable() == Some(id));
            match listed {
                _ if region.gives_back(id) || self.ty(id).is_const() => None,
                // The host cannot work out bounds that the region declares.
                Some(reference) if is_bounded_inside(reference) => {
                    uses.next().filter(|_| self.ty(id).is_array()).map(|_| Preserved::Variable(id))
                }
                Some(reference) if !reference.section.is_empty() => {
                    uses.next().map(|_| Preserved::Section(Box::new(reference.clone())))
                }
                Some(_) => uses.any(|access| access.changed().is_some()).then_some(Preserved::Variable(id)),
                None => {
                    let is_kept = !self.unit.variables[id].unread_by_host
                        && !matches!(region.sharing.get(&id), Some(Sharing::Deduced { .. }));
                    (is_kept && uses.any(|access| access.whole().is_some())).then_some(Preserved::Variable(id))
                }
            }
        };
        free.into_iter().filter_map(preserve).collect()
    }
}
