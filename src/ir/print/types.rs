//! Types and declarators.

use itertools::Itertools;

use super::Printer;
use crate::ir::{Expr, Layout, Shape, Type};

impl Printer<'_> {
    /// The type on its own, as in a cast or a template argument.
    pub fn ty(&self, ty: &Type) -> String {
        self.declaration(ty, "").trim_end().to_owned()
    }

    /// `declarator` declared with the type: `const double *a`, `int (*rows)[3]`.
    pub fn declaration(&self, ty: &Type, declarator: &str) -> String {
        if let Some((element, lengths)) = ty.variable_rows() {
            return match lengths.len() {
                0 => self.declaration(element, &format!("*{declarator}")),
                inner => format!("pl::Rows<{}, {}> {declarator}", self.ty(element), inner + 1),
            };
        }
        match ty {
            Type::Pointer(target) => self.indirect(target, '*', declarator),
            Type::Reference(target) => self.indirect(target, '&', declarator),
            Type::Const(inner) => self.qualified(inner, "const", declarator),
            Type::Volatile(inner) => self.qualified(inner, "volatile", declarator),
            Type::Restrict(inner) => self.qualified(inner, "__restrict__", declarator),
            Type::Array { element, length } => {
                let length = length.as_deref().map(|length| self.expr(length)).unwrap_or_default();
                self.declaration(element, &format!("{declarator}[{length}]"))
            }
            _ => format!("{} {declarator}", self.type_name(ty)),
        }
    }

    fn indirect(&self, target: &Type, symbol: char, declarator: &str) -> String {
        let mut bare = target;
        while let Type::Const(inner) | Type::Volatile(inner) = bare {
            bare = inner;
        }
        match bare {
            Type::Array { .. } => self.declaration(target, &format!("({symbol}{declarator})")),
            _ => self.declaration(target, &format!("{symbol}{declarator}")),
        }
    }

    fn qualified(&self, inner: &Type, qualifier: &str, declarator: &str) -> String {
        match inner {
            Type::Pointer(_) | Type::Restrict(_) => self.declaration(inner, &format!("{qualifier} {declarator}")),
            Type::Const(_) if qualifier == "const" => self.declaration(inner, declarator),
            _ => format!("{qualifier} {}", self.declaration(inner, declarator)),
        }
    }

    fn type_name(&self, ty: &Type) -> String {
        match ty {
            Type::Named { spelling, .. } => spelling.clone(),
            Type::Record(id) => self.unit.records[*id].name.clone(),
            Type::Shaped(shape) => self.shape(shape),
            Type::Complex { bits } => format!("pl::Complex<{}>", self.type_name(&Type::Float { bits: *bits })),
            Type::Integer { bits: 32, signed: false } => "unsigned".into(),
            Type::Integer { bits: 8, signed: true } => "signed char".into(),
            Type::Integer { bits, signed } => {
                let name = match bits {
                    8 => "char",
                    16 => "short",
                    32 => "int",
                    64 => "long long",
                    _ => "__int128",
                };
                format!("{}{name}", if *signed { "" } else { "unsigned " })
            }
            Type::Float { bits: 32 } => "float".into(),
            Type::Float { .. } => "double".into(),
            Type::Bool => "bool".into(),
            Type::Void => "void".into(),
            _ => "auto".into(),
        }
    }

    fn shape(&self, shape: &Shape) -> String {
        let (element, rank) = (self.ty(&shape.element), shape.dimensions.len());
        match shape.layout {
            Layout::Contiguous => format!("pl::Array<{element}, {rank}>"),
            Layout::Strided => format!("pl::Strided<{element}, {rank}>"),
            Layout::Descriptor => format!("pl::Descriptor<{element}, {rank}>"),
            Layout::Fixed => {
                let bound = |bound: &Option<Expr>| bound.as_ref().map_or("1".into(), |bound| self.expr(bound));
                let mut dimensions = shape
                    .dimensions
                    .iter()
                    .map(|each| format!("pl::Dim<{}, {}>", bound(&each.lower), bound(&each.upper)));
                format!("pl::Fixed<{element}, {}>", dimensions.join(", "))
            }
        }
    }
}
