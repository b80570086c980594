//! One kernel: its grid, its loops, its tiles and the planner's reasons.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde::Serialize;

use super::loops::Written;
use super::{Context, ParallelLoop, Tile, counted};
use crate::analysis::callees;
use crate::emit::sentence;
use crate::ir::{Level, RoutineId};
use crate::plan::outline::{Block, Outline};
use crate::plan::{Function, Spread};

#[derive(Debug, PartialEq, Serialize)]
pub struct Kernel {
    pub name: String,
    /// It runs only where the launcher's test turns the usual kernel down; its first reason says when.
    pub is_fallback: bool,
    /// The blocks and their threads, in a phrase.
    pub launch: String,
    /// The block's sides, unless the launcher chooses them.
    pub block: Option<Vec<i64>>,
    pub most_threads: i64,
    pub is_one_block: bool,
    /// A thread may take one iteration after another, so the grid can be smaller than the loops.
    pub strides: bool,
    pub loops: Vec<ParallelLoop>,
    pub tiles: Vec<Tile>,
    /// Whole sentences.
    pub reasons: Vec<String>,
}

/// A block that gives each of its rows a warp has four.
const ROW_THREADS: i64 = 128;

const REPLAYED: &str = "If it is short and is launched again and again, the launches are replayed as a CUDA graph.";

impl Kernel {
    /// A reason that begins one of the sequential loops' `whys` is not given again.
    pub(super) fn new(context: Context, written: &Written, kernel: &Function, whys: &BTreeSet<&str>) -> Self {
        let outline = &kernel.outline;
        let is_new = |reason: &String| !whys.range(reason.as_str()..).next().is_some_and(|why| why.starts_with(reason));
        let reasons = kernel.reasons.iter().map(|reason| sentence(reason)).filter(is_new);
        let (block, most_threads) = match &outline.block {
            Block::Sides(sides) => (Some(sides.clone()), sides.iter().product()),
            Block::AtMost(threads) => (None, *threads),
            Block::ForRows => (None, ROW_THREADS),
        };
        Self {
            name: kernel.name.clone(),
            is_fallback: outline.is_fallback,
            launch: launch(outline),
            block,
            most_threads,
            is_one_block: outline.is_one_block,
            strides: outline.spread != Spread::Covering,
            loops: outline.loops.iter().map(|shared| ParallelLoop::new(context, written, shared, outline)).collect(),
            tiles: outline.tiles.iter().map(|tile| Tile::new(context, tile, outline.least_points)).collect(),
            reasons: reasons
                .chain(calls(context, kernel))
                .chain(outline.is_batched.then(|| REPLAYED.to_owned()))
                .collect(),
        }
    }

    pub fn is_one_thread(&self) -> bool {
        self.is_one_block && self.most_threads == 1
    }
}

fn launch(outline: &Outline) -> String {
    let threads = match &outline.block {
        Block::Sides(sides) if sides.len() == 1 => counted(sides[0], "thread"),
        Block::Sides(sides) => format!("{} threads", sides.iter().join(" x ")),
        Block::AtMost(threads) => format!("up to {threads} threads"),
        Block::ForRows => "a few warps".to_owned(),
    };
    let is_in_runs = outline.loops.iter().any(|shared| shared.points > 1);
    match outline.spread {
        _ if outline.is_one_block => format!("one block of {threads}"),
        Spread::Covering if is_in_runs => format!("blocks of {threads}, enough to cover the loops"),
        Spread::Covering => format!("blocks of {threads}, a thread to each iteration"),
        Spread::Sharing { .. } => format!("blocks of {threads}, which stride over the iterations"),
        Spread::Gangs { is_fixed: true } => format!("the blocks that the directive asks for, each of {threads}"),
        Spread::Gangs { is_fixed: false } => format!("blocks of {threads}, each a gang"),
        Spread::Rows => format!("blocks of {threads}, shaped at the launch to the length of a row"),
    }
}

/// A sentence for each device routine that the kernel calls itself.
fn calls(context: Context, kernel: &Function) -> Vec<String> {
    let mut called: Vec<RoutineId> = Vec::new();
    kernel.body.iter().for_each(|stmt| stmt.walk_exprs(&mut |expr| called.extend(callees(expr))));
    let describe = |id: RoutineId| {
        let routine = &context.unit.routines[id];
        let takers = match routine.level {
            Some(Level::Gang) => "its loops are shared among all blocks",
            Some(Level::Worker) => "its loops are shared among the block's warps",
            Some(Level::Vector) => "its loops are shared among the threads that call it together",
            Some(Level::Seq) | None => "the thread that calls it runs it",
        };
        format!("`{}` is a device function: {takers}.", routine.name)
    };
    called.into_iter().map(describe).unique().collect()
}
