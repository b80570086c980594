//! Kernels, launchers and edits to host source.
