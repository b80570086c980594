//! Takes out the declarations of local variables whose every use has moved into a kernel.
//!
//! A variable goes only if its name stands nowhere else in the edited text of its scope, inactive branches included, and in
//! no macro. Declarations that take several lines stay as they are.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;

use bstr::ByteSlice;
use itertools::Itertools;

use super::position::preprocessor_line;
use super::{Context, Text};
use crate::ir::{Storage, Type, Variable};
use crate::source::c::lex;
use crate::source::{Edit, Language, Span};
use crate::spelling::is_name_byte;

pub fn edits(context: Context, others: &[Edit]) -> Vec<Edit> {
    let Context { unit, options, sources } = context;
    if options.keep_host_path
        || unit.sites.is_empty()
        || options.fortran.fixed_form && unit.language == Language::Fortran
    {
        return Vec::new();
    }
    let (text, is_fortran) = (Text::new(sources, unit.main), unit.language == Language::Fortran);
    let reader = Reader { text, is_fortran };
    let others = others.iter().filter(|edit| edit.span.file == unit.main).sorted_by_key(|edit| edit.span).collect_vec();
    let macros = sources.iter().flat_map(|(_, file)| macro_definitions(&file.bytes));
    let in_macros: HashSet<String> = macros.flat_map(|definition| reader.free_words(&definition)).collect();
    let scopes = if is_fortran { procedures(context) } else { blocks(text) };
    let mut counts = HashMap::new();
    let mut dead = BTreeMap::<usize, Vec<usize>>::new();
    let mut scopes = scopes.iter().sorted_by_key(|scope| (scope.start, Reverse(scope.end))).peekable();
    let (mut open, mut edits, mut edited_until) = (Vec::new(), others.iter().peekable(), 0);
    for span in locals(context).into_iter().sorted() {
        open.extend(scopes.peeking_take_while(|scope| scope.start <= span.start));
        open.retain(|scope| scope.contains(&span.start));
        let passed = edits.peeking_take_while(|edit| edit.span.start <= span.start);
        edited_until = passed.map(|edit| edit.span.end).fold(edited_until, usize::max);
        let Some(&scope) = open.last() else { continue };
        let counts =
            counts.entry(scope).or_insert_with(|| reader.words(&edited(text, scope, &others)).into_iter().counts());
        if let [name] = &reader.words(&text.file.bytes[span.range()])[..]
            && counts.get(name) == Some(&1)
            && !in_macros.contains(name)
            && edited_until <= span.start
        {
            dead.entry(text.line_start(span.start)).or_default().push(span.start);
        }
    }
    dead.into_iter().filter_map(|(line, names)| reader.without(line, &names)).collect()
}

/// The names of the numbers, and arrays of numbers, that host code declares and device code uses.
fn locals(Context { unit, .. }: Context) -> Vec<Span> {
    let is_plain = |variable: &Variable| {
        let scalar = std::iter::successors(Some(&variable.ty), |ty| ty.element().filter(|_| ty.is_array())).last();
        variable.storage == Storage::Local && scalar.is_some_and(Type::is_arithmetic)
    };
    // A private copy has the span of its original.
    let kept: HashSet<Span> = unit.variables.values().filter(|it| !is_plain(it)).map(|it| it.span).collect();
    let spans = unit.variables.values().map(|variable| variable.span);
    spans.filter(|span| span.file == unit.main && !kept.contains(span)).unique().collect()
}

fn macro_definitions(bytes: &[u8]) -> Vec<String> {
    let joined = bytes.replace("\\\r\n", " ").replace("\\\n", " ");
    let definitions = joined.lines().filter_map(|line| preprocessor_line(line)?.strip_prefix(b"define"));
    definitions.map(|definition| definition.to_str_lossy().into_owned()).collect()
}

fn blocks(text: Text) -> Vec<Range<usize>> {
    let (mut open, mut found) = (Vec::new(), Vec::new());
    for token in lex(&text.file.bytes) {
        match token.text.as_str() {
            "{" => open.push(token.span.start),
            "}" => found.extend(open.pop().map(|start| start..token.span.end)),
            _ => {}
        }
    }
    // Braces that only some branches of an `#if` hold leave the scopes in doubt.
    if open.is_empty() { found } else { Vec::new() }
}

/// Those that hold a directive and contain no others.
fn procedures(Context { unit, sources, .. }: Context) -> Vec<Range<usize>> {
    let extents = unit.sites.iter().filter_map(|site| {
        let function = site.function.as_ref().filter(|function| function.imports.file == unit.main)?;
        let end = function.exits.last()?.span;
        sources.text(end).to_lowercase().starts_with("end").then_some(function.imports.start..end.end)
    });
    extents.unique().collect()
}

/// `edits` are in order.
fn edited(text: Text, scope: &Range<usize>, edits: &[&Edit]) -> Vec<u8> {
    let (mut result, mut at) = (Vec::new(), scope.start);
    let from_start = &edits[edits.partition_point(|edit| edit.span.start < scope.start)..];
    let inside = from_start.iter().take_while(|edit| edit.span.start <= scope.end);
    for edit in inside.filter(|edit| edit.span.end <= scope.end) {
        result.extend(&text.file.bytes[at.min(edit.span.start)..edit.span.start]);
        result.extend(edit.text.bytes());
        at = at.max(edit.span.end);
    }
    [&result[..], &text.file.bytes[at..scope.end]].concat()
}

#[derive(Clone, Copy)]
struct Reader<'a> {
    text: Text<'a>,
    is_fortran: bool,
}

impl Reader<'_> {
    /// The words outside comments. An included file may name any variable, so each word counts twice beside one.
    fn words(self, code: &[u8]) -> Vec<String> {
        let words: Vec<String> = if self.is_fortran {
            let is_code =
                |line: &&[u8]| !line.trim_ascii_start().starts_with(b"!") || line.trim_ascii_start().starts_with(b"!$");
            let lines = code
                .lines()
                .filter(is_code)
                .map(|line| if line.contains_str("::") { self.code_of(line) } else { line });
            let words = lines.flat_map(|line| line.split(|&byte| !is_name_byte(byte)));
            words.filter(|word| !word.is_empty()).map(|word| word.to_str_lossy().to_lowercase()).collect()
        } else {
            lex(code).into_iter().map(|token| token.text).collect()
        };
        if words.iter().any(|word| word == "include") { [words.clone(), words].concat() } else { words }
    }

    /// The words of a macro's definition that are not its parameters.
    fn free_words(self, definition: &str) -> Vec<String> {
        let after_name =
            definition.trim_start().trim_start_matches(|letter: char| letter.is_alphanumeric() || letter == '_');
        let parameters = after_name.strip_prefix('(').and_then(|rest| rest.split(')').next()).unwrap_or_default();
        let parameters = self.words(parameters.as_bytes());
        self.words(after_name.as_bytes()).into_iter().filter(|word| !parameters.contains(word)).collect()
    }

    /// A declaration without the comment that ends its line.
    fn code_of(self, line: &[u8]) -> &[u8] {
        let comment =
            if self.is_fortran { line.find("!") } else { line.find("//").into_iter().chain(line.find("/*")).min() };
        line[..comment.filter(|&at| line[..at].find_byteset(b"'\"").is_none()).unwrap_or(line.len())].trim_ascii_end()
    }

    /// The declaration on the line that begins at `start`, without the variables whose names begin at `dead`.
    fn without(self, start: usize, dead: &[usize]) -> Option<Edit> {
        let line = &self.text.file.bytes[start..self.text.line_end(start)];
        let whole = self.code_of(line);
        let code = if self.is_fortran { whole } else { whole.strip_suffix(b";")? };
        let first = if self.is_fortran { code.find("::")? + 2 } else { first_declarator(code)? };
        if code.find_byteset(b";&{}'\"\\").is_some() || !self.is_fortran && code.contains(&b'(') {
            return None;
        }
        let items = split_at_commas(code, first);
        let is_dead = |item: &Range<usize>| dead.contains(&(start + item.start)) && !code[item.clone()].contains(&b'=');
        let kept =
            items.iter().filter(|item| !is_dead(item)).map(|item| code[item.clone()].to_str_lossy()).collect_vec();
        let separator = if code.contains_str(", ") { ", " } else { "," };
        let (from, to, new) = match (kept.len(), line[whole.len()..].trim_ascii_start().len()) {
            (count, _) if count == items.len() => return None,
            (0, 0) => (
                0,
                self.text.file.line_range(self.text.file.line_of(start) + 1).start.checked_sub(start)?,
                String::new(),
            ),
            (0, comment) => (line.len() - line.trim_ascii_start().len(), line.len() - comment, String::new()),
            _ => (items[0].start, code.len(), kept.join(separator)),
        };
        Some(Edit::new(self.text.span(start + from, start + to), new))
    }
}

/// Where the first declarator of a C declaration begins: at its first star, or else at the last word before its end.
fn first_declarator(code: &[u8]) -> Option<usize> {
    let head = code[..code.find_byteset(b",[=").unwrap_or(code.len())].trim_ascii_end();
    let start = head.find_byte(b'*').or_else(|| head.iter().rposition(|&byte| !is_name_byte(byte)).map(|at| at + 1))?;
    (!head[..start].trim_ascii().is_empty() && !code.contains(&b'<')).then_some(start)
}

/// The items from `first` on, without the blanks around them.
fn split_at_commas(code: &[u8], first: usize) -> Vec<Range<usize>> {
    let mut depth = 0;
    let commas = (first..code.len()).filter(|&at| {
        depth += i32::from(b"([".contains(&code[at])) - i32::from(b")]".contains(&code[at]));
        depth == 0 && code[at] == b','
    });
    let bounds = std::iter::once(first - 1).chain(commas).chain([code.len()]);
    let trimmed = |(before, end): (usize, usize)| {
        let start = end - code[before + 1..end].trim_ascii_start().len();
        start..start + code[start..end].trim_ascii_end().len()
    };
    bounds.tuple_windows().map(trimmed).collect()
}
