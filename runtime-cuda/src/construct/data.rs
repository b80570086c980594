//! Data clauses: when data is created, counted and copied in.

use super::Construct;
use super::members::{parts, places_data, required_parts};
use super::release::Hold;
use crate::device::{Channel, Device, Listing, Mapping, Table};
use crate::emulator::fault;
use crate::error::{Error, Result, Text, refuse};
use crate::flags::Flags;
use crate::selection;
use crate::span::Span;
use crate::{absent, backend};

/// Host bytes, under the name that the user gave them.
#[derive(Clone, Copy)]
pub struct Variable {
    pub name: Text,
    pub span: Span,
}

impl Variable {
    pub fn new(name: Text, first: usize, bytes: usize) -> Self {
        Variable { name, span: Span::new(first, bytes) }
    }

    pub(super) fn absent(self, device: &Device) -> Error {
        let Variable { name, span } = self;
        let place = if span.bytes > 0 { format!("{} bytes at", span.bytes) } else { "pointing to".into() };
        let message = format!(
            "`{name}` is not present on device {} ({place} {:#x}). Put it there first, with a data construct or an enter \
             data directive",
            device.number, span.start
        );
        Error::Data(message, Listing { device: device.number, near: Some(span.start) })
    }

    fn partly_present(self, device: &Device, mapping: &Mapping) -> Error {
        let Variable { name, span } = self;
        let message = format!(
            "`{name}` is only partly present: its {} bytes at {:#x} overlap the {} bytes at {:#x} that {} mapped as \
             `{}`. Map the whole of it first, or name a section inside that one",
            span.bytes, span.start, mapping.host.bytes, mapping.host.start, mapping.site, mapping.name
        );
        Error::Data(message, Listing { device: device.number, near: Some(span.start) })
    }

    /// A kernel reaches all of a variable from one address.
    fn check_in_one_place(self, device: &Device, table: &Table) -> Result {
        let is_whole = table.holding(self.span.start).is_some_and(|mapping| mapping.host.contains(self.span));
        let mut parts = (!is_whole).then(|| table.within(self.span)).into_iter().flatten();
        let Some(origin) = parts.next().map(|first| first.device_address(self.span.start)) else { return Ok(()) };
        let apart = parts.find(|part| part.device_address(self.span.start) != origin);
        apart.map_or(Ok(()), |part| Err(self.partly_present(device, part)))
    }

    /// The mapping that holds all of this variable, or `None` where `flags` allow it to be absent.
    pub(super) fn find<'t>(
        self,
        flags: Flags,
        device: &Device,
        table: &'t mut Table,
    ) -> Result<Option<&'t mut Mapping>> {
        if self.span.bytes > isize::MAX as usize {
            refuse!("`{}` has a negative length: {} bytes", self.name, self.span.bytes as isize);
        }
        match table.overlapping(self.span) {
            Some(mapping) if mapping.host.contains(self.span) => Ok(Some(mapping)),
            _ if flags.contains(Flags::IF_PRESENT) => Ok(None),
            Some(mapping) => Err(self.partly_present(device, mapping)),
            None if flags.contains(Flags::PRESENT) && self.span.bytes > 0 => Err(self.absent(device)),
            None => Ok(None),
        }
    }
}

impl Construct {
    /// The device, unless there is no data to act on or the host's own data is used.
    pub(super) fn device_for(&mut self, variable: Variable) -> Result<Option<&'static Device>> {
        if variable.span.start == 0 || selection::is_shared(variable.span.start) { Ok(None) } else { self.device() }
    }

    /// What a kernel gets for a pointer that leads to no present data.
    pub(super) fn pass_absent(&self, flags: Flags, Variable { name, span }: Variable) -> usize {
        absent::note(self.site, name, span.start);
        let is_only_followed = flags.contains(Flags::IF_PRESENT) && !flags.contains(Flags::AS_VALUE);
        if is_only_followed && backend::is_emulated() { fault::withheld(span.start) } else { span.start }
    }

    /// A clause of a structured construct.
    pub fn map(&mut self, flags: Flags, variable: Variable, base: usize) -> Result {
        let Some(device) = self.device_for(variable)? else { return Ok(()) };
        let mut table = device.table.lock();
        let parts = match flags.contains(Flags::PRESENT) {
            true => required_parts(&table, variable),
            false => parts(&table, variable, places_data(flags)),
        };
        if let Some(parts) = parts {
            drop(table);
            self.records.sections.add(base, variable.span);
            return parts.into_iter().try_for_each(|part| self.map(flags, part, base));
        }
        let mapping = self.make_present(device, &mut table, flags, variable, base)?;
        if let Some(mapping) = mapping.as_ref().filter(|_| flags.contains(Flags::TO)) {
            self.warn_if_never_sent(variable, mapping);
        }
        let is_held = mapping.map(|mapping| self.hold(flags, variable, mapping)).is_some();
        if flags.contains(Flags::TO_OBJECT) {
            self.check_same_array(&table, variable, base)?;
        }
        self.records.sections.add(base, if is_held { variable.span } else { Span::new(variable.span.start, 0) });
        Ok(())
    }

    /// A clause of `enter data`. Gives the device address.
    pub fn enter(&mut self, flags: Flags, variable: Variable, base: usize) -> Result<Option<usize>> {
        let Some(device) = self.device_for(variable)? else { return Ok(Some(variable.span.start)) };
        let mut table = device.table.lock();
        if let Some(parts) = parts(&table, variable, places_data(flags)) {
            drop(table);
            let addresses = parts.into_iter().map(|part| self.enter(flags, part, base)).collect::<Result<Vec<_>>>()?;
            return Ok(addresses.first().copied().flatten());
        }
        let Some(mapping) = self.make_present(device, &mut table, flags, variable, base)? else { return Ok(None) };
        if !flags.contains(Flags::ONE_COUNT) || self.records.counted.insert(mapping.serial) {
            mapping.dynamic += 1;
        }
        Ok(Some(mapping.device_address(variable.span.start)))
    }

    /// A clause of `exit data`, which takes effect with the construct's other clauses at its end.
    pub fn exit(&mut self, flags: Flags, variable: Variable) -> Result {
        let Some(device) = self.device_for(variable)?.filter(|_| variable.span.bytes > 0) else { return Ok(()) };
        let mut table = device.table.lock();
        for variable in parts(&table, variable, false).unwrap_or_else(|| vec![variable]) {
            if let Some(mapping) = variable.find(flags, device, &mut table)? {
                self.records.holds.push(Hold { variable, flags, serial: mapping.serial, structured: false });
            }
        }
        Ok(())
    }

    /// Data that no clause names. Gives the device address that matches its start.
    pub fn map_implicitly(&mut self, flags: Flags, variable: Variable, outer: &[Construct]) -> Result<usize> {
        let first = variable.span.start;
        if first == 0 {
            absent::note(self.site, variable.name, first);
        }
        let Some(device) = self.device_for(variable)? else { return Ok(first) };
        if let Some(address) = self.map_parts(device, flags, variable, outer)? {
            return Ok(address);
        }
        let (writes, flags) = (!flags.contains(Flags::READ_ONLY), flags - Flags::READ_ONLY - Flags::WHOLE);
        let mut table = device.table.lock();
        let named = self.section_from(first, outer).map(|span| span.intersection(variable.span));
        let (mut flags, mut part) = (flags, variable);
        if named.is_none_or(|span| span.bytes == 0) {
            variable.check_in_one_place(device, &table)?;
        }
        if let Some(mapping) = table.overlapping(named.filter(|span| span.bytes > 0).unwrap_or(variable.span)) {
            let is_implicit = self.creation_of(mapping) == Some(true);
            if !is_implicit && named.is_some_and(|span| span.bytes > 0) {
                self.before_touching(mapping)?;
                return self.hand_out(first, mapping, writes);
            }
            let comes_back = |hold: &Hold| hold.serial == mapping.serial && hold.flags.contains(Flags::FROM);
            if is_implicit
                && flags == Flags::TO
                && !self.records.holds.iter().any(comes_back)
                && !mapping.host.contains(variable.span)
            {
                // Two arrays that are only read may overlap in part, and then cannot both be mapped.
                drop(table);
                return self.scratch(variable.span);
            }
            if !is_implicit && (named.is_some() || !mapping.host.contains(variable.span)) {
                (flags, part.span) = (Flags::empty(), mapping.host);
            }
        } else if self.records.sections.from(first).is_some() || (named.is_some() && flags.contains(Flags::PRESENT)) {
            // A clause named it, with no bytes or as data that may be absent.
            return Ok(first);
        }
        let known = self.records.created.len();
        let Some(mapping) = self.make_present(device, &mut table, flags, part, part.span.start)? else {
            return table.target_of(first).map_or(Ok(first), |mapping| self.hand_out(first, mapping, writes));
        };
        self.hold(flags, part, mapping);
        let address = self.hand_out(first, mapping, writes)?;
        drop(table);
        if let Some((_, implicit)) = self.records.created.get_mut(known) {
            *implicit = true;
            self.attach_loose(device, part, outer)?;
        }
        Ok(address)
    }

    /// Whether this construct created the mapping implicitly, if it created it at all.
    pub(super) fn creation_of(&self, mapping: &Mapping) -> Option<bool> {
        let created = &self.records.created;
        created.binary_search_by_key(&mapping.serial, |&(serial, _)| serial).ok().map(|index| created[index].1)
    }

    fn hold(&mut self, flags: Flags, variable: Variable, mapping: &mut Mapping) {
        mapping.structured += 1;
        self.records.holds.push(Hold { variable, flags, serial: mapping.serial, structured: true });
    }

    fn make_present<'t>(
        &mut self,
        device: &'static Device,
        table: &'t mut Table,
        flags: Flags,
        variable: Variable,
        base: usize,
    ) -> Result<Option<&'t mut Mapping>> {
        let span = variable.span;
        if span.bytes == 0 {
            return Ok(None);
        }
        let host = match variable.find(flags, device, table)? {
            Some(mapping) => mapping.host,
            None if flags.contains(Flags::IF_PRESENT) => return Ok(None),
            None => self.create(device, table, variable)?,
        };
        if base != 0 && !host.holds(base) {
            table.add_base(host.start, base);
        }
        let Some(mapping) = table.overlapping(span) else { return Ok(None) };
        self.before_touching(mapping)?;
        let is_new = self.creation_of(mapping).is_some();
        mapping.note_thread();
        if flags.contains(Flags::TO) && (is_new || flags.contains(Flags::ALWAYS)) {
            self.upload(device, variable, mapping)?;
            if is_new && self.queue.is_task() {
                self.after_preparing(mapping)?;
            } else if is_new && self.is_asynchronous() {
                mapping.arrival.set(Some(device.queues.get(self.queue)?.fence()));
            }
        } else if flags.contains(Flags::ZERO) && mapping.is_unused() {
            Channel::open(device, self.queue)?.zero(mapping.device_span())?;
        }
        Ok(Some(mapping))
    }
}
