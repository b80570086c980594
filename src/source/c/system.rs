//! The text of system headers, which is searched for single names and never parsed.

use std::cell::RefCell;
use std::collections::HashMap;

use bstr::ByteSlice;

use super::{Token, lex};

#[derive(Debug, Default)]
pub struct SystemText {
    text: Vec<u8>,
    /// Where the text of each of the user's `#include`s starts, and the name between its brackets.
    includes: Vec<(usize, Option<String>)>,
    mentions: RefCell<HashMap<String, Option<usize>>>,
    typedefs: RefCell<HashMap<String, Option<Vec<Token>>>>,
}

impl SystemText {
    pub(super) fn begin_include(&mut self, name: Option<String>) {
        self.text.push(b'\n');
        self.includes.push((self.text.len(), name));
    }

    pub(super) fn push(&mut self, line: &[u8]) {
        self.text.extend_from_slice(line);
    }

    pub(super) fn end(&self) -> usize {
        self.text.len()
    }

    /// The header that the user included to get the text at `offset`.
    pub fn header_at(&self, offset: usize) -> Option<&str> {
        self.includes.iter().rfind(|(start, _)| *start <= offset)?.1.as_deref()
    }

    fn occurrences(&self, name: &str) -> impl Iterator<Item = usize> {
        let in_word = |at: usize| self.text.get(at).is_some_and(|byte| byte.is_ascii_alphanumeric() || *byte == b'_');
        self.text.find_iter(name).filter(move |&at| !in_word(at.wrapping_sub(1)) && !in_word(at + name.len()))
    }

    /// Where the name first stands.
    pub fn mention(&self, name: &str) -> Option<usize> {
        *self.mentions.borrow_mut().entry(name.to_owned()).or_insert_with(|| self.occurrences(name).next())
    }

    /// The tokens between `typedef` and `name;` outside any class, without the body of a `struct` or an `enum`.
    pub fn typedef(&self, name: &str) -> Option<Vec<Token>> {
        let search = || self.occurrences(name).find_map(|at| self.typedef_ending(at, name));
        self.typedefs.borrow_mut().entry(name.to_owned()).or_insert_with(search).clone()
    }

    fn typedef_ending(&self, at: usize, name: &str) -> Option<Vec<Token>> {
        if !self.text[at + name.len()..].trim_ascii_start().starts_with(b";") {
            return None;
        }
        let before = self.text[..at].trim_ascii_end();
        let head = if before.ends_with(b"}") { &before[..opening_brace(before)?] } else { before };
        let statement = &head[head.rfind_byteset(b";{}").map_or(0, |end| end + 1)..];
        let (lead, rest) = statement.split_once_str("typedef")?;
        // Standard headers indent a class's members by more than this.
        let indentation = lead.iter().rev().take_while(|&&byte| byte == b' ').count();
        (indentation <= 2).then(|| lex(rest))
    }
}

/// The offset of the brace that the last byte closes.
fn opening_brace(text: &[u8]) -> Option<usize> {
    let mut depth = 0;
    text.iter().rposition(|&byte| {
        depth += isize::from(byte == b'}') - isize::from(byte == b'{');
        depth == 0
    })
}
