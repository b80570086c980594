//! What a piece of code does with each variable, gathered once so that a question about one need not walk it again.

use std::cell::OnceCell;
use std::collections::HashMap;

use itertools::Itertools;

use super::{Access, Facts, Touch, Touches, Use, Variables};
use crate::ir::{ExprKind, Stmt, StmtKind, Storage, UnaryOp, VariableId};

pub struct Usage<'a> {
    facts: Facts<'a>,
    body: &'a [Stmt],
    accesses: HashMap<VariableId, Vec<Access<'a>>>,
    changes_object: bool,
    changes_elsewhere: bool,
    touches: OnceCell<Touches<'a>>,
    /// Where each variable's touches are among all.
    positions: OnceCell<HashMap<VariableId, Vec<usize>>>,
    lasting: OnceCell<Variables>,
    mentions: OnceCell<HashMap<VariableId, Mentions>>,
    directed_indices: OnceCell<Variables>,
}

/// How often expressions name a variable, and how many of those follow it as a pointer or take its address.
#[derive(Clone, Copy, Default)]
struct Mentions {
    all: usize,
    followed: usize,
    addressed: usize,
}

impl<'a> Facts<'a> {
    pub fn usage(&self, body: &'a [Stmt]) -> Usage<'a> {
        let all = self.accesses(body);
        let changed = || all.iter().filter(|access| access.usage.may_change()).map(|access| access.root);
        let changes_object = changed().flatten().any(|id| self.unit.variables[id].is_this());
        let changes_elsewhere = changed().any(|root| root.is_none());
        let accesses = all.into_iter().filter_map(|it| Some((it.root?, it))).into_group_map();
        let (touches, positions, lasting, mentions, directed_indices) = Default::default();
        Usage {
            facts: *self,
            body,
            accesses,
            changes_object,
            changes_elsewhere,
            touches,
            positions,
            lasting,
            mentions,
            directed_indices,
        }
    }
}

impl<'a> Usage<'a> {
    /// The accesses that start from the variable, in order.
    pub fn of(&self, id: VariableId) -> std::slice::Iter<'_, Access<'a>> {
        self.accesses.get(&id).map_or(&[][..], Vec::as_slice).iter()
    }

    pub fn touches(&self) -> &Touches<'a> {
        self.touches.get_or_init(|| self.facts.touches(self.body))
    }

    pub fn touches_of(&self, id: VariableId) -> impl Iterator<Item = &Touch<'a>> {
        let all = &self.touches().all;
        let group = || all.iter().enumerate().filter_map(|(at, it)| Some((it.access.root?, at))).into_group_map();
        self.positions.get_or_init(group).get(&id).into_iter().flatten().map(|&at| &all[at])
    }

    /// Whether the scalar is read only in loops that are said to be independent, each of which sets it and then reads it.
    /// Every thread may then keep a copy of its own.
    pub fn is_temporary(&self, id: VariableId) -> bool {
        self.facts.unit.variables[id].ty.is_arithmetic()
            && !self.lasting.get_or_init(|| self.facts.lasting_in(self.body)).contains(&id)
    }

    /// Whether the code does more with a pointer than read and write what it points to.
    pub fn uses_value(&self, id: VariableId) -> bool {
        let Mentions { all, followed, .. } = self.mentions(id);
        all > followed || self.of(id).any(|access| matches!(access.usage, Use::Show | Use::Lend | Use::Escape))
    }

    /// Whether a routine that the code calls may change the variable without being passed it.
    pub fn callee_may_change(&self, id: VariableId) -> bool {
        match self.facts.unit.variables[id].storage {
            Storage::Member => self.changes_object,
            Storage::Global { .. } => self.changes_elsewhere,
            _ => false,
        }
    }

    pub fn takes_address(&self, id: VariableId) -> bool {
        self.mentions(id).addressed > 0
    }

    /// Whether it is the index of a loop within a directive's statements.
    pub fn is_directed_index(&self, id: VariableId) -> bool {
        fn add(stmt: &Stmt, is_directed: bool, indices: &mut Variables) {
            match &stmt.kind {
                StmtKind::Loop(counted) if is_directed => indices.extend([counted.index]),
                _ => {}
            }
            let directs = matches!(&stmt.kind, StmtKind::Construct { quote, .. } if !quote.text.is_empty());
            stmt.parts().1.into_iter().flatten().for_each(|inner| add(inner, is_directed || directs, indices));
        }
        let find = || {
            let mut indices = Variables::new();
            self.body.iter().for_each(|stmt| add(stmt, false, &mut indices));
            indices
        };
        self.directed_indices.get_or_init(find).contains(&id)
    }

    fn mentions(&self, id: VariableId) -> Mentions {
        self.mentions.get_or_init(|| count_mentions(self.body)).get(&id).copied().unwrap_or_default()
    }
}

fn count_mentions(body: &[Stmt]) -> HashMap<VariableId, Mentions> {
    let mut counts = HashMap::<VariableId, Mentions>::new();
    for stmt in body {
        stmt.walk_exprs(&mut |expr| {
            let Some(id) = expr.operands().first().unwrap_or(&expr).as_variable() else { return };
            let count = counts.entry(id).or_default();
            match expr.kind {
                ExprKind::Variable(_) => count.all += 1,
                ExprKind::Index { .. }
                | ExprKind::Member { arrow: true, .. }
                | ExprKind::Unary(UnaryOp::Dereference, _) => count.followed += 1,
                ExprKind::Unary(UnaryOp::AddressOf, _) => count.addressed += 1,
                _ => {}
            }
        });
    }
    counts
}
