//! Integer arithmetic that cancels like terms, so that `a(2:n+1)` is subscripted by `i + 1`.

use crate::ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp};

#[derive(Default)]
struct Sum {
    terms: Vec<(Expr, i64)>,
    constant: i64,
}

/// The value of a number that is written as one; a named constant keeps its name.
fn number(expr: &Expr) -> Option<i64> {
    if let ExprKind::Integer { value, spelling: None } = expr.kind { Some(value) } else { None }
}

/// Has the wider type of its operands.
fn join(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    let ty = if *left.ty.plain() == Type::LONG || *right.ty.plain() == Type::LONG { Type::LONG } else { Type::INT };
    Expr { ty, ..Expr::binary(op, left, right) }
}

impl Sum {
    fn add(&mut self, expr: &Expr, factor: i64) {
        match (&expr.kind, number(expr)) {
            (_, Some(value)) => self.constant = self.constant.wrapping_add(value.wrapping_mul(factor)),
            (ExprKind::Unary(UnaryOp::Negate, operand), _) => self.add(operand, factor.wrapping_neg()),
            (ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), left, right), _) => {
                self.add(left, factor);
                self.add(right, if *op == BinaryOp::Add { factor } else { factor.wrapping_neg() });
            }
            (ExprKind::Binary(BinaryOp::Multiply, left, right), _) if number(left).or(number(right)).is_some() => {
                let (scale, other) = number(left).map_or((number(right).unwrap_or(1), left), |scale| (scale, right));
                self.add(other, factor.wrapping_mul(scale));
            }
            _ => match self.terms.iter_mut().find(|term| term.0 == *expr) {
                Some(term) => term.1 = term.1.wrapping_add(factor),
                None => self.terms.push((expr.clone(), factor)),
            },
        }
    }

    fn into_expr(mut self) -> Expr {
        self.terms.push((Expr::integer(1), self.constant));
        self.terms.retain(|term| term.1 != 0);
        if let Some(positive) = self.terms.iter().position(|term| term.1 > 0) {
            self.terms[..=positive].rotate_right(1);
        }
        let scaled = |term: Expr, factor: i64| match factor {
            _ if number(&term).is_some() => Expr::integer(factor),
            1 => term,
            -1 => Expr { ty: term.ty.plain().clone(), ..Expr::unary(UnaryOp::Negate, term) },
            _ => join(BinaryOp::Multiply, Expr::integer(factor), term),
        };
        let sum = self.terms.into_iter().fold(None, |sum, (term, factor)| {
            Some(match sum {
                None => scaled(term, factor),
                Some(sum) if factor > 0 => join(BinaryOp::Add, sum, scaled(term, factor)),
                Some(sum) => join(BinaryOp::Subtract, sum, scaled(term, factor.wrapping_neg())),
            })
        });
        sum.unwrap_or_else(|| Expr::integer(0))
    }
}

pub fn simplified(expr: &Expr) -> Expr {
    let mut sum = Sum::default();
    sum.add(expr, 1);
    sum.into_expr()
}

pub fn plus(left: &Expr, right: &Expr) -> Expr {
    simplified(&join(BinaryOp::Add, left.clone(), right.clone()))
}

pub fn minus(left: &Expr, right: &Expr) -> Expr {
    simplified(&join(BinaryOp::Subtract, left.clone(), right.clone()))
}

pub fn shifted(expr: &Expr, by: i64) -> Expr {
    plus(expr, &Expr::integer(by))
}

pub fn times(left: &Expr, right: &Expr) -> Expr {
    simplified(&join(BinaryOp::Multiply, left.clone(), right.clone()))
}

pub fn over(left: &Expr, right: &Expr) -> Expr {
    match (number(left), number(right)) {
        (_, Some(unit @ (1 | -1))) => times(left, &Expr::integer(unit)),
        (Some(dividend), Some(divisor)) if divisor != 0 => Expr::integer(dividend / divisor),
        _ => join(BinaryOp::Divide, left.clone(), right.clone()),
    }
}

pub fn remainder(left: &Expr, right: &Expr) -> Expr {
    join(BinaryOp::Remainder, left.clone(), right.clone())
}

/// How many values `first:last:step` has; it is negative for some empty ranges.
pub fn trips(first: &Expr, last: &Expr, step: &Expr) -> Expr {
    over(&plus(&minus(last, first), step), step)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn like_terms_cancel() {
        let n = Expr { ty: Type::INT, ..Expr::literal("n") };
        assert_eq!(trips(&Expr::integer(2), &shifted(&n, 1), &Expr::integer(1)), n);
        assert_eq!(trips(&n, &Expr::integer(1), &Expr::integer(-1)), n);
        assert_eq!(minus(&times(&n, &Expr::integer(3)), &plus(&n, &times(&Expr::integer(2), &n))), Expr::integer(0));
    }
}
