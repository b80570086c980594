//! What is known of the kernel or routine that is being written.

use std::collections::HashMap;

use super::outline::Outline;
use super::storage::scratch::Owner;
use crate::analysis::Variables;
use crate::ir::{Expr, Operand, Reference, VariableId};
use crate::source::Span;

/// What is known of the kernel or routine that is being written.
#[derive(Clone, Default)]
pub struct Frame {
    /// Variables of which each thread has a copy.
    pub registers: Variables,
    /// Variables that a gang or a worker must hold once, in shared or scratch memory.
    pub shared: Variables,
    /// Variables that may be either kind, as their types decide.
    pub deduced: Variables,
    /// Variables that come from the host.
    pub captured: Variables,
    pub is_kernel: bool,
    /// The directive that the kernel's heading quotes.
    pub origin: Span,
    pub has_workers: bool,
    /// Each thread takes several points of a nest that is this deep.
    pub has_points: bool,
    /// Each point loops or calls, so a few blocks can keep their multiprocessors busy for long.
    pub has_long_points: bool,
    pub nest_depth: usize,
    /// Each block ends with work that grows with the number of blocks.
    pub has_block_sums: bool,
    /// A block may have more than one thread.
    pub has_lanes: bool,
    /// The size of a block, where it is a constant.
    pub threads: Option<i64>,
    /// The block was sized for the one `num_threads` in the kernel.
    pub team_fills_block: bool,
    /// A routine asks `pl::Team` about the team, so its size must be kept up to date.
    pub keeps_team: bool,
    /// The bytes that each owner takes from scratch memory.
    pub scratch: Vec<(Owner, Expr)>,
    /// Automatic arrays that may be interleaved where a thread owns them.
    pub interleaved: Variables,
    pub shared_bytes: i64,
    /// Sizes that the host evaluates, with the launcher parameter for each.
    pub operands: Vec<(VariableId, Operand)>,
    /// The gang-level `cache` windows that hold here.
    pub caches: Vec<Reference>,
    /// For each tiled array, the parameter that bounds its loads.
    pub extents: Vec<(VariableId, VariableId)>,
    /// For each window that was tried, by its text: why it has no tile, if it has none.
    pub tiled: HashMap<String, Option<&'static str>>,
    pub outline: Outline,
}
