//! Objects of which only some members are present. A clause on such an object acts on each of its parts.

use super::{Construct, Variable};
use crate::device::{Device, Mapping, Origin, Table};
use crate::error::{Result, Text, refuse};
use crate::flags::Flags;
use crate::span::Span;

const LARGEST_SPARE_PART: usize = 4096;

/// The parts that a clause acts on, where the variable is partly present in a room. A clause that may put data on the
/// device acts on the absent parts too.
pub(super) fn parts(table: &Table, variable: Variable, places_data: bool) -> Option<Vec<Variable>> {
    let parts = table.parts(variable.span)?.into_iter().filter(|&(_, is_present)| is_present || places_data);
    Some(parts.map(|(span, _)| Variable { span, ..variable }).collect())
}

/// The same for a clause that needs the variable to be present. One part alone is more likely a section that is too short.
pub(super) fn required_parts(table: &Table, variable: Variable) -> Option<Vec<Variable>> {
    parts(table, variable, false).filter(|parts| parts.len() > 1)
}

pub(super) fn places_data(flags: Flags) -> bool {
    !flags.intersects(Flags::PRESENT | Flags::IF_PRESENT)
}

/// Takes away the pointers that are all that is left in the room which starts at `start`.
pub(super) fn drop_lone_slots(device: &Device, table: &mut Table, start: usize) -> Result {
    let Some(room) = table.rooms.containing(Span::new(start, 0)).map(|room| room.host) else { return Ok(()) };
    let lone = table.within(room).map(|it| (it.is_slot && it.structured == 0).then_some(it.host.start));
    let lone: Vec<_> = lone.collect::<Option<_>>().unwrap_or_default();
    lone.into_iter().filter_map(|slot| table.remove(slot)).try_for_each(|block| device.release(block))
}

impl Construct {
    /// The members of `object` that this construct puts on the device keep their places in it. Objects with one `base` are
    /// elements behind that pointer, and keep their distances too.
    pub fn keep_together(&mut self, base: usize, object: Span) {
        match self.records.objects.iter_mut().find(|(known, _)| *known == base) {
            Some((_, all)) => *all = Span::between(all.start.min(object.start), all.end().max(object.end())),
            None => self.records.objects.push((base, object)),
        }
    }

    /// Refuses an element that a kernel could not reach from `base` together with one that this construct named earlier.
    pub(super) fn check_same_array(&self, table: &Table, Variable { name, span }: Variable, base: usize) -> Result {
        let origin = |span: Span| table.holding(span.start).map(|mapping| mapping.device_address(base));
        match self.records.sections.from(base).filter(|earlier| earlier.bytes > 0).and_then(origin).zip(origin(span)) {
            Some((earlier, own)) if earlier != own => refuse!(
                "`{name}` and another element of its array lie apart on the device. Put the elements there first, as one section"
            ),
            _ => Ok(()),
        }
    }

    /// Whether data at `span` would lie in a room.
    pub(super) fn has_room_for(&self, table: &mut Table, span: Span) -> bool {
        table.rooms.containing(span).is_some() || self.new_room_for(table, span).is_some()
    }

    fn new_room_for(&self, table: &mut Table, span: Span) -> Option<Span> {
        let &(_, object) = self.records.objects.iter().find(|(_, object)| object.contains(span))?;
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
        let Some((room, parts)) = table.rooms.containing(variable.span).zip(table.parts(variable.span)) else {
            return Ok(None);
        };
        let address = room.host.rebase(variable.span.start, room.device);
        self.records.extents.push((address, Span::new(room.device, room.host.bytes)));
        let is_implicit = |span: Span| table.holding(span.start).is_none_or(|it| self.creation_of(it) == Some(true));
        // Unless the kernel is known to use them, absent members must cost little and leave the host's writes alone.
        let is_needed = flags.contains(Flags::WHOLE);
        let is_wanted = |&(span, is_present): &(Span, bool)| {
            is_present || places_data(flags) && (is_needed || span.bytes <= LARGEST_SPARE_PART)
        };
        let flags_for = |span| if is_needed && is_implicit(span) { flags } else { flags - Flags::FROM };
        let wanted: Vec<_> = parts.into_iter().filter(is_wanted).map(|(span, _)| (flags_for(span), span)).collect();
        drop(table);
        for (flags, span) in wanted {
            self.map_implicitly(flags, Variable { span, ..variable }, outer)?;
        }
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
        // A clause may have led the pointer to a later element.
        let is_meant = |room: &Span| self.section_from(pointer, outer).is_none_or(|named| room.contains(named));
        let Some(span) = room.filter(|room| room.start == pointer && is_meant(room)) else { return Ok(None) };
        // Only a pointer whose target the implicit rule would copy brings the rest of its object.
        let placing = if flags.intersects(Flags::TO | Flags::FROM) { Flags::TO } else { Flags::IF_PRESENT };
        let kept = flags & (Flags::FROM | Flags::WHOLE | Flags::READ_ONLY);
        self.map_parts(device, placing | kept, Variable { name, span }, outer)
    }
}
