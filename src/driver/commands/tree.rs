//! The files that `translate` writes, laid out as their originals are.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::driver::build::Translated;
use crate::driver::failure::{Failure, Result};
use crate::driver::files::{self, folder_of, normalised};
use crate::source::{Edit, Language, SourceFile, apply_edits};

pub struct Tree {
    /// The deepest folder that holds every source and every edited header.
    root: PathBuf,
    /// By their paths under the output folder.
    pub files: BTreeMap<PathBuf, Vec<u8>>,
    originals: Vec<PathBuf>,
}

impl Tree {
    pub fn new(all: &[Translated]) -> Result<Self> {
        let edited = edited_files(all)?;
        let sources = all.iter().map(|translated| normalised(&translated.input.path));
        let root = common_folder(sources.chain(edited.keys().cloned()));
        let originals = all.iter().flat_map(|translated| translated.files.iter().map(|(path, _)| path));
        let mut tree = Self { root, files: BTreeMap::new(), originals: originals.cloned().collect() };
        let text_of = |path: &Path| match edited.get(&normalised(path)) {
            Some((file, edits)) => Ok(apply_edits(file, edits.iter().copied())),
            None => files::read(path),
        };
        for translated in all {
            tree.add(tree.main_file(translated), text_of(&translated.input.path)?)?;
            if let Some(kernels) = &translated.translation.kernels {
                tree.add(tree.kernels_file(translated), kernels.clone().into_bytes())?;
            }
            for (header, _) in translated.headers() {
                if let Some(place) = tree.place(header) {
                    tree.add(place, text_of(header)?)?;
                }
            }
        }
        Ok(tree)
    }

    /// Where a file or folder of the user's goes, if it is part of the tree.
    pub fn place(&self, path: &Path) -> Option<PathBuf> {
        normalised(path).strip_prefix(&self.root).ok().map(Path::to_owned)
    }

    pub fn main_file(&self, translated: &Translated) -> PathBuf {
        let place = self.place(&translated.input.path).unwrap_or_default();
        if translated.is_cuda() && translated.input.language == Language::Cxx {
            place.with_extension("cu")
        } else {
            place
        }
    }

    pub fn kernels_file(&self, translated: &Translated) -> PathBuf {
        self.main_file(translated).with_extension("kernels.cu")
    }

    pub fn add(&mut self, place: PathBuf, bytes: Vec<u8>) -> Result {
        if self.files.get(&place).is_some_and(|earlier| *earlier != bytes) {
            let message = format!("two different files would be written as {}", place.display());
            return Err(Failure::with_help(
                message,
                "rename one of their sources, or translate them into separate folders",
            ));
        }
        self.files.insert(place, bytes);
        Ok(())
    }

    /// Writes nothing if any file would change an input.
    pub fn write(&self, folder: &Path) -> Result {
        for (place, bytes) in &self.files {
            let path = folder.join(place);
            if std::fs::read(&path).is_ok_and(|old| old != *bytes) {
                files::refuse_to_overwrite(&path, self.originals.iter().map(PathBuf::as_path))?;
            }
        }
        self.files.iter().try_for_each(|(place, bytes)| files::write_whole(&folder.join(place), bytes))
    }
}

/// Each changed file with the edits of every source that includes it.
fn edited_files(all: &[Translated]) -> Result<BTreeMap<PathBuf, (&SourceFile, Vec<&Edit>)>> {
    let mut edited: BTreeMap<PathBuf, (&SourceFile, Vec<&Edit>)> = BTreeMap::new();
    for Translated { translation, .. } in all {
        let by_place = translation.edits.iter().into_group_map_by(|edit| edit.span);
        for (span, edits) in by_place.into_iter().sorted_by_key(|(span, _)| *span) {
            let file = &translation.sources[span.file];
            let (_, merged) = edited.entry(normalised(&file.path)).or_insert((file, Vec::new()));
            let earlier: Vec<&str> =
                merged.iter().filter(|edit| edit.span.range() == span.range()).map(|edit| edit.text.as_str()).collect();
            if earlier.is_empty() {
                merged.extend(edits);
            } else if !earlier.into_iter().eq(edits.iter().map(|edit| edit.text.as_str())) {
                let message = format!(
                    "{}: two sources need this line translated differently",
                    translation.sources.location(span)
                );
                return Err(Failure::with_help(message, "translate them into separate folders"));
            }
        }
    }
    Ok(edited)
}

fn common_folder(paths: impl Iterator<Item = PathBuf>) -> PathBuf {
    let shared = |first: PathBuf, second: PathBuf| {
        first
            .components()
            .zip(second.components())
            .take_while(|(left, right)| left == right)
            .map(|(part, _)| part)
            .collect()
    };
    paths.map(|path| folder_of(&path).to_owned()).reduce(shared).unwrap_or_default()
}
