//! Named constants and the values of constant expressions.

use super::{Code, Lowering, typing};
use crate::front::c::symbols::{ScopeKind, SymbolId, SymbolKind};
use crate::front::c::syntax::Node;
use crate::ir::{BinaryOp, Effect, Expr, ExprKind, Part, Type, UnaryOp, VariableId};

impl<'t> Lowering<'t> {
    /// The value of an enumerator, or of a scalar that the compiler initialises and nothing changes.
    pub(super) fn constant(&mut self, id: SymbolId<'t>) -> Option<Expr> {
        if !self.constants.contains_key(&id) {
            self.constants.insert(id, None);
            let value = match self.symbols[id].kind {
                SymbolKind::Enumerator => return self.number_enumerators(id),
                SymbolKind::Variable => self.constant_initialiser(id),
                _ => None,
            };
            self.constants.insert(id, value);
        }
        self.constants[&id].clone()
    }

    fn number_enumerators(&mut self, wanted: SymbolId<'t>) -> Option<Expr> {
        let list = self.symbols[wanted].declaration.parent()?;
        let mut next = Some(0);
        for id in list.children().filter_map(|enumerator| self.symbols.declared_by(enumerator)) {
            if let Some(written) = self.symbols[id].initialiser() {
                let written = self.evaluate(written);
                next = self.constant_value(&written);
            }
            self.constants.insert(id, Some(next.map_or_else(|| Expr::literal(&self.symbols[id].name), Expr::integer)));
            next = next.and_then(|value| value.checked_add(1));
        }
        self.constants[&wanted].clone()
    }

    fn constant_initialiser(&mut self, id: SymbolId<'t>) -> Option<Expr> {
        let symbol = &self.symbols[id];
        let initialiser = symbol.initialiser().filter(|_| !self.symbols.needs_object(id) && !symbol.is_template())?;
        let ty = self.symbol_type(id);
        let is_scalar = ty.is_arithmetic() && !matches!(ty.plain(), Type::Complex { .. });
        let is_promised = symbol.declaration.specifies("constexpr") && (is_scalar || *ty.plain() == Type::Unknown);
        if !is_promised
            && (!is_scalar || !ty.is_const() || ty.is_reference() || symbol.declaration.specifies("volatile"))
        {
            return None;
        }
        let value = self.evaluate(super::initialisers::only_argument(initialiser));
        if let Some(integer) = self.constant_value(&value).filter(|_| typing::is_integer(&ty)) {
            return Some(Expr::integer(wrapped(integer, &ty)));
        }
        let mut is_constant = true;
        value.walk(&mut |part| match &part.kind {
            ExprKind::Variable(variable) => is_constant &= self.constant_of_variable(*variable).is_some(),
            ExprKind::Call { .. } | ExprKind::Opaque { .. } => is_constant = false,
            _ => {}
        });
        (is_promised || is_constant).then(|| Expr::literal(&symbol.name))
    }

    fn constant_of_variable(&mut self, variable: VariableId) -> Option<Expr> {
        self.constant(self.symbol_of(variable)?)
    }

    /// A use of a symbol that is a constant where the code is printed, and not a variable.
    pub(super) fn constant_use(&mut self, id: SymbolId<'t>, name: Node<'t>) -> Option<Expr> {
        let symbol = &self.symbols[id];
        let is_inside = self.context.body.is_some_and(|body| body.range().contains(&symbol.position));
        let is_local = self.symbols.is_local(id);
        let stays_constant = symbol.kind == SymbolKind::Enumerator
            || !is_local && !self.is_address_taken(name) && !self.marks.contains_key(&id)
            || self.context.repeated.contains(&id)
            || (is_inside || self.context.code != Code::Region) && symbol.declaration.specifies("constexpr");
        let value = stays_constant.then(|| self.constant(id))??.as_integer();
        if self.may_be_specialised(id, name) {
            return Some(Expr::literal(self.reference_to(id, name)));
        }
        let ty = typing::value_type(&self.symbol_type(id));
        let is_nameable = self.context.code != Code::Host
            || self.symbols.scope_kind(id) == ScopeKind::Namespace && !name.is_in_directive();
        let spelling = self.reference_to(id, name);
        let kind = match value {
            Some(value) => ExprKind::Integer { value, spelling: is_nameable.then_some(spelling) },
            None => ExprKind::Literal(spelling),
        };
        Some(Expr::new(kind, ty))
    }

    fn is_address_taken(&self, name: Node<'t>) -> bool {
        name.parent().is_some_and(|parent| parent.word() == "&" && parent.tokens().len() == name.tokens().len() + 1)
    }

    /// The value of an integer expression whose variables are all constants.
    pub(super) fn constant_value(&mut self, expr: &Expr) -> Option<i64> {
        let value = match &expr.kind {
            ExprKind::Integer { value, .. } => *value,
            ExprKind::Literal(text) if text == "true" || text == "false" => i64::from(text == "true"),
            ExprKind::Variable(variable) => self.constant_of_variable(*variable)?.as_integer()?,
            ExprKind::Cast(operand) if typing::is_integer(&expr.ty) => self.constant_value(operand)?,
            ExprKind::Unary(op, operand) => match (op, self.constant_value(operand)?) {
                (UnaryOp::Plus, value) => value,
                (UnaryOp::Negate, value) => value.checked_neg()?,
                (UnaryOp::Not, value) => i64::from(value == 0),
                (UnaryOp::Complement, value) => !value,
                _ => return None,
            },
            ExprKind::Binary(op, left, right) => {
                let operands = typing::common(&left.ty, &right.ty);
                let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
                let convert = |value| if is_shift { value } else { wrapped(value, &operands) };
                let (left, right) = (convert(self.constant_value(left)?), convert(self.constant_value(right)?));
                let is_beyond = *operands.plain() == Type::Integer { bits: 64, signed: false } && left.min(right) < 0;
                apply(*op, left, right).filter(|_| !is_beyond)?
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                let holds = self.constant_value(condition)? != 0;
                self.constant_value(if holds { then } else { otherwise }).filter(|_| typing::is_integer(&expr.ty))?
            }
            ExprKind::Opaque { parts, effect: Effect::Inquiry } => match &parts[..] {
                [Part::Text(keyword), Part::Expr(operand), _] if keyword == "sizeof(" => typing::bytes(&operand.ty)?,
                _ => return None,
            },
            _ => return None,
        };
        Some(wrapped(value, &expr.ty))
    }
}

fn apply(op: BinaryOp, left: i64, right: i64) -> Option<i64> {
    Some(match op {
        BinaryOp::Less => i64::from(left < right),
        BinaryOp::LessEqual => i64::from(left <= right),
        BinaryOp::Greater => i64::from(left > right),
        BinaryOp::GreaterEqual => i64::from(left >= right),
        BinaryOp::Equal => i64::from(left == right),
        BinaryOp::NotEqual => i64::from(left != right),
        BinaryOp::And => i64::from(left != 0 && right != 0),
        BinaryOp::Or => i64::from(left != 0 || right != 0),
        BinaryOp::BitAnd => left & right,
        BinaryOp::BitXor => left ^ right,
        BinaryOp::BitOr => left | right,
        _ => Expr::binary(op, Expr::integer(left), Expr::integer(right)).as_integer()?,
    })
}

/// The value after conversion to an integer type.
fn wrapped(value: i64, ty: &Type) -> i64 {
    match *ty.plain() {
        Type::Bool => i64::from(value != 0),
        Type::Integer { bits: bits @ 1..64, signed: true } => value << (64 - bits) >> (64 - bits),
        Type::Integer { bits: bits @ 1..64, signed: false } => value & ((1 << bits) - 1),
        _ => value,
    }
}
