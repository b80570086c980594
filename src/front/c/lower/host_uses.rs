//! What host code leaves alone: scalars that a region need not hand back, and structs that it may take by value.

use std::collections::HashMap;

use itertools::Itertools;

use super::Lowering;
use crate::front::c::symbols::SymbolId;
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Storage, Type};
use crate::source::c::{Token, lex};

/// Whether `node` is `name = …`.
fn assigns(node: Node, name: &str) -> bool {
    node.kind() == Kind::AssignmentExpression && node.word() == name && node.tokens()[1].is("=")
}

impl<'t> Lowering<'t> {
    pub(super) fn find_host_uses(&mut self) {
        let names = self.mentions_of_names();
        for (&(symbol, _), &id) in &self.variables {
            let (variable, declared) = (&self.unit.variables[id], &self.symbols[symbol]);
            let is_automatic = matches!(variable.storage, Storage::Local | Storage::Parameter)
                && !variable.ty.is_reference()
                && !declared.declaration.specifies("static")
                && !declared.declaration.specifies("extern");
            let unread = is_automatic
                && variable.storage == Storage::Local
                && variable.ty.is_arithmetic()
                && self.mentions(symbol, &names).all(|mention| self.is_harmless(mention, &declared.name));
            let confined = is_automatic
                && matches!(variable.ty.plain(), Type::Record(_))
                && self.mentions(symbol, &names).all(|mention| self.gives_only_values(mention));
            let variable = &mut self.unit.variables[id];
            (variable.unread_by_host, variable.confined) = (unread, confined);
        }
    }

    /// The positions of the tokens and directives that hold each name.
    fn mentions_of_names(&self) -> HashMap<String, Vec<usize>> {
        let names = |(at, token): (usize, &Token)| {
            let words = self.program.directives.get(&at).map_or_else(|| vec![token.clone()], |it| lex(&it.line.text));
            words.into_iter().filter(Token::is_name).map(move |word| (word.text, at))
        };
        self.program.tree.tokens.iter().enumerate().flat_map(names).into_group_map()
    }

    /// The names and directives after a local's declaration that refer to it.
    fn mentions(&self, id: SymbolId<'t>, names: &HashMap<String, Vec<usize>>) -> impl Iterator<Item = Node<'t>> {
        let symbol = &self.symbols[id];
        let scope = self.symbols[symbol.scope].node;
        let all = names.get(&symbol.name).map_or(&[][..], Vec::as_slice);
        let later = all[all.partition_point(|&at| at <= symbol.position)..].iter().copied();
        let is_mention = move |at: &usize| {
            self.program.directives.contains_key(at) || self.symbols.lookup(&symbol.name, *at) == Some(id)
        };
        later.take_while(move |&at| at < scope.range().end).filter(is_mention).map(move |at| scope.innermost(at))
    }

    fn offloads(&self, position: usize) -> bool {
        self.program.directives.get(&position).is_some_and(|found| found.outline.offloads)
    }

    /// Whether a mention of a struct can give no one its address, or that of a member.
    fn gives_only_values(&self, mention: Node<'t>) -> bool {
        let is_in_region = |outer: Node| outer.kind() == Kind::Directive && self.offloads(outer.position());
        let is_part = |outer: &Node| matches!(outer.kind(), Kind::FieldExpression | Kind::ParenthesizedExpression);
        match mention.ancestors().find(|outer| !is_part(outer)) {
            _ if self.program.directives.contains_key(&mention.position()) => self.offloads(mention.position()),
            Some(user) if user.kind() == Kind::PointerExpression => user.word() != "&",
            // C++ may bind a reference to anything else.
            Some(user) => {
                use Kind::{AssignmentExpression, BinaryExpression, SubscriptExpression, UpdateExpression};
                self.is_c()
                    || matches!(
                        user.kind(),
                        AssignmentExpression | BinaryExpression | SubscriptExpression | UpdateExpression
                    )
                    || mention.ancestors().any(is_in_region)
            }
            None => false,
        }
    }

    /// Whether a mention of `name` is in a region, only assigns to it, or is in a loop that has just given it a value.
    fn is_harmless(&self, mention: Node<'t>, name: &str) -> bool {
        let offloads = |at| self.offloads(at);
        let is_start = |start: Node| assigns(start, name) && !start.range().skip(1).any(|at| at == mention.position());
        let is_target =
            mention.role() == Some(Field::Left) && mention.parent().is_some_and(|outer| assigns(outer, name));
        is_target
            || self.is_c() && self.follows_assignment(mention, name)
            || mention.ancestors().any(|outer| match outer.kind() {
                Kind::Directive => offloads(outer.position()),
                Kind::ForStatement => {
                    outer.field(Field::Initializer).is_some_and(is_start) && !outer.range().any(offloads)
                }
                _ => false,
            })
    }

    /// Whether the mention reads what an earlier statement of a block around it assigned, with no directive or label since.
    fn follows_assignment(&self, mention: Node<'t>, name: &str) -> bool {
        let sets = |stmt: &Node| {
            let first =
                if stmt.kind() == Kind::ForStatement { stmt.field(Field::Initializer) } else { stmt.children().next() };
            matches!(stmt.kind(), Kind::ExpressionStatement | Kind::ForStatement)
                && first.is_some_and(|first| assigns(first, name))
        };
        let is_assigned_in = |block: Node<'t>| {
            let passed: Vec<Node> = block.children().take_while(|stmt| stmt.position() <= mention.position()).collect();
            let Some(from) = passed[..passed.len().saturating_sub(1)].iter().rposition(sets) else { return false };
            let interrupts =
                |node: Node| matches!(node.kind(), Kind::Directive | Kind::LabeledStatement | Kind::CaseStatement);
            !passed[from..].iter().any(|stmt| interrupts(*stmt) || stmt.descendants().any(interrupts))
        };
        let takes_address =
            mention.ancestors().any(|outer| outer.kind() == Kind::PointerExpression && outer.word() == "&");
        !takes_address
            && mention.ancestors().filter(|outer| outer.kind() == Kind::CompoundStatement).any(is_assigned_in)
    }
}
