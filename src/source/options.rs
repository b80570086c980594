//! What a translation needs to know from the command line and the machine.

use std::io;
use std::path::{Path, PathBuf};

use crate::ir::OtherFiles;
use crate::report::Diagnostic;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Language {
    C,
    Cxx,
    /// C++ that may hold hand-written kernels.
    Cuda,
    Fortran,
}

impl Language {
    /// Whether kernels go into the translated file itself, and not into a `.kernels.cu` beside it.
    pub fn holds_kernels(self) -> bool {
        matches!(self, Self::Cxx | Self::Cuda)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Models {
    pub openacc: bool,
    pub openmp: bool,
    /// Offload `do concurrent`.
    pub stdpar: bool,
}

#[derive(Clone, Debug, Default)]
pub struct FortranOptions {
    pub fixed_form: bool,
    /// The last column that counts; `None` reads whole lines.
    pub line_length: Option<usize>,
    pub preprocess: bool,
    pub default_real_8: bool,
    pub default_integer_8: bool,
    /// Every local variable is saved, as under `-fno-automatic`.
    pub saves_locals: bool,
    /// Where `include` files and module summaries are looked for, after the source's own folder.
    pub search_path: Vec<PathBuf>,
}

/// How much a translation says about its own choices.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Detail {
    #[default]
    Nothing,
    /// What each region became, and why.
    Regions,
    /// The same, and the generated files with the origin of each line.
    Lines,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub language: Language,
    pub models: Models,
    /// Off under `-O0`, which gives one thread to each iteration and nothing more.
    pub tune: bool,
    /// Keep each region's original statements for `ACC_DEVICE_TYPE=host` and `OMP_TARGET_OFFLOAD=DISABLED`.
    pub keep_host_path: bool,
    /// Each region also runs that path and is compared with it, so none may be merged with another or put off.
    pub verify: bool,
    /// Kernels use the host's heap in place, so they can reach the elements of its containers.
    pub shares_heap: bool,
    /// A certain fault in the program is an error, as under `check`, and not a warning.
    pub strict: bool,
    pub detail: Detail,
    /// Generated code carries `#line` markers, by which compilers and debuggers name the user's lines.
    pub marks_lines: bool,
    /// `None` where the file is judged alone, and not as part of a program.
    pub others: Option<OtherFiles>,
    pub fortran: FortranOptions,
}

impl Options {
    /// `check` is given other files too, so host code matters even where it holds no directive.
    pub fn follows_other_files(&self) -> bool {
        self.strict && self.others.is_some()
    }

    /// Both models, and nothing else.
    #[cfg(test)]
    pub fn plain(language: Language, fortran: FortranOptions) -> Self {
        let models = Models { openacc: true, openmp: true, stdpar: false };
        let (tune, keep_host_path, verify, shares_heap, strict, detail, marks_lines, others) = Default::default();
        Self {
            language,
            models,
            tune,
            keep_host_path,
            verify,
            shares_heap,
            strict,
            detail,
            marks_lines,
            others,
            fortran,
        }
    }
}

/// The machine as the translator sees it; the driver supplies it.
pub trait Workspace {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The host compiler's `-E` output with line markers, under the user's flags and with `_OPENACC` and `_OPENMP`
    /// defined as the build defines them. For C and C++ it holds the macro definitions too (`-dD`), and macros in
    /// directives are not expanded.
    fn preprocess(&self, path: &Path, options: &Options) -> Result<Vec<u8>, Diagnostic>;
}
