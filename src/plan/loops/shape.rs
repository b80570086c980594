//! Brings constructs into the few shapes that the later passes know.

use crate::analysis::{Variables, ends_early, mentions};
use crate::ir::{Construct, DefaultCopy, Independence, Levels, Privates, Quote, Reference, Schedule, Stmt, StmtKind};
use crate::plan::Planner;
use crate::plan::build::{block, replace_each};
use crate::plan::nest::{Nest, is_loop_construct, offered, sole, unbraced};
use crate::report::{Diagnostic, Rule};

fn is_construct(stmt: &Stmt) -> bool {
    stmt.construct().is_some()
}

fn governed(construct: Construct, quote: Quote, body: Vec<Stmt>) -> Stmt {
    let span = quote.span;
    Stmt::new(StmtKind::Construct { construct: Box::new(construct), quote, body }).at(span)
}

impl Planner<'_> {
    /// `automatic` asks for every loop to be tried, as `kernels` does.
    pub fn shape(&mut self, body: &mut Vec<Stmt>, automatic: bool) {
        self.copy_into_tasks(body, &Variables::new());
        replace_each(body, &is_construct, &mut |stmt| self.shape_construct(stmt, automatic));
        if automatic {
            offer_loops(body);
        }
    }

    /// Lists the variables that a `default` clause gives copies of.
    pub fn apply_default(&self, privates: &mut Privates, body: &[Stmt]) {
        let Some(default) = privates.default.take() else { return };
        let others =
            self.facts().free_in(body).into_iter().filter(|id| !privates.lists(*id) && !self.ty(*id).is_const());
        let others: Vec<_> = others.map(|id| self.reference_to(id)).collect();
        match default {
            DefaultCopy::Private => privates.private.extend(others),
            DefaultCopy::Firstprivate => privates.firstprivate.extend(others),
        }
    }

    fn shape_construct(&mut self, mut stmt: Stmt, automatic: bool) -> Vec<Stmt> {
        if let StmtKind::Construct { construct, body, .. } = &mut stmt.kind
            && let Some(privates) = construct.privates_mut()
        {
            self.apply_default(privates, body);
        }
        if is_loop_construct(&stmt) {
            return self.shape_loop(&stmt, automatic);
        }
        let StmtKind::Construct { construct, quote, body } = stmt.kind else { return vec![stmt] };
        match *construct {
            Construct::Parallel { threads, condition, mut privates } => match sole(&body).and_then(Nest::of) {
                Some(mut nest)
                    if !nest.schedule.is_sequential()
                        && nest.schedule.levels.gang.is_none()
                        && privates.is_plain()
                        && self.facts().traits(&nest.body).level.is_none() =>
                {
                    privates.append(nest.schedule.privates);
                    let levels = Levels { vector: true, ..Levels::default() };
                    nest.schedule = Schedule { levels, workshare: false, condition, privates, ..nest.schedule };
                    nest.schedule.sizes.lanes = threads;
                    vec![nest.into_stmt()]
                }
                _ => vec![governed(Construct::Parallel { threads, condition, privates }, quote, body)],
            },
            // One thread runs every section in order, so it can reduce into the variable itself and set it last.
            Construct::Sections { wait, privates } => {
                let is_last = |reference: &Reference| {
                    privates.lastprivate.iter().any(|last| last.variable() == reference.variable())
                };
                let firstprivate =
                    privates.firstprivate.iter().filter(|reference| !is_last(reference)).cloned().collect();
                let privates = Privates { private: privates.private, firstprivate, ..Privates::default() };
                vec![governed(Construct::Single { thread: None, wait, privates, copyprivate: Vec::new() }, quote, body)]
            }
            Construct::Section => vec![governed(Construct::Inline(Privates::default()), quote, body)],
            Construct::Inline(mut privates) => {
                privates.reductions.clear();
                vec![governed(Construct::Inline(privates), quote, body)]
            }
            Construct::Scan(_) => std::iter::once(Stmt::comment(&quote.text)).chain(body).collect(),
            Construct::Teams { .. } => {
                let message = "`teams` must be the only statement of its `target` region";
                self.diagnostics.push(Diagnostic::error(Rule::Directive, quote.span, message));
                body
            }
            other => vec![governed(other, quote, body)],
        }
    }

    fn shape_loop(&mut self, stmt: &Stmt, automatic: bool) -> Vec<Stmt> {
        let Some(mut nest) = Nest::of(stmt) else { return self.not_a_counted_loop(stmt, automatic) };
        let wanted = nest.schedule.collapsed + 1;
        if nest.schedule.independence == Independence::Implied {
            nest.schedule.independence = if automatic { Independence::Unproved } else { Independence::Asserted };
        }
        let is_index = |id| nest.loops.iter().any(|counted| Some(counted.index) == id);
        if nest.schedule.privates.linear.iter().any(|(reference, _)| !is_index(reference.variable())) {
            self.remark(
                Rule::SequentialLoop,
                nest.quote.span,
                "this loop stays sequential, as a `linear` variable steps with it",
            );
            nest.schedule.independence = Independence::Sequential;
        }
        if nest.schedule.privates.is_conditional {
            self.remark(
                Rule::SequentialLoop,
                nest.quote.span,
                "this loop stays sequential, to find the last value that it assigns",
            );
            nest.schedule.independence = Independence::Sequential;
        }
        let linear = std::mem::take(&mut nest.schedule.privates.linear);
        nest.schedule.privates.lastprivate.extend(linear.into_iter().map(|(reference, _)| reference));

        let rectangular = (1..nest.loops.len()).find(|inner| {
            let counted = &nest.loops[*inner];
            counted.bounds().iter().any(|bound| nest.loops[..*inner].iter().any(|outer| mentions(bound, outer.index)))
        });
        let kept = match nest.schedule.independence {
            // Each loop needs its own proof; those that have one are joined again later.
            Independence::Unproved if nest.schedule.privates.lastprivate.is_empty() => 1,
            _ => rectangular.unwrap_or(nest.loops.len()),
        };
        while nest.loops.len() > kept {
            nest.close_last();
        }
        if kept < wanted {
            self.hand_down(&mut nest, wanted - kept, automatic);
        }
        if nest.schedule.independence == Independence::Asserted && ends_early(&nest.body) {
            let error = Diagnostic::error(Rule::Directive, nest.span, "control may not leave a parallel loop early");
            self.diagnostics.push(error.with_help("make the loop sequential, or set a flag and test it afterwards"));
        }
        vec![nest.into_stmt()]
    }

    /// Gives the `count` loops that could not be collapsed a construct of their own.
    fn hand_down(&mut self, nest: &mut Nest, count: usize, automatic: bool) {
        let is_perfect = sole(&nest.body).is_some();
        let outer = &mut nest.schedule;
        let mut loops = nest.body.iter_mut().filter(|stmt| matches!(stmt.kind, StmtKind::Loop(_)));
        let Some(inner) = loops.next() else {
            let message = "the directive governs more loops than are nested here";
            return self.diagnostics.push(Diagnostic::error(Rule::Directive, nest.quote.span, message));
        };
        let is_splittable = outer.levels.gang.is_some()
            || outer.levels.widest().is_none()
            || outer.independence == Independence::Unproved;
        let observes = self.facts().traits(std::slice::from_ref(inner)).observes_team;
        if !is_splittable
            || observes
            || outer.is_sequential()
            || !outer.privates.lastprivate.is_empty()
            || outer.condition.is_some()
        {
            return;
        }
        let is_index =
            |reference: &Reference| nest.loops.iter().any(|counted| Some(counted.index) == reference.variable());
        let (indices, others): (Vec<_>, Vec<_>) = outer.privates.private.iter().cloned().partition(is_index);
        let mut privates = Privates { reductions: outer.privates.reductions.clone(), ..Privates::default() };
        if is_perfect {
            privates.private = others;
            outer.privates.private = indices;
        } else if !others.is_empty() {
            return;
        }
        if outer.levels.gang.is_some() {
            outer.levels.vector = false;
        }
        let schedule =
            Schedule { independence: outer.independence, collapsed: count - 1, privates, ..Schedule::default() };
        let quote = Quote { text: String::new(), span: inner.span };
        let construct = governed(Construct::Loop(Box::new(schedule)), quote, vec![inner.clone()]);
        *inner = block(self.shape_loop(&construct, automatic));
        nest.body = unbraced(std::mem::take(&mut nest.body));
    }

    fn not_a_counted_loop(&mut self, stmt: &Stmt, automatic: bool) -> Vec<Stmt> {
        let StmtKind::Construct { construct, quote, body } = &stmt.kind else { return Vec::new() };
        let Construct::Loop(schedule) = &**construct else { return Vec::new() };
        let message = "this loop's trip count is not known before it starts";
        match schedule.independence {
            Independence::Sequential => {}
            Independence::Unproved => self.remark(Rule::SequentialLoop, quote.span, message),
            Independence::Implied if automatic => self.remark(Rule::SequentialLoop, quote.span, message),
            _ => {
                let help = "give it one index, a fixed limit and a fixed step, or make it sequential";
                self.diagnostics.push(Diagnostic::error(Rule::Directive, quote.span, message).with_help(help));
            }
        }
        let privates = Privates { private: schedule.privates.private.clone(), ..Privates::default() };
        vec![governed(Construct::Inline(privates), quote.clone(), body.clone())]
    }
}

/// Puts each loop that has no directive under one that asks for a proof.
fn offer_loops(stmts: &mut [Stmt]) {
    for stmt in stmts.iter_mut().filter(|stmt| stmt.any(&|inner| matches!(inner.kind, StmtKind::Loop(_)))) {
        stmt.verbatim = false;
        if let Some(mut nest) = Nest::of(stmt) {
            offer_loops(&mut nest.body);
            *stmt = nest.into_stmt();
            continue;
        }
        stmt.parts_mut().1.into_iter().for_each(|body| offer_loops(body));
        if matches!(stmt.kind, StmtKind::Loop(_)) {
            *stmt = offered(stmt);
        }
    }
}
