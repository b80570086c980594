//! The grid and block of a kernel.

use itertools::Itertools;

use crate::analysis::Traits;
use crate::ir::{Construct, Expr, Level, Operand, Sizes, Stmt, Type, VariableId};
use crate::plan::Planner;
use crate::plan::build::{braced, multiply, pure};
use crate::plan::loops::split::Kind;
use crate::plan::nest::{Nest, may_divide_by_zero};
use crate::plan::regions::region::Region;
use crate::plan::storage::memory::MAX_WORKERS;

use super::estimate::Knowledge;
pub const GRID_THREADS: i64 = 256;
const GANG_THREADS: i64 = 128;
const WORKERS: i64 = 4;
pub const WARP: i64 = 32;
const MAX_THREADS: i64 = 1024;

pub struct Geometry {
    pub spread: Spread,
    /// Along each axis, as the launcher works them out.
    pub counts: Vec<Expr>,
    pub block: BlockShape,
    /// The kernel's parameter for the first block of this launch.
    pub first_block: Option<VariableId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Spread {
    /// The counts are iterations, and each has a thread.
    #[default]
    Covering,
    /// The counts are iterations, and threads stride over them.
    Sharing { is_estimate: bool },
    /// The counts are blocks; `is_fixed` if the program asked for them.
    Gangs { is_fixed: bool },
    /// The counts are rows, which workers share.
    Rows,
}

pub enum BlockShape {
    Fixed(Vec<i64>),
    /// Shaped to the counts at run time, with as many threads as a loop's clause asks for.
    Fitted(Option<Operand>),
    /// One row of threads, as many as the largest of these asks for; `None` asks for the most.
    Row(Vec<Option<Operand>>),
    /// A warp or the whole block to each of the counted rows, whose length this is.
    ForRows(Expr),
}

impl Planner<'_> {
    /// Settles the grid and block of a kernel that gangs run, and tells the frame.
    pub fn gang_geometry(&mut self, region: &Region, body: &[Stmt], kind: Kind, traits: Traits) -> Geometry {
        let (mut nests, mut teams) = (Vec::new(), Vec::new());
        for stmt in body {
            stmt.walk(&mut |inner| match inner.construct() {
                Some(Construct::Parallel { threads, .. }) => teams.push(threads.clone()),
                _ => nests.extend(Nest::of(inner)),
            });
        }
        let has_team = !teams.is_empty();
        teams.extend(
            nests
                .iter()
                .filter(|nest| nest.schedule.levels.vector && !nest.schedule.workshare)
                .map(|nest| nest.schedule.sizes.lanes.clone()),
        );
        let calls_group = self.calls_at(body) >= Some(Level::Vector);
        teams.extend(calls_group.then_some(None));
        self.frame.has_lanes = kind != Kind::OneThread && (!teams.is_empty() || self.frame.has_workers);
        let block = if !self.frame.has_lanes {
            self.reason(match kind {
                Kind::OneGang | Kind::OneThread => "one thread runs these statements in order",
                _ => "each gang is one thread, as nothing in it is shared among threads",
            });
            BlockShape::Fixed(vec![1])
        } else if self.frame.has_workers {
            let asked = nests
                .iter()
                .filter_map(|nest| nest.schedule.sizes.workers.as_ref())
                .chain(&region.compute.sizes.workers)
                .next();
            let workers =
                asked.and_then(|count| count.expr.as_integer()).map_or(WORKERS, |count| count.clamp(1, MAX_WORKERS));
            self.reason(format!("a block has {workers} workers, each a warp of {WARP} lanes"));
            BlockShape::Fixed(vec![WARP, workers])
        } else {
            self.row_for(region, teams, has_team || traits.observes_team)
        };
        self.frame.threads = if let BlockShape::Fixed(sides) = &block { Some(sides.iter().product()) } else { None };
        let (counts, is_fixed) =
            self.gang_counts(region, &nests, kind, (traits, self.calls_at(body) == Some(Level::Gang)));
        Geometry { spread: Spread::Gangs { is_fixed }, counts, block, first_block: None }
    }

    /// For a kernel whose one gang loop may have a warp or a block to each iteration.
    pub fn row_geometry(&mut self, region: &Region, body: &[Stmt]) -> Geometry {
        let mut nests = Vec::new();
        body.iter().for_each(|stmt| stmt.walk(&mut |inner| nests.extend(Nest::of(inner))));
        let rows = nests.first().map(|outer| self.count_on_host(region, &outer.loops, 1 << 16));
        let known_length = |nest: &Nest| {
            let trips = nest.loops.iter().map(|counted| self.trips_on_host(region, counted));
            trips
                .map(|(count, knowledge)| {
                    (knowledge != Knowledge::None && !may_divide_by_zero(&count)).then_some(count)
                })
                .collect::<Option<Vec<_>>>()?
                .into_iter()
                .reduce(multiply)
        };
        let is_asked =
            region.compute.sizes.lanes.is_some() || nests.iter().any(|nest| nest.schedule.sizes.lanes.is_some());
        if is_asked && region.compute.sizes.workers.is_none() {
            self.reason("a worker is a warp, and takes the place of a gang");
            let counts = Vec::from_iter(rows.map(|rows| pure("pl::runs", [rows, Expr::integer(WORKERS)])));
            let block = BlockShape::Fixed(vec![WARP, WORKERS]);
            return Geometry { spread: Spread::Gangs { is_fixed: false }, counts, block, first_block: None };
        }
        let length = nests.get(1).and_then(known_length).unwrap_or_else(|| Expr::literal("pl::unknown_length"));
        self.reason(
            "a worker is a warp where the inner loop is short or the outer one is long, and otherwise the whole block",
        );
        Geometry {
            spread: Spread::Rows,
            counts: Vec::from_iter(rows),
            block: BlockShape::ForRows(length),
            first_block: None,
        }
    }

    pub fn calls_at(&self, body: &[Stmt]) -> Option<Level> {
        let mut level = None;
        body.iter().for_each(|stmt| {
            stmt.walk(&mut |inner| {
                inner.parts().0.into_iter().for_each(|expr| level = level.max(self.facts().level_called(expr)))
            })
        });
        level
    }

    /// `asked` has an entry for each parallel region and vector loop; `is_exact` if the program can count its threads.
    fn row_for(&mut self, region: &Region, asked: Vec<Option<Operand>>, is_exact: bool) -> BlockShape {
        let sizes = &region.compute.sizes;
        let default =
            sizes.lanes.clone().or(sizes.lane_limit.clone()).unwrap_or_else(|| constant_operand(GANG_THREADS));
        let wanted: Vec<Operand> = asked
            .iter()
            .map(|size| size.clone().unwrap_or_else(|| default.clone()))
            .unique_by(|size| size.text.clone())
            .collect();
        let wanted: Vec<Option<Operand>> =
            wanted.into_iter().map(|size| Some(size).filter(|size| self.is_known(region, size))).collect();
        self.frame.team_fills_block = matches!(wanted[..], [Some(_)]);
        let constants: Option<Vec<i64>> = wanted
            .iter()
            .map(|size| {
                size.as_ref()
                    .map_or(Some(if is_exact { MAX_THREADS } else { GANG_THREADS }), |size| size.expr.as_integer())
            })
            .collect();
        let limit = sizes.lane_limit.as_ref().map_or(Some(MAX_THREADS), |limit| limit.expr.as_integer());
        match constants.and_then(|sizes| sizes.into_iter().max()).zip(limit) {
            Some((threads, limit)) => BlockShape::Fixed(vec![threads.min(limit).clamp(1, MAX_THREADS)]),
            None => BlockShape::Row(wanted),
        }
    }

    fn gang_counts(
        &mut self,
        region: &Region,
        nests: &[Nest],
        kind: Kind,
        (traits, calls_gangs): (Traits, bool),
    ) -> (Vec<Expr>, bool) {
        let gang_loops = |dimension| nests.iter().filter(move |nest| nest.schedule.levels.gang == Some(dimension));
        let has_gang_loop = nests.iter().any(|nest| nest.schedule.levels.gang.is_some());
        let on_loop = nests.iter().map(|nest| &nest.schedule.sizes.gangs).find(|sizes| !sizes.is_empty());
        let asked = on_loop.unwrap_or(&region.compute.sizes.gangs);
        if matches!(kind, Kind::OneGang | Kind::OneThread) || kind == Kind::Loop && !has_gang_loop {
            return (vec![Expr::integer(1)], true);
        }
        if !asked.is_empty() {
            return (
                asked.iter().map(|count| pure("pl::at_least_one", [self.host_operand("num_gangs", count)])).collect(),
                true,
            );
        }
        if !has_gang_loop {
            let is_wanted = calls_gangs || traits.observes_gangs;
            return (vec![if is_wanted { pure("pl::default_gangs", []) } else { Expr::integer(1) }], !is_wanted);
        }
        let dimensions = nests.iter().filter_map(|nest| nest.schedule.levels.gang).max().unwrap_or(1);
        let counts = (1..=dimensions).map(|dimension| {
            let Some(nest) = gang_loops(dimension).next() else { return Expr::integer(1) };
            let (levels, threads) = (nest.schedule.levels, self.frame.threads.unwrap_or(GANG_THREADS));
            let in_each = if levels.vector {
                threads
            } else if levels.worker {
                threads / WARP
            } else {
                1
            };
            let count = self.count_on_host(region, &nest.loops, if dimensions == 1 { 4096 * in_each } else { 64 });
            if in_each > 1 { pure("pl::runs", [count, Expr::integer(in_each)]) } else { count }
        });
        (counts.collect(), false)
    }

    /// A size from a clause. The launcher takes it as a parameter unless it is a constant.
    fn host_operand(&mut self, name: &str, size: &Operand) -> Expr {
        if let Some(value) = size.expr.as_integer() {
            return Expr::integer(value);
        }
        let parameter = self.fresh(name, Type::LONG);
        self.frame.operands.push((parameter, size.clone()));
        self.use_of(parameter)
    }

    /// The block's shape, and the most threads that it can have. `counts` is given for a nest.
    pub fn block_on_host(&mut self, region: &Region, block: BlockShape, counts: Option<&Expr>) -> (Expr, i64) {
        let sizes = &region.compute.sizes;
        let wanted = match block {
            BlockShape::Fixed(sides) => {
                let threads = sides.iter().product();
                let sides = sides.into_iter().map(Expr::integer).collect_vec();
                return (sides.iter().exactly_one().cloned().unwrap_or_else(|_| pure("dim3", sides.clone())), threads);
            }
            BlockShape::Fitted(asked) => {
                vec![
                    asked
                        .filter(|size| self.is_known(region, size))
                        .or(sizes.lanes.clone())
                        .map(|lanes| with_workers(lanes, sizes))
                        .or(Some(constant_operand(GRID_THREADS))),
                ]
            }
            BlockShape::Row(wanted) => wanted,
            BlockShape::ForRows(length) => return (length, GRID_THREADS),
        };
        let mut values: Vec<Expr> = wanted
            .iter()
            .map(|size| {
                size.as_ref().map_or_else(|| Expr::integer(MAX_THREADS), |size| self.size_on_host(region, size))
            })
            .collect();
        let limit = sizes
            .lane_limit
            .as_ref()
            .map_or_else(|| Expr::integer(MAX_THREADS), |limit| self.host_operand("thread_limit", limit));
        let largest = if values.len() == 1 { values.remove(0) } else { pure("pl::largest", [braced(values)]) };
        let threads = match largest.as_integer().zip(limit.as_integer()) {
            Some((threads, limit)) => Expr::integer(threads.min(limit).clamp(1, MAX_THREADS)),
            None => pure("pl::block_size", [largest, limit]),
        };
        let most = threads.as_integer().unwrap_or(MAX_THREADS);
        (counts.map_or(threads.clone(), |counts| pure("pl::fitted_block", [counts.clone(), threads])), most)
    }

    /// Whether a size can be had before the launch.
    fn is_known(&self, region: &Region, size: &Operand) -> bool {
        let sizes = &region.compute.sizes;
        let is_own = sizes.lanes.iter().chain(&sizes.lane_limit).any(|own| own.text == size.text)
            || region.own_sizes.contains(&size.text);
        is_own || self.on_host(region, &size.expr).1 == Knowledge::Exact
    }

    /// The host evaluates a size on the construct's own directive; one further in is device code.
    fn size_on_host(&mut self, region: &Region, size: &Operand) -> Expr {
        match self.on_host(region, &size.expr) {
            (value, Knowledge::Exact) => value,
            _ => self.host_operand("num_threads", size),
        }
    }
}

/// A nest that has all of a block's threads has its workers' too, up to the usual size.
fn with_workers(lanes: Operand, sizes: &Sizes) -> Operand {
    let counts = lanes.expr.as_integer().zip(sizes.workers.as_ref().and_then(|workers| workers.expr.as_integer()));
    match counts.filter(|(lanes, _)| (1..GRID_THREADS).contains(lanes)) {
        Some((lanes, workers)) => constant_operand(lanes * workers.clamp(1, GRID_THREADS / lanes)),
        None => lanes,
    }
}

fn constant_operand(value: i64) -> Operand {
    Operand { text: value.to_string(), expr: Box::new(Expr::integer(value)) }
}
