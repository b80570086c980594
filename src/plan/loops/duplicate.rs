//! A private copy of a variable or of a section of it.

use crate::ir::{Dimension, Expr, Layout, Operand, Reference, Shape, Stmt, Subscript, Type, VariableId};
use crate::plan::Planner;
use crate::plan::build::{add, address, element, inquiry, pure, subtract};
use crate::report::Diagnostic;

pub struct Duplicate {
    pub original: VariableId,
    pub variable: VariableId,
    /// They leave the copy unset.
    pub declarations: Vec<Stmt>,
    section: Vec<Subscript>,
}

impl Duplicate {
    /// Whether `=` copies it.
    pub fn is_assignable(&self, planner: &Planner) -> bool {
        self.section.is_empty() && !planner.ty(self.original).is_array()
    }

    pub fn copy_span(&self, planner: &Planner) -> Expr {
        planner.span(planner.use_of(self.variable), &self.section)
    }

    pub fn original_span(&self, planner: &Planner) -> Expr {
        planner.span(planner.use_of(self.original), &self.section)
    }
}

impl Planner<'_> {
    /// A list item that names a whole variable.
    pub fn reference_to(&self, variable: VariableId) -> Reference {
        self.unit.reference_to(variable)
    }

    /// The copy takes the original's name unless `suffix` is given, or unless it needs the original's bounds.
    pub fn duplicate(&mut self, reference: &Reference, suffix: Option<&str>) -> Option<Duplicate> {
        let has_stride =
            reference.section.iter().any(|subscript| matches!(subscript, Subscript::Range { stride: Some(_), .. }));
        let is_rows = reference.section.len() > 1 && reference.base.expr.ty.element().is_some_and(Type::is_pointer);
        let Some(original) = reference.variable().filter(|_| !has_stride && !is_rows) else {
            let what = format!("a private copy of `{}`", reference.text);
            self.diagnostics.push(Diagnostic::unsupported(
                reference.span,
                what,
                "name a variable or a contiguous section of one",
            ));
            return None;
        };
        let ty = self.ty(original).unqualified();
        let named = |planner: &mut Self, suffix: Option<&str>, ty| match suffix {
            Some(suffix) => planner.fresh_after(original, suffix, ty),
            None => planner.shadow(original, ty),
        };
        let mut declarations = Vec::new();
        let variable = match (ty.shape(), reference.section.first()) {
            (Some(shape), _) if shape.layout != Layout::Fixed => {
                let bounds = |at| Dimension {
                    lower: Some(self.fortran_bound(original, "lbound", at)),
                    upper: Some(self.fortran_bound(original, "ubound", at)),
                };
                let dimensions = (0..shape.dimensions.len()).map(bounds).collect();
                let like = Shape { element: shape.element.clone(), dimensions, layout: Layout::Contiguous };
                named(self, suffix.or(Some("private")), Type::Shaped(Box::new(like)))
            }
            (None, Some(outermost)) if !ty.is_array() => {
                let (start, length) = c_range(outermost, None);
                let row = self.element_type(&ty).unqualified();
                let storage = Type::Array { element: Box::new(row.clone()), length: Some(Box::new(length)) };
                let storage = self.fresh_after(original, "storage", storage);
                let variable = named(self, suffix, row.pointer());
                declarations.extend([
                    Stmt::declare(storage, None),
                    Stmt::declare(variable, subtract(self.use_of(storage), start)),
                ]);
                return Some(Duplicate { original, variable, declarations, section: reference.section.clone() });
            }
            _ => named(self, suffix, ty),
        };
        declarations.push(Stmt::declare(variable, None));
        Some(Duplicate { original, variable, declarations, section: reference.section.clone() })
    }

    /// What a pointer or array holds, spelt so that the C++ compiler can work it out where we cannot.
    pub fn element_type(&self, ty: &Type) -> Type {
        let element = ty.element().cloned().unwrap_or_default();
        match ty.referent() {
            Type::Named { spelling, .. } => Type::named(format!("pl::element_t<{spelling}>"), element),
            _ => element,
        }
    }

    fn fortran_bound(&self, array: VariableId, which: &str, dimension: usize) -> Expr {
        bound_of(self.use_of(array), which, dimension)
    }

    /// The scalars of `base`, or of a contiguous section of it, as a `pl::Span`.
    pub fn span(&self, base: Expr, section: &[Subscript]) -> Expr {
        let is_fortran = base.ty.shape().is_some();
        if section.is_empty() && !base.ty.is_variably_modified() {
            return pure(if is_fortran { "pl::array_elements" } else { "pl::elements" }, [base]);
        }
        let whole = Subscript::Range { start: None, end: None, stride: None };
        // Rows of a run-time length are no objects in C++, so the corners must be scalars.
        let rank = base.ty.variable_rows().map_or(section.len(), |(_, inner)| inner.len() + 1);
        let mut row = Some(&base.ty);
        let corners = (0..rank).map(|at| match section.get(at).unwrap_or(&whole) {
            Subscript::Index(index) if is_fortran => ((*index.expr).clone(), (*index.expr).clone()),
            Subscript::Range { start, end, .. } if is_fortran => {
                let given = |bound: &Option<Operand>, which| {
                    bound.as_ref().map_or_else(|| bound_of(base.clone(), which, at), |bound| (*bound.expr).clone())
                };
                (given(start, "lbound"), given(end, "ubound"))
            }
            subscript => {
                let (start, length) = c_range(subscript, row);
                row = row.and_then(Type::element);
                (start.clone(), subtract(add(start, length), Expr::integer(1)))
            }
        });
        let (first, last): (Vec<_>, Vec<_>) = corners.unzip();
        pure("pl::span", [address(element(base.clone(), first)), address(element(base, last))])
    }
}

fn bound_of(array: Expr, which: &str, dimension: usize) -> Expr {
    inquiry(format!("pl::{which}<long long>"), [array, Expr::integer(dimension as i64 + 1)])
}

/// The start and length of one dimension of a C section, in an array of type `array`.
fn c_range(subscript: &Subscript, array: Option<&Type>) -> (Expr, Expr) {
    match subscript {
        Subscript::Index(index) => ((*index.expr).clone(), Expr::integer(1)),
        Subscript::Range { start, end, .. } => {
            let start = start.as_ref().map_or_else(|| Expr::integer(0), |start| (*start.expr).clone());
            let length = match (end, array.map(Type::plain)) {
                (Some(length), _) => (*length.expr).clone(),
                (None, Some(Type::Array { length: Some(whole), .. })) => subtract((**whole).clone(), start.clone()),
                (None, _) => Expr::integer(0),
            };
            (start, length)
        }
    }
}
