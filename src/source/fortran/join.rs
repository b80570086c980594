//! Joins continued lines, parts statements at `;`, and takes comments out of them.

use std::ops::Range;

use bstr::ByteSlice;

use super::forms::{Piece, classify};
use super::lines::Line;
use super::{Role, Sentence};
use crate::source::{Options, Span};

pub fn sentences(lines: &[Line], options: &Options) -> Vec<Sentence> {
    let mut joiner = Joiner { fixed_form: options.fortran.fixed_form, ..Joiner::default() };
    for line in lines {
        match classify(&line.text, options) {
            Some(piece) if piece.role == Role::Comment => joiner.comment(Role::Comment, line, piece.body),
            Some(piece) => joiner.take(line, piece),
            None => {}
        }
    }
    joiner.close();
    joiner.done
}

#[derive(Default)]
struct Joiner {
    fixed_form: bool,
    done: Vec<Sentence>,
    open: Option<Sentence>,
    /// Comments that stand within or after the open sentence.
    comments: Vec<Sentence>,
    /// The mark that opened a character literal that has not ended.
    quote: Option<u8>,
    /// The last free-form line ended in `&`.
    continued: bool,
}

impl Joiner {
    fn comment(&mut self, role: Role, line: &Line, body: Range<usize>) {
        self.comments.push(Sentence::at(role, line.text[body].trim_end(), line.span));
    }

    fn take(&mut self, line: &Line, piece: Piece) {
        let Piece { role, start, label, mut body, continues } = piece;
        let same_role = self.open.as_ref().is_some_and(|open| open.role == role);
        if self.continued
            && !same_role
            && role != Role::Code
            && self.open.as_ref().is_some_and(|open| open.role == Role::Code)
        {
            // A directive cannot stand inside a statement, so this is the comment that it looks like.
            return;
        }
        if !(same_role && (continues || self.continued)) {
            self.close();
            self.open = Some(Sentence::at(role, "", Span::new(line.span.file, line.place(start))));
            label.for_each(|column| self.push(line, column));
        } else if !self.fixed_form {
            match line.text[body.clone()].trim_start() {
                rest @ [b'&', ..] => body.start = body.end - rest.len() + 1,
                _ if self.quote.is_none() => self.push(line, line.text.len()),
                _ => {}
            }
        }
        self.continued = false;
        self.scan(line, body, role);
    }

    fn scan(&mut self, line: &Line, body: Range<usize>, role: Role) {
        for column in body {
            match (line.text.get(column), self.quote) {
                (None, None) => return,
                (Some(b'&'), quote) if !self.fixed_form && ends_line(&line.text[column + 1..], quote.is_some()) => {
                    self.continued = true;
                    if quote.is_some() {
                        return;
                    }
                    continue;
                }
                (Some(b'!'), None) => return self.comment(Role::TrailingComment, line, column + 1..line.text.len()),
                (Some(b';'), None) if role == Role::Code => {
                    self.close();
                    self.open = Some(Sentence::at(role, "", line.span));
                    continue;
                }
                (Some(&mark @ (b'\'' | b'"')), None) => self.quote = Some(mark),
                (Some(&mark), Some(quote)) if mark == quote => self.quote = None,
                _ => {}
            }
            if !self.continued {
                self.push(line, column);
            }
        }
    }

    /// Adds a byte of the line, or a blank from beyond its end.
    fn push(&mut self, line: &Line, column: usize) {
        let Some(open) = &mut self.open else { return };
        let byte = line.text.get(column).copied().unwrap_or(b' ');
        if open.text.is_empty() && byte.is_ascii_whitespace() {
            return;
        }
        let foreign = open.places.last().filter(|_| line.span.file != open.span.file).cloned();
        open.places.push(foreign.unwrap_or_else(|| line.place(column)));
        open.text.push(byte);
    }

    fn close(&mut self) {
        if let Some(mut open) = self.open.take() {
            open.text.truncate(open.text.trim_ascii_end().len());
            let whole = open.locate(0..open.text.len());
            open.span =
                if open.role == Role::Code { whole } else { Span { end: whole.end.max(open.span.end), ..open.span } };
            self.done.extend((!open.text.is_empty()).then_some(open));
        }
        self.done.append(&mut self.comments);
        (self.quote, self.continued) = (None, false);
    }
}

fn ends_line(rest: &[u8], in_literal: bool) -> bool {
    rest.trim_ascii_start().first().is_none_or(|&next| next == b'!' && !in_literal)
}
