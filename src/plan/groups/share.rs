//! Parallel loops in code that a gang or a worker runs as one.

use super::stream::{Hazard, Stream};
use crate::analysis::{Access, Reach};
use crate::ir::{Axis, BinaryOp, Construct, Expr, Group, Privates, Reduction, Stmt, StmtKind, Type, any_expr};
use crate::plan::Planner;
use crate::plan::build::{assign, auto, barrier, collective, compare, group_object, pure, scoped, thread_index};
use crate::plan::frame::Frame;
use crate::plan::nest::Nest;
use crate::plan::query::Team;
use crate::plan::takers::Takers;
use crate::plan::updates::reduction::Accumulator;

impl Planner<'_> {
    pub fn share_loop(&mut self, mut nest: Nest, stream: &mut Stream) {
        let levels = nest.schedule.levels;
        let is_one_thread = nest.schedule.sizes.lanes.as_ref().is_some_and(|lanes| lanes.expr.as_integer() == Some(1));
        if levels.vector
            && (nest.schedule.condition.is_some() || is_one_thread || self.facts().traits(&nest.body).observes_team)
        {
            return self.start_team(as_team(nest), stream);
        }
        self.enter_loop(&mut nest, stream);
        stream.stmts.extend(nest.quoted().filter(|_| nest.quote.span != self.frame.origin));
        self.describe_levels(&nest, stream.group);
        self.note_shared(&nest, stream.group);
        let reductions = if levels.worker || levels.vector {
            std::mem::take(&mut nest.schedule.privates.reductions)
        } else {
            Vec::new()
        };
        let (simple, general): (Vec<_>, Vec<_>) = reductions.into_iter().partition(|each| {
            self.is_simple(each) && each.reference.variable().is_some_and(|id| self.frame.registers.contains(&id))
        });
        let (mut stmts, accumulators) = self.accumulate_privately(&general, &mut nest);
        let combined: Vec<Stmt> =
            accumulators.iter().map(|accumulator| self.combine(accumulator, levels.vector, stream.group)).collect();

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

    /// Gives every thread the same bounds, and waits for whatever the loop could disturb or must see.
    fn enter_loop(&mut self, nest: &mut Nest, stream: &mut Stream) {
        for counted in &mut nest.loops {
            for bound in [&mut counted.first, &mut counted.limit, &mut counted.step] {
                self.hoist_calls(bound, stream);
                self.evaluate_for_group(bound, stream);
            }
        }
        let whole = [&nest.before[..], &nest.body, &nest.after].concat();
        let is_register = |access: &Access| access.whole().is_some_and(|id| self.frame.registers.contains(&id));
        let writes = self.facts().accesses(&whole).iter().any(|access| access.usage.writes() && !is_register(access));
        if writes { stream.before_writing() } else { stream.before_reading() }
    }

    /// Combines the copies of the group's threads, or else of its workers, into the original.
    fn combine(&self, (accumulator, original): &(Accumulator, Expr), of_threads: bool, group: Group) -> Stmt {
        let operands = [accumulator.operator.clone(), original.clone(), accumulator.copy.copy_span(self)];
        Stmt::evaluate(match of_threads {
            true => collective("pl::reduce_into", group, [&[group_object(group)][..], &operands].concat()),
            false => collective("pl::reduce_workers", Group::Block, operands),
        })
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
        let shared = shared - captured;
        let may_be_shared = |access: &Access| {
            access.root.is_some_and(|root| {
                let is_indirect =
                    access.reach != Reach::Own || self.ty(root).is_reference() || self.ty(root).is_array();
                shared.contains(&root) || is_indirect && !shared.is_empty() && !captured.contains(&root)
            })
        };
        any_expr(body, |expr| self.is_group_call(expr)) || self.facts().accesses(body).iter().any(may_be_shared)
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
