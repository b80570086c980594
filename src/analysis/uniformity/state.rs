//! What is known at one step of a body: how far threads agree on each variable, and on being there.

use std::collections::BTreeMap;
use std::rc::Rc;

use rpds::RedBlackTreeMap;

use super::{Agreement, UNIFORM};
use crate::ir::{Group, VariableId};
use crate::source::Span;

/// Variables are kept in pages, so that two states can be joined without reading those that they share.
const PAGE: usize = 256;

/// How a condition has sent the threads of some group different ways.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Parting {
    pub agreement: Agreement,
    /// The step at which they meet again; `None` once the others have returned.
    pub until: Option<usize>,
    pub may_return: bool,
}

#[derive(Clone, Default)]
pub struct State {
    /// The variables of a missing page are the same throughout a block.
    pages: RedBlackTreeMap<usize, Rc<[Agreement; PAGE]>>,
    /// With the earliest condition of each, which is the one to mend first.
    partings: BTreeMap<Parting, Span>,
}

fn page_and_slot(variable: VariableId) -> (usize, usize) {
    let number = variable.into_raw().into_u32() as usize;
    (number / PAGE, number % PAGE)
}

impl State {
    pub fn get(&self, variable: VariableId) -> Agreement {
        let (page, slot) = page_and_slot(variable);
        self.pages.get(&page).map_or(UNIFORM, |page| page[slot])
    }

    pub fn set(&mut self, variable: VariableId, agreement: Agreement) {
        if self.get(variable) != agreement {
            let (number, slot) = page_and_slot(variable);
            let mut page = self.pages.get(&number).map_or([UNIFORM; PAGE], |page| **page);
            page[slot] = agreement;
            self.pages.insert_mut(number, Rc::new(page));
        }
    }

    /// Tells whether that is news.
    pub fn part(&mut self, parting: Parting, condition: Span) -> bool {
        let is_new = self.partings.get(&parting).is_none_or(|known| condition < *known);
        self.partings.extend(is_new.then_some((parting, condition)));
        is_new
    }

    /// How far the threads that have not returned agree on being here.
    pub fn control(&self) -> Agreement {
        let open = self.partings.keys().filter(|parting| parting.until.is_some());
        open.map(|parting| parting.agreement).fold(UNIFORM, Agreement::min)
    }

    /// The same, counting those that have returned.
    pub fn attendance(&self) -> Agreement {
        self.partings.keys().map(|parting| parting.agreement).fold(UNIFORM, Agreement::min)
    }

    /// Whether the threads that a group lacks have returned, and the condition. An open one is the graver fault.
    pub fn culprit(&self, group: Group) -> Option<(bool, Span)> {
        let culprits = self.partings.iter().filter(|(parting, _)| parting.agreement < Some(group));
        culprits.map(|(parting, condition)| (parting.until.is_none(), *condition)).min()
    }

    /// Takes in another way of arriving, and tells whether that added anything.
    pub fn join(&mut self, other: &Self) -> bool {
        let mut changed = false;
        let own = self.pages.clone();
        for (number, theirs) in other.pages.iter().filter(|_| !own.ptr_eq(&other.pages)) {
            let mine = own.get(number).map_or(&[UNIFORM; PAGE], Rc::as_ref);
            if !std::ptr::eq(mine, theirs.as_ref()) {
                let least = std::array::from_fn(|slot| mine[slot].min(theirs[slot]));
                changed |= least != *mine;
                if least == **theirs {
                    self.pages.insert_mut(*number, theirs.clone());
                } else if least != *mine {
                    self.pages.insert_mut(*number, Rc::new(least));
                }
            }
        }
        other.partings.iter().fold(changed, |changed, (parting, condition)| self.part(*parting, *condition) | changed)
    }

    /// Takes in the threads that passed over a part of an expression, as they were before it.
    pub fn reunite(&mut self, skipped: &Self) {
        self.partings.clear();
        self.join(skipped);
    }

    pub fn arrive(&mut self, position: usize) {
        let ended = self.partings.extract_if(.., |parting, _| parting.until.is_some_and(|until| until <= position));
        let returned: Vec<_> = ended.filter(|(parting, _)| parting.may_return).collect();
        returned
            .into_iter()
            .for_each(|(parting, condition)| _ = self.part(Parting { until: None, ..parting }, condition));
    }
}
