//! `missing-reduction`: iterations only accumulate into one place, and no clause says so.

use itertools::Itertools;

use super::Meeting;
use crate::check::sample::{Certainty, Event};
use crate::ir::ReductionOperator;
use crate::report::{Diagnostic, Rule};
use crate::source::Language;

pub(super) fn check(meeting: &Meeting) -> Option<Diagnostic> {
    let is_fortran = meeting.checker.facts.unit.language == Language::Fortran;
    let symbols = meeting.events().map(|event| symbol(event.operator()?, is_fortran));
    let symbol = symbols.into_iter().all_equal_value().ok()??;
    let pair =
        meeting.pair(|visit| visit.writes().collect_vec(), |visit| visit.writes().collect_vec(), Certainty::OnData)?;
    let target = meeting.checker.quoted(pair.first);
    // OpenACC's compilers, and this one, find a scalar's reduction for themselves.
    let is_found = meeting.is_scalar()
        && !meeting.parallel.schedule.shares_scalars
        && (pair.first.around.call.is_none() || !meeting.is_listed());
    let message = match pair.first.subscripts.iter().flatten().any(|subscript| subscript.is_binned) {
        true => format!(
            "iterations of {} whose data pick the same `{target}` accumulate into it at once",
            meeting.loop_name()
        ),
        false => format!("{} accumulates into `{target}` with no reduction clause", meeting.loop_name()),
    };
    let fault =
        Diagnostic::fault(Rule::MissingReduction, meeting.is_certain(&pair) && !is_found, pair.first.span(), message);
    Some(pair.first.traced(fault).with_help(help(meeting, pair.first, symbol)))
}

fn help(meeting: &Meeting, event: &Event, symbol: &str) -> String {
    let clause = if meeting.parallel.is_do_concurrent() { "reduce" } else { "reduction" };
    match meeting.is_scalar() && (event.around.call.is_none() || event.is_indirect()) {
        true => format!("add `{clause}({symbol}:{})` to it", meeting.name()),
        false => format!(
            "accumulate into a scalar under `{clause}({symbol}:...)`, make the update of `{}` atomic, or make the loop sequential",
            meeting.checker.quoted(event)
        ),
    }
}

fn symbol(operator: &ReductionOperator, is_fortran: bool) -> Option<&'static str> {
    let (c, fortran) = match operator {
        ReductionOperator::Sum => ("+", "+"),
        ReductionOperator::Product => ("*", "*"),
        ReductionOperator::Max => ("max", "max"),
        ReductionOperator::Min => ("min", "min"),
        ReductionOperator::BitAnd => ("&", "iand"),
        ReductionOperator::BitOr => ("|", "ior"),
        ReductionOperator::BitXor => ("^", "ieor"),
        ReductionOperator::And => ("&&", ".and."),
        ReductionOperator::Or => ("||", ".or."),
        _ => return None,
    };
    Some(if is_fortran { fortran } else { c })
}
