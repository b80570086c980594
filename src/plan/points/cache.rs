//! The `cache` directive: which windows a loop's body names, and the loops over strips that stage them.

use itertools::Itertools;

use super::blocked::LEAST_POINTS;
use super::tile::{Side, Strip, Strips, hull_side};
use crate::analysis::{Affine, Touch, declared_in};
use crate::ir::{Axis, BinaryOp, Construct, Expr, Group, Loop, Operand, Reference, Stmt, StmtKind, Subscript};
use crate::plan::Planner;
use crate::plan::build::{add, barrier, compare, joined, replace_each, thread_index, trailing_comment};
use crate::plan::nest::{Nest, constant_points, is_loop_construct};
use crate::plan::query::Team;
use crate::plan::regions::region::Region;
use crate::plan::takers::{Takers, each};
use crate::report::Rule;

/// Of a window whose length is known only at run time, this many elements are staged.
const OPEN_EXTENT: i64 = 1024;

pub fn is_cache(stmt: &Stmt) -> bool {
    matches!(stmt.construct(), Some(Construct::Cache(_)))
}

/// The windows that the `cache` directives in a body name.
pub fn windows_in(body: &[Stmt]) -> Vec<Reference> {
    let mut windows = Vec::new();
    for stmt in body {
        stmt.walk(&mut |inner| {
            if let Some(Construct::Cache(references)) = inner.construct() {
                windows.extend(references.iter().cloned());
            }
        });
    }
    windows
}

impl Planner<'_> {
    /// A gang's vector loop as a loop over strips, if a `cache` directive gives it a tile.
    pub fn in_strips(&mut self, nest: &Nest) -> Option<Vec<Stmt>> {
        let windows = [self.frame.caches.clone(), windows_in(&nest.body)].concat();
        let width = self
            .frame
            .threads
            .filter(|_| !windows.is_empty() && !self.frame.has_workers && nest.schedule.lane_chunk.is_none())?;
        let strips = self
            .strip(&nest.loops, thread_index(Axis::X), width)
            .filter(|_| nest.schedule.gang_chunk.is_none() && nest.schedule.levels.gang.unwrap_or(1) == 1)
            .map(|strip| Strips { each: vec![strip], block: vec![width] });
        let mut body = nest.body.clone();
        let staging = self.stage(&windows, strips.as_ref(), &mut body);
        let strips = strips.filter(|_| !staging.is_empty())?.each;
        let mut origins = self.iterations(&nest.loops[0], width);
        if nest.schedule.levels.gang.is_some() {
            origins = Takers::blocks(Axis::X).share(origins, None);
        }
        self.fixed_index(strips[0].index, &body);
        let body = self.lower_as_thread(body, Team::Alone);
        Some(vec![each(strips[0].origin, origins, self.strip_body(&strips, &[&nest.loops[0]], staging, body))])
    }

    /// In a large nest of several loops, registers and the L1 cache already hold what neighbours share, and filling a tile
    /// costs more than it saves. The version for smaller nests keeps the tiles.
    pub fn spare_large_nests_their_tiles(&mut self, region: &Region, body: &mut [Stmt]) {
        if self.conditions.is_none() || windows_in(body).is_empty() {
            return;
        }
        let declared = declared_in(&body.iter().filter(|stmt| stmt.construct().is_none()).cloned().collect_vec());
        for stmt in body.iter_mut().filter(|stmt| is_loop_construct(stmt) && stmt.any(&is_cache)) {
            let (mut plain, reasons) = (vec![stmt.clone()], self.reasons.len());
            replace_each(&mut plain, &is_cache, &mut |cache| match cache.kind {
                StmtKind::Construct { quote, .. } => vec![Stmt::comment(&quote.text)],
                _ => vec![cache],
            });
            self.join_nests(&mut plain, &declared.iter().copied().collect());
            let Some(nest) = Nest::of(&plain[0]).filter(|nest| self.may_be_large(region, nest)) else {
                self.reasons.truncate(reasons);
                continue;
            };
            let points = self.count_on_host(region, &nest.loops, 0);
            self.require(compare(points, BinaryOp::GreaterEqual, Expr::integer(LEAST_POINTS)));
            self.reason(format!("the `cache` windows get no tile from {LEAST_POINTS} points up: registers and the L1 cache serve them faster"));
            *stmt = nest.into_stmt();
        }
    }

    fn may_be_large(&self, region: &Region, nest: &Nest) -> bool {
        nest.loops.len() > 1
            && nest.schedule.tile.is_empty()
            && constant_points(&nest.loops).is_none_or(|points| points >= LEAST_POINTS)
            && nest.loops.iter().all(|counted| self.is_known_throughout(region, counted))
    }

    /// What a block does for each strip that it takes.
    pub fn strip_body(&mut self, strips: &[Strip], loops: &[&Loop], staging: Vec<Stmt>, body: Vec<Stmt>) -> Vec<Stmt> {
        let mut stmts: Vec<Stmt> = strips
            .iter()
            .map(|strip| Stmt::declare(strip.index, add(self.use_of(strip.origin), strip.offset.clone())))
            .collect();
        stmts.extend(staging);
        let inside = strips.iter().zip(loops).flat_map(|(strip, counted)| {
            let (index, test) = (
                self.use_of(strip.index),
                counted.test.filter(|test| *test != BinaryOp::NotEqual).unwrap_or(BinaryOp::Less),
            );
            [
                compare(self.use_of(strip.origin), BinaryOp::LessEqual, index.clone()),
                compare(index, test, counted.limit.clone()),
            ]
        });
        let inside = joined(BinaryOp::And, inside.collect_vec());
        let body = self.sealed(body);
        stmts.extend(inside.map(|condition| Stmt::when(condition, body)));
        stmts.extend([barrier(Group::Block), trailing_comment("before the tile is filled again")]);
        stmts
    }

    /// Points the body's reads at tiles, and gives the statements that fill them; none if no tile could be made.
    pub fn stage(&mut self, windows: &[Reference], strips: Option<&Strips>, body: &mut [Stmt]) -> Vec<Stmt> {
        let mut staging = Vec::new();
        for window in windows {
            match strips
                .ok_or("its loop does not count up by one")
                .and_then(|strips| self.cache_tile(window, strips, body))
            {
                Ok(stmts) => {
                    self.frame.tiled.insert(window.text.clone(), None);
                    self.frame.outline.tiles.last_mut().into_iter().for_each(|tile| tile.asked_at = Some(window.span));
                    staging.extend(stmts);
                }
                Err(cause) => _ = self.frame.tiled.entry(window.text.clone()).or_insert(Some(cause)),
            }
        }
        staging.extend((!staging.is_empty()).then(|| barrier(Group::Block)));
        staging
    }

    /// Says why each window that has no tile has none.
    pub fn remark_on_windows(&mut self, windows: &[Reference]) {
        for window in windows {
            let no_loop = Some("no loop that a whole block of fixed size shares follows it");
            if let Some(cause) = self.frame.tiled.get(&window.text).copied().unwrap_or(no_loop) {
                self.remark(
                    Rule::NoTile,
                    window.span,
                    format!("`{}` is read from global memory, not from a tile: {cause}", window.text),
                );
            }
        }
    }

    fn cache_tile(
        &mut self,
        window: &Reference,
        strips: &Strips,
        body: &mut [Stmt],
    ) -> Result<Vec<Stmt>, &'static str> {
        let array = window
            .variable()
            .filter(|id| self.frame.captured.contains(id))
            .ok_or("it is not an array that comes from the host")?;
        let is_fortran = self.ty(array).shape().is_some();
        let is_wanted =
            |read: &Touch| read.access.root == Some(array) && read.subscripts().len() == window.section.len();
        let heading = format!("cache({})", window.text);
        self.tile(&heading, &is_wanted, &|reads| sides_of(window, is_fortran, reads, &strips.each), strips, body)
    }
}

/// The window's sides, the fastest first.
fn sides_of(
    window: &Reference,
    is_fortran: bool,
    reads: &[&Touch],
    strips: &[Strip],
) -> Result<Vec<Side>, &'static str> {
    let form = |operand: &Operand| Affine::of(&operand.expr, &reads[0].definitions);
    let mut section: Vec<&Subscript> = window.section.iter().collect();
    if !is_fortran {
        section.reverse();
    }
    let side = |(at, subscript): (usize, &Subscript)| {
        let (lower, length) = match subscript {
            Subscript::Index(index) => (Some(form(index)), Some(Affine::constant(1))),
            Subscript::Range { start, end, .. } => {
                let lower = start.as_ref().map(form).or_else(|| (!is_fortran).then(|| Affine::constant(0)));
                let end = end.as_ref().map(form);
                (
                    lower.clone(),
                    if is_fortran { end.zip(lower).map(|(last, first)| last.minus(&first).offset(1)) } else { end },
                )
            }
        };
        let extent = length.as_ref().and_then(Affine::as_constant);
        let follows_strip = lower.as_ref().is_some_and(|lower| strips.iter().any(|strip| lower.mentions(strip.index)));
        // A side that covers many iterations is staged a strip at a time, where the reads slide along one.
        let slides = |read: &&Touch| strips.iter().any(|strip| strip.slides(read.subscripts()[at]));
        let sliding: Vec<&Touch> = reads.iter().copied().filter(slides).collect();
        match (hull_side(at, &sliding).filter(|_| !follows_strip || extent.is_none()), lower, extent) {
            (Some(side), ..) => Ok(side),
            (None, Some(lower), Some(extent @ 1..)) => Ok(Side { lower, extent, length: None }),
            (None, Some(lower), None) if !follows_strip && length.is_some() => {
                Ok(Side { lower, extent: OPEN_EXTENT, length })
            }
            _ => Err("the size of its window is not known"),
        }
    };
    section.into_iter().enumerate().map(side).collect()
}
