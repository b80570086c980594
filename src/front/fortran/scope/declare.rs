//! Builds the scopes of a file, and of each module as it is first used.

use std::rc::Rc;

use super::{Defaults, Found, Scope, ScopeId, ScopeKind, Scopes, builtin};
use crate::front::fortran::syntax::{Heading, Kind, Node, Term, TermKind, TypeSpec, Use};
use crate::source::Span;
use crate::source::fortran::{Role, Sentence};

/// The longest chain of modules that use one another.
const DEPTH: usize = 500;

/// Gives a module's tree from its summary.
pub type Load<'a> = &'a mut dyn FnMut(&str) -> Option<(Rc<Node>, Defaults)>;

struct Builder<'a> {
    scopes: Scopes,
    load: Load<'a>,
    defaults: Defaults,
    /// How many summaries are being read, one within another.
    depth: usize,
}

impl Scopes {
    pub fn new(nodes: &[Rc<Node>], defaults: Defaults, load: Load) -> Self {
        let mut builder = Builder { scopes: Self::default(), load, defaults, depth: 0 };
        let file = Node::new(Kind::Inert, Rc::new(Sentence::at(Role::Code, "", Span::default())));
        builder.open(ScopeKind::File, None, &Rc::new(Node { body: nodes.to_vec(), ..file }), Heading::default());
        nodes.iter().for_each(|node| builder.unit(node));
        builder.scopes
    }
}

fn named(name: &str) -> Heading {
    Heading { name: name.to_owned(), ..Heading::default() }
}

impl Builder<'_> {
    fn open(&mut self, kind: ScopeKind, parent: Option<ScopeId>, node: &Rc<Node>, heading: Heading) -> ScopeId {
        let (symbols, commons, rules) = Default::default();
        let (foreign, defaults) = (self.depth > 0, self.defaults);
        let scope = Scope { kind, parent, node: node.clone(), heading, foreign, defaults, symbols, commons, rules };
        let scope = self.scopes.scopes.alloc(scope);
        self.scopes.opened_by.insert(Rc::as_ptr(node), scope);
        scope
    }

    fn unit(&mut self, node: &Rc<Node>) {
        let (kind, name, parent) = match &node.kind {
            Kind::Program(name) => (ScopeKind::Program, name, None),
            Kind::Module(name) => (ScopeKind::Module, name, None),
            Kind::Submodule(parent, name) => (ScopeKind::Module, name, self.module(parent)),
            Kind::Procedure(heading) => {
                let scope = self.procedure(ScopeKind::Procedure, None, node, heading, &[]);
                self.scopes.externals.insert(heading.name.clone(), scope);
                return;
            }
            _ => return,
        };
        let scope = self.open(kind, parent, node, named(name));
        self.fill(scope, node);
        if kind == ScopeKind::Module {
            self.scopes.modules.insert(name.clone(), Some(scope));
        }
    }

    fn module(&mut self, name: &str) -> Option<ScopeId> {
        if !self.scopes.modules.contains_key(name) && self.depth < DEPTH {
            self.scopes.modules.insert(name.to_owned(), None);
            let standard = builtin::module(name).map(|node| (node, Defaults { real_8: false, integer_8: false }));
            let (node, defaults) = standard.or_else(|| (self.load)(name))?;
            let outer = std::mem::replace(&mut self.defaults, defaults);
            self.depth += 1;
            self.unit(&node);
            (self.depth, self.defaults) = (self.depth - 1, outer);
        }
        *self.scopes.modules.get(name)?
    }

    /// A separate module procedure takes `inherited` declarations from its interface.
    fn procedure(
        &mut self,
        kind: ScopeKind,
        parent: Option<ScopeId>,
        node: &Rc<Node>,
        heading: &Heading,
        inherited: &[Rc<Node>],
    ) -> ScopeId {
        let scope = self.open(kind, parent, node, heading.clone());
        for dummy in &heading.dummies {
            self.scopes.enter(scope, dummy, node.span);
        }
        if let Some(result) = &heading.result {
            self.scopes.symbol_mut(scope, result, node.span).ty = heading.ty.clone();
        }
        self.statements(scope, inherited);
        self.fill(scope, node);
        scope
    }

    fn fill(&mut self, scope: ScopeId, node: &Rc<Node>) {
        self.statements(scope, &node.body);
        for inner in node.branches.iter().flat_map(|contains| &contains.body) {
            let interface = |name: &str| self.scopes.interface(scope, name).map(|found| &self.scopes[found]);
            let (heading, inherited) = match &inner.kind {
                Kind::Procedure(heading) => ((**heading).clone(), Vec::new()),
                Kind::Separate(name) => interface(name)
                    .map_or((named(name), Vec::new()), |found| (found.heading.clone(), found.node.body.clone())),
                _ => continue,
            };
            let has_interface = interface(&heading.name).is_some_and(|found| found.kind == ScopeKind::InterfaceBody);
            let procedure = self.procedure(ScopeKind::Procedure, Some(scope), inner, &heading, &inherited);
            self.scopes.symbol_mut(scope, &heading.name, inner.span).procedure = Some(procedure);
            if has_interface && self.scopes[scope].kind == ScopeKind::Module {
                self.scopes.externals.insert(heading.name, procedure);
            }
        }
    }

    fn statements(&mut self, scope: ScopeId, nodes: &[Rc<Node>]) {
        let mut specifying = true;
        for node in nodes {
            match &node.kind {
                Kind::Use(statement) => {
                    let module = self.module(&statement.module);
                    self.scopes.add_use(scope, statement.clone(), module);
                }
                Kind::Include(file) => self.scopes.add_use(scope, Use { module: file.clone(), ..Use::default() }, None),
                Kind::Interface(name) => self.interface(scope, name.as_deref(), node),
                Kind::Type(name, attributes) => {
                    let derived = self.open(ScopeKind::Type, Some(scope), node, named(name));
                    self.scopes.symbol_mut(scope, name, node.span).derived = Some(derived);
                    self.scopes.set_access(scope, name, &attributes.flags);
                    let bindings = node.branches.iter().flat_map(|contains| &contains.body);
                    node.body.iter().chain(bindings).for_each(|member| self.scopes.specify(derived, member));
                    let bound =
                        self.scopes[derived].symbols.iter().filter(|member| self.scopes[*member.1].is_callable());
                    let bound: Vec<_> = bound.map(|member| member.0.clone()).collect();
                    self.scopes.bindings.extend(bound);
                }
                Kind::Invalid(_) if specifying => self.scopes.specify(scope, node),
                Kind::Assign(target, _) if specifying && self.statement_function(scope, node, target).is_some() => {}
                kind if kind.is_specification() => self.scopes.specify(scope, node),
                Kind::Comment { .. } | Kind::Included | Kind::Directive(_) => {}
                _ => {
                    specifying = false;
                    self.executable(scope, node);
                }
            }
        }
    }

    fn interface(&mut self, scope: ScopeId, generic: Option<&str>, node: &Node) {
        let mut specifics = Vec::new();
        for inner in &node.body {
            match &inner.kind {
                Kind::Procedure(heading) => {
                    let body = self.procedure(ScopeKind::InterfaceBody, Some(scope), inner, heading, &[]);
                    self.scopes.symbol_mut(scope, &heading.name, inner.span).procedure = Some(body);
                    specifics.push(heading.name.clone());
                }
                Kind::Declaration(_, _, names) => specifics.extend(names.iter().map(|entity| entity.name.clone())),
                _ => {}
            }
        }
        if let Some(name) = generic {
            self.scopes.symbol_mut(scope, name, node.span).specifics.extend(specifics);
        }
    }

    /// Declares one, if the assignment is one: its target is not an array.
    fn statement_function(&mut self, scope: ScopeId, node: &Rc<Node>, target: &Term) -> Option<()> {
        let TermKind::Apply(base, arguments) = &target.kind else { return None };
        let name = base.name().filter(|_| self.scopes[scope].kind != ScopeKind::Construct)?;
        let dummies = arguments.iter().map(|each| each.value.name().map(str::to_owned)).collect::<Option<Vec<_>>>()?;
        match self.scopes.find(scope, name) {
            Found::Symbols(found) if found.iter().all(|&symbol| self.scopes[symbol].dimensions.is_empty()) => {}
            Found::Nothing { unknown } if unknown.is_empty() => {}
            _ => return None,
        }
        let heading = Heading { dummies, result: Some(name.to_owned()), pure: true, ..named(name) };
        let function = self.open(ScopeKind::StatementFunction, Some(scope), node, heading.clone());
        for own in heading.dummies.iter().chain(&heading.result) {
            let ty = self.scopes.find(scope, own).first().and_then(|outer| self.scopes[outer].ty.clone());
            self.scopes.symbol_mut(function, own, node.span).ty = ty;
        }
        self.scopes.symbol_mut(scope, name, node.span).procedure = Some(function);
        self.mention(scope, node);
        Some(())
    }

    fn mention(&mut self, scope: ScopeId, node: &Node) {
        let mentions = &mut self.scopes.rules_mut(self.scopes.unit_of(scope)).mentions;
        node.kind
            .terms()
            .into_iter()
            .for_each(|term| term.walk(&mut |part| mentions.extend(part.name().map(str::to_owned))));
    }

    fn executable(&mut self, scope: ScopeId, node: &Rc<Node>) {
        self.mention(scope, node);
        let inner = match &node.kind {
            Kind::Block => {
                let block = self.open(ScopeKind::Construct, Some(scope), node, Heading::default());
                return self.statements(block, &node.body);
            }
            Kind::Associate(pairs) => self.associate(scope, node, pairs, None),
            Kind::SelectType(name, selector) => {
                let name = name.as_deref().or(selector.name()).unwrap_or_default();
                for branch in &node.branches {
                    let ty = if let Kind::Guard(ty) = &branch.kind { ty.as_deref() } else { None };
                    let guarded = self.associate(scope, branch, &[(name.to_owned(), selector.clone())], ty);
                    self.executable(guarded, branch);
                }
                return;
            }
            kind if kind.is_specification() => return self.scopes.specify(scope, node),
            _ => scope,
        };
        node.body.iter().chain(&node.branches).for_each(|nested| self.executable(inner, nested));
    }

    fn associate(
        &mut self,
        scope: ScopeId,
        node: &Rc<Node>,
        pairs: &[(String, Term)],
        ty: Option<&TypeSpec>,
    ) -> ScopeId {
        let inner = self.open(ScopeKind::Construct, Some(scope), node, Heading::default());
        for (name, selector) in pairs {
            let symbol = self.scopes.symbol_mut(inner, name, selector.span);
            (symbol.selector, symbol.ty) = (Some(selector.clone()), ty.cloned());
        }
        inner
    }
}
