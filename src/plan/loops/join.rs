//! Joins parallel loops that nest perfectly into one nest, whose points can go to threads in any arrangement.

use crate::analysis::{Use, Variables, declared_in, definition};
use crate::ir::{Levels, Loop, Reference, Schedule, Stmt, StmtKind};
use crate::plan::Planner;
use crate::plan::build::block;
use crate::plan::nest::{Nest, constant_trips, is_loop_construct, may_divide_by_zero, offered, unbraced};

/// A loop this short is better left inside each thread.
pub const SHORT_LOOP: i64 = 8;

impl Planner<'_> {
    /// `gang_private` are the variables that the code declares outside these statements.
    pub fn join_nests(&mut self, stmts: &mut [Stmt], gang_private: &Variables) {
        let mut gang_private = gang_private.clone();
        for stmt in stmts {
            if let StmtKind::Declare { variable, .. } = stmt.kind {
                gang_private.insert(variable);
            }
            match Nest::of(stmt) {
                Some(mut nest) => {
                    while let Some(joined) = self.join_next(&nest, &gang_private) {
                        nest = joined;
                    }
                    self.join_nests(&mut nest.body, &gang_private);
                    *stmt = nest.into_stmt();
                }
                None if stmt.any(&is_loop_construct) => {
                    stmt.parts_mut().1.into_iter().for_each(|body| self.join_nests(body, &gang_private))
                }
                None => {}
            }
        }
    }

    fn join_next(&mut self, outer: &Nest, gang_private: &Variables) -> Option<Nest> {
        let at = outer.body.iter().rposition(|stmt| !stmt.is_comment())?;
        let (prefix, last) = (&outer.body[..at], &outer.body[at]);
        let is_plain = matches!(last.kind, StmtKind::Loop(_));
        let inner = if is_plain { Nest::of(&offered(last))? } else { Nest::of(last)? };
        if !self.can_join(outer, prefix, &inner, gang_private) || is_plain && !self.is_worth_proving(outer, &inner) {
            return None;
        }
        if self.would_contend(outer, &inner) {
            let indices = self.index_names(&inner.loops);
            self.reason(format!(
                "the short loop over {indices} is left out of the nest, as all of it updates one place atomically"
            ));
            return None;
        }

        let mut nest = outer.clone();
        let quoted = inner
            .quoted()
            .map(|_| format!("`{}` joins this nest, since nothing stands between the loops", inner.quote.text));
        quoted.into_iter().for_each(|reason| self.reason(reason));
        let (levels, more) = (nest.schedule.levels, inner.schedule.levels);
        // Where either loop leaves the choice open, the nest can still use every level that is free.
        if levels.widest().is_some() {
            nest.schedule.levels = Levels {
                gang: levels.gang.or(more.gang),
                worker: levels.worker || more.worker,
                vector: levels.vector || more.vector,
            };
        }
        if !inner.schedule.sizes.gangs.is_empty() {
            self.reason("the grid is sized for the whole nest, and not by the inner loop's number of gangs");
        }
        nest.schedule.sizes.lanes = nest.schedule.sizes.lanes.or(inner.schedule.sizes.lanes);
        let privates = &mut nest.schedule.privates;
        let is_new = |reference: &Reference| {
            !privates.private.iter().chain(&privates.lastprivate).any(|known| known.variable() == reference.variable())
        };
        let added: Vec<_> = inner.schedule.privates.private.into_iter().filter(is_new).collect();
        privates.private.extend(added);
        nest.body = [prefix, &inner.before, &inner.body, &outer.body[at + 1..]].concat();
        // Two lists of statements may declare one name.
        if declared_in(&[prefix, &inner.before].concat())
            .iter()
            .any(|id| declared_in(&inner.body).iter().any(|other| self.name(*id) == self.name(*other)))
        {
            nest.body = [prefix, &inner.before, &[block(inner.body)], &outer.body[at + 1..]].concat();
        }
        nest.body = unbraced(nest.body);
        nest.loops.extend(inner.loops);
        Some(nest)
    }

    fn can_join(&self, outer: &Nest, prefix: &[Stmt], inner: &Nest, gang_private: &Variables) -> bool {
        let facts = self.facts();
        let is_free = |nest: &Nest| {
            let Schedule { levels, gang_chunk, lane_chunk, condition, workshare, .. } = &nest.schedule;
            let only_declares = nest
                .before
                .iter()
                .all(|stmt| matches!(stmt.kind, StmtKind::Declare { initial: None, .. }) || stmt.is_comment());
            levels.gang.unwrap_or(1) == 1
                && gang_chunk.is_none()
                && lane_chunk.is_none()
                && condition.is_none()
                && !workshare
                && only_declares
                && nest.after.iter().all(Stmt::is_comment)
        };
        let traits = facts.traits(&outer.body);
        let (ours, theirs) = (&outer.schedule.privates, &inner.schedule.privates);
        let results_pass_out =
            theirs.reductions.iter().all(|each| each.reference.variable().is_some_and(|id| ours.reduces(id)))
                && theirs
                    .lastprivate
                    .iter()
                    .all(|each| ours.lastprivate.iter().any(|own| own.variable() == each.variable()));
        if !is_free(outer) || !is_free(inner) || traits.observes_gangs || traits.observes_team || !results_pass_out {
            return false;
        }

        let touches = facts.touches(&outer.body);
        let is_fixed =
            |bound| touches.is_invariant_expr(bound) && !outer.is_indexed_in(bound) && !may_divide_by_zero(bound);
        let is_rectangular = inner.loops.iter().all(|counted| counted.bounds().into_iter().all(is_fixed));
        let changed: Variables = facts.accesses(&inner.body).iter().filter_map(|access| access.changed()).collect();
        let owned = declared_in(&[&outer.before[..], prefix].concat());
        let is_own = |id| owned.contains(&id) || ours.private.iter().any(|reference| reference.variable() == Some(id));
        // What comes before the inner loop is repeated by each of its iterations.
        let is_repeatable = |stmt: &Stmt| match (definition(stmt), &stmt.kind) {
            (Some((id, value)), _) => {
                let reads_scalars = facts.expr_accesses(value).iter().all(|access| {
                    access.root.is_some_and(|root| !changed.contains(&root))
                        && !access.usage.writes()
                        && (access.whole().is_some() || access.usage == Use::Inquire)
                });
                is_own(id) && !changed.contains(&id) && reads_scalars
            }
            (None, kind) => matches!(kind, StmtKind::Declare { .. } | StmtKind::Comment { .. } | StmtKind::Text(_)),
        };
        let uses_gang_array = changed.iter().any(|id| gang_private.contains(id) && !self.ty(*id).is_arithmetic());
        is_rectangular && prefix.iter().all(is_repeatable) && !uses_gang_array
    }

    /// For an inner loop with no directive: whether its index is the one that should run across a warp, and can.
    fn is_worth_proving(&mut self, outer: &Nest, inner: &Nest) -> bool {
        let counted = Loop { body: inner.body.clone(), ..inner.loops[0].clone() };
        let score = |counted: &Loop| self.contiguity(counted.index, &inner.body);
        let is_better = outer.loops.iter().all(|each| score(&counted) > score(each));
        if !self.options.tune || !is_better || constant_trips(&counted).is_some_and(|trips| trips <= SHORT_LOOP) {
            return false;
        }
        let facts = self.facts();
        let conditions = facts.scalar_conditions(&counted.body, &Variables::from([counted.index]), &Default::default());
        let is_reduced = |id| outer.schedule.privates.reduces(id);
        let is_private = |id: &_| {
            let privates = &outer.schedule.privates;
            declared_in(&[&outer.before[..], &outer.body].concat()).contains(id)
                || privates
                    .private
                    .iter()
                    .chain(&privates.lastprivate)
                    .any(|reference| reference.variable() == Some(*id))
        };
        let scalars_allow = conditions.carried.is_empty()
            && conditions.reductions.iter().all(|(id, _)| is_reduced(*id))
            && conditions.private.iter().all(is_private);
        let own: Variables = conditions
            .private
            .iter()
            .copied()
            .chain(conditions.reductions.iter().map(|(id, _)| *id))
            .chain([counted.index])
            .collect();
        let proof = |planner: &Self, assumed| {
            planner.facts().memory_dependence(&counted, &own, &planner.aliasing, assumed).map_or(Ok(()), Err)
        };
        let joins = scalars_allow && self.facts().traits(&counted.body).level.is_none() && self.prove(proof).is_ok();
        if joins {
            self.reason(format!(
                "the loop over {} joins the nest: its iterations are independent",
                self.name(counted.index)
            ));
        }
        joins
    }
}
