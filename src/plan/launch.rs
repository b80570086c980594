//! Grids, blocks and the launcher's statements that start a kernel.

use itertools::Itertools;

use super::build::{auto, braced, class, listed, member, method, multiply, opaque, pure, run, scoped, string};
use super::capture::Launcher;
use super::frame::Frame;
use super::memory::MAX_WORKERS;
use super::nest::{Nest, may_divide_by_zero};
use super::query::{Setting, is_query};
use super::region::Region;
use super::scratch::Owner;
use super::split::{Kind, Step};
use super::totals::Total;
use super::{Function, Parameter, Planner};
use crate::analysis::{Sharing, Traits, definition};
use crate::ir::{
    BinaryOp, Callee, Construct, Effect, Expr, ExprKind, Level, Loop, Operand, Part, Stmt, StmtKind, Type, UnaryOp,
    VariableId,
};

const GRID_THREADS: i64 = 256;
const GANG_THREADS: i64 = 128;
const WORKERS: i64 = 4;
const WARP: i64 = 32;
const MAX_THREADS: i64 = 1024;

/// How well the launcher knows a value that device code uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Knowledge {
    Exact,
    /// It has the host's copy, which may be out of date.
    Estimate,
    None,
}

pub struct Geometry {
    pub spread: Spread,
    /// Along each axis, as the launcher works them out.
    pub counts: Vec<Expr>,
    pub block: BlockShape,
    /// The kernel's parameter for the first block of this launch.
    pub first_block: Option<VariableId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Spread {
    /// The counts are iterations, and each has a thread.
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

/// What a kernel takes besides the host's variables.
pub struct Extra {
    pub geometry: Geometry,
    pub totals: Vec<Total>,
    pub scratch: Option<VariableId>,
    pub traits: Traits,
}

impl Extra {
    pub fn parameters(&self, frame: &Frame) -> Vec<VariableId> {
        let totals = self.totals.iter().map(|total| total.parameter);
        totals
            .chain(frame.extents.iter().map(|(_, extent)| *extent))
            .chain(self.scratch)
            .chain(self.geometry.first_block)
            .collect()
    }
}

impl Planner<'_> {
    /// An expression of device code as the launcher can evaluate it.
    pub fn on_host(&self, region: &Region, expr: &Expr) -> (Expr, Knowledge) {
        let mut expr = expr.clone();
        expr.rewrite(&mut |inner| {
            let id = inner.as_variable().filter(|id| matches!(self.ty(*id).plain(), Type::Integer { .. }))?;
            let value = self.on_host(region, definition(region.definitions.get(&id)?)?.1).0;
            Some(if value.ty.plain() == self.ty(id).plain() { value } else { value.cast(self.ty(id).plain().clone()) })
        });
        let knowledge = self.knowledge(region, &expr);
        (expr, knowledge)
    }

    fn knowledge(&self, region: &Region, expr: &Expr) -> Knowledge {
        let of_all = |operands: Vec<&Expr>| {
            operands.into_iter().map(|operand| self.knowledge(region, operand)).max().unwrap_or(Knowledge::Exact)
        };
        let is_from_host = |expr: &Expr| expr.as_variable().is_some_and(|id| region.sharing.contains_key(&id));
        match &expr.kind {
            ExprKind::Variable(id) => {
                let variable = &self.unit.variables[*id];
                match region.sharing.get(id) {
                    _ if region.changed.contains(id) && variable.ty.is_arithmetic()
                        || variable.optional
                        || variable.allocatable
                        || variable.ty.is_pointer() =>
                    {
                        Knowledge::None
                    }
                    Some(Sharing::Value | Sharing::Current) if !region.changed.contains(id) => Knowledge::Exact,
                    Some(Sharing::Mapped(_) | Sharing::Uploaded(_) | Sharing::Deduced { .. }) => Knowledge::Estimate,
                    _ => Knowledge::None,
                }
            }
            ExprKind::Call { callee: Callee::Library { effect: Effect::Inquiry, .. }, .. }
            | ExprKind::Opaque { effect: Effect::Inquiry, .. } => of_all(
                expr.operands()
                    .into_iter()
                    .filter(|operand| !(operand.ty.is_array() && is_from_host(operand)))
                    .collect(),
            ),
            _ if is_query(expr) => Knowledge::None,
            ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, divisor)
                if self.knowledge(region, divisor) != Knowledge::Exact =>
            {
                Knowledge::None
            }
            ExprKind::Unary(op, _) if op.step().is_some() || *op == UnaryOp::Dereference => Knowledge::None,
            ExprKind::Literal(_)
            | ExprKind::Integer { .. }
            | ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Conditional { .. }
            | ExprKind::Cast(_)
            | ExprKind::Member { arrow: false, .. }
            | ExprKind::Opaque { effect: Effect::Pure, .. }
            | ExprKind::Call { callee: Callee::Library { effect: Effect::Pure, .. }, .. } => of_all(expr.operands()),
            _ => Knowledge::None,
        }
    }

    pub fn trips_on_host(&self, region: &Region, counted: &Loop) -> (Expr, Knowledge) {
        self.on_host(region, &method(self.iterations(counted, 1), "count", []))
    }

    /// The iterations of the loops together, or `guess` where only the device can count them.
    pub fn count_on_host(&mut self, region: &Region, loops: &[Loop], guess: i64) -> Expr {
        let trips: Vec<_> = loops.iter().map(|counted| self.trips_on_host(region, counted)).collect();
        if trips.iter().any(|(_, knowledge)| *knowledge == Knowledge::None) {
            self.reason(format!(
                "only the device knows the bounds of {}, so the grid's size is a guess",
                self.index_names(loops)
            ));
            return Expr::integer(guess);
        }
        trips.into_iter().map(|(count, _)| count).reduce(multiply).unwrap_or_else(|| Expr::integer(1))
    }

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

    fn calls_at(&self, body: &[Stmt]) -> Option<Level> {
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
            return (asked.iter().map(|count| pure("pl::at_least_one", [self.host_operand(count)])).collect(), true);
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
    fn host_operand(&mut self, size: &Operand) -> Expr {
        if let Some(value) = size.expr.as_integer() {
            return Expr::integer(value);
        }
        let parameter = self.fresh("size", Type::LONG);
        self.frame.operands.push((parameter, size.clone()));
        self.use_of(parameter)
    }

    /// The launcher's statements for a region's steps.
    pub fn launch_steps(
        &mut self,
        region: &Region,
        launcher: &mut Launcher,
        steps: Vec<Step>,
        is_top: bool,
        kernels: &mut Vec<Function>,
    ) -> Vec<Stmt> {
        let is_alone = is_top && steps.len() == 1;
        let (mut stmts, is_only_step) = (Vec::new(), steps.len() == 1);
        for step in steps {
            match step {
                Step::Kernel(piece) => {
                    let first =
                        piece.body.iter().rev().find(|stmt| !stmt.is_comment() && stmt.span != Default::default());
                    let start = first.filter(|_| !is_alone).map_or(region.quote.span, |stmt| stmt.span);
                    let line = self.sources.line(start);
                    let name = if is_alone {
                        format!("{}{}", region.name, region.suffix)
                    } else {
                        self.file_namer.fresh(&format!("{}_{line}{}", region.function, region.suffix))
                    };
                    launcher.repeats |= !is_alone;
                    let outer_names = self.namer.clone();
                    let (kernel, launch) = self.kernel(region, launcher, piece, name, line);
                    self.namer = launcher.names_taken(self, outer_names);
                    kernels.push(kernel);
                    stmts.extend(if is_only_step { launch } else { scoped(launch) });
                }
                Step::Control(mut control, bodies) => {
                    launcher.repeats = true;
                    for (slot, body) in control.parts_mut().1.into_iter().zip(bodies) {
                        *slot = self.launch_steps(region, launcher, body, false, kernels);
                    }
                    stmts.push(*control);
                }
            }
        }
        stmts
    }

    /// Adds the extra parameters to the kernel. Gives the statements that start it, and its largest block.
    pub fn launch(
        &mut self,
        region: &Region,
        launcher: &mut Launcher,
        kernel: &mut Function,
        mut arguments: Vec<Expr>,
        line: usize,
        extra: Extra,
    ) -> (Vec<Stmt>, Option<i64>) {
        kernel.parameters.extend(
            extra.parameters(&self.frame).into_iter().map(|variable| Parameter { variable, is_restrict: false }),
        );
        let Extra { geometry: Geometry { spread, counts, block, first_block }, totals, scratch, traits } = extra;
        let mut stmts = Vec::new();
        let is_single = counts.len() == 1;
        let counts = match counts.into_iter().exactly_one() {
            Ok(only) => only,
            Err(all) => self.define(&mut stmts, "counts", class("pl::Counts").constant(), braced(all)),
        };
        let (block, most_threads) = self.block_on_host(region, block, (!is_single).then_some(&counts));
        let constructor = match spread {
            Spread::Covering => "pl::Launch::covering",
            Spread::Sharing { .. } => "pl::Launch::sharing",
            Spread::Gangs { .. } => "pl::Launch::gangs",
            Spread::Rows => "pl::Launch::rows",
        };
        let launch =
            self.define(&mut stmts, "launch", auto(), pure(constructor, [Expr::integer(line as i64), counts, block]));
        launcher.operands.append(&mut self.frame.operands);
        let is_fixed = spread == Spread::Gangs { is_fixed: true };
        let has_array_total = totals.iter().any(|total| !self.ty(total.variable).is_arithmetic());
        let is_reduction = !totals.is_empty() || self.frame.has_block_sums;
        if !is_fixed && (is_reduction || spread == Spread::Sharing { is_estimate: true }) {
            let waves = if is_reduction { 1 } else { 16 };
            stmts.push(Stmt::evaluate(method(
                launch.clone(),
                "limit_to_resident",
                [Expr::integer(waves)].into_iter().filter(|_| !is_reduction).collect_vec(),
            )));
            stmts.extend(
                (is_reduction && matches!(spread, Spread::Sharing { .. }) || has_array_total)
                    .then(|| Stmt::evaluate(method(launch.clone(), "lengthen_shares", []))),
            );
        }

        let scratch = scratch.map(|_| {
            let memory = self.scratch_on_host(region, &launch, traits, is_fixed);
            self.define(&mut stmts, "scratch_memory", auto().constant(), memory)
        });
        for total in totals {
            self.receive_result(region, launcher, total.variable);
            let name = string(&self.unit.variables[total.variable].host_name);
            let reduction = method(launch.clone(), "reduction", [name, self.on_host(region, &total.span).0]);
            let wanted = format!("{}_reduction", self.name(total.variable));
            arguments.push(self.define(&mut stmts, &wanted, auto().constant(), reduction));
        }
        let extents = self.frame.extents.iter().filter_map(|(array, _)| launcher.device_address(self, *array));
        arguments.extend(extents.map(|data| pure("pl::loadable", [data])).chain(scratch));
        arguments.extend(first_block.map(|_| member(launch.clone(), "first", Type::Class)));

        let given = region.template_parameters.iter().map(|(_, name)| name).join(", ");
        let name = if given.is_empty() { kernel.name.clone() } else { format!("{}<{given}>", kernel.name) };
        let field = |field| member(launch.clone(), field, Type::Class);
        let mut parts: Vec<Part> =
            listed(format!("{name}<<<"), [field("grid"), field("block"), Expr::integer(0), field("stream")], ">>>");
        parts.extend(listed("(", arguments, ")"));
        let set = |setting: &Setting| run("PL_SET", [Expr::literal(setting.name), Expr::literal(setting.value)]);
        let body = self.settings.iter().map(set).chain([Stmt::evaluate(opaque(parts))]).collect();
        stmts.push(Stmt::new(StmtKind::While {
            condition: method(launch, "next", []),
            step: None,
            test_first: true,
            body,
        }));
        (stmts, Some(most_threads).filter(|threads| *threads > GRID_THREADS))
    }

    /// The block's shape, and the most threads that it can have. `counts` is given for a nest.
    fn block_on_host(&mut self, region: &Region, block: BlockShape, counts: Option<&Expr>) -> (Expr, i64) {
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
        let limit =
            sizes.lane_limit.as_ref().map_or_else(|| Expr::integer(MAX_THREADS), |limit| self.host_operand(limit));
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
            _ => self.host_operand(size),
        }
    }

    fn scratch_on_host(&mut self, region: &Region, launch: &Expr, traits: Traits, is_fixed: bool) -> Expr {
        let fixed = is_fixed.then(|| Expr::literal("true"));
        if self.frame.scratch.is_empty() && !traits.calls_automatic_arrays {
            return method(launch.clone(), "scratch_if_used", Vec::from_iter(fixed));
        }
        self.reason("arrays that are sized at run time, or are large, come from pooled scratch memory");
        let bytes = [Owner::Interleaved, Owner::Thread, Owner::Worker, Owner::Gang].map(|owner| {
            let sizes = self
                .frame
                .scratch
                .iter()
                .filter(|(taker, _)| *taker == owner)
                .map(|(_, bytes)| self.on_host(region, bytes));
            let (known, unknown): (Vec<_>, Vec<_>) = sizes.partition(|(_, knowledge)| *knowledge == Knowledge::Exact);
            let callees_take = (traits.calls_automatic_arrays || traits.calls_other_files)
                && (matches!(owner, Owner::Interleaved | Owner::Thread) || traits.level.is_some());
            let estimates = unknown
                .iter()
                .filter(|(_, knowledge)| *knowledge == Knowledge::Estimate)
                .map(|(bytes, _)| bytes.clone());
            let spare = (!unknown.is_empty() || callees_take).then(|| pure("pl::spare_scratch", [owner.name()]));
            let parts = known.into_iter().map(|(bytes, _)| bytes).chain(estimates).chain(spare);
            parts.reduce(|sum, part| Expr::binary(BinaryOp::Add, sum, part)).unwrap_or_else(|| Expr::integer(0))
        });
        method(launch.clone(), "scratch", bytes.into_iter().chain(fixed).collect_vec())
    }
}

fn constant_operand(value: i64) -> Operand {
    Operand { text: value.to_string(), expr: Box::new(Expr::integer(value)) }
}
