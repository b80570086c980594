//! A run of bytes in host or device memory.

pub const PAGE_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Span {
    pub start: usize,
    pub bytes: usize,
}

impl Span {
    pub fn new(start: usize, bytes: usize) -> Self {
        Span { start, bytes }
    }

    pub fn between(start: usize, end: usize) -> Self {
        Span { start, bytes: end.saturating_sub(start) }
    }

    pub fn of(bytes: &[u8]) -> Self {
        Span::of_value(bytes)
    }

    pub fn of_value<T: ?Sized>(value: &T) -> Self {
        Span::new(std::ptr::from_ref(value).cast::<u8>() as usize, size_of_val(value))
    }

    pub fn end(self) -> usize {
        self.start.saturating_add(self.bytes)
    }

    pub fn holds(self, address: usize) -> bool {
        self.start <= address && address < self.end()
    }

    pub fn contains(self, other: Span) -> bool {
        self.start <= other.start && other.end() <= self.end()
    }

    pub fn intersection(self, other: Span) -> Span {
        Span::between(self.start.max(other.start), self.end().min(other.end()))
    }

    /// Whether it starts in the program's own image or a library's, and not on a stack or the heap.
    pub fn is_static(self) -> bool {
        let mut found = std::mem::MaybeUninit::uninit();
        // SAFETY: `dladdr` only compares the address, and writes to `found`, which has room.
        unsafe { libc::dladdr(self.start as *const libc::c_void, found.as_mut_ptr()) != 0 }
    }

    /// How many of its bytes, from the start on, lie in this process's memory.
    pub fn bytes_in_memory(self) -> usize {
        let first_page = self.start - self.start % PAGE_BYTES;
        let is_in_memory = |bytes: usize| {
            let length = (self.start - first_page).saturating_add(bytes);
            // SAFETY: with `MS_ASYNC` the call only looks the pages up, and fails if one is not mapped.
            let status = unsafe { libc::msync(first_page as *mut libc::c_void, length, libc::MS_ASYNC) };
            status == 0 || std::io::Error::last_os_error().raw_os_error() != Some(libc::ENOMEM)
        };
        let (mut good, mut bad) = (0, self.bytes);
        if is_in_memory(bad) {
            return bad;
        }
        while bad - good > 1 {
            let middle = good.midpoint(bad);
            *(if is_in_memory(middle) { &mut good } else { &mut bad }) = middle;
        }
        good
    }

    pub fn overlaps(self, other: Span) -> bool {
        self.intersection(other).bytes > 0
    }

    /// Consecutive parts of at most `bytes` each.
    pub fn pieces(self, bytes: usize) -> impl Iterator<Item = Span> {
        (self.start..self.end()).step_by(bytes).map(move |start| Span::new(start, bytes).intersection(self))
    }

    /// What is left without `holes`, which are in ascending order.
    pub fn without(self, holes: impl IntoIterator<Item = Span>) -> Vec<Span> {
        let mut parts = Vec::new();
        let mut start = self.start;
        for hole in holes {
            parts.push(Span::between(start, hole.start).intersection(self));
            start = start.max(hole.end());
        }
        parts.push(Span::between(start, self.end()));
        parts.retain(|part| part.bytes > 0);
        parts
    }

    /// The address that is to `origin` as `address` is to this span's start. `address` may lie outside the span.
    pub fn rebase(self, address: usize, origin: usize) -> usize {
        origin.wrapping_add(address.wrapping_sub(self.start))
    }

    /// Fills this host memory from the host memory at `source`.
    pub fn copy_from(self, source: usize) {
        if self.bytes > 0 {
            // SAFETY: both ranges are valid under the crate's rule for addresses, and `copy` allows an overlap.
            unsafe { std::ptr::copy(source as *const u8, self.start as *mut u8, self.bytes) }
        }
    }

    /// Sets each byte of this host memory.
    pub fn fill(self, byte: u8) {
        if self.bytes > 0 {
            // SAFETY: the range is valid under the crate's rule for addresses.
            unsafe { std::ptr::write_bytes(self.start as *mut u8, byte, self.bytes) }
        }
    }

    /// Whether this host memory, which is not empty, holds `bytes`.
    pub fn equals(self, bytes: &[u8]) -> bool {
        // SAFETY: the range is valid under the crate's rule for addresses.
        bytes == unsafe { std::slice::from_raw_parts(self.start as *const u8, self.bytes) }
    }

    /// A copy of this host memory.
    pub fn to_vec(self) -> Vec<u8> {
        let mut copy = vec![0; self.bytes];
        Span::new(copy.as_mut_ptr() as usize, self.bytes).copy_from(self.start);
        copy
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn holes_may_straddle_either_end() {
        let holes = [Span::new(4, 8), Span::new(20, 4), Span::new(24, 2), Span::new(38, 8), Span::new(60, 8)];
        assert_eq!(Span::new(10, 30).without(holes), [Span::between(12, 20), Span::between(26, 38)]);
    }

    #[test]
    fn the_last_piece_is_short() {
        let pieces: Vec<_> = Span::new(3, 10).pieces(4).collect();
        assert_eq!(pieces, [Span::new(3, 4), Span::new(7, 4), Span::new(11, 2)]);
    }

    #[test]
    fn neighbours_do_not_overlap() {
        assert!(!Span::new(0, 8).overlaps(Span::new(8, 8)));
        assert!(Span::new(0, 9).overlaps(Span::new(8, 8)));
    }
}
