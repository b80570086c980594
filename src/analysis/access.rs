//! What a piece of device code reads and writes, in the order in which it does so.

use crate::ir::{Expr, ExprKind, Layout, Type, UnaryOp, VariableId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Use {
    /// Only its shape or size is asked for.
    Inquire,
    Read,
    Write,
    Update,
    /// A callee may read and write this one scalar.
    Borrow,
    /// A callee may read anything from here on.
    Show,
    /// A callee may read and write anything from here on.
    Lend,
    /// Its address is kept, so later code may write it under another name.
    Escape,
}

impl Use {
    /// Whether it may change the place here and now.
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Update | Self::Borrow | Self::Lend)
    }

    /// Whether the place may change, now or later.
    pub fn may_change(self) -> bool {
        self.writes() || self == Self::Escape
    }
}

/// Where a place lies with respect to the variable that it starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Own,
    /// Behind a C++ operator or a type that is not known.
    Either,
    /// Behind a pointer.
    Beyond,
}

#[derive(Clone, Copy, Debug)]
pub struct Access<'a> {
    /// `None` for a loop's index, and for whatever a call may touch besides its arguments.
    pub place: Option<&'a Expr>,
    pub root: Option<VariableId>,
    pub usage: Use,
    pub reach: Reach,
    /// Under `&&`, `||` or `?:` within its statement.
    pub conditional: bool,
    /// In an `atomic` or `critical` construct.
    pub atomic: bool,
}

impl Access<'_> {
    /// The variable, when the access is to it as a whole.
    pub fn whole(&self) -> Option<VariableId> {
        self.root.filter(|_| self.reach == Reach::Own && self.place.is_none_or(|place| place.as_variable().is_some()))
    }

    /// The variable whose own storage the access may change.
    pub fn changed(&self) -> Option<VariableId> {
        self.root.filter(|_| self.usage.may_change() && self.reach != Reach::Beyond)
    }
}

/// Whether the expression designates storage by a path of subscripts, members and pointers.
pub fn is_place(expr: &Expr) -> bool {
    use ExprKind::{Element, Index, Member, Unary, Variable};
    matches!(expr.kind, Variable(_) | Index { .. } | Element { .. } | Member { .. } | Unary(UnaryOp::Dereference, _))
}

/// Whether the last step of a place stays within the object that it starts from.
pub fn step_reach(place: &Expr) -> Reach {
    match &place.kind {
        ExprKind::Variable(_) | ExprKind::Member { arrow: false, .. } => Reach::Own,
        ExprKind::Element { array, .. } => match array.ty.shape() {
            Some(shape) if shape.layout != Layout::Fixed && array.as_variable().is_none() => Reach::Beyond,
            _ => Reach::Own,
        },
        _ => match place.operands().first().map(|base| base.ty.plain()) {
            Some(Type::Array { .. }) => Reach::Own,
            Some(Type::Pointer(_)) => Reach::Beyond,
            _ => Reach::Either,
        },
    }
}

pub fn reach_of(place: &Expr) -> Reach {
    match place.operands().first() {
        _ if !is_place(place) => Reach::Beyond,
        Some(base) => step_reach(place).max(reach_of(base)),
        None => Reach::Own,
    }
}
