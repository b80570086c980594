//! What became of each of the user's loops: which threads share it, or why it stayed sequential.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use serde::Serialize;

use super::{Context, Place};
use crate::emit::sentence;
use crate::ir::{Axis, BinaryOp, Construct, Form, HostAction, Loop, Site, Stmt, StmtKind, VariableId};
use crate::plan::RegionPlan;
use crate::plan::outline::{Block, Outline, SharedLoop};
use crate::report::{Diagnostic, Rule};
use crate::source::Span;

#[derive(Debug, PartialEq, Serialize)]
pub struct ParallelLoop {
    #[serde(flatten)]
    pub place: Place,
    /// `i`, or `l, k` for loops that are counted as one.
    pub index: String,
    /// `0 <= i < n`
    pub range: String,
    /// Its length, where that is a constant.
    pub trips: Option<i64>,
    /// The axis of the grid that divides it, from 0 for x.
    pub blocks: Option<usize>,
    /// The axes of the block that divide it.
    pub threads: Vec<usize>,
    /// How many iterations a thread takes at once.
    pub points: i64,
    /// The same in CUDA's words: `blockIdx.x, threadIdx.x`.
    pub takers: String,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct SequentialLoop {
    #[serde(flatten)]
    pub place: Place,
    /// A whole sentence.
    pub why: String,
    /// The way to make it parallel, if there is one.
    pub help: Option<String>,
    /// It has a remark, since the directives did not ask for this.
    pub is_unexpected: bool,
}

impl ParallelLoop {
    pub(super) fn new(context: Context, written: &Written, shared: &SharedLoop, outline: &Outline) -> Self {
        let is_wide = |axis: &&Axis| match &outline.block {
            Block::Sides(sides) => sides.get(**axis as usize).is_some_and(|side| *side > 1),
            _ => true,
        };
        let threads: Vec<usize> = shared.threads.iter().filter(is_wide).map(|axis| *axis as usize).collect();
        let blocks = shared.blocks.filter(|_| !outline.is_one_block).map(|axis| axis as usize);
        let spelt = |variable: &str, axis: usize| format!("{variable}.{}", ["x", "y", "z"][axis]);
        let takers = (blocks.iter().map(|axis| spelt("blockIdx", *axis)))
            .chain(threads.iter().map(|axis| spelt("threadIdx", *axis)))
            .chain((shared.points > 1).then(|| format!("{} to a thread", shared.points)))
            .chain(shared.is_fused.then(|| "fused in".to_owned()))
            .join(", ");
        let nest = Some(shared.span).filter(|span| *span != Span::default()).unwrap_or(written.directive);
        let own = shared
            .loops
            .first()
            .and_then(|outermost| written.loops.get(&(nest, index_name(context, outermost.index))).copied());
        Self {
            place: context.place(own.unwrap_or(nest)),
            index: shared.loops.iter().map(|counted| index_name(context, counted.index)).join(", "),
            range: shared.loops.iter().map(|counted| range(context, counted)).join(", "),
            trips: shared.trips(),
            blocks,
            threads,
            points: shared.points,
            takers: if takers.is_empty() { "one thread".to_owned() } else { takers },
        }
    }
}

/// The user's name for an index, which the planner may have given a copy.
pub(super) fn index_name<'a>(context: Context<'a>, index: VariableId) -> &'a str {
    context.unit.variables[index].name.trim_end_matches("_private")
}

/// The user's loops in a region.
pub(super) struct Written<'a> {
    directive: Span,
    /// The first in each nest over an index of each name.
    loops: BTreeMap<(Span, &'a str), Span>,
}

impl<'a> Written<'a> {
    pub fn new(context: Context<'a>, site: &Site) -> Self {
        let mut loops = BTreeMap::new();
        for met in loops_in(site).iter().rev() {
            loops.extend(met.around.iter().filter_map(|nest| Some(((*nest, met.index(context)?), met.stmt.span))));
        }
        Self { directive: site.quote.span, loops }
    }
}

fn range(context: Context, counted: &Loop) -> String {
    let (printer, index) = (context.printer(), index_name(context, counted.index));
    let [first, limit, step] = counted.bounds().map(|bound| printer.expr(bound));
    let range = match counted.test {
        Some(BinaryOp::Less) => format!("{first} <= {index} < {limit}"),
        Some(BinaryOp::LessEqual) => format!("{first} <= {index} <= {limit}"),
        Some(BinaryOp::Greater) => format!("{first} >= {index} > {limit}"),
        Some(BinaryOp::GreaterEqual) => format!("{first} >= {index} >= {limit}"),
        Some(_) => format!("{index} from {first} until {limit}"),
        None => format!("{index} from {first} to {limit}"),
    };
    if matches!(counted.step.as_integer(), Some(1 | -1)) { range } else { format!("{range} by {step}") }
}

const ON_HOST: &str = "the host runs it, and launches the kernels inside it on each trip";

/// What the whole plan says of loops, since one kernel may run those of several regions.
pub(super) struct Fates<'a> {
    context: Context<'a>,
    /// Each parallel loop's nest and index.
    parallel: BTreeSet<(Span, &'a str)>,
    /// The depth of each nest that runs under the indices of another.
    fused: BTreeMap<Span, usize>,
    remarks: BTreeMap<Span, Vec<&'a Diagnostic>>,
}

/// A loop of the user's, with what the directives around it say.
struct Met<'a> {
    stmt: &'a Stmt,
    /// The directive that governs it.
    directive: Option<(Span, &'a Construct)>,
    /// The loops around it, and itself.
    around: Vec<Span>,
}

impl Met<'_> {
    fn index<'c>(&self, context: Context<'c>) -> Option<&'c str> {
        if let StmtKind::Loop(counted) = &self.stmt.kind { Some(index_name(context, counted.index)) } else { None }
    }
}

impl<'a> Fates<'a> {
    pub fn new(context: Context<'a>, diagnostics: &'a [Diagnostic]) -> Self {
        let kernels = context.plan.regions.iter().flatten().flat_map(|region| &region.kernels);
        let shared = kernels.filter(|kernel| !kernel.outline.is_fallback).flat_map(|kernel| &kernel.outline.loops);
        let mut fused = BTreeMap::new();
        for shared in shared.clone().filter(|shared| shared.is_fused) {
            *fused.entry(shared.span).or_default() += shared.loops.len();
        }
        let parallel = shared
            .flat_map(|shared| shared.loops.iter().map(|counted| (shared.span, index_name(context, counted.index))))
            .collect();
        let mut remarks: BTreeMap<Span, Vec<&Diagnostic>> = BTreeMap::new();
        for remark in diagnostics.iter().filter(|diagnostic| diagnostic.rule == Rule::SequentialLoop) {
            remarks.entry(remark.span.unwrap_or_default()).or_default().push(remark);
        }
        Self { context, parallel, fused, remarks }
    }

    pub fn sequential_in(&self, site: &Site, plan: &RegionPlan) -> Vec<SequentialLoop> {
        let met = loops_in(site);
        let mut in_launcher = BTreeSet::new();
        plan.launcher.body.iter().for_each(|stmt| stmt.walk(&mut |inner| _ = in_launcher.insert(inner.span)));
        let sequential = met.iter().filter(|each| each.stmt.span != Span::default() && !self.is_parallel(each));
        let described = sequential.map(|each| self.describe(site, each, in_launcher.contains(&each.stmt.span)));
        described.unique_by(|each| (each.place.line, each.why.clone())).collect()
    }

    fn is_parallel(&self, met: &Met) -> bool {
        let Some(index) = met.index(self.context) else { return false };
        met.around.iter().rev().enumerate().any(|(distance, nest)| {
            self.parallel.contains(&(*nest, index)) || self.fused.get(nest).is_some_and(|depth| distance < *depth)
        })
    }

    fn describe(&self, site: &Site, met: &Met, is_in_launcher: bool) -> SequentialLoop {
        let Met { stmt, directive, .. } = met;
        let place = self.context.place(stmt.span);
        let subject = met.index(self.context).map_or("this loop".to_owned(), |index| format!("the loop over {index}"));
        let mut remarks = [Some(stmt.span), directive.map(|(span, _)| span)]
            .into_iter()
            .flat_map(|span| span.and_then(|span| self.remarks.get(&span)))
            .flatten();
        let about_it = remarks.clone().find(|remark| remark.message.starts_with(&format!("{subject} ")));
        if let Some(remark) = about_it.or_else(|| remarks.find(|remark| remark.message.starts_with("this loop"))) {
            let runner = is_in_launcher.then(|| sentence(ON_HOST));
            let (why, help) = (std::iter::once(sentence(&remark.message)).chain(runner).join(" "), remark.help.clone());
            return SequentialLoop { place, why, help, is_unexpected: true };
        }
        let form = if let HostAction::Compute(compute) = &site.directive.action { Some(compute.form) } else { None };
        let cause = match directive {
            _ if form == Some(Form::Serial) => "the region is `serial`",
            _ if is_in_launcher => ON_HOST,
            Some((_, Construct::Loop(schedule))) if schedule.is_sequential() => "its directive says so",
            Some(_) => "the threads go to the loops around it, and each runs all of this one",
            None if !matches!(stmt.kind, StmtKind::Loop(_)) => "its trip count is not known before it starts",
            None => "no directive shares it among threads",
        };
        let why = sentence(&format!("{subject} stays sequential: {cause}"));
        SequentialLoop { place, why, help: None, is_unexpected: false }
    }
}

fn loops_in(site: &Site) -> Vec<Met<'_>> {
    let mut met = Vec::new();
    meet(&site.body, None, &[], &mut met);
    met
}

fn meet<'a>(stmts: &'a [Stmt], directive: Option<(Span, &'a Construct)>, around: &[Span], met: &mut Vec<Met<'a>>) {
    for stmt in stmts {
        let mut around = around.to_vec();
        let inside = match &stmt.kind {
            StmtKind::Construct { construct, quote, .. } => (matches!(**construct, Construct::Loop(_))
                && !quote.text.is_empty())
            .then_some((quote.span, &**construct)),
            StmtKind::Block(_) => directive,
            StmtKind::Loop(_) | StmtKind::While { .. } | StmtKind::Each { .. } => {
                around.push(stmt.span);
                met.push(Met { stmt, directive, around: around.clone() });
                None
            }
            _ => None,
        };
        stmt.parts().1.into_iter().for_each(|body| meet(body, inside, &around, met));
    }
}
