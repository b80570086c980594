//! Fuses nests that follow one another over one iteration space, so that they cost one launch and read memory once.

use itertools::Itertools;

use crate::analysis::{Affine, Definitions, Reach, Touch, Variables, declared_in, jumps_out};
use crate::ir::{
    BinaryOp, Callee, Effect, Expr, ExprKind, Loop, Operand, Reference, Schedule, Stmt, StmtKind, Storage, VariableId,
};
use crate::plan::Planner;
use crate::plan::build::{blank_line, compare, scoped};
use crate::plan::nest::{Nest, is_loop_construct};
use crate::plan::points::tune::{MAX_TOUCHES, is_memory, is_unrolled};
use crate::source::Span;

pub fn is_same_size(one: Option<&Operand>, other: Option<&Operand>) -> bool {
    one.map(|size| &size.expr) == other.map(|size| &size.expr)
}

impl Planner<'_> {
    pub fn fuse_nests(&mut self, stmts: &mut Vec<Stmt>) {
        for mut stmt in std::mem::take(stmts) {
            if stmt.construct().is_none() && stmt.any(&is_loop_construct) {
                stmt.parts_mut().1.into_iter().for_each(|body| self.fuse_nests(body));
            }
            let earlier = stmts.iter().rposition(|stmt| !stmt.is_comment());
            let fused = earlier
                .filter(|_| is_loop_construct(&stmt))
                .and_then(|at| Some((at, self.fused(Nest::of(&stmts[at])?, &stmts[at + 1..], Nest::of(&stmt)?)?)));
            match fused {
                Some((at, nest)) => _ = stmts.splice(at.., [nest.into_stmt()]),
                None => stmts.push(stmt),
            }
        }
    }

    /// Gives the span of each fused nest, after that of the nest which took it in.
    pub fn explain_fusion(&mut self, kernel: &[Stmt]) -> Vec<(Span, Span)> {
        let pairs = |nest: Nest| nest.schedule.fused.into_iter().map(move |later| (nest.span, later));
        let fused = kernel.iter().filter_map(Nest::of).flat_map(pairs).collect_vec();
        for (_, later) in &fused {
            let line = self.sources.line(*later);
            self.reason(format!(
                "the loop at line {line} is fused in: it has the same points, and none needs another's work"
            ));
        }
        fused
    }

    fn fused(&mut self, mut first: Nest, comments: &[Stmt], mut second: Nest) -> Option<Nest> {
        let equalities = self.take_bounds_of(&first, &mut second);
        let is_same_space = first.loops.len() == second.loops.len()
            && first.loops.iter().zip(&second.loops).all(|(one, other)| self.has_same_range(one, other));
        if !is_same_space || !are_alike(&first.schedule, &second.schedule) {
            return None;
        }
        if ![(&first, &second), (&second, &first)].iter().all(|(one, other)| self.can_share_points(one, other)) {
            return None;
        }
        for (own, other) in first.loops.iter().zip(&second.loops) {
            let hides = |id: &_| self.name(*id) == self.name(own.index) && *id != other.index;
            let body = [&second.before[..], &second.body].concat();
            if self.facts().free_in(&body).iter().chain(&declared_in(&body)).any(hides) {
                return None;
            }
            self.rename(&mut second.body, other.index, own.index);
        }
        let fastest = |body: &[Stmt]| first.loops.iter().position_max_by_key(|it| self.contiguity(it.index, body));
        if fastest(&first.body) != fastest(&second.body) {
            return None;
        }

        let heading = [vec![blank_line()], comments.to_vec(), Vec::from_iter(second.quoted())].concat();
        let opening = [std::mem::take(&mut first.before), first.body].concat();
        first.body = [scoped(opening), heading, scoped([second.before, second.body].concat())].concat();
        first.schedule.privates.reductions.extend(second.schedule.privates.reductions);
        first.schedule.fused.push(second.span);
        let is_small = self.facts().touches(&first.body).all.iter().filter(|it| is_memory(it)).count() <= MAX_TOUCHES;
        let fuses = is_small && self.has_independent_points(&first);
        equalities.into_iter().filter(|_| fuses).for_each(|equality| self.require(equality));
        fuses.then_some(first)
    }

    /// Two array statements each run over their own target. This puts the first one's bounds in place of the second's,
    /// and gives what the launcher must find true for that.
    fn take_bounds_of(&self, first: &Nest, second: &mut Nest) -> Vec<Expr> {
        let target = |nest: &Nest| {
            let bounds = nest.loops.iter().flat_map(Loop::bounds).cloned().map(Stmt::evaluate).collect_vec();
            let only = self.facts().free_in(&bounds).into_iter().exactly_one().ok()?;
            Some((only, self.ty(only).shape().filter(|_| self.aliasing.testable.contains(&only))?.dimensions.len()))
        };
        let Some(((own, rank), (other, other_rank))) = target(first).zip(target(second)) else { return Vec::new() };
        if self.conditions.is_none() || own == other || rank != other_rank {
            return Vec::new();
        }
        let mut equalities = Vec::new();
        let mut replace = |expr: &Expr| {
            let ExprKind::Call { callee: Callee::Library { effect: Effect::Inquiry, .. }, arguments } = &expr.kind
            else {
                return None;
            };
            let [array, dimension] = &arguments[..] else { return None };
            (array.as_variable() == Some(other) && dimension.as_integer().is_some()).then(|| {
                let mut replacement = expr.clone();
                self.rename_in(&mut replacement, other, own);
                equalities.push(compare(expr.clone(), BinaryOp::Equal, replacement.clone()));
                replacement
            })
        };
        let bounds = second.loops.iter_mut().flat_map(|counted| [&mut counted.first, &mut counted.limit]);
        bounds.for_each(|bound| _ = bound.rewrite(&mut replace));
        second.body.iter_mut().for_each(|stmt| _ = stmt.rewrite(&mut replace));
        equalities
    }

    fn has_same_range(&self, one: &Loop, other: &Loop) -> bool {
        let form = |bound: &Expr| Affine::of(bound, &Definitions::new());
        let is_same = |(one, other): (&Expr, &Expr)| one == other || one.ty == other.ty && form(one) == form(other);
        one.test == other.test
            && self.ty(one.index).plain() == self.ty(other.index).plain()
            && self.ty(one.index).is_arithmetic()
            && one.bounds().into_iter().zip(other.bounds()).all(is_same)
    }

    /// Whether a point of `nest` is one thread's straight work, which leaves alone what `other` reduces.
    fn can_share_points(&self, nest: &Nest, other: &Nest) -> bool {
        let is_scalar = |stmt: &Stmt| match stmt.kind {
            StmtKind::Declare { variable, initial: None } => !self.ty(variable).is_array(),
            _ => stmt.is_comment(),
        };
        // A long inner loop leaves nothing in registers for the next nest, and may want tiles of its own.
        let is_heavy = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Loop(counted) => !is_unrolled(counted),
            kind => matches!(kind, StmtKind::While { .. } | StmtKind::Label(_) | StmtKind::Construct { .. }),
        };
        let mut reduced = other.schedule.privates.reductions.iter().map(|each| each.reference.variable());
        nest.before.iter().all(is_scalar)
            && nest.after.iter().all(Stmt::is_comment)
            && !nest.body.iter().any(|stmt| jumps_out(stmt) || stmt.any(&is_heavy))
            && self.facts().traits(&nest.body) == Default::default()
            && reduced.all(|id| id.is_some_and(|id| self.ty(id).is_arithmetic() && !self.may_use(nest, id)))
    }

    /// Whether the nest may use the scalar: by name, under another name, through a pointer or in a routine.
    fn may_use(&self, nest: &Nest, scalar: VariableId) -> bool {
        let is_alias = |id: &VariableId| *id == scalar || self.unit.may_be_aliases(*id, scalar);
        let leads_there = |touch: &Touch| match touch.access.place {
            // What the points read at different places is an array.
            Some(place) => {
                let moves = |form: &&Affine| nest.loops.iter().any(|counted| form.mentions(counted.index));
                touch.access.reach != Reach::Own
                    && place.ty.plain() == self.ty(scalar).plain()
                    && !touch.subscripts().iter().any(moves)
            }
            None => touch.access.root.is_none(),
        };
        let variable = &self.unit.variables[scalar];
        let is_reachable = !variable.unaliased || matches!(variable.storage, Storage::Global { .. });
        self.facts().free_in(&[nest.clone().into_stmt()]).iter().any(is_alias)
            || is_reachable && self.facts().touches(&nest.body).all.iter().any(leads_there)
    }

    /// Two points differ first in some index, so it is enough that each loop has no dependence where those around it
    /// stand still.
    pub fn has_independent_points(&mut self, nest: &Nest) -> bool {
        let privates = &nest.schedule.privates;
        let listed = privates.reduced().chain(privates.private.iter().filter_map(Reference::variable));
        let inner = self
            .facts()
            .accesses(&nest.body)
            .into_iter()
            .filter(|access| access.place.is_none())
            .filter_map(|access| access.whole());
        let own: Variables = listed
            .chain(inner)
            .chain(declared_in(&nest.before))
            .chain(nest.loops.iter().map(|counted| counted.index))
            .collect();
        let mut rest = nest.clone();
        let mut loops = Vec::new();
        while let Some(innermost) = rest.loops.last() {
            loops.push(Loop { body: rest.body.clone(), ..innermost.clone() });
            rest.close_last();
        }
        let proof = |planner: &Self, assumed| {
            let dependence = |counted| planner.facts().memory_dependence(counted, &own, &planner.aliasing, assumed);
            loops.iter().find_map(dependence).map_or(Ok(()), Err)
        };
        self.prove(proof).is_ok()
    }
}

/// Whether both may have all threads, and ask for nothing that the other does not.
fn are_alike(one: &Schedule, other: &Schedule) -> bool {
    let is_free = |schedule: &Schedule| {
        let Schedule { levels, tile, gang_chunk, lane_chunk, condition, workshare, sizes, .. } = schedule;
        (levels.gang == Some(1) || levels.widest().is_none())
            && tile.is_empty()
            && [gang_chunk, lane_chunk, condition].iter().all(|clause| clause.is_none())
            && !workshare
            && sizes.gangs.is_empty()
    };
    is_free(one) && is_free(other) && is_same_size(one.sizes.lanes.as_ref(), other.sizes.lanes.as_ref())
}
