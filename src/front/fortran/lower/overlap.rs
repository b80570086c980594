//! Whether assigning an array one element at a time would change what later elements read.

use super::Lowerer;
use super::linear::minus;
use super::value::{Gaps, gaps_of, varies};
use crate::front::fortran::syntax::Attribute;
use crate::ir::{Callee, Effect, Expr, ExprKind, UnaryOp};

/// One step from a variable to a part of it.
enum Step<'a> {
    Field(&'a str),
    Element(&'a [Expr]),
}

/// How a designator can share memory with one that is spelt differently.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Exposure {
    Alone,
    Target,
    Pointer,
    /// An associate name, which can stand for anything.
    Alias,
}

/// The designator, then each one that it is a part of.
fn holders(designator: &Expr) -> impl Iterator<Item = &Expr> {
    std::iter::successors(Some(designator), |part| match &part.kind {
        ExprKind::Member { object: holder, .. }
        | ExprKind::Element { array: holder, .. }
        | ExprKind::Unary(UnaryOp::Dereference, holder) => Some(holder),
        _ => None,
    })
}

fn path(designator: &Expr) -> Vec<Step<'_>> {
    let steps = holders(designator).filter_map(|part| match &part.kind {
        ExprKind::Member { name, .. } => Some(Step::Field(name)),
        ExprKind::Element { subscripts, .. } => Some(Step::Element(subscripts)),
        _ => None,
    });
    steps.collect::<Vec<_>>().into_iter().rev().collect()
}

/// Whether two parts of one variable can be the same memory only within one iteration.
fn stay_in_step(written: &Expr, read: &Expr, moves: &impl Fn(&Expr) -> bool) -> bool {
    let (written, read) = (path(written), path(read));
    let mut in_step = !written
        .iter()
        .skip(read.len())
        .any(|step| matches!(step, Step::Element(subscripts) if subscripts.iter().any(moves)));
    for pair in written.iter().zip(&read) {
        match pair {
            (Step::Field(one), Step::Field(other)) if one != other => return true,
            (Step::Element(these), Step::Element(those)) => {
                for (one, other) in these.iter().zip(*those).filter(|(one, other)| one != other) {
                    if moves(one) || moves(other) {
                        in_step = false;
                    } else if minus(one, other).as_integer().is_some_and(|distance| distance != 0) {
                        return true;
                    }
                }
            }
            _ => {}
        }
    }
    in_step
}

/// The largest designators that an expression reads.
pub fn reads<'a>(expr: &'a Expr, found: &mut Vec<&'a Expr>) {
    if matches!(expr.kind, ExprKind::Call { callee: Callee::Library { effect: Effect::Inquiry, .. }, .. }) {
        return;
    }
    if expr.root().is_none() {
        return expr.operands().into_iter().for_each(|operand| reads(operand, found));
    }
    found.push(expr);
    for step in path(expr) {
        if let Step::Element(subscripts) = step {
            subscripts.iter().for_each(|subscript| reads(subscript, found));
        }
    }
}

impl Lowerer<'_> {
    fn exposure(&self, designator: &Expr) -> Exposure {
        let is_pointer = |part: &Expr| {
            matches!(part.kind, ExprKind::Member { .. })
                && (part.ty.is_pointer() || part.ty.is_array() && gaps_of(part) != Gaps::None)
        };
        let of_root =
            designator.root().filter(|&root| !self.unit.variables[root].unaliased).map_or(Exposure::Alone, |root| {
                match self
                    .variables
                    .symbol(root)
                    .map(|symbol| &self.scopes[symbol])
                    .filter(|own| own.selector.is_none())
                {
                    Some(own) if own.has(Attribute::Pointer) || own.equivalenced => Exposure::Pointer,
                    Some(_) => Exposure::Target,
                    None => Exposure::Alias,
                }
            });
        of_root.max(if holders(designator).any(is_pointer) { Exposure::Pointer } else { Exposure::Alone })
    }

    /// Whether a write to `written` in one iteration may change `read` in another; `moves` tells which subscripts
    /// change from one iteration to the next.
    pub(super) fn clashes(&self, written: &Expr, read: &Expr, moves: &impl Fn(&Expr) -> bool) -> bool {
        let (one, other) = (self.exposure(written), self.exposure(read));
        let is_exposed = one.max(other) == Exposure::Alias
            || one.max(other) == Exposure::Pointer && one.min(other) > Exposure::Alone;
        let (own, element) = (written.ty.plain(), read.ty.element().unwrap_or(&read.ty).plain());
        let may_alias = is_exposed && (own == element || !own.is_arithmetic() || !element.is_arithmetic());
        let fields = |designator| {
            path(designator).into_iter().filter_map(|step| if let Step::Field(name) = step { Some(name) } else { None })
        };
        if written.root() == read.root() && (!may_alias || fields(written).eq(fields(read))) {
            !stay_in_step(written, read, moves)
        } else {
            may_alias
        }
    }

    /// The designators in `expr` that assigning all of `target` may change too early.
    pub(super) fn endangered(&self, target: &Expr, expr: &Expr) -> Vec<Expr> {
        let mut found = Vec::new();
        reads(expr, &mut found);
        found.into_iter().filter(|read| self.clashes(target, read, &varies)).cloned().collect()
    }
}
