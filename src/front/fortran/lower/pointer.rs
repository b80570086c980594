//! Pointer assignment.

use super::local::view_of;
use super::types::shaped;
use super::value::{Value, address_of, is_designator};
use super::{Lowered, Lowerer, invalid, refused};
use crate::front::fortran::syntax::{Argument, Term, TermKind};
use crate::ir::{Dimension, Effect, Expr, ExprKind, Layout, Privates, Stmt, Storage, Type, UnaryOp};
use crate::source::Span;

pub fn is_null(term: &Term) -> bool {
    matches!(&term.kind, TermKind::Apply(base, _) if base.name() == Some("null"))
}

impl Lowerer<'_> {
    pub(super) fn pointer_assignment(&mut self, pointer: &Term, target: &Term, span: Span) -> Lowered<()> {
        let TermKind::Apply(pointer, bounds) = &pointer.kind else {
            return self.reference(pointer).and_then(|pointer| self.point_at(pointer.expr, target, span));
        };
        let (pointer, view) =
            (self.reference(pointer)?.expr, self.value(target).and_then(|target| view(target, span))?);
        let dimensions = bounds.iter().map(|bounds| self.new_bounds(bounds)).collect::<Lowered<Vec<_>>>()?;
        let is_remapped = dimensions.iter().any(|each| each.upper.is_some());
        let ty = shaped(pointer.ty.element().cloned().unwrap_or_default(), dimensions, Layout::Strided);
        let source = if is_remapped { super::argument::first_element(self.checked_contiguous(view)) } else { view };
        self.repoint(pointer, view_of(source, &ty), span)
    }

    fn new_bounds(&mut self, bounds: &Argument) -> Lowered<Dimension> {
        let TermKind::Range(range) = &bounds.value.kind else {
            return Err(invalid(bounds.value.span, "a pointer's bounds are written `lower:`"));
        };
        let [lower, upper] =
            [&range[0], &range[1]].map(|bound| bound.as_ref().map(|bound| self.integer_scalar(bound)).transpose());
        Ok(Dimension { lower: lower?, upper: upper? })
    }

    pub(super) fn point_at(&mut self, pointer: Expr, target: &Term, span: Span) -> Lowered<()> {
        if is_null(target) {
            return self.nullify(pointer, span);
        }
        let target = self.value(target)?;
        let target = if target.rank() == 0 && is_designator(&target.expr) {
            address_of(target.expr)
        } else {
            view(target, span)?
        };
        self.repoint(pointer, target, span)
    }

    /// `target` is an address for a scalar, and a view for an array.
    pub(super) fn repoint(&mut self, pointer: Expr, target: Expr, span: Span) -> Lowered<()> {
        let pointer = self.pointer_itself(pointer, span)?;
        let assignment = match pointer.ty.shape() {
            Some(shape) if shape.layout == Layout::Descriptor && pointer.as_variable().is_none() => {
                Expr::library("pl::point", Effect::Writes, vec![pointer, target], Type::Void)
            }
            _ => Expr::assign(pointer, target),
        };
        self.emit(Stmt::evaluate(assignment));
        Ok(())
    }

    pub(super) fn nullify(&mut self, pointer: Expr, span: Span) -> Lowered<()> {
        let pointer = self.pointer_itself(pointer, span)?;
        let null = Expr { ty: pointer.ty.clone(), ..Expr::literal("nullptr") };
        let is_view =
            pointer.as_variable().is_some() && pointer.ty.shape().is_some_and(|it| it.layout != Layout::Descriptor);
        let stmt = if is_view {
            Expr::assign(pointer, Expr::literal("{}"))
        } else if pointer.ty.is_array() {
            Expr::library("pl::nullify", Effect::Writes, vec![pointer], Type::Void)
        } else {
            Expr::assign(pointer, null)
        };
        self.emit(Stmt::evaluate(stmt));
        Ok(())
    }

    /// Does `work` with a pointer of the device's own in place of each of the host's scalar pointers that is private.
    pub(super) fn with_private_pointers<'p, T>(
        &mut self,
        privates: impl Iterator<Item = &'p mut Privates>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let mut replaced = Vec::new();
        for reference in privates.flat_map(|privates| &mut privates.private) {
            let outer = reference.variable().map(|id| (id, self.unit.variables[id].clone()));
            let outer = outer.filter(|(_, it)| it.associates && !it.ty.is_array() && !it.ty.is_pointer());
            let Some(((id, outer), symbol)) =
                outer.and_then(|it| self.variables.symbol(it.0).map(|symbol| (it, symbol)))
            else {
                continue;
            };
            let own = self.described(symbol, outer.ty.pointer(), Storage::Local);
            self.register(symbol, &outer.host_name, own);
            *reference.base.expr = self.unit.use_of(own);
            replaced.push((symbol, outer.host_name, id));
        }
        let result = work(self);
        replaced.into_iter().rev().for_each(|(symbol, name, id)| self.register(symbol, &name, id));
        result
    }

    /// A dummy argument or a host's variable comes to device code as its target alone.
    fn pointer_itself(&self, designator: Expr, span: Span) -> Lowered<Expr> {
        let pointer =
            if let ExprKind::Unary(UnaryOp::Dereference, pointer) = designator.kind { *pointer } else { designator };
        let is_callers = self.frame.routine.is_some()
            && pointer.as_variable().is_some_and(|id| self.unit.variables[id].storage != Storage::Local);
        if is_callers || !pointer.ty.is_pointer() && !pointer.ty.is_array() {
            return Err(refused(
                span,
                "changing a pointer that is declared elsewhere",
                "use a pointer that this routine or a `block` declares",
            ));
        }
        Ok(pointer)
    }
}

fn view(target: Value, span: Span) -> Lowered<Expr> {
    target
        .view
        .map(|view| view.expr)
        .ok_or_else(|| refused(span, "this pointer target", "point at a variable or a section of one"))
}
