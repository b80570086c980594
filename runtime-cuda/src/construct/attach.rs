//! Attaching: pointing the device copy of a pointer or descriptor at the device copy of its target.

use super::{Construct, Variable};
use crate::device::{Attachment, Channel, Device};
use crate::error::Result;
use crate::flags::Flags;
use crate::selection;
use crate::span::Span;

impl Construct {
    /// Attaches until the construct ends.
    pub fn attach_until_end(&mut self, pointer: Variable, outer: &[Construct]) -> Result {
        if self.attach(pointer, outer)? {
            self.records.attached.push(pointer);
        } else if self.note_if_loose(pointer)? {
            self.records.loose.push(pointer.span.start);
        }
        Ok(())
    }

    /// For `enter data`.
    pub fn attach_for_good(&mut self, pointer: Variable, outer: &[Construct]) -> Result {
        self.note_if_loose(pointer)?;
        self.attach(pointer, outer).map(drop)
    }

    /// A pointer with no device copy is attached whenever the implicit rule gives it one. Tells whether it is a new one.
    fn note_if_loose(&mut self, pointer: Variable) -> Result<bool> {
        let Some(device) = self.device_for(pointer)? else { return Ok(false) };
        let mut table = device.table.lock();
        let is_loose = table.containing(pointer.span).is_none();
        Ok(is_loose && table.loose_pointers.insert(pointer.span.start, pointer.span.to_vec()).is_none())
    }

    /// Attaches those in `object`, which has just been copied, unless the host has pointed them elsewhere since.
    pub(super) fn attach_loose(&mut self, device: &Device, object: Variable, outer: &[Construct]) -> Result {
        let table = device.table.lock();
        let loose = table.loose_pointers.range(object.span.start..object.span.end());
        let spans = loose.map(|(&start, bytes)| (Span::new(start, bytes.len()), bytes));
        let unchanged = spans.filter(|(span, bytes)| object.span.contains(*span) && span.equals(bytes));
        let unchanged: Vec<_> = unchanged.map(|(span, _)| Variable { span, ..object }).collect();
        drop(table);
        unchanged.into_iter().try_for_each(|pointer| self.attach_until_end(pointer, outer))
    }

    /// For `exit data`.
    pub fn detach_for_good(&mut self, flags: Flags, pointer: Variable) -> Result {
        if let Some(device) = self.device_for(pointer)? {
            device.table.lock().loose_pointers.remove(&pointer.span.start);
        }
        self.detach(flags, pointer)
    }

    /// Returns whether there was anything to attach.
    pub fn attach(&mut self, pointer: Variable, outer: &[Construct]) -> Result<bool> {
        let Some(device) = self.device_for(pointer)? else { return Ok(false) };
        let table = &mut *device.table.lock();
        let needs_slot = table.overlapping(pointer.span).is_none() && self.has_room_for(table, pointer.span);
        if table.containing(pointer.span).is_none() && !needs_slot {
            return Ok(false);
        }
        let mut image = pointer.span.to_vec();
        let Some(address) = image.first_chunk_mut() else { return Ok(false) };
        let target = usize::from_ne_bytes(*address);
        let room = table.rooms.containing(Span::new(target, 0)).filter(|room| room.host.start == target);
        match self.target_of(target, table, outer).or_else(|| table.within(room?.host).next()) {
            Some(mapping) => *address = mapping.device_address(target).to_ne_bytes(),
            None if !needs_slot && (target == 0 || selection::is_shared(target)) => {}
            None => return Ok(false),
        }
        if needs_slot {
            self.create(device, table, pointer)?;
        }
        let Some(mapping) = table.containing(pointer.span) else { return Ok(false) };
        if needs_slot {
            (mapping.is_slot, mapping.dynamic) = (true, 1);
        }
        self.before_touching(mapping)?;
        match mapping.attachments.get_mut(&pointer.span.start) {
            Some(attachment) if attachment.image == image => attachment.count += 1,
            _ => {
                let copy = mapping.device_address(pointer.span.start);
                Channel::open(device, self.queue)?.upload(Span::of(&image), copy)?;
                self.after_preparing(mapping)?;
                if target == 0 {
                    // A null pointer is the same on both sides, and later updates may overwrite it.
                    mapping.attachments.remove(&pointer.span.start);
                    return Ok(false);
                }
                mapping.attachments.insert(pointer.span.start, Attachment { image, count: 1 });
            }
        }
        Ok(true)
    }

    pub fn detach(&mut self, flags: Flags, pointer: Variable) -> Result {
        let Some(device) = self.device_for(pointer)? else { return Ok(()) };
        let mut table = device.table.lock();
        let Some(mapping) = table.containing(pointer.span) else { return Ok(()) };
        let Some(attachment) = mapping.attachments.get_mut(&pointer.span.start) else { return Ok(()) };
        attachment.count = if flags.contains(Flags::FINALIZE) { 0 } else { attachment.count - 1 };
        if attachment.count > 0 {
            return Ok(());
        }
        let host = Span::new(pointer.span.start, attachment.image.len()).intersection(mapping.host);
        self.before_detaching(mapping)?;
        mapping.attachments.remove(&host.start);
        Channel::open(device, self.queue)?.upload(Span::of(&host.to_vec()), mapping.device_address(host.start))?;
        self.after_preparing(mapping)?;
        mapping.dynamic -= usize::from(std::mem::take(&mut mapping.is_slot) && mapping.dynamic > 0);
        let unused = Some(mapping.host.start).filter(|_| mapping.is_unused());
        table.note_change();
        unused.and_then(|start| table.remove(start)).map_or(Ok(()), |block| device.release(block))
    }

    pub(super) fn detach_all(&mut self) -> Result {
        while let Some((start, device)) = self.records.loose.pop().zip(self.device.flatten()) {
            device.table.lock().loose_pointers.remove(&start);
        }
        while let Some(pointer) = self.records.attached.pop() {
            self.detach(Flags::empty(), pointer)?;
        }
        Ok(())
    }
}
