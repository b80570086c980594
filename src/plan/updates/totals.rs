//! Reductions over a whole kernel.

use std::collections::HashMap;

use itertools::Itertools;

use super::reduction::{Accumulator, scalar_type};
use crate::analysis::{Reach, Sharing};
use crate::ir::{Construct, DataAction, Expr, Group, Reduction, ReductionOperator, Stmt, Type, VariableId};
use crate::plan::Planner;
use crate::plan::build::{class, collective, member};
use crate::plan::nest::is_loop_construct;
use crate::plan::regions::region::Region;

type Counts = HashMap<VariableId, usize>;

/// A reduction over the whole kernel.
pub struct Total {
    pub accumulator: Accumulator,
    /// The kernel's `pl::Reduction`.
    pub parameter: VariableId,
    pub variable: VariableId,
    /// The variable's span on the host.
    pub span: Expr,
    /// The host takes the result as it arrives, and does not wait for the kernel to end.
    pub is_posted: bool,
}

impl Planner<'_> {
    /// Gives each gang its own copy of each variable that is reduced across gangs.
    pub fn totals(&mut self, region: &Region, body: &mut [Stmt]) -> Vec<Total> {
        let free = self.facts().free_in(body);
        let is_used = |each: &&Reduction| each.reference.variable().is_none_or(|id| free.contains(&id));
        let mut totals = self.totals_in(body, region.reductions().iter().filter(is_used).map(|each| (each, None)));
        let uses = self.count_uses(body);
        self.loop_totals(region, body, &mut totals, &uses);
        totals
    }

    /// Whether all that a kernel does is out of the host's sight: it prints nothing, and writes only mapped data.
    pub fn is_unseen(&self, region: &Region, body: &[Stmt]) -> bool {
        let is_mapped = |id| {
            use Sharing::{Bounded, Deduced, Mapped, Pointer};
            matches!(region.sharing.get(&id), Some(Mapped(_) | Pointer { .. } | Bounded { .. } | Deduced { .. }))
        };
        let has_device_pointer = region.clauses.iter().any(|clause| clause.action == DataAction::DevicePointer);
        let accesses = self.facts().accesses(body);
        let mut writes = accesses.iter().filter(|access| access.usage.may_change());
        let is_own = |id| !region.is_memory(id);
        !has_device_pointer
            && writes.all(|it| it.root.is_some_and(|id| is_mapped(id) || it.reach == Reach::Own && is_own(id)))
    }

    fn count_uses(&self, stmts: &[Stmt]) -> Counts {
        self.facts().accesses(stmts).iter().filter_map(|access| access.root).counts()
    }

    /// `uses` counts the accesses to each variable in the whole kernel.
    fn loop_totals(&mut self, region: &Region, stmts: &mut [Stmt], totals: &mut Vec<Total>, uses: &Counts) {
        for stmt in stmts.iter_mut().filter(|stmt| stmt.any(&is_loop_construct)) {
            let reductions = match stmt.construct() {
                Some(Construct::Loop(schedule)) if schedule.levels.gang.is_some() => {
                    schedule.privates.reductions.clone()
                }
                _ => Vec::new(),
            };
            if !reductions.is_empty() {
                let whole = std::slice::from_mut(stmt);
                let own_uses = self.count_uses(whole);
                let wanted = reductions.iter().filter_map(|reduction| {
                    let id = reduction.reference.base.expr.root()?;
                    let is_target = region.is_memory(id)
                        || !reduction.reference.section.is_empty() && region.sharing.contains_key(&id);
                    is_target.then(|| (reduction, (uses.get(&id) > own_uses.get(&id)).then_some("partial")))
                });
                totals.extend(self.totals_in(whole, wanted));
            }
            stmt.parts_mut().1.into_iter().for_each(|body| self.loop_totals(region, body, totals, uses));
        }
    }

    /// Makes `scope` work on a copy for each reduction, whose name may have a suffix.
    fn totals_in<'r>(
        &mut self,
        scope: &mut [Stmt],
        wanted: impl Iterator<Item = (&'r Reduction, Option<&'r str>)>,
    ) -> Vec<Total> {
        let totals = wanted.filter_map(|(reduction, suffix)| self.total(reduction, suffix)).collect_vec();
        let copies: HashMap<_, _> = totals.iter().rev().map(|it| (it.variable, it.accumulator.copy.variable)).collect();
        self.rename_each(scope, &|id| copies.get(&id).copied());
        totals
    }

    fn total(&mut self, reduction: &Reduction, suffix: Option<&str>) -> Option<Total> {
        let copy = self.duplicate(&reduction.reference, suffix)?;
        let (variable, span) = (copy.original, copy.original_span(self));
        let ty = self.ty(variable).unqualified();
        let has_section = !reduction.reference.section.is_empty();
        let scalar = match scalar_type(&ty) {
            scalar
                if (scalar.is_arithmetic() || matches!(scalar.plain(), Type::Record(_)))
                    && !self.unit.variables[variable].deduced =>
            {
                self.printer().ty(&scalar.unqualified())
            }
            _ if has_section => format!("pl::scalar_t<{}>", self.printer().ty(&self.element_type(&ty))),
            _ => format!("pl::scalar_t<{}>", self.printer().ty(&ty)),
        };
        let parameter = self.fresh_after(variable, "total", class(format!("pl::Reduction<{scalar}>")));
        let accumulator = self.accumulator(reduction, copy, member(self.use_of(parameter), "result", Type::Class));
        self.reason(format!(
            "`{}` is reduced within each block, and the last block to finish combines the parts in a fixed order",
            reduction.reference.text
        ));
        let is_posted = ty.is_arithmetic() && !matches!(reduction.operator, ReductionOperator::Declared(_));
        Some(Total { accumulator, parameter, variable, span, is_posted })
    }

    pub fn finish_totals(&self, totals: &[Total], function: &str) -> Vec<Stmt> {
        let finish = |total: &Total| {
            let arguments = [
                total.accumulator.operator.clone(),
                self.use_of(total.parameter),
                total.accumulator.copy.copy_span(self),
            ];
            Stmt::evaluate(collective(function, Group::Block, arguments))
        };
        totals.iter().map(finish).collect()
    }
}
