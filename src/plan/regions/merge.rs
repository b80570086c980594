//! Makes one region of neighbouring ones whose loops can be fused.
//!
//! Each is opened under its own data rules first. They merge only where every variable fares the same in both, and the
//! data of both can be on the device at once.

use super::merge_data::united;
use super::region::{Opened, Region};
use crate::analysis::Overlap;
use crate::ir::{DataClause, Form, HostDirective, Queue, Quote, Site, Stmt, leading_comments};
use crate::plan::Planner;
use crate::plan::loops::fuse::is_same_size;
use crate::plan::nest::{Nest, is_loop_construct, sole};
use crate::source::{Language, Span};

/// Where a directive's text and statements end.
fn end_of(site: &Site) -> Option<Span> {
    site.end.or(site.extent).or(site.statement.map(|statement| statement.span))
}

fn have_one_queue(first: &HostDirective, second: &HostDirective) -> bool {
    let is_plain = |it: &HostDirective| it.conditions.is_empty() && it.device.is_none();
    let is_same = match (&first.ordering.queue, &second.ordering.queue) {
        (Queue::Synchronous, Queue::Synchronous) | (Queue::Default, Queue::Default) => true,
        (Queue::Numbered(one), Queue::Numbered(other)) => one.text == other.text,
        _ => false,
    };
    let waits = !second.ordering.waits.is_empty() || !second.ordering.device_waits.is_empty();
    is_plain(first) && is_plain(second) && is_same && !waits
}

/// Passes over the other model's directive for the second loop.
fn c_comments(text: &str) -> Option<Vec<Stmt>> {
    let (found, rest) = leading_comments(text, false);
    let mut words = rest.trim_start_matches('#').split_whitespace();
    let is_directive = words.next() == Some("pragma") && matches!(words.next(), Some("omp" | "acc"));
    let is_one_line = rest.replace("\\\n", "").trim().lines().count() == 1;
    (rest.is_empty() || is_directive && is_one_line).then(|| found.into_iter().map(Stmt::new).collect())
}

fn fortran_comments(text: &str) -> Option<Vec<Stmt>> {
    let comment = |line: &str| {
        let words = line.trim_start().strip_prefix('!').or(line.strip_prefix(['c', 'C', '*']))?;
        Some(Stmt::comment(words.trim()))
    };
    text.lines().filter(|line| !line.trim().is_empty()).map(comment).collect()
}

impl Planner<'_> {
    /// Merges the regions after site `at` into it, and tells how many. One that was opened in vain is left in `ahead`.
    pub fn absorb_neighbours(&mut self, opened: &mut Opened, at: usize, ahead: &mut Option<Opened>) -> usize {
        let mut next = at + 1;
        while self.unit.sites.get(next).is_some_and(|site| self.are_neighbours(&opened.site, opened.last_quote, site)) {
            *ahead = self.open(next);
            let Some((merged, second)) = ahead.as_ref().and_then(|it| Some((self.merged(opened, it)?, it))) else {
                break;
            };
            let end = opened.site.end.map(|span| Quote { text: self.sources.text(span).trim().into(), span });
            self.unit
                .consumed
                .extend(end.into_iter().chain(second.site.statement.is_none().then(|| second.site.quote.clone())));
            (*opened, *ahead, next) = (merged, None, next + 1);
        }
        if let Some(end) = end_of(&opened.site).filter(|_| next > at + 1) {
            self.unit.quiet.forget_runs_in(Span { end: end.end, ..opened.site.quote.span });
        }
        next - at - 1
    }

    /// Takes the `absorbed` sites, which are in ascending order, out of the unit and out of `plans`.
    pub fn forget_sites<T>(&mut self, absorbed: &[usize], plans: Vec<T>) -> Vec<T> {
        let sites = std::mem::take(&mut self.unit.sites).into_iter().zip(plans).enumerate();
        let kept = sites.filter(|(at, _)| absorbed.binary_search(at).is_err()).map(|(_, (site, plan))| {
            let parent = site.parent.map(|parent| parent - absorbed.partition_point(|at| *at < parent));
            (Site { parent, ..site }, plan)
        });
        let plans;
        (self.unit.sites, plans) = kept.unzip();
        plans
    }

    /// Whether the text of two sites lets them be one.
    fn are_neighbours(&self, first: &Site, last_quote: Span, second: &Site) -> bool {
        let Some(between) = self.between(first, second) else { return false };
        let is_control = |line: &str| line.strip_prefix('#').is_some_and(|it| !it.trim_start().starts_with("pragma"));
        let whole = Span { start: first.quote.span.start, end: end_of(second).map_or(0, |end| end.end), ..between };
        !self.options.verify
            && self.unit.quiet.neighbours.get(&second.quote.span) == Some(&last_quote)
            && have_one_queue(&first.directive, &second.directive)
            && first.statement.is_some() == second.statement.is_some()
            && [first, second].iter().all(|site| site.shared_labels.is_empty())
            && !self.sources.text(whole).lines().any(|line| is_control(line.trim_start()))
            && !self.unit.quiet.has_edge_in(whole)
    }

    fn between(&self, first: &Site, second: &Site) -> Option<Span> {
        let (end, start) = (end_of(first)?, second.quote.span);
        let is_one_file = [first.quote.span, end, end_of(second)?].iter().all(|span| span.file == start.file);
        (is_one_file && end.end <= start.start).then_some(Span { start: end.end, end: start.start, ..start })
    }

    /// The two as one region, if its loops then fuse.
    fn merged(&mut self, first: &Opened, second: &Opened) -> Option<Opened> {
        let (one, other) = (&first.region, &second.region);
        let is_kept_apart = |part: &Opened| {
            let Region { compute, own_sizes, .. } = &part.region;
            !matches!(compute.form, Form::Gangs | Form::OneGang | Form::Kernels)
                || !compute.sizes.gangs.is_empty()
                || !own_sizes.is_empty()
                || !part.deduced.is_empty()
                || !part.body.iter().all(|stmt| stmt.is_comment() || is_loop_construct(stmt))
        };
        let (sizes, more) = (&one.compute.sizes, &other.compute.sizes);
        let is_alike = one.compute.implicit == other.compute.implicit
            && is_same_size(sizes.lanes.as_ref(), more.lanes.as_ref())
            && is_same_size(sizes.lane_limit.as_ref(), more.lane_limit.as_ref());
        if is_kept_apart(first) || is_kept_apart(second) || !is_alike || !self.can_share_data(first, second) {
            return None;
        }

        let mut merged = first.clone();
        for (id, sharing) in &other.sharing {
            let sharing = one.sharing.get(id).map_or(Some(sharing.clone()), |known| united(known, sharing))?;
            merged.region.sharing.insert(*id, sharing);
        }
        merged.region.absorb(other);
        let comments = self.comments_between(&first.site, &second.site)?;
        merged.body = [self.own_loop(first)?, comments, self.own_loop(second)?].concat();
        merged.preserved.extend(second.preserved.iter().cloned());
        merged.site = self.joined_site(&first.site, &second.site)?;
        merged.last_quote = second.site.quote.span;
        self.begin(&merged.body, &[]);
        merged.namer = std::mem::take(&mut self.namer);
        self.becomes_one_nest(&merged).then_some(merged)
    }

    /// The region's loops, with the construct's reductions as their own.
    fn own_loop(&self, part: &Opened) -> Option<Vec<Stmt>> {
        let mut body = part.body.clone();
        let reductions = part.region.reductions();
        self.inherit_reductions(&mut body, reductions);
        let is_taken = |nest: Nest| {
            reductions.iter().all(|it| it.reference.variable().is_some_and(|id| nest.schedule.privates.reduces(id)))
        };
        (reductions.is_empty() || sole(&body).and_then(Nest::of).is_some_and(is_taken)).then_some(body)
    }

    /// `None` if other text stands there too, such as a macro that is empty in this build.
    fn comments_between(&self, first: &Site, second: &Site) -> Option<Vec<Stmt>> {
        let text = self.sources.text(self.between(first, second)?).replace('\r', "");
        if self.unit.language == Language::Fortran { fortran_comments(&text) } else { c_comments(&text) }
    }

    fn joined_site(&self, first: &Site, second: &Site) -> Option<Site> {
        let mut site = first.clone();
        let stretched = |span: Span, last: Span| Span { end: last.end, ..span };
        site.extent = first.extent.zip(second.extent).map(|(span, last)| stretched(span, last));
        site.end = second.end;
        if let Some(statement) = &mut site.statement {
            statement.span = stretched(statement.span, second.statement?.span);
        }
        let is_new = |clause: &&DataClause| {
            !first
                .directive
                .data
                .iter()
                .any(|it| it.action == clause.action && it.reference.text == clause.reference.text)
        };
        site.directive.data.extend(second.directive.data.iter().filter(is_new).cloned());
        site.body.extend(second.body.iter().cloned());
        Some(site)
    }

    /// A trial, which leaves no diagnostic behind.
    fn becomes_one_nest(&mut self, merged: &Opened) -> bool {
        let known = self.diagnostics.len();
        self.resume(merged);
        (self.assumed, self.conditions) = (Overlap::Testable, Some(Vec::new()));
        let mut body = merged.body.clone();
        self.form_nests(&merged.region, &mut body);
        self.diagnostics.truncate(known);
        sole(&body).is_some_and(is_loop_construct)
    }
}
