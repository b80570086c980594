//! The planner's choices, as `translate` and `explain` show them.

use crate::project::Project;

/// The kernels for a function with this body, without comments.
fn kernels(body: &str) -> String {
    let source = format!("void work(int n, double *a, double *b, double sum) {{\n{body}\n}}\n");
    let project = Project::new(&[("work.c", &source)]);
    project.run("pragmalift translate work.c -o out").succeeds();
    let text = project.read("out/work.kernels.cu");
    let kernels = text.split("__global__").skip(1).map(|rest| rest.split_once("\n}\n").unwrap().0);
    let lines = kernels.flat_map(str::lines).filter(|line| !line.trim_start().starts_with("//"));
    lines.map(|line| format!("{line}\n")).collect()
}

#[test]
fn both_models_give_the_same_kernel() {
    let cases = [
        ("", "for (int i = 0; i < n; i++) a[i] += 2 * b[i];"),
        ("reduction(+:sum)", "for (int i = n; i > 0; i -= 3) sum += a[i] * b[i];"),
        ("collapse(2)", "for (int j = 1; j < n; j++) for (int i = 0; i < n; i++) a[j * n + i] = b[(j - 1) * n + i];"),
    ];
    for (clauses, nest) in cases {
        let under = |directive| kernels(&format!("#pragma {directive} {clauses}\n{nest}"));
        let openacc = under("acc parallel loop present(a, b)");
        assert!(openacc.contains("threadIdx.x"), "{openacc}");
        assert_eq!(openacc, under("omp target teams distribute parallel for"));
        assert_eq!(openacc, under("omp target teams loop"));
    }
}

#[test]
fn a_loop_that_adds_into_one_element_is_not_shared_out() {
    let nest = |sum: &str| {
        let inner = format!("#pragma acc loop\nfor (int j = 0; j < n; j++) {sum} += b[i * n + j];");
        kernels(&format!("#pragma acc parallel loop present(a, b)\nfor (int i = 0; i < n; i++)\n{inner}"))
    };
    assert!(nest("a[i]").contains("for (int j = 0; j < n; j++)"), "{}", nest("a[i]"));
    assert!(!nest("a[i * n + j]").contains("for (int j = 0; j < n; j++)"));
}

#[test]
fn a_row_goes_to_one_thread_only_where_rows_lie_side_by_side() {
    let rows = |element: &str| {
        let inner = format!("#pragma acc loop vector reduction(+:s)\nfor (int j = a[i]; j < n; j++) s += {element};");
        kernels(&format!(
            "#pragma acc parallel loop gang present(a, b)\nfor (int i = 0; i < n; i++) {{\ndouble s = 0;\n{inner}\na[i] = s;\n}}"
        ))
    };
    assert!(rows("b[j * n + i]").contains("_small("));
    assert!(!rows("b[j] * b[(int)b[j]]").contains("_small("));
}

#[test]
fn explain_names_the_dependence_that_keeps_a_loop_sequential() {
    let cases = [
        ("a[i] = a[i - 1] + 1;", "one iteration may write `a[i]` while another uses `a[i - 1]`"),
        ("a[at[i]] = i;", "two iterations may both write `a[at[i]]`"),
        ("{ a[i] = last; last = i; }", "`last` carries a value out of an iteration"),
        ("if (a[i] < 0) break;", "it may end early"),
        ("rows[i][0] = a[i];", "`rows[i][0]`"),
    ];
    for (body, dependence) in cases {
        let source = format!(
            "void work(int n, double *a, int *at, double **rows, double last) {{\n\
             #pragma acc kernels present(a, at, rows)\nfor (int i = 1; i < n; i++) {body}\n}}\n"
        );
        let explanation = Project::new(&[("work.c", &source)]).run("pragmalift explain work.c").succeeds();
        let explanation = explanation.split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(explanation.contains("The loop over i stays sequential"), "{explanation}");
        assert!(explanation.contains(dependence), "{explanation}");
    }
}

#[test]
fn each_loop_of_one_statement_has_its_own_reduction() {
    let source = "subroutine s(a, b, x)\nreal :: a(900), b(900), x\n!$acc kernels\nx = maxval(a) - minval(b)\n!$acc end kernels\nend\n";
    let explanation = Project::new(&[("s.f90", source)]).run("pragmalift explain s.f90").succeeds();
    for variable in ["maxval", "minval"] {
        assert_eq!(explanation.matches(&format!("`{variable}` is reduced")).count(), 1, "{explanation}");
    }
}

#[test]
fn only_a_struct_that_nothing_else_reaches_goes_by_value() {
    let signature = |before: &str, body: &str| {
        let region = format!("#pragma acc parallel loop present(a)\nfor (int i = 0; i < n; i++) {body}");
        kernels(&format!("struct line {{ double slope, *at; }} line = {{2, b}};\n{before}\n{region}"))
    };
    assert!(!signature("", "a[i] = line.slope;").contains("line_address"));
    for (before, body) in [
        ("b = &line.slope;", "a[i] = line.slope;"),
        ("#pragma acc enter data copyin(line)", "a[i] = line.slope;"),
        ("", "line.slope = 1;"),
    ] {
        assert!(signature(before, body).contains("line_address"), "{before} {body}");
    }
}

#[test]
fn long_points_read_aligned_structs_in_wide_loads() {
    let sum = |members: &str| {
        let nest = "for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) a[i] += all[j].x * all[j].y;";
        kernels(&format!(
            "struct {{ double {members}; }} *all = (void *)b;\n#pragma acc parallel loop present(a, all)\n{nest}"
        ))
    };
    assert!(sum("x, y").contains("pl::assume_aligned(all);") && sum("x, y").contains("_unaligned("));
    assert!(!sum("x, y").contains("_overlapping("), "{}", sum("x, y"));
    assert!(!sum("x, y, z").contains("aligned"));
}
