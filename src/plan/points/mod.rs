//! Kernels that are one nest, with a thread to each point or to a few.

mod blocked;
pub mod cache;
mod contraction;
pub mod grid;
pub mod tile;
mod tile_fill;
pub mod tune;
