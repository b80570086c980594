//! A kernel that is one nest: each point goes to a thread, and up to three loops run along the grid's own axes, so that
//! no index needs a division.

use super::cache::windows_in;
use super::tile::{Strip, Strips};
use super::tune::Points;
use crate::ir::{Axis, BinaryOp, Builtin, Expr, Loop, Stmt, StmtKind, Type, UnaryOp, VariableId};
use crate::plan::Planner;
use crate::plan::build::{
    add, blank_line, builtin, class, compare, joined, member, method, multiply, pure, replace_continues, subtract,
    thread_index, trailing_comment,
};
use crate::plan::launcher::estimate::Knowledge;
use crate::plan::launcher::geometry::{BlockShape, Geometry, Spread};
use crate::plan::nest::Nest;
use crate::plan::query::Team;
use crate::plan::regions::region::Region;
use crate::plan::takers::{Takers, each};

pub const AXES: [Axis; 3] = [Axis::X, Axis::Y, Axis::Z];
const TILE_BLOCKS: [&[i64]; 3] = [&[256], &[32, 8], &[32, 8, 1]];

/// The loops of a nest on each axis; only the last axis can have several.
pub struct Layout {
    pub axes: Vec<Vec<Loop>>,
    /// The block's sides, where the kernel depends on them.
    pub block: Option<Vec<i64>>,
}

impl Planner<'_> {
    /// `may_return` is false when threads have work to do after the nest.
    pub fn grid_kernel(&mut self, region: &Region, mut nest: Nest, may_return: bool) -> (Vec<Stmt>, Geometry) {
        let mut layout = self.lay_out(&nest);
        let knowledge = layout.axes.iter().flatten().map(|counted| self.trips_on_host(region, counted).1).max();
        let is_direct = may_return
            && nest.after.iter().all(Stmt::is_comment)
            && knowledge == Some(Knowledge::Exact)
            && layout.axes.iter().all(|loops| loops.len() > 1 || self.has_plain_index(&loops[0]));

        if let Some(blocked) = is_direct.then(|| self.blocked_kernel(region, &layout, &nest)).flatten() {
            return blocked;
        }
        let mut stmts = self.lower_as_thread(std::mem::take(&mut nest.before), Team::Alone);
        let (mut first_block, mut points) = (None, None);
        let (strips, staging) = self.stage_for_grid(&mut layout, &mut nest.body);
        if is_direct {
            points = self.choose_points(&layout, &nest.body).filter(|_| staging.is_empty());
            first_block = (layout.axes.len() > 1).then(|| self.fresh("first_block", class("uint3")));
            stmts.extend(self.one_point_each(&layout, first_block, (&strips, staging), points.as_ref(), nest.body));
        } else {
            stmts.extend(self.striding(&layout, (&strips, staging), nest.body));
        }
        stmts.extend(self.lower_as_thread(nest.after, Team::Alone));
        let points_along = |axis| points.as_ref().filter(|points| points.axis == axis).map_or(1, |points| points.count);
        self.frame.outline.note_grid(&layout, nest.span, points_along);

        let counts = layout.axes.iter().enumerate().map(|(axis, loops)| {
            let guess = [[1 << 20, 0, 0], [512, 512, 0], [128, 64, 32]][layout.axes.len() - 1][axis];
            let count = self.extent_on_host(region, loops, guess);
            match &points {
                Some(points) if points.axis == axis => pure("pl::runs", [count, Expr::integer(points.count)]),
                _ => count,
            }
        });
        let counts = counts.collect();
        let block = layout.block.map_or(BlockShape::Fitted(nest.schedule.sizes.lanes), BlockShape::Fixed);
        let spread = if is_direct {
            Spread::Covering
        } else {
            Spread::Sharing { is_estimate: knowledge != Some(Knowledge::Exact) }
        };
        (stmts, Geometry { spread, counts, block, first_block })
    }

    fn lay_out(&mut self, nest: &Nest) -> Layout {
        let mut loops = nest.loops.clone();
        let scores: Vec<usize> = loops.iter().map(|counted| self.contiguity(counted.index, &nest.body)).collect();
        let tile: Option<Vec<i64>> = nest
            .schedule
            .tile
            .iter()
            .map(|size| size.as_ref()?.expr.as_integer().filter(|size| (1..=1024).contains(size)))
            .collect();
        let tile = tile.filter(|sizes| {
            (1..=3).contains(&sizes.len())
                && sizes.len() == loops.len()
                && sizes.iter().product::<i64>() <= 1024
                && sizes.get(2).is_none_or(|depth| *depth <= 64)
        });
        let across =
            (0..loops.len()).max_by_key(|at| scores[*at]).filter(|_| tile.is_none()).unwrap_or(loops.len() - 1);
        let name = self.name(loops[across].index).to_owned();
        self.reason(match (&tile, loops.len(), scores[across]) {
            (Some(_), ..) => "a block is one tile of the `tile` clause".to_owned(),
            (_, 1, _) => format!("the loop over {name} is shared among the threads of all blocks"),
            (_, _, 0) => format!("{name} runs across threadIdx.x because it is the innermost index"),
            _ => format!("{name} runs across threadIdx.x because it is the contiguous subscript"),
        });
        let mut axes = vec![vec![loops.remove(across)]];
        let next = (0..loops.len())
            .max_by_key(|at| if tile.is_some() { 0 } else { self.contiguity(loops[*at].index, &nest.body) });
        axes.extend(next.map(|at| vec![loops.remove(at)]));
        axes.extend((!loops.is_empty()).then_some(loops));
        Layout { axes, block: tile }
    }

    /// Whether the index can be worked out from the thread's number and tested afterwards.
    pub fn has_plain_index(&self, counted: &Loop) -> bool {
        let is_wide = matches!(
            self.ty(counted.index).plain(),
            Type::Integer { bits: 32, signed: true } | Type::Integer { bits: 64, .. }
        );
        let is_spelt = !self.printer().ty(self.ty(counted.index)).contains("auto");
        let is_ordered = counted.test.is_some_and(|test| test != BinaryOp::NotEqual);
        is_wide
            && is_spelt
            && is_ordered
            && counted.step.as_integer().is_some_and(|step| (1..=1024).contains(&step.abs()))
    }

    /// Makes the tiles that the body's `cache` directives ask for, fixing the block's shape if there are any.
    fn stage_for_grid(&mut self, layout: &mut Layout, body: &mut [Stmt]) -> (Vec<Strip>, Vec<Stmt>) {
        let windows = windows_in(body);
        if windows.is_empty() {
            return Default::default();
        }
        let block = layout.block.clone().unwrap_or_else(|| TILE_BLOCKS[layout.axes.len() - 1].to_vec());
        let wide_axes = layout.axes.iter().zip(&block).zip(AXES).filter(|((_, width), _)| **width > 1);
        let strips: Option<Vec<Strip>> =
            wide_axes.map(|((loops, width), axis)| self.strip(loops, thread_index(axis), *width)).collect();
        let strips = strips.map(|each| Strips { each, block: block.clone() });
        let staging = self.stage(&windows, strips.as_ref(), body);
        if staging.is_empty() {
            return Default::default();
        }
        layout.block = Some(block);
        (strips.unwrap_or_default().each, staging)
    }

    fn one_point_each(
        &mut self,
        layout: &Layout,
        first_block: Option<VariableId>,
        (strips, staging): (&[Strip], Vec<Stmt>),
        points: Option<&Points>,
        body: Vec<Stmt>,
    ) -> Vec<Stmt> {
        let (mut stmts, mut outside, mut marched) = (Vec::new(), Vec::new(), None);
        for (at, (loops, axis)) in layout.axes.iter().zip(AXES).enumerate() {
            let index_type = if loops.len() > 1 { Type::LONG } else { self.ty(loops[0].index).unqualified() };
            let is_wide = matches!(index_type.plain(), Type::Integer { bits: 64, .. });
            let width =
                layout.block.as_ref().map_or(builtin(Builtin::BlockDim, axis), |block| Expr::integer(block[at]));
            let block_start = multiply(self.block_number(axis, first_block, &index_type), width);
            let number = add(block_start.clone(), thread_index(axis));

            let [counted] = &loops[..] else {
                let flat = self.flatten(loops, &body);
                stmts.extend(flat.setup.into_iter().chain([Stmt::declare(flat.variable, number)]).chain(flat.decode));
                outside.push(compare(
                    self.use_of(flat.variable),
                    BinaryOp::GreaterEqual,
                    method(flat.iterations, "count", []),
                ));
                continue;
            };
            let points = points.filter(|points| points.axis == at);
            let index = match points {
                Some(_) => self.fresh_after(counted.index, "first", index_type.constant()),
                None => self.fixed_index(counted.index, &body),
            };
            let value = match strips.iter().find(|strip| strip.index == counted.index) {
                Some(strip) => {
                    stmts.push(Stmt::declare(strip.origin, stepped(counted, block_start, 1)));
                    add(self.use_of(strip.origin), thread_index(axis))
                }
                None => stepped(counted, number, points.map_or(1, |points| points.count)),
            };
            stmts.push(Stmt::declare(index, value));
            outside.extend(self.is_outside(counted, index, is_wide || layout.block.is_none()));
            marched = marched.or(points.map(|points| (points, counted, index)));
        }
        if !staging.is_empty() {
            stmts.extend(staging);
            stmts.extend([trailing_comment("before the bounds test, so that every thread arrives"), blank_line()]);
        }
        stmts.extend(
            joined(BinaryOp::Or, outside)
                .map(|condition| Stmt::when(condition, vec![Stmt::new(StmtKind::Return(None))])),
        );
        stmts.push(blank_line());
        let mut body = self.lower_as_thread(body, Team::Alone);
        replace_continues(&mut body, &StmtKind::Return(None));
        stmts.extend(match marched {
            Some((points, counted, first)) => self.march(points, counted, first, body),
            None => body,
        });
        stmts
    }

    /// The block's place along `axis` among all launches, wide enough for an index of type `index`.
    pub fn block_number(&self, axis: Axis, first_block: Option<VariableId>, index: &Type) -> Expr {
        let mut number = builtin(Builtin::BlockIdx, axis);
        if let Some(first_block) = first_block.filter(|_| axis != Axis::X) {
            number = add(member(self.use_of(first_block), ["x", "y", "z"][axis as usize], number.ty.clone()), number);
        }
        if matches!(index.plain(), Type::Integer { bits: 64, .. }) { number.cast(index.unqualified()) } else { number }
    }

    /// The ways in which a spare thread's index lies outside its loop. Past the type's range it wraps round, unless
    /// `has_room`: its type is wide, or the launcher is free to choose a block that leaves no such thread.
    fn is_outside(&self, counted: &Loop, index: VariableId, has_room: bool) -> Vec<Expr> {
        use BinaryOp::{Greater, GreaterEqual, Less, LessEqual};
        let (past, wrapped) = match counted.test {
            Some(Less) => (GreaterEqual, Less),
            Some(LessEqual) => (Greater, Less),
            Some(Greater) => (LessEqual, Greater),
            _ => (Less, Greater),
        };
        let is_unsigned = matches!(self.ty(index).plain(), Type::Integer { signed: false, .. });
        let is_far_from_range = has_room || counted.limit.as_integer().is_some_and(|limit| limit.abs() < 1 << 29);
        let may_wrap = !is_far_from_range || is_unsigned && wrapped == Greater;
        let wrap = may_wrap.then(|| compare(self.use_of(index), wrapped, counted.first.clone()));
        wrap.into_iter().chain([compare(self.use_of(index), past, counted.limit.clone())]).collect()
    }

    /// Loops in which each thread strides over the grid, right on a grid of any size.
    fn striding(&mut self, layout: &Layout, (strips, staging): (&[Strip], Vec<Stmt>), body: Vec<Stmt>) -> Vec<Stmt> {
        let flats: Vec<_> = layout.axes.iter().map(|loops| self.flatten(loops, &body)).collect();
        let mut unroll = self.unroll_strides(&body);
        let mut stmts = self.lower_as_thread(body, Team::Alone);
        let loops = || layout.axes.iter().flatten();
        if !staging.is_empty() {
            let stripped: Vec<&Loop> =
                strips.iter().filter_map(|strip| loops().find(|counted| counted.index == strip.index)).collect();
            stmts = self.strip_body(strips, &stripped, staging, stmts);
        }
        let mut setup = Vec::new();
        // The grid covers x first, so a thread has most trips along the last axis: innermost, that loop can be unrolled.
        for ((flat, loops), axis) in flats.into_iter().zip(&layout.axes).zip(AXES).rev() {
            let blocks = Takers::blocks(axis);
            stmts = vec![match strips.iter().find(|strip| strip.index == flat.variable) {
                Some(strip) => each(strip.origin, blocks.share(self.iterations(&loops[0], strip.width), None), stmts),
                None if strips.is_empty() => each(
                    flat.variable,
                    blocks.of(Takers::threads(axis)).share(flat.iterations, None),
                    [flat.decode, stmts].concat(),
                ),
                None => each(flat.variable, blocks.share(flat.iterations, None), [flat.decode, stmts].concat()),
            }];
            stmts.splice(..0, unroll.take());
            setup.extend(flat.setup);
        }
        [setup, stmts].concat()
    }
}

/// The index of iteration `number * scale`.
pub fn stepped(counted: &Loop, number: Expr, scale: i64) -> Expr {
    let step = counted.step.as_integer().unwrap_or(1);
    let distance = multiply(number, Expr::integer(step.abs() * scale));
    match step > 0 {
        // nvcc warns when a negative constant meets the unsigned thread numbers.
        true if counted.first.as_integer().is_some_and(|first| first < 0) && distance.ty.plain() != &Type::LONG => {
            add(counted.first.clone(), distance.cast(Type::INT))
        }
        true => add(counted.first.clone(), distance),
        false if counted.first.as_integer() == Some(0) => Expr::unary(UnaryOp::Negate, distance),
        false => subtract(counted.first.clone(), distance),
    }
}
