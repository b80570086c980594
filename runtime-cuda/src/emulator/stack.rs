//! Stacks for the coroutines of GPU threads, kept from one kernel to the next.

use corosensei::stack::DefaultStack;
use parking_lot::Mutex;

use crate::error::fail;

/// A GPU thread may have 512 KiB of local memory. Pages that are never touched cost nothing.
pub const STACK_BYTES: usize = 640 << 10;

pub struct Stacks(Vec<DefaultStack>);

// SAFETY: a stack that no coroutine runs on is only mapped memory.
unsafe impl Send for Stacks {}

/// Locked for as long as a kernel runs.
pub static STACKS: Mutex<Stacks> = Mutex::new(Stacks(Vec::new()));

impl Stacks {
    pub fn take(&mut self) -> DefaultStack {
        let stack = self.0.pop().map_or_else(|| DefaultStack::new(STACK_BYTES), Ok);
        stack.unwrap_or_else(|error| fail("pragmalift", format_args!("no stack for an emulated thread: {error}")))
    }

    pub fn give(&mut self, stack: DefaultStack) {
        self.0.push(stack);
    }
}
