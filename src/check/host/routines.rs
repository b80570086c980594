//! OpenACC's routines that wait, or that move data as a directive would.

use super::Tracer;
use super::directives::Operation;
use super::part::{Extent, Part};
use super::pending_work;
use super::state::{Queue, State, Work};
use crate::analysis::Affine;
use crate::ir::{HostArgument, Mapping};
use crate::source::Span;

enum Action {
    Ask,
    Wait,
    WaitForAll,
    Update(Work),
    Enter,
    Exit { copies: bool },
}

/// With whether its last argument is the queue that does the work.
fn action_of(name: &str) -> Option<(Action, bool)> {
    let name = name.strip_prefix("acc_")?;
    let (name, is_async) = name.strip_suffix("_async").map_or((name, false), |name| (name, true));
    let action = match name.strip_suffix("_finalize").unwrap_or(name) {
        "is_present" | "get_device_type" | "get_device_num" | "get_default" | "get_property" => Action::Ask,
        "wait" | "async_wait" | "async_test" => Action::Wait,
        "wait_all" | "async_wait_all" | "async_test_all" => Action::WaitForAll,
        "update_device" => Action::Update(Work::ToDevice),
        "update_self" => Action::Update(Work::ToHost),
        "copyin" | "pcopyin" | "present_or_copyin" | "create" | "pcreate" | "present_or_create" => Action::Enter,
        "copyout" => Action::Exit { copies: true },
        "delete" => Action::Exit { copies: false },
        _ => return None,
    };
    Some((action, is_async))
}

impl<'a> Tracer<'a> {
    /// `None` for any other routine.
    pub(super) fn call_runtime(
        &mut self,
        state: &mut State<'a>,
        name: &str,
        arguments: &[HostArgument],
        span: Span,
    ) -> Option<()> {
        let (action, is_async) = action_of(name)?;
        let queue = arguments.last().filter(|_| is_async).map(HostArgument::expr);
        let queue = queue.and_then(|number| self.numbered_queue(state, number, &self.checker.text(number.span)));
        let operation = Operation { directive: span, queue, span };
        match action {
            Action::Ask => {}
            Action::WaitForAll => pending_work::end(state, |_| true),
            Action::Wait => {
                let awaited = Queue::Numbered(self.value(state, arguments.first()?.expr()));
                pending_work::end(state, |queue| awaited.may_be(queue));
            }
            Action::Update(work) => self.move_data(state, &operation, work, arguments.first()?)?,
            Action::Enter => {
                let whole = self.whole_of(state, arguments.first()?)?;
                state.forget(|other| other.is_related(&whole));
                state.add_hold(whole, span, Mapping::default());
            }
            Action::Exit { copies } => {
                let whole = self.whole_of(state, arguments.first()?)?;
                let holds = state.holds.iter().filter(|hold| hold.part.is_related(&whole));
                let is_last = holds.map(|hold| if hold.is_structured { 2 } else { 1 }).sum::<usize>() < 2;
                if copies && is_last {
                    self.move_data(state, &operation, Work::ToHost, arguments.first()?)?;
                }
                state.clear(&whole, |note| !note.is_pending());
                state.holds.retain(|hold| hold.is_structured || !hold.part.is_related(&whole));
            }
        }
        Some(())
    }

    fn whole_of(&mut self, state: &State, argument: &HostArgument) -> Option<Part> {
        Some(Part { extents: Vec::new(), ..self.part(state, argument.place()?)? })
    }

    /// A length in bytes is not followed: all of the data may be moved, and its first element surely is.
    fn move_data(
        &mut self,
        state: &mut State<'a>,
        operation: &Operation,
        work: Work,
        argument: &HostArgument,
    ) -> Option<()> {
        let (place, whole) = (argument.place()?, self.whole_of(state, argument)?);
        let mut first = self.part(state, place)?;
        if matches!(argument, HostArgument::Data(_)) && !self.checker.is_fortran() {
            first.extents.push(Extent::between(Affine::constant(0), Affine::constant(0)));
        }
        state.clear(&whole, |note| !note.is_pending());
        self.transfer(state, operation, work, &first, &self.checker.text(place.span));
        Some(())
    }
}
