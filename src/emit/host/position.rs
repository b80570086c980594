//! Questions about the text around an edit.

use std::borrow::Cow;
use std::ops::Range;

use bstr::ByteSlice;

use crate::source::{Edit, FileId, SourceFile, Sources, Span};

/// How far from a directive code is looked for, since each of a long run of them looks past all the others.
const NEARBY_LINES: usize = 1000;

#[derive(Clone, Copy)]
pub struct Text<'a> {
    id: FileId,
    pub file: &'a SourceFile,
}

impl<'a> Text<'a> {
    pub fn new(sources: &'a Sources, id: FileId) -> Self {
        Self { id, file: &sources[id] }
    }

    pub fn span(self, start: usize, end: usize) -> Span {
        Span::new(self.id, start..end)
    }

    pub fn at(self, offset: usize) -> Span {
        self.span(offset, offset)
    }

    /// After any byte-order mark.
    pub fn line_start(self, offset: usize) -> usize {
        let start = self.file.line_range(self.file.line_of(offset)).start;
        let mark = "\u{feff}".as_bytes();
        if start == 0 && self.file.bytes.starts_with(mark) { mark.len().min(offset) } else { start }
    }

    /// Before the line end.
    pub fn line_end(self, offset: usize) -> usize {
        offset + self.file.bytes[offset..].find_byteset(b"\r\n").unwrap_or(self.file.bytes.len() - offset)
    }

    /// The part of its line before `offset`.
    pub fn before(self, offset: usize) -> Cow<'a, str> {
        self.file.bytes[self.line_start(offset)..offset].to_str_lossy()
    }

    /// The part of its line from `offset` on, without blanks at either end.
    pub fn after(self, offset: usize) -> Cow<'a, str> {
        self.file.bytes[offset..self.line_end(offset)].trim_ascii().to_str_lossy()
    }

    pub fn begins_line(self, offset: usize) -> bool {
        self.before(offset).trim().is_empty()
    }

    /// The indentation of the code around a directive, which may itself stand in the first column. `is_code` passes over
    /// comments and directives, and `ends_block` knows a line that stands further out than those before it.
    pub fn indentation(
        self,
        directive: Span,
        is_code: impl Fn(&str) -> bool,
        ends_block: impl Fn(&str) -> bool,
    ) -> String {
        let code = |line: &'a [u8]| Some(line.to_str_lossy()).filter(|line| !line.trim().is_empty() && is_code(line));
        let next = self.file.bytes[self.line_end(directive.end)..].lines().take(NEARBY_LINES).find_map(code);
        let previous =
            || self.file.bytes[..self.line_start(directive.start)].rsplit_str("\n").take(NEARBY_LINES).find_map(code);
        let line = next.filter(|line| !ends_block(line.trim())).or_else(previous).unwrap_or_default();
        line.chars().take_while(|character| matches!(character, ' ' | '\t')).collect()
    }

    /// Takes out the statements that follow a directive.
    pub fn removal(self, directive_end: usize, statements: Span) -> Edit {
        let before = self.file.bytes.get(directive_end..statements.start).unwrap_or_default();
        let start = statements.start - (before.len() - before.trim_ascii_end().len());
        Edit::new(self.span(start, statements.end), "")
    }

    /// What the preprocessor lines in a range mean for the code around it.
    pub fn preprocessing(self, range: Range<usize>) -> Preprocessing {
        let (mut depth, mut found) = (0_isize, Preprocessing::default());
        for line in self.file.bytes.get(range).unwrap_or_default().lines() {
            let Some(name) = preprocessor_line(line) else { continue };
            depth += isize::from(name.starts_with(b"if")) - isize::from(name.starts_with(b"endif"));
            found.leaves_branch |= depth < 0;
            found.defines |= name.starts_with(b"define") || name.starts_with(b"undef");
        }
        found.enters_branch = depth > 0;
        found
    }
}

/// What follows the `#` that begins a line.
pub fn preprocessor_line(line: &[u8]) -> Option<&[u8]> {
    line.trim_ascii_start().strip_prefix(b"#").map(<[u8]>::trim_ascii_start)
}

#[derive(Clone, Copy, Default)]
pub struct Preprocessing {
    /// The range starts in a branch of an `#if` and ends outside it.
    pub leaves_branch: bool,
    pub enters_branch: bool,
    pub defines: bool,
}
