//! What evaluating a host expression does to data.

use super::Outliner;
use crate::analysis::{is_place, library_name};
use crate::front::c::lower::expr::index;
use crate::front::c::lower::typing;
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::ir::{BinaryOp, Callee, Expr, ExprKind, HostArgument, HostStep, Part, Type, UnaryOp};
use crate::spelling::listed;

/// The words that an opaque expression begins with.
pub(super) fn opening(expr: &Expr) -> Option<&str> {
    let ExprKind::Opaque { parts, .. } = &expr.kind else { return None };
    if let Part::Text(text) = parts.first()? { Some(text) } else { None }
}

pub(super) fn without_casts(expr: &Expr) -> &Expr {
    match (&expr.kind, &expr.operands()[..]) {
        (ExprKind::Cast(_), [inner]) => without_casts(inner),
        (ExprKind::Opaque { .. }, [inner]) if opening(expr).is_some_and(|text| text.contains("_cast<")) => {
            without_casts(inner)
        }
        _ => expr,
    }
}

fn allocates(value: &Expr) -> bool {
    let name = library_name(value).and_then(|name| name.rsplit("::").next());
    name.is_some_and(|name| listed("malloc calloc aligned_alloc memalign", name))
        || opening(value).is_some_and(|text| text.starts_with("new "))
}

impl<'t> Outliner<'_, 't> {
    /// Whether a designator's value is a number, or a record of numbers. In C++ an element of unknown type is taken
    /// for one.
    fn is_number(&mut self, place: &Expr) -> bool {
        let is_element = matches!(place.kind, ExprKind::Index { .. });
        place.ty.is_arithmetic()
            || is_element && (*place.ty.plain() == Type::Unknown || self.holds_only_numbers(&place.ty))
    }

    fn holds_only_numbers(&mut self, ty: &Type) -> bool {
        let symbols = self.lowering.symbols;
        let Some(class) = self.lowering.class_of(ty) else { return false };
        let members = symbols[class].members.map_or(Vec::new(), |scope| symbols[scope].symbols.clone());
        let is_number = |id: SymbolId<'t>| {
            symbols[id].kind == SymbolKind::Variable && self.lowering.symbol_type(id).is_arithmetic()
        };
        !members.is_empty() && members.into_iter().all(is_number)
    }

    /// Evaluates an expression whose value, if it is an address, is only looked at.
    pub(super) fn test(&mut self, expr: &Expr) {
        let inner = without_casts(expr);
        if is_place(inner) && !self.is_number(inner) { self.route(inner) } else { self.value(expr) }
    }

    pub(super) fn value(&mut self, expr: &Expr) {
        match &expr.kind {
            _ if is_place(expr) => {
                self.route(expr);
                let step = if self.is_number(expr) { HostStep::Read } else { HostStep::Lose };
                self.steps.push(step(expr.clone()));
            }
            ExprKind::Unary(UnaryOp::AddressOf, place) => self.steps.push(HostStep::Lose((**place).clone())),
            ExprKind::Unary(op, target) if let Some(op) = op.step() => self.update(target, op, &Expr::integer(1)),
            ExprKind::Assign { target, op: Some(op), value } => self.update(target, *op, value),
            ExprKind::Assign { target, op: None, value } => self.assign(target, value),
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or, left, right) => {
                self.test(left);
                let arms = [self.collect(|this| this.test(right)), Vec::new()];
                self.steps.push(HostStep::Choice(None, arms));
            }
            ExprKind::Conditional { condition, then, otherwise } => {
                self.test(condition);
                let arms = [then, otherwise].map(|arm| self.collect(|this| this.value(arm)));
                self.steps.push(HostStep::Choice(Some((**condition).clone()), arms));
            }
            ExprKind::Call { .. } | ExprKind::Opaque { .. } => self.call(expr),
            _ if expr.ty.is_arithmetic() => expr.operands().into_iter().for_each(|operand| self.test(operand)),
            _ => expr.operands().into_iter().for_each(|operand| self.value(operand)),
        }
    }

    /// Evaluates what it takes to find a designator's place.
    pub(super) fn route(&mut self, place: &Expr) {
        if let Some((base, subscripts)) = place.operands().split_first() {
            subscripts.iter().for_each(|subscript| self.value(subscript));
            if is_place(base) { self.route(base) } else { self.value(base) }
        }
    }

    fn update(&mut self, target: &Expr, op: BinaryOp, value: &Expr) {
        let result = Expr::binary(op, target.clone(), value.clone());
        if self.is_number(target) {
            self.assign(target, &result)
        } else {
            self.value(&Expr { ty: Type::Unknown, ..result })
        }
    }

    pub(super) fn assign(&mut self, target: &Expr, value: &Expr) {
        if target.ty.is_pointer() && is_place(target) {
            self.route(target);
            return self.point(target, value);
        }
        self.value(value);
        if !is_place(target) {
            return self.value(target);
        }
        self.route(target);
        let is_number = self.is_number(target) || value.ty.is_arithmetic();
        self.steps.push(match target.clone() {
            target if typing::is_integer(&target.ty) => HostStep::Define(target, value.clone()),
            target if is_number => HostStep::Write(target),
            target => HostStep::Lose(target),
        });
    }

    fn point(&mut self, pointer: &Expr, value: &Expr) {
        let source = without_casts(value);
        if allocates(source) {
            self.steps.push(HostStep::Allocate(pointer.clone()));
            if opening(source).is_some() && pointer.ty.element().is_some_and(|ty| self.has_users_code(ty)) {
                self.opaque_call(std::slice::from_ref(pointer));
            }
            return;
        }
        let is_alike = pointer.ty.element().zip(source.ty.element()).is_none_or(|(one, other)| {
            typing::same(one, other) || [one, other].iter().any(|ty| *ty.plain() == Type::Unknown)
        });
        let step = match self.argument(source, false) {
            HostArgument::Value(_) if source.ty.is_pointer() && !source.is_constant() && !is_call(source) => {
                self.steps.push(HostStep::Point(pointer.clone(), None));
                HostStep::Lose(pointer.clone())
            }
            HostArgument::Data(place) | HostArgument::Address(place) if !is_alike || is_offset(source) => {
                self.steps.extend([HostStep::Lose(place), HostStep::Point(pointer.clone(), None)]);
                HostStep::Lose(pointer.clone())
            }
            HostArgument::Value(_) => HostStep::Point(pointer.clone(), None),
            target => HostStep::Point(pointer.clone(), Some(target)),
        };
        self.steps.push(step);
    }

    /// Evaluates an argument, and tells what it gives the callee.
    pub(super) fn argument(&mut self, expr: &Expr, by_reference: bool) -> HostArgument {
        let given = match &without_casts(expr).kind {
            _ if expr.ty.is_arithmetic() && !(by_reference && is_place(expr)) => None,
            _ if self.is_number(expr) && !by_reference => None,
            _ if is_place(without_casts(expr)) => Some(HostArgument::Data(without_casts(expr).clone())),
            ExprKind::Unary(UnaryOp::AddressOf, place) => Some(match &place.kind {
                ExprKind::Index { base, index } if index.as_integer() == Some(0) => {
                    HostArgument::Data((**base).clone())
                }
                _ => HostArgument::Address((**place).clone()),
            }),
            ExprKind::Binary(BinaryOp::Add, base, offset) if base.ty.element().is_some() && is_place(base) => {
                Some(HostArgument::Address(index((**base).clone(), (**offset).clone()).at(expr.span)))
            }
            ExprKind::Call { callee: Callee::Overloaded { function, .. }, .. } => match &function.kind {
                ExprKind::Member { object, name, arrow: false } if name == "data" && !self.is_users(object) => {
                    Some(HostArgument::Data((**object).clone()))
                }
                _ => None,
            },
            _ => None,
        };
        match &given {
            Some(HostArgument::Data(place) | HostArgument::Address(place)) => self.route(place),
            _ => self.value(expr),
        }
        given.unwrap_or_else(|| HostArgument::Value(expr.clone()))
    }

    pub(super) fn is_users(&self, object: &Expr) -> bool {
        self.lowering.class_of(&object.ty).is_some()
    }
}

fn is_call(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Call { .. } | ExprKind::Opaque { .. })
}

/// Whether an address lies within an array of numbers, which it gives other subscripts.
fn is_offset(address: &Expr) -> bool {
    match &without_casts(address).kind {
        ExprKind::Unary(UnaryOp::AddressOf, place) => {
            matches!(&place.kind, ExprKind::Index { index, .. } if index.as_integer() != Some(0))
        }
        kind => matches!(kind, ExprKind::Binary(..)) && !address.ty.is_arithmetic(),
    }
}
