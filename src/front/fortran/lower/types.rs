//! Fortran's types and kinds as IR types, and conversions between them.

use super::value::is_designator;
use super::{Lowered, Lowerer, Mode, invalid, refused};
use crate::front::fortran::scope::{ScopeId, SymbolId};
use crate::front::fortran::syntax::{Category, Term, TermKind, TypeSpec, parse_type};
use crate::ir::{Dimension, Effect, Expr, ExprKind, Layout, Shape, Type};
use crate::report::{Diagnostic, Rule};
use crate::source::Span;

const LOGICAL: &str = "pl::Logical";
const TEXT: &str = "pl::Text<";
const SUBSTRING: &str = "pl::Substring";

/// Without `const` or a reference, but with its name, which tells `logical` from `integer`.
pub fn unqualified(ty: &Type) -> &Type {
    match ty {
        Type::Const(inner) | Type::Reference(inner) => unqualified(inner),
        _ => ty,
    }
}

pub fn constant_if(is_const: bool, ty: Type) -> Type {
    if is_const && !ty.is_const() { Type::Const(Box::new(ty)) } else { ty }
}

pub fn shaped(element: Type, dimensions: Vec<Dimension>, layout: Layout) -> Type {
    Type::Shaped(Box::new(Shape { element, dimensions, layout }))
}

/// `character`, with its length where that is constant.
pub fn text(length: Option<i64>) -> Type {
    Type::named(length.map_or(SUBSTRING.into(), |length| format!("{TEXT}{}>", length.max(0))), Type::Class)
}

pub fn text_length(ty: &Type) -> Option<i64> {
    let Type::Named { spelling, .. } = unqualified(ty) else { return None };
    spelling.strip_prefix(TEXT)?.strip_suffix('>')?.parse().ok()
}

pub fn is_text(ty: &Type) -> bool {
    text_length(ty).is_some() || *unqualified(ty) == text(None)
}

/// The category and kind of a number or a logical.
pub fn classify(ty: &Type) -> Option<(Category, u8)> {
    match *unqualified(ty) {
        Type::Bool => Some((Category::Logical, 4)),
        Type::Integer { bits, .. } => Some((Category::Integer, bits / 8)),
        Type::Float { bits } => Some((Category::Real, bits / 8)),
        Type::Complex { bits } => Some((Category::Complex, bits / 8)),
        Type::Named { ref spelling, ref meaning } if spelling.starts_with(LOGICAL) => {
            Some((Category::Logical, classify(meaning)?.1))
        }
        _ => None,
    }
}

pub fn is(category: Category, ty: &Type) -> bool {
    classify(ty).is_some_and(|found| found.0 == category)
}

pub fn of_kind(category: Category, kind: u8) -> Type {
    let bits = kind.saturating_mul(8);
    match category {
        Category::Integer => Type::Integer { bits, signed: true },
        Category::Real => Type::Float { bits },
        Category::Complex => Type::Complex { bits },
        Category::Logical if kind == 4 => Type::named(LOGICAL, Type::INT),
        Category::Logical => Type::named(format!("{LOGICAL}{kind}"), Type::Integer { bits, signed: true }),
    }
}

/// The type of a variable that holds such a value.
pub fn stored(ty: &Type) -> Type {
    classify(ty).map_or_else(|| unqualified(ty).clone(), |(category, kind)| of_kind(category, kind))
}

/// The type of arithmetic on two numbers.
pub fn common_type(left: &Type, right: &Type) -> Option<Type> {
    Some(match (classify(left)?, classify(right)?) {
        ((Category::Logical, _), _) | (_, (Category::Logical, _)) => return None,
        ((one, left), (other, right)) if one == other => of_kind(one, left.max(right)),
        ((Category::Integer, _), (category, kind)) | ((category, kind), (Category::Integer, _)) => {
            of_kind(category, kind)
        }
        ((_, left), (_, right)) => of_kind(Category::Complex, left.max(right)),
    })
}

/// The type of one part of a complex number.
pub fn part_type(ty: &Type) -> Type {
    if let Type::Complex { bits } = *ty.plain() { Type::Float { bits } } else { unqualified(ty).clone() }
}

pub fn member(object: Expr, name: &str, ty: Type) -> Expr {
    let span = object.span;
    Expr::new(ExprKind::Member { object: Box::new(object), name: name.to_owned(), arrow: false }, ty).at(span)
}

pub fn integer(value: i64, ty: &Type) -> Expr {
    let spelling = match ty.plain() {
        _ if value == i64::MIN => Some(format!("(-{}LL - 1)", i64::MAX)),
        Type::Integer { bits: 64, .. } => Some(format!("{value}LL")),
        _ => (value == i64::from(i32::MIN)).then(|| format!("(-{} - 1)", i32::MAX)),
    };
    Expr::new(ExprKind::Integer { value, spelling }, ty.clone())
}

/// The lower and upper bound in one dimension of a declaration; `*` and `:` have no upper one.
pub fn declared_bounds(dimension: &Term) -> (Option<&Term>, Option<&Term>) {
    let (lower, upper) = match &dimension.kind {
        TermKind::Range(parts) => (parts[0].as_ref(), parts[1].as_ref()),
        _ => (None, Some(dimension)),
    };
    (lower, upper.filter(|upper| !matches!(upper.kind, TermKind::Star)))
}

/// Whether the bounds come with the array: it is assumed-shape, allocatable or a pointer.
pub fn is_deferred(dimensions: &[Term]) -> bool {
    matches!(dimensions.first(), Some(Term { kind: TermKind::Range(parts), .. }) if parts[1].is_none())
}

impl Lowerer<'_> {
    pub(super) fn default_type(&self, category: Category) -> Type {
        let defaults = self.scopes[self.scope].defaults;
        let is_wide =
            if matches!(category, Category::Real | Category::Complex) { defaults.real_8 } else { defaults.integer_8 };
        of_kind(category, if is_wide { 8 } else { 4 })
    }

    pub(super) fn kinded(&mut self, category: Category, kind: Option<&Term>) -> Lowered<Type> {
        let Some(term) = kind else { return Ok(self.default_type(category)) };
        let is_real = matches!(category, Category::Real | Category::Complex);
        match self.constant_integer(term)? {
            kind @ (4 | 8 | 16) => Ok(of_kind(category, kind as u8)),
            kind @ (1 | 2) if !is_real => Ok(of_kind(category, kind as u8)),
            10 if is_real => Ok(of_kind(category, 10)),
            kind => Err(invalid(term.span, format!("this type has no kind {kind}"))),
        }
    }

    /// A type as it is written in the current scope.
    pub(super) fn specified(&mut self, spec: &TypeSpec, span: Span) -> Lowered<Type> {
        match spec {
            TypeSpec::Intrinsic(category, kind) => self.kinded(*category, kind.as_ref()),
            TypeSpec::Double(category) => Ok(of_kind(*category, 8)),
            TypeSpec::Character(None) => Ok(text(Some(1))),
            TypeSpec::Character(Some(length)) => Ok(text(self.constant_integer(length).ok())),
            TypeSpec::Procedure => Err(refused(span, "a procedure as data", "call the procedure by its name")),
            TypeSpec::Derived { name, .. } => {
                match (self.scopes.derived_type(self.scope, name), parse_type(name, span)) {
                    (Some(derived), _) => self.record(derived),
                    (None, None) => Err(refused(span, format!("the type `{name}`"), "use a type with no parameters")),
                    (None, Some(TypeSpec::Derived { .. })) => {
                        let message = format!("the type `{name}` is not declared in any module that was read");
                        Err(Diagnostic::error(Rule::Input, span, message)
                            .with_help("compile its module with pragmalift first"))
                    }
                    (None, Some(intrinsic)) => self.specified(&intrinsic, span),
                }
            }
        }
    }

    /// The type of a symbol, or of its elements.
    pub(super) fn element_type(&mut self, symbol: SymbolId) -> Lowered<Type> {
        let own = &self.scopes[symbol];
        let (scope, span) = (own.scope, own.span);
        let untyped = || Diagnostic::error(Rule::Undeclared, span, format!("`{}` has no type", own.name));
        let spec = own.ty.clone().or_else(|| self.scopes.implicit_type(scope, &own.name)).ok_or_else(untyped)?;
        self.in_declaration(scope, |this| this.specified(&spec, span))
    }

    pub(super) fn constant_dimensions(&mut self, scope: ScopeId, dimensions: &[Term]) -> Option<Vec<Dimension>> {
        let mut bound =
            |term: &Term| self.in_declaration(scope, |this| this.constant_integer(term)).ok().map(Expr::integer);
        let each = dimensions.iter().map(|dimension| {
            let (lower, upper) = declared_bounds(dimension);
            Some(Dimension {
                lower: Some(lower.map_or(Some(Expr::integer(1)), &mut bound)?),
                upper: Some(bound(upper?)?),
            })
        });
        each.collect()
    }

    /// Refuses what has no device counterpart.
    pub(super) fn check_on_device(&self, ty: &Type, span: Span) -> Lowered<()> {
        match classify(ty.element().unwrap_or(ty)) {
            Some((category, kind @ 9..)) if self.frame.mode == Mode::Device => Err(refused(
                span,
                format!("`{category:?}({kind})`").to_lowercase(),
                "use kind 8; a GPU has nothing wider",
            )),
            _ => Ok(()),
        }
    }

    /// The expression with exactly this type in C++ too.
    pub(super) fn converted(&mut self, expr: Expr, ty: &Type) -> Expr {
        let (ty, span) = (unqualified(ty), expr.span);
        // C++ widens arithmetic on narrow integers, and a character literal is an array there.
        let is_narrow = matches!(ty, Type::Integer { bits: ..32, .. }) || is_text(ty);
        let differs_in_cxx = is_narrow && !is_designator(&expr) && !matches!(expr.kind, ExprKind::Cast(_));
        match (&expr.kind, ty, text_length(ty)) {
            _ if unqualified(&expr.ty) == ty && !differs_in_cxx => expr,
            (_, _, Some(length)) => {
                Expr::library(format!("pl::padded<{length}>"), Effect::Pure, vec![expr], ty.clone())
            }
            (&ExprKind::Integer { value, spelling: None }, Type::Float { .. }, _) => {
                self.real(value as f64, ty).at(span)
            }
            (&ExprKind::Integer { value, spelling: None }, Type::Integer { bits: 64, .. }, _) => {
                integer(value, ty).at(span)
            }
            (_, Type::Integer { .. } | Type::Float { .. }, _) if is(Category::Complex, &expr.ty) => {
                let part = part_type(&expr.ty);
                self.converted(member(expr, "re", part), ty)
            }
            _ => expr.cast(ty.clone()).at(span),
        }
    }

    /// The expression, converted only where C++ would not do so alike and in silence.
    pub(super) fn assignable(&mut self, expr: Expr, ty: &Type) -> Expr {
        match (classify(&expr.ty), classify(ty)) {
            (Some((Category::Real, _)), Some((Category::Integer, _)))
            | (Some((Category::Complex, _)), Some((Category::Integer | Category::Real, _))) => self.converted(expr, ty),
            _ => expr,
        }
    }
}
