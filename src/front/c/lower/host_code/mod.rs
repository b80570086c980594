//! Outlines the host functions around a file's directives, for `check`.

mod algorithms;
mod calls;
mod declarations;
mod expr;
mod statements;

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::Lowering;
use crate::front::c::symbols::SymbolKind;
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Expr, HostCode, HostProcedure, HostStep, VariableId};
use crate::source::Span;

/// Callers of a function that holds a directive are looked for this far up.
const FARTHEST_CALLER: usize = 4;
/// Callees are outlined until they have so many tokens in all.
const CALLEE_TOKENS: usize = 50_000;

/// What a block of the outline stands for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Scope,
    Break,
    Continue,
}

struct Outliner<'l, 't> {
    lowering: &'l mut Lowering<'t>,
    /// By where their directive starts, each with whether its body is device code.
    sites: HashMap<Span, (usize, bool)>,
    /// The definitions and lambdas to outline.
    functions: IndexSet<Node<'t>>,
    callee_tokens: usize,
    blocks: Vec<Purpose>,
    steps: Vec<HostStep>,
    /// The token at which the statement in hand looks names up.
    position: usize,
}

impl<'t> Lowering<'t> {
    pub(super) fn outline_host_code(&mut self) {
        if self.unit.sites.is_empty() && !self.program.follows_other_files {
            return;
        }
        let (sites, functions) = (self.unit.sites_by_start(), self.functions_around_directives());

        let scratch = self.unit.for_host_code();
        let (unit, calls) = (std::mem::replace(&mut self.unit, scratch), self.calls_to_write_out.clone());
        let (procedures, _) = self.quietly(|lowering| {
            let (blocks, steps) = Default::default();
            Outliner { lowering, sites, functions, callee_tokens: 0, blocks, steps, position: 0 }.procedures()
        });
        let variables = std::mem::replace(&mut self.unit, unit).variables;
        (self.unit.host_code, self.calls_to_write_out) = (HostCode { variables, procedures }, calls);
    }

    /// Those that hold a directive, and their callers; among other files, all that this one defines.
    fn functions_around_directives(&self) -> IndexSet<Node<'t>> {
        let is_function = |node: &Node| matches!(node.kind(), Kind::FunctionDefinition | Kind::LambdaExpression);
        let all: Vec<Node<'t>> = self.program.tree.root().descendants().filter(is_function).collect();
        let has_directive = |node: &&Node| self.program.directives.range(node.range()).next().is_some();
        let is_wanted = |node: &&Node| {
            has_directive(node) || self.program.follows_other_files && node.span().file == self.unit.main
        };
        let mut found: IndexSet<Node<'t>> = all.iter().filter(is_wanted).copied().collect();
        for _ in 0..FARTHEST_CALLER {
            let name =
                |node: &Node<'t>| Some(node.field(Field::Declarator)?.declared_name()?.tokens().last()?.text.as_str());
            let names: HashSet<&str> = found.iter().filter_map(name).collect();
            let callers = all.iter().filter(|node| !found.contains(*node));
            let callers: Vec<_> =
                callers.filter(|node| node.tokens().iter().any(|token| names.contains(&*token.text))).collect();
            if callers.is_empty() {
                break;
            }
            found.extend(callers);
        }
        found.retain(|node| can_be_outlined(*node));
        found
    }
}

fn can_be_outlined(function: Node) -> bool {
    function.field(Field::Body).is_some() && function.first_error().is_none() && !function.specifies("__global__")
}

fn closing(node: Node) -> Span {
    node.tokens().last().map(|token| token.span).unwrap_or_default()
}

impl<'t> Outliner<'_, 't> {
    fn procedures(mut self) -> Vec<HostProcedure> {
        let mut procedures = Vec::new();
        while let Some(&function) = self.functions.get_index(procedures.len()) {
            let declarator = function.field(Field::Declarator);
            let symbol = declarator.and_then(|declarator| self.lowering.symbols.declared_by(declarator));
            let name =
                symbol.filter(|_| !function.specifies("static")).map(|id| self.lowering.symbols.qualified_name(id));
            let symbol = symbol.map(|id| &self.lowering.symbols[id]);
            let parameters = symbol.map(|symbol| symbol.parameters()).unwrap_or_default();
            let parameters = parameters.iter().map(|each| self.declared(each.field(Field::Declarator)?)).collect();
            let body = self.collect(|this| this.body(function.field(Field::Body)));
            procedures.push(HostProcedure { is_main: name.as_deref() == Some("main"), name, parameters, body });
        }
        procedures
    }

    fn declared(&mut self, declarator: Node<'t>) -> Option<VariableId> {
        let symbols = self.lowering.symbols;
        let symbol = symbols.declared_by(declarator).filter(|&id| symbols[id].kind == SymbolKind::Variable)?;
        Some(self.lowering.variable(symbol))
    }

    fn collect(&mut self, work: impl FnOnce(&mut Self)) -> Vec<HostStep> {
        let outer = std::mem::take(&mut self.steps);
        work(self);
        std::mem::replace(&mut self.steps, outer)
    }

    fn block(&mut self, purpose: Purpose, node: Node<'t>, work: impl FnOnce(&mut Self)) {
        self.blocks.push(purpose);
        let body = self.collect(work);
        self.blocks.pop();
        self.steps.push(HostStep::Block(body, closing(node)));
    }

    fn body(&mut self, node: Option<Node<'t>>) {
        node.into_iter().for_each(|node| self.statement(node));
    }

    fn lowered(&mut self, node: Node<'t>) -> Expr {
        self.position = node.position();
        self.lowering.evaluate(node)
    }
}
