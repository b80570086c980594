//! The `__device__` variables through which kernels find declared globals, kept up to date before each launch.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;

use super::{GLOBAL_COUNT, GLOBALS};
use crate::backend::backend;
use crate::device::{Attachment, Channel, Device, QueueName, Table};
use crate::error::Result;
use crate::span::Span;
use crate::{absent, selection};

pub type Bind = extern "C" fn(device_address: usize);

/// What the links hold in one copy of the `__device__` variables.
#[derive(Default)]
struct Bound {
    /// The device and its table's changes when all this was last brought up to date.
    checked: Option<(usize, u64)>,
    addresses: Vec<usize>,
    /// The linked descriptors, and the bytes that they held on the host.
    descriptors: Vec<(Span, Vec<u8>)>,
}

struct Link {
    key: String,
    bind: Bind,
    /// Empty until the global is declared.
    host: Span,
    is_descriptor: bool,
}

struct Links {
    links: Vec<Link>,
    /// How many links and globals there were when they were last matched.
    matched: usize,
    bound: Vec<Bound>,
}

/// Locked before the globals.
static LINKS: Mutex<Links> = Mutex::new(Links { links: Vec::new(), matched: 0, bound: Vec::new() });
static HAS_LINKS: AtomicBool = AtomicBool::new(false);

pub fn link(key: String, bind: Bind) {
    LINKS.lock().links.push(Link { key, bind, host: Span::default(), is_descriptor: false });
    HAS_LINKS.store(true, Release);
}

/// The host addresses of the globals that device routines name, as of the latest [`bind`].
pub fn linked() -> Vec<usize> {
    LINKS.lock().links.iter().map(|link| link.host.start).collect()
}

/// Comes before a launch on `device`, which is active.
pub fn bind(device: &'static Device) -> Result {
    if !HAS_LINKS.load(Acquire) {
        return Ok(());
    }
    let all = &mut *LINKS.lock();
    all.match_globals();
    let Links { links, bound, .. } = all;
    let copy = if backend().shares_symbols() { 0 } else { device.number };
    bound.resize_with(bound.len().max(copy + 1), Bound::default);
    let bound = &mut bound[copy];
    let table = &mut *device.table.lock();
    let state = Some((device.number, table.changes()));
    if bound.checked == state && bound.descriptors.iter().all(|(host, seen)| host.equals(seen)) {
        return Ok(());
    }
    bound.checked = state;
    // Gathered launches must see the globals as they were.
    Device::started().try_for_each(|each| each.activate().and_then(|()| each.queues.submit()))?;
    device.activate()?;
    let descriptors = links.iter().filter(|link| link.is_descriptor);
    bound.descriptors = descriptors.map(|link| (link.host, link.host.to_vec())).collect();
    bound.descriptors.iter().try_for_each(|(host, bytes)| refresh(device, table, *host, bytes.clone()))?;
    let is_absent = |link: &&Link| {
        // A descriptor begins with the address of its data.
        let data = link.is_descriptor.then(|| link.host.to_vec().first_chunk().copied().map(usize::from_ne_bytes));
        data.unwrap_or(Some(link.host.start)).is_some_and(|data| data != 0 && device_address(table, data) == 0)
    };
    absent::note_globals(links.iter().filter(is_absent).map(|link| link.key.clone()).collect());
    bound.rebind(links, links.iter().map(|link| device_address(table, link.host.start)).collect())
}

impl Links {
    fn match_globals(&mut self) {
        let count = GLOBAL_COUNT.load(Acquire) + self.links.len();
        if std::mem::replace(&mut self.matched, count) == count {
            return;
        }
        let globals = GLOBALS.lock();
        for link in &mut self.links {
            if let Some(global) = globals.iter().find(|global| global.key == link.key) {
                (link.host, link.is_descriptor) = (global.host, global.is_descriptor);
            }
        }
        self.bound.iter_mut().for_each(|bound| bound.checked = None);
    }
}

/// Null for absent data.
fn device_address(table: &Table, host: usize) -> usize {
    if selection::is_shared(host) { host } else { table.target_of(host).map_or(0, |it| it.device_address(host)) }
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
    fn rebind(&mut self, links: &[Link], addresses: Vec<usize>) -> Result {
        if addresses == self.addresses {
            return Ok(());
        }
        // Earlier kernels must see the old addresses, and later ones on any stream the new.
        backend().synchronize_all()?;
        for (index, (link, address)) in links.iter().zip(&addresses).enumerate() {
            if self.addresses.get(index) != Some(address) {
                (link.bind)(*address);
            }
        }
        self.addresses = addresses;
        backend().synchronize_all()
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::AtomicUsize;

    use super::*;
    use crate::construct::Variable;
    use crate::construct::stack::routine;
    use crate::error::Text;
    use crate::flags::Flags;
    use crate::globals::declare;

    static DESCRIPTOR: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];
    static DATA: [u8; 16] = [0; 16];
    static BOUND: AtomicUsize = AtomicUsize::new(0);

    extern "C" fn keep(address: usize) {
        BOUND.store(address, Release);
    }

    /// The descriptor as a kernel that is launched now sees it.
    fn seen() -> Vec<u8> {
        routine("launch", |construct| construct.launch(1, Default::default(), Default::default()).map(drop));
        Span::new(BOUND.load(Acquire), size_of_val(&DESCRIPTOR)).to_vec()
    }

    #[test]
    fn a_descriptor_follows_the_host_and_its_data() {
        let words = |address: usize, extent: usize| [address.to_ne_bytes(), extent.to_ne_bytes()].concat();
        link("m::a".into(), keep);
        declare(Flags::DESCRIPTOR, "m::a".into(), Span::new(DESCRIPTOR.as_ptr() as usize, size_of_val(&DESCRIPTOR)));
        DESCRIPTOR[0].store(DATA.as_ptr() as usize, Release);
        assert_eq!(seen(), words(0, 0));

        let data = Variable { name: Text::of(c"a"), span: Span::of(&DATA) };
        let copy = routine("enter", |construct| construct.enter(Flags::TO, data, data.span.start)).unwrap();
        assert_eq!(seen(), words(copy, 0));
        DESCRIPTOR[1].store(16, Release);
        assert_eq!(seen(), words(copy, 16));
    }
}
