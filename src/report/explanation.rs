//! What each region became, and why.

use askama::Template;

use crate::analysis::Sharing;
use crate::emit::sentence;
use crate::ir::{Mapping, Printer, Unit};
use crate::plan::Plan;
use crate::source::Sources;

#[derive(Template)]
#[template(path = "explanation.txt", escape = "none")]
struct Explanation {
    regions: Vec<Region>,
}

struct Region {
    location: String,
    directive: String,
    /// Each kernel's name and reasons.
    kernels: Vec<(String, Vec<String>)>,
    variables: Vec<(String, String)>,
}

pub fn explain(unit: &Unit, plan: &Plan, sources: &Sources) -> String {
    let printer = Printer::new(unit, sources);
    let planned = unit.sites.iter().zip(&plan.regions).filter_map(|(site, region)| Some((site, region.as_ref()?)));
    let regions = planned.map(|(site, region)| Region {
        location: sources.location(site.quote.span),
        directive: site.quote.text.clone(),
        kernels: region
            .kernels
            .iter()
            .map(|kernel| (kernel.name.clone(), kernel.reasons.iter().map(|reason| sentence(reason)).collect()))
            .collect(),
        variables: region
            .sharing
            .iter()
            .map(|(id, sharing)| (unit.variables[*id].host_name.clone(), describe(sharing, printer)))
            .collect(),
    });
    Explanation { regions: regions.collect() }.to_string()
}

fn describe(sharing: &Sharing, printer: Printer) -> String {
    match sharing {
        Sharing::Private => "private: set before it is read, and never copied".into(),
        Sharing::Value => "passed by value; a change stays on the device".into(),
        Sharing::Current => "only read, so passed by value: the device's if it is present, else the host's".into(),
        Sharing::Pointer { required: true } => "a pointer to data that must be present".into(),
        Sharing::Pointer { required: false } => "a pointer, given its target's device address".into(),
        Sharing::Bounded { mapping, first, last } => {
            format!("a pointer; elements {} to {} are {}", printer.expr(first), printer.expr(last), movement(*mapping))
        }
        Sharing::Mapped(mapping) | Sharing::Deduced { map_scalar: true, mapping } => movement(*mapping).into(),
        Sharing::Uploaded(_) => "firstprivate: copied in, and never back".into(),
        Sharing::OnDevice => "already a device address".into(),
        Sharing::Closure => "a closure: passed by value with its pointers translated, and never copied back".into(),
        Sharing::Deduced { mapping, .. } => {
            format!("by value if its type is a scalar, a pointer or a closure; otherwise {}", movement(*mapping))
        }
    }
}

fn movement(mapping: Mapping) -> &'static str {
    match mapping {
        Mapping { if_present: true, .. } => "on the device as its data clause says",
        Mapping { present: true, .. } => "on the device, where it must be present",
        Mapping { to: true, from: true, .. } => "copied in and out unless present",
        Mapping { to: true, .. } => "copied in unless present; nothing writes there, so nothing comes back",
        Mapping { from: true, .. } => "copied out unless present",
        _ => "allocated on the device unless present",
    }
}
