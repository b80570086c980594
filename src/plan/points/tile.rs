//! Shared-memory tiles, for `cache` and for the loops that the planner tiles by itself.
//!
//! A block takes a strip of consecutive iterations of each of some loops. The tile is the union of the windows of those
//! iterations; all threads fill it, and a read uses it only where it is sure to hold the element and to be up to date.

use std::collections::HashMap;

use itertools::Itertools;

use crate::analysis::{Affine, Overlap, Selector, Touch, Touches, Use};
use crate::ir::{BinaryOp, Expr, ExprKind, Loop, Stmt, StmtKind, Storage, Type, VariableId};
use crate::plan::Planner;
use crate::plan::build::{add, blank_line, element, joined, pure};
use crate::plan::outline::{Tile, TileSide, covered};

const MAX_BYTES: i64 = 40 << 10;

#[derive(Default)]
pub struct Strips {
    pub each: Vec<Strip>,
    /// The sides of the block that fills the tiles.
    pub block: Vec<i64>,
}

/// `width` consecutive iterations of a loop.
pub struct Strip {
    pub index: VariableId,
    /// Holds the first iteration's index.
    pub origin: VariableId,
    /// How far into the strip the iteration in hand lies.
    pub offset: Expr,
    pub width: i64,
}

impl Strip {
    /// Whether the subscript moves on by one element with each iteration.
    pub fn slides(&self, subscript: &Affine) -> bool {
        subscript.split(self.index).is_some_and(|(stride, _)| stride.as_constant() == Some(1))
    }
}

/// One dimension of a window, for one iteration.
pub struct Side {
    pub lower: Affine,
    pub extent: i64,
    /// The length that was named, where it is known only at run time and may be less than `extent`.
    pub length: Option<Affine>,
}

/// Gives a window's sides, the fastest first, from the reads that it is for.
type Window<'w> = &'w dyn Fn(&[&Touch]) -> Result<Vec<Side>, &'static str>;

/// One dimension of a tile. It follows a strip, a side of the window, or both where the window slides along the strip.
pub struct Edge {
    pub strip: Option<usize>,
    pub side: Option<usize>,
    pub size: i64,
}

impl Planner<'_> {
    pub fn strip(&mut self, loops: &[Loop], offset: Expr, width: i64) -> Option<Strip> {
        let [counted] = loops else { return None };
        let is_plain = matches!(self.ty(counted.index).plain(), Type::Integer { bits: 32.., .. })
            && counted.step.as_integer() == Some(1);
        let origin = is_plain
            .then(|| self.fresh_after(counted.index, "origin", self.ty(counted.index).unqualified().constant()))?;
        Some(Strip { index: counted.index, origin, offset, width })
    }

    /// Makes a tile for the first array with a read that `is_wanted`, points its reads there, and gives what fills it.
    pub fn tile(
        &mut self,
        what: &str,
        is_wanted: &dyn Fn(&Touch) -> bool,
        window: Window,
        strips: &Strips,
        body: &mut [Stmt],
    ) -> Result<Vec<Stmt>, &'static str> {
        let touches = self.facts().touches(body);
        let mut reads = self.fresh_reads(is_wanted, &touches, body);
        let first = reads.first().and_then(|read| read.access.root.zip(read.access.place));
        let (array, place) = first.ok_or("nothing reads it before it may be written")?;
        let scalar = place.ty.unqualified();
        reads.retain(|read| read.access.root == Some(array));
        let sides = window(&reads)?;
        if !moves_in_step(&sides, strips, &touches) {
            return Err("its window moves within an iteration, or not in step with the loop");
        }
        let edges = edges_of(&sides, &strips.each);
        let sizes = padded_sizes(&edges);
        let bytes = sizes
            .iter()
            .try_fold(self.bytes_of(&scalar).ok_or("the size of its elements is not known")?, |bytes, size| {
                bytes.checked_mul(*size)
            });
        let bytes = bytes
            .filter(|bytes| *bytes <= MAX_BYTES - self.frame.shared_bytes)
            .ok_or("it would not fit in shared memory")?;

        let ty = sizes.iter().fold(scalar, |row, size| Type::Array {
            element: Box::new(row),
            length: Some(Box::new(Expr::integer(*size))),
        });
        let tile = self.fresh_after(array, "tile", ty);
        self.unit.variables[tile].storage = Storage::Shared;
        let replacement = |read: &&Touch| {
            Some((std::ptr::from_ref(read.access.place?), self.tile_read(read, tile, &sides, &edges, &strips.each)?))
        };
        let replacements: HashMap<*const Expr, Expr> = reads.iter().filter_map(replacement).collect();
        if replacements.is_empty() {
            return Err("no read is sure to fall inside it");
        }
        let is_staged = |place: &Expr| replacements.contains_key(&std::ptr::from_ref(place));
        let staged = reads.iter().filter(|read| read.access.place.is_some_and(is_staged));
        self.frame.outline.tiles.push(Tile {
            variable: tile,
            array,
            asked_at: None,
            cause: what.to_owned(),
            bytes,
            sides: edges.iter().map(|edge| TileSide::new(edge, &sides, &strips.each)).collect(),
            reads: staged.map(|read| covered(read, &edges, &sides)).collect(),
            iterations: strips.each.iter().map(|strip| strip.width).product(),
        });
        drop(touches);
        body.iter_mut()
            .for_each(|stmt| _ = stmt.rewrite(&mut |expr| replacements.get(&std::ptr::from_ref(expr)).cloned()));

        self.frame.shared_bytes += bytes;
        let shape = edges.iter().map(|edge| edge.size).join(" x ");
        self.reason(format!("a shared tile of {shape} holds the part of {} that a block reads", self.name(array)));
        let heading = Stmt::comment(format!("{what}: loads are clipped to the data that is on the device"));
        Ok([vec![blank_line(), heading, Stmt::declare(tile, None)], self.fill(array, tile, &sides, &edges, strips)]
            .concat())
    }

    /// The reads of single elements that no write in the same iteration can have come before.
    fn fresh_reads<'t, 'a>(
        &self,
        is_wanted: &dyn Fn(&Touch) -> bool,
        touches: &'t Touches<'a>,
        body: &[Stmt],
    ) -> Vec<&'t Touch<'a>> {
        let goes_back = body.iter().any(|stmt| {
            stmt.any(&|inner| matches!(inner.kind, StmtKind::While { .. } | StmtKind::Each { .. } | StmtKind::Label(_)))
        });
        let is_element = |touch: &Touch| {
            touch.access.root.is_some_and(|root| self.frame.captured.contains(&root))
                && !touch.path.is_empty()
                && touch.access.usage == Use::Read
                && !touch.access.atomic
                && touch
                    .access
                    .place
                    .is_some_and(|place| place.ty.is_arithmetic() && !matches!(place.kind, ExprKind::Member { .. }))
                && touch.path.iter().all(|step| matches!(step.selector, Selector::Subscripts(_)))
                && is_wanted(touch)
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
                    && (other.access.root == read.access.root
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
            let thread = edge.strip.map_or_else(|| Expr::integer(0), |strip| strips[strip].offset.clone());
            add(thread, edge.side.map_or_else(|| Expr::integer(0), |side| offsets[side].to_expr()))
        };
        let staged = element(self.use_of(tile), edges.iter().rev().map(coordinate).collect());
        Some(match joined(BinaryOp::And, tests) {
            Some(is_staged) => Expr::conditional(is_staged, staged, read.access.place?.clone()),
            None => staged,
        })
    }
}

/// Whether the window depends on nothing that changes within an iteration, and its size on no strip either.
fn moves_in_step(sides: &[Side], strips: &Strips, touches: &Touches) -> bool {
    let is_common =
        |form: &Affine| touches.is_invariant(form) && strips.each.iter().all(|strip| form.split(strip.index).is_some());
    let is_fixed = |length: &Affine| is_common(length) && !strips.each.iter().any(|strip| length.mentions(strip.index));
    sides.iter().all(|side| is_common(&side.lower) && side.length.as_ref().is_none_or(is_fixed))
}

fn padded_sizes(edges: &[Edge]) -> Vec<i64> {
    // An odd row length puts the elements of a column in different banks.
    let is_read_by_column = edges.len() > 1 && edges[0].strip != Some(0);

    edges.iter().enumerate().map(|(at, edge)| edge.size | i64::from(at == 0 && is_read_by_column)).collect()
}

fn staged_length(side: &Side) -> Expr {
    match &side.length {
        Some(length) => pure("pl::least", [length.to_expr(), Expr::integer(side.extent)]),
        None => Expr::integer(side.extent),
    }
}

/// The least side that holds dimension `at` of the first read and of every other that lies a fixed distance from it.
pub fn hull_side(at: usize, reads: &[&Touch]) -> Option<Side> {
    let ranges: Vec<(Affine, Affine)> =
        reads.iter().filter_map(|read| read.range_of(read.subscripts().get(at)?)).collect();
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
            strip.slides(&side.lower) && sides.iter().filter(|other| follows(other, strip)).count() == 1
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
