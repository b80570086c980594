//! One kernel, from a piece of a region.

use super::build::{blank_line, class, collective, method};
use super::frame::Frame;
use super::groups::stream::Hazard;
use super::launcher::capture::Launcher;
use super::launcher::geometry::Geometry;
use super::launcher::launch::Extra;
use super::loops::levels::Room;
use super::loops::split::{Kind, Piece};
use super::nest::{Nest, is_loop_construct};
use super::points::cache::windows_in;
use super::points::tune::is_unrolled;
use super::query::Team;
use super::regions::region::Region;
use super::regions::versions::UNALIGNED;
use super::updates::totals::Total;
use super::{Function, Planner};
use crate::analysis::{Access, Sharing, Traits, Variables, callees, declared_in, is_open_call, uniformity};
use crate::ir::{Construct, Expr, Form, Group, Level, Reduction, Stmt, StmtKind, Unit, VariableId, any_expr};
use crate::source::Span;

/// The body's last nest and its place, if it has all of the threads and no reduction of its own to make in memory.
fn grid_nest(region: &Region, body: &[Stmt]) -> Option<(usize, Nest)> {
    let at = body.iter().rposition(is_loop_construct)?;
    let nest = Nest::of(&body[at])?;
    let is_reduced_once =
        |reduction: &Reduction| reduction.reference.variable().is_some_and(|id| !region.is_memory(id));
    let has_all_threads = nest.schedule.levels.gang == Some(1) && nest.schedule.levels.vector;
    (has_all_threads && nest.schedule.privates.reductions.iter().all(is_reduced_once)).then_some((at, nest))
}

fn is_long(unit: &Unit, body: &[Stmt]) -> bool {
    let calls = any_expr(body, |expr| !callees(expr).is_empty() || is_open_call(unit, expr));
    let loops = |stmt: &Stmt| match &stmt.kind {
        StmtKind::Loop(counted) => !is_unrolled(counted),
        kind => matches!(kind, StmtKind::While { .. }),
    };
    calls || body.iter().any(|stmt| stmt.any(&loops))
}

impl Planner<'_> {
    /// Gives the kernel and the launcher's statements that start it.
    pub fn kernel(
        &mut self,
        region: &Region,
        launcher: &mut Launcher,
        piece: Piece,
        name: String,
        line: usize,
    ) -> (Function, Vec<Stmt>) {
        let Piece { mut body, kind } = piece;
        let windows = windows_in(&body);
        let fused = self.explain_fusion(&body);
        let may_be_grid = self.may_be_grid(region, &body, kind);
        if may_be_grid {
            self.give_rows_to_threads(region, &mut body);
        }
        let room = Room { gang_private: self.scalars_of_gang(region, &body), ..self.room(region, kind, may_be_grid) };
        self.assign_levels(&mut body, &room);
        let traits = self.facts().traits(&body);
        if may_be_grid {
            self.reduce_atomic_sums(region, &mut body);
        }
        let has_rows = may_be_grid && self.give_rows_to_warps(region, &mut body);
        let mut totals = self.totals(region, &mut body);
        if !totals.is_empty() && (launcher.repeats || !self.may_post(region, &body, &totals)) {
            totals.iter_mut().for_each(|total| total.is_posted = false);
        }
        self.frame = self.frame_for(region, &body, traits);
        self.frame.scratch = self.scratch_of_callees(&body, &[]);

        let setup: Vec<Stmt> = totals.iter().flat_map(|total| total.accumulator.setup.clone()).collect();
        let mut restricted = Variables::new();
        let (mut stmts, geometry) = match grid_nest(region, &body).filter(|_| may_be_grid) {
            Some((at, nest)) => {
                let opening = [setup, body[..at].to_vec()].concat();
                let lowered = self.lower_for_grid(region, opening, nest, &totals, traits);
                if region.suffix != UNALIGNED {
                    restricted = self.choose_restricted(&body);
                }
                lowered
            }
            None => {
                let geometry = if has_rows {
                    self.row_geometry(region, &body)
                } else {
                    self.gang_geometry(region, &body, kind, traits)
                };
                let has_long_points = self.options.tune && self.has_long_innermost_loop(&body);
                let live = totals.iter().map(|total| total.accumulator.copy.variable).collect();
                let mut stmts = self.lower_for_gang([setup, body].concat(), &live, Group::Block);
                stmts.extend(self.finish_totals(&totals, "pl::reduce_gangs"));
                self.frame.has_long_points = has_long_points;
                (stmts, geometry)
            }
        };
        self.remark_on_windows(&windows);
        self.frame.outline.note_fused(&fused);
        if self.frame.keeps_team {
            stmts.insert(0, Stmt::evaluate(collective("pl::Team::resize", Group::Block, [Expr::integer(1)])));
        }
        let scratch = (!self.frame.scratch.is_empty() || traits.calls_automatic_arrays || traits.calls_other_files)
            .then(|| self.fresh("scratch", class("pl::Scratch")));
        stmts.splice(..0, scratch.map(|scratch| Stmt::evaluate(method(self.use_of(scratch), "open", []))));
        self.assemble(region, launcher, stmts, (name, line), &restricted, Extra { geometry, totals, scratch, traits })
    }

    fn has_long_innermost_loop(&self, body: &[Stmt]) -> bool {
        let is_innermost = |nest: &Nest| !nest.body.iter().any(|stmt| stmt.any(&is_loop_construct));
        let is_one =
            |stmt: &Stmt| Nest::of(stmt).filter(is_innermost).is_some_and(|nest| is_long(self.unit, &nest.body));
        body.iter().any(|stmt| stmt.any(&is_one))
    }

    /// Whether the kernel may post its totals to the host's memory.
    fn may_post(&self, region: &Region, body: &[Stmt], totals: &[Total]) -> bool {
        let is_kept = totals.iter().any(|total| self.unread_start(region, total.variable).is_some());
        self.options.tune && !self.options.verify && !is_kept && self.is_unseen(region, body)
    }

    /// The body of a kernel in which each thread runs `opening` and then its points of the nest.
    fn lower_for_grid(
        &mut self,
        region: &Region,
        opening: Vec<Stmt>,
        mut nest: Nest,
        totals: &[Total],
        traits: Traits,
    ) -> (Vec<Stmt>, Geometry) {
        totals.iter().for_each(|total| self.keep_in_registers(total.accumulator.copy.variable, &mut nest.body));
        let (clear, flush) = self.sum_within_blocks(&mut nest);
        let is_large = |stmt: &Stmt| self.facts().is_automatic_array(stmt) || self.is_too_large_for_stack(stmt);
        let has_large_locals =
            [&opening, &nest.before, &nest.body].into_iter().flatten().any(|stmt| stmt.any(&is_large));
        let uses_scratch = has_large_locals || traits.calls_automatic_arrays || traits.calls_other_files;
        let may_return = totals.is_empty() && flush.is_empty() && !uses_scratch;
        let mut stmts = self.lower_as_thread(opening, Team::Alone);
        stmts.extend(clear);
        stmts.extend(nest.quoted().filter(|_| nest.quote.span != region.quote.span));
        self.frame.nest_depth = nest.loops.len();
        self.frame.has_long_points = self.options.tune && is_long(self.unit, &nest.body);
        let (nested, geometry) = self.grid_kernel(region, nest, may_return);
        stmts.extend(nested.into_iter().chain(flush).chain(self.finish_totals(totals, "pl::reduce_threads")));
        (stmts, geometry)
    }

    /// Whether each point of the piece's one nest can have a thread to itself, with a copy of all private data.
    fn may_be_grid(&self, region: &Region, body: &[Stmt], kind: Kind) -> bool {
        let traits = self.facts().traits(body);
        let is_free = |nest: Nest| {
            let schedule = &nest.schedule;
            schedule.gang_chunk.is_none()
                && schedule.lane_chunk.is_none()
                && schedule.condition.is_none()
                && schedule.sizes.gangs.is_empty()
                && !self.reads_what_it_gives_back(&nest)
        };
        kind == Kind::Loop
            && region.compute.sizes.gangs.is_empty()
            && !traits.observes_gangs
            && !traits.observes_team
            && body.iter().rev().find_map(Nest::of).is_some_and(is_free)
    }

    /// The scalars in which a gang may keep a value from one iteration for another.
    fn scalars_of_gang(&self, region: &Region, body: &[Stmt]) -> Variables {
        let accesses = self.facts().accesses(body);
        let changed: Variables = accesses.iter().filter(|access| !access.atomic).filter_map(Access::changed).collect();
        let lasting = self.facts().lasting_in(body);
        let is_kept = |id: &VariableId| self.ty(*id).is_arithmetic() && !region.is_memory(*id) && lasting.contains(id);
        changed.into_iter().filter(is_kept).collect()
    }

    fn room(&self, region: &Region, kind: Kind, is_whole_kernel: bool) -> Room {
        let is_single = matches!(&region.compute.sizes.gangs[..], [only] if only.expr.as_integer() == Some(1));
        match kind {
            Kind::OneThread => Room::default(),
            Kind::OneGang => Room { widest: Some(Level::Worker), is_one_gang: true, ..Room::default() },
            Kind::Loop | Kind::EveryGang => Room {
                widest: Some(Level::Gang),
                gang_dimensions: 3,
                may_widen: !is_single,
                is_one_gang: kind == Kind::Loop,
                is_whole_kernel,
                ..Room::default()
            },
        }
    }

    fn frame_for(&self, region: &Region, body: &[Stmt], traits: Traits) -> Frame {
        let with = |test: &dyn Fn(&Sharing) -> bool| {
            region.sharing.iter().filter(|(_, sharing)| test(sharing)).map(|(id, _)| *id).collect()
        };
        let is_worker_loop =
            |stmt: &Stmt| matches!(stmt.construct(), Some(Construct::Loop(schedule)) if schedule.levels.worker);
        let has_workers = body.iter().any(|stmt| stmt.any(&is_worker_loop))
            || any_expr(body, |expr| self.facts().level_called(expr) >= Some(Level::Worker));
        Frame {
            registers: with(&Sharing::is_by_value),
            deduced: with(&|sharing| matches!(sharing, Sharing::Deduced { map_scalar: false, .. })),
            captured: with(&|_| true),
            interleaved: self.interleavable(body),
            is_kernel: true,
            origin: region.quote.span,
            has_workers: has_workers && region.compute.form != Form::Serial,
            has_lanes: true,
            keeps_team: traits.calls_observer,
            ..Frame::default()
        }
    }

    /// The body of a kernel or routine whose threads start as one group. `live` variables are read after it.
    pub fn lower_for_gang(&mut self, mut body: Vec<Stmt>, live: &Variables, group: Group) -> Vec<Stmt> {
        if !self.frame.has_lanes {
            return self.lower_as_thread(body, Team::Alone);
        }
        self.frame.shared = self.shared_in(&body, live);
        let declared = declared_in(&body);
        let parameters: Vec<VariableId> =
            self.facts().free_in(&body).into_iter().filter(|id| self.frame.registers.contains(id)).collect();
        for id in parameters.into_iter().filter(|id| !declared.contains(id)) {
            if self.frame.shared.contains(&id) {
                let copy = self.fresh_after(id, "shared", self.ty(id).unqualified());
                self.rename(&mut body, id, copy);
                body.insert(0, Stmt::declare(copy, self.use_of(id)));
                self.frame.shared.insert(copy);
            }
        }
        self.lower_as_group(body, group, Hazard::default()).stmts
    }

    fn assemble(
        &mut self,
        region: &Region,
        launcher: &mut Launcher,
        mut body: Vec<Stmt>,
        (name, line): (String, usize),
        restricted: &Variables,
        extra: Extra,
    ) -> (Function, Vec<Stmt>) {
        let mut kernel = Function {
            name,
            template_parameters: region.template_parameters.iter().map(|(declared, _)| declared.clone()).collect(),
            ..Function::default()
        };
        self.drop_unused(&mut body);
        let own = extra.parameters(&self.frame);
        let captured: Vec<VariableId> = self
            .facts()
            .free_in(&body)
            .into_iter()
            .filter(|id| !own.contains(id) && region.sharing.contains_key(id))
            .collect();
        let in_order = self.in_declaration_order(captured.clone());
        let (arguments, mut opening) = self.pass_all(region, launcher, &in_order, restricted, (&mut kernel, &mut body));
        let (launch, bounds) = self.launch(region, launcher, &mut kernel, arguments, line, extra);
        kernel.launch_bounds = bounds;
        let uniform: Vec<VariableId> =
            kernel.parameters.iter().map(|parameter| parameter.variable).chain(captured).collect();

        opening.extend((!opening.is_empty()).then(blank_line));
        kernel.body = [region.prelude.clone(), opening, body].concat();
        self.check_barriers(&kernel.body, &uniform, region.quote.span);
        kernel.outline = std::mem::take(&mut self.frame.outline);
        self.tidy(&mut kernel.body, &uniform);
        kernel.reasons = std::mem::take(&mut self.reasons);
        (kernel, launch)
    }

    /// A barrier of the planner's has no place in the source, so a fault with one is reported at `origin`.
    pub fn check_barriers(&mut self, body: &[Stmt], uniform: &[VariableId], origin: Span) {
        for mut fault in uniformity::check(self.unit, body, uniform) {
            fault.span = fault.span.filter(|span| *span != Span::default()).or(Some(origin));
            fault.labels.retain(|(span, _)| *span != Span::default());
            self.diagnostics.push(fault);
        }
    }

    pub fn in_declaration_order(&self, mut variables: Vec<VariableId>) -> Vec<VariableId> {
        variables.sort_by_key(|id| self.unit.variables[*id].span);
        variables
    }
}
