//! Describes each lambda that device code may call as a function object.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::Adapter;
use super::captures::Captures;
use super::fitness::Fitness;
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{CallOperator, Capture, CaptureMode, CaptureType, Closure};
use crate::report::{Diagnostic, Rule};

impl<'t> Adapter<'_, 't> {
    pub(super) fn rewrite_lambdas(&mut self) {
        let reach = self.reach;
        let holders = reach.lambdas.keys().filter_map(|lambda| lambda.field(Field::Body)).chain(reach.regions.clone());
        let holders = holders.collect_vec();
        let is_free = |lambda: &Node| {
            let body = lambda.field(Field::Body).map_or(0, Node::position);
            let is_marked = (lambda.position()..body).any(|at| self.program.word(at) == "__device__");
            !is_marked && !holders.iter().any(|holder| holder.range().contains(&lambda.position()))
        };
        self.result.lambdas = reach.lambdas.keys().copied().filter(is_free).sorted_by_key(|it| it.position()).collect();
        for lambda in self.result.lambdas.clone() {
            match (lambda.first_error(), lambda.field(Field::Body)) {
                (None, Some(body)) => self.rewrite_lambda(lambda, body),
                (error, _) => {
                    let span = error.unwrap_or(lambda).span();
                    let error =
                        Diagnostic::error(Rule::Syntax, span, "cannot read this part of a lambda for device code");
                    self.result.diagnostics.push(error.with_help("write each capture as `name` or `name = value`"));
                }
            }
        }
    }

    fn rewrite_lambda(&mut self, lambda: Node<'t>, body: Node<'t>) {
        let program = self.program;
        let signature = lambda.field(Field::Captures).map_or(0, |list| list.range().end)..body.position();
        let mut captures = Captures::new(lambda);
        self.explicit_captures(&mut captures);
        let (for_signature, for_body) =
            (program.needs(lambda, [signature.clone()]), program.needs(lambda, [body.range()]));
        let repeated = for_body.declarations.values().filter(|&&it| program.symbols[it].kind == SymbolKind::Alias);
        let named = repeated.flat_map(|&alias| program.declaring_tokens(alias)).chain([signature, body.range()]);
        for mention in named.flat_map(|range| program.mentions(range)) {
            self.implicit_capture(&mut captures, &mention);
        }
        let template_parameters = self.call_template_parameters(lambda, &mut captures);
        let captures = captures.into_list();
        if captures.iter().any(|capture| matches!(capture.ty, CaptureType::Deduced(_))) {
            self.announce_member_templates(body);
        }
        let moved = self.result.lambdas.clone();
        self.allow_unused(&moved, &for_signature);
        self.allow_unused(&moved, &for_body);
        let members = for_signature.declarations.values().map(|&it| self.repeat(it, true)).unique().collect_vec();
        let locals =
            for_body.declarations.values().map(|&it| self.repeat(it, false)).filter(|it| !members.contains(it));
        let prologue = program.local_usings(lambda).into_iter().chain(locals);
        let prologue = prologue.unique().collect();
        let mut call = self.call_operator(lambda, body, template_parameters, prologue);
        call.prologue.extend(rebindings(body, &captures, call.mutable));
        let (place, templates) = self.place_of_closure(lambda);
        let spelt = self.template_parameters_in_types(lambda, &captures);
        let enclosing = for_signature.template_parameters.into_iter().chain(for_body.template_parameters).chain(spelt);
        let enclosing = enclosing.sorted_by_key(|(position, _)| *position).dedup().map(|(_, parameter)| parameter);
        let enclosing = enclosing.filter(|&it| !templates.contains(&program.symbols[program.symbols[it].scope].node));
        let closure = Closure {
            name: self.name_for(lambda, "lambda"),
            span: self.span(lambda.range()),
            place,
            template_parameters: enclosing.map(|parameter| program.template_parameter(parameter)).collect(),
            members,
            captures,
            call,
        };
        self.settle_macros(lambda);
        self.warn_of_host_references(&closure);
        let has_pack = closure.captures.iter().any(|capture| capture.mode == CaptureMode::Pack);
        self.result.adaptations.headers.insert(if has_pack { "pack.cuh" } else { "closure.cuh" });
        self.result.adaptations.closures.push(closure);
    }

    /// Only a region maps what a closure refers to; a hand-written kernel gets the host's address.
    fn warn_of_host_references(&mut self, closure: &Closure) {
        let is_local = |capture: &&Capture| {
            matches!((&capture.mode, &capture.ty), (CaptureMode::Reference { .. }, CaptureType::Spelt(_)))
        };
        if let Some(capture) = closure.captures.iter().find(is_local).filter(|_| self.reach.regions.is_empty()) {
            let message =
                format!("this lambda captures `{}` by reference, which gives a kernel a host address", capture.name);
            let warning = Diagnostic::warning(Rule::DataClause, closure.span, message);
            self.result.diagnostics.push(warning.with_help("capture it by value, or put it in device memory"));
        }
    }

    /// The enclosing template parameters that the spelt types of captures name.
    fn template_parameters_in_types(&self, lambda: Node<'t>, captures: &[Capture]) -> BTreeMap<usize, SymbolId<'t>> {
        let program = self.program;
        let spelt = captures.iter().filter(|capture| matches!(capture.ty, CaptureType::Spelt(_)));
        let variables = spelt.filter_map(|capture| program.symbols.lookup(&capture.name, lambda.position()));
        program.needs(lambda, variables.map(|variable| program.specifiers(variable))).template_parameters
    }

    /// Those that the lambda declares, and one for each `auto` parameter.
    fn call_template_parameters(&mut self, lambda: Node<'t>, captures: &mut Captures<'t>) -> Vec<String> {
        let declared = lambda.child(Kind::TemplateParameterList).into_iter().flat_map(Node::children);
        let mut parameters = declared.map(Node::text).collect_vec();
        for parameter in parameter_list(lambda).into_iter().flat_map(Node::children) {
            let Some(placeholder) = parameter.child(Kind::PlaceholderTypeSpecifier) else { continue };
            let name = parameter.field(Field::Declarator).and_then(Node::declared_name).map_or("unnamed", Node::word);
            let (name, span) = (captures.type_name(name), self.span(placeholder.range()));
            let dots = if parameter.kind() == Kind::VariadicParameterDeclaration { "..." } else { "" };
            parameters.push(format!("class{dots} {name}"));
            self.respell(span, name);
        }
        parameters
    }

    fn call_operator(
        &mut self,
        lambda: Node<'t>,
        body: Node<'t>,
        template_parameters: Vec<String>,
        prologue: Vec<String>,
    ) -> CallOperator {
        let list = parameter_list(lambda);
        let specifiers = list.or(lambda.field(Field::Captures)).map_or(0, |node| node.range().end)..body.position();
        let word = |at: usize| self.program.word(at);
        let suffix = specifiers.clone().find(|&at| matches!(word(at), "noexcept" | "throw" | "->" | "requires"));
        CallOperator {
            device_only: self.reach.lambdas[&lambda] == Fitness::DeviceOnly,
            template_parameters,
            mutable: specifiers.clone().any(|at| word(at) == "mutable"),
            parameters: list.map(|list| self.span(list.range())),
            suffix: suffix.map(|start| self.span(start..specifiers.end)),
            prologue,
            body: self.span(body.range()),
        }
    }

    /// A capture whose type is now a template parameter needs the keyword in `view.template at<1>()`.
    fn announce_member_templates(&mut self, body: Node<'t>) {
        for method in body.descendants().filter(|node| node.kind() == Kind::TemplateMethod) {
            if self.program.word_before(method.position()) != "template" {
                let place = self.before(method.position());
                self.respell(place, "template ");
            }
        }
    }
}

fn parameter_list(lambda: Node<'_>) -> Option<Node<'_>> {
    lambda.field(Field::Declarator)?.field(Field::Parameters)
}

/// An inner lambda can copy or list only variables, so the captures that it names are made variables again.
fn rebindings(body: Node<'_>, captures: &[Capture], is_mutable: bool) -> Vec<String> {
    let inner = body.descendants().filter(|node| node.kind() == Kind::LambdaExpression);
    let inner =
        inner.filter(|lambda| lambda.field(Field::Captures).is_some_and(|list| list.text() != "[&]")).collect_vec();
    let is_named = |capture: &&Capture| match capture.mode {
        CaptureMode::Array | CaptureMode::Pack => false,
        _ if capture.is_object() => !inner.is_empty(),
        _ => inner.iter().flat_map(|lambda| lambda.tokens()).any(|token| token.is(&capture.name)),
    };
    // The copy that a mutable lambda takes must not be const just because this call operator is.
    let may_change = inner.iter().flat_map(|lambda| lambda.tokens()).any(|token| token.is("mutable")) && !is_mutable;
    let binding = |capture: &Capture| {
        let sign = if may_change && capture.mode == CaptureMode::Copy { "" } else { "&" };
        format!("auto {sign}{0} = this->{0};", capture.name)
    };
    captures.iter().filter(is_named).map(binding).collect()
}
