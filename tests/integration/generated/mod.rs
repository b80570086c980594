//! Random loop nests, each compared with a copy of itself that has no directives and so runs in order on the host.

mod dialect;
mod directives;
mod program;
mod scope;
mod statements;

use std::ops::Range;
use std::path::PathBuf;
use std::{env, fs};

use crate::project::Project;

/// Every pair of language and model once.
const QUICK_SEEDS: Range<u64> = 0..4;

fn seeds() -> Range<u64> {
    let Ok(wanted) = env::var("GENERATED_SEEDS") else { return QUICK_SEEDS };
    let (first, end) = wanted.split_once("..").expect("GENERATED_SEEDS is a range, such as 100..140");
    first.parse().unwrap()..end.parse().unwrap()
}

fn write_programs(folder: PathBuf) {
    fs::create_dir_all(&folder).unwrap();
    for (name, text) in seeds().map(program::generate) {
        fs::write(folder.join(name), text).unwrap();
    }
}

#[test]
fn random_nests_give_their_serial_results_tuned_or_not() {
    if let Some(folder) = env::var_os("GENERATED_FOLDER") {
        return write_programs(folder.into());
    }
    // Tuned kernels run backwards, since threads that run in order would hide a dependence that was missed.
    for (level, backwards) in [("-O1", "1"), ("-O0", "0")] {
        let project = Project::new(&[]).with("PRAGMALIFT_EMULATOR_BACKWARDS", backwards);
        write_programs(project.path("programs"));
        let report = project.run(&format!("pragmalift-test programs --verbose --timeout=300 -- {level}")).succeeds();
        assert!(report.ends_with(&format!("{} passed, 0 failed\n", seeds().count())), "{report}");
    }
}
