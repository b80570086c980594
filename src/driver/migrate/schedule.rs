//! Translating every source, as many at once as their modules allow.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;
use rayon::prelude::*;
use tempfile::TempDir;

use super::crossing::{self, Request};
use super::finding::{completed, general};
use super::headers::{Headers, Need};
use super::outcome::{Outcome, Output};
use super::paths::text;
use super::project::{Compilation, Project};
use super::recipe::Recipe;
use super::regions::Region;
use crate::driver::build::{Build, Translated};
use crate::driver::failure::{Failure, Result};
use crate::driver::files;
use crate::driver::machine::Tools;
use crate::ir::OtherFiles;
use crate::report::{Rule, Severity};
use crate::source::{Detail, Language};

/// Each round follows a chain of unmarked routines one file further.
const MOST_ROUNDS: usize = 250;

struct Translator<'a> {
    project: &'a Project,
    /// Holds Fortran modules and their summaries.
    modules: TempDir,
    progress: ProgressBar,
}

/// Gives an outcome for each compilation.
pub fn translate(project: &Project) -> Result<(Vec<Outcome>, Headers)> {
    let style = ProgressStyle::with_template("Translating [{bar:30}] {pos}/{len} {wide_msg}");
    let style = style.map_err(|error| Failure::new(error.to_string()))?.progress_chars("=> ");
    let progress = ProgressBar::new(project.compilations.len() as u64).with_style(style);
    let progress = progress.with_finish(ProgressFinish::AndClear);
    let translator = Translator { project, modules: files::temporary_folder()?, progress };
    let mut outcomes = translator.in_module_order()?;
    let mut requests = outcomes.iter().map(|_| Request::default()).collect_vec();
    for _ in 0..MOST_ROUNDS {
        let mut changed = crossing::ask(project, &outcomes, &mut requests)?;
        if changed.is_empty() {
            changed = disputing(&outcomes).into_iter().filter(|&at| !requests[at].shares_headers).collect();
            changed.iter().for_each(|&at| requests[at].shares_headers = true);
        }
        if changed.is_empty() {
            let (headers, to_cuda) = share_headers(project, &mut outcomes);
            if to_cuda.is_empty() {
                return Ok((outcomes, headers));
            }
            to_cuda.iter().for_each(|&at| requests[at].as_cuda = true);
            changed = to_cuda;
        }
        translator.again(&changed, &requests, &mut outcomes)?;
    }
    let message = "programs that share a source define a routine that it calls with different levels of parallelism";
    Err(Failure::with_help(message, "translate those programs one at a time"))
}

/// The C++ sources that edit a header on which some disagree, perhaps only because each planned it for its own closures.
fn disputing(outcomes: &[Outcome]) -> Vec<usize> {
    let edited = |at: usize| outcomes[at].output.headers.iter().filter(|it| !it.edits.is_empty()).map(|it| &it.path);
    let sources = (0..outcomes.len()).filter(|&at| outcomes[at].output.language.holds_kernels());
    let mut headers = Headers::default();
    let clashing = sources.clone().filter(|&at| headers.add(&outcomes[at].output).is_err());
    let disputed = clashing.flat_map(edited).unique().collect_vec();
    sources.filter(|&at| edited(at).any(|path| disputed.contains(&path))).collect()
}

/// Also gives the plain C++ sources whose headers others have made CUDA.
fn share_headers(project: &Project, outcomes: &mut [Outcome]) -> (Headers, Vec<usize>) {
    let mut headers = Headers::default();
    for (outcome, compilation) in outcomes.iter_mut().zip(&project.compilations) {
        headers.add(&outcome.output).unwrap_or_else(|clash| outcome.refuse(compilation, *clash));
    }
    let mut to_cuda = Vec::new();
    for (at, outcome) in outcomes.iter_mut().enumerate().filter(|(_, outcome)| !outcome.is_refused) {
        match headers.need_of(&outcome.output) {
            Ok(Need::Nothing) => {}
            Ok(Need::PlainMarks) => outcome.recipe.define_marks_away(),
            Ok(Need::Cuda) => to_cuda.push(at),
            Err(clash) => outcome.refuse(&project.compilations[at], *clash),
        }
    }
    (headers, to_cuda)
}

/// The compilations that wait for each other's modules.
struct Queue {
    users: Vec<Vec<usize>>,
    awaited: Vec<AtomicUsize>,
    outcomes: Vec<OnceLock<Result<Outcome>>>,
}

impl Translator<'_> {
    fn in_module_order(&self) -> Result<Vec<Outcome>> {
        let providers = &self.project.providers.direct;
        let mut queue = Queue {
            users: vec![Vec::new(); providers.len()],
            awaited: providers.iter().map(|own| own.len().into()).collect(),
            outcomes: providers.iter().map(|_| OnceLock::new()).collect(),
        };
        for (user, own) in providers.iter().enumerate() {
            own.iter().for_each(|&provider| queue.users[provider].push(user));
        }
        rayon::scope_fifo(|scope| {
            providers.iter().positions(Vec::is_empty).for_each(|at| self.start(scope, &queue, at))
        });
        queue.outcomes.into_iter().filter_map(OnceLock::into_inner).collect()
    }

    fn start<'s>(&'s self, scope: &rayon::ScopeFifo<'s>, queue: &'s Queue, at: usize) {
        scope.spawn_fifo(move |scope| {
            queue.outcomes[at].get_or_init(|| self.translate(at, &Request::default()));
            let ready = queue.users[at].iter().filter(|&&user| queue.awaited[user].fetch_sub(1, Ordering::AcqRel) == 1);
            ready.for_each(|&user| self.start(scope, queue, user));
        });
    }

    /// Every module is there by now, so the order is free.
    fn again(&self, chosen: &[usize], requests: &[Request], outcomes: &mut [Outcome]) -> Result {
        self.progress.inc_length(chosen.len() as u64);
        let fresh: Vec<_> = chosen.par_iter().map(|&at| self.translate(at, &requests[at])).collect::<Result<_>>()?;
        chosen.iter().zip(fresh).for_each(|(&at, outcome)| outcomes[at] = outcome);
        Ok(())
    }

    fn translate(&self, at: usize, request: &Request) -> Result<Outcome> {
        let compilation = &self.project.compilations[at];
        self.progress.set_message(text(&compilation.input.path));
        let mut build = Build::new(compilation.flags.clone(), compilation.models(), Tools::Usual)?;
        (build.makes_program, build.detail, build.gathered) = (false, Detail::Regions, Some(Default::default()));
        let input = self.project.set_up(at, &mut build, self.modules.path())?;
        build.compiles_as_cuda = request.as_cuda;
        let attempt = || -> Result<Translated> {
            let others = OtherFiles { shares_headers: request.shares_headers, ..request.others.clone() };
            let mut translated = build.translate_for(&input, others)?;
            // Hand-written CUDA may share `__device__` variables too.
            translated.translation.links_device_code |=
                input.language == Language::Cuda && self.project.compilations.len() > 1;
            // The translation of a file that the host compiler rejects is still worth having.
            if !self.project.is_large {
                build.check_host_code(&translated).ok();
            }
            Ok(translated)
        };
        let translated = catch_unwind(AssertUnwindSafe(attempt)).unwrap_or_else(|_| {
            Err(Failure::with_help("internal error", "please report it, and leave the file out with --exclude"))
        });
        let mut findings = build.gathered.take().unwrap_or_default().into_inner();
        if let Err(Failure::Problem { message, help }) = &translated {
            let fix = help.as_deref().unwrap_or("correct it, and translate again");
            findings.push(general(Severity::Error, Rule::Input, message.clone(), fix));
        }
        let findings = findings.into_iter().map(|found| completed(found, &input.path)).collect();
        self.progress.inc(1);
        Ok(Outcome { findings, ..outcome(&build, compilation, translated.ok().as_ref()) })
    }
}

fn outcome(build: &Build, compilation: &Compilation, translated: Option<&Translated>) -> Outcome {
    let explained = translated.iter().flat_map(|translated| &translated.translation.explanation.regions);
    Outcome {
        output: translated.map_or_else(|| Output::untranslated(compilation), |done| Output::new(done, build.models)),
        is_refused: translated.is_none(),
        findings: Vec::new(),
        regions: explained.flat_map(Region::translated).collect(),
        crossings: translated.map(|done| done.translation.crossings.clone()).unwrap_or_default(),
        recipe: Recipe::new(build, &compilation.input, translated),
    }
}
