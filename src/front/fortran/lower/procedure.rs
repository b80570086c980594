//! Which procedure a call means: generic names, operators, bindings and `bind` clauses.

use super::call::Actual;
use super::types::{is_text, stored};
use super::value::Value;
use super::{Lowered, Lowerer, invalid, refused};
use crate::front::fortran::scope::{ScopeId, ScopeKind, SymbolId};
use crate::front::fortran::syntax::{Argument, Attribute, Term, TermKind, TypeSpec};
use crate::ir::Expr;
use crate::source::Span;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Procedure {
    Defined(ScopeId),
    /// Another file has its body.
    External(String),
}

/// Puts each actual argument at the place of its dummy.
pub fn arrange<T>(
    dummies: &[impl AsRef<str>],
    actuals: impl IntoIterator<Item = (Option<String>, T)>,
) -> Option<Vec<Option<T>>> {
    let mut places: Vec<Option<T>> = dummies.iter().map(|_| None).collect();
    let (named, ordered): (Vec<_>, Vec<_>) = actuals.into_iter().partition(|actual| actual.0.is_some());
    for (keyword, actual) in named.into_iter().chain(ordered) {
        let is_wanted = |(dummy, place): &(&str, &mut Option<T>)| {
            place.is_none() && keyword.as_deref().is_none_or(|keyword| keyword == *dummy)
        };
        *dummies.iter().map(AsRef::as_ref).zip(&mut places).find(is_wanted)?.1 = Some(actual);
    }
    Some(places)
}

impl Lowerer<'_> {
    pub(super) fn identify(&self, scope: ScopeId) -> Procedure {
        if self.scopes[scope].kind == ScopeKind::InterfaceBody {
            self.external(&self.scopes[scope].heading.name)
        } else {
            Procedure::Defined(scope)
        }
    }

    pub(super) fn external(&self, name: &str) -> Procedure {
        self.scopes
            .externals
            .get(name)
            .map_or_else(|| Procedure::External(name.to_owned()), |&scope| Procedure::Defined(scope))
    }

    /// The specific procedure of a generic name that takes these arguments.
    pub(super) fn specific(&mut self, name: &str, actuals: &[Actual]) -> Option<ScopeId> {
        let generics = self.scopes.find(self.scope, name).all().to_vec();
        let each = generics
            .iter()
            .map(|&generic| &self.scopes[generic])
            .flat_map(|own| own.specifics.iter().filter_map(|name| self.scopes.interface(own.scope, name)));
        let candidates = each.map(|scope| (scope, actuals.to_vec())).collect();
        self.choose(candidates).map(|chosen| chosen.0)
    }

    /// An elemental procedure is chosen only where no other fits.
    fn choose(&mut self, mut candidates: Vec<(ScopeId, Vec<Actual>)>) -> Option<(ScopeId, Vec<Actual>)> {
        candidates.sort_by_key(|candidate| self.scopes[candidate.0].heading.elemental);
        candidates.into_iter().find(|(scope, actuals)| self.accepts(*scope, actuals).is_some())
    }

    fn accepts(&mut self, scope: ScopeId, actuals: &[Actual]) -> Option<()> {
        let heading = self.scopes[scope].heading.clone();
        for (dummy, actual) in heading.dummies.iter().zip(arrange(&heading.dummies, actuals.iter().cloned())?) {
            let symbol = *self.scopes[scope].symbols.get(dummy)?;
            let Some(Some(actual)) = actual else {
                (actual.is_some() || self.scopes[symbol].has(Attribute::Optional)).then_some(())?;
                continue;
            };
            let (ty, own) = (self.element_type(symbol).ok()?, &self.scopes[symbol]);
            let takes_extension =
                is_polymorphic(&own.ty) && self.ancestry(&actual.expr).any(|part| stored(&part.ty) == ty);
            let same_type = stored(actual.ty()) == ty || is_text(actual.ty()) && is_text(&ty) || takes_extension;
            (same_type && (heading.elemental || own.dimensions.len() == actual.rank())).then_some(())?;
        }
        Some(())
    }

    /// The call that an operator or `=` stands for, if an interface or a binding defines it.
    pub(super) fn defined_operation(&mut self, name: &str, operands: &[Value], span: Span) -> Lowered<Option<Value>> {
        let actuals: Vec<Actual> = operands.iter().map(|operand| (None, Some(operand.clone()))).collect();
        let bound = operands.iter().flat_map(|operand| self.bindings(&operand.expr, name));
        let candidates = bound.map(|binding| (binding.1, actuals.clone())).collect();
        let chosen = self.specific(name, &actuals).or_else(|| self.choose(candidates).map(|chosen| chosen.0));
        chosen.map(|scope| self.invoke(scope, actuals, span)).transpose()
    }

    /// Each binding that a name of the object's type may stand for, with its procedure.
    fn bindings(&self, object: &Expr, name: &str) -> Vec<(SymbolId, ScopeId)> {
        let declared =
            self.ancestry(object).filter_map(|part| self.scopes[self.derived_of(&part.ty)?].symbols.get(name));
        let specifics: Vec<_> =
            declared.flat_map(|&generic| &self.scopes[generic].specifics).map(String::as_str).collect();
        let resolved = |name: &str| {
            let binding = self.find_member(object, name)?.0;
            let own = Some(&self.scopes[binding]).filter(|own| !own.has(Attribute::Pointer))?;
            Some((
                binding,
                self.scopes.interface(own.scope, own.initial.as_ref().and_then(Term::name).unwrap_or(name))?,
            ))
        };
        if specifics.is_empty() {
            resolved(name).into_iter().collect()
        } else {
            specifics.into_iter().filter_map(resolved).collect()
        }
    }

    /// The one procedure that a binding of a variable can be, if it takes that variable as its first argument.
    pub(super) fn fixed_binding(&self, variable: &str, object: &Expr, name: &str) -> Option<ScopeId> {
        let [(binding, scope)] = self.bindings(object, name)[..] else { return None };
        let (own, holder) = (&self.scopes[binding], &self.scopes[self.scopes.find(self.scope, variable).first()?]);
        let is_fixed = !is_polymorphic(&holder.ty) || own.has(Attribute::NonOverridable);
        (is_fixed && own.passed.is_none() && !own.has(Attribute::NoPass) && !object.ty.is_array()).then_some(scope)
    }

    pub(super) fn bound_call(
        &mut self,
        term: &Term,
        object: Value,
        name: &str,
        arguments: &[Argument],
        span: Span,
    ) -> Lowered<Value> {
        let (bindings, given) = (self.bindings(&object.expr, name), self.actuals(arguments)?);
        let holder = if let TermKind::Apply(array, _) = &term.kind { array } else { term };
        let symbol = holder.name().and_then(|name| self.scopes.find(self.scope, name).first());
        let is_dynamic = symbol.is_some_and(|symbol| is_polymorphic(&self.scopes[symbol].ty));
        if bindings.is_empty()
            || is_dynamic && !bindings.iter().all(|binding| self.scopes[binding.0].has(Attribute::NonOverridable))
        {
            let help = "declare the object with `type`, make the binding `non_overridable`, or call the procedure by its own name";
            return Err(refused(span, format!("`{name}`, a binding that is resolved at run time,"), help));
        }
        let candidates = bindings.into_iter().map(|(binding, scope)| {
            let own = &self.scopes[binding];
            let passed = own.passed.clone().or_else(|| self.scopes[scope].heading.dummies.first().cloned());
            let passed = (!own.has(Attribute::NoPass)).then(|| (passed, Some(object.clone())));
            (scope, passed.into_iter().chain(given.clone()).collect())
        });
        let mut candidates: Vec<_> = candidates.collect();
        let chosen = if candidates.len() == 1 { candidates.pop() } else { self.choose(candidates) };
        let (scope, actuals) =
            chosen.ok_or_else(|| invalid(span, format!("no binding of `{name}` takes these arguments")))?;
        self.invoke(scope, actuals, span)
    }
}

fn is_polymorphic(ty: &Option<TypeSpec>) -> bool {
    matches!(ty, Some(TypeSpec::Derived { polymorphic: true, .. }))
}
