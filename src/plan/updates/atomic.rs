//! Atomic constructs: one instruction where the statement has that form, and otherwise a compare-and-swap loop around
//! the user's own statements.

use crate::analysis::{Accumulation, accumulation, expr_accumulation};
use crate::ir::{Atomic, AtomicKind, Effect, Expr, ExprKind, Quote, ReductionOperator, Stmt, StmtKind, Type, UnaryOp};
use crate::plan::Planner;
use crate::plan::build::{assign, auto, block, member, pure, run, scoped};
use crate::plan::nest::unbraced;
use crate::report::{Diagnostic, Rule};

fn uncast(expr: &Expr) -> &Expr {
    if let ExprKind::Cast(inner) = &expr.kind { uncast(inner) } else { expr }
}

fn contains(expr: &Expr, part: &Expr) -> bool {
    expr == part || expr.operands().into_iter().any(|operand| contains(operand, part))
}

fn writing(name: &str, arguments: Vec<Expr>) -> Expr {
    Expr::library(name, Effect::Writes, arguments, Type::Unknown)
}

/// `pl::atomic(op, x, value)`, where the header has it.
fn instruction(found: Accumulation) -> Option<Expr> {
    use ReductionOperator::{BitAnd, BitOr, BitXor, Max, Min, Sum};
    let value = found.value.filter(|value| !contains(value, found.target))?;
    // `fmax` passes over a NaN, which a comparison does not.
    let is_order = matches!(found.operator, Max | Min) && matches!(found.target.ty.plain(), Type::Integer { .. });
    let class =
        found.operator.class().filter(|_| is_order || matches!(found.operator, Sum | BitAnd | BitOr | BitXor))?;
    Some(writing("pl::atomic", vec![pure(class, []), found.target.clone(), value]))
}

impl Planner<'_> {
    /// The place that an atomic construct protects.
    pub fn atomic_target(&self, atomic: &Atomic, body: &[Stmt]) -> Option<Expr> {
        let code: Vec<Stmt> = unbraced(body.to_vec()).into_iter().filter(|stmt| !stmt.is_comment()).collect();
        match (atomic.kind, &code[..]) {
            (AtomicKind::Read, [only]) => return Some(uncast(only.assignment()?.1).clone()),
            (AtomicKind::Write, [only]) => return Some(only.assignment()?.0.clone()),
            _ => {}
        }
        // It is the first place to be written that has been read by then.
        let (mut read, mut found): (Vec<&Expr>, _) = (Vec::new(), None);
        for stmt in &code {
            stmt.walk(&mut |inner| {
                for expr in inner.parts().0 {
                    found = found.take().or_else(|| first_updated(expr, &mut read));
                }
            });
        }
        found.cloned()
    }

    pub fn lower_atomic(&mut self, atomic: &Atomic, quote: &Quote, body: Vec<Stmt>) -> Vec<Stmt> {
        let Some(target) = self.atomic_target(atomic, &body) else {
            let error = Diagnostic::error(
                Rule::Directive,
                quote.span,
                "this statement has none of the forms that `atomic` allows",
            );
            self.diagnostics.push(error.with_help("read, write or update one scalar, as in `x += value`"));
            return body;
        };
        let code: Vec<Stmt> = unbraced(body).into_iter().filter(|stmt| !stmt.is_comment()).collect();
        let mut lowered = match Self::in_one_step(atomic.kind, &target, &code) {
            Some(stmt) => vec![stmt],
            None => self.retried(&target, code),
        };
        if atomic.fenced {
            lowered.insert(0, run("__threadfence", []));
            lowered.push(run("__threadfence", []));
        }
        std::iter::once(Stmt::comment(&quote.text)).chain(lowered).collect()
    }

    fn in_one_step(kind: AtomicKind, target: &Expr, code: &[Stmt]) -> Option<Stmt> {
        let captured = |stmt: &Stmt, call: Expr, when: &str| {
            let (variable, _) = stmt.assignment()?;
            Some(assign(variable.clone(), member(call, when, target.ty.clone())))
        };
        let is_capture = |stmt: &Stmt| stmt.assignment().is_some_and(|(_, value)| uncast(value) == target);
        let of_target = |found: Accumulation| instruction(found).filter(|call| call.operands().get(1) == Some(&target));
        match (kind, code) {
            (AtomicKind::Read, [only]) => {
                Some(assign(only.assignment()?.0.clone(), writing("pl::atomic_load", vec![target.clone()])))
            }
            (AtomicKind::Write, [only]) => {
                Some(run("pl::atomic_store", [target.clone(), only.assignment()?.1.clone()]))
            }
            (_, [only]) => match accumulation(only).and_then(of_target) {
                Some(call) => Some(Stmt::evaluate(call)),
                None => {
                    let update = only.assignment()?.1;
                    let is_late =
                        matches!(update.kind, ExprKind::Unary(UnaryOp::PostIncrement | UnaryOp::PostDecrement, _));
                    captured(only, of_target(expr_accumulation(update)?)?, if is_late { "before" } else { "after" })
                }
            },
            (_, [first, second]) if is_capture(first) => captured(first, of_target(accumulation(second)?)?, "before"),
            (_, [first, second]) if is_capture(second) => captured(second, of_target(accumulation(first)?)?, "after"),
            _ => None,
        }
    }

    fn retried(&mut self, target: &Expr, mut code: Vec<Stmt>) -> Vec<Stmt> {
        let mut lowered = Vec::new();
        let now = self.fresh("now", auto().reference());
        let now_expr = Expr { ty: target.ty.clone(), ..self.use_of(now) };
        let mut captures = Vec::new();
        for stmt in &code {
            stmt.walk(&mut |inner| {
                captures.extend(inner.assignment().map(|(place, value)| Expr::assign(place.clone(), value.clone())));
                captures.extend(inner.assignment().map(|(place, _)| place.clone()));
            });
        }
        for stmt in &mut code {
            stmt.rewrite(&mut |expr| {
                if expr == target {
                    return Some(now_expr.clone());
                }
                // A retry must not repeat an operand's side effects.
                let is_operand = !contains(expr, target) && !captures.contains(expr);
                let has_effects = || self.facts().expr_accesses(expr).iter().any(|access| access.usage.writes());
                (is_operand && has_effects())
                    .then(|| self.define(&mut lowered, "operand", auto().constant(), expr.clone()))
            });
        }
        let name = self.namer.fresh("change");
        lowered.push(Stmt::new(StmtKind::Lambda {
            name: name.clone(),
            parameters: vec![now],
            body: vec![block(code)],
        }));
        lowered.push(run("pl::atomically", [target.clone(), Expr::literal(name)]));
        scoped(lowered)
    }
}

/// Follows evaluation order, adding to `read`, until a place that was read is written.
fn first_updated<'a>(expr: &'a Expr, read: &mut Vec<&'a Expr>) -> Option<&'a Expr> {
    match &expr.kind {
        ExprKind::Unary(op, target) if op.step().is_some() => Some(target),
        ExprKind::Assign { target, op: Some(_), .. } => Some(target),
        ExprKind::Assign { target, value, .. } => {
            first_updated(value, read).or_else(|| read.contains(&&**target).then_some(&**target))
        }
        _ => {
            read.push(expr);
            expr.operands().into_iter().find_map(|operand| first_updated(operand, read))
        }
    }
}
