//! The commands that give a target its libraries.

use std::path::Path;

use itertools::Itertools;

use super::Writer;
use super::additions::nvidias_library;
use super::command::{Command, escaped, quoted};
use super::sources::language_name;
use crate::driver::build::Bridges;
use crate::driver::failure::Result;
use crate::driver::machine::runtime::FORTRAN_ARCHIVE;
use crate::driver::migrate::project::{Kind, Link};
use crate::driver::migrate::recorded::library_stem;
use crate::driver::migrate::{inventory, mpi};
use crate::source::Language;

/// CMake gives these itself, or `pragmalift_link` does.
const OWN_FLAG_PREFIXES: [&str; 6] =
    ["-shared", "-Wl,-soname", "-Wl,--dependency-file", "-lgomp", "-lomp", "-lpragmalift_runtime"];

impl Writer<'_> {
    pub(super) fn links(&mut self, at: usize) -> Result<Option<Command>> {
        let (project, mut items) = (self.project, Vec::new());
        let target = &project.targets[at];
        let from_mpi = self.mpi_libraries(at);
        let uses_mpi = project.compilations.iter().any(|each| each.mpi != mpi::Use::None);
        let links =
            if uses_mpi { mpi::without_libraries(&target.links).collect_vec() } else { target.links.iter().collect() };
        for link in links {
            items.extend(self.item(link)?);
        }
        // CMake finds a module, and builds it first, only through a link.
        let providers = target.compilations.iter().flat_map(|&each| &project.providers.direct[each]);
        let homes = providers
            .filter(|provider| project.homes[**provider] != at && !target.compilations.contains(provider))
            .map(|&each| project.homes[each]);
        let unlinked = homes.filter(|&home| !target.links.contains(&Link::Target(home))).unique();
        let libraries = unlinked.filter(|&home| project.targets[home].kind != Kind::Program);
        items.extend(libraries.map(|home| self.names[home].clone()).chain(from_mpi));
        let command = Command::new("target_link_libraries", &self.names[at]);
        Ok((!items.is_empty()).then(|| command.with_code("PRIVATE", items)))
    }

    pub(super) fn bridges(&mut self, at: usize) -> Result<Option<Command>> {
        let outcomes = self.project.linked_into(at).into_iter().map(|each| &self.outcomes[each]);
        let files = outcomes.map(|outcome| (&outcome.crossings, outcome.output.language.holds_kernels())).collect_vec();
        let is_linked = self.project.targets[at].kind != Kind::StaticLibrary;
        let Some(bridges) = is_linked.then(|| Bridges::between(&files)).flatten() else { return Ok(None) };
        let source = self.add_support(format!("bridges/{}.s", self.names[at]), bridges.to_string())?;
        let command = Command::new("pragmalift_bridge", &self.names[at]).with("FILE", [source.to_string_lossy()]);
        Ok(Some(command.with("FLAGS", bridges.link_flags())))
    }

    /// A source may want MPI only under an `#if`, so its absence is left for the compiler to report.
    fn mpi_libraries(&self, at: usize) -> Vec<String> {
        let compilations = self.project.targets[at].compilations.iter().map(|&each| &self.project.compilations[each]);
        let languages = compilations.filter(|each| each.mpi != mpi::Use::None).map(|each| match each.input.language {
            Language::Cuda => language_name(Language::Cxx),
            language => language_name(language),
        });
        languages.unique().map(|language| format!("$<TARGET_NAME_IF_EXISTS:MPI::MPI_{language}>")).collect()
    }

    fn item(&mut self, link: &Link) -> Result<Option<String>> {
        Ok(match link {
            Link::Target(at) => Some(self.names[*at].clone()),
            Link::Flag(words) if nvidias_library(link).is_none() => self.flag(words),
            Link::Flag(_) | Link::Startup(_) => None,
            Link::Folder(path) if self.is_in_old_build(path) || !path.exists() => None,
            Link::Folder(path) => Some(match self.tree.place(path).filter(|place| self.tree.is_whole(place)) {
                Some(place) => format!("\"-L\\\"{}\\\"\"", in_output(&place)),
                None => {
                    self.outside.insert(path.clone());
                    quoted(&for_shell(&format!("-L{}", path.display())))
                }
            }),
            // A record of the drop-in compilers names their own copy of the runtime.
            Link::File(path) if path.ends_with(FORTRAN_ARCHIVE) => None,
            // Each distribution has its own place for these.
            Link::File(path) if is_system_library(path) => {
                self.flag(&[format!("-l{}", library_stem(&path.file_name().unwrap_or_default().to_string_lossy()))])
            }
            Link::File(path) => {
                match path.is_file().then(|| self.tree.copy(path, inventory::Kind::File)).transpose()? {
                    Some(Some(place)) => {
                        self.prebuilt.insert(path.clone());
                        Some(format!("\"{}\"", in_output(&place)))
                    }
                    _ => {
                        self.outside.insert(path.clone());
                        Some(quoted(&path.to_string_lossy()))
                    }
                }
            }
        })
    }

    fn flag(&self, words: &[String]) -> Option<String> {
        let old_build = self.project.build_folder.as_ref().map(|folder| folder.to_string_lossy());
        let names_old_build = old_build.is_some_and(|folder| words.iter().any(|word| word.contains(&*folder)));
        let is_ours = OWN_FLAG_PREFIXES.iter().any(|prefix| words[0].starts_with(prefix));
        (!names_old_build && !is_ours).then(|| quoted(&words.iter().map(|word| for_shell(word)).join(" ")))
    }
}

fn in_output(place: &Path) -> String {
    format!("${{PROJECT_SOURCE_DIR}}/{}", escaped(&place.to_string_lossy()))
}

/// CMake hands a link flag to the shell as it is.
fn for_shell(word: &str) -> String {
    let is_plain = word.chars().all(|character| character.is_alphanumeric() || "+,-./:=_".contains(character));
    // An item that does not begin with a dash would be taken for a library.
    let (dash, rest) = word.split_at(usize::from(word.starts_with('-')));
    if is_plain { word.to_owned() } else { format!("{dash}{}", shlex::try_quote(rest).unwrap_or_default()) }
}

fn is_system_library(path: &Path) -> bool {
    let folder = path.parent().and_then(|folder| folder.strip_prefix("/usr").ok()).unwrap_or(path);
    let is_searched = ["lib", "lib64", "lib/x86_64-linux-gnu"].iter().any(|usual| folder == Path::new(usual));
    (is_searched || folder.starts_with("lib/gcc"))
        && path.extension().is_some_and(|suffix| suffix == "so" || suffix == "a")
}
