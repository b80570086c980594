//! Actual arguments, in the form that their dummies take.

use super::designator::lent_text;
use super::local::view_of;
use super::types::{is_text, shaped, stored, text, text_length};
use super::value::{Gaps, Value, View, address_of, braced, extent, is_designator};
use super::writes::is_writable;
use super::{Lowered, Lowerer, invalid};
use crate::ir::{Dimension, Effect, Expr, ExprKind, Layout, Type};
use crate::spelling::quoted;

pub fn first_element(array: Expr) -> Expr {
    let ty = array.ty.element().cloned().unwrap_or_default().pointer();
    Expr::library("pl::first", Effect::Pure, vec![array], ty)
}

/// Constant data may go to a dummy that only seems to be defined.
fn writable(data: Expr) -> Expr {
    let ty = if let Type::Pointer(target) = &data.ty { target.unqualified().pointer() } else { data.ty.unqualified() };
    Expr::library("pl::writable", Effect::Pure, vec![data], ty)
}

/// nvcc gives a named scalar constant no address in device code.
fn is_named_constant(expr: &Expr) -> bool {
    let (ExprKind::Literal(name) | ExprKind::Integer { spelling: Some(name), .. }) = &expr.kind else { return false };
    name.starts_with(char::is_alphabetic) && name != "true" && name != "false"
}

impl Lowerer<'_> {
    /// `copies` gains each array that must be copied out after the call, with the copy that the callee gets.
    pub(super) fn passed(
        &mut self,
        parameter: &Type,
        keeps_bounds: bool,
        value: Option<Value>,
        copies: &mut Vec<(Value, Value)>,
    ) -> Lowered<Expr> {
        let Some(value) = value else {
            return Ok(if parameter.is_array() {
                braced("", Vec::new(), parameter.clone())
            } else {
                Expr { ty: parameter.clone(), ..Expr::literal("nullptr") }
            });
        };
        let wanted = stored(parameter.element().unwrap_or(parameter));
        let mismatch = || invalid(value.expr.span, "this argument differs from its dummy in type, kind or rank");
        let part = self
            .ancestry(&value.expr)
            .find(|part| stored(&part.ty) == wanted || is_text(&part.ty) && is_text(&wanted))
            .ok_or_else(mismatch)?;
        let takes_rank =
            parameter.is_pointer() || parameter.shape().map_or(0, |shape| shape.dimensions.len()) == value.rank();
        if !takes_rank {
            return Err(mismatch());
        }
        let (is_written, is_const) = (is_writable(parameter), part.ty.is_const());
        if value.rank() == 0 {
            return Ok(self.passed_scalar(parameter, part, &wanted));
        }
        let value = if part == value.expr { value } else { Value::array(part, value.extents) };
        let passed = self.passed_array(parameter, keeps_bounds, value, copies);
        Ok(if is_written && is_const { writable(passed) } else { passed })
    }

    fn passed_scalar(&mut self, parameter: &Type, actual: Expr, wanted: &Type) -> Expr {
        let is_written = is_writable(parameter);
        if is_designator(&actual) && parameter.is_pointer() {
            return if is_written && actual.ty.is_const() { writable(address_of(actual)) } else { address_of(actual) };
        }
        let needs_address = parameter.is_pointer() || is_written && parameter.is_reference();
        let takes_address = parameter.is_reference() && wanted.is_arithmetic();
        let copy = match actual {
            _ if is_written && *wanted == text(None) => return lent_text(actual),
            _ if is_designator(&actual) && !(is_written && actual.ty.is_const()) && stored(&actual.ty) == *wanted => {
                return actual;
            }
            _ if text_length(wanted).is_some() => self.converted(Expr { ty: Type::Unknown, ..actual }, wanted),
            _ if is_text(wanted) => return actual,
            _ if is_designator(&actual) || is_named_constant(&actual) && (needs_address || takes_address) => {
                actual.cast(wanted.clone())
            }
            _ if needs_address => self.converted(actual, wanted),
            _ => actual,
        };
        if !needs_address {
            return copy;
        }
        let held = Expr::library("pl::temporary", Effect::Pure, vec![copy], wanted.clone());
        if parameter.is_pointer() { address_of(held) } else { held }
    }

    fn passed_array(
        &mut self,
        parameter: &Type,
        keeps_bounds: bool,
        value: Value,
        copies: &mut Vec<(Value, Value)>,
    ) -> Expr {
        let needs_dense = parameter.shape().is_none_or(|shape| shape.layout == Layout::Contiguous) && !keeps_bounds;
        let Some(View { expr: view, whole, gaps }) =
            value.view.clone().filter(|view| !needs_dense || view.gaps != Gaps::Likely)
        else {
            let copy = self.materialised("argument", &value);
            if is_writable(parameter) && is_designator(&value.expr) && !value.expr.ty.is_const() {
                copies.push((value, copy.clone()));
            }
            return self.passed_array(parameter, keeps_bounds, copy, copies);
        };
        let starts_at_one = (0..value.rank()).all(|dimension| extent(&view, dimension).first.as_integer() == Some(1));
        let view = if needs_dense && gaps == Gaps::Unknown { self.checked_contiguous(view) } else { view };
        if parameter.is_pointer() {
            return if whole || gaps == Gaps::Unknown {
                first_element(view)
            } else {
                address_of(value.at(&vec![Expr::integer(0); value.rank()]))
            };
        }
        let from_one = shaped(
            value.expr.ty.clone(),
            vec![Dimension { lower: Some(Expr::integer(1)), upper: None }; value.rank()],
            Layout::Strided,
        );
        if keeps_bounds || starts_at_one { view } else { view_of(view, &from_one) }
    }

    /// The view, which stops the program if it has gaps.
    pub(super) fn checked_contiguous(&self, view: Expr) -> Expr {
        let (ty, location) =
            (view.ty.clone(), Expr::literal(quoted(self.sources.location(self.frame.quote.span).as_bytes())));
        Expr::library("pl::contiguous", Effect::Pure, vec![view, location], ty)
    }
}
