//! Kernels, launchers and edits to host source.

pub mod host;
