//! What `check` finds in a program, how it reports that, and the manual's examples.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use pragmalift::Rule;
use serde_json::Value;
use strum::IntoEnumIterator;

use crate::project::{Project, in_repository};

/// Prints `0`, as the host's copy is stale, and reads a private that has no value.
const FAULTY: &str = r#"#include <stdio.h>
int main(void) {
  int a[4] = {0}, t = 1;
#pragma acc data copy(a)
  {
#pragma acc parallel loop private(t)
    for (int i = 0; i < 4; i++) a[i] = 0 * t + 1;
    printf("%d\n", a[0]);
  }
}
"#;

/// Line, severity and id.
type Found = BTreeSet<(u64, String, String)>;

fn report(project: &Project, format: &str, file: &str) -> (Option<i32>, Value) {
    let ran = project.run_words(&["pragmalift", "check", "--format", format, file]);
    (ran.code, serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}")))
}

fn described(found: &Value) -> (u64, String, String) {
    let text = |key: &str| found[key].as_str().unwrap().to_owned();
    (found["location"]["line"].as_u64().unwrap_or(0), text("severity"), text("id"))
}

fn found_in(name: &str, source: impl AsRef<[u8]>) -> Found {
    let project = Project::new(&[]);
    project.write(name, source);
    let (code, json) = report(&project, "json", name);
    let found: Found = json["diagnostics"].as_array().unwrap().iter().map(described).collect();
    assert_eq!(code, Some(found.iter().any(|(_, severity, _)| severity == "error").into()), "{name}");
    found
}

fn marked_in(source: &str) -> Found {
    let mark = |(line, number): (&str, u64)| {
        let (before, id) = line.rsplit_once(": ")?;
        let severity = ["error", "warning"].into_iter().find(|severity| before.ends_with(severity))?;
        Some((number, severity.to_owned(), id.to_owned()))
    };
    source.lines().zip(1..).filter_map(mark).collect()
}

fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[test]
fn the_marked_lines_are_reported_and_no_others() {
    for path in entries(in_repository("tests/faults")).filter(|path| path.is_file()) {
        let (name, source) = (path.file_name().unwrap().to_str().unwrap(), fs::read_to_string(&path).unwrap());
        let saved_on_windows = format!("\u{feff}{}", source.replace('\n', "\r\n"));
        for saved in [&source, &saved_on_windows] {
            let mut found = found_in(name, saved);
            found.retain(|(_, severity, _)| severity != "remark");
            let differences = Vec::from_iter(found.symmetric_difference(&marked_in(&source)).cloned());
            assert!(!found.is_empty() && differences.is_empty(), "{name}: {differences:?}");
        }
    }
}

#[test]
fn data_is_followed_through_the_files_of_a_tree() {
    for tree in entries(in_repository("tests/faults")).filter(|path| path.is_dir()) {
        let (_, json) = report(&Project::new(&[]), "json", tree.to_str().unwrap());
        for path in entries(&tree) {
            let is_here = |it: &&Value| path.ends_with(it["location"]["file"].as_str().unwrap());
            let found: Found = json["diagnostics"].as_array().unwrap().iter().filter(is_here).map(described).collect();
            assert_eq!(found, marked_in(&fs::read_to_string(&path).unwrap()), "{}", path.display());
        }
    }
}

#[test]
fn the_manual_has_a_bad_and_a_good_example_of_every_rule() {
    let manual = fs::read_to_string(in_repository("docs/diagnostics.md")).unwrap();
    for rule in Rule::iter() {
        let heading = format!("### `{}`\n\n{}\n", rule.id(), rule.summary());
        let (_, section) = manual.split_once(&heading).unwrap_or_else(|| panic!("the manual lacks:\n{heading}"));
        // These need a tree, and the tests of migration have one for each.
        if [Rule::SharedHeader, Rule::Skipped, Rule::Build, Rule::EditedOutput].contains(&rule) {
            continue;
        }
        let example = section.split_once("```diff\n").and_then(|(_, rest)| rest.split("```").next()).unwrap();
        let name = example.split_whitespace().nth(1).unwrap();
        let without = |mark| {
            example
                .lines()
                .filter(|line| !line.starts_with(mark))
                .map(|line| format!("{}\n", &line[1..]))
                .collect::<String>()
        };
        let bad = found_in(name, without('+'));
        assert!(bad.iter().any(|(.., id)| id == rule.id()), "{name}: {bad:?}");
        assert_eq!(found_in(name, without('-')), Found::new(), "{name}");
    }
}

#[test]
fn a_faulty_program_still_builds_and_runs_with_warnings() {
    let project = Project::new(&[("a.c", FAULTY)]);
    project.run("pragmalift check a.c").fails_with(&["error[unset-private]", "a[i] = 0 * t + 1;", "`firstprivate(t)`"]);
    let ran = project.run("pragmalift run --emulate a.c");
    assert!(["warning[unset-private]", "warning[stale-copy]"].iter().all(|id| ran.stderr.contains(id)), "{ran:?}");
    assert_eq!(ran.succeeds(), "0\n");
}

#[test]
fn sarif_has_the_rule_the_level_and_both_places() {
    let (code, log) = report(&Project::new(&[("my a.c", FAULTY)]), "sarif", "my a.c");
    let (run, result) = (&log["runs"][0], &log["runs"][0]["results"][0]);
    assert_eq!((code, &log["version"], &result["level"]), (Some(1), &"2.1.0".into(), &"error".into()));
    assert_eq!(run["tool"]["driver"]["rules"][result["ruleIndex"].as_u64().unwrap() as usize]["id"], "unset-private");
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "my%20a.c");
    assert_eq!([&place["region"]["startLine"], &place["region"]["startColumn"]], [7, 44]);
    assert_eq!(result["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 6);
}

#[test]
fn sarif_doubles_braces_and_takes_a_diagnostic_with_no_place() {
    let header = "static void f(void) {\n#pragma acc parallel\n{}\n}\n";
    let project = Project::new(&[("{system}/f.h", header), ("a.c", "#include <f.h>\n")]);
    let ran =
        project.run_words(&["pragmalift", "check", "--format", "sarif", "a.c", "-fopenacc", "-isystem", "{system}"]);
    let result = &serde_json::from_str::<Value>(&ran.stdout).unwrap()["runs"][0]["results"][0];
    assert!(result["message"]["text"].as_str().unwrap().contains("{{system}}/f.h"), "{result}");
    assert_eq!(result["locations"], Value::Array(Vec::new()));
}

#[test]
fn a_comment_silences_one_id_but_not_a_refusal() {
    let ids = |source: String| found_in("a.c", source).into_iter().map(|(.., id)| id).collect::<Vec<_>>();
    assert_eq!(ids(FAULTY.replace("private(t)", "private(t) // pragmalift: allow(unset-private)")), ["stale-copy"]);
    assert_eq!(
        ids(format!("/* pragmalift: allow-file(stale-copy, unset-privat) */\n{FAULTY}")),
        ["input", "unset-private"]
    );
    assert_eq!(ids(FAULTY.replace("private(t)", "privat(t) // pragmalift: allow(directive)")), ["directive"]);
}

#[test]
fn a_fault_in_a_module_does_not_hide_it_from_its_users() {
    let module = "module m\nreal :: a(9)\ncontains\nsubroutine s\n!$acc parallel loop\ndo i = 2, 9\na(i) = a(i - 1)\nend do\nend\nend\n";
    let user = "use m\n!$acc kernels\na = 0\n!$acc end kernels\nend\n";
    let (_, json) = report(&Project::new(&[("m.f90", module), ("a.f90", user)]), "json", ".");
    let ids: Vec<_> = json["diagnostics"].as_array().unwrap().iter().map(|found| &found["id"]).collect();
    assert_eq!(ids, ["sequential-loop", "loop-dependence"]);
}
