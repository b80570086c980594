//! Finds quiet runs: host statements that launch several regions and hold nothing by which the host could tell that a
//! kernel is still running. The regions in such a run need not wait one by one.
//!
//! Each front end outlines its procedures as [`Statement`]s, and calls a statement loud unless all that it does itself
//! is to steer control, compute with named scalars, or call a procedure of the same file.

use std::collections::HashSet;

use itertools::Itertools;

use crate::ir::{DataAction, HostAction, HostDirective, Operand, Queue, Quiet, QuietRun, Site, Subscript, Unit};
use crate::source::{Sources, Span, SpanMap, around};

/// Calls that go deeper than this count as loud.
const DEEPEST_CALL: usize = 24;
/// So many launches are worth gathering.
const MANY: u8 = 4;

#[derive(Default)]
pub struct Statement {
    /// `None` where no statement can be put before and after it.
    pub place: Option<Span>,
    pub is_loud: bool,
    pub is_comment: bool,
    /// Every word in it, but for those in its `blocks` and in directives.
    pub names: Vec<String>,
    /// It only assigns to the variable of this name.
    pub assigns: Option<String>,
    /// The directive that it is, or in Fortran ends.
    pub site: Option<Span>,
    /// It is a compute construct.
    pub launches: bool,
    /// And a synchronous one.
    pub waits: bool,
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
    pub fn of_site(Site { directive, quote, .. }: &Site) -> Self {
        let launches = matches!(directive.action, HostAction::Compute(_));
        let waits = launches && matches!(directive.ordering.queue, Queue::Synchronous);
        Self { is_loud: !is_quiet(directive), site: Some(quote.span), launches, waits, ..Self::default() }
    }

    fn is_sealed(&self) -> bool {
        !self.is_loud && self.calls.is_empty() && self.blocks.iter().flatten().all(Self::is_sealed)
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
        && operands(directive).all(|operand| !operand.expr.has_effect())
}

/// What the host evaluates for the directive.
pub fn operands(directive: &HostDirective) -> impl Iterator<Item = &Operand> {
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

/// A statement together with all that it holds and calls.
#[derive(Clone, Copy, Default)]
struct Summary {
    is_loud: bool,
    /// How many of each it has, up to [`MANY`].
    launches: u8,
    waits: u8,
    crosses: usize,
}

impl Summary {
    const LOUD: Self = Self { is_loud: true, launches: 0, waits: 0, crosses: 0 };

    fn and(self, other: Self) -> Self {
        Self {
            is_loud: self.is_loud || other.is_loud,
            launches: (self.launches + other.launches).min(MANY),
            waits: (self.waits + other.waits).min(MANY),
            crosses: self.crosses.max(other.crosses),
        }
    }
}

struct Search<'a> {
    procedures: &'a [Procedure],
    sources: &'a Sources,
    /// Loud while it is being worked out, which makes recursion loud.
    summaries: Vec<Option<Summary>>,
    call_depth: usize,
    /// The runs with [`MANY`] launches.
    long_runs: HashSet<Span>,
    /// The procedures that those call.
    batched: HashSet<usize>,
}

pub fn find(procedures: &[Procedure], unit: &Unit, sources: &Sources) -> Quiet {
    let sites = unit.sites.iter().map(|site| (site.quote.span, site)).collect();
    let (summaries, (long_runs, batched)) = (vec![None; procedures.len()], Default::default());
    let mut search = Search { procedures, sources, summaries, call_depth: 0, long_runs, batched };
    let mut quiet = Quiet::default();
    for Procedure { body, imports } in procedures {
        let mut spans = Vec::new();
        search.block(body, &mut spans);
        quiet.runs.extend(spans.iter().map(|&span| (span, QuietRun { span, imports: *imports })));
        quiet.unread.extend(spans.iter().flat_map(|&span| super::unread::find(body, span, unit, &sites)));
        let spans = spans.into_iter().filter(|span| search.long_runs.contains(span)).map(|span| (span, ())).collect();
        search.find_batched(body, Some(&spans), &mut quiet.batched);
        relate_sites(body, &mut quiet);
    }
    quiet
}

fn relate_sites(block: &[Statement], quiet: &mut Quiet) {
    let region = |it: &Statement| it.site.filter(|_| it.launches && !it.is_loud && it.place.is_some());
    let pairs = block.iter().filter(|statement| !statement.is_comment).tuple_windows();
    quiet.neighbours.extend(pairs.filter_map(|(first, second)| region(second).zip(region(first))));
    for (at, statement) in block.iter().enumerate() {
        statement.blocks.iter().for_each(|inner| relate_sites(inner, quiet));
        let Some(site) = statement.site.filter(|_| !statement.launches) else { continue };
        // In Fortran, what a construct holds follows it in the list.
        let mut rest = block[at + 1..].iter().take_while(|next| next.is_sealed());
        if statement.is_sealed() && (!statement.blocks.is_empty() || rest.any(|next| next.site == Some(site))) {
            quiet.sealed.insert(site);
        }
    }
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
        let Statement { is_loud, launches, waits, crosses, .. } = *statement;
        let own = Summary { is_loud, launches: launches.into(), waits: waits.into(), crosses };
        let inner = Summary { crosses: inner.crosses.saturating_sub(1), ..inner };
        let once = statement.calls.iter().fold(own.and(inner), |all, &callee| all.and(self.call(callee)));
        if statement.repeats { (1..MANY).fold(once, |all, _| all.and(once)) } else { once }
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
            let is_edge = |(place, summary, _): &(Option<Span>, Summary, _)| place.is_some() && summary.launches > 0;
            let Some((first, last)) = stretch.iter().position(is_edge).zip(stretch.iter().rposition(is_edge)) else {
                continue;
            };
            let all = stretch[first..=last].iter().fold(Summary::default(), |all, (_, it, _)| all.and(*it));
            let span = stretch[first].0.zip(stretch[last].0).and_then(|(first, last)| self.between(first, last));
            self.long_runs.extend(span.filter(|_| all.launches == MANY));
            found.extend(span.filter(|_| all.waits > 1 || all.launches == MANY));
        }
        let sorted: SpanMap<()> = found.iter().map(|run| (*run, ())).collect();
        let is_covered = |inner: &Span| around(&sorted, Span { end: inner.start + 1, ..*inner }).is_some();
        runs.extend(summarised.iter().flat_map(|(.., inner)| inner).filter(|inner| !is_covered(inner)));
        runs.extend(found);
        summarised.iter().fold(Summary::default(), |all, (_, summary, _)| all.and(*summary))
    }

    /// Adds the compute constructs that the block reaches inside `runs`, or at all for `None`.
    fn find_batched(&mut self, block: &[Statement], runs: Option<&SpanMap<()>>, sites: &mut HashSet<Span>) {
        for statement in block {
            let is_inside = |runs: &&SpanMap<()>| statement.place.is_some_and(|it| around(runs, it).is_some());
            let runs = runs.filter(|runs| !is_inside(runs));
            statement.blocks.iter().for_each(|inner| self.find_batched(inner, runs, sites));
            if runs.is_none() {
                sites.extend(statement.site.filter(|_| statement.launches));
                for &callee in &statement.calls {
                    if self.batched.insert(callee) {
                        self.find_batched(&self.procedures[callee].body, None, sites);
                    }
                }
            }
        }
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
