//! Designators and sections taken apart, so that `g->u[j][i]`, `g%u(i, j)` and a clause's item can be compared.

use crate::analysis::is_place;
use crate::ir::{BinaryOp, Expr, ExprKind, Reference, Subscript, Type};

/// The way from a variable to a part of it, in source order.
#[derive(Default)]
pub struct Route<'a> {
    pub members: Vec<&'a str>,
    /// `None` is the zero that `*` and `->` stand for.
    pub subscripts: Vec<Option<&'a Expr>>,
}

impl<'a> Route<'a> {
    pub fn of(place: &'a Expr) -> Self {
        let operands = place.operands();
        let Some((base, subscripts)) = operands.split_first().filter(|_| is_place(place)) else {
            return Self::default();
        };
        let mut route = Self::of(base);
        route.subscripts.extend(subscripts.iter().copied().map(Some));
        if matches!(place.kind, ExprKind::Unary(..) | ExprKind::Member { arrow: true, .. }) {
            route.subscripts.push(None);
        }
        if let ExprKind::Member { name, .. } = &place.kind {
            route.members.push(name);
        }
        route
    }
}

/// The first and last subscripts of one dimension, where they are known.
pub type Ends<T> = [Option<T>; 2];

/// Every dimension of a clause's item, those on the way to it first. Its declaration gives the ends that it leaves out.
pub fn dimensions_of(reference: &Reference, is_fortran: bool) -> Vec<Ends<Expr>> {
    let base = &reference.base.expr;
    let point = |subscript: Option<&Expr>| [(); 2].map(|()| Some(subscript.cloned().unwrap_or(Expr::integer(0))));
    let mut dimensions: Vec<_> = Route::of(base).subscripts.into_iter().map(point).collect();
    let mut declared = declared_ends(&base.ty).into_iter();
    for subscript in &reference.section {
        let [lower, upper] = declared.next().unwrap_or_default();
        dimensions.push(match subscript {
            Subscript::Index(index) => point(Some(&index.expr)),
            Subscript::Range { stride: Some(_), .. } => [None, None],
            Subscript::Range { start, end, .. } => {
                let [start, end] = [start, end].map(|given| given.as_ref().map(|operand| (*operand.expr).clone()));
                let first = start.or(lower).or((!is_fortran).then(|| Expr::integer(0)));
                let last = if is_fortran { end } else { first.clone().zip(end).map(last_of) };
                [first, last.or(upper)]
            }
        });
    }
    dimensions.extend(declared);
    dimensions
}

fn last_of((first, length): (Expr, Expr)) -> Expr {
    let end = Expr { ty: Type::LONG, ..Expr::binary(BinaryOp::Add, first, length) };
    Expr::binary(BinaryOp::Subtract, end, Expr::integer(1))
}

pub fn declared_ends(ty: &Type) -> Vec<Ends<Expr>> {
    let (own, element) = match ty.plain() {
        Type::Shaped(shape) => {
            return shape.dimensions.iter().map(|each| [each.lower.clone(), each.upper.clone()]).collect();
        }
        Type::Array { element, length } => {
            let last = length.as_deref().map(|length| last_of((Expr::integer(0), length.clone())));
            ([Some(Expr::integer(0)), last], element)
        }
        Type::Pointer(element) => ([None, None], element),
        _ => return Vec::new(),
    };
    std::iter::once(own).chain(declared_ends(element)).collect()
}
