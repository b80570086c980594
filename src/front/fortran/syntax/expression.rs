//! Expressions and designators.

use super::cursor::{Cursor, Parsed};
use super::{Argument, Control, Term, TermKind};
use crate::report::{Diagnostic, Rule};
use crate::source::Span;
use crate::source::fortran::{Role, Sentence};
use crate::spelling::is_name_byte;

/// The most operators on a path through one expression; it keeps every later walk within its stack.
const DEPTH: usize = 1000;

const DEFINED: u8 = 1;
const NOT: u8 = 5;
const RELATION: u8 = 6;
const SUM: u8 = 8;
const POWER: u8 = 10;

/// Each spelling with its usual one and its precedence. A spelling comes before any shorter one that it starts with.
const BINARY: [(&str, &str, u8); 23] = [
    ("**", "**", POWER),
    ("*", "*", 9),
    ("//", "//", 7),
    ("/=", "/=", RELATION),
    ("/", "/", 9),
    ("+", "+", SUM),
    ("-", "-", SUM),
    ("==", "==", RELATION),
    ("<=", "<=", RELATION),
    (">=", ">=", RELATION),
    ("<", "<", RELATION),
    (">", ">", RELATION),
    (".eq.", "==", RELATION),
    (".ne.", "/=", RELATION),
    (".le.", "<=", RELATION),
    (".ge.", ">=", RELATION),
    (".lt.", "<", RELATION),
    (".gt.", ">", RELATION),
    (".and.", ".and.", 4),
    (".or.", ".or.", 3),
    (".eqv.", ".eqv.", 2),
    (".neqv.", ".neqv.", 2),
    (".xor.", ".neqv.", 2),
];

/// An expression from a directive, and its text without blanks.
pub fn parse_expression(text: &str, span: Span) -> Parsed<(Term, String)> {
    let sentence = Sentence::at(Role::Code, text, span);
    let mut cursor = Cursor::new(&sentence);
    let term = cursor.expression()?;
    cursor.finish((term, cursor.text_from(0)))
}

impl Cursor<'_> {
    pub fn expression(&mut self) -> Parsed<Term> {
        self.operation(DEFINED)
    }

    pub fn parenthesised(&mut self) -> Parsed<Term> {
        self.expect("(")?;
        let term = self.expression()?;
        self.expect(")").map(|()| term)
    }

    pub fn term_from(&self, start: usize, kind: TermKind) -> Term {
        Term { kind, span: self.span_from(start) }
    }

    pub fn descend(&mut self) -> Parsed<()> {
        self.depth += 1;
        if self.depth > DEPTH {
            let message = format!("this statement nests more than {DEPTH} operations");
            return Err(Diagnostic::error(Rule::Limit, self.span_from(0), message).with_help("split it"));
        }
        Ok(())
    }

    fn operation(&mut self, lowest: u8) -> Parsed<Term> {
        let (start, depth) = (self.at, self.depth);
        self.descend()?;
        let mut left = match self.unary_operator() {
            Some((operator, precedence)) => {
                let operand = self.operation(precedence.max(lowest))?;
                self.term_from(start, TermKind::Operation(operator, vec![operand]))
            }
            None => self.primary()?,
        };
        while let Some((operator, precedence)) =
            self.attempt(|cursor| cursor.binary_operator().filter(|found| found.1 >= lowest))
        {
            self.descend()?;
            let right = self.operation(if precedence == POWER { POWER } else { precedence + 1 })?;
            left = self.term_from(start, TermKind::Operation(operator, vec![left, right]));
        }
        self.depth = depth;
        Ok(left)
    }

    /// With the lowest precedence that its operand takes in.
    fn unary_operator(&mut self) -> Option<(String, u8)> {
        if let Some(sign) = self.eat_any(&["+", "-"]) {
            return Some((sign.to_owned(), SUM + 1));
        }
        let operator = self.attempt(|cursor| cursor.dotted().filter(|word| word != ".true." && word != ".false."))?;
        let precedence = if operator == ".not." { NOT } else { POWER + 1 };
        Some((operator, precedence))
    }

    pub fn binary_operator(&mut self) -> Option<(String, u8)> {
        if self.sees("/)") {
            return None;
        }
        let known = BINARY.iter().find(|row| self.eat(row.0));
        known.map(|row| (row.1.to_owned(), row.2)).or_else(|| Some((self.dotted()?, DEFINED)))
    }

    /// `.word.`
    fn dotted(&mut self) -> Option<String> {
        self.attempt(|cursor| {
            let word = cursor.eat(".").then(|| cursor.take_while(|byte| byte.is_ascii_alphabetic()))?;
            (!word.is_empty() && cursor.eat(".")).then(|| format!(".{word}."))
        })
    }

    pub fn primary(&mut self) -> Parsed<Term> {
        let start = self.at;
        let kind = match self.rest() {
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number()?,
            [b'\'' | b'"', ..] => TermKind::Text(self.literal()?),
            [base @ (b'b' | b'o' | b'z'), b'\'' | b'"', ..] => self.bits(*base)?,
            [b'(', b'/', ..] => self.constructor("(/", "/)")?,
            [b'[', ..] => self.constructor("[", "]")?,
            [b'(', ..] => self.grouping()?,
            _ if self.sees_name() => return self.designator(),
            _ => {
                let word = self.eat_any(&[".true.", ".false."]).ok_or_else(|| self.expected("an expression"))?;
                self.kind_suffix()?;
                TermKind::Logical(word == ".true.")
            }
        };
        Ok(self.term_from(start, kind))
    }

    fn number(&mut self) -> Parsed<TermKind> {
        let start = self.at;
        let digits = |cursor: &mut Self| !cursor.take_while(|byte| byte.is_ascii_digit()).is_empty();
        digits(self);
        let whole = self.at;
        // In `1.eq.n` the point belongs to the operator.
        let before_operator = self.dotted().is_some();
        self.at = whole;
        if !before_operator && self.eat(".") {
            digits(self);
        }
        self.attempt(|cursor| {
            cursor.eat_any(&["e", "d", "q"])?;
            cursor.eat_any(&["+", "-"]);
            digits(cursor).then_some(())
        });
        let literal = if self.at == whole { TermKind::Integer } else { TermKind::Real };
        Ok(literal(self.text_from(start), self.kind_suffix()?))
    }

    fn kind_suffix(&mut self) -> Parsed<Option<Box<Term>>> {
        if !self.eat("_") {
            return Ok(None);
        }
        let start = self.at;
        let kind = if self.sees_digit() {
            TermKind::Integer(self.take_while(is_name_byte), None)
        } else {
            TermKind::Name(self.name()?)
        };
        Ok(Some(Box::new(self.term_from(start, kind))))
    }

    pub fn literal(&mut self) -> Parsed<Vec<u8>> {
        let mark = self.eat_any(&["'", "\""]).ok_or_else(|| self.expected("a character literal"))?;
        let mut text = Vec::new();
        while !self.eat(mark) || self.sees(mark) {
            text.push(*self.rest().first().ok_or_else(|| self.expected("a closing quote"))?);
            self.at += 1;
        }
        Ok(text)
    }

    fn bits(&mut self, base: u8) -> Parsed<TermKind> {
        self.at += 1;
        let radix = match base {
            b'b' => 2,
            b'o' => 8,
            _ => 16,
        };
        let digits = self.literal()?;
        let value = u64::from_str_radix(&String::from_utf8_lossy(&digits), radix);
        value.map(TermKind::Bits).map_err(|_| self.expected("at most 64 bits of digits"))
    }

    fn constructor(&mut self, open: &str, close: &str) -> Parsed<TermKind> {
        self.expect(open)?;
        let ty = self.type_prefix().map(Box::new);
        let items = if self.sees(close) { Vec::new() } else { self.list(Self::expression)? };
        self.expect(close).map(|()| TermKind::Constructor(ty, items))
    }

    /// Parentheses around an expression, the parts of a complex literal, or an implied `do`.
    fn grouping(&mut self) -> Parsed<TermKind> {
        self.expect("(")?;
        let mut items = vec![self.expression()?];
        while self.eat(",") {
            if let Some(control) = self.control(",")? {
                return self.expect(")").map(|()| TermKind::ImpliedDo(items, Box::new(control)));
            }
            items.push(self.expression()?);
        }
        let mut items = items.into_iter().map(Box::new);
        match (items.next(), items.next(), items.next(), self.eat(")")) {
            (Some(only), None, _, true) => Ok(TermKind::Parenthesised(only)),
            (Some(real), Some(imaginary), None, true) => Ok(TermKind::Complex(real, imaginary)),
            _ => Err(self.expected("`)`")),
        }
    }

    /// `index = first, last, step` with `separator` for its commas, if that comes next.
    pub fn control(&mut self, separator: &str) -> Parsed<Option<Control>> {
        let start = self.at;
        let Some(name) = self.name_before("=", &["=="]) else { return Ok(None) };
        self.at -= 1;
        let index = self.term_from(start, TermKind::Name(name));
        let first = self.expect("=").and_then(|()| self.expression())?;
        let last = self.expect(separator).and_then(|()| self.expression())?;
        let step = self.eat(separator).then(|| self.expression()).transpose()?;
        Ok(Some(Control { index, first, last, step }))
    }

    pub fn designator(&mut self) -> Parsed<Term> {
        let (start, depth) = (self.at, self.depth);
        let name = self.name()?;
        let mut term = self.term_from(start, TermKind::Name(name));
        while self.sees("(") || self.sees("%") {
            self.descend()?;
            let base = Box::new(term);
            let kind = if self.eat("%") {
                TermKind::Component(base, self.name()?)
            } else {
                TermKind::Apply(base, self.arguments()?)
            };
            term = self.term_from(start, kind);
        }
        self.depth = depth;
        Ok(term)
    }

    pub fn arguments(&mut self) -> Parsed<Vec<Argument>> {
        self.enclosed(|cursor| {
            Ok(Argument { keyword: cursor.name_before("=", &["==", "=>"]), value: cursor.subscript()? })
        })
    }

    /// An expression, a range or `*`.
    pub fn subscript(&mut self) -> Parsed<Term> {
        let start = self.at;
        let mut parts = [self.bound()?, None, None];
        if !self.sees(":") {
            return parts[0].take().ok_or_else(|| self.expected("an expression"));
        }
        for part in &mut parts[1..] {
            if self.eat(":") {
                *part = self.bound()?;
            }
        }
        Ok(self.term_from(start, TermKind::Range(Box::new(parts))))
    }

    fn bound(&mut self) -> Parsed<Option<Term>> {
        let start = self.at;
        if let Some(mark) = self.eat_any(&["*", ".."]) {
            if self.sees_digit() {
                return Err(Diagnostic::unsupported(self.span_from(start), "an alternate return", "return a status"));
            }
            return Ok(Some(self.term_from(start, if mark == "*" { TermKind::Star } else { TermKind::AnyRank })));
        }
        let omitted = [":", ",", ")"].iter().any(|mark| self.sees(mark));
        (!omitted).then(|| self.expression()).transpose()
    }
}
