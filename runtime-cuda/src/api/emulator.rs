//! What emulated kernels and their launches call. `emulator/pragmalift/` declares each function.

use std::ffi::c_int;

use super::cuda_runtime::{Status, report};
use crate::backend::{self, Stream};
use crate::construct::LatestLaunch;
use crate::emulator::{self, Kernel, Meeting, Outcome, Request, access, streams};
use crate::error::{Site, Text, fail};
use crate::span::Span;

export! {
    fn pl_emulator_select() {
        backend::select_emulator();
    }

    fn pl_emulator_launch(kernel: Kernel, stream: Stream) {
        let site = LatestLaunch::take();
        report(|| {
            if !kernel.has_valid_shape() {
                return Err(Status::INVALID_CONFIGURATION);
            }
            if !kernel.has_valid_shared_memory() {
                return Err(Status::INVALID_VALUE);
            }
            Ok(streams::enqueue(stream, Box::new(move || kernel.run(site)))?)
        });
    }

    fn pl_emulator_in_kernel() -> bool {
        emulator::in_kernel()
    }

    fn pl_emulator_dynamic_shared() -> usize {
        emulator::dynamic_shared_memory()
    }

    fn pl_emulator_meet(meeting: Meeting, mask: u32, value: u64, file: Text, line: c_int) -> *const Outcome {
        emulator::meet(Request { meeting, mask, value, file, line })
    }

    fn pl_emulator_check(address: usize, bytes: usize, is_write: bool) {
        access::check(Span::new(address, bytes), if is_write { "wrote" } else { "read" });
    }

    fn pl_emulator_follow(place: usize, target: usize) {
        access::follow(place, target);
    }

    fn pl_emulator_allocated(address: usize, bytes: usize) -> usize {
        access::note_allocation(Span::new(address, bytes));
        address
    }

    fn pl_emulator_trap(file: Text, line: c_int) {
        fail(Site::Line(file, line), "a kernel failed: it stopped itself with a trap");
    }
}
