//! A directive while it runs: its device, its queue, and what its end must undo. A routine runs as a short construct.

mod attach;
mod data;
mod declared;
mod devices;
mod held;
mod inspect;
mod kept;
mod launch;
mod lifetime;
mod mailbox;
mod members;
mod memory;
mod release;
mod sections;
pub mod stack;
mod task;
#[cfg(test)]
mod tests;
mod transfer;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;

pub use data::Variable;
pub use launch::{Dimensions, LatestLaunch};

use crate::device::{Block, Channel, Device, Queue, QueueName};
use crate::error::{Result, Site};
use crate::profile::Timer;
use crate::selection::{self, DeviceType};
use crate::span::Span;
use crate::tasks::{Access, Dependence};
use mailbox::Mailbox;
use release::Hold;
use sections::Sections;

pub struct Construct {
    pub site: Site,
    pub enabled: bool,
    pub device_type: Option<DeviceType>,
    pub device_number: Option<i32>,
    /// The device whose queues the waits name, where that is given.
    pub wait_device: Option<i32>,
    pub queue: QueueName,
    /// What the end of a `dispatch` goes back to.
    outer_default_device: Option<i32>,
    /// Those of a deferred task.
    dependences: Vec<Dependence>,
    accesses: RefCell<Vec<Access>>,
    /// Fixed at first use, so that the end acts on the same device whatever the body selects.
    device: Option<Option<&'static Device>>,
    launched: bool,
    launch_channel: Option<Channel>,
    /// How many kernels it has started or gathered.
    kernels: usize,
    gathered: bool,
    /// A reduction of its kernels posts to no mailbox.
    reduces_in_place: bool,
    downloaded: Cell<bool>,
    /// A kernel got a pointer to data that is not present, which may be managed memory that the host can read.
    shares_memory: bool,
    /// The latest result is in pinned memory that holds the host's value and that no kernel has been given.
    pub result_is_on_host: bool,
    /// Under a profile, the latest kernel until it has been waited for.
    timer: Cell<Option<Box<Timer>>>,
    records: Records,
}

/// Cleared and not dropped at the end, so that a construct on present data allocates nothing.
#[derive(Default)]
struct Records {
    holds: Vec<Hold>,
    sections: Sections,
    /// The serials of the mappings that this construct created, ascending, each with whether no clause named it.
    created: Vec<(u64, bool)>,
    /// The serials of the mappings whose one count this construct has changed.
    counted: BTreeSet<u64>,
    /// Those whose members it keeps together, each with its base.
    objects: Vec<(usize, Span)>,
    attached: Vec<Variable>,
    /// The pointers that it has added to the table's loose ones.
    loose: Vec<usize>,
    preserved: Vec<(Span, Vec<u8>)>,
    /// Device addresses that were handed out, each with the data it leads to.
    extents: Vec<(usize, Span)>,
    scratch: Vec<Block>,
    results: Vec<(Block, Span)>,
    mailboxes: Vec<Mailbox>,
}

impl Construct {
    fn new(site: Site, records: Records) -> Self {
        Construct {
            site,
            enabled: true,
            device_type: None,
            device_number: None,
            wait_device: None,
            queue: QueueName::Synchronous,
            outer_default_device: None,
            dependences: Vec::new(),
            accesses: RefCell::default(),
            device: None,
            launched: false,
            launch_channel: None,
            kernels: 0,
            gathered: false,
            reduces_in_place: false,
            downloaded: Cell::new(false),
            shares_memory: false,
            result_is_on_host: false,
            timer: Cell::new(None),
            records,
        }
    }

    /// `None` when the construct runs on the host, where data clauses and waits have nothing to do.
    pub fn device(&mut self) -> Result<Option<&'static Device>> {
        match self.device {
            _ if !self.enabled => Ok(None),
            Some(device) => Ok(device),
            None => {
                let device = *self.device.insert(selection::device(self.device_number)?);
                held::order(device, self.queue).map(|()| device)
            }
        }
    }

    /// False when the construct's body must run on the host, which then sees all earlier work done.
    pub fn is_offloaded(&mut self) -> Result<bool> {
        if self.device()?.is_none() {
            held::settle()?;
        }
        Ok(self.device()?.is_some())
    }

    /// Runs on this device, or on the host, whichever is current.
    pub fn set_device(&mut self, device: Option<&'static Device>) {
        self.device = Some(device);
    }

    pub fn channel(&mut self) -> Result<Option<Channel>> {
        self.device()?.map(|device| Channel::open(device, self.queue)).transpose()
    }

    fn is_asynchronous(&self) -> bool {
        self.queue.is_asynchronous()
    }

    pub fn set_queue(&mut self, argument: i32) -> Result {
        if self.enabled {
            self.queue = selection::queue_name(argument)?;
        }
        Ok(())
    }

    /// The device that waits refer to, made active, and its queue with this number or else all of them.
    fn awaited(&mut self, argument: Option<i32>) -> Result<Option<(&'static Device, Vec<&'static Queue>)>> {
        let own = self.device()?;
        let device = match self.wait_device {
            Some(number) if self.enabled => selection::gpu(number)?,
            _ => own,
        };
        let Some(device) = device else { return Ok(None) };
        device.activate()?;
        let queues = match argument {
            Some(argument) => device.queues.find(selection::queue_name(argument)?).into_iter().collect(),
            None => device.queues.all(),
        };
        Ok(Some((device, queues)))
    }

    /// Waits for one queue, or with `None` for all.
    pub fn wait(&mut self, argument: Option<i32>) -> Result {
        if !self.is_asynchronous() {
            held::submit()?;
        }
        let Some((device, queues)) = self.awaited(argument)? else { return Ok(()) };
        let is_same_device = self.device()?.is_some_and(|own| std::ptr::eq(own, device));
        if is_same_device && self.is_asynchronous() {
            let waiter = device.queues.get(self.queue)?;
            return queues.iter().try_for_each(|queue| waiter.follow(queue));
        }
        queues.iter().try_for_each(|queue| queue.wait_on_host())
    }

    /// Whether one queue, or with `None` every queue, has finished its work.
    pub fn is_done(&mut self, argument: Option<i32>) -> Result<bool> {
        let Some((_, queues)) = self.awaited(argument)? else { return Ok(true) };
        queues.iter().try_fold(true, |done, queue| Ok(queue.is_done()? && done))
    }

    pub fn preserve(&mut self, span: Span) {
        if span.start != 0 {
            self.records.preserved.push((span, span.to_vec()));
        }
    }

    pub fn restore_preserved(&mut self) {
        self.records.preserved.drain(..).rev().for_each(|(span, bytes)| span.copy_from(Span::of(&bytes).start));
    }

    fn end(&mut self) -> Result {
        if let Some(device) = self.device.flatten() {
            held::order(Some(device), self.queue)?;
            // The body had device addresses, and may have left work of its own on the default stream.
            if !self.launched && !self.records.extents.is_empty() {
                device.queues.legacy.fence();
            }
        }
        self.finish_launches()?;
        self.detach_all()?;
        self.release_holds()?;
        self.outer_default_device.into_iter().for_each(selection::set_task_device_number);
        self.restore_preserved();
        let records = &mut self.records;
        records.sections.clear();
        records.created.clear();
        records.counted.clear();
        records.objects.clear();
        records.extents.clear();
        Ok(())
    }
}
