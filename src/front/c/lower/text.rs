//! Which of the user's text is valid as it stands, and C++ text for what is not.

use super::{Code, Lowering};
use crate::front::c::library;
use crate::front::c::symbols::{Path, SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Effect, Expr, ExprKind, Namer, Part, Type};
use crate::source::Span;
use crate::source::c::{MacroId, Origin, Token, TokenKind, join};
use crate::spelling::listed;

/// Whether a macro of this name could replace a word of generated code, which has lower-case words of its own.
fn may_capture(name: &str) -> bool {
    name.starts_with("PL_") || listed("x y z at of re im", name) || name.len() > 2 && name.contains(char::is_lowercase)
}

/// C's keywords, with C++'s for each.
const KEYWORDS: [(&str, &str); 9] = [
    ("restrict", "__restrict__"),
    ("_Bool", "bool"),
    ("register", ""),
    ("auto", ""),
    ("_Alignas", "alignas"),
    ("_Alignof", "alignof"),
    ("_Static_assert", "static_assert"),
    ("typeof", "__typeof__"),
    ("__auto_type", "auto"),
];

impl<'t> Lowering<'t> {
    /// The node's span, for an edit to the user's file; a macro call that straddles its edge gets written out.
    pub fn exact_span(&mut self, node: Node<'t>) -> Span {
        self.calls_to_write_out.extend(node.straddling_calls());
        node.span()
    }

    /// The same for one token of the file.
    pub fn exact_token_span(&mut self, position: usize) -> Span {
        let tokens = &self.program.tree.tokens;
        let span = tokens[position].span;
        let shares = |other: usize| tokens.get(other).is_some_and(|token| token.span == span);
        if shares(position.wrapping_sub(1)) || shares(position + 1) {
            self.calls_to_write_out.insert(span);
        }
        span
    }

    /// Whether the node is whole tokens and macro calls, with nothing else among them, that mean the same where the
    /// code is printed. If so, its macros will be defined there.
    pub(super) fn keeps_text(&mut self, node: Node<'t>) -> bool {
        let tokens = node.tokens();
        let is_plain = |token: &Token| {
            token.kind != TokenKind::Pragma
                && token.span.file == tokens[0].span.file
                && (!token.expanded || !token.macros.is_empty())
                && token.macros.iter().all(|&id| self.keeps_macro(id))
        };
        let keeps = !node.is_in_directive()
            && !tokens.is_empty()
            && node.straddling_calls().next().is_none()
            && !tokens[1..].iter().any(|token| token.after_hole)
            && tokens.iter().all(is_plain)
            && std::str::from_utf8(&self.program.sources[tokens[0].span.file].bytes[node.span().range()]).is_ok();
        if keeps {
            self.macros.extend(tokens.iter().flat_map(|token| token.macros.iter()));
        }
        keeps
    }

    fn keeps_macro(&self, id: MacroId) -> bool {
        let macros = &self.program.view.macros;
        let name = &macros[id].name;
        if matches!(macros[id].origin, Origin::Compiler | Origin::System(_)) {
            true
        } else if self.is_c() {
            !macros.is_redefined(id)
                && self.symbols.named(name).is_empty()
                && !(Namer::is_reserved(name) || may_capture(name) || library::is_known(name))
        } else {
            let there = |position: usize| macros.find(name, self.program.tree.tokens[position].moment) == Some(id);
            self.context.moved_to.is_none_or(there)
        }
    }

    /// The name that generated C++ gives a symbol.
    pub(super) fn device_name(&self, id: SymbolId<'t>) -> String {
        if !self.is_c() {
            return self.symbols[id].name.clone();
        }
        let id = self.symbols.definition(id);
        let symbol = &self.symbols[id];
        let line = self.program.tree.tokens.get(symbol.position).map_or(0, |token| token.line);

        let is_function = symbol.kind == SymbolKind::Function;
        match Namer::legal(&if is_function { Namer::ascii(&symbol.name) } else { symbol.name.clone() }) {
            name if name.is_empty() => format!("unnamed_{line}_{}", id.into_raw()),
            name if self.is_inner_variable(id) => name,
            _ if is_function && self.is_external(id) => crate::ir::device_name(&symbol.name),
            name if self.symbols.named(&symbol.name).iter().any(|&other| self.yields_name(id, other)) => {
                format!("{name}_{line}")
            }
            name if library::is_taken_by_cuda(&name) => name + "_",
            name => name,
        }
    }

    /// Whether `id` cannot keep the name that it shares with `other` once C's local types and its tags all stand in
    /// one C++ namespace.
    fn yields_name(&self, id: SymbolId<'t>, other: SymbolId<'t>) -> bool {
        let symbols = self.symbols;

        let aliases = |alias: SymbolId<'t>, tag| {
            let ty = symbols[alias].declaration.field(Field::Type);
            let is_plain = symbols[alias].declarator.is_some_and(|declarator| declarator.tokens().len() == 1);
            symbols[alias].kind == SymbolKind::Alias && is_plain && ty.and_then(|ty| symbols.tag_of(ty)) == Some(tag)
        };
        let rank = |id: SymbolId<'t>| (symbols.is_local(id), symbols[id].kind.is_tag(), symbols[id].position);
        symbols.definition(other) != id
            && !(aliases(id, symbols.definition(other)) || aliases(other, id))
            && !self.is_inner_variable(other)
            && rank(other) < rank(id)
    }

    /// Whether it is a local variable, a parameter or a member.
    pub(super) fn is_inner_variable(&self, id: SymbolId<'t>) -> bool {
        self.symbols[id].kind == SymbolKind::Variable && self.symbols[id].scope != self.symbols.root
    }

    /// The node as C++ text.
    pub(super) fn spell(&mut self, node: Node<'t>) -> String {
        let replacements = node.descendants().filter_map(|inner| self.respelling(inner)).collect();
        let parts = self.parts(node, replacements);
        parts.into_iter().filter_map(|part| if let Part::Text(text) = part { Some(text) } else { None }).collect()
    }

    /// The node as text around the variables that it uses from outside itself.
    pub(super) fn opaque(&mut self, node: Node<'t>, effect: Effect, ty: Type) -> Expr {
        let mut replacements = Vec::new();
        for inner in node.descendants() {
            if self.is_free_name(inner, node) {
                replacements.push((inner.range(), Part::Expr(self.expr(inner))));
            } else if inner.kind() == Kind::TemplateMethod && self.lacks_template_keyword(inner) {
                replacements.push((
                    inner.range().start..inner.range().start + 1,
                    Part::Text(format!("template {}", inner.word())),
                ));
            } else {
                replacements.extend(self.respelling(inner));
            }
        }
        self.refuse_directives_in(node);
        Expr::new(ExprKind::Opaque { parts: self.parts(node, replacements), effect }, ty)
    }

    fn lacks_template_keyword(&self, method: Node<'t>) -> bool {
        self.context.code == Code::Region && !method.tree().tokens[method.range().start - 1].is("template")
    }

    fn refuse_directives_in(&mut self, node: Node<'t>) {
        let inside = self.program.directives.range(node.range()).filter(|_| !node.is_in_directive());
        for (_, found) in inside.filter(|(_, found)| found.governs_statement()) {
            let what = format!("`{}` in a lambda or a statement expression in device code", found.outline.name);
            let error = crate::report::Diagnostic::unsupported(found.line.quote.span, what, "move it into a function");
            self.diagnostics.push(error);
        }
    }

    fn is_free_name(&self, name: Node<'t>, within: Node<'t>) -> bool {
        let is_part = name.parent().is_some_and(|parent| parent.kind() == Kind::QualifiedIdentifier);
        let is_name = match name.kind() {
            Kind::This => return true,
            _ if !self.is_c() && (self.program.static_named(name).is_some() || self.program.is_size_for_host(name)) => {
                return true;
            }
            Kind::Identifier | Kind::QualifiedIdentifier => !is_part && name.role() != Some(Field::Member),
            Kind::NumberLiteral => name.tokens().iter().any(Token::is_name),
            _ => false,
        };
        let is_outside =
            |id: SymbolId<'t>| within.is_in_directive() || !within.range().contains(&self.symbols[id].position);
        let is_capture = name.parent().is_some_and(|parent| parent.kind() == Kind::LambdaCaptureInitializer);
        is_name
            && !(is_capture && name.role() == Some(Field::Left))
            && (self.binding(name).is_some()
                || self.symbols.resolve(name).is_some_and(|id| !self.symbols[id].kind.is_type() && is_outside(id)))
    }

    /// What C++ has in place of a node of C that it does not share.
    fn respelling(&mut self, node: Node<'t>) -> Option<Replacement> {
        if let Some(text) = self.query_spelling(node) {
            return Some((node.range(), Part::Text(text)));
        } else if !self.is_c() {
            return None;
        }
        let text = match node.kind() {
            Kind::TypeQualifier if listed("_Complex __complex__", node.word()) => String::new(),
            Kind::PrimitiveType | Kind::SizedTypeSpecifier if node.parent()?.specifies("_Complex") => {
                format!("pl::Complex<{}>", if node.text().contains("float") { "float" } else { "double" })
            }
            kind if kind.is_tagged() => self.tag_spelling(node)?,
            Kind::FieldIdentifier => Namer::legal(node.word()),
            Kind::Identifier | Kind::TypeIdentifier | Kind::PrimitiveType if node.tokens().len() == 1 => {
                let declared = node.ancestors().take(4).find_map(|outer| {
                    self.symbols.declared_by(outer).filter(|&id| self.symbols[id].position == node.position())
                });
                self.device_name(declared.or_else(|| self.symbols.resolve(node))?)
            }
            _ => return None,
        };
        (text != node.text()).then(|| (node.range(), Part::Text(text)))
    }

    /// A C type with a tag is declared on its own, and named wherever it is used.
    fn tag_spelling(&mut self, specifier: Node<'t>) -> Option<String> {
        let tag = self.symbols.tag_of(specifier)?;
        if self.symbols[tag].kind == SymbolKind::Enum {
            return Some(self.enum_representation(tag).to_owned());
        }
        (!self.stays_in_place(tag)).then(|| format!("{} {}", specifier.word(), self.device_name(tag)))
    }

    /// Whether a C structure is printed inside the declaration that defines it.
    pub(super) fn stays_in_place(&self, tag: SymbolId<'t>) -> bool {
        let holder = self.symbols[tag].declaration.parent();
        let is_member = holder.is_some_and(|holder| holder.kind() == Kind::FieldDeclaration);
        let is_bare = holder.is_some_and(|holder| holder.field(Field::Declarator).is_none());
        self.symbols[tag].name.is_empty() && (is_member && is_bare || self.naming_alias(tag).is_some())
    }

    /// The `typedef` that gives a type without a tag its name.
    pub(super) fn naming_alias(&self, tag: SymbolId<'t>) -> Option<SymbolId<'t>> {
        let holder = self.symbols[tag].declaration.parent().filter(|holder| holder.kind() == Kind::TypeDefinition)?;
        self.symbols.declared_by(holder.fields(Field::Declarator).find(|declarator| declarator.tokens().len() == 1)?)
    }

    /// The node's tokens with the outermost of `replacements`, which are in source order, put in.
    fn parts(&mut self, node: Node<'t>, replacements: Vec<Replacement>) -> Vec<Part> {
        let tokens = &node.tree().tokens;
        let mut parts = Vec::new();
        let mut at = node.range().start;
        let end = (node.range().end..node.range().end, Part::Text(String::new()));
        for (range, part) in replacements.into_iter().chain([end]) {
            if range.start < at {
                continue;
            }
            self.changes += usize::from(!range.is_empty() && matches!(part, Part::Text(_)));
            let blank = |at: usize| {
                if node.range().contains(&at) && at > node.range().start && tokens[at].spaced { " " } else { "" }
            };
            let lead = if at < range.start { blank(at) } else { "" };
            let trail = if part == Part::Text(String::new()) { "" } else { blank(range.start) };
            parts.push(Part::Text(format!("{lead}{}{trail}", self.keywords(&tokens[at..range.start]))));
            parts.push(part);
            at = range.end;
        }
        parts.retain(|part| !matches!(part, Part::Text(text) if text.is_empty()));
        parts
    }

    fn keywords(&mut self, tokens: &[Token]) -> String {
        let mut tokens: Vec<Token> = tokens.iter().filter(|token| token.kind != TokenKind::Pragma).cloned().collect();
        for token in &mut tokens {
            if let Some((_, spelling)) = KEYWORDS.iter().find(|(keyword, _)| self.is_c() && token.is(keyword)) {
                token.text = (*spelling).to_owned();
                self.changes += 1;
            }
        }
        join(tokens.iter().filter(|token| !token.text.is_empty()))
    }

    /// The user's text where it is valid, and else [`Self::spell`]'s.
    pub(super) fn text_or_spelling(&mut self, node: Node<'t>) -> String {
        let changes = self.changes;
        let spelling = self.spell(node);
        if changes == self.changes && self.keeps_text(node) {
            return self.program.sources.text(node.span()).into_owned();
        }
        spelling
    }

    /// How device code names a symbol that is not a variable, where the user wrote `name`.
    pub(super) fn reference_to(&mut self, symbol: SymbolId<'t>, name: Node<'t>) -> String {
        let is_member = self.symbols.scope_kind(symbol) == crate::front::c::symbols::ScopeKind::Class;
        let loses_class = is_member
            && self.context.code == Code::Region
            && !self.context.repeated.contains(&symbol)
            && !Path::new(name.tokens()).is_qualified();
        let text = match () {
            _ if self.is_c() => self.device_name(symbol),
            _ if loses_class && let Some(owner) = self.owner_of(symbol, name) => {
                let keyword = if Path::new(name.tokens()).has_arguments { "template " } else { "" };
                format!("{owner}::{keyword}{}", name.text())
            }
            _ => name.text(),
        };
        self.changes += usize::from(text != name.text());
        text
    }
}

type Replacement = (std::ops::Range<usize>, Part);
