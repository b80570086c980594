//! `translate`: the sources to keep, with the runtime and a script that builds them.

use std::path::Path;

use super::check::translate_all;
use super::script;
use super::tree::Tree;
use crate::driver::build::{Build, Translated};
use crate::driver::failure::Result;
use crate::driver::files::print;
use crate::driver::machine::runtime::{HEADERS, STATIC_LIBRARY};

/// The folder in the output for all that is not the user's.
pub const SUPPORT: &str = "pragmalift";

pub fn translate(build: &Build, folder: &Path) -> Result {
    let all = translate_all(build)?;
    let mut tree = Tree::new(&all)?;
    let listing = listing(&all, &tree, folder);
    let script = Path::new(SUPPORT).join("build.sh");
    tree.add(script.clone(), script::build_script(build, &all, &tree)?.into_bytes())?;
    for translated in &all {
        for (name, text) in translated.clashing.headers() {
            tree.add(script::names_folder(&tree, translated).join(name), text.into_bytes())?;
        }
    }
    for (name, bytes) in
        HEADERS.files.iter().chain(STATIC_LIBRARY.files).filter(|(name, _)| !name.starts_with("emulator/"))
    {
        tree.add(Path::new(SUPPORT).join(name), bytes.to_vec())?;
    }
    tree.write(folder)?;
    print(&format!("{listing}Build with nvcc: sh {}\n", script::quoted(folder.join(script))))
}

/// The sources alone, for `run --keep`.
pub fn write_sources(all: &[Translated], folder: &Path) -> Result {
    let tree = Tree::new(all)?;
    tree.write(folder)?;
    eprint!("{}", listing(all, &tree, folder));
    Ok(())
}

fn listing(all: &[Translated], tree: &Tree, folder: &Path) -> String {
    let line = |translated: &Translated| {
        let (source, main) = (translated.input.path.display(), folder.join(tree.main_file(translated)));
        match translated.translation.kernels {
            Some(_) => format!(
                "{source} -> {}, with its CUDA in {}\n",
                main.display(),
                folder.join(tree.kernels_file(translated)).display()
            ),
            None if translated.is_unchanged() => format!("{source} -> {}, unchanged\n", main.display()),
            None => format!("{source} -> {}\n", main.display()),
        }
    };
    all.iter().map(line).collect()
}
