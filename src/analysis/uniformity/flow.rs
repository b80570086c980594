//! A body as a list of steps in source order, with jumps between them.

use std::collections::HashMap;

use crate::ir::{Expr, Group, Loop, Stmt, StmtKind, VariableId};
use crate::source::Span;

pub enum Step<'a> {
    Evaluate(&'a Expr),
    Define {
        variable: VariableId,
        value: Option<&'a Expr>,
    },
    /// A loop's index moves on.
    Advance {
        index: VariableId,
        step: &'a Expr,
    },
    Barrier(Group, Span),
    /// Goes to the next step or to one of `targets`, as `tested` and `index` decide.
    Branch {
        tested: Vec<&'a Expr>,
        index: Option<VariableId>,
        span: Span,
        targets: Vec<Label>,
    },
    /// Any thread may run the steps up to the label, or not: the body of a lambda.
    Optional(Span, Label),
    Jump(Label),
    Return(Option<&'a Expr>),
}

#[derive(Clone, Copy)]
pub struct Label(usize);

/// Where the threads that a branch parts come together again.
#[derive(Clone, Copy)]
pub struct Reunion {
    pub position: usize,
    /// Some of them may return on the way.
    pub after_returns: bool,
}

#[derive(Default)]
pub struct Flow<'a> {
    pub steps: Vec<Step<'a>>,
    positions: Vec<Option<usize>>,
    named: HashMap<&'a str, Label>,
    breaks: Vec<Label>,
    continues: Vec<Label>,
    lambdas: Vec<Label>,
    /// The cases met so far in each open `switch`, and whether each is `default`.
    cases: Vec<Vec<(Label, bool)>>,
}

impl<'a> Flow<'a> {
    pub fn new(body: &'a [Stmt]) -> Self {
        let mut flow = Self::default();
        flow.list(body);
        flow.steps.push(Step::Return(None));
        flow
    }

    /// Where a step may go other than to the next.
    pub fn targets(&self, position: usize) -> Vec<usize> {
        let labels = match &self.steps[position] {
            Step::Branch { targets, .. } => targets.as_slice(),
            Step::Jump(target) | Step::Optional(_, target) => std::slice::from_ref(target),
            _ => &[],
        };
        labels.iter().filter_map(|label| self.positions[label.0]).collect()
    }

    /// For each step, the first after it that no jump from it or from the steps between them passes.
    pub fn reunions(&self) -> Vec<Reunion> {
        let mut reunions = vec![Reunion { position: 0, after_returns: false }; self.steps.len()];
        for (at, step) in self.steps.iter().enumerate().rev() {
            let mut position = self.targets(at).into_iter().fold(at + 1, usize::max);
            let (mut next, mut after_returns) = (at + 1, matches!(step, Step::Return(_)));
            while next < position {
                after_returns |= reunions[next].after_returns;
                next = reunions[next].position;
                position = position.max(next);
            }
            reunions[at] = Reunion { position, after_returns };
        }
        reunions
    }

    fn label(&mut self) -> Label {
        self.positions.push(None);
        Label(self.positions.len() - 1)
    }

    fn place(&mut self, label: Label) {
        self.positions[label.0] = Some(self.steps.len());
    }

    fn label_here(&mut self) -> Label {
        let label = self.label();
        self.place(label);
        label
    }

    fn label_named(&mut self, name: &'a str) -> Label {
        let fresh = self.label();
        *self.named.entry(name).or_insert(fresh)
    }

    fn list(&mut self, body: &'a [Stmt]) {
        body.iter().for_each(|stmt| self.statement(stmt));
    }

    fn statement(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Block(body) | StmtKind::Construct { body, .. } => self.list(body),
            StmtKind::Declare { variable, initial } => {
                self.steps.push(Step::Define { variable: *variable, value: initial.as_ref() });
            }
            StmtKind::Evaluate(value) => self.steps.push(Step::Evaluate(value)),
            StmtKind::If { condition, then, otherwise } => self.choice(condition, then, otherwise),
            StmtKind::Loop(counted) => self.counted(counted),
            StmtKind::While { condition, step, test_first, body } => {
                let test = |exit| branch(condition, exit);
                self.repeat(test, *test_first, body, step.as_ref().map(Step::Evaluate));
            }
            StmtKind::Each { variable, range, body } => {
                self.steps.push(Step::Define { variable: *variable, value: Some(range) });
                // A container has one length for all threads, even where its elements differ.
                let tested = if range.root().is_some() { vec![] } else { vec![range] };
                let test = |exit| Step::Branch { tested, index: None, span: range.span, targets: vec![exit] };
                self.repeat(test, true, body, None);
            }
            StmtKind::Switch { value, body } => self.switch(value, body),
            StmtKind::Case(value) => {
                let label = self.label_here();
                self.cases.last_mut().into_iter().for_each(|cases| cases.push((label, value.is_none())));
            }
            StmtKind::Break => self.steps.extend(self.breaks.last().copied().map(Step::Jump)),
            StmtKind::Continue => self.steps.extend(self.continues.last().copied().map(Step::Jump)),
            StmtKind::Goto(name) => {
                let label = self.label_named(name);
                self.steps.push(Step::Jump(label));
            }
            StmtKind::Label(name) => {
                let label = self.label_named(name);
                self.place(label);
            }
            StmtKind::Lambda { body, .. } => {
                let end = self.label();
                self.steps.push(Step::Optional(stmt.span, end));
                self.lambdas.push(end);
                self.list(body);
                self.lambdas.pop();
                self.place(end);
            }
            StmtKind::Return(value) => match self.lambdas.last() {
                Some(&end) => self.steps.extend(value.iter().map(Step::Evaluate).chain([Step::Jump(end)])),
                None => self.steps.push(Step::Return(value.as_ref())),
            },
            StmtKind::Barrier(group) => self.steps.push(Step::Barrier(*group, stmt.span)),
            StmtKind::Comment { .. } | StmtKind::Text(_) => {}
        }
    }

    fn choice(&mut self, condition: &'a Expr, then: &'a [Stmt], otherwise: &'a [Stmt]) {
        let (second, end) = (self.label(), self.label());
        self.steps.push(branch(condition, second));
        self.list(then);
        self.steps.push(Step::Jump(end));
        self.place(second);
        self.list(otherwise);
        self.place(end);
    }

    fn counted(&mut self, counted: &'a Loop) {
        let Loop { index, first, limit, step, body, .. } = counted;
        self.steps.push(Step::Define { variable: *index, value: Some(first) });
        let (tested, span) = (vec![limit, step], limit.span);
        let test = |exit| Step::Branch { tested, index: Some(*index), span, targets: vec![exit] };
        self.repeat(test, true, body, Some(Step::Advance { index: *index, step }));
    }

    fn repeat(
        &mut self,
        test: impl FnOnce(Label) -> Step<'a>,
        test_first: bool,
        body: &'a [Stmt],
        step: Option<Step<'a>>,
    ) {
        let (head, next, exit) = (self.label_here(), self.label(), self.label());
        let mut test = Some(test(exit));
        self.steps.extend(test.take_if(|_| test_first));
        self.breaks.push(exit);
        self.continues.push(next);
        self.list(body);
        self.continues.pop();
        self.breaks.pop();
        self.place(next);
        self.steps.extend(step.into_iter().chain(test).chain([Step::Jump(head)]));
        self.place(exit);
    }

    fn switch(&mut self, value: &'a Expr, body: &'a [Stmt]) {
        let (position, exit) = (self.steps.len(), self.label());
        self.steps.push(branch(value, exit));
        self.breaks.push(exit);
        self.cases.push(Vec::new());
        self.list(body);
        self.breaks.pop();
        self.place(exit);
        let cases = self.cases.pop().unwrap_or_default();
        if let Step::Branch { targets, .. } = &mut self.steps[position] {
            targets.retain(|_| !cases.iter().any(|&(_, default)| default));
            targets.extend(cases.iter().map(|&(label, _)| label));
        }
    }
}

fn branch(condition: &Expr, target: Label) -> Step<'_> {
    Step::Branch { tested: vec![condition], index: None, span: condition.span, targets: vec![target] }
}
