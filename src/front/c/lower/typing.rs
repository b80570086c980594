//! C's rules for the types of operators' results, and for sizes.

use super::types::{decayed, pointer_to};
use crate::ir::{BinaryOp, Type, UnaryOp};

pub(super) fn size_type() -> Type {
    Type::named("size_t", Type::Integer { bits: 64, signed: false })
}

/// Without a reference or outer qualifiers, but under its name.
pub(super) fn value_type(ty: &Type) -> Type {
    match ty {
        Type::Const(inner) | Type::Volatile(inner) | Type::Restrict(inner) | Type::Reference(inner)
            if !inner.is_array() =>
        {
            value_type(inner)
        }
        Type::Reference(inner) => (**inner).clone(),
        Type::Named { meaning, .. } if meaning.is_const() || meaning.is_reference() => value_type(meaning),
        other => other.clone(),
    }
}

pub(super) fn is_integer(ty: &Type) -> bool {
    matches!(ty.plain(), Type::Integer { .. } | Type::Bool)
}

pub(super) fn promoted(ty: &Type) -> Type {
    match ty.plain() {
        Type::Bool | Type::Integer { bits: ..=31, .. } => Type::INT,
        // Its name may be an enumeration's.
        narrow @ Type::Integer { bits: 32, .. } => narrow.clone(),
        _ if ty.is_arithmetic() => value_type(ty),
        _ => Type::Unknown,
    }
}

/// The usual arithmetic conversions.
pub(super) fn common(left: &Type, right: &Type) -> Type {
    let (left, right) = (promoted(left), promoted(right));
    let rank = |ty: &Type| match *ty.plain() {
        Type::Integer { bits, signed } => (0, bits, !signed),
        Type::Float { bits } | Type::Complex { bits } => (1, bits, false),
        _ => (2, 0, false),
    };
    let is_complex = [&left, &right].iter().any(|ty| matches!(ty.plain(), Type::Complex { .. }));
    let wider = if rank(&right) > rank(&left) { right } else { left };
    match *wider.plain() {
        Type::Float { bits } if is_complex => Type::Complex { bits },
        _ => wider,
    }
}

pub(super) fn binary(op: BinaryOp, left: &Type, right: &Type) -> Type {
    use BinaryOp::*;
    let is_address = |ty: &Type| ty.element().is_some();
    match op {
        Comma => right.clone(),
        Less | LessEqual | Greater | GreaterEqual | Equal | NotEqual | And | Or => Type::Bool,
        Subtract if is_address(left) && is_address(right) => Type::LONG,
        Add | Subtract if is_address(left) => decayed(value_type(left)),
        Add if is_address(right) => decayed(value_type(right)),
        ShiftLeft | ShiftRight => promoted(left),
        _ => common(left, right),
    }
}

pub(super) fn unary(op: UnaryOp, operand: &Type) -> Type {
    match op {
        UnaryOp::Not => Type::Bool,
        UnaryOp::Plus | UnaryOp::Negate | UnaryOp::Complement => promoted(operand),
        UnaryOp::Dereference => element(operand),
        UnaryOp::AddressOf => {
            pointer_to(if let Type::Reference(inner) = operand { (**inner).clone() } else { operand.clone() })
        }
        _ => value_type(operand),
    }
}

pub(super) fn element(ty: &Type) -> Type {
    let element = ty.element().cloned().unwrap_or_default();
    if ty.is_array() && ty.is_const() && !element.is_const() { Type::Const(Box::new(element)) } else { element }
}

pub(super) fn conditional(then: &Type, otherwise: &Type) -> Type {
    match (then.element(), otherwise.element()) {
        (Some(_), _) => decayed(value_type(then)),
        (_, Some(_)) => decayed(value_type(otherwise)),
        _ if then.plain() == otherwise.plain() => value_type(then),
        _ => common(then, otherwise),
    }
}

/// Whether the two are one type, whatever their names and qualifiers.
pub(super) fn same(left: &Type, right: &Type) -> bool {
    match (left.plain(), right.plain()) {
        (Type::Pointer(left), Type::Pointer(right)) => same(left, right),
        (Type::Array { element: left, .. }, Type::Array { element: right, .. }) => same(left, right),
        (Type::Record(_), Type::Class) | (Type::Class, Type::Record(_)) => {
            innermost_name(left) == innermost_name(right)
        }
        (plain_left, plain_right) => plain_left == plain_right,
    }
}

fn innermost_name(ty: &Type) -> Option<&str> {
    match ty {
        Type::Named { spelling, meaning } => innermost_name(meaning).or(Some(spelling)),
        Type::Const(inner) | Type::Volatile(inner) | Type::Restrict(inner) | Type::Reference(inner) => {
            innermost_name(inner)
        }
        _ => None,
    }
}

/// The size, where it does not depend on how a compiler lays out a structure.
pub(super) fn bytes(ty: &Type) -> Option<i64> {
    match ty.plain() {
        Type::Array { element, length } => bytes(element)?.checked_mul(length.as_ref()?.as_integer()?),
        _ => ty.scalar_bytes(),
    }
}
