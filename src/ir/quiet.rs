//! What the host code between directives cannot notice. A directive is named by its span.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::VariableId;

use crate::source::{Span, SpanMap};

#[derive(Debug, Default)]
pub struct Quiet {
    /// By their spans.
    pub runs: SpanMap<QuietRun>,
    /// The compute constructs that a run may launch among many others.
    pub batched: HashSet<Span>,
    /// Compute constructs in one list of statements, with only comments between them: each, and the one before it.
    pub neighbours: BTreeMap<Span, Span>,
    /// The data constructs in which the host calls nothing and touches no array.
    pub sealed: HashSet<Span>,
    /// A compute construct's reduced scalars that nothing else reads before its run ends.
    pub unread: HashMap<(Span, VariableId), Start>,
}

impl Quiet {
    /// Whether a run starts or ends strictly inside the text.
    pub fn has_edge_in(&self, text: Span) -> bool {
        let is_inside = |at: usize| text.start < at && at < text.end;
        let last = self.runs.range(..text.after()).next_back();
        last.is_some_and(|(run, _)| run.file == text.file && (is_inside(run.start) || is_inside(run.end)))
    }

    /// For runs that have become one region. Nothing is then left to deliver their unread results.
    pub fn forget_runs_in(&mut self, region: Span) {
        for (_, run) in self.runs.extract_if(region.before()..region.after(), |run, _| region.contains(*run)) {
            self.unread.retain(|(site, _), _| !run.span.contains(*site));
        }
    }
}

/// Where a reduction takes its first value from when it runs again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    /// Its own last result.
    Carried,
    /// An assignment just before it.
    Reset,
}

/// Host statements that launch several regions and hold nothing by which the host could tell that a kernel is running.
#[derive(Clone, Copy, Debug)]
pub struct QuietRun {
    /// Whole statements, which control enters only at the first and leaves only after the last.
    pub span: Span,
    /// In Fortran, the [`super::Function::imports`] of its procedure.
    pub imports: Span,
}

impl QuietRun {
    pub const REASON: &str = "the host cannot tell when these kernels run, so it does not wait for each";
}
