//! Thread mapping, tiles and reductions; every choice keeps its reason.

mod call;

pub use call::{Argument, LauncherCall, Passing, Preserved};
