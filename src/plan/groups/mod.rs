//! Kernels and routines in which a gang or a worker runs code as one.

mod gang;
mod group_values;
mod share;
pub mod stream;
mod thread;
