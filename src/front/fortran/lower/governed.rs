//! Matches a directive to the statements that it governs and to its `end` directive.

use std::rc::Rc;

use super::{Lowered, Lowerer};
use crate::directive::{self, Association, Line, Model, Outline};
use crate::front::fortran::syntax::{Kind, Label, Node};
use crate::report::{Diagnostic, Rule};
use crate::source::{Language, Span};

pub struct Governed<'n> {
    pub line: &'n Line,
    pub outline: Outline,
    /// With the comments before its statements.
    pub body: &'n [Rc<Node>],
    pub end: Option<&'n Line>,
    /// The statements that come after all of it.
    pub rest: &'n [Rc<Node>],
}

impl Governed<'_> {
    /// The places of those labels of enclosing `do` statements on which the governed loop ends too.
    pub fn shared_labels(&self, outer: impl Iterator<Item = (Label, Span)>) -> Vec<Span> {
        let own = self.body.last().and_then(|last| last.last_label());
        outer.filter(|(label, _)| own.is_some_and(|own| own.0 == *label)).map(|(_, span)| span).collect()
    }
}

pub fn outline(line: &Line) -> Lowered<Outline> {
    directive::outline(line, Language::Fortran)
}

pub fn misplaced(line: &Line, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Rule::Directive, line.quote.span, message)
}

/// The place of the first node from `start` on that is not a comment.
fn next_statement(nodes: &[Rc<Node>], start: usize) -> Option<(usize, &Node)> {
    nodes.iter().enumerate().skip(start).find(|found| !found.1.is_comment()).map(|found| (found.0, &**found.1))
}

/// The directive at or after `start`, with only comments before it, if it ends the one that is named.
fn end_at<'n>(nodes: &'n [Rc<Node>], start: usize, model: Model, name: &str) -> Option<(usize, &'n Line)> {
    let (place, Node { kind: Kind::Directive(line), .. }) = next_statement(nodes, start)? else { return None };
    let end = outline(line).ok().filter(|end| line.model == model && end.association == Association::End)?;
    // OpenACC's compilers let `end parallel` close `parallel loop`.
    (end.name == name || model == Model::OpenAcc && name.strip_suffix(" loop") == Some(&end.name))
        .then_some((place, line))
}

impl Lowerer<'_> {
    /// `nodes` are those that follow the directive.
    pub(super) fn governed<'n>(&mut self, line: &'n Line, nodes: &'n [Rc<Node>]) -> Lowered<Governed<'n>> {
        let outline = outline(line)?;
        let length = match outline.association {
            Association::Standalone | Association::Declarative | Association::End => {
                return Ok(Governed { line, outline, body: &[], end: None, rest: nodes });
            }
            Association::Loop => self.loop_length(line, &outline, nodes)?,
            Association::Block => self.block_length(line, &outline, nodes)?,
            Association::Atomic { statements } => {
                let is_whole = |length: usize| end_at(nodes, length, line.model, &outline.name).is_some();
                let after = |length: usize| {
                    next_statement(nodes, length)
                        .filter(|found| !matches!(found.1.kind, Kind::Directive(_)))
                        .map(|found| found.0 + 1)
                };
                let length = (0..statements)
                    .try_fold(0, |length, _| if length > 0 && is_whole(length) { Some(length) } else { after(length) });
                length.ok_or_else(|| {
                    misplaced(line, format!("`{}` needs {statements} statement(s) after it", outline.name))
                })?
            }
        };
        let end = end_at(nodes, length, line.model, &outline.name);
        Ok(Governed {
            line,
            outline,
            body: &nodes[..length],
            end: end.map(|end| end.1),
            rest: &nodes[end.map_or(length, |end| end.0 + 1)..],
        })
    }

    fn loop_length(&mut self, line: &Line, outline: &Outline, nodes: &[Rc<Node>]) -> Lowered<usize> {
        let no_loop = || misplaced(line, format!("`{}` must be followed by a `do` loop", outline.name));
        match next_statement(nodes, 0).ok_or_else(no_loop)? {
            (place, Node { kind: Kind::Do(..), .. }) => Ok(place + 1),
            (_, Node { kind: Kind::Invalid(error), .. }) => Err((**error).clone()),
            // A transformation such as `tile` or `unroll` gives a loop.
            (place, Node { kind: Kind::Directive(inner), span, .. })
                if self::outline(inner)?.association == Association::Loop =>
            {
                self.deeper(*span, |this| this.governed(inner, &nodes[place + 1..]))
                    .map(|inner| nodes.len() - inner.rest.len())
            }
            _ => Err(no_loop()),
        }
    }

    fn block_length(&mut self, line: &Line, outline: &Outline, nodes: &[Rc<Node>]) -> Lowered<usize> {
        let block =
            next_statement(nodes, 0).filter(|found| matches!(found.1.kind, Kind::Block)).map(|found| found.0 + 1);
        if let Some(length) = block.filter(|_| line.model == Model::OpenMp) {
            return Ok(length);
        }
        let mut start = 0;
        while let Some((place, node)) = next_statement(nodes, start) {
            if end_at(nodes, place, line.model, &outline.name).is_some() {
                return Ok(place);
            }
            start = match &node.kind {
                Kind::Directive(inner)
                    if inner.model == line.model
                        && self::outline(inner).is_ok_and(|found| found.name == outline.name) =>
                {
                    nodes.len() - self.deeper(node.span, |this| this.governed(inner, &nodes[place + 1..]))?.rest.len()
                }
                _ => place + 1,
            };
        }
        block.ok_or_else(|| misplaced(line, format!("this has no `end {}` among the same statements", outline.name)))
    }
}
