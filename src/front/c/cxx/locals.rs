//! The declarations in a function that code needs repeated when it moves out of that function.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Adapter;
use super::mention::Meaning;
use crate::front::c::Program;
use crate::front::c::symbols::{ScopeKind, SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::TemplateParameter;
use crate::source::c::join;
use crate::spelling::listed;

/// Constants that name each other are followed this deep.
const DEEPEST: usize = 32;

/// Each by the position of its name, which is the order in which they have to be repeated.
#[derive(Default)]
pub struct Needs<'t> {
    /// Aliases, types and constants.
    pub declarations: BTreeMap<usize, SymbolId<'t>>,
    pub template_parameters: BTreeMap<usize, SymbolId<'t>>,
}

impl<'t> Program<'t> {
    /// Whether a variable is a scalar that the compiler knows, or a local that is `constexpr`.
    pub(super) fn is_constant(&self, variable: SymbolId<'t>) -> bool {
        self.is_constant_within(variable, DEEPEST)
    }

    fn is_constant_within(&self, variable: SymbolId<'t>, depth: usize) -> bool {
        let symbol = &self.symbols[variable];
        let Some(value) = symbol.initialiser().filter(|_| depth > 0 && !self.symbols.needs_object(variable)) else {
            return false;
        };
        let is_scalar = symbol.declarator.is_some_and(|declarator| {
            declarator.declarator_chain().all(|part| part.kind() == Kind::InitDeclarator || part.tokens().len() == 1)
        });
        if value.descendants().any(|node| node.kind() == Kind::LambdaExpression) {
            return false;
        } else if symbol.declaration.specifies("constexpr") {
            return is_scalar || self.symbols.is_local(variable);
        }
        let is_known = |node: Node<'t>| match (node.kind(), self.mention(node.range().start).map(|it| it.meaning)) {
            (Kind::CallExpression, _) => node.word() == "static_cast",
            (Kind::StringLiteral | Kind::This | Kind::FieldExpression, _) => false,
            (_, Some(Meaning::Symbol(named))) if self.symbols[named].kind == SymbolKind::Variable => {
                self.is_constant_within(named, depth - 1)
            }
            _ => true,
        };
        let is_class = self
            .symbols_in(self.specifiers(variable))
            .any(|ty| self.symbols[ty].kind == SymbolKind::TypeParameter || self.symbols.members_of(ty).is_some());
        let mut parts =
            value.descendants().filter(|it| it.kind() == Kind::CallExpression || it.children().count() == 0);
        is_scalar && !is_class && symbol.declaration.specifies("const") && parts.all(is_known)
    }

    /// Whether the symbol is declared in the body of a function, and not in a class there.
    pub(super) fn is_in_block(&self, symbol: SymbolId<'t>) -> bool {
        matches!(self.symbols.scope_kind(symbol), ScopeKind::Block | ScopeKind::Function)
    }

    /// What the tokens of `parts` need from outside `moved`, directly or through each other.
    pub(super) fn needs(&self, moved: Node<'t>, parts: impl IntoIterator<Item = Range<usize>>) -> Needs<'t> {
        let (mut needs, mut pending) = (Needs::default(), Vec::from_iter(parts));
        while let Some(range) = pending.pop() {
            for symbol in self.symbols_in(range) {
                let list = match self.symbols[symbol].kind {
                    _ if self.declares_within(moved, symbol) => continue,
                    SymbolKind::TypeParameter | SymbolKind::ValueParameter => &mut needs.template_parameters,
                    _ if !self.is_in_block(symbol) => continue,
                    SymbolKind::Variable if !self.is_constant(symbol) => continue,
                    _ => &mut needs.declarations,
                };
                if list.insert(self.symbols[symbol].position, symbol).is_none() {
                    pending.extend(self.declaring_tokens(symbol));
                }
            }
        }
        needs
    }

    /// The class or enumeration that a symbol is, or that its declaration defines with it.
    pub(super) fn tag_behind(&self, id: SymbolId<'t>) -> Option<SymbolId<'t>> {
        let declaration = self.symbols[id].declaration;
        let specifier = match self.symbols[id].kind {
            SymbolKind::Enumerator => declaration.parent()?.parent()?,
            SymbolKind::Alias => declaration.field(Field::Type)?,
            _ => declaration,
        };
        self.symbols.declared_by(specifier).filter(|_| specifier.kind().is_tagged())
    }

    /// A symbol's declaration without the other names that it declares.
    pub(super) fn declaring_tokens(&self, id: SymbolId<'t>) -> Vec<Range<usize>> {
        let is_value = self.symbols[id].kind == SymbolKind::Enumerator;
        let symbol = &self.symbols[self.tag_behind(id).filter(|_| is_value).unwrap_or(id)];
        match symbol.declarator.filter(|_| symbol.kind != SymbolKind::ValueParameter) {
            Some(declarator) => vec![self.specifiers(id), declarator.range()],
            None => vec![symbol.declaration.range()],
        }
    }

    pub(super) fn template_parameter(&self, id: SymbolId<'t>) -> TemplateParameter {
        let tokens = self.symbols[id].declaration.tokens();
        let declaration = &tokens[..tokens.iter().position(|token| token.is("=")).unwrap_or(tokens.len())];
        let dots = if declaration.iter().any(|token| token.is("...")) { "..." } else { "" };
        (join(declaration), format!("{}{dots}", self.symbols[id].name))
    }

    /// The `using` declarations and directives of the blocks around `node` that it may rely on.
    pub(super) fn local_usings(&self, node: Node<'t>) -> Vec<String> {
        let scopes = self.symbols.outwards(self.symbols.scope_at(node.position())).map(|scope| &self.symbols[scope]);
        let usings = scopes.filter(|scope| scope.kind == ScopeKind::Block).flat_map(|scope| &scope.usings);
        let is_relevant = |using: &&Node| {
            let name = self.word(using.range().end.wrapping_sub(2));
            let names_it = node.tokens().iter().any(|token| token.is(name));
            using.position() < node.position() && (names_it || using.tokens().iter().any(|token| token.is("namespace")))
        };
        let mut usings: Vec<&Node> = usings.filter(is_relevant).collect();
        usings.sort_by_key(|using| using.position());
        usings.into_iter().map(|using| using.text()).collect()
    }
}

impl<'t> Adapter<'_, 't> {
    /// A local declaration as it is repeated, in a function or `as_member` of a class.
    pub(super) fn repeat(&mut self, id: SymbolId<'t>, as_member: bool) -> String {
        let (program, symbol) = (self.program, &self.program.symbols[id]);
        if let Some(stand_in) = self.result.stand_ins.get(&id) {
            let is_static = as_member && symbol.kind == SymbolKind::Enumerator;
            return format!("{}{stand_in};", if is_static { "static " } else { "" });
        }
        let tokens = program.declaring_tokens(id).into_iter().flat_map(|range| &program.tree.tokens[range]);
        let text = join(tokens).trim_end_matches(';').to_owned() + ";";
        if symbol.kind != SymbolKind::Variable {
            return text;
        }
        let words: Vec<&str> = text.split(' ').skip_while(|word| listed("static const constexpr", word)).collect();
        if as_member { format!("static constexpr {}", words.join(" ")) } else { text.replace("static ", "") }
    }

    /// Keeps compilers quiet about declarations whose only uses have moved out with `moved`.
    pub(super) fn allow_unused(&mut self, moved: &[Node<'t>], needs: &Needs<'t>) {
        let program = self.program;
        for (&position, &id) in &needs.declarations {
            let symbol = &program.symbols[id];
            let rest = position + 1..program.symbols[symbol.scope].node.range().end;
            let mut uses = rest.filter(|&at| program.word(at) == symbol.name);
            let is_used = uses.any(|at| !moved.iter().any(|node| node.range().contains(&at)));
            if !is_used && program.tag_behind(id).is_none() {
                let place = self.after(position);
                self.respell(place, " [[maybe_unused]]");
            }
        }
    }
}
