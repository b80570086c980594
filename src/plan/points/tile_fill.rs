//! The loop in which a block's threads load a tile.

use super::grid::AXES;
use super::tile::{Edge, Side, Strips};
use crate::analysis::Affine;
use crate::ir::{BinaryOp, Expr, Stmt, StmtKind, Type, VariableId};
use crate::plan::Planner;
use crate::plan::build::{add, address, assign, class, compare, count_up, element, joined, pure, text, thread_index};
use crate::plan::takers::Takers;

impl Planner<'_> {
    /// The loop in which all threads fill the tile.
    pub fn fill(
        &mut self,
        array: VariableId,
        tile: VariableId,
        sides: &[Side],
        edges: &[Edge],
        strips: &Strips,
    ) -> Vec<Stmt> {
        let extent = self.extent_of(array);
        let outer_names = self.namer.clone();
        let (round, at) = (self.fresh("round", Type::INT), self.fresh("at", Type::INT.constant()));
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

        self.namer = outer_names;

        let (source, mut tests) = self.source_of(array, sides, edges, &coordinates, strips);
        tests.push(pure("pl::holds", [extent, address(source.clone())]));
        let load = assign(element(self.use_of(tile), coordinates.into_iter().rev().collect()), source);
        body.extend(joined(BinaryOp::And, tests).map(|condition| Stmt::when(condition, vec![load])));

        let wide_axes = AXES.into_iter().zip(&strips.block).filter(|(_, side)| **side > 1);
        let number = wide_axes
            .rev()
            .map(|(axis, side)| Takers { me: thread_index(axis), all: Expr::integer(*side) })
            .reduce(Takers::of);
        let (number, threads) =
            (number.map_or_else(|| Expr::integer(0), |number| number.me), strips.block.iter().product::<i64>());
        // A fixed number of rounds lets the compiler start every load before it waits for any.
        let is_spare = compare(self.use_of(at), BinaryOp::GreaterEqual, Expr::integer(inner_size));
        let stop = (inner_size % threads != 0).then(|| Stmt::when(is_spare, vec![Stmt::new(StmtKind::Break)]));
        let first = Stmt::declare(at, add(self.use_of(round), number));
        let body = std::iter::once(first).chain(stop).chain(body).collect();
        vec![
            text("#pragma unroll"),
            count_up(round, Expr::integer(0), Expr::integer(inner_size), Expr::integer(threads), body),
        ]
    }

    /// The element that belongs at these coordinates of the tile, and the tests that keep it within the window.
    fn source_of(
        &self,
        array: VariableId,
        sides: &[Side],
        edges: &[Edge],
        coordinates: &[Expr],
        strips: &Strips,
    ) -> (Expr, Vec<Expr>) {
        let mut tests = Vec::new();
        let mut subscripts = Vec::new();
        for (number, side) in sides.iter().enumerate() {
            let mut form = side.lower.clone();
            for (edge, coordinate) in edges.iter().zip(coordinates) {
                let moved = Affine::atom(coordinate);
                if let Some(strip) = edge.strip.map(|strip| &strips.each[strip]) {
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
        (element(self.use_of(array), subscripts), tests)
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
