//! Input past each stated limit is refused, and large input below them is taken, with no more than 2 GB of memory.

use itertools::Itertools;

use crate::project::{Project, Ran};

fn capped(name: &str, text: &str, command: &str) -> Ran {
    let line = format!("ulimit -v 2000000; exec pragmalift {command} {name}");
    Project::new(&[(name, text)]).run_words(&["sh", "-c", &line])
}

fn refused(name: &str, text: &str, message: &str) {
    capped(name, text, "check").fails_with(&[message]);
}

fn in_c_region(above: &str, statement: &str) -> String {
    format!("{above}\nvoid f(int n, int *a) {{\n#pragma acc kernels\n{statement}\n}}\n")
}

fn in_fortran_region(statements: &str) -> String {
    format!("!$acc kernels\n{statements}\n!$acc end kernels\nend\n")
}

#[test]
fn large_files_are_refused() {
    let project = Project::new(&[]);
    std::fs::File::create(project.path("huge.c")).unwrap().set_len(3 << 30).unwrap();
    project
        .run_words(&["sh", "-c", "ulimit -v 2000000; exec pragmalift check huge.c"])
        .fails_with(&["larger than 64 MiB"]);
    refused("a.f90", &in_fortran_region(&"k = 1\n".repeat(250_000)), "over 250000 lines");
    let table = format!("#define ROW {}\nint t[] = {{{}}};", "1,".repeat(1000), "ROW ".repeat(1000));
    refused("a.c", &in_c_region(&table, "a[0] = 1;"), "over 2000000 tokens");
}

#[test]
fn a_tree_is_translated_under_the_cap() {
    let text = in_c_region(&format!("int t[] = {{{}}};", "1 + 1,".repeat(20_000)), "a[0] = 1;");
    capped("a.c", &text, "translate -o out").succeeds();
}

/// What `explain` says of a loop over `i` with a statement for each `k`.
fn remarks_on(count: usize, statement: impl Fn(usize) -> String, last: &str) -> String {
    let body = format!("for (int i = 0; i < n; i++) {{\n{}\n{last}\n}}", (0..count).map(statement).join("\n"));
    let explained = capped("a.c", &in_c_region("", &body), "explain");
    assert!(explained.stdout.contains("kernel"), "{explained:?}");
    explained.stdout.split_whitespace().join(" ")
}

/// Taken two at a time, these subscripts would use up a proof's comparisons ten times over.
#[test]
fn many_subscripts_of_one_array_are_compared_at_once() {
    let row = |k: usize| format!("a[1000 * i + {}] += 1;", k * 7 % 1000);
    assert!(!remarks_on(1000, row, "").contains("stays sequential"));
    let met = remarks_on(1000, row, "a[1000 * i + 1500] = 0;");
    assert!(met.contains("may write `a[1000 * i + 500]` while another uses `a[1000 * i + 1500]`"), "{met}");
}

#[test]
fn a_proof_that_runs_out_of_comparisons_says_so() {
    let spread = |k: usize| format!("a[1000 * i + {}] = 1;", k * 1001);
    assert!(!remarks_on(20, spread, "").contains("stays sequential"));
    assert!(remarks_on(400, spread, "").contains("stays sequential: it has too many unlike subscripts"));
}

#[test]
fn a_large_file_with_no_directive_goes_to_the_host_compiler() {
    Project::new(&[("a.f90", &format!("{}end\n", "!\n".repeat(250_001)))])
        .run("pragmalift-fc -acc -c a.f90")
        .succeeds();
}

#[test]
fn deep_nesting_is_refused() {
    refused("a.c", &in_c_region("", &format!("a[0] = {}1{};", "(".repeat(5000), ")".repeat(5000))), "nested over 2000");
    refused("a.c", &in_c_region("", &format!("{};", "while (a[0])".repeat(41))), "loops are nested over 40");
    let nested_data = format!("void f(int n) {{\n{};}}", "#pragma acc data copy(n)\n".repeat(41));
    refused("a.c", &nested_data, "within 40 others");
    let chain = format!("if (k == 0) then\n{}end if", "else if (k == 1) then\n".repeat(1000));
    refused("a.f90", &in_fortran_region(&chain), "nested over 1000");
}

#[test]
fn macros_and_includes_that_multiply_are_refused() {
    let doubled = |name: &str| format!("{}n{}", format!("{name}(").repeat(50), ")".repeat(50));
    let macros = "#define TWICE(x) x + x\n#define PASTE(x) x##x\n#define LONGER(x) PASTE(x)";
    refused("a.c", &in_c_region(macros, &format!("a[0] = {};", doubled("TWICE"))), "the preprocessor needs over");
    let clause = format!("#pragma acc loop gang({})\nfor (int i = 0; i < n; i++);", doubled("LONGER"));
    refused("a.c", &in_c_region(macros, &clause), "expand too far");
    refused("a.c", &in_c_region("#include \"a.c\"\n#include \"a.c\"", ";"), "nested");
    refused("a.f90", &in_fortran_region("include 'a.f90'\ninclude 'a.f90'"), "goes over 40 levels");
}
