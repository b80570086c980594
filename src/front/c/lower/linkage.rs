//! The functions whose device code other files define or may call, and the names by which files share globals.

use std::hash::{DefaultHasher, Hash, Hasher};

use super::Lowering;
use crate::front::c::symbols::{ScopeKind, SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::Link;

fn is_unnamed_namespace(node: Node) -> bool {
    node.kind() == Kind::NamespaceDefinition && node.field(Field::Name).is_none()
}

impl<'t> Lowering<'t> {
    /// Takes the functions that device code in other files calls as marked.
    pub(super) fn mark_wanted(&mut self) {
        let wanted = &self.program.others.wanted;
        let functions = self.symbols.iter().filter(|(_, it)| it.kind == SymbolKind::Function && it.body().is_some());
        for (function, _) in functions.filter(|_| !wanted.is_empty()) {
            if !self.is_private(function) && wanted.contains(&self.link_symbol(function)) {
                self.marks.entry(function).or_default();
            }
        }
    }

    /// Whether device code in other files defines a function, or may call it.
    pub(super) fn is_external(&self, function: SymbolId<'t>) -> bool {
        let symbol = &self.symbols[function];
        let is_marked = self.marks.contains_key(&function) || symbol.declaration.specifies("__device__");
        if symbol.body().is_none() {
            return self.is_c() || is_marked && !self.program.has_implied_body(function);
        }
        // Most templates stand in headers, where each caller has its own copy.
        let is_wanted = || self.program.others.wanted.contains(&self.link_symbol(function));
        is_marked && !self.is_private(function) && (!self.is_in_template(function) || is_wanted())
    }

    pub(super) fn link_of(&self, function: SymbolId<'t>) -> Option<Link> {
        self.is_external(function).then(|| self.program.others.link(self.link_symbol(function)))
    }

    /// A variable that is its file's own has that file in its key. Two files may share a name, and one may be compiled
    /// twice with other macros, so the text tells them apart.
    pub(super) fn global_key(&self, variable: SymbolId<'t>) -> String {
        let (symbols, name) = (self.symbols, self.symbols.qualified_name(variable));
        let says =
            |word| symbols.redeclarations(variable).into_iter().any(|it| symbols[it].declaration.specifies(word));
        let is_constant = !self.is_c() && (says("const") || says("constexpr")) && !says("extern");
        let is_own = symbols.scope_kind(variable) == ScopeKind::Namespace && (says("static") || is_constant);
        if !is_own && !symbols[variable].declaration.ancestors().any(is_unnamed_namespace) {
            return name;
        }
        let mut hasher = DefaultHasher::new();
        self.program.tree.tokens.iter().for_each(|token| token.text.hash(&mut hasher));
        format!("{}#{:06x}::{name}", self.program.sources[self.unit.main].name(), hasher.finish() >> 40)
    }

    /// Whether each file that calls the function has a definition of its own.
    fn is_private(&self, function: SymbolId<'t>) -> bool {
        let symbols = self.symbols;
        let is_member = symbols.scope_kind(function) == ScopeKind::Class;
        let says_so = |other: SymbolId<'t>| {
            let declaration = symbols[other].declaration;
            ["inline", "constexpr", "__forceinline__"].iter().any(|word| declaration.specifies(word))
                || !is_member && declaration.specifies("static")
        };
        let is_closed = |outer: Node| is_unnamed_namespace(outer) || outer.kind().is_class();
        self.symbols.declarations_of(function).any(says_so) || symbols[function].declaration.ancestors().any(is_closed)
    }

    fn link_symbol(&self, function: SymbolId<'t>) -> String {
        let has_c_linkage = |it: SymbolId<'t>| {
            let block =
                self.symbols[it].declaration.ancestors().find(|outer| outer.kind() == Kind::LinkageSpecification);
            block.is_some_and(|block| block.tokens().get(1).is_some_and(|language| language.is("\"C\"")))
        };
        let is_free = self.symbols.scope_kind(function) != ScopeKind::Class;
        if self.is_c() || is_free && self.symbols.declarations_of(function).any(has_c_linkage) {
            self.symbols[function].name.clone()
        } else {
            self.symbols.qualified_name(function)
        }
    }
}
