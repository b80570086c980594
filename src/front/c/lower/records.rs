//! Structures, classes and enumerations.

use super::Lowering;
use crate::front::c::symbols::{ScopeKind, SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Namer, Record, Type};

impl<'t> Lowering<'t> {
    pub(super) fn class_type(&mut self, class: SymbolId<'t>) -> Type {
        let symbol = &self.symbols[class];
        let Some(members) = symbol.members.filter(|_| self.is_plain(class)) else {
            return self.class_name(class, Type::Class);
        };
        let fields = self.symbols[members].symbols.iter().filter(|&&member| self.symbols.needs_object(member));
        let fields =
            fields.map(|&field| (self.member_name(&self.symbols[field].name), self.symbol_type(field))).collect();
        let name = self.class_spelling(class, symbol.position);
        let record = self.unit.records.alloc(Record { name, fields });
        self.class_name(class, Type::Record(record))
    }

    /// Whether its data members, in a row, are all there is to it.
    fn is_plain(&self, class: SymbolId<'t>) -> bool {
        let symbol = &self.symbols[class];
        let is_named_field = |member: Node| {
            member.kind() == Kind::FieldDeclaration
                && member.field(Field::Declarator).is_some_and(|declarator| declarator.parameter_list().is_none())
        };
        symbol.declaration.kind() == Kind::StructSpecifier
            && !self.is_in_template(class)
            && symbol.declaration.child(Kind::BaseClassClause).is_none()
            && symbol.body().is_some_and(|body| body.children().all(is_named_field))
    }

    pub(super) fn is_in_template(&self, symbol: SymbolId<'t>) -> bool {
        self.symbols[symbol].declaration.ancestors().any(|outer| outer.kind() == Kind::TemplateDeclaration)
    }

    pub(super) fn member_name(&self, name: &str) -> String {
        if self.is_c() { Namer::legal(name) } else { name.to_owned() }
    }

    /// The class or enumeration under its name.
    pub(super) fn class_name(&mut self, tag: SymbolId<'t>, meaning: Type) -> Type {
        let symbol = &self.symbols[tag];
        let spelling = self.class_spelling(tag, symbol.position);
        self.classes.insert(spelling.clone(), tag);
        let is_named = !symbol.name.is_empty() || self.naming_alias(tag).is_some();
        let stands_alone = is_named && !symbol.is_template() && self.symbols.scope_kind(tag) == ScopeKind::Namespace;
        if self.is_c() || stands_alone {
            Type::named(spelling, meaning)
        } else {
            self.unspellable_type(spelling, meaning)
        }
    }

    /// How code outside the class names it; `position` is in a member, whose template parameters are the class's.
    pub(super) fn class_spelling(&self, tag: SymbolId<'t>, position: usize) -> String {
        let named = self.naming_alias(tag).filter(|_| self.symbols[tag].name.is_empty()).unwrap_or(tag);
        if self.is_c() {
            let name = self.device_name(named);
            let is_hidden = named == tag
                && self.symbols[tag].kind == SymbolKind::Class
                && self.symbols.named(&name).iter().any(|&other| self.is_inner_variable(other));
            return if is_hidden { format!("{} {name}", self.symbols[tag].declaration.word()) } else { name };
        }
        let name = self.symbols.qualified_name(named);
        let mut around = self.symbols.outwards(self.symbols.scope_at(position)).map(|scope| &self.symbols[scope]);
        let template = around.by_ref().filter(|scope| scope.kind == ScopeKind::Template).last();
        match template.filter(|_| self.symbols[tag].is_template()) {
            Some(scope) => {
                let arguments: Vec<_> =
                    scope.symbols.iter().map(|&parameter| self.template_argument(parameter)).collect();
                format!("{name}<{}>", arguments.join(", "))
            }
            None if self.symbols[named].name.is_empty() => format!("unnamed_{}", tag.into_raw()),
            None => name,
        }
    }

    /// The user's class that values of the type belong to.
    pub(super) fn class_of(&self, ty: &Type) -> Option<SymbolId<'t>> {
        match ty {
            Type::Named { spelling, meaning } => self.class_of(meaning).or_else(|| {
                let known =
                    self.types.iter().find(|(id, known)| *known == ty && self.symbols[**id].kind == SymbolKind::Class);
                let is_record = matches!(**meaning, Type::Record(_));
                known.filter(|_| is_record).map(|(id, _)| *id).or(self.classes.get(spelling).copied())
            }),
            Type::Const(inner) | Type::Volatile(inner) | Type::Restrict(inner) | Type::Reference(inner) => {
                self.class_of(inner)
            }
            _ => None,
        }
    }

    /// The type of a member, or of a function's result, as code outside its template may know it.
    pub(super) fn outside_type(&mut self, symbol: SymbolId<'t>) -> Type {
        let ty = self.symbol_type(symbol);
        if self.is_in_template(symbol) { without_dependent_names(ty) } else { ty }
    }

    pub(super) fn enum_type(&mut self, id: SymbolId<'t>) -> Type {
        if self.is_c() {
            return super::types::fundamental(&[self.enum_representation(id)]).unwrap_or_default();
        }
        let base = self.symbols[id].declaration.field(Field::Base);
        let meaning = base.map_or(Type::INT, |base| self.named_type(base).plain().clone());
        self.class_name(id, meaning)
    }

    /// A C enumeration is an integer in device code, since C++ allows no arithmetic on its own.
    pub(super) fn enum_representation(&mut self, id: SymbolId<'t>) -> &'static str {
        let enumerators = self.symbols[id].body().into_iter().flat_map(Node::children);
        let mut symbols = enumerators.filter_map(|enumerator| self.symbols.declared_by(enumerator));
        let is_negative = |enumerator| self.constant(enumerator).and_then(|value| value.as_integer()) < Some(0);
        if symbols.any(is_negative) { "int" } else { "unsigned" }
    }

    /// The specifier that lists an enumerator.
    pub(super) fn enum_of(&self, enumerator: SymbolId<'t>) -> Node<'t> {
        let declaration = self.symbols[enumerator].declaration;
        declaration.ancestors().find(|outer| outer.kind() == Kind::EnumSpecifier).unwrap_or(declaration)
    }

    /// Whether values of the type hold, or point to, floating-point numbers wider than a GPU's.
    pub(super) fn holds_long_double(&self, ty: &Type) -> bool {
        match ty.plain() {
            Type::Float { bits } | Type::Complex { bits } => *bits > 64,
            Type::Pointer(element) | Type::Array { element, .. } => self.holds_long_double(element),
            Type::Record(id) => {
                self.unit.records[*id].fields.iter().any(|(_, ty)| !ty.is_pointer() && self.holds_long_double(ty))
            }
            _ => false,
        }
    }
}

pub(super) fn without_dependent_names(ty: Type) -> Type {
    let inner = |ty: Box<Type>| Box::new(without_dependent_names(*ty));
    match ty {
        Type::Named { meaning, .. } if *meaning.plain() == Type::Unknown => Type::Unknown,
        Type::Const(ty) => Type::Const(inner(ty)),
        Type::Volatile(ty) => Type::Volatile(inner(ty)),
        Type::Restrict(ty) => Type::Restrict(inner(ty)),
        Type::Pointer(ty) => Type::Pointer(inner(ty)),
        Type::Reference(ty) => Type::Reference(inner(ty)),
        Type::Array { element, length } => Type::Array { element: inner(element), length },
        other => other,
    }
}
