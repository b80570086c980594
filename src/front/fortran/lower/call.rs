//! Calls of functions and subroutines.

use super::argument::first_element;
use super::linear::{minus, shifted};
use super::pointer::is_null;
use super::procedure::{Procedure, arrange};
use super::routine::Signature;
use super::types::{is_text, of_kind, stored};
use super::value::{Extent, Value, address_of, is_designator};
use super::{Lowered, Lowerer, Mode, intrinsic, invalid, refused};
use crate::front::fortran::scope::{Found, ScopeId, SymbolId};
use crate::front::fortran::syntax::{Argument, Attribute, Category, Term, TermKind};
use crate::ir::{Callee, Effect, Expr, ExprKind, Home, Routine, RoutineId, Stmt, Storage, Type, Variable};
use crate::report::Diagnostic;
use crate::source::Span;

/// An argument with its keyword; `null()` has no value.
pub type Actual = (Option<String>, Option<Value>);

impl Lowerer<'_> {
    pub(super) fn call_statement(&mut self, callee: &Term) -> Lowered<()> {
        let (base, arguments) = if let TermKind::Apply(base, arguments) = &callee.kind {
            (&**base, arguments.as_slice())
        } else {
            (callee, &[][..])
        };
        let call = match &base.kind {
            TermKind::Component(object, name) => {
                self.value(object).and_then(|value| self.bound_call(object, value, name, arguments, callee.span))?
            }
            _ => self.call(base.name().unwrap_or_default(), arguments, false, callee.span)?,
        };
        self.emit_call(call);
        Ok(())
    }

    /// Makes the call for each element, unless it has been made already.
    pub(super) fn emit_call(&mut self, call: Value) {
        if matches!(call.expr.kind, ExprKind::Call { .. } | ExprKind::Assign { .. }) {
            let sweep = self.sweep(&call.extents);
            self.emit_sweep(&sweep, vec![Stmt::evaluate(call.at(&sweep.positions)).at(call.expr.span)]);
        }
    }

    pub(super) fn actuals(&mut self, arguments: &[Argument]) -> Lowered<Vec<Actual>> {
        arguments
            .iter()
            .map(|each| {
                Ok((each.keyword.clone(), (!is_null(&each.value)).then(|| self.actual(&each.value)).transpose()?))
            })
            .collect()
    }

    /// Parentheses make a copy, which the callee's changes to the variable do not reach.
    fn actual(&mut self, term: &Term) -> Lowered<Value> {
        let value = self.value(term)?;
        let is_copied = matches!(term.kind, TermKind::Parenthesised(_)) && is_designator(&value.expr);
        Ok(match is_copied && !is_text(value.ty()) {
            true => Value { expr: value.expr.clone().cast(value.ty().clone()), ..value },
            false => value,
        })
    }

    pub(super) fn call(&mut self, name: &str, arguments: &[Argument], is_function: bool, span: Span) -> Lowered<Value> {
        let found = self.scopes.find(self.scope, name);
        let own = found.first().map(|symbol| self.scopes[symbol].clone());
        if found
            .first()
            .is_some_and(|symbol| self.scopes.is_dummy(symbol) || self.scopes[symbol].has(Attribute::Pointer))
        {
            return Err(refused(
                span,
                format!("a call through `{name}`, a dummy procedure or a pointer,"),
                "call the procedure by its name",
            ));
        }
        let is_generic = own.as_ref().is_some_and(|own| !own.specifics.is_empty());
        if is_generic {
            let (prelude, actuals) = self.collecting(|this| this.actuals(arguments))?;
            if let Some(scope) = self.specific(name, &actuals) {
                self.frame.before.extend(prelude);
                return self.invoke(scope, actuals, span);
            }
        }
        if let Some(derived) = self.scopes.derived_type(self.scope, name) {
            return self.structure(derived, arguments, span);
        }
        let name = own.as_ref().map_or(name, |own| &own.name);
        let is_runtime =
            (name.starts_with("omp_") || name.starts_with("acc_")) && !self.scopes.externals.contains_key(name);
        match own.as_ref().and_then(|own| own.procedure).filter(|_| !is_generic) {
            Some(scope) if !is_runtime || matches!(self.identify(scope), Procedure::Defined(_)) => {
                self.actuals(arguments).and_then(|actuals| self.invoke(scope, actuals, span))
            }
            _ if is_runtime => self.runtime_call(name, arguments, is_function),
            _ if intrinsic::exists(name) && !own.as_ref().is_some_and(|own| own.has(Attribute::External)) => {
                self.intrinsic(name, arguments, span)
            }
            _ if is_generic => Err(invalid(span, format!("no specific procedure of `{name}` takes these arguments"))),
            _ => {
                let is_unknown = matches!(found, Found::Nothing { unknown } if !unknown.is_empty())
                    && !self.scopes.externals.contains_key(name);
                let symbol = (is_function || is_unknown)
                    .then(|| self.scopes.resolve(own.as_ref().map_or(self.scope, |own| own.scope), name, span))
                    .transpose()?;
                self.actuals(arguments).and_then(|actuals| self.call_external(name, symbol, actuals, span))
            }
        }
    }

    fn runtime_call(&mut self, name: &str, arguments: &[Argument], is_function: bool) -> Lowered<Value> {
        const LOGICAL: [&str; 7] = [
            "omp_is_",
            "omp_in_",
            "acc_on_device",
            "omp_get_dynamic",
            "omp_get_nested",
            "omp_get_cancellation",
            "omp_test_lock",
        ];
        let mut values = arguments.iter().map(|argument| self.scalar(&argument.value)).collect::<Lowered<Vec<_>>>()?;
        if name.ends_with("_lock") {
            values = values.into_iter().map(address_of).collect();
        }
        let ty = match name {
            _ if !is_function => Type::Void,
            "omp_get_wtime" | "omp_get_wtick" => Type::DOUBLE,
            _ if LOGICAL.iter().any(|prefix| name.starts_with(prefix)) => of_kind(Category::Logical, 4),
            _ => Type::INT,
        };
        let is_query = is_function && !name.ends_with("_lock") && name != "omp_get_wtime";
        Ok(Expr::library(name, if is_query { Effect::Pure } else { Effect::Writes }, values, ty).into())
    }

    fn check_callable(&self, procedure: &Procedure, span: Span) -> Lowered<()> {
        match procedure {
            _ if self.frame.mode != Mode::Device => Err(invalid(span, "only the host can call this here")),
            Procedure::External(name)
                if self.options.others.is_none() && !self.marks.routines.contains_key(procedure) =>
            {
                let help = format!(
                    "if it is a procedure, name its file too, or mark it with `!$acc routine({name})` or `!$omp declare target({name})`"
                );
                Err(Diagnostic::unsupported(span, format!("calling `{name}`, which has no device code,"), help))
            }
            _ => Ok(()),
        }
    }

    /// A call with no interface passes the address of each argument.
    fn call_external(
        &mut self,
        name: &str,
        function: Option<SymbolId>,
        actuals: Vec<Actual>,
        span: Span,
    ) -> Lowered<Value> {
        let procedure = self.external(name);
        self.unit.variant_calls.extend(self.on_device(&procedure).map(|_| span));
        let name = match self.on_device(&procedure) {
            Some((Procedure::Defined(scope), _)) | Some((_, Some(scope))) => return self.invoke(scope, actuals, span),
            Some((Procedure::External(bound), None)) => bound,
            None => match procedure {
                Procedure::Defined(scope) => return self.invoke(scope, actuals, span),
                Procedure::External(_) => name.to_owned(),
            },
        };
        self.check_callable(&procedure, span)?;
        let values: Vec<_> = actuals.into_iter().filter_map(|actual| actual.1).collect();
        // A dummy of assumed length takes its text in another form than one of fixed length.
        if values.iter().any(|value| value.rank() == 0 && is_text(value.ty())) {
            let what = format!("passing text to `{name}`, which has no interface,");
            return Err(refused(span, what, "give it an interface block, or put it in a module"));
        }
        let id = match self.routines.unseen.get(&name) {
            Some(&id) => id,
            None => self.declare_unseen(&name, &procedure, function, &values, span)?,
        };
        let types: Vec<_> = self.unit.routines[id]
            .parameters
            .iter()
            .map(|&parameter| self.unit.variables[parameter].ty.clone())
            .collect();
        if types.len() != values.len() {
            return Err(invalid(span, format!("another call of `{name}` has {} arguments", types.len())));
        }
        let mut copies = Vec::new();
        let arguments = types
            .iter()
            .zip(values)
            .map(|(ty, value)| self.passed(ty, false, Some(value), &mut copies))
            .collect::<Lowered<_>>()?;
        let call = self.call_of(id, arguments, span);
        Ok(self.copying_back(call, copies).into())
    }

    fn declare_unseen(
        &mut self,
        name: &str,
        procedure: &Procedure,
        function: Option<SymbolId>,
        values: &[Value],
        span: Span,
    ) -> Lowered<RoutineId> {
        let result = function.map_or(Ok(Type::Void), |symbol| self.element_type(symbol))?;
        let parameters = values.iter().enumerate().map(|(place, value)| {
            let variable = Variable::new(format!("argument_{}", place + 1), stored(value.ty()).pointer());
            self.unit.variables.alloc(Variable { storage: Storage::Parameter, span, ..variable })
        });
        let (parameters, level) =
            (parameters.collect(), self.marks.routines.get(procedure).and_then(|mark| mark.level));
        let (device_name, link) = self.linked(format!("{name}_"));
        let routine =
            Routine { name: device_name, span, parameters, result, body: None, level, home: Home::Generated, link };
        Ok(*self.routines.unseen.entry(name.to_owned()).or_insert(self.unit.routines.alloc(routine)))
    }

    pub(super) fn invoke(&mut self, scope: ScopeId, actuals: Vec<Actual>, span: Span) -> Lowered<Value> {
        let procedure = self.identify(scope);
        self.check_callable(&procedure, span)?;
        let heading = self.scopes[scope].heading.clone();
        let mismatch = || invalid(span, format!("these arguments do not match those of `{}`", heading.name));
        let values: Vec<_> =
            arrange(&heading.dummies, actuals).ok_or_else(mismatch)?.into_iter().map(Option::flatten).collect();
        self.unit.variant_calls.extend(self.on_device(&procedure).map(|_| span));
        let scope = match self.on_device(&procedure) {
            Some((Procedure::Defined(bound), _)) | Some((_, Some(bound))) => bound,
            Some((Procedure::External(bound), None)) => {
                return Err(refused(
                    span,
                    format!("a call bound to `{bound}`, which has no interface,"),
                    "give it one",
                ));
            }
            None => scope,
        };
        let signature = self.signature(scope, span)?;
        if signature.dummies.len() != values.len() {
            return Err(mismatch());
        }
        if !signature.elemental || values.iter().flatten().all(|value| value.rank() == 0) {
            return self.call_with(&signature, values, span);
        }
        let is_given: Vec<_> = values.iter().map(Option::is_some).collect();
        self.elemental(values.into_iter().flatten().collect(), span, |this, elements| {
            let mut elements = elements.into_iter().map(Value::from);
            let values = is_given.iter().map(|&is_given| is_given.then(|| elements.next()).flatten()).collect();
            this.call_with(&signature, values, span).map(|call| call.expr)
        })
    }

    fn call_with(&mut self, signature: &Signature, values: Vec<Option<Value>>, span: Span) -> Lowered<Value> {
        let (mut arguments, mut copies) = (Vec::new(), Vec::new());
        for (&(symbol, parameter), value) in signature.dummies.iter().zip(values) {
            let own = &self.scopes[symbol];
            if value.is_none() && !own.has(Attribute::Optional) && !own.is_indirect() {
                return Err(invalid(span, format!("the argument `{}` is missing", own.name)));
            }
            arguments.push(self.passed(
                &self.unit.variables[parameter].ty.clone(),
                own.is_indirect(),
                value,
                &mut copies,
            )?);
        }
        let result = signature.result.shape().map(|_| self.result_array(signature, &arguments, span)).transpose()?;
        arguments.splice(..0, result.iter().filter_map(Value::whole).cloned().map(first_element));
        let captures = self.routines.captures.get(&signature.id).cloned();
        self.routines.recursive.extend(captures.is_none().then_some(signature.id));
        for (symbol, parameter) in captures.unwrap_or_default() {
            let value = Value::from(self.variable(symbol, &self.scopes[symbol].name.clone(), span)?).expanded();
            arguments.push(self.passed(&self.unit.variables[parameter].ty.clone(), true, Some(value), &mut copies)?);
        }
        let call = self.call_of(signature.id, arguments, span);
        let call = self.copying_back(call, copies);
        let Some(result) = result else { return Ok(call.into()) };
        self.emit_call(call.into());
        Ok(result)
    }

    /// Memory for an array result, whose bounds are the callee's with the arguments put in.
    fn result_array(&mut self, signature: &Signature, arguments: &[Expr], span: Span) -> Lowered<Value> {
        let mut extents = Vec::new();
        for dimension in signature.result.shape().iter().flat_map(|shape| &shape.dimensions) {
            let one = Expr::integer(1);
            let mut count =
                shifted(&minus(dimension.upper.as_ref().unwrap_or(&one), dimension.lower.as_ref().unwrap_or(&one)), 1);
            let place_of = |part: &Expr| signature.dummies.iter().position(|dummy| Some(dummy.1) == part.as_variable());
            let is_callees = |part: &Expr| {
                place_of(part).is_none()
                    && part
                        .as_variable()
                        .is_some_and(|id| !matches!(self.unit.variables[id].storage, Storage::Global { .. }))
            };
            if count.any(&is_callees) {
                return Err(refused(
                    span,
                    "a result whose bounds need the function's own variables",
                    "give the bounds in terms of scalar or assumed-shape arguments",
                ));
            }
            count.rewrite(&mut |part| arguments.get(place_of(part)?).cloned());
            extents.push(Extent::of(count));
        }
        Ok(self.temporary_like("result", signature.result.element().unwrap_or(&Type::Unknown), &extents))
    }

    fn call_of(&mut self, id: RoutineId, arguments: Vec<Expr>, span: Span) -> Expr {
        let Routine { name, link, .. } = &self.unit.routines[id];
        self.frame.usage.names.extend(link.iter().map(|link| link.symbol.clone()).chain([name.clone()]));
        Expr::new(ExprKind::Call { callee: Callee::Routine(id), arguments }, self.unit.routines[id].result.clone())
            .at(span)
    }

    /// Where arguments were copied in, makes the call now and copies them out.
    fn copying_back(&mut self, call: Expr, copies: Vec<(Value, Value)>) -> Expr {
        if copies.is_empty() {
            return call;
        }
        let result = if call.ty == Type::Void {
            self.emit_call(call.into());
            Expr::literal("")
        } else {
            self.hoisted("result", call)
        };
        copies.iter().for_each(|(original, copy)| self.fill(original, copy, None));
        result
    }
}
