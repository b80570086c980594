//! `translate`: files or whole trees, into a folder that builds with CMake, nvcc and the host compilers alone.
//!
//! | Step | Modules |
//! |---|---|
//! | What is there | `selection`, `inventory`, `survey` |
//! | How it is built | `project`, from `recorded` commands or else `inferred` from its layout |
//! | Translating it | `schedule`, `outcome`, and `headers` and `crossing` for what sources share |
//! | What comes out | `tree`, `recipe`, `cmake`, `report` |
//! | Writing it safely | `destination`, `manifest` |

mod cmake;
mod crossing;
mod destination;
pub mod finding;
mod headers;
mod inferred;
mod inventory;
mod manifest;
mod modules;
mod mpi;
mod outcome;
mod paths;
mod project;
mod recipe;
mod recorded;
mod regions;
mod report;
mod schedule;
mod selection;
mod survey;
mod tree;

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::build::Translated;
use super::failure::{Failure, Result, STACK_BYTES, usual_threads};
use super::files::{self, print};
use destination::Destination;
use headers::Headers;
use inventory::Inventory;
use outcome::{Outcome, Output};
pub use project::Project;
use report::Report;
pub use selection::Selection;
use survey::Surveys;
use tree::{Content, Tree};

/// The folder in the output for all that is not the user's.
const SUPPORT: &str = "pragmalift";

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to write into
    #[arg(short, long, value_name = "DIR", required_unless_present = "dry_run")]
    output: Option<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    /// Print the report and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace files that were edited in DIR, and move them to DIR/pragmalift/replaced
    #[arg(long)]
    force: bool,
    /// The form of the report
    #[arg(long, value_enum, default_value_t)]
    format: report::Format,
    /// The same as --format json
    #[arg(long, conflicts_with = "format")]
    json: bool,
    /// How many files to translate at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<usize>,
}

/// All that is known once the output has been laid out.
struct Migration<'a> {
    inventory: &'a Inventory,
    surveys: &'a Surveys,
    project: &'a Project,
    /// One for each of the project's compilations.
    outcomes: &'a [Outcome],
    headers: &'a Headers,
    tree: &'a Tree,
}

/// `words` are the paths and the compiler flags.
pub fn translate(arguments: &Arguments, words: &[String]) -> Result {
    let threads = rayon::ThreadPoolBuilder::new()
        .num_threads(arguments.jobs.unwrap_or_else(usual_threads))
        .stack_size(STACK_BYTES);
    let threads = threads.build().map_err(|error| Failure::new(format!("cannot start a thread: {error}")))?;
    let report = threads.install(|| migrate(arguments, words))?;
    files::tell(&report.errors());
    print(&report.printed(if arguments.json { report::Format::Json } else { arguments.format }))?;
    if report.has_errors() { Err(Failure::Reported) } else { Ok(()) }
}

fn migrate(arguments: &Arguments, words: &[String]) -> Result<Report> {
    let (inventory, mut surveys, project) = arguments.selection.read(words, arguments.output.as_deref())?;
    let (outcomes, headers) = schedule::translate(&project)?;
    surveys.add(headers.reached.keys().cloned());
    let outputs = outcomes.iter().map(|outcome| &outcome.output).collect_vec();
    let mut tree = Tree::new(&inventory, &project, &outputs, &headers)?;
    let notes = cmake::add_build(&mut tree, &project, &outcomes)?;

    let mut report = Report::new(
        &Migration {
            inventory: &inventory,
            surveys: &surveys,
            project: &project,
            outcomes: &outcomes,
            headers: &headers,
            tree: &tree,
        },
        notes,
    );
    let Some(folder) = &arguments.output else { return Ok(report) };
    let destination = Destination::examine(folder, &tree, &inventory)?;
    let is_blocked = !arguments.force && !destination.conflicts.is_empty();
    let writes = !arguments.dry_run && !is_blocked && outcomes.iter().any(|outcome| !outcome.has_errors());
    report.add_destination(folder, &destination, arguments.force, writes);
    if writes {
        destination.write(arguments.force)?;
    }
    Ok(report)
}

/// The sources alone, for `run --keep`.
pub fn write_sources(all: &[Translated], folder: &Path) -> Result {
    let outputs = all.iter().map(|translated| Output::new(translated, Default::default())).collect_vec();
    let mut headers = Headers::default();
    for output in &outputs {
        headers.add(output).map_err(|clash| Failure::with_help(clash.message, "run without --keep"))?;
    }
    let tree = Tree::new(&Inventory::default(), &Project::default(), &outputs.iter().collect_vec(), &headers)?;
    let originals = || all.iter().flat_map(|translated| &translated.files).map(|(path, _)| path.as_path());
    let mut changed = Vec::new();
    for (place, item) in &tree.items {
        let bytes = match &item.content {
            Content::Bytes(bytes) => bytes.to_vec(),
            Content::CopyOf(original) => files::read(original)?,
            Content::Link(_) | Content::Folder => continue,
        };
        let path = folder.join(place);
        if !files::holds(&path, &bytes) {
            files::refuse_to_overwrite(&path, originals())?;
            changed.push((path, bytes));
        }
    }
    changed.iter().try_for_each(|(path, bytes)| files::write_whole(path, bytes))?;
    for (output, placed) in outputs.iter().zip(&tree.placed) {
        files::tell(&format!("{}\n", report::File::new(output, placed, false).under(folder)));
    }
    Ok(())
}
