//! `doctor`: what this machine has, and what to install.

use std::process::Command;

use bstr::ByteSlice;
use itertools::Itertools;

use crate::driver::failure::{Failure, Result};
use crate::driver::files::print;
use crate::driver::machine::{Execute, Toolkit, Tools, cache_folder, local_gpus};
use crate::source::Language;

/// Fails only where no program at all could be run.
pub fn doctor() -> Result {
    for (title, language) in [("C", Language::C), ("C++", Language::Cxx), ("Fortran", Language::Fortran)] {
        row(title, Tools::Usual.compiler(language).and_then(|compiler| version(compiler.command(), "")))?;
    }
    let toolkit = Toolkit::find().and_then(|toolkit| version(Command::new(toolkit.nvcc), "release"));
    let gpus = local_gpus();
    let uses_gpu = toolkit.is_ok() && !gpus.is_empty();
    row("CUDA", toolkit)?;
    let names = gpus.iter().map(|gpu| format!("{} (sm_{})", gpu.name, gpu.architecture)).join(", ");
    let no_gpu = || Failure::with_help("nvidia-smi lists none", "if this machine has one, install NVIDIA's driver");
    row("GPU", Some(names).filter(|names| !names.is_empty()).ok_or_else(no_gpu))?;
    row("Cache", cache_folder().map(|folder| folder.display().to_string()))?;

    if Tools::Usual.compiler(Language::Cxx).is_err() {
        print("\nNo program can be built until there is a C++ compiler.\n")?;
        return Err(Failure::Reported);
    }
    print(&format!("\n`pragmalift run` will use the {}.\n", if uses_gpu { "GPU" } else { "emulator" }))
}

/// The program's path, with the first line of its `--version` that holds `marker`.
fn version(mut command: Command, marker: &str) -> Result<String> {
    let output = command.arg("--version").capture()?;
    let text = output.stdout.to_str_lossy();
    let line = text.lines().find(|line| line.contains(marker)).unwrap_or("version unknown");
    Ok(format!("{}: {line}", command.get_program().display()))
}

fn row(title: &str, finding: Result<String>) -> Result {
    let text = match finding {
        Ok(text) => text,
        Err(Failure::Problem { message, help: Some(help) }) => format!("{message}\n{:9}{help}", ""),
        Err(failure) => failure.to_string(),
    };
    print(&format!("{title:9}{text}\n"))
}
