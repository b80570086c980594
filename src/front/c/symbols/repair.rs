//! Finds where the grammars, which know no declarations, read types as values or values as types.

use std::collections::HashSet;
use std::ops::Range;

use super::{Path, SymbolKind, Symbols};
use crate::front::c::syntax::{Field, Kind, Mask, Masks, Node, PADDED, Tree};
use crate::source::c::{SystemText, closing};
use crate::spelling::listed;

impl<'t> Symbols<'t> {
    /// Adds the masks under which the parser reads `tree`'s text rightly, and tells whether there were any.
    pub fn repair(&self, tree: &'t Tree, system: &SystemText, masks: &mut Masks) -> bool {
        let nodes = || tree.root().descendants();
        let operators = nodes().filter(|node| node.role() == Some(Field::Operator));
        let operators: HashSet<usize> = operators.map(|operator| operator.range().start).collect();
        let mut changed = false;
        for node in nodes() {
            let after = node.range().end;
            let before_angle = tree.tokens.get(after).is_some_and(|next| next.is("<")) && !operators.contains(&after);
            let (tokens, mask) = if before_angle && self.is_compared(node) {
                // `>` binds as `<` does, and can open nothing.
                (after..after + 1, Mask::As(">"))
            } else if self.is_value_read_as_type(node) {
                (node.range(), Mask::As("1"))
            } else if self.is_type_read_as_value(node, system) {
                // Without `const`, C++ could read `int (*rows)[n]` as a conversion.
                (node.range(), Mask::As("const int"))
            } else if let Some(open) = assigning_list(node) {
                (open..open + 1, PADDED)
            } else if let Some(name) = converting_type(node) {
                (name, Mask::As("x"))
            } else {
                continue;
            };
            changed |= masks.get(tokens.start) != mask;
            masks.set(tokens, mask);
        }
        changed
    }

    fn is_value(&self, name: Node<'t>) -> bool {
        self.resolve(name).is_some_and(|symbol| self[symbol].kind.is_value() && !self[symbol].is_template())
    }

    /// Whether `<` after this node is a comparison.
    fn is_compared(&self, name: Node<'t>) -> bool {
        let tokens = &name.tree().tokens;
        match name.range().start.checked_sub(1).map_or("", |before| &tokens[before].text) {
            _ if !name.tokens().iter().all(|token| token.is_name()) || name.tokens().len() != 1 => false,
            "template" => false,
            "." | "->" | "::" => {
                let namesakes = self.named(name.word());
                let is_called =
                    name.parent().and_then(|call| tokens.get(call.range().end)).is_some_and(|next| next.is("("));
                let is_member = name.kind() == Kind::FieldIdentifier;
                !namesakes.iter().any(|&symbol| self[symbol].is_template())
                    && (namesakes
                        .iter()
                        .any(|&symbol| self[symbol].kind.is_value() && (is_member || !self.is_local(symbol)))
                        || is_member && (!is_called || name.word().len() == 1))
            }
            _ => self.is_value(name),
        }
    }

    fn is_value_read_as_type(&self, node: Node<'t>) -> bool {
        node.role() == Some(Field::Type)
            && matches!(node.kind(), Kind::TypeIdentifier | Kind::QualifiedIdentifier)
            && self.is_value(node)
    }

    /// `(T)(x)`, `(T)-x`, `sizeof(T)`, `T (*rows)[n] = …`
    fn is_type_read_as_value(&self, node: Node<'t>, system: &SystemText) -> bool {
        let is_keyword = node.kind() == Kind::PrimitiveType;
        if !is_keyword && !matches!(node.kind(), Kind::Identifier | Kind::QualifiedIdentifier | Kind::TemplateFunction)
        {
            return false;
        }
        let follows = |offset: usize, text: &str| {
            node.tree().tokens.get(node.range().end + offset).is_some_and(|token| token.is(text))
        };
        let starts_here = |outer: &Node| outer.range().start == node.range().start;
        let outermost = node.ancestors().take_while(starts_here).last().unwrap_or(node);
        let begins_statement = outermost.kind() == Kind::ExpressionStatement;
        let is_enclosed = node.parent().is_some_and(|parent| parent.kind() == Kind::ParenthesizedExpression);
        let declares = follows(0, "*") || follows(0, "&") || follows(0, "(") && follows(1, "*");
        (is_enclosed || begins_statement && declares) && (is_keyword || self.names_type(node, system))
    }

    /// Whether a name node names a type, of the user's or of a system header.
    pub fn names_type(&self, name: Node<'t>, system: &SystemText) -> bool {
        let path = Path::new(name.tokens());
        match self.resolve(name) {
            _ if name.word() == "typename" => true,
            Some(symbol) => self[symbol].kind.is_type(),
            None if self.named(&path.name).iter().any(|&symbol| self[symbol].kind == SymbolKind::Function) => false,
            None => path.name == "bool" || path.name == "_Bool" || system.typedef(&path.name).is_some(),
        }
    }
}

/// The parenthesis of `(a = 1, b)`, for an error at its assignment.
fn assigning_list(error: Node<'_>) -> Option<usize> {
    let (tokens, at) = (&error.tree().tokens, (error.kind() == Kind::Error).then(|| error.range().start)?);
    let mut before = (0..at).rev().take_while(|&before| !listed("; { }", &tokens[before].text));
    let open = before.find(|&open| tokens[open].is("(") && closing(tokens, open) >= Some(at))?;
    let next = |&at: &usize| Some(if listed("( [ {", &tokens.get(at)?.text) { closing(tokens, at)? } else { at } + 1);
    let words = std::iter::successors(Some(open + 1), next).map_while(|at| Some(tokens.get(at)?.text.as_str()));
    let mut signs = words.filter(|word| listed("= += -= *= /= %= &= |= ^= <<= >>= , ; )", word));
    let assigns = signs.next().is_some_and(|first| first.ends_with('='));
    (assigns && signs.find(|sign| !sign.ends_with('=')) == Some(",")).then_some(open)
}

/// The tokens before the argument in `typename T::type(2)`, for an error at that keyword or just after it.
fn converting_type(error: Node<'_>) -> Option<Range<usize>> {
    let (tokens, at) = (&error.tree().tokens, (error.kind() == Kind::Error).then(|| error.range().start)?);
    let start = (at.saturating_sub(1)..error.range().end).find(|&at| tokens[at].is("typename"))?;
    let mut depth = 0;
    let end = (start + 1..tokens.len()).find(|&at| {
        let was_outside = depth == 0;
        depth += i32::from(tokens[at].is("<")) - i32::from(tokens[at].is(">"));
        tokens[at].is(";") || was_outside && depth == 0 && !tokens[at].is_name() && !tokens[at].is("::")
    })?;
    listed("( {", &tokens[end].text).then_some(start..end)
}
