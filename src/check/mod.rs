//! Faults in the user's program that no compiler reports, one rule to a file. `docs/diagnostics.md` has examples.
//!
//! A rule reports only what it can show of a path that the program can take. It gives an error for what is certainly
//! wrong; outside `check` that is only a warning, so that a program which builds goes on building.

mod cache_window;
mod checker;
mod divergence;
mod host;
mod intact;
mod lost_write;
mod races;
mod route;
mod sample;
mod sentinel;
mod silence;
mod unset_private;

use itertools::Itertools;

use self::checker::Checker;
pub use self::host::{Callees, Survey};
use crate::analysis::{Facts, summarise};
use crate::ir::{Construct, HostAction, Independence, Stmt, StmtKind, Unit};
use crate::report::{Diagnostic, Rule, Severity};
use crate::source::{Options, Sources, Span};

/// In the order of the text. `read` is what the front end said of `unit`. A loop in it that has a race, and that
/// its directive allows to be sequential, is left to the planner's proof.
pub fn faults(
    unit: &mut Unit,
    read: &[Diagnostic],
    options: &Options,
    sources: &Sources,
    callees: &Callees,
) -> Vec<Diagnostic> {
    let mut faults = sentinel::check(options, sources);
    let errors = read.iter().filter(|diagnostic| diagnostic.is_error()).collect_vec();
    if errors.is_empty() {
        faults.extend(faults_in(unit, options, sources, callees));
    } else if options.strict {
        faults.extend(intact::faults(unit, &errors, sources));
    }
    faults.sort_by_key(|fault| (fault.span, fault.severity));
    let mut faults = faults.into_iter().unique_by(|fault| (fault.span, fault.rule)).collect_vec();
    if !options.strict {
        faults.iter_mut().for_each(|fault| fault.severity = Severity::Warning);
    }
    faults
}

fn faults_in(unit: &mut Unit, options: &Options, sources: &Sources, callees: &Callees) -> Vec<Diagnostic> {
    let checker = Checker { facts: Facts { unit, routines: &summarise(unit) }, sources, is_thorough: options.strict };
    let rules = [divergence::check, unset_private::check, lost_write::check, cache_window::check];
    let mut faults = rules.iter().flat_map(|rule| rule(checker)).chain(host::check(checker, callees)).collect_vec();
    let races = races::check(checker);
    faults.extend(races.faults);
    let routines = unit.routines.values_mut().filter_map(|routine| routine.body.as_mut());
    for body in unit.sites.iter_mut().map(|site| &mut site.body).chain(routines) {
        ask_for_proof(body, &races.in_order);
    }
    // The host and the device may then have one copy between them.
    if options.shares_heap
        || unit.sites.iter().any(|site| matches!(site.directive.action, HostAction::RequireSharedMemory))
    {
        faults.retain(|fault| !matches!(fault.rule, Rule::StaleCopy | Rule::OutsideSection));
    }
    faults
}

fn ask_for_proof(stmts: &mut [Stmt], directives: &[Span]) {
    for stmt in stmts {
        if let StmtKind::Construct { construct, quote, .. } = &mut stmt.kind
            && let Construct::Loop(schedule) = &mut **construct
            && directives.contains(&quote.span)
        {
            schedule.independence = Independence::Unproved;
        }
        stmt.parts_mut().1.into_iter().for_each(|body| ask_for_proof(body, directives));
    }
}

/// What other files can be told of the unit's procedures.
pub fn survey(unit: &Unit, sources: &Sources, callees: &Callees) -> Survey {
    host::survey(Checker { facts: Facts { unit, routines: &summarise(unit) }, sources, is_thorough: true }, callees)
}

/// Adds the faults to the translation's own diagnostics, and leaves out those that comments silence. No comment
/// silences an error that stops the translation.
pub fn conclude(diagnostics: &mut Vec<Diagnostic>, faults: Vec<Diagnostic>, sources: &Sources) {
    let silences = silence::Silences::read(sources, diagnostics);
    diagnostics.retain(|diagnostic| diagnostic.is_error() || !silences.covers(diagnostic, sources));
    let is_refused = |fault: &Diagnostic| {
        diagnostics
            .iter()
            .any(|own| own.is_error() && own.span.zip(fault.span).is_some_and(|(own, span)| own.contains(span)))
    };
    let faults = faults.into_iter().filter(|fault| !silences.covers(fault, sources) && !is_refused(fault));
    diagnostics.extend(faults.collect_vec());
}
