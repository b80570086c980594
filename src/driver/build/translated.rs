//! A translation, with every file of the user's that it reached.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::cuda_names::ClashingNames;
use crate::Translation;
use crate::driver::failure::Result;
use crate::driver::files;
use crate::driver::input::Input;
use crate::ir::OtherFiles;
use crate::source::{Edit, FileId, Language};

pub struct Translated {
    pub input: Input,
    pub translation: Translation,
    /// The input and all that it includes, spelt as the compiler found them. Two spellings of a file have one id.
    pub files: Vec<(PathBuf, FileId)>,
    pub clashing: ClashingNames,
    /// What it was translated for.
    pub others: OtherFiles,
}

impl Translated {
    pub fn new(input: Input, mut translation: Translation, included: Vec<PathBuf>) -> Result<Self> {
        let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let Translation { sources, edits, .. } = &mut translation;
        // Edited files come last, so that theirs is the id that stays.
        let known = sources.iter().map(|(id, _)| id).chain(edits.iter().map(|edit| edit.span.file));
        let mut ids: HashMap<PathBuf, FileId> = known.map(|id| (identity(&sources[id].path), id)).collect();
        let mut files = Vec::new();
        for path in std::iter::once(input.path.clone()).chain(included) {
            let id = match ids.get(&identity(&path)) {
                Some(&id) => id,
                None => sources.add(path.clone(), files::read(&path)?),
            };
            ids.insert(identity(&path), id);
            files.push((path, id));
        }
        Ok(Self { input, translation, files, clashing: ClashingNames::default(), others: OtherFiles::NONE })
    }

    /// Whether it becomes CUDA as a whole, and the text stands in it or in a header of the user's.
    pub fn cuda_mentions(&self, text: &str) -> bool {
        self.is_cuda() && self.files.iter().any(|(_, id)| self.translation.sources[*id].bytes.contains_str(text))
    }

    pub fn has_device_code(&self) -> bool {
        self.is_cuda() || self.translation.kernels.is_some()
    }

    pub fn is_unchanged(&self) -> bool {
        self.translation.edits.is_empty() && self.translation.kernels.is_none()
    }

    /// Whether the file itself is CUDA now.
    pub fn is_cuda(&self) -> bool {
        self.input.language == Language::Cuda || (self.input.language.holds_kernels() && !self.is_unchanged())
    }

    pub(super) fn become_cuda(&mut self) {
        if !self.is_cuda() {
            let top = crate::emit::host::top(&self.translation.sources, self.files[0].1);
            self.translation.edits.push(Edit::new(top, "#include <pragmalift.cuh>\n"));
        }
    }

    pub fn headers(&self) -> impl Iterator<Item = &(PathBuf, FileId)> {
        self.files.iter().skip(1)
    }

    pub fn edits_to(&self, file: FileId) -> impl Iterator<Item = &Edit> {
        self.translation.edits.iter().filter(move |edit| edit.span.file == file)
    }
}
