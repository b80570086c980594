//! OpenMP's C++ attributes, as the pragmas that they stand for.

use super::{Token, TokenKind, closing, join, split_at_commas};

/// The pragmas that a leading `[[omp::directive(…)]]` or `[[omp::sequence(…)]]` stands for, and its length.
pub(super) fn attribute_pragmas(tokens: &[Token]) -> Option<(Vec<Token>, usize)> {
    let [open, inner, first, second, ..] = tokens else { return None };
    if !(open.is("[") && inner.is("[") && (first.is("omp") || first.is("using") && second.is("omp"))) {
        return None;
    }
    let close = closing(tokens, 0)?;
    let mut pragmas = Vec::new();
    let mut at = 2;
    while at < close {
        if let Some(end) = tokens[at].is("directive").then(|| closing(tokens, at + 1)).flatten() {
            let parts: Vec<String> = split_at_commas(&tokens[at + 2..end]).map(join).collect();
            let text = format!("omp {}", parts.join(" "));
            pragmas.push(Token { kind: TokenKind::Pragma, text, spaced: true, ..Token::default() });
            at = end;
        }
        at += 1;
    }
    (!pragmas.is_empty()).then_some((pragmas, close + 1))
}

pub(super) fn without_directive_attributes(mut tokens: &[Token]) -> Vec<Token> {
    let mut output = Vec::new();
    while let Some(first) = tokens.first() {
        let (mut next, taken) = attribute_pragmas(tokens).unwrap_or_else(|| (vec![first.clone()], 1));
        output.append(&mut next);
        tokens = &tokens[taken..];
    }
    output
}
