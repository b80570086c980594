//! Where the variables of device code live.

mod callee_scratch;
pub mod memory;
pub mod scratch;
