//! The runtime that the binaries carry, unpacked and compiled on first use.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::tools::Compiler;
use super::{Execute, cache};
use crate::driver::failure::Result;
use crate::driver::files;
use crate::driver::input::Input;
use crate::driver::module_order::in_module_order;

pub const LIBRARY_NAME: &str = "pragmalift_runtime";
pub const FORTRAN_ARCHIVE: &str = "libpragmalift_fortran.a";

pub struct Bundle {
    /// A hash of the files.
    key: u64,
    pub files: &'static [(&'static str, &'static [u8])],
}

include!(concat!(env!("OUT_DIR"), "/bundles.rs"));

impl Bundle {
    pub fn unpacked(&self) -> Result<PathBuf> {
        cache::folder("runtime", self.key, |folder| {
            self.files.iter().try_for_each(|(name, bytes)| files::write_whole(&folder.join(name), bytes))
        })
    }
}

/// The sources of `openacc`, `omp_lib` and `pragmalift` under `headers`, in the order to compile them.
pub fn fortran_sources(headers: &Path) -> Result<Vec<PathBuf>> {
    let inputs = Input::all_under(&headers.join("fortran"))?;
    Ok(in_module_order(&inputs).into_iter().map(|input| input.path.clone()).collect())
}

/// The folder that holds those modules and their objects. A `.mod` file suits only the compiler that wrote it.
pub fn fortran_modules(compiler: &Compiler) -> Result<PathBuf> {
    let headers = HEADERS.unpacked()?;
    let sources = || HEADERS.files.iter().filter(|(name, _)| name.starts_with("fortran/"));
    cache::folder("fortran", (Vec::from_iter(sources()), compiler.identity()), |folder| {
        let mut archiver = Command::new("ar");
        archiver.args(["rcs", FORTRAN_ARCHIVE]).current_dir(folder);
        for source in fortran_sources(&headers)? {
            compiler
                .command()
                .args(["-c", "-O2", "-w", "-fPIC", "-fopenmp"])
                .arg(&source)
                .current_dir(folder)
                .execute()?;
            archiver.arg(source.with_extension("o").file_name().unwrap_or_default());
        }
        archiver.execute()
    })
}

/// The object whose presence in a program makes the runtime use the emulator.
pub fn emulator_selector(compiler: &Compiler) -> Result<PathBuf> {
    let headers = HEADERS.unpacked()?;
    let folder = cache::folder("emulator", (HEADERS.key, compiler.identity()), |folder| {
        let mut command = compiler.command();
        command
            .args(["-c", "-fPIC", "-x", "c", "-I"])
            .arg(headers.join("include"))
            .arg(headers.join("emulator/select.c"));
        command.current_dir(folder).execute()
    })?;
    Ok(folder.join("select.o"))
}
