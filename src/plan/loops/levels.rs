//! Gives each parallel loop its levels: gang, worker, vector.

use super::join::SHORT_LOOP;
use crate::analysis::{Access, Affine, Use, Variables, declared_in};
use crate::ir::{Construct, Level, Levels, ReductionOperator, Stmt, StmtKind, VariableId};
use crate::plan::Planner;
use crate::plan::nest::{Nest, constant_points, is_loop_construct};

/// What is left for the loops at one place.
#[derive(Clone, Default)]
pub struct Room {
    /// The widest level that is free; `None` inside one thread.
    pub widest: Option<Level>,
    /// The highest gang dimension that is free.
    pub gang_dimensions: u8,
    /// Inside `omp parallel`, and outside its work-sharing loops.
    pub in_team: bool,
    /// In a routine that one thread calls, which may be a thread of a team.
    pub may_be_in_team: bool,
    /// Nothing can tell how many gangs there are, so a loop may use more gangs or threads than it names.
    pub may_widen: bool,
    /// Only one gang runs the code, unless a loop at its top is widened.
    pub is_one_gang: bool,
    /// The loop at the top is all of the kernel's work, so each thread can stand for a gang.
    pub is_whole_kernel: bool,
    /// Variables of which the threads of a gang share one copy.
    pub gang_private: Variables,
}

impl Planner<'_> {
    pub fn assign_levels(&mut self, stmts: &mut Vec<Stmt>, room: &Room) {
        let mut room = room.clone();
        for mut stmt in std::mem::take(stmts) {
            if let StmtKind::Declare { variable, .. } = stmt.kind {
                room.gang_private.extend(Some(variable).filter(|id| !self.ty(*id).is_arithmetic()));
            }
            if let Some(nest) = Nest::of(&stmt) {
                stmts.extend(self.assign_to_nest(nest, &room));
                continue;
            }
            let inside = match stmt.construct() {
                Some(Construct::Parallel { .. }) => Room { in_team: room.widest.is_some(), ..Room::default() },
                Some(Construct::Single { .. } | Construct::Critical { .. }) if room.in_team => Room::default(),
                _ => room.clone(),
            };
            if stmt.any(&is_loop_construct) {
                stmt.parts_mut().1.into_iter().for_each(|body| self.assign_levels(body, &inside));
            }
            stmts.push(stmt);
        }
    }

    fn assign_to_nest(&mut self, mut nest: Nest, room: &Room) -> Vec<Stmt> {
        let levels = if room.in_team {
            let shares = nest.schedule.workshare || nest.has_directive() && nest.schedule.levels.widest().is_none();
            nest.schedule.workshare = shares;
            Levels { vector: shares, ..Levels::default() }
        } else if nest.schedule.workshare {
            Levels { vector: room.may_be_in_team, ..Levels::default() }
        } else {
            self.choose_levels(&nest, room)
        };
        nest.schedule.levels = levels;
        let narrowest = [
            (levels.vector, None),
            (levels.worker, Some(Level::Vector)),
            (levels.gang == Some(1), Some(Level::Worker)),
        ];
        let inside = Room {
            widest: narrowest.into_iter().find(|(is_used, _)| *is_used).map_or(room.widest, |(_, left)| left),
            gang_dimensions: levels.gang.map_or(room.gang_dimensions, |dimension| dimension - 1),
            in_team: room.in_team && !levels.vector,
            may_be_in_team: room.may_be_in_team && !levels.vector,
            is_whole_kernel: false,
            ..room.clone()
        };
        self.assign_levels(&mut nest.body, &inside);
        if levels.widest().is_some() { vec![nest.into_stmt()] } else { nest.into_sequential() }
    }

    fn choose_levels(&mut self, nest: &Nest, room: &Room) -> Levels {
        let is_free = |level| room.widest >= Some(level);
        let named = nest.schedule.levels;
        let claimed = self.facts().traits(&nest.body);
        // An inner loop can do without a level that is taken, but a routine cannot.
        let inner_named =
            [claimed.level, self.calls_at(&nest.body)].into_iter().flatten().find(|level| is_free(*level));
        let is_above_inner = |level| is_free(level) && inner_named < Some(level);

        let mut levels = Levels {
            gang: named.gang.filter(|dimension| is_free(Level::Gang) && *dimension <= room.gang_dimensions),
            worker: named.worker && is_free(Level::Worker),
            vector: named.vector && is_free(Level::Vector),
        };
        let is_open = levels.widest().is_none() && named.gang.is_none_or(|_| !is_free(Level::Gang));
        let trips = constant_points(&nest.loops);
        let is_inner = room.widest < Some(Level::Gang);
        // The barriers around a few iterations would cost more than running them.
        if is_open
            && is_inner
            && inner_named.is_none()
            && !nest.has_directive()
            && trips.is_some_and(|trips| trips <= SHORT_LOOP)
            && nest.after.is_empty()
        {
            return levels;
        }
        let runs_in_every_gang = !nest.has_directive() && !room.is_one_gang;
        let may_take_gangs = if is_open {
            !runs_in_every_gang
        } else {
            room.is_one_gang && room.may_widen && self.can_leave_its_gang(nest)
        };
        let may_take_gangs = may_take_gangs && !(room.is_one_gang && self.reads_what_it_gives_back(nest));
        if may_take_gangs && is_above_inner(Level::Gang) && levels.gang.is_none() {
            levels.gang = Some(1);
        }

        let has_inner_work = inner_named.is_some() || !levels.vector && self.prefers_inner_loops(nest);
        if !has_inner_work && is_free(Level::Vector) && levels.gang.unwrap_or(1) == 1 {
            let is_unseen = room.may_widen
                && !claimed.observes_team
                && !claimed.observes_gangs
                && nest.schedule.gang_chunk.is_none()
                && (room.is_whole_kernel || !self.counts_its_copies(nest));
            levels.vector |= match levels.gang {
                Some(_) => (is_open || is_unseen || levels.worker) && !self.shares_gang_data(nest, room),
                None => is_open || levels.worker,
            };
            levels.worker &= !levels.vector;
        } else if is_open
            && levels.gang.is_none()
            && is_above_inner(Level::Worker)
            && !claimed.observes_team
            && !has_team(&nest.body)
        {
            levels.worker = true;
        }
        if levels.vector && room.widest >= Some(Level::Worker) {
            levels.worker = false;
        }
        levels
    }

    /// Whether the loop changes a variable of which a gang's threads have only one copy.
    fn shares_gang_data(&self, nest: &Nest, room: &Room) -> bool {
        let own = declared_in(&[&nest.before[..], &nest.body].concat());
        let is_gangs =
            |id| room.gang_private.contains(&id) && !own.contains(&id) && !nest.schedule.privates.reduces(id);
        let changes_gang_data = |access: &Access| access.usage.may_change() && access.root.is_some_and(is_gangs);
        !room.is_whole_kernel && self.facts().accesses(&nest.body).iter().any(changes_gang_data)
    }

    /// Whether the loop assigns a sum or a product without reading it, so that the result tells how many copies it had.
    fn counts_its_copies(&self, nest: &Nest) -> bool {
        use ReductionOperator::{BitXor, Product, Sum};
        let (accesses, flow) = (self.facts().accesses(&nest.body), self.facts().flow(&nest.body));
        let is_assigned = |id| accesses.iter().any(|access| access.whole() == Some(id) && access.usage == Use::Write);
        let counting =
            nest.schedule.privates.reductions.iter().filter(|it| matches!(it.operator, Sum | Product | BitXor));
        counting.filter_map(|reduction| reduction.reference.variable()).any(|id| is_assigned(id) && !flow.reads(id))
    }

    /// Whether a loop that one gang would run gives the same result across many.
    fn can_leave_its_gang(&self, nest: &Nest) -> bool {
        let traits = self.facts().traits(&nest.body);
        let is_narrow = nest
            .schedule
            .sizes
            .lanes
            .as_ref()
            .is_some_and(|lanes| lanes.expr.as_integer().is_none_or(|count| count == 1));
        !traits.observes_team && nest.schedule.condition.is_none() && !is_narrow
    }

    /// Whether one taker could give a last value back before another has taken its first.
    pub fn reads_what_it_gives_back(&self, nest: &Nest) -> bool {
        let (given, own) = (self.facts().accesses(&nest.after), declared_in(&nest.before));
        let taken = self.facts().accesses(&nest.before);
        let is_taken = |id: VariableId| {
            !own.contains(&id) && taken.iter().any(|access| access.root == Some(id) && access.usage != Use::Inquire)
        };
        given.iter().filter_map(|access| access.changed()).any(is_taken)
    }

    /// Whether the lanes are better kept for a parallel loop in the body.
    fn prefers_inner_loops(&self, nest: &Nest) -> bool {
        let own = nest.loops.iter().map(|counted| self.contiguity(counted.index, &nest.body)).max().unwrap_or(0);
        let mut prefers = false;
        for stmt in &nest.body {
            stmt.walk(&mut |inner| {
                prefers |= Nest::of(inner).is_some_and(|inner| {
                    let is_short = constant_points(&inner.loops).is_some_and(|trips| trips <= 2 * SHORT_LOOP);
                    !is_short && inner.loops.iter().any(|counted| self.contiguity(counted.index, &inner.body) > own)
                });
            });
        }
        prefers
    }

    /// How much of the body's memory traffic runs through consecutive elements as `index` steps. A write counts for more
    /// than a read, since the cache can make up for a strided read.
    pub fn contiguity(&self, index: VariableId, body: &[Stmt]) -> usize {
        let is_unit = |form: &&Affine| {
            form.split(index)
                .and_then(|(stride, _)| stride.as_constant())
                .is_some_and(|stride| (1..=4).contains(&stride.abs()))
        };
        let touches = self.facts().touches(body);
        let is_shared = |root: VariableId| !touches.varying.contains(&root) || !self.aliasing.owned.contains(&root);
        let contiguous = touches.all.iter().filter(|touch| {
            touch.access.root.is_some_and(is_shared) && touch.subscripts().first().is_some_and(is_unit)
        });
        contiguous.map(|touch| if touch.access.usage.writes() { 3 } else { 2 }).sum()
    }
}

fn has_team(body: &[Stmt]) -> bool {
    body.iter().any(|stmt| stmt.any(&|inner| matches!(inner.construct(), Some(Construct::Parallel { .. }))))
}
