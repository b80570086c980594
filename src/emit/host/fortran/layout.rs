//! Where generated Fortran goes in the user's text, and how it is kept within each source form's columns.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::emit::host::lines::{Kind, Line, Lines, break_point};
use crate::emit::host::{Context, Planned, Text, Wrapping};
use crate::ir::{HostStatement, QuietRun, Quote, WIDTH, comment_lines};
use crate::source::{Edit, Span};

const FIXED_MARGIN: usize = 6;
const FIXED_WIDTH: usize = 72;
const FREE_WIDTH: usize = WIDTH;

#[derive(Clone, Copy)]
pub struct Layout<'a> {
    context: Context<'a>,
    is_fixed: bool,
}

/// Insertions at the starts and at the ends of statements.
#[derive(Default)]
pub struct Around {
    pub before: Vec<Edit>,
    pub after: Vec<Edit>,
}

impl<'a> Layout<'a> {
    pub fn new(context: Context<'a>) -> Self {
        Self { context, is_fixed: context.options.fortran.fixed_form }
    }

    fn text(&self, span: Span) -> Text<'_> {
        self.context.text(span)
    }

    fn whole_lines(self, span: Span) -> Span {
        let text = self.text(span);
        text.span(text.line_start(span.start), text.line_end(span.end))
    }

    /// The directive with any comment that follows it.
    pub fn quoted(self, quote: &Quote) -> String {
        let rest = self.text(quote.span).after(quote.span.end).into_owned();
        if rest.starts_with('!') { format!("{} {rest}", quote.text) } else { quote.text.clone() }
    }

    pub fn comment(self, quote: &Quote) -> Edit {
        let mut lines = Lines::default();
        lines.add(Kind::Comment, self.quoted(quote));
        let margin = self.text(quote.span).file.indentation_at(quote.span.start).len();
        Edit::new(self.whole_lines(quote.span), self.render(&lines, margin))
    }

    /// The column of the code around `span`.
    fn margin(self, span: Span) -> usize {
        let is_code = |line: &str| {
            let is_fixed_comment = self.is_fixed && !line.starts_with([' ', '\t']);
            !is_fixed_comment && !line.trim_start().starts_with(['!', '#'])
        };
        let ends_block =
            |line: &str| ["end", "else", "case", "contains"].iter().any(|it| line.to_lowercase().starts_with(it));
        self.text(span).indentation(span, is_code, ends_block).len()
    }

    /// Where more lines can follow the statement that ends at `end`: past a comment or a sequence number.
    fn after_statement(self, end: Span) -> Span {
        let text = self.text(end);
        text.at(if text.after(end.end).starts_with(';') { end.end } else { text.line_end(end.end) })
    }

    /// Replaces the directive, and gives the edit that goes after its statements.
    pub fn place(self, directive: &Planned, wrapping: Wrapping, edits: &mut Vec<Edit>) -> Option<Edit> {
        let Wrapping { mut opening, mut closing } = wrapping;
        let site = directive.site;
        let (span, margin) = (self.whole_lines(site.quote.span), self.margin(site.quote.span));
        let text = self.text(span);
        let ending = match (site.end, site.extent) {
            (Some(end), _) => {
                let quote = self.context.sources.text(end).split_whitespace().join(" ");
                closing.lines.insert(0, Line { kind: Kind::Comment, depth: 0, text: quote });
                Some(Edit::new(self.whole_lines(end), self.render(&closing, margin)))
            }
            (None, Some(extent)) => {
                Some(Edit::new(self.after_statement(extent), format!("\n{}", self.render(&closing, margin))))
            }
            (None, None) => {
                opening.append(closing);
                None
            }
        };
        // `do concurrent` has no directive for the calls to replace.
        let is_bare = site.quote.span.range().is_empty();
        edits.push(if is_bare {
            self.insert_lines(site.quote.span, &opening)
        } else {
            Edit::new(span, self.render(&opening, margin))
        });
        if let Some(statements) = directive.replaced() {
            let statements = text.span(text.line_start(statements.start), self.after_statement(statements).end);
            edits.push(if is_bare { Edit::new(statements, "") } else { text.removal(span.end, statements) });
        }
        edits.extend(site.shared_labels.iter().map(|&label| Edit::new(label, " ".repeat(label.range().len()))));
        ending
    }

    /// Puts lines above the statement or directive that starts at `place`, and above its label.
    pub fn insert_lines(self, place: Span, lines: &Lines) -> Edit {
        let text = self.text(place);
        let before = text.before(place.start);
        if before.contains(';') {
            return Edit::new(place, format!("\n{}\n{}", self.render(lines, 0), " ".repeat(before.len())));
        }
        Edit::new(text.at(text.line_start(place.start)), self.render(lines, self.margin_at(place)) + "\n")
    }

    /// The column of the statement at `place`, or of the code around a directive there.
    fn margin_at(self, place: Span) -> usize {
        let text = self.text(place);
        let start = text.line_start(place.start);
        if text.after(start).starts_with('!') { self.margin(place) } else { text.file.indentation_at(start).len() }
    }

    /// The calls before and after the run.
    pub fn quiet_run(self, QuietRun { span, .. }: &QuietRun) -> (Edit, Edit) {
        let (mut hold, mut release) = (Lines::default(), Lines::default());
        hold.add(Kind::Comment, QuietRun::REASON);
        hold.statement("call pl_hold_waits()");
        release.statement("call pl_release_waits()");
        let release = format!("\n{}", self.render(&release, self.margin_at(span.before())));
        (self.insert_lines(span.before(), &hold), Edit::new(self.after_statement(*span), release))
    }

    /// Puts lines before and after statements, to run whenever the statement does.
    pub fn surround(self, additions: impl Iterator<Item = (HostStatement, Lines, Lines)>) -> Around {
        let mut merged: IndexMap<Span, (bool, Lines, Lines)> = IndexMap::new();
        for (statement, before, after) in additions {
            let entry =
                merged.entry(statement.span).or_insert((statement.conditional, Lines::default(), Lines::default()));
            entry.1.append(before);
            entry.2.append(after);
        }
        let mut around = Around::default();
        for (span, (conditional, before, mut after)) in merged {
            let text = self.text(span);
            let margin = text.file.indentation_at(span.start).len();
            if conditional || !(before.lines.is_empty() || text.begins_line(span.start)) {
                // The label or the condition stays where it is, and in fixed form the statement keeps its column.
                let stand_in = if conditional { "then" } else { "continue" };
                let column = " ".repeat(if self.is_fixed {
                    text.before(span.start).len().max(FIXED_MARGIN)
                } else {
                    margin + 2
                });
                let lines = [stand_in.to_owned(), self.render(&before, margin + 2), column];
                around.before.push(Edit::new(span.before(), lines.iter().filter(|line| !line.is_empty()).join("\n")));
            } else if !before.lines.is_empty() {
                around.before.push(self.insert_lines(span.before(), &before));
            }
            if conditional {
                after.statement("end if");
            }
            if !after.lines.is_empty() {
                around.after.push(Edit::new(self.after_statement(span), format!("\n{}", self.render(&after, margin))));
            }
        }
        around
    }

    fn render(self, lines: &Lines, margin: usize) -> String {
        let (least, most) = if self.is_fixed { (FIXED_MARGIN, FIXED_WIDTH / 3) } else { (0, FREE_WIDTH / 2) };
        let render = |Line { kind, depth, text }: &Line| {
            let margin = " ".repeat((margin.max(least) + 2 * depth).min(most));
            match (kind, self.is_fixed) {
                (Kind::Preprocessor, _) => text.clone(),
                (Kind::Comment, true) => comment(text, ""),
                (Kind::Comment, false) => comment(text, &margin),
                (Kind::Statement, true) => self.wrapped(text, &margin, "     &", &margin[FIXED_MARGIN..]),
                (Kind::Statement, false) => self.wrapped(text, &margin, &format!("{margin}  &"), ""),
                (Kind::Directive, true) => self.wrapped(text, "!$omp ", "!$omp&", ""),
                (Kind::Directive, false) => {
                    self.wrapped(text, &format!("{margin}!$omp "), &format!("{margin}!$omp&"), "")
                }
            }
        };
        lines.lines.iter().map(render).join("\n")
    }

    /// Each further line starts with `continuation`, and then with `padding` unless it resumes a word or a string.
    fn wrapped(self, mut text: &str, lead: &str, continuation: &str, padding: &str) -> String {
        let limit = self.context.options.fortran.line_length.unwrap_or(usize::MAX);
        let (width, mark) = if self.is_fixed { (FIXED_WIDTH.min(limit), "") } else { (FREE_WIDTH.min(limit), "&") };
        let (mut result, mut lead, mut quote) = (String::new(), lead.to_owned(), None);
        loop {
            let room = width.saturating_sub(lead.len() + mark.len()).max(8);
            if text.len() <= room {
                return result + &lead + text;
            }
            let gap = break_point(text, room, quote);
            let (line, rest) = text.split_at(gap.unwrap_or_else(|| text.floor_char_boundary(room)));
            quote = line.chars().fold(quote, |quote, character| match quote {
                None if matches!(character, '"' | '\'') => Some(character),
                quote => quote.filter(|&open| open != character),
            });
            result += &format!("{lead}{}{mark}\n", if self.is_fixed && gap.is_some() { line.trim_end() } else { line });
            lead = if gap.is_some() { format!("{continuation}{padding} ") } else { continuation.to_owned() };
            text = rest;
        }
    }
}

fn comment(text: &str, margin: &str) -> String {
    comment_lines(text, FREE_WIDTH - margin.len() - "! ".len())
        .iter()
        .map(|line| format!("{margin}! {line}"))
        .join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Unit;
    use crate::source::{FileId, FortranOptions, Language, Options, Sources};

    fn laid_out(statement: &str, fixed_form: bool) -> String {
        let fortran = FortranOptions { fixed_form, ..FortranOptions::default() };
        let language = Language::Fortran;
        let options = Options::plain(language, fortran);
        let (unit, sources) = (Unit::new(language, FileId::default()), Sources::default());
        let mut lines = Lines::default();
        lines.statement(statement);
        Layout::new(Context { unit: &unit, options: &options, sources: &sources }).render(&lines, 0)
    }

    #[test]
    fn a_long_string_fills_fixed_form_lines_exactly() {
        let text = laid_out(&format!("call f(1, \"{}\")", "a b".repeat(30)), true);
        let lines: Vec<_> = text.lines().collect();
        assert_eq!((lines[0], lines[1].len()), ("      call f(1,", FIXED_WIDTH));
        assert!(format!("{}{}", &lines[1][FIXED_MARGIN..], &lines[2][FIXED_MARGIN..]).contains(&"a b".repeat(30)));
    }

    #[test]
    fn free_form_breaks_between_arguments() {
        let name = "a".repeat(70);
        assert_eq!(
            laid_out(&format!("call f({name}, g(1, {name}))"), false),
            format!("call f({name}, &\n  & g(1, {name}))")
        );
    }
}
