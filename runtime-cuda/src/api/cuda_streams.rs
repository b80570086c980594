//! The CUDA runtime API's streams and events, for hand-written CUDA in the emulator.

use std::ffi::c_uint;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::cuda_runtime::{Status, answer, report};
use crate::backend::{Backend, Stream};
use crate::emulator::Emulator;
use crate::emulator::streams::{self, Point};

const NON_BLOCKING: c_uint = 1;

/// What a `cudaEvent_t` points to: its latest recording, and the time at which the stream got there.
#[derive(Default)]
pub struct Event(Option<(Point, Arc<OnceLock<Instant>>)>);

fn point_of(event: Option<&Event>) -> Result<Option<Point>, Status> {
    Ok(event.ok_or(Status::INVALID_HANDLE)?.0.as_ref().map(|(point, _)| *point))
}

fn time_of(event: Option<&Event>) -> Result<Instant, Status> {
    let (_, time) = event.and_then(|event| event.0.as_ref()).ok_or(Status::INVALID_HANDLE)?;
    time.get().copied().ok_or(Status::NOT_READY)
}

fn readiness(is_done: bool) -> Result<(), Status> {
    if is_done { Ok(()) } else { Err(Status::NOT_READY) }
}

export! {
    fn pl_cuda_stream_create(stream: Option<&mut Stream>) -> Status {
        pl_cuda_stream_create_with_flags(stream, 0)
    }

    fn pl_cuda_stream_create_with_flags(stream: Option<&mut Stream>, flags: c_uint) -> Status {
        answer(stream, || Ok(streams::create(flags & NON_BLOCKING == 0)))
    }

    fn pl_cuda_stream_synchronize(stream: Stream) -> Status {
        report(|| Ok(Emulator.synchronize(stream)?))
    }

    fn pl_cuda_stream_query(stream: Stream) -> Status {
        report(|| readiness(Emulator.is_done(stream)?))
    }

    fn pl_cuda_stream_wait_event(stream: Stream, event: Option<&Event>) -> Status {
        report(|| Ok(point_of(event)?.map_or(Ok(()), |point| streams::follow(stream, point))?))
    }

    fn pl_cuda_launch_host_func(stream: Stream, function: extern "C" fn(usize), data: usize) -> Status {
        report(|| Ok(streams::enqueue(stream, Box::new(move || function(data)))?))
    }

    fn pl_cuda_event_create(event: Option<&mut *mut Event>) -> Status {
        answer(event, || Ok(Box::into_raw(Box::default())))
    }

    fn pl_cuda_event_destroy(event: Option<Box<Event>>) -> Status {
        report(|| event.map(drop).ok_or(Status::INVALID_HANDLE))
    }

    fn pl_cuda_event_record(event: Option<&mut Event>, stream: Stream) -> Status {
        answer(event, || {
            let time = Arc::new(OnceLock::new());
            let shared = Arc::clone(&time);
            streams::enqueue(stream, Box::new(move || _ = shared.set(Instant::now())))?;
            Ok(Event(Some((streams::end_of(stream)?, time))))
        })
    }

    fn pl_cuda_event_synchronize(event: Option<&Event>) -> Status {
        report(|| point_of(event).map(|point| point.into_iter().for_each(streams::run_to)))
    }

    fn pl_cuda_event_query(event: Option<&Event>) -> Status {
        report(|| readiness(point_of(event)?.is_none_or(streams::poll)))
    }

    fn pl_cuda_event_elapsed_time(elapsed: Option<&mut f32>, start: Option<&Event>, stop: Option<&Event>) -> Status {
        answer(elapsed, || Ok(time_of(stop)?.duration_since(time_of(start)?).as_secs_f32() * 1000.0))
    }
}
