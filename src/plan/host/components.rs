//! Fortran's allocatable components belong to the variable that holds them, so a region that uses one gets it even where
//! no clause names it.

use indexmap::{IndexMap, IndexSet};

use super::data::{Calls, DataPlanner, Phase, Transfer};
use super::step::{Guard, Place, Step, Value};
use crate::ir::{Compute, Expr, ExprKind, ImplicitRule, Intent, Layout, Mapping, Site, Type, Unit, VariableId};

pub fn implicit(planner: &DataPlanner, site: &Site, compute: &Compute, used: &IndexSet<VariableId>) -> Calls {
    let mut calls = Calls::default();
    let ImplicitRule::Map(mapping @ Mapping { present: false, .. }) = compute.implicit.aggregate else { return calls };
    let is_listed = |component: &Expr| {
        let sites = std::iter::successors(Some(site), |site| planner.unit.sites.get(site.parent?));
        sites.flat_map(|site| &site.directive.data).any(|clause| *clause.reference.base.expr == *component)
    };
    let mut holders: IndexMap<VariableId, IndexMap<String, (&Expr, String)>> = IndexMap::new();
    for statement in site.body.iter().filter(|_| planner.is_fortran()) {
        statement.walk_exprs(&mut |expr| {
            if let ExprKind::Member { object, .. } = &expr.kind
                && matches!(unqualified(&expr.ty), Type::Shaped(shape) if shape.layout == Layout::Descriptor)
                && let (Some(root), Some(text), Some(holder)) =
                    (expr.root(), host_text(planner.unit, expr), host_text(planner.unit, object))
                && used.contains(&root)
                && !is_listed(expr)
                && !compute.privates.firstprivate.iter().any(|reference| reference.variable() == Some(root))
            {
                holders.entry(root).or_default().insert(text, (expr, holder));
            }
        });
    }
    for (root, components) in holders {
        let variable = &planner.unit.variables[root];
        let mapping = Mapping { from: mapping.from && variable.intent != Intent::In, ..mapping };
        let mut found = Calls::default();
        found.data.push(map_implicitly(mapping, Place::whole(&variable.host_name, &variable.ty)));
        for (text, (component, holder)) in components {
            let (place, holder) = (Place::whole(text, &component.ty), Place::whole(holder, &Type::Class));
            found.data.push(map_implicitly(mapping, place.clone()));
            found.pointers.extend(Transfer { phase: Phase::Map, mapping, name: "" }.attach(place, Some(holder)));
        }
        let guard = variable.optional.then(|| Guard::Given(variable.host_name.clone()));
        calls.extend(found.inside(|steps| Step::when(guard.clone(), steps)));
    }
    calls
}

pub fn map_implicitly(mapping: Mapping, place: Place) -> Step {
    let mapping = Mapping { from: mapping.from && !place.ty.is_const(), ..mapping };
    Step::call("pl_map_implicitly", [Value::mapping(mapping), Value::Text(place.object.clone()), Value::Data(place)])
}

/// A pointer component differs from an allocatable one by the name on its type, which this keeps.
fn unqualified(ty: &Type) -> &Type {
    if let Type::Const(inner) = ty { unqualified(inner) } else { ty }
}

/// `g%part%u`, for a chain of components with no subscript or pointer in it.
fn host_text(unit: &Unit, expr: &Expr) -> Option<String> {
    match &expr.kind {
        ExprKind::Variable(id) => Some(unit.variables[*id].host_name.clone()).filter(|_| !expr.ty.is_array()),
        // Inherited components are reached without naming the parent.
        ExprKind::Member { object, name, .. } if name == "base_" => host_text(unit, object),
        // Such a name may have been changed for C++.
        ExprKind::Member { name, .. } if name.ends_with('_') => None,
        ExprKind::Member { object, name, .. } if !object.ty.is_array() => {
            Some(format!("{}%{name}", host_text(unit, object)?))
        }
        _ => None,
    }
}
