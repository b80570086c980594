//! Subscripts as sums of products, so that `a[j*n+i]`, `a[j][i]` and `a(i,j)` can be compared alike.

use rpds::RedBlackTreeMap;

use crate::ir::{BinaryOp, Expr, ExprKind, Type, UnaryOp, VariableId};

/// Longer sums are not worth reasoning about, and multiplying them out would take exponential time.
const MAX_TERMS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Affine {
    /// No two terms have the same factors, and none has a zero coefficient.
    terms: Vec<Term>,
}

#[derive(Clone, Debug)]
struct Term {
    coefficient: i64,
    /// Variables, and expressions that are not sums or products.
    factors: Vec<Expr>,
}

/// Integer variables that have one definition, and what it is. A copy costs nothing.
pub type Definitions = RedBlackTreeMap<VariableId, Affine>;

impl Term {
    fn is_like(&self, other: &Self) -> bool {
        let count = |term: &Self, factor: &Expr| term.factors.iter().filter(|each| *each == factor).count();
        self.factors.len() == other.factors.len()
            && self.factors.iter().all(|factor| count(self, factor) == count(other, factor))
    }
}

impl PartialEq for Affine {
    fn eq(&self, other: &Self) -> bool {
        self.minus(other).terms.is_empty()
    }
}

impl Affine {
    pub fn constant(value: i64) -> Self {
        Self::default().with(Term { coefficient: value, factors: Vec::new() })
    }

    pub fn variable(id: VariableId) -> Self {
        Self::atom(&Expr::new(ExprKind::Variable(id), Type::Unknown))
    }

    pub fn atom(expr: &Expr) -> Self {
        Self { terms: vec![Term { coefficient: 1, factors: vec![expr.clone()] }] }
    }

    pub fn of(expr: &Expr, definitions: &Definitions) -> Self {
        let of = |operand: &Expr| Self::of(operand, definitions);
        let is_wide = |ty: &Type| matches!(ty.plain(), Type::Integer { bits: 32.., .. });
        let form = match &expr.kind {
            _ if let Some(value) = expr.as_integer().filter(|value| value.unsigned_abs() < 1 << 40) => {
                Self::constant(value)
            }
            ExprKind::Variable(id) if let Some(defined) = definitions.get(id) => defined.clone(),
            ExprKind::Unary(UnaryOp::Plus, operand) => of(operand),
            ExprKind::Unary(UnaryOp::Negate, operand) => of(operand).scaled(-1),
            ExprKind::Cast(operand) if is_wide(&expr.ty) && is_wide(&operand.ty) => of(operand),
            ExprKind::Binary(BinaryOp::Add, left, right) => of(left).plus(&of(right)),
            ExprKind::Binary(BinaryOp::Subtract, left, right) => of(left).minus(&of(right)),
            ExprKind::Binary(BinaryOp::Multiply, left, right) => of(left).times(&of(right)),
            _ => Self::atom(expr),
        };
        let is_huge =
            form.terms.len() > MAX_TERMS || form.terms.iter().any(|term| term.coefficient.unsigned_abs() >= 1 << 60);
        if is_huge { Self::atom(expr) } else { form }
    }

    fn with(mut self, term: Term) -> Self {
        match self.terms.iter_mut().find(|each| each.is_like(&term)) {
            Some(like) => like.coefficient = like.coefficient.saturating_add(term.coefficient),
            None => self.terms.push(term),
        }
        self.terms.retain(|each| each.coefficient != 0);
        self
    }

    pub fn plus(&self, other: &Self) -> Self {
        other.terms.iter().cloned().fold(self.clone(), Self::with)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.plus(&other.scaled(-1))
    }

    pub fn offset(&self, by: i64) -> Self {
        self.plus(&Self::constant(by))
    }

    pub fn scaled(&self, by: i64) -> Self {
        self.times(&Self::constant(by))
    }

    pub fn times(&self, other: &Self) -> Self {
        let products = self.terms.iter().flat_map(|left| {
            other.terms.iter().map(|right| Term {
                coefficient: left.coefficient.saturating_mul(right.coefficient),
                factors: left.factors.iter().chain(&right.factors).cloned().collect(),
            })
        });
        products.fold(Self::default(), Self::with)
    }

    pub fn as_constant(&self) -> Option<i64> {
        match &self.terms[..] {
            [] => Some(0),
            [Term { coefficient, factors }] if factors.is_empty() => Some(*coefficient),
            _ => None,
        }
    }

    pub fn constant_term(&self) -> i64 {
        self.terms.iter().find(|term| term.factors.is_empty()).map_or(0, |term| term.coefficient)
    }

    /// The sign that it has when every factor is positive, as extents are.
    pub fn sign(&self) -> Option<i64> {
        let mut signs = self.terms.iter().filter(|term| !term.factors.is_empty()).map(|term| term.coefficient.signum());
        match signs.next() {
            Some(first) => signs.all(|sign| sign == first).then_some(first),
            None => self.as_constant().map(i64::signum),
        }
    }

    pub fn factors(&self) -> impl Iterator<Item = &Expr> {
        self.terms.iter().flat_map(|term| &term.factors)
    }

    pub fn mentions(&self, variable: VariableId) -> bool {
        self.factors().any(|factor| mentions(factor, variable))
    }

    /// The form as `stride * variable + rest`, where neither part mentions the variable.
    pub fn split(&self, variable: VariableId) -> Option<(Self, Self)> {
        let (mut stride, mut rest) = (Self::default(), Self::default());
        for mut term in self.terms.iter().cloned() {
            match term.factors.iter().position(|factor| factor.as_variable() == Some(variable)) {
                Some(position) => {
                    term.factors.remove(position);
                    stride = stride.with(term);
                }
                None => rest = rest.with(term),
            }
        }
        (!stride.mentions(variable) && !rest.mentions(variable)).then_some((stride, rest))
    }

    pub fn substitute(&self, variable: VariableId, value: &Self) -> Option<Self> {
        let (stride, rest) = self.split(variable)?;
        Some(stride.times(value).plus(&rest))
    }

    /// Positive terms first and the constant last, as a person would write it.
    pub fn to_expr(&self) -> Expr {
        let mut terms: Vec<&Term> = self.terms.iter().collect();
        let has_positive = terms.iter().any(|term| term.coefficient > 0 && !term.factors.is_empty());
        terms.sort_by_key(|term| (term.factors.is_empty() && has_positive, term.coefficient < 0));
        let sum = terms.into_iter().fold(None, |sum, term| {
            let size = term.coefficient.abs();
            let leading = (size != 1 || term.factors.is_empty()).then(|| Expr::integer(size));
            let factors = leading.into_iter().chain(term.factors.iter().cloned());
            let product = factors.reduce(|left, right| Expr::binary(BinaryOp::Multiply, left, right))?;
            Some(match (sum, term.coefficient > 0) {
                (None, true) => product,
                (None, false) => Expr::unary(UnaryOp::Negate, product),
                (Some(sum), true) => Expr::binary(BinaryOp::Add, sum, product),
                (Some(sum), false) => Expr::binary(BinaryOp::Subtract, sum, product),
            })
        });
        sum.unwrap_or_else(|| Expr::integer(0))
    }
}

pub fn mentions(expr: &Expr, variable: VariableId) -> bool {
    expr.any(&|part| part.as_variable() == Some(variable))
}
