//! What host code leaves alone: scalars that a region need not hand back, and structs that it may take by value.

use std::collections::HashMap;
use std::ops::Range;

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

/// Where a block's statements start, and which of them matter to a value that is assigned in it.
struct Block<'t> {
    starts: Vec<usize>,
    /// The numbers of the statements that begin by assigning to each name.
    setters: HashMap<&'t str, Vec<usize>>,
    /// Those of the statements that hold a directive or a label.
    interruptions: Vec<usize>,
}

impl<'t> Block<'t> {
    fn new(block: Node<'t>) -> Self {
        let target = |stmt: Node<'t>| {
            let first = match stmt.kind() {
                Kind::ForStatement => stmt.field(Field::Initializer),
                Kind::ExpressionStatement => stmt.children().next(),
                _ => None,
            };
            first.filter(|first| assigns(*first, first.word())).map(Node::word)
        };
        let interrupts =
            |node: Node| matches!(node.kind(), Kind::Directive | Kind::LabeledStatement | Kind::CaseStatement);
        Self {
            starts: block.children().map(Node::position).collect(),
            setters: block.children().enumerate().filter_map(|(at, stmt)| Some((target(stmt)?, at))).into_group_map(),
            interruptions: block.children().positions(|stmt| stmt.descendants().any(interrupts)).collect(),
        }
    }

    /// Whether a statement before the one at `position` assigns to the name, with no directive or label since.
    fn has_just_set(&self, name: &str, position: usize) -> bool {
        let passed = self.starts.partition_point(|start| *start <= position);
        let last_of = |numbers: &[usize], end| numbers[..numbers.partition_point(|at| *at < end)].last().copied();
        let setter = self.setters.get(name).and_then(|setters| last_of(setters, passed.saturating_sub(1)));
        setter > last_of(&self.interruptions, passed)
    }
}

/// What is worked out once for all of a file's scalars.
struct Survey<'t> {
    /// The positions of the compute constructs, in order.
    regions: Vec<usize>,
    blocks: HashMap<Node<'t>, Block<'t>>,
}

impl Survey<'_> {
    fn has_region(&self, range: Range<usize>) -> bool {
        self.regions.get(self.regions.partition_point(|at| *at < range.start)).is_some_and(|at| *at < range.end)
    }
}

impl<'t> Lowering<'t> {
    pub(super) fn find_host_uses(&mut self) {
        let regions = self.program.directives.keys().copied().filter(|at| self.program.offloads(*at));
        let nodes = self.program.tree.root().descendants();
        let blocks = nodes.filter(|node| self.is_c() && node.kind() == Kind::CompoundStatement);
        let survey = Survey {
            regions: regions.sorted().collect(),
            blocks: blocks.map(|block| (block, Block::new(block))).collect(),
        };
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
                && self.mentions(symbol, &names).all(|mention| self.is_harmless(mention, &declared.name, &survey));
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

    /// Whether a mention of a struct can give no one its address, or that of a member.
    fn gives_only_values(&self, mention: Node<'t>) -> bool {
        let is_in_region = |outer: Node| outer.kind() == Kind::Directive && self.program.offloads(outer.position());
        let is_part = |outer: &Node| matches!(outer.kind(), Kind::FieldExpression | Kind::ParenthesizedExpression);
        match mention.ancestors().find(|outer| !is_part(outer)) {
            _ if self.program.directives.contains_key(&mention.position()) => self.program.offloads(mention.position()),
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
    fn is_harmless(&self, mention: Node<'t>, name: &str, survey: &Survey<'t>) -> bool {
        let is_start = |start: Node| {
            assigns(start, name) && !(start.range().start + 1..start.range().end).contains(&mention.position())
        };
        let is_target =
            mention.role() == Some(Field::Left) && mention.parent().is_some_and(|outer| assigns(outer, name));
        is_target
            || follows_assignment(mention, name, survey)
            || mention.ancestors().any(|outer| match outer.kind() {
                Kind::Directive => self.program.offloads(outer.position()),
                Kind::ForStatement => {
                    outer.field(Field::Initializer).is_some_and(is_start) && !survey.has_region(outer.range())
                }
                _ => false,
            })
    }
}

/// Whether the mention reads what an earlier statement of a C block around it assigned.
fn follows_assignment<'t>(mention: Node<'t>, name: &str, survey: &Survey<'t>) -> bool {
    let takes_address = mention.ancestors().any(|outer| outer.kind() == Kind::PointerExpression && outer.word() == "&");
    let mut blocks = mention.ancestors().filter_map(|outer| survey.blocks.get(&outer));
    !takes_address && blocks.any(|block| block.has_just_set(name, mention.position()))
}
