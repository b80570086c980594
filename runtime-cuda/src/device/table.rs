//! The table of present data, found by host address, by the pointer it was mapped from, or by device address.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::queue::{Fence, Queue};
use super::room::Rooms;
use super::{Block, Milestone};
use crate::error::Result;
use crate::span::Span;

pub enum Origin {
    /// Mapped by the program, and freed when its counts reach zero.
    Mapped(Block),
    /// The same in the room that starts at this host address.
    Member(usize),
    /// A declared global, present for the whole run.
    Declared,
    /// The program's own device memory, present until the program says otherwise.
    Associated,
}

/// A pointer or descriptor whose device copy holds a device address.
pub struct Attachment {
    /// The bytes of the device copy.
    pub image: Vec<u8>,
    pub count: usize,
}

pub struct Mapping {
    pub host: Span,
    pub device: usize,
    pub origin: Origin,
    pub structured: usize,
    pub dynamic: usize,
    /// By host address.
    pub attachments: BTreeMap<usize, Attachment>,
    /// Tells this mapping from any other that the same bytes have had. The table sets it.
    pub serial: u64,
    pub name: String,
    pub site: String,
    /// The asynchronous upload that first fills it, until a synchronous kernel has used it.
    pub arrival: Cell<Option<Fence>>,
    /// The latest OpenMP task to fill it, or to attach or detach a pointer in it, is done with that.
    pub prepared: RefCell<Option<Arc<Milestone>>>,
    /// It is a pointer in a room, present only for as long as it is attached.
    pub is_slot: bool,
    /// OpenMP's tasks use it, so that the waits for them are the runtime's duty and no fault of the program.
    pub has_tasks: Cell<bool>,
    /// What a declared global held when the program started, until it is first copied. Trailing zeros may be left out.
    pub first_value: Cell<Option<Arc<[u8]>>>,
    /// The latest work on each asynchronous queue that uses it.
    users: RefCell<Vec<Fence>>,
    /// The pointers outside `host` that it was mapped from.
    bases: Vec<usize>,
    /// The thread that created it, until another maps it.
    thread: Option<usize>,
}

impl Mapping {
    pub fn new(host: Span, device: usize, origin: Origin, name: String, site: String) -> Self {
        let (attachments, arrival, prepared, has_tasks, first_value, users, bases) = Default::default();
        Mapping {
            host,
            device,
            origin,
            structured: 0,
            dynamic: 0,
            attachments,
            serial: 0,
            is_slot: false,
            name,
            site,
            arrival,
            prepared,
            has_tasks,
            first_value,
            users,
            bases,
            thread: Some(this_thread()),
        }
    }

    pub fn device_address(&self, host: usize) -> usize {
        self.host.rebase(host, self.device)
    }

    pub fn device_span(&self) -> Span {
        Span::new(self.device, self.host.bytes)
    }

    pub fn is_unused(&self) -> bool {
        matches!(self.origin, Origin::Mapped(_) | Origin::Member(_)) && self.structured == 0 && self.dynamic == 0
    }

    /// Notes that the calling thread maps this data.
    pub fn note_thread(&mut self) {
        self.thread = self.thread.filter(|&creator| creator == this_thread());
    }

    pub fn has_one_thread(&self) -> bool {
        self.thread.is_some()
    }

    /// Notes that the work which `queue` gets next uses this data.
    pub fn note_use(&self, queue: &'static Queue) {
        let mut users = self.users.borrow_mut();
        users.retain(|user| !std::ptr::eq(user.queue, queue));
        users.push(queue.next_fence());
    }

    /// Orders the later work of `queue` after that of the queues that use this data.
    pub fn follow_users(&self, queue: &'static Queue) -> Result {
        self.users.borrow().iter().filter(|user| !user.has_passed()).try_for_each(|user| queue.follow(user.queue))
    }

    /// Waits for the queues that use this data, and tells whether any had work left.
    pub fn await_users(&self) -> Result<bool> {
        self.users.take().iter().try_fold(false, |any, user| Ok(user.catch_up()? || any))
    }

    /// The attachments that overlap `span`, in ascending order, each with its place on the host.
    pub fn attachments_in(&self, span: Span) -> impl Iterator<Item = (Span, &Attachment)> {
        let from = self.attachments.range(..=span.start).next_back().map_or(span.start, |(&start, _)| start);
        let placed = self.attachments.range(from..span.end());
        placed
            .map(|(&start, attachment)| (Span::new(start, attachment.image.len()), attachment))
            .filter(move |(place, _)| place.overlaps(span))
    }
}

/// Differs among the threads that are alive.
pub fn this_thread() -> usize {
    thread_local!(static MARK: u8 = const { 0 });
    MARK.with(|mark| std::ptr::from_ref(mark).addr())
}

#[derive(Default)]
pub struct Table {
    by_host: BTreeMap<usize, Mapping>,
    /// Each entry is an address and then the host start of its mapping.
    by_base: BTreeSet<(usize, usize)>,
    by_device: BTreeSet<(usize, usize)>,
    changes: u64,
    pub rooms: Rooms,
    /// By host address, the pointers that a clause found no device copy of to attach, with their bytes then.
    pub loose_pointers: BTreeMap<usize, Vec<u8>>,
}

impl Table {
    /// Grows whenever data comes or goes, or a pointer is detached.
    pub fn changes(&self) -> u64 {
        self.changes
    }

    pub fn note_change(&mut self) {
        self.changes += 1;
    }

    pub fn mappings(&self) -> impl Iterator<Item = &Mapping> {
        self.by_host.values()
    }

    /// The last mapping that shares a byte with `span`. An empty span stands for the byte at its start.
    pub fn overlapping(&mut self, span: Span) -> Option<&mut Mapping> {
        // Most look-ups name the start of their data, which is found several times as fast as a range.
        if self.by_host.get(&span.start).is_some_and(|mapping| mapping.host.bytes >= span.bytes) {
            return self.by_host.get_mut(&span.start);
        }
        let last = span.start.saturating_add(span.bytes.saturating_sub(1));
        let (_, mapping) = self.by_host.range_mut(..=last).next_back()?;
        (mapping.host.end() > span.start).then_some(mapping)
    }

    pub fn containing(&mut self, span: Span) -> Option<&mut Mapping> {
        self.overlapping(span).filter(|mapping| mapping.host.contains(span))
    }

    pub fn holding(&self, address: usize) -> Option<&Mapping> {
        let mapping = self.by_host.get(&address).or_else(|| Some(self.by_host.range(..=address).next_back()?.1))?;
        mapping.host.holds(address).then_some(mapping)
    }

    /// The data that a pointer leads to. A section that was mapped from the pointer wins over a neighbour that merely
    /// lies at that address, as under a one-based `a = storage - 1`.
    pub fn target_of(&self, pointer: usize) -> Option<&Mapping> {
        let holder = self.holding(pointer);
        if holder.is_some_and(|mapping| mapping.host.start == pointer) {
            return holder;
        }
        let section = self.by_base.range((pointer, 0)..=(pointer, usize::MAX)).next();
        section.and_then(|(_, start)| self.by_host.get(start)).or(holder)
    }

    /// The mappings that share a byte with `span`, in ascending order.
    pub fn within(&self, span: Span) -> impl Iterator<Item = &Mapping> {
        let from = self.holding(span.start).map_or(span.start, |first| first.host.start);
        self.by_host.range(from..span.end()).map(|(_, mapping)| mapping)
    }

    /// For a span that is partly present in a room, its parts in order, each with whether it is present.
    pub fn parts(&self, span: Span) -> Option<Vec<(Span, bool)>> {
        self.rooms.containing(span)?;
        let present: Vec<_> = self.within(span).map(|mapping| mapping.host.intersection(span)).collect();
        let gaps = span.without(present.iter().copied()).into_iter().map(|gap| (gap, false));
        let mut parts: Vec<_> = gaps.chain(present.iter().map(|&part| (part, true))).collect();
        parts.sort_by_key(|(part, _)| part.start);
        Some(parts).filter(|parts| parts.len() > 1)
    }

    pub fn holding_device_address(&self, address: usize) -> Option<&Mapping> {
        let (_, start) = self.by_device.range(..=(address, usize::MAX)).next_back()?;
        self.by_host.get(start).filter(|mapping| mapping.device_span().holds(address))
    }

    /// `mapping` must overlap nothing that is present.
    pub fn insert(&mut self, mut mapping: Mapping) -> &mut Mapping {
        self.changes += 1;
        mapping.serial = self.changes;
        self.by_device.insert((mapping.device, mapping.host.start));
        self.by_host.entry(mapping.host.start).or_insert(mapping)
    }

    /// Notes that the mapping at `start` is subscripted from `base`, which lies outside it.
    pub fn add_base(&mut self, start: usize, base: usize) {
        if let Some(mapping) = self.by_host.get_mut(&start)
            && self.by_base.insert((base, start))
        {
            mapping.bases.push(base);
        }
    }

    /// Gives the memory that the mapping owned.
    pub fn remove(&mut self, start: usize) -> Option<Block> {
        let mapping = self.by_host.remove(&start)?;
        self.changes += 1;
        self.by_device.remove(&(mapping.device, start));
        for base in mapping.bases {
            self.by_base.remove(&(base, start));
        }
        match mapping.origin {
            Origin::Mapped(block) => Some(block),
            Origin::Member(room) => self.rooms.leave(room),
            Origin::Declared | Origin::Associated => None,
        }
    }

    /// Removes all that starts in `span` but the declared globals and the data of open constructs.
    pub fn remove_unheld(&mut self, span: Span) -> Vec<Block> {
        let is_unheld = |mapping: &&Mapping| mapping.structured == 0 && !matches!(mapping.origin, Origin::Declared);
        let inside = self.by_host.range(span.start..span.end()).map(|(_, mapping)| mapping);
        let starts: Vec<_> = inside.filter(is_unheld).map(|mapping| mapping.host.start).collect();
        starts.into_iter().filter_map(|start| self.remove(start)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn table(spans: &[(usize, usize)]) -> Table {
        let mut table = Table::default();
        for &(start, bytes) in spans {
            let span = Span::new(start, bytes);
            table.insert(Mapping::new(span, start * 100, Origin::Associated, String::new(), String::new()));
        }
        table
    }

    #[test]
    fn overlap_is_found_from_either_side_and_from_around() {
        let mut table = table(&[(100, 50)]);
        for (start, bytes, overlaps) in
            [(90, 10, false), (90, 11, true), (149, 9, true), (150, 9, false), (0, 999, true)]
        {
            assert_eq!(table.overlapping(Span::new(start, bytes)).is_some(), overlaps, "{start}+{bytes}");
        }
        assert!(table.containing(Span::new(90, 20)).is_none());
        assert!(table.containing(Span::new(149, 0)).is_some());
        assert!(table.containing(Span::new(150, 0)).is_none());
    }

    #[test]
    fn a_section_is_found_from_a_base_inside_its_neighbour() {
        let mut table = table(&[(100, 50), (150, 50)]);
        table.add_base(150, 142);
        assert_eq!(table.target_of(142).unwrap().device_address(142), 15_000 - 8);
        table.remove(150);
        assert_eq!(table.target_of(142).unwrap().device_address(142), 10_042);
    }

    #[test]
    fn device_addresses_lead_back() {
        let table = table(&[(100, 50), (200, 8)]);
        assert_eq!(table.holding_device_address(20_007).unwrap().host.start, 200);
        assert!(table.holding_device_address(20_008).is_none());
    }
}
