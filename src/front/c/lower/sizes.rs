//! `sizeof`

use super::expr::{binary, enclosed, index};
use super::{Code, Lowering, typing};
use crate::front::c::syntax::{Field, Node};
use crate::ir::{BinaryOp, Effect, Expr, ExprKind, Printer, Type, UnaryOp};
use crate::spelling::listed;

const WRITING_OPERATORS: &str = "= += -= *= /= %= <<= &= |= ^= ++ --";

impl<'t> Lowering<'t> {
    pub(super) fn size(&mut self, node: Node<'t>) -> Option<Expr> {
        let Some(descriptor) = node.field(Field::Type) else {
            let operand =
                self.expr(node.field(Field::Value).filter(|_| !node.tokens().iter().any(|token| token.is("...")))?);
            self.changes += usize::from(operand.ty.is_array() && !self.is_in_place());
            self.check_lengths(&operand.ty, node);
            let is_narrower_in_cxx = match operand.kind {
                ExprKind::Integer { .. } => typing::bytes(&operand.ty) == Some(1),
                ExprKind::Binary(..) | ExprKind::Unary(UnaryOp::Not, _) => operand.ty == Type::Bool,
                _ => false,
            };
            let operand =
                if self.is_c() && is_narrower_in_cxx { self.cast_unless_same(operand, &Type::INT) } else { operand };
            return Some(self.size_of_type(&operand.ty.clone(), Some(operand)));
        };
        let ty = self.described_type(descriptor);
        if ty.is_array() && ty.is_variably_modified() {
            self.check_lengths(&ty, node);
            self.changes += 1;
            return Some(self.size_of_type(&ty, None));
        }
        let mut size = self.opaque(node, Effect::Inquiry, typing::size_type());
        if let (Some(value), true) = (typing::bytes(&ty), size.operands().is_empty()) {
            size.kind = ExprKind::Integer { value, spelling: Some(self.spell(node)) };
        }
        Some(size)
    }

    /// An array's size is spelt out, since a kernel may know the array as a pointer, or not need it at all.
    fn size_of_type(&self, ty: &Type, value: Option<Expr>) -> Expr {
        let Type::Array { length: Some(length), element } = ty.plain() else {
            let name = || Expr::literal(Printer::new(&self.unit, self.program.sources).ty(ty));
            return enclosed("sizeof(", vec![value.unwrap_or_else(name)], ")", Effect::Inquiry, typing::size_type());
        };
        let first = value.map(|array| index(array, Expr::integer(0)));
        let mut each = self.size_of_type(element, first);
        if let Some(value) = typing::bytes(element).filter(|_| element.is_arithmetic() && !self.is_deduced(element)) {
            let name = Printer::new(&self.unit, self.program.sources).ty(element);
            each.kind = ExprKind::Integer { value, spelling: Some(format!("sizeof({name})")) };
        }
        binary(BinaryOp::Multiply, (**length).clone(), each)
    }

    /// Refuses the size of a variable-length array whose lengths may no longer be worked out from their variables.
    fn check_lengths(&mut self, mut ty: &Type, size: Node<'t>) {
        let mut variables = Vec::new();
        while let Type::Array { length: Some(length), element } = ty.plain() {
            length.walk(&mut |part| variables.extend(part.as_variable()));
            ty = element;
        }
        let tokens = &self.program.tree.tokens;
        let is_unsure = |variable| {
            let Some(id) = self.symbol_of(variable) else { return true };
            let (name, scope) = (&self.symbols[id].name, self.symbols[self.symbols[id].scope].node);
            let is_written = |at: usize| {
                let is_beside =
                    |other: usize, operators| tokens.get(other).is_some_and(|token| listed(operators, &token.text));
                tokens[at].is(name) && (is_beside(at + 1, WRITING_OPERATORS) || is_beside(at - 1, "++ -- &"))
            };
            self.symbols.lookup(name, size.position()) != Some(id)
                || (self.symbols[id].position + 1..scope.range().end).any(is_written)
        };
        if self.context.code != Code::Host && variables.into_iter().any(is_unsure) {
            let what = "`sizeof` on an array whose length comes from a variable that changes";
            self.refuse(size, what, "keep the size in a variable of its own");
        }
    }
}
