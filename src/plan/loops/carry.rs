//! The variables of a region that has several kernels: each is declared in those that use it, or carried in memory.

use super::split::{Kind, Piece, Splitter, Step};
use crate::analysis::{Sharing, declared_in, mentions};
use crate::ir::{Form, Mapping, Stmt, StmtKind, VariableId};
use crate::plan::Planner;
use crate::plan::build::pure;
use crate::plan::launcher::capture::Launcher;
use crate::plan::launcher::estimate::Knowledge;
use crate::plan::nest::Nest;
use crate::plan::regions::region::Region;
use crate::plan::updates::reduction::scalar_type;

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
        let mut carried = Vec::new();
        for &id in candidates {
            let users = all.iter().filter(|(piece, _)| self.facts().free_in(&piece.body).contains(&id));
            let users: Vec<(&Piece, bool)> = users.map(|(piece, repeats)| (&**piece, *repeats)).collect();
            let is_pointed_to = |piece: &Piece| {
                piece.kind != Kind::Loop && self.facts().aliasing(&piece.body, false).escaped.contains(&id)
            };
            if self.must_be_carried(id, &users) || passes_addresses && users.iter().any(|user| is_pointed_to(user.0)) {
                carried.push(self.can_be_carried(region, id, &users).then_some(id)?);
            }
        }
        for (piece, _) in all {
            let free = self.facts().free_in(&piece.body);
            let own = locals.clone().filter(|id| free.contains(*id) && !carried.contains(id));
            let opening: Vec<Stmt> = own.map(|id| Stmt::declare(*id, None)).collect();
            let needed = free.into_iter().chain(self.facts().free_in(&opening)).collect();
            let definitions = self.definitions_for(region, needed, &declared_in(&piece.body));
            piece.body.splice(..0, [splitter.texts.clone(), definitions, opening].concat());
        }
        Some(carried)
    }

    /// `users` are the pieces that name the variable, in order, each with whether the launcher repeats it.
    fn must_be_carried(&self, id: VariableId, users: &[(&Piece, bool)]) -> bool {
        let facts = self.facts();
        let mut later = users.iter().enumerate().filter(|(order, (_, repeats))| *order > 0 || *repeats);
        let is_read_later = later.any(|(_, (piece, _))| facts.flow(&piece.body).reads(id));
        let is_temporary =
            users.iter().all(|(piece, _)| piece.kind == Kind::Loop && facts.is_temporary(id, &piece.body));
        is_read_later && !is_temporary || users.iter().any(|(piece, _)| self.changes(piece, id, true))
    }

    fn can_be_carried(&self, region: &Region, id: VariableId, users: &[(&Piece, bool)]) -> bool {
        let is_set_by_each_gang = |piece: &Piece| {
            let is_reduced = piece.body.iter().filter_map(Nest::of).any(|nest| nest.schedule.privates.reduces(id));
            piece.kind == Kind::Loop && !is_reduced && self.changes(piece, id, false)
        };
        let is_gang_private =
            region.compute.form == Form::Gangs && users.iter().any(|user| is_set_by_each_gang(user.0));
        let is_sized = self.ty(id).bounds().into_iter().all(|bound| {
            let (value, knowledge) = self.on_host(region, bound);
            knowledge == Knowledge::Exact && !region.launcher_locals.iter().any(|local| mentions(&value, *local))
        });
        let is_host_pointer = self.ty(id).is_pointer() && region.sharing.contains_key(&id);
        is_sized && !is_gang_private && !is_host_pointer
    }

    fn changes(&self, piece: &Piece, id: VariableId, atomically: bool) -> bool {
        self.facts()
            .accesses(&piece.body)
            .iter()
            .any(|access| access.changed() == Some(id) && access.atomic == atomically)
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
