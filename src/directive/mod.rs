//! OpenACC and OpenMP syntax, lowered to the one directive model in [`crate::ir`].

use crate::ir::{Construct, DeclaredReduction, HostDirective, Level, Operand, Quote, Type};
use crate::report::Diagnostic;
use crate::source::{Language, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    OpenAcc,
    OpenMp,
}

/// A directive as a front end found it.
#[derive(Clone, Debug)]
pub struct Line {
    pub model: Model,
    /// What follows `acc` or `omp`: continuations joined, comments dropped, macros expanded.
    pub text: String,
    pub quote: Quote,
}

/// The names visible at a directive; each front end supplies them.
pub trait Scope {
    /// Lowers an expression or a designator in the host language. An undeclared name is an error; what only the host
    /// can evaluate is not.
    fn operand(&mut self, text: &str, span: Span) -> Result<Operand, Diagnostic>;

    /// The variables of a Fortran common block, by name.
    fn common_block(&mut self, name: &str) -> Option<Vec<String>>;

    fn declared_reduction(&mut self, name: &str, ty: &Type, span: Span) -> Result<DeclaredReduction, Diagnostic>;

    /// One value for the whole file, which starts as the default.
    fn declared(&mut self) -> &mut Declared;
}

/// What earlier declarative directives have said that later ones depend on.
#[derive(Clone, Debug, Default)]
pub struct Declared {
    /// `requires atomic_default_mem_order` asks for more than `relaxed`.
    pub fenced_atomics: bool,
}

/// What a directive governs. It is known without a scope, so a front end can match directives to statements first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Association {
    Standalone,
    /// The next statement in C and C++; in Fortran, everything up to the `end` directive, or one `block` construct.
    Block,
    /// The next loop; its Fortran `end` directive is optional.
    Loop,
    /// `atomic`: the next statement, or in Fortran `statements` of them; its `end` directive is optional.
    Atomic {
        statements: usize,
    },
    /// A Fortran `end` directive.
    End,
    Declarative,
}

#[derive(Clone, Debug)]
pub struct Outline {
    /// Its words without clauses or `end`, in lower case: `target teams loop`. An `end` has its opener's name.
    pub name: String,
    pub association: Association,
    /// Its body is device code.
    pub offloads: bool,
    /// In host code it is the host compiler's (`omp parallel for`, `omp end do`), or means nothing (`acc loop`).
    pub device_only: bool,
}

#[derive(Clone, Debug)]
pub enum Directive {
    /// With the constructs of a combined form, outermost first.
    Host(Box<HostDirective>, Vec<Construct>),
    /// Outermost first; none for a directive that asks nothing of device code.
    Device(Vec<Construct>),
    /// `acc routine`: for the function named, or else the next or the enclosing one.
    Routine {
        name: Option<String>,
        level: Level,
        bind: Option<String>,
    },
    /// `omp declare target` with a list of functions and variables; in Fortran an empty list means the enclosing
    /// procedure.
    DeclareTarget {
        names: Vec<String>,
        link: Vec<String>,
    },
    /// Everything declared from here to the `end` is as if listed.
    BeginDeclareTarget,
    EndDeclareTarget,
    /// The parts of `omp declare reduction`, as text.
    DeclareReduction {
        name: String,
        types: Vec<String>,
        combiner: String,
        initialiser: Option<String>,
    },
    /// Met in full with no code, such as a `requires` that always holds.
    Nothing,
}

pub fn outline(line: &Line, language: Language) -> Result<Outline, Diagnostic> {
    todo!("{line:?} {language:?}")
}

/// `end` is the Fortran `end` directive, which may carry `nowait` or `copyprivate`.
pub fn parse(
    line: &Line,
    end: Option<&Line>,
    language: Language,
    _scope: &mut dyn Scope,
) -> Result<Directive, Diagnostic> {
    todo!("{line:?} {end:?} {language:?}")
}
