//! The IR's spelling as C++.

mod expr;
mod stmt;
mod types;
mod wrap;

use super::Unit;
use crate::source::Sources;

#[derive(Clone, Copy)]
pub struct Printer<'a> {
    pub unit: &'a Unit,
    pub sources: &'a Sources,
}

impl<'a> Printer<'a> {
    pub fn new(unit: &'a Unit, sources: &'a Sources) -> Self {
        Self { unit, sources }
    }
}
