//! Output is edits to the original bytes, so everything untouched survives exactly.

use bstr::ByteSlice;

use super::{SourceFile, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    /// Lines end in `\n`; they take the file's own line end when applied.
    pub text: String,
}

impl Edit {
    pub fn new(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }
}

/// Applies one file's edits. Insertions at one place keep their order and come before a replacement that starts there;
/// an edit inside a replaced range goes with the text that it would have changed.
pub fn apply_edits<'a>(file: &SourceFile, edits: impl IntoIterator<Item = &'a Edit>) -> Vec<u8> {
    let mut edits: Vec<&Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| (edit.span.start, edit.span.start != edit.span.end, std::cmp::Reverse(edit.span.end)));
    let line_end = if file.bytes[file.line_range(1)].ends_with(b"\r\n") { "\r\n" } else { "\n" };
    let mut output = Vec::with_capacity(file.bytes.len());
    let mut copied = 0;
    for edit in edits {
        if edit.span.start < copied {
            continue;
        }
        output.extend_from_slice(&file.bytes[copied..edit.span.start]);
        output.extend(edit.text.as_bytes().replace("\r\n", "\n").replace("\n", line_end));
        copied = edit.span.end;
    }
    output.extend_from_slice(&file.bytes[copied..]);
    output
}
