//! `shared-write`: iterations write different values to one scalar or element, as they do to a temporary that is not
//! private.

use itertools::Itertools;

use super::Meeting;
use crate::analysis::Use;
use crate::check::sample::Certainty;
use crate::report::{Diagnostic, Rule};

pub(super) fn check(meeting: &Meeting) -> Option<Diagnostic> {
    let parallel = meeting.parallel;
    let is_copied = meeting.is_copied_unasked() || parallel.is_for_gangs && meeting.comes_by_value();
    if meeting.is_scalar() && is_copied {
        return None;
    }
    // Where only some iterations write, and none reads, the data may see to it that just one does.
    let is_read = meeting.events().any(|event| event.access.usage != Use::Write);
    let tolerated =
        if is_read && (meeting.is_scalar() || meeting.is_common) { Certainty::OnData } else { Certainty::Sure };
    let pair = meeting
        .pair(|visit| visit.writes().collect_vec(), |visit| visit.writes().collect_vec(), tolerated)
        .filter(|_| meeting.takes_varying_values())?;
    let (name, target) = (meeting.name(), meeting.checker.quoted(pair.first));
    let other = meeting.checker.quoted(pair.second);
    let message = match target == other {
        true => format!("different iterations of {} write the same `{target}`", meeting.loop_name()),
        false => {
            format!("one iteration of {} writes `{target}`, which another writes as `{other}`", meeting.loop_name())
        }
    };
    let help = match (is_read, parallel.is_do_concurrent()) {
        _ if pair.first.around.call.is_some() && !pair.first.is_indirect() => {
            format!("make `{name}` a local of the routine, or an argument")
        }
        (true, true) => format!("add `local({name})` to the loop"),
        (true, false) => format!("add `private({name})` to the loop's directive"),
        (false, _) => "give each iteration an element of its own, or make the loop sequential".to_owned(),
    };
    // Fortran lets each iteration of `do concurrent` set a variable and then use it.
    // Compilers keep a scalar that comes by value in a register, and this one makes it private.
    let is_forgiven = is_read && parallel.is_do_concurrent() || meeting.comes_by_value();
    let is_certain = meeting.is_certain(&pair) && !is_forgiven;
    let fault = Diagnostic::fault(Rule::SharedWrite, is_certain, pair.first.span(), message);
    Some(pair.first.traced(fault).with_help(help))
}
