//! Finds quiet runs: host statements that launch several regions and hold nothing by which the host could tell that a
//! kernel is still running. The regions in such a run need not wait one by one.
//!
//! Each front end outlines its procedures as [`Statement`]s, and calls a statement loud unless all that it does itself
//! is to steer control, compute with named scalars, or call a procedure of the same file.

use crate::ir::{
    Callee, DataAction, Effect, Expr, ExprKind, HostAction, HostDirective, Operand, Queue, QuietRun, Site, Subscript,
};
use crate::source::{Sources, Span};

/// Calls that go deeper than this count as loud.
const DEEPEST_CALL: usize = 24;
const MANY: u8 = 2;

#[derive(Default)]
pub struct Statement {
    /// `None` where no statement can be put before and after it.
    pub place: Option<Span>,
    pub is_loud: bool,
    /// It is a synchronous compute construct.
    pub launches: bool,
    /// It is a loop.
    pub repeats: bool,
    /// The procedures that it may call, as indices among the file's.
    pub calls: Vec<usize>,
    /// For a jump or its target, how many of the statements around it control leaves or enters. A `return` leaves all.
    pub crosses: usize,
    pub blocks: Vec<Vec<Statement>>,
}

pub struct Procedure {
    pub body: Vec<Statement>,
    /// See [`QuietRun::imports`].
    pub imports: Span,
}

impl Statement {
    pub fn loud(blocks: Vec<Vec<Statement>>) -> Self {
        Self { is_loud: true, blocks, ..Self::default() }
    }

    /// A directive, without any statements that the host runs inside it.
    pub fn of_site(Site { directive, .. }: &Site) -> Self {
        let is_compute = matches!(directive.action, HostAction::Compute(_));
        let launches = is_compute && matches!(directive.ordering.queue, Queue::Synchronous);
        Self { is_loud: !is_quiet(directive), launches, ..Self::default() }
    }
}

fn is_quiet(directive: &HostDirective) -> bool {
    use HostAction::{Compute, Data, Enter, Exit, Update, Wait};
    let HostDirective { action, data, ordering, .. } = directive;
    // A device pointer may lead to managed memory, which the host can read.
    let maps_only =
        data.iter().all(|it| matches!(it.action, DataAction::Map(_) | DataAction::Attach | DataAction::Detach { .. }));
    matches!(action, Compute(_) | Data | Enter | Exit | Update | Wait)
        && maps_only
        && ordering.depends.is_empty()
        && !matches!(ordering.queue, Queue::Deferred)
        && operands(directive).all(|operand| !has_effect(&operand.expr))
}

/// What the host evaluates for the directive.
fn operands(directive: &HostDirective) -> impl Iterator<Item = &Operand> {
    let HostDirective { action, data, conditions, device, ordering, .. } = directive;
    let mut references: Vec<_> = data.iter().map(|clause| &clause.reference).collect();
    let mut values: Vec<_> = conditions.iter().chain(device).chain(ordering.waits.iter().flatten()).collect();
    values.extend(ordering.device_waits.iter().flat_map(|(device, queue)| queue.iter().chain([device])));
    if let Queue::Numbered(queue) = &ordering.queue {
        values.push(queue);
    }
    if let HostAction::Compute(compute) = action {
        let sizes = &compute.sizes;
        values.extend(sizes.gangs.iter().chain(&sizes.workers).chain(&sizes.lanes).chain(&sizes.lane_limit));
        references.extend(&compute.privates.firstprivate);
    }
    let parts = references.into_iter().flat_map(|it| it.section.iter().flat_map(Subscript::operands).chain([&it.base]));
    values.into_iter().chain(parts)
}

fn has_effect(expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(&mut |part| {
        found |= match &part.kind {
            ExprKind::Call { callee: Callee::Library { effect, .. }, .. } | ExprKind::Opaque { effect, .. } => {
                !matches!(effect, Effect::Pure | Effect::Inquiry)
            }
            ExprKind::Call { .. } => true,
            _ => false,
        }
    });
    found
}

/// A statement together with all that it holds and calls.
#[derive(Clone, Copy, Default)]
struct Summary {
    is_loud: bool,
    /// How many waits it has, up to [`MANY`].
    waits: u8,
    crosses: usize,
}

impl Summary {
    const LOUD: Self = Self { is_loud: true, waits: 0, crosses: 0 };

    fn and(self, other: Self) -> Self {
        let (is_loud, waits) = (self.is_loud || other.is_loud, (self.waits + other.waits).min(MANY));
        Self { is_loud, waits, crosses: self.crosses.max(other.crosses) }
    }
}

struct Search<'a> {
    procedures: &'a [Procedure],
    sources: &'a Sources,
    /// Loud while it is being worked out, which makes recursion loud.
    summaries: Vec<Option<Summary>>,
    call_depth: usize,
}

pub fn runs(procedures: &[Procedure], sources: &Sources) -> Vec<QuietRun> {
    let mut search = Search { procedures, sources, summaries: vec![None; procedures.len()], call_depth: 0 };
    let mut runs = Vec::new();
    for Procedure { body, imports } in procedures {
        let mut spans = Vec::new();
        search.block(body, &mut spans);
        runs.extend(spans.into_iter().map(|span| QuietRun { span, imports: *imports }));
    }
    runs
}

impl Search<'_> {
    fn call(&mut self, index: usize) -> Summary {
        if self.summaries[index].is_none() && self.call_depth < DEEPEST_CALL {
            self.summaries[index] = Some(Summary::LOUD);
            self.call_depth += 1;
            let body = self.block(&self.procedures[index].body, &mut Vec::new());
            self.call_depth -= 1;
            self.summaries[index] = Some(Summary { crosses: 0, ..body });
        }
        self.summaries[index].unwrap_or(Summary::LOUD)
    }

    /// Adds the runs inside the statement to `runs`.
    fn statement(&mut self, statement: &Statement, runs: &mut Vec<Span>) -> Summary {
        let inner = statement.blocks.iter().fold(Summary::default(), |all, block| all.and(self.block(block, runs)));
        let own = Summary { is_loud: statement.is_loud, waits: statement.launches.into(), crosses: statement.crosses };
        let inner = Summary { crosses: inner.crosses.saturating_sub(1), ..inner };
        let once = statement.calls.iter().fold(own.and(inner), |all, &callee| all.and(self.call(callee)));
        if statement.repeats { once.and(once) } else { once }
    }

    /// Adds the longest runs in the block to `runs`.
    fn block(&mut self, block: &[Statement], runs: &mut Vec<Span>) -> Summary {
        let summarised: Vec<_> = (block.iter())
            .map(|statement| {
                let mut inner = Vec::new();
                (statement.place, self.statement(statement, &mut inner), inner)
            })
            .collect();
        let is_closed = |summary: &Summary| !summary.is_loud && summary.crosses == 0;
        let mut found = Vec::new();
        for stretch in summarised.split(|(_, summary, _)| !is_closed(summary)) {
            let is_edge = |(place, summary, _): &(Option<Span>, Summary, _)| place.is_some() && summary.waits > 0;
            let Some((first, last)) = stretch.iter().position(is_edge).zip(stretch.iter().rposition(is_edge)) else {
                continue;
            };
            let waits = stretch[first..=last].iter().fold(Summary::default(), |all, (_, it, _)| all.and(*it)).waits;
            let span = stretch[first].0.zip(stretch[last].0).and_then(|(first, last)| self.between(first, last));
            found.extend(span.filter(|_| waits == MANY));
        }
        let is_covered =
            |inner: &Span| found.iter().any(|run| run.file == inner.file && run.range().contains(&inner.start));
        runs.extend(summarised.iter().flat_map(|(.., inner)| inner).filter(|inner| !is_covered(inner)));
        runs.extend(found);
        summarised.iter().fold(Summary::default(), |all, (_, summary, _)| all.and(*summary))
    }

    /// From one statement to another, provided that the preprocessor keeps both ends or neither.
    fn between(&self, first: Span, last: Span) -> Option<Span> {
        let span = (first.file == last.file && first.start < last.end).then_some(Span { end: last.end, ..first })?;
        let text = self.sources.text(span);
        let mut controls = text.lines().filter_map(|line| line.trim_start().strip_prefix('#')).map(str::trim_start);
        let depth = controls.try_fold(0_usize, |depth, control| match control {
            _ if control.starts_with("if") => Some(depth + 1),
            _ if control.starts_with("endif") => depth.checked_sub(1),
            _ if control.starts_with("el") => Some(depth).filter(|&depth| depth > 0),
            _ => Some(depth),
        });
        (depth == Some(0)).then_some(span)
    }
}
