//! Questions about an array's bounds and an object's status, and the C pointers that lead to one.

use super::super::argument::first_element;
use super::super::designator::length_of;
use super::super::local::view_of;
use super::super::operator::test;
use super::super::types::shaped;
use super::super::value::{Value, address_of};
use super::{Call, Lowered, Lowerer, Table};
use crate::front::fortran::syntax::{Category, Term};
use crate::ir::{BinaryOp, Dimension, Effect, Expr, Layout, Type};

pub const NAMES: Table = &[
    ("size lbound ubound", "array dim kind"),
    ("shape", "source kind"),
    ("len", "string kind"),
    ("present", "a"),
    ("allocated is_contiguous", "array scalar"),
    ("associated", "pointer target"),
    ("c_loc loc", "x"),
    ("c_associated", "c_ptr_1 c_ptr_2"),
    ("c_f_pointer", "cptr fptr shape"),
];

impl Lowerer<'_> {
    pub(super) fn inquiry(&mut self, call: &Call) -> Lowered<Value> {
        let given: Vec<&Term> = call.terms.iter().flatten().copied().collect();
        Ok(match (call.name, given.as_slice()) {
            ("size" | "lbound" | "ubound" | "shape", _) => return self.bounds_inquiry(call),
            ("len", [text, ..]) => {
                let (length, ty) = (length_of(&self.value(text)?.expr), self.result_type(call, Category::Integer)?);
                self.converted(length, &ty)
            }
            ("c_loc" | "loc", [data]) => {
                let place =
                    self.object(data, call).map(|data| if data.ty.is_array() { first_element(data) } else { data })?;
                // A cast, unlike a call, tells the analyses that the address is kept.
                place.cast(if call.name == "loc" { Type::LONG } else { Type::c_pointer() })
            }
            ("c_associated", [first, others @ ..]) => {
                let first = self.scalar(first)?;
                let is_set = test(BinaryOp::NotEqual, first.clone(), Expr::integer(0));
                others.iter().try_fold(is_set, |all, other| {
                    self.scalar(other)
                        .map(|other| test(BinaryOp::And, all, test(BinaryOp::Equal, first.clone(), other)))
                })?
            }
            ("c_f_pointer", _) => self.c_f_pointer(call).map(|()| Expr::literal(""))?,
            (name, [_, ..]) => {
                let objects = given.iter().map(|term| self.object(term, call)).collect::<Lowered<_>>()?;
                // Addresses can be compared only if both are the device's.
                let effect = if given.len() > 1 { Effect::Pure } else { Effect::Inquiry };
                Expr::library(format!("pl::{name}"), effect, objects, Type::Bool)
            }
            _ => return Err(call.misused()),
        }
        .into())
    }

    /// An array's view, or a scalar's address.
    fn object(&mut self, term: &Term, call: &Call) -> Lowered<Expr> {
        let value = self.value(term)?;
        if value.rank() == 0 {
            Ok(address_of(value.expr))
        } else {
            value.view.map(|view| view.expr).ok_or_else(|| call.misused())
        }
    }

    fn c_f_pointer(&mut self, call: &Call) -> Lowered<()> {
        let (address, pointer) = (self.scalar(call.required(0)?)?, self.reference(call.required(1)?)?.expr);
        let element = pointer.ty.element().unwrap_or(&pointer.ty).unqualified();
        let mut target =
            self.pure(&format!("pl::pointee<{}>", self.spelt(&element)), vec![address], element.clone().pointer());
        if let Some(shape) = call.optional("shape") {
            let dimensions = self
                .list(shape)?
                .into_iter()
                .map(|upper| Dimension { lower: Some(Expr::integer(1)), upper: Some(upper) });
            target = view_of(target, &shaped(element, dimensions.collect(), Layout::Contiguous));
        }
        self.repoint(pointer, target, call.span)
    }

    fn bounds_inquiry(&mut self, call: &Call) -> Lowered<Value> {
        let (array, ty) = (self.value(call.required(0)?)?, self.result_type(call, Category::Integer)?);
        let name = if call.name == "shape" { "size" } else { call.name };
        let Some(term) = call.optional("dim") else {
            if call.name == "size" {
                let count = self.element_count(&array.extents);
                return Ok(self.asked(name, &array, None, count, &ty).into());
            }
            let each = (0..array.rank()).map(|dimension| self.bound_inquiry(name, &array, dimension, &ty)).collect();
            return Ok(self.listed_array(call.name, each, &ty));
        };
        Ok(match (self.dimension(term, array.rank()), &array.view) {
            (Ok(dimension), _) => self.bound_inquiry(name, &array, dimension, &ty),
            (Err(_), Some(view)) => {
                self.integer_scalar(term).map(|dim| self.inquire(name, vec![view.expr.clone(), dim], &ty))?
            }
            (Err(error), None) => return Err(error),
        }
        .into())
    }

    fn bound_inquiry(&mut self, name: &str, array: &Value, dimension: usize, ty: &Type) -> Expr {
        let extent = &array.extents[dimension];
        let count = self.element_count(std::slice::from_ref(extent));
        let is_filled = array.whole().is_some() && self.folded(&count) != Some(0);
        let computed = match name {
            "lbound" if is_filled && (self.folded(&count).is_some() || self.folded(&extent.first) == Some(1)) => {
                extent.first.clone()
            }
            // The bounds of an empty array are 1 and 0, whatever was declared.
            "lbound" | "ubound" if is_filled && self.folded(&count).is_none() => count,
            "lbound" => Expr::integer(1),
            "ubound" if is_filled => extent.last(),
            _ => count,
        };
        self.asked(name, array, Some(dimension), computed, ty)
    }

    /// `computed` if that is constant or the array is not a whole one; else the array itself is asked.
    fn asked(&mut self, name: &str, array: &Value, dimension: Option<usize>, computed: Expr, ty: &Type) -> Expr {
        match (self.folded(&computed), array.whole()) {
            (Some(value), _) => self.converted(Expr::integer(value), ty),
            (None, Some(whole)) => self.inquire(
                name,
                std::iter::once(whole.clone()).chain(dimension.map(|each| Expr::integer(each as i64 + 1))).collect(),
                ty,
            ),
            (None, None) => self.converted(computed, ty),
        }
    }

    fn inquire(&self, name: &str, arguments: Vec<Expr>, ty: &Type) -> Expr {
        let result = if *ty == Type::INT { String::new() } else { format!("<{}>", self.spelt(ty)) };
        Expr::library(format!("pl::{name}{result}"), Effect::Inquiry, arguments, ty.clone())
    }
}
