//! `outside-cache`: a subscript leaves the window that a `cache` directive names for its array.

use std::cmp::Ordering;

use itertools::Itertools;

use super::Checker;
use super::sample::{Certainty, Event, Sampler};
use crate::analysis::Variables;
use crate::ir::{Construct, Reference, Stmt};
use crate::report::{Diagnostic, Rule};

pub fn check(checker: Checker) -> Vec<Diagnostic> {
    let mut faults = Vec::new();
    for body in checker.bodies() {
        let cached = cached_in(body);
        if !cached.is_empty() {
            let events = Sampler::new(checker.facts, body, cached, false).run(body);
            let misses = events.iter().filter_map(|event| miss(checker, event));
            faults.extend(misses.unique_by(|(window, _)| std::ptr::from_ref(*window)).map(|(_, fault)| fault));
        }
    }
    faults
}

fn cached_in(body: &[Stmt]) -> Variables {
    let mut cached = Variables::new();
    for stmt in body {
        stmt.walk(&mut |inner| {
            if let Some(Construct::Cache(windows)) = inner.construct() {
                cached.extend(windows.iter().filter_map(|window| window.variable()));
            }
        });
    }
    cached
}

/// The translation reads such an element from global memory, so this is a warning.
fn miss<'a>(checker: Checker, event: &Event<'a>) -> Option<(&'a Reference, Diagnostic)> {
    let windows = event.around.windows.iter().filter(|(window, _)| window.variable() == Some(event.root));
    let misses: Option<Vec<_>> = windows.map(|(window, ends)| Some((window, event.outside(ends)?.1))).collect();
    let (window, side) = misses?.pop().filter(|_| event.is_exact() && event.around.certainty < Certainty::Unknown)?;
    let (used, side) = (checker.quoted(event), if side == Ordering::Less { "below" } else { "above" });
    let message = format!("`{used}` reaches {side} the window `{}`", window.text);
    let fault = Diagnostic::warning(Rule::OutsideCache, event.span(), message);
    let help = "widen the window: other compilers may read the wrong element";
    Some((window, fault.with_label(window.span, "the window is named here").with_help(help)))
}
