//! A compute construct as a whole: its clauses, its data, its neighbours and its versions.

mod dead_transfers;
mod gang_counts;
mod host_values;
mod merge;
mod merge_data;
mod objects;
mod opening;
pub mod region;
pub mod versions;
