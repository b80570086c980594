//! The device code of a routine.

use std::collections::HashMap;

use super::Planner;
use super::build::{auto, pure};
use super::frame::Frame;
use super::loops::independence::Surroundings;
use super::loops::levels::Room;
use super::points::cache::windows_in;
use super::query::Team;
use crate::analysis::Variables;
use crate::ir::{Expr, Group, Home, Level, RoutineId, Stmt, Storage, Type, VariableId};

impl Planner<'_> {
    /// `None` for a routine whose text is its device code already, or that another file defines.
    pub fn plan_routine(&mut self, id: RoutineId) -> Option<Vec<Stmt>> {
        let routine = self.unit.routines[id].clone();
        let mut body = routine.body?;
        let level = self.routines[id].traits.level;
        let globals: Vec<VariableId> = self
            .facts()
            .free_in(&body)
            .into_iter()
            .filter(|id| matches!(self.unit.variables[*id].storage, Storage::Global { .. }))
            .collect();
        self.frame = Frame::default();
        let calls_variant = self.unit.variant_calls.iter().any(|call| routine.span.contains(*call));
        match routine.home {
            Home::HandWritten { .. } => return None,
            Home::InPlace { .. }
                if globals.is_empty()
                    && level.is_none()
                    && !calls_variant
                    && !body.iter().any(|stmt| self.needs_lowering(stmt)) =>
            {
                return None;
            }
            _ => {}
        }

        self.begin(&body, &routine.parameters);
        let windows = windows_in(&body);
        let registers = self.schedule_routine(&mut body, &routine.parameters, level);

        let keeps_team = self.routines[id].traits.observes_team;
        self.frame = Frame {
            registers,
            has_workers: level >= Some(Level::Worker),
            has_lanes: level.is_some(),
            keeps_team,
            interleaved: self.interleavable(&body),
            ..Frame::default()
        };
        let mut body = match level {
            None => self.lower_as_thread(body, Team::Dynamic),
            Some(level) => self.lower_for_gang(
                body,
                &Variables::new(),
                if level == Level::Vector { Group::Lanes } else { Group::Block },
            ),
        };
        self.remark_on_windows(&windows);
        self.routine_scratch.insert(id, std::mem::take(&mut self.frame.scratch));
        self.drop_unused(&mut body);
        let mut references = HashMap::new();
        let bindings = globals.into_iter().filter_map(|global| self.bind_global(global, &mut references)).collect();
        self.rename_each(&mut body, &|id| references.get(&id).copied());
        let mut body = [bindings, body].concat();
        if level.is_some() {
            self.check_barriers(&body, &routine.parameters, routine.span);
        }
        self.tidy(&mut body, &routine.parameters);
        Some(body)
    }

    /// Decides which of a routine's loops are parallel, and at which levels. Gives the parameters that go by value.
    fn schedule_routine(&mut self, body: &mut Vec<Stmt>, parameters: &[VariableId], level: Option<Level>) -> Variables {
        self.shape(body, false);
        self.privatise(body, false);
        self.aliasing = self.facts().aliasing(body, false);
        let is_by_value = |id: &VariableId| !self.ty(*id).is_reference() && !self.ty(*id).is_array();
        let registers: Variables = parameters.iter().copied().filter(is_by_value).collect();
        let live = self.facts().free_in(body).into_iter().filter(|id| !registers.contains(id)).collect();
        let remarks = self.diagnostics.len();
        self.decide_independence(body, &Surroundings { live, ..Surroundings::default() });
        if level.is_none() {
            // No loop could have been parallel here anyway.
            self.diagnostics.truncate(remarks);
        }
        self.join_nests(body, &Variables::new());
        self.privatise(body, true);
        self.assign_levels(
            body,
            &Room { widest: level, gang_dimensions: 3, may_be_in_team: level.is_none(), ..Room::default() },
        );
        registers
    }

    /// Gives a global's name to its device copy, and notes any reference that the body must name in its place.
    fn bind_global(&mut self, id: VariableId, references: &mut HashMap<VariableId, VariableId>) -> Option<Stmt> {
        let variable = self.unit.variables[id].clone();
        let Storage::Global { key } = variable.storage else { return None };
        let pointer = self
            .globals
            .entry(key)
            .or_insert_with(|| self.file_namer.fresh(&format!("{}_on_device", variable.name)))
            .clone();
        let ty = variable.ty.referent().clone();
        Some(match &ty {
            Type::Array { element, length: None } => {
                let first = self.shadow(id, (**element).clone().pointer());
                Stmt::declare(first, Expr::literal(pointer).cast((**element).clone().pointer()))
            }
            _ => {
                let object = pure(format!("pl::global<{}>", self.printer().ty(&ty)), [Expr::literal(pointer)]);
                let own = self.shadow(id, Type::Unknown);
                references.insert(id, own);
                self.bound_to(own, auto(), object)
            }
        })
    }

    /// Whether kernels in other files must bring scratch memory for this routine.
    pub fn offers_scratch(&self, id: RoutineId) -> bool {
        let routine = &self.unit.routines[id];
        routine.body.is_some() && routine.link.is_some() && self.routines[id].traits.calls_automatic_arrays
    }
}
