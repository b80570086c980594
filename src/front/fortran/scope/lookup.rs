//! Finds a name through `use` and host association, or gives it an implicit type.

use bstr::ByteSlice;

use super::imports::Search;
use super::{ScopeId, ScopeKind, Scopes, SymbolId};
use crate::front::fortran::syntax::{Category, Kind, TypeSpec};
use crate::report::{Diagnostic, Rule};
use crate::source::Span;

pub enum Found {
    /// Innermost first. Only a generic name has more than one.
    Symbols(Vec<SymbolId>),
    /// `unknown` lists the modules and include files that were not read and may declare it.
    Nothing { unknown: Vec<String> },
}

impl Found {
    pub fn all(&self) -> &[SymbolId] {
        if let Self::Symbols(symbols) = self { symbols } else { &[] }
    }

    pub fn first(&self) -> Option<SymbolId> {
        self.all().first().copied()
    }
}

impl Scopes {
    pub fn find(&self, scope: ScopeId, name: &str) -> Found {
        let mut search = Search::default();
        for outer in self.outward(scope).filter(|&outer| self[outer].kind != ScopeKind::Type) {
            self.search(outer, name, &mut search);
            if search.hidden || self.is_settled(&search) {
                break;
            }
        }
        if search.symbols.is_empty() {
            Found::Nothing { unknown: Vec::from_iter(search.unknown) }
        } else {
            Found::Symbols(Vec::from_iter(search.symbols))
        }
    }

    /// The interface body or the procedure of that name.
    pub fn interface(&self, scope: ScopeId, name: &str) -> Option<ScopeId> {
        self.find(scope, name).all().iter().find_map(|&symbol| self[symbol].procedure)
    }

    pub fn derived_type(&self, scope: ScopeId, name: &str) -> Option<ScopeId> {
        self.find(scope, name).all().iter().find_map(|&symbol| self[symbol].derived)
    }

    /// A variable or a named constant, which is declared here if implicit typing allows that.
    pub fn resolve(&mut self, scope: ScopeId, name: &str, span: Span) -> Result<SymbolId, Diagnostic> {
        let found = self.find(scope, name);
        let home = found.first().map(|symbol| self[symbol].scope);
        for outer in self.outward(scope).take_while(|&outer| Some(outer) != home).chain(home) {
            self.check_unread(outer, name)?;
        }
        let undeclared = |message: String| Diagnostic::error(Rule::Undeclared, span, message);
        match found {
            Found::Symbols(symbols) => Ok(symbols[0]),
            Found::Nothing { unknown } if !unknown.is_empty() => {
                let message =
                    format!("`{name}` is not declared here, and may come from `{}`, which was not read", unknown[0]);
                let help = "compile that module with pragmalift first and name its folder with -I, or use a local copy";
                Err(Diagnostic::error(Rule::Input, span, message).with_help(help))
            }
            Found::Nothing { .. } if self.implicit_type(scope, name).is_none() => {
                Err(undeclared(format!("`{name}` is not declared"))
                    .with_help("declare it; `implicit none` is in force here"))
            }
            Found::Nothing { .. } => {
                let owner = self.outward(scope).filter(|&outer| self[outer].rules.mentions.contains(name)).last();
                let owner = owner.unwrap_or(self.unit_of(scope));
                if self[owner].kind == ScopeKind::Module {
                    self.forget_imports();
                }
                Ok(self.enter(owner, name, span))
            }
        }
    }

    /// Fails if a statement that could not be read may say something about the name, or about any if it is empty.
    pub fn check_unread(&self, scope: ScopeId, name: &str) -> Result<(), Diagnostic> {
        let names_it = |text: &[u8]| {
            let text = text.to_ascii_lowercase();
            let mut words = text.fields_with(|letter| !letter.is_alphanumeric() && letter != '_');
            name.is_empty() || text.starts_with(b"implicit") || words.any(|word| word == name.as_bytes())
        };
        match self[scope].rules.unread.iter().find(|node| names_it(&node.sentence.text)).map(|node| &node.kind) {
            Some(Kind::Invalid(error)) => Err((**error).clone()),
            _ => Ok(()),
        }
    }

    pub fn implicit_type(&self, scope: ScopeId, name: &str) -> Option<TypeSpec> {
        let letter = name.bytes().next()?;
        for outer in self.outward(scope) {
            if let Some(rule) = self[outer].rules.implicit.get(&letter) {
                return rule.clone();
            }
            if self[outer].kind == ScopeKind::InterfaceBody {
                break;
            }
        }
        Some(TypeSpec::Intrinsic(
            if (b'i'..=b'n').contains(&letter) { Category::Integer } else { Category::Real },
            None,
        ))
    }

    /// The members of a common block that is declared here or in a module that is used here.
    pub fn common(&self, scope: ScopeId, block: &str) -> Option<&[SymbolId]> {
        let used = |outer: ScopeId| self[outer].rules.imports.modules();
        let mut visible = self.outward(scope).flat_map(|outer| std::iter::once(outer).chain(used(outer)));
        visible.find_map(|holder| self[holder].commons.get(block)).map(Vec::as_slice)
    }

    /// Whether any type has a bound procedure of this name.
    pub fn is_binding(&self, name: &str) -> bool {
        self.bindings.contains(name)
    }

    /// The type that a derived type extends.
    pub fn base_type(&self, derived: ScopeId) -> Option<ScopeId> {
        let Kind::Type(_, attributes) = &self[derived].node.kind else { return None };
        // A base type comes first, so no chain of them is a circle.
        self.derived_type(derived, attributes.named.as_ref()?).filter(|&base| base < derived)
    }
}
