//! Thread mapping, tiles and reductions; every choice keeps its reason.

mod call;
pub mod host;

pub use call::{Argument, LauncherCall, Passing, Preserved};
