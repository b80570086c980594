//! The function that host code calls: its parameters, its grids and its launches.

pub mod call;
mod callee_globals;
pub mod capture;
pub mod estimate;
pub mod geometry;
pub mod launch;
mod parameters;
pub mod records;
