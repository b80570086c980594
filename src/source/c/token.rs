//! Preprocessing tokens.

use std::rc::Rc;

use super::MacroId;
use crate::source::Span;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TokenKind {
    Name,
    Number,
    String,
    Character,
    /// `>>` is two of these, so that each can close a template's arguments.
    #[default]
    Punctuator,
    /// A whole `#` line other than a pragma; its text follows the `#`.
    Control,
    /// A `#pragma` line or a `_Pragma` operator; its text follows the word `pragma`.
    Pragma,
}

#[derive(Clone, Debug, Default)]
pub struct Token {
    pub kind: TokenKind,
    pub text: String,
    /// For a token that a macro gave, the whole of the outermost call.
    pub span: Span,
    pub line: usize,
    pub spaced: bool,
    pub starts_line: bool,
    /// A macro call gave it.
    pub expanded: bool,
    /// The macros that its call went through; none if they alone do not decide what it gave.
    pub macros: Rc<[MacroId]>,
    /// A `#` line, inactive code or a macro that gave nothing stands before it.
    pub after_hole: bool,
    /// How many macro definitions and removals come before it.
    pub moment: usize,
}

impl Token {
    pub fn is(&self, text: &str) -> bool {
        self.text == text && self.kind != TokenKind::Pragma
    }

    pub fn is_name(&self) -> bool {
        self.kind == TokenKind::Name
    }

    /// Whether the two would read as other tokens with nothing between them.
    fn merges_with(&self, next: &Self) -> bool {
        match (self.kind, next.kind) {
            (TokenKind::Punctuator, TokenKind::Punctuator) => {
                let pair = [self.text.as_bytes(), next.text.as_bytes()].concat();
                pair.starts_with(b"/*") || pair.starts_with(b"//") || super::lexer::punctuator(&pair) > self.text.len()
            }
            (TokenKind::Punctuator, _) | (_, TokenKind::Punctuator) => false,
            _ => true,
        }
    }

    fn nesting(&self) -> isize {
        match self.text.as_str() {
            "(" | "[" | "{" => 1,
            ")" | "]" | "}" => -1,
            _ => 0,
        }
    }
}

/// The tokens as one line of text, spaced as they were written.
pub fn join<'a>(tokens: impl IntoIterator<Item = &'a Token>) -> String {
    let mut text = String::new();
    let mut previous: Option<&Token> = None;
    for token in tokens {
        if previous.is_some_and(|previous| token.spaced || previous.merges_with(token)) {
            text.push(' ');
        }
        text.push_str(&token.text);
        previous = Some(token);
    }
    text
}

/// The index of the bracket that closes the one at `open`.
pub fn closing(tokens: &[Token], open: usize) -> Option<usize> {
    let mut depth = 0;
    let length = tokens.get(open..)?.iter().position(|token| {
        depth += token.nesting();
        depth <= 0
    })?;
    (length > 0).then_some(open + length)
}

/// The parts between commas that no bracket encloses.
pub fn split_at_commas(tokens: &[Token]) -> impl Iterator<Item = &[Token]> {
    let mut depth = 0;
    tokens.split(move |token| {
        depth += token.nesting();
        depth == 0 && token.is(",")
    })
}
