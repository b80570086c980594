//! What must change in C++ source, outside its regions, before nvcc can compile it.

use crate::source::Span;

#[derive(Debug, Default)]
pub struct Adaptations {
    /// The empty span before the specifiers of each declaration that gains `__host__ __device__`.
    pub marks: Vec<Span>,
}
