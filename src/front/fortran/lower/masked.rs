//! `where`

use std::rc::Rc;

use super::assignment::check_conformance;
use super::operator::{not, test};
use super::value::{Value, calls_routine};
use super::{Lowered, Lowerer, invalid};
use crate::front::fortran::syntax::{Kind, Node, Term};
use crate::ir::{BinaryOp, Expr, Stmt, StmtKind};

/// The masks and assignments of a construct that runs as one loop nest.
enum Masked {
    Assign(Box<[Value; 2]>),
    /// Each branch with its mask; the last may have none.
    Where(Vec<(Option<Value>, Vec<Masked>)>),
}

/// The condition and the body of each branch of `if` or `where`.
pub fn branches(node: &Node) -> impl DoubleEndedIterator<Item = (Option<&Term>, &[Rc<Node>])> {
    let all = std::iter::once(node).chain(node.branches.iter().map(|branch| &**branch));
    all.map(|branch| (branch.kind.terms().pop(), branch.body.as_slice()))
}

impl Masked {
    fn gather<'a>(&'a self, targets: &mut Vec<&'a Value>, all: &mut Vec<&'a Value>) {
        match self {
            Self::Assign(sides) => {
                targets.push(&sides[0]);
                all.extend(sides.iter());
            }
            Self::Where(branches) => branches.iter().for_each(|(mask, body)| {
                all.extend(mask);
                body.iter().for_each(|inner| inner.gather(targets, all));
            }),
        }
    }
}

impl Lowerer<'_> {
    /// One loop nest where each element depends only on its own position, and else a nest for each statement.
    pub(super) fn masked(&mut self, node: &Node) -> Lowered<()> {
        let (prelude, whole) = self.collecting(|this| this.read_masked(node))?;
        let (mut targets, mut all) = (Vec::new(), Vec::new());
        whole.gather(&mut targets, &mut all);
        let is_apart = |target: &&Value| {
            all.iter().all(|value| self.endangered(&target.expr, &value.expr).is_empty() && !calls_routine(&value.expr))
        };
        let Some(first) = targets.first() else { return Ok(()) };
        if all.iter().any(|value| value.rank() != 0 && value.rank() != first.rank()) {
            return Err(invalid(node.span, "the arrays in this `where` differ in rank"));
        }
        if !prelude.is_empty() || !targets.iter().all(is_apart) {
            return self.masked_in_steps(node, None);
        }
        let sweep = self.sweep(&first.extents);
        let body = self.masked_element(&whole, &sweep.positions);
        self.emit_sweep(&sweep, body);
        Ok(())
    }

    fn read_masked(&mut self, node: &Node) -> Lowered<Masked> {
        match &node.kind {
            Kind::Assign(target, value) => {
                let (target, value) = (self.value(target)?, self.value(value)?);
                check_conformance(&target, &value, node.span).map(|()| Masked::Assign(Box::new([target, value])))
            }
            Kind::Where(_) => {
                let each = branches(node).map(|(mask, body)| {
                    let mask = mask.map(|mask| self.value(mask)).transpose()?;
                    Ok((
                        mask,
                        body.iter()
                            .filter(|inner| !inner.is_comment())
                            .map(|inner| self.read_masked(inner))
                            .collect::<Lowered<_>>()?,
                    ))
                });
                each.collect::<Lowered<_>>().map(Masked::Where)
            }
            Kind::Invalid(error) => Err((**error).clone()),
            _ => Err(invalid(node.span, "`where` holds only assignments and other `where` constructs")),
        }
    }

    fn masked_element(&mut self, masked: &Masked, positions: &[Expr]) -> Vec<Stmt> {
        match masked {
            Masked::Assign(sides) => vec![self.store(sides[0].at(positions), sides[1].at(positions))],
            Masked::Where(branches) => branches.iter().rev().fold(Vec::new(), |otherwise, (mask, body)| {
                let then = body.iter().flat_map(|inner| self.masked_element(inner, positions)).collect();
                match mask {
                    Some(mask) => vec![Stmt::new(StmtKind::If { condition: mask.at(positions), then, otherwise })],
                    None => then,
                }
            }),
        }
    }

    fn masked_in_steps(&mut self, node: &Node, control: Option<&Value>) -> Lowered<()> {
        if let Kind::Assign(target, value) = &node.kind {
            let (target, value) = (self.value(target)?, self.value(value)?);
            return self.assign_where(target, value, control, node.span);
        }
        let both = |outer: &Option<Value>, expr: Expr| {
            outer.iter().fold(expr, |expr, outer| test(BinaryOp::And, outer.expr.clone(), expr))
        };
        let mut pending = control.cloned();
        for (mask, body) in branches(node) {
            let mut control = pending.clone();
            if let Some(mask) = mask {
                let mask = self.value(mask)?;
                let kept = self.materialised("mask", &Value::array(both(&pending, mask.expr), mask.extents));
                pending = Some(Value::array(both(&pending, not(kept.expr.clone())), kept.extents.clone()));
                control = Some(kept);
            }
            body.iter()
                .filter(|inner| !inner.is_comment())
                .try_for_each(|inner| self.masked_in_steps(inner, control.as_ref()))?;
        }
        Ok(())
    }
}
