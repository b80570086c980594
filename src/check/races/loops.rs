//! The loops that a program declares parallel, and the variables that their iterations share.

use crate::analysis::{Facts, Variables, declared_in};
use crate::check::sample::takes_lock;
use crate::ir::{
    Compute, Construct, Form, Independence, Levels, Loop, Operand, Privates, Quote, Reference, Schedule, Sizes, Stmt,
    StmtKind, VariableId,
};
use crate::source::Language;

pub struct ParallelLoop<'a> {
    pub quote: &'a Quote,
    pub schedule: &'a Schedule,
    /// The statement of `counted`.
    pub stmt: &'a Stmt,
    pub counted: &'a Loop,
    /// Each iteration, or each gang or thread that takes iterations, has its own.
    pub own: Variables,
    /// Only gangs share it out, and each has a copy of the scalars that come by value.
    pub is_for_gangs: bool,
    /// Every compiler runs it in parallel; an inner loop that names no level may be left in order.
    pub is_surely_parallel: bool,
}

impl ParallelLoop<'_> {
    /// Whether no clause names a level or says `independent`.
    pub fn is_left_open(&self) -> bool {
        self.schedule.independence == Independence::Implied && self.schedule.levels.widest().is_none()
    }

    pub fn is_do_concurrent(&self) -> bool {
        !self.quote.text.contains(['$', '#'])
    }
}

/// What lies around a statement.
#[derive(Clone, Default)]
pub struct Scope {
    /// Each gang has its own.
    of_gang: Variables,
    /// The same for each thread, in a team that `parallel` started.
    of_thread: Option<Variables>,
    reduced: Variables,
    is_in_loop: bool,
    /// A loop that does not say `independent` is left to a proof.
    needs_assertion: bool,
    has_one_gang: bool,
    has_one_lane: bool,
}

fn is_one(size: Option<&Operand>) -> bool {
    size.is_some_and(|size| size.expr.as_integer() == Some(1))
}

fn copied_by(privates: &Privates) -> impl Iterator<Item = VariableId> {
    let Privates { private, firstprivate, lastprivate, linear, reductions, .. } = privates;
    let others = linear.iter().map(|(reference, _)| reference).chain(reductions.iter().map(|each| &each.reference));
    let references = [private, firstprivate, lastprivate].into_iter().flatten().chain(others);
    references.filter_map(|reference: &Reference| reference.base.expr.root())
}

impl Scope {
    pub fn of_region(compute: &Compute, body: &[Stmt]) -> Self {
        let needs_assertion = compute.form == Form::Kernels;
        let mut scope = Self { of_gang: declared_in(body).into_iter().collect(), needs_assertion, ..Self::default() };
        scope.enter_gangs(&compute.sizes, &compute.privates);
        scope.has_one_gang |= matches!(compute.form, Form::OneGang | Form::Serial);
        scope.has_one_lane |= compute.form == Form::Serial;
        scope
    }

    /// Its caller may be any gang or thread, so all that it has may be that one's own.
    pub fn of_routine(parameters: &[VariableId], body: &[Stmt]) -> Self {
        let own: Variables = declared_in(body).into_iter().chain(parameters.iter().copied()).collect();
        Self { of_gang: own.clone(), of_thread: Some(own), is_in_loop: true, ..Self::default() }
    }

    fn enter_gangs(&mut self, sizes: &Sizes, privates: &Privates) {
        self.has_one_gang = sizes.gangs.len() == 1 && is_one(sizes.gangs.first());
        self.has_one_lane |= is_one(sizes.lanes.as_ref()) || is_one(sizes.lane_limit.as_ref());
        self.enter(privates);
    }

    fn enter(&mut self, privates: &Privates) {
        self.of_gang.extend(copied_by(privates));
        self.of_thread.iter_mut().for_each(|own| own.extend(copied_by(privates)));
        self.reduced.extend(privates.reductions.iter().filter_map(|each| each.reference.base.expr.root()));
    }

    pub fn loops<'a>(&self, facts: Facts, stmts: &'a [Stmt], found: &mut Vec<ParallelLoop<'a>>) {
        for stmt in stmts {
            let StmtKind::Construct { construct, quote, body } = &stmt.kind else {
                stmt.parts().1.into_iter().for_each(|body| self.loops(facts, body, found));
                continue;
            };
            let mut inside = self.clone();
            match &**construct {
                // Which variables are shared is then not followed.
                _ if construct.privates().is_some_and(|privates| privates.default.is_some()) => continue,
                Construct::Teams { sizes, privates } => inside.enter_gangs(sizes, privates),
                Construct::Parallel { threads, .. } => {
                    inside.of_thread = Some(declared_in(body).into_iter().collect());
                    inside.has_one_lane |= is_one(threads.as_ref());
                }
                Construct::Loop(schedule) => {
                    found.extend(self.declared_by(facts, schedule, quote, body));
                    inside.is_in_loop |= !schedule.is_sequential();
                }
                _ => {}
            }
            construct.privates().into_iter().for_each(|privates| inside.enter(privates));
            inside.loops(facts, body, found);
        }
    }

    fn declares_parallel(&self, schedule: &Schedule) -> bool {
        let Levels { gang, worker, vector } = schedule.levels;
        let is_declared = schedule.independence == Independence::Asserted
            || schedule.independence == Independence::Implied && !self.needs_assertion;
        let has_one_lane = self.has_one_lane
            || is_one(schedule.sizes.lanes.as_ref())
            || schedule.condition.is_some()
            || schedule.workshare && self.of_thread.is_none();
        let is_open = schedule.levels.widest().is_none();
        is_declared
            && ((gang.is_some() || is_open) && !self.has_one_gang || (worker || vector || is_open) && !has_one_lane)
    }

    /// Each of the loops that one directive governs.
    fn declared_by<'a>(
        &self,
        facts: Facts,
        schedule: &'a Schedule,
        quote: &'a Quote,
        body: &'a [Stmt],
    ) -> Vec<ParallelLoop<'a>> {
        if quote.text.is_empty() || !self.declares_parallel(schedule) || takes_lock(body) {
            return Vec::new();
        }
        let Levels { gang, worker, vector } = schedule.levels;
        let is_open = schedule.levels.widest().is_none();
        let is_for_gangs = !worker && !vector && (gang.is_some() || !self.is_in_loop && self.of_thread.is_none());
        let mut own: Variables = copied_by(&schedule.privates).chain(declared_in(body)).collect();
        own.extend(self.of_gang.iter().filter(|_| is_for_gangs));
        own.extend(self.of_thread.iter().flatten().filter(|_| schedule.workshare || is_open));
        // OpenACC's compilers carry a reduction into the loops inside its construct.
        own.extend(self.reduced.iter().filter(|_| !schedule.shares_scalars));
        own.extend(private_indices(facts, schedule, body));
        let is_surely_parallel = !is_open || !self.is_in_loop && !self.has_one_gang;
        let describe = |(stmt, counted)| ParallelLoop {
            quote,
            schedule,
            stmt,
            counted,
            own: own.clone(),
            is_for_gangs,
            is_surely_parallel,
        };
        governed(schedule, body).map(describe).collect()
    }
}

fn governed<'a>(schedule: &Schedule, body: &'a [Stmt]) -> impl Iterator<Item = (&'a Stmt, &'a Loop)> + use<'a> {
    fn first_loop(stmts: &[Stmt]) -> Option<(&Stmt, &Loop)> {
        stmts.iter().find_map(|stmt| match &stmt.kind {
            StmtKind::Loop(counted) => Some((stmt, &**counted)),
            StmtKind::Block(inner) => first_loop(inner),
            _ => None,
        })
    }
    std::iter::successors(first_loop(body), |(_, outer)| first_loop(&outer.body)).take(schedule.collapsed + 1)
}

/// In OpenMP's C and C++, only a directive makes an index private.
fn private_indices(facts: Facts, schedule: &Schedule, body: &[Stmt]) -> Vec<VariableId> {
    let are_all = !schedule.shares_scalars || facts.unit.language == Language::Fortran;
    let mut indices: Vec<_> = governed(schedule, body).map(|(_, counted)| counted.index).collect();
    for stmt in body {
        stmt.walk(&mut |inner| match &inner.kind {
            StmtKind::Loop(counted) if are_all => indices.push(counted.index),
            StmtKind::Construct { construct, body, .. } if let Construct::Loop(schedule) = &**construct => {
                indices.extend(governed(schedule, body).map(|(_, counted)| counted.index));
            }
            _ => {}
        });
    }
    indices
}
