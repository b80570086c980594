//! A compute construct, from its statements to its kernels and their launcher.

use indexmap::IndexMap;
use itertools::Itertools;

use super::build::{braced, joined, pure};
use super::capture::Launcher;
use super::independence::Surroundings;
use super::nest::{Nest, sole, unbraced};
use super::{Function, LauncherCall, Planner, Preserved, RegionPlan};
use crate::analysis::{Environment, Overlap, Sharing, Use, Variables};
use crate::ir::{
    BinaryOp, Compute, Construct, DataClause, Expr, Form, ImplicitRule, Privates, Quote, Reduction, Reference, Site,
    Stmt, StmtKind, Type, VariableId,
};
use crate::report::{Diagnostic, Rule};

/// A compute construct while it is planned.
#[derive(Clone)]
pub struct Region {
    pub quote: Quote,
    /// The enclosing function's name, which begins each kernel's.
    pub function: String,
    /// Names its launcher, and its kernel if it has only one.
    pub name: String,
    /// Ends the names of the kernels of this version.
    pub suffix: &'static str,
    pub compute: Compute,
    /// Its own data clauses, then those of the constructs around it.
    pub clauses: Vec<DataClause>,
    own_clauses: usize,
    results: Variables,
    /// The text of each thread count on a combined directive, which the host evaluates.
    pub own_sizes: Vec<String>,
    pub prelude: Vec<Stmt>,
    /// As declaration and use: those of the enclosing templates, then one for each type that cannot be spelt.
    pub template_parameters: Vec<(String, String)>,
    pub sharing: IndexMap<VariableId, Sharing>,
    /// Variables that the region may change.
    pub changed: Variables,
    /// Variables with one definition, from values that are the same all through the region.
    pub definitions: IndexMap<VariableId, Stmt>,
    /// Variables of the launcher's own: the indices of its loops, and data that passes from one kernel to another.
    pub launcher_locals: Variables,
}

impl Region {
    fn environment(&self) -> Environment<'_> {
        let (clauses, results) = (self.clauses.iter().collect(), self.results.clone());
        Environment { compute: &self.compute, clauses, own_clauses: self.own_clauses, results }
    }

    /// Whether all gangs see one copy of the variable.
    pub fn is_memory(&self, id: VariableId) -> bool {
        self.sharing.get(&id).is_some_and(|sharing| !sharing.is_by_value())
    }

    pub fn reductions(&self) -> &[Reduction] {
        &self.compute.privates.reductions
    }
}

/// One way to run a region: its kernels, and the launcher's statements that start them.
struct Version {
    kernels: Vec<Function>,
    launches: Vec<Stmt>,
}

const INSTEAD: &str = "this kernel runs instead when";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tuning {
    Full,
    /// For loops too short for tiles.
    Untiled,
    /// Also right where arrays overlap.
    Safe,
}

impl Version {
    /// This version where `condition` holds, and otherwise `plain`, for which `cause` is the reason.
    fn or(self, condition: Expr, cause: &str, mut plain: Self) -> Self {
        for kernel in plain
            .kernels
            .iter_mut()
            .filter(|kernel| !kernel.reasons.first().is_some_and(|reason| reason.starts_with(INSTEAD)))
        {
            kernel.reasons.insert(0, format!("{INSTEAD} {cause}"));
        }
        let launches = vec![Stmt::new(StmtKind::If { condition, then: self.launches, otherwise: plain.launches })];
        Self { kernels: self.kernels.into_iter().chain(plain.kernels).collect(), launches }
    }
}

impl Planner<'_> {
    pub fn plan_region(&mut self, site: usize, compute: Compute) -> RegionPlan {
        let site = self.unit.sites[site].clone();
        let (mut region, mut body) = self.open_region(&site, compute);
        let original = body.clone();
        let mentioned = self.facts().free_in(&body);
        self.begin(&body, &[]);
        let deduced: Vec<VariableId> = mentioned.iter().copied().filter(|id| self.has_unspelt_type(*id)).collect();
        region.template_parameters.extend(deduced.iter().map(|id| self.name_type_of(*id)));

        self.shape(&mut body, region.compute.form == Form::Kernels);
        self.unhide(&mut body);
        self.privatise(&mut body, false);
        self.privatise_for_gangs(&mut region, &mut body);
        self.settle_sharing(&mut region, &body);
        self.aliasing = self.facts().aliasing(&body, true);
        self.refuse_unlisted(&region, &body);

        let mut launcher = Launcher::default();
        deduced.iter().for_each(|id| self.receive(&region, &mut launcher, *id));
        let tuning = if self.options.tune { Tuning::Full } else { Tuning::Safe };
        let version = self.versions(&region, &mut launcher, &body, tuning, "");

        let stem = self.sources[self.unit.main].path.file_stem().unwrap_or_default().to_string_lossy();
        let stem: String = stem.chars().filter(char::is_ascii_alphanumeric).take(16).collect();
        let name = match self.unit.language.holds_kernels() {
            true => format!("launch_{}", region.name),
            false => format!("launch_{stem}_{}", region.name),
        };
        let (launcher, arguments, sharing) = self.finish_launcher(&region, launcher, &name, version.launches);
        let template_arguments =
            site.function.iter().flat_map(|function| &function.template_parameters).map(|(_, name)| name.clone());
        let preserved = self.preserved(&region, &original);
        let call = LauncherCall { name, template_arguments: template_arguments.collect(), arguments, preserved };
        RegionPlan { kernels: version.kernels, launcher, call, sharing }
    }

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
        let around = std::iter::successors(site.parent, |parent| self.unit.sites[*parent].parent);
        let outer_clauses = around.flat_map(|parent| &self.unit.sites[parent].directive.data);
        let clauses = site.directive.data.iter().chain(outer_clauses).cloned().collect();
        let function = site.function.clone().unwrap_or_default();
        let stem: String = function.name.chars().take(28).collect();
        let stem = stem.trim_end_matches('_').to_owned();
        let name = self.file_namer.fresh(&format!("{stem}_{}", self.sources.line(site.quote.span)));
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
            definitions: IndexMap::new(),
            launcher_locals: Variables::new(),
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
        let (accesses, flow) = (facts.accesses(body), facts.flow(body));
        let reduced = region.reductions().iter().filter_map(|reduction| reduction.reference.variable());
        let variables: Vec<_> = facts.free_in(body).into_iter().chain(reduced).collect();
        let environment = region.environment();
        region.sharing = variables
            .into_iter()
            .map(|id| (id, facts.sharing(id, body, &accesses, flow.reads(id), &environment)))
            .collect();
        region.changed = accesses.iter().filter_map(|access| access.changed()).collect();
    }

    /// For a variable that only a clause names.
    pub fn sharing_of(&self, region: &Region, id: VariableId) -> Sharing {
        region
            .sharing
            .get(&id)
            .cloned()
            .unwrap_or_else(|| self.facts().sharing(id, &[], &[], true, &region.environment()))
    }

    fn refuse_unlisted(&mut self, region: &Region, body: &[Stmt]) {
        let environment = region.environment();
        let accesses = self.facts().accesses(body);
        for (id, sharing) in &region.sharing {
            let variable = &self.unit.variables[*id];
            let is_index = accesses
                .iter()
                .any(|access| access.root == Some(*id) && access.place.is_none() && access.usage == Use::Write);
            let is_constant =
                variable.ty.is_const() && matches!(sharing, Sharing::Value) && variable.intent == Default::default();
            if environment.rule_for(variable) == ImplicitRule::Refuse
                && !environment.names(*id, variable)
                && !is_index
                && !is_constant
            {
                let used_at = accesses.iter().find(|access| access.root == Some(*id)).and_then(|access| access.place);
                let message =
                    format!("`{}` is in no data clause, and the directive allows no default", variable.host_name);
                let error =
                    Diagnostic::error(Rule::DataClause, used_at.map_or(region.quote.span, |place| place.span), message);
                self.diagnostics.push(
                    error
                        .with_label(region.quote.span, "in this region")
                        .with_help("name it in a data or private clause"),
                );
            }
        }
    }

    /// The region at one level of tuning, with the versions that run where that does not apply.
    fn versions(
        &mut self,
        region: &Region,
        launcher: &mut Launcher,
        body: &[Stmt],
        tuning: Tuning,
        suffix: &'static str,
    ) -> Version {
        let (namer, remarks) = (self.namer.clone(), self.diagnostics.len());
        self.assumed = if tuning == Tuning::Safe { Overlap::Never } else { Overlap::Testable };
        (self.relied_on_assumption, self.conditions) = (false, (tuning == Tuning::Full).then(Vec::new));
        let version = self.version(region, launcher, body.to_vec(), suffix);
        if !suffix.is_empty() {
            let mut found = self.diagnostics.split_off(remarks);
            found.retain(|new| !self.diagnostics.iter().any(|known| known.span == new.span && known.rule == new.rule));
            for remark in found.into_iter().unique_by(|remark| remark.rule.id()) {
                self.diagnostics.push(Diagnostic {
                    message: format!("if its arrays lie in one allocation, {}", remark.message),
                    ..remark
                });
            }
        }
        let mut conditions = self.conditions.take().unwrap_or_default();
        let (next, suffix, cause) = match conditions.is_empty() {
            true => (Tuning::Safe, "_overlapping", "arrays that the region names apart share memory"),
            false => (Tuning::Untiled, "_untiled", "the loops are too short for tiles, or the arrays are not separate"),
        };
        conditions.extend(self.relied_on_assumption.then(|| self.are_disjoint(region, launcher, body)));
        let Some(condition) = joined(BinaryOp::And, conditions) else { return version };
        self.namer = launcher.names_taken(self, namer);
        version.or(condition, cause, self.versions(region, launcher, body, next, suffix))
    }

    fn version(
        &mut self,
        region: &Region,
        launcher: &mut Launcher,
        mut body: Vec<Stmt>,
        suffix: &'static str,
    ) -> Version {
        self.own_declarations(&mut body);
        let environment = region.environment();
        let is_implicit = |id: &VariableId| !environment.names(*id, &self.unit.variables[*id]);
        let comes_back =
            |sharing: &Sharing| matches!(sharing, Sharing::Mapped(_) | Sharing::Deduced { map_scalar: true, .. });
        let live: Variables =
            region.sharing.iter().filter(|(_, sharing)| comes_back(sharing)).map(|(id, _)| *id).collect();
        let implicitly_shared =
            live.iter().copied().filter(|id| region.compute.implicit.finds_reductions && is_implicit(id)).collect();
        self.decide_independence(
            &mut body,
            &Surroundings { live, implicitly_shared, reductions: region.reductions().to_vec() },
        );

        let private = region.sharing.iter().filter(|(_, sharing)| matches!(sharing, Sharing::Private));
        let private: Vec<VariableId> = private.map(|(id, _)| *id).collect();
        self.join_nests(&mut body, &Variables::new());
        self.privatise(&mut body, true);
        let free = self.facts().free_in(&body);
        for id in private.into_iter().filter(|id| free.contains(id)) {
            let own = self.shadow(id, self.ty(id).unqualified());
            self.rename(&mut body, id, own);
            body.insert(0, Stmt::declare(own, None));
        }
        self.warn_of_lost_sums(region, &body);

        let mut region = region.clone();
        region.suffix = suffix;
        let steps = self.split(&mut region, launcher, body);
        let mut kernels = Vec::new();
        let launches = self.launch_steps(&region, launcher, steps, true, &mut kernels);
        Version { kernels, launches }
    }

    /// A sum into a scalar that each gang has its own copy of never reaches the host.
    fn warn_of_lost_sums(&mut self, region: &Region, body: &[Stmt]) {
        let Some(nest) = sole(body).and_then(Nest::of) else { return };
        for reduction in &nest.schedule.privates.reductions {
            let is_lost = |id: &VariableId| {
                matches!(region.sharing.get(id), Some(Sharing::Value))
                    && !region.environment().names(*id, &self.unit.variables[*id])
            };
            if let Some(id) = reduction.reference.variable().filter(is_lost) {
                let message = format!(
                    "the loop accumulates into `{}`, which is firstprivate: the host never sees the result",
                    self.name(id)
                );
                let warning = Diagnostic::warning(Rule::DataClause, region.quote.span, message);
                self.diagnostics.push(warning.with_help("name it in a `reduction` clause"));
            }
        }
    }

    /// The launcher's test that no array that the region writes is also used under another name.
    fn are_disjoint(&self, region: &Region, launcher: &Launcher, body: &[Stmt]) -> Expr {
        let accesses = self.facts().accesses(body);
        let is_written =
            |id: &VariableId| accesses.iter().any(|access| access.root == Some(*id) && access.usage.may_change());
        let tested = region.sharing.keys().filter(|id| self.aliasing.testable.contains(id));
        let (written, read): (Vec<VariableId>, Vec<VariableId>) = tested.partition(|id| is_written(id));
        let addresses =
            |ids: &[VariableId]| ids.iter().filter_map(|id| launcher.device_address(self, *id)).collect::<Vec<Expr>>();
        let (written, read) = (addresses(&written), addresses(&read));
        pure("pl::disjoint", [Expr::integer(written.len() as i64), braced(written.into_iter().chain(read))])
    }

    /// What the region's own statements would change if they ran on the host, though the region may not.
    fn preserved(&self, region: &Region, original: &[Stmt]) -> Vec<Preserved> {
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
        let preserve = |id: VariableId| {
            let is_shared =
                matches!(region.sharing.get(&id), Some(Sharing::Mapped(_) | Sharing::Deduced { map_scalar: true, .. }));
            let mut uses = accesses.iter().filter(|access| access.root == Some(id) && access.usage.may_change());
            let listed = references.iter().find(|reference| reference.variable() == Some(id));
            match listed {
                _ if is_shared || self.ty(id).is_const() => None,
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

/// The variables whose reduced or last values go back to the host with no data clause.
fn results_of(compute: &Compute, quote: &Quote, body: &[Stmt]) -> Variables {
    fn visit(stmts: &[Stmt], quote: &Quote, finds_reductions: bool, results: &mut Variables) {
        for stmt in stmts {
            let mut is_outermost = finds_reductions;
            if let StmtKind::Construct { construct, quote: own, .. } = &stmt.kind {
                let is_gang_loop = matches!(&**construct, Construct::Loop(schedule) if schedule.levels.gang.is_some());
                let is_open_loop = matches!(&**construct, Construct::Loop(schedule) if schedule.levels.widest().is_none() && !schedule.is_sequential());
                if let Some(privates) =
                    construct.privates().filter(|_| own.span == quote.span || is_gang_loop || finds_reductions)
                {
                    let reduced = privates.reductions.iter().map(|reduction| &reduction.reference);
                    results.extend(reduced.chain(&privates.lastprivate).filter_map(|reference| reference.variable()));
                }
                is_outermost &= !is_gang_loop && !is_open_loop;
            }
            stmt.parts().1.into_iter().for_each(|inner| visit(inner, quote, is_outermost, results));
        }
    }
    let mut results: Variables =
        compute.privates.reductions.iter().filter_map(|reduction| reduction.reference.variable()).collect();
    visit(body, quote, compute.implicit.finds_reductions, &mut results);
    results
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
