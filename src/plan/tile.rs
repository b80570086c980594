//! Shared-memory tiles for `cache`.
//!
//! A block takes a strip of consecutive iterations along each of its axes. The tile is the union of the windows of those
//! iterations; all threads fill it, and a read uses it only where it is sure to hold the element and to be up to date.

use std::collections::HashMap;

use itertools::Itertools;

use super::Planner;
use super::build::{
    add, address, assign, barrier, blank_line, class, compare, count_up, element, joined, pure, thread_index,
    trailing_comment,
};
use super::nest::Nest;
use super::query::Team;
use super::share::{Takers, each};
use crate::analysis::{Affine, Overlap, Touch, Touches, Use};
use crate::ir::{
    Axis, BinaryOp, Construct, Expr, ExprKind, Group, Loop, Operand, Reference, Stmt, StmtKind, Storage, Subscript,
    Type, VariableId,
};
use crate::report::Rule;

const MAX_BYTES: i64 = 40 << 10;
/// Of a window whose length is known only at run time, this many elements are staged.
const OPEN_EXTENT: i64 = 1024;

/// `width` consecutive iterations of a loop, one to each thread along `axis`.
pub struct Strip {
    pub index: VariableId,
    /// Holds the first iteration's index.
    pub origin: VariableId,
    pub axis: Axis,
    pub width: i64,
}

/// One dimension of a window, for one iteration.
struct Side {
    lower: Affine,
    extent: i64,
    /// The length that was named, where it is known only at run time and may be less than `extent`.
    length: Option<Affine>,
}

/// One dimension of a tile. It follows a strip, a side of the window, or both where the window slides along the strip.
struct Edge {
    strip: Option<usize>,
    side: Option<usize>,
    size: i64,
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
    pub fn strip(&mut self, loops: &[Loop], axis: Axis, width: i64) -> Option<Strip> {
        let [counted] = loops else { return None };
        let is_plain = matches!(self.ty(counted.index).plain(), Type::Integer { bits: 32.., .. })
            && counted.step.as_integer() == Some(1);
        let origin = is_plain
            .then(|| self.fresh_after(counted.index, "origin", self.ty(counted.index).unqualified().constant()))?;
        Some(Strip { index: counted.index, origin, axis, width })
    }

    /// A gang's vector loop as a loop over strips, if a `cache` directive gives it a tile.
    pub fn in_strips(&mut self, nest: &Nest) -> Option<Vec<Stmt>> {
        let windows = [self.frame.caches.clone(), windows_in(&nest.body)].concat();
        let width = self
            .frame
            .threads
            .filter(|_| !windows.is_empty() && !self.frame.has_workers && nest.schedule.lane_chunk.is_none())?;
        let strips =
            self.strip(&nest.loops, Axis::X, width).filter(|_| nest.schedule.gang_chunk.is_none()).map(|strip| [strip]);
        let mut body = nest.body.clone();
        let staging = self.stage(&windows, strips.as_ref().map(|strips| &strips[..]), &mut body);
        let strips = strips.filter(|_| !staging.is_empty())?;
        let mut origins = self.iterations(&nest.loops[0], width);
        if nest.schedule.levels.gang.is_some() {
            origins = Takers::blocks(Axis::X).share(origins, None);
        }
        self.fixed_index(strips[0].index, &body);
        let body = self.lower_as_thread(body, Team::Alone);
        Some(vec![each(strips[0].origin, origins, self.strip_body(&strips, &[&nest.loops[0]], staging, body))])
    }

    /// What a block does for each strip that it takes.
    pub fn strip_body(&mut self, strips: &[Strip], loops: &[&Loop], staging: Vec<Stmt>, body: Vec<Stmt>) -> Vec<Stmt> {
        let mut stmts: Vec<Stmt> = strips
            .iter()
            .map(|strip| Stmt::declare(strip.index, add(self.use_of(strip.origin), thread_index(strip.axis))))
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
    pub fn stage(&mut self, windows: &[Reference], strips: Option<&[Strip]>, body: &mut [Stmt]) -> Vec<Stmt> {
        let mut staging = Vec::new();
        for window in windows {
            match strips.ok_or("its loop does not count up by one").and_then(|strips| self.tile(window, strips, body)) {
                Ok(stmts) => {
                    self.frame.tiled.insert(window.text.clone(), None);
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

    fn tile(&mut self, window: &Reference, strips: &[Strip], body: &mut [Stmt]) -> Result<Vec<Stmt>, &'static str> {
        let array = window
            .variable()
            .filter(|id| self.frame.captured.contains(id))
            .ok_or("it is not an array that comes from the host")?;
        let touches = self.facts().touches(body);
        let reads = self.fresh_reads(array, window.section.len(), &touches, body);
        let scalar = reads
            .first()
            .and_then(|read| read.access.place)
            .ok_or("nothing reads it before it may be written")?
            .ty
            .unqualified();
        let sides = sides_of(window, self.ty(array), &reads, strips, &touches)?;
        let edges = edges_of(&sides, strips);
        let count = edges.iter().map(|edge| edge.size).try_fold(1, i64::checked_mul);
        let bytes = count
            .zip(self.bytes_of(&scalar))
            .and_then(|(count, bytes)| count.checked_mul(bytes))
            .ok_or("the size of its elements is not known")?;
        if bytes > MAX_BYTES - self.frame.shared_bytes {
            return Err("it would not fit in shared memory");
        }

        let ty = edges.iter().fold(scalar, |row, edge| Type::Array {
            element: Box::new(row),
            length: Some(Box::new(Expr::integer(edge.size))),
        });
        let tile = self.fresh_after(array, "tile", ty);
        self.unit.variables[tile].storage = Storage::Shared;
        let replacements: HashMap<*const Expr, Expr> = reads
            .iter()
            .filter_map(|read| {
                Some((std::ptr::from_ref(read.access.place?), self.tile_read(read, tile, &sides, &edges, strips)?))
            })
            .collect();
        if replacements.is_empty() {
            return Err("no read is sure to fall inside it");
        }
        drop(touches);
        body.iter_mut()
            .for_each(|stmt| _ = stmt.rewrite(&mut |expr| replacements.get(&std::ptr::from_ref(expr)).cloned()));

        self.frame.shared_bytes += bytes;
        let shape = edges.iter().map(|edge| edge.size).join(" x ");
        self.reason(format!(
            "`{}` is staged in a shared tile of {shape}, the windows of all of a block's threads",
            window.text
        ));
        let heading =
            Stmt::comment(format!("cache({}): loads are clipped to the data that is on the device", window.text));
        Ok(vec![blank_line(), heading, Stmt::declare(tile, None), self.fill(array, tile, &sides, &edges, strips)])
    }

    /// The reads of single elements that no write in the same iteration can have come before.
    fn fresh_reads<'t, 'a>(
        &self,
        array: VariableId,
        rank: usize,
        touches: &'t Touches<'a>,
        body: &[Stmt],
    ) -> Vec<&'t Touch<'a>> {
        let goes_back = body.iter().any(|stmt| {
            stmt.any(&|inner| matches!(inner.kind, StmtKind::While { .. } | StmtKind::Each { .. } | StmtKind::Label(_)))
        });
        let is_element = |touch: &Touch| {
            touch.access.root == Some(array)
                && touch.access.usage == Use::Read
                && !touch.access.atomic
                && touch
                    .access
                    .place
                    .is_some_and(|place| place.ty.is_arithmetic() && !matches!(place.kind, ExprKind::Member { .. }))
                && touch.subscripts().len() == rank
                && (touch.path.len() == rank || touch.path.len() == 1)
                && !touch.path[1..].iter().any(|step| step.follows_pointer)
        };
        let is_fresh = |at: usize, read: &Touch| {
            !touches.all.iter().enumerate().any(|(other_at, other)| {
                let shares_loop = read
                    .loops
                    .first()
                    .zip(other.loops.first())
                    .is_some_and(|(ours, theirs)| ours.index == theirs.index);
                other.access.usage.writes()
                    && (other_at < at || shares_loop || goes_back)
                    && (other.access.root == Some(array)
                        || self.facts().overlap(other, read, &self.aliasing) != Overlap::Never)
            })
        };
        touches
            .all
            .iter()
            .enumerate()
            .filter(|(at, touch)| is_element(touch) && is_fresh(*at, touch))
            .map(|(_, touch)| touch)
            .collect()
    }

    fn tile_read(
        &self,
        read: &Touch,
        tile: VariableId,
        sides: &[Side],
        edges: &[Edge],
        strips: &[Strip],
    ) -> Option<Expr> {
        let offsets: Vec<Affine> =
            read.subscripts().iter().zip(sides).map(|(subscript, side)| subscript.minus(&side.lower)).collect();
        let mut tests = Vec::new();
        for (offset, side) in offsets.iter().zip(sides) {
            let range =
                read.range_of(offset).and_then(|(least, most)| Some((least.as_constant()?, most.as_constant()?)));
            match range {
                Some((least, most)) if least >= 0 && most < side.extent && side.length.is_none() => {}
                _ if strips.iter().any(|strip| side.lower.mentions(strip.index))
                    || range.is_some_and(|(least, most)| most < 0 || least >= side.extent) =>
                {
                    return None;
                }
                _ if offset
                    .factors()
                    .any(|factor| self.facts().expr_accesses(factor).iter().any(|access| access.usage.writes())) =>
                {
                    return None;
                }
                _ => tests.push(pure("pl::is_within", [offset.to_expr(), staged_length(side)])),
            }
        }
        let coordinate = |edge: &Edge| {
            let thread = edge.strip.map_or_else(|| Expr::integer(0), |strip| thread_index(strips[strip].axis));
            add(thread, edge.side.map_or_else(|| Expr::integer(0), |side| offsets[side].to_expr()))
        };
        let staged = element(self.use_of(tile), edges.iter().rev().map(coordinate).collect());
        Some(match joined(BinaryOp::And, tests) {
            Some(is_staged) => Expr::conditional(is_staged, staged, read.access.place?.clone()),
            None => staged,
        })
    }

    /// The loop in which all threads fill the tile.
    fn fill(&mut self, array: VariableId, tile: VariableId, sides: &[Side], edges: &[Edge], strips: &[Strip]) -> Stmt {
        let at = self.fresh("at", Type::INT);
        let (mut body, mut inner_size) = (Vec::new(), 1);
        let mut coordinates = Vec::new();
        for (number, edge) in edges.iter().enumerate() {
            let mut value = self.use_of(at);
            if inner_size > 1 {
                value = Expr::binary(BinaryOp::Divide, value, Expr::integer(inner_size));
            }
            if number + 1 < edges.len() {
                value = Expr::binary(BinaryOp::Remainder, value, Expr::integer(edge.size));
            }
            coordinates.push(self.define(&mut body, ["x", "y", "z", "w"][number.min(3)], Type::INT.constant(), value));
            inner_size *= edge.size;
        }

        let mut tests = Vec::new();
        let mut subscripts = Vec::new();
        for (number, side) in sides.iter().enumerate() {
            let mut form = side.lower.clone();
            for (edge, coordinate) in edges.iter().zip(&coordinates) {
                let moved = Affine::atom(coordinate);
                if let Some(strip) = edge.strip.map(|strip| &strips[strip]) {
                    form = form
                        .substitute(strip.index, &Affine::atom(&self.use_of(strip.origin)).plus(&moved))
                        .unwrap_or(form);
                } else if edge.side == Some(number) {
                    form = form.plus(&moved);
                    tests.extend(
                        side.length
                            .as_ref()
                            .map(|length| compare(coordinate.clone(), BinaryOp::Less, length.to_expr())),
                    );
                }
            }
            subscripts.push(form.to_expr());
        }
        if self.ty(array).shape().is_none() {
            subscripts.reverse();
        }
        let source = element(self.use_of(array), subscripts);
        tests.push(pure("pl::holds", [self.extent_of(array), address(source.clone())]));
        let load = assign(element(self.use_of(tile), coordinates.into_iter().rev().collect()), source);
        body.extend(joined(BinaryOp::And, tests).map(|condition| Stmt::when(condition, vec![load])));

        let number = strips
            .iter()
            .rev()
            .map(|strip| Takers { me: thread_index(strip.axis), all: Expr::integer(strip.width) })
            .reduce(Takers::of);
        let threads = strips.iter().map(|strip| strip.width).product();
        count_up(
            at,
            number.map_or_else(|| Expr::integer(0), |number| number.me),
            Expr::integer(inner_size),
            Expr::integer(threads),
            body,
        )
    }

    fn extent_of(&mut self, array: VariableId) -> Expr {
        let known = self.frame.extents.iter().find(|(tiled, _)| *tiled == array).map(|(_, extent)| *extent);
        let extent = known.unwrap_or_else(|| {
            let extent = self.fresh_after(array, "extent", class("pl_extent"));
            self.frame.extents.push((array, extent));
            extent
        });
        self.use_of(extent)
    }
}

fn staged_length(side: &Side) -> Expr {
    match &side.length {
        Some(length) => pure("pl::least", [length.to_expr(), Expr::integer(side.extent)]),
        None => Expr::integer(side.extent),
    }
}

/// The window's sides, the fastest first.
fn sides_of(
    window: &Reference,
    array: &Type,
    reads: &[&Touch],
    strips: &[Strip],
    touches: &Touches,
) -> Result<Vec<Side>, &'static str> {
    let is_fortran = array.shape().is_some();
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
        let side = match (strip_side(at, reads, strips).filter(|_| !follows_strip || extent.is_none()), lower, extent) {
            (Some(side), ..) => side,
            (None, Some(lower), Some(extent @ 1..)) => Side { lower, extent, length: None },
            (None, Some(lower), None) if !follows_strip && length.is_some() => {
                Side { lower, extent: OPEN_EXTENT, length }
            }
            _ => return Err("the size of its window is not known"),
        };
        let is_common =
            |form: &Affine| touches.is_invariant(form) && strips.iter().all(|strip| form.split(strip.index).is_some());
        let is_fixed = is_common(&side.lower)
            && side
                .length
                .as_ref()
                .is_none_or(|length| is_common(length) && !strips.iter().any(|strip| length.mentions(strip.index)));
        if is_fixed { Ok(side) } else { Err("its window moves within an iteration, or not in step with the loop") }
    };
    section.into_iter().enumerate().map(side).collect()
}

/// For a side that covers many iterations: what one of them reads, where the reads slide along a strip.
fn strip_side(at: usize, reads: &[&Touch], strips: &[Strip]) -> Option<Side> {
    let slides = |form: &&Affine| {
        strips.iter().any(|strip| form.split(strip.index).is_some_and(|(stride, _)| stride.as_constant() == Some(1)))
    };
    let ranges: Vec<(Affine, Affine)> =
        reads.iter().filter_map(|read| read.range_of(read.subscripts().get(at).copied().filter(slides)?)).collect();
    let anchor = &ranges.first()?.0;
    let offsets =
        ranges.iter().flat_map(|(least, most)| [least, most]).filter_map(|end| end.minus(anchor).as_constant());
    let (least, most) = offsets.minmax().into_option()?;
    Some(Side { lower: anchor.offset(least), extent: most - least + 1, length: None })
}

fn edges_of(sides: &[Side], strips: &[Strip]) -> Vec<Edge> {
    let follows = |side: &Side, strip: &Strip| side.lower.mentions(strip.index);
    let mut edges: Vec<Edge> = Vec::new();
    for (number, side) in sides.iter().enumerate() {
        let slides_alone = |strip: &Strip| {
            side.lower.split(strip.index).is_some_and(|(stride, _)| stride.as_constant() == Some(1))
                && sides.iter().filter(|other| follows(other, strip)).count() == 1
        };
        match strips.iter().position(slides_alone) {
            Some(strip) => {
                edges.push(Edge { strip: Some(strip), side: Some(number), size: strips[strip].width + side.extent - 1 })
            }
            None if side.extent > 1 => edges.push(Edge { strip: None, side: Some(number), size: side.extent }),
            None => {}
        }
    }
    for (number, strip) in strips.iter().enumerate() {
        if sides.iter().any(|side| follows(side, strip)) && !edges.iter().any(|edge| edge.strip == Some(number)) {
            edges.push(Edge { strip: Some(number), side: None, size: strip.width });
        }
    }
    if edges.is_empty() {
        edges.push(Edge { strip: None, side: None, size: 1 });
    }
    edges
}
