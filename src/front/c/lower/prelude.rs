//! The names of a function or a class that a region needs again in its kernel, which stands outside them.

use std::collections::BTreeMap;

use super::Lowering;
use crate::front::c::symbols::{Path, ScopeKind, SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Stmt, StmtKind};

/// Whether only a constant can stand where the name does.
fn needs_constant(name: Node) -> bool {
    let mut path = std::iter::once(name).chain(name.ancestors());
    path.any(|node| match (node.kind(), node.role(), node.parent().map(Node::kind)) {
        (Kind::TemplateArgumentList | Kind::Enumerator | Kind::StaticAssertDeclaration, ..) => true,
        (_, Some(Field::Size), _) | (_, Some(Field::Value), Some(Kind::CaseStatement)) => true,
        (Kind::Declaration, ..) => node.specifies("constexpr"),
        _ => false,
    })
}

impl<'t> Lowering<'t> {
    pub(super) fn prelude(&mut self, region: Node<'t>) -> Vec<Stmt> {
        let mut declarations = BTreeMap::new();
        let mut stand_ins = BTreeMap::new();
        let mut unread = vec![region];
        while let Some(node) = unread.pop() {
            for name in node.descendants().filter(|name| name.children().next().is_none() && name.tokens().len() == 1) {
                let follows_qualifier = name.range().start > 0 && name.tree().tokens[name.range().start - 1].is("::");
                let is_name = name.kind() != Kind::FieldIdentifier && !follows_qualifier;
                let Some(id) = self.symbols.lookup(name.word(), name.position()).filter(|_| is_name) else { continue };
                if let Some(text) = self.stand_in(id, region) {
                    self.context.repeated.insert(id);
                    stand_ins.insert(self.symbols[id].position, text);
                } else if !self.may_be_specialised(id, name)
                    && let Some(declaration) =
                        self.repeated_declaration(id, region, node != region || needs_constant(name))
                    && declarations.insert(declaration.range().start, declaration).is_none()
                {
                    let declared = declaration.descendants().filter_map(|part| self.symbols.declared_by(part));
                    self.context.repeated.extend(declared);
                    unread.push(declaration);
                }
            }
        }
        let scopes = self.symbols.outwards(self.symbols.scope_at(region.position())).map(|scope| &self.symbols[scope]);
        let usings = scopes.filter(|scope| scope.kind == ScopeKind::Block).flat_map(|scope| &scope.usings);
        declarations.extend(
            usings.filter(|using| using.position() < region.position()).map(|&using| (using.position(), using)),
        );
        let texts: Vec<_> = declarations.into_values().map(|declaration| self.repeated_text(declaration)).collect();
        self.own_namespace(region)
            .into_iter()
            .map(|name| format!("using namespace {name};"))
            .chain(stand_ins.into_values())
            .chain(texts)
            .map(|text| Stmt::new(StmtKind::Text(text)))
            .collect()
    }

    /// The declaration to repeat for a symbol, if the kernel would not see it.
    fn repeated_declaration(&mut self, id: SymbolId<'t>, region: Node<'t>, as_constant: bool) -> Option<Node<'t>> {
        let symbol = &self.symbols[id];
        let is_hidden = !matches!(self.symbols.scope_kind(id), ScopeKind::Namespace | ScopeKind::Template);
        if !is_hidden || region.range().contains(&symbol.position) {
            return None;
        }
        match symbol.kind {
            SymbolKind::Variable => {
                let is_wanted = as_constant || symbol.declaration.specifies("constexpr") || !self.symbols.is_local(id);
                let declarators = symbol
                    .declaration
                    .fields(Field::Declarator)
                    .filter_map(|declarator| self.symbols.declared_by(declarator));
                let is_alone = declarators.collect::<Vec<_>>().into_iter().all(|other| self.constant(other).is_some());
                (is_wanted && self.constant(id).is_some()).then_some(if is_alone {
                    Some(symbol.declaration)
                } else {
                    symbol.declarator
                })?
            }
            _ if self.is_c() => None,
            SymbolKind::Alias if symbol.declaration.field(Field::Type)?.field(Field::Body).is_none() => {
                Some(symbol.declaration)
            }
            // A type of its own could not take the host's values, so only the names of its constants are repeated.
            SymbolKind::Enumerator => Some(symbol.declaration),
            _ => None,
        }
    }

    fn repeated_text(&mut self, declaration: Node<'t>) -> String {
        let symbol = self.symbols.declared_by(declaration);
        match (declaration.kind(), symbol) {
            (Kind::Enumerator | Kind::InitDeclarator, Some(id)) => {
                let value = self.constant(id).and_then(|value| value.as_integer()).map(|value| value.to_string());
                let value = value.or_else(|| self.symbols[id].initialiser().map(Node::text)).unwrap_or_default();
                let specifier = self.symbols[id].declaration.field(Field::Type).map_or("auto".to_owned(), Node::text);
                format!("constexpr {specifier} {} = {value};", self.device_name(id))
            }
            _ => self.text_or_spelling(declaration),
        }
    }

    /// The namespace of a function that is defined outside it.
    pub fn own_namespace(&self, region: Node<'t>) -> Option<String> {
        let function = self.symbols.function_at(region.position())?;
        let name = self.symbols[function].declarator?.declared_name()?;
        let mut homes = self.symbols.outwards(self.symbols[function].scope);
        let home = homes.find(|&scope| self.symbols[scope].kind == ScopeKind::Namespace)?;
        let is_outside = Path::new(name.tokens()).is_qualified()
            && !self.symbols.outwards(self.symbols.scope_at(name.position())).any(|scope| scope == home);
        is_outside.then(|| Some(self.symbols.qualified_name(self.symbols[home].owner?)))?
    }
}
