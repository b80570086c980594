//! Parallel loops in code that a gang or a worker runs as one.

use super::Planner;
use super::build::{
    add, assign, auto, barrier, builtin, collective, compare, group_object, method, multiply, pure, scoped,
    thread_index,
};
use super::gang::{Frame, Hazard, Stream};
use super::nest::Nest;
use super::query::Team;
use super::reduction::Accumulator;
use crate::analysis::{Access, Reach};
use crate::ir::{
    Axis, BinaryOp, Builtin, Construct, Expr, Group, Loop, Operand, Privates, Reduction, Stmt, StmtKind, Type,
    VariableId,
};

/// Who takes iterations: taker number `me` of `all`.
#[derive(Clone)]
pub struct Takers {
    pub me: Expr,
    pub all: Expr,
}

impl Takers {
    pub fn threads(axis: Axis) -> Self {
        Self { me: thread_index(axis), all: builtin(Builtin::BlockDim, axis) }
    }

    pub fn blocks(axis: Axis) -> Self {
        Self { me: builtin(Builtin::BlockIdx, axis), all: builtin(Builtin::GridDim, axis) }
    }

    /// Each of these takers made up of the `inner` ones.
    pub fn of(self, inner: Self) -> Self {
        Self { me: add(multiply(self.me, inner.all.clone()), inner.me), all: multiply(self.all, inner.all) }
    }

    pub fn share(self, iterations: Expr, chunk: Option<Expr>) -> Expr {
        method(iterations, "share", [self.me, self.all].into_iter().chain(chunk).collect::<Vec<_>>())
    }
}

/// Loops as one run of iterations.
pub struct Flattened {
    pub setup: Vec<Stmt>,
    pub iterations: Expr,
    pub variable: VariableId,
    /// Sets the loops' indices from `variable`.
    pub decode: Vec<Stmt>,
}

pub fn each(variable: VariableId, range: Expr, body: Vec<Stmt>) -> Stmt {
    Stmt::new(StmtKind::Each { variable, range, body })
}

impl Planner<'_> {
    /// A parallel loop's index, which its body never changes.
    pub fn fixed_index(&mut self, index: VariableId, body: &[Stmt]) -> VariableId {
        if !self.facts().accesses(body).iter().any(|access| access.changed() == Some(index)) {
            self.unit.variables[index].ty = self.ty(index).clone().constant();
        }
        self.frame.registers.insert(index);
        index
    }

    pub fn flatten(&mut self, loops: &[Loop], body: &[Stmt]) -> Flattened {
        if let [only] = loops {
            let iterations = self.iterations(only, 1);
            return Flattened {
                setup: Vec::new(),
                iterations,
                variable: self.fixed_index(only.index, body),
                decode: Vec::new(),
            };
        }
        let mut setup = Vec::new();
        let ranges: Vec<Expr> = loops
            .iter()
            .map(|counted| {
                let (name, iterations) = (format!("{}_values", self.name(counted.index)), self.iterations(counted, 1));
                self.define(&mut setup, &name, auto().constant(), iterations)
            })
            .collect();
        let count = |range: &Expr| method(range.clone(), "count", []);
        let point = self.fresh("point", Type::named("pl::Count", Type::Integer { bits: 64, signed: false }).constant());
        let mut decode = Vec::new();
        for (at, counted) in loops.iter().enumerate() {
            let mut trip = self.use_of(point);
            if let Some(inner) = ranges[at + 1..].iter().map(count).reduce(multiply) {
                trip = Expr::binary(BinaryOp::Divide, trip, inner);
            }
            if at > 0 {
                trip = Expr::binary(BinaryOp::Remainder, trip, count(&ranges[at]));
            }
            decode.push(Stmt::declare(self.fixed_index(counted.index, body), method(ranges[at].clone(), "at", [trip])));
        }
        let total = ranges.iter().map(count).reduce(multiply).unwrap_or_else(|| Expr::integer(1));
        Flattened {
            setup,
            iterations: pure("pl::until<pl::Count>", [Expr::integer(0), total]),
            variable: point,
            decode,
        }
    }

    /// The nest's loops around the lowered `body`, for the gangs that its schedule names and the given threads of each.
    pub fn shared_loops(
        &mut self,
        nest: &Nest,
        flat: Flattened,
        threads: Option<Takers>,
        body: Vec<Stmt>,
    ) -> Vec<Stmt> {
        let Flattened { mut setup, iterations, variable, decode } = flat;
        let chunk = |chunk: &Option<Operand>| chunk.as_ref().map(|chunk| (*chunk.expr).clone());
        let (gang_chunk, lane_chunk) = (chunk(&nest.schedule.gang_chunk), chunk(&nest.schedule.lane_chunk));
        let gangs = nest
            .schedule
            .levels
            .gang
            .map(|dimension| Takers::blocks([Axis::X, Axis::Y, Axis::Z][usize::from(dimension.clamp(1, 3)) - 1]));
        let body = if decode.is_empty() { body } else { [decode, body].concat() };
        let looped = match (gangs, threads, gang_chunk) {
            (Some(gangs), Some(threads), Some(length)) => {
                let iterations = self.define(&mut setup, "iterations", auto().constant(), iterations);
                let run = self.fresh("chunk", auto().constant());
                let runs = pure(
                    "pl::until<pl::Count>",
                    [Expr::integer(0), method(iterations.clone(), "runs", [length.clone()])],
                );
                let inner = each(
                    variable,
                    threads.share(method(iterations, "run", [self.use_of(run), length]), lane_chunk),
                    body,
                );
                each(run, gangs.share(runs, None), vec![inner])
            }
            (Some(gangs), Some(threads), None) => each(variable, gangs.of(threads).share(iterations, lane_chunk), body),
            (Some(gangs), None, gang_chunk) => each(variable, gangs.share(iterations, gang_chunk), body),
            (None, Some(threads), _) => each(variable, threads.share(iterations, lane_chunk), body),
            (None, None, _) => each(variable, iterations, body),
        };
        setup.push(looped);
        setup
    }

    pub fn share_loop(&mut self, mut nest: Nest, stream: &mut Stream) {
        let levels = nest.schedule.levels;
        let is_one_thread = nest.schedule.sizes.lanes.as_ref().is_some_and(|lanes| lanes.expr.as_integer() == Some(1));
        if levels.vector
            && (nest.schedule.condition.is_some() || is_one_thread || self.facts().traits(&nest.body).observes_team)
        {
            return self.start_team(as_team(nest), stream);
        }
        for counted in &mut nest.loops {
            for bound in [&mut counted.first, &mut counted.limit, &mut counted.step] {
                self.hoist_calls(bound, stream);
                self.evaluate_for_group(bound, stream);
            }
        }
        let writes =
            self.facts().accesses(&[&nest.before[..], &nest.body, &nest.after].concat()).iter().any(|access| {
                access.usage.writes() && !access.whole().is_some_and(|id| self.frame.registers.contains(&id))
            });
        if writes {
            stream.before_writing()
        } else {
            stream.before_reading()
        }
        stream.stmts.extend(nest.quoted().filter(|_| nest.quote.span != self.frame.origin));
        self.describe_levels(&nest, stream.group);
        let reductions = if levels.worker || levels.vector {
            std::mem::take(&mut nest.schedule.privates.reductions)
        } else {
            Vec::new()
        };
        let (simple, general): (Vec<_>, Vec<_>) = reductions.into_iter().partition(|each| {
            self.is_simple(each) && each.reference.variable().is_some_and(|id| self.frame.registers.contains(&id))
        });
        let (mut stmts, accumulators) = self.accumulate_privately(&general, &mut nest);
        let combined: Vec<Stmt> = accumulators
            .iter()
            .map(|(accumulator, original)| {
                let operands = [accumulator.operator.clone(), original.clone(), accumulator.copy.copy_span(self)];
                Stmt::evaluate(match levels.vector {
                    true => collective(
                        "pl::reduce_into",
                        stream.group,
                        [&[group_object(stream.group)][..], &operands].concat(),
                    ),
                    false => collective("pl::reduce_workers", Group::Block, operands),
                })
            })
            .collect();

        let others = |axis| compare(thread_index(axis), BinaryOp::NotEqual, Expr::integer(0));
        let not_first = match (levels.vector, stream.group == Group::Block && self.frame.has_workers) {
            (false, _) => others(Axis::Y),
            (true, true) => compare(others(Axis::X), BinaryOp::Or, others(Axis::Y)),
            (true, false) => others(Axis::X),
        };
        stream.stmts.extend(self.restart(&simple, not_first));
        let mut inner =
            if levels.vector { self.vector_loop(nest, stream.group) } else { self.group_loop(nest, stream.group) };
        inner.extend(combined);
        stmts.extend(if stmts.is_empty() { inner } else { scoped(inner) });
        stream.stmts.extend(scoped(stmts));
        stream.hazard = Hazard::BOTH;

        if !levels.vector {
            stream.stmts.extend(self.restart(&simple, others(Axis::X)));
        }
        for reduction in &simple {
            let (variable, operator) =
                ((*reduction.reference.base.expr).clone(), pure(reduction.operator.class().unwrap_or_default(), []));
            stream.stmts.push(assign(
                variable.clone(),
                collective("pl::reduce", stream.group, [group_object(stream.group), operator, variable]),
            ));
            stream.hazard = Hazard::default();
        }
    }

    /// Whether a reduction can use each thread's own copy of the variable.
    pub fn is_simple(&self, reduction: &Reduction) -> bool {
        reduction.reference.section.is_empty()
            && self.identity(&reduction.operator, &reduction.reference.base.expr.ty).is_some()
    }

    /// Has the threads for which `condition` holds start again from the identity.
    fn restart(&self, reductions: &[Reduction], condition: Expr) -> Option<Stmt> {
        let reset = |reduction: &Reduction| {
            let variable = reduction.reference.variable()?;
            let ty = match self.printer().ty(self.ty(variable)).contains("auto") {
                true => Type::named(format!("decltype({})", self.name(variable)), self.ty(variable).clone()),
                false => self.ty(variable).clone(),
            };
            Some(assign(self.use_of(variable), self.identity(&reduction.operator, &ty)?))
        };
        (!reductions.is_empty()).then(|| Stmt::when(condition, reductions.iter().filter_map(reset).collect()))
    }

    /// Gives each taker its own copy of each variable. Returns what must run outside the copies' scope, and each copy with
    /// the span of its original.
    pub fn accumulate_privately(
        &mut self,
        reductions: &[Reduction],
        nest: &mut Nest,
    ) -> (Vec<Stmt>, Vec<(Accumulator, Expr)>) {
        let (outside, accumulators) = self.accumulators_for(reductions, &mut [&mut nest.body, &mut nest.after]);
        nest.before.splice(..0, accumulators.iter().flat_map(|(accumulator, _)| accumulator.setup.clone()));
        if !nest.schedule.levels.vector {
            self.frame.shared.extend(accumulators.iter().map(|(accumulator, _)| accumulator.copy.variable));
        }
        (outside, accumulators)
    }

    pub fn accumulators_for(
        &mut self,
        reductions: &[Reduction],
        bodies: &mut [&mut Vec<Stmt>],
    ) -> (Vec<Stmt>, Vec<(Accumulator, Expr)>) {
        let (mut outside, mut accumulators) = (Vec::new(), Vec::new());
        for reduction in reductions {
            let Some(copy) = self.duplicate(&reduction.reference, None) else { continue };
            let (name, span) = (format!("{}_total", self.name(copy.original)), copy.original_span(self));
            let original = self.define(&mut outside, &name, auto().constant(), span);
            self.frame.registers.extend(original.as_variable());
            bodies.iter_mut().for_each(|body| _ = self.rename(body, copy.original, copy.variable));
            accumulators.push((self.accumulator(reduction, copy, original.clone()), original));
        }
        (outside, accumulators)
    }

    fn vector_loop(&mut self, mut nest: Nest, group: Group) -> Vec<Stmt> {
        let threads = match group == Group::Block && self.frame.has_workers {
            true => Takers::threads(Axis::Y).of(Takers::threads(Axis::X)),
            false => Takers::threads(Axis::X),
        };
        let fence = self.reads_what_it_gives_back(&nest).then(|| barrier(group));
        let before = self.lower_as_thread(std::mem::take(&mut nest.before), Team::Alone);
        let looped = self.in_strips(&nest).unwrap_or_else(|| {
            let flat = self.flatten(&nest.loops, &nest.body);
            let body = self.lower_as_thread(nest.body.clone(), Team::Alone);
            self.shared_loops(&nest, flat, Some(threads), body)
        });
        [before, fence.into_iter().collect(), looped, self.lower_as_thread(nest.after, Team::Alone)].concat()
    }

    /// A gang or worker loop, whose body a group runs as one.
    fn group_loop(&mut self, nest: Nest, outer: Group) -> Vec<Stmt> {
        let workers = nest.schedule.levels.worker.then(|| Takers::threads(Axis::Y));
        let group = if workers.is_some() { Group::Lanes } else { outer };
        let mut stream = self.lower_as_group(nest.before.clone(), group, Hazard::default());
        stream.before_writing();
        let flat = self.flatten(&nest.loops, &nest.body);
        let hazard = if self.reuses_group_data(&nest.body) { Hazard::BOTH } else { Hazard::default() };
        let body = self.lower_as_group(nest.body.clone(), group, hazard);
        stream.stmts.extend(self.shared_loops(&nest, flat, workers, body.stmts));
        stream.stmts.extend(self.lower_as_group(nest.after, group, Hazard::BOTH).stmts);
        stream.stmts
    }

    /// Iterations are independent, so only the group's private data ties one to the next. A local pointer may lead to it,
    /// and a routine that shares work may have some of its own.
    fn reuses_group_data(&self, body: &[Stmt]) -> bool {
        let Frame { shared, captured, .. } = &self.frame;
        let may_be_shared = |access: &Access| {
            access.root.is_some_and(|root| {
                let is_indirect =
                    access.reach != Reach::Own || self.ty(root).is_reference() || self.ty(root).is_array();
                shared.contains(&root) || is_indirect && !shared.is_empty() && !captured.contains(&root)
            })
        };
        let mut calls_group = false;
        body.iter().for_each(|stmt| stmt.walk_exprs(&mut |expr| calls_group |= self.is_group_call(expr)));
        calls_group || self.facts().accesses(body).iter().any(may_be_shared)
    }

    fn describe_levels(&mut self, nest: &Nest, group: Group) {
        let levels = nest.schedule.levels;
        let names = self.index_names(&nest.loops);
        let takers = match (levels.gang.is_some(), levels.worker, levels.vector) {
            (true, false, false) => "blocks",
            (true, true, false) => "the workers of all blocks",
            (true, _, true) => "the threads of all blocks",
            (false, true, false) => "the workers of a block",
            _ if group == Group::Lanes && self.frame.is_kernel => "the lanes of a worker",
            _ => "the threads of a block",
        };
        self.reason(format!("the loop over {names} is shared among {takers}"));
    }
}

/// A vector loop that can tell which team runs it, as a parallel region around a work-sharing loop.
fn as_team(mut nest: Nest) -> Stmt {
    let (threads, condition) = (nest.schedule.sizes.lanes.take(), nest.schedule.condition.take());
    (nest.schedule.workshare, nest.schedule.nowait) = (true, true);
    let construct = Box::new(Construct::Parallel { threads, condition, privates: Privates::default() });
    let (quote, span) = (std::mem::take(&mut nest.quote), nest.span);
    Stmt::new(StmtKind::Construct { construct, quote, body: vec![nest.into_stmt()] }).at(span)
}
