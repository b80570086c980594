//! The control flow of host statements.

use super::{Outliner, Purpose};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Expr, HostStep, Stmt};

impl<'t> Outliner<'_, 't> {
    /// An expression, or a declaration in its place.
    fn part(&mut self, node: Option<Node<'t>>) -> Option<Expr> {
        let node = node?;
        match node.kind() {
            Kind::ConditionClause => {
                self.body(node.field(Field::Initializer).and_then(|initial| initial.children().next()));
                self.part(node.field(Field::Value))
            }
            Kind::Declaration => {
                self.declaration(node);
                None
            }
            _ => {
                let value = self.lowered(node);
                self.test(&value);
                Some(value)
            }
        }
    }

    pub(super) fn statement(&mut self, node: Node<'t>) {
        let unnamed = || node.children().filter(|child| child.role().is_none());
        match node.kind() {
            Kind::CompoundStatement => self.block(Purpose::Scope, node, |this| this.compound(node)),
            Kind::Directive => self.directive(node),
            Kind::Declaration => self.declaration(node),
            Kind::ExpressionStatement => _ = self.part(node.children().next()),
            Kind::IfStatement => {
                let condition = self.part(node.field(Field::Condition));
                let otherwise = node.field(Field::Alternative).and_then(|clause| clause.children().next());
                let arms = [node.field(Field::Consequence), otherwise].map(|arm| self.collect(|this| this.body(arm)));
                self.steps.push(HostStep::Choice(condition, arms));
            }
            Kind::SwitchStatement => self.block(Purpose::Break, node, |this| this.switch(node)),
            Kind::ForStatement | Kind::WhileStatement | Kind::DoStatement | Kind::ForRangeLoop => {
                self.block(Purpose::Break, node, |this| this.repeat(node));
            }
            Kind::BreakStatement => self.leave(self.blocks.iter().rposition(|it| *it == Purpose::Break), node),
            Kind::ContinueStatement => self.leave(self.blocks.iter().rposition(|it| *it == Purpose::Continue), node),
            Kind::ReturnStatement => {
                let value = node.children().next().map(|value| self.lowered(value));
                value.iter().for_each(|value| self.value(value));
                self.leave(Some(0), node);
            }
            Kind::GotoStatement | Kind::ThrowStatement => self.steps.push(HostStep::Stop),
            Kind::LabeledStatement | Kind::CaseStatement => {
                self.steps.push(HostStep::Unknown);
                unnamed().for_each(|inner| self.statement(inner));
            }
            Kind::TryStatement => self.body(node.field(Field::Body)),
            _ => unnamed()
                .filter(|inner| inner.kind() == Kind::ExpressionStatement)
                .for_each(|inner| self.statement(inner)),
        }
    }

    fn compound(&mut self, node: Node<'t>) {
        let (program, mut passed) = (self.lowering.program, node.range().start);
        for child in node.children() {
            // A `declare` is no statement, and stands between them.
            let between = program.directives.range(passed..child.range().start);
            let declares = between.filter_map(|(at, _)| self.sites.get(&program.tree.tokens[*at].span.before()));
            self.steps.extend(declares.map(|(site, _)| HostStep::Directive(*site, Vec::new())));
            self.statement(child);
            passed = child.range().end;
        }
        if node.children().any(|child| child.kind() == Kind::Declaration && self.runs_users_code(child)) {
            self.steps.push(HostStep::ForeignCall(String::new(), Vec::new(), node.span()));
        }
    }

    fn directive(&mut self, node: Node<'t>) {
        let site = node.tokens().first().and_then(|token| self.sites.get(&token.span.before())).copied();
        let is_device_code = site.is_some_and(|(_, is_region)| is_region);
        let body = self.collect(|this| this.body(node.field(Field::Body).filter(|_| !is_device_code)));
        match site {
            // The call may go to a variant.
            _ if node.word().contains("dispatch") => self.steps.push(HostStep::Unknown),
            Some((site, _)) => self.steps.push(HostStep::Directive(site, body)),
            None => self.steps.extend([HostStep::Synchronise].into_iter().chain(body).chain([HostStep::Synchronise])),
        }
    }

    fn leave(&mut self, outermost: Option<usize>, node: Node<'t>) {
        self.steps.push(outermost.map_or(HostStep::Stop, |at| HostStep::Leave(self.blocks.len() - at, node.span())));
    }

    fn switch(&mut self, node: Node<'t>) {
        self.part(node.field(Field::Condition));
        let cases = node.field(Field::Body).into_iter().flat_map(Node::children);
        let arm = |case: Node<'t>| {
            let mut steps =
                self.collect(|this| case.children().filter(|it| it.role().is_none()).for_each(|it| this.statement(it)));
            // The cases that it may run on into are not followed.
            let leaves = steps.last().is_some_and(|last| last.any(&|step| matches!(step, HostStep::Leave(..))));
            steps.extend((!leaves).then_some(HostStep::Unknown));
            steps
        };
        let arms: Vec<_> = cases.filter(|case| case.kind() == Kind::CaseStatement).map(arm).collect();
        self.steps.extend(HostStep::one_of(arms));
    }

    fn repeat(&mut self, node: Node<'t>) {
        let (first, condition) = (node.field(Field::Initializer), node.field(Field::Condition));
        let declared = first.and_then(|first| self.declared(first.field(Field::Declarator)?));
        let given = first.and_then(|first| first.field(Field::Declarator)?.field(Field::Value));
        let start = match (self.part(first), declared.zip(given)) {
            (Some(assignment), _) => Some(Stmt::evaluate(assignment)),
            (None, declared) => declared.map(|(index, value)| Stmt::declare(index, self.lowered(value))),
        };
        let mut counted = None;
        let body = self.collect(|this| {
            let test = this.part(condition.filter(|_| node.kind() != Kind::DoStatement));
            this.each_element(node);
            this.block(Purpose::Continue, node, |this| this.body(node.field(Field::Body)));
            let step = this.part(node.field(Field::Update));
            counted = this.lowering.counted(start.as_slice(), test.as_ref(), step.as_ref(), false);
        });
        self.steps.push(HostStep::Repeat(counted.map(Box::new), body));
        self.part(condition);
    }

    /// The range of a range-based `for` is read, unless the loop has a reference by which to write it.
    fn each_element(&mut self, node: Node<'t>) {
        let Some(range) = node.field(Field::Right).map(|range| self.lowered(range)) else { return };
        let element = node.field(Field::Declarator).and_then(|declarator| self.declared(declarator));
        let ty = element.map(|id| &self.lowering.unit.variables[id].ty);
        if ty.is_some_and(|ty| !ty.is_reference() || ty.is_const()) && range.root().is_some() {
            self.steps.push(HostStep::Read(range));
        } else {
            self.opaque_call(&[range]);
        }
    }
}
