//! Edits that turn the directives in host code into calls to the runtime.

mod c;
mod conditional;
mod fortran;
mod lines;
mod position;
mod renaming;
mod startup;
mod unused;

use std::collections::{BTreeMap, HashSet};

use self::conditional::Conditional;
use self::lines::Lines;
use self::position::{Preprocessing, Text};
use crate::ir::{HostAction, Site, Unit};
use crate::plan::host::{self, HostPlan};
use crate::plan::{LauncherCall, Preserved};
use crate::report::Diagnostic;
use crate::source::{Edit, FileId, Language, Options, Sources, Span};

#[derive(Debug, Default)]
pub struct HostEdits {
    /// They go before any other insertion at the same place.
    pub edits: Vec<Edit>,
    /// Goes at the end of the `.kernels.cu`.
    pub kernels_text: String,
}

/// A directive with all that is known about it.
struct Planned<'a> {
    site: &'a Site,
    plan: HostPlan,
    launcher: Option<&'a LauncherCall>,
    /// Where the directive is under an `#if` and its statements are not.
    conditional: Option<Conditional>,
}

/// The code that stands before and after a directive's statements.
#[derive(Default)]
struct Wrapping {
    opening: Lines,
    closing: Lines,
}

#[derive(Clone, Copy)]
struct Context<'a> {
    unit: &'a Unit,
    options: &'a Options,
    sources: &'a Sources,
}

impl Context<'_> {
    fn text(&self, span: Span) -> Text<'_> {
        Text::new(self.sources, span.file)
    }
}

/// `calls` has an entry for each of the unit's sites.
pub fn edits(
    unit: &Unit,
    calls: &[Option<LauncherCall>],
    options: &Options,
    sources: &Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> HostEdits {
    let context = Context { unit, options, sources };
    let (calls, aliases) = c::with_aliases(context, calls);
    let mut planned = Vec::new();
    let mut comments: Vec<_> = unit.consumed.iter().collect();
    for (site, launcher) in unit.sites.iter().zip(&calls) {
        if startup::takes(site) {
            comments.push(&site.quote);
            continue;
        }
        match Planned::new(context, site, launcher.as_ref()).and_then(|outer| outer.with_inner(context)) {
            Ok(all) => planned.extend(all),
            Err(error) => diagnostics.push(error),
        }
    }
    let replaced: HashSet<_> = planned.iter().map(|directive| directive.site.quote.span).collect();
    comments.retain(|quote| !replaced.contains(&quote.span));
    let startup = startup::text(context, diagnostics);
    let mut host = if unit.language == Language::Fortran {
        HostEdits { edits: fortran::edits(context, &planned, &comments, diagnostics), kernels_text: startup }
    } else {
        HostEdits { edits: c::edits(context, &planned, &comments, &startup), kernels_text: String::new() }
    };
    host.edits.extend(aliases);
    for directive in &planned {
        host.edits.extend(directive.conditional.as_ref().and_then(Conditional::edit));
        match renaming::edits(context, directive) {
            Ok(edits) => host.edits.extend(edits),
            Err(error) => diagnostics.push(error),
        }
    }
    host.edits.extend(unused::edits(context, &host.edits));
    host
}

/// Where a C or C++ file's `#include` of our header goes.
pub fn top(sources: &Sources, file: FileId) -> Span {
    c::layout::top(Text::new(sources, file))
}

impl<'a> Planned<'a> {
    fn new(context: Context<'a>, site: &'a Site, launcher: Option<&'a LauncherCall>) -> Result<Self, Diagnostic> {
        let (Context { unit, options, sources }, span) = (context, site.quote.span);
        let end = site.end.or(site.extent).filter(|end| end.file == span.file).unwrap_or(span).end;
        let Preprocessing { leaves_branch, enters_branch, defines } = context.text(span).preprocessing(span.end..end);
        let alternative = conditional::alternative(context, site).filter(|_| launcher.is_some());
        let keeps_statements =
            options.keep_host_path || alternative.is_none() && (leaves_branch || enters_branch || defines);
        let plan = host::plan(unit, site, launcher, keeps_statements, sources)?;
        let marker = || Conditional::Marked(format!("PL_OPENED_{}", sources.line(span)));
        let conditional = alternative.filter(|_| plan.host_path.is_none());
        let conditional = conditional.or((leaves_branch && site.end.is_none()).then(marker));
        Ok(Planned { site, plan, launcher, conditional })
    }

    /// This directive, and after it those in its host path that need calls of their own.
    fn with_inner(self, context: Context<'a>) -> Result<Vec<Self>, Diagnostic> {
        let preserved = self.launcher.filter(|_| self.plan.host_path.is_some()).map_or(&[][..], |it| &it.preserved);
        let mut inner = BTreeMap::new();
        for preserved in preserved {
            let Preserved::Inside(span, parts) = preserved else { continue };
            let Some(site) = context.unit.inner_sites.get(span) else { continue };
            let planned = inner.entry(span).or_insert(Planned::new(context, site, None)?);
            planned.plan.opening.extend(host::private_scope(context.unit, site, parts)?);
        }
        Ok(std::iter::once(self).chain(inner.into_values()).collect())
    }

    fn is_declaration(&self) -> bool {
        matches!(self.site.directive.action, HostAction::Declare)
    }

    fn guarded(&self, wrapping: Wrapping) -> Wrapping {
        match &self.conditional {
            Some(conditional) => conditional.guard(wrapping),
            None => wrapping,
        }
    }

    /// The statements that the launch replaces outright.
    fn replaced(&self) -> Option<Span> {
        self.site
            .extent
            .filter(|_| self.launcher.is_some() && self.plan.host_path.is_none() && self.conditional.is_none())
    }
}
