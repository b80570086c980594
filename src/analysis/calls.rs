//! What each device routine does, as its callers need to know it.

use std::collections::{BTreeSet, HashMap};

use la_arena::ArenaMap;

use super::access::{Access, Reach};
use super::{Facts, Use, Variables, declared_in};
use crate::ir::{
    Callee, Construct, Expr, ExprKind, Layout, Level, Needs, Routine, RoutineId, Stmt, StmtKind, Storage, Type, Unit,
};

pub type Summaries = ArenaMap<RoutineId, Summary>;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// For each parameter, whether the caller's data may be written through it.
    written: Vec<bool>,
    /// For each parameter, whether its value on entry may be read, or may be there still on return.
    kept: Vec<bool>,
    /// It writes a global, a member or memory that cannot be named, or does I/O.
    pub writes_elsewhere: bool,
    pub reads_elsewhere: bool,
    pub traits: Traits,
}

/// What code needs of the kernel that runs it, through calls too.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traits {
    /// The widest level that it shares work over by name; `None` when any one thread can run it.
    pub level: Option<Level>,
    /// It can tell how many gangs there are, or which is its own.
    pub observes_gangs: bool,
    /// The same for the threads of an OpenMP team.
    pub observes_team: bool,
    /// A routine that it calls does so.
    pub calls_observer: bool,
    pub calls_automatic_arrays: bool,
    pub calls_other_files: bool,
    /// In a routine that it calls, every gang reads what a gang loop wrote, and gangs cannot wait for one another.
    pub needs_one_gang: bool,
}

impl Traits {
    pub fn needs(self) -> Needs {
        let Self { level, observes_gangs, observes_team, needs_one_gang, .. } = self;
        Needs { level, observes_gangs, observes_team, needs_one_gang }
    }

    fn in_other_file(Needs { level, observes_gangs, observes_team, needs_one_gang }: Needs) -> Self {
        let traits = Self { level, observes_gangs, observes_team, needs_one_gang, ..Self::default() };
        Self { calls_observer: observes_team, calls_other_files: true, ..traits }
    }
}

impl Summary {
    pub fn keeps_parameter(&self, position: usize) -> bool {
        self.kept.get(position).copied().unwrap_or(false)
    }

    pub fn writes_parameter(&self, position: usize) -> bool {
        self.written.get(position).copied().unwrap_or(false)
    }
}

/// Summaries only grow, so repeating until nothing changes settles recursion.
pub fn summarise(unit: &Unit) -> Summaries {
    let mut summaries: Summaries = unit.routines.iter().map(|(id, _)| (id, Summary::default())).collect();
    let mut callers = HashMap::<RoutineId, Vec<RoutineId>>::new();
    for (id, routine) in unit.routines.iter() {
        for callee in super::callees_in(routine.body.as_deref().unwrap_or_default()) {
            callers.entry(callee).or_default().push(id);
        }
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        // Callers are redone at once, or a chain of calls would take a pass over all routines for each link.
        let mut pending: BTreeSet<RoutineId> = unit.routines.iter().map(|(id, _)| id).collect();
        while !pending.is_empty() {
            for id in std::mem::take(&mut pending) {
                let summary = Facts { unit, routines: &summaries }.summary_of(&unit.routines[id]);
                if summary != summaries[id] {
                    (summaries[id], changed) = (summary, true);
                    pending.extend(callers.get(&id).into_iter().flatten());
                }
            }
        }
    }
    summaries
}

/// The user's routines that a call may reach.
pub fn callees(expr: &Expr) -> &[RoutineId] {
    match &expr.kind {
        ExprKind::Call { callee: Callee::Routine(id), .. } => std::slice::from_ref(id),
        ExprKind::Call { callee: Callee::Overloaded { candidates, .. }, .. } => candidates,
        _ => &[],
    }
}

/// Whether it calls an object of unknown type in a shared header, and so may reach more than this file's candidates.
pub fn is_open_call(unit: &Unit, expr: &Expr) -> bool {
    let ExprKind::Call { callee: Callee::Overloaded { function, .. }, .. } = &expr.kind else { return false };
    let object = if let ExprKind::Member { object, .. } = &function.kind { object } else { function };
    unit.shares_headers && expr.span.file != unit.main && object.root().is_some() && *object.ty.plain() == Type::Unknown
}

/// Whether the statement is a loop construct that names `gang`, or leaves its level open.
pub fn is_gang_loop(stmt: &Stmt) -> bool {
    let StmtKind::Construct { construct, quote, .. } = &stmt.kind else { return false };
    let Construct::Loop(schedule) = &**construct else { return false };
    let is_open = schedule.levels.widest().is_none() && !schedule.workshare && !quote.text.is_empty();
    schedule.levels.gang.is_some() || is_open && !schedule.is_sequential()
}

/// The name in a call of the device library.
pub fn library_name(expr: &Expr) -> Option<&str> {
    if let ExprKind::Call { callee: Callee::Library { name, .. }, .. } = &expr.kind { Some(name) } else { None }
}

impl Facts<'_> {
    fn summary_of(&self, routine: &Routine) -> Summary {
        let variables = &self.unit.variables;
        let declared_level = routine.level.filter(|level| *level != Level::Seq);
        let Some(body) = &routine.body else {
            let written = routine.parameters.iter().map(|id| {
                let ty = &variables[*id].ty;
                ty.element()
                    .map_or(ty.is_reference() && !ty.is_const(), |element| !element.is_const() || element.is_pointer())
            });
            let needs = routine.link.as_ref().and_then(|link| link.needs);
            let traits = Traits::in_other_file(needs.unwrap_or(Needs { level: declared_level, ..Needs::default() }));
            let kept = vec![true; routine.parameters.len()];
            return Summary { written: written.collect(), kept, writes_elsewhere: true, reads_elsewhere: true, traits };
        };

        let flow = self.flow(body);
        let kept = routine.parameters.iter().map(|id| flow.reads(*id) || !flow.set.contains(id)).collect();
        let mut summary = Summary { written: vec![false; routine.parameters.len()], kept, ..Summary::default() };
        let locals = declared_in(body);
        for access in self.accesses(body).into_iter().filter(|access| access.usage != Use::Inquire) {
            let changes = access.usage.may_change();
            match access.root.map(|root| (root, routine.parameters.iter().position(|id| *id == root))) {
                Some((root, Some(position))) => {
                    let ty = &variables[root].ty;
                    summary.written[position] |=
                        changes && (access.reach != Reach::Own || ty.is_reference() || ty.is_array());
                }
                Some((root, None)) if locals.contains(&root) => {}
                Some((root, None)) if variables[root].ty.is_const() && access.reach == Reach::Own => {}
                _ => {
                    summary.writes_elsewhere |= changes;
                    summary.reads_elsewhere = true;
                }
            }
        }

        let mut traits = self.traits(body);
        let has_loop = body.iter().any(|stmt| stmt.any(&|inner| matches!(inner.construct(), Some(Construct::Loop(_)))));
        // Callers in other files know only the directive, so it decides how every caller enters.
        if has_loop || traits.level.is_some() || routine.link.is_some() {
            traits.level = if routine.level.is_some() { declared_level } else { traits.level };
        }
        traits.calls_observer |= traits.observes_team;
        traits.needs_one_gang |=
            traits.level == Some(Level::Gang) && self.reads_after_gang_loop(body, &mut Variables::new());
        traits.calls_automatic_arrays |= body.iter().any(|stmt| stmt.any(&|inner| self.is_automatic_array(inner)));
        Summary { traits, ..summary }
    }

    /// Whether code outside gang loops reads an element of an array that an earlier one has written.
    fn reads_after_gang_loop(&self, stmts: &[Stmt], written: &mut Variables) -> bool {
        let array_of = |access: &Access| access.root.filter(|_| access.whole().is_none());
        stmts.iter().any(|stmt| {
            if is_gang_loop(stmt) {
                let accesses = self.accesses(std::slice::from_ref(stmt));
                let writes = accesses.iter().filter(|access| matches!(access.usage, Use::Write | Use::Update));
                written.extend(writes.filter_map(array_of));
                return false;
            }
            let accesses = self.own_accesses(stmt);
            let mut read = accesses.iter().filter(|access| access.usage == Use::Read).filter_map(array_of);
            read.any(|id| written.contains(&id))
                || stmt.parts().1.into_iter().any(|body| self.reads_after_gang_loop(body, written))
        })
    }

    /// Whether the statement declares an array whose size is known only at run time.
    pub fn is_automatic_array(&self, stmt: &Stmt) -> bool {
        let StmtKind::Declare { variable, initial: None } = stmt.kind else { return false };
        let variable = &self.unit.variables[variable];
        variable.storage != Storage::Shared
            && variable.ty.is_array()
            && match variable.ty.shape() {
                Some(shape) => {
                    shape.layout != Layout::Fixed && shape.dimensions.iter().all(|each| each.upper.is_some())
                }
                None => variable.ty.is_variably_modified(),
            }
    }

    pub fn traits(&self, stmts: &[Stmt]) -> Traits {
        let mut traits = Traits::default();
        for stmt in stmts {
            stmt.walk(&mut |inner| match inner.construct() {
                Some(Construct::Loop(schedule)) if schedule.workshare => traits.observes_team = true,
                Some(Construct::Loop(schedule)) => traits.level = traits.level.max(schedule.levels.widest()),
                Some(Construct::Parallel { .. }) => traits.level = traits.level.max(Some(Level::Vector)),
                Some(Construct::Barrier | Construct::Single { .. } | Construct::Sections { .. }) => {
                    traits.observes_team = true
                }
                _ => {}
            });
            stmt.walk_exprs(&mut |expr| self.add_call(&mut traits, expr));
        }
        traits
    }

    /// The widest level of a routine that the expression calls.
    pub fn level_called(&self, expr: &Expr) -> Option<Level> {
        let mut traits = Traits::default();
        expr.walk(&mut |inner| self.add_call(&mut traits, inner));
        traits.level
    }

    fn add_call(&self, traits: &mut Traits, expr: &Expr) {
        match library_name(expr) {
            Some("omp_get_team_num" | "omp_get_num_teams" | "__pgi_gangidx") => traits.observes_gangs = true,
            Some(name) if TEAM_QUERIES.contains(&name) => traits.observes_team = true,
            _ => {}
        }
        traits.calls_other_files |= is_open_call(self.unit, expr);
        for callee in callees(expr).iter().map(|id| self.routines[*id].traits) {
            traits.level = traits.level.max(callee.level);
            traits.observes_gangs |= callee.observes_gangs;
            traits.observes_team |= callee.observes_team;
            traits.calls_observer |= callee.calls_observer;
            traits.calls_automatic_arrays |= callee.calls_automatic_arrays;
            traits.calls_other_files |= callee.calls_other_files;
            traits.needs_one_gang |= callee.needs_one_gang;
        }
    }
}

const TEAM_QUERIES: [&str; 11] = [
    "omp_get_thread_num",
    "omp_get_num_threads",
    "omp_get_max_threads",
    "omp_get_thread_limit",
    "omp_get_teams_thread_limit",
    "omp_in_parallel",
    "omp_get_level",
    "omp_get_active_level",
    "omp_get_team_size",
    "omp_get_ancestor_thread_num",
    "__pgi_vectoridx",
];
