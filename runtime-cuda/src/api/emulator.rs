//! What emulated kernels and their launches call. `emulator/pragmalift/` declares each function.

use std::ffi::c_int;

use super::cuda_runtime::{Status, report};
use crate::backend::{self, Stream};
use crate::emulator::{self, Kernel, Meeting, Outcome, Request, streams};
use crate::error::{Site, Text, fail};

export! {
    fn pl_emulator_select() {
        backend::select_emulator();
    }

    fn pl_emulator_launch(kernel: Kernel, stream: Stream) {
        report(|| {
            if !kernel.has_valid_shape() {
                return Err(Status::INVALID_CONFIGURATION);
            }
            if !kernel.has_valid_shared_memory() {
                return Err(Status::INVALID_VALUE);
            }
            Ok(streams::enqueue(stream, Box::new(|| kernel.run()))?)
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

    fn pl_emulator_trap(file: Text, line: c_int) {
        fail(Site::Line(file, line), "a kernel failed: it stopped itself with a trap");
    }
}
