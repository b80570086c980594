//! Names with qualifiers and template arguments.

use crate::source::c::{Token, closing};

/// `::outer<T>::inner`, without its template arguments.
#[derive(Debug, Default)]
pub struct Path {
    pub is_absolute: bool,
    pub qualifiers: Vec<String>,
    pub name: String,
    pub has_arguments: bool,
}

impl Path {
    pub fn new(tokens: &[Token]) -> Self {
        let mut path = Self::default();
        let (mut at, mut depth) = (0, 0);
        while let Some(token) = tokens.get(at) {
            match token.text.as_str() {
                "operator" if depth == 0 => {
                    path.name = tokens[at..].iter().map(|token| token.text.as_str()).collect();
                    break;
                }
                "<" => (depth, path.has_arguments) = (depth + 1, true),
                ">" => depth -= 1,
                "(" => at = closing(tokens, at).unwrap_or(at),
                "typename" | "template" if tokens.len() > 1 => {}
                _ if depth > 0 => {}
                "::" if path.name.is_empty() => path.is_absolute = true,
                "::" => path.qualifiers.push(std::mem::take(&mut path.name)),
                text => path.name.push_str(text),
            }
            at += 1;
        }
        path
    }

    pub fn is_qualified(&self) -> bool {
        self.is_absolute || !self.qualifiers.is_empty()
    }

    /// Whether it may name something of the standard library.
    pub fn may_be_standard(&self) -> bool {
        self.qualifiers.iter().all(|qualifier| qualifier == "std")
    }
}
