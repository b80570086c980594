//! The host compilers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::SystemTime;

use crate::driver::failure::{Failure, Result};
use crate::source::Language;

#[derive(Clone, Copy, Debug)]
pub enum Tools {
    /// For the subcommands, which also take `CC`, `CXX` and `FC`.
    Usual,
    /// For the drop-in compilers, where `CC` names them, or an MPI wrapper that would call them again.
    BehindDropIn,
}

#[derive(Clone, Debug)]
pub struct Compiler {
    pub program: PathBuf,
    /// The rest of a setting such as `ccache gcc`.
    pub arguments: Vec<String>,
}

impl Compiler {
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.arguments);
        command
    }

    /// Changes when the compiler is replaced, and costs no process to find.
    pub fn identity(&self) -> (&Path, &[String], Option<SystemTime>) {
        (&self.program, &self.arguments, self.program.metadata().and_then(|metadata| metadata.modified()).ok())
    }
}

impl Tools {
    pub fn compiler(self, language: Language) -> Result<Compiler> {
        let (title, variable, names) = match language {
            Language::C => ("C", "CC", &["gcc", "cc", "clang"][..]),
            Language::Cxx | Language::Cuda => ("C++", "CXX", &["g++", "c++", "clang++"][..]),
            Language::Fortran => ("Fortran", "FC", &["gfortran"][..]),
        };
        let own_variable = format!("PRAGMALIFT_{variable}");
        let usual_variable = matches!(self, Self::Usual).then_some(variable);
        let mut variables = std::iter::once(own_variable.as_str()).chain(usual_variable);
        if let Some((variable, setting)) = variables.find_map(|variable| Some((variable, setting(variable)?))) {
            return from_setting(&setting).ok_or_else(|| {
                let message = format!("cannot find the {title} compiler `{setting}`, which {variable} names");
                Failure::with_help(message, format!("correct or unset {variable}"))
            });
        }
        names.iter().find_map(|name| from_setting(name)).ok_or_else(|| {
            let help = format!("install {0} (apt install {0}), or name a compiler in {own_variable}", names[0]);
            Failure::with_help(format!("cannot find a {title} compiler"), help)
        })
    }
}

fn setting(variable: &str) -> Option<String> {
    let is_ours =
        |value: &str| ["pragmalift-cc", "pragmalift-cxx", "pragmalift-fc"].iter().any(|own| value.contains(own));
    std::env::var(variable).ok().filter(|value| !value.trim().is_empty() && !is_ours(value))
}

fn from_setting(setting: &str) -> Option<Compiler> {
    if let Ok(program) = which::which(setting) {
        return Some(Compiler { program, arguments: Vec::new() });
    }
    let words = shlex::split(setting)?;
    let (program, arguments) = words.split_first()?;
    Some(Compiler { program: which::which(program).ok()?, arguments: arguments.to_vec() })
}
