//! Kernels, launchers and edits to host source.

pub mod cxx;
pub mod host;
