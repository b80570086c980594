//! How a kernel's work lies on the GPU, kept for explanations. No code is generated from it.

use super::Planner;
use super::launcher::geometry::{BlockShape, Spread};
use super::nest::{Nest, constant_points};
use super::points::grid::{AXES, Layout};
use super::points::tile::{Edge, Side, Strip};
use super::storage::scratch::Owner;
use crate::analysis::Touch;
use crate::ir::{Axis, Expr, Group, Loop, VariableId};
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub struct Outline {
    /// It runs only where the launcher's test turns another kernel down.
    pub is_fallback: bool,
    /// Its launches may be replayed as a CUDA graph.
    pub is_batched: bool,
    pub spread: Spread,
    /// The number of blocks is always one.
    pub is_one_block: bool,
    pub block: Block,
    pub loops: Vec<SharedLoop>,
    pub tiles: Vec<Tile>,
    /// The size of nest from which tiles that nobody asked for pay.
    pub least_points: Option<i64>,
    pub scratch: Vec<(VariableId, Owner)>,
    /// The host's variables that are reduced over the whole kernel.
    pub reduced: Vec<VariableId>,
    /// For a launcher, the variables that it finds or makes a place on the device for.
    pub placed: Vec<VariableId>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Block {
    Sides(Vec<i64>),
    /// The launcher chooses a shape with at most this many threads.
    AtMost(i64),
    /// The launcher gives each row a warp or a block.
    #[default]
    ForRows,
}

/// One loop, or several that are counted as one, whose iterations run in parallel.
#[derive(Clone, Debug)]
pub struct SharedLoop {
    /// Outermost first, with empty bodies.
    pub loops: Vec<Loop>,
    /// The nest that they are part of.
    pub span: Span,
    pub blocks: Option<Axis>,
    pub threads: Vec<Axis>,
    /// How many iterations a thread takes at once.
    pub points: i64,
    /// Its nest was fused into an earlier one, whose indices `loops` has.
    pub is_fused: bool,
}

#[derive(Clone, Debug)]
pub struct Tile {
    pub variable: VariableId,
    pub array: VariableId,
    /// The window of the `cache` directive that asked for it.
    pub asked_at: Option<Span>,
    /// That directive, or else what the planner saw in the reads.
    pub cause: String,
    pub bytes: i64,
    /// The fastest first.
    pub sides: Vec<TileSide>,
    /// For each read that uses the tile, the elements of the window that it covers along each side.
    pub reads: Vec<Vec<(i64, i64)>>,
    /// How many iterations use it before it is filled again.
    pub iterations: i64,
}

#[derive(Clone, Debug)]
pub struct TileSide {
    /// The index that it follows.
    pub index: Option<VariableId>,
    pub size: i64,
    /// The elements before and after the block's own.
    pub halo: (i64, i64),
}

impl SharedLoop {
    pub fn trips(&self) -> Option<i64> {
        constant_points(&self.loops)
    }
}

impl Outline {
    /// `points` are a thread's iterations along each axis.
    pub(super) fn note_grid(&mut self, layout: &Layout, span: Span, points: impl Fn(usize) -> i64) {
        self.loops.extend(layout.axes.iter().zip(AXES).enumerate().map(|(at, (loops, axis))| SharedLoop {
            loops: loops.clone(),
            span,
            blocks: Some(axis),
            threads: vec![axis],
            points: points(at),
            is_fused: false,
        }));
    }

    /// The second nest of each pair runs as the first does.
    pub(super) fn note_fused(&mut self, pairs: &[(Span, Span)]) {
        for &(first, span) in pairs {
            let shared = self.loops.iter().filter(|it| it.span == first).map(|it| SharedLoop {
                span,
                is_fused: true,
                ..it.clone()
            });
            self.loops.extend(shared.collect::<Vec<_>>());
        }
    }

    /// `sides` are those of a block whose shape is fixed.
    pub(super) fn note_launch(&mut self, spread: Spread, counts: &Expr, sides: Option<Vec<i64>>, most_threads: i64) {
        self.spread = spread;
        self.is_one_block = matches!(spread, Spread::Gangs { .. }) && counts.as_integer() == Some(1);
        self.block = match sides {
            _ if spread == Spread::Rows => Block::ForRows,
            Some(sides) => Block::Sides(sides),
            None => Block::AtMost(most_threads),
        };
    }
}

impl BlockShape {
    pub fn fixed_sides(&self) -> Option<Vec<i64>> {
        if let Self::Fixed(sides) = self { Some(sides.clone()) } else { None }
    }
}

impl Planner<'_> {
    /// A nest that the threads of `group` meet together.
    pub fn note_shared(&mut self, nest: &Nest, group: Group) {
        let levels = nest.schedule.levels;
        let spans_workers = levels.worker || levels.vector && group == Group::Block && self.frame.has_workers;
        let threads = [(levels.vector, Axis::X), (spans_workers, Axis::Y)];
        self.frame.outline.loops.push(SharedLoop {
            loops: nest.loops.clone(),
            span: nest.span,
            blocks: levels.gang.map(|dimension| AXES[usize::from(dimension.clamp(1, 3)) - 1]),
            threads: threads.into_iter().filter_map(|(is_used, axis)| is_used.then_some(axis)).collect(),
            points: 1,
            is_fused: false,
        });
    }
}

impl TileSide {
    pub(super) fn new(edge: &Edge, sides: &[Side], strips: &[Strip]) -> Self {
        let strip = edge.strip.map(|strip| &strips[strip]);
        let halo = strip.zip(edge.side).map_or((0, 0), |(strip, side)| {
            let Side { lower, extent, .. } = &sides[side];
            let start = lower.split(strip.index).and_then(|(_, rest)| rest.as_constant());
            let before = start.map_or(0, |start| start.saturating_neg().clamp(0, extent - 1));
            (before, extent - 1 - before)
        });
        Self { index: strip.map(|strip| strip.index), size: edge.size, halo }
    }
}

/// The part of the window that a read covers along each edge: all of it, where that is not known.
pub(super) fn covered(read: &Touch, edges: &[Edge], sides: &[Side]) -> Vec<(i64, i64)> {
    let along = |at: usize| {
        let (side, last) = (&sides[at], sides[at].extent - 1);
        let range = read.subscripts().get(at).and_then(|subscript| read.range_of(&subscript.minus(&side.lower)));
        let range = range.and_then(|(least, most)| least.as_constant().zip(most.as_constant()));
        range.map_or((0, last), |(least, most)| (least.clamp(0, last), most.clamp(0, last)))
    };
    edges.iter().map(|edge| edge.side.map_or((0, 0), along)).collect()
}
