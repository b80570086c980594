//! Passes over a region's statements, which settle the loops that run in parallel and the kernels that hold them.

mod carry;
mod definitions;
pub mod duplicate;
pub mod fuse;
mod hiding;
pub mod independence;
mod interchange;
pub mod join;
pub mod levels;
mod private;
mod shape;
pub mod split;
