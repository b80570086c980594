//! The CUDA toolkit and the GPUs.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use bstr::ByteSlice;

use super::Execute;
use crate::driver::failure::{Failure, Result};

#[derive(Clone, Debug)]
pub struct Toolkit {
    pub nvcc: PathBuf,
    root: PathBuf,
}

impl Toolkit {
    pub fn find() -> Result<Self> {
        let setting = |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
        let (wanted, place) = match (setting("CUDACXX"), setting("CUDA_HOME")) {
            (Some(nvcc), _) => (nvcc, "where CUDACXX points"),
            (None, Some(home)) => (home.join("bin/nvcc"), "under CUDA_HOME"),
            (None, None) => ("nvcc".into(), "on PATH"),
        };
        let nvcc = which::which(wanted).map_err(|_| {
            let help = "install CUDA 12 or 13 and set CUDA_HOME, or pass --emulate to run without a GPU";
            Failure::with_help(format!("cannot find nvcc {place}"), help)
        })?;
        // nvcc finds its parts from the path that it is started by, so a link to it has to be followed.
        let nvcc = nvcc.canonicalize().unwrap_or(nvcc);
        let root = nvcc.ancestors().nth(2).unwrap_or(Path::new("/")).to_owned();
        Ok(Self { nvcc, root })
    }

    /// Whether the generation is too old for this nvcc, as those in long-lived Makefiles often are.
    pub fn has_dropped(&self, architecture: u32) -> bool {
        const OLDEST_IN_EVERY_TOOLKIT: u32 = 75;
        let is_older_than_all = |listing: &[u8]| {
            let number = |line: &str| line.strip_prefix("compute_")?.parse::<u32>().ok();
            listing.to_str_lossy().lines().filter_map(number).min().is_some_and(|oldest| architecture < oldest)
        };
        architecture < OLDEST_IN_EVERY_TOOLKIT
            && Command::new(&self.nvcc)
                .arg("--list-gpu-arch")
                .capture()
                .is_ok_and(|list| is_older_than_all(&list.stdout))
    }

    /// Leaves out the system's own folder, where some distributions put the toolkit.
    pub fn include_folders(&self) -> Vec<PathBuf> {
        let folders = ["include", "include/cccl"].into_iter().map(|name| self.root.join(name));
        folders.filter(|folder| folder.is_dir() && folder != Path::new("/usr/include")).collect()
    }

    /// NVIDIA's installers use `lib64`, and its PyPI and conda packages `lib`.
    pub fn library_folder(&self) -> Option<PathBuf> {
        ["lib64", "lib"]
            .iter()
            .map(|name| self.root.join(name))
            .find(|folder| folder.join("libcudart_static.a").exists())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gpu {
    pub name: String,
    /// Its compute capability, as in `80`.
    pub architecture: u32,
}

/// Asks `nvidia-smi`, which answers sooner than the CUDA driver starts.
pub fn local_gpus() -> Vec<Gpu> {
    if env::var("CUDA_VISIBLE_DEVICES").is_ok_and(|devices| devices.is_empty() || devices.starts_with('-')) {
        return Vec::new();
    }
    let output = Command::new("nvidia-smi").args(["--query-gpu=name,compute_cap", "--format=csv,noheader"]).capture();
    let listing = output.map(|output| output.stdout).unwrap_or_default();
    let gpu = |line: &str| {
        let (name, capability) = line.rsplit_once(',')?;
        Some(Gpu { name: name.to_owned(), architecture: capability.trim().replace('.', "").parse().ok()? })
    };
    listing.to_str_lossy().lines().filter_map(gpu).collect()
}
