//! Outlines a file's host procedures, for `check`.

mod statements;
mod terms;

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;
use indexmap::IndexSet;

use super::Lowerer;

use crate::front::fortran::scope::{ScopeId, ScopeKind, SymbolId};
use crate::front::fortran::syntax::{Attribute, Kind, Label, Node, Term, TermKind};
use crate::ir::{HostCode, HostProcedure, HostStep, VariableId};
use crate::source::Span;

/// What a block of the outline stands for.
#[derive(Clone, Copy, PartialEq)]
enum Purpose {
    Scope,
    Exit,
    Cycle,
}

struct Outliner<'l, 'a> {
    lowerer: &'l mut Lowerer<'a>,
    /// By where their directive or statement starts, each with whether its body is device code.
    sites: HashMap<Span, (usize, bool)>,
    procedures: IndexSet<ScopeId>,
    /// Some directive has an `if` clause.
    has_conditions: bool,
    /// The labels to which control may jump.
    targets: HashSet<Label>,
    /// Each with its construct's name.
    blocks: Vec<(Purpose, Option<String>)>,
    steps: Vec<HostStep>,
}

impl Lowerer<'_> {
    pub(super) fn outline_host_code(&mut self) {
        if self.unit.sites.is_empty() && !self.options.follows_other_files() {
            return;
        }
        let own = self
            .scopes
            .iter()
            .filter(|(_, it)| !it.foreign && matches!(it.kind, ScopeKind::Program | ScopeKind::Procedure));
        let (sites, procedures): (_, IndexSet<_>) = (self.unit.sites_by_start(), own.map(|(id, _)| id).collect());
        let has_conditions = self.unit.sites.iter().any(|site| !site.directive.conditions.is_empty());
        let (scratch, reported) = (self.unit.for_host_code(), self.diagnostics.len());
        let unit = std::mem::replace(self.unit, scratch);
        let (targets, blocks, steps) = Default::default();
        let mut outliner =
            Outliner { lowerer: self, sites, procedures: procedures.clone(), has_conditions, targets, blocks, steps };
        let procedures = procedures.into_iter().map(|scope| outliner.procedure(scope)).collect();
        let variables = std::mem::replace(self.unit, unit).variables;
        self.unit.host_code = HostCode { variables, procedures };
        self.diagnostics.truncate(reported);
    }
}

/// Input and output statements are not read far enough to find their labels, so with `end=` or `err=` any may be one.
fn jump_targets(unit: &Node) -> HashSet<Label> {
    let (mut named, mut all, mut has_hidden) = (HashSet::new(), HashSet::new(), false);
    unit.walk(&mut |node| {
        all.extend(node.label.iter().chain(node.end.iter().flat_map(|end| &end.label)));
        match &node.kind {
            Kind::Goto(label) => named.extend([*label]),
            Kind::ComputedGoto(labels, _) | Kind::ArithmeticIf(_, labels) => named.extend(labels),
            Kind::HostOnly(_) | Kind::Invalid(_) => {
                let text = node.sentence.text.to_ascii_lowercase().replace(" ", "");
                has_hidden |= ["end=", "err=", "eor=", "goto"].iter().any(|word| text.contains_str(word));
            }
            _ => {}
        }
    });
    if has_hidden { all } else { named }
}

impl Outliner<'_, '_> {
    fn procedure(&mut self, scope: ScopeId) -> HostProcedure {
        let own = &self.lowerer.scopes[scope];
        let (node, is_main) = (own.node.clone(), own.kind == ScopeKind::Program);
        let dummies: Vec<_> = own.heading.dummies.iter().map(|name| own.symbols.get(name).copied()).collect();
        let is_internal = own
            .parent
            .is_some_and(|outer| matches!(self.lowerer.scopes[outer].kind, ScopeKind::Program | ScopeKind::Procedure));
        let name = (!is_main && !is_internal).then(|| own.heading.name.clone());
        self.targets = jump_targets(&node);
        let outer = std::mem::replace(&mut self.lowerer.scope, scope);
        let parameters = dummies.into_iter().map(|symbol| self.variable(symbol?)).collect();
        let end = node.branches.first().or(node.end.as_ref()).map_or(node.span, |last| last.span);
        let body = self.collect(|this| this.block(Purpose::Scope, &node, end, |this| this.scope(&node)));
        self.lowerer.scope = outer;
        HostProcedure { name, parameters, body, is_main }
    }

    fn variable(&mut self, symbol: SymbolId) -> Option<VariableId> {
        let own = &self.lowerer.scopes[symbol];
        let (name, span) = (own.name.clone(), own.span);
        self.designator(&Term { kind: TermKind::Name(name), span })?.root()
    }

    /// The statements of the scope that is current, after its locals.
    fn scope(&mut self, node: &Node) {
        let (scopes, scope) = (&self.lowerer.scopes, self.lowerer.scope);
        let is_automatic = |&id: &SymbolId| {
            let outlives =
                scopes.is_saved(id) || scopes[id].initial.is_some() || self.lowerer.options.fortran.saves_locals;
            let is_own =
                !scopes.is_dummy(id) && !scopes.is_result(id) && !scopes.is_global(id) && scopes[id].selector.is_none();
            is_own && !scopes[id].has(Attribute::Parameter) && (!outlives || scopes[scope].kind == ScopeKind::Program)
        };
        for symbol in scopes[scope].symbols.values().copied().filter(is_automatic).collect::<Vec<_>>() {
            let declared = self.variable(symbol);
            self.steps.extend(declared.map(HostStep::Declare));
        }
        if self.has_conditions {
            self.switches();
        }
        self.statements(&node.body);
    }

    /// A variable that is given its one value where it is declared may decide an `if` clause.
    fn switches(&mut self) {
        for symbol in self.lowerer.scopes[self.lowerer.scope].symbols.values().copied().collect::<Vec<_>>() {
            let own = &self.lowerer.scopes[symbol];
            let is_scalar = own.dimensions.is_empty() && !own.has(Attribute::Parameter);
            if let Some(initial) = own.initial.clone().filter(|_| is_scalar && self.lowerer.keeps_initial_value(symbol))
            {
                let variable = self.variable(symbol).filter(|id| !self.lowerer.unit.variables[*id].declared_on_device);
                let value = self.value(&initial);
                self.steps.extend(variable.map(|id| HostStep::Define(self.lowerer.unit.use_of(id), value)));
            }
        }
    }

    fn collect(&mut self, work: impl FnOnce(&mut Self)) -> Vec<HostStep> {
        let outer = std::mem::take(&mut self.steps);
        work(self);
        std::mem::replace(&mut self.steps, outer)
    }

    fn block(&mut self, purpose: Purpose, node: &Node, end: Span, work: impl FnOnce(&mut Self)) {
        self.blocks.push((purpose, node.name.clone()));
        let body = self.collect(work);
        self.blocks.pop();
        self.steps.push(HostStep::Block(body, end));
    }
}
