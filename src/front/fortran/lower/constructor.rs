//! Array and structure constructors.

use super::intrinsic::flattened;
use super::linear::{plus, shifted, times, trips};
use super::value::{Extent, Value, calls_routine, position, positional};
use super::{Lowered, Lowerer, invalid, refused};
use crate::analysis::mentions;
use crate::front::fortran::scope::{ScopeId, SymbolId};
use crate::front::fortran::syntax::{Argument, Attribute, Control, Term, TermKind};
use crate::ir::{Expr, Loop, Stmt, StmtKind, Type};
use crate::source::Span;

enum Item {
    /// After the statements that it needs.
    Values(Vec<Stmt>, Box<Value>),
    /// A loop whose body is still empty.
    Repeated(Box<Loop>, Vec<Item>),
}

impl Item {
    fn ty(&self) -> Option<&Type> {
        match self {
            Self::Values(_, value) => Some(value.ty()),
            Self::Repeated(_, items) => items.first()?.ty(),
        }
    }
}

impl Lowerer<'_> {
    /// How many elements an array has.
    pub(super) fn element_count(&mut self, extents: &[Extent]) -> Expr {
        extents.iter().fold(Expr::integer(1), |product, extent| times(&product, &self.at_least_zero(&extent.count)))
    }

    fn at_least_zero(&mut self, count: &Expr) -> Expr {
        let zero = self.converted(Expr::integer(0), &count.ty);
        match self.folded(count) {
            Some(count) => Expr::integer(count.max(0)),
            None => self.pure("max", vec![count.clone(), zero.clone()], zero.ty),
        }
    }

    pub(super) fn constructor(&mut self, ty: Option<Type>, terms: &[Term], span: Span) -> Lowered<Value> {
        if let Some(value) = self.formula(terms)? {
            let expr = if let Some(ty) = &ty { self.converted(value.expr, ty) } else { value.expr };
            return Ok(Value::array(expr, value.extents));
        }
        let items = self.items(terms, true)?;
        let ty = ty
            .or_else(|| items.first()?.ty().cloned())
            .ok_or_else(|| invalid(span, "an empty constructor needs a type"))?;
        let count = self.count_items(&items, span)?;
        let array = self.temporary_like("values", &ty, &[Extent::of(count)]);
        self.place_items(items, &array, Expr::integer(0), span)?;
        Ok(array)
    }

    /// `[(f(i), i = 1, n)]` needs no memory: its element is `f` of the position.
    fn formula(&mut self, terms: &[Term]) -> Lowered<Option<Value>> {
        let [Term { kind: TermKind::ImpliedDo(body, control), .. }] = terms else { return Ok(None) };
        let ([only], Some(name)) = (body.as_slice(), control.index.name()) else { return Ok(None) };
        let mut is_plain = true;
        only.walk(&mut |part| is_plain &= !matches!(part.kind, TermKind::ImpliedDo(..) | TermKind::Range(_)));
        if !is_plain {
            return Ok(None);
        }
        let (prelude, value) = self.collecting(|this| {
            let [first, last, step] = this.control_values(control)?;
            let index = positional(plus(&first, &times(&step, &position(0))), this.index_type(name, None)?);
            let value = this.binding([(name.to_owned(), index)], |this| this.value(only))?;
            Ok((value.rank() == 0 && !calls_routine(&value.expr))
                .then(|| Value::array(value.expr, vec![Extent::of(trips(&first, &last, &step))])))
        })?;
        Ok(value.filter(|_| prelude.is_empty()))
    }

    fn items(&mut self, terms: &[Term], outermost: bool) -> Lowered<Vec<Item>> {
        let each = terms.iter().map(|term| match &term.kind {
            TermKind::ImpliedDo(body, control) => self
                .implied_do(control, |this| this.items(body, false))
                .map(|(counted, items)| Item::Repeated(Box::new(counted), items)),
            _ if outermost => self.value(term).map(|value| Item::Values(Vec::new(), Box::new(value))),
            _ => {
                self.collecting(|this| this.value(term)).map(|(prelude, value)| Item::Values(prelude, Box::new(value)))
            }
        });
        each.collect()
    }

    /// An empty loop with an index of its own, and what `work` gives where that index is in scope.
    pub(super) fn implied_do<T>(
        &mut self,
        control: &Control,
        work: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<(Loop, T)> {
        let name = control.index.name().unwrap_or_default();
        let ty = self.index_type(name, None)?;
        let index = self.unnamed(name, ty);
        let counted = self.counted_loop(index, true, control)?;
        Ok((counted, self.binding([(name.to_owned(), self.unit.use_of(index))], work)?))
    }

    fn count_items(&mut self, items: &[Item], span: Span) -> Lowered<Expr> {
        items.iter().try_fold(Expr::integer(0), |sum, item| {
            let count = match item {
                Item::Values(_, value) => self.element_count(&value.extents),
                Item::Repeated(counted, items) => {
                    let each = self.count_items(items, span)?;
                    if mentions(&each, counted.index) {
                        return Err(refused(
                            span,
                            "an implied `do` whose passes differ in length",
                            "fill an array in a loop",
                        ));
                    }
                    times(&each, &self.at_least_zero(&trips(&counted.first, &counted.limit, &counted.step)))
                }
            };
            Ok(plus(&sum, &count))
        })
    }

    fn place_items(&mut self, items: Vec<Item>, array: &Value, mut offset: Expr, span: Span) -> Lowered<()> {
        for item in items {
            let count = self.count_items(std::slice::from_ref(&item), span)?;
            match item {
                Item::Values(prelude, value) => {
                    self.frame.before.extend(prelude);
                    let place = plus(&offset, &flattened(&value.extents, 0..value.rank()));
                    self.fill(&Value::array(array.at(&[place]), value.extents.clone()), &value, None);
                }
                Item::Repeated(mut counted, items) => {
                    let pass = shifted(&trips(&counted.first, &self.unit.use_of(counted.index), &counted.step), -1);
                    let start = plus(&offset, &times(&self.count_items(&items, span)?, &pass));
                    counted.body = self.collecting(|this| this.place_items(items, array, start, span))?.0;
                    self.emit(Stmt::new(StmtKind::Loop(counted)));
                }
            }
            offset = plus(&offset, &count);
        }
        Ok(())
    }

    /// Inherited components first.
    fn all_components(&self, derived: ScopeId) -> Vec<SymbolId> {
        let mut all = self.scopes.base_type(derived).map(|base| self.all_components(base)).unwrap_or_default();
        all.extend(self.components(derived));
        all
    }

    pub(super) fn structure(&mut self, derived: ScopeId, arguments: &[Argument], span: Span) -> Lowered<Value> {
        let ty = self.record(derived)?;
        let object = self.temporary("made", ty, None);
        let components = self.all_components(derived);
        if arguments.len() < components.len() {
            self.initialise(object.clone())?;
        }
        for (place, argument) in arguments.iter().enumerate() {
            let name = argument.keyword.clone().or_else(|| Some(self.scopes[*components.get(place)?].name.clone()));
            let name = name.ok_or_else(|| invalid(span, "the type has fewer components than this"))?;
            let part = self.component(object.clone(), &name, span)?;
            match self.find_member(&object, &name).map(|found| &self.scopes[found.0]) {
                Some(own) if own.has(Attribute::Pointer) => self.point_at(part, &argument.value, span)?,
                Some(own) if own.is_indirect() => {
                    return Err(refused(
                        span,
                        "a constructor with an allocatable component",
                        "build the object on the host",
                    ));
                }
                _ => self
                    .value(&argument.value)
                    .and_then(|value| self.assign(Value::from(part).expanded(), value, span))?,
            }
        }
        Ok(object.into())
    }
}
