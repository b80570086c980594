//! Many threads updating one place: reductions and atomics.

mod atomic;
mod contention;
pub mod reduction;
pub mod totals;
