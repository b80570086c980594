//! Types from specifiers and declarators.

use super::{Context, Lowering};
use crate::front::c::symbols::{Path, ScopeKind, SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Expr, ExprKind, Type};
use crate::source::c::Token;
use crate::spelling::listed;

/// How many typedefs of system headers in a row are followed.
const LONGEST_SYSTEM_CHAIN: usize = 12;

pub(super) fn pointer_to(ty: Type) -> Type {
    Type::Pointer(Box::new(ty))
}

/// The arithmetic type, or `void`, that keywords name.
pub(super) fn fundamental(words: &[&str]) -> Option<Type> {
    let has = |word| words.contains(&word);
    let signed = !has("unsigned");
    let bits = match () {
        () if has("void") => return Some(Type::Void),
        () if has("bool") || has("_Bool") => return Some(Type::Bool),
        () if has("float") => return Some(Type::Float { bits: 32 }),
        () if has("double") => return Some(Type::Float { bits: if has("long") { 128 } else { 64 } }),
        () if has("__float128") || has("_Float128") || has("_Float64x") => return Some(Type::Float { bits: 128 }),
        () if has("char") => 8,
        () if has("short") || has("char16_t") => 16,
        () if has("long") => 64,
        () if has("__int128") => 128,
        () if has("int") || has("signed") || has("unsigned") || has("wchar_t") || has("char32_t") => 32,
        () => return None,
    };
    let spelling = words.iter().filter(|word| !listed("const volatile _Complex __complex__", word));
    let spelling = spelling.copied().collect::<Vec<_>>().join(" ");
    Some(if spelling == "int" { Type::INT } else { Type::named(spelling, Type::Integer { bits, signed }) })
}

fn words(tokens: &[Token]) -> Vec<&str> {
    tokens.iter().map(|token| token.text.as_str()).collect()
}

/// What an array is passed as.
pub(super) fn decayed(ty: Type) -> Type {
    match ty.plain() {
        Type::Array { element, .. } if !ty.is_reference() => {
            let is_newly_const = ty.is_const() && !element.is_const();
            pointer_to(if is_newly_const { Type::Const(element.clone()) } else { (**element).clone() })
        }
        _ => ty,
    }
}

impl<'t> Lowering<'t> {
    /// The type of a variable, the type that a name stands for, or a function's result.
    pub fn symbol_type(&mut self, id: SymbolId<'t>) -> Type {
        if let Some(known) = self.types.get(&id) {
            return known.clone();
        }
        let symbol = &self.symbols[id];
        let specifier = symbol.declaration.field(Field::Type);
        if symbol.kind == SymbolKind::Alias && specifier.is_some_and(|ty| ty.kind().is_class()) {
            // The class may use this name for itself, and is described only once that is done.
            return self.find_type(id);
        }
        // A type that is met again on the way is a class that holds a pointer to itself.
        let provisional =
            if symbol.kind == SymbolKind::Class { self.class_name(id, Type::Class) } else { Type::Unknown };
        self.types.insert(id, provisional);
        let moved_to = self.context.moved_to.filter(|_| self.symbols.is_local(id));
        let ty = self.within(Context { moved_to, ..Context::default() }, |lowering| lowering.find_type(id));
        self.types.insert(id, ty.clone());
        ty
    }

    fn find_type(&mut self, id: SymbolId<'t>) -> Type {
        let symbol = &self.symbols[id];
        match symbol.kind {
            SymbolKind::Class => self.class_type(id),
            SymbolKind::Enum => self.enum_type(id),
            SymbolKind::Enumerator => match self.symbols.declared_by(self.enum_of(id)) {
                Some(owner) if !self.is_c() && !self.symbols[owner].name.is_empty() => self.symbol_type(owner),
                // To a template it is of its enumeration's type, and no plain `int`.
                _ => Type::named("int", Type::INT),
            },
            SymbolKind::Namespace => Type::Unknown,
            SymbolKind::TypeParameter => Type::named(&symbol.name, Type::Unknown),
            SymbolKind::Alias if symbol.declaration.kind() == Kind::AliasDeclaration => {
                symbol.declaration.field(Field::Type).map_or(Type::Unknown, |ty| self.described_type(ty))
            }
            SymbolKind::Variable => self.variable_type(id),
            _ => self.declared_type(symbol.declaration, symbol.declarator),
        }
    }

    fn variable_type(&mut self, id: SymbolId<'t>) -> Type {
        let symbol = &self.symbols[id];
        let specifier = symbol.declaration.field(Field::Type);
        if specifier.is_none_or(|ty| ty.kind() == Kind::PlaceholderTypeSpecifier || ty.word() == "__auto_type") {
            return self.deduced_type(id);
        }
        let ty = self.declared_type(symbol.declaration, symbol.declarator);
        let ty =
            if symbol.declaration.specifies("constexpr") && !ty.is_const() { Type::Const(Box::new(ty)) } else { ty };
        match (ty.plain(), symbol.initialiser()) {
            _ if symbol.declaration.kind().is_parameter() => decayed(ty),
            (Type::Array { element, length: None }, Some(initialiser)) => {
                let length =
                    self.initialised_length(initialiser, element).map(|length| Box::new(Expr::integer(length)));
                Type::Array { element: element.clone(), length }
            }
            _ => ty,
        }
    }

    pub(super) fn unspellable_type(&mut self, spelling: String, meaning: Type) -> Type {
        self.unspellable.insert(spelling.clone());
        Type::named(spelling, meaning)
    }

    /// The type in a cast, a `sizeof` or an alias.
    pub(super) fn described_type(&mut self, descriptor: Node<'t>) -> Type {
        self.declared_type(descriptor, descriptor.field(Field::Declarator))
    }

    pub(super) fn declared_type(&mut self, declaration: Node<'t>, declarator: Option<Node<'t>>) -> Type {
        let mut ty = self.specified_type(declaration);
        let own_parameters = declarator.and_then(Node::parameter_list);
        for part in declarator.into_iter().flat_map(Node::declarator_chain) {
            use Kind::*;
            ty = match part.kind() {
                PointerDeclarator | AbstractPointerDeclarator => qualified(self.pointer(ty, part), part),
                ReferenceDeclarator | AbstractReferenceDeclarator => Type::Reference(Box::new(ty)),
                ArrayDeclarator | AbstractArrayDeclarator => {
                    let length = part.field(Field::Size).map(|size| Box::new(self.array_length(size)));
                    Type::Array { element: Box::new(ty), length }
                }
                FunctionDeclarator if part.field(Field::Parameters) == own_parameters => {
                    let trailing = part.children().last().and_then(|last| last.child(TypeDescriptor));
                    trailing.map_or(ty, |result| self.described_type(result))
                }
                // Device code may carry a pointer to a function, but never calls through one.
                FunctionDeclarator | AbstractFunctionDeclarator if self.is_c() => Type::Void,
                FunctionDeclarator | AbstractFunctionDeclarator => self.unspellable_type("auto".to_owned(), Type::Void),
                _ => ty,
            };
        }
        ty
    }

    /// The outermost `__restrict__` is no part of a variable's type.
    fn pointer(&self, target: Type, declarator: Node<'t>) -> Type {
        let after_star = self.program.tree.tokens.iter().skip(declarator.range().start + 1);
        let is_restricted =
            after_star.take_while(|token| token.is_name()).any(|token| listed("__restrict __restrict__", &token.text));
        let is_within = || {
            declarator.declarator_chain().skip(1).any(|part| {
                use Kind::*;
                matches!(
                    part.kind(),
                    PointerDeclarator | AbstractPointerDeclarator | ArrayDeclarator | AbstractArrayDeclarator
                )
            })
        };
        let pointer = pointer_to(target);
        if is_restricted && !self.is_c() && is_within() { Type::Restrict(Box::new(pointer)) } else { pointer }
    }

    fn array_length(&mut self, size: Node<'t>) -> Expr {
        let mut length = self.evaluate(size);
        let is_one_call = size.tokens().iter().all(|token| token.expanded && token.span == size.span());
        let is_global = |id: SymbolId<'t>| self.symbols[id].scope == self.symbols.root;
        let keeps_name = is_one_call || size.tokens().len() == 1 && self.symbols.resolve(size).is_some_and(is_global);
        match (self.constant_value(&length), &length.kind) {
            (Some(_), ExprKind::Integer { .. }) if keeps_name && self.keeps_text(size) => return length,
            (Some(value), _) => return Expr::integer(value),
            (None, _) => super::expr::forget_text(&mut length),
        }
        let varies = self.is_c() || length.any(&|part| part.as_variable().is_some());
        let text = if size.tokens().len() == 1 { size.text() } else { format!("({})", size.text()) };
        if varies { length } else { Expr::new(ExprKind::Literal(text), length.ty) }
    }

    fn specified_type(&mut self, declaration: Node<'t>) -> Type {
        let Some(specifier) = declaration.field(Field::Type) else { return Type::Unknown };
        let mut ty = self.named_type(specifier);
        if declaration.specifies("_Complex") || declaration.specifies("__complex__") {
            ty = Type::Complex { bits: if let Type::Float { bits } = ty.plain() { *bits } else { 64 } };
        }
        let is_sized = specifier.kind() == Kind::SizedTypeSpecifier;
        qualified(if is_sized { qualified(ty, specifier) } else { ty }, declaration)
    }

    /// The type that a specifier, or a name in an expression, stands for.
    pub(super) fn named_type(&mut self, specifier: Node<'t>) -> Type {
        let tokens = specifier.tokens();
        if super::type_queries::is_type_query(specifier) {
            return self.queried_type(specifier);
        }
        let symbol =
            if specifier.kind().is_tagged() { self.symbols.tag_of(specifier) } else { self.symbols.resolve(specifier) };
        let is_keywords = tokens.iter().all(Token::is_name) && !specifier.kind().is_tagged();
        let spelling = specifier.text();
        let meaning = match symbol.filter(|&id| self.symbols[id].kind.is_type()) {
            // A prelude brings back the name by which a region knows a nested type.
            Some(id)
                if !self.is_c()
                    && self.symbols[id].kind.is_tag()
                    && self.symbols.scope_kind(id) == ScopeKind::Class
                    && !specifier.kind().is_tagged() =>
            {
                self.symbol_type(id)
            }
            Some(id) if !Path::new(tokens).has_arguments || specifier.kind().is_tagged() => {
                return self.type_named_by(id);
            }
            Some(id) if self.symbols[id].kind == SymbolKind::Class => {
                self.classes.insert(spelling.clone(), id);
                Type::Class
            }
            Some(_) => Type::Unknown,
            None if is_keywords && let Some(ty) = fundamental(&words(tokens)) => return ty,
            None => self.foreign_type(specifier),
        };
        if self.is_c() || self.is_spellable(specifier) {
            Type::named(spelling, meaning)
        } else {
            self.unspellable_type(spelling, meaning)
        }
    }

    fn type_named_by(&mut self, id: SymbolId<'t>) -> Type {
        let meaning = self.symbol_type(id);
        match self.symbols[id].kind {
            SymbolKind::Alias if meaning.is_variably_modified() => meaning,
            SymbolKind::Alias if self.is_c() => Type::named(self.device_name(id), meaning),
            SymbolKind::Alias if self.symbols.scope_kind(id) == ScopeKind::Namespace => {
                Type::named(self.symbols.qualified_name(id), meaning)
            }
            _ => meaning,
        }
    }

    /// What is known of a type that none of the user's files declares.
    fn foreign_type(&self, specifier: Node<'t>) -> Type {
        let path = Path::new(specifier.tokens());
        match specifier.kind() {
            Kind::EnumSpecifier => Type::INT,
            kind if kind.is_class() => Type::Class,
            Kind::PlaceholderTypeSpecifier => Type::Unknown,
            _ if !path.may_be_standard() => Type::Unknown,
            _ if path.has_arguments => {
                if path.name.ends_with("_t") {
                    Type::Unknown
                } else {
                    Type::Class
                }
            }
            _ => self.system_type(&path.name, LONGEST_SYSTEM_CHAIN),
        }
    }

    fn system_type(&self, name: &str, steps: usize) -> Type {
        let Some(tokens) = self.program.view.system.typedef(name).filter(|_| steps > 0) else { return Type::Unknown };
        let words = words(&tokens);
        match words[..] {
            [.., "*"] => pointer_to(Type::Void),
            ["enum", ..] => Type::Integer { bits: 32, signed: false },
            ["struct" | "union", ..] | [.., ">"] => Type::Class,
            _ if words.contains(&"_Complex") => Type::Complex { bits: if words.contains(&"float") { 32 } else { 64 } },
            _ => match (fundamental(&words), words.last()) {
                (Some(ty), _) => ty.plain().clone(),
                (None, last) => last.map_or(Type::Unknown, |last| self.system_type(last, steps - 1)),
            },
        }
    }

    /// Whether the C++ type's text means the same at namespace scope, above the function that uses it.
    fn is_spellable(&self, specifier: Node<'t>) -> bool {
        let symbols = self.symbols;
        let mut around = symbols.outwards(symbols.scope_at(specifier.position())).map(|scope| &symbols[scope]);
        let sees_more = around.any(|scope| match scope.kind {
            ScopeKind::Block => !scope.usings.is_empty(),
            ScopeKind::Function => scope.owner.is_some_and(|function| {
                symbols[function]
                    .declarator
                    .and_then(Node::declared_name)
                    .is_some_and(|name| name.kind() == Kind::QualifiedIdentifier)
            }),
            _ => false,
        });
        let is_far = |id: SymbolId<'t>| match symbols.scope_kind(id) {
            ScopeKind::Namespace => {
                symbols[id].scope != symbols.root && (sees_more || symbols.function_at(specifier.position()).is_none())
            }
            ScopeKind::Template => false,
            _ => true,
        };
        let mut names = specifier.tokens().iter().filter(|token| token.is_name());
        specifier.kind() != Kind::PlaceholderTypeSpecifier
            && !names.any(|name| symbols.lookup(&name.text, specifier.position()).is_some_and(is_far))
            && !(sees_more && !Path::new(specifier.tokens()).is_qualified() && specifier.tokens().len() > 1)
    }

    /// Whether the type cannot be spelt where kernels stand.
    pub(super) fn is_deduced(&self, ty: &Type) -> bool {
        match ty {
            Type::Unknown | Type::Class | Type::Closure => !self.is_c(),
            Type::Named { spelling, .. } => self.unspellable.contains(spelling),
            Type::Const(inner)
            | Type::Volatile(inner)
            | Type::Restrict(inner)
            | Type::Pointer(inner)
            | Type::Reference(inner) => self.is_deduced(inner),
            Type::Array { element, .. } => self.is_deduced(element),
            _ => false,
        }
    }
}

/// Adds the qualifiers among the node's children.
fn qualified(ty: Type, node: Node) -> Type {
    node.children().filter(|child| child.kind() == Kind::TypeQualifier).fold(ty, |ty, qualifier| {
        match qualifier.word() {
            "const" | "__const" if !ty.is_const() => Type::Const(Box::new(ty)),
            "volatile" | "__volatile__" => Type::Volatile(Box::new(ty)),
            _ => ty,
        }
    })
}
