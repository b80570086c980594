//! Expressions.

use super::{Code, Lowering, typing};
use crate::front::c::symbols::{Path, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Axis, BinaryOp, Builtin, Effect, Expr, ExprKind, Part, Type, UnaryOp};
use crate::report::{Diagnostic, Rule};
use crate::source::Language;

/// Makes an expression print from its structure, wherever it is put.
pub(super) fn forget_text(expr: &mut Expr) {
    expr.verbatim = false;
    expr.operands_mut().into_iter().for_each(forget_text);
}

pub(super) fn binary(op: BinaryOp, left: Expr, right: Expr) -> Expr {
    let ty = typing::binary(op, &left.ty, &right.ty);
    Expr { ty, ..Expr::binary(op, left, right) }
}

pub(super) fn index(base: Expr, index: Expr) -> Expr {
    let ty = typing::element(&base.ty);
    Expr::new(ExprKind::Index { base: Box::new(base), index: Box::new(index) }, ty)
}

/// `before`, the operands parted by commas, and `after`.
pub(super) fn enclosed(before: impl Into<String>, operands: Vec<Expr>, after: &str, effect: Effect, ty: Type) -> Expr {
    let operands = itertools::intersperse(operands.into_iter().map(Part::Expr), Part::Text(", ".to_owned()));
    let parts = [Part::Text(before.into())].into_iter().chain(operands).chain([Part::Text(after.to_owned())]);
    Expr::new(ExprKind::Opaque { parts: parts.collect(), effect }, ty)
}

/// A member's name after `.` or `->` in a kernel, where the type of the object may be a template parameter.
pub(super) fn selected(member: Node<'_>) -> String {
    let path = Path::new(member.tokens());
    let has_arguments = path.has_arguments || member.parent().is_some_and(|it| it.kind() == Kind::TemplateFunction);
    let needs_keyword = has_arguments && member.word() != "template" && !path.is_qualified();
    format!("{}{}", if needs_keyword { "template " } else { "" }, member.text())
}

fn binary_operator(symbol: &str) -> Option<BinaryOp> {
    let spelt = [("and", "&&"), ("or", "||"), ("not_eq", "!="), ("bitand", "&"), ("bitor", "|"), ("xor", "^")];
    BinaryOp::from_symbol(spelt.iter().find(|(word, _)| *word == symbol).map_or(symbol, |(_, symbol)| symbol))
}

impl<'t> Lowering<'t> {
    pub(super) fn expr(&mut self, node: Node<'t>) -> Expr {
        let changes = self.changes;
        let mut expr = self
            .unpacking(node)
            .or_else(|| self.static_use(node))
            .or_else(|| self.structure(node))
            .unwrap_or_else(|| self.opaque(node, Effect::Writes, Type::Unknown));
        let is_macro_call = node.tokens().iter().all(|token| token.expanded && token.span == node.span());
        if node.kind() == Kind::ParenthesizedExpression
            && !is_macro_call
            && !matches!(expr.kind, ExprKind::Opaque { .. })
        {
            return expr;
        }
        (expr.span, expr.verbatim) = (node.span(), changes == self.changes && self.keeps_text(node));
        let binds_tightly = node.tokens().len() == 1 || node.kind() == Kind::ParenthesizedExpression;
        if is_macro_call && expr.verbatim && binds_tightly && typing::is_integer(&expr.ty) {
            let names_variable = expr.any(&|part| part.as_variable().is_some());
            if let Some(value) = self.constant_value(&expr).filter(|_| !names_variable) {
                expr.kind =
                    ExprKind::Integer { value, spelling: Some(self.program.sources.text(expr.span).into_owned()) };
            }
        }
        expr
    }

    pub(super) fn operand_at(&mut self, node: Node<'t>, field: Field) -> Option<Expr> {
        Some(self.expr(node.field(field)?))
    }

    /// `None` where the IR has no form for it.
    fn structure(&mut self, node: Node<'t>) -> Option<Expr> {
        use Kind::*;
        Some(match node.kind() {
            Identifier | QualifiedIdentifier | TemplateFunction | True | False | Null => self.name(node),
            This => self.object(node),
            NumberLiteral | CharLiteral | StringLiteral | ConcatenatedString => self.literal(node),
            ParenthesizedExpression => {
                self.expr(node.children().next().filter(|inner| inner.kind() != CompoundStatement)?)
            }
            BinaryExpression | CommaExpression => {
                let op = node.field(Field::Operator).map_or(Some(BinaryOp::Comma), |op| binary_operator(&op.text()))?;
                let (left, right) = (self.operand_at(node, Field::Left)?, self.operand_at(node, Field::Right)?);
                self.arithmetic(op, left, right)
            }
            UnaryExpression | PointerExpression | UpdateExpression => self.unary(node)?,
            AssignmentExpression => self.assignment(node)?,
            ConditionalExpression => self.conditional(node)?,
            CastExpression => {
                let (ty, value) = (self.cast_type(node.field(Field::Type)?), self.operand_at(node, Field::Value)?);
                value.cast(ty)
            }
            SubscriptExpression => self.subscript(node)?,
            FieldExpression => self.member(node)?,
            CallExpression => self.vector_size(node).or_else(|| self.call(node))?,
            SizeofExpression => self.size(node)?,
            AlignofExpression => self.opaque(node, Effect::Inquiry, typing::size_type()),
            CompoundLiteralExpression => self.compound_literal(node)?,
            InitializerList => self.initialiser(node, &Type::Unknown),
            GenericExpression => self.generic_selection(node)?,
            LambdaExpression => self.opaque(node, Effect::Writes, Type::Closure),
            _ => return None,
        })
    }

    fn arithmetic(&mut self, op: BinaryOp, mut left: Expr, mut right: Expr) -> Expr {
        let is_comparison =
            typing::binary(op, &Type::INT, &Type::INT) == Type::Bool && !matches!(op, BinaryOp::And | BinaryOp::Or);
        if self.is_c() && is_comparison && left.ty.is_pointer() && right.ty.is_pointer() && !self.is_void_pointer(&left)
        {
            right = self.converted(right, &typing::value_type(&left.ty));
        }
        if self.is_c() && matches!(op, BinaryOp::Add | BinaryOp::Subtract) && self.is_void_pointer(&left) {
            // GCC counts a `void` as one byte.
            self.changes += 1;
            left = left.cast(super::types::pointer_to(Type::named("char", Type::Integer { bits: 8, signed: true })));
        }
        binary(op, left, right)
    }

    fn is_void_pointer(&self, expr: &Expr) -> bool {
        expr.ty.element().is_some_and(|element| *element.plain() == Type::Void)
    }

    fn unary(&mut self, node: Node<'t>) -> Option<Expr> {
        let (operator, argument) = (node.field(Field::Operator)?, node.field(Field::Argument)?);
        let is_prefix = operator.range().start == node.range().start;
        let operand = self.expr(argument);
        let op = match (operator.word(), is_prefix) {
            ("+", _) => UnaryOp::Plus,
            ("-", _) => UnaryOp::Negate,
            ("!" | "not", _) => UnaryOp::Not,
            ("~" | "compl", _) => UnaryOp::Complement,
            ("*", _) => UnaryOp::Dereference,
            ("&", _) => UnaryOp::AddressOf,
            ("++", true) => UnaryOp::PreIncrement,
            ("++", false) => UnaryOp::PostIncrement,
            ("--", true) => UnaryOp::PreDecrement,
            ("--", false) => UnaryOp::PostDecrement,
            (part, _) => {
                let Type::Complex { bits } = *operand.ty.plain() else { return None };
                self.changes += 1;
                let name = if part == "__real__" { "re" } else { "im" }.to_owned();
                return Some(Expr::new(
                    ExprKind::Member { object: Box::new(operand), name, arrow: false },
                    Type::Float { bits },
                ));
            }
        };
        if op == UnaryOp::AddressOf && self.is_c() && argument.kind() == Kind::CompoundLiteralExpression {
            self.refuse(node, "the address of a compound literal", "declare a variable for it");
        }
        let ty = typing::unary(op, &operand.ty);
        Some(Expr { ty, ..Expr::unary(op, operand) })
    }

    fn assignment(&mut self, node: Node<'t>) -> Option<Expr> {
        let operator = node.field(Field::Operator)?.text();
        let op = if operator == "=" { None } else { Some(BinaryOp::from_symbol(operator.strip_suffix('=')?)?) };
        let (target, mut value) = (self.operand_at(node, Field::Left)?, self.operand_at(node, Field::Right)?);
        let ty = typing::value_type(&target.ty);
        if op.is_none() {
            value = self.converted(value, &ty);
        } else if self.is_c() && self.is_void_pointer(&target) && target.as_variable().is_some() {
            let moved = self.arithmetic(op?, target.clone(), value);
            return Some(Expr::assign(target, moved));
        }
        Some(Expr::new(ExprKind::Assign { target: Box::new(target), op, value: Box::new(value) }, ty))
    }

    fn conditional(&mut self, node: Node<'t>) -> Option<Expr> {
        let (mut then, condition) =
            (self.operand_at(node, Field::Consequence)?, self.operand_at(node, Field::Condition)?);
        let mut otherwise = self.operand_at(node, Field::Alternative)?;
        let ty = typing::conditional(&then.ty, &otherwise.ty);
        if matches!(ty.plain(), Type::Complex { .. }) {
            (then, otherwise) = (self.cast_unless_same(then, &ty), self.cast_unless_same(otherwise, &ty));
        }
        Some(Expr { ty, ..Expr::conditional(condition, then, otherwise) })
    }

    pub(super) fn cast_unless_same(&mut self, value: Expr, ty: &Type) -> Expr {
        if typing::same(&value.ty, ty) {
            return value;
        }
        self.changes += 1;
        value.cast(typing::value_type(ty))
    }

    /// Spells out a conversion that C makes by itself and C++ does not.
    pub(super) fn converted(&mut self, value: Expr, ty: &Type) -> Expr {
        let is_null = value.as_integer() == Some(0) || matches!(&value.kind, ExprKind::Literal(text) if text == "NULL");
        let needs_cast = match (ty.plain(), value.ty.element()) {
            (Type::Pointer(to), Some(from)) => {
                let is_anything = *to.plain() == Type::Void;
                !is_null
                    && (!is_anything && !typing::same(to, from)
                        || from.is_const() && !to.is_const()
                        || is_deeply_const(to) != is_deeply_const(from) && !is_anything)
            }
            (Type::Pointer(_), None) => !is_null && typing::is_integer(&value.ty),
            (Type::Integer { .. }, Some(_)) => true,
            (Type::Integer { .. } | Type::Float { .. } | Type::Bool, None) => {
                matches!(value.ty.plain(), Type::Complex { .. })
            }
            _ => false,
        };
        if !self.is_c() || !needs_cast {
            return value;
        }
        self.changes += 1;
        value.cast(typing::value_type(ty))
    }

    /// The type in a cast or a compound literal, in a form that is valid where the code is printed.
    pub(super) fn cast_type(&mut self, descriptor: Node<'t>) -> Type {
        self.spell(descriptor);
        let ty = self.described_type(descriptor);
        self.changes += usize::from(ty.is_variably_modified());
        if self.context.code != Code::Host && self.holds_long_double(&ty) {
            self.refuse(descriptor, "`long double`", "a GPU has no wider type than `double`; use that");
        }
        ty
    }

    fn subscript(&mut self, node: Node<'t>) -> Option<Expr> {
        let subscript = match node.field(Field::Indices) {
            Some(list) => itertools::Itertools::exactly_one(list.children()).ok()?,
            None => node.field(Field::Index)?,
        };
        let (base, subscript) = (self.operand_at(node, Field::Argument)?, self.expr(subscript));
        if typing::is_integer(&base.ty) && subscript.ty.element().is_some() {
            return Some(index(subscript, base));
        }
        let operator = self.class_of(&base.ty).and_then(|class| self.symbols.member(class, "operator[]"));
        let ty = operator.map(|operator| self.common_result(&self.symbols.overloads(operator)));
        let element = index(base, subscript);
        Some(Expr { ty: ty.unwrap_or(element.ty), ..element })
    }

    fn member(&mut self, node: Node<'t>) -> Option<Expr> {
        let (holder, member) = (node.field(Field::Argument)?, node.field(Field::Member)?);
        let arrow = match node.field(Field::Operator)?.word() {
            "." => false,
            "->" => true,
            _ => return None,
        };
        if let Some(builtin) = self.builtin(holder, member.word()) {
            return Some(builtin);
        }
        let object = self.expr(holder);
        let class = self.class_of(if arrow { object.ty.element().unwrap_or(&Type::Unknown) } else { &object.ty });
        let found = class.and_then(|class| self.symbols.member(class, member.word()));
        let field = found.filter(|&id| self.symbols[id].kind == SymbolKind::Variable);
        if let Some(field) = field.filter(|_| holder.kind() == Kind::This) {
            return Some(self.variable_use(field, node));
        }
        if self.is_c() && found.is_none() && class.is_some_and(|class| self.symbols[class].body().is_some()) {
            let message = format!("`{}` has no member `{}`", holder.text(), member.word());
            self.diagnostics.push(Diagnostic::error(Rule::Undeclared, member.span(), message));
        }
        let ty = field.map_or(Type::Unknown, |field| self.outside_type(field));
        let name = if self.is_c() || self.is_in_place() { self.member_name(&member.text()) } else { selected(member) };
        self.changes += usize::from(name != member.text());
        Some(Expr::new(ExprKind::Member { object: Box::new(object), name, arrow }, ty))
    }

    fn builtin(&self, holder: Node<'t>, member: &str) -> Option<Expr> {
        let builtins = [
            ("threadIdx", Builtin::ThreadIdx),
            ("blockIdx", Builtin::BlockIdx),
            ("blockDim", Builtin::BlockDim),
            ("gridDim", Builtin::GridDim),
        ];
        let (_, builtin) =
            builtins.into_iter().find(|(name, _)| holder.tokens().len() == 1 && holder.word() == *name)?;
        let (_, axis) =
            [("x", Axis::X), ("y", Axis::Y), ("z", Axis::Z)].into_iter().find(|(name, _)| *name == member)?;
        let is_cudas = self.program.language == Language::Cuda && self.symbols.resolve(holder).is_none();
        is_cudas.then(|| Expr::new(ExprKind::Builtin(builtin, axis), Type::Integer { bits: 32, signed: false }))
    }

    /// `_Generic(value, type: choice, …)` is the choice for the value's type.
    fn generic_selection(&mut self, node: Node<'t>) -> Option<Expr> {
        let children: Vec<Node> = node.children().collect();
        let (value, choices) = children.split_first()?;
        let ty = super::types::decayed(self.evaluate(*value).ty);
        let choices = || choices.chunks_exact(2);
        let chosen = choices().find(|pair| typing::same(&self.described_type(pair[0]), &ty));
        let chosen = chosen.or_else(|| choices().find(|pair| pair[0].word() == "default"))?;
        self.changes += 1;
        Some(self.expr(chosen[1]))
    }
}

/// Whether a pointer points to something constant, which C++ does not let a further pointer add or drop.
fn is_deeply_const(ty: &Type) -> bool {
    matches!(ty.plain(), Type::Pointer(element) if element.is_const())
}
