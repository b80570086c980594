//! Lowers directives, and the code that they put on the device, to IR. Host code is only outlined.

mod adapt;
mod bindings;
mod calls;
mod clauses;
mod comments;
mod constants;
mod declarations;
mod deduction;
mod dispatch;
mod expr;
mod functions;
mod host_code;
mod host_uses;
mod host_values;
mod initialisers;
mod inline;
mod linkage;
mod literals;
mod locals;
mod loops;
mod owners;
mod packs;
mod prelude;
mod records;
mod routines;
mod sites;
mod sizes;
mod stmt;
mod text;
mod type_queries;
mod types;
mod typing;
mod variables;
mod variant_blocks;

use std::collections::{BTreeSet, HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use self::clauses::ReductionDeclaration;
use self::routines::{Mark, Pending};
use super::symbols::{SymbolId, Symbols};
use super::syntax::Node;
use super::{Outcome, Program};
use crate::directive::{Declared, inherit_defaults};
use crate::ir::{Expr, RoutineId, Type, Unit, VariableId};
use crate::report::{Diagnostic, Rule};
use crate::source::c::MacroId;
use crate::source::limits::{self, SYNTAX_DEPTH};
use crate::source::{FileId, Language, Span};

pub(super) struct Lowering<'t> {
    pub program: &'t Program<'t>,
    pub symbols: &'t Symbols<'t>,
    pub unit: Unit,
    pub diagnostics: Vec<Diagnostic>,
    /// Regions' bodies, the operands of their clauses, and the functions that they reach.
    pub device_code: IndexSet<Node<'t>>,
    context: Context<'t>,
    /// Grows whenever the IR departs from the user's text, so a node is verbatim if it stood still meanwhile.
    changes: usize,
    calls_to_write_out: BTreeSet<Span>,
    /// The macros in verbatim text.
    macros: IndexSet<MacroId>,
    types: HashMap<SymbolId<'t>, Type>,
    constants: HashMap<SymbolId<'t>, Option<Expr>>,
    /// The class that each spelling of a type names.
    classes: HashMap<String, SymbolId<'t>>,
    /// Spellings of types that mean nothing, or something else, where kernels stand.
    unspellable: HashSet<String>,
    /// A member has one variable for each function that uses it.
    variables: IndexMap<(SymbolId<'t>, Option<SymbolId<'t>>), VariableId>,
    symbols_by_variable: IndexMap<VariableId, SymbolId<'t>>,
    /// The variables that stand for an expression of the host's, by its text and function.
    host_values: HashMap<(String, Option<SymbolId<'t>>), VariableId>,
    /// `this`, by function and by whether it is seen from a region.
    objects: HashMap<(SymbolId<'t>, bool), VariableId>,
    routines: HashMap<Node<'t>, RoutineId>,
    pending: Vec<Pending<'t>>,
    marks: IndexMap<SymbolId<'t>, Mark<'t>>,
    variants: IndexMap<SymbolId<'t>, dispatch::Variant>,
    reductions: Vec<ReductionDeclaration>,
    declared: Declared,
    /// The declaration that brings back each name of a hoisted type.
    stand_ins: HashMap<SymbolId<'t>, String>,
    /// By class, the members to attach when `this` is mapped.
    attached: HashMap<SymbolId<'t>, Vec<String>>,
    /// Those that become function objects.
    lambdas: IndexMap<Node<'t>, RoutineId>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Code {
    /// An operand of a directive that the host executes, or part of a type.
    #[default]
    Host,
    Region,
    Routine,
}

/// What surrounds the code that is being lowered.
#[derive(Default)]
struct Context<'t> {
    code: Code,
    /// The region's or the routine's body.
    body: Option<Node<'t>>,
    /// The token before which the code is printed, where that is not its own place.
    moved_to: Option<usize>,
    /// Local names that the region's prelude declares again.
    repeated: HashSet<SymbolId<'t>>,
    /// What `return` converts to.
    result: Type,
    /// Names that only a directive declares, such as `omp_out`.
    bindings: Vec<(&'static str, VariableId)>,
    /// How many of the next nested loops a directive governs.
    governed_loops: usize,
    /// The classes that the region names, and that its kernel therefore takes as template parameters.
    owners: IndexSet<SymbolId<'t>>,
}

impl<'t> Lowering<'t> {
    pub fn new(program: &'t Program<'t>, main: FileId, diagnostics: Vec<Diagnostic>) -> Self {
        let (device_code, context, changes, calls_to_write_out, macros, types, constants, classes) = Default::default();
        let (unspellable, variables, objects, routines, pending, marks, reductions, declared) = Default::default();
        let unit = Unit { shares_headers: program.others.shares_headers, ..Unit::new(program.language, main) };
        let symbols = &program.symbols;
        Self {
            program,
            symbols,
            unit,
            diagnostics,
            device_code,
            context,
            changes,
            calls_to_write_out,
            macros,
            types,
            constants,
            classes,
            unspellable,
            variables,
            symbols_by_variable: IndexMap::new(),
            objects,
            routines,
            pending,
            marks,
            reductions,
            declared,
            host_values: HashMap::new(),
            variants: IndexMap::new(),
            stand_ins: HashMap::new(),
            attached: HashMap::new(),
            lambdas: IndexMap::new(),
        }
    }

    pub fn run(mut self) -> Outcome {
        self.read_declarative_directives();
        self.lower_variant_blocks();
        self.mark_wanted();
        if !self.is_c() {
            self.adapt_cxx();
        }
        self.lower_sites();
        self.lower_marked();
        self.lower_pending();
        if self.is_c() {
            self.unit.declarations = self.declarations();
            self.make_inline_definitions_static();
        } else {
            super::cxx::respell(&mut self.unit, self.program.sources);
        }
        self.find_host_uses();
        inherit_defaults(&mut self.unit);
        self.outline_host_code();
        let diagnostics = self.diagnostics.into_iter().unique_by(|found| (found.span, found.message.clone()));
        let diagnostics = diagnostics.sorted_by_key(|found| found.span).collect();
        Outcome { unit: self.unit, diagnostics, calls_to_write_out: self.calls_to_write_out }
    }

    fn is_c(&self) -> bool {
        self.program.language == Language::C
    }

    /// Whether the code stays where the user wrote it, so that all its names keep their meaning.
    fn is_in_place(&self) -> bool {
        self.context.code == Code::Routine && !self.is_c()
    }

    fn within<T>(&mut self, context: Context<'t>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::replace(&mut self.context, context), self.changes);
        let result = work(self);
        (self.context, self.changes) = outer;
        result
    }

    /// Does `work` for its result alone, and gives back what it would have reported.
    fn quietly<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> (T, Vec<Diagnostic>) {
        let reported = self.diagnostics.len();
        let result = work(self);
        (result, self.diagnostics.split_off(reported))
    }

    /// Lowers an expression that no device code holds, for its type or its value.
    fn evaluate(&mut self, node: Node<'t>) -> Expr {
        self.quietly(|lowering| lowering.within(Context::default(), |lowering| lowering.expr(node))).0
    }

    fn refuse(&mut self, node: Node<'t>, what: impl AsRef<str>, help: &str) {
        self.diagnostics.push(Diagnostic::unsupported(node.span(), format!("{} in device code", what.as_ref()), help));
    }

    /// Reports the first syntax error in the node, and tells whether it is free of them.
    fn parses(&mut self, node: Node<'t>) -> bool {
        let Some(error) = node.first_error() else { return true };
        if error.ancestors().count() >= SYNTAX_DEPTH {
            let message = format!("statements and operations are nested over {SYNTAX_DEPTH} deep here");
            self.diagnostics.push(limits::exceeded(error.span(), message, "break it into several statements"));
            return false;
        }
        let tokens = &node.tree().tokens;
        let before = error.range().start.checked_sub(1).and_then(|before| tokens.get(before));
        let (span, message) = match (error.tokens().first(), before) {
            (Some(first), _) => (first.span, format!("cannot parse the code at `{}`", first.text)),
            (None, Some(before)) => (before.span, format!("something is missing after `{}`", before.text)),
            (None, None) => (node.span(), "cannot parse this code".to_owned()),
        };
        self.diagnostics.push(Diagnostic::error(Rule::Syntax, span, message));
        false
    }
}
