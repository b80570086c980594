//! The variables that get a device copy when the program starts.

use std::collections::HashSet;

use indexmap::IndexMap;

use crate::ir::{DataAction, Form, Home, HostAction, Storage, Unit, Variable, VariableId};
use crate::source::Options;

#[derive(Debug)]
pub struct Global<'a> {
    pub variable: &'a Variable,
    pub key: &'a str,
    /// For `pl_declare`.
    pub flag: &'static str,
    /// A routine names it, and nothing in the program gives it a device copy for good.
    pub is_undeclared: bool,
}

pub fn globals<'a>(unit: &'a Unit, options: &Options) -> Vec<Global<'a>> {
    let named = named_by_routines(unit);
    let has_target =
        |action: &HostAction| matches!(action, HostAction::Compute(compute) if compute.form == Form::OneGang);
    let is_openmp = !options.models.openacc || unit.sites.iter().any(|site| has_target(&site.directive.action));
    let declarations = unit.sites.iter().filter(|site| site.function.is_none()).flat_map(|site| &site.directive.data);
    let declared: IndexMap<_, _> = declarations.filter_map(|it| Some((it.reference.variable()?, it))).collect();
    let mut globals = IndexMap::new();
    for (id, variable) in unit.variables.iter() {
        let Storage::Global { key } = &variable.storage else { continue };
        let clause = declared.get(&id);
        let is_linked = variable.linked || clause.is_some_and(|clause| clause.action == DataAction::Link);
        let is_declared = variable.declared_on_device || clause.is_some();
        let names_target =
            clause.is_some_and(|it| it.action == DataAction::DevicePointer || !it.reference.section.is_empty());
        let flag = match () {
            // A region takes a descriptor as an argument, so only routines need the device to have one.
            () if variable.allocatable && named.contains(&id) => "PL_DESCRIPTOR",
            () if variable.allocatable || !(is_declared || is_linked || named.contains(&id)) => continue,
            () if is_linked => "PL_LINK",
            () if variable.ty.is_pointer() && (!is_declared || names_target) => "PL_DESCRIPTOR",
            () if is_declared || is_openmp || variable.ty.is_const() => "PL_TO",
            () => "PL_LINK",
        };
        let is_undeclared = flag == "PL_LINK" && !is_linked;
        globals.entry(key).or_insert(Global { variable, key, flag, is_undeclared });
    }
    globals.into_values().collect()
}

fn named_by_routines(unit: &Unit) -> HashSet<VariableId> {
    let routines = unit.routines.values().filter(|routine| !matches!(routine.home, Home::HandWritten { .. }));
    let mut named = HashSet::new();
    for statement in routines.filter_map(|routine| routine.body.as_ref()).flatten() {
        statement.walk_exprs(&mut |expr| named.extend(expr.as_variable()));
    }
    named
}
