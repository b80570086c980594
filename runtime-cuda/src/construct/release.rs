//! The end of data clauses: when counts drop, and data is copied out and freed.

use std::sync::Once;

use super::{Construct, Variable};
use crate::backend;
use crate::device::{Device, Mapping, QueueName, Table};
use crate::error::{Result, print_line};
use crate::flags::Flags;

/// A count that the construct's end gives up.
pub(super) struct Hold {
    pub variable: Variable,
    pub flags: Flags,
    pub serial: u64,
    pub structured: bool,
}

impl Hold {
    /// `None` once the data has been deleted.
    fn mapping<'t>(&self, table: &'t mut Table) -> Option<&'t mut Mapping> {
        table.overlapping(self.variable.span).filter(|mapping| mapping.serial == self.serial)
    }

    fn ends_in_work(&self, mapping: &Mapping) -> bool {
        mapping.is_unused() || self.flags.contains(Flags::ALWAYS)
    }
}

impl Construct {
    /// Notes that a kernel of this construct is about to use `mapping`.
    pub(super) fn note_use(&self, mapping: &Mapping) -> Result {
        if let (QueueName::Numbered(_), Some(device)) = (self.queue, self.device.flatten()) {
            device.activate()?;
            mapping.note_use(device.queues.get(self.queue)?);
        }
        Ok(())
    }

    /// All counts drop before anything is copied, so that data which this construct frees obeys each of its clauses.
    pub(super) fn release_holds(&mut self) -> Result {
        let Some(device) = self.device.flatten().filter(|_| !self.records.holds.is_empty()) else { return Ok(()) };
        let mut holds = std::mem::take(&mut self.records.holds);
        let table = &mut *device.table.lock();
        let mut has_work = false;
        for hold in &holds {
            if let Some(mapping) = hold.mapping(table) {
                self.drop_count(hold, mapping);
                has_work |= hold.ends_in_work(mapping);
            }
        }
        if has_work {
            device.activate()?;
            holds.iter().try_for_each(|hold| self.copy_out(device, hold, table))?;
            holds.iter().try_for_each(|hold| free_if_unused(device, hold, table))?;
        }
        holds.clear();
        self.records.holds = holds;
        Ok(())
    }

    fn drop_count(&mut self, hold: &Hold, mapping: &mut Mapping) {
        let one_count = hold.flags.contains(Flags::ONE_COUNT);
        if hold.structured {
            let count = if mapping.structured > 0 { &mut mapping.structured } else { &mut mapping.dynamic };
            *count = count.saturating_sub(1);
        } else if hold.flags.contains(Flags::FINALIZE) {
            mapping.dynamic = 0;
            mapping.structured = if one_count { 0 } else { mapping.structured };
        } else if !one_count || self.records.counted.insert(mapping.serial) {
            let count = if one_count && mapping.dynamic == 0 { &mut mapping.structured } else { &mut mapping.dynamic };
            *count = count.saturating_sub(1);
        }
    }

    fn copy_out(&self, device: &'static Device, hold: &Hold, table: &mut Table) -> Result {
        let Some(mapping) = hold.mapping(table).filter(|mapping| hold.ends_in_work(mapping)) else { return Ok(()) };
        // Programs often leave this wait out and rely on their kernels being short. Waiting costs a valid program nothing.
        if mapping.is_unused() && !matches!(self.queue, QueueName::Numbered(_)) && mapping.await_users()? {
            self.warn_of_missing_wait(hold.variable);
        }
        if hold.flags.contains(Flags::FROM) { self.download(device, hold.variable, mapping) } else { Ok(()) }
    }

    /// Only the emulator is sure to find the work unfinished, so only it warns.
    fn warn_of_missing_wait(&self, Variable { name, .. }: Variable) {
        static WARNING: Once = Once::new();
        let advice = "Add a wait before this, as other OpenACC compilers need one";
        if backend::is_emulated() {
            WARNING.call_once(|| {
                print_line(format_args!("{}: warning: `{name}` is freed while a queue uses it. {advice}", self.site));
            });
        }
    }
}

fn free_if_unused(device: &Device, hold: &Hold, table: &mut Table) -> Result {
    let unused = hold.mapping(table).filter(|mapping| mapping.is_unused()).map(|mapping| mapping.host.start);
    unused.and_then(|start| table.remove(start)).map_or(Ok(()), |block| device.release(block))
}
