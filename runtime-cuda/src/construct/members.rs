//! Objects of which only some members are present. A clause on such an object acts on each of its parts.

use super::{Construct, Variable};
use crate::device::{Device, Mapping, Origin, Table};
use crate::error::{Result, Text};
use crate::flags::Flags;
use crate::span::Span;

/// The parts that a clause acts on, where the variable is partly present in a room. A clause that may put data on the
/// device acts on the absent parts too.
pub(super) fn parts(table: &Table, variable: Variable, places_data: bool) -> Option<Vec<Variable>> {
    let parts = table.parts(variable.span)?.into_iter().filter(|&(_, is_present)| is_present || places_data);
    Some(parts.map(|(span, _)| Variable { span, ..variable }).collect())
}

pub(super) fn places_data(flags: Flags) -> bool {
    !flags.intersects(Flags::PRESENT | Flags::IF_PRESENT)
}

impl Construct {
    /// The members of `object` that this construct puts on the device keep their places in it.
    pub fn keep_together(&mut self, object: Span) {
        self.records.objects.push(object);
    }

    /// Whether data at `span` would lie in a room.
    pub(super) fn has_room_for(&self, table: &mut Table, span: Span) -> bool {
        table.rooms.containing(span).is_some() || self.new_room_for(table, span).is_some()
    }

    fn new_room_for(&self, table: &mut Table, span: Span) -> Option<Span> {
        let object = *self.records.objects.iter().find(|object| object.contains(span))?;
        (table.overlapping(object).is_none() && !table.rooms.any_overlaps(object)).then_some(object)
    }

    /// Makes absent data present, with no count.
    pub(super) fn create(
        &mut self,
        device: &Device,
        table: &mut Table,
        Variable { name, span }: Variable,
    ) -> Result<Span> {
        device.activate()?;
        // Keeping the host's alignment keeps every member aligned when a section starts inside a structure.
        let allocate = |host: Span| {
            let block = device.allocate(host.bytes + host.start % 16, None, format_args!("`{name}`"))?;
            Ok((block.address() + host.start % 16, block))
        };
        if let Some(object) = self.new_room_for(table, span) {
            allocate(object).map(|(address, block)| table.rooms.add(object, address, block))?;
        }
        let (address, origin) = match table.rooms.admit(span) {
            Some((room, address)) => (address, Origin::Member(room)),
            None => allocate(span).map(|(address, block)| (address, Origin::Mapped(block)))?,
        };
        let mapping = Mapping::new(span, address, origin, name.to_string(), self.site.to_string());
        self.records.created.push((table.insert(mapping).serial, false));
        Ok(span)
    }

    /// The implicit rule for a variable that is partly present in a room. Gives the address that matches its start.
    pub(super) fn map_parts(
        &mut self,
        device: &Device,
        flags: Flags,
        variable: Variable,
        outer: &[Construct],
    ) -> Result<Option<usize>> {
        let table = device.table.lock();
        let Some((room, parts)) =
            table.rooms.containing(variable.span).zip(parts(&table, variable, places_data(flags)))
        else {
            return Ok(None);
        };
        let (address, extent) =
            (room.host.rebase(variable.span.start, room.device), Span::new(room.device, room.host.bytes));
        drop(table);
        self.records.extents.push((address, extent));
        parts.into_iter().try_for_each(|part| self.map_implicitly(flags, part, outer).map(drop))?;
        Ok(Some(address))
    }

    /// The same for the object that a pointer leads to.
    pub(super) fn map_parts_at(
        &mut self,
        device: &Device,
        flags: Flags,
        name: Text,
        pointer: usize,
        outer: &[Construct],
    ) -> Result<Option<usize>> {
        let room = device.table.lock().rooms.containing(Span::new(pointer, 0)).map(|room| room.host);
        let Some(span) = room.filter(|room| room.start == pointer) else { return Ok(None) };
        self.map_parts(device, flags, Variable { name, span }, outer)
    }
}
