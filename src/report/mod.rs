//! Diagnostics and explanations.

mod diagnostic;
mod render;

pub use diagnostic::{Diagnostic, Rule, Severity};
pub use render::render;
