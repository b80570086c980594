//! A copy of a source file and all that it includes, with the edits applied, laid out as the originals are.
//!
//! A quoted `#include` looks beside the file that holds it before any flag counts. So an edited header can hide its
//! original only if every file that leads to it is copied too.

use std::path::{Component, Path, PathBuf};

use super::Translated;
use crate::driver::failure::Result;
use crate::driver::files;
use crate::source::{Language, Sources, apply_edits_with_line_markers};

pub struct Mirror {
    pub language: Language,
    /// Stands for the root of the file system.
    pub root: PathBuf,
    /// The main file, where the user has it.
    pub original: PathBuf,
    pub main: PathBuf,
}

impl Mirror {
    /// Each copy passes through `finish` last.
    pub fn create(root: PathBuf, translated: &Translated, finish: fn(Vec<u8>) -> Vec<u8>) -> Result<Self> {
        let Translated { input, translation, included, .. } = translated;
        let main = place(&root, &input.path);
        for path in std::iter::once(&input.path).chain(included) {
            let mut unedited = Sources::default();
            let mut same_files = translation.sources.iter().filter(|(_, file)| files::is_same_file(&file.path, path));
            let text = match same_files.find(|(id, _)| translation.edits.iter().any(|edit| edit.span.file == *id)) {
                Some((id, file)) => {
                    let edits = translation.edits.iter().filter(|edit| edit.span.file == id);
                    apply_edits_with_line_markers(file, edits, input.language)
                }
                None => {
                    let id = unedited.add(path.clone(), files::read(path)?);
                    apply_edits_with_line_markers(&unedited[id], [], input.language)
                }
            };
            create_folders_on_the_way(&root, path)?;
            files::write_whole(&place(&root, path), &finish(text))?;
        }
        Ok(Self { language: input.language, root, original: input.path.clone(), main })
    }

    pub fn copy_of(&self, path: &Path) -> Option<PathBuf> {
        Some(place(&self.root, path)).filter(|copy| copy.exists())
    }
}

fn place(root: &Path, path: &Path) -> PathBuf {
    root.join(PathBuf::from_iter(files::normalised(path).components().filter(|part| *part != Component::RootDir)))
}

/// `a/../b.h` can be opened only where `a` exists.
fn create_folders_on_the_way(root: &Path, path: &Path) -> Result {
    path.ancestors()
        .skip(1)
        .filter(|folder| folder.is_dir())
        .try_for_each(|folder| files::create_folder(&place(root, folder)))
}
