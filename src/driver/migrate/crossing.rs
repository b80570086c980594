//! Device routines that one source calls and another defines.

use std::collections::HashSet;
use std::path::Path;
use std::sync::OnceLock;

use bstr::ByteSlice;
use indexmap::IndexSet;
use itertools::Itertools;

use super::finding::in_file;
use super::outcome::Outcome;
use super::project::{Compilation, Link, Project};
use crate::analysis::{Crossing, Crossings};
use crate::driver::build::together::{Party, is_header, name_in_source, settle};
use crate::driver::detect::words;
use crate::driver::failure::Result;
use crate::ir::OtherFiles;
use crate::report::{Located, Rule, Severity};
use crate::source::Language;

/// What the other files ask of one.
#[derive(Default)]
pub struct Request {
    pub others: OtherFiles,
    pub as_cuda: bool,
    pub shares_headers: bool,
    /// The words of its text in lower case, read only if some call is unmet.
    words: OnceLock<HashSet<String>>,
}

/// It only notes what is asked of it, so that all can be translated again at once.
struct Member<'a> {
    at: usize,
    compilation: &'a Compilation,
    crossings: &'a Crossings,
    request: &'a Request,
    others: OtherFiles,
}

impl Party for Member<'_> {
    fn crossings(&self) -> &Crossings {
        self.crossings
    }

    fn others(&self) -> &OtherFiles {
        &self.others
    }

    fn may_define(&self, symbol: &str) -> bool {
        let read = || {
            let texts = self.compilation.reach.iter().filter(|path| !is_header(path));
            let text =
                texts.flat_map(|path| std::fs::read(path).unwrap_or_default()).collect_vec().to_ascii_lowercase();
            words(&text.to_str_lossy()).map(|word| word.trim_end_matches('_').to_owned()).collect()
        };
        // Only with overloads can a file both define a name and take it from elsewhere.
        let takes_it = || self.crossings.calls.iter().any(|call| call.symbol == symbol);
        self.request.words.get_or_init(read).contains(&name_in_source(symbol))
            && (self.compilation.input.language.holds_kernels() || !takes_it())
    }

    fn retranslate(&mut self, others: OtherFiles) -> Result {
        self.others = others;
        Ok(())
    }
}

/// Updates the requests, and gives the compilations whose requests changed.
pub fn ask(project: &Project, outcomes: &[Outcome], requests: &mut [Request]) -> Result<Vec<usize>> {
    let mut changed = IndexSet::new();
    for whole in wholes(project) {
        let member = |at: usize| {
            let (compilation, request) = (&project.compilations[at], &requests[at]);
            Member { at, compilation, crossings: &outcomes[at].crossings, request, others: request.others.clone() }
        };
        let mut members = whole.into_iter().filter(|&at| !outcomes[at].is_refused).map(member).collect_vec();
        settle(&mut members)?;
        for (at, others) in members.into_iter().map(|member| (member.at, member.others)).collect_vec() {
            if requests[at].others != others {
                requests[at].others = others;
                changed.insert(at);
            }
        }
    }
    Ok(changed.into_iter().collect())
}

/// The compilations of each target that no other links, with those of its libraries.
fn wholes(project: &Project) -> impl Iterator<Item = Vec<usize>> {
    let is_linked = |at: usize| project.targets.iter().any(|target| target.links.contains(&Link::Target(at)));
    (0..project.targets.len()).filter(move |&at| !is_linked(at)).map(|at| project.linked_into(at))
}

/// The linker would name only a symbol. C++ is left to it, since only a compiler knows which overloads are used.
pub fn unmet_calls(project: &Project, outcomes: &[Outcome]) -> Vec<Located> {
    let mut findings = Vec::new();
    for whole in wholes(project) {
        let members = || whole.iter().map(|&at| &outcomes[at]);
        if members().any(|member| member.is_refused || member.output.language == Language::Cuda) {
            continue;
        }
        let offered: HashSet<&String> =
            members().flat_map(|member| &member.crossings.offers).map(|offer| &offer.symbol).collect();
        let calls = members()
            .filter(|member| !member.output.language.holds_kernels())
            .flat_map(|member| &member.crossings.calls);
        findings.extend(calls.filter(|call| !offered.contains(&call.symbol)).filter_map(unmet));
    }
    findings
}

fn unmet(call: &Crossing) -> Option<Located> {
    let (path, line) = call.place.rsplit_once(':')?;
    let message =
        format!("device code calls `{}`, and no source here gives it device code", call.symbol.trim_end_matches('_'));
    let fix = "translate its source too, and mark it with `acc routine` or `omp declare target` to see what stops it";
    Some(in_file(Severity::Warning, Rule::Build, Path::new(path), line.parse().ok()?, message, fix))
}
