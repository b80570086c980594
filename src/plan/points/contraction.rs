//! A nest in which the points of a row or a column read the same elements in one long inner loop. That loop runs a strip
//! at a time for all of a thread's points, from tiles.

use super::blocked::{Direction, depends};
use super::tile::Strips;
use crate::analysis::{Touch, Use, declared_in, ends_early, jumps_out};
use crate::ir::{Expr, Group, Loop, Stmt, StmtKind, Type, VariableId};
use crate::plan::Planner;
use crate::plan::build::{add, assign, barrier, blank_line, count_up, element, text};
use crate::plan::nest::{Nest, constant_trips, unbraced};
use crate::plan::regions::region::Region;
use crate::plan::takers::each;

pub const INNER_STRIP: i64 = 16;

/// A body around its one long inner loop.
pub struct Contraction {
    prefix: Vec<Stmt>,
    pub inner: Loop,
    suffix: Vec<Stmt>,
}

impl Planner<'_> {
    pub fn as_contraction(&mut self, region: &Region, nest: &Nest, [x, y]: [VariableId; 2]) -> Option<Contraction> {
        let mut body = [nest.before.clone(), nest.body.clone()].concat();
        let has_loop = |stmt: &Stmt| stmt.any(&|inner| matches!(inner.kind, StmtKind::Loop(_)));
        let at = body.iter().position(has_loop)?;
        let opened = unbraced(vec![body.remove(at)]);
        body.splice(at..at, opened);
        let mut body = self.with_sums_in_registers(body)?;
        let at = body.iter().position(has_loop)?;
        let suffix = body.split_off(at + 1);
        let StmtKind::Loop(inner) = body.pop()?.kind else { return None };

        let (facts, own) = (self.facts(), declared_in(&[&body[..], &inner.body].concat()));
        let is_pure = |stmts: &[Stmt]| {
            facts
                .accesses(stmts)
                .iter()
                .all(|access| !access.usage.may_change() || access.whole().is_some_and(|id| own.contains(&id)))
        };
        let is_scalar = |id: &VariableId| {
            self.ty(*id).is_arithmetic()
                && !self.ty(*id).is_reference()
                && !self.printer().ty(self.ty(*id)).contains("auto")
        };
        let straight = [&body[..], &inner.body].concat();
        let touches = facts.touches(&straight);
        let is_shared_along = |index, other| {
            touches.all.iter().any(|read| depends(read, inner.index) && depends(read, other) && !depends(read, index))
        };
        let is_fit = self.has_plain_index(&inner)
            && inner.step.as_integer() == Some(1)
            && self.is_known_throughout(region, &inner)
            && constant_trips(&inner).is_none_or(|trips| trips >= 2 * INNER_STRIP)
            && is_pure(&straight)
            && !body.iter().any(jumps_out)
            && !ends_early(&inner.body)
            && !facts.flow(&suffix).reads(inner.index)
            && declared_in(&body).iter().all(is_scalar)
            && is_shared_along(x, y)
            && is_shared_along(y, x);
        is_fit.then_some(Contraction { prefix: body, inner: *inner, suffix })
    }

    /// Keeps in a register each element that an inner loop updates, where it is the only one of its array that is used.
    fn with_sums_in_registers(&mut self, mut body: Vec<Stmt>) -> Option<Vec<Stmt>> {
        let touches = self.facts().touches(&body);
        let mut updated: Vec<Expr> = Vec::new();
        for written in touches
            .all
            .iter()
            .filter(|touch| touch.access.usage.writes() && !touch.loops.is_empty() && !touch.path.is_empty())
        {
            let place = written.access.place.filter(|place| place.ty.is_arithmetic() && !written.conditional)?;
            let is_only = touches.all.iter().all(|other| {
                other.access.root != written.access.root
                    || other.path.is_empty() && other.access.usage == Use::Read
                    || other.access.place == Some(place)
            });
            let is_fixed = place.operands().into_iter().skip(1).all(|subscript| touches.is_invariant_expr(subscript))
                && written.subscripts().into_iter().all(|form| touches.is_invariant(form));
            if !is_only || !is_fixed || body.iter().any(jumps_out) {
                return None;
            }
            updated.extend((!updated.contains(place)).then(|| place.clone()));
        }
        for place in updated {
            let value = self.fresh_after(place.root()?, "value", place.ty.unqualified());
            body.iter_mut().for_each(|stmt| _ = stmt.rewrite(&mut |expr| (*expr == place).then(|| self.use_of(value))));
            let initial = self.facts().flow(&body).reads(value).then(|| place.clone());
            body.insert(0, Stmt::declare(value, initial));
            body.push(assign(place, self.use_of(value)));
        }
        Some(body)
    }

    /// Gives each point its own copy of the scalars that live across the inner loop. With each variable come the
    /// declarations of its array and of the reference to one point's element.
    fn copy_for_each_point(&mut self, prefix: &mut [Stmt], directions: &[Direction]) -> Vec<(VariableId, Stmt, Stmt)> {
        let mut copies = Vec::new();
        for stmt in prefix {
            let StmtKind::Declare { variable, initial } = stmt.kind.clone() else { continue };
            let scalar = self.ty(variable).unqualified();
            let ty = directions.iter().fold(scalar.clone(), |row, each| Type::Array {
                element: row.into(),
                length: Some(Expr::integer(each.points).into()),
            });
            let all = self.fresh_after(variable, "of_point", ty);
            let mine = element(self.use_of(all), directions.iter().rev().map(|each| self.use_of(each.point)).collect());
            copies.push((
                variable,
                Stmt::declare(all, None),
                Stmt::declare(self.shadow(variable, scalar.reference()), mine),
            ));
            *stmt = initial.map_or_else(blank_line, |value| assign(self.use_of(variable), value));
        }
        copies
    }

    pub fn contract(
        &mut self,
        Contraction { mut prefix, mut inner, suffix }: Contraction,
        strips: &mut Strips,
        directions: &[Direction],
    ) -> Option<Vec<Stmt>> {
        let index = self.shadow(inner.index, self.ty(inner.index).unqualified().constant());
        self.rename(&mut inner.body, inner.index, index);
        inner.index = index;
        let step = self.fresh_after(index, "offset", Type::INT);
        let strip = self.strip(std::slice::from_ref(&inner), self.use_of(step), INNER_STRIP)?;
        let (origin, mut each_strip) = (strip.origin, Vec::new());
        let last = self.last_in(&strip, &inner, &mut each_strip);
        strips.each.push(strip);

        let mut straight = [&prefix[..], &inner.body].concat();
        let is_shared =
            |read: &Touch| depends(read, index) && directions.iter().any(|each| !depends(read, each.counted.index));
        each_strip.extend(self.found_tiles(
            "read by a whole row or column of points",
            &is_shared,
            strips,
            &mut straight,
        )?);
        let inner_body = straight.split_off(prefix.len());

        let (mut stmts, copies) = (Vec::new(), self.copy_for_each_point(&mut prefix, directions));
        let mut bound = |planner: &Self, body: Vec<Stmt>| {
            let free = planner.facts().free_in(&body);
            let used = copies.iter().filter(|(variable, ..)| free.contains(variable));
            let (arrays, references): (Vec<Stmt>, Vec<Stmt>) =
                used.map(|(_, array, reference)| (array.clone(), reference.clone())).unzip();
            stmts.extend(
                arrays
                    .into_iter()
                    .filter(|array| !declared_in(&stmts).is_superset(&declared_in(std::slice::from_ref(array))))
                    .collect::<Vec<_>>(),
            );
            [references, body].concat()
        };
        let (prefix, inner_body, suffix) = (bound(self, prefix), bound(self, inner_body), bound(self, suffix));

        let uses_index = self.facts().free_in(&inner_body).contains(&index);
        let mut each_step =
            Vec::from_iter(uses_index.then(|| Stmt::declare(index, add(self.use_of(origin), self.use_of(step)))));
        each_step.extend(self.for_points(directions, inner_body, false));
        let steps = count_up(step, Expr::integer(0), add(last, Expr::integer(1)), Expr::integer(1), each_step);
        each_strip.extend([text("#pragma unroll 8"), steps, barrier(Group::Block)]);
        stmts.extend(self.for_points(directions, prefix, false));
        stmts.push(each(origin, self.iterations(&inner, INNER_STRIP), each_strip));
        stmts.extend(self.for_points(directions, suffix, true));
        Some(stmts)
    }
}
