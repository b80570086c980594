//! Facts about device code that the planner and `check` rest on.

pub mod uniformity;
