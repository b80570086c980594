//! Atomic sums that many threads make into the same places.

use indexmap::IndexMap;

use super::reduction::scalar_type;
use crate::analysis::{Accumulation, Affine, Reach, Use, accumulation, declared_in, mentions};
use crate::ir::{Construct, Expr, Reduction, ReductionOperator, Stmt, StmtKind, Storage, Type, VariableId};
use crate::plan::Planner;
use crate::plan::build::{address, class, element, method, replace_each, run};
use crate::plan::loops::join::SHORT_LOOP;
use crate::plan::nest::{Nest, constant_points, is_loop_construct, sole};
use crate::plan::regions::region::Region;

fn is_atomic(stmt: &Stmt) -> bool {
    matches!(stmt.construct(), Some(Construct::Atomic(_) | Construct::Critical { .. } | Construct::Flush))
}

/// An atomic construct that adds a number to another of its kind, and tells nobody the result.
fn plain_sum(stmt: &Stmt) -> Option<Accumulation<'_>> {
    let StmtKind::Construct { construct, body, .. } = &stmt.kind else { return None };
    let found = accumulation(sole(body)?)?;
    let is_relaxed = matches!(&**construct, Construct::Atomic(atomic) if !atomic.capture && !atomic.fenced);
    let is_alike = matches!(
        (found.target.ty.plain(), found.value.as_ref()?.ty.plain()),
        (Type::Integer { bits: 32.., .. }, Type::Integer { .. })
            | (Type::Float { .. }, Type::Integer { .. } | Type::Float { .. } | Type::Unknown)
    );
    (is_relaxed && is_alike && matches!(found.operator, ReductionOperator::Sum)).then_some(found)
}

impl Planner<'_> {
    /// Each variable that the body uses for atomic sums alone, with one place in it. There is none if any atomic construct
    /// does more than sum, since it could then be watching the others.
    fn summed_in(&self, body: &[Stmt]) -> IndexMap<VariableId, Expr> {
        let (mut summed, mut all_sum) = (IndexMap::new(), self.options.tune);
        for stmt in body {
            stmt.walk(&mut |inner| match plain_sum(inner) {
                Some(found) => summed.extend(found.target.root().map(|root| (root, found.target.clone()))),
                None => all_sum &= !is_atomic(inner),
            });
        }
        let mut rest = body.to_vec();
        replace_each(&mut rest, &is_atomic, &mut |stmt| {
            let operands = plain_sum(&stmt).into_iter().flat_map(|found| {
                found.target.operands().into_iter().skip(1).cloned().chain(found.value).collect::<Vec<_>>()
            });
            operands.map(Stmt::evaluate).collect()
        });
        let others = self.facts().accesses(&rest);
        all_sum &= others.iter().all(|access| access.root.is_some());
        summed.retain(|id, _| {
            all_sum && !others.iter().any(|access| access.root == Some(*id) && access.usage != Use::Inquire)
        });
        summed
    }

    /// Atomic sums into a scalar become a reduction.
    pub fn reduce_atomic_sums(&mut self, region: &Region, body: &mut [Stmt]) {
        let summed = self.summed_in(body);
        let Some(stmt) = body.iter_mut().rfind(|stmt| is_loop_construct(stmt)) else { return };
        let Some(mut nest) =
            Nest::of(stmt).filter(|nest| nest.schedule.levels.gang.is_some() && nest.schedule.levels.vector)
        else {
            return;
        };
        for id in summed.values().filter_map(Expr::as_variable).filter(|id| region.is_memory(*id)) {
            let is_target = |stmt: &Stmt| plain_sum(stmt).is_some_and(|found| found.target.as_variable() == Some(id));
            replace_each(&mut nest.body, &is_target, &mut |stmt| {
                stmt.parts().1.into_iter().flatten().cloned().collect()
            });
            nest.schedule
                .privates
                .reductions
                .push(Reduction { operator: ReductionOperator::Sum, reference: self.reference_to(id) });
            self.reason(format!(
                "the atomic sums into {} are made a reduction, since nothing reads it meanwhile",
                self.name(id)
            ));
        }
        *stmt = nest.into_stmt();
    }

    /// Atomic sums into elements that the data chooses go through a copy in each block. Gives what comes before the nest
    /// and what comes after it.
    pub fn sum_within_blocks(&mut self, nest: &mut Nest) -> (Vec<Stmt>, Vec<Stmt>) {
        let (mut clear, mut flush) = (Vec::new(), Vec::new());
        for (id, place) in self.summed_in(&nest.body).into_iter().take(2) {
            let Some(first) = self.first_element(id, &place).filter(|_| self.is_chosen_by_data(id, nest)) else {
                continue;
            };
            let sums = self.fresh_after(
                id,
                "sums",
                class(format!("pl::BlockSums<{}>", self.printer().ty(&place.ty.unqualified()))),
            );
            self.unit.variables[sums].storage = Storage::Shared;
            let add = format!("{}.add", self.name(sums));
            let is_target = |stmt: &Stmt| plain_sum(stmt).is_some_and(|found| found.target.root() == Some(id));
            replace_each(&mut nest.body, &is_target, &mut |stmt| {
                let operands = plain_sum(&stmt)
                    .into_iter()
                    .flat_map(|found| [Some(first.clone()), Some(found.target.clone()), found.value]);
                vec![run(&add, operands.flatten().collect::<Vec<_>>())]
            });
            clear.extend([Stmt::declare(sums, None), Stmt::evaluate(method(self.use_of(sums), "clear", []))]);
            flush.push(run(&format!("{}.flush", self.name(sums)), [first]));
            self.frame.shared_bytes += 8192;
            self.frame.has_block_sums = true;
            self.reason(format!(
                "each block makes its atomic sums into the start of {} in shared memory first",
                self.name(id)
            ));
        }
        (clear, flush)
    }

    /// Whether a short inner loop that names no level updates a place that only the outer loops choose. Its iterations
    /// would take turns at that place, so threads for them gain nothing.
    pub fn would_contend(&self, outer: &Nest, inner: &Nest) -> bool {
        let trips = constant_points(&inner.loops);
        let mut varying = declared_in(&inner.body);
        varying.extend(inner.loops.iter().map(|counted| counted.index));
        varying.extend(
            self.facts().accesses(&inner.body).iter().filter_map(|access| access.changed().and(access.whole())),
        );
        let contends = |stmt: &Stmt| {
            let StmtKind::Construct { construct, body, .. } = &stmt.kind else { return false };
            let Construct::Atomic(atomic) = &**construct else { return false };
            self.atomic_target(atomic, body).is_some_and(|place| {
                outer.loops.iter().any(|counted| mentions(&place, counted.index))
                    && !varying.iter().any(|id| mentions(&place, *id))
            })
        };
        inner.schedule.levels.widest().is_none()
            && trips.is_some_and(|trips| trips <= SHORT_LOOP)
            && inner.body.iter().any(|stmt| stmt.any(&contends))
    }

    /// The address of a plain array's first element.
    fn first_element(&self, id: VariableId, place: &Expr) -> Option<Expr> {
        let array = self.use_of(id);
        let rank = std::iter::successors(array.ty.element(), |row| row.element()).count();
        let is_plain = self.frame.captured.contains(&id) && scalar_type(&array.ty).plain() == place.ty.plain();
        match array.ty.shape() {
            _ if !is_plain || rank == 0 || array.ty.element().is_some_and(Type::is_pointer) => None,
            Some(_) => Some(method(array, "data", [])),
            None if rank == 1 => Some(array),
            None => Some(address(element(array, vec![Expr::integer(0); rank]))),
        }
    }

    /// Whether no subscript of the array steps with the loops, so that iterations may pile onto a few elements.
    fn is_chosen_by_data(&self, id: VariableId, nest: &Nest) -> bool {
        let touches = self.facts().touches(&nest.body);
        let mut sums = touches.all.iter().filter(|touch| touch.access.root == Some(id) && touch.access.usage.writes());
        let steps = |form: &&Affine| {
            nest.loops
                .iter()
                .any(|counted| form.split(counted.index).is_some_and(|(stride, _)| stride.as_constant() != Some(0)))
        };
        !touches.varying.contains(&id)
            && sums.all(|touch| touch.access.reach != Reach::Either && !touch.subscripts().iter().any(steps))
    }
}
