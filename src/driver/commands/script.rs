//! The shell script that builds `translate`'s output with nvcc and the host compilers alone.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use askama::Template;
use itertools::Itertools;

use super::translate::SUPPORT;
use super::tree::Tree;
use crate::driver::build::{Build, Translated};
use crate::driver::failure::Result;
use crate::driver::files::{folder_of, normalised, plain_name};
use crate::driver::flags::Operand;
use crate::driver::machine::runtime::{self, HEADERS, LIBRARY_NAME};
use crate::source::Language;

#[derive(Template)]
#[template(path = "build.sh", escape = "none")]
struct Script {
    program: String,
    nvcc_flags: String,
    compiles: Vec<String>,
    objects: String,
    libraries: String,
}

struct Writer<'a> {
    build: &'a Build,
    tree: &'a Tree,
    compiles: Vec<String>,
    objects: Vec<String>,
}

pub fn build_script(build: &Build, all: &[Translated], tree: &Tree) -> Result<String> {
    let mut writer = Writer { build, tree, compiles: Vec::new(), objects: Vec::new() };
    let has_fortran = all.iter().any(|translated| translated.input.language == Language::Fortran);
    if has_fortran {
        let headers = HEADERS.unpacked()?;
        for source in runtime::fortran_sources(&headers)? {
            let place = Path::new(SUPPORT).join(source.strip_prefix(&headers).unwrap_or(&source));
            writer.compile("$FC -O2 -w -fopenmp -J build", &place);
        }
    }
    all.iter().for_each(|translated| writer.compile_source(translated));

    let script = Script {
        program: quoted(all.last().map(|translated| translated.input.name_with_suffix("")).unwrap_or_default()),
        nvcc_flags: build.nvcc_flags(all).into_iter().chain(build.architecture_flags()).join(" "),
        libraries: libraries(build, has_fortran).join(" "),
        objects: writer.objects.join(" "),
        compiles: writer.compiles,
    };
    Ok(script.to_string())
}

impl Writer<'_> {
    fn compile_source(&mut self, translated: &Translated) {
        let (build, language) = (self.build, translated.input.language);
        let optimisation = build.flags.optimisation().is_none().then_some("-O2");
        let host_flags =
            || optimisation.into_iter().chain(build.flags.host.iter().map(String::as_str)).chain(build.openmp_flag());
        let preprocessor = build.macro_flags().into_iter().map(quoted).chain(self.path_flags(translated)).join(" ");
        let nvcc = format!("$NVCC $NVCCFLAGS -I {SUPPORT}/include");
        let compiler = if translated.is_cuda() {
            format!(
                "{nvcc} {} {preprocessor} -x cu",
                host_flags().map(|flag| quoted(format!("-Xcompiler={flag}"))).join(" ")
            )
        } else {
            let (variable, support) = match language {
                Language::C => ("$CC", format!("-isystem {SUPPORT}/include")),
                Language::Cxx | Language::Cuda => ("$CXX", format!("-isystem {SUPPORT}/include")),
                Language::Fortran => ("$FC", format!("-I {SUPPORT}/fortran -J build -fintrinsic-modules-path build")),
            };
            let flags = build.language_flags(language).into_iter().chain(host_flags().map(quoted)).join(" ");
            format!("{variable} {flags} {preprocessor} {support} {}", build.source_flags(&translated.input).join(" "))
        };
        self.compile(&compiler, &self.tree.main_file(translated));
        if translated.translation.kernels.is_some() {
            let compiler =
                if language == Language::C { format!("{nvcc} -O2 {preprocessor}") } else { format!("{nvcc} -O2") };
            self.compile(&compiler, &self.tree.kernels_file(translated));
        }
    }

    fn compile(&mut self, compiler: &str, source: &Path) {
        let name = plain_name(source);
        self.compiles.push(format!("{compiler} \\\n  -c {} -o build/{name}.o", quoted(Path::new(".").join(source))));
        self.objects.push(format!("build/{name}.o"));
    }

    /// A folder that gave the tree a file is searched in the tree, and any other where it is.
    fn path_flags(&self, translated: &Translated) -> Vec<String> {
        let copy_of = |path: &Path| {
            self.tree.place(path).filter(|place| self.tree.files.keys().any(|file| file.starts_with(place)))
        };
        let locate = |path: &Path| copy_of(path).map_or_else(|| normalised(path), |place| Path::new(".").join(place));
        // nvcc knows only `-I` for a folder.
        let named = self
            .build
            .flags
            .paths
            .iter()
            .map(|flag| (if flag.names_folder() { "-I" } else { flag.flag }, locate(&flag.path)));
        let reaches_outside = translated.headers().any(|(header, _)| self.tree.place(header).is_none());
        let beside = reaches_outside.then(|| ("-I", normalised(folder_of(&translated.input.path))));
        let names = (!translated.clashing.is_empty()).then(|| ("-I", names_folder(self.tree, translated)));
        names
            .into_iter()
            .chain(named)
            .chain(beside)
            .map(|(flag, path): (&str, PathBuf)| format!("{flag} {}", quoted(path)))
            .collect()
    }
}

/// Where the headers go that keep CUDA's names apart from those of one source.
pub fn names_folder(tree: &Tree, translated: &Translated) -> PathBuf {
    Path::new(SUPPORT).join("names").join(tree.main_file(translated))
}

fn libraries(build: &Build, has_fortran: bool) -> Vec<String> {
    let users = build.flags.operands.iter().filter_map(|operand| match operand {
        Operand::Source(_) => None,
        Operand::File(path) => Some(quoted(normalised(path))),
        Operand::Linker(flag) if flag.starts_with("-l") => Some(quoted(flag)),
        Operand::Linker(flag) => Some(match flag.strip_prefix("-L") {
            Some(folder) => format!("-L {}", quoted(normalised(Path::new(folder)))),
            None => quoted(format!("-Xcompiler={}", flag.replace(',', "\\,"))),
        }),
    });
    let ours = [
        Some(format!("-lm -L {SUPPORT} -l{LIBRARY_NAME} -Xcompiler=-fopenmp")),
        has_fortran.then(|| "-lgfortran".to_owned()),
    ];
    users.chain(ours.into_iter().flatten()).collect()
}

/// The word as a shell must be given it.
pub fn quoted(word: impl AsRef<OsStr>) -> String {
    let word = word.as_ref().to_string_lossy();
    let is_plain = |character: char| character.is_alphanumeric() || "+,-./:=@_".contains(character);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
