//! Gives each of the preprocessor's tokens its place in the user's bytes.
//!
//! The text between two `#` lines is active as a whole or not at all, and line numbers say which. Active text is
//! expanded here again, a call at a time, and checked against the preprocessor's tokens.

use std::collections::{HashMap, VecDeque};
use std::ops::{Range, RangeInclusive};
use std::rc::Rc;

use super::attribute::{attribute_pragmas, without_directive_attributes};
use super::expand::Expander;
use super::lexer::lex_file;
use super::preprocessed::Preprocessed;
use super::{MacroId, Macros, Token, TokenKind, closing};
use crate::source::{FileId, SourceFile, Sources, Span};

/// Macros that no `#define` shows.
const DYNAMIC: [&str; 9] = [
    "__LINE__",
    "__FILE__",
    "__FILE_NAME__",
    "__BASE_FILE__",
    "__COUNTER__",
    "__DATE__",
    "__TIME__",
    "__TIMESTAMP__",
    "__INCLUDE_LEVEL__",
];

fn is_dynamic(token: &Token) -> bool {
    DYNAMIC.iter().any(|name| token.text.contains(name))
}

/// A file as the user wrote it.
struct Original {
    /// Their lines are counted as `#line` has it.
    tokens: Vec<Token>,
    /// Each pragma, and each run of tokens between `#` lines, with its lines.
    runs: Vec<(Range<usize>, RangeInclusive<usize>)>,
}

impl Original {
    fn new(file: &SourceFile, id: FileId) -> Self {
        let mut tokens = lex_file(&file.bytes, id);
        let mut runs: Vec<(Range<usize>, RangeInclusive<usize>)> = Vec::new();
        let (mut shift, mut in_run) = (0, false);
        for (index, token) in tokens.iter_mut().enumerate() {
            let last_line = file.line_of(token.span.end.saturating_sub(1));
            token.line = token.line.wrapping_add(shift);
            let is_code = !matches!(token.kind, TokenKind::Control | TokenKind::Pragma);
            match runs.last_mut() {
                _ if token.kind == TokenKind::Control => {
                    shift = renumbering(&token.text).map_or(shift, |next| next.wrapping_sub(last_line + 1));
                }
                Some((range, lines)) if in_run && is_code => {
                    (range.end, *lines) = (index + 1, *lines.start()..=last_line.wrapping_add(shift));
                }
                _ => runs.push((index..index + 1, token.line..=last_line.wrapping_add(shift))),
            }
            in_run = is_code;
        }
        Self { tokens, runs }
    }
}

/// The number that a `#line` gives to the next line.
fn renumbering(control: &str) -> Option<usize> {
    control.strip_prefix("line ").unwrap_or(control).split(' ').next()?.parse().ok()
}

struct Aligner<'a> {
    macros: &'a Macros,
    keeps: fn(&str) -> bool,
    /// The preprocessor's tokens from the present inclusion that have no place yet.
    input: VecDeque<Token>,
    output: Vec<Token>,
    after_hole: bool,
}

pub(super) fn align(preprocessed: &mut Preprocessed, sources: &Sources, keeps: fn(&str) -> bool) -> Vec<Token> {
    let macros = &preprocessed.macros;
    let mut aligner = Aligner { macros, keeps, input: VecDeque::new(), output: Vec::new(), after_hole: false };
    let mut originals = HashMap::new();
    let mut next_runs = vec![0; preprocessed.inclusions.len()];
    let mut tokens = std::mem::take(&mut preprocessed.tokens).into_iter().peekable();
    while let Some(&(inclusion, _)) = tokens.peek() {
        aligner.input.extend(std::iter::from_fn(|| Some(tokens.next_if(|next| next.0 == inclusion)?.1)));
        let file = preprocessed.inclusions[inclusion];
        let original = originals.entry(file).or_insert_with(|| Original::new(&sources[file], file));
        while let Some(&Token { line, moment, kind, .. }) = aligner.input.front() {
            let next_run = &mut next_runs[inclusion];
            if let Some(passed) = original.runs[*next_run..].iter().position(|(_, lines)| lines.contains(&line)) {
                *next_run += passed + 1;
                aligner.run(&original.tokens[original.runs[*next_run - 1].0.clone()], moment);
            } else if kind == TokenKind::Pragma {
                // A `_Pragma` that the run before has given already.
                aligner.input.pop_front();
            } else {
                aligner.adopt(1, Span::new(file, sources[file].line_range(line)).before());
            }
        }
    }
    aligner.output
}

impl Aligner<'_> {
    fn run(&mut self, mut written: &[Token], moment: usize) {
        self.after_hole = true;
        while let Some(first) = written.first() {
            let taken = if first.kind == TokenKind::Pragma {
                self.input.pop_front_if(|next| next.kind == TokenKind::Pragma);
                self.push(Token { moment, ..first.clone() });
                1
            } else {
                let special = self.call(written, moment).or_else(|| self.attribute(written, moment));
                special.or_else(|| self.plain(first)).unwrap_or_else(|| self.recover(written))
            };
            written = &written[taken..];
        }
    }

    fn push(&mut self, token: Token) {
        self.output.push(Token { after_hole: std::mem::take(&mut self.after_hole), ..token });
    }

    fn plain(&mut self, written: &Token) -> Option<usize> {
        let seen = self.matching(std::slice::from_ref(written))?.pop()?;
        let expanded = seen.text != written.text;
        self.push(Token { kind: seen.kind, text: seen.text, moment: seen.moment, expanded, ..written.clone() });
        Some(1)
    }

    /// Takes the preprocessor's tokens if they are `expected`, pragmas aside: GCC moves those of macro arguments.
    fn matching(&mut self, expected: &[Token]) -> Option<Vec<Token>> {
        let is_code = |token: &&Token| token.kind != TokenKind::Pragma;
        let mut seen = self.input.iter().enumerate().filter(|(_, token)| is_code(token));
        let mut length = 0;
        for wanted in expected.iter().filter(is_code) {
            let (index, token) = seen.next()?;
            // `#` spaces its operand, and spells dynamic macros, in the preprocessor's own way.
            let both_strings = wanted.kind == TokenKind::String && token.kind == TokenKind::String;
            if wanted.text != token.text && !both_strings && !is_dynamic(wanted) {
                return None;
            }
            length = index + 1;
        }
        Some(self.input.drain(..length).filter(|token| is_code(&token)).collect())
    }

    /// Places the tokens of a macro call that begins `written`, and tells its length.
    fn call(&mut self, written: &[Token], moment: usize) -> Option<usize> {
        if !written[0].is("_Pragma") && self.macros.find(&written[0].text, moment).is_none() {
            return None;
        }
        let (whole, taken) = Expander::new(self.macros, moment, |_| false).expand_first(written).ok()?;
        let seen = self.matching(&whole)?;
        let pairs = whole.into_iter().filter(|token| token.kind != TokenKind::Pragma).zip(seen);
        let mut dynamic = pairs.filter(|(ours, _)| is_dynamic(ours)).peekable();
        // A macro that is kept is a function to the parser, and its arguments are text like any other.
        let mut rest = &written[..taken];
        while !rest.is_empty() {
            let mut expander = Expander::new(self.macros, moment, self.keeps);
            let (mut tokens, length) = expander.expand_first(rest).unwrap_or((Vec::new(), rest.len()));
            for token in &mut tokens {
                if let Some((_, theirs)) = dynamic.next_if(|(ours, _)| ours.text == token.text) {
                    (token.kind, token.text) = (theirs.kind, theirs.text);
                    // No definition would give the same in another place.
                    expander.used.clear();
                }
            }
            let used = expander.used.into_iter().collect();
            self.place(without_directive_attributes(&tokens), &rest[..length], &used, moment);
            rest = &rest[length..];
        }
        Some(taken)
    }

    fn attribute(&mut self, written: &[Token], moment: usize) -> Option<usize> {
        let (pragmas, taken) = attribute_pragmas(written)?;
        let open = self.input.iter().position(|token| token.kind != TokenKind::Pragma)?;
        let close = closing(self.input.make_contiguous(), open)?;
        self.input.drain(..=close);
        self.place(pragmas, &written[..taken], &Rc::default(), moment);
        Some(taken)
    }

    fn place(&mut self, mut tokens: Vec<Token>, call: &[Token], used: &Rc<[MacroId]>, moment: usize) {
        let (Some(first), Some(last)) = (call.first(), call.last()) else { return };
        let span = Span { end: last.span.end, ..first.span };
        let expanded = !matches!((&tokens[..], call), ([given], [written]) if given.text == written.text);
        self.after_hole |= tokens.is_empty();
        for (index, token) in tokens.iter_mut().enumerate() {
            token.starts_line = index == 0 && first.starts_line;
            token.spaced = if index == 0 { first.spaced } else { token.spaced };
        }
        for token in tokens {
            self.push(Token { span, line: first.line, expanded, macros: Rc::clone(used), moment, ..token });
        }
    }

    /// Gives up on the text before the next line that the preprocessor's output also begins, and tells its length.
    fn recover(&mut self, written: &[Token]) -> usize {
        let from_line = |line: usize| self.input.iter().position(|token| token.line >= line);
        let resumes =
            written.iter().enumerate().skip(1).filter(|(_, token)| token.starts_line).find_map(|(at, token)| {
                let seen = from_line(token.line)?;
                (self.input[seen].line == token.line && self.input[seen].text == token.text).then_some((at, seen))
            });
        let last_line = written[written.len() - 1].line;
        let (taken, seen) = resumes.unwrap_or((written.len(), from_line(last_line + 1).unwrap_or(self.input.len())));
        self.adopt(seen, Span { end: written[taken - 1].span.end, ..written[0].span });
        self.after_hole = true;
        taken
    }

    /// Takes tokens on the preprocessor's word alone.
    fn adopt(&mut self, count: usize, span: Span) {
        let adopted = self.input.drain(..count).map(|token| Token { span, expanded: true, after_hole: true, ..token });
        self.output.extend(adopted);
    }
}
