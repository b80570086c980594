//! The comments and blank lines between statements.

use bstr::ByteSlice;

use super::Lowering;
use crate::ir::{Stmt, StmtKind};
use crate::source::Span;

impl Lowering<'_> {
    /// What stands between the token at `position` and the one before it.
    pub(super) fn comments_before(&self, position: usize) -> Vec<Stmt> {
        let tokens = &self.program.tree.tokens;
        let (Some(before), Some(after)) = (tokens.get(position.wrapping_sub(1)), tokens.get(position)) else {
            return Vec::new();
        };
        if before.span.file != after.span.file || before.span.end > after.span.start {
            return Vec::new();
        }
        let gap = Span { start: before.span.end, end: after.span.start, ..after.span };
        let text = decoded(&self.program.sources[gap.file].bytes[gap.range()]);
        let (mut found, rest) = comments(&text, true);
        // Of the text between `#` lines, only the preprocessor knows what is active.
        if let Some((_, last_lines)) = rest.rsplit_once('#') {
            found.extend(comments(last_lines.trim_start_matches(|letter| letter != '\n'), false).0);
        }
        found.into_iter().map(|kind| Stmt::new(kind).at(gap)).collect()
    }
}

/// Text that is not UTF-8 is taken for Latin-1.
fn decoded(bytes: &[u8]) -> String {
    let text = bytes.to_str().map_or_else(|_| bytes.iter().map(|&byte| char::from(byte)).collect(), str::to_owned);
    text.replace('\r', "")
}

/// The comments and blank lines that begin `text`, and what follows them.
fn comments(mut text: &str, mut trailing: bool) -> (Vec<StmtKind>, &str) {
    let mut found = Vec::new();
    loop {
        let rest = text.trim_start();
        let line_ends = text[..text.len() - rest.len()].matches('\n').count();
        trailing &= line_ends == 0;
        if line_ends > 1 {
            found.push(StmtKind::Comment { text: String::new(), trailing: false });
        }
        let length = match rest.get(..2) {
            Some("//") => rest.find('\n').unwrap_or(rest.len()),
            Some("/*") => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            _ => return (found, rest),
        };
        // A backslash would join the next line of generated code to the comment.
        let comment = rest[..length].trim_end_matches(|letter: char| letter == '\\' || letter.is_whitespace());
        found.push(StmtKind::Comment { text: comment.to_owned(), trailing });
        text = &rest[length..];
    }
}
