//! Whether accesses that start from different variables can meet.

use std::collections::HashMap;
use std::mem::discriminant;

use super::subscripts::{Selector, Touch};
use super::{Access, Facts, Reach, Use, Variables};
use crate::ir::{Layout, Stmt, StmtKind, Storage, Type};
use crate::source::Language;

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
        let (Some(one), Some(other)) = (self.route(first, aliasing), self.route(second, aliasing)) else {
            return Overlap::Maybe;
        };
        let is_apart = one.is_unaliased && other.is_unaliased
            || one.is_object && other.is_object
            || one.is_hidden_from(&other)
            || other.is_hidden_from(&one)
            || self.unit.language != Language::Fortran && differ_in_type(first, second);
        match () {
            () if is_apart => Overlap::Never,
            () if one.is_testable && other.is_testable => Overlap::Testable,
            () => Overlap::Maybe,
        }
    }

    /// The few touches that stand for all: any touch overlaps one of these under another root as much as it does any.
    pub fn overlap_samples<'t, 'a>(
        &self,
        touches: impl IntoIterator<Item = &'t Touch<'a>>,
        aliasing: &Aliasing,
    ) -> Vec<&'t Touch<'a>> {
        let mut kinds = HashMap::<_, Vec<_>>::new();
        let is_new = |touch: &&Touch| {
            let Access { place, root, usage, reach, atomic, .. } = touch.access;
            let ty = place.map(|it| (discriminant(it.ty.plain()), it.ty.scalar_bytes(), touch.reads_descriptor()));
            let roots = kinds.entry((usage as u8, reach as u8, atomic, ty, self.route(touch, aliasing))).or_default();
            // Of two roots, one differs from that of the touch in question.
            let is_new = roots.len() < 2 && !roots.contains(&root);
            roots.extend(is_new.then_some(root));
            is_new
        };
        touches.into_iter().filter(is_new).collect()
    }

    fn route(&self, touch: &Touch, aliasing: &Aliasing) -> Option<Route> {
        let id = touch.access.root?;
        let variable = &self.unit.variables[id];
        let (ty, is_owned) = (&variable.ty, aliasing.owned.contains(&id));
        let is_near = touch.path.iter().filter(|step| step.follows_pointer).count() <= usize::from(ty.is_pointer());
        let is_object = touch.access.reach == Reach::Own && (is_owned || !ty.is_reference() && ty.shape().is_none());
        let is_scalar = touch.access.place.is_none_or(|place| place.ty.is_arithmetic() || touch.path.is_empty())
            && !ty.is_array()
            && touch.path.iter().all(|step| matches!(step.selector, Selector::Member(_)));
        let (is_unaliased, is_testable) = (variable.unaliased && is_near, aliasing.testable.contains(&id) && is_near);
        Some(Route {
            is_object,
            is_unaliased,
            is_testable,
            is_hidden: (is_unaliased || is_object && (is_owned || is_scalar)) && !aliasing.escaped.contains(&id),
            is_restricted_pointer: is_unaliased && ty.is_pointer() && !is_object,
            is_set_by_host: is_testable && ty.is_pointer() && !is_object && variable.storage == Storage::Local,
        })
    }
}

/// How a touch gets to its memory.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Route {
    /// By the object's own name, and not through a pointer, a reference or a Fortran view.
    is_object: bool,
    is_unaliased: bool,
    is_testable: bool,
    /// No other name leads there.
    is_hidden: bool,
    is_restricted_pointer: bool,
    /// Through a local pointer of the host's, which may be based on a restricted one.
    is_set_by_host: bool,
}

impl Route {
    fn is_hidden_from(&self, other: &Self) -> bool {
        self.is_hidden && !(self.is_restricted_pointer && other.is_set_by_host)
    }
}

/// C and C++ let no object be used both as a real number and as an integer wider than a character.
fn differ_in_type(first: &Touch, second: &Touch) -> bool {
    let [one, other] = [first, second].map(|touch| {
        let is_exact = matches!(touch.access.usage, Use::Read | Use::Write | Use::Update);
        touch.access.place.filter(|_| is_exact).map(|place| place.ty.plain())
    });
    let is_mixed =
        |one, other| matches!((one, other), (Some(&Type::Float { .. }), Some(&Type::Integer { bits: 16.., .. })));
    is_mixed(one, other) || is_mixed(other, one)
}
