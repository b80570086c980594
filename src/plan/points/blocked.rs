//! Nests that gain from tiles: a block takes a patch of points, several to each thread.
//!
//! A tile may serve a `contraction`, turn the strided reads of a transposition into contiguous ones, or hold the windows
//! of a `cache` directive along one loop. Each point's own operations keep their order.

use itertools::Itertools;

use super::cache::{is_cache, windows_in};
use super::contraction::{Contraction, INNER_STRIP};
use super::grid::{AXES, Layout, stepped};
use super::tile::{Strip, Strips, hull_side};
use crate::analysis::{Touch, Use, mentions};
use crate::ir::{BinaryOp, Expr, Group, Loop, Reference, Stmt, StmtKind, Type, VariableId};
use crate::plan::Planner;
use crate::plan::build::{
    add, barrier, blank_line, class, compare, count_up, joined, method, multiply, pure, subtract, text, thread_index,
};
use crate::plan::launcher::estimate::Knowledge;
use crate::plan::launcher::geometry::{BlockShape, Geometry, Spread};
use crate::plan::nest::{Nest, constant_points, constant_trips};
use crate::plan::query::Team;
use crate::plan::regions::region::Region;

/// Below this many points there are too few patches to fill a GPU.
pub const LEAST_POINTS: i64 = 1 << 18;

/// Along each axis, the block's side and how many points each thread takes. A block has one point of any later axis.
type Patch = &'static [(i64, i64)];

enum Purpose {
    Contraction(Box<Contraction>),
    Transposition,
    Windows(Vec<Reference>),
}

impl Purpose {
    fn patch(&self) -> Patch {
        match self {
            Self::Contraction(_) => &[(16, 4), (16, 4)],
            Self::Transposition => &[(32, 1), (8, 4)],
            Self::Windows(_) => &[(128, 8)],
        }
    }
}

/// One of the patch's directions.
pub struct Direction {
    pub counted: Loop,
    /// Counts a thread's points.
    pub point: VariableId,
    pub points: i64,
    /// The point's place in the strip, were it long enough.
    wanted: Expr,
    /// Holds the last place in the strip that is inside the loop.
    last: Expr,
    offset: VariableId,
    origin: VariableId,
}

pub fn depends(read: &Touch, index: VariableId) -> bool {
    read.subscripts().iter().any(|form| form.mentions(index))
}

fn is_contiguous(read: &Touch, index: VariableId) -> bool {
    read.subscripts()
        .first()
        .and_then(|form| form.split(index))
        .is_some_and(|(stride, _)| stride.as_constant() == Some(1))
}

fn is_crosswise(read: &Touch, loops: &[&Loop]) -> bool {
    let [x, y] = [loops[0].index, loops[1].index];
    is_contiguous(read, y) && depends(read, x) && !is_contiguous(read, x) && read.loops.is_empty()
}

impl Planner<'_> {
    pub fn blocked_kernel(&mut self, region: &Region, layout: &Layout, nest: &Nest) -> Option<(Vec<Stmt>, Geometry)> {
        let loops: Vec<&Loop> =
            layout.axes.iter().map(|loops| loops.iter().exactly_one().ok()).collect::<Option<_>>()?;
        let is_free = self.conditions.is_some() && layout.block.is_none() && nest.schedule.sizes.lanes.is_none();
        let is_simple =
            |counted: &&Loop| counted.step.as_integer() == Some(1) && self.is_known_throughout(region, counted);

        if !is_free
            || !loops.iter().all(is_simple)
            || nest.body.iter().any(|it| !is_cache(it) && self.needs_lowering(it))
        {
            return None;
        }
        let purpose = self.purpose_of_tiles(region, nest, &loops)?;
        let untouched = (self.frame.clone(), self.reasons.clone());
        let kernel = self.in_patches(region, nest, &loops, purpose);
        match &kernel {
            Some((_, _, patch)) => {
                self.frame.outline.note_grid(layout, nest.span, |axis| patch.get(axis).map_or(1, |it| it.1))
            }
            None => (self.frame, self.reasons) = untouched,
        }
        kernel.map(|(stmts, geometry, _)| (stmts, geometry))
    }

    fn purpose_of_tiles(&mut self, region: &Region, nest: &Nest, loops: &[&Loop]) -> Option<Purpose> {
        let windows = windows_in(&nest.body);
        if !windows.is_empty() {
            return (loops.len() == 1 && region.compute.sizes.lanes.is_none()).then_some(Purpose::Windows(windows));
        }
        let [x, y] = [loops[0].index, loops.get(1)?.index];
        if let Some(contraction) = self.as_contraction(region, nest, [x, y]) {
            return Some(Purpose::Contraction(Box::new(contraction)));
        }
        let touches = self.facts().touches(&nest.body);
        let mut reads = touches.all.iter().filter(|touch| touch.access.usage == Use::Read);
        reads.any(|read| is_crosswise(read, loops)).then_some(Purpose::Transposition)
    }

    fn in_patches(
        &mut self,
        region: &Region,
        nest: &Nest,
        loops: &[&Loop],
        purpose: Purpose,
    ) -> Option<(Vec<Stmt>, Geometry, Patch)> {
        let patch = purpose.patch();
        let widths = patch.iter().map(|(side, points)| side * points).collect_vec();
        if is_too_small(loops, &widths) {
            return None;
        }

        let first_block = (loops.len() > 1).then(|| self.fresh("first_block", class("uint3")));
        let (mut stmts, mut strips, directions) = self.open_patch(loops, patch, first_block)?;
        let trips: Vec<Expr> = loops.iter().map(|counted| self.trips_on_host(region, counted).0).collect();
        let at_least = |count: Expr, least| compare(count, BinaryOp::GreaterEqual, Expr::integer(least));
        let sides = trips.iter().zip(&widths).filter(|_| loops.len() > 1);
        let mut conditions = sides.map(|(count, width)| at_least(count.clone(), *width)).collect_vec();
        conditions.extend(trips.iter().cloned().reduce(multiply).map(|points| at_least(points, LEAST_POINTS)));
        let mut body = nest.body.clone();
        let staging = match purpose {
            Purpose::Contraction(contraction) => {
                conditions.push(at_least(self.trips_on_host(region, &contraction.inner).0, INNER_STRIP));
                self.prove(|planner, assumed| planner.has_separate_data(&nest.body, assumed)).ok()?;
                stmts.extend(self.contract(*contraction, &mut strips, &directions)?);
                None
            }
            Purpose::Transposition => {
                let why = "read along its rows, to be used along its columns";
                Some(self.found_tiles(why, &|read| is_crosswise(read, loops), &strips, &mut body)?)
            }
            Purpose::Windows(windows) => {
                let staging = self.stage(&windows, Some(&strips), &mut body);
                let has_all = self.frame.tiled.values().all(Option::is_none);
                Some(has_all.then(|| [staging, vec![blank_line()]].concat())?)
            }
        };
        if let Some(staging) = staging {
            stmts.extend([staging, self.for_points(&directions, [nest.before.clone(), body].concat(), true)].concat());
        }
        conditions.into_iter().for_each(|condition| self.require(condition));
        self.frame.has_points = true;
        self.frame.outline.least_points = Some(LEAST_POINTS);
        let points: i64 = patch.iter().map(|(_, points)| points).product();
        self.reason(format!("a block takes {} points, {points} to each thread", widths.iter().join(" x ")));
        let counts = trips.into_iter().enumerate().map(|(at, count)| match patch.get(at) {
            Some((side, points)) => {
                multiply(pure("pl::runs", [count, Expr::integer(side * points)]), Expr::integer(*side))
            }
            None => count,
        });
        let block = BlockShape::Fixed(strips.block);
        Some((stmts, Geometry { spread: Spread::Covering, counts: counts.collect(), block, first_block }, patch))
    }

    /// Whether the launcher knows the loop's length before it runs any loop of its own.
    pub fn is_known_throughout(&self, region: &Region, counted: &Loop) -> bool {
        let (trips, knowledge) = self.trips_on_host(region, counted);
        knowledge == Knowledge::Exact && !region.launcher_locals.iter().any(|local| mentions(&trips, *local))
    }

    fn open_patch(
        &mut self,
        loops: &[&Loop],
        patch: Patch,
        first_block: Option<VariableId>,
    ) -> Option<(Vec<Stmt>, Strips, Vec<Direction>)> {
        let (mut stmts, mut strips, mut directions) =
            (Vec::new(), Strips { each: Vec::new(), block: patch.iter().map(|(side, _)| *side).collect() }, Vec::new());
        for (at, counted) in loops.iter().copied().enumerate() {
            let block = self.block_number(AXES[at], first_block, &self.ty(counted.index).clone());
            let Some(&(side, points)) = patch.get(at) else {
                stmts.push(Stmt::declare(counted.index, stepped(counted, block, 1)));
                continue;
            };
            let (offset, point) = (
                self.fresh_after(counted.index, "offset", Type::INT.constant()),
                self.fresh_after(counted.index, "point", Type::INT),
            );

            let strip = self.strip(std::slice::from_ref(counted), self.use_of(offset), side * points)?;
            stmts.push(Stmt::declare(strip.origin, stepped(counted, block, strip.width)));
            let last = self.last_in(&strip, counted, &mut stmts);
            let further = if points > 1 { multiply(self.use_of(point), Expr::integer(side)) } else { Expr::integer(0) };
            let wanted = add(thread_index(AXES[at]).cast(Type::INT), further);
            directions.push(Direction {
                counted: counted.clone(),
                point,
                points,
                wanted,
                last,
                offset,
                origin: strip.origin,
            });
            strips.each.push(strip);
        }
        Some((stmts, strips, directions))
    }

    /// Declares the last place in the strip that is inside the loop.
    pub fn last_in(&mut self, strip: &Strip, counted: &Loop, stmts: &mut Vec<Stmt>) -> Expr {
        let left = subtract(method(self.iterations(counted, 1), "last", []), self.use_of(strip.origin));
        let name = format!("{}_last", self.name(counted.index));
        self.define(
            stmts,
            &name,
            Type::INT.constant(),
            pure("pl::least<long long>", [left, Expr::integer(strip.width - 1)]),
        )
    }

    /// Runs `body` for each of a thread's points. A point past the end of a loop is skipped if `is_guarded`, and otherwise
    /// repeats the last one, so that its loads are safe and no barrier is missed.
    pub fn for_points(&mut self, directions: &[Direction], body: Vec<Stmt>, is_guarded: bool) -> Vec<Stmt> {
        let body = self.lower_as_thread(body, Team::Alone);
        let free = self.facts().free_in(&body);
        let outside = directions.iter().map(|each| compare(each.wanted.clone(), BinaryOp::Greater, each.last.clone()));
        let skip = joined(BinaryOp::Or, outside)
            .filter(|_| is_guarded)
            .map(|condition| Stmt::when(condition, vec![Stmt::new(StmtKind::Continue)]));
        let mut stmts = Vec::from_iter(skip);
        for each in directions {
            let offset = if is_guarded {
                each.wanted.clone()
            } else {
                pure("pl::least", [each.wanted.clone(), each.last.clone()])
            };
            let uses_index = free.contains(&each.counted.index);
            stmts.extend((uses_index || free.contains(&each.offset)).then(|| Stmt::declare(each.offset, offset)));
            stmts.extend(
                uses_index.then(|| {
                    Stmt::declare(each.counted.index, add(self.use_of(each.origin), self.use_of(each.offset)))
                }),
            );
        }
        stmts.extend(body);
        directions.iter().filter(|each| each.points > 1).fold(stmts, |body, each| {
            vec![
                text("#pragma unroll"),
                count_up(each.point, Expr::integer(0), Expr::integer(each.points), Expr::integer(1), body),
            ]
        })
    }

    /// Tiles every read that `is_wanted`, as far as there is room.
    pub fn found_tiles(
        &mut self,
        why: &str,
        is_wanted: &dyn Fn(&Touch) -> bool,
        strips: &Strips,
        body: &mut [Stmt],
    ) -> Option<Vec<Stmt>> {
        let window = |reads: &[&Touch]| {
            (0..reads[0].subscripts().len())
                .map(|at| hull_side(at, reads).filter(|side| side.extent <= 16).ok_or(""))
                .collect()
        };
        let staging: Vec<Stmt> =
            std::iter::from_fn(|| self.tile(why, is_wanted, &window, strips, body).ok()).flatten().collect();
        (!staging.is_empty()).then(|| [staging, vec![barrier(Group::Block), blank_line()]].concat())
    }
}

/// Whether constant bounds leave too few points for tiles, or less than one patch along a loop.
fn is_too_small(loops: &[&Loop], widths: &[i64]) -> bool {
    constant_points(loops.iter().copied()).is_some_and(|points| points < LEAST_POINTS)
        || loops.iter().zip(widths).any(|(counted, width)| constant_trips(counted).is_some_and(|trips| trips < *width))
}
