//! What each name means, in a file and in the modules that it uses.

mod builtin;
mod declare;
mod imports;
mod lookup;
mod specification;

use std::collections::{HashMap, HashSet};
use std::ops::Index;
use std::rc::Rc;

use indexmap::IndexMap;
use la_arena::{Arena, Idx};

use imports::Imports;
pub use lookup::Found;

use super::syntax::{Attribute, Heading, Node, Term, TypeSpec};
use crate::source::{FortranOptions, Span};

pub type ScopeId = Idx<Scope>;
pub type SymbolId = Idx<Symbol>;

/// The kinds of `real` and of `integer` where none is given.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Defaults {
    pub real_8: bool,
    pub integer_8: bool,
}

impl Defaults {
    pub fn new(options: &FortranOptions) -> Self {
        Self { real_8: options.default_real_8, integer_8: options.default_integer_8 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    File,
    /// Also a submodule.
    Module,
    Program,
    Procedure,
    StatementFunction,
    InterfaceBody,
    /// `block`, `associate`, or a branch of `select type`.
    Construct,
    /// Its symbols are components and bound procedures.
    Type,
}

#[derive(Debug)]
pub struct Scope {
    pub kind: ScopeKind,
    pub parent: Option<ScopeId>,
    pub node: Rc<Node>,
    /// The name alone, for anything but a procedure.
    pub heading: Heading,
    /// It comes from a summary, so another file holds its host code.
    pub foreign: bool,
    pub defaults: Defaults,
    pub symbols: IndexMap<String, SymbolId>,
    pub commons: IndexMap<String, Vec<SymbolId>>,
    rules: Rules,
}

/// What a scope's statements say about names in general.
#[derive(Debug, Default)]
struct Rules {
    imports: Imports,
    /// By first letter; `None` under `implicit none`.
    implicit: HashMap<u8, Option<TypeSpec>>,
    private_by_default: bool,
    saves_all: bool,
    /// Whether each name that is stated to be one or the other is public.
    public: HashMap<String, bool>,
    /// The names in its executable statements, which belong to it and not to the procedures in it.
    mentions: HashSet<String>,
    /// Statements that could not be read, and so may declare anything that they name.
    unread: Vec<Rc<Node>>,
}

/// One name can be a generic interface and also a type or a procedure.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub name: String,
    pub span: Span,
    pub scope: ScopeId,
    pub ty: Option<TypeSpec>,
    pub attributes: Vec<Attribute>,
    pub dimensions: Vec<Term>,
    /// Also the procedure that a binding stands for.
    pub initial: Option<Term>,
    /// What an associate name stands for.
    pub selector: Option<Term>,
    pub common: Option<String>,
    pub binding: Option<Option<String>>,
    pub equivalenced: bool,
    /// The Cray pointer that holds its address.
    pub address: Option<SymbolId>,
    /// For a Cray pointer, the variables whose address it holds.
    pub pointees: Vec<SymbolId>,
    /// The dummy argument that a bound procedure takes its object through, if not the first.
    pub passed: Option<String>,
    pub procedure: Option<ScopeId>,
    pub derived: Option<ScopeId>,
    pub specifics: Vec<String>,
}

impl Symbol {
    fn new(name: &str, span: Span, scope: ScopeId) -> Self {
        Self {
            name: name.to_owned(),
            span,
            scope,
            ty: None,
            attributes: Vec::new(),
            dimensions: Vec::new(),
            initial: None,
            selector: None,
            common: None,
            binding: None,
            equivalenced: false,
            address: None,
            pointees: Vec::new(),
            passed: None,
            procedure: None,
            derived: None,
            specifics: Vec::new(),
        }
    }

    pub fn has(&self, attribute: Attribute) -> bool {
        self.attributes.contains(&attribute)
    }

    /// Whether it is an allocatable or a pointer.
    pub fn is_indirect(&self) -> bool {
        self.has(Attribute::Allocatable) || self.has(Attribute::Pointer)
    }

    pub fn is_callable(&self) -> bool {
        self.procedure.is_some()
            || self.derived.is_some()
            || !self.specifics.is_empty()
            || self.has(Attribute::External)
            || matches!(self.ty, Some(TypeSpec::Procedure))
    }
}

#[derive(Debug, Default)]
pub struct Scopes {
    scopes: Arena<Scope>,
    symbols: Arena<Symbol>,
    /// `None` for a module that has no summary.
    modules: HashMap<String, Option<ScopeId>>,
    /// Procedures that other files can call by name.
    pub externals: HashMap<String, ScopeId>,
    opened_by: HashMap<*const Node, ScopeId>,
    bindings: HashSet<String>,
    /// The names that any module declares or lists in a `use`, so that a search for another can stop at once.
    offered: HashSet<String>,
}

impl Scopes {
    pub fn iter(&self) -> impl Iterator<Item = (ScopeId, &Scope)> {
        self.scopes.iter()
    }

    pub fn opened_by(&self, node: &Node) -> Option<ScopeId> {
        self.opened_by.get(&std::ptr::from_ref(node)).copied()
    }

    /// The scope, then each one around it.
    pub fn outward(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        std::iter::successors(Some(scope), |&inner| self[inner].parent)
    }

    /// The procedure or program unit that holds a construct.
    pub fn unit_of(&self, scope: ScopeId) -> ScopeId {
        self.outward(scope).find(|&outer| self[outer].kind != ScopeKind::Construct).unwrap_or(scope)
    }

    pub fn is_dummy(&self, symbol: SymbolId) -> bool {
        self[self[symbol].scope].heading.dummies.contains(&self[symbol].name)
    }

    pub fn is_result(&self, symbol: SymbolId) -> bool {
        self[self[symbol].scope].heading.result.as_ref() == Some(&self[symbol].name)
    }

    pub fn is_saved(&self, symbol: SymbolId) -> bool {
        self[symbol].has(Attribute::Save) || self[self[symbol].scope].rules.saves_all && !self.is_result(symbol)
    }

    /// Whether it lives in a module or a common block.
    pub fn is_global(&self, symbol: SymbolId) -> bool {
        self[symbol].common.is_some() || self[self[symbol].scope].kind == ScopeKind::Module
    }

    /// The scope's own symbol of that name, made if need be.
    fn enter(&mut self, scope: ScopeId, name: &str, span: Span) -> SymbolId {
        if self[scope].kind == ScopeKind::Module {
            self.offered.insert(name.to_owned());
        }
        *self.scopes[scope]
            .symbols
            .entry(name.to_owned())
            .or_insert_with(|| self.symbols.alloc(Symbol::new(name, span, scope)))
    }

    fn symbol_mut(&mut self, scope: ScopeId, name: &str, span: Span) -> &mut Symbol {
        let symbol = self.enter(scope, name, span);
        &mut self.symbols[symbol]
    }

    fn rules_mut(&mut self, scope: ScopeId) -> &mut Rules {
        &mut self.scopes[scope].rules
    }
}

impl Index<ScopeId> for Scopes {
    type Output = Scope;

    fn index(&self, id: ScopeId) -> &Scope {
        &self.scopes[id]
    }
}

impl Index<SymbolId> for Scopes {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.symbols[id]
    }
}
