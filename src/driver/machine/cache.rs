//! Folders that are made once, named after what they are made from, and never changed.

use std::env;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::driver::failure::{Failure, IoContext, Result};
use crate::driver::files;

pub fn root() -> Result<PathBuf> {
    let setting = |variable| env::var_os(variable).filter(|value| !value.is_empty()).map(PathBuf::from);
    let root = setting("PRAGMALIFT_CACHE")
        .or_else(|| Some(setting("XDG_CACHE_HOME")?.join("pragmalift")))
        .or_else(|| Some(env::home_dir()?.join(".cache/pragmalift")));
    root.map(|root| files::normalised(&root)).ok_or_else(|| unusable("there is no home folder"))
}

/// The folder for `key`, which `fill` makes if no process has yet.
pub fn folder(kind: &str, key: impl Hash, fill: impl FnOnce(&Path) -> Result) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    key.hash(&mut hasher);
    let root = root()?;
    let folder = root.join(format!("{kind}-{:016x}", hasher.finish()));
    if folder.is_dir() {
        return Ok(folder);
    }
    let lock = fs::create_dir_all(&root).and_then(|()| File::create(root.join(format!("{kind}.lock"))));
    let lock = lock.map_err(|error| unusable(&format!("{}: {error}", root.display())))?;
    // The lock only saves work: where a file system has none, the rename still lets just one whole folder in.
    lock.lock().ok();
    if !folder.is_dir() {
        let draft = TempDir::new_in(&root).or_cannot("create a folder in", &root)?;
        fill(draft.path())?;
        if let Err(error) = fs::rename(draft.path(), &folder)
            && !folder.is_dir()
        {
            return Err(error).or_cannot("create", &folder);
        }
    }
    Ok(folder)
}

fn unusable(reason: &str) -> Failure {
    Failure::with_help(
        format!("cannot keep the runtime: {reason}"),
        "set PRAGMALIFT_CACHE to a folder that you can write",
    )
}
