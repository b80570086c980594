//! One sentence to one node.

use std::rc::Rc;

use itertools::Itertools;

use super::cursor::{Cursor, Parsed};
use super::{Kind, Node, TypeSpec};
use crate::directive::{Line, Model};
use crate::ir::Quote;
use crate::source::Span;
use crate::source::fortran::{Role, Sentence};

/// Where a statement stands; `real function f(n)` is a heading in some places and declares an array in the others.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    File,
    Contains,
    Interface,
    Body,
}

/// A statement from a directive.
pub fn parse_statement(text: &str, span: Span) -> Node {
    read(Sentence::at(Role::Code, text, span), Place::Body).0
}

/// A type from a directive.
pub fn parse_type(text: &str, span: Span) -> Option<TypeSpec> {
    let sentence = Sentence::at(Role::Code, format!("{text};"), span);
    Cursor::new(&sentence).bare_type(";")
}

/// The node, and whether it opens a construct that a later statement ends.
pub fn read(sentence: Sentence, place: Place) -> (Node, bool) {
    let sentence = Rc::new(sentence);
    let kind = match sentence.role {
        Role::Comment | Role::TrailingComment => {
            Kind::Comment { text: sentence.decoded(), trailing: sentence.role == Role::TrailingComment }
        }
        Role::Included => Kind::Included,
        Role::OpenAcc => directive(&sentence, Model::OpenAcc, "!$acc"),
        Role::OpenMp => directive(&sentence, Model::OpenMp, "!$omp"),
        Role::Code => match sentence.included() {
            Some(name) => Kind::Include(name.display().to_string()),
            None => return Cursor::new(&sentence).statement(&sentence, place),
        },
    };
    (Node::new(kind, sentence), false)
}

fn directive(sentence: &Sentence, model: Model, sentinel: &str) -> Kind {
    let text = sentence.decoded();
    let quote = Quote { text: format!("{sentinel} {}", text.split_whitespace().join(" ")), span: sentence.span };
    Kind::Directive(Line { model, text, quote })
}

impl Cursor<'_> {
    fn statement(&mut self, sentence: &Rc<Sentence>, place: Place) -> (Node, bool) {
        let label = self.label().ok();
        let start = self.at;
        let name = self.name_before(":", &["::"]);
        let keyword = self.at;
        let mut node = Node { label, name, ..Node::new(Kind::Continue, sentence.clone()) };
        let opens = self.fill(&mut node, place).unwrap_or_else(|error| {
            node.kind = Kind::Invalid(Box::new(error));
            self.at = keyword;
            self.looks_like_opener()
        });
        self.skip_rest();
        node.span = self.span_from(start);
        (node, opens)
    }

    fn fill(&mut self, node: &mut Node, place: Place) -> Parsed<bool> {
        node.kind = self.kind(place)?;
        let opens = match node.kind {
            Kind::If(_) if self.rest() == b"then" => self.eat("then"),
            Kind::If(_) | Kind::Where(_) | Kind::Forall(_) if !self.is_done() => {
                self.descend()?;
                node.body.push(Rc::new(self.statement(&node.sentence, Place::Body).0));
                false
            }
            Kind::If(_) => return Err(self.expected("`then` or a statement")),
            Kind::Program(_)
            | Kind::Module(_)
            | Kind::Submodule(..)
            | Kind::Procedure(_)
            | Kind::Separate(_)
            | Kind::Interface(_)
            | Kind::Type(..)
            | Kind::Enum
            | Kind::Do(..)
            | Kind::Select(_)
            | Kind::SelectType(..)
            | Kind::Where(_)
            | Kind::Forall(_)
            | Kind::Associate(_)
            | Kind::Block => true,
            _ => false,
        };
        self.finish(opens)
    }

    fn kind(&mut self, place: Place) -> Parsed<Kind> {
        if let Some(kind) = self.assignment()? {
            return Ok(kind);
        }
        if place != Place::Body
            && let Some(kind) = self.procedure_heading(place != Place::File)
        {
            return Ok(kind);
        }
        if place == Place::Contains && self.eat("moduleprocedure") {
            return self.name().map(Kind::Separate);
        }
        if place == Place::File
            && let Some(kind) = self.unit_heading()?
        {
            return Ok(kind);
        }
        match self.action()? {
            Some(kind) => Ok(kind),
            None => self.specification()?.ok_or_else(|| self.expected("a statement")),
        }
    }

    /// Keeps a construct's `end` matched when its first statement cannot be read.
    fn looks_like_opener(&self) -> bool {
        let is_loop = self.sees("do")
            && !self.sees("double")
            && (self.distance_to(b",").is_some() || self.distance_to(b"=").is_none());
        is_loop
            || self.sees("if(") && self.rest().ends_with(b")then")
            || self.sees("selectcase(")
            || self.sees("associate(")
    }
}
