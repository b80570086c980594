//! Whether accesses that start from different variables can meet.

use super::subscripts::Touch;
use super::{Facts, Reach, Use, Variables};
use crate::ir::{Layout, Stmt, StmtKind, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Overlap {
    Never,
    /// Not if the launcher finds that the two variables lead to different device data.
    Testable,
    Maybe,
}

/// What is known of a region's or a routine's variables.
#[derive(Clone, Debug, Default)]
pub struct Aliasing {
    /// Variables from the host that the region never points elsewhere.
    pub testable: Variables,
    /// Variables that the code declares to hold their own data.
    pub owned: Variables,
    /// Variables whose addresses the code keeps.
    pub escaped: Variables,
}

impl Facts<'_> {
    pub fn aliasing(&self, body: &[Stmt], from_host: bool) -> Aliasing {
        let accesses = self.accesses(body);
        let mut aliasing = Aliasing::default();
        if from_host {
            aliasing.testable =
                self.free_in(body).into_iter().filter(|id| self.unit.variables[*id].ty.element().is_some()).collect();
        }
        for access in &accesses {
            if let Some(pointer) = access.changed().filter(|id| self.unit.variables[*id].ty.is_pointer()) {
                aliasing.testable.remove(&pointer);
            }
            let is_kept = matches!(access.usage, Use::Escape | Use::Show);
            aliasing.escaped.extend(
                access.root.filter(|id| is_kept && (access.reach == Reach::Own || self.unit.variables[*id].unaliased)),
            );
        }
        for stmt in body {
            stmt.walk(&mut |inner| {
                if let StmtKind::Declare { variable, .. } = inner.kind {
                    aliasing.owned.extend(Some(variable).filter(|_| !self.declares_alias(inner)));
                }
            });
        }
        aliasing
    }

    /// Whether a statement declares another name for existing data: a reference or a Fortran view.
    pub fn declares_alias(&self, stmt: &Stmt) -> bool {
        let StmtKind::Declare { variable, initial } = &stmt.kind else { return false };
        let ty = &self.unit.variables[*variable].ty;
        let is_view = ty.shape().is_some_and(|shape| shape.layout != Layout::Fixed);
        ty.is_reference() || is_view && (initial.is_some() || !self.is_automatic_array(stmt))
    }

    /// For two touches with different roots.
    pub fn overlap(&self, first: &Touch, second: &Touch, aliasing: &Aliasing) -> Overlap {
        let (Some(one), Some(other)) = (first.access.root, second.access.root) else { return Overlap::Maybe };
        let variable = |id: VariableId| &self.unit.variables[id];
        let hops = |touch: &Touch| touch.path.iter().filter(|step| step.follows_pointer).count();
        // An object is reached by its own name, and not through a pointer, a reference or a Fortran view.
        let is_object = |touch: &Touch, id| {
            let ty = &variable(id).ty;
            touch.access.reach == Reach::Own
                && (aliasing.owned.contains(&id) || !ty.is_reference() && ty.shape().is_none())
        };
        let is_near = |touch: &Touch, id| hops(touch) <= usize::from(variable(id).ty.is_pointer());
        let is_hidden = |touch: &Touch, id| {
            let is_apart = variable(id).unaliased && is_near(touch, id)
                || is_object(touch, id)
                    && (aliasing.owned.contains(&id) || !variable(id).ty.is_array() && touch.path.is_empty());
            is_apart && !aliasing.escaped.contains(&id)
        };
        let are_unaliased =
            [(first, one), (second, other)].iter().all(|(touch, id)| variable(*id).unaliased && is_near(touch, *id));
        if are_unaliased
            || is_hidden(first, one)
            || is_hidden(second, other)
            || is_object(first, one) && is_object(second, other)
        {
            Overlap::Never
        } else if [(first, one), (second, other)]
            .iter()
            .all(|(touch, id)| aliasing.testable.contains(id) && is_near(touch, *id))
        {
            Overlap::Testable
        } else {
            Overlap::Maybe
        }
    }
}
