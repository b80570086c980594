//! Statements of the form `x = x op value`: the stuff of reductions and atomics.

use std::collections::HashMap;

use super::affine::mentions;
use super::{Access, Facts, Use, Variables, library_name};
use crate::ir::{
    BinaryOp, Construct, Expr, ExprKind, ReductionOperator, Stmt, StmtKind, Type, UnaryOp, VariableId, any_expr,
};

pub struct Accumulation<'a> {
    pub target: &'a Expr,
    pub operator: ReductionOperator,
    /// What is combined into the target; `None` where it is spread over a longer expression.
    pub value: Option<Expr>,
}

fn operator_for(op: BinaryOp) -> Option<ReductionOperator> {
    Some(match op {
        BinaryOp::Add | BinaryOp::Subtract => ReductionOperator::Sum,
        BinaryOp::Multiply => ReductionOperator::Product,
        BinaryOp::BitAnd => ReductionOperator::BitAnd,
        BinaryOp::BitOr => ReductionOperator::BitOr,
        BinaryOp::BitXor => ReductionOperator::BitXor,
        BinaryOp::And => ReductionOperator::And,
        BinaryOp::Or => ReductionOperator::Or,
        _ => return None,
    })
}

fn extremum_called(call: &Expr) -> Option<ReductionOperator> {
    match library_name(call)?.rsplit("::").next()? {
        "max" | "fmax" | "fmaxf" => Some(ReductionOperator::Max),
        "min" | "fmin" | "fminf" => Some(ReductionOperator::Min),
        _ => None,
    }
}

/// The operator of `if (condition) target = value`.
fn extremum_chosen(condition: &Expr, target: &Expr, value: &Expr) -> Option<ReductionOperator> {
    let (larger, smaller) = match &condition.kind {
        ExprKind::Binary(BinaryOp::Greater | BinaryOp::GreaterEqual, left, right) => (&**left, &**right),
        ExprKind::Binary(BinaryOp::Less | BinaryOp::LessEqual, left, right) => (&**right, &**left),
        _ => return None,
    };
    match (larger, smaller) {
        _ if (larger, smaller) == (value, target) => Some(ReductionOperator::Max),
        _ if (larger, smaller) == (target, value) => Some(ReductionOperator::Min),
        _ => None,
    }
}

/// `value` as an operand of `op`. Subtracting is adding the negation, which unsigned operands must widen for.
fn signed(op: BinaryOp, value: &Expr, target: &Expr) -> Option<Expr> {
    let is_safe = matches!(value.ty.plain(), Type::Integer { signed: true, .. } | Type::Float { .. })
        || value.ty.plain() == target.ty.plain();
    match op {
        BinaryOp::Subtract => is_safe.then(|| Expr::unary(UnaryOp::Negate, value.clone())),
        _ => Some(value.clone()),
    }
}

/// The operator that joins `target` to the rest of `expr`, and the rest where it is one operand.
fn combination(expr: &Expr, target: &Expr) -> Option<(ReductionOperator, Option<Expr>)> {
    let deeper = |operand: &Expr, operator: &ReductionOperator| {
        combination(operand, target)
            .filter(|(inner, _)| inner.class() == operator.class())
            .map(|(inner, _)| (inner, None))
    };
    match &expr.kind {
        ExprKind::Cast(inner) if expr.ty.plain() == inner.ty.plain() => combination(inner, target),
        ExprKind::Binary(op, left, right) => {
            let (operator, commutes) = (operator_for(*op)?, *op != BinaryOp::Subtract);
            match () {
                () if **left == *target => Some((operator, signed(*op, right, target))),
                () if **right == *target && commutes => Some((operator, Some((**left).clone()))),
                () => deeper(left, &operator).or_else(|| deeper(right, &operator).filter(|_| commutes)),
            }
        }
        ExprKind::Call { arguments, .. } => match (extremum_called(expr)?, &arguments[..]) {
            (operator, [this, other] | [other, this]) if this == target => Some((operator, Some(other.clone()))),
            (operator, _) => arguments.iter().find_map(|argument| deeper(argument, &operator)),
        },
        ExprKind::Conditional { condition, then, otherwise } if **otherwise == *target => {
            Some((extremum_chosen(condition, target, then)?, Some((**then).clone())))
        }
        ExprKind::Conditional { condition, then, otherwise } if **then == *target => {
            Some((extremum_chosen(condition, otherwise, target)?, Some((**otherwise).clone())))
        }
        _ => None,
    }
}

pub fn expr_accumulation(expr: &Expr) -> Option<Accumulation<'_>> {
    let (target, (operator, value)) = match &expr.kind {
        ExprKind::Unary(op, target) => {
            (target, (ReductionOperator::Sum, Some(Expr::integer(if op.step()? == BinaryOp::Add { 1 } else { -1 }))))
        }
        ExprKind::Assign { target, op: Some(op), value } => (target, (operator_for(*op)?, signed(*op, value, target))),
        ExprKind::Assign { target, op: None, value } => (target, combination(value, target)?),
        _ => return None,
    };
    Some(Accumulation { target, operator, value })
}

pub fn accumulation(stmt: &Stmt) -> Option<Accumulation<'_>> {
    match &stmt.kind {
        StmtKind::Evaluate(expr) => expr_accumulation(expr),
        StmtKind::If { condition, then, otherwise } if otherwise.is_empty() => {
            let then = if let [Stmt { kind: StmtKind::Block(inner), .. }] = &then[..] { inner } else { then };
            let [only] = &then[..] else { return None };
            let (target, value) = only.assignment()?;
            Some(Accumulation {
                target,
                operator: extremum_chosen(condition, target, value)?,
                value: Some(value.clone()),
            })
        }
        _ => None,
    }
}

/// The search for variables that are only accumulated into.
#[derive(Default)]
struct Tally {
    /// The latest operator of each.
    operators: HashMap<VariableId, ReductionOperator>,
    /// Used in some other way, or with operators of two classes.
    spoilt: Variables,
    /// Those whose uses a statement around the one in hand has accounted for.
    settled: Variables,
}

impl Tally {
    fn spoil(&mut self, accesses: Vec<Access>) {
        self.spoilt.extend(accesses.iter().filter_map(|access| access.root).filter(|id| !self.settled.contains(id)));
    }

    /// Tells whether the variable was still open.
    fn settle(&mut self, id: VariableId, operator: &ReductionOperator, is_sound: bool) -> bool {
        let is_open = self.settled.insert(id);
        if is_open {
            let earlier = self.operators.insert(id, operator.clone());
            let is_mixed = earlier.is_some_and(|earlier| earlier.class() != operator.class());
            self.spoilt.extend((is_mixed || !is_sound).then_some(id));
        }
        is_open
    }
}

impl Facts<'_> {
    /// Each scalar with which the statements do nothing but accumulate, and the one operator that they do it with.
    pub fn reductions_in(&self, stmts: &[Stmt]) -> HashMap<VariableId, ReductionOperator> {
        let mut tally = Tally::default();
        stmts.iter().for_each(|stmt| self.tally(stmt, &mut tally));
        tally.operators.retain(|id, _| !tally.spoilt.contains(id));
        tally.operators
    }

    fn tally(&self, stmt: &Stmt, tally: &mut Tally) {
        if let Some(Construct::Atomic(_) | Construct::Critical { .. }) = stmt.construct() {
            return tally.spoil(self.accesses(std::slice::from_ref(stmt)));
        }
        let found = accumulation(stmt);
        let own = found.iter().filter_map(|found| {
            let id = found.target.as_variable()?;
            Some((id, &found.operator, self.may_be_reordered(stmt, id, found)))
        });
        let clauses = stmt.construct().and_then(Construct::privates).into_iter().flat_map(|it| &it.reductions);
        let listed = clauses.filter_map(|clause| Some((clause.reference.variable()?, &clause.operator, true)));
        let settled: Vec<_> =
            own.chain(listed).filter(|&(id, operator, is_sound)| tally.settle(id, operator, is_sound)).collect();
        tally.spoil(self.own_accesses(stmt));
        stmt.parts().1.into_iter().flatten().for_each(|inner| self.tally(inner, tally));
        settled.iter().for_each(|(id, ..)| _ = tally.settled.remove(id));
    }

    fn may_be_reordered(&self, stmt: &Stmt, variable: VariableId, found: &Accumulation) -> bool {
        let accesses = self.accesses(std::slice::from_ref(stmt));
        let reads = accesses.iter().filter(|it| it.root == Some(variable) && it.usage != Use::Write).count();
        let is_separate = found.value.as_ref().map_or(reads == 1, |value| !mentions(value, variable));
        // Rounding to an integer at each step makes the order matter.
        let truncates = any_expr([stmt], |expr| rounds_into(expr, found.target));
        is_separate && !truncates && !narrows(found)
    }
}

/// Whether storing each partial result in the target's type could change what a later step makes of it.
fn narrows(found: &Accumulation) -> bool {
    use ReductionOperator::{BitXor, Max, Min, Sum};
    let value = found.value.as_ref().map(|value| value.ty.plain());
    match (&found.operator, found.target.ty.plain(), value) {
        (Max | Min, Type::Integer { bits, .. }, Some(Type::Integer { bits: given, .. })) => given > bits,
        (Sum | BitXor, Type::Bool, value) => value != Some(&Type::Bool),
        _ => false,
    }
}

fn rounds_into(expr: &Expr, target: &Expr) -> bool {
    let is_float = |value: &Expr| matches!(value.ty.plain(), Type::Float { .. });
    let is_integer =
        target.ty.is_arithmetic() && !matches!(target.ty.plain(), Type::Float { .. } | Type::Complex { .. });
    is_integer && matches!(&expr.kind, ExprKind::Assign { value, .. } if is_float(value))
}
