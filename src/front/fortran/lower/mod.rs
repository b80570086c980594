//! Lowers directives, the regions that they govern and the procedures that those reach.
//!
//! An array expression is lowered once, to its element at unknown positions (see [`value`]). Work that needs statements
//! of its own, such as `sum(a)`, goes before the statement that is being lowered.

mod allocation;
mod argument;
mod assignment;
mod associate;
mod attachment;
mod call;
mod concurrent;
mod constant;
mod construct;
mod constructor;
mod cray;
mod declarative;
mod designator;
mod evaluate;
mod expression;
mod governed;
mod host;
mod host_code;
mod host_loops;
mod host_reads;
mod intrinsic;
mod jump;
mod leftovers;
mod linear;
mod linkage;
mod local;
mod loops;
mod masked;
mod names;
mod operand;
mod operator;
mod output;
mod overlap;
mod pointer;
mod procedure;
mod quiet;
mod record;
mod routine;
mod spelling;
mod statement;
mod sweep;
mod types;
mod value;
mod variable;
mod writes;

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use indexmap::IndexSet;

use super::scope::{ScopeId, Scopes, SymbolId};
use super::syntax::Label;
use crate::ir::{Expr, Quote, Stmt, Unit, VariableId};
use crate::report::{Diagnostic, Rule};
use crate::source::{Options, Sources, Span};

type Lowered<T> = Result<T, Diagnostic>;

/// The longest chain of calls, constants, types and directives that need one another.
const DEPTH: usize = 300;

pub fn lower(scopes: Scopes, options: &Options, sources: &Sources, unit: &mut Unit, diagnostics: &mut Vec<Diagnostic>) {
    let Some((file, _)) = scopes.iter().next() else { return };
    let (depth, names, variables, records, constants, routines, marks, written, reads) = Default::default();
    let mut lowerer = Lowerer {
        scopes,
        options,
        sources,
        unit,
        diagnostics,
        scope: file,
        frame: Frame::default(),
        depth,
        names,
        variables,
        records,
        constants,
        routines,
        marks,
        written,
        reads,
        host_loops: Default::default(),
    };
    lowerer.read_declaratives();
    lowerer.mark_wanted();
    lowerer.walk_host_code();
    lowerer.warn_of_host_loops();
    lowerer.lower_marked_routines();
    lowerer.finish_variables();
    lowerer.find_quiet_runs();
    lowerer.names.settle(lowerer.unit);
    lowerer.outline_host_code();
}

struct Lowerer<'a> {
    scopes: Scopes,
    options: &'a Options,
    sources: &'a Sources,
    unit: &'a mut Unit,
    diagnostics: &'a mut Vec<Diagnostic>,
    /// Where names are looked up.
    scope: ScopeId,
    frame: Frame,
    depth: usize,
    names: names::Names,
    variables: variable::Variables,
    records: record::Records,
    constants: constant::Constants,
    routines: routine::Routines,
    marks: declarative::Marks,
    /// The names that each procedure may define; `None` while they are being found.
    written: HashMap<ScopeId, Option<Rc<HashSet<String>>>>,
    reads: host_reads::HostReads,
    host_loops: host_loops::HostLoops,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Mode {
    /// Clauses of a directive that the host executes.
    #[default]
    Host,
    Device,
    /// An expression that is evaluated during translation.
    Constant,
}

/// What is known while one region, routine or constant is lowered.
#[derive(Default)]
struct Frame {
    mode: Mode,
    routine: Option<ScopeId>,
    /// The region is a `target` region.
    is_openmp: bool,
    /// The statement that is being lowered.
    quote: Quote,
    /// What must run before that statement.
    before: Vec<Stmt>,
    /// The declarations of the routine and of each open `block`.
    prologues: Vec<(ScopeId, Vec<Stmt>)>,
    /// Names that stand for an expression, each with the scope where it was bound; innermost last.
    bindings: Vec<(String, ScopeId, Expr)>,
    /// Those of the `do` loops that are open in device code.
    last_labels: Vec<(Label, Span)>,
    jumps: jump::Jumps,
    indices: loops::Indices,
    /// Variables of the procedure that contains the routine.
    captures: IndexSet<SymbolId>,
    /// Parameters that the body reaches through a view of its own making.
    raw_parameters: HashMap<SymbolId, VariableId>,
    result: Option<Expr>,
    usage: names::Usage,
}

impl Lowerer<'_> {
    fn deeper<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        if self.depth >= DEPTH {
            let what = format!("a chain of over {DEPTH} definitions, calls or directives that need one another");
            return Err(Diagnostic::unsupported(span, what, "look for a name that is defined by itself"));
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    fn within<T>(&mut self, frame: Frame, span: Span, work: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = self.deeper(span, work);
        let inner = std::mem::replace(&mut self.frame, outer);
        if inner.mode != Mode::Constant {
            self.names.add_function(inner.usage);
        }
        result
    }

    fn in_scope<T>(&mut self, scope: ScopeId, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = work(self);
        self.scope = outer;
        result
    }

    /// Does `work`, and gives the statements that it needs before it.
    fn collecting<T>(&mut self, work: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<(Vec<Stmt>, T)> {
        let outer = std::mem::take(&mut self.frame.before);
        let result = work(self);
        let own = std::mem::replace(&mut self.frame.before, outer);
        Ok((own, result?))
    }

    fn emit(&mut self, stmt: Stmt) {
        let span = self.frame.quote.span;
        self.frame.before.push(if stmt.span == Span::default() { stmt.at(span) } else { stmt });
    }

    fn report<T>(&mut self, result: Lowered<T>) -> Option<T> {
        result
            .map_err(|error| {
                if !self.diagnostics.contains(&error) {
                    self.diagnostics.push(error)
                }
            })
            .ok()
    }
}

/// Input that no Fortran compiler would take.
fn invalid(span: Span, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(Rule::Syntax, span, message)
}

/// Valid Fortran that device code cannot hold.
fn refused(span: Span, what: impl AsRef<str>, help: &str) -> Diagnostic {
    Diagnostic::unsupported(span, format!("{} in device code", what.as_ref()), help)
}
