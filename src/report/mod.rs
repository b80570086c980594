//! Diagnostics and explanations.

mod diagnostic;
mod explanation;
mod render;

pub use diagnostic::{Diagnostic, Rule, Severity};
pub use explanation::explain;
pub use render::render;
