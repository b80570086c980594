//! The names in a stretch of code. They are read from its tokens, since masks hide some from the tree.

use std::ops::Range;

use crate::front::c::Program;
use crate::front::c::symbols::{Path, ScopeKind, SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::Namer;
use crate::source::c::{Token, closing};
use crate::spelling::listed;

pub struct Mention<'t> {
    /// With its qualifiers.
    pub tokens: Range<usize>,
    pub name: &'t str,
    pub meaning: Meaning<'t>,
}

pub enum Meaning<'t> {
    Symbol(SymbolId<'t>),
    /// A member of a class that only the compiler may know: after `.` or `->`, or `T::`.
    Member,
    This,
    /// No file of the user's declares it.
    Foreign(Path),
}

impl<'t> Mention<'t> {
    pub fn symbol(&self) -> Option<SymbolId<'t>> {
        match self.meaning {
            Meaning::Symbol(symbol) => Some(symbol),
            _ => None,
        }
    }

    /// The token of its last name.
    pub fn position(&self) -> usize {
        self.tokens.end - 1
    }
}

/// Where the attribute that begins at `at` ends.
pub fn past_attribute(tokens: &[Token], at: usize) -> Option<usize> {
    let open = match (tokens.get(at)?.text.as_str(), tokens.get(at + 1)?.text.as_str()) {
        ("[", "[") => at,
        ("__attribute__", "(") => at + 1,
        _ => return None,
    };
    Some(closing(tokens, open)? + 1)
}

impl<'t> Program<'t> {
    /// The text of a token, or nothing past either end of the file.
    pub(super) fn word(&self, position: usize) -> &'t str {
        self.tree.tokens.get(position).map_or("", |token| &token.text)
    }

    pub(super) fn word_before(&self, position: usize) -> &'t str {
        self.word(position.wrapping_sub(1))
    }

    pub(super) fn mentions(&self, range: Range<usize>) -> Vec<Mention<'t>> {
        let mut mentions = Vec::new();
        let mut at = range.start;
        while at < range.end {
            let past = past_attribute(&self.tree.tokens, at);
            mentions.extend(self.mention(at).filter(|_| past.is_none()));
            at = past.unwrap_or(at + 1);
        }
        mentions
    }

    pub fn symbols_in(&self, range: Range<usize>) -> impl Iterator<Item = SymbolId<'t>> + use<'t> {
        self.mentions(range).into_iter().filter_map(|mention| mention.symbol())
    }

    pub(super) fn mention(&self, position: usize) -> Option<Mention<'t>> {
        let name = self.tree.tokens.get(position).filter(|token| token.is_name())?.text.as_str();
        let tokens = self.path_start(position)..position + 1;
        let path = Path::new(&self.tree.tokens[tokens.clone()]);
        let found = self.symbols.find(&path, position);
        let lead = if self.word_before(tokens.start) == "template" { tokens.start - 1 } else { tokens.start };
        let is_selected = match self.word_before(lead) {
            // An arrow also stands before a trailing result type.
            "->" => !found.is_some_and(|symbol| self.symbols[symbol].kind.is_type()) && path.qualifiers.is_empty(),
            operator => operator == ".",
        };
        let qualifier = path.qualifiers.first().and_then(|first| self.symbols.lookup(first, position));
        let is_in_class = qualifier.is_some() && (found.is_none() || path.has_arguments && self.is_member(found?));
        let meaning = match found {
            _ if name == "this" => Meaning::This,
            _ if is_selected || is_in_class => Meaning::Member,
            Some(symbol) => Meaning::Symbol(symbol),
            None if Namer::is_reserved(name) && !listed("threadIdx blockIdx blockDim gridDim", name) => return None,
            None => Meaning::Foreign(path),
        };
        Some(Mention { tokens, name, meaning })
    }

    fn path_start(&self, mut start: usize) -> usize {
        loop {
            let colons = if self.word_before(start) == "template" { start - 1 } else { start };
            if self.word_before(colons) != "::" {
                return start;
            }
            let end = self.template_arguments_start(colons - 1);
            let before = end.checked_sub(1).map(|at| &self.tree.tokens[at]);
            match before.filter(|token| token.is_name() && (token.is("std") || !Namer::is_reserved(&token.text))) {
                Some(_) => start = end - 1,
                None => return colons - 1,
            }
        }
    }

    /// The `<` of the template arguments that end just before `end`, or else `end`.
    fn template_arguments_start(&self, end: usize) -> usize {
        let mut depth = 0;
        let within = (0..end).rev().take_while(|&at| !listed("; { }", self.word(at)));
        let open = within.into_iter().find(|&at| {
            depth += i32::from(self.word(at) == ">") - i32::from(self.word(at) == "<");
            depth <= 0
        });
        open.filter(|_| self.word_before(end) == ">").unwrap_or(end)
    }

    pub(super) fn is_member(&self, symbol: SymbolId<'t>) -> bool {
        self.symbols.scope_kind(symbol) == ScopeKind::Class
    }

    /// The class of a member.
    pub fn class_of(&self, symbol: SymbolId<'t>) -> Option<SymbolId<'t>> {
        self.symbols[self.symbols[symbol].scope].owner.filter(|&owner| self.symbols[owner].kind == SymbolKind::Class)
    }

    /// The members of that name, in any class.
    pub(super) fn members_named(&self, name: &str) -> Vec<SymbolId<'t>> {
        self.symbols.named(name).iter().copied().filter(|&symbol| self.class_of(symbol).is_some()).collect()
    }

    pub(super) fn members(&self, class: SymbolId<'t>) -> &[SymbolId<'t>] {
        self.symbols[class].members.map_or(&[], |scope| &self.symbols[scope].symbols)
    }

    /// The functions that a call by the name of `function` may reach, through the namespaces of its arguments too.
    pub(super) fn candidates(&self, function: SymbolId<'t>) -> Vec<SymbolId<'t>> {
        let named = self.symbols.named(&self.symbols[function].name).iter().copied();
        let rivals = named.filter(|&other| {
            let is_free = !self.is_member(function) && !self.is_member(other);
            is_free || self.symbols[other].scope == self.symbols[function].scope
        });
        self.definitions(rivals)
    }

    /// The functions that a call by a name which is not in sight may reach through its arguments' namespaces.
    pub(super) fn found_by_arguments(&self, mention: &Mention<'t>) -> Vec<SymbolId<'t>> {
        let is_call = matches!(&mention.meaning, Meaning::Foreign(path) if !path.is_qualified())
            && listed("( <", self.word(mention.tokens.end));
        self.definitions(self.symbols.named(mention.name).iter().copied().filter(|&it| is_call && !self.is_member(it)))
    }

    /// The initial values that a class gives its data members.
    pub(super) fn member_initialisers(&self, class: SymbolId<'t>) -> Vec<Node<'t>> {
        let fields = self.members(class).iter().filter(|&&member| self.symbols.needs_object(member));
        let fields = fields.map(|&field| &self.symbols[field]).filter(|field| field.kind == SymbolKind::Variable);
        fields.filter_map(|field| field.initialiser()).collect()
    }

    /// Each of the functions among `symbols` once.
    pub(super) fn definitions(&self, symbols: impl IntoIterator<Item = SymbolId<'t>>) -> Vec<SymbolId<'t>> {
        let functions = symbols.into_iter().filter(|&symbol| self.symbols[symbol].kind == SymbolKind::Function);
        itertools::Itertools::unique(functions.map(|function| self.symbols.function_definition(function))).collect()
    }

    /// The tokens before the declarators of a symbol's declaration, which name its type.
    pub fn specifiers(&self, symbol: SymbolId<'t>) -> Range<usize> {
        let declaration = self.symbols[symbol].declaration;
        let Range { start, end } = declaration.range();
        match declaration.kind() {
            Kind::LambdaCaptureInitializer => start..start,
            Kind::ForRangeLoop => declaration.field(Field::Type).map_or(start..start, Node::range),
            _ => start..declaration.field(Field::Declarator).map_or(end, |first| first.range().start),
        }
    }

    pub(super) fn declares_within(&self, node: Node<'t>, symbol: SymbolId<'t>) -> bool {
        node.range().contains(&self.symbols[symbol].declaration.range().start)
    }
}
