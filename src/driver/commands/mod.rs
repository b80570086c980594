//! The subcommands of `pragmalift`.

mod check;
mod completions;
mod doctor;
mod explain;
mod reading;
mod run;

use clap::{CommandFactory, Parser, Subcommand};

use super::build::Build;
use super::detect::models_used;
use super::failure::{Failure, IoContext, Result};
use super::flags::{Flags, Goal, LONG_FLAGS, Operand};
use super::input::Input;
use super::machine::Tools;
use super::migrate::{self, Selection};
use crate::source::Models;
use reading::Reading;

const ABOUT_FLAGS: &str = "Compiler flags (-D, -I, -O, -std=, -l, -gpu= and so on) may stand anywhere among the files.\n\
    Without -fopenacc or -fopenmp, the models that the files use are enabled.";

const FIRST_STEPS: &str = "Examples:
  pragmalift run heat.f90                        Run it; no GPU is needed
  pragmalift explain heat.f90 --html heat.html   See the source beside its CUDA
  pragmalift translate project -o project-cuda   Turn a whole tree into CUDA
  make CC=pragmalift-cc CXX=pragmalift-cxx FC=pragmalift-fc
                                                 Keep the directives, and build with the drop-in compilers";

/// Rewrites OpenACC and OpenMP-target code in C, C++ and Fortran into readable CUDA C++.
#[derive(Parser)]
#[command(name = "pragmalift", version, after_help = FIRST_STEPS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Build a program and run it, on the GPU if there is one and otherwise in the emulator
    #[command(after_help = ABOUT_FLAGS)]
    #[command(override_usage = "pragmalift run [OPTIONS] FILE... [COMPILER FLAGS] [-- PROGRAM ARGUMENTS]")]
    Run(run::Arguments),
    /// Migrate files or a whole tree: write the CUDA, the edited sources, the runtime and a CMake build
    #[command(after_help = ABOUT_FLAGS)]
    #[command(override_usage = "pragmalift translate [OPTIONS] PATH... -o DIR [COMPILER FLAGS]")]
    Translate(migrate::Arguments),
    /// Say how each directive's loops, variables and copies map to the GPU, and why
    #[command(after_help = ABOUT_FLAGS, override_usage = "pragmalift explain [OPTIONS] PATH... [COMPILER FLAGS]")]
    Explain(explain::Arguments),
    /// Find races, stale data and what cannot be translated, and exit with 1 on an error
    #[command(after_help = ABOUT_FLAGS, override_usage = "pragmalift check [OPTIONS] PATH... [COMPILER FLAGS]")]
    Check {
        /// Text goes to standard error, and the others to standard output
        #[arg(long, value_enum, default_value_t)]
        format: check::Format,
        #[command(flatten)]
        selection: Selection,
    },
    /// Show the compilers, CUDA toolkit and GPU in use, and what to install
    Doctor,
    /// Print a script that makes a shell complete these commands and options
    #[command(after_help = completions::INSTALLING)]
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

/// `arguments` follow the program's name.
pub fn dispatch(arguments: Vec<String>) -> Result {
    let Divided { own, compiler, program } = divide(arguments);
    let command = Cli::parse_from(own).command;
    if !program.is_empty() && !matches!(command, Command::Run(_)) {
        return Err(Failure::new("only `pragmalift run` takes arguments after `--`"));
    }
    match command {
        Command::Run(arguments) => run::run(&arguments, read_flags(compiler)?, &program),
        Command::Translate(arguments) => migrate::translate(&arguments, &compiler),
        Command::Explain(arguments) => explain::explain(&arguments, Reading::new(&arguments.selection, compiler)?),
        Command::Check { format, selection } => check::check(Reading::new(&selection, compiler)?, format),
        Command::Doctor => doctor::doctor(),
        Command::Completions { shell } => completions::completions(Cli::command(), shell),
    }
}

#[derive(Debug, Default, PartialEq, Eq)]
struct Divided {
    own: Vec<String>,
    compiler: Vec<String>,
    program: Vec<String>,
}

/// No list of compiler flags is complete, so clap gets the subcommand's own options and any other long one, which it
/// can correct, and the rest is a compiler's command line.
fn divide(arguments: Vec<String>) -> Divided {
    let cli = Cli::command();
    let subcommand = arguments.first().and_then(|name| cli.find_subcommand(name)).filter(|found| takes_sources(found));
    let mut words = arguments.into_iter();
    let mut divided = Divided { own: vec!["pragmalift".to_owned()], ..Divided::default() };
    divided.own.extend(words.by_ref().take(if subcommand.is_some() { 1 } else { usize::MAX }));
    while let Some(word) = words.next() {
        let is_spelling_of = |option: &&clap::Arg| {
            let spellings =
                [option.get_long().map(|name| format!("--{name}")), option.get_short().map(|name| format!("-{name}"))];
            spellings.contains(&Some(word.clone()))
        };
        if word == "--" {
            divided.program.extend(words.by_ref());
        } else if let Some(option) = subcommand.and_then(|found| found.get_arguments().find(is_spelling_of)) {
            let value = option.get_action().takes_values().then(|| words.next()).flatten();
            divided.own.extend(std::iter::once(word).chain(value));
        } else if word == "-h"
            || (word.starts_with("--") && !LONG_FLAGS.split_whitespace().any(|flag| word.starts_with(flag)))
            || word.strip_prefix("-j").is_some_and(|count| count.parse::<usize>().is_ok())
        {
            divided.own.push(word);
        } else {
            divided.compiler.push(word);
        }
    }
    divided
}

fn takes_sources(subcommand: &clap::Command) -> bool {
    !["doctor", "completions"].contains(&subcommand.get_name())
}

pub fn parse_flags(arguments: Vec<String>) -> Result<Flags> {
    let flags = Flags::parse(arguments)?;
    if flags.goal != Goal::Link || flags.output.is_some() || !flags.dependencies.is_empty() {
        let help = "pragmalift-cc, pragmalift-cxx and pragmalift-fc take them";
        return Err(Failure::with_help("this command takes none of -c, -S, -E, -M and -o", help));
    }
    Ok(flags)
}

/// A folder stands for every source file under it.
fn read_flags(arguments: Vec<String>) -> Result<Flags> {
    let mut flags = parse_flags(arguments)?;
    for operand in std::mem::take(&mut flags.operands) {
        match &operand {
            Operand::File(path) if path.is_dir() => {
                flags.operands.extend(Input::all_under(path)?.into_iter().map(Operand::Source))
            }
            _ => flags.operands.push(operand),
        }
    }
    flags.files().try_for_each(|path| path.metadata().map(drop).or_cannot("read", path))?;
    if flags.inputs().next().is_none() { Err(no_source(&flags)) } else { Ok(flags) }
}

pub fn no_source(flags: &Flags) -> Failure {
    let help = "name a C (.c), C++ (.cpp, .cc, .cxx), CUDA (.cu) or Fortran (.f90, .F90, .f, .F) file";
    let message = match flags.files().next() {
        Some(path) if path.is_dir() => format!("{} holds no source file", path.display()),
        Some(path) => format!("{} is not a source file", path.display()),
        None => "no source file was given".to_owned(),
    };
    Failure::with_help(message, help)
}

fn new_build(mut flags: Flags) -> Result<Build> {
    let models = match flags.models {
        None => models_used(&flags),
        Some(Models { stdpar: true, openacc: false, openmp: false }) => Models { stdpar: true, ..models_used(&flags) },
        Some(named) => named,
    };
    flags.add_mpi()?;
    Build::new(flags, models, Tools::Usual)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_files_flags_and_program_arguments_may_mix() {
        let words = |line: &str| line.split(' ').map(str::to_owned).collect::<Vec<_>>();
        let divided = divide(words("run -DX a.c --keep out -I inc --emulate --param a=1 b.c -- --keep 3"));
        assert_eq!(divided.own, words("pragmalift run --keep out --emulate"));
        assert_eq!(divided.compiler, words("-DX a.c -I inc --param a=1 b.c"));
        assert_eq!(divided.program, words("--keep 3"));
    }
}
