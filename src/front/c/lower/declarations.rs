//! What a C file's `.kernels.cu` must declare: the headers, macros, types and constants that device code names.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use bstr::ByteSlice;
use itertools::Itertools;

use super::Lowering;
use crate::front::c::library;
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Declaration, Namer};
use crate::source::c::{Origin, TokenKind};
use crate::spelling::listed;

/// C++ has what these declare built in, or in another form.
const HEADERS_OF_C_ALONE: &str = "complex.h stdbool.h stdalign.h stdatomic.h stdnoreturn.h threads.h iso646.h";

#[derive(Default)]
struct Needs<'t> {
    headers: BTreeSet<String>,
    /// By the token that ends each, which puts a type before its uses.
    declarations: BTreeMap<usize, Node<'t>>,
    seen: HashSet<SymbolId<'t>>,
    unread: Vec<Node<'t>>,
}

impl<'t> Lowering<'t> {
    pub(super) fn declarations(&mut self) -> Vec<Declaration> {
        let mut needs = Needs { unread: self.device_code.iter().copied().collect(), ..Needs::default() };
        while let Some(node) = needs.unread.pop() {
            node.descendants().for_each(|part| self.note(part, &mut needs));
        }
        let packing = self.program.tree.tokens.iter().enumerate();
        let packing = packing.filter(|(_, token)| token.kind == TokenKind::Pragma && token.text.starts_with("pack"));
        let mut types = packing.map(|(at, token)| (at + 1, format!("#pragma {}", token.text))).collect_vec();
        types.extend((!types.is_empty()).then(|| (usize::MAX, "#pragma pack()".to_owned())));
        types.extend(
            std::mem::take(&mut needs.declarations).into_iter().map(|(end, node)| (end, self.declaration_text(node))),
        );
        let macros = self.macro_definitions(&mut needs);

        let headers = needs.headers.iter().filter(|header| !listed(HEADERS_OF_C_ALONE, header));
        let headers = headers.map(|header| format!("#include <{}>", header.replace("tgmath", "math"))).unique();
        headers.chain(macros).chain(types.into_iter().sorted().map(|(_, text)| text)).map(Declaration::Text).collect()
    }

    fn note(&mut self, part: Node<'t>, needs: &mut Needs<'t>) {
        let is_name =
            matches!(part.kind(), Kind::Identifier | Kind::TypeIdentifier | Kind::PrimitiveType | Kind::NumberLiteral);
        if let Some(id) = self.symbols.tag_of(part).or_else(|| self.symbols.declared_by(part)) {
            self.need(id, needs);
        } else if is_name && part.role() != Some(Field::Declarator) {
            for name in part.tokens().iter().filter(|token| token.is_name()) {
                let symbol = if part.tokens().len() == 1 {
                    self.symbols.resolve(part)
                } else {
                    self.symbols.lookup(&name.text, part.position())
                };
                match symbol {
                    Some(id) => self.need(id, needs),
                    None => needs.headers.extend(self.header_for(&name.text)),
                }
            }
        }
    }

    fn need(&mut self, id: SymbolId<'t>, needs: &mut Needs<'t>) {
        if !needs.seen.insert(id) {
            return;
        }
        let symbol = &self.symbols[id];
        let whole = match symbol.kind {
            SymbolKind::Enumerator => Some(self.enum_of(id)),
            SymbolKind::Class if symbol.body().is_none() => {
                needs.headers.extend(self.header_for(&symbol.name));
                Some(symbol.declaration)
            }
            SymbolKind::Class if self.stays_in_place(id) => {
                symbol.declaration.parent().filter(|holder| holder.kind() == Kind::TypeDefinition)
            }
            SymbolKind::Class => Some(symbol.declaration),
            SymbolKind::Alias if !self.symbol_type(id).is_variably_modified() => Some(symbol.declaration),
            SymbolKind::Variable if symbol.scope == self.symbols.root && self.constant(id).is_some() => {
                symbol.declarator
            }
            _ => None,
        };
        if let Some(whole) = whole {
            needs.declarations.insert(whole.range().end, whole);
            needs.unread.push(whole);
        }
        if symbol.kind == SymbolKind::Function {
            needs.headers.extend(library::function(&symbol.name).and_then(|known| known.header).map(str::to_owned));
        }
        let shape = symbol.declarator.map(|whole| {
            whole.field(Field::Declarator).filter(|_| whole.kind() == Kind::InitDeclarator).unwrap_or(whole)
        });
        needs.unread.extend(symbol.declaration.field(Field::Type).into_iter().chain(shape));
    }

    fn header_for(&self, name: &str) -> Option<String> {
        let system = &self.program.view.system;
        let known = library::function(name)
            .and_then(|known| known.header)
            .or(library::constant(name).map(|(_, header)| header));
        match name {
            "NULL" | "offsetof" | "size_t" => Some("stddef.h"),
            _ if Namer::is_reserved(name) || name.starts_with("__") => None,
            _ => known.or_else(|| system.header_at(system.mention(name)?)),
        }
        .map(str::to_owned)
    }

    fn macro_definitions(&self, needs: &mut Needs<'t>) -> Vec<String> {
        let view = self.program.view;
        let mut definitions = Vec::new();
        for defined in self.macros.iter().sorted().map(|&id| &view.macros[id]).unique_by(|defined| &defined.name) {
            let line = format!("#define {}", defined.definition.to_str_lossy());
            match defined.origin {
                Origin::Compiler => {}
                Origin::System(offset) => needs.headers.extend(view.system.header_at(offset).map(str::to_owned)),
                Origin::User if view.system.mention(&defined.name).is_none() && !defined.name.starts_with("M_") => {
                    definitions.push(line)
                }
                // The build, or a header that nvcc always reads, may have defined it already.
                Origin::User | Origin::CommandLine => definitions.push(format!("#undef {}\n{line}", defined.name)),
            }
        }
        definitions
    }

    fn declaration_text(&mut self, node: Node<'t>) -> String {
        self.parses(node);
        let (symbol, body) = (self.symbols.declared_by(node), node.field(Field::Body));
        match (node.kind(), symbol, body) {
            (Kind::EnumSpecifier, _, Some(body)) => format!("enum {};", self.text_or_spelling(body)),
            (kind, Some(tag), _) if kind.is_class() => {
                let body = body.map(|body| format!(" {}", self.members_text(body))).unwrap_or_default();
                format!("{} {}{body}{};", node.word(), self.device_name(tag), self.attributes(node))
            }
            (Kind::InitDeclarator, Some(constant), _) => {
                let ty =
                    self.symbols[constant].declaration.field(Field::Type).map(|ty| self.spell(ty)).unwrap_or_default();
                format!("constexpr {ty} {};", self.text_or_spelling(node))
            }
            _ => self.text_or_spelling(node),
        }
    }

    /// The user's text, or else a member to a line.
    fn members_text(&mut self, body: Node<'t>) -> String {
        let text = self.text_or_spelling(body);
        if text.contains('\n') || text.len() < 80 {
            return text;
        }
        format!("{{\n{}}}", body.children().map(|member| format!("  {}\n", self.text_or_spelling(member))).join(""))
    }

    /// The attributes on either side of a structure's body, which may change its layout.
    fn attributes(&self, specifier: Node<'t>) -> String {
        let tokens = &self.program.tree.tokens;
        let groups = [specifier.range().start + 1, specifier.range().end].into_iter().filter_map(|at| {
            let close = crate::source::c::closing(tokens, at + 1).filter(|_| tokens[at].is("__attribute__"))?;
            Some(format!(" {}", crate::source::c::join(&tokens[at..=close])))
        });
        groups.collect()
    }
}
