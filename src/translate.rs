//! One file through the whole pipeline.

use std::path::{Path, PathBuf};

use crate::front;
use crate::report::{Diagnostic, Rule};
use crate::source::{Edit, Options, Sources, Workspace};

#[derive(Debug, Default)]
pub struct Translation {
    /// The main file first.
    pub sources: Sources,
    pub diagnostics: Vec<Diagnostic>,
    /// The changes to every file, headers included. Empty after an error.
    pub edits: Vec<Edit>,
    /// The `.kernels.cu` of a C or Fortran file.
    pub kernels: Option<String>,
    /// Device code calls or defines a routine that another file has or may use, so it needs a device link.
    pub links_device_code: bool,
    /// Fortran module summaries, by file name, to go beside the `.mod` files.
    pub summaries: Vec<(PathBuf, Vec<u8>)>,
    /// What each region became, and why.
    pub explanation: String,
}

impl Translation {
    pub fn failed(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }
}

pub fn translate(path: &Path, options: &Options, workspace: &dyn Workspace) -> Translation {
    let mut translation = Translation::default();
    let Translation { sources, diagnostics, .. } = &mut translation;
    match workspace.read(path) {
        Ok(bytes) => {
            let main = sources.add(path.to_owned(), bytes);
            front::read(main, options, workspace, sources, diagnostics);
        }
        Err(error) => {
            diagnostics.push(Diagnostic::error(Rule::Input, None, format!("cannot read {}: {error}", path.display())));
        }
    }
    translation
}
