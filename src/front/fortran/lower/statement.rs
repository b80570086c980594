//! Statements in device code.

use std::rc::Rc;

use itertools::Itertools;

use super::masked::branches;
use super::operator::test;
use super::{Lowered, Lowerer, invalid, refused};
use crate::front::fortran::syntax::{Iteration, Kind, Node, Term, TermKind};
use crate::ir::{BinaryOp, Expr, Quote, Stmt, StmtKind};

/// Keeps declarations out of the way of any `goto`.
pub fn scoped(statements: Vec<Stmt>) -> Vec<Stmt> {
    match statements.iter().find(|stmt| matches!(stmt.kind, StmtKind::Declare { .. })).map(|stmt| stmt.span) {
        Some(span) => vec![Stmt::new(StmtKind::Block(statements)).at(span)],
        None => statements,
    }
}

fn comment(text: &str, trailing: bool) -> Stmt {
    // A backslash would carry a C++ comment over to the next line.
    let text = text.trim_end_matches(['\\', ' ']).replace(['\r', '\0'], " ");
    let text = if text.is_empty() { text } else { format!("//{}{text}", if text.starts_with(' ') { "" } else { " " }) };
    Stmt::new(StmtKind::Comment { text, trailing })
}

impl Lowerer<'_> {
    /// Errors are reported, so that one does not hide the next.
    pub(super) fn statements(&mut self, mut nodes: &[Rc<Node>]) -> Vec<Stmt> {
        let mut lowered = Vec::new();
        while let Some((node, rest)) = nodes.split_first() {
            let result = if let Kind::Directive(line) = &node.kind {
                self.governed(line, rest).and_then(|governed| {
                    nodes = governed.rest;
                    self.deeper(node.span, |this| this.device_directive(&governed))
                })
            } else {
                nodes = rest;
                self.statement(node)
            };
            if nodes.len() > rest.len() {
                nodes = rest;
            }
            lowered.extend(self.report(result).into_iter().flatten());
        }
        lowered
    }

    fn statement(&mut self, node: &Node) -> Lowered<Vec<Stmt>> {
        let quote = Quote { text: node.sentence.decoded().split_whitespace().join(" "), span: node.span };
        let outer = std::mem::replace(&mut self.frame.quote, quote);
        let result = self.collecting(|this| this.perform(node).and_then(|()| this.move_pointees(node)));
        self.frame.quote = outer;
        Ok(node.label.map(super::jump::label).into_iter().chain(scoped(result?.0)).collect())
    }

    fn perform(&mut self, node: &Node) -> Lowered<()> {
        match &node.kind {
            Kind::Comment { text, trailing } if !(*trailing && text.is_empty()) => self.emit(comment(text, *trailing)),
            Kind::Invalid(error) => return Err((**error).clone()),
            Kind::Assign(..) if self.scopes.opened_by(node).is_some() => {}
            Kind::Assign(target, value) => self.assignment(target, value, node.span)?,
            Kind::Point(pointer, target) => self.pointer_assignment(pointer, target, node.span)?,
            Kind::Nullify(pointers) => pointers.iter().try_for_each(|pointer| {
                self.reference(pointer).and_then(|found| self.nullify(found.expr, node.span))
            })?,
            Kind::Call(callee) => self.call_statement(callee)?,
            Kind::Do(Iteration::Concurrent(header), _) => self.do_concurrent(node, header)?,
            Kind::Do(iteration, label) => {
                let outer = self.frame.last_labels.len();
                self.frame.last_labels.extend(label);
                let lowered = self.do_loop(node, iteration);
                self.frame.last_labels.truncate(outer);
                lowered?
            }
            Kind::If(_) | Kind::Select(_) | Kind::Associate(_) | Kind::Block => {
                self.leavable(node, |this| this.structured(node))?
            }
            Kind::Where(_) => self.masked(node)?,
            Kind::Forall(header) => self.forall(node, header)?,
            Kind::Goto(_)
            | Kind::ComputedGoto(..)
            | Kind::ArithmeticIf(..)
            | Kind::Cycle(_)
            | Kind::Exit(_)
            | Kind::Return => self.jump(node)?,
            Kind::Print(format, items) => self.print(format, items)?,
            Kind::Stop(code) => self.stop(code.as_ref())?,
            Kind::Allocate { frees, .. } => {
                return Err(refused(
                    node.span,
                    if *frees { "`deallocate`" } else { "`allocate`" },
                    "use an automatic array, or do this on the host",
                ));
            }
            Kind::HostOnly(keyword) => {
                return Err(refused(
                    node.span,
                    format!("this `{keyword}`"),
                    "do it on the host; device code can only `print`",
                ));
            }
            Kind::SelectType(..) => {
                return Err(refused(
                    node.span,
                    "selection by type or rank",
                    "select on the host, around the directive",
                ));
            }
            Kind::Include(file) if self.frame.routine.is_none() => {
                return Err(invalid(node.span, format!("cannot find `{file}`")).with_help("name its folder with -I"));
            }
            _ => {}
        }
        Ok(())
    }

    fn structured(&mut self, node: &Node) -> Lowered<()> {
        match &node.kind {
            Kind::Select(selector) => self.select(node, selector),
            Kind::Associate(pairs) => self.associate(node, pairs),
            Kind::Block => {
                let scope = self.scopes.opened_by(node).unwrap_or(self.scope);
                self.frame.prologues.push((scope, Vec::new()));
                let body = self.in_scope(scope, |this| this.statements(&node.body));
                let prologue = self.close_prologue();
                self.emit(Stmt::new(StmtKind::Block([prologue, body].concat())));
                Ok(())
            }
            _ => {
                let each = branches(node).map(|(condition, body)| {
                    let (prelude, condition) =
                        self.collecting(|this| condition.map(|condition| this.scalar(condition)).transpose())?;
                    Ok((prelude, condition, self.statements(body)))
                });
                let all = each.collect::<Lowered<_>>()?;
                self.emit_branches(all);
                Ok(())
            }
        }
    }

    /// Each branch has what its condition needs first, its condition and its body.
    fn emit_branches(&mut self, branches: Vec<(Vec<Stmt>, Option<Expr>, Vec<Stmt>)>) {
        let span = self.frame.quote.span;
        let chain = branches.into_iter().rev().fold(Vec::new(), |otherwise, (mut prelude, condition, then)| {
            let Some(condition) = condition else { return then };
            prelude.push(Stmt::new(StmtKind::If { condition, then, otherwise }).at(span));
            prelude
        });
        self.frame.before.extend(chain);
    }

    /// A chain of tests, because cases can be ranges and text, and `exit` must not become the `break` of a `switch`.
    fn select(&mut self, node: &Node, selector: &Term) -> Lowered<()> {
        let selector = self.scalar(selector)?;
        let selector = if selector.as_variable().is_some() { selector } else { self.hoisted("selector", selector) };
        let mut all = Vec::new();
        for branch in &node.branches {
            let Kind::Case(values) = &branch.kind else { continue };
            let tests = values.iter().map(|value| self.case_test(&selector, value)).collect::<Lowered<Vec<_>>>()?;
            all.push((
                Vec::new(),
                tests.into_iter().reduce(|any, next| test(BinaryOp::Or, any, next)),
                self.statements(&branch.body),
            ));
        }
        all.sort_by_key(|branch| branch.1.is_none());
        self.emit_branches(all);
        Ok(())
    }

    fn case_test(&mut self, selector: &Expr, case: &Term) -> Lowered<Expr> {
        let limits = match &case.kind {
            TermKind::Range(range) => [">=", "<="]
                .into_iter()
                .zip(range.iter())
                .filter_map(|(relation, limit)| Some((relation, limit.as_ref()?)))
                .collect(),
            _ => vec![("==", case)],
        };
        let each = limits.into_iter().map(|(relation, limit)| {
            self.scalar(limit).and_then(|value| self.binary(relation, selector.clone(), value, limit.span))
        });
        let tests = each.collect::<Lowered<Vec<_>>>()?;
        tests
            .into_iter()
            .reduce(|both, next| test(BinaryOp::And, both, next))
            .ok_or_else(|| invalid(case.span, "a range of cases needs a bound"))
    }
}
