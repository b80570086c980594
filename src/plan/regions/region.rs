//! A compute construct, from its statements to its kernels and their launcher.

use indexmap::IndexMap;
use itertools::Itertools;

use super::versions::Tuning;
use crate::analysis::{Environment, Sharing, Variables};
use crate::ir::{Compute, DataClause, Expr, Form, Namer, Quote, Reduction, Site, Stmt, StmtKind, VariableId};
use crate::plan::launcher::capture::Launcher;
use crate::plan::{LauncherCall, Planner, Preserved, RegionPlan};
use crate::source::{Language, Span};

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
    pub own_clauses: usize,
    pub results: Variables,
    /// The text of each thread count on a combined directive, which the host evaluates.
    pub own_sizes: Vec<String>,
    pub prelude: Vec<Stmt>,
    /// As declaration and use: those of the enclosing templates, then one for each type that cannot be spelt.
    pub template_parameters: Vec<(String, String)>,
    pub sharing: IndexMap<VariableId, Sharing>,
    /// Variables that the region may change.
    pub changed: Variables,
    /// Those whose data it only reads, in a file with tasks that the runtime orders by their accesses.
    pub only_read: Variables,
    /// Objects of which it uses only members that clauses name, so that the rest need not be copied.
    pub in_parts: Variables,
    /// Objects of which clauses copy some members, and it may use others.
    pub partly_copied: Variables,
    /// Variables with one definition, from values that are the same all through the region.
    pub definitions: IndexMap<VariableId, Stmt>,
    /// Variables of the launcher's own: the indices of its loops, and data that passes from one kernel to another.
    pub launcher_locals: Variables,
    /// For a Fortran array that no clause names, the subscripts that the region is sure to write before it reads any.
    pub overwritten: IndexMap<VariableId, Expr>,
}

/// A region whose data rules are settled.
#[derive(Clone)]
pub struct Opened {
    pub site: Site,
    /// The directive of the last region that it stands for.
    pub last_quote: Span,
    pub region: Region,
    pub body: Vec<Stmt>,
    /// Its statements as the user wrote them.
    pub original: Vec<Stmt>,
    /// The variables whose types only the C++ compiler knows.
    pub deduced: Vec<VariableId>,
    pub preserved: Vec<Preserved>,
    pub namer: Namer,
    pub reasons: Vec<String>,
}

impl Region {
    pub fn environment(&self) -> Environment<'_> {
        let (clauses, results) = (self.clauses.iter().collect(), self.results.clone());
        Environment { compute: &self.compute, clauses, own_clauses: self.own_clauses, results }
    }

    /// Takes on the clauses of the region after it. Its loops then run in order, and make their own reductions.
    pub fn absorb(&mut self, other: &Self) {
        self.clauses.splice(self.own_clauses..self.own_clauses, other.clauses[..other.own_clauses].iter().cloned());
        self.own_clauses += other.own_clauses;
        self.results.extend(&other.results);
        self.changed.extend(&other.changed);
        self.only_read.retain(|id| other.only_read.contains(id));
        self.partly_copied.extend(&other.partly_copied);
        self.in_parts.retain(|id| other.in_parts.contains(id));
        let is_new = |line: &&Stmt| {
            let is_same = |known: &Stmt| matches!((&known.kind, &line.kind), (StmtKind::Text(one), StmtKind::Text(other)) if one == other);
            !self.prelude.iter().any(is_same)
        };
        let lines: Vec<_> = other.prelude.iter().filter(is_new).cloned().collect();
        self.prelude.extend(lines);
        self.compute.privates.reductions.clear();
        if self.compute.form == Form::Gangs {
            self.compute.form = Form::OneGang;
        }
    }

    /// Whether all gangs see one copy of the variable.
    pub fn is_memory(&self, id: VariableId) -> bool {
        self.sharing.get(&id).is_some_and(|sharing| !sharing.is_by_value())
    }

    /// Whether what the region leaves in the variable outlives it.
    pub fn gives_back(&self, id: VariableId) -> bool {
        matches!(self.sharing.get(&id), Some(Sharing::Mapped(_) | Sharing::Deduced { map_scalar: true, .. }))
    }

    pub fn reductions(&self) -> &[Reduction] {
        &self.compute.privates.reductions
    }
}

impl Planner<'_> {
    /// Gives a plan for each site. Regions that merge leave one site.
    pub fn plan_regions(&mut self) -> Vec<Option<RegionPlan>> {
        if self.options.tune {
            self.drop_dead_transfers_around_regions();
        }
        let (mut plans, mut absorbed) = (Vec::new(), Vec::new());
        let mut ahead = None;
        while plans.len() < self.unit.sites.len() {
            let at = plans.len();
            let Some(mut opened) = ahead.take().or_else(|| self.open(at)) else {
                plans.push(None);
                continue;
            };
            let count = self.absorb_neighbours(&mut opened, at, &mut ahead);
            plans.push(Some(self.plan_region(at, opened)));
            plans.extend((0..count).map(|_| None));
            absorbed.extend((1..=count).map(|later| at + later));
        }
        self.forget_sites(&absorbed, plans)
    }

    /// Makes it the region in hand.
    pub fn resume(&mut self, opened: &Opened) {
        (self.namer, self.reasons) = (opened.namer.clone(), opened.reasons.clone());
        self.aliasing = self.facts().aliasing(&opened.body, true);
    }

    fn plan_region(&mut self, at: usize, mut opened: Opened) -> RegionPlan {
        self.resume(&opened);
        if self.options.tune {
            self.drop_dead_transfers(&mut opened);
        }
        let Opened { site, region, body, original, deduced, preserved, .. } = opened;
        let mut launcher = Launcher::default();
        deduced.iter().for_each(|id| self.receive(&region, &mut launcher, *id));
        self.map_callee_globals(&mut launcher, &body);
        let tuning = if self.options.tune { Tuning::Full } else { Tuning::Safe };
        let mut version = self.versions(&region, &mut launcher, &body, tuning, "");
        if self.options.verify {
            version.launches.splice(..0, self.verification(&region, &mut launcher, &original));
        }

        let name = self.launcher_name(&region);
        let (launcher, arguments, sharing) = self.finish_launcher(&region, launcher, &name, version.launches);
        let template_arguments =
            site.function.iter().flat_map(|function| &function.template_parameters).map(|(_, name)| name.clone());
        let call = LauncherCall { name, template_arguments: template_arguments.collect(), arguments, preserved };
        self.unit.sites[at] = site;
        RegionPlan { kernels: version.kernels, launcher, call, sharing }
    }

    /// The linker sees the launchers of C and Fortran, so their names hold their file's.
    fn launcher_name(&self, region: &Region) -> String {
        let stem = self.sources[self.unit.main].path.file_stem().unwrap_or_default().to_string_lossy();
        let stem = stem.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).join("_");
        match self.unit.language {
            Language::Fortran if stem.eq_ignore_ascii_case(&region.function) => {
                format!("launch_{}", region.name).to_lowercase()
            }
            // Fortran has 63 characters for a name, and binds it in lower case. Files differ most at their ends.
            Language::Fortran => {
                let excess = format!("launch_{stem}_{}", region.name).len().saturating_sub(63).min(stem.len());
                format!("launch_{}_{}", stem[excess..].trim_start_matches('_'), region.name).to_lowercase()
            }
            Language::C if stem != region.function => format!("launch_{stem}_{}", region.name),
            _ => format!("launch_{}", region.name),
        }
    }

    /// For a variable that only a clause names.
    pub fn sharing_of(&self, region: &Region, id: VariableId) -> Sharing {
        region
            .sharing
            .get(&id)
            .cloned()
            .unwrap_or_else(|| self.facts().sharing(id, &self.facts().usage(&[]), true, &region.environment()))
    }
}
