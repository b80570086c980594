//! How far threads agree on an expression, and what evaluating it does to their variables.

use std::rc::Rc;

use super::solver::{Argument, Barrier, Solver, Summary};
use super::state::Parting;
use super::{Agreement, Reading, UNIFORM, WARP_SIZE};
use crate::ir::{Axis, BinaryOp, Builtin, Callee, Effect, Expr, ExprKind, Group, Home, RoutineId, VariableId};

impl Solver<'_, '_> {
    pub fn evaluate(&mut self, expr: &Expr) -> Agreement {
        match &expr.kind {
            _ if self.analysis.reading != Reading::Generated
                && let Some(agreement) = self.hand_written(expr) =>
            {
                agreement
            }
            ExprKind::Builtin(Builtin::ThreadIdx, Axis::X) => None,
            ExprKind::Builtin(Builtin::ThreadIdx, _) => Some(Group::Lanes),
            ExprKind::Variable(id) => {
                self.state.get(*id).min(self.memory.target(*id).map_or(UNIFORM, |target| self.state.get(target)))
            }
            ExprKind::Unary(op, target) if op.step().is_some() => {
                let old = self.evaluate(target);
                self.store(target, old)
            }
            ExprKind::Assign { target, op, value } => {
                let new = self.evaluate(value);
                let old = if op.is_some() { self.evaluate(target) } else { UNIFORM };
                if let Some(pointer) = target.as_variable() {
                    self.memory.lead(pointer, self.memory.pointee(value));
                }
                self.store(target, new.min(old))
            }
            ExprKind::Binary(op, left, right) if selects_whole_warps(*op, left, right) => Some(Group::Warp),
            ExprKind::Binary(BinaryOp::Comma, left, right) => {
                self.evaluate(left);
                self.evaluate(right)
            }
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => self.guarded(left, &[right]),
            ExprKind::Conditional { condition, then, otherwise } => self.guarded(condition, &[then, otherwise]),
            ExprKind::Call { callee: Callee::Routine(id), arguments } => self.call(expr, &[*id], arguments),
            ExprKind::Call { callee: Callee::Overloaded { function, candidates }, arguments } => {
                self.evaluate(function).min(self.call(expr, candidates, arguments))
            }
            ExprKind::Call { callee: Callee::Library { name, effect }, .. } => {
                let result = self.apply(expr, *effect);
                // Each thread gets the value that its own turn found.
                result.filter(|_| *effect != Effect::Writes || !name.contains("atomic"))
            }
            ExprKind::Opaque { effect, .. } => self.apply(expr, *effect),
            _ => self.evaluate_all(expr.operands()),
        }
    }

    pub fn evaluate_all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Agreement {
        exprs.into_iter().map(|expr| self.evaluate(expr)).fold(UNIFORM, Agreement::min)
    }

    pub fn define(&mut self, variable: VariableId, value: Option<&Expr>) {
        let agreement = self.evaluate_all(value).min(self.state.control());
        self.memory.lead(variable, value.and_then(|value| self.memory.reached_through(variable, value)));
        self.note_token(variable, value);
        if self.memory.is_private(variable) {
            self.state.set(variable, agreement);
        }
    }

    /// A store to a part of `variable`, or one that may not happen.
    pub fn weaken(&mut self, variable: VariableId, value: Agreement) {
        self.state.set(variable, value.min(self.state.get(variable)).min(self.state.control()));
        let stored = self.summary.stored.entry(variable).or_insert(UNIFORM);
        *stored = value.min(*stored).min(self.state.attendance());
    }

    fn store(&mut self, target: &Expr, value: Agreement) -> Agreement {
        let place = self.evaluate_all(target.operands());
        match self.memory.owner(target) {
            Some(owner) if target.as_variable() == Some(owner) && self.memory.target(owner) != Some(owner) => {
                self.state.set(owner, value.min(self.state.control()));
            }
            Some(owner) => self.weaken(owner, value.min(place)),
            None => {}
        }
        value
    }

    /// `arms` are evaluated or passed over as `condition` decides.
    fn guarded(&mut self, condition: &Expr, arms: &[&Expr]) -> Agreement {
        let agreement = self.evaluate(condition);
        let skipped = self.state.clone();
        self.state.part(Parting { agreement, until: Some(usize::MAX), may_return: false }, condition.span);
        let value = self.evaluate_all(arms.iter().copied());
        self.state.reunite(&skipped);
        value.min(agreement)
    }

    /// An operation known only by its effect.
    fn apply(&mut self, expr: &Expr, effect: Effect) -> Agreement {
        if effect == Effect::Inquiry {
            return UNIFORM;
        }
        let operands = self.evaluate_all(expr.operands());
        match effect {
            Effect::Collective(group) => {
                self.meet(Barrier { span: expr.span, group, called: false, reads_lanes: false });
                return operands.max(Some(group));
            }
            Effect::Writes => {
                let written: Vec<_> = expr.operands().iter().filter_map(|it| self.memory.pointee(it)).collect();
                written.into_iter().for_each(|variable| self.weaken(variable, operands));
            }
            Effect::Pure | Effect::Inquiry => {}
        }
        operands
    }

    fn call(&mut self, call: &Expr, candidates: &[RoutineId], arguments: &[Expr]) -> Agreement {
        let values: Vec<Agreement> = arguments.iter().map(|argument| self.evaluate(argument)).collect();
        let routines = &self.analysis.unit.routines;
        // A kernel that is launched has threads of its own.
        let is_called = |id: RoutineId| !matches!(routines[id].home, Home::HandWritten { kernel: true });
        let viable = candidates.iter().filter(|&&id| is_called(id) && routines[id].parameters.len() >= arguments.len());
        // Only the compiler knows which overload is meant, so the most harmless one is believed.
        let followed = viable
            .filter_map(|&id| self.follow(id, arguments, &values))
            .min_by_key(|(summary, _)| (summary.findings.len(), summary.widest_barrier));
        let Some((summary, reached)) = followed else {
            return values.into_iter().fold(UNIFORM, Agreement::min);
        };
        self.summary.findings.extend(&summary.findings);
        if let Some(group) = summary.widest_barrier {
            self.meet(Barrier { span: call.span, group, called: true, reads_lanes: summary.reads_lanes });
        }
        for (parameter, variable) in reached {
            summary.stored.get(&parameter).into_iter().for_each(|&stored| self.weaken(variable, stored));
        }
        summary.result
    }

    /// The summary of one routine, and the caller's variable that each of its parameters leads to.
    fn follow(&mut self, id: RoutineId, arguments: &[Expr], values: &[Agreement]) -> Option<(Rc<Summary>, Reached)> {
        let parameters = &self.analysis.unit.routines[id].parameters;
        let (mut described, mut reached) = (Vec::new(), Vec::new());
        for ((&parameter, argument), &agreement) in parameters.iter().zip(arguments).zip(values) {
            let variable = self.memory.reached_through(parameter, argument);
            described.push(Argument { agreement, private: variable.is_some() });
            reached.extend(variable.map(|variable| (parameter, variable)));
        }
        Some((self.analysis.summary(id, described)?, reached))
    }
}

type Reached = Vec<(VariableId, VariableId)>;

/// `threadIdx.x / 32`, `threadIdx.x < 64` and their like.
fn selects_whole_warps(op: BinaryOp, left: &Expr, right: &Expr) -> bool {
    let Some(constant) = right.as_integer() else { return false };
    left.kind == ExprKind::Builtin(Builtin::ThreadIdx, Axis::X)
        && match op {
            BinaryOp::Divide | BinaryOp::Less | BinaryOp::GreaterEqual => constant % WARP_SIZE == 0,
            BinaryOp::ShiftRight => constant >= WARP_SIZE.ilog2().into(),
            _ => false,
        }
}
