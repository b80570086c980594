//! Loop nests over the elements of arrays.

use super::linear::minus;
use super::value::Extent;
use super::{Lowerer, Mode};
use crate::ir::{
    BinaryOp, Construct, Expr, Independence, Level, Loop, Quote, Schedule, Stmt, StmtKind, Type, VariableId,
};
use crate::source::Span;

/// A loop for each dimension, fastest first.
pub struct Sweep {
    loops: Vec<(VariableId, Extent)>,
    pub positions: Vec<Expr>,
    span: Span,
}

impl Sweep {
    /// Takes one dimension's loop out of the nest.
    pub fn split_off(&mut self, dimension: usize) -> Self {
        Self { loops: vec![self.loops.remove(dimension)], positions: Vec::new(), span: self.span }
    }

    /// Plain loops around `body`.
    pub fn in_order(&self, body: Vec<Stmt>) -> Vec<Stmt> {
        self.loops.iter().fold(body, |body, (index, extent)| {
            let (first, limit, step) = (extent.first.clone(), extent.last(), Expr::integer(1));
            let counted =
                Loop { index: *index, declares_index: true, first, test: Some(BinaryOp::LessEqual), limit, step, body };
            vec![Stmt::new(StmtKind::Loop(Box::new(counted))).at(self.span)]
        })
    }
}

impl Lowerer<'_> {
    pub(super) fn sweep(&mut self, extents: &[Extent]) -> Sweep {
        let mut sweep = Sweep { loops: Vec::new(), positions: Vec::new(), span: self.frame.quote.span };
        for (dimension, extent) in extents.iter().enumerate() {
            let is_long = [&extent.first, &extent.count].iter().any(|bound| *bound.ty.plain() == Type::LONG);
            let index = self.counter(&format!("i{}", dimension + 1), if is_long { Type::LONG } else { Type::INT });
            sweep.positions.push(minus(&self.unit.use_of(index), &extent.first));
            sweep.loops.push((index, extent.clone()));
        }
        sweep
    }

    /// Whether loops that no directive governs may run in parallel here.
    pub(super) fn may_share_loops(&self) -> bool {
        self.frame.mode == Mode::Device
            && self.frame.routine.is_none_or(|routine| self.level_of(routine) > Some(Level::Seq))
    }

    /// Emits the loops around `body`, for the planner to run in parallel if it can prove that it may.
    pub(super) fn emit_sweep(&mut self, sweep: &Sweep, body: Vec<Stmt>) {
        self.emit_unproved(sweep.in_order(body), sweep.loops.len());
    }

    /// The quote of a loop that every gang or thread which meets it must run in full: it has no text.
    pub(super) fn undirected(&self) -> Quote {
        Quote { text: String::new(), span: self.frame.quote.span }
    }

    pub(super) fn emit_unproved(&mut self, mut nest: Vec<Stmt>, depth: usize) {
        if depth > 0 && self.may_share_loops() {
            let schedule =
                Schedule { independence: Independence::Unproved, collapsed: depth - 1, ..Schedule::default() };
            nest = crate::front::nest(vec![Construct::Loop(Box::new(schedule))], &self.undirected(), nest);
        }
        nest.into_iter().for_each(|stmt| self.emit(stmt));
    }
}
