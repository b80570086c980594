//! Linking objects with the runtime, and with each other's device code.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::Build;
use crate::driver::failure::{IoContext, Result};
use crate::driver::flags::Operand;
use crate::driver::machine::runtime::{self, LIBRARY_NAME, SHARED_LIBRARY, STATIC_LIBRARY};
use crate::driver::machine::{Execute, Toolkit};
use crate::source::Language;

/// The section in which nvcc leaves device code that still has to be linked.
const UNLINKED_DEVICE_CODE: &str = "__nv_relfatbin";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// The program stands alone, unless it is or uses a shared library, which must have the same runtime as it.
    Portable,
    /// The program needs the cache folder, and links sooner.
    Quick,
}

impl Build {
    /// `operands` hold no source that needs translating.
    pub fn link(&self, language: Language, operands: &[Operand], linkage: Linkage, output: &Path) -> Result {
        let files = linked_files(operands);
        let mut command = self.tools.compiler(language)?.command();
        command.args(&self.flags.host).args(self.openmp_flag()).arg("-o").arg(output);
        if language == Language::Fortran {
            command.args(&self.flags.fortran.others);
        }
        if self.flags.emulate {
            command.arg(runtime::emulator_selector(&self.tools.compiler(language)?)?);
        }
        let fortran_support = self.fortran_support(language, operands)?;
        for operand in operands {
            // libgomp has routines of the same names, and the first library to offer one wins.
            command.args(fortran_support.iter().filter(|_| operand.mentions("gomp"))).arg(operand.word());
        }
        command.args(self.link_device_code(&files)?).args(fortran_support);

        let makes_library = operands.contains(&Operand::Linker("-shared".to_owned()));
        let uses_library = || files.iter().any(|file| is_shared(file) && mentions(file, LIBRARY_NAME));
        let shared = linkage == Linkage::Quick || makes_library || uses_library();
        // NVHPC links OpenMP's routines without being asked, and OpenACC programs take their clock from there.
        let asks_openmp = |file: &PathBuf| !is_shared(file) && mentions(file, "omp_get_");
        let openmp = (self.openmp_flag().is_none() && files.iter().any(asks_openmp)).then_some("-lgomp");
        command.arg("-Wl,--push-state,--as-needed").args(self.libraries(shared)?).args(openmp);
        command.arg("-Wl,--pop-state").execute()
    }

    fn libraries(&self, shared: bool) -> Result<Vec<OsString>> {
        // The maths library comes first because Rust's has weak copies of some of its functions.
        let mut words: Vec<OsString> = vec!["-lm".into()];
        if shared {
            let folder = SHARED_LIBRARY.unpacked()?;
            words.extend(["-L".into(), (&folder).into(), format!("-l{LIBRARY_NAME}").into()]);
            words.extend(run_path(folder));
        } else {
            words.push(STATIC_LIBRARY.unpacked()?.join(format!("lib{LIBRARY_NAME}.a")).into());
        }
        if let (false, Ok(toolkit)) = (self.flags.emulate, Toolkit::find()) {
            if let Some(folder) = toolkit.library_folder() {
                words.extend(["-L".into(), (&folder).into()].into_iter().chain(run_path(folder)));
            }
            words.extend(["-lcudadevrt", "-lcudart_static", "-lrt"].map(OsString::from));
        }
        words.extend(["-lstdc++", "-lm", "-lpthread", "-ldl"].map(OsString::from));
        Ok(words)
    }

    /// The code of the Fortran modules, wherever Fortran is linked.
    fn fortran_support(&self, language: Language, operands: &[Operand]) -> Result<Option<PathBuf>> {
        if language != Language::Fortran && !operands.iter().any(|operand| operand.mentions("gfortran")) {
            return Ok(None);
        }
        Ok(Some(runtime::fortran_modules(&self.tools.compiler(Language::Fortran)?)?.join(runtime::FORTRAN_ARCHIVE)))
    }

    fn link_device_code(&self, files: &[PathBuf]) -> Result<Option<PathBuf>> {
        let folder = self.new_folder()?;
        let unlinked = files.iter().filter(|file| !self.flags.emulate && !is_shared(file));
        let mut links = Vec::new();
        for file in unlinked.filter(|file| mentions(file, UNLINKED_DEVICE_CODE)) {
            // nvcc goes by the suffix, and passes names to a shell.
            let suffix = if file.extension().is_some_and(|suffix| suffix == "a") { "a" } else { "o" };
            let link = folder.join(format!("{}.{suffix}", links.len()));
            file.canonicalize().and_then(|file| std::os::unix::fs::symlink(file, &link)).or_cannot("read", file)?;
            links.push(link);
        }
        if links.is_empty() {
            return Ok(None);
        }
        let object = folder.join("device.o");
        let mut command = self.nvcc()?;
        command.args(Toolkit::find()?.library_folder().into_iter().flat_map(|folder| ["-L".into(), folder]));
        command.args(["-dlink", "-Xcompiler=-fPIC", "-Wno-deprecated-gpu-targets"]).args(links);
        command.arg("-o").arg(&object).execute()?;
        Ok(Some(object))
    }
}

fn run_path(folder: PathBuf) -> [OsString; 4] {
    ["-Xlinker".into(), "-rpath".into(), "-Xlinker".into(), folder.into()]
}

/// The objects and libraries that the operands name, by path or through `-l` and `-L`.
fn linked_files(operands: &[Operand]) -> Vec<PathBuf> {
    let flags = |prefix: &'static str| {
        operands.iter().filter_map(move |operand| match operand {
            Operand::Linker(flag) => flag.strip_prefix(prefix),
            _ => None,
        })
    };
    let locate = |name: &str| {
        let names = name
            .strip_prefix(':')
            .map_or_else(|| vec![format!("lib{name}.so"), format!("lib{name}.a")], |file| vec![file.to_owned()]);
        flags("-L")
            .flat_map(|folder| names.iter().map(move |name| Path::new(folder).join(name)))
            .find(|path| path.exists())
    };
    let named = operands.iter().filter_map(|operand| match operand {
        Operand::File(path) => Some(path.clone()),
        _ => None,
    });
    // NVIDIA's own libraries are large, and have no device code for us to link.
    let toolkit = Toolkit::find().ok().and_then(|toolkit| toolkit.library_folder()?.canonicalize().ok());
    let is_nvidias = |path: &PathBuf| path.canonicalize().is_ok_and(|path| path.parent() == toolkit.as_deref());
    named.chain(flags("-l").filter_map(locate)).filter(|path| !is_nvidias(path)).collect()
}

fn is_shared(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    name.ends_with(".so") || name.contains(".so.")
}

fn mentions(file: &Path, name: &str) -> bool {
    std::fs::read(file).is_ok_and(|bytes| bytes.contains_str(name))
}
