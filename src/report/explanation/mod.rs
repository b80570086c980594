//! What each region became, and why, as data. The text, the JSON and the page all print this.

mod kernel;
mod loops;
mod steps;
mod text;
mod tile;
mod transfers;
mod variables;

use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;

pub use kernel::Kernel;
pub use loops::{ParallelLoop, SequentialLoop};
pub use steps::{Action, Schedule, Step};
pub use tile::{Tile, TileSide};
pub use variables::Variable;

use crate::ir::{Printer, Site, Unit};
use crate::plan::{Plan, RegionPlan};
use crate::report::Diagnostic;
use crate::report::listing::Listing;
use crate::source::{Sources, Span};

#[derive(Debug, Default, PartialEq, Serialize)]
pub struct Explanation {
    /// The file that was translated; a region may stand in one that it includes.
    pub file: String,
    pub regions: Vec<Region>,
    /// One for each host function that has directives.
    pub schedules: Vec<Schedule>,
    /// Empty but at [`crate::source::Detail::Lines`].
    #[serde(skip)]
    pub listings: Vec<Listing>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Region {
    #[serde(flatten)]
    pub place: Place,
    pub last_line: usize,
    /// The host function that holds it.
    pub function: String,
    pub directive: String,
    /// The regions after it that were fused into it, and have no entry of their own.
    pub fused: Vec<Fused>,
    pub fate: Fate,
    /// The fate in a few words: `2 kernels, 1 tile`.
    pub summary: String,
    pub kernels: Vec<Kernel>,
    pub sequential: Vec<SequentialLoop>,
    pub variables: Vec<Variable>,
    /// Everything in the file that moves its data, with its own launches and waits.
    pub steps: Vec<Step>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Fused {
    pub line: usize,
    pub directive: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Fate {
    Parallel,
    /// A loop that was meant to run in parallel does not, and a remark says why.
    PartlySequential,
    /// One thread runs all of it.
    Sequential,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Place {
    /// The path by which the compiler found it.
    pub file: String,
    pub line: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Context<'a> {
    pub unit: &'a Unit,
    pub plan: &'a Plan,
    pub sources: &'a Sources,
}

impl Explanation {
    pub fn new(unit: &Unit, plan: &Plan, sources: &Sources, diagnostics: &[Diagnostic]) -> Self {
        let context = Context { unit, plan, sources };
        let (fates, steps) = (loops::Fates::new(context, diagnostics), steps::Steps::new(context));
        let consumed = unit.consumed.iter().map(|quote| (quote.span, &*quote.text)).collect();
        let region = |(at, (site, planned)): (usize, (&Site, &Option<RegionPlan>))| {
            let planned = planned.as_ref()?;
            Some(Region::new(
                context,
                site,
                planned,
                &fates,
                steps.of_region(at, planned),
                fused_into(context, site, &consumed),
            ))
        };
        let regions = unit.sites.iter().zip(&plan.regions).enumerate().filter_map(region).collect();
        Self {
            file: sources[unit.main].path.display().to_string(),
            regions,
            schedules: steps.schedules(),
            listings: Vec::new(),
        }
    }
}

impl Region {
    fn new(
        context: Context,
        site: &Site,
        plan: &RegionPlan,
        fates: &loops::Fates,
        steps: Vec<Step>,
        fused: Vec<Fused>,
    ) -> Self {
        let sequential = fates.sequential_in(site, plan);
        let (written, whys) = (loops::Written::new(context, site), sequential.iter().map(|each| &*each.why).collect());
        let kernels = plan.kernels.iter().map(|kernel| Kernel::new(context, &written, kernel, &whys)).collect_vec();
        let usual = || kernels.iter().filter(|kernel| !kernel.is_fallback);
        let fate = if usual().next().is_some() && usual().all(Kernel::is_one_thread) {
            Fate::Sequential
        } else if sequential.iter().any(|each| each.is_unexpected) {
            Fate::PartlySequential
        } else {
            Fate::Parallel
        };
        let tiles: usize = usual().map(|kernel| kernel.tiles.len()).sum();
        let unexpected = sequential.iter().filter(|each| each.is_unexpected).count();
        let parts = [
            Some(counted(usual().count(), "kernel")),
            (!fused.is_empty()).then(|| format!("fused from {} regions", fused.len() + 1)),
            (tiles > 0).then(|| counted(tiles, "tile")),
            (fate == Fate::Sequential).then(|| "one thread".to_owned()),
            (fate == Fate::PartlySequential).then(|| counted(unexpected, "sequential loop")),
        ];
        Self {
            place: context.place(site.quote.span),
            last_line: context.last_line(whole(site)),
            function: function_name(site),
            directive: site.quote.text.clone(),
            fused,
            fate,
            summary: parts.into_iter().flatten().join(", "),
            variables: variables::of_region(context, site, plan),
            kernels,
            sequential,
            steps,
        }
    }

    /// Variables that live in the same place for the same reason, each group with its names.
    pub fn variable_groups(&self) -> Vec<(String, &Variable)> {
        let kinds = self.variables.iter().unique_by(|variable| (variable.memory, &variable.why));
        let names = |first: &Variable| {
            let alike = self.variables.iter().filter(|other| (other.memory, &other.why) == (first.memory, &first.why));
            alike.map(|variable| &variable.name).join(", ")
        };
        kinds.map(|first| (names(first), first)).collect()
    }
}

impl Place {
    /// The file without its folders.
    pub fn name(&self) -> &str {
        self.file.rsplit('/').next().unwrap_or_default()
    }
}

impl Context<'_> {
    pub fn printer(&self) -> Printer<'_> {
        Printer::new(self.unit, self.sources)
    }

    pub fn place(&self, span: Span) -> Place {
        Place { file: self.sources[span.file].path.display().to_string(), line: self.sources.line(span) }
    }

    pub fn last_line(&self, span: Span) -> usize {
        self.sources[span.file].line_of(span.end.saturating_sub(1).max(span.start))
    }
}

/// A directive with all that it governs.
pub(super) fn whole(site: &Site) -> Span {
    let span = site.quote.span;
    let last = site.end.or(site.extent).filter(|last| last.file == span.file).unwrap_or(span);
    Span { end: last.end.max(span.end), ..span }
}

/// The directives that are absorbed in another, by their spans.
type Consumed<'a> = HashMap<Span, &'a str>;

fn fused_into(context: Context, site: &Site, consumed: &Consumed) -> Vec<Fused> {
    let inside = context.unit.quiet.neighbours.range(site.quote.span.after()..whole(site).after());
    let fused = |(&span, _)| {
        let directive =
            consumed.get(&span).map_or_else(|| context.sources.text(span).into_owned(), |&text| text.into());
        Fused { line: context.sources.line(span), directive }
    };
    inside.filter(|(span, _)| **span != site.quote.span).map(fused).collect()
}

fn function_name(site: &Site) -> String {
    site.function.as_ref().map_or("start-up", |function| &function.name).to_owned()
}

/// `1 tile`, `2 tiles`
pub fn counted<Count: std::fmt::Display + PartialEq + From<u8>>(count: Count, noun: &str) -> String {
    format!("{count} {noun}{}", if count == Count::from(1) { "" } else { "s" })
}
