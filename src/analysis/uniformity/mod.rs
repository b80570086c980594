//! Finds barriers under conditions that differ among the threads that must all reach them.

mod flow;
mod hand_written;
mod memory;
mod solver;
mod state;
mod values;

use itertools::Itertools;

use crate::ir::{Group, Home, Stmt, Unit, VariableId};
use crate::report::{Diagnostic, Rule};
pub use hand_written::{Reading, WARP_SIZE};
use solver::Analysis;
pub use solver::Finding;

/// The widest group whose threads are known to agree on a value; `None` where each thread may have its own.
type Agreement = Option<Group>;

const UNIFORM: Agreement = Some(Group::Block);

/// Checks a generated kernel, whose parameters are `uniform`. Every finding is an error.
pub fn check(unit: &Unit, body: &[Stmt], uniform: &[VariableId]) -> Vec<Diagnostic> {
    let findings = Analysis::new(unit).kernel(body, uniform);
    report(findings, |_| false)
}

/// Follows the CUDA functions that the user wrote, and what they call. A `__device__` function is also followed by
/// itself, with arguments that all threads agree on, since its callers may be in other files.
pub fn in_hand_written(unit: &Unit, reading: Reading) -> Vec<Finding> {
    let mut analysis = Analysis { reading, ..Analysis::new(unit) };
    let written = unit.routines.values().filter(|routine| matches!(routine.home, Home::HandWritten { .. }));
    // What a lambda captures is known only where it is called.
    let written = written.filter(|routine| routine.name != "operator()");
    written.flat_map(|own| analysis.kernel(own.body.as_deref().unwrap_or_default(), &own.parameters)).collect()
}

/// One diagnostic for each condition, with all the barriers that it governs.
pub fn report(mut findings: Vec<Finding>, tolerated: impl Fn(&Finding) -> bool) -> Vec<Diagnostic> {
    findings.sort_by_key(|finding| (finding.condition, finding.returned, finding.barrier.span));
    findings.dedup();
    let by_condition = findings.chunk_by(|a, b| (a.condition, a.returned) == (b.condition, b.returned));
    by_condition
        .map(|findings| {
            let diagnostic = describe(&findings[0], tolerated(&findings[0]));
            let others = findings.iter().map(|finding| finding.barrier.span).dedup().skip(1);
            others.fold(diagnostic, |diagnostic, span| diagnostic.with_label(span, "the same holds for this barrier"))
        })
        .collect()
}

fn describe(finding: &Finding, tolerated: bool) -> Diagnostic {
    let group = match finding.barrier.group {
        Group::Warp => "warp",
        Group::Lanes => "worker",
        Group::Block => "block",
    };
    let subject = if finding.barrier.called { "the barrier in this call" } else { "this barrier" };
    let (message, help) = if finding.returned {
        (
            format!("some threads of a {group} may return before {subject}"),
            "keep the work under the condition instead of returning, so that every thread reaches the barrier",
        )
    } else {
        (
            format!("only some threads of a {group} may reach {subject}"),
            "move the barrier out of the conditional code, so that every thread reaches the same one",
        )
    };
    let diagnostic = Diagnostic::fault(Rule::DivergentBarrier, !tolerated, finding.barrier.span, message);
    diagnostic.with_label(finding.condition, format!("this condition differs within a {group}")).with_help(help)
}
