//! Small sources through the whole translation, judged by the CUDA or the errors that come out.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use crate::report::{Diagnostic, Rule};
use crate::source::{FortranOptions, Language, Options, Workspace};
use crate::{Translation, translate};

/// Files in memory; `NAME.out` is what the preprocessor makes of `NAME`.
#[derive(Default)]
struct Files(HashMap<PathBuf, Vec<u8>>);

impl Workspace for Files {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.0.get(path).cloned().ok_or(io::ErrorKind::NotFound.into())
    }

    fn preprocess(&self, path: &Path, _: &Options) -> Result<Vec<u8>, Diagnostic> {
        self.read(&path.with_added_extension("out")).map_err(|_| Diagnostic::error(Rule::Input, None, "no output"))
    }
}

impl Files {
    fn with(mut self, name: &str, text: impl AsRef<[u8]>) -> Self {
        self.0.insert(name.into(), text.as_ref().to_vec());
        self
    }

    fn translate(&self, name: &str) -> Translation {
        let (fixed_form, preprocess) = (name.ends_with(".f"), name.ends_with(".F90"));
        let fortran = FortranOptions {
            fixed_form,
            preprocess,
            line_length: fixed_form.then_some(72),
            ..FortranOptions::default()
        };
        let options = Options { keep_host_path: true, ..Options::plain(Language::Fortran, fortran) };
        // The driver too gives translation a large stack.
        let thread = std::thread::Builder::new().stack_size(256 << 20);
        std::thread::scope(|scope| {
            thread.spawn_scoped(scope, || translate(Path::new(name), &options, self)).unwrap().join().unwrap()
        })
    }

    fn kernels(&self, name: &str) -> String {
        let translation = self.translate(name);
        assert!(!translation.failed(), "{:?}", translation.diagnostics);
        translation.kernels.unwrap()
    }

    /// The first error's location and message.
    fn error(&self, name: &str) -> String {
        let Translation { diagnostics, sources, .. } = self.translate(name);
        let error = diagnostics.iter().find(|each| each.is_error()).expect("an error");
        format!("{}: {}", sources.location(error.span.unwrap()), error.message)
    }
}

fn program(declarations: &str, region: &str) -> Files {
    Files::default()
        .with("p.f90", format!("program p\n{declarations}\n!$acc serial\n{region}\n!$acc end serial\nend\n"))
}

#[track_caller]
fn assert_gives(declarations: &str, region: &str, expected: &str) {
    let kernels = program(declarations, region).kernels("p.f90");
    assert!(kernels.contains(expected), "no `{expected}` in\n{kernels}");
}

#[test]
fn powers_associate_to_the_right_and_bind_before_signs() {
    assert_gives("integer, parameter :: big = 2**3**2, low = -2**2", "k = big + low", "int big = 512;");
    assert_gives("integer, parameter :: low = -2**2", "k = low", "int low = -4;");
}

#[test]
fn constants_round_at_their_own_kind() {
    assert_gives("real(8), parameter :: tenth = 0.1", "x = tenth", "double tenth = 0.10000000149011612;");
    assert_gives("real(kind(1d0)), parameter :: pi = 4*atan(1.0_16)", "x = pi", "double pi = 3.141592653589793;");
}

#[test]
fn keywords_can_be_assigned_to() {
    let declarations = "integer class, use, rank(1), type(1), if(1), end, do10i";
    assert_gives(
        declarations,
        "class = 1; use = 2; rank(1) = 3; type(1) = 4; if(1) = 5; end = 6; do 10 i = 1.5",
        "if_(1) = 5;",
    );
}

#[test]
fn a_token_or_a_literal_can_be_split() {
    assert_gives("real total(1)", "to&\n  ! aside\n &tal(1) = 1.&\n&5", "total(1) = 1.5f;");
    assert_gives("", "print *, 'a!b&\n  &;c'", "a!b;c");
}

#[test]
fn a_statement_function_is_no_assignment() {
    assert_gives("twice(x) = 2*x + shift", "y = twice(y)", "return 2 * x + shift;");
}

#[test]
fn sections_are_subscripted_by_the_bare_index() {
    assert_gives("real a(0:99), b(100)", "a(1:n) = b(2:n+1)", "a(i1) = b(i1 + 1);");
}

#[test]
fn only_overlap_makes_a_temporary() {
    let has_temporary = |statement| program("real a(9, 9)", statement).kernels("p.f90").contains("values");
    assert!(has_temporary("a(2:, j) = a(:8, j)") && has_temporary("a(:, j) = a(k, :)"));
    assert!(!has_temporary("a(:, j) = a(:, k) + a(:, j)") && !has_temporary("a(2:, j) = a(:8, j - 1)"));
}

#[test]
fn a_directive_alone_in_a_branch_stays_there() {
    let source = "program p\nreal a(9)\nif (n > 0) then\nelse\n!$acc kernels\na = 1\n!$acc end kernels\nend if\nend\n";
    let translation = Files::default().with("p.f90", source).translate("p.f90");
    let begins = translation.edits.iter().find(|edit| edit.text.contains("pl_begin")).unwrap();
    assert_eq!(translation.sources.line(begins.span), 5);
}

#[test]
fn source_as_people_save_it_gives_the_same_kernels() {
    let clean = "      program p\n      real a(9)\nc$acc kernels\nc     caf\u{e9}\n      do 10 i = 1, 9\n   10 a(i) = 1 + i\nc$acc end kernels\n      end\n";
    let numbered = format!("{:72}00000010", "      real a(9)");
    let saved = clean
        .replace("      real a(9)", &numbered)
        .replace("      do 10 i", "\tDO10I")
        .replace("   10 ", "10\t")
        .replace('\n', "\r\n");
    let latin: Vec<u8> = saved.chars().map(|letter| letter as u8).collect();
    let kernels = |text: &[u8]| Files::default().with("p.f", text).kernels("p.f");
    assert_eq!(kernels(&latin), kernels(clean.as_bytes()));
    assert_eq!(kernels(format!("\u{feff}{clean}").as_bytes()), kernels(clean.as_bytes()));
}

#[test]
fn an_error_in_a_macro_or_an_included_file_has_the_users_line() {
    let source =
        "#define SET(x) x = missing\nprogram p\nimplicit none\nreal a\n!$acc serial\nSET(a)\n!$acc end serial\nend\n";
    let output = "# 1 \"p.F90\"\n# 1 \"<built-in>\"\n# 2 \"p.F90\"\nprogram p\nimplicit none\nreal a\n!$acc serial\na = missing\n!$acc end serial\nend\n";
    assert_eq!(
        Files::default().with("p.F90", source).with("p.F90.out", output).error("p.F90"),
        "p.F90:6: `missing` is not declared"
    );
    assert_eq!(
        program("implicit none", "include 'body'").with("body", "\nx = 1\n").error("p.f90"),
        "body:2: `x` is not declared"
    );
}

#[test]
fn what_cannot_be_read_matters_only_where_device_code_needs_it() {
    assert_gives("real y(1)\npointer (address, cray)\ncall old(5hdon't)", "y(1) = 2", "y(1) = 2;");
    assert!(program("pointer (address, cray)", "address = 1").error("p.f90").contains("changing a Cray pointer"));
}

#[test]
fn a_summary_carries_bodies_with_their_lines() {
    let module = "module m\ncontains\nsubroutine s(x)\nif (x > 0) x = 7\nend subroutine\nsubroutine t\nread *, x\nend subroutine\nend\n";
    let (name, summary) = Files::default().with("m.f90", module).translate("m.f90").summaries.remove(0);
    let user = |region, summary: &[u8]| program("use m", region).with(name.to_str().unwrap(), summary);
    assert!(user("call s(y)", &summary).kernels("p.f90").contains("if (x > 0) x = 7;"));
    assert!(user("call t", &summary).error("p.f90").starts_with("m.f90:7: this `read`"));
    assert!(user("call s(y)", &summary[..summary.len() / 2]).error("p.f90").contains("`m`, which was not read"));
}

#[test]
fn a_module_is_stamped_with_what_callers_may_inline() {
    let stamp = |device: &str, host: &str| {
        let source =
            format!("module m\ncontains\nsubroutine s(x)\n{device}\nend\nsubroutine t\nread *, {host}\nend\nend\n");
        Files::default().with("m.f90", source).translate("m.f90").edits.remove(0).text
    };
    assert_eq!(stamp("x = 1", "a"), stamp("x = 1 ! one", "b"));
    assert_ne!(stamp("x = 1", "a"), stamp("x = 2", "a"));
}

#[test]
fn a_host_loop_over_mapped_arrays_is_warned_of() {
    let warned_lines = |mapped: &str| {
        let source = format!(
            "real a(9), b(9)\n!$acc enter data create({mapped})\ndo concurrent (i = 1:9)\na(i) = 0\nend do\nend\n"
        );
        let Translation { diagnostics, sources, .. } = Files::default().with("p.f90", source).translate("p.f90");
        diagnostics
            .iter()
            .filter(|each| each.rule == Rule::HostLoop)
            .map(|each| sources.line(each.span.unwrap()))
            .collect::<Vec<_>>()
    };
    assert_eq!((warned_lines("a"), warned_lines("b")), (vec![3], vec![]));
}

#[test]
fn circles_and_depth_are_errors() {
    assert!(program("integer, parameter :: a = b, b = a", "k = a").error("p.f90").contains("need one another"));
    assert!(program("include 'p.f90'", "").error("p.f90").contains("`include` goes over"));
    assert!(program("", &format!("x = {}1", "(".repeat(100_000))).error("p.f90").contains("nests more than"));
    assert!(program("", &"do\n".repeat(10_000)).error("p.f90").contains("nested over 250"));
}

#[test]
fn no_damaged_program_panics() {
    let programs = [
        include_str!("../../../tests/programs/fortran/procedures.f90"),
        include_str!("../../../tests/programs/fortran/array_syntax.f90"),
    ];
    let damaged = programs
        .iter()
        .flat_map(|text| (0..text.len() - 3).step_by(97).map(move |cut| [&text[..cut], &text[cut + 3..]].concat()));
    let refused = damaged.filter(|text| Files::default().with("p.f90", text).translate("p.f90").failed());
    assert!(refused.count() > 20);
}
