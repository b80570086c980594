//! Assignment to scalars and arrays.

use super::types::{classify, is_text, text, text_length};
use super::value::{Value, calls_routine, is_designator, varies};
use super::{Lowered, Lowerer, invalid, refused};
use crate::front::fortran::syntax::{Attribute, Term};
use crate::ir::{Effect, Expr, Stmt, StmtKind, Type, any_expr};
use crate::source::Span;

impl Lowerer<'_> {
    pub(super) fn assignment(&mut self, target: &Term, value: &Term, span: Span) -> Lowered<()> {
        let (target, value) = (self.value(target)?, self.value(value)?);
        if target.expr.ty.is_const() || !is_designator(&target.expr) && !is_text(target.ty()) {
            return Err(invalid(target.expr.span, "this cannot be assigned to"));
        }
        if classify(target.ty()).is_none() || classify(value.ty()).is_none() {
            if let Some(call) = self.defined_operation("assignment(=)", &[target.clone(), value.clone()], span)? {
                self.emit_call(call);
                return Ok(());
            }
            if self.has_component(target.ty(), &|symbol| symbol.has(Attribute::Allocatable)) {
                return Err(refused(
                    span,
                    "assigning a type that has allocatable components",
                    "assign the components one by one",
                ));
            }
        }
        if self.accumulate_in_place(&target, &value).is_none() {
            self.assign(target, value, span)?;
        }
        Ok(())
    }

    /// Turns `t = 0; loop { t = t + … }; s = t` into a loop on `s`, which the planner can see is a reduction.
    fn accumulate_in_place(&mut self, target: &Value, value: &Value) -> Option<()> {
        let (variable, total) = (target.expr.as_variable()?, value.expr.as_variable()?);
        let is_read = any_expr(&self.frame.before, |expr| expr.as_variable() == Some(variable) || calls_routine(expr));
        let is_own = self.names.temporaries.contains(&total)
            && target.ty() == value.ty()
            && self.unit.variables[variable].unaliased
            && !is_read;
        let declares = |stmt: &&mut Stmt| {
            is_own && matches!(stmt.kind, StmtKind::Declare { variable, initial: Some(_) } if variable == total)
        };
        let declaration = self.frame.before.iter_mut().find(declares)?;
        declaration.kind = StmtKind::Evaluate(Expr::assign(target.expr.clone(), declaration.parts().0.pop()?.clone()));
        for stmt in &mut self.frame.before {
            stmt.rewrite(&mut |expr| (expr.as_variable() == Some(total)).then(|| target.expr.clone()));
        }
        Some(())
    }

    /// One scalar assignment, with the conversion that it implies.
    pub(super) fn store(&mut self, target: Expr, value: Expr) -> Stmt {
        let span = self.frame.quote.span;
        let assignment = if text_length(&target.ty).is_some() {
            let value = self.converted(value, &target.ty);
            Expr::assign(target, value)
        } else if is_text(&target.ty) {
            // Through a pure call, so that the value is seen to be only read.
            let value = self.pure("pl::Substring", vec![value], text(None).constant());
            Expr::library("pl::assign", Effect::Writes, vec![target, value], Type::Void)
        } else {
            let value = self.assignable(value, &target.ty);
            Expr::assign(target, value)
        };
        Stmt::evaluate(assignment.at(span)).at(span)
    }

    pub(super) fn assign(&mut self, target: Value, value: Value, span: Span) -> Lowered<()> {
        self.assign_where(target, value, None, span)
    }

    /// `mask` must not overlap `target`.
    pub(super) fn assign_where(
        &mut self,
        mut target: Value,
        mut value: Value,
        mask: Option<&Value>,
        span: Span,
    ) -> Lowered<()> {
        check_conformance(&target, &value, span)?;
        if target.rank() > 0 {
            if value.rank() == 0 {
                value.expr = self.once(value.expr);
            }
            self.read_scalars_first(&mut target, &mut value);
            self.read_vector_subscripts_first(&mut target);
            if !self.endangered(&target.expr, &value.expr).is_empty() || self.calls_may_read(&target.expr, &value.expr)
            {
                let copy = self.temporary_like("values", target.ty(), &target.extents);
                self.fill(&copy, &value, mask);
                value = copy;
            }
        }
        self.fill(&target, &value, mask);
        Ok(())
    }

    /// An elemental function can read a global that is being assigned.
    fn calls_may_read(&self, target: &Expr, value: &Expr) -> bool {
        let symbol = target.root().and_then(|root| self.variables.symbol(root));
        calls_routine(value) && symbol.is_some_and(|symbol| self.routines.globals.contains(&symbol))
    }

    /// In `a = a / a(1)` and `a(:a(1)) = 0`, reads `a(1)` before any element changes.
    fn read_scalars_first(&mut self, target: &mut Value, value: &mut Value) {
        let written = target.expr.clone();
        let bounds = target.extents.iter_mut().flat_map(|extent| [&mut extent.first, &mut extent.count]);
        let mut copies: Vec<(Expr, Expr)> = Vec::new();
        for expr in bounds.chain([&mut value.expr, &mut target.expr]) {
            for read in self.endangered(&written, expr).into_iter().filter(|read| !varies(read) && !read.ty.is_array())
            {
                if !copies.iter().any(|copy| copy.0 == read) {
                    copies.push((read.clone(), self.hoisted("before", read)));
                }
            }
            expr.rewrite(&mut |part| copies.iter().find(|copy| copy.0 == *part).map(|copy| copy.1.clone()));
        }
    }

    /// In `order(order) = …`, copies the subscripts before any of them changes.
    fn read_vector_subscripts_first(&mut self, target: &mut Value) {
        let written = target.expr.clone();
        for read in self.endangered(&written, &written).into_iter().filter(|read| *read != written && varies(read)) {
            let copy = self.materialised("subscripts", &Value::array(read.clone(), target.extents.clone()));
            target.expr.rewrite(&mut |part| (*part == read).then(|| copy.expr.clone()));
        }
    }

    /// Assigns element by element, with no thought of overlap.
    pub(super) fn fill(&mut self, target: &Value, value: &Value, mask: Option<&Value>) {
        let sweep = self.sweep(&target.extents);
        let store = self.store(target.at(&sweep.positions), value.at(&sweep.positions));
        let body = if let Some(mask) = mask { Stmt::when(mask.at(&sweep.positions), vec![store]) } else { store };
        self.emit_sweep(&sweep, vec![body]);
    }

    /// The value, in memory of its own.
    pub(super) fn materialised(&mut self, name: &str, value: &Value) -> Value {
        let copy = self.temporary_like(name, value.ty(), &value.extents);
        self.fill(&copy, value, None);
        copy
    }
}

pub fn check_conformance(target: &Value, value: &Value, span: Span) -> Lowered<()> {
    let (wanted, given) = (target.ty(), value.ty());
    if value.rank() != 0 && value.rank() != target.rank() {
        Err(invalid(span, format!("this assigns rank {} to rank {}", value.rank(), target.rank())))
    } else if wanted.is_arithmetic() && given.is_arithmetic() || is_text(wanted) && is_text(given) || wanted == given {
        Ok(())
    } else {
        Err(invalid(span, "the two sides of this assignment differ in type"))
    }
}
