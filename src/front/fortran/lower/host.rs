//! Walks host code for the directives that it executes.

use std::rc::Rc;

use itertools::Itertools;

use super::concurrent::as_directive;
use super::governed::{Governed, misplaced, outline};
use super::{Frame, Lowered, Lowerer, Mode, attachment};
use crate::directive::{Association, Directive, Line, Model, apply_default_mappers, unlisted_variables};
use crate::front::fortran::scope::ScopeKind;
use crate::front::fortran::syntax::{Concurrent, Iteration, Kind, Node};
use crate::ir::{Function, HostAction, HostDirective, HostStatement, Namer, Quote, Site};
use crate::report::Diagnostic;
use crate::source::{Language, Span};

/// What is around a statement in its procedure.
#[derive(Clone, Default)]
struct Around<'n> {
    function: Option<Rc<Function>>,
    parent: Option<usize>,
    loops: Vec<&'n Node>,
    /// The statement is the action of a one-line `if`.
    conditional: bool,
    /// Only assignments can stand here: in `where`, `forall`, `do concurrent` and the host's `workshare`.
    takes_no_calls: bool,
    /// How many of the next statements belong to the host's `atomic`.
    atomic_statements: usize,
}

impl Around<'_> {
    /// Whether calls can stand on both sides of the statement.
    fn has_room(&self, node: &Node) -> bool {
        let ends = |outer: &&Node| matches!(outer.kind, Kind::Do(_, Some((last, _))) if Some(last) == node.label);
        !self.takes_no_calls && self.atomic_statements == 0 && !self.loops.iter().any(ends)
    }
}

fn is_action(outer: &Node, inner: &Node) -> bool {
    Rc::ptr_eq(&outer.sentence, &inner.sentence)
}

impl Lowerer<'_> {
    pub(super) fn walk_host_code(&mut self) {
        let file = self.scopes[self.scope].node.clone();
        self.host_statements(&file.body, Around::default());
    }

    fn host_statements<'n>(&mut self, mut nodes: &'n [Rc<Node>], mut around: Around<'n>) {
        while let Some((node, rest)) = nodes.split_first() {
            self.reads.note(&self.scopes, self.scope, node, &around.loops);
            let result = match &node.kind {
                Kind::Directive(line) => self.deeper(node.span, |this| this.host_directive(line, rest, &mut around)),
                _ => self.host_statement(node, &around).map(|()| rest),
            };
            if !matches!(node.kind, Kind::Directive(_) | Kind::Comment { .. }) {
                around.atomic_statements = around.atomic_statements.saturating_sub(1);
            }
            nodes = self.report(result).unwrap_or(rest);
        }
    }

    fn host_statement<'n>(&mut self, node: &'n Rc<Node>, around: &Around<'n>) -> Lowered<()> {
        let scope = self.scopes.opened_by(node).unwrap_or(self.scope);
        let mut inner = around.clone();
        let statement = HostStatement { span: node.span, conditional: around.conditional };
        self.note_allocations(node, statement, around.function.as_deref(), around.has_room(node))?;
        inner.takes_no_calls |=
            matches!(node.kind, Kind::Where(_) | Kind::Forall(_) | Kind::Do(Iteration::Concurrent(_), _));
        match &node.kind {
            Kind::Program(_) | Kind::Procedure(_) | Kind::Separate(_) => {
                inner = Around { function: Some(Rc::new(self.function(node))), ..Around::default() }
            }
            Kind::Do(Iteration::Concurrent(header), _) if self.offloads_concurrent() => {
                return self.concurrent_site(node, header, around);
            }
            Kind::Call(call) if self.options.models.openacc => {
                if let Some(line) = attachment::as_directive(node, call) {
                    self.statement_site(&line, node, &[], around)?;
                }
            }
            Kind::Do(iteration, _) => {
                if matches!(iteration, Iteration::Concurrent(_)) {
                    self.note_host_loop(node, &around.loops);
                }
                inner.loops.push(node);
            }
            _ => {}
        }
        inner.conditional =
            matches!(node.kind, Kind::If(_)) && node.body.first().is_some_and(|action| is_action(node, action));
        let first_site = self.unit.sites.len();
        self.in_scope(scope, |this| {
            this.host_statements(&node.body, inner.clone());
            this.host_statements(&node.branches, inner.clone());
            if let (Kind::Procedure(_) | Kind::Separate(_), Some(function)) = (&node.kind, &inner.function) {
                this.release_leftovers(node, function, first_site);
            }
        });
        Ok(())
    }

    pub(super) fn function(&self, node: &Node) -> Function {
        let last = node.branches.first().or(node.end.as_ref()).map_or(node, |last| last);
        let own = || {
            node.body
                .iter()
                .map(|inner| &**inner)
                .filter(|inner| inner.span.file == node.span.file && !matches!(inner.kind, Kind::Comment { .. }))
        };
        let is_action = |inner: &Node| match &inner.kind {
            Kind::Directive(line) => outline(line).is_ok_and(|found| found.association != Association::Declarative),
            Kind::Assign(..) => self.scopes.opened_by(inner).is_none(),
            kind => !kind.is_specification() && !inner.is_comment(),
        };
        // A statement that cannot be read may be a declaration.
        let specifications = node
            .body
            .iter()
            .rposition(|inner| matches!(inner.kind, Kind::Declaration(..) | Kind::Common(_)))
            .unwrap_or(0);
        let action = node
            .body
            .iter()
            .skip(specifications)
            .position(|inner| is_action(inner))
            .map(|place| place + specifications);
        let action =
            action.and_then(|place| node.body[..=place].iter().rfind(|inner| inner.span.file == node.span.file));
        let mut exits = Vec::new();
        let mut previous = node;
        node.walk(&mut |inner| {
            exits.extend(
                matches!(inner.kind, Kind::Return)
                    .then(|| HostStatement { span: inner.span, conditional: self::is_action(previous, inner) }),
            );
            previous = inner;
        });
        exits.push(HostStatement { span: last.span, conditional: false });
        Function {
            name: Namer::legal(self.scopes.opened_by(node).map_or("main", |scope| &self.scopes[scope].heading.name)),
            imports: own().next().unwrap_or(last).sentence.span.before(),
            first_action: action.map_or(last, |action| action).sentence.span.before(),
            exits,
            ..Function::default()
        }
    }

    /// Gives the statements that remain.
    fn host_directive<'n>(
        &mut self,
        line: &'n Line,
        rest: &'n [Rc<Node>],
        around: &mut Around<'n>,
    ) -> Lowered<&'n [Rc<Node>]> {
        let found = outline(line)?;
        if let Some(directive) = self.marks.executed.get(&line.quote.span).cloned() {
            let is_data = matches!(directive.action, HostAction::Declare) && around.function.is_some();
            let site = self.add_site(*directive, &line.quote, around);
            around.parent = if is_data { Some(site) } else { around.parent };
        } else if found.device_only || found.association == Association::Declarative {
            if found.name.ends_with("workshare") {
                around.takes_no_calls = found.association != Association::End;
            }
            if let Association::Atomic { statements } = found.association {
                around.atomic_statements = statements;
            }
            self.unit.consumed.extend((line.model == Model::OpenAcc || !found.device_only).then(|| line.quote.clone()));
        } else if found.association == Association::End {
            return Err(misplaced(line, format!("this ends no `{}`", found.name)));
        } else {
            let governed = self.governed(line, rest)?;
            let site = self.within(Frame { quote: line.quote.clone(), ..Frame::default() }, line.quote.span, |this| {
                this.site(&governed, around)
            });
            let parent = self.report(site).flatten().or(around.parent);
            if !governed.outline.offloads {
                self.host_statements(governed.body, Around { parent, ..around.clone() });
            }
            return Ok(governed.rest);
        }
        Ok(rest)
    }

    fn add_site(&mut self, directive: HostDirective, quote: &Quote, around: &Around) -> usize {
        let (parent, function) = (around.parent, around.function.as_deref().cloned());
        self.unit.sites.push(Site { parent, function, ..Site::new(directive, quote.clone()) });
        self.unit.sites.len() - 1
    }

    fn site(&mut self, governed: &Governed, around: &Around) -> Lowered<Option<usize>> {
        let Directive::Host(mut directive, constructs) = self.directive(governed.line, governed.end)? else {
            self.unit
                .consumed
                .extend(std::iter::once(governed.line).chain(governed.end).map(|line| line.quote.clone()));
            return Ok(None);
        };
        let mut body = Vec::new();
        if governed.outline.offloads {
            (self.frame.mode, self.frame.is_openmp) = (Mode::Device, governed.line.model == Model::OpenMp);
            let privates = if let HostAction::Compute(compute) = &mut directive.action {
                Some(&mut compute.privates)
            } else {
                None
            };
            body = self.with_private_pointers(privates.into_iter(), |this| this.constructs(constructs, governed))?;
            self.finish_body(&mut body)?;
            let unlisted = unlisted_variables(&directive, &body, self.unit);
            apply_default_mappers(&mut directive, &unlisted, (Language::Fortran, governed.line.quote.span), self)?;
        }
        let extent =
            (governed.outline.association != Association::Standalone).then(|| self.extent(governed)).transpose()?;
        let index = self.add_site(*directive, &governed.line.quote, around);
        let site = &mut self.unit.sites[index];
        (site.body, site.extent, site.end) = (body, extent, governed.end.map(|end| end.quote.span));
        site.shared_labels = governed.shared_labels(around.loops.iter().filter_map(|outer| outer.last_label()));
        Ok(Some(index))
    }

    pub(super) fn add_inner_site(&mut self, governed: &Governed) {
        let Ok(extent) = self.extent(governed) else { return };
        let site = Site {
            extent: Some(extent),
            shared_labels: governed.shared_labels(self.frame.last_labels.iter().copied()),
            ..Site::new(HostDirective::new(HostAction::Data), governed.line.quote.clone())
        };
        self.unit.inner_sites.insert(site.quote.span, site);
    }

    fn extent(&self, governed: &Governed) -> Lowered<Span> {
        let directive = governed.line.quote.span;
        let mut statements = governed.body.iter().filter(|node| !matches!(node.kind, Kind::Comment { .. }));
        let first = statements.clone().next().map(|first| first.sentence.span);
        match (first.zip(statements.next_back().map(|last| last.last_span())), governed.end.map(|end| end.quote.span)) {
            (Some((first, last)), _) if first.file == directive.file && last.file == directive.file => {
                Ok(Span { end: last.end.max(first.start), ..first })
            }
            // What lies between the directives is empty, or includes another file.
            (_, Some(end)) if end.file == directive.file => {
                let file = &self.sources[end.file];
                let start = file.line_range(file.line_of(directive.end)).end;
                Ok(Span::new(
                    end.file,
                    start..file.line_range(file.line_of(end.start)).start.saturating_sub(1).max(start),
                ))
            }
            _ => Err(Diagnostic::unsupported(
                directive,
                "a construct that ends in another file",
                "put its `end` directive in this file",
            )),
        }
    }

    /// A pure procedure cannot call a launcher, and a routine's loops are its caller's to offload.
    fn offloads_concurrent(&self) -> bool {
        let mut procedures =
            self.scopes.outward(self.scope).filter(|&outer| self.scopes[outer].kind == ScopeKind::Procedure);
        self.options.models.stdpar
            && !procedures
                .any(|outer| self.scopes[outer].heading.pure || self.marks.routines.contains_key(&self.identify(outer)))
    }

    fn concurrent_site(&mut self, node: &Rc<Node>, header: &Concurrent, around: &Around) -> Lowered<()> {
        let quote =
            Quote { text: node.sentence.decoded().split_whitespace().join(" "), span: node.sentence.span.before() };
        self.statement_site(&as_directive("parallel loop", header, &quote), node, std::slice::from_ref(node), around)
    }

    /// A site for a statement that means what `line` does.
    fn statement_site(&mut self, line: &Line, node: &Node, body: &[Rc<Node>], around: &Around) -> Lowered<()> {
        let governed = Governed { line, outline: outline(line)?, body, end: None, rest: &[] };
        let frame = Frame { quote: line.quote.clone(), ..Frame::default() };
        if let Some(index) = self.within(frame, node.span, |this| this.site(&governed, around))? {
            let span = Span { end: node.last_span().end, ..node.span };
            self.unit.sites[index].statement = Some(HostStatement { span, conditional: around.conditional });
        }
        Ok(())
    }
}
