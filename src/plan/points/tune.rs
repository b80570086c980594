//! Choices that make a grid kernel faster and never change its result.

use std::collections::HashSet;

use super::grid::Layout;
use crate::analysis::{Affine, Facts, Overlap, Reach, Selector, Touch, Use, Variables, accumulation, declared_in};
use crate::ir::{BinaryOp, Construct, Expr, Level, Levels, Loop, Schedule, Sizes, Stmt, StmtKind, Type, VariableId};
use crate::plan::Planner;
use crate::plan::build::{add, compare, count_up, element, multiply, pure, replace_each, text};
use crate::plan::launcher::geometry::WARP;
use crate::plan::nest::{Nest, constant_trips, is_loop_construct};
use crate::plan::regions::region::Region;

/// A larger body gains little from being repeated, and runs out of registers.
pub const MAX_TOUCHES: usize = 48;
pub const MAX_UNROLLED_TRIPS: i64 = 16;

/// Whether the loop is short enough for the compiler to write out.
pub fn is_unrolled(counted: &Loop) -> bool {
    constant_trips(counted).is_some_and(|trips| trips <= MAX_UNROLLED_TRIPS)
}

/// Each thread takes `count` consecutive iterations along `axis`.
pub struct Points {
    pub axis: usize,
    pub count: i64,
}

/// Whether it asks for no vector length but a warp's.
fn fits_warp(sizes: &Sizes) -> bool {
    sizes.lanes.as_ref().is_none_or(|lanes| lanes.expr.as_integer() == Some(WARP))
}

pub fn is_memory(touch: &Touch) -> bool {
    !touch.path.is_empty() || touch.access.reach != Reach::Own
}

impl Planner<'_> {
    /// Whether nothing that the body writes under one name is used under another, if need be by the launcher's test.
    pub fn has_separate_data(&self, body: &[Stmt], assumed: Overlap) -> Result<(), ()> {
        let touches = self.facts().touches(body);
        let kinds = self.facts().overlap_samples(&touches.all, &self.aliasing);
        let used = || kinds.iter().filter(|touch| touch.access.usage != Use::Escape);
        let is_separate = used().filter(|touch| touch.access.usage.writes()).all(|written| {
            !written.access.atomic
                && used().all(|other| {
                    written.access.root.is_some() && written.access.root == other.access.root
                        || self.facts().overlap(written, other, &self.aliasing) <= assumed
                })
        });
        if is_separate { Ok(()) } else { Err(()) }
    }

    /// The variables to declare `__restrict__`, which lets the compiler load before it stores and keep values in registers.
    pub fn choose_restricted(&mut self, body: &[Stmt]) -> Variables {
        let touches = self.facts().touches(body);
        let from_host = || {
            touches.all.iter().filter(|touch| {
                is_memory(touch) && touch.access.root.is_some_and(|root| self.frame.captured.contains(&root))
            })
        };
        let mut from_first_write = from_host().skip_while(|touch| !touch.access.usage.writes());
        let would_gain = self.frame.has_points
            || from_first_write
                .any(|touch| touch.access.usage != Use::Write || touch.loops.len() > self.frame.nest_depth);
        let roots: Variables = from_host().filter_map(|touch| touch.access.root).collect();
        let is_wanted = self.options.tune && would_gain && roots.len() > 1;
        if is_wanted && self.prove(|planner, assumed| planner.has_separate_data(body, assumed)).is_ok() {
            roots
        } else {
            Variables::new()
        }
    }

    /// Neighbouring iterations of a stencil read the same elements, which one thread can keep in registers.
    pub fn choose_points(&mut self, layout: &Layout, body: &[Stmt]) -> Option<Points> {
        let touches = self.facts().touches(body);
        let changes = touches.all.iter().filter(|touch| touch.access.usage.may_change());
        let written: HashSet<_> = changes.map(|touch| touch.access.root).collect();
        let is_written = |touch: &Touch| written.contains(&touch.access.root);
        let reads: Vec<&Touch> =
            touches.all.iter().filter(|touch| is_memory(touch) && !touch.conditional && !is_written(touch)).collect();
        let is_small = touches.all.iter().filter(|touch| is_memory(touch)).count() <= MAX_TOUCHES;
        let has_barrier_to_unrolling = body.iter().any(|stmt| {
            stmt.any(&|inner| match &inner.kind {
                StmtKind::Loop(counted) => !is_unrolled(counted),
                kind => matches!(kind, StmtKind::While { .. } | StmtKind::Each { .. } | StmtKind::Label(_)),
            })
        });
        if !self.options.tune || layout.block.is_some() || !is_small || has_barrier_to_unrolling {
            return None;
        }
        let (axis, counted) =
            layout.axes.iter().enumerate().skip(1).rev().find_map(|(axis, loops)| match &loops[..] {
                [counted]
                    if counted.step.as_integer() == Some(1)
                        && reads.iter().any(|read| is_reread(read, &reads, counted.index)) =>
                {
                    Some((axis, counted))
                }
                _ => None,
            })?;
        if constant_trips(counted).is_some_and(|trips| trips < 16) {
            return None;
        }
        self.prove(|planner, assumed| planner.has_separate_data(body, assumed)).ok()?;
        self.frame.has_points = true;
        let count = match reads.iter().map(|read| read.loops.len()).max() {
            Some(2..) => 8,
            // A wide window in three dimensions would take too many registers.
            Some(1) if layout.axes.len() == 3 => 3,
            _ => 4,
        };
        self.reason(format!(
            "each thread takes {count} values of {}, as neighbours read the same elements",
            self.name(counted.index)
        ));
        Some(Points { axis, count })
    }

    /// Lets each warp stand for a gang, in a kernel that is one gang loop around vector loops. The launcher can then give a
    /// short row a warp and a long one a block.
    pub fn give_rows_to_warps(&mut self, region: &Region, body: &mut [Stmt]) -> bool {
        let Some(at) = body.iter().rposition(is_loop_construct) else { return false };
        let Some(mut nest) = Nest::of(&body[at]) else { return false };
        let is_sized =
            |schedule: &Schedule| !fits_warp(&schedule.sizes) || schedule.condition.is_some() || schedule.levels.worker;
        let needs_block = body.iter().any(|stmt| {
            stmt.any(&|inner| match (&inner.kind, inner.construct()) {
                (_, Some(Construct::Loop(schedule))) => is_sized(schedule),
                (_, Some(Construct::Parallel { .. } | Construct::Cache(_))) => true,
                (StmtKind::Declare { variable, .. }, _) => {
                    !self.ty(*variable).is_arithmetic() && !self.ty(*variable).is_pointer()
                }
                _ => inner.parts().0.iter().any(|expr| self.facts().level_called(expr).is_some()),
            })
        });
        let own = declared_in(&body[at..]);
        let changes_gang_data = self
            .facts()
            .accesses(&body[at..])
            .iter()
            .filter_map(|access| access.changed())
            .any(|id| !own.contains(&id) && !region.is_memory(id) && !nest.schedule.privates.reduces(id));
        let fits = self.options.tune
            && nest.schedule.levels == Levels { gang: Some(1), ..Levels::default() }
            && self.facts().traits(&nest.body).level == Some(Level::Vector)
            && nest.schedule.privates.reductions.iter().all(|reduction| self.is_simple(reduction))
            && fits_warp(&region.compute.sizes)
            && region.compute.sizes.lane_limit.is_none()
            && !needs_block
            && !changes_gang_data;
        if fits {
            nest.schedule.levels.worker = true;
            body[at] = nest.into_stmt();
        }
        fits
    }

    /// A thread's array leaves its registers once the data chooses a subscript. A short one under reduction stays there if
    /// each element is tried in turn.
    pub fn keep_in_registers(&mut self, array: VariableId, body: &mut Vec<Stmt>) {
        let bounds = match self.ty(array).plain() {
            Type::Array { element, length: Some(length) } if element.is_arithmetic() => {
                length.as_integer().map(|length| (0, length - 1))
            }
            Type::Shaped(shape) if let [only] = &shape.dimensions[..] => only
                .lower
                .as_ref()
                .map_or(Some(1), Expr::as_integer)
                .zip(only.upper.as_ref().and_then(Expr::as_integer)),
            _ => None,
        };
        let Some((first, last)) = bounds.filter(|(first, last)| self.options.tune && last - first < MAX_UNROLLED_TRIPS)
        else {
            return;
        };
        let is_pure = |facts: Facts, expr: &Expr| {
            facts.expr_accesses(expr).iter().all(|access| !access.usage.writes() && access.root != Some(array))
        };
        let update = |facts: Facts, stmt: &Stmt| {
            let found = accumulation(stmt).filter(|found| found.target.root() == Some(array))?;
            let subscript = found
                .target
                .operands()
                .get(1)
                .copied()
                .filter(|subscript| !subscript.is_constant() && is_pure(facts, subscript))?;
            found.value.filter(|value| is_pure(facts, value)).map(|_| (found.target.clone(), subscript.clone()))
        };
        replace_each(
            body,
            &|stmt| accumulation(stmt).is_some_and(|found| found.target.root() == Some(array)),
            &mut |mut stmt| {
                let Some((place, subscript)) = update(self.facts(), &stmt) else { return vec![stmt] };
                let each = self.fresh("element", Type::INT);
                let subscript = if subscript.ty == Type::INT { subscript } else { subscript.cast(Type::INT) };
                let tried = element(self.use_of(array), vec![self.use_of(each)]);
                stmt.rewrite(&mut |expr| (*expr == place).then(|| tried.clone()));
                let chosen = Stmt::when(compare(self.use_of(each), BinaryOp::Equal, subscript), vec![stmt]);
                self.reason(format!(
                    "each element of {} is tried in turn, so that it stays in registers",
                    self.name(array)
                ));
                vec![
                    text("#pragma unroll"),
                    count_up(each, Expr::integer(first), Expr::integer(last + 1), Expr::integer(1), vec![chosen]),
                ]
            },
        );
    }

    /// Lets a thread that strides over many light points load for several before it stores for any.
    pub fn unroll_strides(&mut self, body: &[Stmt]) -> Option<Stmt> {
        let touches = self.facts().touches(body);
        let memory = || touches.all.iter().filter(|touch| is_memory(touch));
        let (is_light, writes) =
            (memory().count() <= MAX_TOUCHES / 3, memory().any(|touch| touch.access.usage.writes()));
        let has_loop = body
            .iter()
            .any(|stmt| stmt.any(&|inner| matches!(inner.kind, StmtKind::Loop(_) | StmtKind::Construct { .. })));
        let is_wanted = self.options.tune && is_light && writes && !has_loop && !self.frame.has_long_points;
        self.frame.has_points |= is_wanted;
        is_wanted.then(|| text("#pragma unroll 4"))
    }

    /// Runs `body` for a thread's points, which start at `first`.
    pub fn march(&mut self, points: &Points, counted: &Loop, first: VariableId, mut body: Vec<Stmt>) -> Vec<Stmt> {
        replace_each(&mut body, &|stmt| matches!(stmt.kind, StmtKind::Loop(_)), &mut |stmt| {
            vec![text("#pragma unroll"), stmt]
        });
        let name = self.namer.fresh("point");
        let index = self.fixed_index(counted.index, &body);
        let lambda = Stmt::new(StmtKind::Lambda { name: name.clone(), parameters: vec![index], body });
        let step = self.fresh("step", Type::INT);
        let at_step = add(self.use_of(first), multiply(self.use_of(step), counted.step.clone()));
        let visit = vec![Stmt::evaluate(pure(name, [at_step]))];
        let is_inclusive = counted.test == Some(BinaryOp::LessEqual);
        let left = add(
            Expr::binary(BinaryOp::Subtract, counted.limit.clone(), self.use_of(first)),
            Expr::integer(is_inclusive.into()),
        );
        let is_int = [&counted.limit.ty, self.ty(first)].iter().all(|ty| *ty.plain() == Type::INT);
        let mut stmts = vec![lambda];
        let left = self.define(&mut stmts, "left", if is_int { Type::INT } else { Type::LONG }.constant(), left);
        let up_to = |limit: Expr| count_up(step, Expr::integer(0), limit, Expr::integer(1), visit.clone());
        let condition = compare(left.clone(), BinaryOp::GreaterEqual, Expr::integer(points.count));
        let then = vec![text("#pragma unroll"), up_to(Expr::integer(points.count))];
        let otherwise = vec![text("#pragma unroll 1"), up_to(left)];
        stmts.push(Stmt::new(StmtKind::If { condition, then, otherwise }));
        stmts
    }
}

/// Whether the next value of `index` reads again what `read` does.
fn is_reread(read: &Touch, reads: &[&Touch], index: VariableId) -> bool {
    let strides =
        |index| read.subscripts().iter().map(|form| Some(form.split(index)?.0)).collect::<Option<Vec<Affine>>>();
    let Some(own) = strides(index).filter(|strides| strides.iter().any(|stride| stride.as_constant() != Some(0)))
    else {
        return false;
    };
    let by_inner_loop = read.loops.iter().any(|sweep| strides(sweep.index).is_some_and(|theirs| theirs == own));
    let next: Vec<Affine> = read.subscripts().iter().zip(&own).map(|(form, stride)| form.plus(stride)).collect();
    let members = |touch: &Touch| {
        touch.path.iter().filter(|step| matches!(step.selector, Selector::Member(_))).cloned().collect::<Vec<_>>()
    };
    by_inner_loop
        || reads.iter().any(|other| {
            other.access.root == read.access.root
                && members(other) == members(read)
                && other.subscripts().into_iter().eq(&next)
        })
}
