//! Variables that device code declares: a routine's, a `block`'s, and temporaries.

use super::types::{self, constant_if, shaped, unqualified};
use super::value::{Extent, Value, braced};
use super::{Lowered, Lowerer, refused};
use crate::front::fortran::scope::SymbolId;
use crate::front::fortran::syntax::Attribute;
use crate::ir::{Dimension, Effect, Expr, Intent, Layout, Namer, Stmt, StmtKind, Storage, Type, Variable, VariableId};

/// The type of an array that a declaration gives memory.
pub fn held_array(element: Type, dimensions: Vec<Dimension>) -> Type {
    let is_constant = dimensions
        .iter()
        .flat_map(|each| [&each.lower, &each.upper])
        .all(|bound| bound.as_ref().and_then(Expr::as_integer).is_some());
    shaped(element, dimensions, if is_constant { Layout::Fixed } else { Layout::Contiguous })
}

/// An array of type `ty` over what a pointer or another view reaches.
pub fn view_of(source: Expr, ty: &Type) -> Expr {
    let dimensions = if let Type::Shaped(shape) = ty.plain() { shape.dimensions.clone() } else { Vec::new() };
    let (name, bounds): (_, Vec<_>) = if source.ty.is_pointer() {
        let pair = |each: Dimension| {
            each.lower.into_iter().chain([each.upper.unwrap_or_else(|| Expr::literal("pl::unbounded"))]).collect()
        };
        ("pl::view", dimensions.into_iter().map(|each| braced("pl::Bounds", pair(each), Type::Class)).collect())
    } else {
        ("pl::rebased", dimensions.into_iter().filter_map(|each| each.lower).collect())
    };
    Expr::library(name, Effect::Pure, std::iter::once(source).chain(bounds).collect(), ty.clone())
}

impl Lowerer<'_> {
    /// A variable of the procedure that contains this routine comes as an extra parameter.
    pub(super) fn capture(&mut self, symbol: SymbolId) -> Lowered<VariableId> {
        let own = self.scopes[symbol].clone();
        let is_written = self.frame.routine.is_some_and(|routine| self.may_define_outer(routine, &own.name));
        let element = constant_if(!is_written, self.element_type(symbol)?);
        let rank = own.dimensions.len();
        let ty = match self
            .constant_dimensions(own.scope, &own.dimensions)
            .unwrap_or_else(|| vec![Dimension::default(); rank])
        {
            dimensions if rank > 0 => shaped(element, dimensions, self.view_layout(symbol)),
            _ if own.has(Attribute::Optional) || own.is_indirect() => Type::Pointer(Box::new(element)),
            _ => Type::Reference(Box::new(element)),
        };
        self.frame.captures.insert(symbol);
        let id = self.described(symbol, ty, Storage::Parameter);
        self.unit.variables[id].intent = Intent::Unstated;
        Ok(id)
    }

    /// Declares a variable of the routine or of a `block`.
    pub(super) fn local(&mut self, symbol: SymbolId) -> Lowered<VariableId> {
        let own = self.scopes[symbol].clone();
        if let Some(address) = own.address {
            return self.local_pointee(symbol, address);
        }
        let raw = self.frame.raw_parameters.get(&symbol).map(|&raw| self.unit.use_of(raw));
        let element =
            raw.as_ref().and_then(|raw| raw.ty.element().cloned()).map_or_else(|| self.element_type(symbol), Ok)?;
        let dimensions = self.dimensions(symbol, Self::bound)?;
        let ty = match dimensions.len() {
            0 if own.is_indirect() => Type::Pointer(Box::new(element)),
            0 => element,
            _ if raw.is_some() || own.is_indirect() => shaped(element, dimensions, self.view_layout(symbol)),
            _ => held_array(element, dimensions),
        };
        let is_automatic = matches!(&ty, Type::Shaped(shape) if shape.layout != Layout::Fixed);
        if raw.is_none() && !is_automatic && self.scopes.is_saved(symbol) {
            return self.saved_variable(symbol, ty);
        }
        let initial = match raw {
            Some(raw) => Some(view_of(raw, &ty)),
            None if own.is_indirect() => Some(braced("", Vec::new(), ty.clone())),
            None => None,
        };
        let is_held = initial.is_none();
        let id = self.described(symbol, ty, Storage::Local);
        self.emit(Stmt::declare(id, initial).at(own.span));
        if is_held {
            self.initialise(self.unit.use_of(id))?;
        }
        Ok(id)
    }

    /// The innermost scope's declarations: arrays as their bounds need one another, then scalars in the user's order.
    pub(super) fn close_prologue(&mut self) -> Vec<Stmt> {
        let mut prologue = self.frame.prologues.pop().map(|prologue| prologue.1).unwrap_or_default();
        prologue.sort_by_key(|stmt| match stmt.kind {
            StmtKind::Declare { variable, initial: None } if self.unit.variables[variable].ty.is_arithmetic() => {
                Some(stmt.span)
            }
            _ => None,
        });
        prologue
    }

    /// Whether it is a routine's saved variable that nothing changes, and so a constant.
    pub(super) fn never_changes(&mut self, symbol: SymbolId) -> bool {
        self.frame.routine == Some(self.scopes.unit_of(self.scopes[symbol].scope)) && self.keeps_initial_value(symbol)
    }

    pub(super) fn keeps_initial_value(&mut self, symbol: SymbolId) -> bool {
        let own = self.scopes[symbol].clone();
        let unit = self.scopes.unit_of(own.scope);
        let is_plain = own.initial.is_some()
            && !own.is_indirect()
            && !own.has(Attribute::Target)
            && !own.equivalenced
            && own.common.is_none();
        is_plain && !self.may_define(unit, &own.name)
    }

    /// Refers to one copy in device memory, which all threads share and the host never sees.
    fn saved_variable(&mut self, symbol: SymbolId, ty: Type) -> Lowered<VariableId> {
        let own = self.scopes[symbol].clone();
        // Each file that calls a module's procedure would have a copy of its own, and `data` may set only a part.
        if self.scopes[own.scope].foreign || own.is_indirect() || own.has(Attribute::PartlySet) {
            let help =
                "an initial value or `data` implies `save`; assign the value in a statement, or use a module variable";
            return Err(refused(own.span, format!("the saved variable `{}`", own.name), help));
        }
        let memory = Expr { ty: ty.clone(), ..Expr::literal(self.static_variable(symbol, &ty)?) };
        let ty = ty.shape().map_or(ty.clone().reference(), |shape| {
            shaped(shape.element.clone(), shape.dimensions.clone(), Layout::Contiguous)
        });
        let id = self.described(symbol, ty, Storage::Local);
        self.emit(Stmt::declare(id, memory).at(own.span));
        Ok(id)
    }

    /// Gives each component that has a default its value.
    pub(super) fn initialise(&mut self, object: Expr) -> Lowered<()> {
        if !self.has_component(&object.ty, &|symbol| symbol.initial.is_some() && !symbol.is_callable()) {
            return Ok(());
        }
        let Some(derived) = self.derived_of(&object.ty) else {
            let Some(record) = object.ty.element().map(|element| unqualified(element).clone()) else { return Ok(()) };
            let (span, fresh) = (object.span, self.temporary("initial", record, None));
            self.initialise(fresh.clone())?;
            return self.assign(Value::from(object).expanded(), fresh.into(), span);
        };
        if let Some(base) = self.base_part(&object) {
            self.initialise(base)?;
        }
        for symbol in self.components(derived) {
            let own = self.scopes[symbol].clone();
            let Ok(part) = self.component(object.clone(), &own.name, own.span) else { continue };
            match &own.initial {
                _ if own.is_indirect() => self.nullify(part, own.span)?,
                Some(initial) => {
                    let value = self.in_declaration(derived, |this| this.value(initial))?;
                    self.assign(Value::from(part).expanded(), value, own.span)?;
                }
                None => self.initialise(part)?,
            }
        }
        Ok(())
    }

    /// Declares a variable that the user did not write.
    pub(super) fn temporary(&mut self, name: &str, ty: Type, initial: Option<Expr>) -> Expr {
        let id = self.unnamed(name, ty);
        self.emit(Stmt::declare(id, initial));
        self.unit.use_of(id)
    }

    pub(super) fn unnamed(&mut self, name: &str, ty: Type) -> VariableId {
        let id = self.unit.variables.alloc(Variable {
            span: self.frame.quote.span,
            unaliased: true,
            ..Variable::new(Namer::legal(name), ty)
        });
        self.names.temporaries.insert(id);
        self.frame.usage.variables.insert(id);
        id
    }

    /// Evaluates a scalar once, before the statement.
    pub(super) fn hoisted(&mut self, name: &str, expr: Expr) -> Expr {
        let ty = types::stored(&expr.ty);
        let initial = if types::is_text(&ty) { self.converted(expr, &ty) } else { expr };
        self.temporary(name, ty, Some(initial))
    }

    /// Declares an array with these extents, or a scalar with none.
    pub(super) fn temporary_like(&mut self, name: &str, element: &Type, extents: &[Extent]) -> Value {
        if extents.is_empty() {
            return self.temporary(name, types::stored(element), None).into();
        }
        let upper =
            |extent: &Extent| Some(self.folded(&extent.count).map_or_else(|| extent.count.clone(), Expr::integer));
        let dimensions =
            extents.iter().map(|extent| Dimension { lower: Some(Expr::integer(1)), upper: upper(extent) }).collect();
        let array = Value::from(self.temporary(name, held_array(types::stored(element), dimensions), None)).expanded();
        Value { extents: extents.iter().map(|extent| Extent::of(extent.count.clone())).collect(), ..array }
    }
}
