//! Turns `private`, `firstprivate` and `lastprivate` into declarations and assignments.

use std::collections::HashMap;

use itertools::Itertools;

use super::duplicate::Duplicate;
use crate::analysis::{Use, Variables, declared_in};
use crate::ir::{
    BinaryOp, Construct, Expr, ExprKind, Layout, Loop, Privates, Reference, Shape, Stmt, StmtKind, Type, VariableId,
    any_expr,
};
use crate::plan::Planner;
use crate::plan::build::{assign, compare, joined, method, replace_each, run};
use crate::plan::nest::{Nest, sole};
use crate::report::Diagnostic;

impl Planner<'_> {
    /// Leaves only reductions in each construct's clauses. `with_indices` makes loop indices private too, which must wait
    /// until it is known which loops are parallel.
    pub fn privatise(&mut self, body: &mut Vec<Stmt>, with_indices: bool) {
        let has_clauses = |stmt: &Stmt| stmt.construct().is_some_and(|construct| construct.privates().is_some());
        replace_each(body, &has_clauses, &mut |mut stmt| {
            if let Some(mut nest) = Nest::of(&stmt) {
                self.privatise_nest(&mut nest, with_indices);
                return vec![nest.into_stmt()];
            }
            if let StmtKind::Construct { construct, body, .. } = &mut stmt.kind {
                let starts_threads = matches!(**construct, Construct::Parallel { .. });
                if let Some(privates) = construct.privates_mut() {
                    if starts_threads {
                        self.add_inner_indices(privates, body);
                    }
                    let (before, _) = self.copies(privates, body);
                    body.splice(..0, before);
                }
            }
            vec![stmt]
        });
    }

    /// The indices of sequential loops belong to the thread that runs them.
    fn add_inner_indices(&self, privates: &mut Privates, body: &[Stmt]) {
        let (flow, free) = (self.facts().flow(body), self.facts().free_in(body));
        let accesses = self.facts().accesses(body);
        let indices = accesses
            .iter()
            .filter(|access| access.place.is_none() && access.usage == Use::Write)
            .filter_map(|access| access.root);
        for index in indices.unique().filter(|index| free.contains(index) && !flow.reads(*index)) {
            let is_listed = |list: &[Reference]| list.iter().any(|reference| reference.variable() == Some(index));
            if !is_listed(&privates.lastprivate) && !is_listed(&privates.firstprivate) && !is_listed(&privates.shared) {
                privates.private.push(self.reference_to(index));
            }
        }
    }

    fn privatise_nest(&mut self, nest: &mut Nest, with_indices: bool) {
        let mut privates = std::mem::take(&mut nest.schedule.privates);
        if nest.schedule.is_sequential() {
            let last = std::mem::take(&mut privates.lastprivate);
            privates.firstprivate.retain(|first| !last.iter().any(|last| last.variable() == first.variable()));
        }
        let mut finals = Vec::new();
        for at in 0..nest.loops.len() {
            let index = nest.loops[at].index;
            let names_index = |reference: &Reference| reference.variable() == Some(index);
            let is_kept = privates.lastprivate.iter().any(names_index) && !nest.loops[at].declares_index;
            let is_listed = privates.private.iter().any(names_index);
            privates.lastprivate.retain(|reference| !names_index(reference));
            privates.private.retain(|reference| !names_index(reference));
            if is_kept || is_listed || with_indices && !nest.schedule.is_sequential() {
                self.own_index(nest, at);
            }
            if is_kept {
                finals.push(assign(self.use_of(index), method(self.iterations(&nest.loops[at], 1), "after", [])));
            }
        }
        if with_indices && !nest.schedule.is_sequential() {
            self.add_inner_indices(&mut privates, &nest.body);
        }
        let unset = {
            let set = self.facts().flow(&nest.body).set;
            privates.lastprivate.iter().filter_map(Reference::variable).any(|id| !set.contains(&id))
        };
        let own = declared_in(&nest.before);
        privates.private.retain(|reference| reference.variable().is_none_or(|id| !own.contains(&id)));
        let (before, after) = self.copies(&mut privates, &mut nest.body);
        nest.before.extend(before);
        finals.extend(after);
        if !finals.is_empty() {
            self.after_last_iteration(nest, finals, unset && with_indices);
        }
        nest.schedule.privates = privates;
    }

    /// Several loops may declare one variable, so even a declared index gets a new one.
    fn own_index(&mut self, nest: &mut Nest, at: usize) {
        let index = nest.loops[at].index;
        let ty = self.ty(index).unqualified();
        let own =
            if nest.is_bounded_by(index) { self.fresh_after(index, "private", ty) } else { self.shadow(index, ty) };
        (nest.loops[at].index, nest.loops[at].declares_index) = (own, true);
        self.rename(&mut nest.body, index, own);
    }

    /// Has the taker of the last iteration run `finals`. `if_inner_loops_run` is for values that only those loops set.
    fn after_last_iteration(&mut self, nest: &mut Nest, finals: Vec<Stmt>, if_inner_loops_run: bool) {
        let is_last = self.define(&mut nest.before, "ran_last", Type::Bool, Expr::literal("false"));
        let at_end = |counted: &Loop| {
            compare(self.use_of(counted.index), BinaryOp::Equal, method(self.iterations(counted, 1), "last", []))
        };
        let mut conditions: Vec<Expr> = nest.loops.iter().map(at_end).collect();
        if if_inner_loops_run {
            conditions.extend(perfect_chain(&nest.body).0.into_iter().map(|counted| self.has_iterations(counted)));
        }
        nest.body.splice(..0, joined(BinaryOp::And, conditions).map(|condition| assign(is_last.clone(), condition)));
        nest.after.push(Stmt::when(is_last, finals));
    }

    /// Gives `body` its own copies, and returns what must run before it and what gives the last values back.
    pub fn copies(&mut self, privates: &mut Privates, body: &mut [Stmt]) -> (Vec<Stmt>, Vec<Stmt>) {
        let Privates { private, firstprivate, lastprivate, reductions, .. } = std::mem::take(privates);
        privates.reductions = reductions;
        let (mut before, mut after) = (Vec::new(), Vec::new());
        let is_in =
            |list: &[Reference], id: Option<VariableId>| list.iter().any(|reference| reference.variable() == id);
        if private.is_empty() && firstprivate.is_empty() && lastprivate.is_empty() {
            return (before, after);
        }
        let (mut uncopied, mut renamed) = (self.facts().free_in(body), HashMap::new());
        let accesses = self.facts().accesses(body);
        let changed: Variables = accesses.iter().filter(|it| it.usage.may_change()).filter_map(|it| it.root).collect();
        for reference in firstprivate.iter().chain(&lastprivate).chain(&private) {
            let id = reference.variable();
            let (is_first, is_last) = (is_in(&firstprivate, id), is_in(&lastprivate, id));
            // A copy that is never used, or a firstprivate one that is never changed, is as good as the original.
            // So is a private number that is only read, as where a program lists an outer loop's index.
            let may_stay = |id| !is_last && !changed.contains(&id) && (is_first || self.ty(id).is_arithmetic());
            if id.is_some_and(|id| !uncopied.swap_remove(&id) || may_stay(id)) {
                continue;
            }
            let is_association = |&id: &VariableId| {
                self.unit.variables[id].associates
                    && reference.section.is_empty()
                    && (is_first || is_last || self.ty(id).is_array())
            };
            if let Some(pointer) = id.filter(is_association) {
                if is_last {
                    let what = format!("`lastprivate` of the pointer `{}`", reference.text);
                    let help = "keep the last subscripts instead, and point it after the loop";
                    self.diagnostics.push(Diagnostic::unsupported(reference.span, what, help));
                }
                before.extend(self.own_association(pointer, is_first, body));
                continue;
            }
            let Some(copy) = self.duplicate(reference, (is_first || is_last).then_some("private")) else { continue };
            renamed.entry(copy.original).or_insert(copy.variable);
            for reduction in &mut privates.reductions {
                reduction.reference.exprs_mut().for_each(|expr| _ = self.rename_in(expr, copy.original, copy.variable));
            }
            if is_last {
                after.push(self.copy_back(&copy));
            }
            before.extend(if is_first { self.initialised(copy) } else { copy.declarations });
        }
        self.rename_each(body, &|id| renamed.get(&id).copied());
        (before, after)
    }

    /// A Fortran pointer is itself private, and its target is not. One that stays where it points needs no copy.
    fn own_association(&mut self, pointer: VariableId, is_first: bool, body: &mut [Stmt]) -> Vec<Stmt> {
        let Some(shape) = self.ty(pointer).shape().filter(|_| !is_first || repoints(body, pointer)) else {
            return Vec::new();
        };
        let layout = if shape.layout == Layout::Contiguous { Layout::Contiguous } else { Layout::Strided };
        let view = Type::Shaped(Box::new(Shape { layout, ..shape.clone() }));
        let copy = if is_first { self.fresh_after(pointer, "private", view) } else { self.shadow(pointer, view) };
        (self.unit.variables[copy].allocatable, self.unit.variables[copy].associates) = (true, true);
        self.rename(body, pointer, copy);
        let start = is_first.then(|| assign(self.use_of(copy), self.use_of(pointer)));
        std::iter::once(Stmt::declare(copy, Expr::literal("{}"))).chain(start).collect()
    }

    fn initialised(&self, copy: Duplicate) -> Vec<Stmt> {
        if copy.is_assignable(self) {
            return vec![Stmt::declare(copy.variable, self.use_of(copy.original))];
        }
        let fill = run("pl::copy", [copy.copy_span(self), copy.original_span(self)]);
        copy.declarations.into_iter().chain([fill]).collect()
    }

    fn copy_back(&self, copy: &Duplicate) -> Stmt {
        if copy.is_assignable(self) {
            assign(self.use_of(copy.original), self.use_of(copy.variable))
        } else {
            run("pl::copy", [copy.original_span(self), copy.copy_span(self)])
        }
    }
}

/// Whether the code may change what a Fortran pointer array points at.
fn repoints(body: &[Stmt], pointer: VariableId) -> bool {
    any_expr(body, |expr| match &expr.kind {
        ExprKind::Assign { target, .. } => target.as_variable() == Some(pointer),
        ExprKind::Call { arguments, .. } if expr.ty == Type::Void => {
            arguments.iter().any(|argument| argument.as_variable() == Some(pointer))
        }
        _ => false,
    })
}

/// The loops that nest perfectly from the top of `body`, through their constructs, and the body of the innermost.
pub fn perfect_chain(mut body: &[Stmt]) -> (Vec<&Loop>, &[Stmt]) {
    let mut loops = Vec::new();
    loop {
        match sole(body).map(|stmt| &stmt.kind) {
            Some(StmtKind::Loop(counted)) => {
                loops.push(&**counted);
                body = &counted.body;
            }
            Some(StmtKind::Construct { construct, body: inner, .. })
                if matches!(**construct, Construct::Loop(_)) && sole(inner).is_some() =>
            {
                body = inner
            }
            _ => return (loops, body),
        }
    }
}
