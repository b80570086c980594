//! Intrinsic operators.

use super::types::{classify, common_type, is, is_text, part_type, unqualified};
use super::value::Value;
use super::{Lowered, Lowerer, invalid, refused};
use crate::front::fortran::syntax::Category;
use crate::ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp};
use crate::source::Span;

pub fn typed(op: BinaryOp, left: Expr, right: Expr, ty: Type) -> Expr {
    Expr { ty, span: left.span, ..Expr::binary(op, left, right) }
}

/// A relation or a logical operation.
pub fn test(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    typed(op, left, right, Type::Bool)
}

pub fn not(operand: Expr) -> Expr {
    Expr { ty: Type::Bool, ..Expr::unary(UnaryOp::Not, operand) }
}

/// Fortran reads `-a * b` as `-(a * b)`, which has the same bits as C's `(-a) * b` and needs parentheses.
pub fn negated(operand: Expr) -> Expr {
    let ty = unqualified(&operand.ty).clone();
    match operand.kind {
        ExprKind::Integer { value, spelling: None } => Expr { ty, ..Expr::integer(value.wrapping_neg()) },
        ExprKind::Binary(op @ (BinaryOp::Multiply | BinaryOp::Divide), left, right) if *unqualified(&left.ty) == ty => {
            typed(op, negated(*left), *right, ty)
        }
        _ => Expr { ty, span: operand.span, ..Expr::unary(UnaryOp::Negate, operand) },
    }
}

fn counterpart(operator: &str) -> Option<BinaryOp> {
    match operator {
        "/=" | ".neqv." => Some(BinaryOp::NotEqual),
        ".eqv." => Some(BinaryOp::Equal),
        ".and." => Some(BinaryOp::And),
        ".or." => Some(BinaryOp::Or),
        _ => BinaryOp::from_symbol(operator),
    }
}

/// Whether Fortran itself defines the operator for these operands.
fn is_intrinsic(operator: &str, operands: &[Value]) -> bool {
    let all = |wanted: &dyn Fn(&Type) -> bool| operands.iter().all(|operand| wanted(operand.ty()));
    let numeric = all(&|ty| classify(ty).is_some_and(|found| found.0 != Category::Logical));
    match operator {
        "+" | "-" | "*" | "/" | "**" => numeric,
        "==" | "/=" | "<" | "<=" | ">" | ">=" => numeric || all(&is_text),
        ".not." | ".and." | ".or." | ".eqv." | ".neqv." => all(&|ty| is(Category::Logical, ty)),
        "//" => all(&is_text),
        _ => false,
    }
}

impl Lowerer<'_> {
    pub(super) fn operation(&mut self, operator: &str, operands: Vec<Value>, span: Span) -> Lowered<Value> {
        if !is_intrinsic(operator, &operands) {
            let undefined = || invalid(span, format!("`{operator}` is not defined for these operands"));
            return self.defined_operation(&format!("operator({operator})"), &operands, span)?.ok_or_else(undefined);
        }
        self.elemental(operands, span, |this, operands| {
            let mut operands = operands.into_iter();
            match (operands.next(), operands.next()) {
                (Some(left), Some(right)) => this.binary(operator, left, right, span),
                (Some(only), None) if operator == "-" => Ok(negated(only)),
                (Some(only), None) if operator == ".not." => Ok(not(only)),
                (only, _) => only.ok_or_else(|| invalid(span, "an operand is missing")),
            }
        })
    }

    pub(super) fn binary(&mut self, operator: &str, left: Expr, right: Expr, span: Span) -> Lowered<Expr> {
        Ok(match (counterpart(operator), common_type(&left.ty, &right.ty)) {
            (None, Some(ty)) => self.power(left, right, ty),
            (None, None) => {
                let parts = self.folded_text(&left).zip(self.folded_text(&right));
                let (left, right) = parts.ok_or_else(|| refused(span, "`//` on variables", "assign to substrings"))?;
                self.characters(&[left, right].concat())
            }
            (Some(op), None) if is_text(&left.ty) => {
                test(op, self.pure("pl::compare", vec![left, right], Type::INT), Expr::integer(0))
            }
            (Some(op @ (BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide)), Some(ty)) => {
                typed(op, left, right, ty)
            }
            (Some(op), _) => test(op, left, right),
        })
    }

    fn power(&mut self, base: Expr, exponent: Expr, ty: Type) -> Expr {
        let base = self.converted(base, &ty);
        if !is(Category::Integer, &exponent.ty) {
            let wanted = if is(Category::Real, &exponent.ty) { part_type(&ty) } else { ty.clone() };
            let exponent = self.converted(exponent, &wanted);
            return self.pure("pow", vec![base, exponent], ty);
        }
        match exponent.kind {
            ExprKind::Integer { value: 2, spelling: None } if base.as_variable().is_some() => {
                typed(BinaryOp::Multiply, base.clone(), base, ty)
            }
            ExprKind::Integer { value: 2, spelling: None } => self.pure("pl::square", vec![base], ty),
            _ => self.pure("pl::power", vec![base, exponent], ty),
        }
    }
}
