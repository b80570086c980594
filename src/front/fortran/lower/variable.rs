//! Symbols as IR variables, and those of them that belong to the host.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::local::held_array;
use super::types::{self, constant_if, declared_bounds, is_deferred, shaped};
use super::value::dereferenced;
use super::{Frame, Lowered, Lowerer, Mode, refused};
use crate::front::fortran::scope::{ScopeId, ScopeKind, SymbolId};
use crate::front::fortran::syntax::{Attribute, Term, TermKind};
use crate::ir::{Dimension, Expr, Intent, Layout, Namer, Storage, Type, Variable, VariableId};
use crate::source::Span;

/// A symbol, the routine that has the variable, and the name that a scope gives a global.
type Key = (SymbolId, Option<ScopeId>, String);

#[derive(Default)]
pub struct Variables {
    by_symbol: IndexMap<Key, VariableId>,
    symbols: HashMap<VariableId, SymbolId>,
}

impl Variables {
    pub fn symbol(&self, variable: VariableId) -> Option<SymbolId> {
        self.symbols.get(&variable).copied()
    }
}

impl Lowerer<'_> {
    /// An expression for the variable that the current scope calls `name`.
    pub(super) fn variable(&mut self, symbol: SymbolId, name: &str, span: Span) -> Lowered<Expr> {
        let id = match self.variables.by_symbol.get(&self.key(symbol, name)) {
            Some(&id) => id,
            None => {
                let id = self.deeper(span, |this| this.introduce(symbol, name))?;
                self.register(symbol, name, id);
                id
            }
        };
        self.check_use(symbol, id, span)?;
        self.frame.indices.note_use(id);
        Ok(dereferenced(self.use_of(id).at(span)))
    }

    pub(super) fn use_of(&mut self, id: VariableId) -> Expr {
        self.frame.usage.variables.insert(id);
        self.unit.use_of(id)
    }

    fn key(&self, symbol: SymbolId, name: &str) -> Key {
        if self.scopes.is_global(symbol) {
            (symbol, None, name.to_owned())
        } else {
            (symbol, self.frame.routine, String::new())
        }
    }

    pub(super) fn known_variable(&self, symbol: SymbolId) -> Option<VariableId> {
        self.variables.by_symbol.get(&self.key(symbol, &self.scopes[symbol].name)).copied()
    }

    pub(super) fn register(&mut self, symbol: SymbolId, name: &str, id: VariableId) {
        self.variables.by_symbol.insert(self.key(symbol, name), id);
        self.variables.symbols.insert(id, symbol);
    }

    fn check_use(&self, symbol: SymbolId, id: VariableId, span: Span) -> Lowered<()> {
        let (own, ty) = (&self.scopes[symbol], &self.unit.variables[id].ty);
        let (name, in_routine, is_scalar) = (&own.name, self.frame.routine.is_some(), own.dimensions.is_empty());
        let has_open_length = *types::unqualified(ty.element().unwrap_or(ty)) == types::text(None);
        if self.frame.mode != Mode::Device {
            Ok(())
        } else if own.equivalenced && (in_routine || is_scalar) {
            Err(refused(
                span,
                format!("`{name}`, which is in an `equivalence`,"),
                "use a variable of its own, or `transfer`",
            ))
        } else if in_routine && self.scopes.is_global(symbol) && own.is_indirect() && is_scalar {
            Err(refused(span, format!("`{name}`, a module's allocatable or pointer scalar,"), "pass it as an argument"))
        } else if in_routine && self.scopes.is_global(symbol) && own.address.is_some() {
            Err(refused(span, format!("`{name}`, a module's Cray pointee,"), "pass it as an argument"))
        } else if has_open_length && !(in_routine && self.scopes.is_dummy(symbol) && is_scalar) {
            Err(refused(span, format!("`{name}`, whose length is not constant,"), "give it a constant length"))
        } else {
            self.check_on_device(ty, span)
        }
    }

    fn introduce(&mut self, symbol: SymbolId, name: &str) -> Lowered<VariableId> {
        let (scope, span) = (self.scopes[symbol].scope, self.scopes[symbol].span);
        if self.scopes[symbol].dimensions.iter().any(|dimension| matches!(dimension.kind, TermKind::AnyRank)) {
            return Err(refused(span, "an array of assumed rank", "give it a rank"));
        }
        let prologue = self.frame.prologues.iter().position(|prologue| prologue.0 == scope);
        match prologue.filter(|_| !self.scopes.is_global(symbol)) {
            Some(prologue) => {
                let (declarations, id) =
                    self.collecting(|this| this.in_declaration(scope, |this| this.local(symbol)))?;
                self.frame.prologues[prologue].1.extend(declarations);
                Ok(id)
            }
            None if self.frame.routine.is_some() && !self.scopes.is_global(symbol) => self.capture(symbol),
            None => self
                .within(Frame::default(), span, |this| this.in_scope(scope, |this| this.host_variable(symbol, name))),
        }
    }

    /// Does `work` where a declaration stands, out of reach of the names that statements have bound since.
    pub(super) fn in_declaration<T>(&mut self, scope: ScopeId, work: impl FnOnce(&mut Self) -> T) -> T {
        let all = self.frame.bindings.clone();
        self.frame.bindings.retain(|binding| binding.1 < scope && self.scopes[scope].kind == ScopeKind::Construct);
        let result = self.in_scope(scope, work);
        self.frame.bindings = all;
        result
    }

    /// A variable with the symbol's name and attributes.
    pub(super) fn described(&mut self, symbol: SymbolId, ty: Type, storage: Storage) -> VariableId {
        let own = &self.scopes[symbol];
        let intents = [(Attribute::In, Intent::In), (Attribute::Out, Intent::Out), (Attribute::InOut, Intent::InOut)];
        let is_aliased =
            own.has(Attribute::Pointer) || own.has(Attribute::Target) || own.equivalenced || own.selector.is_some();
        let id = self.unit.variables.alloc(Variable {
            host_name: own.name.clone(),
            span: own.span,
            storage: storage.clone(),
            intent: intents
                .into_iter()
                .find(|pair| own.has(pair.0) && !own.has(Attribute::Pointer))
                .map_or(Intent::Unstated, |pair| pair.1),
            optional: own.has(Attribute::Optional),
            allocatable: own.is_indirect(),
            associates: own.has(Attribute::Pointer),
            is_target: own.has(Attribute::Target) || own.selector.is_some(),
            unaliased: !is_aliased,
            saved: self.scopes.is_saved(symbol) && storage == Storage::Local
                || self.scopes[own.scope].kind == ScopeKind::Program,
            ..Variable::new(Namer::legal(&own.name), ty)
        });
        self.frame.usage.variables.insert(id);
        id
    }

    /// The declared bounds of an array. A lower bound is 1 unless it is given or comes with the array.
    pub(super) fn dimensions(
        &mut self,
        symbol: SymbolId,
        mut bound: impl FnMut(&mut Self, &Term) -> Lowered<Expr>,
    ) -> Lowered<Vec<Dimension>> {
        let own = self.scopes[symbol].clone();
        let each = own.dimensions.iter().map(|dimension| {
            let (lower, upper) = declared_bounds(dimension);
            let lower =
                lower.map(|lower| bound(self, lower)).transpose()?.or((!own.is_indirect()).then(|| Expr::integer(1)));
            Ok(Dimension { lower, upper: upper.map(|upper| bound(self, upper)).transpose()? })
        });
        each.collect()
    }

    /// A bound, as a number where it is constant.
    pub(super) fn bound(&mut self, term: &Term) -> Lowered<Expr> {
        let expr = self.integer_scalar(term)?;
        Ok(if expr.as_integer().is_some() { expr } else { self.folded(&expr).map_or(expr, Expr::integer) })
    }

    fn host_variable(&mut self, symbol: SymbolId, name: &str) -> Lowered<VariableId> {
        let ty = match self.scopes[symbol].selector.clone() {
            Some(selector) => self.associated_type(symbol, &selector)?,
            None => self.host_type(symbol)?,
        };
        let (storage, place) = if self.scopes.is_global(symbol) {
            self.global(symbol).map(|(key, place)| (Storage::Global { key }, Some(place)))?
        } else {
            (if self.scopes.is_dummy(symbol) { Storage::Parameter } else { Storage::Local }, None)
        };
        let id = self.described(symbol, ty, storage);
        (self.unit.variables[id].host_name, self.unit.variables[id].symbol) = (name.to_owned(), place);
        Ok(id)
    }

    fn host_type(&mut self, symbol: SymbolId) -> Lowered<Type> {
        let own = self.scopes[symbol].clone();
        let is_read_only = own.has(Attribute::In) && !own.has(Attribute::Pointer) && !own.has(Attribute::Target);
        let element = constant_if(is_read_only, self.element_type(symbol)?);
        let dimensions = self.dimensions(symbol, |this, term| {
            this.host_expression(term, Self::bound).or_else(|_| Ok(Self::opaque(term)))
        })?;
        Ok(match dimensions.len() {
            0 => element,
            // With a lower bound it would pass for an array of assumed size.
            rank if own.has(Attribute::Contiguous) && !self.scopes.is_global(symbol) => {
                shaped(element, vec![Dimension::default(); rank], Layout::Contiguous)
            }
            rank if self.scopes.is_global(symbol) && own.is_indirect() => {
                self.descriptor(element, rank, own.has(Attribute::Pointer))
            }
            _ if self.scopes.is_dummy(symbol) || own.is_indirect() || own.address.is_some() => {
                shaped(element, dimensions, self.view_layout(symbol))
            }
            _ => held_array(element, dimensions),
        })
    }

    pub(super) fn view_layout(&self, symbol: SymbolId) -> Layout {
        let own = &self.scopes[symbol];
        let is_dense =
            !is_deferred(&own.dimensions) || own.has(Attribute::Allocatable) || own.has(Attribute::Contiguous);
        if is_dense { Layout::Contiguous } else { Layout::Strided }
    }

    /// Its key, and where the linker finds it.
    fn global(&mut self, symbol: SymbolId) -> Lowered<(String, (String, usize))> {
        let own = self.scopes[symbol].clone();
        let label = |binding: &Option<Option<String>>, name: &str| {
            binding.clone().map(|given| given.unwrap_or(name.to_owned()))
        };
        let Some(block) = &own.common else {
            let module = self.scopes[own.scope].heading.name.replace('@', ".");
            let linked = label(&own.binding, &own.name).unwrap_or_else(|| format!("__{module}_MOD_{}", own.name));
            return Ok((format!("{module}::{}", own.name), (linked, 0)));
        };
        let named = self.scopes[own.scope]
            .symbols
            .get(&format!("/{block}/"))
            .and_then(|&named| label(&self.scopes[named].binding, block));
        let linked =
            named.unwrap_or_else(|| if block.is_empty() { "__BLNK__".to_owned() } else { format!("{block}_") });
        let members = self.scopes[own.scope].commons[block].clone().into_iter().take_while(|&member| member != symbol);
        let types = members.chain([symbol]).map(|member| self.field_type(member)).collect::<Lowered<Vec<_>>>()?;
        let placed = self.lay_out(types.iter()).zip(types.last().and_then(|ty| self.measure(ty)));
        let offset = placed
            .map(|(all, last)| all.0 - last.0)
            .ok_or_else(|| refused(own.span, "this common block", "move its variables to a module"))?;
        Ok((format!("/{block}/{offset}"), (linked, offset)))
    }

    /// Sets what is known only once the whole file has been read.
    pub(super) fn finish_variables(&mut self) {
        let of_host = self.variables.by_symbol.iter().filter(|entry| entry.0.1.is_none());
        let of_host: Vec<_> = of_host.map(|(&(symbol, ..), &id)| (symbol, id)).collect();
        self.mark_selected(&of_host);
        for (symbol, id) in of_host {
            let variable = &mut self.unit.variables[id];
            let is_plain = variable.storage == Storage::Local
                && variable.ty.is_arithmetic()
                && variable.unaliased
                && !variable.allocatable;
            variable.unread_by_host = is_plain && self.reads.is_unread(&self.scopes, symbol);
            if let Some(&linked) = self.marks.on_device.get(&symbol) {
                (variable.declared_on_device, variable.linked) = (true, linked);
            }
        }
    }
}
