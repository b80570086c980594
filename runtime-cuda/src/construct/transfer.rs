//! Copies of present data. Attached pointers keep their device addresses on the device and their host addresses here.

use super::members::required_parts;
use super::{Construct, Variable, held, kept};
use crate::array::Rows;
use crate::device::{Channel, Device, Direction, Mapping};
use crate::error::{Result, Text, print_line, refuse};
use crate::flags::Flags;
use crate::profile::{Timer, Work};
use crate::settings::SETTINGS;
use crate::span::{PAGE_BYTES, Span};

impl Construct {
    pub fn update(&mut self, flags: Flags, variable: Variable) -> Result {
        let Some(device) = self.device_for(variable)?.filter(|_| variable.span.bytes > 0) else { return Ok(()) };
        let mut table = device.table.lock();
        if let Some(parts) = required_parts(&table, variable) {
            drop(table);
            return parts.into_iter().try_for_each(|part| self.update(flags, part));
        }
        match variable.find(flags | Flags::PRESENT, device, &mut table)? {
            Some(mapping) if flags.contains(Flags::TO) => self.upload(device, variable, mapping),
            Some(mapping) => self.download(device, variable, mapping),
            None => Ok(()),
        }
    }

    /// An update of a section that may have gaps.
    pub fn update_rows(&mut self, flags: Flags, name: Text, rows: Rows) -> Result {
        let hull = Variable { name, span: rows.hull() };
        if let Some(device) = self.device_for(hull)?.filter(|_| rows.count > 1)
            && let Some(mapping) = device.table.lock().containing(hull.span)
            && mapping.attachments_in(hull.span).next().is_none()
        {
            self.before_copying(hull.span, mapping, flags.contains(Flags::TO))?;
            let (moved, first) =
                (Variable::new(name, hull.span.start, rows.bytes()), mapping.device_address(hull.span.start));
            return if flags.contains(Flags::TO) {
                self.transfer(device, Direction::Up, moved, false, |channel| channel.upload_rows(rows, first))
            } else {
                self.transfer(device, Direction::Down, moved, false, |channel| channel.download_rows(rows, first))
            };
        }
        rows.runs().try_for_each(|span| self.update(flags, Variable { name, span }))
    }

    fn before_copying(&self, host: Span, mapping: &Mapping, is_upload: bool) -> Result {
        mapping.first_value.set(None);
        self.before_access(Span::new(mapping.device_address(host.start), host.bytes), is_upload)?;
        self.before_touching(mapping)
    }

    pub(super) fn upload(&self, device: &'static Device, variable: Variable, mapping: &Mapping) -> Result {
        self.before_copying(variable.span, mapping, true)?;
        self.transfer(device, Direction::Up, variable, mapping.is_unused(), |channel| {
            upload(channel, variable.span, mapping)
        })
    }

    pub(super) fn download(&self, device: &'static Device, variable: Variable, mapping: &Mapping) -> Result {
        self.before_copying(variable.span, mapping, false)?;
        let holes: Vec<_> = mapping.attachments_in(variable.span).map(|(place, _)| place).collect();
        let source = mapping.device_address(variable.span.start);
        let copy = |channel: Channel| channel.download(variable.span, source, &holes);
        self.transfer(device, Direction::Down, variable, mapping.is_unused(), copy)
    }

    /// Copies host memory to a device address, whether or not either is mapped.
    pub fn copy_to_device(&mut self, to: usize, from: Variable) -> Result {
        // A task that this one depends on may write host memory that devices can reach.
        let upload = if self.dependences.is_empty() { Channel::upload } else { Channel::upload_in_order };
        match self.device()?.filter(|_| from.span.bytes > 0) {
            Some(device) => {
                self.before_access(Span::new(to, from.span.bytes), true)?;
                self.transfer(device, Direction::Up, from, false, |channel| upload(channel, from.span, to))
            }
            None => self.copy_on_device(Span::new(to, from.span.bytes), from.span.start),
        }
    }

    pub fn copy_from_device(&mut self, to: Variable, from: usize) -> Result {
        match self.device()?.filter(|_| to.span.bytes > 0) {
            Some(device) => {
                self.before_access(Span::new(from, to.span.bytes), false)?;
                self.transfer(device, Direction::Down, to, false, |channel| channel.download(to.span, from, &[]))
            }
            None => self.copy_on_device(to.span, from),
        }
    }

    /// Either address may be on another device.
    pub fn copy_on_device(&mut self, to: Span, from: usize) -> Result {
        match self.channel()? {
            _ if to.bytes == 0 || to.start == from => {}
            Some(channel) => {
                self.before_access(Span::new(from, to.bytes), false)?;
                self.before_access(to, true)?;
                channel.copy(to, from)?;
            }
            None => to.copy_from(from),
        }
        Ok(())
    }

    /// Has `copy` move the variable, and reports that where the user asked.
    pub fn transfer(
        &self,
        device: &'static Device,
        direction: Direction,
        Variable { name, span }: Variable,
        comes_or_goes: bool,
        copy: impl FnOnce(Channel) -> Result,
    ) -> Result {
        held::settle()?;
        kept::deliver_within(span)?;
        check_extent(name, span)?;
        self.downloaded.update(|downloaded| downloaded || direction == Direction::Down);
        let (site, bytes, verb) =
            (self.site, span.bytes, if direction == Direction::Up { "upload" } else { "download" });
        if SETTINGS.notify_transfers {
            print_line(format_args!("{verb} {site} variable={name} bytes={bytes} queue={}", self.queue));
        }
        let channel = Channel::open(device, self.queue)?;
        if !SETTINGS.profile {
            return copy(channel);
        }
        self.stop_timer()?;
        let timer = Timer::start(channel, Work { site, what: format!("{verb} of {name}"), bytes, comes_or_goes })?;
        copy(channel)?;
        timer.stop()
    }
}

/// Refuses host memory that a copy would crash on. For less than a page, asking costs a large share of the copy.
fn check_extent(name: Text, span: Span) -> Result {
    let (Span { start, bytes }, fix) = (span, "Check its bounds, and that it is allocated and has not been freed");
    match if bytes < PAGE_BYTES { bytes } else { span.bytes_in_memory() } {
        0 if bytes > 0 => refuse!("`{name}` is at {start:#x}, where the host has no memory. {fix}"),
        valid if valid < bytes => {
            refuse!("`{name}` has {bytes} bytes, but the host's memory ends after {valid}. {fix}")
        }
        _ => Ok(()),
    }
}

fn upload(channel: Channel, host: Span, mapping: &Mapping) -> Result {
    let target = mapping.device_address(host.start);
    if mapping.attachments_in(host).next().is_none() {
        return channel.upload(host, target);
    }
    channel.settle(host)?;
    let mut bytes = host.to_vec();
    for (place, attachment) in mapping.attachments_in(host) {
        let shared = place.intersection(host);
        let image = &attachment.image[shared.start - place.start..][..shared.bytes];
        bytes[shared.start - host.start..][..shared.bytes].copy_from_slice(image);
    }
    channel.upload(Span::of(&bytes), target)
}
