//! Directives in host code.

use super::{Code, Context, Lowering};
use crate::directive::{Association, Directive, Model};
use crate::front::c::directives::Found;
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{DataAction, HostAction, HostDirective, Quote, Site, Storage};
use crate::report::{Diagnostic, Rule};

/// Whether a declarative directive may need host code.
pub(super) fn is_declarative_site(found: &Found) -> bool {
    found.outline.name == "declare" || found.outline.name == "requires"
}

impl<'t> Lowering<'t> {
    pub(super) fn lower_sites(&mut self) {
        // The sites whose data is still there, innermost last, each with the token at which its reach ends.
        let mut open: Vec<(usize, usize)> = Vec::new();
        let mut region_end = 0;
        for (&position, found) in &self.program.directives {
            open.retain(|&(_, end)| position < end);
            let is_declarative = found.outline.association == Association::Declarative;
            let is_the_hosts = found.outline.device_only && found.line.model == Model::OpenMp;
            if position >= region_end && is_the_hosts {
                continue;
            }
            let is_site = position >= region_end
                && !(found.outline.device_only || found.is_superseded)
                && (!is_declarative || is_declarative_site(found));
            let quote = Quote { span: self.exact_token_span(position), ..found.line.quote.clone() };
            let Some((site, end)) = is_site.then(|| self.site(position, found)).flatten() else {
                if position < region_end {
                    self.add_inner_site(position, &quote);
                }
                self.unit.consumed.push(quote);
                continue;
            };
            let parent = open.last().map(|&(parent, _)| parent);
            match site.directive.action {
                HostAction::Data | HostAction::Declare => open.push((self.unit.sites.len(), end)),
                HostAction::Compute(_) => region_end = end,
                _ => {}
            }
            self.unit.sites.push(Site { quote, parent, ..site });
        }
    }

    /// The site, and the token at which its reach ends.
    fn site(&mut self, position: usize, found: &Found) -> Option<(Site, usize)> {
        let node = self.directive_at(position);
        let mut function = self.host_function(position);
        let is_declarative = found.outline.association == Association::Declarative;
        if !is_declarative && (node.is_none() || function.is_none()) {
            self.report_lost(position, found);
            return None;
        }
        let Directive::Host(mut directive, constructs) = self.parse_directive(position, found)? else { return None };
        let statement = node.and_then(|node| node.field(Field::Body));
        let scope = self.symbols[self.symbols.scope_at(position)].node;
        let end = statement.or(function.as_ref().map(|_| scope)).map_or(position, |reach| reach.range().end);
        let (mut body, mut prelude) = (Vec::new(), Vec::new());
        match (&directive.action, node.zip(statement)) {
            (HostAction::Compute(_), Some((node, statement))) if self.parses(node) => {
                self.device_code.insert(statement);
                self.remark_on_conditionals(statement);
                let moved_to = self.outermost_declaration(position).map(|declaration| declaration.range().start);
                let context = Context { code: Code::Region, body: Some(statement), moved_to, ..Context::default() };
                let owners;
                (prelude, body, owners) = self.within(context, |lowering| {
                    lowering.check_packs(statement);
                    lowering.check_qualified_owners(statement);
                    let (prelude, body) = (lowering.prelude(statement), lowering.governed(constructs, found, node));
                    (prelude, body, std::mem::take(&mut lowering.context.owners))
                });
                if let Some(function) = &mut function {
                    let parameters = owners.into_iter().map(|class| self.owner_parameter(class, statement));
                    function.template_parameters.splice(..0, parameters);
                }
                self.apply_default_mappers(position, found.line.quote.span, &mut directive, &body);
            }
            (HostAction::Dispatch(dispatch), Some((_, statement))) => self.dispatch(dispatch, statement),
            (HostAction::Declare, _) => self.declare_on_device(&directive),
            _ => {}
        }
        let extent = statement.map(|statement| self.exact_span(statement));
        Some((Site { extent, body, prelude, function, ..Site::new(*directive, Quote::default()) }, end))
    }

    fn directive_at(&self, position: usize) -> Option<Node<'t>> {
        let node = self.program.tree.root().innermost(position);
        let mut around = std::iter::once(node).chain(node.ancestors());
        around.find(|node| node.kind() == Kind::Directive && node.range().start == position)
    }

    fn add_inner_site(&mut self, position: usize, quote: &Quote) {
        if let Some(statement) = self.directive_at(position).and_then(|node| node.field(Field::Body)) {
            let site = Site::new(HostDirective::new(HostAction::Data), quote.clone());
            let extent = Some(self.exact_span(statement));
            self.unit.inner_sites.insert(quote.span, Site { extent, ..site });
        }
    }

    /// Says why a directive has no place among a function's statements.
    fn report_lost(&mut self, position: usize, found: &Found) {
        let around = self.program.tree.root().innermost(position);
        let broken = std::iter::once(around).chain(around.ancestors()).find(|node| node.kind() == Kind::Error);
        match broken {
            Some(broken) => {
                // The parser gave up on all of it, so an error further in says more; without one, a bracket is left open.
                match broken.children().find(|inner| inner.first_error().is_some()) {
                    Some(inner) => drop(self.parses(inner)),
                    None => {
                        let error = Diagnostic::error(
                            Rule::Syntax,
                            broken.span().before(),
                            "cannot parse the function that starts here",
                        );
                        self.diagnostics.push(
                            error
                                .with_label(found.line.quote.span, "it holds this directive")
                                .with_help("check that its brackets match"),
                        );
                    }
                }
            }
            None if found.governs_statement() => self.diagnostics.push(found.lacks_statement()),
            None => self
                .misplaced(found, &format!("`{}` must stand among the statements of a function", found.outline.name)),
        }
    }

    fn declare_on_device(&mut self, directive: &HostDirective) {
        for clause in &directive.data {
            let Some(variable) = clause.reference.variable().map(|id| &mut self.unit.variables[id]) else { continue };
            if matches!(variable.storage, Storage::Global { .. }) {
                (variable.declared_on_device, variable.linked) = (true, clause.action == DataAction::Link);
            }
        }
    }

    fn remark_on_conditionals(&mut self, statement: Node<'t>) {
        let text = self.program.sources.text(statement.span());
        let is_conditional =
            |line: &str| line.trim_start().strip_prefix('#').is_some_and(|rest| rest.trim_start().starts_with("if"));
        if text.lines().any(is_conditional) {
            let message = "this region holds an `#if`, and its kernel has only the branch that these flags select";
            self.diagnostics.push(Diagnostic::remark(Rule::Input, statement.span().before(), message));
        }
    }
}
