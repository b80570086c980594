//! Emulated memory: host allocations apart from the program's own, counted against each device's size.

use std::alloc::Layout;
use std::collections::BTreeMap;

use parking_lot::Mutex;

use super::active_device;
use crate::settings::SETTINGS;
use crate::span::Span;

/// Huge as an integer or a real and invalid as a pointer. It is no NaN, which passes checks such as `error > limit`.
pub const POISON: u8 = 0x5A;
const ALIGNMENT: usize = 256;

/// The values are those of `cudaMemoryType`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub enum Kind {
    Pinned = 1,
    Device = 2,
    Managed = 3,
}

#[derive(Clone, Copy)]
pub struct Allocation {
    pub span: Span,
    pub kind: Kind,
    pub device: usize,
}

struct Heap {
    allocations: BTreeMap<usize, Allocation>,
    /// Bytes of device memory, by device.
    used: BTreeMap<usize, usize>,
}

static HEAP: Mutex<Heap> = Mutex::new(Heap { allocations: BTreeMap::new(), used: BTreeMap::new() });

impl Allocation {
    fn device_bytes(&self) -> usize {
        if self.kind == Kind::Device { self.span.bytes } else { 0 }
    }
}

pub fn free_bytes() -> usize {
    SETTINGS.emulated_memory - HEAP.lock().used.get(&active_device()).unwrap_or(&0)
}

pub fn allocate(kind: Kind, bytes: usize) -> Option<usize> {
    let layout = Layout::from_size_align(bytes.max(1), ALIGNMENT).ok()?;
    let mut allocation = Allocation { span: Span::new(0, layout.size()), kind, device: active_device() };
    let Heap { allocations, used } = &mut *HEAP.lock();
    let used = used.entry(allocation.device).or_default();
    if allocation.device_bytes() > SETTINGS.emulated_memory - *used {
        return None;
    }
    // SAFETY: the layout's size is not zero.
    allocation.span.start = std::ptr::NonNull::new(unsafe { std::alloc::alloc(layout) })?.as_ptr() as usize;
    if kind != Kind::Pinned {
        allocation.span.fill(POISON);
    }
    *used += allocation.device_bytes();
    allocations.insert(allocation.span.start, allocation);
    Some(allocation.span.start)
}

/// `None` when no allocation starts at `address`.
pub fn free(address: usize) -> Option<()> {
    let Heap { allocations, used } = &mut *HEAP.lock();
    let allocation = allocations.remove(&address)?;
    *used.get_mut(&allocation.device)? -= allocation.device_bytes();
    let layout = Layout::from_size_align(allocation.span.bytes, ALIGNMENT).ok()?;
    // SAFETY: `allocate` got this address with this layout, and it has just left the map, so it is freed once.
    unsafe { std::alloc::dealloc(address as *mut u8, layout) };
    Some(())
}

pub fn allocation_at(address: usize) -> Option<Allocation> {
    let heap = HEAP.lock();
    let (_, allocation) = heap.allocations.range(..=address).next_back()?;
    allocation.span.holds(address).then_some(*allocation)
}
