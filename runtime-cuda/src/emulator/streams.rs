//! Emulated streams. Work runs only when the host waits for it, on the thread that waits, one piece at a time.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::LazyLock;

use parking_lot::ReentrantMutex;

use super::active_device;
use crate::backend::{Stream, Work};
use crate::error::{Error, Result, has_failed};
use crate::settings::SETTINGS;

/// A real queue is finite too, and this bounds the memory of a program that never waits.
const LONGEST_BACKLOG: usize = 1 << 16;
/// Smaller handles are CUDA's names for the default stream.
const FIRST_HANDLE: usize = 3;
const POSITION_BITS: u32 = 40;

/// The moment when a stream has run its first `position` steps.
#[derive(Clone, Copy)]
pub struct Point {
    lane: usize,
    position: usize,
}

impl Point {
    pub fn to_bits(self) -> usize {
        self.lane << POSITION_BITS | self.position
    }

    pub fn from_bits(bits: usize) -> Self {
        Point { lane: bits >> POSITION_BITS, position: bits & ((1 << POSITION_BITS) - 1) }
    }
}

enum Step {
    Run(Work),
    Follow(Point),
}

#[derive(Default)]
struct Lane {
    device: usize,
    /// The lanes that are implicitly ordered with this one: a default stream and its device's blocking streams.
    partners: Vec<usize>,
    steps: VecDeque<Step>,
    started: usize,
    was_polled: bool,
}

/// Each device's default stream comes first. The lock is held while work runs, and that work may use streams itself.
static LANES: LazyLock<ReentrantMutex<RefCell<Vec<Lane>>>> = LazyLock::new(|| {
    let defaults = (0..SETTINGS.emulated_devices.max(1)).map(|device| Lane { device, ..Lane::default() });
    ReentrantMutex::new(RefCell::new(defaults.collect()))
});

fn with_lanes<T>(action: impl FnOnce(&mut Vec<Lane>) -> T) -> T {
    action(&mut LANES.lock().borrow_mut())
}

fn end(lanes: &[Lane], lane: usize) -> Point {
    Point { lane, position: lanes[lane].started + lanes[lane].steps.len() }
}

/// Adds the waits that CUDA implies for the stream's next step, and then `step`.
fn push(stream: Stream, step: Option<Step>) -> Result<Point> {
    let (point, backlog) = with_lanes(|lanes| {
        let lane = stream.0.checked_sub(FIRST_HANDLE).unwrap_or_else(active_device);
        let Some(Lane { partners, .. }) = lanes.get(lane) else {
            return Err(Error::Driver(format!("{:#x} is not a stream", stream.0)));
        };
        let busy = partners.iter().filter(|&&partner| !lanes[partner].steps.is_empty());
        let implied: Vec<_> = busy.map(|&partner| Step::Follow(end(lanes, partner))).collect();
        lanes[lane].steps.extend(implied.into_iter().chain(step));
        Ok((end(lanes, lane), lanes[lane].steps.len()))
    })?;
    if backlog > LONGEST_BACKLOG {
        run_to(point);
    }
    Ok(point)
}

/// A stream of the active device. A blocking one is ordered with the default stream.
pub fn create(is_blocking: bool) -> Stream {
    with_lanes(|lanes| {
        let (device, lane) = (active_device(), lanes.len());
        lanes.push(Lane { device, partners: Vec::from_iter(is_blocking.then_some(device)), ..Lane::default() });
        lanes[device].partners.extend(is_blocking.then_some(lane));
        Stream(FIRST_HANDLE + lane)
    })
}

pub fn enqueue(stream: Stream, work: Work) -> Result {
    push(stream, Some(Step::Run(work))).map(drop)
}

pub fn follow(stream: Stream, point: Point) -> Result {
    push(stream, Some(Step::Follow(point))).map(drop)
}

pub fn end_of(stream: Stream) -> Result<Point> {
    push(stream, None)
}

/// Whether `point` has passed. The first time the answer is no; then the work runs, so that a polling loop ends.
pub fn poll(point: Point) -> bool {
    let is_due = with_lanes(|lanes| {
        let lane = &mut lanes[point.lane];
        lane.started >= point.position || std::mem::replace(&mut lane.was_polled, true)
    });
    if is_due {
        run_to(point);
    }
    is_due
}

pub fn run_to(point: Point) {
    let lanes = LANES.lock();
    let mut goals = vec![point];
    while let Some(goal) = goals.last().filter(|_| !has_failed()) {
        let step = {
            let lane = &mut lanes.borrow_mut()[goal.lane];
            let step = if lane.started < goal.position { lane.steps.pop_front() } else { None };
            lane.started += usize::from(step.is_some());
            lane.was_polled &= step.is_none();
            step
        };
        match step {
            Some(Step::Run(work)) => work(),
            Some(Step::Follow(point)) => goals.push(point),
            None => _ = goals.pop(),
        }
    }
}

/// Finishes the work of one device, or of all. Later streams go first, which shows up a missing wait between queues.
pub fn run_all(device: Option<usize>) {
    let ends: Vec<_> = with_lanes(|lanes| {
        let chosen = (0..lanes.len()).filter(|&lane| device.is_none_or(|device| lanes[lane].device == device));
        chosen.map(|lane| end(lanes, lane)).collect()
    });
    ends.into_iter().rev().for_each(run_to);
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::{Sender, channel};

    use super::*;

    fn send(stream: Stream, log: &Sender<i32>, value: i32) {
        let log = log.clone();
        enqueue(stream, Box::new(move || log.send(value).unwrap())).unwrap();
    }

    #[test]
    fn only_the_awaited_work_runs() {
        let _other_tests_wait = LANES.lock();
        let (first, second, (log, seen)) = (create(false), create(false), channel());
        send(first, &log, 1);
        follow(second, end_of(first).unwrap()).unwrap();
        send(first, &log, 2);
        send(second, &log, 3);
        assert_eq!(seen.try_iter().count(), 0);
        run_to(end_of(second).unwrap());
        assert_eq!(seen.try_iter().collect::<Vec<_>>(), [1, 3]);
        run_to(end_of(first).unwrap());
    }

    #[test]
    fn polling_ends() {
        let _other_tests_wait = LANES.lock();
        let (stream, (log, seen)) = (create(false), channel());
        send(stream, &log, 1);
        assert!(!poll(end_of(stream).unwrap()));
        assert!(poll(end_of(stream).unwrap()));
        assert_eq!(seen.try_recv(), Ok(1));
    }

    #[test]
    fn an_unknown_handle_is_an_error() {
        assert!(end_of(Stream(usize::MAX)).is_err());
    }
}
