//! `lost-write`: a region assigns to its own copy of a scalar, and a directive or the host looks for that value.

use itertools::Itertools;

use super::Checker;
use crate::analysis::{Use, Variables, declared_in};
use crate::ir::{Compute, Construct, DataAction, Expr, ExprKind, HostAction, Privates, Site, Stmt, VariableId};
use crate::report::{Diagnostic, Rule};
use crate::source::Span;

pub fn check(checker: Checker) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for (site, _) in checker.regions() {
        for (id, write) in own_writes(checker, site) {
            let Some(fetch) = fetch_after(checker, site, id) else { continue };
            let fault = fault(checker, checker.name(id), write, site.quote.span);
            faults.push(fault.with_label(fetch.quote.span, "this fetches the copy that is present"));
        }
    }
    faults
}

/// The writes of a region to the scalars that it has copies of only for lack of a clause.
pub fn own_writes<'a>(checker: Checker<'a>, site: &'a Site) -> Vec<(VariableId, Span)> {
    let Some(around) = checker.environment(site) else { return Vec::new() };
    let named = named_private(around.compute, &site.body);
    let accesses = checker.facts.accesses(&site.body);
    let writes = accesses.iter().filter(|access| matches!(access.usage, Use::Write | Use::Update));
    let writes = writes.filter_map(|access| Some((access.whole()?, access.place?.span)));
    let is_copy = |id: &VariableId| {
        let variable = &checker.facts.unit.variables[*id];
        let is_scalar = variable.ty.is_arithmetic() && !variable.allocatable;
        is_scalar && !named.contains(id) && checker.takes_by_value(&around, *id)
    };
    let declared = declared_in(&site.body);
    writes.unique_by(|(id, _)| *id).filter(|(id, _)| !declared.contains(id) && is_copy(id)).collect()
}

pub fn fault(checker: Checker, name: &str, write: Span, region: Span) -> Diagnostic {
    let clause = checker.by_model(region, "copy", "map");
    Diagnostic::warning(Rule::LostWrite, write, format!("this changes only the region's own copy of `{name}`"))
        .with_label(region, "a scalar that no clause names is firstprivate")
        .with_help(format!("add `{clause}({name})` to the region"))
}

fn named_private(compute: &Compute, body: &[Stmt]) -> Variables {
    let mut lists = vec![&compute.privates];
    body.iter().for_each(|stmt| stmt.walk(&mut |inner| lists.extend(inner.construct().and_then(Construct::privates))));
    lists.into_iter().flat_map(Privates::listed).collect()
}

/// Whether an item of a list is the variable, or may be: `first ? a : b`.
fn designates(item: &Expr, id: VariableId) -> bool {
    match &item.kind {
        ExprKind::Conditional { then, otherwise, .. } => designates(then, id) || designates(otherwise, id),
        _ => item.as_variable() == Some(id),
    }
}

/// The directive of the same function that copies the variable back, unless a region that maps it could have set it.
fn fetch_after<'a>(checker: Checker<'a>, region: &'a Site, id: VariableId) -> Option<&'a Site> {
    let sites = &checker.facts.unit.sites;
    let function = |site: &'a Site| site.function.as_ref().map(|function| (function.above, function.imports));
    let own = || sites.iter().filter(|site| function(site) == function(region));
    let maps_it = |site: &'a Site| checker.is_listed(site, id);
    let fetches = |site: &&Site| {
        site.directive.data.iter().any(|clause| {
            matches!(clause.action, DataAction::Map(mapping) if mapping.from)
                && designates(&clause.reference.base.expr, id)
        })
    };
    let later = own().skip_while(|site| !std::ptr::eq(*site, region));
    let later = later.filter(|site| matches!(site.directive.action, HostAction::Update | HostAction::Exit));
    let around = std::iter::successors(Some(region), |site| sites.get(site.parent?));
    later.chain(around).find(fetches).filter(|_| !own().any(maps_it))
}
