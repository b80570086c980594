//! `unset-private`: a private copy starts with no value, and is read before it gets one.

use itertools::Itertools;

use super::Checker;
use super::route::Route;
use super::sample::{Certainty, Event, Number, Sampler};
use crate::analysis::{Access, Reach, Usage, Use};
use crate::ir::{Expr, Privates, Quote, Reference, Stmt, StmtKind, Type, VariableId};
use crate::report::{Diagnostic, Rule};
use crate::source::Language;

pub fn check(checker: Checker) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for (site, compute) in checker.regions() {
        faults.extend(check_construct(checker, &compute.privates, &site.quote, &site.body));
    }
    for stmt in checker.bodies().flatten() {
        stmt.walk(&mut |inner| {
            if let StmtKind::Construct { construct, quote, body } = &inner.kind {
                faults.extend(
                    construct.privates().into_iter().flat_map(|own| check_construct(checker, own, quote, body)),
                );
            }
        });
    }
    faults
}

fn check_construct<'a>(checker: Checker<'a>, privates: &Privates, quote: &Quote, body: &'a [Stmt]) -> Vec<Diagnostic> {
    let is_first = |id| privates.firstprivate.iter().any(|reference| reference.variable() == Some(id));
    let copies = privates.private.iter().chain(&privates.lastprivate);
    let copies = copies.filter_map(|reference| Some((reference.variable()?, reference)));
    let unset: Vec<_> = copies.filter(|(id, _)| !is_first(*id) && starts_unset(checker, *id).is_some()).collect();
    if unset.is_empty() {
        return Vec::new();
    }
    let wanted = unset.iter().map(|(id, _)| *id).collect();
    let events = Sampler::new(checker.facts, body, wanted, checker.is_thorough).run(body);
    let (events, usage) = (events.iter().into_group_map_by(|event| event.root), checker.facts.usage(body));
    let fault = |(id, reference): (VariableId, &Reference)| {
        let (read, is_certain) = unset_read(id, reference, events.get(&id)?, &usage)?;
        let (name, is_certain) = (checker.name(id), is_certain && starts_unset(checker, id) == Some(true));
        let verb = if is_certain { "is" } else { "may be" };
        let message = format!("the private `{name}` {verb} read before it is set");
        let fault = Diagnostic::fault(
            Rule::UnsetPrivate,
            is_certain && !is_outer_index(checker, id, quote),
            read.span(),
            message,
        );
        let help = format!("set it first, or use `firstprivate({name})` to start from the value outside");
        Some(read.traced(fault).with_label(quote.span, "the copy starts with no value").with_help(help))
    };
    unset.into_iter().filter_map(fault).collect()
}

/// Programs list every index of a nest on its inner loop, and compilers keep the outer loop's value.
fn is_outer_index(checker: Checker, id: VariableId, quote: &Quote) -> bool {
    let mut is_index = false;
    for stmt in checker.bodies().flatten() {
        stmt.walk(&mut |inner| {
            if matches!(&inner.kind, StmtKind::Loop(counted) if counted.index == id) {
                inner.walk(&mut |it| {
                    is_index |= matches!(&it.kind, StmtKind::Construct { quote: own, .. } if own.span == quote.span)
                });
            }
        });
    }
    is_index
}

/// Whether it surely does, or only for some arguments of its template. A constructor or a default value may set any
/// other type, and a Fortran pointer's target is not copied.
fn starts_unset(checker: Checker, id: VariableId) -> Option<bool> {
    let variable = &checker.facts.unit.variables[id];
    let innermost = std::iter::successors(Some(&variable.ty), |ty| ty.element()).last();
    let ty = innermost.filter(|_| !variable.associates)?;
    if ty.is_arithmetic() || checker.facts.unit.language == Language::C {
        return Some(true);
    }
    let Type::Named { spelling, .. } = ty else { return None };
    let functions = checker.regions().filter_map(|(site, _)| site.function.as_ref());
    functions.flat_map(|it| &it.template_parameters).any(|(_, name)| name == spelling).then_some(false)
}

/// Whether a write names by a constant another element than the event.
fn misses(setting: &Access, event: &Event) -> bool {
    let Route { members, subscripts } = setting.place.map(Route::of).unwrap_or_default();
    let differs = |(written, read): (Option<&Expr>, &Option<Number>)| {
        let constants = written.and_then(Expr::as_integer).zip(read.and_then(Number::as_constant));
        constants.is_some_and(|(written, read)| i128::from(written) != read)
    };
    let is_alike = members == event.members && subscripts.len() == event.subscripts.len() && !event.is_indirect();
    setting.usage == Use::Write && is_alike && subscripts.into_iter().zip(&event.subscripts).any(differs)
}

/// The read, and whether nothing at all can have set the copy before it.
fn unset_read<'e, 'a>(
    id: VariableId,
    reference: &Reference,
    events: &[&'e Event<'a>],
    usage: &Usage,
) -> Option<(&'e Event<'a>, bool)> {
    // A section of a pointer copies what it points to.
    let is_target = !reference.section.is_empty() && reference.base.expr.ty.is_pointer();
    let is_copy = |reach: Reach| (reach == Reach::Own) != is_target;
    let is_setting = |usage: Use| usage.may_change() && usage != Use::Update;
    let mine = usage.of(id).filter(|access| is_copy(access.reach));
    let settings: Vec<_> = mine.filter(|access| is_setting(access.usage)).collect();
    let is_mine = |event: &&Event| event.is_indirect() || is_copy(event.access.reach);
    let mut events = events.iter().copied().filter(is_mine).filter(|event| !event.is_of_copy());
    let is_read = |event: &Event| event.is_exact() && !is_setting(event.access.usage);
    let is_sure = |event: &Event| event.around.certainty == Certainty::Sure;
    let is_never_set = |event: &&Event| is_read(event) && settings.iter().all(|setting| misses(setting, event));
    if let Some(read) = events.clone().find(is_never_set).filter(|_| events.clone().all(Event::is_exact)) {
        return Some((read, true));
    }
    let first = events.next()?;
    if is_read(first) {
        return (is_sure(first) || settings.is_empty()).then_some((first, true));
    }
    let next = events.next()?;
    let may_be_skipped = first.around.certainty == Certainty::OnData && first.around.depth == next.around.depth;
    (settings.len() == 1 && first.subscripts.is_empty() && may_be_skipped && is_read(next) && is_sure(next))
        .then_some((next, false))
}
