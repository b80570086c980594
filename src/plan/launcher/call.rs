//! How host code calls a region's launcher.

use crate::ir::{Operand, Reference, VariableId};
use crate::source::Span;

/// The host calls the launcher between `pl_begin` and `pl_end`, after the construct's own clauses. The launcher applies
/// the implicit data rules, finds device addresses and starts the kernels.
#[derive(Clone, Debug)]
pub struct LauncherCall {
    /// Unique in the program, and short enough for Fortran.
    pub name: String,
    /// In C++, the enclosing template parameters to give explicitly.
    pub template_arguments: Vec<String>,
    pub arguments: Vec<Argument>,
    /// Private variables that the region writes: a host path must leave them as it found them.
    pub preserved: Vec<Preserved>,
}

#[derive(Clone, Debug)]
pub enum Argument {
    Variable(VariableId, Passing),
    /// An integer that the host evaluates, as a `long long` by value.
    Integer(Operand),
}

/// In C++ every variable is simply named, unless it is described.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// An arithmetic scalar or a pointer, in C and C++ only.
    Value,
    /// Its own address, which is null for an absent or unallocated Fortran scalar.
    Address,
    /// As a `const pl_array *`: every Fortran array, and C's variably modified types.
    Described,
}

#[derive(Clone, Debug)]
pub enum Preserved {
    Variable(VariableId),
    Section(Box<Reference>),
    /// Around the construct of this inner directive, since the region goes on to use the variable.
    Inside(Span, Vec<Preserved>),
}
