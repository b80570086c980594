//! A device that the program has started: its present data, its memory and its queues.

mod batch;
mod channel;
mod listing;
mod milestone;
mod pipeline;
mod pool;
mod queue;
mod room;
mod rows;
mod table;

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::{LazyLock, OnceLock};

use parking_lot::Mutex;

pub use channel::Channel;
pub use listing::Listing;
pub use milestone::Milestone;
pub use pipeline::Direction;
pub use pool::{ALIGNMENT, Block, Pool};
pub use queue::{Queue, QueueName};
pub use table::{Attachment, Mapping, Origin, Table, this_thread};

use crate::backend::{Description, Memory, backend};
use crate::error::{Error, Result, refuse};
use crate::managed;
use crate::span::Span;
use channel::Deliveries;
use queue::Queues;

const PINNED_RESERVE: usize = 256 << 20;

pub struct Device {
    pub number: usize,
    pub description: Description,
    /// Held while data is copied in or out, so that no thread finds data present before it has arrived.
    pub table: Mutex<Table>,
    pub queues: Queues,
    /// How many of the declared globals have their copy here.
    pub globals_placed: AtomicUsize,
    memory: Pool,
    pinned: Pool,
    deliveries: Deliveries,
    /// What `acc_malloc` and `omp_target_alloc` have handed out, by address.
    lent: Mutex<BTreeMap<usize, Block>>,
}

static DEVICES: LazyLock<Result<Vec<OnceLock<Result<Device>>>>> =
    LazyLock::new(|| Ok((0..backend().device_count()?).map(|_| OnceLock::new()).collect()));

impl Device {
    pub fn count() -> Result<usize> {
        DEVICES.as_ref().map(Vec::len).map_err(Error::clone)
    }

    /// The device that the program had chosen with `cudaSetDevice` before this runtime could choose any.
    pub fn programs_own() -> Option<i32> {
        static NUMBER: LazyLock<Option<i32>> = LazyLock::new(|| backend().current_device().map(|number| number as i32));
        *NUMBER
    }

    /// Starts the device on its first use.
    pub fn get(number: i32) -> Result<&'static Device> {
        Self::programs_own();
        let devices = DEVICES.as_ref().map_err(Error::clone)?;
        let Some(slot) = usize::try_from(number).ok().and_then(|index| devices.get(index)) else {
            refuse!("there is no device {number}: the devices are numbered from 0 to {}", devices.len() - 1)
        };
        slot.get_or_init(|| Device::start(number as usize)).as_ref().map_err(Error::clone)
    }

    pub fn started() -> impl Iterator<Item = &'static Device> {
        DEVICES.iter().flatten().filter_map(|slot| slot.get()?.as_ref().ok())
    }

    fn start(number: usize) -> Result<Device> {
        let description = backend().describe(number)?;
        Ok(Device {
            number,
            table: Mutex::default(),
            queues: Queues::default(),
            globals_placed: AtomicUsize::new(0),
            memory: Pool::new(Memory::Device, description.memory / 8),
            pinned: Pool::new(Memory::Pinned, PINNED_RESERVE),
            deliveries: Deliveries::default(),
            lent: Mutex::default(),
            description,
        })
    }

    /// Makes this the device that the calling thread's driver calls and launches go to.
    pub fn activate(&self) -> Result {
        backend().activate(self.number)
    }

    /// Counts the pool's idle memory as free, since an allocation can have it.
    pub fn free_memory(&self) -> Result<usize> {
        self.activate()?;
        Ok(backend().free_memory()? + self.memory.idle_bytes())
    }

    /// Device memory for `purpose`. With `only_user`, it may be memory that earlier work on that queue still uses.
    pub fn allocate(&self, bytes: usize, only_user: Option<&Queue>, purpose: std::fmt::Arguments) -> Result<Block> {
        if let Some(block) = self.memory.take(bytes, only_user)? {
            return Ok(block);
        }
        let message = format!(
            "out of device memory: {purpose} needs {bytes} bytes, and device {} has {} of its {} free. Keep less data \
             on the device at once",
            self.number,
            self.free_memory()?,
            self.description.memory
        );
        Err(Error::Data(message, Listing { device: self.number, near: None }))
    }

    /// Gives back memory that work on any queue may still be using.
    pub fn release(&self, block: Block) -> Result {
        self.memory.give(block, self.queues.fences())
    }

    /// Memory for the program to manage, or `None` when the device is full.
    pub fn lend(&self, bytes: usize) -> Result<Option<usize>> {
        self.activate()?;
        let Some(block) = self.memory.take(bytes, None)? else { return Ok(None) };
        let address = block.address();
        self.lent.lock().insert(address, block);
        Ok(Some(address))
    }

    pub fn take_back(&self, address: usize) -> Result {
        let Some(block) = self.lent.lock().remove(&address) else {
            refuse!("{address:#x} was not allocated on device {}, or has been freed already", self.number)
        };
        self.activate()?;
        // The program's own kernels and library calls may be using it on the default stream.
        self.queues.legacy.synchronize()?;
        self.release(block)
    }

    /// The present data or the allocation that holds a device address.
    pub fn extent_of(&self, address: usize) -> Result<Option<Span>> {
        let present = self.table.lock().holding_device_address(address).map(Mapping::device_span);
        let lent = || self.lent.lock().range(..=address).next_back().map(|(_, block)| block.span());
        let foreign = || backend().allocation_at(address).filter(|(memory, _)| *memory == Memory::Device);
        self.activate()?;
        let own = present.or_else(|| lent().filter(|span| span.holds(address)));
        Ok(own.or_else(|| managed::extent_of(address)).or_else(|| Some(foreign()?.1)))
    }

    /// Removes what the program left mapped of a local variable. One that the compiler made static keeps its copy, since
    /// programs rely on that without saying `save`.
    pub fn forget(&self, variable: Span) -> Result {
        let table = &mut *self.table.lock();
        if variable.start == 0 || table.overlapping(variable).is_none() || variable.is_static() {
            return Ok(());
        }
        self.activate()?;
        table.remove_unheld(variable).into_iter().try_for_each(|block| self.release(block))
    }

    /// Finishes all work, forgets the data that the program mapped, and gives the pools back.
    pub fn shut_down(&self) -> Result {
        self.activate()?;
        self.queues.all().iter().try_for_each(|queue| queue.wait_on_host())?;
        let blocks = self.table.lock().remove_unheld(Span::between(0, usize::MAX));
        blocks.into_iter().try_for_each(|block| self.release(block))?;
        self.memory.trim()?;
        self.pinned.trim()
    }
}
