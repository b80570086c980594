//! Waits at the two ends of data's life on the device.
//!
//! OpenACC leaves them to the program, but many programs rely on their transfers and kernels being short instead. A
//! program that has waited loses nothing here.

use std::sync::Once;

use super::Construct;
use crate::backend;
use crate::device::Mapping;
use crate::error::{Result, print_line};

impl Construct {
    /// Comes before a kernel of this construct that uses `mapping`.
    pub(super) fn before_using(&self, mapping: &Mapping) -> Result {
        let Some(device) = self.device.flatten() else { return Ok(()) };
        if self.is_asynchronous() {
            device.activate()?;
            mapping.note_use(device.queues.get(self.queue)?);
            return Ok(());
        }
        // A program that has the stream may only want the address, for a library call that it puts behind the copy.
        if let Some(arrival) = mapping.arrival.take().filter(|arrival| !arrival.queue.is_exposed()) {
            device.activate()?;
            self.warn_if(arrival.catch_up()?, mapping, "is used before its queue has copied it in");
        }
        Ok(())
    }

    /// Comes before the last copy out of `mapping`, if no count holds it.
    pub(super) fn before_freeing(&self, mapping: &Mapping) -> Result {
        if mapping.is_unused() && !self.is_asynchronous() {
            self.warn_if(mapping.await_users()?, mapping, "is freed while a queue uses it");
        }
        Ok(())
    }

    /// Comes before a pointer in `mapping` gets its host value back.
    pub(super) fn before_detaching(&self, mapping: &Mapping) -> Result {
        if !self.is_asynchronous() {
            self.warn_if(mapping.await_users()?, mapping, "has a pointer detached while a queue uses it");
        }
        Ok(())
    }

    /// Only the emulator is sure to find the work unfinished, so only it warns.
    fn warn_if(&self, had_to_wait: bool, Mapping { name, .. }: &Mapping, fault: &str) {
        static WARNING: Once = Once::new();
        if had_to_wait && backend::is_emulated() {
            let advice = "Add a wait before this, as OpenACC requires";
            WARNING.call_once(|| print_line(format_args!("{}: warning: `{name}` {fault}. {advice}", self.site)));
        }
    }
}
