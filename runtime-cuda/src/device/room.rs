//! Device memory for a whole object of which only some members are present, so that they keep their places in it.

use std::collections::BTreeMap;

use super::Block;
use crate::span::Span;

pub struct Room {
    pub host: Span,
    pub device: usize,
    block: Block,
    members: usize,
}

/// By host address.
#[derive(Default)]
pub struct Rooms(BTreeMap<usize, Room>);

impl Rooms {
    pub fn containing(&self, span: Span) -> Option<&Room> {
        self.0
            .range(..=span.start)
            .next_back()
            .map(|(_, room)| room)
            .filter(|room| room.host.holds(span.start) && room.host.contains(span))
    }

    pub fn any_overlaps(&self, span: Span) -> bool {
        self.0.range(..span.end()).next_back().is_some_and(|(_, room)| room.host.overlaps(span))
    }

    /// The room must get its first member at once.
    pub fn add(&mut self, host: Span, device: usize, block: Block) {
        self.0.insert(host.start, Room { host, device, block, members: 0 });
    }

    /// Counts a new member of the room that contains `span`, if one does. Gives the room's start and the member's place.
    pub fn admit(&mut self, span: Span) -> Option<(usize, usize)> {
        let start = self.containing(span)?.host.start;
        let room = self.0.get_mut(&start)?;
        room.members += 1;
        Some((start, room.host.rebase(span.start, room.device)))
    }

    /// Gives the memory of the room at `start` when its last member leaves.
    pub fn leave(&mut self, start: usize) -> Option<Block> {
        let room = self.0.get_mut(&start)?;
        room.members -= 1;
        if room.members == 0 { self.0.remove(&start).map(|room| room.block) } else { None }
    }
}
