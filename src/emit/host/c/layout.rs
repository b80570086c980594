//! Where generated C and C++ goes in the user's text, and how it is laid out.

use std::collections::HashSet;

use bstr::ByteSlice;
use itertools::Itertools;

use crate::emit::host::lines::{Kind, Line, Lines, break_point};
use crate::emit::host::position::preprocessor_line;
use crate::emit::host::{Context, Planned, Text, Wrapping};
use crate::ir::{Quote, WIDTH, comment_lines};
use crate::source::{Edit, Span};

/// Replaces the directive, and gives the edit that goes after its statements.
pub fn place(context: Context, directive: &Planned, wrapping: Wrapping, edits: &mut Vec<Edit>) -> Option<Edit> {
    let Wrapping { mut opening, closing } = wrapping;
    let span = directive.site.quote.span;
    let text = context.text(span);
    let indentation = indentation_at(text, directive.site.extent.map_or(span.end, |extent| extent.start));
    let ending = match directive.site.extent {
        Some(extent) => {
            let end = after_statement(text, extent.end);
            Some(Edit::new(end, format!("\n{}{}", render(&closing, &indentation), line_end(&closing, text, end.end))))
        }
        None => {
            opening.append(closing);
            None
        }
    };
    let (start, lead) =
        if text.begins_line(span.start) { (text.line_start(span.start), "") } else { (span.start, "\n") };
    let tail = line_end(&opening, text, span.end);
    edits.push(Edit::new(text.span(start, span.end), format!("{lead}{}{tail}", render(&opening, &indentation))));
    edits.extend(directive.replaced().map(|statements| text.removal(span.end, statements)));
    ending
}

/// The indentation of the code that starts at or after `offset`. Directives and their braces often stand in the first
/// column.
pub fn indentation_at(text: Text, offset: usize) -> String {
    let is_code = |line: &str| !line.starts_with(['{', '/']) && !line.trim_start().starts_with('#');
    let line = &text.file.bytes[text.line_start(offset)..text.line_end(offset)];
    if is_code(&line.to_str_lossy()) && !text.after(offset).is_empty() {
        return text.file.indentation_at(offset).into_owned();
    }
    text.indentation(text.at(offset), is_code, |line| line.starts_with('}'))
}

/// Only a statement can share its line with the text that follows `offset`.
fn line_end(lines: &Lines, text: Text, offset: usize) -> &'static str {
    let needs_its_line = lines.lines.last().is_some_and(|line| line.kind != Kind::Statement);
    if needs_its_line && !text.after(offset).is_empty() { "\n" } else { "" }
}

/// Where more lines can follow the statement that ends at `end`: past a comment on its line.
pub fn after_statement(text: Text, end: usize) -> Span {
    let rest = text.after(end);
    let is_comment = rest.starts_with("//") || rest.starts_with("/*") && rest.find("*/") == rest.len().checked_sub(2);
    text.at(if is_comment { text.line_end(end) } else { end })
}

/// Turns a directive that needs no calls into a comment.
pub fn comment(context: Context, quote: &Quote) -> Edit {
    let file = context.text(quote.span);
    let (rest, margin) = (file.after(quote.span.end), file.file.indentation_at(quote.span.start));
    let ends_line = rest.is_empty() || rest.starts_with("//");
    let text = if ends_line {
        line_comment(&quote.text, &margin)
    } else {
        format!("/* {} */", quote.text.replace("*/", "* /"))
    };
    Edit::new(quote.span, text)
}

/// Lines after the first begin with `margin`.
fn line_comment(text: &str, margin: &str) -> String {
    let width = WIDTH.saturating_sub(margin.len() + "// ".len()).max(WIDTH / 2);
    comment_lines(text, width).iter().map(|line| format!("// {line}")).join(&format!("\n{margin}"))
}

fn render(lines: &Lines, indentation: &str) -> String {
    let render = |Line { kind, depth, text }: &Line| {
        let margin = format!("{indentation}{}", "  ".repeat(*depth));
        match kind {
            Kind::Statement => wrapped(text, &margin),
            Kind::Comment => format!("{margin}{}", line_comment(text, &margin)),
            Kind::Directive => format!("#pragma omp {text}"),
            Kind::Preprocessor => text.clone(),
        }
    };
    lines.lines.iter().map(render).join("\n")
}

pub fn wrapped(mut text: &str, margin: &str) -> String {
    let mut result = margin.to_owned();
    let mut room = WIDTH.saturating_sub(margin.len()).max(WIDTH / 2);
    while let Some(at) = break_point(text, room, None).filter(|_| text.len() > room) {
        result += &format!("{}\n{margin}    ", text[..at].trim_end());
        text = &text[at..];
        room = WIDTH.saturating_sub(margin.len() + 4).max(WIDTH / 2);
    }
    result + text
}

/// Whether several statements can surely stand where the directive does. They cannot as the body of an `if`, a loop or
/// one of the host compiler's directives.
pub fn follows_statement(context: Context, directive: Span, directive_ends: &HashSet<Span>) -> bool {
    let text = context.text(directive);
    let mut before = &text.file.bytes[..directive.start];
    loop {
        before = before.trim_ascii_end();
        if directive_ends.contains(&Span::new(directive.file, before.len()..before.len())) {
            return true;
        }
        let (earlier, line) = before.split_at(before.rfind_byte(b'\n').map_or(0, |at| at + 1));
        let is_condition = preprocessor_line(line).is_some_and(|name| name.starts_with(b"if"));
        if is_condition && !earlier.trim_ascii_end().ends_with(b"\\") && !line.contains_str("*/") {
            before = earlier;
            continue;
        }
        if preprocessor_line(line).is_some() || earlier.trim_ascii_end().ends_with(b"\\") {
            return false;
        }
        before = match (line.find("//"), before.ends_with(b"*/").then(|| before.rfind("/*")).flatten()) {
            (Some(_), Some(_)) => return false,
            (Some(at), _) if line[..at].contains(&b'"') => return false,
            (Some(at), _) => &before[..earlier.len() + at],
            (None, Some(at)) => &before[..at],
            (None, None) => return matches!(before.last(), Some(b';' | b'{' | b'}')),
        };
    }
}

/// After the comments and feature-test macros that head a file.
pub fn top(text: Text) -> Span {
    let bytes = &text.file.bytes;
    let mut top = if bytes.starts_with("\u{feff}".as_bytes()) { "\u{feff}".len() } else { 0 };
    let mut offset = top;
    loop {
        let rest = bytes[offset..].trim_ascii_start();
        offset = bytes.len() - rest.len();
        let line = text.after(offset);
        let is_feature_test = line.starts_with("#define _") && !line.contains("/*");
        match rest.strip_prefix(b"/*").and_then(|comment| comment.find("*/")) {
            Some(length) => offset += length + "/**/".len(),
            None if (line.starts_with("//") || is_feature_test) && !line.ends_with('\\') => {
                offset = text.line_end(offset)
            }
            None => return text.at(top),
        }
        if let (true, Some(length)) = (text.after(offset).is_empty(), bytes[offset..].find_byte(b'\n')) {
            top = offset + length + 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    #[test]
    fn the_include_follows_comments_and_feature_test_macros() {
        for (head, rest) in [
            ("\u{feff}", "int a;\n"),
            ("/* one\r\n two */\r\n// three\r\n#define _GNU_SOURCE\r\n", "\r\n#include <stdio.h>\r\n"),
            ("", "/* a */ int a;\n"),
            ("", "// no line end"),
        ] {
            let mut sources = Sources::default();
            let file = sources.add("a.c".into(), format!("{head}{rest}").into());
            assert_eq!(top(Text::new(&sources, file)).start, head.len(), "{head}{rest}");
        }
    }
}
