//! What the launcher can work out of the values that device code uses.

use crate::analysis::{Sharing, definition};
use crate::ir::{BinaryOp, Callee, Effect, Expr, ExprKind, Loop, Type, UnaryOp};
use crate::plan::Planner;
use crate::plan::build::{method, multiply};
use crate::plan::query::is_query;
use crate::plan::regions::region::Region;

/// How well the launcher knows a value that device code uses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Knowledge {
    Exact,
    /// It has the host's copy, which may be out of date.
    Estimate,
    None,
}

impl Planner<'_> {
    /// An expression of device code as the launcher can evaluate it.
    pub fn on_host(&self, region: &Region, expr: &Expr) -> (Expr, Knowledge) {
        let mut expr = expr.clone();
        expr.rewrite(&mut |inner| {
            let id = inner.as_variable().filter(|id| matches!(self.ty(*id).plain(), Type::Integer { .. }))?;
            let value = self.on_host(region, definition(region.definitions.get(&id)?)?.1).0;
            Some(if value.ty.plain() == self.ty(id).plain() { value } else { value.cast(self.ty(id).plain().clone()) })
        });
        let knowledge = self.knowledge(region, &expr);
        (expr, knowledge)
    }

    fn knowledge(&self, region: &Region, expr: &Expr) -> Knowledge {
        let of_all = |operands: Vec<&Expr>| {
            operands.into_iter().map(|operand| self.knowledge(region, operand)).max().unwrap_or(Knowledge::Exact)
        };
        let is_from_host = |expr: &Expr| expr.as_variable().is_some_and(|id| region.sharing.contains_key(&id));
        match &expr.kind {
            ExprKind::Variable(id) => {
                let variable = &self.unit.variables[*id];
                match region.sharing.get(id) {
                    _ if region.changed.contains(id) && variable.ty.is_arithmetic()
                        || variable.optional
                        || variable.allocatable
                        || variable.ty.is_pointer() =>
                    {
                        Knowledge::None
                    }
                    Some(Sharing::Value | Sharing::Current) if !region.changed.contains(id) => Knowledge::Exact,
                    Some(Sharing::Mapped(_) | Sharing::Uploaded(_) | Sharing::Deduced { .. }) => Knowledge::Estimate,
                    _ => Knowledge::None,
                }
            }
            ExprKind::Call { callee: Callee::Library { effect: Effect::Inquiry, .. }, .. }
            | ExprKind::Opaque { effect: Effect::Inquiry, .. } => of_all(
                expr.operands()
                    .into_iter()
                    .filter(|operand| !(operand.ty.is_array() && is_from_host(operand)))
                    .collect(),
            ),
            _ if is_query(expr) => Knowledge::None,
            ExprKind::Binary(BinaryOp::Divide | BinaryOp::Remainder, _, divisor)
                if self.knowledge(region, divisor) != Knowledge::Exact =>
            {
                Knowledge::None
            }
            ExprKind::Unary(op, _) if op.step().is_some() || *op == UnaryOp::Dereference => Knowledge::None,
            ExprKind::Literal(_)
            | ExprKind::Integer { .. }
            | ExprKind::Unary(..)
            | ExprKind::Binary(..)
            | ExprKind::Conditional { .. }
            | ExprKind::Cast(_)
            | ExprKind::Member { arrow: false, .. }
            | ExprKind::Opaque { effect: Effect::Pure, .. }
            | ExprKind::Call { callee: Callee::Library { effect: Effect::Pure, .. }, .. } => of_all(expr.operands()),
            _ => Knowledge::None,
        }
    }

    pub fn trips_on_host(&self, region: &Region, counted: &Loop) -> (Expr, Knowledge) {
        self.on_host(region, &method(self.iterations(counted, 1), "count", []))
    }

    /// What one axis of a grid must cover: a loop's iterations, or else their number.
    pub fn extent_on_host(&mut self, region: &Region, loops: &[Loop], guess: i64) -> Expr {
        if let [only] = loops
            && let (iterations, Knowledge::Exact | Knowledge::Estimate) =
                self.on_host(region, &self.iterations(only, 1))
        {
            return iterations;
        }
        self.count_on_host(region, loops, guess)
    }

    /// The iterations of the loops together, or `guess` where only the device can count them.
    pub fn count_on_host(&mut self, region: &Region, loops: &[Loop], guess: i64) -> Expr {
        let trips: Vec<_> = loops.iter().map(|counted| self.trips_on_host(region, counted)).collect();
        if trips.iter().any(|(_, knowledge)| *knowledge == Knowledge::None) {
            self.reason(format!(
                "only the device knows the bounds of {}, so the grid's size is a guess",
                self.index_names(loops)
            ));
            return Expr::integer(guess);
        }
        trips.into_iter().map(|(count, _)| count).reduce(multiply).unwrap_or_else(|| Expr::integer(1))
    }
}
