//! Why a region that is right may give other results than its statements do when one thread runs them in order.

use std::slice::from_ref;

use super::code::Code;
use crate::analysis::{Facts, Variables, accumulation, is_gang_loop, library_name};
use crate::ir::{AtomicKind, Construct, Form, Privates, Stmt, StmtKind, VariableId};
use crate::plan::nest::unbraced;
use crate::plan::query::is_query;
use crate::plan::regions::region::Region;

const COUNTS_THREADS: &str = "its result depends on the number of gangs or threads";

pub fn in_region(facts: Facts, region: &Region, code: &Code) -> Option<String> {
    let (own, names_gangs) = (code.bodies[0], !region.compute.sizes.gangs.is_empty());
    let has_gangs = region.compute.form == Form::Gangs && (names_gangs || own.iter().any(|it| it.any(&is_gang_loop)));
    let reduced = region.compute.privates.reduced().collect();
    let is_counted = counts_threads(facts, own, has_gangs, &reduced)
        || names_gangs && own.iter().any(|stmt| stmt.any(&|inner| overwrites_reduction(facts, inner)));
    let is_address = |id: &&VariableId| facts.unit.variables[**id].ty.is_c_pointer();
    let address = region.sharing.keys().filter(is_address).find(|id| region.sharing[*id].is_by_value());
    let address = address.map(|id| format!("it takes an address in `{}`", facts.unit.variables[*id].host_name));
    in_routine(facts, code).or(is_counted.then(|| COUNTS_THREADS.to_owned())).or(address)
}

/// Whether a loop sets a reduction's variable, so that each gang adds its last value.
fn overwrites_reduction(facts: Facts, stmt: &Stmt) -> bool {
    let StmtKind::Construct { construct, body, .. } = &stmt.kind else { return false };
    let mut reduced = construct.privates().into_iter().flat_map(Privates::reduced);
    reduced.any(|id| facts.unit.variables[id].ty.is_arithmetic() && !facts.flow(body).reads(id))
}

pub fn in_routine(facts: Facts, Code { bodies: code, .. }: &Code) -> Option<String> {
    let mut found = None;
    for stmt in code.iter().copied().flatten() {
        stmt.walk_exprs(&mut |expr| {
            let query = || library_name(expr).filter(|_| is_query(expr)).map(|name| format!("it calls `{name}`"));
            found = found.take().or_else(query);
        });
        stmt.walk(&mut |inner| found = found.take().or_else(|| unordered(inner).or_else(|| variant(facts, inner))));
    }
    let is_counted = |stmts: &&[Stmt]| counts_threads(facts, stmts, false, &Variables::new());
    found
        .or_else(|| code.iter().any(is_counted).then(|| COUNTS_THREADS.to_owned()))
        .or_else(|| code.iter().find_map(|stmts| private_outlived(facts, stmts)))
}

fn variant(facts: Facts, Stmt { span, .. }: &Stmt) -> Option<String> {
    let mut calls = facts.unit.variant_calls.iter();
    let has_one = calls.any(|call| call.file == span.file && span.range().contains(&call.start));
    has_one.then(|| "it calls a routine that has another version on the device".to_owned())
}

/// Updates commute, but what else threads do one at a time depends on which comes first.
fn unordered(stmt: &Stmt) -> Option<String> {
    let StmtKind::Construct { construct, quote, body } = &stmt.kind else { return None };
    let accumulates = || unbraced(body.clone()).iter().all(|stmt| stmt.is_comment() || accumulation(stmt).is_some());
    let is_unordered = match &**construct {
        Construct::Atomic(atomic) if atomic.kind == AtomicKind::Read => false,
        Construct::Atomic(atomic) if atomic.kind == AtomicKind::Write && !atomic.capture => !stores_constant(body),
        Construct::Atomic(atomic) => atomic.capture || !accumulates(),
        Construct::Critical { .. } => !accumulates(),
        _ => false,
    };
    is_unordered.then(|| format!("the order of threads at `{}` may change its result", quote.text))
}

fn stores_constant(body: &[Stmt]) -> bool {
    let mut values = body.iter().flat_map(|stmt| stmt.parts().0).filter_map(|assignment| assignment.operands().pop());
    values.next().is_some_and(|value| value.is_constant())
}

/// Whether every gang or thread runs a statement that adds to what they share. `is_redundant` says that all run `stmts`.
fn counts_threads(facts: Facts, stmts: &[Stmt], is_redundant: bool, reduced: &Variables) -> bool {
    stmts.iter().any(|stmt| {
        let mut reduced = reduced.clone();
        let is_inside_redundant = match stmt.construct() {
            Some(Construct::Atomic(_) | Construct::Critical { .. }) => return is_redundant,
            Some(Construct::Parallel { privates, .. } | Construct::Teams { privates, .. }) => {
                reduced.extend(privates.reduced());
                true
            }
            Some(Construct::Loop(schedule)) => is_redundant && !is_gang_loop(stmt) && !schedule.workshare,
            Some(Construct::Single { .. } | Construct::Sections { .. }) => false,
            _ => is_redundant,
        };
        let accesses = facts.own_accesses(stmt);
        let adds = || accesses.iter().any(|it| it.usage.writes() && it.root.is_some_and(|id| reduced.contains(&id)));
        is_redundant && stmt.construct().is_none() && adds()
            || stmt.parts().1.into_iter().any(|body| counts_threads(facts, body, is_inside_redundant, &reduced))
    })
}

/// The variables of which a construct in the statement makes copies that give nothing back.
pub fn privatised(facts: Facts, stmt: &Stmt) -> Variables {
    let mut found = Variables::new();
    stmt.walk(&mut |inner| {
        let Some(privates) = inner.construct().and_then(Construct::privates) else { return };
        let is_last = |id: &_| privates.lastprivate.iter().any(|reference| reference.variable() == Some(*id));
        let copied = privates.private.iter().chain(&privates.firstprivate).filter_map(|it| it.variable());
        let by_default = (privates.is_task || privates.default.is_some()).then(|| facts.free_in(from_ref(inner)));
        let unlisted = by_default.into_iter().flatten().filter(|id| !privates.lists(*id));
        found.extend(copied.filter(|id| !is_last(id)).chain(unlisted));
    });
    found
}

/// The host has one variable where the device has private copies, so later statements would read the last copy's value.
fn private_outlived(facts: Facts, stmts: &[Stmt]) -> Option<String> {
    let copies: Vec<Variables> = stmts.iter().map(|stmt| privatised(facts, stmt)).collect();
    let is_outlived = |id: &VariableId| {
        let Some(first) = copies.iter().position(|copied| copied.contains(id)) else { return false };
        let others = stmts.iter().zip(&copies).skip(first).filter(|(_, copied)| !copied.contains(id));
        let is_changed = facts.accesses(&stmts[first..=first]).iter().any(|access| access.changed() == Some(*id));
        is_changed && facts.flow(&others.map(|(stmt, _)| stmt.clone()).collect::<Vec<_>>()).reads(*id)
    };
    let outlived = copies.iter().flatten().copied().collect::<Variables>().into_iter().find(is_outlived);
    let message =
        |id: VariableId| format!("it reads `{}` after a construct that made it private", facts.unit.variables[id].name);
    let mut bodies = stmts.iter().flat_map(|stmt| stmt.parts().1);
    outlived.map(message).or_else(|| bodies.find_map(|body| private_outlived(facts, body)))
}
