//! Why a command stops, and how its process ends.

use std::path::Path;
use std::process::ExitCode;

use rustix::process::{Resource, getrlimit};
use std::{fmt, io};

use super::files::tell;

pub type Result<T = ()> = std::result::Result<T, Failure>;

/// Deeply nested source needs more than the default stack; pages that go unused cost nothing.
pub const STACK_BYTES: usize = 256 << 20;

/// One for each processor, as far as a cap on address space leaves room for their stacks.
pub fn usual_threads() -> usize {
    let room = getrlimit(Resource::As).current.map_or(usize::MAX, |bytes| bytes as usize / (4 * STACK_BYTES));
    std::thread::available_parallelism().map_or(1, usize::from).min(room).max(1)
}

#[derive(Debug, PartialEq, Eq)]
pub enum Failure {
    /// A diagnostic or another program has already told the user.
    Reported,
    Problem {
        message: String,
        help: Option<String>,
    },
}

impl Failure {
    pub fn new(message: impl Into<String>) -> Self {
        Self::Problem { message: message.into(), help: None }
    }

    pub fn with_help(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::Problem { message: message.into(), help: Some(help.into()) }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Reported => "see above",
            Self::Problem { message, .. } => message,
        })
    }
}

pub trait IoContext<T> {
    /// Words the error as "cannot `verb` `path`".
    fn or_cannot(self, verb: &str, path: &Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn or_cannot(self, verb: &str, path: &Path) -> Result<T> {
        self.map_err(|error| Failure::new(format!("cannot {verb} {}: {error}", path.display())))
    }
}

/// Runs a program's work and reports its failure.
pub fn conclude(work: impl FnOnce() -> Result + Send + 'static) -> ExitCode {
    let outcome = match std::thread::Builder::new().stack_size(STACK_BYTES).spawn(work) {
        Ok(thread) => thread.join().unwrap_or_else(|_| Err(Failure::new("internal error; please report it"))),
        Err(error) => Err(Failure::new(format!("cannot start a thread: {error}"))),
    };
    if let Err(Failure::Problem { message, help }) = &outcome {
        tell(&format!("pragmalift: error: {message}\n"));
        if let Some(help) = help {
            tell(&format!("  help: {help}\n"));
        }
    }
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
