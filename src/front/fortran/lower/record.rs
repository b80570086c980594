//! Derived types as records with gfortran's layout.

use std::collections::{HashMap, HashSet};

use super::spelling::fixed_bounds;
use super::types::{self, classify, constant_if, member, shaped, text_length};
use super::value::dereferenced;
use super::{Lowered, Lowerer, invalid, refused};
use crate::front::fortran::scope::{ScopeId, Symbol, SymbolId};
use crate::front::fortran::syntax::{Attribute, Category, Kind, TypeSpec};
use crate::ir::{Declaration, Dimension, Expr, Layout, Namer, Record, RecordId, Type};
use crate::source::Span;

const UNUSED: &str = "pl::Unused<";

#[derive(Default)]
pub struct Records {
    by_scope: HashMap<ScopeId, RecordId>,
    scopes: HashMap<RecordId, ScopeId>,
    /// Those whose fields are being found, innermost last.
    open: Vec<RecordId>,
    announced: HashSet<RecordId>,
}

fn descriptor_bytes(rank: usize) -> usize {
    if rank == 0 { 8 } else { 40 + 24 * rank }
}

fn unused(bytes: usize, alignment: usize) -> Type {
    Type::named(format!("{UNUSED}{bytes}, {alignment}>"), Type::Class)
}

/// The size and alignment of a component that only takes up room.
fn room_of(ty: &Type) -> Option<(usize, usize)> {
    let Type::Named { spelling, .. } = ty else { return None };
    let (bytes, alignment) = spelling.strip_prefix(UNUSED)?.trim_end_matches('>').split_once(", ")?;
    Some((bytes.parse().ok()?, alignment.parse().ok()?))
}

impl Lowerer<'_> {
    pub(super) fn record(&mut self, derived: ScopeId) -> Lowered<Type> {
        let (name, span) = (self.scopes[derived].heading.name.clone(), self.scopes[derived].node.span);
        if name == "c_ptr" || name == "c_funptr" {
            return Ok(Type::c_pointer());
        }
        if let Some(&id) = self.records.by_scope.get(&derived) {
            if self.records.open.contains(&id)
                && self.records.open.last() != Some(&id)
                && self.records.announced.insert(id)
            {
                self.unit.declarations.push(Declaration::Text(format!("struct {};", self.unit.records[id].name)));
            }
            return Ok(Type::Record(id));
        }
        self.scopes.check_unread(derived, "")?;
        let id = self.unit.records.alloc(Record { name: self.names.at_file_scope(&name), fields: Vec::new() });
        self.records.by_scope.insert(derived, id);
        self.records.scopes.insert(id, derived);
        self.records.open.push(id);
        let fields = self.deeper(span, |this| this.fields(derived));
        self.records.open.pop();
        self.unit.records[id].fields = fields.inspect_err(|_| _ = self.records.by_scope.remove(&derived))?;
        self.unit.declarations.push(Declaration::Record(id));
        Ok(Type::Record(id))
    }

    /// The data components that the type itself adds, in order.
    pub(super) fn components(&self, derived: ScopeId) -> Vec<SymbolId> {
        let is_data =
            |&symbol: &SymbolId| !self.scopes[symbol].is_callable() || self.scopes[symbol].has(Attribute::Pointer);
        self.scopes[derived].symbols.values().copied().filter(is_data).collect()
    }

    fn fields(&mut self, derived: ScopeId) -> Lowered<Vec<(String, Type)>> {
        let (mut fields, node) = (Vec::new(), self.scopes[derived].node.clone());
        if let Kind::Type(_, attributes) = &node.kind
            && let Some(name) = &attributes.named
        {
            let spec = TypeSpec::Derived { name: name.clone(), polymorphic: false };
            let base = self.in_scope(derived, |this| this.specified(&spec, node.span))?;
            fields.push(("base_".to_owned(), self.held(base, node.span)?));
        }
        let mut hidden = Vec::new();
        for symbol in self.components(derived) {
            let name = self.field_name(symbol);
            if matches!(self.scopes[symbol].ty, Some(TypeSpec::Character(_)))
                && self.element_type(symbol)? == types::text(None)
            {
                hidden.push((format!("{name}_length_"), Type::LONG));
            }
            fields.push((name, self.field_type(symbol)?));
        }
        fields.extend(hidden);
        Ok(fields)
    }

    /// A field may not take a record's name, which a later field may need.
    fn field_name(&self, symbol: SymbolId) -> String {
        let own = &self.scopes[symbol];
        let name = Namer::legal(&own.name);
        if self.scopes.derived_type(own.scope, &own.name).is_some() { name + "_" } else { name }
    }

    fn held(&self, ty: Type, span: Span) -> Lowered<Type> {
        match ty {
            Type::Record(id) if self.records.open.contains(&id) => {
                Err(refused(span, "a type that holds a type that points to it", "hold it through a pointer"))
            }
            _ => Ok(ty),
        }
    }

    /// The type of a component, or of a member of a common block.
    pub(super) fn field_type(&mut self, symbol: SymbolId) -> Lowered<Type> {
        let own = self.scopes[symbol].clone();
        let rank = own.dimensions.len();
        if let Some(TypeSpec::Derived { name, polymorphic: true }) = &own.ty {
            return Ok(unused(descriptor_bytes(rank) + if name == "*" { 16 } else { 8 }, 8));
        }
        let element = self.element_type(symbol);
        if own.is_indirect() {
            let is_usable = |ty: &Type| *ty != types::text(None) && classify(ty).is_none_or(|found| found.1 <= 8);
            let Some(element) = element.ok().filter(is_usable) else { return Ok(unused(descriptor_bytes(rank), 8)) };
            return Ok(if rank == 0 {
                Type::Pointer(Box::new(element))
            } else {
                self.descriptor(element, rank, own.has(Attribute::Pointer))
            });
        }
        let mut ty = self.held(element?, own.span)?;
        let is_wide = classify(&ty).is_some_and(|found| found.1 > 8);
        if rank > 0 {
            let not_constant = || refused(own.span, "a component whose bounds are not constant", "make it allocatable");
            ty = shaped(
                ty,
                self.constant_dimensions(own.scope, &own.dimensions).ok_or_else(not_constant)?,
                Layout::Fixed,
            );
        }
        Ok(if is_wide { unused(self.measure(&ty).map_or(0, |measured| measured.0), 16) } else { ty })
    }

    pub(super) fn descriptor(&self, element: Type, rank: usize, is_pointer: bool) -> Type {
        let spelling = format!("pl::Pointer<{}, {rank}>", self.spelt(&element));
        let ty = shaped(element, vec![Dimension::default(); rank], Layout::Descriptor);
        if is_pointer { Type::named(spelling, ty) } else { ty }
    }

    pub(super) fn derived_of(&self, ty: &Type) -> Option<ScopeId> {
        if let Type::Record(id) = ty.plain() { self.records.scopes.get(id).copied() } else { None }
    }

    fn fields_of(&self, ty: &Type) -> &[(String, Type)] {
        if let Type::Record(id) = ty.plain() { &self.unit.records[*id].fields } else { &[] }
    }

    /// The part of an object that has its type's base type.
    pub(super) fn base_part(&self, object: &Expr) -> Option<Expr> {
        self.scopes.base_type(self.derived_of(&object.ty)?)?;
        let (name, ty) = self.fields_of(&object.ty).first()?;
        Some(member(object.clone(), name, constant_if(object.ty.is_const(), ty.clone())))
    }

    /// The object, then the part of it for each type that its own extends.
    pub(super) fn ancestry(&self, object: &Expr) -> impl Iterator<Item = Expr> {
        std::iter::successors(Some(object.clone()), |part| self.base_part(part))
    }

    /// The component or bound procedure of that name, and the part of the object that has it.
    pub(super) fn find_member(&self, object: &Expr, name: &str) -> Option<(SymbolId, Expr)> {
        self.ancestry(object).find_map(|part| Some((*self.scopes[self.derived_of(&part.ty)?].symbols.get(name)?, part)))
    }

    pub(super) fn component(&mut self, object: Expr, name: &str, span: Span) -> Lowered<Expr> {
        if types::is(Category::Complex, &object.ty) && matches!(name, "re" | "im") {
            let ty = constant_if(object.ty.is_const(), types::part_type(&object.ty));
            return Ok(member(object, name, ty));
        }
        let Some((symbol, part)) = self.find_member(&object, name) else {
            let base = self.ancestry(&object).find(|part| {
                self.derived_of(&part.ty).is_some_and(|derived| self.scopes[derived].heading.name == name)
            });
            return base.ok_or_else(|| invalid(span, format!("this has no component `{name}`")));
        };
        let field = self.field_name(symbol);
        let ty = self.fields_of(&part.ty).iter().find(|each| each.0 == field && room_of(&each.1).is_none());
        let help = "a component cannot be polymorphic, a procedure, of deferred length, wider than kind 8 or of an unknown type";
        let ty = ty.ok_or_else(|| refused(span, format!("the component `{name}`"), help))?.1.clone();
        let ty = constant_if(part.ty.is_const() && !self.scopes[symbol].is_indirect(), ty);
        Ok(dereferenced(member(part, &field, ty).at(span)))
    }

    /// Whether a component that the type holds, at any depth, satisfies `wanted`.
    pub(super) fn has_component(&self, ty: &Type, wanted: &impl Fn(&Symbol) -> bool) -> bool {
        let is_held = |ty: &Type| {
            !ty.is_pointer() && !matches!(ty.plain(), Type::Shaped(shape) if shape.layout == Layout::Descriptor)
        };
        let ty = ty.element().unwrap_or(ty);
        self.derived_of(ty)
            .is_some_and(|derived| self.components(derived).into_iter().any(|symbol| wanted(&self.scopes[symbol])))
            || self.fields_of(ty).iter().any(|field| is_held(&field.1) && self.has_component(&field.1, wanted))
    }

    /// Size and alignment in bytes.
    pub(super) fn measure(&self, ty: &Type) -> Option<(usize, usize)> {
        let stored = |bits: u8| usize::from(bits / 8).next_power_of_two();
        Some(match ty.plain() {
            Type::Bool => (4, 4),
            &Type::Integer { bits, .. } | &Type::Float { bits } => (stored(bits), stored(bits)),
            &Type::Complex { bits } => (2 * stored(bits), stored(bits)),
            Type::Pointer(_) => (8, 8),
            Type::Shaped(shape) if shape.layout == Layout::Descriptor => (descriptor_bytes(shape.dimensions.len()), 8),
            Type::Shaped(shape) => {
                let (bytes, alignment) = self.measure(&shape.element)?;
                (
                    fixed_bounds(shape)?.iter().map(|range| range.size_hint().0).try_fold(bytes, usize::checked_mul)?,
                    alignment,
                )
            }
            Type::Record(_) => {
                let (end, alignment) = self.lay_out(self.fields_of(ty).iter().map(|field| &field.1))?;
                (end.checked_next_multiple_of(alignment)?, alignment)
            }
            _ => room_of(ty).or_else(|| Some((text_length(ty)?.try_into().ok()?, 1)))?,
        })
    }

    /// Where the last of the types ends when they lie in order, and the strictest alignment among them.
    pub(super) fn lay_out<'a>(&self, mut types: impl Iterator<Item = &'a Type>) -> Option<(usize, usize)> {
        types.try_fold((0_usize, 1), |(end, strictest), ty| {
            let (bytes, alignment) = self.measure(ty)?;
            Some((end.checked_next_multiple_of(alignment)?.checked_add(bytes)?, alignment.max(strictest)))
        })
    }
}
