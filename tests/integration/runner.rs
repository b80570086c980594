//! The test runner must fail what deserves to fail.

use crate::project::{Project, SUM_C};

#[test]
fn gives_each_program_its_verdict() {
    let project = Project::new(&[
        ("suite/a_passes.c", SUM_C),
        ("suite/b_fails.c", "#include <stdio.h>\nint main(void) { puts(\"wrong sum\"); return 2; }\n"),
        ("suite/c_never_launches.c", &SUM_C.replace("#pragma", "  if (sum)\n#pragma")),
        ("suite/d_refused.c", &SUM_C.replace("reduction", "redaction")),
        ("suite/e_broken.c", "int main(void) { return missing; }\n"),
        ("suite/f_gpu.c", "// test-gpu-only\n"),
        (
            "suite/g_folder/main.c",
            "/* test-flags: -DOWN=1 */\nint part(void);\nint main(void) { return part() - OWN; }\n",
        ),
        ("suite/g_folder/part.c", "int part(void) { return SHARED; }\n"),
    ]);
    let ran = project.run("pragmalift-test suite --results results.tsv -- -DSHARED=1");
    assert!(ran.code == Some(1) && ran.stdout.ends_with("1 skipped\n2 passed, 4 failed\n"), "{ran:?}");
    let expected = [
        "ok\tsuite/a_passes.c\t1\t",
        "FAILED\tsuite/b_fails.c\t0\texit status: 2: wrong sum",
        "NO-LAUNCH\tsuite/c_never_launches.c\t0\t",
        "REFUSED\tsuite/d_refused.c\t0\tsuite/d_refused.c:4:",
        "BUILD\tsuite/e_broken.c\t0\tsuite/e_broken.c:1:",
        "skipped\tsuite/f_gpu.c\t",
        "ok\tsuite/g_folder\t0\t",
    ];
    let results = project.read("results.tsv");
    assert_eq!(results.lines().count(), expected.len());
    assert!(results.lines().zip(expected).all(|(line, start)| line.starts_with(start)), "{results}");
}

#[test]
fn filters_wraps_and_stops_what_never_ends() {
    let project = Project::new(&[("one.c", "int main(void) { return 1; }\n"), ("other.c", "not C")]);
    assert!(project.run("pragmalift-test . -f one --wrapper true").succeeds().ends_with("1 passed, 0 failed\n"));
    let stopped = project.run(r#"pragmalift-test one.c --timeout 1 --wrapper "sh -c 'sleep 1000'""#);
    assert!(stopped.code == Some(1) && stopped.stdout.starts_with("TIMEOUT"), "{stopped:?}");
    project.run("pragmalift-test . -f nothing").fails_with(&["no program was found"]);
}
