//! The control flow of host statements, and those that give data a place or another name.

use std::rc::Rc;

use super::{Outliner, Purpose};
use crate::front::fortran::lower::masked::branches;
use crate::front::fortran::syntax::{Control, Iteration, Kind, Node, Term};
use crate::ir::{BinaryOp, Expr, HostArgument, HostStep, Loop};

impl Outliner<'_, '_> {
    fn label(&mut self, node: Option<&Rc<Node>>) {
        let is_target = node.and_then(|node| node.label).is_some_and(|label| self.targets.contains(&label));
        self.steps.extend(is_target.then_some(HostStep::Unknown));
    }

    pub(super) fn statements(&mut self, mut nodes: &[Rc<Node>]) {
        while let Some((node, rest)) = nodes.split_first() {
            self.label(Some(node).filter(|node| !node.kind.is_specification()));
            let start = if let Kind::Directive(line) = &node.kind { line.quote.span } else { node.sentence.span };
            nodes = rest;
            match (&node.kind, self.sites.get(&start.before()).copied()) {
                (Kind::Directive(line), Some((site, is_region))) => {
                    let Ok(governed) = self.lowerer.governed(line, rest) else { continue };
                    let body = self.collect(|this| this.statements(if is_region { &[] } else { governed.body }));
                    self.steps.push(HostStep::Directive(site, body));
                    nodes = governed.rest;
                }
                (Kind::Directive(_), None) => self.steps.push(HostStep::Synchronise),
                (Kind::Do(..) | Kind::Call(_), Some((site, _))) => {
                    self.steps.push(HostStep::Directive(site, Vec::new()))
                }
                _ => self.statement(node),
            }
        }
    }

    fn statement(&mut self, node: &Node) {
        match &node.kind {
            Kind::Assign(..) if self.lowerer.scopes.opened_by(node).is_some() => {}
            Kind::Assign(target, value) => self.assign(target, value),
            Kind::Point(pointer, target) => self.point(pointer, target),
            Kind::Call(call) => self.call(call),
            Kind::Print(_, items) => items.iter().for_each(|item| self.read(item)),
            Kind::HostOnly(keyword @ ("write" | "read")) => self.transfer(node, *keyword == "read"),
            Kind::Allocate { objects, frees } => objects.iter().for_each(|object| self.allocate(object, *frees)),
            Kind::Do(iteration, _) => {
                self.block(Purpose::Exit, node, node.last_span(), |this| this.repeat(node, iteration))
            }
            Kind::Forall(header) => self.counted(&header.controls, &mut |this| this.statements(&node.body)),
            Kind::If(_)
            | Kind::Where(_)
            | Kind::Select(_)
            | Kind::SelectType(..)
            | Kind::Associate(_)
            | Kind::Block => {
                self.block(Purpose::Scope, node, node.last_span(), |this| this.construct(node));
                self.label(node.end.as_ref());
            }
            Kind::Exit(name) => self.leave(node, name, Purpose::Exit),
            Kind::Cycle(name) => self.leave(node, name, Purpose::Cycle),
            Kind::Return => self.steps.push(HostStep::Leave(self.blocks.len(), node.span)),
            Kind::Goto(_) | Kind::ArithmeticIf(..) | Kind::Stop(_) => self.steps.push(HostStep::Stop),
            Kind::Invalid(_) | Kind::Include(_) => self.steps.push(HostStep::Unknown),
            _ => {}
        }
    }

    fn leave(&mut self, node: &Node, name: &Option<String>, wanted: Purpose) {
        let is_target = |(purpose, own): &(Purpose, Option<String>)| match name {
            Some(_) => own == name && (*purpose == Purpose::Cycle) == (wanted == Purpose::Cycle),
            None => *purpose == wanted,
        };
        let blocks = self.blocks.iter().rposition(is_target).map(|at| self.blocks.len() - at);
        self.steps.push(blocks.map_or(HostStep::Stop, |blocks| HostStep::Leave(blocks, node.span)));
    }

    fn construct(&mut self, node: &Node) {
        let pairs = if let Kind::Associate(pairs) = &node.kind { &pairs[..] } else { &[] };
        let selectors: Vec<_> = pairs.iter().map(|(_, selector)| self.alias(selector)).collect();
        let inner = self.lowerer.scopes.opened_by(node).unwrap_or(self.lowerer.scope);
        let outer = std::mem::replace(&mut self.lowerer.scope, inner);
        match &node.kind {
            Kind::Block => self.scope(node),
            Kind::Associate(_) => {
                for ((name, _), selector) in pairs.iter().zip(selectors) {
                    let variable =
                        self.lowerer.scopes[inner].symbols.get(name).copied().and_then(|id| self.variable(id));
                    self.bind(variable.map(|id| self.lowerer.unit.use_of(id)), selector);
                }
                self.statements(&node.body);
            }
            Kind::SelectType(..) => {
                self.steps.push(HostStep::Unknown);
                self.cases(node);
                self.steps.push(HostStep::Unknown);
            }
            Kind::Select(selector) => {
                self.read(selector);
                self.cases(node);
            }
            _ => self.conditions(&branches(node).collect::<Vec<_>>()),
        }
        self.lowerer.scope = outer;
    }

    fn conditions(&mut self, branches: &[(Option<&Term>, &[Rc<Node>])]) {
        match branches {
            [(Some(condition), body), rest @ ..] => {
                let condition = self.value(condition);
                let arms = [self.collect(|this| this.statements(body)), self.collect(|this| this.conditions(rest))];
                self.steps.push(HostStep::Choice(Some(condition), arms));
            }
            [(None, body), ..] => self.statements(body),
            [] => {}
        }
    }

    fn cases(&mut self, node: &Node) {
        let arm = |case: &Rc<Node>| {
            let inner = self.lowerer.scopes.opened_by(case).unwrap_or(self.lowerer.scope);
            let outer = std::mem::replace(&mut self.lowerer.scope, inner);
            let steps = self.collect(|this| this.statements(&case.body));
            self.lowerer.scope = outer;
            steps
        };
        let arms = node.branches.iter().map(arm).collect();
        self.steps.extend(HostStep::one_of(arms));
    }

    fn repeat(&mut self, node: &Node, iteration: &Iteration) {
        let body = &mut |this: &mut Self| {
            this.block(Purpose::Cycle, node, node.last_span(), |this| this.statements(&node.body));
            this.label(node.end.as_ref());
        };
        match iteration {
            Iteration::Counted(control) => self.counted(std::slice::from_ref(control), body),
            Iteration::Concurrent(header) => self.counted(&header.controls, body),
            Iteration::While(_) | Iteration::Forever => {
                let test = |this: &mut Self| node.kind.terms().into_iter().for_each(|condition| this.read(condition));
                let steps = self.collect(|this| {
                    test(this);
                    body(this);
                });
                self.steps.push(HostStep::Repeat(None, steps));
                test(self);
            }
        }
    }

    /// A nest of loops around `body`.
    pub(super) fn counted(&mut self, controls: &[Control], body: &mut dyn FnMut(&mut Self)) {
        let Some((control, inner)) = controls.split_first() else { return body(self) };
        let [first, limit] = [&control.first, &control.last].map(|bound| self.value(bound));
        let step = control.step.as_ref().map_or(Expr::integer(1), |step| self.value(step));
        let test = step.as_integer().map(|step| if step < 0 { BinaryOp::GreaterEqual } else { BinaryOp::LessEqual });
        let index = self.designator(&control.index).and_then(|index| index.as_variable());
        let header =
            index.map(|index| Loop { index, declares_index: false, first, test, limit, step, body: Vec::new() });
        let steps = self.collect(|this| this.counted(inner, body));
        self.steps.push(HostStep::Repeat(header.map(Box::new), steps));
    }

    fn point(&mut self, pointer: &Term, target: &Term) {
        let (pointer, target) = (self.whole(pointer), self.alias(target));
        self.bind(pointer, target);
    }

    /// Data that can be followed under a second name; any other that the term names is lost.
    fn alias(&mut self, term: &Term) -> Option<Expr> {
        let place = self.designator(term);
        if place.as_ref().is_some_and(Expr::is_section) {
            self.steps.extend(place.map(HostStep::Lose));
            return None;
        }
        place
    }

    fn bind(&mut self, name: Option<Expr>, target: Option<Expr>) {
        match (name, target) {
            (Some(name), Some(target)) => self.steps.push(HostStep::Point(name, Some(HostArgument::Data(target)))),
            (Some(name), None) => self.steps.extend([HostStep::Point(name.clone(), None), HostStep::Lose(name)]),
            (None, target) => self.steps.extend(target.map(HostStep::Lose)),
        }
    }

    fn allocate(&mut self, object: &Term, frees: bool) {
        let step = if frees { HostStep::Free } else { HostStep::Allocate };
        let place = self.whole(object);
        self.steps.extend(place.map(step));
    }
}
