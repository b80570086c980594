//! Finds what a name means.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Path, ScopeId, ScopeKind, SymbolId, SymbolKind, Symbols};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::source::Language;

/// How many aliases in a row are followed to a class.
const LONGEST_ALIAS_CHAIN: usize = 16;

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Ordinary,
    /// After `struct`, `union` or `enum`.
    Tag,
    /// Before `::`.
    Qualifier,
}

impl<'t> Symbols<'t> {
    /// What a name node means; `None` where no file of the user's declares it.
    pub fn resolve(&self, name: Node<'t>) -> Option<SymbolId<'t>> {
        let is_tag = name.role() == Some(Field::Name) && name.parent().is_some_and(|parent| parent.kind().is_tagged());
        self.search(&Path::new(name.tokens()), name.position(), if is_tag { Wanted::Tag } else { Wanted::Ordinary })
    }

    pub fn find(&self, path: &Path, position: usize) -> Option<SymbolId<'t>> {
        self.search(path, position, Wanted::Ordinary)
    }

    pub fn lookup(&self, name: &str, position: usize) -> Option<SymbolId<'t>> {
        self.unqualified(name, position, Wanted::Ordinary)
    }

    /// A member of a class, or of one of its bases.
    pub fn member(&self, class: SymbolId<'t>, name: &str) -> Option<SymbolId<'t>> {
        self.in_scope(self.members_of(class)?, name, usize::MAX, Wanted::Ordinary, &mut HashSet::new())
    }

    fn search(&self, path: &Path, position: usize, wanted: Wanted) -> Option<SymbolId<'t>> {
        if !path.is_qualified() {
            return self.unqualified(&path.name, position, wanted);
        }
        self.in_scope(self.qualifying_scope(path, position)?, &path.name, usize::MAX, wanted, &mut HashSet::new())
    }

    /// The scope that a path's qualifiers name.
    pub(super) fn qualifying_scope(&self, path: &Path, position: usize) -> Option<ScopeId<'t>> {
        let mut scope = path.is_absolute.then_some(self.root);
        for name in &path.qualifiers {
            let found = match scope {
                Some(scope) => self.in_scope(scope, name, usize::MAX, Wanted::Qualifier, &mut HashSet::new()),
                None => self.unqualified(name, position, Wanted::Qualifier),
            };
            scope = Some(self.members_of(found?)?);
        }
        scope
    }

    fn unqualified(&self, name: &str, position: usize, wanted: Wanted) -> Option<SymbolId<'t>> {
        self.by_name.get(name)?;
        let searched = &mut HashSet::new();
        self.outwards(self.scope_at(position)).find_map(|scope| self.in_scope(scope, name, position, wanted, searched))
    }

    fn in_scope(
        &self,
        id: ScopeId<'t>,
        name: &str,
        position: usize,
        wanted: Wanted,
        searched: &mut HashSet<ScopeId<'t>>,
    ) -> Option<SymbolId<'t>> {
        let scope = &self[id];
        let is_c = self.language == Language::C;
        // C's members are not in scope even in their own structure.
        if is_c && scope.kind == ScopeKind::Class && position != usize::MAX {
            return None;
        }
        let fits = |&&symbol: &&SymbolId<'t>| {
            let kind = self[symbol].kind;
            (scope.kind == ScopeKind::Class || self[symbol].position <= position)
                && match wanted {
                    Wanted::Ordinary => !(is_c && kind.is_tag()),
                    Wanted::Tag => kind.is_tag(),
                    Wanted::Qualifier => kind.is_type() || kind == SymbolKind::Namespace,
                }
        };
        if let Some(&found) = scope.names.get(name).and_then(|symbols| symbols.iter().rfind(fits)) {
            return Some(self.definition(found));
        }
        let mut imports = scope.imports.iter();
        imports.find_map(|&import| {
            searched.insert(import).then(|| self.in_scope(import, name, position, wanted, searched))?
        })
    }

    /// The declarations in the symbol's scope that have its name and kind. For a function they are its overloads.
    pub fn redeclarations(&self, symbol: SymbolId<'t>) -> Vec<SymbolId<'t>> {
        let declared = &self[symbol];
        let others = self[declared.scope].names.get(&declared.name).into_iter().flatten().copied();
        let same: Vec<_> = others.filter(|&other| self[other].kind == declared.kind).collect();
        if same.contains(&symbol) { same } else { vec![symbol] }
    }

    /// The one declaration that stands for all the declarations of a variable, a type or a C function.
    pub fn definition(&self, symbol: SymbolId<'t>) -> SymbolId<'t> {
        let defines = |&other: &SymbolId<'t>| match self[other].kind {
            SymbolKind::Variable => !self[other].declaration.specifies("extern"),
            SymbolKind::Class | SymbolKind::Enum | SymbolKind::Function => self[other].body().is_some(),
            _ => true,
        };
        if self[symbol].kind == SymbolKind::Function && self.language != Language::C {
            return symbol;
        }
        let all = self.redeclarations(symbol);
        all.iter().copied().find(defines).or(all.first().copied()).unwrap_or(symbol)
    }

    /// Each function with the symbol's name once, by its definition where there is one.
    pub fn overloads(&self, symbol: SymbolId<'t>) -> Vec<SymbolId<'t>> {
        self.redeclarations(symbol).into_iter().map(|overload| self.function_definition(overload)).unique().collect()
    }

    /// The definition of the function that `symbol` declares, or else its first declaration.
    pub fn function_definition(&self, symbol: SymbolId<'t>) -> SymbolId<'t> {
        if self.language == Language::C || self[symbol].body().is_some() {
            return self.definition(symbol);
        }
        let mut alike = self.redeclarations(symbol);
        alike.retain(|&other| self[other].parameters().len() == self[symbol].parameters().len());
        let types = |id: SymbolId<'t>| self[id].parameters().into_iter().map(parameter_type).collect_vec();
        let exact = alike.iter().copied().filter(|&other| types(other) == types(symbol)).collect_vec();
        let is_defined = |other: &SymbolId<'t>| self[*other].body().is_some();
        // One prototype and one definition are taken for the same function however they spell its types.
        let only = alike.iter().copied().find(is_defined).filter(|_| alike.len() == 2);
        exact.iter().copied().find(is_defined).or(only).or(exact.first().copied()).unwrap_or(symbol)
    }

    /// The prototypes of a function, with itself.
    pub fn declarations_of(&self, function: SymbolId<'t>) -> impl Iterator<Item = SymbolId<'t>> {
        self.redeclarations(function).into_iter().filter(move |&it| self.function_definition(it) == function)
    }

    /// The scope of a namespace, a class or an enumeration, through any aliases.
    pub fn members_of(&self, symbol: SymbolId<'t>) -> Option<ScopeId<'t>> {
        let aliased = |&alias: &SymbolId<'t>| {
            let declaration = Some(self[alias].declaration).filter(|_| self[alias].kind == SymbolKind::Alias)?;
            let ty = declaration.field(Field::Type)?;
            let ty = if ty.kind() == Kind::TypeDescriptor { ty.field(Field::Type)? } else { ty };
            // Following qualified names could lead back here without end.
            self.tag_of(ty).or_else(|| {
                Some(Path::new(ty.tokens()))
                    .filter(|path| !path.is_qualified())
                    .and_then(|path| self.find(&path, ty.position()))
            })
        };
        let mut chain = std::iter::successors(Some(symbol), aliased).take(LONGEST_ALIAS_CHAIN);
        chain.find_map(|id| self[self.definition(id)].members)
    }

    /// The type that a `struct`, `union`, `class` or `enum` specifier defines or names.
    pub fn tag_of(&self, specifier: Node<'t>) -> Option<SymbolId<'t>> {
        let named = || self.resolve(specifier.field(Field::Name)?);
        specifier
            .kind()
            .is_tagged()
            .then(|| self.declared_by(specifier).map(|id| self.definition(id)).or_else(named))?
    }
}

/// A parameter's tokens without its name and default value.
fn parameter_type(parameter: Node<'_>) -> Vec<&str> {
    let name = parameter.field(Field::Declarator).and_then(Node::declared_name).map(Node::word);
    let words = parameter.tokens().iter().map(|token| token.text.as_str()).take_while(|&word| word != "=");
    words.filter(|&word| Some(word) != name && word != "const").collect()
}
