//! One invocation's translating, compiling and linking.

pub mod additions;
mod bridges;
mod cuda_names;
mod device;
mod device_link;
mod emulated_syntax;
mod host;
pub mod late_macros;
mod lexical;
mod link;
mod mirror;
mod object;
mod objects;
pub mod together;
mod translated;
mod workspace;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::failure::{Failure, Result};
use super::files;
use super::flags::{Flags, Goal, Operand};
use super::input::Input;
use super::machine::{Toolkit, Tools, local_gpus, runtime};
use crate::check::Callees;
use crate::ir::OtherFiles;
use crate::report::{Located, render};
use crate::source::{Detail, Language, Models, Options};
use crate::{Translation, survey, translate, translate_among, untouched};
pub use bridges::Bridges;
pub use lexical::without_comments_and_literals;
pub use link::Linkage;
pub use translated::Translated;
use workspace::BuildWorkspace;

pub struct Build {
    pub flags: Flags,
    pub models: Models,
    pub tools: Tools,
    /// Off for the commands whose output is only read, and needs no host copy of each loop.
    pub makes_program: bool,
    /// C++ becomes CUDA even without device code, since it includes a header that has some for other files.
    pub compiles_as_cuda: bool,
    pub detail: Detail,
    /// See [`Options::strict`].
    pub strict: bool,
    /// What [`Self::survey`] has found.
    callees: Callees,
    /// Where it is set, diagnostics are added to it and are not printed.
    pub gathered: Option<RefCell<Vec<Located>>>,
    /// Where Fortran modules and their summaries go.
    pub module_folder: PathBuf,
    /// `-MD` and its relatives for the file in hand, complete with `-MF`.
    pub dependencies: Vec<String>,
    /// A file may be translated again for the sake of others, and nothing is worth saying twice.
    said: RefCell<HashSet<String>>,
    /// Folders of modules from this run, which come before any that an earlier build left beside the sources.
    pub fresh_modules: Vec<PathBuf>,
    /// The runtime's `include`, `emulator` and `fortran` folders are here.
    headers: PathBuf,
    scratch: TempDir,
    folders_made: Cell<usize>,
    architectures: OnceCell<Vec<u32>>,
}

impl Build {
    pub fn new(flags: Flags, models: Models, tools: Tools) -> Result<Self> {
        let scratch = files::temporary_folder()?;
        let module_folder = flags.fortran.module_folder.clone().unwrap_or_else(|| scratch.path().to_owned());
        let headers = runtime::HEADERS.unpacked()?;
        let (dependencies, said, folders_made, architectures) = Default::default();
        Ok(Self {
            detail: if flags.explain { Detail::Regions } else { Detail::Nothing },
            flags,
            models,
            tools,
            makes_program: true,
            compiles_as_cuda: false,
            strict: false,
            callees: Callees::default(),
            gathered: None,
            module_folder,
            dependencies,
            said,
            fresh_modules: Vec::new(),
            headers,
            scratch,
            folders_made,
            architectures,
        })
    }

    /// A new empty folder that lasts as long as the build.
    pub fn new_folder(&self) -> Result<PathBuf> {
        let folder = self.scratch.path().join(self.folders_made.replace(self.folders_made.get() + 1).to_string());
        files::create_folder(&folder)?;
        Ok(folder)
    }

    /// Prints the diagnostics, and leaves module summaries where later files will find them.
    pub fn translate(&self, input: &Input) -> Result<Translated> {
        self.translate_under(input, self.options(input))
    }

    pub fn translate_for(&self, input: &Input, others: OtherFiles) -> Result<Translated> {
        self.translate_under(input, Options { others: Some(others), ..self.options(input) })
    }

    /// The same translation without the line markers, for people to read.
    pub fn readable(&self, Translated { input, others, .. }: &Translated) -> Result<Translated> {
        self.translate_under(input, Options { others: Some(others.clone()), marks_lines: false, ..self.options(input) })
    }

    fn translate_under(&self, input: &Input, options: Options) -> Result<Translated> {
        let workspace = BuildWorkspace::new(self, input)?;
        let mut translation = match self.flags.is_translated {
            true => untouched(&input.path, &options, &workspace),
            false => translate_among(&input.path, &options, &workspace, &self.callees),
        };
        self.report(&translation);
        // A module in which `check` finds a fault has its summary all the same.
        self.keep_summaries(&translation.summaries)?;
        if translation.failed() {
            return Err(Failure::Reported);
        }
        if self.flags.explain {
            self.say(translation.explanation.to_string());
        }
        if self.makes_program {
            // Hand-written CUDA may share `__device__` variables too.
            let may_cross = translation.links_device_code || input.language == Language::Cuda;
            translation.links_device_code =
                may_cross && !(self.is_one_file() && translation.crossings.calls.is_empty());
        }
        let mut translated = Translated::new(input.clone(), translation, workspace.included())?;
        translated.others = options.others.unwrap_or_default();
        if input.language == Language::Cxx && self.compiles_as_cuda {
            translated.become_cuda();
        }
        if input.language == Language::Cxx && translated.is_cuda() {
            cuda_names::separate(&mut translated, workspace.includes_cuda.get());
        }
        if translated.has_device_code() {
            self.flags.check_for_device_code(input.language)?;
        }
        Ok(translated)
    }

    /// A file that [`Self::translate`] has taken, translated again with tuning on or off and with nothing printed.
    pub fn translate_again(&self, input: &Input, tune: bool) -> Result<Translation> {
        Ok(translate(&input.path, &Options { tune, ..self.options(input) }, &BuildWorkspace::new(self, input)?))
    }

    pub fn tunes(&self) -> bool {
        self.flags.optimisation() != Some("0")
    }

    /// Whether a whole program is made from one file, whose device code then needs no link.
    fn is_one_file(&self) -> bool {
        let brings_in_more = |operand: &Operand| match operand {
            Operand::Linker(flag) => flag == "-shared" || flag.starts_with("-l") && flag != "-lm",
            _ => false,
        };
        self.flags.goal == Goal::Link
            && !self.flags.has("-r")
            && self.flags.files().count() == 1
            && !self.flags.operands.iter().any(brings_in_more)
    }

    fn say(&self, text: String) {
        if self.said.borrow_mut().insert(text.clone()) {
            files::tell(&text);
        }
    }

    /// Lets later translations follow data into the file's procedures.
    pub fn survey(&mut self, input: &Input) -> Result {
        if !self.callees.is_behind(&input.path) {
            return Ok(());
        }
        let options = Options { others: Some(OtherFiles::default()), ..self.options(input) };
        let (found, summaries) = survey(&input.path, &options, &BuildWorkspace::new(self, input)?, &self.callees);
        self.callees.learn(&input.path, found);
        self.keep_summaries(&summaries)
    }

    fn keep_summaries(&self, summaries: &[(PathBuf, Vec<u8>)]) -> Result {
        summaries.iter().try_for_each(|(name, summary)| files::write_whole(&self.module_folder.join(name), summary))
    }

    fn report(&self, Translation { diagnostics, sources, .. }: &Translation) {
        let coloured = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
        for diagnostic in diagnostics.iter().filter(|diagnostic| diagnostic.is_error() || !self.flags.has("-w")) {
            match &self.gathered {
                Some(gathered) => gathered.borrow_mut().push(Located::new(diagnostic, sources)),
                None => self.say(render(diagnostic, sources, coloured) + "\n\n"),
            }
        }
    }

    fn options(&self, input: &Input) -> Options {
        let mut fortran = self.flags.fortran_options(input);
        fortran.search_path.extend([self.module_folder.clone(), PathBuf::from(".")]);
        let tune = self.tunes();
        let (keep_host_path, strict) = (self.makes_program, self.strict);
        Options {
            language: input.language,
            models: self.models,
            tune,
            keep_host_path,
            verify: keep_host_path && self.flags.gpu.verifies,
            shares_heap: self.flags.startup.shares_heap(),
            strict,
            detail: self.detail,
            marks_lines: self.makes_program,
            others: self.makes_program.then_some(OtherFiles::NONE),
            fortran,
        }
    }

    /// `name` is one of the runtime's folders of headers.
    fn runtime_folder(&self, name: &str) -> PathBuf {
        self.headers.join(name)
    }

    fn is_own_file(&self, path: &Path) -> bool {
        path.starts_with(&self.headers) || path.starts_with(&self.scratch)
    }

    /// The folders that give host code `cuda_runtime.h` and its like.
    fn cuda_headers(&self) -> Vec<PathBuf> {
        match Toolkit::find() {
            Ok(toolkit) if !self.flags.emulate => toolkit.include_folders(),
            // The emulator's would do for reading a program, but would give one built for a GPU the wrong calls.
            Err(_) if !self.flags.emulate && self.makes_program => Vec::new(),
            _ => vec![self.runtime_folder("emulator")],
        }
    }

    pub fn architecture_flags(&self) -> Vec<String> {
        generation_flags(self.architectures())
    }

    /// The GPUs that were asked for, else those of this machine, else three common generations.
    fn architectures(&self) -> &[u32] {
        self.architectures.get_or_init(|| {
            let mut chosen = self.flags.gpu.architectures.clone();
            chosen.retain(|&architecture| !Toolkit::find().is_ok_and(|toolkit| toolkit.has_dropped(architecture)));
            if chosen.is_empty() {
                chosen = local_gpus().iter().map(|gpu| gpu.architecture).collect();
            }
            if chosen.is_empty() {
                chosen = vec![75, 80, 90];
            }
            chosen.sort_unstable();
            chosen.dedup();
            chosen
        })
    }
}

/// nvcc's flags for machine code of each generation, and PTX of the newest.
fn generation_flags(architectures: &[u32]) -> Vec<String> {
    let binaries = architectures.iter().map(|number| format!("-gencode=arch=compute_{number},code=sm_{number}"));
    let portable = architectures.last().map(|number| format!("-gencode=arch=compute_{number},code=compute_{number}"));
    binaries.chain(portable).collect()
}
