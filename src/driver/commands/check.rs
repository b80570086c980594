//! `check` and `explain`, which translate and write nothing.

use crate::driver::build::{Build, Translated};
use crate::driver::failure::{Failure, Result};
use crate::driver::files::print;
use crate::driver::module_order::in_module_order;

pub fn check(build: &Build) -> Result {
    translate_all(build).map(drop)
}

pub fn explain(build: &Build) -> Result {
    for Translated { input, translation, .. } in translate_all(build)? {
        match translation.explanation.as_str() {
            "" => print(&format!("{} has no compute region.\n", input.path.display()))?,
            explanation => print(explanation)?,
        }
    }
    Ok(())
}

/// Goes on past a file with errors, so that one run reports them all.
pub fn translate_all(build: &Build) -> Result<Vec<Translated>> {
    let mut all = Vec::new();
    let mut failed = false;
    for input in in_module_order(build.flags.inputs()) {
        match build.translate(input).and_then(|translated| build.check_host_code(&translated).map(|()| translated)) {
            Ok(translated) => all.push(translated),
            Err(Failure::Reported) => failed = true,
            Err(problem) => return Err(problem),
        }
    }
    if failed { Err(Failure::Reported) } else { Ok(all) }
}
