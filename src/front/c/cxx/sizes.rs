//! The sizes of vectors in a region. Device code cannot change a `std::vector`, so the host can ask in its place.

use super::fitness::Judge;
use super::uses::last_name;
use crate::front::c::Program;
use crate::front::c::syntax::{Field, Kind, Node};

impl<'t> Program<'t> {
    /// Whether the node is `v.size()` in a region, for a vector that is named without a subscript or a pointer.
    pub fn is_size_for_host(&self, call: Node<'t>) -> bool {
        let asks = |callee: &Node| call.kind() == Kind::CallExpression && last_name(*callee) == "size";
        let Some(callee) = call.field(Field::Function).filter(asks) else { return false };
        let offloads = |outer: &Node| outer.kind() == Kind::Directive && self.offloads(outer.position());
        let (Some(region), Some(vector)) = (call.ancestors().find(offloads), object_of(callee)) else { return false };
        let root = std::iter::successors(Some(vector), |&member| object_of(member)).last().unwrap_or(vector);
        let is_name = matches!(root.kind(), Kind::Identifier | Kind::QualifiedIdentifier);
        let is_outside = is_name && self.symbols.resolve(root).is_some_and(|it| !self.declares_within(region, it));
        let named = match vector.kind() {
            Kind::FieldExpression => self.members_named(&last_name(vector)),
            _ => Vec::from_iter(self.symbols.resolve(vector)),
        };
        (is_outside || root.kind() == Kind::This)
            && !self.shares_heap
            && !named.is_empty()
            && named.into_iter().all(|variable| Judge::new(self).is_vector(variable))
    }
}

/// What stands before `.`, or `this`.
fn object_of(member: Node<'_>) -> Option<Node<'_>> {
    let object = member.field(Field::Argument).filter(|_| member.kind() == Kind::FieldExpression)?;
    (member.field(Field::Operator)?.word() == "." || object.kind() == Kind::This).then_some(object)
}
