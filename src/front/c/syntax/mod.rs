//! Syntax trees over the view's tokens.

mod kind;
mod masks;
mod parse;
mod tree;

pub use kind::{Field, Kind};
pub use masks::{Mask, Masks, PADDED};
pub use tree::{Node, Tree};
