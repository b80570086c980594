//! Runs tree-sitter on masked tokens.

use std::ops::Range;

use super::tree::NodeData;
use super::{Field, Kind, Mask, Masks, PADDED, Tree};
use crate::source::Language;
use crate::source::c::{Token, TokenKind};
use crate::source::limits::SYNTAX_DEPTH;

/// The text that the parser reads.
struct Masked {
    text: String,
    /// Where each token starts and ends in `text`.
    places: Vec<Range<usize>>,
}

impl Masked {
    fn new(tokens: &[Token], masks: &Masks) -> Self {
        let mut text = String::new();
        let mut places: Vec<Range<usize>> = Vec::with_capacity(tokens.len());
        for (index, token) in tokens.iter().enumerate() {
            let spelling = match masks.get(index) {
                Mask::Shown => &token.text,
                Mask::As(spelling) => spelling,
                Mask::Hidden | Mask::Continued => "",
            };
            let is_shift = index > 0 && tokens[index - 1].is(">") && token.text.starts_with('>');
            // The grammar has the brackets of `operator()` and `operator[]` as one token.
            let closes_operator = index > 1 && tokens[index - 2].is("operator") && (token.is(")") || token.is("]"));
            if !spelling.is_empty() && !is_shift && !closes_operator {
                text.push(if token.starts_line { '\n' } else { ' ' });
            }
            places.push(text.len()..text.len() + spelling.len());
            text.push_str(spelling);
        }
        text.push('\n');
        Self { text, places }
    }

    fn is_padding(&self, byte: usize, masks: &Masks) -> bool {
        let token = self.places.partition_point(|place| place.end <= byte);
        masks.get(token) == PADDED && self.places[token].start < byte
    }

    /// The tokens of a node: hidden ones belong to the declaration that they begin.
    fn tokens_of(&self, bytes: Range<usize>, kind: Kind, tokens: &[Token], masks: &Masks) -> Range<usize> {
        let mut start = self.places.partition_point(|place| place.end <= bytes.start);
        let mut end = self.places.partition_point(|place| place.start < bytes.end).max(start);
        while end > start && masks.get(end) == Mask::Continued {
            end += 1;
        }
        let is_specifier = |at: usize| masks.get(at) == Mask::Hidden && tokens[at].kind != TokenKind::Pragma;
        while kind.has_specifiers() && start > 0 && is_specifier(start - 1) {
            start -= 1;
        }
        start..end
    }
}

impl Tree {
    /// `anchor` is the position of the directive that `tokens` come from, if they do.
    pub fn parse(tokens: Vec<Token>, masks: &Masks, language: Language, anchor: Option<usize>) -> Self {
        let grammar = if language == Language::C { tree_sitter_c::LANGUAGE } else { tree_sitter_cpp::LANGUAGE };
        let masked = Masked::new(&tokens, masks);
        let mut parser = tree_sitter::Parser::new();
        let parsed = parser.set_language(&grammar.into()).ok().and_then(|()| parser.parse(&masked.text, None));
        let whole = NodeData { kind: Kind::Error, field: None, tokens: 0..tokens.len(), parent: None, end: 1 };
        let nodes = parsed.map_or(vec![whole], |parsed| flatten(&parsed, &masked, &tokens, masks));
        Self { tokens, nodes, anchor }
    }
}

fn flatten(parsed: &tree_sitter::Tree, masked: &Masked, tokens: &[Token], masks: &Masks) -> Vec<NodeData> {
    let mut kinds = std::collections::HashMap::new();
    let mut nodes: Vec<NodeData> = Vec::new();
    // Padding is entered, but has no node.
    let mut open: Vec<Option<usize>> = Vec::new();
    let mut cursor = parsed.walk();
    loop {
        let node = cursor.node();
        let field = cursor.field_name().and_then(|name| name.parse().ok());
        if masked.is_padding(node.start_byte(), masks) {
            if cursor.goto_first_child() {
                open.push(None);
                continue;
            }
        } else if node.is_named() || node.is_missing() || field == Some(Field::Operator) {
            let mut kind = *kinds.entry(node.kind_id()).or_insert_with(|| node.kind().parse().unwrap_or_default());
            let range = masked.tokens_of(node.byte_range(), kind, tokens, masks);
            let at_pragma = tokens.get(range.start).is_some_and(|first| first.kind == TokenKind::Pragma);
            if node.is_missing() || open.len() >= SYNTAX_DEPTH {
                kind = Kind::Error;
            } else if at_pragma && matches!(kind, Kind::WhileStatement | Kind::ExpressionStatement) {
                kind = Kind::Directive;
            }
            nodes.push(NodeData {
                kind,
                field,
                tokens: range,
                parent: open.iter().rev().find_map(|&it| it),
                end: nodes.len() + 1,
            });
            if open.len() < SYNTAX_DEPTH && cursor.goto_first_child() {
                open.push(Some(nodes.len() - 1));
                continue;
            }
        }
        while !cursor.goto_next_sibling() {
            let Some(finished) = open.pop() else { return nodes };
            if let Some(finished) = finished {
                nodes[finished].end = nodes.len();
            }
            cursor.goto_parent();
        }
    }
}
