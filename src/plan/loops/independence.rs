//! Decides which loops run in parallel, and finds the private scalars and reductions that no clause names.

use std::collections::HashMap;

use super::private::perfect_chain;
use crate::analysis::{Conditions, Dependence, Live, Overlap, Use, Variables, declared_in};
use crate::ir::{
    BinaryOp, Construct, Expr, Independence, Loop, Reduction, ReductionOperator, Stmt, StmtKind, Type, VariableId,
};
use crate::plan::Planner;
use crate::plan::build::{assign, joined, method, replace_each};
use crate::plan::nest::{Nest, is_loop_construct};
use crate::report::{Diagnostic, Rule};
use crate::source::{Language, Span};

/// What the code around the loops tells.
#[derive(Default)]
pub struct Surroundings {
    /// Variables whose values may be read after the code.
    pub live: Variables,
    /// Scalars that all gangs share though no clause says so.
    pub implicitly_shared: Variables,
    pub reductions: Vec<Reduction>,
}

/// Two loops may share a span and an index, but a boxed construct has an address of its own, which outlasts any move.
fn key(stmt: &Stmt) -> Option<*const Construct> {
    stmt.construct().map(std::ptr::from_ref)
}

impl Planner<'_> {
    /// Afterwards every loop construct is parallel, apart from those that one thread of a team runs for all.
    pub fn decide_independence(&mut self, body: &mut Vec<Stmt>, around: &Surroundings) {
        self.inherit_reductions(body, &around.reductions);
        let mut nests = Vec::new();
        self.facts().with_liveness(body, &around.live, &mut |stmt, live| {
            nests.extend(Nest::of(stmt).map(|nest| (key(stmt), nest, live.clone())))
        });

        let mut verdicts = HashMap::new();
        let mut parallel: Vec<Span> = Vec::new();
        let (mut flags, mut guards) = (Vec::<(Span, VariableId)>::new(), HashMap::new());
        for (key, nest, live) in nests.into_iter().filter(|(_, nest, _)| !nest.schedule.is_sequential()) {
            let verdict = self.verdict(&nest, &live, around);
            match &verdict {
                Ok(conditions) => {
                    parallel.push(nest.span);
                    let own = conditions.reductions.iter().filter(|found| self.is_integer_flag(&nest, found));
                    for &(id, _) in own {
                        if !flags.iter().any(|(outer, flag)| *flag == id && outer.contains(nest.span)) {
                            guards.extend(self.all_loops_run(&nest).map(|condition| (key, condition)));
                        }
                        flags.push((nest.span, id));
                    }
                }
                // A loop with no directive inside a parallel one was never expected to be more than sequential.
                Err(_) if !nest.has_directive() && parallel.iter().any(|outer| outer.contains(nest.span)) => {}
                Err(dependence) => self.explain_dependence(&nest, dependence),
            }
            verdicts.insert(key, verdict.ok());
        }

        replace_each(body, &is_loop_construct, &mut |stmt| {
            let Some(mut nest) = Nest::of(&stmt) else { return vec![stmt] };
            let conditions = match verdicts.remove(&key(&stmt)).flatten() {
                Some(conditions) => conditions,
                None if nest.schedule.workshare => return vec![for_one_thread(nest)],
                None => return nest.into_sequential(),
            };
            self.add_clauses(&mut nest, &conditions);
            let final_index = nest.loops.first().filter(|_| conditions.keeps_index).map(|counted| {
                assign(self.use_of(counted.index), method(self.iterations(counted, 1), "after", [])).at(nest.span)
            });
            let (span, mut looped) = (nest.span, nest.into_stmt());
            if let Some(condition) = guards.remove(&key(&stmt)) {
                looped = Stmt::when(condition, vec![looped]).at(span);
            }
            std::iter::once(looped).chain(final_index).collect()
        });
    }

    /// Whether a found reduction is `&&` or `||` on a number. The reduction leaves 0 or 1, which the loop does only if an
    /// iteration sets the number.
    fn is_integer_flag(&self, nest: &Nest, (id, operator): &(VariableId, ReductionOperator)) -> bool {
        matches!(operator, ReductionOperator::And | ReductionOperator::Or)
            && nest.schedule.independence != Independence::Asserted
            && *self.ty(*id).plain() != Type::Bool
            && self.unit.language != Language::Fortran
    }

    fn all_loops_run(&self, nest: &Nest) -> Option<Expr> {
        let loops = nest.loops.iter().chain(perfect_chain(&nest.body).0);
        joined(BinaryOp::And, loops.map(|counted| self.has_iterations(counted)))
    }

    /// A loop that changes a variable under reduction takes part in the reduction, clause or no clause.
    pub fn inherit_reductions(&self, stmts: &mut [Stmt], reducing: &[Reduction]) {
        for stmt in stmts.iter_mut().filter(|stmt| stmt.any(&is_loop_construct)) {
            let mut inside = reducing.to_vec();
            if let StmtKind::Construct { construct, body, .. } = &mut stmt.kind {
                match &mut **construct {
                    Construct::Loop(schedule) => {
                        let usage = self.facts().usage(body);
                        let is_missing = |id: VariableId| {
                            let mine = || usage.of(id);
                            !schedule.privates.reduces(id)
                                && mine().any(|access| access.usage.may_change())
                                && !mine().any(|access| access.atomic)
                        };
                        let missing: Vec<_> = reducing
                            .iter()
                            .filter(|outer| outer.reference.variable().is_some_and(is_missing))
                            .cloned()
                            .collect();
                        schedule.privates.reductions.extend(missing);
                        inside = schedule.privates.reductions.clone();
                    }
                    // Each thread of a team has a copy of its own already.
                    Construct::Parallel { .. } => inside.clear(),
                    _ => {}
                }
            }
            stmt.parts_mut().1.into_iter().for_each(|body| self.inherit_reductions(body, &inside));
        }
    }

    fn verdict(&mut self, nest: &Nest, live: &Live, around: &Surroundings) -> Result<Conditions, Dependence> {
        let reduced = nest.schedule.privates.reduced();
        let indices = nest.loops.iter().map(|counted| counted.index);
        let mut own: Variables = declared_in(&nest.before).into_iter().chain(reduced).chain(indices).collect();
        let mut conditions = self.scalars_of(nest, &own, live, around);
        if nest.schedule.independence == Independence::Asserted {
            let kept = nest.loops.iter().filter(|counted| nest.schedule.keeps_indices && live.contains(&counted.index));
            conditions.lastprivate.extend(kept.map(|counted| counted.index));
            return Ok(conditions);
        }
        let index = nest.loops[0].index;
        if let Some(id) = conditions.carried.first().copied().or(nest.is_bounded_by(index).then_some(index)) {
            return Err(Dependence::Scalar(id));
        }

        let found = conditions.reductions.iter().map(|(id, _)| id);
        own.extend(conditions.private.iter().chain(&conditions.lastprivate).chain(found));
        let mut outermost = nest.clone();
        while outermost.loops.len() > 1 {
            outermost.close_last();
        }
        let counted = Loop { body: outermost.body, ..nest.loops[0].clone() };
        conditions.keeps_index = !nest.has_directive() && !counted.declares_index && live.contains(&index);
        self.prove(|planner, assumed| {
            planner.facts().memory_dependence(&counted, &own, &planner.aliasing, assumed).map_or(Ok(()), Err)
        })?;
        Ok(conditions)
    }

    /// What the scalars that are not the nest's `own` need for its iterations to run in any order.
    fn scalars_of(&self, nest: &Nest, own: &Variables, live: &Live, around: &Surroundings) -> Conditions {
        let mut conditions = self.facts().scalar_conditions(&nest.body, own, live);
        let (flow, usage) = (self.facts().flow(&nest.body), self.facts().usage(&nest.body));
        let set_innermost = self.set_by_rectangular_loops(nest);
        let is_asserted = nest.schedule.independence == Independence::Asserted;
        for id in std::mem::take(&mut conditions.carried) {
            let is_read = usage.of(id).any(|access| access.usage != Use::Write);
            if !flow.reads(id) && set_innermost.contains(&id) {
                conditions.lastprivate.push(id);
            } else if is_asserted && is_read && !flow.exposed.contains(&id) && around.implicitly_shared.contains(&id) {
                conditions.mirrored.push(id);
            } else {
                conditions.carried.push(id);
            }
        }
        let is_atomic = |id: &VariableId| usage.of(*id).any(|access| access.atomic && access.usage.writes());
        let Conditions { private, lastprivate, mirrored, reductions, carried, .. } = &mut conditions;
        for list in [private, lastprivate, mirrored] {
            carried.extend(list.extract_if(.., |id| is_atomic(id) || nest.is_bounded_by(*id)));
        }
        let needs_order = |found: &mut (VariableId, ReductionOperator)| {
            !is_asserted && nest.is_bounded_by(found.0)
                || self.is_integer_flag(nest, found) && !set_innermost.contains(&found.0)
        };
        carried.extend(reductions.extract_if(.., needs_order).map(|(id, _)| id));
        conditions
    }

    /// What every iteration sets, provided that the loops that are all of its body run at all.
    fn set_by_rectangular_loops(&self, nest: &Nest) -> Variables {
        let (loops, innermost) = perfect_chain(&nest.body);
        let touches = self.facts().touches(&nest.body);
        let is_fixed = |bound| touches.is_invariant_expr(bound) && !nest.is_indexed_in(bound);
        let is_rectangular = loops.iter().all(|counted| counted.bounds().into_iter().all(is_fixed));
        if is_rectangular { self.facts().flow(innermost).set } else { Variables::new() }
    }

    /// Tries a proof outright, then with the overlaps that this version of the region may assume away.
    pub fn prove<E>(&mut self, attempt: impl Fn(&Self, Overlap) -> Result<(), E>) -> Result<(), E> {
        if attempt(self, Overlap::Never).is_err() {
            attempt(self, self.assumed)?;
            self.relied_on_assumption = true;
        }
        Ok(())
    }

    /// Gives each thread a copy of the scalar, and has every assignment to that reach the original too.
    fn mirror(&mut self, nest: &mut Nest, id: VariableId) {
        let own = self.fresh_after(id, "private", self.ty(id).unqualified());
        self.rename(&mut nest.body, id, own);
        nest.before.push(Stmt::declare(own, None));
        let sets_it = |stmt: &Stmt| {
            matches!(stmt.kind, StmtKind::Evaluate(_))
                && self.facts().own_accesses(stmt).iter().any(|access| access.changed() == Some(own))
        };
        replace_each(&mut nest.body, &sets_it, &mut |stmt| vec![stmt, assign(self.use_of(id), self.use_of(own))]);
    }

    fn add_clauses(&mut self, nest: &mut Nest, conditions: &Conditions) {
        conditions.mirrored.iter().for_each(|id| self.mirror(nest, *id));
        let privates = &mut nest.schedule.privates;
        privates.private.extend(conditions.private.iter().map(|id| self.reference_to(*id)));
        privates.lastprivate.extend(conditions.lastprivate.iter().map(|id| self.reference_to(*id)));
        let reduction = |(id, operator): &(VariableId, ReductionOperator)| Reduction {
            operator: operator.clone(),
            reference: self.reference_to(*id),
        };
        privates.reductions.extend(conditions.reductions.iter().map(reduction));
    }

    fn explain_dependence(&mut self, nest: &Nest, dependence: &Dependence) {
        let quoted = |expr| self.user_text(expr);
        let (cause, help) = match dependence {
            Dependence::EarlyExit => ("it may end early".into(), None),
            Dependence::Call => {
                ("a call in it writes memory that cannot be followed, or does I/O".into(), Some(ASSERT))
            }
            Dependence::Scalar(id) => {
                (format!("`{}` carries a value out of an iteration", self.name(*id)), Some(PRIVATISE))
            }
            Dependence::Memory(written, other) if written == other => {
                (format!("two iterations may both write `{}`", quoted(written)), Some(ASSERT))
            }
            Dependence::Memory(written, other) => (
                format!("one iteration may write `{}` while another uses `{}`", quoted(written), quoted(other)),
                Some(ASSERT),
            ),
            Dependence::Alias(written, other) => {
                (format!("`{}` may be the same memory as `{}`", quoted(written), quoted(other)), Some(ASSERT))
            }
            Dependence::Unproved(written) => {
                (format!("it has too many unlike subscripts to compare with `{}`", quoted(written)), Some(ASSERT))
            }
        };
        let message = format!("the loop over {} stays sequential: {cause}", self.index_names(&nest.loops));
        self.reason(message.clone());
        let remark = Diagnostic::remark(Rule::SequentialLoop, nest.span, message);
        self.diagnostics.push(Diagnostic { help: help.map(str::to_owned), ..remark });
    }
}

const ASSERT: &str = "if the iterations are independent, say so with `loop independent`";
const PRIVATISE: &str = "if no later code needs its value, name it in a `private` clause";

/// A work-sharing loop that must keep its order.
fn for_one_thread(nest: Nest) -> Stmt {
    let single = Construct::Single {
        thread: None,
        wait: !nest.schedule.nowait,
        privates: Default::default(),
        copyprivate: Vec::new(),
    };
    let (quote, span) = (nest.quote.clone(), nest.span);
    Stmt::new(StmtKind::Construct { construct: Box::new(single), quote, body: nest.into_sequence() }).at(span)
}
