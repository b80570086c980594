//! One kernel, from a piece of a region.

use super::build::{blank_line, class, collective, member, method};
use super::cache::windows_in;
use super::capture::Launcher;
use super::gang::{Frame, Hazard};
use super::launch::Extra;
use super::levels::Room;
use super::nest::{Nest, is_loop_construct};
use super::query::Team;
use super::reduction::{Accumulator, scalar_type};
use super::region::Region;
use super::split::{Kind, Piece};
use super::{Function, Planner};
use crate::analysis::{Access, Sharing, Traits, Variables, declared_in, uniformity};
use crate::ir::{Construct, Expr, Form, Group, Level, Reduction, Stmt, Type, VariableId};
use crate::source::Span;

/// A reduction over the whole kernel.
pub struct Total {
    accumulator: Accumulator,
    /// The kernel's `pl::Reduction`.
    pub parameter: VariableId,
    pub variable: VariableId,
    /// The variable's span on the host.
    pub span: Expr,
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
        let may_be_grid = self.may_be_grid(region, &body, kind);
        let room = Room { gang_private: self.scalars_of_gang(region, &body), ..self.room(region, kind, may_be_grid) };
        self.assign_levels(&mut body, &room);
        let traits = self.facts().traits(&body);
        if may_be_grid {
            self.reduce_atomic_sums(region, &mut body);
        }
        let has_rows = may_be_grid && self.give_rows_to_warps(region, &mut body);
        let totals = self.totals(region, &mut body);
        self.frame = self.frame_for(region, &body, traits);

        let grid_nest = body.iter().rposition(is_loop_construct).filter(|_| may_be_grid).and_then(|at| {
            let nest = Nest::of(&body[at])?;
            let is_reduced_once =
                |reduction: &Reduction| reduction.reference.variable().is_some_and(|id| !region.is_memory(id));
            let fits = nest.schedule.levels.gang == Some(1)
                && nest.schedule.levels.vector
                && nest.schedule.privates.reductions.iter().all(is_reduced_once);
            fits.then_some((at, nest))
        });
        let setup: Vec<Stmt> = totals.iter().flat_map(|total| total.accumulator.setup.clone()).collect();
        let mut restricted = Variables::new();
        let (mut stmts, geometry) = match grid_nest {
            Some((at, mut nest)) => {
                totals.iter().for_each(|total| self.keep_in_registers(total.accumulator.copy.variable, &mut nest.body));
                let (clear, flush) = self.sum_within_blocks(&mut nest);
                let opening = [setup, body[..at].to_vec()].concat();
                let has_large_locals = [&opening, &nest.before, &nest.body].into_iter().flatten().any(|stmt| {
                    stmt.any(&|inner| self.facts().is_automatic_array(inner) || self.is_too_large_for_stack(inner))
                });
                let may_return = totals.is_empty()
                    && flush.is_empty()
                    && !has_large_locals
                    && !traits.calls_automatic_arrays
                    && !traits.calls_other_files;
                let mut stmts = self.lower_as_thread(opening, Team::Alone);
                stmts.extend(clear);
                stmts.extend(nest.quoted().filter(|_| nest.quote.span != region.quote.span));
                self.frame.nest_depth = nest.loops.len();
                let (nested, geometry) = self.grid_kernel(region, nest, may_return);
                restricted = self.choose_restricted(&body);
                stmts.extend(nested.into_iter().chain(flush).chain(self.finish_totals(&totals, "pl::reduce_threads")));
                (stmts, geometry)
            }
            None => {
                let geometry = if has_rows {
                    self.row_geometry(region, &body)
                } else {
                    self.gang_geometry(region, &body, kind, traits)
                };
                let live = totals.iter().map(|total| total.accumulator.copy.variable).collect();
                let mut stmts = self.lower_for_gang([setup, body].concat(), &live, Group::Block);
                stmts.extend(self.finish_totals(&totals, "pl::reduce_gangs"));
                (stmts, geometry)
            }
        };
        self.remark_on_windows(&windows);
        if self.frame.keeps_team {
            stmts.insert(0, Stmt::evaluate(collective("pl::Team::resize", Group::Block, [Expr::integer(1)])));
        }
        let scratch = (!self.frame.scratch.is_empty() || traits.calls_automatic_arrays || traits.calls_other_files)
            .then(|| self.fresh("scratch", class("pl::Scratch")));
        stmts.splice(..0, scratch.map(|scratch| Stmt::evaluate(method(self.use_of(scratch), "open", []))));
        self.assemble(region, launcher, stmts, (name, line), &restricted, Extra { geometry, totals, scratch, traits })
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
        let is_kept = |id: &VariableId| {
            self.ty(*id).is_arithmetic() && !region.is_memory(*id) && !self.facts().is_temporary(*id, body)
        };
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
        let mut has_workers = false;
        for stmt in body {
            stmt.walk(&mut |inner| {
                has_workers |= matches!(inner.construct(), Some(Construct::Loop(schedule)) if schedule.levels.worker)
            });
            stmt.walk_exprs(&mut |expr| has_workers |= self.facts().level_called(expr) >= Some(Level::Worker));
        }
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

    /// Gives each gang its own copy of each variable that is reduced across gangs.
    fn totals(&mut self, region: &Region, body: &mut [Stmt]) -> Vec<Total> {
        let mut totals = Vec::new();
        let free = self.facts().free_in(body);
        for reduction in
            region.reductions().iter().filter(|each| each.reference.variable().is_none_or(|id| free.contains(&id)))
        {
            totals.extend(self.total(reduction, None, body));
        }
        self.loop_totals(region, body, &mut totals, None);
        totals
    }

    /// `uses` counts the accesses to each variable in the whole kernel.
    fn loop_totals(
        &mut self,
        region: &Region,
        stmts: &mut [Stmt],
        totals: &mut Vec<Total>,
        uses: Option<&[Option<VariableId>]>,
    ) {
        let roots = |planner: &Self, stmts: &[Stmt]| {
            planner.facts().accesses(stmts).iter().map(|access| access.root).collect::<Vec<_>>()
        };
        let uses = uses.map_or_else(|| roots(self, stmts), <[_]>::to_vec);
        for stmt in stmts.iter_mut().filter(|stmt| stmt.any(&is_loop_construct)) {
            let reductions = match stmt.construct() {
                Some(Construct::Loop(schedule)) if schedule.levels.gang.is_some() => {
                    schedule.privates.reductions.clone()
                }
                _ => Vec::new(),
            };
            for reduction in reductions {
                let id = reduction.reference.base.expr.root();
                let is_target = |id| {
                    region.is_memory(id) || !reduction.reference.section.is_empty() && region.sharing.contains_key(&id)
                };
                if id.is_some_and(is_target) {
                    let whole = std::slice::from_mut(stmt);
                    let count = |roots: &[Option<VariableId>]| roots.iter().filter(|root| **root == id).count();
                    let is_used_elsewhere = count(&uses) > count(&roots(self, whole));
                    totals.extend(self.total(&reduction, is_used_elsewhere.then_some("partial"), whole));
                }
            }
            stmt.parts_mut().1.into_iter().for_each(|body| self.loop_totals(region, body, totals, Some(&uses)));
        }
    }

    fn total(&mut self, reduction: &Reduction, suffix: Option<&str>, scope: &mut [Stmt]) -> Option<Total> {
        let copy = self.duplicate(&reduction.reference, suffix)?;
        let (variable, span) = (copy.original, copy.original_span(self));
        self.rename(scope, variable, copy.variable);
        let ty = self.ty(variable).unqualified();
        let has_section = !reduction.reference.section.is_empty();
        let scalar = match scalar_type(&ty) {
            scalar
                if (scalar.is_arithmetic() || matches!(scalar.plain(), Type::Record(_)))
                    && !self.unit.variables[variable].deduced =>
            {
                self.printer().ty(&scalar.unqualified())
            }
            _ if has_section => format!("pl::scalar_t<{}>", self.printer().ty(&self.element_type(&ty))),
            _ => format!("pl::scalar_t<{}>", self.printer().ty(&ty)),
        };
        let parameter = self.fresh_after(variable, "total", class(format!("pl::Reduction<{scalar}>")));
        let accumulator = self.accumulator(reduction, copy, member(self.use_of(parameter), "result", Type::Class));
        self.reason(format!(
            "`{}` is reduced within each block, and the last block to finish combines the parts in a fixed order",
            reduction.reference.text
        ));
        Some(Total { accumulator, parameter, variable, span })
    }

    fn finish_totals(&self, totals: &[Total], function: &str) -> Vec<Stmt> {
        let finish = |total: &Total| {
            let arguments = [
                total.accumulator.operator.clone(),
                self.use_of(total.parameter),
                total.accumulator.copy.copy_span(self),
            ];
            Stmt::evaluate(collective(function, Group::Block, arguments))
        };
        totals.iter().map(finish).collect()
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
        let (mut arguments, mut opening) = (Vec::new(), Vec::new());
        for id in self.in_declaration_order(captured.clone()) {
            self.pass(region, launcher, id, restricted.contains(&id), (&mut kernel, &mut body))
                .add_to(&mut arguments, &mut opening);
        }
        let (launch, bounds) = self.launch(region, launcher, &mut kernel, arguments, line, extra);
        kernel.launch_bounds = bounds;
        let uniform: Vec<VariableId> =
            kernel.parameters.iter().map(|parameter| parameter.variable).chain(captured).collect();

        opening.extend((!opening.is_empty()).then(blank_line));
        kernel.body = [region.prelude.clone(), opening, body].concat();
        self.check_barriers(&kernel.body, &uniform, region.quote.span);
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
