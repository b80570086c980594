//! The faults that can still be shown in a file where some directives could not be read.
//!
//! Such a directive may have moved data or waited, so host code is not followed. Around a region it can only have
//! listed a variable, and the rules here are more lenient with one that is not listed.

use super::{Checker, cache_window, races, unset_private};
use crate::analysis::{Facts, callees_in, summarise};
use crate::ir::{Site, Unit};
use crate::report::{Diagnostic, Rule};
use crate::source::{Sources, Span};

/// Empties the regions and routines that `errors` may have left incomplete.
pub fn faults(unit: &mut Unit, errors: &[&Diagnostic], sources: &Sources) -> Vec<Diagnostic> {
    let unread: Option<Vec<Span>> = errors.iter().map(|it| it.span.filter(|_| it.rule == Rule::Directive)).collect();
    let Some(unread) = unread else { return Vec::new() };
    unit.sites.iter_mut().filter(|site| !is_intact(site, &unread)).for_each(|site| site.body.clear());
    unit.routines.values_mut().for_each(|routine| routine.body = None);
    let checker = Checker { facts: Facts { unit, routines: &summarise(unit) }, sources, is_thorough: true };
    [unset_private::check(checker), cache_window::check(checker), races::check(checker).faults].concat()
}

/// An unread directive anywhere may have been meant for a routine that the region calls.
fn is_intact(site: &Site, unread: &[Span]) -> bool {
    let mut parts = [Some(site.quote.span), site.extent, site.end].into_iter().flatten();
    !parts.any(|part| unread.iter().any(|&error| part.contains(error))) && callees_in(&site.body).is_empty()
}
