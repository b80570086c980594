//! Drops the transfers that no one could miss: the copy in of data that a region overwrites, and the copy out of data that
//! nothing has written.

use super::region::{Opened, Region};
use crate::analysis::{Affine, Aliasing, Definitions, Footprint, Overlap, Sharing, Touch, Usage, Use, Variables};
use crate::ir::{
    DataAction, DataClause, Expr, HostAction, Intent, Mapping, Reference, Site, Stmt, Subscript, Type, VariableId,
};
use crate::plan::Planner;
use crate::plan::build::{braced, element};
use crate::plan::launcher::estimate::Knowledge;
use crate::source::{Language, Span};

fn form(expr: &Expr) -> Affine {
    Affine::of(expr, &Definitions::new())
}

/// The variable and the mapping of a clause that copies an array both ways.
fn copied(clause: &DataClause) -> Option<(VariableId, Mapping)> {
    let DataAction::Map(mapping @ Mapping { to: true, from: true, always: false, .. }) = clause.action else {
        return None;
    };
    Some((clause.reference.variable().filter(|_| clause.iterators.is_empty())?, mapping))
}

/// The array must be read too, since only then do the languages' rules forbid writes under other names.
fn is_only_read(id: VariableId, usage: &Usage) -> bool {
    usage.touches_of(id).any(|touch| !touch.path.is_empty())
        && usage.touches_of(id).all(|touch| !touch.access.usage.may_change())
}

impl Planner<'_> {
    pub fn drop_dead_transfers(&mut self, Opened { site, region, body, .. }: &mut Opened) {
        let moved = |is_way: fn(&Mapping) -> bool| -> Variables {
            let is_moved = |it: &&DataClause| matches!(&it.action, DataAction::Map(mapping) if is_way(mapping));
            site.directive.data.iter().filter(is_moved).filter_map(|clause| clause.reference.variable()).collect()
        };
        let (moved_in, moved_out) = (moved(|it| it.to), moved(|it| it.from));
        let usage = self.facts().usage(body);
        // Another name for the same data is no danger if its own clause moves what it uses.
        let reads = self.rivals(&usage, &self.aliasing, |usage| usage != Use::Write, &moved_in);
        let writes = self.rivals(&usage, &self.aliasing, Use::may_change, &moved_out);
        let mut overwritten = self.facts().overwritten_in(body);
        overwritten.retain(|id, _| self.is_apart(*id, &reads, &self.aliasing));
        // A reduction starts from the old values, whatever the body does to its copies.
        for id in region.reductions().iter().filter_map(|it| it.reference.base.expr.root()) {
            overwritten.remove(&id);
        }
        let mut reasons = Vec::new();
        for clause in &mut site.directive.data {
            let Some((id, mapping)) = copied(clause) else { continue };
            if overwritten.get(&id).is_some_and(|written| self.covers(written, &clause.reference)) {
                clause.action = DataAction::Map(Mapping { to: false, ..mapping });
                reasons.push(format!("{} is not copied in, as the region overwrites all of it", clause.reference.text));
            } else if is_only_read(id, &usage) && self.is_apart(id, &writes, &self.aliasing) {
                clause.action = DataAction::Map(Mapping { unchanged: true, ..mapping });
                reasons.push(format!("{} is not copied back, as the region only reads it", clause.reference.text));
            }
        }
        reasons.into_iter().for_each(|reason| self.reason(reason));
        for (id, sharing) in region.sharing.clone() {
            let (Sharing::Mapped(Mapping { to: true, from: true, .. }) | Sharing::Bounded { .. }) = sharing else {
                continue;
            };
            if let Some(written) = overwritten.get(&id) {
                self.spare_implicit_upload(region, id, written);
            }
        }
    }

    fn spare_implicit_upload(&mut self, region: &mut Region, id: VariableId, written: &Footprint) {
        let is_whole = self.covers(written, &self.reference_to(id));
        let is_flat = self.ty(id).element().is_some_and(Type::is_arithmetic);
        let sides = written.iter().map(|(first, last)| {
            let ends = [first, last].map(|end| self.on_host(region, &end.to_expr()));
            ends.iter().all(|(_, known)| *known == Knowledge::Exact).then(|| braced(ends.map(|(end, _)| end)))
        });
        let sides = sides.collect::<Option<Vec<_>>>().filter(|_| self.ty(id).shape().is_some());
        match (&mut region.sharing[&id], sides) {
            (Sharing::Bounded { mapping, first, last }, _) if is_flat && *written == [(form(first), form(last))] => {
                mapping.to = false;
            }
            (Sharing::Mapped(mapping), _) if is_whole => mapping.to = false,
            (Sharing::Mapped(_), Some(sides)) => _ = region.overwritten.insert(id, braced(sides)),
            _ => {}
        }
    }

    /// The same for data constructs in which the host touches no array. A host that computes with scalars may swap
    /// pointers, so only named arrays count.
    pub fn drop_dead_transfers_around_regions(&mut self) {
        for at in 0..self.unit.sites.len() {
            let Some(body) = self.all_work_inside(at) else { continue };
            let aliasing = self.facts().aliasing(&body, true);
            let accesses = self.facts().accesses(&body);
            let is_pointer = |id: VariableId| self.ty(id).is_pointer() || self.unit.variables[id].associates;
            if accesses.iter().any(|access| access.usage.may_change() && access.root.is_none_or(is_pointer)) {
                continue;
            }
            let usage = self.facts().usage(&body);
            let writes = self.rivals(&usage, &aliasing, Use::may_change, &Variables::new());
            let mut clauses = self.unit.sites[at].directive.data.clone();
            for clause in &mut clauses {
                let is_unchanged =
                    |&(id, _): &_| !is_pointer(id) && is_only_read(id, &usage) && self.is_apart(id, &writes, &aliasing);
                if let Some((_, mapping)) = copied(clause).filter(is_unchanged) {
                    clause.action = DataAction::Map(Mapping { unchanged: true, ..mapping });
                }
            }
            self.unit.sites[at].directive.data = clauses;
        }
    }

    /// The statements of the regions in a data construct that holds nothing else that could change an array.
    fn all_work_inside(&self, at: usize) -> Option<Vec<Stmt>> {
        let site = &self.unit.sites[at];
        let is_sealed =
            matches!(site.directive.action, HostAction::Data) && self.unit.quiet.sealed.contains(&site.quote.span);
        let whole = Span { end: site.end.or(site.extent).filter(|_| is_sealed)?.end, ..site.quote.span };
        let is_inside = |inner: &&Site| inner.quote.span.file != whole.file || whole.contains(inner.quote.span);
        let bodies =
            self.unit.sites[at + 1..].iter().take_while(is_inside).map(|inner| match &inner.directive.action {
                HostAction::Compute(compute) if compute.privates.reductions.is_empty() => Some(inner.body.clone()),
                HostAction::Wait => Some(Vec::new()),
                _ => None,
            });
        Some(bodies.collect::<Option<Vec<_>>>()?.concat())
    }

    /// Touches that stand for all those that `matter`, apart from those of `excused` variables.
    fn rivals<'t, 'a>(
        &self,
        usage: &'t Usage<'a>,
        aliasing: &Aliasing,
        matter: fn(Use) -> bool,
        excused: &Variables,
    ) -> Vec<&'t Touch<'a>> {
        let counts = |it: &&Touch| matter(it.access.usage) && it.access.root.is_none_or(|id| !excused.contains(&id));
        self.facts().overlap_samples(usage.touches().all.iter().filter(counts), aliasing)
    }

    /// Whether it is an array of numbers whose memory no rival reaches under another name.
    fn is_apart(&self, id: VariableId, rivals: &[&Touch], aliasing: &Aliasing) -> bool {
        let mut scalars = std::iter::successors(self.ty(id).element(), |row| row.element().filter(|_| row.is_array()));
        let rank = self.ty(id).shape().map_or(1, |shape| shape.dimensions.len());
        let sample = [Stmt::evaluate(element(self.use_of(id), vec![Expr::integer(0); rank]))];
        let own = self.facts().touches(&sample);
        let mut others = rivals.iter().filter(|touch| touch.access.root != Some(id));
        scalars.any(Type::is_arithmetic)
            && own
                .all
                .last()
                .is_some_and(|own| others.all(|it| self.facts().overlap(own, it, aliasing) == Overlap::Never))
    }

    fn covers(&self, written: &Footprint, reference: &Reference) -> bool {
        let at_most = |one: &Affine, other: &Affine| other.minus(one).as_constant().is_some_and(|gap| gap >= 0);
        let is_inside =
            |(named, written): (&(_, _), &(_, _))| at_most(&written.0, &named.0) && at_most(&named.1, &written.1);
        self.named_by(reference)
            .is_some_and(|named| named.len() == written.len() && named.iter().zip(written).all(is_inside))
    }

    /// The elements that a clause names, where their bounds are known.
    fn named_by(&self, Reference { base, section, .. }: &Reference) -> Option<Footprint> {
        let is_fortran = self.unit.language == Language::Fortran;
        let mut sides = Vec::new();
        for (at, (lower, upper)) in self.declared_bounds(&base.expr.ty).into_iter().enumerate() {
            sides.push(match section.get(at) {
                None => (lower?, upper?),
                Some(Subscript::Range { start, end, stride: None }) => {
                    let first = start.as_ref().map(|it| form(&it.expr)).or(lower)?;
                    let end = end.as_ref().map(|it| form(&it.expr));
                    let last = end.map(|end| if is_fortran { end } else { first.plus(&end).offset(-1) }).or(upper)?;
                    (first, last)
                }
                Some(_) => return None,
            });
        }
        if !is_fortran {
            sides.reverse();
        }
        Some(sides)
    }

    /// In source order. A variable in a bound may have changed since the declaration, unless it cannot change.
    fn declared_bounds(&self, ty: &Type) -> Vec<(Option<Affine>, Option<Affine>)> {
        let is_fixed = |id: VariableId| self.ty(id).is_const() || self.unit.variables[id].intent == Intent::In;
        let fixed = |bound: Option<&Expr>| {
            bound.map(form).filter(|it| it.factors().all(|factor| factor.as_variable().is_some_and(is_fixed)))
        };
        if let Some(shape) = ty.shape() {
            let lower = |it: &crate::ir::Dimension| fixed(it.lower.as_ref());
            return shape.dimensions.iter().map(|it| (lower(it), fixed(it.upper.as_ref()))).collect();
        }
        let rows = std::iter::successors(Some(ty), |row| row.element().filter(|inner| inner.is_array()));
        let last = |row: &Type| match row.plain() {
            Type::Array { length, .. } => fixed(length.as_deref()).map(|length| length.offset(-1)),
            _ => None,
        };
        rows.map(|row| (Some(Affine::constant(0)), last(row))).collect()
    }
}
