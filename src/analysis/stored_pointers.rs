//! Whether device code reads pointers from memory, where a shallow copy leaves the host's addresses.

use super::is_place;
use crate::ir::{Expr, Storage, Unit, any_expr};

pub fn reads_stored_pointers(unit: &Unit) -> bool {
    let is_stored = |expr: &Expr| expr.ty.is_pointer() && is_place(expr) && expr.as_variable().is_none();
    // A region takes the members that it names as variables of its own.
    let is_member = |expr: &Expr| {
        expr.ty.is_pointer() && expr.as_variable().is_some_and(|id| unit.variables[id].storage == Storage::Member)
    };
    let routines = unit.routines.values().filter_map(|routine| routine.body.as_ref());
    any_expr(unit.sites.iter().flat_map(|site| &site.body), is_stored)
        || any_expr(routines.flatten(), |expr| is_stored(expr) || is_member(expr))
}
