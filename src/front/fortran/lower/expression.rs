//! Terms to values.

use super::types::{self, common_type, integer, of_kind};
use super::value::{Value, calls_routine, is_designator};
use super::{Lowered, Lowerer, Mode, invalid, refused};
use crate::front::fortran::syntax::{Category, Term, TermKind};
use crate::ir::{Effect, Expr, Type};
use crate::source::Span;

/// The longest list of extents or dimensions.
const RANK: i64 = 15;

impl Lowerer<'_> {
    pub(super) fn value(&mut self, term: &Term) -> Lowered<Value> {
        self.reference(term).map(Value::expanded)
    }

    /// As [`Self::value`], but a whole array stays one expression of array type.
    pub(super) fn reference(&mut self, term: &Term) -> Lowered<Value> {
        let span = term.span;
        let mut value = match &term.kind {
            TermKind::Name(name) => self.name(name, span)?.into(),
            TermKind::Apply(base, arguments) => self.apply(base, arguments, span)?,
            TermKind::Component(base, name) => {
                let object = self.value(base)?;
                Value::array(self.component(object.expr, name, span)?, object.extents)
            }
            TermKind::Operation(operator, operands) => {
                let operands = operands.iter().map(|operand| self.value(operand)).collect::<Lowered<_>>()?;
                self.operation(operator, operands, span)?
            }
            TermKind::Parenthesised(inner) => Value { view: None, ..self.value(inner)? },
            TermKind::Constructor(spec, items) => {
                let ty = spec.as_ref().map(|spec| self.specified(spec, span)).transpose()?;
                self.constructor(ty, items, span)?
            }
            _ => self.constant(term)?.into(),
        };
        value.expr.span = span;
        Ok(value)
    }

    fn constant(&mut self, term: &Term) -> Lowered<Expr> {
        let too_large = || invalid(term.span, "this number is too large");
        let expr = match &term.kind {
            TermKind::Integer(digits, kind) => {
                let (value, ty) =
                    (digits.parse().map_err(|_| too_large())?, self.kinded(Category::Integer, kind.as_deref())?);
                if ty == Type::INT { Expr::integer(value) } else { integer(value, &ty) }
            }
            TermKind::Real(digits, kind) => {
                let ty = match digits.matches(['d', 'q']).next() {
                    Some(letter) => of_kind(Category::Real, if letter == "d" { 8 } else { 16 }),
                    None => self.kinded(Category::Real, kind.as_deref())?,
                };
                let digits = digits.replace(['d', 'q'], "e");
                let value = if ty == (Type::Float { bits: 32 }) {
                    digits.parse::<f32>().map(f64::from)
                } else {
                    digits.parse()
                };
                self.real(value.map_err(|_| too_large())?, &ty)
            }
            TermKind::Logical(value) => self.truth(*value),
            &TermKind::Bits(bits) if i32::try_from(bits).is_ok() => Expr::integer(bits as i64),
            &TermKind::Bits(bits) => integer(bits as i64, &Type::LONG),
            TermKind::Text(bytes) => self.characters(bytes),
            TermKind::Complex(real, imaginary) => {
                let (real, imaginary) = (self.scalar(real)?, self.scalar(imaginary)?);
                let ty = common_type(&real.ty, &imaginary.ty)
                    .and_then(|ty| types::classify(&ty))
                    .filter(|found| found.0 == Category::Real);
                let ty = ty.map_or(self.default_type(Category::Complex), |found| of_kind(Category::Complex, found.1));
                self.complex(real, imaginary, ty)
            }
            _ => return Err(invalid(term.span, "an expression is needed here")),
        };
        self.check_on_device(&expr.ty, term.span).map(|()| expr)
    }

    pub(super) fn complex(&mut self, real: Expr, imaginary: Expr, ty: Type) -> Expr {
        self.pure(&self.spelt(&ty), vec![real, imaginary], ty)
    }

    pub(super) fn scalar(&mut self, term: &Term) -> Lowered<Expr> {
        let value = self.value(term)?;
        if value.rank() == 0 { Ok(value.expr) } else { Err(invalid(term.span, "a scalar is needed here")) }
    }

    pub(super) fn integer_scalar(&mut self, term: &Term) -> Lowered<Expr> {
        let expr = self.scalar(term)?;
        self.whole_number(expr)
    }

    /// A real subscript or bound is cut to an integer, as old programs expect.
    pub(super) fn whole_number(&mut self, expr: Expr) -> Lowered<Expr> {
        match types::classify(&expr.ty) {
            Some((Category::Integer, _)) => Ok(expr),
            Some((Category::Real, _)) => Ok(self.converted(expr, &Type::INT)),
            _ => Err(invalid(expr.span, "an integer is needed here")),
        }
    }

    /// The elements of a shape: an array with one for each dimension of another.
    pub(super) fn list(&mut self, term: &Term) -> Lowered<Vec<Expr>> {
        if let TermKind::Constructor(None, items) = &term.kind
            && let Ok((prelude, items)) = self.collecting(|this| items.iter().map(|item| this.bound(item)).collect())
            && prelude.is_empty()
        {
            return Ok(items);
        }
        let value = self.value(term)?;
        let count = value.extents.first().and_then(|extent| self.folded(&extent.count)).filter(|&count| count <= RANK);
        let count = count
            .ok_or_else(|| refused(term.span, "a shape whose length is not a small constant", "list its elements"))?;
        Ok((0..count).map(|place| value.at(&[Expr::integer(place)])).collect())
    }

    /// Applies `apply` to the elements of arrays of one shape and to scalars.
    pub(super) fn elemental(
        &mut self,
        operands: Vec<Value>,
        span: Span,
        apply: impl FnOnce(&mut Self, Vec<Expr>) -> Lowered<Expr>,
    ) -> Lowered<Value> {
        let arrays: Vec<_> = operands.iter().filter(|operand| operand.rank() > 0).collect();
        if arrays.iter().any(|array| array.rank() != arrays[0].rank()) {
            return Err(invalid(span, "these arrays differ in rank"));
        }
        let is_constant = |array: &&&Value| array.extents.iter().all(|extent| extent.count.as_integer().is_some());
        let extents =
            arrays.iter().find(is_constant).or(arrays.first()).map(|array| array.extents.clone()).unwrap_or_default();
        let elements = operands.into_iter().map(|operand| {
            if operand.rank() == 0 && !extents.is_empty() { self.once(operand.expr) } else { operand.expr }
        });
        let elements = elements.collect();
        Ok(Value::array(apply(self, elements)?, extents))
    }

    /// A scalar that can be used many times: a call in it is made only once.
    pub(super) fn once(&mut self, expr: Expr) -> Expr {
        if calls_routine(&expr) && !is_designator(&expr) { self.hoisted("value", expr) } else { expr }
    }

    /// A call of a pure function of the device library.
    pub(super) fn pure(&mut self, name: &str, arguments: Vec<Expr>, ty: Type) -> Expr {
        if self.frame.mode != Mode::Constant && !name.contains(':') {
            self.frame.usage.names.insert(name.to_owned());
        }
        Expr::library(name, Effect::Pure, arguments, ty)
    }
}
