//! The data that a construct mapped, by the pointer that device code subscripts it from.

use crate::span::Span;

/// Sorted, since the rows of a pointer to pointers can make the list long.
#[derive(Default)]
pub struct Sections(Vec<(usize, Span)>);

impl Sections {
    pub fn add(&mut self, base: usize, span: Span) {
        match self.0.binary_search_by_key(&base, |&(known, _)| known) {
            Ok(index) if span.bytes > 0 && !self.0[index].1.holds(base) => self.0[index].1 = span,
            Ok(_) => {}
            Err(index) => self.0.insert(index, (base, span)),
        }
    }

    /// The section that `base` points into, else the latest with bytes, else an empty one.
    pub fn from(&self, base: usize) -> Option<Span> {
        self.0.binary_search_by_key(&base, |&(known, _)| known).ok().map(|index| self.0[index].1)
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
