//! Where generated C and C++ goes in the user's text, and how it is laid out.

use bstr::ByteSlice;
use itertools::Itertools;

use crate::emit::host::lines::{Kind, Line, Lines, break_point};
use crate::emit::host::{Context, Planned, Text, Wrapping};
use crate::ir::Quote;
use crate::source::{Edit, Span};

const WIDTH: usize = 120;

/// Replaces the directive, and gives the edit that goes after its statements.
pub fn place(context: Context, directive: &Planned, wrapping: Wrapping, edits: &mut Vec<Edit>) -> Option<Edit> {
    let Wrapping { mut opening, closing } = wrapping;
    let span = directive.site.quote.span;
    let text = context.text(span);
    let indentation = match directive.site.extent {
        Some(extent) if !text.after(extent.start).starts_with('#') => {
            text.file.indentation_at(extent.start).into_owned()
        }
        _ => text.indentation(span, |line| !line.trim_start().starts_with('#'), |line| line.starts_with('}')),
    };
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

/// Only a statement can share its line with the text that follows `offset`.
fn line_end(lines: &Lines, text: Text, offset: usize) -> &'static str {
    let needs_its_line = lines.lines.last().is_some_and(|line| line.kind != Kind::Statement);
    if needs_its_line && !text.after(offset).is_empty() { "\n" } else { "" }
}

/// Where more lines can follow the statement that ends at `end`: past a comment on its line.
pub fn after_statement(text: Text, end: usize) -> Span {
    text.at(if text.after(end).starts_with("//") { text.line_end(end) } else { end })
}

/// Turns a directive that needs no calls into a comment.
pub fn comment(context: Context, quote: &Quote) -> Edit {
    let rest = context.text(quote.span).after(quote.span.end).into_owned();
    let ends_line = rest.is_empty() || rest.starts_with("//");
    let text = if ends_line { line_comment(&quote.text) } else { format!("/* {} */", quote.text.replace("*/", "* /")) };
    Edit::new(quote.span, text)
}

/// A final backslash would draw the next line into the comment.
fn line_comment(text: &str) -> String {
    format!("// {}", text.replace(['\n', '\r'], " ").trim_end_matches(['\\', ' ', '\t']))
}

fn render(lines: &Lines, indentation: &str) -> String {
    let render = |Line { kind, depth, text }: &Line| {
        let margin = format!("{indentation}{}", "  ".repeat(*depth));
        match kind {
            Kind::Statement => wrapped(text, &margin),
            Kind::Comment => margin + &line_comment(text),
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
pub fn follows_statement(context: Context, directive: Span) -> bool {
    let text = context.text(directive);
    let mut before = &text.file.bytes[..directive.start];
    loop {
        before = before.trim_ascii_end();
        let sites = &context.unit.sites;
        if sites.iter().any(|site| site.quote.span.file == directive.file && site.quote.span.end == before.len()) {
            return true;
        }
        let (earlier, line) = before.split_at(before.rfind_byte(b'\n').map_or(0, |at| at + 1));
        if line.trim_ascii_start().starts_with(b"#") || earlier.trim_ascii_end().ends_with(b"\\") {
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
