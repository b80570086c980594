//! Intrinsics that depend only on types and kinds, with gfortran's values.

use super::super::Mode;
use super::super::types::{classify, integer, is_text, part_type, stored};
use super::super::value::Value;
use super::{Call, Lowered, Lowerer, Table};
use crate::front::fortran::syntax::{Category, Term};
use crate::ir::{Expr, Type};

pub const NAMES: Table = &[
    ("kind huge tiny epsilon digits precision range radix maxexponent minexponent sizeof", "x"),
    ("bit_size", "i"),
    ("storage_size", "a kind"),
    ("rank new_line", "a"),
    ("selected_int_kind", "r"),
    ("selected_real_kind", "p r radix"),
];

/// Kind, decimal precision, decimal range, binary digits and the highest exponent.
const REALS: [[i64; 5]; 4] =
    [[4, 6, 37, 24, 128], [8, 15, 307, 53, 1024], [10, 18, 4931, 64, 16384], [16, 33, 4931, 113, 16384]];
/// Kind and decimal range.
const INTEGERS: [[i64; 2]; 5] = [[1, 2], [2, 4], [4, 9], [8, 18], [16, 38]];

impl Lowerer<'_> {
    /// A value that is wanted for its type and shape alone, and so is not a use of any variable in it.
    pub(super) fn unevaluated(&mut self, term: &Term) -> Lowered<Value> {
        let mode = std::mem::replace(&mut self.frame.mode, Mode::Constant);
        let value = self.collecting(|this| this.value(term));
        self.frame.mode = mode;
        value.or_else(|_| self.collecting(|this| this.value(term))).map(|found| found.1)
    }

    pub(super) fn huge(&mut self, ty: &Type) -> Expr {
        match *ty.plain() {
            Type::Integer { bits, .. } => integer(i64::MAX >> 64_u8.saturating_sub(bits), ty),
            Type::Float { bits: 32 } => self.real(f32::MAX.into(), ty),
            _ => self.real(f64::MAX, ty),
        }
    }

    pub(super) fn model_inquiry(&mut self, call: &Call) -> Lowered<Value> {
        let mut at_least = |keyword| call.optional(keyword).map_or(Ok(0), |term| self.constant_integer(term));
        let number = match call.name {
            "selected_int_kind" => {
                at_least("r").map(|range| INTEGERS.iter().find(|row| row[1] >= range).map_or(-1, |row| row[0]))?
            }
            "selected_real_kind" => {
                let (precision, range) = (at_least("p")?, at_least("r")?);
                REALS.iter().find(|row| row[1] >= precision && row[2] >= range).map_or(-1, |row| row[0])
            }
            _ => {
                let value = self.unevaluated(call.required(0)?)?;
                match self.model_value(call.name, &value) {
                    Some(expr) => return Ok(expr.into()),
                    None => self.model_number(call.name, &value).ok_or_else(|| call.misused())?,
                }
            }
        };
        let ty = self.result_type(call, Category::Integer)?;
        Ok(self.converted(Expr::integer(number), &ty).into())
    }

    fn model_value(&mut self, name: &str, value: &Value) -> Option<Expr> {
        let ty = stored(value.ty());
        let is_single = ty == Type::Float { bits: 32 };
        Some(match name {
            "huge" => self.huge(&ty),
            "tiny" => self.real(if is_single { f32::MIN_POSITIVE.into() } else { f64::MIN_POSITIVE }, &ty),
            "epsilon" => self.real(2_f64.powi(1 - self.model_number("digits", value)? as i32), &ty),
            "new_line" => self.characters(b"\n"),
            "sizeof" => {
                let bytes = integer(self.measure(&ty)?.0 as i64, &Type::LONG);
                super::super::linear::times(&bytes, &self.element_count(&value.extents))
            }
            _ => return None,
        })
    }

    fn model_number(&self, name: &str, value: &Value) -> Option<i64> {
        match name {
            "rank" => return Some(value.rank() as i64),
            "storage_size" => return self.measure(value.ty()).map(|measured| 8 * measured.0 as i64),
            "kind" if is_text(value.ty()) => return Some(1),
            _ => {}
        }
        let (category, kind) = classify(&part_type(value.ty())).map(|found| (found.0, i64::from(found.1)))?;
        let real = REALS.iter().find(|row| row[0] == kind && category == Category::Real);
        match (name, real) {
            ("kind", _) => Some(kind),
            ("radix", _) => Some(2),
            ("bit_size", None) => Some(8 * kind),
            ("digits", None) => Some(8 * kind - 1),
            ("range", None) => INTEGERS.iter().find(|row| row[0] == kind).map(|row| row[1]),
            ("precision", Some(row)) => Some(row[1]),
            ("range", Some(row)) => Some(row[2]),
            ("digits", Some(row)) => Some(row[3]),
            ("maxexponent", Some(row)) => Some(row[4]),
            ("minexponent", Some(row)) => Some(3 - row[4]),
            _ => None,
        }
    }
}
