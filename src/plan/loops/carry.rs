//! The variables of a region that has several kernels: each is declared in those that use it, or carried in memory.

use std::collections::HashMap;

use indexmap::IndexSet;
use itertools::Itertools;

use super::split::{Kind, Piece, Splitter, Step};
use crate::analysis::{Flow, Sharing, Usage, Variables, declared_in, mentions};
use crate::ir::{Form, Mapping, Stmt, StmtKind, VariableId};
use crate::plan::Planner;
use crate::plan::build::pure;
use crate::plan::launcher::capture::Launcher;
use crate::plan::launcher::estimate::Knowledge;
use crate::plan::nest::Nest;
use crate::plan::regions::region::Region;
use crate::plan::updates::reduction::scalar_type;

/// What a piece does with variables.
struct User<'a> {
    piece: &'a Piece,
    /// The launcher runs it in a loop.
    repeats: bool,
    usage: Usage<'a>,
    flow: Flow,
    escaped: Variables,
    reduced: Variables,
}

impl User<'_> {
    fn changes(&self, id: VariableId, atomically: bool) -> bool {
        self.usage.of(id).any(|access| access.changed().is_some() && access.atomic == atomically)
    }
}

/// `users` are the pieces that name the variable, in order.
fn must_be_carried(id: VariableId, users: &[&User]) -> bool {
    let is_read_later =
        users.iter().enumerate().any(|(order, user)| (order > 0 || user.repeats) && user.flow.reads(id));
    let is_temporary = || users.iter().all(|user| user.piece.kind == Kind::Loop && user.usage.is_temporary(id));
    is_read_later && !is_temporary() || users.iter().any(|user| user.changes(id, true))
}

impl Planner<'_> {
    /// Gives each kernel the declarations that it needs, and returns the variables that must pass between kernels.
    pub fn place_variables(&self, region: &Region, splitter: &Splitter, steps: &mut [Step]) -> Option<Vec<VariableId>> {
        let mut all = Vec::new();
        pieces(steps, false, &mut all);
        let is_copy = |id: &&VariableId| region.sharing[*id].is_by_value() && region.changed.contains(id);
        let locals = splitter.declared.iter().filter(|id| !region.definitions.contains_key(*id));
        let candidates = locals.clone().chain(region.sharing.keys().filter(is_copy));
        let may_hold_address =
            |id: &VariableId| self.ty(*id).is_pointer() || !scalar_type(self.ty(*id)).is_arithmetic();
        let passes_addresses = candidates.clone().any(may_hold_address);
        let mut carried = IndexSet::new();
        let surveyed = all.iter().map(|(piece, repeats)| self.user(piece, *repeats)).collect_vec();
        let names = |user: &User| self.facts().free_in(&user.piece.body);
        let users = surveyed.iter().flat_map(|user| names(user).into_iter().map(move |id| (id, user))).into_group_map();
        for (&id, users) in candidates.filter_map(|id| users.get_key_value(id)) {
            let is_pointed_to = |user: &&User| user.piece.kind != Kind::Loop && user.escaped.contains(&id);
            if must_be_carried(id, users) || passes_addresses && users.iter().any(is_pointed_to) {
                carried.insert(self.can_be_carried(region, id, users).then_some(id)?);
            }
        }
        let ranks: HashMap<_, _> = locals.enumerate().map(|(rank, id)| (*id, rank)).collect();
        for (piece, _) in all {
            let free = self.facts().free_in(&piece.body);
            let own =
                free.iter().filter(|id| ranks.contains_key(id) && !carried.contains(*id)).sorted_by_key(|id| ranks[id]);
            let opening: Vec<Stmt> = own.map(|id| Stmt::declare(*id, None)).collect();
            let needed = free.into_iter().chain(self.facts().free_in(&opening)).collect();
            let definitions = self.definitions_for(region, needed, &declared_in(&piece.body));
            piece.body.splice(..0, [splitter.texts.clone(), definitions, opening].concat());
        }
        Some(Vec::from_iter(carried))
    }

    fn user<'a>(&'a self, piece: &'a Piece, repeats: bool) -> User<'a> {
        let (facts, body) = (self.facts(), &piece.body);
        let escaped = facts.aliasing(body, false).escaped;
        let nests = body.iter().filter_map(Nest::of);
        let reduced = nests.flat_map(|nest| nest.schedule.privates.reduced().collect_vec()).collect();
        User { piece, repeats, usage: facts.usage(body), flow: facts.flow(body), escaped, reduced }
    }

    fn can_be_carried(&self, region: &Region, id: VariableId, users: &[&User]) -> bool {
        let is_set_by_each_gang =
            |user: &&User| user.piece.kind == Kind::Loop && !user.reduced.contains(&id) && user.changes(id, false);
        let is_gang_private = region.compute.form == Form::Gangs && users.iter().any(is_set_by_each_gang);
        let is_sized = self.ty(id).bounds().into_iter().all(|bound| {
            let (value, knowledge) = self.on_host(region, bound);
            knowledge == Knowledge::Exact && !region.launcher_locals.iter().any(|local| mentions(&value, *local))
        });
        let is_host_pointer = self.ty(id).is_pointer() && region.sharing.contains_key(&id);
        is_sized && !is_gang_private && !is_host_pointer
    }

    /// Gives a variable a place in device memory for the length of the region.
    pub fn carry(&mut self, region: &mut Region, launcher: &mut Launcher, id: VariableId, steps: &mut [Step]) {
        let mut ty = self.ty(id).unqualified();
        ty.bounds_mut().into_iter().for_each(|bound| *bound = self.on_host(region, bound).0);
        let cell = self.fresh_after(id, "kept", ty);
        let mut all = Vec::new();
        pieces(steps, false, &mut all);
        all.into_iter().for_each(|(piece, _)| _ = self.rename(&mut piece.body, id, cell));

        let is_from_host = region.sharing.contains_key(&id);
        let declaration = Stmt::declare(cell, None);
        let (sharing, initial) = if self.facts().is_automatic_array(&declaration) {
            let (element, count) = self.array_size(cell);
            let data = pure(format!("pl::temporary_array<{}>", self.printer().ty(&element)), [count]);
            (Sharing::OnDevice, Some(self.array_over(cell, data)))
        } else {
            (Sharing::Mapped(Mapping { to: is_from_host, ..Mapping::default() }), is_from_host.then(|| self.use_of(id)))
        };
        launcher.declare(Stmt::declare(cell, initial));
        region.sharing.insert(cell, sharing);
        region.changed.insert(cell);
        region.launcher_locals.insert(cell);
    }
}

fn pieces<'s>(steps: &'s mut [Step], repeats: bool, found: &mut Vec<(&'s mut Piece, bool)>) {
    for step in steps {
        match step {
            Step::Kernel(piece) => found.push((piece, repeats)),
            Step::Control(control, bodies) => {
                let repeats = repeats || matches!(control.kind, StmtKind::Loop(_));
                bodies.iter_mut().for_each(|body| pieces(body, repeats, found));
            }
        }
    }
}
