//! One file through the whole pipeline.

use std::path::{Path, PathBuf};

use crate::analysis::{Crossings, reads_stored_pointers};
use crate::check::{Callees, Survey};
use crate::ir::Unit;
use crate::report::{self, Diagnostic, Explanation};
use crate::source::{Detail, Edit, Options, Sources, Workspace, limits};
use crate::{check, emit, front, plan};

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
    pub reads_stored_pointers: bool,
    pub crossings: Crossings,
    /// The functions by which host code starts the kernels.
    pub launchers: Vec<String>,
    /// Fortran module summaries, by file name, to go beside the `.mod` files.
    pub summaries: Vec<(PathBuf, Vec<u8>)>,
    /// Empty unless [`Options::detail`] asks for it.
    pub explanation: Explanation,
}

impl Translation {
    pub fn failed(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Everything after the front end; each stage runs only if no error came before it.
    fn finish(&mut self, mut unit: Unit, options: &Options) {
        // The files that use a refused module can still be translated.
        self.summaries = std::mem::take(&mut unit.summaries);
        if self.failed() {
            return;
        }
        self.crossings = Crossings::of(&unit, &self.sources);
        self.reads_stored_pointers = reads_stored_pointers(&unit);
        let Some(plan) = plan::plan(&mut unit, options, &self.sources, &mut self.diagnostics) else { return };
        let output = emit::emit(&unit, &plan, options, &self.sources, &mut self.diagnostics);
        if self.failed() {
            return;
        }
        (self.edits, self.kernels) = (output.edits, output.kernels);
        if options.detail >= Detail::Regions {
            self.explanation = Explanation::new(&unit, &plan, &self.sources, &self.diagnostics);
        }
        if options.detail >= Detail::Lines {
            let generated = (&self.edits[..], self.kernels.as_deref());
            self.explanation.listings = report::listings(&unit, &plan, options, &self.sources, generated);
        }
        self.launchers = plan.regions.iter().flatten().map(|region| region.launcher.name.clone()).collect();
        self.links_device_code = unit.routines.values().any(|routine| routine.link.is_some());
    }
}

/// Only reads the file, for its [`Survey`] and its module summaries.
pub fn survey(
    path: &Path,
    options: &Options,
    workspace: &dyn Workspace,
    callees: &Callees,
) -> (Survey, Vec<(PathBuf, Vec<u8>)>) {
    let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
    let main = sources.add(path.to_owned(), workspace.read(path).unwrap_or_default());
    let unit = front::read(main, options, workspace, &mut sources, &mut diagnostics);
    let is_whole = !diagnostics.iter().any(Diagnostic::is_error);
    (if is_whole { check::survey(&unit, &sources, callees) } else { Survey::default() }, unit.summaries)
}

/// Changes nothing, and only lets the workspace learn what the file includes.
pub fn untouched(path: &Path, options: &Options, workspace: &dyn Workspace) -> Translation {
    Translation { diagnostics: Vec::from_iter(workspace.preprocess(path, options).err()), ..Translation::default() }
}

pub fn translate(path: &Path, options: &Options, workspace: &dyn Workspace) -> Translation {
    translate_among(path, options, workspace, &Callees::default())
}

/// The same where the procedures of other files are known.
pub fn translate_among(path: &Path, options: &Options, workspace: &dyn Workspace, callees: &Callees) -> Translation {
    let mut translation = Translation::default();
    match workspace.read(path) {
        Ok(bytes) => {
            let main = translation.sources.add(path.to_owned(), bytes);
            let mut unit =
                front::read(main, options, workspace, &mut translation.sources, &mut translation.diagnostics);
            // The planner changes the unit, and a fault in the program does not stop it.
            let faults = check::faults(&mut unit, &translation.diagnostics, options, &translation.sources, callees);
            translation.finish(unit, options);
            check::conclude(&mut translation.diagnostics, faults, &translation.sources);
        }
        Err(error) => translation.diagnostics.push(limits::unreadable(path, &error)),
    }
    translation
}
