//! What a launcher needs from its construct: device addresses, scratch memory, a place for results, and the stream.

use std::cell::Cell;
use std::fmt;

use super::{Construct, Mailbox, Variable, held, kept};
use crate::backend::{self, Launch, Stream};
use crate::device::{Channel, Device, Mapping, QueueName, Table};
use crate::error::{Error, Result, Site, Text, print_line};
use crate::flags::Flags;
use crate::globals;
use crate::profile::{Timer, Work};
use crate::selection;
use crate::settings::SETTINGS;
use crate::span::Span;

/// A kernel with more threads runs for longer than its launch takes.
const MOST_GATHERED_THREADS: u64 = 1 << 22;
const COUNTER_BYTES: usize = 1024 * size_of::<u32>();

/// The extents of a grid or a block, or a place in one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Dimensions(pub [u32; 3]);

impl fmt::Display for Dimensions {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [x, y, z] = self.0;
        write!(formatter, "{x}x{y}x{z}")
    }
}

thread_local!(static LATEST_LAUNCH: Cell<Option<Site>> = const { Cell::new(None) });

/// The end of a message about a failed kernel, which may be reported long after its launch.
pub struct LatestLaunch;

impl LatestLaunch {
    /// For the emulator, which keeps each kernel's site with the kernel. Hand-written launches have none.
    pub fn take() -> Site {
        LATEST_LAUNCH.take().unwrap_or(Site::RUNTIME)
    }
}

impl fmt::Display for LatestLaunch {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        LATEST_LAUNCH.get().map_or(Ok(()), |site| write!(formatter, ". The latest kernel was launched from {site}"))
    }
}

impl Construct {
    /// What the innermost open construct to do so mapped from `base`.
    pub(super) fn section_from(&self, base: usize, outer: &[Construct]) -> Option<Span> {
        outer.iter().chain([self]).rev().find_map(|construct| construct.records.sections.from(base))
    }

    pub(super) fn target_of<'t>(&self, pointer: usize, table: &'t Table, outer: &[Construct]) -> Option<&'t Mapping> {
        let section = self.section_from(pointer, outer).filter(|span| span.bytes > 0);
        let empty_section = || table.holding(self.section_from(pointer, outer)?.start);
        section.and_then(|span| table.holding(span.start)).or_else(|| table.target_of(pointer)).or_else(empty_section)
    }

    pub(super) fn hand_out(&mut self, pointer: usize, mapping: &Mapping, writes: bool) -> Result<usize> {
        self.before_using(mapping)?;
        let named = self.records.sections.from(pointer).filter(|span| span.bytes > 0).unwrap_or(mapping.host);
        self.before_access(Span::new(mapping.device_address(named.start), named.bytes), writes)?;
        let address = mapping.device_address(pointer);
        self.records.extents.push((address, mapping.device_span()));
        Ok(address)
    }

    pub fn device_address(&mut self, flags: Flags, name: Text, pointer: usize, outer: &[Construct]) -> Result<usize> {
        let variable = Variable::new(name, pointer, 0);
        let Some(device) = self.device_for(variable)? else { return Ok(pointer) };
        if flags.contains(Flags::TO_OBJECT)
            && let Some(address) = self.map_parts_at(device, flags, name, pointer, outer)?
        {
            return Ok(address);
        }
        let table = device.table.lock();
        // Where data must be present, an absent array that happens to follow a present one has to stay an error.
        let may_be_end = flags.contains(Flags::MAY_BE_END) && !flags.contains(Flags::PRESENT);
        // Nobody keeps an end pointer to a scalar, but an absent array may well follow one.
        let ended = || table.holding(pointer - 1).filter(|mapping| may_be_end && mapping.host.bytes > size_of::<u64>());
        let target = self.target_of(pointer, &table, outer).or_else(ended);
        // What the implicit rule has just copied for another name may be too short, or may not come back.
        let is_copied = flags.intersects(Flags::TO | Flags::FROM);
        let target = target.filter(|mapping| !is_copied || self.creation_of(mapping) != Some(true));
        self.shares_memory |= target.is_none();
        match target {
            Some(mapping) => self.hand_out(pointer, mapping, !flags.contains(Flags::READ_ONLY)),
            None if flags.contains(Flags::PRESENT) && self.section_from(pointer, outer).is_none() => {
                // Memory that the program allocated on the device itself needs no mapping.
                drop(table);
                device.extent_of(pointer)?.map(|_| pointer).ok_or_else(|| variable.absent(device))
            }
            None if may_be_end => Ok(self.pass_absent(flags, variable)),
            None => Ok(pointer),
        }
    }

    pub fn extent_of(&mut self, address: usize) -> Result<Option<Span>> {
        match self.records.extents.iter().find(|(given, _)| *given == address) {
            Some(&(_, extent)) => Ok(Some(extent)),
            None => self.device()?.map_or(Ok(None), |device| device.extent_of(address)),
        }
    }

    /// The device address of a variable that is present.
    pub fn present_address(&mut self, flags: Flags, variable: Variable) -> Result<Option<usize>> {
        let first = variable.span.start;
        let Some(device) = self.device_for(variable)? else { return Ok(Some(first).filter(|_| first != 0)) };
        let mut table = device.table.lock();
        if table.parts(variable.span).is_some_and(|parts| parts.iter().all(|&(_, is_present)| is_present)) {
            return Ok(table.holding(first).map(|mapping| mapping.device_address(first)));
        }
        Ok(variable.find(flags, device, &mut table)?.map(|mapping| mapping.device_address(first)))
    }

    fn launch_channel(&mut self) -> Result<Channel> {
        self.launched = true;
        // None of the program's own code runs inside a launcher, so an only device stays active.
        if self.launch_channel.is_none() || Device::count()? > 1 {
            self.launch_channel = self.channel()?;
        }
        self.launch_channel
            .ok_or_else(|| Error::Program("a kernel was launched by a construct that runs on the host".into()))
    }

    pub fn result(&mut self, variable: Variable) -> Result<usize> {
        (self.result_is_on_host, self.reduces_in_place) = (false, true);
        let earlier = self.records.results.iter().find(|(_, host)| *host == variable.span);
        if let Some((block, _)) = earlier {
            return Ok(block.address());
        }
        let present = self.present_address(Flags::empty(), variable)?;
        if present.is_some() || variable.span.start == 0 {
            return Ok(present.unwrap_or(0));
        }
        if let Some((address, starts_from_host)) = kept::place_of(variable.span) {
            self.result_is_on_host = starts_from_host;
            return Ok(address);
        }
        let channel = self.launch_channel()?;
        channel.settle(variable.span)?;
        let block = channel.pin(variable.span.bytes)?;
        block.span().copy_from(variable.span.start);
        let address = block.address();
        self.records.results.push((block, variable.span));
        self.result_is_on_host = true;
        Ok(address)
    }

    /// Null where the result does not go straight to a host that waits for it.
    pub fn mailbox(&mut self, variable: Variable) -> Result<usize> {
        if self.is_asynchronous()
            || variable.span.start == 0
            || self.present_address(Flags::empty(), variable)?.is_some()
        {
            return Ok(0);
        }
        let channel = self.launch_channel()?;
        channel.settle(variable.span)?;
        let mailbox = Mailbox::new(channel, variable.span)?;
        let address = mailbox.address();
        self.records.mailboxes.push(mailbox);
        Ok(address)
    }

    /// Copies the value that a kernel launched now would see in the scalar or struct at `host`.
    pub fn current(&mut self, value: Span, host: usize) -> Result {
        let variable = Variable::new(Text::of(c"a variable"), host, value.bytes);
        let Some(channel) = self.channel()? else {
            value.copy_from(host);
            return Ok(());
        };
        let channel = Channel { synchronous: true, ..channel };
        let result = self.records.results.iter().find(|(_, span)| span.contains(variable.span));
        if let Some((block, span)) = result {
            channel.finish()?;
            value.copy_from(span.rebase(host, block.address()));
        } else if let Some(address) = self.present_address(Flags::IF_PRESENT, variable)? {
            channel.download(value, address, &[])?;
        } else {
            channel.settle(variable.span)?;
            value.copy_from(host);
            // Clauses may have put only some of a struct's members on the device.
            let (mut table, mut rest) = (channel.device.table.lock(), variable.span);
            while let Some(mapping) = table.overlapping(rest).filter(|_| rest.bytes > 0) {
                let part = mapping.host.intersection(rest);
                let place = Span::new(variable.span.rebase(part.start, value.start), part.bytes);
                channel.download(place, mapping.device_address(part.start), &[])?;
                rest = Span::between(rest.start, part.start);
            }
        }
        Ok(())
    }

    pub fn scratch(&mut self, initial: Span) -> Result<usize> {
        if initial.start != 0 {
            kept::deliver_within(initial)?;
        }
        let channel = self.launch_channel()?;
        let purpose = format_args!("the private data of this region");
        let block = channel.device.allocate(initial.bytes, Some(channel.queue), purpose)?;
        let address = block.address();
        self.records.extents.push((address, block.span()));
        self.records.scratch.push(block);
        if initial.start != 0 {
            channel.settle(initial)?;
            channel.stage(initial, address)?;
        }
        Ok(address)
    }

    pub fn counters(&mut self) -> Result<usize> {
        let channel = self.launch_channel()?;
        let mut counters = channel.queue.counters.lock();
        if let Some(address) = *counters {
            return Ok(address);
        }
        let span = channel.device.allocate(COUNTER_BYTES, None, format_args!("a reduction"))?.span();
        channel.zero(span)?;
        Ok(*counters.insert(span.start))
    }

    pub fn launch(&mut self, line: i32, grid: Dimensions, block: Dimensions) -> Result<Stream> {
        self.announce(line, grid, block)?.0.queue.stream()
    }

    /// Whether a launch of so many threads should be gathered. If so, the device is active.
    pub fn gathers(&mut self, threads: u64) -> Result<bool> {
        let is_unseen =
            self.kernels > 0 || held::is_held() && self.records.results.is_empty() && self.records.mailboxes.is_empty();
        // A profile must see each launch while its own directive runs.
        let is_watched = SETTINGS.profile || SETTINGS.has_profiler;
        Ok(is_unseen && threads <= MOST_GATHERED_THREADS && !is_watched && self.launch_channel().map(|_| true)?)
    }

    pub fn gather(&mut self, line: i32, [grid, block]: [Dimensions; 2], function: usize, arguments: Span) -> Result {
        let (channel, site) = self.announce(line, grid, block)?;
        self.gathered = true;
        channel.queue.gather(Launch { function, grid, block, arguments: arguments.to_vec(), site })
    }

    fn announce(&mut self, line: i32, grid: Dimensions, block: Dimensions) -> Result<(Channel, Site)> {
        self.kernels += 1;
        let channel = self.launch_channel()?;
        self.stop_timer()?;
        globals::bind(channel.device)?;
        let site = match self.site {
            Site::Line(file, _) => Site::Line(file, line),
            routine => routine,
        };
        LATEST_LAUNCH.set(Some(site));
        if SETTINGS.notify_launches {
            print_line(format_args!("launch {site} grid={grid} block={block} queue={}", self.queue));
        }
        if SETTINGS.profile {
            let work = Work { site, what: "kernel".into(), bytes: 0, comes_or_goes: false };
            self.timer.set(Some(Box::new(Timer::start(channel, work)?)));
        }
        Ok((channel, site))
    }

    pub(super) fn stop_timer(&self) -> Result {
        self.timer.take().map_or(Ok(()), |timer| timer.stop())
    }

    fn may_skip_wait(&self) -> bool {
        held::is_held()
            && self.queue == QueueName::Synchronous
            && self.records.results.is_empty()
            && self.records.mailboxes.is_empty()
            && !self.reaches_host_memory()
    }

    fn reaches_host_memory(&self) -> bool {
        self.shares_memory || selection::is_any_memory_shared()
    }

    /// A kernel posts last of all, so once its mail is here its other work is done.
    fn has_all_mail(&self) -> bool {
        let mailboxes = &self.records.mailboxes;
        !(mailboxes.is_empty() || self.reduces_in_place || self.reaches_host_memory() || backend::is_emulated())
            && mailboxes.iter().all(Mailbox::arrives)
    }

    pub(super) fn finish_launches(&mut self) -> Result {
        if !self.launched {
            return Ok(());
        }
        if !self.is_asynchronous() {
            held::submit()?;
        }
        let mut channel = self.launch_channel()?;
        self.stop_timer()?;
        if self.may_skip_wait() {
            channel.synchronous = false;
            held::skip(channel.device, self.site);
        } else if channel.synchronous {
            if !self.has_all_mail() {
                channel.finish()?;
            }
            held::waited(self.site);
        } else {
            channel.finish()?;
            if self.gathered {
                held::leave_gathered(channel.device)?;
            }
        }
        self.records.mailboxes.drain(..).try_for_each(|mailbox| mailbox.deliver(channel))?;
        self.records.results.drain(..).try_for_each(|(block, host)| channel.deliver(block, host, &[]))?;
        self.records.scratch.drain(..).try_for_each(|block| channel.release(block))
    }
}
