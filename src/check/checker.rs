//! What every rule is given, and how it names things for the user.

use itertools::Itertools;

use super::sample::Event;
use crate::analysis::{Environment, Facts, results_of};
use crate::ir::{Compute, Form, HostAction, ImplicitRule, Site, Stmt, Storage, VariableId};
use crate::source::{Language, Sources, Span};

/// Longer text is not quoted in a message.
const LONGEST_QUOTE: usize = 60;

#[derive(Clone, Copy)]
pub struct Checker<'a> {
    pub facts: Facts<'a>,
    pub sources: &'a Sources,
    /// Off in an ordinary compile, which leaves out what takes long.
    pub is_thorough: bool,
}

impl<'a> Checker<'a> {
    pub fn is_fortran(self) -> bool {
        self.facts.unit.language == Language::Fortran
    }

    pub fn regions(self) -> impl Iterator<Item = (&'a Site, &'a Compute)> {
        self.facts.unit.sites.iter().filter_map(|site| match &site.directive.action {
            HostAction::Compute(compute) => Some((site, &**compute)),
            _ => None,
        })
    }

    /// The bodies of all regions and routines.
    pub fn bodies(self) -> impl Iterator<Item = &'a [Stmt]> {
        let routines = self.facts.unit.routines.values().filter_map(|routine| routine.body.as_deref());
        self.regions().map(|(site, _)| &site.body[..]).chain(routines)
    }

    /// The clauses that bear on a compute construct.
    pub fn environment(self, site: &'a Site) -> Option<Environment<'a>> {
        let HostAction::Compute(compute) = &site.directive.action else { return None };
        let around = std::iter::successors(Some(site), |inner| self.facts.unit.sites.get(inner.parent?));
        let clauses = around.flat_map(|each| &each.directive.data).collect();
        let results = results_of(compute, &site.quote, &site.body);
        Some(Environment { compute, clauses, own_clauses: site.directive.data.len(), results })
    }

    /// Whether the site is a region for which a data clause in sight, or a `declare`, names the variable.
    pub fn is_listed(self, site: &'a Site, id: VariableId) -> bool {
        self.environment(site).is_some_and(|around| around.names(id, &self.facts.unit.variables[id]))
    }

    /// Whether the variable would be firstprivate in a region with no clause, if it is a scalar.
    pub fn takes_by_value(self, around: &Environment, id: VariableId) -> bool {
        let (compute, variable) = (around.compute, &self.facts.unit.variables[id]);
        let is_member = variable.storage == Storage::Member;
        let rule = if variable.is_target { compute.implicit.target } else { compute.implicit.scalar };
        let is_rule = rule == ImplicitRule::Firstprivate;
        is_rule && compute.form != Form::Kernels && !is_member && !around.names(id, variable)
    }

    pub fn name(self, variable: VariableId) -> &'a str {
        &self.facts.unit.variables[variable].host_name
    }

    /// `grid.u`, or `grid%u`.
    pub fn member_name(self, variable: &str, members: &[impl AsRef<str>]) -> String {
        let names = std::iter::once(variable).chain(members.iter().map(AsRef::as_ref));
        names.into_iter().join(if self.is_fortran() { "%" } else { "." })
    }

    /// The user's text, on one line.
    pub fn text(self, span: Span) -> String {
        self.sources.text(span).split_whitespace().join(" ")
    }

    /// The place of an event as the user wrote it, or else its variable.
    pub fn quoted(self, event: &Event) -> String {
        let (name, span) = (self.name(event.root), event.access.place.map(|place| place.span).unwrap_or_default());
        let text = self.text(span);
        let is_fit =
            !event.is_indirect() && text.len() <= LONGEST_QUOTE && text.to_lowercase().contains(&name.to_lowercase());
        if is_fit { text } else { name.to_owned() }
    }

    /// One of two wordings, for the model of the directive at `span`.
    pub fn by_model<T>(self, span: Span, openacc: T, openmp: T) -> T {
        if self.is_openmp(span) == Some(true) { openmp } else { openacc }
    }

    /// `None` where no directive stands at `span`.
    pub fn is_openmp(self, span: Span) -> Option<bool> {
        let words = self.facts.unit.sites.iter().find(|site| site.quote.span == span)?.quote.text.to_lowercase();
        Some(words.contains("omp") && words.contains("target"))
    }
}
