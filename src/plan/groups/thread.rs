//! Code that each thread runs for itself, alone or in an OpenMP team.

use super::stream::{Hazard, Stream};
use crate::analysis::Reach;
use crate::ir::{Axis, BinaryOp, Construct, Expr, Group, Namer, Quote, Stmt, StmtKind, Storage, Type, any_expr};
use crate::plan::Planner;
use crate::plan::build::{auto, barrier, block, collective, compare, pure, run, scoped, thread_index};
use crate::plan::nest::Nest;
use crate::plan::query::{Team, is_query};
use crate::plan::takers::Takers;
use crate::plan::updates::reduction::Accumulator;
use crate::report::{Diagnostic, Rule};

impl Team {
    fn barrier(self) -> Option<Stmt> {
        match self {
            Self::Alone => None,
            Self::WholeBlock => Some(barrier(Group::Block)),
            Self::Dynamic => Some(run("pl::Team().sync", [])),
        }
    }

    /// A call of one of our functions that every thread of the team makes.
    fn call(self, name: &str, arguments: Vec<Expr>) -> Stmt {
        let with = |group: &str| [vec![Expr::literal(group)], arguments.clone()].concat();
        match self {
            Self::WholeBlock => Stmt::evaluate(collective(name, Group::Block, with("pl::Block()"))),
            _ => run(name, with("pl::Team()")),
        }
    }
}

impl Planner<'_> {
    /// Whether [`Self::lower_as_thread`] would change the statement.
    pub fn needs_lowering(&self, stmt: &Stmt) -> bool {
        any_expr([stmt], is_query)
            || stmt.any(&|inner| {
                inner.construct().is_some()
                    || self.facts().is_automatic_array(inner)
                    || self.is_too_large_for_stack(inner)
            })
    }

    pub fn lower_as_thread(&mut self, stmts: Vec<Stmt>, team: Team) -> Vec<Stmt> {
        stmts.into_iter().flat_map(|stmt| self.thread_statement(stmt, team)).collect()
    }

    fn thread_statement(&mut self, mut stmt: Stmt, team: Team) -> Vec<Stmt> {
        if self.frame.has_lanes && stmt.parts().0.iter().any(|expr| self.facts().level_called(expr).is_some()) {
            let error = Diagnostic::error(
                Rule::Directive,
                stmt.span,
                "one thread calls a routine that shares its work among many",
            );
            self.diagnostics
                .push(error.with_help("call it outside any vector loop or parallel region, or make it `routine seq`"));
        }
        if let StmtKind::Declare { variable, .. } = stmt.kind
            && !self.facts().declares_alias(&stmt)
            && self.unit.variables[variable].storage != Storage::Shared
        {
            self.frame.registers.insert(variable);
        }
        if !self.needs_lowering(&stmt) && !self.is_collective(&stmt) {
            return vec![stmt];
        }
        if let Some(declarations) = self.declare_in_scratch(&stmt) {
            return declarations;
        }
        if let Some(nest) = Nest::of(&stmt) {
            return self.team_loop(nest, team);
        }
        stmt.verbatim &= stmt.parts().1.is_empty();
        self.answer_queries(&mut stmt, team);
        if let StmtKind::Construct { construct, quote, body } = stmt.kind {
            return self.thread_construct(*construct, &quote, body, team);
        }
        for body in stmt.parts_mut().1 {
            *body = self.lower_as_thread(std::mem::take(body), team);
        }
        vec![stmt]
    }

    fn thread_construct(&mut self, mut construct: Construct, quote: &Quote, body: Vec<Stmt>, team: Team) -> Vec<Stmt> {
        construct.exprs_mut().into_iter().for_each(|expr| _ = expr.rewrite(&mut |inner| self.answer(inner, team)));
        let inner_team = if matches!(construct, Construct::Parallel { .. }) { Team::Alone } else { team };
        let mut body = self.lower_as_thread(body, inner_team);
        let lowered = match construct {
            Construct::Atomic(atomic) => {
                let target = self.atomic_target(&atomic, &body);
                let is_own = |target: &Expr| {
                    let last = self.facts().expr_accesses(target).pop();
                    last.is_some_and(|access| {
                        access.reach == Reach::Own
                            && access.root.is_some_and(|root| self.frame.registers.contains(&root))
                    })
                };
                if !target.as_ref().is_some_and(is_own) {
                    return self.lower_atomic(&atomic, quote, body);
                }
                body
            }
            Construct::Barrier => team.barrier().into_iter().collect(),
            Construct::Flush => vec![run("__threadfence", [])],
            Construct::Critical { name } => {
                let lock =
                    Namer::legal(&format!("pl_critical_{}", name.unwrap_or_default())).trim_end_matches('_').to_owned();
                self.locks.insert(lock.clone());
                let mut held = Vec::new();
                self.define(&mut held, "held", auto().constant(), pure("pl::Locked", [Expr::literal(lock)]));
                vec![block([held, scoped(body)].concat())]
            }
            Construct::Single { thread, wait, copyprivate, .. } => {
                if team != Team::Alone || thread.is_some() {
                    let chosen = thread.map_or_else(|| Expr::integer(0), |thread| *thread.expr);
                    let rank = if team == Team::WholeBlock { team.rank().cast(Type::INT) } else { team.rank() };
                    body = vec![Stmt::when(compare(rank, BinaryOp::Equal, chosen), body)];
                }
                let copies = copyprivate
                    .iter()
                    .filter(|_| team != Team::Alone)
                    .map(|each| self.span((*each.base.expr).clone(), &each.section));
                let copies: Vec<_> = copies.map(|span| team.call("pl::copy_from_first", vec![span])).collect();
                [scoped(body), copies, team.barrier().filter(|_| wait).into_iter().collect()].concat()
            }
            _ => scoped(body),
        };
        let quoted = (!quote.text.is_empty()).then(|| Stmt::comment(&quote.text));
        quoted.into_iter().chain(lowered).collect()
    }

    /// A loop that shares out the threads of the team that meets it.
    fn team_loop(&mut self, mut nest: Nest, team: Team) -> Vec<Stmt> {
        if team == Team::Alone && nest.schedule.levels.gang.is_none() {
            return self.lower_as_thread(nest.into_sequential(), team);
        }
        self.note_shared(&nest, Group::Lanes);
        for counted in &mut nest.loops {
            for bound in [&mut counted.first, &mut counted.limit, &mut counted.step] {
                bound.rewrite(&mut |inner| self.answer(inner, team));
            }
        }
        let fence = team.barrier().filter(|_| self.reads_what_it_gives_back(&nest));
        let reductions =
            if team == Team::Alone { Vec::new() } else { std::mem::take(&mut nest.schedule.privates.reductions) };
        let (mut outside, accumulators) = self.accumulate_privately(&reductions, &mut nest);
        let mut stmts = self.lower_as_thread(std::mem::take(&mut nest.before), team);
        stmts.extend(fence);
        let flat = self.flatten(&nest.loops, &nest.body);
        let body = self.lower_as_thread(nest.body.clone(), team);
        let threads = (team != Team::Alone).then(|| Takers { me: team.rank(), all: team.size() });
        stmts.extend(self.shared_loops(&nest, flat, threads, body));
        stmts.extend(self.lower_as_thread(nest.after.clone(), team));
        stmts.extend(self.combine_for_team(&accumulators, team));
        outside.extend(scoped(stmts));
        let end = team.barrier().filter(|_| !nest.schedule.nowait);
        nest.quoted().into_iter().chain(scoped(outside)).chain(end).collect()
    }

    fn combine_for_team(&self, accumulators: &[(Accumulator, Expr)], team: Team) -> Vec<Stmt> {
        let combine = |(accumulator, original): &(Accumulator, Expr)| {
            team.call(
                "pl::reduce_into",
                vec![accumulator.operator.clone(), original.clone(), accumulator.copy.copy_span(self)],
            )
        };
        accumulators.iter().map(combine).collect()
    }

    /// `omp parallel`, met by a gang.
    pub fn start_team(&mut self, stmt: Stmt, stream: &mut Stream) {
        let StmtKind::Construct { construct, quote, mut body } = stmt.kind else { return };
        let Construct::Parallel { threads, condition, privates } = *construct else { return };
        let threads = threads.filter(|_| !self.frame.team_fills_block).map(|threads| *threads.expr);
        let team = if threads.is_none() && condition.is_none() { Team::WholeBlock } else { Team::Dynamic };
        self.reason(match team {
            Team::WholeBlock => "the threads of a parallel region are those of the block",
            _ => "a parallel region takes the first threads of the block, as many as it asks for",
        });
        let mut size = threads.unwrap_or_else(|| Team::WholeBlock.size());
        if let Some(condition) = condition {
            size = Expr::conditional(*condition.expr, size, Expr::integer(1));
        }
        self.evaluate_for_group(&mut size, stream);
        let resize = |size: Expr| Stmt::evaluate(collective("pl::Team::resize", Group::Block, [size]));
        let is_tracked = team == Team::Dynamic || self.frame.keeps_team;

        stream.stmts.extend((!quote.text.is_empty()).then(|| Stmt::comment(&quote.text)));
        if is_tracked {
            stream.stmts.push(resize(size))
        } else {
            stream.before_writing()
        }
        let (mut outside, accumulators) = self.accumulators_for(&privates.reductions, &mut [&mut body]);
        body.splice(..0, accumulators.iter().flat_map(|(accumulator, _)| accumulator.setup.clone()));
        let mut body = self.lower_as_thread(body, team);
        body.extend(self.combine_for_team(&accumulators, team));
        match team {
            Team::Dynamic => outside
                .push(Stmt::when(compare(thread_index(Axis::X).cast(Type::INT), BinaryOp::Less, team.size()), body)),
            _ => outside.extend(scoped(body)),
        }
        stream.stmts.extend(scoped(outside));
        stream.stmts.extend(is_tracked.then(|| resize(Expr::integer(1))));
        stream.hazard = if is_tracked { Hazard::default() } else { Hazard::BOTH };
    }
}
