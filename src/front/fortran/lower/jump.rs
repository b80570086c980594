//! `go to`, `cycle`, `exit` and `return`.

use std::collections::{HashMap, HashSet};

use super::operator::test;
use super::{Lowered, Lowerer, invalid};
use crate::front::fortran::syntax::{Kind, Label, Node};
use crate::ir::{BinaryOp, Expr, Namer, Stmt, StmtKind};
use crate::source::Span;

#[derive(Default)]
pub struct Jumps {
    /// Innermost last.
    open: Vec<Enclosing>,
    /// The first jump to each label.
    taken: HashMap<String, Span>,
    namer: Namer,
}

struct Enclosing {
    name: Option<String>,
    is_loop: bool,
    /// The label of a loop's last statement, where that does nothing.
    idle_end: Option<Label>,
    next: String,
    done: String,
}

pub fn label(label: Label) -> Stmt {
    Stmt::new(StmtKind::Label(format!("label_{label}")))
}

fn idle_end(node: &Node) -> Option<Label> {
    match (&node.end, node.body.last()) {
        (Some(end), _) => end.label,
        (None, Some(last)) if matches!(last.kind, Kind::Continue) => last.label,
        (None, Some(last)) if matches!(last.kind, Kind::Do(..)) => idle_end(last),
        _ => None,
    }
}

impl Jumps {
    fn goto(&mut self, name: String, span: Span) -> Stmt {
        self.taken.entry(name.clone()).or_insert(span);
        Stmt::new(StmtKind::Goto(name)).at(span)
    }

    /// Leaves the open construct at `place`, or starts its next iteration.
    fn leave(&mut self, place: usize, repeats: bool, span: Span) -> Stmt {
        let is_innermost_loop = self.open.iter().rposition(|open| open.is_loop) == Some(place);
        match (is_innermost_loop, repeats) {
            (true, true) => Stmt::new(StmtKind::Continue).at(span),
            (true, false) => Stmt::new(StmtKind::Break).at(span),
            (false, true) => self.goto(self.open[place].next.clone(), span),
            (false, false) => self.goto(self.open[place].done.clone(), span),
        }
    }

    fn go_to(&mut self, label: Label, span: Span) -> Stmt {
        match self.open.iter().rposition(|open| open.idle_end == Some(label)) {
            Some(place) => self.leave(place, true, span),
            None => self.goto(format!("label_{label}"), span),
        }
    }

    /// Drops the labels that nothing jumps to.
    pub fn finish(&self, body: &mut Vec<Stmt>) -> Lowered<()> {
        let mut kept = HashSet::new();
        self.prune(body, &mut kept);
        let stray = self.taken.iter().filter(|jump| !kept.contains(jump.0)).map(|jump| *jump.1).min();
        stray.map_or(Ok(()), |span| Err(invalid(span, "this jumps to a label outside the device code")))
    }

    fn prune(&self, body: &mut Vec<Stmt>, kept: &mut HashSet<String>) {
        body.retain(|stmt| {
            if let StmtKind::Label(name) = &stmt.kind {
                self.taken.contains_key(name) && kept.insert(name.clone())
            } else {
                true
            }
        });
        body.iter_mut().flat_map(|stmt| stmt.parts_mut().1).for_each(|inner| self.prune(inner, kept));
    }
}

impl Lowerer<'_> {
    /// Does `work`, which emits a construct that `exit` can leave.
    pub(super) fn leavable(&mut self, node: &Node, work: impl FnOnce(&mut Self) -> Lowered<()>) -> Lowered<()> {
        let (jumps, is_loop) = (&mut self.frame.jumps, matches!(node.kind, Kind::Do(..)));
        let idle_end = is_loop.then(|| idle_end(node)).flatten();
        let stem = node.name.clone().or(idle_end.map(|label| format!("loop_{label}")));
        let [next, done] = ["next", "done"]
            .map(|suffix| stem.as_ref().map(|stem| jumps.namer.fresh(&format!("{stem}_{suffix}"))).unwrap_or_default());
        jumps.open.push(Enclosing { name: node.name.clone(), is_loop, idle_end, next, done: done.clone() });
        let result = self.collecting(work);
        self.frame.jumps.open.pop();
        self.frame.before.extend(super::statement::scoped(result?.0));
        self.frame.before.extend(node.end.as_ref().and_then(|end| end.label).filter(|_| !is_loop).map(label));
        if self.frame.jumps.taken.contains_key(&done) {
            self.emit(Stmt::new(StmtKind::Label(done)));
        }
        Ok(())
    }

    /// The body of the innermost open loop.
    pub(super) fn loop_body(&mut self, node: &Node) -> Vec<Stmt> {
        let mut body = self.statements(&node.body);
        body.extend(self.frame.jumps.open.last().map(|open| Stmt::new(StmtKind::Label(open.next.clone()))));
        body
    }

    pub(super) fn jump(&mut self, node: &Node) -> Lowered<()> {
        let span = node.span;
        let stmt = match &node.kind {
            Kind::Goto(label) => self.frame.jumps.go_to(*label, span),
            Kind::Cycle(name) | Kind::Exit(name) => {
                let place = self
                    .frame
                    .jumps
                    .open
                    .iter()
                    .rposition(|open| if name.is_some() { open.name == *name } else { open.is_loop });
                let place = place
                    .ok_or_else(|| invalid(span, "this leaves the device code, or names no construct around it"))?;
                self.frame.jumps.leave(place, matches!(node.kind, Kind::Cycle(_)), span)
            }
            Kind::ComputedGoto(labels, term) | Kind::ArithmeticIf(term, labels) => {
                let value = self.scalar(term).map(|value| self.hoisted("selector", value))?;
                for (place, &label) in labels.iter().enumerate() {
                    let (relation, against) = match (&node.kind, place) {
                        (Kind::ComputedGoto(..), _) => (BinaryOp::Equal, place as i64 + 1),
                        (_, 0) => (BinaryOp::Less, 0),
                        (_, 1) => (BinaryOp::Equal, 0),
                        _ => (BinaryOp::NotEqual, 0),
                    };
                    let jump = self.frame.jumps.go_to(label, span);
                    self.emit(Stmt::when(test(relation, value.clone(), Expr::integer(against)), vec![jump]));
                }
                return Ok(());
            }
            _ if self.frame.routine.is_none() => return Err(invalid(span, "`return` cannot leave a compute region")),
            _ => Stmt::new(StmtKind::Return(self.frame.result.clone())),
        };
        self.emit(stmt);
        Ok(())
    }
}
