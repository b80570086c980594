//! Names, subscripts, sections and substrings.

use super::linear::trips;
use super::types::{self, is_text, shaped, text};
use super::value::{
    Extent, Gaps, Value, View, address_of, braced, element, extent, gaps_of, is_designator, position, stepping,
};
use super::{Lowered, Lowerer, invalid, refused};
use crate::front::fortran::scope::{Found, ScopeKind, Symbol};
use crate::front::fortran::syntax::{Argument, Attribute, Term, TermKind};
use crate::ir::{Dimension, Effect, Expr, Layout, Type};
use crate::source::Span;

/// A section, as its subscripts are read one by one.
#[derive(Default)]
struct Section {
    subscripts: Vec<Expr>,
    extents: Vec<Extent>,
    /// The arguments of `pl::section`.
    selectors: Vec<Expr>,
    has_vector: bool,
    /// An earlier dimension may not be taken whole.
    is_cut: bool,
    has_gaps: bool,
}

/// A constant of `openacc` or `omp_lib`: a kind, or else what the C header calls by the same name.
fn runtime_constant(name: &str) -> Expr {
    match name {
        "omp_initial_device" => Expr::integer(-1),
        "omp_invalid_device" => Expr::integer(-4),
        "omp_depend_kind" => Expr::integer(16),
        "omp_nest_lock_kind" | "omp_allocator_handle_kind" | "omp_memspace_handle_kind" | "omp_event_handle_kind" => {
            Expr::integer(8)
        }
        _ if name.ends_with("_kind") => Expr::integer(4),
        _ => Expr { ty: Type::INT, ..Expr::literal(name) },
    }
}

impl Lowerer<'_> {
    /// What an associate name or a construct's index stands for.
    pub(super) fn bound_to(&self, name: &str) -> Option<Expr> {
        let (_, scope, expr) = self.frame.bindings.iter().rfind(|binding| binding.0 == name)?;
        let declared = self.scopes.find(self.scope, name).first().map(|symbol| self.scopes[symbol].scope);
        let is_hidden = declared.is_some_and(|inner| inner > *scope && self.scopes[inner].kind == ScopeKind::Construct);
        (!is_hidden).then(|| expr.clone())
    }

    /// Does `work` where each name stands for its expression.
    pub(super) fn binding<T>(
        &mut self,
        names: impl IntoIterator<Item = (String, Expr)>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let outer = self.frame.bindings.len();
        self.frame.bindings.extend(names.into_iter().map(|(name, expr)| (name, self.scope, expr)));
        let result = work(self);
        self.frame.bindings.truncate(outer);
        result
    }

    pub(super) fn name(&mut self, name: &str, span: Span) -> Lowered<Expr> {
        if let Some(expr) = self.bound_to(name) {
            return Ok(expr);
        }
        let is_runtime = name.starts_with("acc_") || name.starts_with("omp_");
        if is_runtime && matches!(self.scopes.find(self.scope, name), Found::Nothing { unknown } if !unknown.is_empty())
        {
            return Ok(runtime_constant(name));
        }
        let symbol = self.scopes.resolve(self.scope, name, span)?;
        let never_changes = self.never_changes(symbol);
        match &self.scopes[symbol] {
            own if own.has(Attribute::Parameter) || never_changes => self.named_constant(symbol, span),
            own if own.is_callable() => {
                Err(refused(span, format!("the procedure `{name}` as data"), "call it by its name"))
            }
            _ => self.variable(symbol, name, span),
        }
    }

    /// Whether `name(…)` takes part of a variable, and is no call.
    pub(super) fn is_data(&self, name: &str, arguments: &[Argument]) -> bool {
        let is_variable = |own: &Symbol| !own.is_callable() && (!own.dimensions.is_empty() || own.selector.is_some());
        arguments.iter().any(|argument| matches!(argument.value.kind, TermKind::Range(_)))
            || self.bound_to(name).is_some()
            || self.scopes.find(self.scope, name).first().is_some_and(|symbol| is_variable(&self.scopes[symbol]))
    }

    pub(super) fn apply(&mut self, base: &Term, arguments: &[Argument], span: Span) -> Lowered<Value> {
        let value = match &base.kind {
            TermKind::Name(name) if !self.is_data(name, arguments) => return self.call(name, arguments, true, span),
            TermKind::Component(object, name) => {
                let value = self.value(object)?;
                if self.find_member(&value.expr, name).is_some_and(|found| self.scopes[found.0].is_callable()) {
                    return self.bound_call(object, value, name, arguments, span);
                }
                Value::array(self.component(value.expr, name, base.span)?, value.extents)
            }
            _ => self.reference(base)?,
        };
        match (value.expr.ty.shape(), arguments) {
            (Some(shape), _) if shape.dimensions.len() == arguments.len() => self.subscripted(value, arguments),
            (Some(shape), _) => Err(invalid(span, format!("this array has rank {}", shape.dimensions.len()))),
            (None, [Argument { value: Term { kind: TermKind::Range(range), .. }, .. }]) if is_text(value.ty()) => {
                self.substring(value, range)
            }
            (None, _) => Err(invalid(span, "this is not an array")),
        }
    }

    fn substring(&mut self, whole: Value, range: &[Option<Term>; 3]) -> Lowered<Value> {
        let first = range[0].as_ref().map_or(Ok(Expr::integer(1)), |first| self.integer_scalar(first))?;
        let last = range[1].as_ref().map_or(Ok(length_of(&whole.expr)), |last| self.integer_scalar(last))?;
        Ok(Value::array(
            self.pure("pl::substring", vec![lent_text(whole.expr), first, last], text(None)),
            whole.extents,
        ))
    }

    fn subscripted(&mut self, array: Value, arguments: &[Argument]) -> Lowered<Value> {
        let mut section = Section::default();
        for (dimension, argument) in arguments.iter().enumerate() {
            match &argument.value.kind {
                TermKind::Range(range) => self.take_range(&mut section, range, extent(&array.expr, dimension))?,
                _ => self.take_subscript(&mut section, &argument.value)?,
            }
        }
        let Section { subscripts, extents, selectors, has_vector, has_gaps, .. } = section;
        let expr = element(array.expr.clone(), subscripts);
        if extents.is_empty() {
            return Ok(Value::array(expr, array.extents));
        }
        let gaps = gaps_of(&array.expr).max(if has_gaps { Gaps::Likely } else { Gaps::None });
        let ty = shaped(
            expr.ty.clone(),
            vec![Dimension { lower: Some(Expr::integer(1)), upper: None }; extents.len()],
            Layout::Strided,
        );
        let arguments = std::iter::once(array.expr).chain(selectors).collect();
        let view = (!has_vector).then(|| View {
            expr: Expr::library("pl::section", Effect::Pure, arguments, ty),
            whole: false,
            gaps,
        });
        Ok(Value { expr, extents, view })
    }

    fn take_range(&mut self, section: &mut Section, range: &[Option<Term>; 3], whole: Extent) -> Lowered<()> {
        let mut parts = [whole.first.clone(), whole.last(), Expr::integer(1)];
        for (part, term) in parts.iter_mut().zip(range) {
            if let Some(term) = term {
                *part = self.integer_scalar(term).map(|given| self.once(given))?;
            }
        }
        let [first, last, step] = parts;
        let (is_dense, count) = (step.as_integer() == Some(1), trips(&first, &last, &step));
        section.has_gaps |= section.is_cut || !is_dense;
        section.is_cut |=
            count != whole.count && count.as_integer().is_none_or(|count| Some(count) != whole.count.as_integer());
        section.subscripts.push(stepping(&first, &step, section.extents.len()));
        section.extents.push(if is_dense { Extent { first: first.clone(), count } } else { Extent::of(count) });
        section.selectors.push(braced(
            "pl::Range",
            [first, last].into_iter().chain((!is_dense).then_some(step)).collect(),
            Type::Class,
        ));
        Ok(())
    }

    fn take_subscript(&mut self, section: &mut Section, term: &Term) -> Lowered<()> {
        let value = self.value(term)?;
        let subscript = match value.extents.as_slice() {
            [] => self.whole_number(value.expr)?,
            [extent] => {
                let subscript = value.at(&[position(section.extents.len())]);
                section.extents.push(extent.clone());
                section.has_vector = true;
                subscript
            }
            _ => return Err(invalid(term.span, "a subscript has rank 0 or 1")),
        };
        section.is_cut = true;
        section.selectors.push(subscript.clone());
        section.subscripts.push(subscript);
        Ok(())
    }
}

/// Text that may be assigned through a substring goes by its address, which shows the analysis that it may change.
pub fn lent_text(text: Expr) -> Expr {
    let is_variable = is_designator(&text) && !text.ty.is_const() && types::text_length(&text.ty).is_some();
    if is_variable { address_of(text) } else { text }
}

pub fn length_of(text: &Expr) -> Expr {
    types::text_length(&text.ty)
        .map_or_else(|| Expr::library("pl::len", Effect::Pure, vec![text.clone()], Type::INT), Expr::integer)
}
