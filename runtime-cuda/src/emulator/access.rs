//! Catches a kernel that reaches outside device memory. A build with `-gpu=memcheck` calls this before each access.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::mem::ManuallyDrop;

use parking_lot::Mutex;

use super::memory;
use super::stack::STACK_BYTES;
use crate::device::{Device, Mapping};
use crate::error::{Site, fail};
use crate::loaded::{self, Object};
use crate::selection;
use crate::span::Span;

pub const ADVICE: &str =
    "Check its subscripts, and that every pointer it follows, a member too, is present on the device";

/// What the running kernel is known to be allowed.
struct Reach {
    site: Site,
    memory: Vec<Span>,
    /// These hold `__device__` variables and constants, but the host's own globals too.
    statics: Vec<Span>,
}

thread_local! {
    // Never dropped, since a kernel may run while the program exits.
    static REACH: ManuallyDrop<RefCell<Reach>> = const {
        ManuallyDrop::new(RefCell::new(Reach { site: Site::RUNTIME, memory: Vec::new(), statics: Vec::new() }))
    };
}

/// What kernels have allocated for themselves, by address. Freeing is not followed.
static KERNEL_HEAP: Mutex<BTreeMap<usize, Span>> = Mutex::new(BTreeMap::new());

pub fn note_allocation(span: Span) {
    if super::in_kernel() && span.start != 0 {
        let mut heap = KERNEL_HEAP.lock();
        heap.extract_if(span.start..span.end(), |_, _| true).for_each(drop);
        heap.insert(span.start, span);
    }
}

fn is_in_kernel_heap(access: Span) -> bool {
    KERNEL_HEAP.lock().range(..=access.start).next_back().is_some_and(|(_, span)| span.contains(access))
}

/// Starts a kernel from `site`, which may use the emulator's own `records`.
pub fn begin(site: Site, records: &[Span]) {
    REACH.with(|reach| {
        let reach = &mut *reach.borrow_mut();
        reach.site = site;
        records.clone_into(&mut reach.memory);
    });
}

/// Where the running kernel comes from.
pub fn site() -> Site {
    REACH.with(|reach| reach.try_borrow().map_or(Site::RUNTIME, |reach| reach.site))
}

pub fn check(access: Span, verb: &str) {
    let own_stack = Span::new(&raw const access as usize, STACK_BYTES);
    if !super::in_kernel() || own_stack.contains(access) || access.bytes == 0 {
        return;
    }
    let fault = REACH.with(|reach| {
        let reach = &mut *reach.borrow_mut();
        reach.fault(access).map(|place| (reach.site, place))
    });
    if let Some((site, place)) = fault.filter(|_| !selection::is_memory_shared()) {
        let Span { start, bytes } = access;
        let message = format!("a kernel {verb} {bytes} bytes at {start:#x}, {place}. {ADVICE}");
        fail(site, super::fault::telltale(start).unwrap_or(message));
    }
}

/// Stops a kernel that reaches `target` in the host's memory through the pointer at `address`, which lies in present data.
pub fn follow(address: usize, target: usize) {
    if !super::in_kernel() || memory::allocation_at(target).is_some() || selection::is_shared(target) {
        return;
    }
    let table = Device::get(super::active_device() as i32).ok().and_then(|device| device.table.try_lock());
    let holder = table.as_ref().and_then(|table| table.holding_device_address(address));
    let is_loose = |it: &&Mapping| !it.attachments.contains_key(&it.device_span().rebase(address, it.host.start));
    let holder = holder.filter(is_loose).map(|it| it.name.clone());
    drop(table);
    let is_own = Span::new(&raw const address as usize, STACK_BYTES).holds(target);
    if let Some(name) = holder.filter(|_| !is_own && !static_storage().iter().any(|span| span.holds(target))) {
        let fix = "Name the component in a data clause too, once the variable that holds it is present";
        fail(site(), format_args!("a kernel followed a component of `{name}` that leads to host memory. {fix}"));
    }
}

impl Reach {
    /// Where a forbidden access lands.
    fn fault(&mut self, access: Span) -> Option<String> {
        let is_in = |spans: &[Span]| spans.iter().any(|span| span.contains(access));
        if is_in(&self.memory) || is_in_kernel_heap(access) {
            return None;
        }
        if !is_in(&self.statics) {
            let allocation = memory::allocation_at(access.start).map(|allocation| allocation.span);
            self.memory.extend(allocation);
            if !is_in(&self.memory) {
                self.statics = static_storage();
            }
        }
        match () {
            _ if is_in(&self.memory) => None,
            _ if is_in(&self.statics) => host_copy(access),
            _ => host_copy(access).or_else(|| Some("outside device memory".into())),
        }
    }
}

/// Names the present data that `access` is the host's side of. The table is locked while a transfer waits for a kernel.
fn host_copy(access: Span) -> Option<String> {
    let table = Device::get(super::active_device() as i32).ok()?.table.try_lock()?;
    table.holding(access.start).map(|mapping| format!("in the host's copy of `{}`", mapping.name))
}

/// The loaded segments of the program and its libraries, and this thread's storage, where `__shared__` arrays are.
fn static_storage() -> Vec<Span> {
    loaded::objects().iter().flat_map(Object::storage).collect()
}
