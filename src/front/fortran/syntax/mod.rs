//! Statements to a syntax tree. A statement that cannot be read stays in the tree, and matters only where device code
//! needs it.

mod action;
mod cursor;
mod declaration;
mod expression;
mod format;
mod heading;
mod nesting;
mod statement;
mod tree;

pub use expression::parse_expression;
pub use format::{Descriptor, parse_format};
pub use nesting::parse;
pub use statement::{parse_statement, parse_type};
pub use tree::*;
