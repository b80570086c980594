//! `do` loops.

use std::collections::{HashMap, HashSet};

use super::operator::not;
use super::overlap::reads;
use super::types::{is, unqualified};
use super::value::calls_routine;
use super::{Lowered, Lowerer, refused};
use crate::front::fortran::syntax::{Category, Control, Iteration, Node, TypeSpec};
use crate::ir::{BinaryOp, Construct, Expr, Loop, Privates, Schedule, Stmt, StmtKind, Storage, Type, Unit, VariableId};
use crate::source::Span;

/// Finds the `do` variables that mean nothing outside their loops.
#[derive(Default)]
pub struct Indices {
    open: Vec<VariableId>,
    counted: HashSet<VariableId>,
    used_outside: HashSet<VariableId>,
    /// Indices that the translation makes, by name and width.
    counters: HashMap<(String, u8), VariableId>,
    /// How many of the loops to come a directive governs.
    pub governed: usize,
    /// The directives whose indices are `lastprivate` without a clause.
    pub lasting: HashSet<Span>,
}

fn first_loop(body: &[Stmt]) -> Option<&Loop> {
    body.iter().find_map(|stmt| if let StmtKind::Loop(counted) = &stmt.kind { Some(&**counted) } else { None })
}

impl Indices {
    pub fn note_use(&mut self, variable: VariableId) {
        if !self.open.contains(&variable) {
            self.used_outside.insert(variable);
        }
    }

    /// Has each loop declare its index where nothing else uses it.
    pub fn finish(&self, body: &mut Vec<Stmt>, unit: &Unit) {
        let is_own = |variable: &VariableId| self.counted.contains(variable) && !self.used_outside.contains(variable);
        body.retain(|stmt| !matches!(&stmt.kind, StmtKind::Declare { variable, .. } if is_own(variable)));
        for stmt in body {
            if let StmtKind::Loop(counted) = &mut stmt.kind {
                counted.declares_index |= is_own(&counted.index);
            }
            if let StmtKind::Construct { construct, quote, body } = &mut stmt.kind
                && let Construct::Loop(schedule) = &mut **construct
                && self.lasting.contains(&quote.span)
            {
                self.keep_last_values(schedule, body, unit);
            }
            stmt.parts_mut().1.into_iter().for_each(|inner| self.finish(inner, unit));
        }
    }

    fn keep_last_values(&self, schedule: &mut Schedule, body: &[Stmt], unit: &Unit) {
        let nest =
            std::iter::successors(first_loop(body), |outer| first_loop(&outer.body)).take(schedule.collapsed + 1);
        for index in nest.map(|counted| counted.index).filter(|index| self.used_outside.contains(index)) {
            let Privates { private, lastprivate, linear, .. } = &mut schedule.privates;
            if !private
                .iter()
                .chain(&*lastprivate)
                .chain(linear.iter().map(|each| &each.0))
                .any(|listed| listed.variable() == Some(index))
            {
                lastprivate.push(unit.reference_to(index));
            }
        }
    }
}

impl Lowerer<'_> {
    /// An index that its loop declares. Loops that are not within one another share it, and so its name.
    pub(super) fn counter(&mut self, name: &str, ty: Type) -> VariableId {
        let key = (name.to_owned(), if let Type::Integer { bits, .. } = ty { bits } else { 0 });
        let counter = self.frame.indices.counters.get(&key).copied().unwrap_or_else(|| self.unnamed(name, ty));
        *self.frame.indices.counters.entry(key).or_insert(counter)
    }

    /// The type of the index of an implied `do`, a `forall` or a `do concurrent`.
    pub(super) fn index_type(&mut self, name: &str, given: Option<&TypeSpec>) -> Lowered<Type> {
        let declared = self.scopes.find(self.scope, name).first().filter(|&symbol| self.scopes[symbol].ty.is_some());
        let ty = match (given, declared) {
            (Some(spec), _) => self.specified(spec, self.frame.quote.span)?,
            (None, Some(symbol)) => self.element_type(symbol)?,
            (None, None) => Type::Unknown,
        };
        Ok(if is(Category::Integer, &ty) { ty } else { self.default_type(Category::Integer) })
    }

    pub(super) fn control_values(&mut self, control: &Control) -> Lowered<[Expr; 3]> {
        let step = control.step.as_ref().map_or(Ok(Expr::integer(1)), |step| self.bound(step));
        Ok([self.integer_scalar(&control.first)?, self.integer_scalar(&control.last)?, step?])
    }

    /// A loop with no body yet.
    pub(super) fn counted_loop(&mut self, index: VariableId, declares_index: bool, control: &Control) -> Lowered<Loop> {
        let [first, limit, step] = self.control_values(control)?;
        let test = step.as_integer().map(|step| if step < 0 { BinaryOp::GreaterEqual } else { BinaryOp::LessEqual });
        Ok(Loop { index, declares_index, first, test, limit, step, body: Vec::new() })
    }

    pub(super) fn do_loop(&mut self, node: &Node, iteration: &Iteration) -> Lowered<()> {
        self.leavable(node, |this| {
            let kind = match iteration {
                Iteration::Counted(control) => StmtKind::Loop(Box::new(this.counted_do(node, control)?)),
                Iteration::While(condition) => {
                    this.collecting(|this| this.scalar(condition)).map(|found| this.do_while(node, found.0, found.1))?
                }
                _ => {
                    let always = this.truth(true);
                    this.do_while(node, Vec::new(), always)
                }
            };
            this.emit(Stmt::new(kind));
            Ok(())
        })
    }

    fn do_while(&mut self, node: &Node, mut prelude: Vec<Stmt>, mut condition: Expr) -> StmtKind {
        if !prelude.is_empty() {
            let wanted = std::mem::replace(&mut condition, self.truth(true));
            prelude.push(Stmt::when(not(wanted), vec![Stmt::new(StmtKind::Break)]));
        }
        prelude.extend(self.loop_body(node));
        StmtKind::While { condition, step: None, test_first: true, body: prelude }
    }

    fn counted_do(&mut self, node: &Node, control: &Control) -> Lowered<Loop> {
        let governed = self.frame.indices.governed;
        self.frame.indices.governed = governed.saturating_sub(1);
        let index = self.do_variable(control)?;
        let mut counted = self.counted_loop(index, false, control)?;
        self.frame.indices.open.push(index);
        counted.body = self.loop_body(node);
        self.frame.indices.open.pop();
        self.frame.indices.governed = 0;
        let mut changed = self.defined_in(&counted.body);
        changed.insert(index);
        for (name, bound) in [("last", &mut counted.limit), ("step", &mut counted.step)] {
            let mut read = Vec::new();
            reads(bound, &mut read);
            if governed == 0
                && (calls_routine(bound)
                    || read.iter().filter_map(|each| each.root()).any(|root| changed.contains(&root)))
            {
                *bound = self.hoisted(name, bound.clone());
            }
        }
        Ok(counted)
    }

    fn do_variable(&mut self, control: &Control) -> Lowered<VariableId> {
        let used_outside = std::mem::take(&mut self.frame.indices.used_outside);
        let index = self.scalar(&control.index);
        self.frame.indices.used_outside = used_outside;
        let index = index?;
        let id = index.as_variable().filter(|_| matches!(unqualified(&index.ty), Type::Integer { .. }));
        let id = id.ok_or_else(|| {
            refused(index.span, "a `do` variable that is not a plain integer", "count with an integer variable")
        })?;
        // In a region the index is private whatever it is on the host; a routine's caller may see its last value.
        let is_result = self.variables.symbol(id).is_some_and(|symbol| self.scopes.is_result(symbol));
        if self.frame.routine.is_none() || self.unit.variables[id].storage == Storage::Local && !is_result {
            self.frame.indices.counted.insert(id);
        }
        Ok(id)
    }
}
