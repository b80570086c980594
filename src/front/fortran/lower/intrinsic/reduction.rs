//! Intrinsics that reduce arrays, as loops.

use super::super::linear::shifted;
use super::super::operator::{negated, test, typed};
use super::super::types::{common_type, integer, is, stored};
use super::super::value::{Extent, Value, position, positions};
use super::{Call, Lowered, Lowerer, Table};
use crate::front::fortran::syntax::Category;
use crate::ir::{BinaryOp, Expr, Stmt, Type};

pub const NAMES: Table = &[
    ("sum product maxval minval iall iany iparity", "array dim mask"),
    ("any all count parity", "mask dim kind"),
    ("norm2", "x dim"),
    ("maxloc minloc", "array dim mask kind back"),
    ("findloc", "array value dim mask kind back"),
    ("dot_product", "vector_a vector_b"),
    ("matmul", "matrix_a matrix_b"),
];

/// The elements to reduce.
struct Range {
    array: Value,
    /// `None` reduces every dimension.
    dimension: Option<usize>,
    mask: Option<Value>,
}

impl Lowerer<'_> {
    pub(super) fn reduction(&mut self, call: &Call) -> Lowered<Value> {
        if matches!(call.name, "dot_product" | "matmul") {
            return self.contraction(call);
        }
        let mut range = Range { array: self.value(call.required(0)?)?, dimension: None, mask: None };
        let mut mask = call.optional("mask").filter(|_| call.keywords[0] != "mask");
        if let Some(dim) = call.optional("dim") {
            // A mask can stand in the place of `dim`.
            match is(Category::Logical, self.unevaluated(dim)?.ty()) {
                true => mask = Some(dim),
                false => range.dimension = Some(self.dimension(dim, range.array.rank())?),
            }
        }
        range.mask = mask.map(|mask| self.value(mask)).transpose()?;
        let is_conformable =
            range.mask.as_ref().is_none_or(|mask| mask.rank() == 0 || mask.rank() == range.array.rank());
        match call.name {
            _ if range.array.rank() == 0 || !is_conformable || !range.array.ty().is_arithmetic() => Err(call.misused()),
            "maxloc" | "minloc" | "findloc" => self.location(call, &range),
            "norm2" => {
                range.array.expr = self.pure("pl::square", vec![range.array.expr.clone()], range.array.ty().clone());
                let sum = self.total("sum", &range, range.array.ty());
                Ok(Value::array(self.pure("sqrt", vec![sum.expr], range.array.ty().clone()), sum.extents))
            }
            "count" => self.result_type(call, Category::Integer).map(|ty| self.total("count", &range, &ty)),
            name => Ok(self.total(name, &range, &stored(range.array.ty()))),
        }
    }

    /// Runs `step` on the accumulators for each element, and gives the accumulators.
    fn accumulate(
        &mut self,
        range: &Range,
        starts: Vec<(&str, Expr)>,
        step: impl FnOnce(&mut Self, &[Expr], &[Expr]) -> Vec<Stmt>,
    ) -> Vec<Value> {
        let mut sweep = self.sweep(&range.array.extents);
        let (mut kept, mut places) = (range.array.extents.clone(), sweep.positions.clone());
        let dimension = range.dimension.filter(|_| kept.len() > 1);
        let accumulators: Vec<Value> = match dimension {
            Some(dimension) => {
                kept.remove(dimension);
                places.remove(dimension);
                starts.iter().map(|(name, start)| self.temporary_like(name, &start.ty, &kept)).collect()
            }
            None => starts.iter().map(|(name, start)| self.hoisted(name, start.clone()).into()).collect(),
        };
        let current: Vec<Expr> = accumulators.iter().map(|accumulator| accumulator.at(&places)).collect();
        let mut body = step(self, &current, &sweep.positions);
        if let Some(mask) = &range.mask {
            body = vec![Stmt::when(mask.at(&sweep.positions), body)];
        }
        if let Some(dimension) = dimension {
            let resets =
                current.into_iter().zip(starts).map(|(accumulator, start)| self.store(accumulator, start.1)).collect();
            body = [resets, sweep.split_off(dimension).in_order(body)].concat();
        }
        self.emit_sweep(&sweep, body);
        accumulators
    }

    fn start(&mut self, name: &str, ty: &Type) -> Expr {
        let start = match name {
            "maxval" | "maxloc" if is(Category::Integer, ty) => {
                integer(self.huge(ty).as_integer().map_or(0, |huge| -huge - 1), ty)
            }
            "maxval" | "maxloc" => negated(self.huge(ty)),
            "minval" | "minloc" => self.huge(ty),
            "any" | "parity" | "all" => self.truth(name == "all"),
            "product" => Expr::integer(1),
            "iall" => Expr::integer(-1),
            _ => Expr::integer(0),
        };
        if is(Category::Logical, ty) { Expr { ty: ty.clone(), ..start } } else { self.converted(start, ty) }
    }

    fn total(&mut self, name: &str, range: &Range, ty: &Type) -> Value {
        let start = self.start(name, ty);
        let mut totals = self.accumulate(range, vec![(name, start)], |this, totals, positions| {
            let (total, element) = (totals[0].clone(), range.array.at(positions));
            let combined = |op| typed(op, total.clone(), element.clone(), ty.clone());
            let next = match name {
                "maxval" | "minval" => this.extreme(&name[..3], total.clone(), element.clone(), ty),
                "product" => combined(BinaryOp::Multiply),
                "iall" => combined(BinaryOp::BitAnd),
                "iany" => combined(BinaryOp::BitOr),
                "iparity" => combined(BinaryOp::BitXor),
                "any" => combined(BinaryOp::Or),
                "all" => combined(BinaryOp::And),
                "parity" => combined(BinaryOp::NotEqual),
                _ => combined(BinaryOp::Add),
            };
            vec![this.store(total, next)]
        });
        totals.remove(0)
    }

    fn location(&mut self, call: &Call, range: &Range) -> Lowered<Value> {
        let (ty, element_type) = (self.result_type(call, Category::Integer)?, stored(range.array.ty()));
        let back = call.optional("back").map(|back| self.scalar(back)).transpose()?;
        let is_back = back
            .map(|back| {
                self.folded(&back).ok_or_else(|| {
                    super::refused(call.span, "a `back` that is not constant", "select between two calls")
                })
            })
            .transpose()?
            .is_some_and(|back| back != 0);
        let wanted =
            call.optional("value").map(|value| self.scalar(value).map(|value| self.once(value))).transpose()?;
        let dimensions: Vec<_> =
            range.dimension.map_or(0..range.array.rank(), |dimension| dimension..dimension + 1).collect();
        let mut starts = vec![("place", self.start("place", &ty)); dimensions.len()];
        starts.extend(wanted.is_none().then(|| ("best", self.start(call.name, &element_type))));
        let mut found = self.accumulate(range, starts, |this, current, positions| {
            let (element, is_first) =
                (range.array.at(positions), test(BinaryOp::Equal, current[0].clone(), Expr::integer(0)));
            let mut updates: Vec<_> = dimensions
                .iter()
                .zip(current)
                .map(|(&each, place)| this.store(place.clone(), shifted(&positions[each], 1)))
                .collect();
            let is_better = match (wanted, current.last()) {
                (Some(wanted), _) if is_back => test(BinaryOp::Equal, element, wanted),
                (Some(wanted), _) => test(BinaryOp::And, is_first, test(BinaryOp::Equal, element, wanted)),
                (None, best) => {
                    let relations = if call.name == "maxloc" {
                        [BinaryOp::Greater, BinaryOp::GreaterEqual]
                    } else {
                        [BinaryOp::Less, BinaryOp::LessEqual]
                    };
                    let best = best.unwrap_or(&element).clone();
                    updates.push(this.store(best.clone(), element.clone()));
                    test(BinaryOp::Or, is_first, test(relations[usize::from(is_back)], element, best))
                }
            };
            vec![Stmt::when(is_better, updates)]
        });
        found.truncate(dimensions.len());
        Ok(if range.dimension.is_some() {
            found.remove(0)
        } else {
            self.listed_array(call.name, found.into_iter().map(|each| each.expr).collect(), &ty)
        })
    }

    /// `dot_product` and `matmul` reduce over a last dimension that the two operands share.
    fn contraction(&mut self, call: &Call) -> Lowered<Value> {
        let (left, right) = (self.value(call.required(0)?)?, self.value(call.required(1)?)?);
        let (Some((shared, rows)), Some((_, columns))) = (left.extents.split_last(), right.extents.split_first())
        else {
            return Err(call.misused());
        };
        let extents: Vec<Extent> = rows.iter().chain(columns).chain([shared]).cloned().collect();
        let (kept, inner) = (positions(extents.len() - 1), [position(extents.len() - 1)]);
        let (mut a, b) =
            (left.at(&[&kept[..rows.len()], &inner].concat()), right.at(&[&inner, &kept[rows.len()..]].concat()));
        if call.name == "dot_product" && is(Category::Complex, &a.ty) {
            a = self.pure("conj", vec![a], left.ty().clone());
        }
        let (name, op, ty) = match common_type(&a.ty, &b.ty) {
            Some(ty) => ("sum", BinaryOp::Multiply, ty),
            None => ("any", BinaryOp::And, stored(&a.ty)),
        };
        Ok(self.total(
            name,
            &Range {
                array: Value::array(typed(op, a, b, ty.clone()), extents),
                dimension: Some(kept.len()),
                mask: None,
            },
            &ty,
        ))
    }
}
