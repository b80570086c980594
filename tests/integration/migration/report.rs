//! What the report says.

use super::{REFUSED_C, SCALE_H, rows};
use crate::project::{Project, SUM_C};

#[test]
fn every_region_has_a_fate_and_every_finding_a_line_and_a_fix() {
    let chain = "void chain(int n, double *a) {\n#pragma acc kernels copy(a[0:n])\n\
                 for (int i = 1; i < n; i++) a[i] += a[i - 1];\n\
                 #ifdef NEVER\n#pragma acc serial\n#endif\n;\n}\n";
    let project = Project::new(&[
        ("t/bad.c", REFUSED_C),
        ("t/chain.c", chain),
        ("t/sum.c", SUM_C),
        ("t/odd.c", "\n#include <gone.h>\n"),
    ]);
    let before = project.files();
    let ran = project.run("pragmalift translate t --dry-run --format json");
    ran.fails_with(&["t/bad.c:4:", "t/odd.c:2:"]);
    let report = ran.json();
    let fates = [
        "t/bad.c 4 refused",
        "t/bad.c 6 held-back",
        "t/chain.c 2 sequential",
        "t/chain.c 5 skipped",
        "t/sum.c 4 parallel",
    ];
    assert_eq!(rows(&report["regions"], &["file", "line", "fate"]), fates);
    let findings = ["directive t/bad.c 4", "input t/odd.c 2", "skipped t/chain.c 5", "sequential-loop t/chain.c 3"];
    assert_eq!(rows(&report["diagnostics"], &["id", "location/file", "location/line"]), findings);
    assert!(!rows(&report["diagnostics"], &["help"]).contains(&"null".to_owned()));

    let dry = project.run("pragmalift translate t -o out --dry-run");
    assert_eq!(project.files(), before);
    let real = project.run("pragmalift translate t -o out");
    assert_eq!((real.code, dry.stdout.replace(" Nothing was written.", "")), (Some(1), real.stdout));
    assert!(project.read("out/bad.c") == REFUSED_C && project.read("out/sum.kernels.cu").contains("__global__"));
    project.run("pragmalift translate t -o out --exclude t/bad.c --exclude t/odd.c").succeeds();
}

#[test]
fn a_header_that_two_sources_need_differently_is_reported_at_its_line() {
    let entry = |name: &str, flags: &str| {
        format!(r#"{{"directory": ".", "file": "{name}", "command": "cc {flags} -c {name}"}}"#)
    };
    let database = format!("[{}, {}]", entry("a.c", "-fopenacc -DT=2"), entry("b.c", "-DT=2"));
    let source = "#include \"scale.h\"\n";
    let project = Project::new(&[
        ("t/compile_commands.json", &database),
        ("t/scale.h", SCALE_H),
        ("t/a.c", source),
        ("t/b.c", source),
    ]);
    let ran = project.run("pragmalift translate t -o out");
    ran.fails_with(&["t/scale.h:3:", "shared-header", "t/a.c and t/b.c need this header translated differently"]);
    project.run("pragmalift translate t -o out -fopenacc").succeeds();
    assert_eq!(project.read("out/scale.h").matches("pl_begin").count(), 1);
}

#[test]
fn a_header_template_comes_out_alike_whatever_each_source_passes_it() {
    let header = "template <class F> void each(int n, F f) {\n#pragma acc parallel loop\nfor (int i = 0; i < n; i++) f(i);\n}\n\
        template <class F> double sum(int n, const F &f) {\ndouble total = 0;\n#pragma acc parallel loop reduction(+: total)\n\
        for (int i = 0; i < n; i++) total += f.at(i);\nreturn total;\n}\n";
    let with = |text: &str| format!("#include \"each.h\"\n{text}\n");
    let project = Project::new(&[
        ("t/each.h", header),
        ("t/idle.cpp", &with("int twice(int v) { return 2 * v; }")),
        ("t/lambda.cpp", &with("int twice(int);\nvoid fill(int *a) { each(4, [=](int i) { a[i] = twice(i); }); }")),
        (
            "t/object.cpp",
            &with("struct One { int at(int) const { return 1; } };\nint main() { return sum(4, One()); }"),
        ),
    ]);
    project.run("pragmalift translate t -o out -fopenacc").succeeds();
}

#[test]
fn modules_are_read_in_order_and_never_from_an_old_build() {
    let user = "subroutine s(a)\nuse z\nreal a(9)\n!$acc parallel loop\ndo i = 1, 9\na(i) = f(i)\nend do\nend\n";
    let module = |value: &str| format!("module z\ncontains\nreal function f(i)\nf = i + {value}\nend function\nend\n");
    let project = Project::new(&[("t/a.f90", user), ("t/z.f90", &module("111"))]);
    project.run("pragmalift-fc --emulate -acc -J t -c t/z.f90 -o t/z.o").succeeds();
    project.write("t/z.f90", module("222"));
    project.run("pragmalift translate t -o out").succeeds();
    assert!(project.read("out/a.kernels.cu").contains("222"));
    assert!(["z.mod", "z.plmod", "z.o"].iter().all(|name| !project.path(&format!("out/{name}")).exists()));
}

#[test]
fn an_error_in_host_code_is_reported_unless_the_tree_is_large() {
    let project = Project::new(&[("t/sum.c", SUM_C), ("t/broken.c", "\nint x = ;\n")]);
    project.run("pragmalift translate t --dry-run").fails_with(&["t/broken.c:2:"]);
    project.write("t/padding.c", vec![b' '; 4 << 20]);
    assert!(project.run("pragmalift translate t --dry-run").succeeds().contains("left for the build to find"));
}

#[test]
fn a_record_that_cannot_be_used_is_named() {
    let project = Project::new(&[("t/sum.c", SUM_C), ("t/compile_commands.json", "[{")]);
    project.run("pragmalift translate t -o out").fails_with(&["cannot read t/compile_commands.json"]);
    project.write("t/compile_commands.json", r#"[{"directory": "/gone", "arguments": ["cc", "-c", "sum.c"]}]"#);
    project.run("pragmalift translate t -o out").fails_with(&["compiles no source of this tree"]);
    assert!(!project.path("out").exists());
    project.run("pragmalift translate t -o out --no-compile-commands").succeeds();
}

#[test]
fn a_record_may_be_terse_and_may_lead_to_headers_outside_the_tree() {
    let database = r#"[{"directory": ".", "file": "a.c", "command": "gcc -DT=2 -I ../shared/include"}]"#;
    let project = Project::new(&[
        ("t/compile_commands.json", database),
        ("t/a.c", "#include <scale.h>\nint main(void) {}\n"),
        ("shared/include/scale.h", SCALE_H),
    ]);
    let report = project.run("pragmalift translate t -o out --json").json();
    assert_eq!(rows(&report["files"], &["output"]), ["pragmalift/outside/include/scale.h", "a.c"]);
    assert!(project.read("out/CMakeLists.txt").contains("-I pragmalift/outside/include"));
}
