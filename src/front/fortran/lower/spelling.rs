//! How constants and their types are written in C++.

use std::ops::RangeInclusive;

use itertools::Itertools;

use super::Lowerer;
use super::evaluate::{Constant, key};
use super::types::{self, unqualified};
use crate::front::fortran::syntax::Category;
use crate::ir::{Shape, Type};

/// The width that the values of a constant array are wrapped to.
const WIDTH: usize = 100;

pub fn fixed_bounds(shape: &Shape) -> Option<Vec<RangeInclusive<i64>>> {
    shape
        .dimensions
        .iter()
        .map(|each| Some(each.lower.as_ref()?.as_integer()?..=each.upper.as_ref()?.as_integer()?))
        .collect()
}

pub fn spell_real(value: f64, is_single: bool) -> String {
    match value {
        _ if value.is_nan() => "NAN".into(),
        _ if value.is_infinite() => if value < 0.0 { "-INFINITY" } else { "INFINITY" }.into(),
        _ if is_single => format!("{:?}f", value as f32),
        _ => format!("{value:?}"),
    }
}

/// Breaks a declaration after commas.
pub fn wrapped(declaration: &str) -> String {
    let mut lines = vec![String::new()];
    for piece in declaration.split_inclusive(", ") {
        match lines.last_mut() {
            Some(line) if line.is_empty() || line.len() + piece.len() <= WIDTH => line.push_str(piece),
            _ => lines.push(format!("    {piece}")),
        }
    }
    lines.iter().map(|line| line.trim_end()).join("\n")
}

impl Lowerer<'_> {
    /// A type that holds its value.
    pub(super) fn spelt(&self, ty: &Type) -> String {
        match unqualified(ty) {
            Type::Named { spelling, .. } => spelling.clone(),
            Type::Bool => "bool".into(),
            Type::Integer { bits: 8, .. } => "signed char".into(),
            Type::Integer { bits: 16, .. } => "short".into(),
            Type::Integer { bits: 32, .. } => "int".into(),
            Type::Integer { .. } => "long long".into(),
            Type::Float { bits: 32 } => "float".into(),
            &Type::Complex { bits } => format!("pl::Complex<{}>", self.spelt(&Type::Float { bits })),
            Type::Record(id) => self.unit.records[*id].name.clone(),
            Type::Shaped(shape) => {
                let bounds = fixed_bounds(shape).unwrap_or_default();
                let dimensions = bounds.iter().map(|range| format!("pl::Dim<{}, {}>", range.start(), range.end()));
                format!("pl::Fixed<{}, {}>", self.spelt(&shape.element), dimensions.format(", "))
            }
            _ => "double".into(),
        }
    }

    /// An initialiser; a part that has no value is zero.
    pub(super) fn spelt_value(&self, ty: &Type, value: Option<&Constant>) -> Option<String> {
        let is_single = types::classify(ty).is_some_and(|found| found.1 == 4);
        let listed = |items: Vec<Option<String>>| Some(items.into_iter().collect::<Option<Vec<_>>>()?.join(", "));
        Some(match (value, ty.plain()) {
            (Some(&Constant::Integer(value)), _) if types::is(Category::Logical, ty) => (value != 0).to_string(),
            (Some(Constant::Integer(i64::MIN)), _) => format!("-{} - 1", i64::MAX),
            (Some(Constant::Integer(value)), _) => value.to_string(),
            (Some(&Constant::Real(value)), _) => spell_real(value, is_single),
            (Some(&Constant::Complex(real, imaginary)), _) => {
                format!("{{{}, {}}}", spell_real(real, is_single), spell_real(imaginary, is_single))
            }
            (Some(Constant::Text(bytes)), _) => {
                format!("{{{{{}}}}}", bytes.iter().map(|&byte| format!("'{}'", [byte].escape_ascii())).format(", "))
            }
            (Some(Constant::Parts(parts)), Type::Record(id)) => {
                let fields =
                    self.unit.records[*id].fields.iter().map(|(name, ty)| self.spelt_value(ty, parts.get(name)));
                format!("{{{}}}", listed(fields.collect())?)
            }
            (Some(Constant::Parts(parts)), Type::Shaped(shape)) => {
                let slowest_first = fixed_bounds(shape)?.into_iter().rev().multi_cartesian_product();
                let elements = slowest_first
                    .take(parts.len())
                    .map(|place| self.spelt_value(&shape.element, parts.get(&key(place.into_iter().rev()))));
                format!("{{{{{}}}}}", listed(elements.collect())?)
            }
            _ => "{}".into(),
        })
    }
}
