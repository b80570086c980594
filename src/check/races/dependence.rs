//! `loop-dependence`: one iteration reads what another writes.

use itertools::Itertools;

use super::{Meeting, Pair};
use crate::analysis::Use;
use crate::check::sample::{Certainty, Event};
use crate::ir::Type;
use crate::report::{Diagnostic, Rule};

pub(super) fn check(meeting: &Meeting) -> Option<Diagnostic> {
    // A mask may keep an array's reads and writes apart, but every iteration has the same scalar.
    let tolerated = if meeting.is_scalar() { Certainty::OnData } else { Certainty::Sure };
    let is_telling = |event: &&Event| event.around.certainty < Certainty::OnData || event.access.usage == Use::Update;
    let pair = meeting.pair(
        |visit| visit.exposed().filter(|event| event.is_exact()).filter(is_telling).collect_vec(),
        |visit| visit.writes().collect_vec(),
        tolerated,
    )?;
    if pair.first.access.place == pair.second.access.place && !meeting.takes_varying_values() {
        return None;
    }
    let [read, written] = [pair.first, pair.second].map(|event| meeting.checker.quoted(event));
    let message = match meeting.is_scalar() {
        true => format!("`{read}` carries a value from one iteration of {} to the next", meeting.loop_name()),
        false if pair.first.is_indirect() && read == written => {
            format!("one iteration of {} reads an element of `{read}` that another writes", meeting.loop_name())
        }
        false => {
            format!("one iteration of {} reads `{read}`, which another writes as `{written}`", meeting.loop_name())
        }
    };
    // A copy of a whole record may use only members that no iteration changes.
    let is_record =
        pair.first.access.place.is_some_and(|place| matches!(place.ty.plain(), Type::Record(_) | Type::Class));
    let fault =
        Diagnostic::fault(Rule::LoopDependence, meeting.is_certain(&pair) && !is_record, pair.first.span(), message);
    let fault = pair.first.traced(fault).with_label(pair.second.span(), example(meeting, &pair));
    let help = match meeting.is_scalar() {
        true => "work it out from the index in each iteration, or make the loop sequential",
        false => "write to a second array, or make the loop sequential",
    };
    Some(fault.with_help(help))
}

fn example(meeting: &Meeting, pair: &Pair) -> String {
    let index = meeting.checker.name(meeting.parallel.counted.index);
    match pair.turns.map(|turn| turn.index?.as_constant()) {
        [Some(reader), Some(writer)] => format!("written when {index} = {writer}, and read when {index} = {reader}"),
        _ => "written here".to_owned(),
    }
}
