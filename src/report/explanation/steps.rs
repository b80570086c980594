//! What is copied, launched and waited for, on which queue and in what order.

use std::cmp::{Ordering, Reverse};
use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use serde::Serialize;

use super::transfers::{Movement, Transfer, explicit, implicit};
use super::{Context, Place, function_name, whole};
use crate::ir::{HostAction, Operand, Queue, QuietRun, Site, VariableId};
use crate::plan::{RegionPlan, host};
use crate::source::{Span, around};

/// The steps of one host function, in source order.
#[derive(Debug, PartialEq, Serialize)]
pub struct Schedule {
    pub function: String,
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Step {
    /// Its directive, or the end of its construct.
    #[serde(flatten)]
    pub place: Place,
    pub action: Action,
    /// The data, the kernel, or the queues that are waited for.
    pub names: Vec<String>,
    /// Who does it: `host`, `default stream`, `queue 1`.
    pub queue: String,
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    #[strum(to_string = "allocate")]
    Allocate,
    #[strum(to_string = "copy in")]
    CopyIn,
    /// Data that is on the device already.
    #[strum(to_string = "look up")]
    LookUp,
    #[strum(to_string = "launch")]
    Launch,
    #[strum(to_string = "copy out")]
    CopyOut,
    #[strum(to_string = "release")]
    Release,
    #[strum(to_string = "wait for")]
    Wait,
}

const HOST: &str = "host";
const SYNCHRONOUS: &str = "default stream";
const EVERY_QUEUE: &str = "every queue";

/// A step for one name.
struct Event {
    site: usize,
    /// The empty span where it happens.
    at: Span,
    variable: Option<VariableId>,
    step: Step,
}

pub(super) struct Steps<'a> {
    context: Context<'a>,
    /// In source order.
    events: Vec<Event>,
    by_site: HashMap<usize, Vec<usize>>,
    /// The events of data directives, which bear on any region that uses the variable.
    by_variable: HashMap<VariableId, Vec<usize>>,
}

impl<'a> Steps<'a> {
    pub fn new(context: Context<'a>) -> Self {
        let mut events = (0..context.unit.sites.len()).flat_map(|site| events_of(context, site)).collect_vec();
        // Of the constructs that end at one place, the innermost ends first.
        events.sort_by_key(|event| (event.at, Reverse(event.site)));
        let numbered = || events.iter().enumerate();
        let of_data = numbered().filter(|(_, event)| context.plan.regions[event.site].is_none());
        let by_variable = of_data.filter_map(|(at, event)| Some((event.variable?, at))).into_group_map();
        let by_site = numbered().map(|(at, event)| (event.site, at)).into_group_map();
        Self { context, events, by_site, by_variable }
    }

    /// Another function may be a caller, so what it brings to the device comes first and what it takes back last.
    pub fn of_region(&self, site: usize, plan: &RegionPlan) -> Vec<Step> {
        let of_data = plan.sharing.iter().filter_map(|(id, _)| self.by_variable.get(id));
        let own = of_data.chain(self.by_site.get(&site)).flatten().copied();
        let chosen: BTreeSet<usize> = own.chain(self.wait_after(site)).collect();
        let ranked = chosen.into_iter().map(|at| &self.events[at]).filter_map(|event| {
            let mut step = event.step.clone();
            if self.function_of(event.site) == self.function_of(site) {
                return Some((Ordering::Equal, step));
            }
            step.why = format!("in {}: {}", function_name(&self.context.unit.sites[event.site]), step.why);
            match step.action {
                Action::LookUp => None,
                Action::Allocate | Action::CopyIn => Some((Ordering::Less, step)),
                _ => Some((Ordering::Greater, step)),
            }
        });
        merged(ranked.sorted_by_key(|(rank, _)| *rank).map(|(_, step)| step))
    }

    /// The next event of the function that waits for the queue of an asynchronous region.
    fn wait_after(&self, site: usize) -> Option<usize> {
        let queue = Some(queue_of(&self.context.unit.sites[site])).filter(|queue| queue != SYNCHRONOUS)?;
        let is_awaited = |name: &String| *name == queue || name == EVERY_QUEUE;
        let later = self.events.iter().enumerate().skip(self.by_site.get(&site)?.last()? + 1);
        later
            .take_while(|(_, event)| self.function_of(event.site) == self.function_of(site))
            .find(|(_, event)| event.step.action == Action::Wait && event.step.names.iter().any(is_awaited))
            .map(|(at, _)| at)
    }

    /// Tells the functions of one name apart.
    fn function_of(&self, site: usize) -> Option<(&str, Span, Span)> {
        self.context.unit.sites[site].function.as_ref().map(|it| (it.name.as_str(), it.above, it.imports))
    }

    pub fn schedules(&self) -> Vec<Schedule> {
        let sites = &self.context.unit.sites;
        let functions = self.events.iter().chunk_by(|event| self.function_of(event.site));
        let schedule = |events: Vec<&Event>| Schedule {
            function: function_name(&sites[events[0].site]),
            steps: merged(events.into_iter().map(|event| event.step.clone())),
        };
        functions.into_iter().map(|(_, events)| schedule(events.collect())).collect()
    }
}

/// Joins the neighbouring steps that differ only in their names.
fn merged(steps: impl Iterator<Item = Step>) -> Vec<Step> {
    let mut all: Vec<Step> = Vec::new();
    for step in steps {
        let is_alike = |last: &&mut Step| {
            (&last.place, last.action, &last.queue, &last.why) == (&step.place, step.action, &step.queue, &step.why)
        };
        match all.last_mut().filter(is_alike) {
            Some(last) if step.action != Action::Launch => last.names.extend(step.names),
            _ => all.push(step),
        }
    }
    all
}

fn events_of(context: Context, number: usize) -> Vec<Event> {
    let (site, region) = (&context.unit.sites[number], context.plan.regions[number].as_ref());
    let queue = queue_of(site);
    let (start, end) = (site.quote.span.before(), last_byte(context, site));
    let event = |at: Span, variable, action, name: String, queue: &str, why: &str| {
        let step = Step { place: context.place(at), action, names: vec![name], queue: queue.into(), why: why.into() };
        Event { site: number, at, variable, step }
    };
    let mut transfers = explicit(context, site, region);
    transfers.extend(region.into_iter().flat_map(|region| implicit(context, site, region)));
    let moves = |at: Span, part: fn(&Transfer) -> Option<Movement>| {
        let moves = transfers.iter().filter_map(|transfer| Some((transfer, part(transfer)?)));
        let moves = moves.unique_by(|(transfer, movement)| (&transfer.name, *movement));
        moves
            .sorted_by_key(|(_, (action, why))| (*action as usize, *why))
            .map(|(transfer, (action, why))| event(at, transfer.variable, action, transfer.name.clone(), &queue, why))
            .collect_vec()
    };

    let waiter = if queue == SYNCHRONOUS { HOST } else { &queue };
    let mut events = waits(site).map(|(what, why)| event(start, None, Action::Wait, what, waiter, why)).collect_vec();
    events.extend(moves(start, |transfer| transfer.opening));
    let closing = moves(end, |transfer| transfer.closing);
    let is_synchronous = region.is_some() && queue == SYNCHRONOUS;
    let ending = is_synchronous.then(|| ending_wait(context, number, end)).flatten();
    let skips_wait = is_synchronous && ending.is_none() && closing.is_empty();
    let launches = region.into_iter().flat_map(|region| launches(site, region, skips_wait));
    events.extend(launches.map(|(kernel, why)| event(start, None, Action::Launch, kernel, &queue, &why)));
    events.extend(closing);
    events.extend(ending.map(|(at, why)| event(at, None, Action::Wait, SYNCHRONOUS.into(), HOST, why)));
    events
}

/// Each kernel's name, with what there is to say of its launch.
fn launches(site: &Site, region: &RegionPlan, skips_wait: bool) -> impl Iterator<Item = (String, String)> {
    let conditions = site.directive.conditions.iter().map(|condition| format!("`{}`", condition.text)).join(" and ");
    let why = match conditions.is_empty() {
        true if skips_wait => "no wait follows, as the host cannot tell".to_owned(),
        true => conditions,
        false => format!("if {conditions}; else the host runs the region"),
    };
    let usual = region.kernels.iter().filter(|kernel| !kernel.outline.is_fallback);
    usual.map(move |kernel| (kernel.name.clone(), why.clone()))
}

/// The empty span just inside the end of the construct, or of the procedure for a `declare`.
fn last_byte(context: Context, site: &Site) -> Span {
    let exit = site.function.iter().flat_map(|function| function.exits.last()).map(|exit| exit.span).next();
    let later = context.unit.sites.iter().rev().take_while(|other| other.quote.span != site.quote.span);
    let span = match site.directive.action {
        HostAction::Declare => {
            let is_inside = |other: &&Site| other.parent.is_some_and(|at| std::ptr::eq(&context.unit.sites[at], site));
            exit.or_else(|| later.filter(is_inside).map(whole).next()).unwrap_or(site.quote.span)
        }
        _ => whole(site),
    };
    let last = span.end.saturating_sub(1).max(span.start);
    Span::new(span.file, last..last)
}

/// Where the host waits for a synchronous region. Of those in a quiet run, only the last has a wait.
fn ending_wait(context: Context, number: usize, end: Span) -> Option<(Span, &'static str)> {
    let site = &context.unit.sites[number];
    let Some((_, run)) = around(&context.unit.quiet.runs, site.quote.span) else {
        return Some((end, "the region is synchronous"));
    };
    let later = context.unit.sites.iter().zip(&context.plan.regions).skip(number + 1);
    let next = later.filter(|(_, region)| region.is_some()).find(|(other, _)| other.quote.span.file == run.span.file);
    let at = run.span.end.saturating_sub(1).max(end.end);
    next.is_none_or(|(next, _)| !run.span.contains(next.quote.span))
        .then(|| (Span::new(run.span.file, at..at), QuietRun::REASON))
}

fn numbered(queue: &Operand) -> String {
    format!("queue {}", queue.text)
}

fn queue_of(site: &Site) -> String {
    match &site.directive.ordering.queue {
        Queue::Synchronous => SYNCHRONOUS.to_owned(),
        Queue::Default => "default queue".to_owned(),
        Queue::Numbered(queue) => numbered(queue),
        Queue::Deferred if host::is_deferred(&site.directive.ordering) => "nowait streams".to_owned(),
        Queue::Deferred => SYNCHRONOUS.to_owned(),
    }
}

/// What the directive waits for before it acts, and why.
fn waits(site: &Site) -> impl Iterator<Item = (String, &'static str)> {
    let ordering = &site.directive.ordering;
    let why =
        if matches!(site.directive.action, HostAction::Wait) { "the `wait` directive" } else { "the `wait` clause" };
    let queues = ordering.waits.iter().chain(ordering.device_waits.iter().map(|(_, queue)| queue));
    let queues = queues.map(move |queue| (queue.as_ref().map_or(EVERY_QUEUE.to_owned(), numbered), why));
    queues.chain(ordering.depends.iter().map(|clause| (clause.clone(), "earlier tasks that name the same data")))
}
