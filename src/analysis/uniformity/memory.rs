//! Which of a thread's own variables an address lies in. All other memory gives every reader of one address one value.

use std::collections::{HashMap, HashSet};

use crate::ir::{Expr, ExprKind, Layout, Storage, Type, UnaryOp, Unit, VariableId};

pub struct Memory<'a> {
    unit: &'a Unit,
    /// The thread's variable that each pointer or reference leads to. A parameter that leads to one of the caller's
    /// stands for it, and so leads to itself.
    targets: HashMap<VariableId, VariableId>,
    /// Arrays that come from outside, and so are the same memory for every thread.
    given: HashSet<VariableId>,
}

impl<'a> Memory<'a> {
    pub fn new(unit: &'a Unit) -> Self {
        Self { unit, targets: HashMap::new(), given: HashSet::new() }
    }

    pub fn give(&mut self, parameters: &[VariableId]) {
        self.given.extend(parameters.iter().filter(|id| self.unit.variables[**id].ty.is_array()));
    }

    pub fn target(&self, variable: VariableId) -> Option<VariableId> {
        self.targets.get(&variable).copied()
    }

    pub fn lead(&mut self, variable: VariableId, target: Option<VariableId>) {
        self.targets.extend(target.map(|target| (variable, target)));
    }

    /// Whether each thread has a copy of the variable itself.
    pub fn is_private(&self, variable: VariableId) -> bool {
        matches!(self.unit.variables[variable].storage, Storage::Local | Storage::Parameter)
            && !self.given.contains(&variable)
    }

    /// What `variable` leads to once it is initialised with `value`.
    pub fn reached_through(&self, variable: VariableId, value: &Expr) -> Option<VariableId> {
        if self.unit.variables[variable].ty.is_reference() { self.owner(value) } else { self.pointee(value) }
    }

    /// The thread's variable that holds what `designator` names.
    pub fn owner(&self, designator: &Expr) -> Option<VariableId> {
        match &designator.kind {
            ExprKind::Variable(id) if self.unit.variables[*id].ty.is_reference() => self.target(*id),
            ExprKind::Variable(id) => Some(*id).filter(|&id| self.is_private(id)),
            ExprKind::Member { object, arrow: false, .. } => self.owner(object),
            ExprKind::Member { object: pointer, .. }
            | ExprKind::Index { base: pointer, .. }
            | ExprKind::Element { array: pointer, .. }
            | ExprKind::Unary(UnaryOp::Dereference, pointer) => self.pointee(pointer),
            _ => None,
        }
    }

    /// The thread's variable that `pointer` points into.
    pub fn pointee(&self, pointer: &Expr) -> Option<VariableId> {
        let holds_elements = match pointer.ty.plain() {
            // An array of a run-time size is a pointer into scratch memory.
            Type::Array { length, .. } => length.is_some() && !pointer.ty.is_variably_modified(),
            Type::Shaped(shape) => shape.layout == Layout::Fixed,
            _ => false,
        };
        match &pointer.kind {
            _ if holds_elements => self.owner(pointer),
            ExprKind::Unary(UnaryOp::AddressOf, designator) => self.owner(designator),
            ExprKind::Variable(id) if !pointer.ty.is_arithmetic() => self.target(*id),
            ExprKind::Binary(..) | ExprKind::Cast(_) => {
                pointer.operands().into_iter().find_map(|operand| self.pointee(operand))
            }
            _ => None,
        }
    }
}
