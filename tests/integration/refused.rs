//! Input that `check` must diagnose. A comment `expect: TEXT` asks for a diagnostic that holds TEXT and shows that line,
//! and `expect-next: TEXT` does so for the line below.

use std::fs;
use std::path::Path;

use crate::project::{Project, in_repository};

#[test]
fn each_gets_its_diagnostics() {
    let files = fs::read_dir(in_repository("tests/refused")).unwrap().map(|entry| entry.unwrap().path());
    let complaints: Vec<String> = files.filter(|path| path.is_file()).filter_map(|path| complaint(&path)).collect();
    assert!(complaints.is_empty(), "{}", complaints.join("\n"));
}

fn complaint(path: &Path) -> Option<String> {
    let ran = Project::new(&[]).run_words(&[Path::new("pragmalift"), Path::new("check"), path]);
    let expected = expectations(&String::from_utf8_lossy(&fs::read(path).unwrap()));
    let is_met =
        |(line, text): &&(usize, String)| ran.stderr.split("\n\n").any(|diagnostic| shows(diagnostic, *line, text));
    let unmet: Vec<_> = expected.iter().filter(|expectation| !is_met(expectation)).collect();
    let is_right = ran.code == Some(1) && !expected.is_empty() && unmet.is_empty();
    (!is_right).then(|| {
        format!(
            "{}: exit {:?}, of {} expectations unmet: {unmet:?}\n{}",
            path.display(),
            ran.code,
            expected.len(),
            ran.stderr
        )
    })
}

fn expectations(source: &str) -> Vec<(usize, String)> {
    let expectation = |(line, number): (&str, usize)| {
        let (marker, distance) = if line.contains("expect-next:") { ("expect-next:", 1) } else { ("expect:", 0) };
        Some((number + distance, line.split_once(marker)?.1.trim().trim_end_matches("*/").trim().to_owned()))
    };
    source.lines().zip(1..).filter_map(expectation).collect()
}

/// The quoted source holds the expectation itself, so only the other lines count for the text.
fn shows(diagnostic: &str, line: usize, text: &str) -> bool {
    let number = |row: &str| row.split_once('|')?.0.trim().parse::<usize>().ok();
    let rows: Vec<&str> = diagnostic.lines().collect();
    let is_marked =
        |pair: &[&str]| number(pair[0]) == Some(line) && number(pair[1]).is_none() && pair[1].contains(['^', '-']);
    rows.windows(2).any(is_marked) && rows.iter().any(|row| number(row).is_none() && row.contains(text))
}

#[test]
fn the_emulator_stops_at_a_divergent_barrier() {
    let ran = Project::new(&[]).run_words(&[
        "pragmalift",
        "run",
        "--emulate",
        &in_repository("tests/refused/divergent_barrier.cu"),
    ]);
    ran.fails_with(&["warning[divergent-barrier]"]);
    let stop = ran.stderr.lines().last().unwrap();
    assert!(
        ["divergent barrier in block", "barrier.cu:8", "barrier.cu:10"].iter().all(|part| stop.contains(part)),
        "{stop}"
    );
}
