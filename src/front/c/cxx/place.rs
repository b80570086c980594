//! Where a type that comes out of a function is defined, and what it is called.

use itertools::Itertools;

use super::Adapter;
use crate::front::c::Program;
use crate::front::c::symbols::{CONSTRUCTOR, SymbolId};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Above, Member, Namer, Place};
use crate::source::c::join;

fn is_class_body(node: Node<'_>) -> bool {
    node.role() == Some(Field::Body) && node.parent().is_some_and(|class| class.kind().is_class())
}

/// The declaration in a class that is or holds `node`.
pub fn member_declaration(node: Node<'_>) -> Option<Node<'_>> {
    std::iter::once(node).chain(node.ancestors()).find(|outer| outer.parent().is_some_and(is_class_body))
}

pub fn access_of(member: Node<'_>) -> &'static str {
    let siblings = member.parent().into_iter().flat_map(Node::children).take_while(|&sibling| sibling != member);
    let label = siblings.filter(|sibling| sibling.kind() == Kind::AccessSpecifier).last();
    match label.or_else(|| member.parent()?.parent()).map_or("", Node::word) {
        "class" | "private" => "private",
        "protected" => "protected",
        _ => "public",
    }
}

impl<'t> Program<'t> {
    /// The class whose member function, or whose member's initialiser, holds `node`.
    pub fn class_around(&self, node: Node<'t>) -> Option<SymbolId<'t>> {
        let lexical = || self.symbols.declared_by(member_declaration(node)?.parent()?.parent()?);
        self.symbols.function_at(node.position()).and_then(|function| self.class_of(function)).or_else(lexical)
    }
}

impl<'t> Adapter<'_, 't> {
    /// A name like `solve_lambda_21`, for what stands at `node`.
    pub(super) fn name_for(&mut self, node: Node<'t>, noun: &str) -> String {
        let program = self.program;
        let function = program.symbols.function_at(node.position()).map(|function| &program.symbols[function].name);
        let stem = function.filter(|name| *name != CONSTRUCTOR && Namer::legal(name) == **name);
        let line = program.sources.line(node.span());
        self.namer.fresh(&format!("{}{noun}_{line}", stem.map(|stem| format!("{stem}_")).unwrap_or_default()))
    }

    pub(super) fn above(&mut self, node: Node<'t>) -> Above {
        let declaration = self.lowering.outermost_declaration(node.position()).unwrap_or(node);
        let span = self.lowering.above(declaration);
        Above { span, namespace: self.lowering.own_namespace(node), internal: span.file == self.lowering.unit.main }
    }

    /// Finds the places in `extern "C"` blocks where templates may be put.
    pub(super) fn leave_c_linkage(&mut self) {
        for node in self.reach.regions.iter().chain(&self.result.lambdas).copied().collect_vec() {
            let is_block = |outer: Node| {
                outer.kind() == Kind::LinkageSpecification && outer.child(Kind::DeclarationList).is_some()
            };
            if node.ancestors().any(is_block) {
                let span = self.above(node).span;
                self.result.adaptations.in_c_linkage.insert(span);
            }
        }
    }

    /// With the templates whose parameters are in scope there.
    pub(super) fn place_of_closure(&mut self, lambda: Node<'t>) -> (Place, Vec<Node<'t>>) {
        let templates = |node: Node<'t>| node.ancestors().filter(|it| it.kind() == Kind::TemplateDeclaration);
        if let Some(member) = member_declaration(lambda) {
            let place = Member { span: self.lowering.above(member), access: access_of(member) };
            return (Place::Class(place), templates(member).collect());
        }
        let symbols = &self.program.symbols;
        let name = symbols.function_at(lambda.position()).and_then(|it| symbols[it].declarator?.declared_name());
        let body = self.program.class_around(lambda).and_then(|class| symbols[class].body());
        let (Some(name), Some(body)) = (name, body) else { return (Place::Namespace(self.above(lambda)), Vec::new()) };
        let inner = |part: &Node<'t>| part.field(Field::Name).filter(|_| part.kind() == Kind::QualifiedIdentifier);
        let last = std::iter::successors(Some(name), inner).last().unwrap_or(name);
        let qualifier = &self.program.tree.tokens[name.range().start..last.range().start];
        let count = qualifier.iter().tuple_windows().filter(|(left, right)| left.is(">") && right.is("::")).count();
        let outer = templates(name).collect_vec().into_iter().rev().take(count).collect_vec();
        let heads =
            outer.iter().filter_map(|it| it.field(Field::Parameters)).map(|it| format!("template {}", it.text()));
        let place = Place::Outside {
            declaration: self.before(body.range().end - 1),
            definition: self.above(lambda).span,
            heads: heads.collect(),
            qualifier: join(qualifier),
        };
        (place, outer)
    }
}
