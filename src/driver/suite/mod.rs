//! `pragmalift-test`: builds and runs folders of self-checking programs, which pass by exiting with 0.

mod program;
mod supervise;
mod trial;

use std::num::NonZero;
use std::path::PathBuf;

use clap::Parser;
use rayon::prelude::*;

use super::failure::{Failure, Result};
use super::machine::Toolkit;
use super::{commands, files};
use program::Program;
use trial::{Outcome, Verdict};

/// The first argument with which the runner starts itself as `pragmalift`, so that it needs no other binary.
const AS_PRAGMALIFT: &str = "--as-pragmalift";

/// Builds and runs self-checking programs, which pass by exiting with 0.
///
/// Each source file under a PATH is a program, and so is each folder that holds a source named `main`. A comment
/// `test-flags: FLAGS` gives a program compiler flags, and `test-gpu-only` skips it in the emulator. A program with a
/// compute directive fails if it launches no kernel, unless it says `test-no-launch`.
#[derive(Parser)]
#[command(name = "pragmalift-test", version)]
struct Settings {
    /// Programs, and folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Run on the GPU and not in the emulator
    #[arg(long)]
    gpu: bool,
    /// Only build with nvcc, with its warnings as errors; needs no GPU
    #[arg(long, conflicts_with_all = ["gpu", "wrapper"])]
    compile_only: bool,
    /// Take only programs whose path holds TEXT; may be repeated
    #[arg(long, short, value_name = "TEXT")]
    filter: Vec<String>,
    /// Programs at a time [default: one for each core]
    #[arg(long, short)]
    jobs: Option<NonZero<usize>>,
    /// Seconds allowed for each build and for each run
    #[arg(long, default_value_t = 120, value_name = "SECONDS")]
    timeout: u64,
    /// Run each program under this command, such as "compute-sanitizer --error-exitcode 1"
    #[arg(long, value_name = "COMMAND")]
    wrapper: Option<String>,
    /// Write a line for each program: verdict, path, kernels launched, first error line
    #[arg(long, value_name = "FILE")]
    results: Option<PathBuf>,
    /// Print all that a failing program and its build wrote
    #[arg(long, short)]
    verbose: bool,
    /// Compiler flags for every program
    #[arg(last = true)]
    flags: Vec<String>,
}

impl Settings {
    fn uses_nvcc(&self) -> bool {
        self.gpu || self.compile_only
    }
}

pub fn dispatch(arguments: Vec<String>) -> Result {
    if arguments.first().is_some_and(|first| first == AS_PRAGMALIFT) {
        return commands::dispatch(arguments.into_iter().skip(1).collect());
    }
    let settings = Settings::parse_from(std::iter::once("pragmalift-test".to_owned()).chain(arguments));
    if settings.uses_nvcc() {
        Toolkit::find()?;
    }
    let programs = select(&settings)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(settings.jobs.map_or(0, NonZero::get)).build();
    let pool = pool.map_err(|error| Failure::new(format!("cannot start threads: {error}")))?;
    let outcomes = pool.install(|| {
        programs.par_iter().with_max_len(1).map(|program| try_and_tell(program, &settings)).collect::<Result<Vec<_>>>()
    })?;
    if let Some(path) = &settings.results {
        let line = |(program, outcome): (&Program, &Outcome)| {
            format!(
                "{}\t{}\t{}\t{}\n",
                outcome.verdict.name(),
                program.path.display(),
                outcome.launches,
                outcome.reason
            )
        };
        files::write_whole(path, programs.iter().zip(&outcomes).map(line).collect::<String>().as_bytes())?;
    }
    summarise(&outcomes)
}

fn select(settings: &Settings) -> Result<Vec<Program>> {
    let mut programs = Vec::new();
    for path in &settings.paths {
        programs.extend(Program::all_under(path)?);
    }
    let is_wanted =
        |program: &Program| settings.filter.iter().any(|text| program.path.to_string_lossy().contains(text));
    programs.retain(|program| settings.filter.is_empty() || is_wanted(program));
    if programs.is_empty() { Err(Failure::new("no program was found")) } else { Ok(programs) }
}

fn try_and_tell(program: &Program, settings: &Settings) -> Result<Outcome> {
    let outcome = trial::try_program(program, settings)?;
    let separator = if outcome.reason.is_empty() { "" } else { ": " };
    let log = if settings.verbose && outcome.verdict.is_failure() { outcome.log.as_str() } else { "" };
    files::print(&format!(
        "{:10}{}{separator}{}\n{log}",
        outcome.verdict.name(),
        program.path.display(),
        outcome.reason
    ))?;
    Ok(outcome)
}

fn summarise(outcomes: &[Outcome]) -> Result {
    let count = |wanted: fn(Verdict) -> bool| outcomes.iter().filter(|outcome| wanted(outcome.verdict)).count();
    let (passed, failed) = (count(|verdict| verdict == Verdict::Passed), count(Verdict::is_failure));
    let skipped = outcomes.len() - passed - failed;
    let note = if skipped == 0 { String::new() } else { format!("{skipped} skipped\n") };
    files::print(&format!("{note}{passed} passed, {failed} failed\n"))?;
    if failed == 0 { Ok(()) } else { Err(Failure::Reported) }
}
