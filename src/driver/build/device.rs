//! Compiling CUDA, with nvcc or for the emulator.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;

use super::mirror::Mirror;
use super::object::NO_LINK_TIME_OPTIMISATION;
use super::{Build, Translated, emulated_syntax, late_macros};
use crate::driver::failure::{IoContext, Result};
use crate::driver::files::{self, folder_of};
use crate::driver::machine::Toolkit;
use crate::source::Language;

/// The host flags that bear on a `.kernels.cu`; the others were written for C or Fortran.
const KERNEL_FLAG_PREFIXES: [&str; 7] = ["-O", "-g", "-fPI", "-fpi", "-fsanitize", "-mcmodel", "-pthread"];
/// These would reject text that is not the user's: nvcc's line markers, and the style of generated code.
const STRICT_FLAGS: [&str; 5] = ["-ansi", "-pedantic", "-pedantic-errors", "-Wpedantic", "-Werror"];

/// These make the compiler call the emulator before each access, and leave out the rest of AddressSanitizer.
const ACCESS_HOOK_OPTIONS: [&str; 3] = ["asan-instrumentation-with-call-threshold=0", "asan-stack=0", "asan-globals=0"];

impl Build {
    /// The command that compiles a translated C++ or CUDA file.
    pub(super) fn cuda_compiler(&self, translated: &Translated, mirror: &Mirror, object: &Path) -> Result<Command> {
        let mut flags = Vec::from_iter(self.cuda_host_flags().map(OsString::from));
        flags.extend(self.device_macro_flags(&files::read(&mirror.main)?)?);
        if !translated.clashing.is_empty() {
            let folder = self.new_folder()?;
            for (name, text) in translated.clashing.headers() {
                files::write_whole(&folder.join(name), text.as_bytes())?;
            }
            flags.extend(["-I".into(), folder.into()]);
        }
        flags.extend(self.path_flags(Some(mirror)));
        flags.extend([NO_LINK_TIME_OPTIMISATION.into(), mirror.hiding_flag().into()]);
        if self.flags.emulate && translated.input.language == Language::Cuda {
            flags.push("-D__CUDACC__".into());
        }
        self.device_compiler(translated, &mirror.main, flags, object)
    }

    pub(super) fn kernels_compiler(&self, translated: &Translated, mirror: &Mirror, object: &Path) -> Result<Command> {
        let kernels = translated.translation.kernels.as_deref().unwrap_or_default();
        let path = mirror.main.with_extension("kernels.cu");
        let text = if self.flags.emulate { emulated_syntax::rewrite(kernels.as_bytes()) } else { kernels.into() };
        files::write_whole(&path, &text)?;
        let mut flags = Vec::from_iter(self.kernel_host_flags().map(OsString::from));
        flags.extend([NO_LINK_TIME_OPTIMISATION.into(), mirror.hiding_flag().into()]);
        if translated.input.language == Language::C {
            flags.extend(self.device_macro_flags(&text)?.into_iter().chain(self.path_flags(Some(mirror))));
        }
        self.device_compiler(translated, &path, flags, object)
    }

    /// What the host compiler is given for a C++ file that has become CUDA.
    pub fn cuda_host_flags(&self) -> impl Iterator<Item = &str> {
        let own = self.flags.host.iter().map(String::as_str);
        own.filter(|flag| !STRICT_FLAGS.contains(flag)).chain(self.openmp_flag())
    }

    /// What the host compiler is given for a `.kernels.cu`.
    pub fn kernel_host_flags(&self) -> impl Iterator<Item = &str> {
        let own = self.flags.host.iter().map(String::as_str);
        own.filter(|flag| KERNEL_FLAG_PREFIXES.iter().any(|prefix| flag.starts_with(prefix)))
    }

    fn device_macro_flags(&self, source: &[u8]) -> Result<Vec<OsString>> {
        let (early, header) = late_macros::split(self.macro_flags(), source);
        let mut flags = Vec::from_iter(early.into_iter().map(OsString::from));
        if let Some(text) = header {
            let path = self.new_folder()?.join("command_line.h");
            files::write_whole(&path, text.as_bytes())?;
            flags.extend(["-include".into(), path.into()]);
        }
        Ok(flags)
    }

    fn device_compiler(
        &self,
        translated: &Translated,
        path: &Path,
        flags: Vec<OsString>,
        object: &Path,
    ) -> Result<Command> {
        let mut command = if self.flags.emulate {
            self.emulating_compiler(translated, path, flags)?
        } else {
            self.nvcc_compiler(translated, path, flags)?
        };
        command.arg("-c").arg("-o").arg(object);
        Ok(command)
    }

    fn emulating_compiler(&self, translated: &Translated, path: &Path, flags: Vec<OsString>) -> Result<Command> {
        let mut command = self.tools.compiler(Language::Cxx)?.command();
        command.arg(format!("-std=gnu++{}", self.cuda_standard())).args(["-include", "cuda_runtime.h"]).args(flags);
        command.args(["-ffp-contract=off", "-Wno-unknown-pragmas"]);
        command.args(self.flags.gpu.flushes.then_some("-DPL_FLUSH_TO_ZERO"));
        // The checks replace a file's `operator new`.
        let may_sample = translated.translation.reads_stored_pointers && !translated.cuda_mentions("operator new");
        let checks = self.flags.gpu.checks_memory;
        command.args((checks == Some(false)).then_some("-DPL_NO_MEMORY_CHECKS"));
        if checks.unwrap_or(may_sample) && !self.flags.host.iter().any(|flag| flag.starts_with("-fsanitize=")) {
            let is_clang = command.get_program().to_string_lossy().contains("clang");
            command.args(["-DPL_CHECK_MEMORY", "-fsanitize=kernel-address"]);
            command.args(checks.is_none().then_some("-DPL_SAMPLE_MEMORY"));
            command.args(ACCESS_HOOK_OPTIONS.iter().flat_map(|option| match is_clang {
                true => ["-mllvm".to_owned(), format!("-{option}")],
                false => ["--param".to_owned(), (*option).to_owned()],
            }));
        }
        command
            .arg("-isystem")
            .arg(self.runtime_folder("include"))
            .arg("-isystem")
            .arg(self.runtime_folder("emulator"));
        command.args(["-x", "c++"]).arg(path);
        Ok(command)
    }

    /// nvcc splits values at commas and hands them to a shell, so the user's flags reach the host compiler through a
    /// response file, and the source is named through a link.
    fn nvcc_compiler(&self, translated: &Translated, path: &Path, flags: Vec<OsString>) -> Result<Command> {
        let folder = self.new_folder()?;
        let (response_file, link) = (folder.join("flags"), folder.join("source"));
        std::os::unix::fs::symlink(folder_of(path), &link).or_cannot("create", &link)?;
        let source = link.join(files::plain_name(Path::new(path.file_stem().unwrap_or_default())) + ".nvcc.cu");
        let (forced_includes, flags) = split_forced_includes(flags);
        files::write_whole(&source, &[forced_includes, files::read(path)?].concat())?;
        files::write_whole(&response_file, &response_text(&flags))?;

        let mut command = Command::new(Toolkit::find()?.nvcc);
        command.args(self.host_for_nvcc()?).args(self.compiled_generations(translated));
        command.args((self.architectures().len() > 1).then_some("--threads=0"));
        // Where the link makes the machine code it sets this limit, of which nvcc would warn here.
        let is_for_link = |flag: &String| self.inlines(translated) && flag.starts_with("-maxrregcount");
        command.args(self.nvcc_flags(std::slice::from_ref(translated)).into_iter().filter(|flag| !is_for_link(flag)));
        command.arg("-I").arg(self.runtime_folder("include"));
        if self.flags.gpu.warnings_are_errors {
            command.args(["-Werror", "all-warnings"]);
        } else {
            // The host compiler gives the warnings that the user asked for; nvcc's own would be a second opinion.
            command.args(["-Xcudafe", "--no_warnings", "-Wno-deprecated-gpu-targets"]);
        }
        command.arg(format!("-Xcompiler=@{}", response_file.display())).arg(source);
        Ok(command)
    }

    fn inlines(&self, translated: &Translated) -> bool {
        translated.translation.links_device_code && self.inlining_flags().is_some()
    }

    /// Where the link can inline, it makes the machine code too.
    fn compiled_generations(&self, translated: &Translated) -> Vec<String> {
        if !self.inlines(translated) {
            return self.architecture_flags();
        }
        let flag = |number| format!("-gencode=arch=compute_{number},code=[compute_{number},lto_{number}]");
        self.architectures().iter().map(flag).collect()
    }

    pub(super) fn host_for_nvcc(&self) -> Result<Vec<OsString>> {
        let host = self.tools.compiler(Language::Cxx)?;
        Ok(if host.arguments.is_empty() { vec!["-ccbin".into(), host.program.into()] } else { Vec::new() })
    }

    /// The flags that decide what the device code of these files means.
    pub fn nvcc_flags(&self, all: &[Translated]) -> Vec<String> {
        // nvcc compiles the members of `std::vector` for the device once they are `constexpr`.
        let needs_20 = self.flags.startup.shares_heap() && all.iter().any(|file| file.cuda_mentions("vector"));
        let mut flags = vec![format!("-std=c++{}", self.cuda_standard().max(if needs_20 { "20" } else { "17" }))];
        // Without the last, nvcc leaves a call to a host function out of a kernel and says nothing.
        flags.extend(["--expt-relaxed-constexpr", "-Werror=cross-execution-space-call"].map(str::to_owned));
        let has_debug_information = self.flags.has("-g") && !self.flags.gpu.others.iter().any(|flag| flag == "-G");
        let options = [
            (all.iter().any(|file| file.translation.links_device_code), "-rdc=true"),
            (all.iter().any(|file| file.input.language == Language::Cuda), "--extended-lambda"),
            (has_debug_information, "-lineinfo"),
        ];
        flags.extend(options.into_iter().filter(|(wanted, _)| *wanted).map(|(_, flag)| flag.to_owned()));
        flags.extend(self.flags.gpu.arithmetic().chain(self.flags.gpu.others.iter().cloned()));
        flags
    }
}

/// nvcc runs the host compiler twice over one text, which would include these files twice, so they become lines of it.
fn split_forced_includes(flags: Vec<OsString>) -> (Vec<u8>, Vec<OsString>) {
    let (mut lines, mut others) = (Vec::new(), Vec::new());
    let mut flags = flags.into_iter();
    while let Some(flag) = flags.next() {
        match (flag == "-include").then(|| flags.next()).flatten() {
            Some(file) => lines.extend([b"#include \"", file.as_bytes(), b"\"\n"].concat()),
            None => others.push(flag),
        }
    }
    (lines, others)
}

fn response_text(flags: &[OsString]) -> Vec<u8> {
    let mut text = Vec::new();
    for flag in flags {
        for &byte in flag.as_bytes() {
            if byte.is_ascii_whitespace() || b"\\\"'".contains(&byte) {
                text.push(b'\\');
            }
            text.push(byte);
        }
        text.push(b'\n');
    }
    text
}
