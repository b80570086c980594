//! Thread mapping, tiles and reductions; every choice keeps its reason.
//!
//! `docs/architecture.md` lists the passes that a region goes through. A device routine takes those that apply to it.

mod build;
mod frame;
mod groups;
pub mod host;
mod kernel;
mod launcher;
mod loops;
mod nest;
pub mod outline;
mod points;
mod query;
mod regions;
mod routine;
mod storage;
mod takers;
mod tasks;
mod tidy;
mod updates;
mod verify;

use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};

pub use launcher::call::{Argument, LauncherCall, Passing, Preserved};
pub use launcher::geometry::Spread;
pub use query::Setting;
pub use storage::scratch::Owner;

use crate::analysis::{Aliasing, Facts, Overlap, Sharing, Summaries, declared_in, summarise};
use crate::ir::{Expr, Namer, Printer, RoutineId, Stmt, Type, Unit, VariableId};
use crate::report::{Diagnostic, Rule};
use crate::source::{Options, Sources, Span};

/// Everything that is generated for a unit. It exists only if no barrier in it can be missed by part of its group.
#[derive(Debug)]
#[non_exhaustive]
pub struct Plan {
    /// By site; `None` where the directive is no compute construct.
    pub regions: Vec<Option<RegionPlan>>,
    /// The device code of each routine that needs any of its own.
    pub routines: IndexMap<RoutineId, Vec<Stmt>>,
    /// The `__device__` pointer for each global that a routine names, by the global's key.
    pub globals: IndexMap<String, String>,
    pub locks: IndexSet<String>,
    pub settings: IndexSet<Setting>,
    /// A routine that other files can call has an automatic array.
    pub offers_scratch: bool,
    /// Under `--verify`, a call before `main` for each routine that other files may reach.
    pub verified_routines: Vec<String>,
}

#[derive(Debug)]
pub struct RegionPlan {
    pub kernels: Vec<Function>,
    pub launcher: Function,
    pub call: LauncherCall,
    /// What the kernels get for each of the host's variables.
    pub sharing: Vec<(VariableId, Sharing)>,
}

/// A kernel or a launcher.
#[derive(Debug, Default)]
pub struct Function {
    pub name: String,
    /// Why it is as it is, a sentence each.
    pub reasons: Vec<String>,
    /// As declared: `class T`.
    pub template_parameters: Vec<String>,
    /// The most threads that a block of it has.
    pub launch_bounds: Option<i64>,
    pub parameters: Vec<Parameter>,
    /// Tell the compiler what the launcher has found of the parameters, and change no result. They come before the body.
    pub promises: Vec<Stmt>,
    pub body: Vec<Stmt>,
    pub outline: outline::Outline,
}

impl Function {
    /// The name of the device function that holds a kernel's body, where another kernel has the same body.
    pub fn shared_body_name(&self) -> String {
        format!("{}_body", self.name)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub variable: VariableId,
    pub is_restrict: bool,
}

struct Planner<'a> {
    unit: &'a mut Unit,
    sources: &'a Sources,
    options: &'a Options,
    routines: Summaries,
    diagnostics: Vec<Diagnostic>,
    /// Names at namespace scope.
    file_namer: Namer,
    globals: IndexMap<String, String>,
    locks: IndexSet<String>,
    settings: IndexSet<Setting>,
    /// The keys of the globals that regions must map for their callees.
    undeclared_globals: IndexSet<String>,
    /// The bytes that each routine takes for its own automatic arrays.
    routine_scratch: IndexMap<RoutineId, Vec<(storage::scratch::Owner, Expr)>>,

    // The rest belongs to the region or routine in hand.
    namer: Namer,
    reasons: Vec<String>,
    aliasing: Aliasing,
    /// The overlaps that this version of the region may take to be absent.
    assumed: Overlap,
    relied_on_assumption: bool,
    /// What the launcher must also find true for this version to pay; `None` in the version that runs otherwise.
    conditions: Option<Vec<Expr>>,
    frame: frame::Frame,
}

/// Gives no plan after an error.
pub fn plan(unit: &mut Unit, options: &Options, sources: &Sources, diagnostics: &mut Vec<Diagnostic>) -> Option<Plan> {
    let undeclared = host::globals(unit, options).into_iter().filter(|global| global.is_undeclared);
    let mut planner = Planner {
        routines: summarise(unit),
        undeclared_globals: undeclared.map(|global| global.key.to_owned()).collect(),
        unit,
        sources,
        options,
        diagnostics: Vec::new(),
        file_namer: Namer::default(),
        globals: IndexMap::new(),
        locks: IndexSet::new(),
        settings: IndexSet::new(),
        routine_scratch: IndexMap::new(),
        namer: Namer::default(),
        reasons: Vec::new(),
        aliasing: Aliasing::default(),
        assumed: Overlap::Never,
        relied_on_assumption: false,
        conditions: None,
        frame: frame::Frame::default(),
    };
    planner.unit.routines.values().for_each(|routine| planner.file_namer.take(&routine.name));
    let mut routine_ids: Vec<RoutineId> = planner.unit.routines.iter().map(|(id, _)| id).collect();
    if planner.unit.language == crate::source::Language::C {
        // In the user's order, callees mostly come first and need no prototype.
        routine_ids.sort_by_key(|&id| planner.unit.routines[id].span);
    }
    let routines = routine_ids.iter().filter_map(|id| Some((*id, planner.plan_routine(*id)?))).collect();
    let offers_scratch = routine_ids.iter().any(|id| planner.offers_scratch(*id));
    let verified_routines = if options.verify { planner.verified_routines() } else { Vec::new() };
    planner.keep_values_between_regions();
    let regions = planner.plan_regions();

    let Planner { globals, locks, settings, diagnostics: found, .. } = planner;
    let failed = found.iter().any(Diagnostic::is_error);
    // Versions of a region repeat one another's remarks.
    let mut known = HashMap::<_, Vec<usize>>::new();
    for diagnostic in std::mem::take(diagnostics).into_iter().chain(found) {
        let alike = known.entry((diagnostic.span, diagnostic.message.clone())).or_default();
        if !alike.iter().any(|&at| diagnostics[at] == diagnostic) {
            alike.push(diagnostics.len());
            diagnostics.push(diagnostic);
        }
    }
    (!failed).then_some(Plan { regions, routines, globals, locks, settings, offers_scratch, verified_routines })
}

impl Planner<'_> {
    fn facts(&self) -> Facts<'_> {
        Facts { unit: self.unit, routines: &self.routines }
    }

    fn printer(&self) -> Printer<'_> {
        Printer::new(self.unit, self.sources)
    }

    fn name(&self, variable: VariableId) -> &str {
        &self.unit.variables[variable].name
    }

    fn ty(&self, variable: VariableId) -> &Type {
        &self.unit.variables[variable].ty
    }

    fn use_of(&self, variable: VariableId) -> Expr {
        self.unit.use_of(variable)
    }

    /// An expression as a message quotes it.
    fn user_text(&self, expr: &Expr) -> String {
        self.printer().expr(expr)
    }

    fn reason(&mut self, sentence: impl Into<String>) {
        let sentence = sentence.into();
        if !self.reasons.contains(&sentence) {
            self.reasons.push(sentence);
        }
    }

    fn remark(&mut self, rule: Rule, span: Span, message: impl Into<String>) {
        let message = message.into();
        self.reason(message.clone());
        self.diagnostics.push(Diagnostic::remark(rule, span, message));
    }

    /// Starts on a region or a routine, whose names are then out of bounds for new variables.
    fn begin(&mut self, body: &[Stmt], others: &[VariableId]) {
        self.namer = self.file_namer.clone();
        let variables = self.facts().free_in(body).into_iter().chain(declared_in(body)).chain(others.iter().copied());
        for id in variables.collect::<Vec<_>>() {
            self.namer.take(&self.unit.variables[id].name);
        }
        self.reasons.clear();
        (self.assumed, self.relied_on_assumption, self.conditions) = (Overlap::Never, false, None);
    }
}
