//! `pragmalift-cc`, `pragmalift-cxx` and `pragmalift-fc`: compilers for any build system.

use std::path::{Path, PathBuf};

use super::build::{Build, Linkage};
use super::failure::{Failure, IoContext, Result};
use super::files;
use super::flags::{Flags, Goal, Operand};
use super::input::Input;
use super::machine::{Execute, Tools};
use crate::source::{Language, Models};

pub fn compile(language: Language, arguments: Vec<String>) -> Result {
    let mut flags = Flags::parse(arguments)?;
    if language == Language::Cxx {
        // As g++ does.
        flags.relabel(Language::C, Language::Cxx);
    }
    if let Some(output) = &flags.output {
        files::refuse_to_overwrite(output, flags.files().filter(|file| file.is_file()))?;
    }
    let models = flags.models.unwrap_or_default();
    let module_folder = flags.fortran.module_folder.clone().unwrap_or_else(|| PathBuf::from("."));
    let mut build = Build::new(flags, models, Tools::BehindDropIn)?;
    build.module_folder = module_folder;

    let flags = &build.flags;
    let has_nothing_of_ours =
        flags.files().next().is_none() || (flags.goal != Goal::Link && flags.inputs().next().is_none());
    if flags.goal == Goal::Inspect || has_nothing_of_ours {
        hand_over(&build, language)
    } else if flags.goal == Goal::Link {
        link(&build, language)
    } else {
        compile_each(&build, language)
    }
}

/// Questions such as `--version` and `-E`, and files such as assembly, are the host compiler's.
fn hand_over(build: &Build, language: Language) -> Result {
    let flags = &build.flags;
    let mut command = if flags.files().next().is_some() {
        build.host_compiler(flags.inputs().next().map_or(language, |input| input.language), None)?
    } else {
        let mut command = build.tools.compiler(language)?.command();
        command.args(&flags.host);
        command
    };
    command.args(&flags.dependencies).args(flags.goal.flag());
    command.args(flags.output.iter().flat_map(|output| [Path::new("-o"), output]));
    for operand in &flags.operands {
        match operand {
            Operand::Source(input) => command.args(build.source_flags(input)),
            Operand::File(_) => command.args(["-x", flags.foreign_language.as_deref().unwrap_or("none")]),
            Operand::Linker(_) => &mut command,
        };
        command.arg(operand.word());
    }
    command.execute()
}

fn compile_each(build: &Build, language: Language) -> Result {
    let flags = &build.flags;
    if flags.output.is_some() && flags.files().count() > 1 {
        return Err(Failure::new("-o cannot name the output of several files under -c or -S"));
    }
    for operand in &flags.operands {
        match operand {
            Operand::Source(input) => {
                let suffix = if flags.goal == Goal::Assembly { "s" } else { "o" };
                let output = flags.output.clone().unwrap_or_else(|| input.name_with_suffix(suffix));
                compile_to(build, input, &output, &dependency_flags(flags, &output))?;
            }
            Operand::File(path) => build.host_compiler(language, None)?.args(flags.goal.flag()).arg(path).execute()?,
            Operand::Linker(_) => {}
        }
    }
    Ok(())
}

/// A build system expects one object from one source, so host code and kernels are joined.
fn compile_to(build: &Build, input: &Input, output: &Path, dependencies: &[String]) -> Result {
    let needs_no_translation =
        matches!(input.language, Language::C | Language::Cxx) && build.models == Models::default();
    if needs_no_translation || input.path == Path::new("-") {
        return build.compile_as_it_is(input, dependencies, output);
    }
    let translated = build.translate(input)?;
    if translated.is_unchanged() && !translated.is_cuda() {
        return build.compile_as_it_is(input, dependencies, output);
    }
    if build.flags.goal == Goal::Assembly {
        return Err(Failure::with_help("-S is not supported for a file with directives", "use `pragmalift translate`"));
    }
    let objects = build.compile(&translated, dependencies)?;
    let mut joiner = build.tools.compiler(Language::Cxx)?.command();
    joiner.args(["-r", "-nostdlib", "-o"]).arg(output).args(objects).execute()
}

/// The dependency flags with the file and the target spelt out, since the compiler's defaults would name our copies.
fn dependency_flags(flags: &Flags, target: &Path) -> Vec<String> {
    let has = |wanted: [&str; 2]| flags.dependencies.iter().any(|flag| wanted.contains(&flag.as_str()));
    if !has(["-MD", "-MMD"]) {
        return Vec::new();
    }
    let mut dependencies = flags.dependencies.clone();
    if !has(["-MF", "-MF"]) {
        dependencies.extend(["-MF".to_owned(), target.with_extension("d").display().to_string()]);
    }
    if !has(["-MT", "-MQ"]) {
        dependencies.extend(["-MQ".to_owned(), target.display().to_string()]);
    }
    dependencies
}

fn link(build: &Build, language: Language) -> Result {
    let flags = &build.flags;
    let output = flags.output.as_deref().unwrap_or(Path::new("a.out"));
    flags
        .inputs()
        .filter(|input| input.path != Path::new("-"))
        .try_for_each(|input| input.path.metadata().map(drop).or_cannot("read", &input.path))?;
    let mut operands = Vec::new();
    for operand in &flags.operands {
        operands.push(match operand {
            Operand::Source(input) => {
                let object = build.new_folder()?.join(input.name_with_suffix("o"));
                compile_to(build, input, &object, &dependency_flags(flags, output))?;
                Operand::File(object)
            }
            other => other.clone(),
        });
    }
    build.link(language, &operands, Linkage::Portable, output)
}
