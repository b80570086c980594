//! Warns of `do concurrent` loops that stay on the host while their arrays live on the device.

use std::collections::HashMap;

use super::Lowerer;
use crate::front::fortran::scope::{ScopeId, SymbolId};
use crate::front::fortran::syntax::{Iteration, Kind, Node};
use crate::ir::HostAction;
use crate::report::{Diagnostic, Rule};
use crate::source::Span;

/// Each outermost loop, with the arrays that it names.
#[derive(Default)]
pub struct HostLoops(Vec<(Span, Vec<SymbolId>)>);

impl Lowerer<'_> {
    pub(super) fn note_host_loop(&mut self, node: &Node, around: &[&Node]) {
        let is_routine = |scope: ScopeId| self.marks.routines.contains_key(&self.identify(scope));
        if around.iter().any(|outer| matches!(outer.kind, Kind::Do(Iteration::Concurrent(_), _)))
            || self.scopes.outward(self.scope).any(is_routine)
        {
            return;
        }
        let mut names = Vec::new();
        node.walk(&mut |inner| {
            inner.kind.terms().into_iter().for_each(|term| term.walk(&mut |part| names.extend(part.name())))
        });
        let symbols = names.into_iter().filter_map(|name| self.scopes.find(self.scope, name).first());
        self.host_loops
            .0
            .push((node.span, symbols.filter(|&symbol| !self.scopes[symbol].dimensions.is_empty()).collect()));
    }

    pub(super) fn warn_of_host_loops(&mut self) {
        let lasting =
            self.unit.sites.iter().filter(|site| {
                matches!(site.directive.action, HostAction::Data | HostAction::Enter | HostAction::Declare)
            });
        let items = lasting.flat_map(|site| &site.directive.data).map(|clause| &clause.reference);
        let mapped: HashMap<SymbolId, Span> =
            items.filter_map(|item| Some((self.variables.symbol(item.base.expr.root()?)?, item.span))).collect();
        for (span, arrays) in &self.host_loops.0 {
            let Some((array, clause)) = arrays.iter().find_map(|array| mapped.get_key_value(array)) else { continue };
            let message = format!(
                "this `do concurrent` runs on the host, and does not use the device's copy of `{}`",
                self.scopes[*array].name
            );
            let help =
                "to offload it, compile with -stdpar and keep it out of pure procedures, or put it in a compute region";
            self.diagnostics.push(
                Diagnostic::warning(Rule::HostLoop, *span, message)
                    .with_label(*clause, "the copy is made here")
                    .with_help(help),
            );
        }
    }
}
