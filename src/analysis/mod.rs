//! Facts about device code that the planner and `check` rest on.

mod access;
mod affine;
mod alias;
mod calls;
mod collector;
mod crossings;
mod dependence;
mod extent;
mod flow;
mod footprint;
mod pattern;
mod reach;
mod scope;
mod sharing;
mod stored_pointers;
mod subscripts;
mod temporaries;
pub mod uniformity;
mod update;
mod usage;

pub use access::{Access, Reach, Use, is_place};
pub use affine::{Affine, Definitions, mentions};
pub use alias::{Aliasing, Overlap};
pub use calls::{Summaries, Traits, callees, is_gang_loop, is_open_call, library_name, summarise};
pub use crossings::{Crossing, Crossings};
pub use dependence::{Conditions, Dependence};
pub use flow::{Flow, Live, Variables};
pub use footprint::Footprint;
pub use reach::{callees_in, reached_from, routines_reached};
pub use scope::{declared_in, ends_early, jumps_out};
pub use sharing::{Environment, FOUND, Sharing, results_of};
pub use stored_pointers::reads_stored_pointers;
pub use subscripts::{Selector, Step, Sweep, Touch, Touches, definition};
pub use update::{Accumulation, accumulation, expr_accumulation};
pub use usage::Usage;

use crate::ir::Unit;

/// A unit and what its routines do: all that the analyses need besides the code in question.
#[derive(Clone, Copy)]
pub struct Facts<'u> {
    pub unit: &'u Unit,
    pub routines: &'u Summaries,
}
