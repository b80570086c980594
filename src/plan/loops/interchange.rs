//! Changes which loops of a nest are shared among threads, where that lets neighbouring threads touch neighbouring memory
//! or keep a value in a register.

use crate::analysis::{Touch, Variables, declared_in, jumps_out, mentions};
use crate::ir::{BinaryOp, Construct, Expr, Level, Loop, Stmt, StmtKind, VariableId};
use crate::plan::Planner;
use crate::plan::build::{compare, multiply, replace_each};
use crate::plan::nest::{Nest, is_loop_construct, may_divide_by_zero, sole, unbraced};
use crate::plan::regions::region::Region;

/// With fewer rows than this, a thread to each would leave most of a GPU idle.
const LEAST_ROWS: i64 = 1 << 15;

impl Planner<'_> {
    /// Moves each sequential loop inside the parallel nest that is all of its body, where no point needs another's work. A
    /// thread then runs all of that loop for its point, with no launch or barrier between the steps.
    pub fn sink_sequential_loops(&mut self, region: &Region, body: &mut [Stmt]) {
        let dead = self.dead_indices(region, body);
        self.sink_in(body, &dead, &declared_in(body).into_iter().collect());
    }

    fn sink_in(&mut self, stmts: &mut [Stmt], dead: &Variables, declared: &Variables) {
        for stmt in stmts.iter_mut().filter(|stmt| stmt.any(&is_loop_construct)) {
            if let Some(mut nest) = Nest::of(stmt) {
                self.sink_in(&mut nest.body, dead, declared);
                *stmt = nest.into_stmt();
                continue;
            }
            stmt.parts_mut().1.into_iter().for_each(|body| self.sink_in(body, dead, declared));
            let reasons = self.reasons.len();
            if let StmtKind::Loop(counted) = &stmt.kind
                && (counted.declares_index || dead.contains(&counted.index))
                && let Some(nest) = self.around(counted, declared)
            {
                *stmt = nest.into_stmt();
            } else {
                self.reasons.truncate(reasons);
            }
        }
    }

    /// The loop's one nest, with the loop inside it.
    fn around(&mut self, outer: &Loop, declared: &Variables) -> Option<Nest> {
        let (mut body, own) = (
            sole(&outer.body).filter(|stmt| is_loop_construct(stmt)).map(|_| outer.body.clone())?,
            declared_in(&outer.body),
        );
        self.join_nests(&mut body, &declared.iter().copied().filter(|id| !own.contains(id)).collect());
        let mut nest = Nest::of(sole(&body)?)?;
        if !self.has_fixed_shape(&nest, outer) || !self.is_plain_work(&nest) {
            return None;
        }
        let comments = unbraced(body.clone()).into_iter().filter(Stmt::is_comment);
        let steps = Loop { body: comments.chain(std::mem::take(&mut nest.body)).collect(), ..outer.clone() };
        nest.body = vec![Stmt::new(StmtKind::Loop(Box::new(steps))).at(nest.span)];
        if !self.has_independent_points(&nest) {
            return None;
        }
        let (inner, others) = (self.name(outer.index), self.index_names(&nest.loops));
        self.reason(format!(
            "the loop over {inner} moves inside that over {others}, so that each thread runs all its steps"
        ));
        Some(nest)
    }

    /// Whether the bounds, clauses and private data of the nest and the loop mean the same in either order.
    fn has_fixed_shape(&self, nest: &Nest, outer: &Loop) -> bool {
        let touches = self.facts().touches(&outer.body);
        let is_fixed =
            |bound| touches.is_invariant_expr(bound) && !mentions(bound, outer.index) && !may_divide_by_zero(bound);
        let heading = [Nest { body: Vec::new(), ..nest.clone() }.into_stmt()];
        let in_bounds = self.facts().free_in(&outer.bounds().map(|bound| Stmt::evaluate(bound.clone())));
        let hides = |own: &VariableId| in_bounds.iter().any(|id| self.name(*id) == self.name(*own));
        nest.loops.iter().flat_map(Loop::bounds).chain(outer.bounds()).all(is_fixed)
            && !self.facts().free_in(&heading).contains(&outer.index)
            && !declared_in(&nest.before).iter().any(hides)
    }

    /// Whether each point is one thread's work, and leaves no result but in memory.
    fn is_plain_work(&self, Nest { schedule, before, body, after, .. }: &Nest) -> bool {
        let only_declares =
            |stmt: &Stmt| matches!(stmt.kind, StmtKind::Declare { initial: None, .. }) || stmt.is_comment();
        let has_results = !schedule.privates.lastprivate.is_empty() || !schedule.privates.reductions.is_empty();
        let is_straight = |stmt: &Stmt| !jumps_out(stmt) && !stmt.any(&|inner| inner.construct().is_some());
        !has_results
            && !schedule.workshare
            && schedule.condition.is_none()
            && before.iter().all(only_declares)
            && after.iter().all(Stmt::is_comment)
            && body.iter().all(is_straight)
            && self.facts().traits(body) == Default::default()
    }

    /// Gives each thread a whole row, in a gang loop whose own index is the contiguous one. Its vector loops would stride
    /// through memory.
    pub fn give_rows_to_threads(&mut self, region: &Region, body: &mut [Stmt]) {
        let Some(stmt) = body.iter_mut().rfind(|stmt| is_loop_construct(stmt)) else { return };
        let Some(mut nest) = Nest::of(stmt).filter(|_| self.conditions.is_some()) else { return };
        let traits = self.facts().traits(&nest.body);
        let runs_along =
            |inner: &Nest| nest.loops.iter().any(|counted| self.contiguity(counted.index, &inner.body) > 0);
        let (mut is_better, mut is_plain) = (true, traits.level.is_some_and(|level| level < Level::Gang));
        for each in &nest.body {
            each.walk(&mut |inner| match (Nest::of(inner), inner.construct()) {
                (Some(inner), _) => {
                    let across = nest.loops.iter().map(|counted| self.strided_traffic(counted.index, &inner)).min();
                    is_better &= runs_along(&inner)
                        && across < inner.loops.iter().map(|counted| self.strided_traffic(counted.index, &inner)).min();
                    is_plain &= !inner.schedule.workshare
                        && inner.schedule.privates.reductions.iter().all(|it| self.is_simple(it));
                }
                (None, construct) => is_plain &= matches!(construct, None | Some(Construct::Atomic(_))),
            });
        }
        let is_known = nest.loops.iter().all(|counted| self.is_known_throughout(region, counted));
        if !is_plain || !is_better || !is_known || self.calls_at(&nest.body).is_some() {
            return;
        }
        let rows = nest.loops.iter().map(|counted| self.trips_on_host(region, counted).0).reduce(multiply);
        rows.into_iter()
            .for_each(|rows| self.require(compare(rows, BinaryOp::GreaterEqual, Expr::integer(LEAST_ROWS))));
        replace_each(&mut nest.body, &is_loop_construct, &mut |inner| {
            Nest::of(&inner).map_or(vec![inner], Nest::into_sequential)
        });
        self.reason("each thread runs the inner loops itself, since it is the outer index that runs along memory");
        *stmt = nest.into_stmt();
    }

    /// How many of the nest's touches jump through memory as `index` steps.
    fn strided_traffic(&self, index: VariableId, nest: &Nest) -> usize {
        let touches = self.facts().touches(&nest.body);
        let jumps = |touch: &&Touch| {
            let strides: Vec<_> = touch
                .subscripts()
                .iter()
                .map(|form| form.split(index).and_then(|(stride, _)| stride.as_constant()))
                .collect();
            strides.iter().enumerate().any(|(at, stride)| stride.is_none_or(|stride| stride.abs() > i64::from(at == 0)))
        };
        touches.all.iter().filter(jumps).count()
    }
}
