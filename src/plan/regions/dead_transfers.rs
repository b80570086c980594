//! Drops the transfers that no one could miss: the copy in of data that a region overwrites, and the copy out of data that
//! nothing has written.

use super::region::{Opened, Region};
use crate::analysis::{Affine, Aliasing, Definitions, Footprint, Overlap, Sharing, Touch, Use};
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

impl Planner<'_> {
    pub fn drop_dead_transfers(&mut self, Opened { site, region, body, .. }: &mut Opened) {
        let clauses = site.directive.data.clone();
        let moves = |id, is_way: fn(&Mapping) -> bool| {
            let is_moved = |it: &DataClause| matches!(&it.action, DataAction::Map(mapping) if is_way(mapping));
            clauses.iter().any(|clause| clause.reference.variable() == Some(id) && is_moved(clause))
        };
        // A reduction starts from the old values, whatever the body does to its copies.
        let reduced: Vec<_> = region.reductions().iter().filter_map(|it| it.reference.base.expr.root()).collect();
        // Another name for the same data is no danger if its own clause moves what it uses.
        let overwritten = |planner: &Self, id| {
            let reads =
                |it: &Touch| it.access.usage != Use::Write && !it.access.root.is_some_and(|id| moves(id, |it| it.to));
            let written = planner.facts().overwritten(id, body).filter(|_| !reduced.contains(&id));
            written.filter(|_| planner.is_apart(id, body, &planner.aliasing, &reads))
        };
        for clause in &mut site.directive.data {
            let Some((id, mapping)) = copied(clause) else { continue };
            let has_own_way_back = |touch: &Touch| touch.access.root.is_some_and(|id| moves(id, |it| it.from));
            if overwritten(self, id).is_some_and(|written| self.covers(&written, &clause.reference)) {
                clause.action = DataAction::Map(Mapping { to: false, ..mapping });
                self.reason(format!("{} is not copied in, as the region overwrites all of it", clause.reference.text));
            } else if self.is_only_read(id, body, &self.aliasing, &has_own_way_back) {
                clause.action = DataAction::Map(Mapping { unchanged: true, ..mapping });
                self.reason(format!("{} is not copied back, as the region only reads it", clause.reference.text));
            }
        }
        for (id, sharing) in region.sharing.clone() {
            let (Sharing::Mapped(Mapping { to: true, from: true, .. }) | Sharing::Bounded { .. }) = sharing else {
                continue;
            };
            if let Some(written) = overwritten(self, id) {
                self.spare_implicit_upload(region, id, &written);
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
            let mut clauses = self.unit.sites[at].directive.data.clone();
            for clause in &mut clauses {
                let is_unchanged =
                    |&(id, _): &_| !is_pointer(id) && self.is_only_read(id, &body, &aliasing, &|_| false);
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

    /// The array must be read too, since only then do the languages' rules forbid writes under other names.
    fn is_only_read(
        &self,
        id: VariableId,
        body: &[Stmt],
        aliasing: &Aliasing,
        is_excused: &dyn Fn(&Touch) -> bool,
    ) -> bool {
        let touches = self.facts().touches(body);
        let mine = || touches.all.iter().filter(|touch| touch.access.root == Some(id));
        mine().any(|touch| !touch.path.is_empty())
            && mine().all(|touch| !touch.access.usage.may_change())
            && self.is_apart(id, body, aliasing, &|touch| touch.access.usage.may_change() && !is_excused(touch))
    }

    /// Whether it is an array of numbers whose memory no touch that `matters` reaches under another name.
    fn is_apart(&self, id: VariableId, body: &[Stmt], aliasing: &Aliasing, matters: &dyn Fn(&Touch) -> bool) -> bool {
        let mut scalars = std::iter::successors(self.ty(id).element(), |row| row.element().filter(|_| row.is_array()));
        let rank = self.ty(id).shape().map_or(1, |shape| shape.dimensions.len());
        let sample = [Stmt::evaluate(element(self.use_of(id), vec![Expr::integer(0); rank]))];
        let (own, touches) = (self.facts().touches(&sample), self.facts().touches(body));
        let mut others = touches.all.iter().filter(|touch| touch.access.root != Some(id) && matters(touch));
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
