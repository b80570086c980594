//! Declared globals and their copy on each device.

mod links;

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;

pub use links::{Bind, bind, link, linked};

use crate::device::{Channel, Device, Mapping, Origin, QueueName, Table};
use crate::error::{Result, refuse};
use crate::flags::Flags;
use crate::span::Span;

#[derive(PartialEq)]
enum Initial {
    /// No copy until a construct maps it.
    Absent,
    Undefined,
    Zero,
    Bytes(Arc<[u8]>),
}

struct Global {
    key: String,
    host: Span,
    initial: Initial,
    is_descriptor: bool,
}

/// Locked before any table.
static GLOBALS: Mutex<Vec<Global>> = Mutex::new(Vec::new());
static GLOBAL_COUNT: AtomicUsize = AtomicUsize::new(0);

pub fn declare(flags: Flags, key: String, host: Span) {
    let is_descriptor = flags.contains(Flags::DESCRIPTOR);
    let is_link = flags.contains(Flags::LINK) && !is_descriptor;
    let globals = &mut *GLOBALS.lock();
    let covers =
        |known: &Global| known.key == key && known.host.contains(host) && (is_link || known.initial != Initial::Absent);
    if host.start == 0 || host.bytes == 0 || globals.iter().any(covers) {
        return;
    }
    // The device starts from the initial value, however much later it is first used.
    let is_zero = || host.pieces(1 << 16).all(|piece| piece.to_vec().iter().fold(0, |bits, byte| bits | byte) == 0);
    let initial = match flags {
        _ if is_link => Initial::Absent,
        _ if flags.contains(Flags::TO) && !is_zero() => Initial::Bytes(host.to_vec().into()),
        _ if flags.intersects(Flags::TO | Flags::ZERO | Flags::DESCRIPTOR) => Initial::Zero,
        _ => Initial::Undefined,
    };
    globals.push(Global { key, host, initial, is_descriptor });
    GLOBAL_COUNT.store(globals.len(), Release);
}

pub fn host_span(key: &str) -> Option<Span> {
    GLOBALS.lock().iter().filter(|global| global.key == key).map(|global| global.host).max_by_key(|span| span.bytes)
}

/// Gives `device` its copy of each global that has none there yet.
pub fn place(device: &'static Device) -> Result {
    if device.globals_placed.load(Acquire) == GLOBAL_COUNT.load(Acquire) {
        return Ok(());
    }
    let globals = GLOBALS.lock();
    let channel = Channel::open(device, QueueName::Synchronous)?;
    // A common block may be declared with several sizes, and the largest must come first.
    let mut missing: Vec<_> = globals[device.globals_placed.load(Acquire)..].iter().collect();
    missing.sort_by_key(|global| std::cmp::Reverse(global.host.bytes));
    missing.into_iter().try_for_each(|global| global.place(channel, &mut device.table.lock()))?;
    device.globals_placed.store(globals.len(), Release);
    Ok(())
}

impl Global {
    fn place(&self, channel: Channel, table: &mut Table) -> Result {
        let Global { key, host, initial, .. } = self;
        match table.overlapping(*host) {
            _ if *initial == Initial::Absent => return Ok(()),
            Some(mapping) if mapping.host.contains(*host) => {
                mapping.origin = Origin::Declared;
                return Ok(());
            }
            Some(mapping) => refuse!("the global `{key}` is declared, but part of it is present as `{}`", mapping.name),
            None => {}
        }
        let copy = channel.device.allocate(host.bytes, None, format_args!("the global `{key}`"))?.span();
        match initial {
            Initial::Bytes(bytes) => channel.upload(Span::of(bytes), copy.start)?,
            Initial::Zero => channel.zero(copy)?,
            Initial::Absent | Initial::Undefined => {}
        }
        let mapping = Mapping::new(*host, copy.start, Origin::Declared, key.clone(), "its declaration".into());
        let first_value = if let Initial::Bytes(bytes) = initial { bytes.clone() } else { Arc::default() };
        mapping.first_value.set(Some(first_value).filter(|_| !self.is_descriptor));
        table.insert(mapping);
        Ok(())
    }
}
