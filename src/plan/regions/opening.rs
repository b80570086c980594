//! Opens a compute construct: gathers its clauses, shapes its statements and settles its data rules.

use indexmap::IndexMap;

use super::region::{Opened, Region};
use crate::analysis::{Sharing, Use, Variables, results_of};
use crate::ir::{
    Compute, Construct, Form, HostAction, ImplicitRule, Namer, Privates, Queue, Quote, Reference, Site, Stmt, StmtKind,
    Type, VariableId,
};
use crate::plan::Planner;
use crate::plan::nest::{sole, unbraced};
use crate::report::{Diagnostic, Rule};

impl Planner<'_> {
    /// `None` for a site that is no compute construct.
    pub fn open(&mut self, site: usize) -> Option<Opened> {
        let site = self.unit.sites[site].clone();
        let HostAction::Compute(compute) = site.directive.action.clone() else { return None };
        let (mut region, mut body) = self.open_region(&site, *compute);
        let original = body.clone();
        let mentioned = self.facts().free_in(&body);
        self.begin(&body, &[]);
        let deduced: Vec<VariableId> = mentioned.iter().copied().filter(|id| self.has_unspelt_type(*id)).collect();
        region.template_parameters.extend(deduced.iter().map(|id| self.name_type_of(*id)));

        self.shape(&mut body, region.compute.form == Form::Kernels);
        self.unhide(&mut body);
        self.privatise(&mut body, false);
        if self.options.tune {
            self.relax_gang_count(&mut region, &body);
        }
        self.privatise_for_gangs(&mut region, &mut body);
        let unlisted = self.unlisted_reductions(&region, &body);
        region.results.extend(unlisted);
        self.settle_sharing(&mut region, &body);
        self.refuse_unlisted(&region, &body);
        if self.options.tune && matches!(site.directive.ordering.queue, Queue::Synchronous) {
            self.pass_records_by_value(&mut region, &body);
        }
        let preserved = self.preserved(&region, &original);
        let (namer, reasons) = (std::mem::take(&mut self.namer), std::mem::take(&mut self.reasons));
        Some(Opened { last_quote: site.quote.span, site, region, body, original, deduced, preserved, namer, reasons })
    }

    fn open_region(&mut self, site: &Site, mut compute: Compute) -> (Region, Vec<Stmt>) {
        let mut body = unbraced(site.body.clone());
        if let Some(Stmt { kind: StmtKind::Construct { construct, body: inner, .. }, .. }) = sole(&body)
            && let Construct::Teams { sizes, mut privates } = (**construct).clone()
        {
            self.apply_default(&mut privates, inner);
            compute.form = Form::Gangs;
            compute.sizes.gangs = sizes.gangs;
            compute.sizes.lane_limit = sizes.lane_limit.or(compute.sizes.lane_limit);
            compute.privates.append(privates);
            body = unbraced(inner.clone());
        }
        self.make_allocators(&compute.allocators, &mut body);
        let around = std::iter::successors(site.parent, |parent| self.unit.sites[*parent].parent);
        let outer_clauses = around.flat_map(|parent| &self.unit.sites[parent].directive.data);
        let clauses = site.directive.data.iter().chain(outer_clauses).cloned().collect();
        let function = site.function.clone().unwrap_or_default();
        let stem: String = Namer::ascii(&function.name).chars().take(28).collect();
        let stem = stem.trim_end_matches('_').to_owned();
        let name = self.file_namer.fresh(&format!("{stem}_{}", self.sources.origin(site.quote.span).1));
        let region = Region {
            quote: site.quote.clone(),
            function: stem,
            name,
            suffix: "",
            results: results_of(&compute, &site.quote, &body),
            compute,
            clauses,
            own_clauses: site.directive.data.len(),
            own_sizes: combined_sizes(&site.quote, &body),
            prelude: site.prelude.clone(),
            template_parameters: function.template_parameters,
            sharing: IndexMap::new(),
            changed: Variables::new(),
            only_read: self.only_read_beside_tasks(&body),
            in_parts: Variables::new(),
            partly_copied: Variables::new(),
            definitions: IndexMap::new(),
            launcher_locals: Variables::new(),
            overwritten: IndexMap::new(),
        };
        (region, body)
    }

    fn has_unspelt_type(&self, id: VariableId) -> bool {
        let variable = &self.unit.variables[id];
        variable.deduced || matches!(variable.ty.referent(), Type::Unknown | Type::Class | Type::Closure)
    }

    /// Gives the variable's type a name, as a template parameter.
    fn name_type_of(&mut self, id: VariableId) -> (String, String) {
        let name = format!("{}_type", self.name(id).trim_end_matches('_'));
        let variable = &mut self.unit.variables[id];
        if !matches!(&variable.ty, Type::Named { spelling, .. } if *spelling == name) {
            (variable.ty, variable.deduced) = (Type::named(&name, variable.ty.referent().clone()), true);
        }
        self.namer.take(&name);
        (format!("class {name}"), name)
    }

    /// The construct's own private clauses. A firstprivate scalar needs no copy, as a kernel takes it by value.
    fn privatise_for_gangs(&mut self, region: &mut Region, body: &mut Vec<Stmt>) {
        let Privates { private, firstprivate, .. } = region.compute.privates.clone();
        let is_aggregate = |reference: &Reference| {
            let ty = &reference.base.expr.ty;
            !reference.section.is_empty()
                || !(ty.is_arithmetic() || ty.is_pointer() || matches!(ty.plain(), Type::Unknown | Type::Closure))
        };
        let firstprivate = firstprivate.into_iter().filter(is_aggregate).collect();
        let (before, _) = self.copies(&mut Privates { private, firstprivate, ..Privates::default() }, body);
        body.splice(..0, before);
    }

    fn settle_sharing(&self, region: &mut Region, body: &[Stmt]) {
        let facts = self.facts();
        let (usage, flow) = (facts.usage(body), facts.flow(body));
        let reduced = region.compute.privates.reduced();
        let variables: Vec<_> = facts.free_in(body).into_iter().chain(reduced).collect();
        let environment = region.environment();
        region.sharing =
            variables.into_iter().map(|id| (id, facts.sharing(id, &usage, flow.reads(id), &environment))).collect();
        let accesses = facts.accesses(body);
        region.changed = accesses.iter().filter_map(|access| access.changed()).collect();
        self.note_members(region, &accesses);
    }

    fn refuse_unlisted(&mut self, region: &Region, body: &[Stmt]) {
        let environment = region.environment();
        let (usage, mut errors) = (self.facts().usage(body), Vec::new());
        for (id, sharing) in &region.sharing {
            let variable = &self.unit.variables[*id];
            let is_index = usage.of(*id).any(|access| access.place.is_none() && access.usage == Use::Write);
            let is_constant =
                variable.ty.is_const() && matches!(sharing, Sharing::Value) && variable.intent == Default::default();
            if environment.rule_for(variable) == ImplicitRule::Refuse
                && !environment.names(*id, variable)
                && !is_index
                && !is_constant
            {
                let used_at = usage.of(*id).next().and_then(|access| access.place);
                let message =
                    format!("`{}` is in no data clause, and the directive allows no default", variable.host_name);
                let error =
                    Diagnostic::error(Rule::DataClause, used_at.map_or(region.quote.span, |place| place.span), message);
                errors.push(
                    error
                        .with_label(region.quote.span, "in this region")
                        .with_help("name it in a data or private clause"),
                );
            }
        }
        self.diagnostics.extend(errors);
    }
}

fn combined_sizes(quote: &Quote, body: &[Stmt]) -> Vec<String> {
    let Some(Stmt { kind: StmtKind::Construct { construct, quote: own, body }, .. }) = sole(body) else {
        return Vec::new();
    };
    let size = match &**construct {
        _ if own.span != quote.span => return Vec::new(),
        Construct::Loop(schedule) => schedule.sizes.lanes.as_ref(),
        Construct::Parallel { threads, .. } => threads.as_ref(),
        _ => None,
    };
    size.map(|size| size.text.clone()).into_iter().chain(combined_sizes(quote, body)).collect()
}
