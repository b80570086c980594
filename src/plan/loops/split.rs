//! Splits a region into kernels.
//!
//! Where nothing can tell how many gangs run a region, it means what one gang would do. Each parallel loop at its top can
//! then have a kernel and a grid of its own, with the launch boundary as the barrier between them.

use indexmap::IndexSet;

use crate::analysis::{Access, Sharing, Variables, declared_in, definition, is_gang_loop, jumps_out};
use crate::ir::{Construct, Form, Level, Stmt, StmtKind, VariableId, any_expr};
use crate::plan::Planner;
use crate::plan::build::assign;
use crate::plan::launcher::capture::Launcher;
use crate::plan::launcher::estimate::Knowledge;
use crate::plan::nest::{Nest, is_loop_construct, unbraced};
use crate::plan::regions::region::Region;
use crate::report::Rule;

pub enum Step {
    Kernel(Piece),
    /// A loop or a branch that the launcher runs, with its bodies taken out.
    Control(Box<Stmt>, Vec<Vec<Step>>),
}

pub struct Piece {
    pub body: Vec<Stmt>,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// One parallel loop, which may use any number of gangs, after statements that change only private data.
    Loop,
    /// One gang runs it.
    OneGang,
    /// Every gang runs all of it.
    EveryGang,
    OneThread,
}

#[derive(Default)]
pub struct Splitter {
    /// Variables declared between the kernels.
    pub declared: IndexSet<VariableId>,
    /// Private variables whose values are not read after any loop over them.
    indices: Variables,
    /// Local type names and constants, for every kernel.
    pub texts: Vec<Stmt>,
}

impl Planner<'_> {
    pub fn split(&mut self, region: &mut Region, launcher: &mut Launcher, body: Vec<Stmt>) -> Vec<Step> {
        region.changed = self.facts().accesses(&body).iter().filter_map(|access| access.changed()).collect();
        self.find_definitions(region, &body);
        let (form, traits) = (region.compute.form, self.facts().traits(&body));
        let calls_gang_routine = any_expr(&body, |expr| self.facts().level_called(expr) == Some(Level::Gang));
        let is_unseen = form == Form::Kernels
            || region.compute.sizes.gangs.is_empty() && !traits.observes_gangs && !calls_gang_routine;
        let whole = |kind| vec![Step::Kernel(Piece { body: body.clone(), kind })];
        match form {
            Form::Serial => return whole(Kind::OneThread),
            Form::Gangs if traits.needs_one_gang && region.compute.sizes.gangs.is_empty() => {
                let message =
                    "one gang runs this region, as a routine that it calls reads what its own gang loop wrote";
                self.remark(Rule::SequentialLoop, region.quote.span, message);
                return whole(Kind::OneGang);
            }
            Form::Gangs if !is_unseen => return whole(Kind::EveryGang),
            Form::Gangs if self.is_one_loop(region, &body) => return whole(Kind::Loop),
            _ if !is_unseen || !body.iter().any(|stmt| stmt.any(&is_loop_construct)) => return whole(Kind::OneGang),
            _ => {}
        }

        let mut attempt = region.clone();
        let mut splitter = Splitter { indices: self.dead_indices(region, &body), ..Splitter::default() };
        let steps = self
            .steps(&mut attempt, &mut splitter, body.clone())
            .filter(|steps| region.reductions().is_empty() || steps.len() == 1 && matches!(steps[0], Step::Kernel(_)));
        if let Some(mut steps) = steps
            && let Some(carried) = self.place_variables(&attempt, &splitter, &mut steps)
        {
            *region = attempt;
            carried.into_iter().for_each(|id| self.carry(region, launcher, id, &mut steps));
            return steps;
        }
        if form == Form::Kernels {
            self.remark(
                Rule::SequentialLoop,
                region.quote.span,
                "one gang runs this region, as its local variables tie its loops together",
            );
        }
        whole(if form == Form::Gangs { Kind::EveryGang } else { Kind::OneGang })
    }

    pub fn dead_indices(&self, region: &Region, body: &[Stmt]) -> Variables {
        let (mut indices, mut read_after) = (Variables::new(), Variables::new());
        self.facts().with_liveness(body, &Variables::new(), &mut |stmt, live| {
            if let StmtKind::Loop(counted) = &stmt.kind {
                let set = if live.contains(&counted.index) || region.is_memory(counted.index) {
                    &mut read_after
                } else {
                    &mut indices
                };
                set.insert(counted.index);
            }
        });
        &indices - &read_after
    }

    /// Whether the body is one parallel loop after statements that change only private data.
    pub fn is_one_loop(&self, region: &Region, body: &[Stmt]) -> bool {
        let Some(at) = body.iter().rposition(|stmt| !stmt.is_comment()).filter(|at| is_loop_construct(&body[*at]))
        else {
            return false;
        };
        let (facts, own) = (self.facts(), declared_in(&body[..at]));
        let is_private = |access: &Access| {
            access.root.is_some_and(|root| own.contains(&root) || access.whole().is_some() && !region.is_memory(root))
                || access.root.is_some_and(|root| matches!(region.sharing.get(&root), Some(Sharing::Uploaded(_))))
        };
        let in_loop = declared_in(&body[at..]);
        let counts_privately = |access: &Access| {
            access.atomic && access.changed().is_some_and(|id| !region.is_memory(id) && !in_loop.contains(&id))
        };
        !body[..at]
            .iter()
            .any(|stmt| stmt.any(&|inner| inner.construct().is_some()) || self.is_collective(stmt) || jumps_out(stmt))
            && facts.accesses(&body[..at]).iter().all(|access| !access.usage.writes() || is_private(access))
            && !facts.accesses(&body[at..]).iter().any(counts_privately)
    }

    fn steps(&mut self, region: &mut Region, splitter: &mut Splitter, stmts: Vec<Stmt>) -> Option<Vec<Step>> {
        let (mut steps, mut serial) = (Vec::new(), Vec::<Stmt>::new());
        let mut pending: Vec<Stmt> = unbraced(stmts).into_iter().rev().collect();
        let flush = |serial: &mut Vec<Stmt>, steps: &mut Vec<Step>| {
            let comments =
                serial.split_off(serial.iter().rposition(|stmt| !stmt.is_comment()).map_or(0, |last| last + 1));
            steps.extend(
                (!serial.is_empty()).then(|| Step::Kernel(Piece { body: std::mem::take(serial), kind: Kind::OneGang })),
            );
            comments
        };
        while let Some(stmt) = pending.pop() {
            let has_loops = stmt.any(&is_loop_construct);
            match stmt.kind {
                StmtKind::Label(_) => return None,
                StmtKind::Text(_) => splitter.texts.push(stmt),
                _ if definition(&stmt).is_some_and(|(id, _)| region.definitions.contains_key(&id)) => {}
                StmtKind::Declare { variable, initial } => {
                    let ty = self.ty(variable);
                    let is_assignable = !ty.is_reference() && !ty.is_array() && !self.printer().ty(ty).contains("auto");
                    if initial.is_some() && !is_assignable {
                        return None;
                    }
                    self.unit.variables[variable].ty = ty.unqualified();
                    splitter.declared.insert(variable);
                    serial.extend(initial.map(|value| assign(self.use_of(variable), value).at(stmt.span)));
                }
                StmtKind::Block(inner) if has_loops => pending.extend(inner.into_iter().rev()),
                // An inner loop has asked for the gangs, so this one is for the launcher or for one gang.
                _ if let Some(nest) = Nest::of(&stmt).filter(|nest| self.yields_gangs(region, nest)) => {
                    pending.extend(nest.into_sequential().into_iter().rev());
                }
                _ if is_loop_construct(&stmt) => {
                    let comments = flush(&mut serial, &mut steps);
                    steps.push(Step::Kernel(Piece { body: [comments, vec![stmt]].concat(), kind: Kind::Loop }));
                }
                _ if has_loops && self.is_for_launcher(region, splitter, &stmt) => {
                    flush(&mut serial, &mut steps);
                    steps.push(self.control(region, splitter, stmt)?);
                }
                _ if region.compute.form == Form::Gangs && stmt.any(&is_gang_loop) => return None,
                // Each kernel would take the host's view of the pointer.
                _ if self.repoints_outer_view(&stmt) => return None,
                _ => serial.push(stmt),
            }
        }
        flush(&mut serial, &mut steps);
        Some(steps)
    }

    fn repoints_outer_view(&self, stmt: &Stmt) -> bool {
        let stmt = std::slice::from_ref(stmt);
        let own = declared_in(stmt);
        self.facts().accesses(stmt).iter().filter_map(|access| self.repointed(access)).any(|id| !own.contains(&id))
    }

    fn yields_gangs(&self, region: &Region, nest: &Nest) -> bool {
        region.compute.form == Form::Kernels
            && nest.schedule.levels.gang.is_none()
            && self.facts().traits(&nest.body).level == Some(Level::Gang)
    }

    /// Whether the launcher can run this loop or branch, and is better for doing so.
    fn is_for_launcher(&self, region: &Region, splitter: &Splitter, stmt: &Stmt) -> bool {
        let is_control = match &stmt.kind {
            StmtKind::Loop(counted) => counted.declares_index || splitter.indices.contains(&counted.index),
            kind => matches!(kind, StmtKind::If { .. }),
        };
        let wants_grid = |inner: &Stmt| {
            let Some(Construct::Loop(schedule)) = inner.construct() else { return false };
            schedule.levels.gang.is_some() || schedule.levels.widest().is_none()
        };
        is_control
            && stmt.any(&wants_grid)
            && !stmt.parts().1.into_iter().flatten().any(jumps_out)
            && stmt.parts().0.into_iter().all(|expr| self.on_host(region, expr).1 == Knowledge::Exact)
    }

    fn control(&mut self, region: &mut Region, splitter: &mut Splitter, mut stmt: Stmt) -> Option<Step> {
        stmt.verbatim = false;
        for expr in stmt.parts_mut().0 {
            *expr = self.on_host(region, expr).0;
        }
        if let StmtKind::Loop(counted) = &mut stmt.kind {
            let index = self.shadow(counted.index, self.ty(counted.index).unqualified());
            self.rename(&mut counted.body, counted.index, index);
            (counted.index, counted.declares_index) = (index, true);
            region.sharing.insert(index, Sharing::Value);
            region.launcher_locals.insert(index);
            self.find_definitions_in_loop(region, &counted.body);
        }
        let bodies: Vec<Vec<Stmt>> = stmt.parts_mut().1.into_iter().map(std::mem::take).collect();
        let bodies = bodies.into_iter().map(|body| self.steps(region, splitter, body)).collect::<Option<_>>()?;
        Some(Step::Control(Box::new(stmt), bodies))
    }
}
