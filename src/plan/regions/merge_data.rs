//! Whether the data of two neighbouring regions fares the same when they are one.

use super::region::{Opened, Region};
use crate::analysis::{Sharing, Use, Variables};
use crate::ir::{DataAction, DataClause, Mapping, Storage, Subscript, VariableId};
use crate::plan::{Planner, Preserved};
use crate::source::Language;

/// What a variable gets in a region that stands for two.
pub fn united(one: &Sharing, other: &Sharing) -> Option<Sharing> {
    let both = |one: Mapping, other: Mapping| match (one.if_present, other.if_present) {
        (false, true) if other.to || other.from => None,
        (true, false) => Some(one),
        (false, true) => Some(other),
        _ => (Mapping { from: other.from, ..one } == other).then_some(Mapping { from: one.from || other.from, ..one }),
    };
    Some(match (one, other) {
        (Sharing::Private, Sharing::Private)
        | (Sharing::Value, Sharing::Value)
        | (Sharing::Current, Sharing::Current) => one.clone(),
        (Sharing::Pointer { required, as_value }, Sharing::Pointer { required: too, as_value: also }) => {
            Sharing::Pointer { required: *required || *too, as_value: *as_value || *also }
        }
        (Sharing::Mapped(one), Sharing::Mapped(other)) => Sharing::Mapped(both(*one, *other)?),
        (Sharing::Bounded { mapping, first, last }, Sharing::Bounded { mapping: other, first: from, last: to })
            if (first, last) == (from, to) =>
        {
            Sharing::Bounded { mapping: both(*mapping, *other)?, first: first.clone(), last: last.clone() }
        }
        _ => return None,
    })
}

/// A clause's mapping, if it may put its data on the device.
fn placing(clause: &DataClause) -> Option<Mapping> {
    if let DataAction::Map(mapping) = clause.action { Some(mapping).filter(|it| !it.present) } else { None }
}

/// Whether it changes its own copy of a value from the host, which the other region would then see.
fn changes_copy(region: &Region) -> bool {
    let mut changed = region.changed.iter().filter_map(|id| region.sharing.get(id));
    changed.any(|sharing| sharing.is_by_value() && !matches!(sharing, Sharing::Private))
}

/// On the host, what `part` makes private is saved before both run, and gets that value back after both.
fn restores_wrongly(part: &Opened, other: &Opened) -> bool {
    part.preserved.iter().any(|preserved| match preserved {
        Preserved::Variable(id) => other.region.sharing.get(id).is_some_and(|it| !matches!(it, Sharing::Private)),
        Preserved::Section(_) => true,
        Preserved::Inside(..) => false,
    })
}

impl Planner<'_> {
    pub fn can_share_data(&self, first: &Opened, second: &Opened) -> bool {
        let leaves_alone = |part: &Opened, other: &Opened| {
            !changes_copy(&part.region) && !restores_wrongly(part, other) && self.keeps_its_data(part, other)
        };
        leaves_alone(first, second) && leaves_alone(second, first) && !self.reads_too_early(first, second)
    }

    fn written_by(&self, part: &Opened) -> Variables {
        let accesses = self.facts().accesses(&part.body);
        accesses.iter().filter(|access| access.usage.may_change()).filter_map(|access| access.root).collect()
    }

    /// The host evaluates the second's clauses, and copies its values, before the first has run.
    fn reads_too_early(&self, first: &Opened, second: &Opened) -> bool {
        let subscripts = second.site.directive.data.iter().flat_map(|clause| &clause.reference.section);
        let in_bounds = subscripts.flat_map(Subscript::operands).flat_map(|it| self.facts().expr_accesses(&it.expr));
        let in_bounds: Variables =
            in_bounds.filter(|access| access.usage != Use::Inquire).filter_map(|access| access.root).collect();
        let is_copied = |sharing: &Sharing| matches!(sharing, Sharing::Value | Sharing::Current | Sharing::Uploaded(_));
        let copied = second.region.sharing.iter().filter(|(_, sharing)| is_copied(sharing)).map(|(id, _)| id);
        let mut results = first.region.changed.iter().filter(|id| first.region.gives_back(**id));
        let read: Vec<_> = copied.chain(&in_bounds).collect();
        !self.written_by(first).is_disjoint(&in_bounds)
            || results.any(|result| read.iter().any(|id| self.unit.may_be_aliases(*result, **id)))
    }

    /// Whether what `part` puts on the device may stay there for `other`.
    fn keeps_its_data(&self, part: &Opened, other: &Opened) -> bool {
        let (written, clauses) = (self.written_by(part), &part.site.directive.data);
        let implicit = part.region.sharing.iter().all(|(id, sharing)| match sharing {
            Sharing::Bounded { .. } => other.region.sharing.contains_key(id) || self.is_separate(*id, &written),
            Sharing::Mapped(mapping) => {
                let discards_changes = mapping.to && !mapping.from && written.contains(id);
                !discards_changes && !self.unit.variables[*id].associates
            }
            // It may lead into data whose changes a clause throws away.
            Sharing::Pointer { .. } if written.contains(id) => {
                clauses.iter().any(|it| it.reference.variable() == Some(*id))
                    || clauses.iter().all(|it| placing(it).is_none())
            }
            _ => true,
        });
        implicit && clauses.iter().all(|clause| self.may_last(clause, &written, other))
    }

    /// Whether a clause of the region that changes `written` may hold during `other` too.
    fn may_last(&self, clause: &DataClause, written: &Variables, other: &Opened) -> bool {
        let Some(mapping) = placing(clause) else { return matches!(clause.action, DataAction::Map(_)) };
        let Some(id) = clause.reference.variable().filter(|_| clause.iterators.is_empty()) else { return false };
        if mapping.always || mapping.zero || mapping.if_present || !mapping.from && written.contains(&id) {
            return false;
        }
        let mut theirs = other.site.directive.data.iter().filter(|it| it.reference.base.expr.root() == Some(id));
        match theirs.clone().next() {
            Some(_) => theirs.all(|it| placing(it).is_some() && it.reference.text == clause.reference.text),
            None => !other.region.sharing.contains_key(&id) && self.is_separate(id, written),
        }
    }

    /// Two names for overlapping data could not both be mapped.
    fn is_separate(&self, id: VariableId, written: &Variables) -> bool {
        let variable = &self.unit.variables[id];
        let is_direct = !variable.ty.is_pointer() && !variable.ty.is_reference();
        let is_unaliased = variable.unaliased || is_direct && self.unit.language != Language::Fortran;
        is_unaliased && (written.contains(&id) || is_direct && variable.storage != Storage::Parameter)
    }
}
