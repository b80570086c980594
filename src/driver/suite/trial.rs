//! Building and running one program, and judging how it went.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use itertools::Itertools;

use super::program::Program;
use super::supervise::{Ending, supervise};
use super::{AS_PRAGMALIFT, Settings};
use crate::driver::failure::{Failure, IoContext, Result};
use crate::driver::files;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Skipped,
    /// The translator gave a diagnostic.
    Refused,
    NotBuilt,
    Failed,
    TimedOut,
    NoLaunch,
}

impl Verdict {
    pub fn name(self) -> &'static str {
        match self {
            Self::Passed => "ok",
            Self::Skipped => "skipped",
            Self::Refused => "REFUSED",
            Self::NotBuilt => "BUILD",
            Self::Failed => "FAILED",
            Self::TimedOut => "TIMEOUT",
            Self::NoLaunch => "NO-LAUNCH",
        }
    }

    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Passed | Self::Skipped)
    }
}

pub struct Outcome {
    pub verdict: Verdict,
    /// One line, empty for a pass.
    pub reason: String,
    pub launches: usize,
    pub log: String,
}

impl Outcome {
    fn new(verdict: Verdict, reason: impl Into<String>, log: String) -> Self {
        Self { verdict, reason: reason.into().replace('\t', " "), launches: 0, log }
    }
}

pub fn try_program(program: &Program, settings: &Settings) -> Result<Outcome> {
    if program.gpu_only && !settings.uses_nvcc() {
        return Ok(Outcome::new(Verdict::Skipped, "needs a GPU", String::new()));
    }
    let folder = files::temporary_folder()?;
    let (folder, limit) = (folder.path(), Duration::from_secs(settings.timeout));
    let executable = folder.join("program");
    let build = supervise(build_command(program, settings, &executable)?.env("TMPDIR", folder), limit, folder)?;
    match build.status {
        None => return Ok(Outcome::new(Verdict::TimedOut, "the build ran out of time", build.stderr)),
        Some(status) if !status.success() => {
            let verdict = if build.stderr.contains("error[") { Verdict::Refused } else { Verdict::NotBuilt };
            return Ok(Outcome::new(verdict, first_error(&build.stderr).unwrap_or(status.to_string()), build.stderr));
        }
        Some(_) if settings.compile_only => return Ok(Outcome::new(Verdict::Passed, "", build.stderr)),
        Some(_) => {}
    }
    let mut command = run_command(settings, &executable)?;
    Ok(judge_run(program, supervise(command.current_dir(folder).env("PRAGMALIFT_NOTIFY", "1"), limit, folder)?))
}

fn build_command(program: &Program, settings: &Settings, executable: &Path) -> Result<Command> {
    let mut command = Command::new(std::env::current_exe().or_cannot("find", Path::new("pragmalift-test"))?);
    command.args([AS_PRAGMALIFT, "run", if settings.uses_nvcc() { "--gpu" } else { "--emulate" }]);
    command.arg("--save").arg(executable).arg(&program.path).args(&settings.flags).args(&program.flags);
    command.args((!settings.uses_nvcc()).then_some("-gpu=memcheck"));
    command.args(settings.compile_only.then_some("-Werror=all-warnings"));
    Ok(command)
}

fn run_command(settings: &Settings, executable: &Path) -> Result<Command> {
    let wrapper = shlex::split(settings.wrapper.as_deref().unwrap_or_default());
    let wrapper = wrapper.ok_or_else(|| Failure::new("--wrapper has an unclosed quote"))?;
    let Some((wrapper, arguments)) = wrapper.split_first() else { return Ok(Command::new(executable)) };
    let mut command = Command::new(which::which(wrapper).map_err(|_| Failure::new(format!("cannot find {wrapper}")))?);
    command.args(arguments).arg(executable);
    Ok(command)
}

fn judge_run(program: &Program, run: Ending) -> Outcome {
    let (launches, messages): (Vec<&str>, Vec<&str>) = run.stderr.lines().partition(|line| line.starts_with("launch "));
    let log: String = messages.into_iter().chain(run.stdout.lines()).map(|line| format!("{line}\n")).collect();
    let (verdict, reason) = match run.status {
        None => (Verdict::TimedOut, "the run ran out of time".to_owned()),
        Some(status) if !status.success() => {
            let message =
                first_error(&log).or_else(|| log.lines().find(|line| !line.trim().is_empty()).map(str::to_owned));
            (Verdict::Failed, std::iter::once(status.to_string()).chain(message).join(": "))
        }
        Some(_) if program.must_launch && launches.is_empty() => {
            (Verdict::NoLaunch, "no kernel was launched".to_owned())
        }
        Some(_) => (Verdict::Passed, String::new()),
    };
    Outcome { launches: launches.len(), ..Outcome::new(verdict, reason, log) }
}

/// The first line that reports an error, with its place where that is on a line of its own.
fn first_error(log: &str) -> Option<String> {
    const SIGNS: [&str; 7] =
        ["error:", "error[", "error #", "error :", "undefined reference", "multiple definition", "panicked at"];
    let lines: Vec<&str> = log.lines().map(str::trim).collect();
    let index = lines.iter().position(|line| SIGNS.iter().any(|sign| line.to_lowercase().contains(sign)))?;
    let ours = lines.get(index + 1).and_then(|line| line.strip_prefix("--> "));
    let gfortrans = || {
        lines[..index].iter().rev().find_map(|line| line.strip_suffix(':')).filter(|_| lines[index].contains("Error: "))
    };
    Some(ours.or_else(gfortrans).into_iter().chain([lines[index]]).join(": "))
}

#[cfg(test)]
mod tests {
    use super::first_error;

    #[test]
    fn finds_the_first_error_and_its_place() {
        let ours = "remark[x]: y\n --> a.c:1:1\nerror[syntax]: bad\n --> a.c:2:3\n";
        assert_eq!(first_error(ours).unwrap(), "a.c:2:3: error[syntax]: bad");
        assert_eq!(first_error("a.f90:3:1:\n\n 3 | x\nError: bad\n").unwrap(), "a.f90:3:1: Error: bad");
        assert_eq!(first_error("a.c: In function 'f':\na.c:4:1: error: bad\n").unwrap(), "a.c:4:1: error: bad");
    }
}
