//! Literals and named constants.

use std::collections::HashMap;

use itertools::Itertools;

use super::evaluate::{Constant, Machine};
use super::linear::{plus, shifted};
use super::operator::negated;
use super::spelling::{spell_real, wrapped};
use super::types::{self, shaped, text, unqualified};
use super::value::Value;
use super::{Frame, Lowered, Lowerer, Mode, invalid, refused};
use crate::front::fortran::scope::SymbolId;
use crate::front::fortran::syntax::{Category, Term, TermKind};
use crate::ir::{Declaration, Dimension, Expr, ExprKind, Layout, Type};
use crate::source::Span;
use crate::spelling::quoted;

#[derive(Default)]
pub struct Constants {
    /// The value of each literal and named constant, by its spelling.
    known: HashMap<String, Constant>,
    by_symbol: HashMap<SymbolId, Expr>,
    /// By name, type and value: a constant that many procedures declare alike is declared once.
    by_definition: HashMap<(String, String, String), String>,
    /// Declarations that no device code has needed yet, by name.
    pending: HashMap<String, String>,
}

impl Lowerer<'_> {
    fn literal(&mut self, spelling: String, ty: Type, value: Constant) -> Expr {
        self.constants.known.insert(spelling.clone(), value);
        Expr::new(ExprKind::Literal(spelling), ty)
    }

    pub(super) fn real(&mut self, value: f64, ty: &Type) -> Expr {
        let is_single = *ty.plain() == Type::Float { bits: 32 };
        let magnitude = if is_single { f64::from(value.abs() as f32) } else { value.abs() };
        let literal =
            self.literal(spell_real(magnitude, is_single), unqualified(ty).clone(), Constant::Real(magnitude));
        if value.is_sign_negative() { negated(literal) } else { literal }
    }

    pub(super) fn truth(&mut self, value: bool) -> Expr {
        self.literal(value.to_string(), Type::Bool, Constant::Integer(value.into()))
    }

    pub(super) fn characters(&mut self, bytes: &[u8]) -> Expr {
        self.literal(quoted(bytes), text(Some(bytes.len() as i64)), Constant::Text(bytes.to_vec()))
    }

    /// The value of an integer expression that is constant.
    pub(super) fn folded(&self, expr: &Expr) -> Option<i64> {
        Machine::new(&self.constants.known).evaluate(expr)?.integer()
    }

    pub(super) fn folded_text(&self, expr: &Expr) -> Option<Vec<u8>> {
        if let Constant::Text(bytes) = Machine::new(&self.constants.known).evaluate(expr)? { Some(bytes) } else { None }
    }

    fn evaluated(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Lowered<Expr>) -> Lowered<(Constant, Type)> {
        let frame = Frame { mode: Mode::Constant, bindings: self.frame.bindings.clone(), ..Frame::default() };
        let (statements, expr) = self.within(frame, span, |this| this.collecting(lower))?;
        let mut machine = Machine::new(&self.constants.known);
        let value = machine.run(&statements).and_then(|()| machine.evaluate(&expr));
        let failure = || {
            invalid(span, "this cannot be evaluated during translation").with_help("write its value in a simpler way")
        };
        Ok((value.ok_or_else(failure)?, expr.ty))
    }

    pub(super) fn constant_integer(&mut self, term: &Term) -> Lowered<i64> {
        let (value, _) = self.evaluated(term.span, |this| this.integer_scalar(term))?;
        value.integer().ok_or_else(|| invalid(term.span, "an integer constant is needed here"))
    }

    /// The elements of a constant list of integers.
    pub(super) fn constant_integers(&mut self, term: &Term) -> Lowered<Vec<i64>> {
        let elements = self.collecting(|this| this.list(term))?.1.len() as i64;
        let each = (0..elements)
            .map(|place| self.evaluated(term.span, |this| Ok(this.value(term)?.at(&[Expr::integer(place)]))));
        each.filter_map_ok(|(value, _)| value.integer()).collect()
    }

    pub(super) fn named_constant(&mut self, symbol: SymbolId, span: Span) -> Lowered<Expr> {
        let expr = match self.constants.by_symbol.get(&symbol) {
            Some(expr) => expr.clone(),
            None => self.in_declaration(self.scopes[symbol].scope, |this| this.define(symbol))?,
        };
        self.check_on_device(&expr.ty, span)?;
        if self.frame.mode != Mode::Constant {
            self.need_constants(&expr);
        }
        Ok(expr.at(span))
    }

    /// Declares the named constants that the expression spells, each after those in its own type.
    pub(super) fn need_constants(&mut self, expr: &Expr) {
        if let ExprKind::Literal(name) | ExprKind::Integer { spelling: Some(name), .. } = &expr.kind {
            expr.ty.bounds().into_iter().for_each(|bound| self.need_constants(bound));
            self.frame.usage.names.insert(name.clone());
            self.unit.declarations.extend(self.constants.pending.remove(name).map(Declaration::Text));
        }
        expr.operands().into_iter().for_each(|operand| self.need_constants(operand));
    }

    fn define(&mut self, symbol: SymbolId) -> Lowered<Expr> {
        let own = self.scopes[symbol].clone();
        let initial = own.initial.as_ref().ok_or_else(|| invalid(own.span, format!("`{}` has no value", own.name)))?;
        let (value, ty) = self.evaluated(initial.span, |this| this.initialised(symbol, initial))?;
        let expr = if let Constant::Text(bytes) = &value {
            self.characters(bytes)
        } else {
            let name = self
                .declare_constant(&own.name, &ty, &value)
                .ok_or_else(|| refused(own.span, "this constant", "make it a variable"))?;
            match value {
                Constant::Integer(value) if types::is(Category::Integer, &ty) => {
                    Expr::new(ExprKind::Integer { value, spelling: Some(name) }, ty)
                }
                _ => self.literal(name, Type::Const(Box::new(ty)), value),
            }
        };
        self.constants.by_symbol.insert(symbol, expr.clone());
        Ok(expr)
    }

    /// Declares a variable in device memory with the symbol's initial value, and gives its name.
    pub(super) fn static_variable(&mut self, symbol: SymbolId, ty: &Type) -> Lowered<String> {
        let own = self.scopes[symbol].clone();
        let (value, _) = self.evaluated(own.span, |this| match &own.initial {
            Some(initial) => this.initialised(symbol, initial),
            None => {
                let holder = this.temporary("saved", ty.clone(), None);
                this.initialise(holder.clone()).map(|()| holder)
            }
        })?;
        ty.bounds().into_iter().for_each(|bound| self.need_constants(bound));
        let (name, value) =
            (self.names.at_file_scope(&format!("saved_{}", own.name)), self.spelt_value(ty, Some(&value)));
        let declaration = format!("static __device__ {} {name} = {};", self.spelt(ty), value.unwrap_or_default());
        self.unit.declarations.push(Declaration::Text(wrapped(&declaration)));
        self.frame.usage.names.insert(name.clone());
        Ok(name)
    }

    /// A variable of the symbol's type, and statements that give it its initial value.
    fn initialised(&mut self, symbol: SymbolId, initial: &Term) -> Lowered<Expr> {
        let rank = self.scopes[symbol].dimensions.len();
        let mut element = self.element_type(symbol)?;
        let mut value = match &initial.kind {
            // `data` gives its values in a list, whatever the rank and the type.
            TermKind::Constructor(None, items) if rank == 0 && items.len() == 1 => self.value(&items[0])?,
            TermKind::Constructor(None, items) if element != text(None) => {
                self.constructor(Some(element.clone()), items, initial.span)?
            }
            _ => self.value(initial)?,
        };
        if element == text(None) {
            element =
                text(self.folded_text(&value.expr).map(|bytes| bytes.len() as i64).or(types::text_length(value.ty())));
        }
        let mut dimensions = self.dimensions(symbol, Self::bound)?;
        for (Dimension { lower, upper }, extent) in dimensions.iter_mut().zip(&value.extents) {
            let implied = lower.as_ref().and_then(|lower| self.folded(&shifted(&plus(lower, &extent.count), -1)));
            *upper = upper.take().or(implied.map(Expr::integer));
        }
        let holder = self.temporary(
            "constant",
            if rank == 0 { element } else { shaped(element, dimensions, Layout::Fixed) },
            None,
        );
        let target = Value::from(holder.clone()).expanded();
        if value.rank() == 1 && rank > 1 {
            value = super::intrinsic::reshaped(&value, target.extents.clone(), &(0..rank).collect_vec());
        }
        self.assign(target, value, initial.span).map(|()| holder)
    }

    fn declare_constant(&mut self, wanted: &str, ty: &Type, value: &Constant) -> Option<String> {
        let definition = (wanted.to_owned(), self.spelt(ty), self.spelt_value(ty, Some(value))?);
        if let Some(name) = self.constants.by_definition.get(&definition) {
            return Some(name.clone());
        }
        let name = self.names.at_file_scope(wanted);
        // Device code reads a scalar's value, but anything larger through its address.
        let is_scalar = ty.is_arithmetic() && !types::is(Category::Complex, ty);
        let storage = if is_scalar { "inline constexpr" } else { "[[maybe_unused]] static __device__ constexpr" };
        self.constants
            .pending
            .insert(name.clone(), wrapped(&format!("{storage} {} {name} = {};", definition.1, definition.2)));
        self.constants.by_definition.insert(definition, name.clone());
        Some(name)
    }
}
