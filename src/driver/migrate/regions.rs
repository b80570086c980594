//! The fate of every compute region in the tree, translated or not.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Serialize;

use super::Migration;
use super::finding::in_file;
use super::outcome::Outcome;
use super::paths::{real, text};
use super::survey::Directive;
use crate::report::explanation;
use crate::report::{Located, Rule, Severity};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Region {
    pub file: String,
    pub line: usize,
    pub directive: String,
    pub fate: Fate,
    /// The fate in a few words.
    pub summary: String,
    pub kernels: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Fate {
    Refused,
    /// Its file is copied as it is, for an error elsewhere in it.
    HeldBack,
    /// No compilation reached it.
    Skipped,
    #[serde(untagged)]
    #[strum(transparent)]
    Translated(explanation::Fate),
}

impl Region {
    /// The region, then each that was fused into it.
    pub fn translated(region: &explanation::Region) -> Vec<Self> {
        let first = Self {
            file: text(&real(Path::new(&region.place.file))),
            line: region.place.line,
            directive: region.directive.clone(),
            fate: Fate::Translated(region.fate),
            summary: region.summary.clone(),
            kernels: region.kernels.iter().map(|kernel| kernel.name.clone()).collect(),
        };
        let fused = region.fused.iter().map(|fused| Self {
            line: fused.line,
            directive: fused.directive.clone(),
            summary: format!("fused into the region at line {}", first.line),
            ..first.clone()
        });
        std::iter::once(first.clone()).chain(fused).collect()
    }

    fn untranslated(path: &Path, directive: &Directive, fate: Fate, summary: &str) -> Self {
        let (line, directive) = (directive.line, directive.text.clone());
        Self { file: text(&real(path)), line, directive, fate, summary: summary.to_owned(), kernels: Vec::new() }
    }
}

/// Each region once for each fate that it meets, by file and line, and a warning for each file with skipped ones.
pub fn all(migration: &Migration) -> (Vec<Region>, Vec<Located>) {
    let mut regions = Regions::default();
    migration.outcomes.iter().flat_map(|outcome| &outcome.regions).for_each(|region| regions.add(region.clone()));
    for outcome in migration.outcomes.iter().filter(|outcome| outcome.is_refused) {
        regions.add_refused(migration, outcome);
    }
    let compiled: HashSet<&PathBuf> = migration.project.compilations.iter().flat_map(|each| &each.reach).collect();
    let surveyed = migration.surveys.iter().filter(|(path, _)| migration.tree.place(path).is_some());
    let mut warnings = Vec::new();
    for (path, survey) in surveyed.sorted_by_key(|(path, _)| *path) {
        let (why, fix) = if migration.inventory.is_excluded(path) {
            ("it is excluded", None)
        } else if compiled.contains(&path.to_owned()) {
            (
                "an #if or the choice of model leaves it out",
                Some("if it is wanted, add its -D flag, -fopenacc or -fopenmp"),
            )
        } else {
            (
                "the build does not compile its file",
                Some("if it is wanted, add it to the build, or name it after the tree"),
            )
        };
        let written = survey.directives.iter().filter(|directive| directive.is_region);
        let skipped = written.map(|directive| Region::untranslated(path, directive, Fate::Skipped, why));
        let skipped = skipped.filter(|region| !regions.knows(region)).collect_vec();
        if let (Some(first), Some(fix)) = (skipped.first(), fix) {
            let more = if skipped.len() > 1 { format!("and {} more are", skipped.len() - 1) } else { "is".to_owned() };
            let message = format!("this region {more} not translated, since {why}");
            warnings.push(in_file(Severity::Warning, Rule::Skipped, path, first.line, message, fix));
        }
        skipped.into_iter().for_each(|region| regions.add(region));
    }
    (regions.0.into_values().flatten().collect(), warnings)
}

#[derive(Default)]
struct Regions(BTreeMap<(String, usize), Vec<Region>>);

impl Regions {
    fn add(&mut self, region: Region) {
        let here = self.0.entry((region.file.clone(), region.line)).or_default();
        if !here.contains(&region) {
            here.push(region);
        }
    }

    fn knows(&self, region: &Region) -> bool {
        self.0.contains_key(&(region.file.clone(), region.line))
    }

    /// An error counts against the region that stands last before it, unless another directive comes between.
    fn add_refused(&mut self, migration: &Migration, outcome: &Outcome) {
        let source = &outcome.output.source;
        for path in std::iter::once(source).chain(outcome.output.headers.iter().map(|header| &header.path)) {
            let directives = &migration.surveys[path].directives;
            let places = outcome.errors().filter_map(|error| error.location.as_ref());
            let lines = places.filter(|place| real(Path::new(&place.file)) == real(path)).map(|place| place.line);
            let last_before = |line| directives.partition_point(|directive| directive.line <= line).checked_sub(1);
            let blamed: HashSet<usize> = lines.filter_map(last_before).collect();
            for (at, directive) in directives.iter().enumerate().filter(|(_, directive)| directive.is_region) {
                let region = match blamed.contains(&at) {
                    true => Region::untranslated(path, directive, Fate::Refused, "see the error"),
                    false => Region::untranslated(path, directive, Fate::HeldBack, "its source has an error elsewhere"),
                };
                if path == source || !self.knows(&region) {
                    self.add(region);
                }
            }
        }
    }
}
