//! Small sources through the real preprocessor and the front end.

use std::path::Path;
use std::process::Command;

use crate::ir::{Declaration, Expr, ExprKind, Printer, Stmt, StmtKind, Unit};
use crate::report::Diagnostic;
use crate::source::{FortranOptions, Language, Options, Sources, Workspace};

struct Machine;

impl Workspace for Machine {
    fn read(&self, path: &Path) -> std::io::Result<Vec<u8>> {
        std::fs::read(path)
    }

    fn preprocess(&self, path: &Path, _: &Options) -> Result<Vec<u8>, Diagnostic> {
        Ok(Command::new("cc").args(["-E", "-dD", "-w"]).arg(path).output().unwrap().stdout)
    }
}

struct Read {
    unit: Unit,
    sources: Sources,
    diagnostics: Vec<Diagnostic>,
}

fn read(language: Language, source: impl AsRef<[u8]>) -> Read {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(if language == Language::C { "a b.c" } else { "a b.cpp" });
    std::fs::write(&path, &source).unwrap();
    let (mut sources, mut diagnostics) = (Sources::default(), Vec::new());
    let main = sources.add(path, source.as_ref().to_vec());
    let options = Options::plain(language, FortranOptions::default());
    let unit = super::read(main, &options, &Machine, &mut sources, &mut diagnostics);
    Read { unit, sources, diagnostics }
}

/// `statements` as a region, below `declarations`.
fn region(language: Language, declarations: &str, statements: &str) -> Read {
    let head = "void f(int i, int n, int m, int *p, double x, float y)";
    read(language, format!("{declarations}\n{head} {{\n#pragma acc serial\n{{\n{statements}\n}}\n}}\n"))
}

impl Read {
    fn errors(&self) -> Vec<(usize, &str)> {
        let errors = self.diagnostics.iter().filter(|found| found.is_error());
        errors.map(|error| (self.sources.line(error.span.unwrap()), error.message.as_str())).collect()
    }

    fn body(&self) -> &[Stmt] {
        assert_eq!(self.errors(), []);
        &self.unit.sites[0].body
    }

    fn printed(&self) -> String {
        Printer::new(&self.unit, &self.sources).statements(self.body(), 0).trim().to_owned()
    }

    fn declarations(&self) -> Vec<&str> {
        let texts = self.unit.declarations.iter();
        texts.filter_map(|declared| if let Declaration::Text(text) = declared { Some(&**text) } else { None }).collect()
    }

    /// The first statement's expression as a tree, which shows how it was read.
    fn shape(&self) -> String {
        self.shape_of(self.body()[0].parts().0[0])
    }

    fn shape_of(&self, expr: &Expr) -> String {
        let head = match &expr.kind {
            ExprKind::Binary(op, ..) => op.symbol(),
            ExprKind::Unary(op, _) => op.symbol(),
            ExprKind::Cast(_) => "cast",
            ExprKind::Call { .. } => "call",
            ExprKind::Assign { .. } => "=",
            _ => return Printer::new(&self.unit, &self.sources).expr(expr),
        };
        let operands: Vec<String> = expr.operands().into_iter().map(|operand| self.shape_of(operand)).collect();
        format!("({head} {})", operands.join(" "))
    }
}

#[test]
fn comparisons_are_not_read_as_templates() {
    let shape = |statement| region(Language::Cxx, "struct S { int x; } s;", statement).shape();
    assert_eq!(shape("if (i<n&&m>-1) {}"), "(&& (< i n) (> m (- 1)))");
    assert_eq!(shape("if (i < (n+1) && m > (n-1)) {}"), "(&& (< i (+ n 1)) (> m (- n 1)))");
    assert_eq!(shape("if (i < n && !x && p[i] >= m) {}"), "(&& (&& (< i n) (! x)) (>= p[i] m))");
    assert_eq!(shape("if (s.x < n && m > (i)) {}"), "(&& (< s.x n) (> m i))");
}

#[test]
fn the_declarations_in_scope_tell_casts_from_operations() {
    for language in [Language::C, Language::Cxx] {
        let shape = |statement| region(language, "typedef long T;", statement).shape();
        assert_eq!(shape("i = (T)(y);"), "(= i (cast y))");
        assert_eq!(shape("i = (T)-y * 2;"), "(= i (* (cast (- y)) 2))");
        assert_eq!(shape("i = (T)*p;"), "(= i (cast (* p)))");
        assert_eq!(shape("i = (n)-(m)*(p[0])&i;"), "(= i (& (- n (* m p[0])) i))");
        assert_eq!(shape("n*m;"), "(* n m)");
    }
}

#[test]
fn a_variable_with_an_argument_is_not_a_function() {
    let read = region(Language::Cxx, "typedef long T;", "T copy(n);");
    assert!(matches!(read.body()[0].kind, StmtKind::Declare { initial: Some(_), .. }));
    for declaration in ["float (*rows)[4] = 0;", "T (*rows)[4] = 0;"] {
        let read = region(Language::Cxx, "typedef long T;", declaration);
        assert!(matches!(read.body()[0].kind, StmtKind::Declare { .. }), "{declaration}");
    }
    assert_eq!(region(Language::Cxx, "int &cell();", "cell() = 0;").shape(), "(= (call ) 0)");
}

#[test]
fn valid_code_that_the_grammars_lack_is_masked() {
    let in_cxx = [
        "int **rows = new int*[3];",
        "template <class T> struct S {}; template class S<float>;",
        "struct D { template <class T> T g(T); } d; int k = d.template g(1);",
        "struct S {}; void g(S s = {}, int k = {1});",
        "struct S { int k; }; typedef int S::*member;",
        "void k(int); void g() { k<<<1, 2>>>(3); }",
    ];
    let in_both = [
        "double _Complex z;",
        "int a[4] __attribute__((aligned(16)));",
        "void g(int *const __restrict p);",
        "int g(int x) { return ({ __typeof__(x) y = x; y; }); }",
        "char *g(__builtin_va_list list) { return __builtin_va_arg(list, char*); }",
    ];
    let cases = in_cxx.iter().chain(&in_both).map(|source| (Language::Cxx, source));
    for (language, source) in cases.chain(in_both.iter().map(|source| (Language::C, source))) {
        let tokens = crate::source::c::lex(source);
        let masks = super::Masks::new(&tokens, language);
        assert!(super::Tree::parse(tokens, &masks, language, None).root().first_error().is_none(), "{source}");
    }
}

#[test]
fn a_directive_may_stand_wherever_a_statement_may() {
    let directive = "\n#pragma acc serial\n*p = 1;\n";
    let source =
        format!("void f(int *p) {{ for (;;) {directive} if (*p) {directive} else {directive} out: {directive} }}");
    let read = read(Language::C, source);
    let extents: Vec<_> = read.unit.sites.iter().map(|site| read.sources.text(site.extent.unwrap())).collect();
    assert_eq!(extents, ["*p = 1;"; 4]);
}

#[test]
fn only_a_macro_call_that_an_edit_falls_in_is_written_out() {
    let macros = "#define ALONE _Pragma(\"acc serial\")\n#define BOTH(s) ALONE s; *p = 3;\n";
    let read = read(Language::C, format!("{macros}void f(int *p) {{\n  ALONE *p = 1;\n  BOTH(*p =\n 2) p++;\n}}\n"));
    let text = String::from_utf8_lossy(&read.sources[read.unit.main].bytes);
    assert!(text.ends_with("  ALONE *p = 1;\n  _Pragma(\"acc serial\") *p = 2; *p = 3;\n p++;\n}\n"), "{text}");
    assert_eq!(read.sources.text(read.unit.sites[1].extent.unwrap()), "*p = 2;");
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let source = b"\xEF\xBB\xBF// caf\xe9\r\nvoid f(int *p) {\r\n#pragma acc \\\r\n serial\r\n\t{\r\n\t*p = 1; // \xe9\r\n\t}\r\n}";
    assert_eq!(read(Language::C, source).printed(), "*p = 1;  // \u{e9}");
}

#[test]
fn tokens_keep_their_places_after_line_control_and_conditionals_in_arguments() {
    let head = "#define SAME(x) x\nint k = SAME(1\n#if 1\n+ 2\n#endif\n);\n#line 900 \"other.y\"\n#define N 4";
    assert_eq!(region(Language::C, head, "*p = N;").printed(), "*p = N;");
}

#[test]
fn a_kernels_file_declares_only_what_device_code_names() {
    let head = "#include <stdint.h>\n#include <stdio.h>\n#define UNUSED 1\n#define HALF 2\n#define N (HALF * 2)\n\
        typedef int unused;\ntypedef struct link node;\nstruct link { node *next; uint8_t new; };";
    let read = region(Language::C, head, "node cells[N]; *p = cells[0].next->next->new;");
    let link = "struct link_ { node *next; uint8_t new_; };";
    let wanted = ["#include <stdint.h>", "#define HALF 2", "#define N (HALF * 2)", "typedef struct link_ node;", link];
    assert_eq!(read.declarations(), wanted);
    assert!(read.body()[1].parts().0[0].operands()[1].ty.is_arithmetic());
}

#[test]
fn conversions_that_only_c_makes_are_spelt_out() {
    let printed = |statement| region(Language::C, "#include <math.h>\nvoid *any;", statement).printed();
    assert_eq!(printed("x = sqrt(y) + pow(x, 2) + sqrtf(y);"), "x = sqrt(double(y)) + pow(x, 2.0) + sqrtf(y);");
    assert_eq!(printed("int a[] = {[2] = x};"), "int a[3] = {{}, {}, int(x)};");
    assert_ne!(printed("p = any;"), "p = any;");
}

#[test]
fn macros_keep_the_meaning_that_they_have_at_the_region() {
    let head = "#define NDEBUG\n#include <assert.h>\n#define HERE __LINE__";
    assert_eq!(region(Language::C, head, "*p = HERE;").printed(), "*p = 7;");
    assert!(!region(Language::C, head, "assert(*p);").printed().contains("assert"));
}

#[test]
fn a_loop_is_counted_only_if_its_body_leaves_the_count_alone() {
    let is_counted = |statement| matches!(region(Language::C, "", statement).body()[0].kind, StmtKind::Loop(_));
    assert!(is_counted("for (i = n; 0 <= i; i = i - m) p[i] = 0;"));
    assert!(is_counted("for (int *q = p; q != p + n; q++) x += *q;"));
    assert!(!is_counted("for (i = 0; i < n; i++) n--;"));
    assert!(!is_counted("for (i = 0; i < p[0]; i++) p[i] = 0;"));
    assert!(!is_counted("for (i = 0; i < n; i--) {}"));
}

#[test]
fn faults_matter_only_where_a_region_meets_them() {
    assert_eq!(region(Language::C, "void host(void) { int k = 1 +; unknown(k); }", "*p = 1;").errors(), []);
    assert_eq!(region(Language::C, "", "*p = 1;\n*p = akp;").errors(), [(6, "`akp` is not declared")]);
    assert_eq!(region(Language::C, "", "*p = 1;\n*p = (1 +;").errors()[0].0, 6);
}

#[test]
fn nesting_past_any_real_program_is_an_error_and_no_crash() {
    let deep = format!("*p = {}1{};", "(".repeat(10_000), ")".repeat(10_000));
    let lines = move || region(Language::C, "", &deep).errors().iter().map(|error| error.0).collect::<Vec<_>>();
    assert_eq!(std::thread::Builder::new().stack_size(64 << 20).spawn(lines).unwrap().join().unwrap(), [5]);
}

#[test]
fn a_scalar_is_unread_if_the_host_only_assigns_it_or_loops_over_it() {
    let source = "int f(int *p) { int i, t, kept; t = 0; for (i = 0; i < 3; i++) p[i] = i;\n\
        #pragma acc kernels\nfor (i = 0; i < 3; i++) kept = t = p[i];\nreturn kept; }";
    let read = read(Language::C, source);
    let unread = read.unit.variables.values().filter(|variable| variable.unread_by_host);
    assert_eq!(unread.map(|variable| &variable.name).collect::<Vec<_>>(), ["i", "t"]);
}
