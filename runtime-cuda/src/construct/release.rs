//! The end of data clauses: when counts drop, and data is copied out and freed.

use super::members::drop_lone_slots;
use super::{Construct, Variable, held};
use crate::device::{Device, Mapping, Origin, Table};
use crate::error::Result;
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
    /// All counts drop before anything is copied, so that data which this construct frees obeys each of its clauses.
    pub(super) fn release_holds(&mut self) -> Result {
        let Some(device) = self.device.flatten().filter(|_| !self.records.holds.is_empty()) else { return Ok(()) };
        let mut holds = std::mem::take(&mut self.records.holds);
        let table = &mut *device.table.lock();
        let mut has_work = false;
        for hold in &holds {
            if let Some(mapping) = hold.mapping(table) {
                if self.queue.is_task() {
                    self.note_use(mapping)?;
                }
                self.drop_count(hold, mapping);
                has_work |= hold.ends_in_work(mapping);
            }
        }
        if has_work {
            // A device that has gone takes this data with it.
            self.downloaded.update(|loses| loses || holds.iter().any(|hold| hold.flags.contains(Flags::FROM)));
            // Memory that a pending kernel may use could not be taken again, so a loop would keep allocating more.
            held::settle()?;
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
        self.before_freeing(mapping)?;
        let is_own = self.creation_of(mapping).is_some() && mapping.has_one_thread();
        let is_dead = hold.flags.contains(Flags::UNCHANGED) && is_own;
        if hold.flags.contains(Flags::FROM) && !is_dead {
            self.download(device, hold.variable, mapping)
        } else {
            Ok(())
        }
    }
}

fn free_if_unused(device: &Device, hold: &Hold, table: &mut Table) -> Result {
    let Some(mapping) = hold.mapping(table).filter(|mapping| mapping.is_unused()) else { return Ok(()) };
    let (start, room) = (mapping.host.start, if let Origin::Member(room) = mapping.origin { Some(room) } else { None });
    table.remove(start).map_or(Ok(()), |block| device.release(block))?;
    room.map_or(Ok(()), |room| drop_lone_slots(device, table, room))
}
