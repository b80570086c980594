//! Intrinsics that rearrange elements, by substituting for their positions.

use super::super::linear::{over, plus, remainder, times};
use super::super::operator::test;
use super::super::types::{is, stored};
use super::super::value::{Extent, Value, position, positions};
use super::{Call, Lowered, Lowerer, Table, refused};
use crate::front::fortran::syntax::Category;
use crate::ir::{BinaryOp, Expr, Type};

pub const NAMES: Table = &[
    ("transpose", "matrix"),
    ("spread", "source dim ncopies"),
    ("reshape", "source shape pad order"),
    ("cshift", "array shift dim"),
    ("eoshift", "array shift boundary dim"),
    ("transfer", "source mold size"),
];

/// An element's place in a list of all, where `order` has the dimensions from fastest to slowest.
pub fn flattened(extents: &[Extent], order: impl DoubleEndedIterator<Item = usize>) -> Expr {
    order.rev().fold(Expr::integer(0), |slower, dimension| {
        plus(&position(dimension), &times(&extents[dimension].count, &slower))
    })
}

pub fn reshaped(source: &Value, extents: Vec<Extent>, order: &[usize]) -> Value {
    let mut place = flattened(&extents, order.iter().copied());
    let mut places = Vec::new();
    for extent in &source.extents[..source.rank().saturating_sub(1)] {
        places.push(remainder(&place, &extent.count));
        place = over(&place, &extent.count);
    }
    places.push(place);
    Value::array(source.at(&places), extents)
}

impl Lowerer<'_> {
    pub(super) fn transformation(&mut self, call: &Call) -> Lowered<Value> {
        let source = self.value(call.required(0)?)?;
        match (call.name, source.extents.as_slice()) {
            ("transpose", [rows, columns]) => {
                Ok(Value::array(source.at(&[position(1), position(0)]), vec![columns.clone(), rows.clone()]))
            }
            ("spread", _) => {
                let dimension = self.dimension(call.required(1)?, source.rank() + 1)?;
                let (mut extents, mut places) = (source.extents.clone(), positions(source.rank() + 1));
                extents.insert(dimension, Extent::of(self.integer_scalar(call.required(2)?)?));
                places.remove(dimension);
                Ok(Value::array(source.at(&places), extents))
            }
            ("reshape", [_, ..]) => self.reshape(call, &source),
            ("cshift" | "eoshift", [_, ..]) => self.shift(call, &source),
            ("transfer", _) => {
                let mold = self.unevaluated(call.required(1)?)?;
                if source.rank() + mold.rank() > 0 || call.optional("size").is_some() {
                    return Err(refused(call.span, "`transfer` of or to an array", "transfer one element at a time"));
                }
                let (ty, exact) = (stored(mold.ty()), self.converted(source.expr.clone(), &stored(source.ty())));
                Ok(self.pure(&format!("pl::transfer<{}>", self.spelt(&ty)), vec![exact], ty).into())
            }
            _ => Err(call.misused()),
        }
    }

    fn reshape(&mut self, call: &Call, source: &Value) -> Lowered<Value> {
        if call.optional("pad").is_some() {
            return Err(refused(
                call.span,
                "`reshape` with `pad`",
                "fill the array first, then assign a section of it",
            ));
        }
        let shape = call.required(1)?;
        let counts = match self.constant_integers(shape) {
            Ok(constant) => constant.into_iter().map(Expr::integer).collect(),
            Err(_) => self.list(shape)?,
        };
        let natural: Vec<usize> = (0..counts.len()).collect();
        let given = call.optional("order").map(|order| self.constant_integers(order)).transpose()?;
        let order = given
            .map_or(natural.clone(), |order| order.into_iter().map(|each| (each as usize).wrapping_sub(1)).collect());
        if !itertools::sorted(&order).eq(&natural) {
            return Err(call.misused());
        }
        Ok(reshaped(source, counts.into_iter().map(Extent::of).collect(), &order))
    }

    fn shift(&mut self, call: &Call, source: &Value) -> Lowered<Value> {
        let dimension = call.optional("dim").map_or(Ok(0), |dim| self.dimension(dim, source.rank()))?;
        let (mut places, mut others) = (positions(source.rank()), positions(source.rank()));
        others.remove(dimension);
        let moved = plus(&position(dimension), &self.value(call.required(1)?)?.at(&others));
        let (count, ty) = (source.extents[dimension].count.clone(), stored(source.ty()));
        if call.name == "cshift" {
            let index = if *moved.ty.plain() == Type::LONG { Type::LONG } else { count.ty.unqualified() };
            places[dimension] = self.pure(&format!("pl::modulo<{}>", self.spelt(&index)), vec![moved, count], index);
            return Ok(Value::array(source.at(&places), source.extents.clone()));
        }
        let boundary = match call.optional("boundary") {
            Some(boundary) => self.value(boundary)?.at(&others),
            None if is(Category::Logical, &ty) => self.truth(false),
            None if ty.is_arithmetic() => self.converted(Expr::integer(0), &ty),
            None => return Err(refused(call.span, "`eoshift` of this type with no `boundary`", "give one")),
        };
        let inside = test(
            BinaryOp::And,
            test(BinaryOp::GreaterEqual, moved.clone(), Expr::integer(0)),
            test(BinaryOp::Less, moved.clone(), count),
        );
        places[dimension] = moved;
        Ok(Value::array(Expr { ty, ..Expr::conditional(inside, source.at(&places), boundary) }, source.extents.clone()))
    }
}
