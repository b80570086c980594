//! The formats that `printf` can follow.

use super::cursor::Cursor;
use crate::source::Span;
use crate::source::fortran::{Role, Sentence};

/// The most descriptors, once repeat counts are multiplied out.
const LIMIT: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Descriptor {
    Text(Vec<u8>),
    /// What goes after `%`: a width and a precision, and for a real the conversion.
    Value(String),
}

pub fn parse_format(text: Vec<u8>) -> Option<Vec<Descriptor>> {
    Cursor::new(&Sentence::at(Role::Code, text, Span::default())).descriptor()
}

impl Cursor<'_> {
    fn descriptor(&mut self) -> Option<Vec<Descriptor>> {
        self.descend().ok()?;
        let count = self.label().map_or(1, |count| count as usize);
        let once = match self.eat_any(&["(", "x", "/", "a", "i", "l", "f", "es"]) {
            Some("(") => {
                let mut group = Vec::new();
                while !self.eat(")") {
                    group.extend(self.descriptor().filter(|_| group.len() <= LIMIT)?);
                    self.eat(",");
                }
                group
            }
            Some("x") => vec![Descriptor::Text(b" ".to_vec())],
            Some("/") => vec![Descriptor::Text(b"\n".to_vec())],
            Some(letter) => {
                let size = self.take_while(|byte| byte.is_ascii_digit() || byte == b'.');
                vec![Descriptor::Value(match (letter, size.trim_start_matches('0')) {
                    ("a", width) if !width.is_empty() => format!("{width}.{width}"),
                    ("f", size) => format!("#{size}f"),
                    ("es", size) => format!("{size}E"),
                    (_, size) => size.to_owned(),
                })]
            }
            None => vec![Descriptor::Text(self.literal().ok()?)],
        };
        let total = once.len().checked_mul(count).filter(|&total| total <= LIMIT)?;
        Some(once.into_iter().cycle().take(total).collect())
    }
}
