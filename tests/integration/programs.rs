//! Every self-checking program, in the emulator and through nvcc.

use crate::project::{Project, in_repository};

fn try_all(options: &[&str]) {
    let folders = ["tests/programs", "examples"].map(in_repository);
    let words = [&["pragmalift-test", "--verbose", "--timeout=300", &folders[0], &folders[1]], options].concat();
    assert!(Project::new(&[]).run_words(&words).succeeds().ends_with(" passed, 0 failed\n"));
}

#[test]
fn all_pass_in_the_emulator() {
    try_all(&[]);
}

#[test]
fn all_build_with_nvcc_without_a_warning() {
    try_all(&["--compile-only", "--", "-gpu=cc80"]);
}
