//! Loops in which each block or thread takes its share of a nest's iterations.

use super::Planner;
use super::build::{add, auto, builtin, method, multiply, pure, thread_index};
use super::nest::Nest;
use crate::ir::{Axis, BinaryOp, Builtin, Expr, Loop, Operand, Stmt, StmtKind, Type, VariableId};

/// Who takes iterations: taker number `me` of `all`.
#[derive(Clone)]
pub struct Takers {
    pub me: Expr,
    pub all: Expr,
}

impl Takers {
    pub fn threads(axis: Axis) -> Self {
        Self { me: thread_index(axis), all: builtin(Builtin::BlockDim, axis) }
    }

    pub fn blocks(axis: Axis) -> Self {
        Self { me: builtin(Builtin::BlockIdx, axis), all: builtin(Builtin::GridDim, axis) }
    }

    /// Each of these takers made up of the `inner` ones.
    pub fn of(self, inner: Self) -> Self {
        Self { me: add(multiply(self.me, inner.all.clone()), inner.me), all: multiply(self.all, inner.all) }
    }

    pub fn share(self, iterations: Expr, chunk: Option<Expr>) -> Expr {
        method(iterations, "share", [self.me, self.all].into_iter().chain(chunk).collect::<Vec<_>>())
    }
}

/// Loops as one run of iterations.
pub struct Flattened {
    pub setup: Vec<Stmt>,
    pub iterations: Expr,
    pub variable: VariableId,
    /// Sets the loops' indices from `variable`.
    pub decode: Vec<Stmt>,
}

impl Planner<'_> {
    /// A parallel loop's index, which its body never changes.
    pub fn fixed_index(&mut self, index: VariableId, body: &[Stmt]) -> VariableId {
        if !self.facts().accesses(body).iter().any(|access| access.changed() == Some(index)) {
            self.unit.variables[index].ty = self.ty(index).clone().constant();
        }
        self.frame.registers.insert(index);
        index
    }

    pub fn flatten(&mut self, loops: &[Loop], body: &[Stmt]) -> Flattened {
        if let [only] = loops {
            let iterations = self.iterations(only, 1);
            return Flattened {
                setup: Vec::new(),
                iterations,
                variable: self.fixed_index(only.index, body),
                decode: Vec::new(),
            };
        }
        let mut setup = Vec::new();
        let ranges: Vec<Expr> = loops
            .iter()
            .map(|counted| {
                let (name, iterations) = (format!("{}_values", self.name(counted.index)), self.iterations(counted, 1));
                self.define(&mut setup, &name, auto().constant(), iterations)
            })
            .collect();
        let count = |range: &Expr| method(range.clone(), "count", []);
        let point = self.fresh("point", Type::named("pl::Count", Type::Integer { bits: 64, signed: false }).constant());
        let mut decode = Vec::new();
        for (at, counted) in loops.iter().enumerate() {
            let mut trip = self.use_of(point);
            if let Some(inner) = ranges[at + 1..].iter().map(count).reduce(multiply) {
                trip = Expr::binary(BinaryOp::Divide, trip, inner);
            }
            if at > 0 {
                trip = Expr::binary(BinaryOp::Remainder, trip, count(&ranges[at]));
            }
            decode.push(Stmt::declare(self.fixed_index(counted.index, body), method(ranges[at].clone(), "at", [trip])));
        }
        let total = ranges.iter().map(count).reduce(multiply).unwrap_or_else(|| Expr::integer(1));
        Flattened {
            setup,
            iterations: pure("pl::until<pl::Count>", [Expr::integer(0), total]),
            variable: point,
            decode,
        }
    }

    /// The nest's loops around the lowered `body`, for the gangs that its schedule names and the given threads of each.
    pub fn shared_loops(
        &mut self,
        nest: &Nest,
        flat: Flattened,
        threads: Option<Takers>,
        body: Vec<Stmt>,
    ) -> Vec<Stmt> {
        let Flattened { mut setup, iterations, variable, decode } = flat;
        let chunk = |chunk: &Option<Operand>| chunk.as_ref().map(|chunk| (*chunk.expr).clone());
        let (gang_chunk, lane_chunk) = (chunk(&nest.schedule.gang_chunk), chunk(&nest.schedule.lane_chunk));
        let gangs = nest
            .schedule
            .levels
            .gang
            .map(|dimension| Takers::blocks([Axis::X, Axis::Y, Axis::Z][usize::from(dimension.clamp(1, 3)) - 1]));
        let body = if decode.is_empty() { body } else { [decode, body].concat() };
        let looped = match (gangs, threads, gang_chunk) {
            (Some(gangs), Some(threads), Some(length)) => {
                let iterations = self.define(&mut setup, "iterations", auto().constant(), iterations);
                let run = self.fresh("chunk", auto().constant());
                let runs = pure(
                    "pl::until<pl::Count>",
                    [Expr::integer(0), method(iterations.clone(), "runs", [length.clone()])],
                );
                let inner = each(
                    variable,
                    threads.share(method(iterations, "run", [self.use_of(run), length]), lane_chunk),
                    body,
                );
                each(run, gangs.share(runs, None), vec![inner])
            }
            (Some(gangs), Some(threads), None) => each(variable, gangs.of(threads).share(iterations, lane_chunk), body),
            (Some(gangs), None, gang_chunk) => each(variable, gangs.share(iterations, gang_chunk), body),
            (None, Some(threads), _) => each(variable, threads.share(iterations, lane_chunk), body),
            (None, None, _) => each(variable, iterations, body),
        };
        setup.push(looped);
        setup
    }
}

pub fn each(variable: VariableId, range: Expr, body: Vec<Stmt>) -> Stmt {
    Stmt::new(StmtKind::Each { variable, range, body })
}
