//! Whether device code reads pointers from memory, where a shallow copy leaves the host's addresses.

use super::{is_place, library_name};
use crate::ir::{Expr, ExprKind, Part, Storage, Unit, any_expr};

/// Code that allocates counts too, since other files may read what it stores.
pub fn reads_stored_pointers(unit: &Unit) -> bool {
    let is_stored =
        |expr: &Expr| expr.ty.is_pointer() && is_place(expr) && expr.as_variable().is_none() || allocates(expr);
    // A region takes the members that it names as variables of its own.
    let is_member = |expr: &Expr| {
        expr.ty.is_pointer() && expr.as_variable().is_some_and(|id| unit.variables[id].storage == Storage::Member)
    };
    let routines = unit.routines.values().filter_map(|routine| routine.body.as_ref());
    any_expr(unit.sites.iter().flat_map(|site| &site.body), is_stored)
        || any_expr(routines.flatten(), |expr| is_stored(expr) || is_member(expr))
}

fn allocates(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Opaque { parts, .. } => matches!(parts.first(), Some(Part::Text(text)) if text.starts_with("new")),
        _ => library_name(expr).is_some_and(|name| name.ends_with("malloc")),
    }
}
