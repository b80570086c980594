//! Every declaration in the user's files, and name lookup at any token.

mod collect;
mod lookup;
mod path;
mod repair;

use std::collections::HashMap;
use std::ops::Index;

use la_arena::{Arena, Idx};

pub use self::path::Path;
use super::syntax::{Field, Kind, Node};
use crate::source::Language;

pub type SymbolId<'t> = Idx<Symbol<'t>>;
pub type ScopeId<'t> = Idx<Scope<'t>>;

/// The name under which a class's scope lists its constructors.
pub const CONSTRUCTOR: &str = "(constructor)";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// Parameters and data members too.
    Variable,
    Function,
    /// A `typedef` or a `using` alias.
    Alias,
    /// A `struct`, `class` or `union`.
    Class,
    Enum,
    Enumerator,
    Namespace,
    TypeParameter,
    ValueParameter,
}

impl SymbolKind {
    pub fn is_tag(self) -> bool {
        matches!(self, Self::Class | Self::Enum)
    }

    pub fn is_type(self) -> bool {
        self.is_tag() || matches!(self, Self::Alias | Self::TypeParameter)
    }

    pub fn is_value(self) -> bool {
        matches!(self, Self::Variable | Self::Enumerator | Self::ValueParameter)
    }
}

/// One declaration of a name.
pub struct Symbol<'t> {
    /// Empty for a type without a tag.
    pub name: String,
    pub kind: SymbolKind,
    /// Never a template's scope, except for a template parameter.
    pub scope: ScopeId<'t>,
    /// The token of its name.
    pub position: usize,
    /// The whole declaration or definition, a class's or an enumeration's specifier, or an enumerator.
    pub declaration: Node<'t>,
    /// With any initial value.
    pub declarator: Option<Node<'t>>,
    pub members: Option<ScopeId<'t>>,
}

impl<'t> Symbol<'t> {
    /// What follows `=`, or the parentheses or braces that construct it.
    pub fn initialiser(&self) -> Option<Node<'t>> {
        match self.declaration.kind() {
            Kind::Enumerator => self.declaration.field(Field::Value),
            Kind::LambdaCaptureInitializer => self.declaration.field(Field::Right),
            Kind::FieldDeclaration => {
                let mut after = self.declaration.children().skip_while(|&child| Some(child) != self.declarator);
                after.nth(1).filter(|next| next.role() == Some(Field::DefaultValue))
            }
            Kind::Declaration => self.declarator?.field(Field::Value).or(self.declaration.field(Field::Value)),
            _ => None,
        }
    }

    pub fn is_template(&self) -> bool {
        self.declaration.parent().is_some_and(|parent| parent.kind() == Kind::TemplateDeclaration)
    }

    pub fn body(&self) -> Option<Node<'t>> {
        self.declaration.field(Field::Body)
    }

    /// A function's parameter declarations; `(void)` has none.
    pub fn parameters(&self) -> Vec<Node<'t>> {
        let list = self.declarator.and_then(Node::parameter_list).into_iter().flat_map(Node::children);
        list.filter(|parameter| parameter.text() != "void" && parameter.text() != "...").collect()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    Namespace,
    Class,
    Template,
    /// The parameters of a function or a lambda.
    Function,
    Block,
}

pub struct Scope<'t> {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId<'t>>,
    pub owner: Option<SymbolId<'t>>,
    pub node: Node<'t>,
    /// In source order.
    pub symbols: Vec<SymbolId<'t>>,
    /// Its `using` declarations and directives.
    pub usings: Vec<Node<'t>>,
    names: HashMap<String, Vec<SymbolId<'t>>>,
    /// Searched after it: base classes, namespaces that it uses, and the class of a member that is defined outside it.
    imports: Vec<ScopeId<'t>>,
}

pub struct Symbols<'t> {
    pub root: ScopeId<'t>,
    language: Language,
    symbols: Arena<Symbol<'t>>,
    scopes: Arena<Scope<'t>>,
    /// The innermost scope of each token.
    scope_at: Vec<ScopeId<'t>>,
    /// By declarator, or by declaration where there is none.
    declared_by: HashMap<Node<'t>, SymbolId<'t>>,
    by_name: HashMap<String, Vec<SymbolId<'t>>>,
}

impl<'t> Symbols<'t> {
    pub fn iter(&self) -> impl Iterator<Item = (SymbolId<'t>, &Symbol<'t>)> {
        self.symbols.iter()
    }

    /// Every declaration of the name, in any scope.
    pub fn named(&self, name: &str) -> &[SymbolId<'t>] {
        self.by_name.get(name).map_or(&[], Vec::as_slice)
    }

    /// What a declarator, an enumerator, or a class's or an enumeration's specifier declares.
    pub fn declared_by(&self, node: Node<'t>) -> Option<SymbolId<'t>> {
        self.declared_by.get(&node).copied()
    }

    pub fn scope_at(&self, position: usize) -> ScopeId<'t> {
        self.scope_at.get(position).copied().unwrap_or(self.root)
    }

    /// The scope, then those around it.
    pub fn outwards(&self, scope: ScopeId<'t>) -> impl Iterator<Item = ScopeId<'t>> {
        std::iter::successors(Some(scope), |&scope| self[scope].parent)
    }

    /// The innermost named function around a token.
    pub fn function_at(&self, position: usize) -> Option<SymbolId<'t>> {
        let functions = self.outwards(self.scope_at(position)).filter(|&scope| self[scope].kind == ScopeKind::Function);
        functions.into_iter().find_map(|scope| self[scope].owner)
    }

    pub fn scope_kind(&self, symbol: SymbolId<'t>) -> ScopeKind {
        self[self[symbol].scope].kind
    }

    /// Whether a function encloses its declaration.
    pub fn is_local(&self, symbol: SymbolId<'t>) -> bool {
        self.outwards(self[symbol].scope)
            .any(|scope| matches!(self[scope].kind, ScopeKind::Function | ScopeKind::Block))
    }

    /// Whether it is a member that belongs to an object.
    pub fn needs_object(&self, symbol: SymbolId<'t>) -> bool {
        let is_static = |&other: &SymbolId<'t>| self[other].declaration.specifies("static");
        self.scope_kind(symbol) == ScopeKind::Class
            && matches!(self[symbol].kind, SymbolKind::Variable | SymbolKind::Function)
            && !self.redeclarations(symbol).iter().any(is_static)
    }

    /// `outer::inner::name`
    pub fn qualified_name(&self, symbol: SymbolId<'t>) -> String {
        let scopes = self.outwards(self[symbol].scope).take_while(|&scope| self[scope].kind != ScopeKind::Block);
        let owners = scopes.filter_map(|scope| self[scope].owner).filter(|&id| self[id].kind != SymbolKind::Function);
        let mut names: Vec<&str> = std::iter::once(symbol).chain(owners).map(|id| self[id].name.as_str()).collect();
        names.retain(|name| !name.is_empty());
        names.reverse();
        names.join("::")
    }
}

impl<'t> Index<SymbolId<'t>> for Symbols<'t> {
    type Output = Symbol<'t>;

    fn index(&self, id: SymbolId<'t>) -> &Symbol<'t> {
        &self.symbols[id]
    }
}

impl<'t> Index<ScopeId<'t>> for Symbols<'t> {
    type Output = Scope<'t>;

    fn index(&self, id: ScopeId<'t>) -> &Scope<'t> {
        &self.scopes[id]
    }
}
