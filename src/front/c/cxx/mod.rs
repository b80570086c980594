//! What nvcc needs changed in C++ outside its regions: execution spaces, closures, and types that it cannot reach.

mod calls;
mod captures;
mod closure;
mod dispatch;
mod expose;
mod fitness;
mod hoist;
mod locals;
mod macros;
mod marks;
mod mention;
mod overriders;
mod place;
mod reach;
mod respell;
mod sizes;
mod standard;
mod statics;
mod trace;
mod uses;
mod variables;
mod wrapper;

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use self::reach::{Reach, Search};
pub use self::respell::respell;
pub use self::statics::{Static, table_text};
use self::uses::Uses;
use super::Program;
use super::lower::Lowering;
use super::symbols::SymbolId;
use super::syntax::Node;
use crate::ir::{Adaptations, Namer};
use crate::report::Diagnostic;
use crate::source::Span;

#[derive(Default)]
pub struct Adapted<'t> {
    pub adaptations: Adaptations,
    pub diagnostics: Vec<Diagnostic>,
    /// Macro calls inside which an edit falls.
    pub calls_to_write_out: BTreeSet<Span>,
    /// The functions that device code reaches.
    pub functions: Vec<SymbolId<'t>>,
    /// The lambdas that become function objects.
    pub lambdas: Vec<Node<'t>>,
    /// The declaration that brings back each name of a hoisted type, its enumerators too.
    pub stand_ins: HashMap<SymbolId<'t>, String>,
    /// For each class that holds a region, the members to attach when `this` is mapped.
    pub attached: HashMap<SymbolId<'t>, Vec<String>>,
}

struct Adapter<'p, 't> {
    lowering: &'p mut Lowering<'t>,
    program: &'p Program<'t>,
    uses: &'p Uses<'t>,
    reach: &'p Reach<'t>,
    namer: Namer,
    result: Adapted<'t>,
}

/// `marked` are the functions that a directive gives to the device.
pub fn adapt<'t>(lowering: &mut Lowering<'t>, marked: &[SymbolId<'t>]) -> Adapted<'t> {
    let program = lowering.program;
    let uses = &Uses::collect(program);
    let reach = &Search::run(program, uses, marked);
    let functions = reach.functions.keys().copied().collect();
    let result = Adapted { diagnostics: reach.diagnostics.clone(), functions, ..Adapted::default() };
    let mut adapter = Adapter { lowering, program, uses, reach, namer: Namer::default(), result };
    adapter.hoist_local_types();
    adapter.rewrite_lambdas();
    adapter.find_wrappers();
    adapter.mark_functions();
    adapter.exempt_shared_templates();
    adapter.expose_members();
    adapter.adapt_tables();
    adapter.adapt_library_calls();
    adapter.check_virtual_calls();
    adapter.leave_c_linkage();
    adapter.result
}

impl Adapter<'_, '_> {
    /// The place of tokens that are edited, which no macro call may share with others.
    fn span(&mut self, tokens: Range<usize>) -> Span {
        Span { end: self.after(tokens.end - 1).end, ..self.before(tokens.start) }
    }

    fn before(&mut self, position: usize) -> Span {
        self.part_from(position, position.wrapping_sub(1)).before()
    }

    fn after(&mut self, position: usize) -> Span {
        self.part_from(position, position + 1).after()
    }

    fn part_from(&mut self, position: usize, neighbour: usize) -> Span {
        let span_of = |at: usize| self.program.tree.tokens.get(at).map(|token| token.span);
        let span = span_of(position).unwrap_or_default();
        if span_of(neighbour) == Some(span) {
            self.result.calls_to_write_out.insert(span);
        }
        span
    }

    fn respell(&mut self, span: Span, text: impl Into<String>) {
        self.result.adaptations.respellings.insert((span, text.into()));
    }

    fn refuse(&mut self, position: usize, what: impl AsRef<str>, help: &str) {
        self.result.diagnostics.push(Diagnostic::unsupported(self.program.tree.tokens[position].span, what, help));
    }
}
