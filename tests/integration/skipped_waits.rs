//! Counts the host's waits in programs that say, after each of their cases, how many it should have had.

use crate::project::{Project, in_repository};

fn waits_and_launches(name: &str, flags: &str) -> String {
    let path = in_repository(&format!("tests/programs/runtime/{name}"));
    let project = Project::new(&[]).with("PRAGMALIFT_NOTIFY", "9");
    let ran = project.run_words(&["pragmalift", "run", "--emulate", flags, &path]);
    assert_eq!(ran.stdout.trim(), "ok", "{ran:?}");
    ran.stderr
}

fn count(lines: &[&str], word: &str) -> usize {
    lines.iter().filter(|line| line.starts_with(word)).count()
}

#[test]
fn each_case_waits_as_often_as_it_says() {
    for name in ["skipped_waits.c", "skipped_waits.cpp", "skipped_waits.f90"] {
        let log = waits_and_launches(name, "-O2");
        let lines: Vec<_> = log.lines().collect();
        assert!(count(&lines, "case") > 1, "{log}");
        for case in lines.split_inclusive(|line| line.starts_with("case")) {
            let title = case.last().unwrap();
            let waits = count(case, "wait");
            assert!(title.starts_with(&format!("case {waits} ")), "{name}: {waits} waits in {title}");
        }
    }
}

#[test]
fn without_tuning_every_synchronous_region_waits() {
    let log = waits_and_launches("skipped_waits.c", "-O0");
    let synchronous = log.lines().filter(|line| line.ends_with("queue=sync")).count();
    assert_eq!(count(&log.lines().collect::<Vec<_>>(), "wait"), synchronous);
}
