//! Finds the reduced scalars that the host leaves alone until their quiet run ends, so that it need not wait for them.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::quiet::Statement;
use crate::analysis::mentions;
use crate::ir::{
    Construct, ExprKind, HostAction, ReductionOperator, Site, Start, Storage, Unit, Variable, VariableId, any_expr,
};
use crate::source::{Language, Span};

/// The statements of one run, those inside others too, in source order.
struct Run<'a> {
    /// Each with the place in this list of the outermost loop around it.
    statements: Vec<(&'a Statement, Option<usize>)>,
    /// The assignments that directly precede each compute construct.
    openings: HashMap<Span, &'a [Statement]>,
    /// The directives that stand inside others of its statements.
    nested: HashSet<Span>,
}

impl<'a> Run<'a> {
    fn add(&mut self, block: &'a [Statement], span: Option<Span>, around: Option<usize>) {
        for (at, statement) in block.iter().enumerate() {
            let outside = span.filter(|span| !statement.place.is_some_and(|place| span.contains(place)));
            let around = around.or((outside.is_none() && statement.repeats).then_some(self.statements.len()));
            if outside.is_none() {
                let is_plain = |it: &&Statement| it.assigns.is_some() || it.is_comment;
                let opening = &block[at - block[..at].iter().rev().take_while(is_plain).count()..at];
                self.openings.extend(statement.site.map(|site| (site, opening)));
                self.nested.extend(statement.site.filter(|_| span.is_none()));
                self.statements.push((statement, around));
            }
            statement.blocks.iter().for_each(|inner| self.add(inner, outside, around));
        }
    }
}

pub fn find(
    body: &[Statement],
    span: Span,
    unit: &Unit,
    sites: &HashMap<Span, &Site>,
) -> Vec<((Span, VariableId), Start)> {
    let mut run = Run { statements: Vec::new(), openings: HashMap::new(), nested: HashSet::new() };
    run.add(body, Some(span), None);
    let mut found = Vec::new();
    for (at, &(statement, around)) in run.statements.iter().enumerate().filter(|(_, (it, _))| it.waits) {
        let Some(site) = statement.site.and_then(|span| sites.get(&span)) else { continue };
        let rest = run.statements[around.unwrap_or(at)..].iter().map(|(it, _)| *it);
        let others = rest.filter(|it| !std::ptr::eq(*it, statement));
        let stays = site.directive.conditions.is_empty() && site.directive.device.is_none();
        if !stays || around.is_none() && !others.clone().any(|it| it.launches || !it.calls.is_empty()) {
            continue;
        }
        for id in reduced_by(site) {
            let variable = &unit.variables[id];
            let reset = run.openings[&site.quote.span].iter().rfind(|it| resets(it, variable, unit));
            let sees_it = |it: &Statement| {
                let is_reset = reset.is_some_and(|reset| std::ptr::eq(it, reset));
                !is_reset && it.names.iter().any(|name| is_name_of(name, variable, unit))
                    || it.site.and_then(|span| sites.get(&span)).is_some_and(|other| uses(other, id, unit))
            };
            let may_end_early = span.contains(variable.span) && run.nested.contains(&site.quote.span);
            let is_own = !may_end_early && is_hidden(variable, others.clone(), unit);
            if is_own && !in_clauses(site, id) && !others.clone().any(sees_it) {
                found.push(((site.quote.span, id), if reset.is_some() { Start::Reset } else { Start::Carried }));
            }
        }
    }
    found
}

fn is_name_of(name: &str, variable: &Variable, unit: &Unit) -> bool {
    match unit.language {
        Language::Fortran => name.eq_ignore_ascii_case(&variable.host_name),
        _ => name == variable.host_name,
    }
}

/// Whether the statement gives the variable a value that does not depend on its old one.
fn resets(statement: &Statement, variable: &Variable, unit: &Unit) -> bool {
    let is_it = |name: &&String| is_name_of(name, variable, unit);
    statement.assigns.iter().any(|name| is_it(&name)) && statement.names.iter().filter(is_it).count() == 1
}

/// Whether it is a plain scalar that `others` can read only by its name. A Fortran callee may know it by association.
fn is_hidden<'a>(variable: &Variable, mut others: impl Iterator<Item = &'a Statement>, unit: &Unit) -> bool {
    let has_one_name = match unit.language {
        Language::Fortran => variable.unaliased && others.all(|it| it.calls.is_empty()),
        _ => !variable.ty.is_reference(),
    };
    matches!(variable.storage, Storage::Local | Storage::Parameter)
        && has_one_name
        && variable.ty.is_arithmetic()
        && !variable.optional
        && !variable.allocatable
}

/// The variables that the planner may reduce: under `kernels`, that needs no clause.
fn reduced_by(site: &Site) -> IndexSet<VariableId> {
    let HostAction::Compute(compute) = &site.directive.action else { return IndexSet::new() };
    let (mut lists, mut found) = (vec![&compute.privates], IndexSet::new());
    for stmt in &site.body {
        stmt.walk(&mut |inner| lists.extend(inner.construct().and_then(Construct::privates)));
        stmt.walk_exprs(&mut |expr| {
            if let ExprKind::Assign { target, .. } = &expr.kind {
                found.extend(target.as_variable());
            }
        });
    }
    for each in lists.into_iter().flat_map(|list| &list.reductions) {
        found.extend(each.reference.variable());
        // Its initialiser may read the variable.
        if matches!(each.operator, ReductionOperator::Declared(_)) {
            return IndexSet::new();
        }
    }
    found
}

fn in_clauses(site: &Site, id: VariableId) -> bool {
    let bases = site.directive.data.iter().map(|clause| &clause.reference.base);
    bases.chain(super::quiet::operands(&site.directive)).any(|operand| mentions(&operand.expr, id))
}

fn uses(site: &Site, id: VariableId, unit: &Unit) -> bool {
    let is_it = |other| other == id || unit.may_be_aliases(other, id);
    in_clauses(site, id) || any_expr(&site.body, |expr| expr.as_variable().is_some_and(is_it))
}
