//! The runtime that programs built by pragmalift link against.
