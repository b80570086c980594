//! Diagnostics and explanations.

mod diagnostic;

pub use diagnostic::{Diagnostic, Rule, Severity};
