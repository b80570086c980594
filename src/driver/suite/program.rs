//! Finding test programs, and what their text says about how to try them.

use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::driver::detect::has_compute_directive;
use crate::driver::failure::{IoContext, Result};
use crate::driver::files;
use crate::driver::input::Input;

#[derive(Debug, Default)]
pub struct Program {
    /// A source file, or a folder of them.
    pub path: PathBuf,
    pub flags: Vec<String>,
    pub gpu_only: bool,
    pub must_launch: bool,
}

impl Program {
    pub fn all_under(path: &Path) -> Result<Vec<Self>> {
        path.metadata().or_cannot("read", path)?;
        let inputs = Input::all_under(path)?;
        let is_main = |input: &&Input| input.path != path && input.path.file_stem().is_some_and(|stem| stem == "main");
        let folders: Vec<&Path> = inputs.iter().filter(is_main).map(|input| files::folder_of(&input.path)).collect();
        let mut texts: indexmap::IndexMap<&Path, String> = indexmap::IndexMap::new();
        for input in &inputs {
            let owner = folders.iter().copied().find(|folder| input.path.starts_with(folder)).unwrap_or(&input.path);
            let text = texts.entry(owner).or_default();
            text.push_str(&files::read(&input.path)?.to_str_lossy());
            text.push('\n');
        }
        Ok(texts.into_iter().map(|(path, text)| Self::new(path, &text)).collect())
    }

    fn new(path: &Path, text: &str) -> Self {
        let stated =
            text.lines().filter_map(|line| Some(line.split_once("test-flags:")?.1.trim().trim_end_matches("*/")));
        let folder = if path.is_dir() { path } else { files::folder_of(path) }.to_string_lossy();
        Self {
            path: path.to_owned(),
            flags: stated.filter_map(shlex::split).flatten().map(|flag| flag.replace("$DIR", &folder)).collect(),
            gpu_only: text.contains("test-gpu-only"),
            must_launch: has_compute_directive(text) && !text.contains("test-no-launch"),
        }
    }
}
