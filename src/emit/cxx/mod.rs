//! Edits that make C++ source fit for nvcc.

use crate::ir::Unit;
use crate::source::{Edit, Sources};

/// Takes every other edit of the translation and gives them back with its own. Text that moves, such as the body of a
/// lambda, takes the edits inside it along.
pub fn edits(unit: &Unit, _sources: &Sources, others: Vec<Edit>) -> Vec<Edit> {
    let marks = unit.adaptations.marks.iter().map(|&span| Edit::new(span, "__host__ __device__ "));
    others.into_iter().chain(marks).collect()
}
