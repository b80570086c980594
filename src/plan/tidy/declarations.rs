//! Moves each declaration that has no value to where its variable is first needed.
//!
//! Fortran declares all variables at the top of a procedure, and so does much C; a kernel would begin with a list of them.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{declared_at_top, has_jump_target};
use crate::analysis::{Use, Variables, mentions};
use crate::ir::{Callee, Effect, Expr, ExprKind, Stmt, StmtKind, Storage, Type, UnaryOp, VariableId};
use crate::plan::Planner;
use crate::source::c::lex;
use crate::source::{Language, Span};

impl Planner<'_> {
    /// `pending` are variables of an outer list whose values never pass into this one or out of it.
    pub(super) fn declare_late(&mut self, stmts: &mut Vec<Stmt>, mut pending: Vec<VariableId>) {
        if has_jump_target(stmts) {
            stmts.splice(..0, pending.into_iter().map(|id| Stmt::declare(id, None)));
            return;
        }
        let spelt = self.names_in_text(stmts);
        // C lets its user choose the place.
        let is_placed = |stmt: &Stmt| stmt.span != Span::default() && self.unit.language != Language::Fortran;
        let is_movable = |stmt: &mut Stmt| {
            matches!(stmt.kind, StmtKind::Declare { variable, initial: None }
                if !stmt.verbatim && !is_placed(stmt) && self.is_movable(variable) && !spelt.contains(self.name(variable)))
        };
        pending.extend(declared_at_top(&stmts.extract_if(.., is_movable).collect::<Vec<_>>()));

        let used: Vec<_> = stmts.iter().map(|stmt| self.facts().free_in(std::slice::from_ref(stmt))).collect();
        let confined: Vec<Variables> =
            stmts.iter().zip(&used).map(|(stmt, used)| self.confined_to(stmt, used.iter().copied())).collect();
        let users =
            used.iter().enumerate().flat_map(|(at, used)| used.iter().map(move |id| (*id, at))).into_group_map();
        let (mut within, mut before) = (vec![Vec::new(); stmts.len()], vec![Vec::new(); stmts.len()]);
        for (&id, users) in pending.iter().filter_map(|id| users.get_key_value(id)) {
            if users.iter().all(|&at| confined[at].contains(&id)) {
                users.iter().for_each(|&at| within[at].push(id));
            } else {
                before[users[0]].push(id);
            }
        }
        stmts.iter_mut().zip(within).for_each(|(stmt, variables)| self.declare_within(stmt, variables));
        if before.iter().any(|variables| !variables.is_empty()) {
            self.declare_before(stmts, before);
        }
    }

    /// A number that each thread has to itself.
    pub(super) fn is_own_number(&self, id: VariableId) -> bool {
        let variable = &self.unit.variables[id];
        variable.ty.is_arithmetic()
            && !variable.ty.is_reference()
            && variable.storage != Storage::Shared
            && !variable.saved
    }

    fn is_movable(&self, id: VariableId) -> bool {
        self.is_own_number(id) && !self.printer().ty(self.ty(id)).contains(['(', '<'])
    }

    /// The names in local types and other lines that are text to the planner, such as `decltype(sum)`.
    pub(super) fn names_in_text(&self, stmts: &[Stmt]) -> HashSet<String> {
        let mut text = String::new();
        let mut add = |more: &str| text.extend([more, " "]);
        for stmt in stmts {
            stmt.walk(&mut |inner| match &inner.kind {
                StmtKind::Text(line) => add(line),
                StmtKind::Declare { variable, .. } => add(&self.printer().ty(self.ty(*variable))),
                _ => {}
            });
            stmt.walk_exprs(&mut |expr| match &expr.kind {
                ExprKind::Literal(name) | ExprKind::Call { callee: Callee::Library { name, .. }, .. } => add(name),
                ExprKind::Cast(_) => add(&self.printer().ty(&expr.ty)),
                _ => {}
            });
        }
        lex(text).into_iter().map(|token| token.text).collect()
    }

    /// Those of its variables that each body of the statement could declare for itself.
    fn confined_to(&self, stmt: &Stmt, used: impl Iterator<Item = VariableId>) -> Variables {
        let (heading, bodies) = stmt.parts();
        if bodies.is_empty() || matches!(stmt.kind, StmtKind::Switch { .. }) || !self.may_open(stmt) {
            return Variables::new();
        }
        let facts = self.facts();
        let flows: Vec<_> = bodies.iter().map(|body| facts.flow(body)).collect();
        let accesses = facts.accesses(std::slice::from_ref(stmt));
        let escaped: Variables =
            accesses.iter().filter(|it| it.usage == Use::Escape).filter_map(|it| it.root).collect();
        let taken: HashSet<&str> =
            bodies.iter().flat_map(|body| declared_at_top(body)).map(|id| self.name(id)).collect();
        let is_confined = |&id: &VariableId| {
            let is_index = matches!(&stmt.kind, StmtKind::Loop(counted) if counted.index == id);
            (is_index || !flows.iter().any(|flow| flow.reads(id)))
                && !heading.iter().any(|expr| mentions(expr, id))
                && !escaped.contains(&id)
                && !taken.contains(self.name(id))
        };
        used.filter(is_confined).collect()
    }

    fn declare_within(&mut self, stmt: &mut Stmt, mut variables: Vec<VariableId>) {
        if stmt.verbatim && variables.is_empty() {
            return;
        }
        stmt.verbatim = false;
        if let StmtKind::Loop(counted) = &mut stmt.kind {
            counted.declares_index |= variables.extract_if(.., |id| *id == counted.index).count() > 0;
        }
        for body in stmt.parts_mut().1 {
            let used = self.facts().free_in(body);
            self.declare_late(body, variables.iter().copied().filter(|id| used.contains(id)).collect());
        }
    }

    /// Declares the variables that each statement is the first to use: above its comments, or in it if it sets one.
    fn declare_before(&mut self, stmts: &mut Vec<Stmt>, variables: Vec<Vec<VariableId>>) {
        let last_changes: HashMap<_, _> = stmts
            .iter()
            .enumerate()
            .flat_map(|(at, it)| self.not_const_in(it).into_iter().map(move |id| (id, at)))
            .collect();
        let heads_it = |stmt: &&Stmt| match &stmt.kind {
            StmtKind::Comment { text, trailing } => !text.is_empty() && !trailing,
            StmtKind::Text(text) => text.starts_with('#'),
            _ => false,
        };
        let mut constants = HashMap::new();
        for (at, (mut stmt, mut variables)) in std::mem::take(stmts).into_iter().zip(variables).enumerate() {
            if let Some((id, value)) = stmt.variable_assignment()
                && variables.contains(&id)
                && !mentions(value, id)
                && value.ty.is_arithmetic()
                && matches!(self.ty(id).plain(), Type::Complex { .. })
                    == matches!(value.ty.plain(), Type::Complex { .. })
                && self.may_open(&stmt)
            {
                variables.retain(|other| *other != id);
                stmt = Stmt::declare(id, value.clone()).at(stmt.span);
                if last_changes.get(&id).is_none_or(|last| *last <= at) {
                    constants.insert(id, self.shadow(id, self.ty(id).clone().constant()));
                }
            }
            self.rename_each(std::slice::from_mut(&mut stmt), &|id| constants.get(&id).copied());
            if !variables.is_empty() {
                let top = stmts.len() - stmts.iter().rev().take_while(heads_it).count();
                stmts.splice(top..top, variables.into_iter().map(|id| Stmt::declare(id, None)));
            }
            stmts.push(stmt);
        }
    }

    /// The variables with which the statement would not compile, or not mean the same, if they were `const`.
    fn not_const_in(&self, stmt: &Stmt) -> Vec<VariableId> {
        let mut found = Vec::new();
        stmt.walk(&mut |inner| match &inner.kind {
            StmtKind::Loop(counted) => found.push(counted.index),
            StmtKind::Declare { variable, initial: Some(value) } if !self.is_own_number(*variable) => {
                found.extend(value.as_variable());
            }
            _ => {}
        });
        stmt.walk_exprs(&mut |expr| {
            let bound = expr.operands().into_iter().enumerate().filter(|(at, _)| !self.takes_value(expr, *at));
            found.extend(bound.filter_map(|(_, operand)| operand.as_variable()));
        });
        found
    }

    /// Whether the expression only takes the value of its operand at `position`.
    fn takes_value(&self, expr: &Expr, position: usize) -> bool {
        match &expr.kind {
            ExprKind::Unary(op, _) => op.step().is_none() && *op != UnaryOp::AddressOf,
            ExprKind::Assign { .. } => position == 1,
            ExprKind::Call { callee: Callee::Routine(id), .. } => {
                let parameter = self.unit.routines[*id].parameters.get(position).map(|id| self.ty(*id));
                parameter.is_some_and(|ty| ty.is_arithmetic() && (!ty.is_reference() || ty.is_const()))
            }
            ExprKind::Call { callee: Callee::Library { effect: Effect::Pure, .. }, .. }
            | ExprKind::Binary(..)
            | ExprKind::Conditional { .. }
            | ExprKind::Cast(_) => expr.ty.is_arithmetic() && !expr.ty.is_reference(),
            ExprKind::Index { .. } | ExprKind::Element { .. } => true,
            _ => false,
        }
    }
}
