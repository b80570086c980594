//! A syntax tree whose nodes are ranges of tokens.

use std::ops::Range;

use super::{Field, Kind};
use crate::source::Span;
use crate::source::c::{Token, join};

pub struct Tree {
    pub tokens: Vec<Token>,
    /// Each node, then its descendants.
    pub(super) nodes: Vec<NodeData>,
    /// For text from a directive, the directive's position in the file's tree.
    pub(super) anchor: Option<usize>,
}

pub(super) struct NodeData {
    pub kind: Kind,
    pub field: Option<Field>,
    pub tokens: Range<usize>,
    pub parent: Option<usize>,
    /// The index after its last descendant.
    pub end: usize,
}

impl Tree {
    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

#[derive(Clone, Copy)]
pub struct Node<'t> {
    tree: &'t Tree,
    index: usize,
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.tree, other.tree) && self.index == other.index
    }
}

impl Eq for Node<'_> {}

impl std::hash::Hash for Node<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.index.hash(state);
    }
}

impl<'t> Node<'t> {
    fn data(self) -> &'t NodeData {
        &self.tree.nodes[self.index]
    }

    fn at(self, index: usize) -> Self {
        Self { index, ..self }
    }

    pub fn tree(self) -> &'t Tree {
        self.tree
    }

    pub fn kind(self) -> Kind {
        self.data().kind
    }

    /// What it is to its parent.
    pub fn role(self) -> Option<Field> {
        self.data().field
    }

    /// Its tokens, as indices into [`Tree::tokens`].
    pub fn range(self) -> Range<usize> {
        self.data().tokens.clone()
    }

    /// Its real tokens, whatever masks the parser saw.
    pub fn tokens(self) -> &'t [Token] {
        &self.tree.tokens[self.range()]
    }

    /// The token of the file at which its names are looked up.
    pub fn position(self) -> usize {
        self.tree.anchor.unwrap_or(self.range().start)
    }

    /// Whether it is part of a directive's text and not of the file's tree.
    pub fn is_in_directive(self) -> bool {
        self.tree.anchor.is_some()
    }

    /// Its text with macros expanded, on one line.
    pub fn text(self) -> String {
        join(self.tokens())
    }

    /// The text of its first token.
    pub fn word(self) -> &'t str {
        self.tokens().first().map_or("", |token| &token.text)
    }

    /// The user's bytes that give it, which take in the whole of any macro call at its edges.
    pub fn span(self) -> Span {
        let Range { start, end } = self.range();
        let span_of = |index: usize| self.tree.tokens.get(index).or(self.tree.tokens.last()).map(|token| token.span);
        let first = span_of(start).unwrap_or_default();
        let last = span_of(end.saturating_sub(1)).filter(|last| last.file == first.file && last.end > first.end);
        Span { end: last.unwrap_or(first).end, ..first }
    }

    /// The macro calls that give both tokens of this node and tokens outside it.
    pub fn straddling_calls(self) -> impl Iterator<Item = Span> + use<'t> {
        let tokens = &self.tree.tokens;
        let shared = |edge: usize| {
            let (before, after) = (tokens.get(edge.checked_sub(1)?)?, tokens.get(edge)?);
            (before.span == after.span).then_some(after.span)
        };
        [self.range().start, self.range().end].into_iter().filter_map(shared)
    }

    pub fn parent(self) -> Option<Self> {
        self.data().parent.map(|index| self.at(index))
    }

    /// Its parent first.
    pub fn ancestors(self) -> impl Iterator<Item = Self> {
        std::iter::successors(self.parent(), |node| node.parent())
    }

    /// Its named children and its operator.
    pub fn children(self) -> impl Iterator<Item = Self> {
        let inside = move |index: usize| (index < self.data().end).then(|| self.at(index));
        std::iter::successors(inside(self.index + 1), move |child| inside(child.data().end))
    }

    /// Itself, then everything in it, in source order.
    pub fn descendants(self) -> impl Iterator<Item = Self> {
        (self.index..self.data().end).map(move |index| self.at(index))
    }

    pub fn fields(self, field: Field) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.role() == Some(field))
    }

    pub fn field(self, field: Field) -> Option<Self> {
        self.fields(field).next()
    }

    pub fn child(self, kind: Kind) -> Option<Self> {
        self.children().find(|child| child.kind() == kind)
    }

    /// The smallest node that holds the token at `position`.
    pub fn innermost(self, position: usize) -> Self {
        let inner = &self.tree.nodes[self.index + 1..self.data().end];
        let latest = self.at(self.index + inner.partition_point(|node| node.tokens.start <= position));
        let mut outwards = std::iter::successors(Some(latest), |node| node.parent());
        outwards.find(|node| *node == self || node.range().contains(&position)).unwrap_or(self)
    }

    pub fn first_error(self) -> Option<Self> {
        self.descendants().find(|node| node.kind() == Kind::Error)
    }

    /// Whether a declaration has the word among the specifiers that come before its first declarator.
    pub fn specifies(self, word: &str) -> bool {
        let end = self.field(Field::Declarator).map_or(self.range().end, |declarator| declarator.range().start);
        let inner = self.field(Field::Type).filter(|ty| ty.kind().is_tagged()).map_or(0..0, Self::range);
        (self.range().start..end).any(|at| self.tree.tokens[at].is(word) && !inner.contains(&at))
    }

    /// A declarator's parts from the outside in: `*a[2]`, `a[2]`, `a`.
    pub fn declarator_chain(self) -> impl Iterator<Item = Self> {
        use Kind::*;
        std::iter::successors(Some(self), |node| match node.kind() {
            ParenthesizedDeclarator
            | AbstractParenthesizedDeclarator
            | ReferenceDeclarator
            | AbstractReferenceDeclarator
            | VariadicDeclarator => node.children().last(),
            OperatorCast => None,
            _ => node.field(Field::Declarator),
        })
    }

    /// The name that a declarator declares.
    pub fn declared_name(self) -> Option<Self> {
        use Kind::*;
        self.declarator_chain().last().filter(|name| {
            matches!(name.kind(), Identifier | FieldIdentifier | TypeIdentifier | PrimitiveType | QualifiedIdentifier)
                || matches!(
                    name.kind(),
                    OperatorName | OperatorCast | DestructorName | TemplateFunction | TemplateMethod
                )
        })
    }

    /// The parameter list of a declarator that declares a function, and not a pointer to one.
    pub fn parameter_list(self) -> Option<Self> {
        if let Some(conversion) = self.declared_name().and_then(|name| name.descendants().find(Self::is_conversion)) {
            return conversion.descendants().find(|node| node.kind() == Kind::ParameterList);
        }
        let name = self.declared_name();
        let shapes = self.declarator_chain().filter(|&node| Some(node) != name);
        shapes.filter(|node| node.kind() != Kind::ParenthesizedDeclarator).last()?.field(Field::Parameters)
    }

    fn is_conversion(&self) -> bool {
        self.kind() == Kind::OperatorCast
    }
}
