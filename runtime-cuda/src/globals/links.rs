//! The `__device__` variables through which kernels find declared globals, kept up to date before each launch.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;

use super::{GLOBAL_COUNT, GLOBALS, Global};
use crate::backend::backend;
use crate::device::{Attachment, Channel, Device, QueueName, Table};
use crate::error::Result;
use crate::selection;
use crate::span::Span;

pub type Bind = extern "C" fn(device_address: usize);

/// What the links hold in one copy of the `__device__` variables.
#[derive(Default)]
struct Bound {
    /// The device, its table's changes, and the number of globals and links, when all this was last brought up to date.
    checked: Option<(usize, u64, usize)>,
    addresses: Vec<usize>,
    /// The linked descriptors, and the bytes that they held on the host.
    descriptors: Vec<(Span, Vec<u8>)>,
}

struct Links {
    links: Vec<(String, Bind)>,
    bound: Vec<Bound>,
}

/// Locked before the globals.
static LINKS: Mutex<Links> = Mutex::new(Links { links: Vec::new(), bound: Vec::new() });
static HAS_LINKS: AtomicBool = AtomicBool::new(false);

pub fn link(key: String, bind: Bind) {
    LINKS.lock().links.push((key, bind));
    HAS_LINKS.store(true, Release);
}

/// Comes before a launch on `device`, which is active.
pub fn bind(device: &'static Device) -> Result {
    if !HAS_LINKS.load(Acquire) {
        return Ok(());
    }
    let Links { links, bound } = &mut *LINKS.lock();
    let copy = if backend().shares_symbols() { 0 } else { device.number };
    bound.resize_with(bound.len().max(copy + 1), Bound::default);
    let bound = &mut bound[copy];
    let state = Some((device.number, device.table.lock().changes(), GLOBAL_COUNT.load(Acquire) + links.len()));
    if bound.checked == state && bound.descriptors.iter().all(|(host, seen)| host.equals(seen)) {
        return Ok(());
    }
    bound.checked = state;
    let globals = GLOBALS.lock();
    let linked: Vec<_> = links.iter().map(|(key, _)| globals.iter().find(|global| global.key == *key)).collect();
    let table = &mut *device.table.lock();
    let descriptors = linked.iter().flatten().filter(|global| global.is_descriptor);
    bound.descriptors = descriptors.map(|global| (global.host, global.host.to_vec())).collect();
    bound.descriptors.iter().try_for_each(|(host, bytes)| refresh(device, table, *host, bytes.clone()))?;
    let address_of = |global: Option<&Global>| global.map_or(0, |global| device_address(table, global.host.start));
    bound.rebind(links, linked.into_iter().map(address_of).collect())
}

/// Null for absent data.
fn device_address(table: &Table, host: usize) -> usize {
    if selection::is_memory_shared() { host } else { table.target_of(host).map_or(0, |it| it.device_address(host)) }
}

/// Gives the device copy of a descriptor the host's bounds and the device address of its data.
fn refresh(device: &'static Device, table: &mut Table, host: Span, mut image: Vec<u8>) -> Result {
    let Some(address) = image.first_chunk_mut() else { return Ok(()) };
    *address = device_address(table, usize::from_ne_bytes(*address)).to_ne_bytes();
    let Some(mapping) = table.containing(host) else { return Ok(()) };
    if mapping.attachments.get(&host.start).is_none_or(|attachment| attachment.image != image) {
        backend().synchronize_all()?;
        Channel::open(device, QueueName::Synchronous)?.upload(Span::of(&image), mapping.device_address(host.start))?;
        mapping.attachments.insert(host.start, Attachment { image, count: 1 });
    }
    Ok(())
}

impl Bound {
    fn rebind(&mut self, links: &[(String, Bind)], addresses: Vec<usize>) -> Result {
        if addresses == self.addresses {
            return Ok(());
        }
        // Earlier kernels must see the old addresses, and later ones on any stream the new.
        backend().synchronize_all()?;
        for (index, ((_, bind), address)) in links.iter().zip(&addresses).enumerate() {
            if self.addresses.get(index) != Some(address) {
                bind(*address);
            }
        }
        self.addresses = addresses;
        backend().synchronize_all()
    }
}
