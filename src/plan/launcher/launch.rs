//! The launcher's statements that start a kernel.

use itertools::Itertools;

use super::capture::Launcher;
use crate::analysis::Traits;
use crate::ir::{BinaryOp, Expr, Part, Stmt, StmtKind, Type, VariableId};
use crate::plan::build::{auto, braced, class, listed, member, method, multiply, opaque, pure, run, scoped, string};
use crate::plan::frame::Frame;
use crate::plan::loops::split::Step;
use crate::plan::query::Setting;
use crate::plan::regions::region::Region;
use crate::plan::storage::scratch::Owner;
use crate::plan::updates::totals::Total;
use crate::plan::{Function, Parameter, Planner};

use super::estimate::Knowledge;
use super::geometry::{BlockShape, GRID_THREADS, Geometry, Spread};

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
                    let line = self.sources.origin(start).1;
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
                    launcher.loops |= matches!(control.kind, StmtKind::Loop(_));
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
        let function = Expr::literal(self.instance_name(region, kernel, &arguments));
        let (launch, most_threads) = self.define_launch(region, (spread, counts, block), line, &mut stmts);
        launcher.operands.append(&mut self.frame.operands);
        let is_fixed = spread == Spread::Gangs { is_fixed: true };
        if !is_fixed {
            stmts.extend(self.limit_grid(&launch, &function, spread, &totals));
        }

        let scratch = scratch.map(|_| {
            let memory = self.scratch_on_host(region, &launch, traits, is_fixed);
            self.define(&mut stmts, "scratch_memory", auto().constant(), memory)
        });
        let posts = totals.iter().any(|total| total.is_posted);
        for total in totals {
            arguments.push(self.define_reduction(region, launcher, &launch, &total, &mut stmts));
        }
        let extents = self.frame.extents.iter().filter_map(|(array, _)| launcher.device_address(self, *array));
        arguments.extend(extents.map(|data| pure("pl::loadable", [data])).chain(scratch));
        arguments.extend(first_block.map(|_| member(launch.clone(), "first", Type::Class)));

        let is_batched = launcher.loops || self.unit.quiet.batched.contains(&region.quote.span);
        if is_batched && self.options.tune && !self.options.verify && self.settings.is_empty() && !posts {
            self.frame.outline.is_batched = true;
            let offered = [function].into_iter().chain(arguments.clone()).collect_vec();
            stmts.push(Stmt::comment("Short launches that repeat are replayed as a CUDA graph."));
            stmts.push(Stmt::evaluate(method(launch.clone(), "gather", offered)));
        }
        stmts.push(self.launch_loop(region, kernel, launch, arguments));
        (stmts, Some(most_threads).filter(|threads| *threads > GRID_THREADS))
    }

    /// Declares the `pl::Launch`. Gives it, and the most threads that its block may have.
    fn define_launch(
        &mut self,
        region: &Region,
        (spread, counts, block): (Spread, Vec<Expr>, BlockShape),
        line: usize,
        stmts: &mut Vec<Stmt>,
    ) -> (Expr, i64) {
        let is_single = counts.len() == 1;
        let may_thin = self.frame.has_long_points
            && matches!(block, BlockShape::Fitted(None))
            && region.compute.sizes.lanes.is_none();
        let is_fitting = spread == Spread::Covering && matches!(block, BlockShape::Fitted(_));
        let counts = match counts.into_iter().exactly_one() {
            Ok(only) => only,
            Err(all) if is_fitting => braced(all),
            Err(all) => self.define(stmts, "counts", class("pl::Counts").constant(), braced(all)),
        };
        let sides = block.fixed_sides();
        let (block, most_threads) = self.block_on_host(region, block, (!is_single && !is_fitting).then_some(&counts));
        let row = block.as_integer().filter(|_| is_single).map(|threads| vec![threads]);
        self.frame.outline.note_launch(spread, &counts, sides.or(row), most_threads);
        let constructor = match spread {
            Spread::Covering if is_fitting => "pl::Launch::fitting",
            Spread::Covering => "pl::Launch::covering",
            Spread::Sharing { .. } => "pl::Launch::sharing",
            Spread::Gangs { .. } => "pl::Launch::gangs",
            Spread::Rows => "pl::Launch::rows",
        };
        let launch =
            self.define(stmts, "launch", auto(), pure(constructor, [Expr::integer(line as i64), counts, block]));
        stmts.extend(may_thin.then(|| Stmt::evaluate(method(launch.clone(), "spread_over_gpu", []))));
        (launch, most_threads)
    }

    /// Caps the grid of a reduction, or of a loop whose length is an estimate.
    fn limit_grid(&self, launch: &Expr, function: &Expr, spread: Spread, totals: &[Total]) -> Vec<Stmt> {
        let call = |name, arguments: Vec<Expr>| Stmt::evaluate(method(launch.clone(), name, arguments));
        if totals.is_empty() && !self.frame.has_block_sums {
            let is_estimate = spread == Spread::Sharing { is_estimate: true };
            return Vec::from_iter(is_estimate.then(|| call("limit_to_resident", vec![Expr::integer(16)])));
        }
        let mut stmts = vec![call("limit_to_one_wave", vec![function.clone()])];
        let has_array_total = totals.iter().any(|total| !self.ty(total.variable).is_arithmetic());
        if has_array_total || matches!(spread, Spread::Sharing { .. }) && !self.frame.has_long_points {
            stmts.push(call("lengthen_shares", Vec::new()));
        }
        stmts
    }

    /// Declares the argument through which the kernel delivers a total.
    fn define_reduction(
        &mut self,
        region: &Region,
        launcher: &mut Launcher,
        launch: &Expr,
        total: &Total,
        stmts: &mut Vec<Stmt>,
    ) -> Expr {
        self.receive_result(region, launcher, total.variable);
        self.frame.outline.reduced.push(total.variable);
        let name = string(&self.unit.variables[total.variable].host_name);
        let kind = if total.is_posted { "posted_reduction" } else { "reduction" };
        let reduction = method(launch.clone(), kind, [name, self.on_host(region, &total.span).0]);
        let wanted = format!("{}_reduction", self.name(total.variable));
        self.define(stmts, &wanted, auto().constant(), reduction)
    }

    /// The loop that starts the kernel, once for each part of a grid that is too large for one launch.
    fn launch_loop(&self, region: &Region, kernel: &Function, launch: Expr, arguments: Vec<Expr>) -> Stmt {
        let given = region.template_parameters.iter().map(|(_, name)| name).join(", ");
        let name = if given.is_empty() { kernel.name.clone() } else { format!("{}<{given}>", kernel.name) };
        let field = |field| member(launch.clone(), field, Type::Class);
        let mut parts: Vec<Part> =
            listed(format!("{name}<<<"), [field("grid"), field("block"), Expr::integer(0), field("stream")], ">>>");
        parts.extend(listed("(", arguments, ")"));
        let set = |setting: &Setting| run("PL_SET", [Expr::literal(setting.name), Expr::literal(setting.value)]);
        let body = self.settings.iter().map(set).chain([Stmt::evaluate(opaque(parts))]).collect();
        Stmt::new(StmtKind::While { condition: method(launch, "next", []), step: None, test_first: true, body })
    }

    /// The kernel with all its template arguments, those that a launch deduces too.
    fn instance_name(&self, region: &Region, kernel: &Function, arguments: &[Expr]) -> String {
        let is_deduced = |parameter: &Parameter| {
            let declared = format!("class {}", self.printer().ty(self.ty(parameter.variable)));
            kernel.template_parameters[region.template_parameters.len()..].contains(&declared)
        };
        let deduced = kernel.parameters.iter().zip(arguments).filter(|(parameter, _)| is_deduced(parameter));
        let deduced = deduced.map(|(_, argument)| format!("pl::value_t<decltype({})>", self.printer().expr(argument)));
        let given = region.template_parameters.iter().map(|(_, name)| name.clone()).chain(deduced).join(", ");
        if given.is_empty() { kernel.name.clone() } else { format!("{}<{given}>", kernel.name) }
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
            let parts = with_counts(known.into_iter().map(|(bytes, _)| bytes).chain(estimates)).chain(spare);
            parts.reduce(|sum, part| Expr::binary(BinaryOp::Add, sum, part)).unwrap_or_else(|| Expr::integer(0))
        });
        method(launch.clone(), "scratch", bytes.into_iter().chain(fixed).collect_vec())
    }
}

/// Terms of a sum, with `3 * term` for three that are alike.
fn with_counts(terms: impl Iterator<Item = Expr>) -> impl Iterator<Item = Expr> {
    let mut counted: Vec<(Expr, i64)> = Vec::new();
    for term in terms {
        match counted.iter_mut().find(|(known, _)| *known == term) {
            Some((_, count)) => *count += 1,
            None => counted.push((term, 1)),
        }
    }
    counted.into_iter().map(|(term, count)| if count == 1 { term } else { multiply(Expr::integer(count), term) })
}
