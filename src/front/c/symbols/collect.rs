//! Walks a tree and records its scopes and declarations.

use std::collections::HashMap;

use la_arena::Arena;

use super::{CONSTRUCTOR, Path, Scope, ScopeId, ScopeKind, Symbol, SymbolId, SymbolKind, Symbols};
use crate::front::c::syntax::{Field, Kind, Node, Tree};
use crate::source::Language;

impl<'t> Scope<'t> {
    fn new(kind: ScopeKind, parent: Option<ScopeId<'t>>, node: Node<'t>) -> Self {
        let (owner, symbols, usings, names, imports) = Default::default();
        Self { kind, parent, owner, node, symbols, usings, names, imports }
    }
}

impl<'t> Symbols<'t> {
    pub fn collect(tree: &'t Tree, language: Language) -> Self {
        let mut scopes = Arena::new();
        let root = scopes.alloc(Scope::new(ScopeKind::Namespace, None, tree.root()));
        let (symbols, declared_by, by_name) = (Arena::new(), HashMap::new(), HashMap::new());
        let scope_at = vec![root; tree.tokens.len()];
        let mut collected = Self { root, language, symbols, scopes, scope_at, declared_by, by_name };
        collected.visit_children(tree.root(), root);
        collected
    }

    fn open(&mut self, kind: ScopeKind, parent: ScopeId<'t>, node: Node<'t>) -> ScopeId<'t> {
        let scope = self.scopes.alloc(Scope::new(kind, Some(parent), node));
        self.scope_at[node.range()].fill(scope);
        scope
    }

    fn open_members(
        &mut self,
        owner: SymbolId<'t>,
        kind: ScopeKind,
        parent: ScopeId<'t>,
        body: Node<'t>,
    ) -> ScopeId<'t> {
        let scope = self.open(kind, parent, body);
        (self.symbols[owner].members, self.scopes[scope].owner) = (Some(scope), Some(owner));
        scope
    }

    fn nearest(&self, scope: ScopeId<'t>, wanted: impl Fn(ScopeKind) -> bool) -> ScopeId<'t> {
        self.outwards(scope).find(|&scope| wanted(self[scope].kind)).unwrap_or(self.root)
    }

    /// The scope that takes a name which is declared in `scope`.
    fn home(&self, scope: ScopeId<'t>, kind: SymbolKind) -> ScopeId<'t> {
        match kind {
            SymbolKind::TypeParameter | SymbolKind::ValueParameter => scope,
            SymbolKind::Class | SymbolKind::Enum | SymbolKind::Enumerator if self.language == Language::C => {
                self.nearest(scope, |kind| kind != ScopeKind::Class)
            }
            _ => self.nearest(scope, |kind| kind != ScopeKind::Template),
        }
    }

    fn declare(
        &mut self,
        scope: ScopeId<'t>,
        kind: SymbolKind,
        name: Option<Node<'t>>,
        declaration: Node<'t>,
        declarator: Option<Node<'t>>,
    ) -> SymbolId<'t> {
        let position = name.unwrap_or(declaration).position();
        let path = name.map(|name| Path::new(name.tokens())).unwrap_or_default();
        // A friend sees the names of its class, but is no member of it.
        let is_friend = declaration.parent().is_some_and(|parent| parent.kind() == Kind::FriendDeclaration);
        let home =
            if is_friend { self.nearest(scope, |kind| kind == ScopeKind::Namespace) } else { self.home(scope, kind) };
        let visible = self.qualifying_scope(&path, position).unwrap_or(home);
        let has_linkage = kind == SymbolKind::Function || declaration.specifies("extern");
        let is_elsewhere = has_linkage && self[visible].kind == ScopeKind::Block;
        let scope = if is_elsewhere { self.nearest(visible, |kind| kind == ScopeKind::Namespace) } else { visible };
        let owner = self[scope].owner.filter(|&owner| self[owner].kind == SymbolKind::Class);
        let constructs = kind == SymbolKind::Function && owner.is_some_and(|owner| self[owner].name == path.name);
        let name = if constructs { CONSTRUCTOR.to_owned() } else { path.name };
        let symbol = Symbol { name: name.clone(), kind, scope, position, declaration, declarator, members: None };
        let id = self.symbols.alloc(symbol);
        self.declared_by.insert(declarator.unwrap_or(declaration), id);
        self.scopes[scope].symbols.push(id);
        if !name.is_empty() {
            self.make_visible(scope, id);
            self.by_name.entry(name).or_default().push(id);
        }
        if is_elsewhere {
            self.make_visible(visible, id);
        }
        id
    }

    fn make_visible(&mut self, scope: ScopeId<'t>, symbol: SymbolId<'t>) {
        let name = self[symbol].name.clone();
        self.scopes[scope].names.entry(name).or_default().push(symbol);
    }

    fn visit_children(&mut self, node: Node<'t>, scope: ScopeId<'t>) {
        node.children().for_each(|child| self.visit(child, scope));
    }

    fn visit(&mut self, node: Node<'t>, scope: ScopeId<'t>) {
        use Kind::*;
        let inner = match node.kind() {
            FunctionDefinition => return self.function(node, scope),
            NamespaceDefinition => return self.namespace(node, scope),
            UsingDeclaration | NamespaceAliasDefinition => return self.using(node, scope),
            TemplateParameterList => return self.template_parameters(node, scope),
            kind if kind.is_tagged() => return self.tagged(node, scope),
            TemplateDeclaration => self.open(ScopeKind::Template, scope, node),
            LambdaExpression => self.open(ScopeKind::Function, scope, node),
            ParameterList if !is_of_definition(node) => self.open(ScopeKind::Block, scope, node),
            CompoundStatement | ForStatement | ForRangeLoop | IfStatement | WhileStatement | SwitchStatement
            | CatchClause => self.open(ScopeKind::Block, scope, node),
            _ => scope,
        };
        self.declarations(node, inner);
        self.visit_children(node, inner);
    }

    /// Records what the node itself declares.
    fn declarations(&mut self, node: Node<'t>, scope: ScopeId<'t>) {
        match node.kind() {
            Kind::AliasDeclaration => drop(self.declare(scope, SymbolKind::Alias, node.field(Field::Name), node, None)),
            Kind::LambdaCaptureInitializer => {
                let capture = self.declare(scope, SymbolKind::Variable, node.field(Field::Left), node, None);
                // Its initial value is looked up outside the lambda.
                self.symbols[capture].position = node.range().end;
            }
            Kind::TypeDescriptor => {}
            kind if kind.has_specifiers() || kind == Kind::ForRangeLoop => {
                node.fields(Field::Declarator).for_each(|declarator| self.declarator(node, declarator, scope));
            }
            _ => {}
        }
    }

    fn declarator(&mut self, declaration: Node<'t>, declarator: Node<'t>, scope: ScopeId<'t>) {
        let kind = match declaration.kind() {
            Kind::TypeDefinition => SymbolKind::Alias,
            kind if !kind.is_parameter() && declarator.parameter_list().is_some() => SymbolKind::Function,
            _ => SymbolKind::Variable,
        };
        let bindings = declarator.declarator_chain().find(|part| part.kind() == Kind::StructuredBindingDeclarator);
        for name in bindings.into_iter().flat_map(Node::children) {
            self.declare(scope, kind, Some(name), declaration, Some(name));
        }
        if let Some(name) = declarator.declared_name() {
            self.declare(scope, kind, Some(name), declaration, Some(declarator));
        }
    }

    fn function(&mut self, node: Node<'t>, scope: ScopeId<'t>) {
        let Some(declarator) = node.field(Field::Declarator) else { return self.visit_children(node, scope) };
        node.fields(Field::Type).for_each(|result| self.visit(result, scope));
        let function = self.declare(scope, SymbolKind::Function, declarator.declared_name(), node, Some(declarator));
        let inner = self.open(ScopeKind::Function, scope, node);
        let skipped = |&home: &ScopeId<'t>| !self.outwards(scope).any(|around| around == home);
        let imports = self.outwards(self[function].scope).take_while(skipped);
        let imports = imports.filter(|&home| self[home].kind != ScopeKind::Template).collect();
        (self.scopes[inner].owner, self.scopes[inner].imports) = (Some(function), imports);
        node.children().filter(|child| child.role() != Some(Field::Type)).for_each(|child| self.visit(child, inner));
    }

    fn namespace(&mut self, node: Node<'t>, mut scope: ScopeId<'t>) {
        let Some(body) = node.field(Field::Body) else { return };
        let parts = node.field(Field::Name).into_iter().flat_map(Node::descendants);
        let mut names: Vec<_> = parts.filter(|part| part.kind() == Kind::NamespaceIdentifier).map(Some).collect();
        names.resize(names.len().max(1), None);
        for name in names {
            let earlier =
                name.and_then(|name| self[scope].names.get(name.word())?.iter().find_map(|&id| self[id].members));
            let inner = earlier.unwrap_or_else(|| {
                let symbol = self.declare(scope, SymbolKind::Namespace, name, node, None);
                self.open_members(symbol, ScopeKind::Namespace, scope, body)
            });
            if name.is_none() || node.word() == "inline" {
                self.scopes[scope].imports.push(inner);
            }
            scope = inner;
        }
        self.scope_at[body.range()].fill(scope);
        self.visit_children(body, scope);
    }

    fn using(&mut self, node: Node<'t>, scope: ScopeId<'t>) {
        self.scopes[scope].usings.push(node);
        let Some(target) = node.children().last().and_then(|name| self.resolve(name)) else { return };
        if node.kind() == Kind::NamespaceAliasDefinition {
            let alias = self.declare(scope, SymbolKind::Namespace, node.field(Field::Name), node, None);
            self.symbols[alias].members = self[target].members;
        } else if self[target].kind == SymbolKind::Namespace {
            let members = self[target].members;
            self.scopes[scope].imports.extend(members);
        } else {
            self.make_visible(scope, target);
        }
    }

    fn template_parameters(&mut self, list: Node<'t>, scope: ScopeId<'t>) {
        for parameter in list.children() {
            if parameter.kind().is_parameter() {
                let declarator = parameter.field(Field::Declarator);
                let name = declarator.and_then(Node::declared_name);
                self.declare(scope, SymbolKind::ValueParameter, name, parameter, declarator);
            } else {
                let is_nested = parameter.kind() == Kind::TemplateTemplateParameterDeclaration;
                let named = parameter.children().last().filter(|_| is_nested).unwrap_or(parameter);
                let name =
                    named.child(Kind::TypeIdentifier).filter(|name| name.role().is_none_or(|role| role == Field::Name));
                self.declare(scope, SymbolKind::TypeParameter, name, parameter, None);
            }
        }
    }

    fn tagged(&mut self, node: Node<'t>, scope: ScopeId<'t>) {
        let kind = if node.kind().is_class() { SymbolKind::Class } else { SymbolKind::Enum };
        let name = node.field(Field::Name);
        let Some(body) = node.field(Field::Body) else {
            if name.is_some_and(|name| self.resolve(name).is_none()) {
                let scope = self.nearest(scope, |kind| kind == ScopeKind::Namespace);
                self.declare(scope, kind, name, node, None);
            }
            return;
        };
        let symbol = self.declare(scope, kind, name, node, None);
        let members = self.open_members(symbol, ScopeKind::Class, scope, body);
        let bases = node.child(Kind::BaseClassClause).into_iter().flat_map(Node::children);
        self.scopes[members].imports = bases.filter_map(|base| self.members_of(self.resolve(base)?)).collect();
        if kind == SymbolKind::Enum {
            let is_scoped = node.tokens().get(1).is_some_and(|word| word.is("class") || word.is("struct"));
            for enumerator in body.children().filter(|child| child.kind() == Kind::Enumerator) {
                let home = if is_scoped { members } else { scope };
                let id = self.declare(home, SymbolKind::Enumerator, enumerator.field(Field::Name), enumerator, None);
                self.make_visible(members, id);
            }
            return;
        }
        let holder = node.parent().filter(|parent| parent.kind() == Kind::FieldDeclaration);
        if name.is_none() && holder.is_some_and(|holder| holder.field(Field::Declarator).is_none()) {
            self.scopes[scope].imports.push(members);
        }
        self.visit_children(body, members);
    }
}

/// Whether a body follows the parameter list, so that its names live on in the scope around it.
fn is_of_definition(list: Node<'_>) -> bool {
    let is_owner =
        |node: &Node| node.kind().has_specifiers() || matches!(node.kind(), Kind::LambdaExpression | Kind::CatchClause);
    list.ancestors().find(is_owner).is_some_and(|owner| owner.field(Field::Body).is_some())
}
