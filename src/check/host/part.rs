//! Pieces of the host's data, and whether two of them surely overlap.

use crate::analysis::{Affine, Sweep};
use crate::ir::{BinaryOp, Expr, ExprKind, UnaryOp, VariableId};

/// A loop of fewer iterations may cover only a halo.
const LONG_SWEEP: i64 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Object {
    /// A variable, or what a pointer pointed to when the procedure started.
    Named(VariableId),
    /// Memory that was allocated or found on the way, by a serial number.
    Made(usize),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub object: Object,
    pub members: Vec<String>,
    /// One for each subscript on the way; a dimension that is left out is taken whole.
    pub extents: Vec<Extent>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extent {
    /// The least and greatest subscripts.
    pub ends: Option<[Affine; 2]>,
    /// It covers all that is declared or mapped.
    pub is_whole: bool,
    pub grain: Grain,
    /// A condition may keep it from some of its elements.
    pub is_guarded: bool,
    /// Its subscripts are those of a Fortran argument, which may be numbered from another bound.
    pub is_shifted: bool,
}

/// How many of the elements between its ends an extent takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grain {
    #[default]
    Solid,
    /// Runs of them, as `j * n + i` does.
    Rows,
    /// One here and there, as `2 * i` does.
    Scattered,
}

impl Grain {
    pub fn of(subscript: &Affine, sweeps: &[Sweep]) -> Self {
        let moving: Vec<_> = sweeps.iter().filter(|sweep| subscript.mentions(sweep.index)).collect();
        let is_dense = |sweep: &&Sweep| {
            let stride = subscript.split(sweep.index).and_then(|(stride, _)| stride.as_constant());
            sweep.dense && stride.is_some_and(|stride| stride.abs() == 1)
        };
        match (moving.len(), moving.iter().any(is_dense)) {
            (0, _) | (1, true) => Self::Solid,
            (_, true) => Self::Rows,
            _ => Self::Scattered,
        }
    }
}

/// Taking it that every unknown is a large size, and that a product of sizes outweighs any one.
fn is_at_most(low: &Affine, high: &Affine) -> bool {
    const SIZE: f64 = 1e12;
    fn magnitude(expr: &Expr) -> f64 {
        match &expr.kind {
            ExprKind::Integer { value, .. } => *value as f64,
            ExprKind::Unary(UnaryOp::Negate, operand) => -magnitude(operand),
            ExprKind::Binary(BinaryOp::Add, left, right) => magnitude(left) + magnitude(right),
            ExprKind::Binary(BinaryOp::Subtract, left, right) => magnitude(left) - magnitude(right),
            ExprKind::Binary(BinaryOp::Multiply, left, right) => magnitude(left) * magnitude(right),
            _ => SIZE,
        }
    }
    let difference = high.minus(low);
    difference.sign().map_or_else(|| magnitude(&difference.to_expr()) > SIZE * SIZE / 2.0, |sign| sign >= 0)
}

fn gap(low: &Affine, high: &Affine) -> Option<i64> {
    high.minus(low).as_constant()
}

impl Extent {
    pub fn between(first: Affine, last: Affine) -> Self {
        Self { ends: Some([first, last]), ..Self::default() }
    }

    pub fn whole() -> Self {
        Self { is_whole: true, ..Self::default() }
    }

    pub fn with_ends(&self, change: impl FnMut(&Affine) -> Affine) -> Self {
        Self { ends: self.ends.as_ref().map(|ends| ends.each_ref().map(change)), ..self.clone() }
    }

    pub fn is_point(&self) -> bool {
        self.ends.as_ref().is_some_and(|[first, last]| first == last)
    }

    fn has_gaps(&self) -> bool {
        self.grain == Grain::Scattered || self.is_guarded && !self.is_point()
    }

    pub fn covers(&self, other: &Self) -> bool {
        let (Some([first, last]), Some([start, end])) = (&self.ends, &other.ends) else { return false };
        !self.has_gaps() && [gap(first, start), gap(end, last)].iter().all(|gap| gap.is_some_and(|gap| gap >= 0))
    }

    /// Whether `is_below` holds of one's end and the other's start; an empty extent is apart from all.
    fn is_apart(&self, other: &Self, is_below: impl Fn(&Affine, &Affine) -> bool) -> bool {
        let ends = || self.ends.iter().chain(&other.ends);
        ends().any(|[_, last]| ends().any(|[first, _]| is_below(last, first)))
    }

    /// It runs from the start of its dimension for a length that is not small.
    fn is_sweep(&self) -> bool {
        let is_long = |[first, last]: &[Affine; 2]| {
            first.as_constant().is_some_and(|first| first <= 1)
                && last.as_constant().is_none_or(|last| last >= LONG_SWEEP)
        };
        self.grain != Grain::Scattered && !self.is_point() && self.ends.as_ref().is_some_and(is_long)
    }

    fn meets(&self, other: &Self) -> bool {
        if self.is_apart(other, |last, first| is_at_most(&last.offset(1), first)) {
            return false;
        }
        let (Some([first, last]), Some([start, end])) = (&self.ends, &other.ends) else {
            return self.is_whole || other.is_whole;
        };
        let is_solid = match self.is_point() || other.is_point() {
            true => [self, other].iter().all(|extent| !extent.has_gaps() && !extent.is_shifted),
            false => {
                let grains = [self.grain, other.grain];
                !grains.contains(&Grain::Scattered) || grains.contains(&Grain::Solid) || self.ends == other.ends
            }
        };
        self.is_whole || other.is_whole || is_solid && is_at_most(first, end) && is_at_most(start, last)
    }
}

impl Part {
    pub fn all_of(object: Object) -> Self {
        Self { object, members: Vec::new(), extents: Vec::new() }
    }

    pub fn member(mut self, name: &str) -> Self {
        self.members.push(name.to_owned());
        self
    }

    /// Whether `other` is the same variable or member as this, or a member within it.
    pub fn includes(&self, other: &Self) -> bool {
        self.object == other.object && other.members.starts_with(&self.members)
    }

    pub fn is_related(&self, other: &Self) -> bool {
        self.includes(other) || other.includes(self)
    }

    /// Whether some element of `other` surely lies in this. A member with subscripts of its own may lie elsewhere,
    /// behind a pointer.
    pub fn meets(&self, other: &Self) -> bool {
        self.meets_by(other, Extent::meets)
    }

    /// The same, taking it that a sweep comes to a subscript which is not followed.
    pub fn likely_meets(&self, other: &Self) -> bool {
        let is_swept = |one: &Extent, other: &Extent| one.ends.is_none() && other.is_sweep();
        self.meets_by(other, |one, other| one.meets(other) || is_swept(one, other) || is_swept(other, one))
    }

    pub fn meets_by(&self, other: &Self, test: impl Fn(&Extent, &Extent) -> bool) -> bool {
        let is_within = self.members == other.members || other.extents.len() <= self.extents.len();
        self.includes(other)
            && is_within
            && self.extents.iter().zip(&other.extents).all(|(one, other)| test(one, other))
    }

    pub fn is_apart(&self, other: &Self) -> bool {
        let is_below = |last: &Affine, first: &Affine| gap(last, first).is_some_and(|gap| gap > 0);
        let is_apart =
            |(one, other): (&Extent, &Extent)| !one.is_shifted && !other.is_shifted && one.is_apart(other, is_below);
        !self.is_related(other) || self.extents.iter().zip(&other.extents).any(is_apart)
    }

    /// The elements that surely lie past the end of `other`, in the first dimension that has any.
    pub fn beyond(&self, other: &Self) -> Option<Self> {
        let (at, rest) = self.extents.iter().zip(&other.extents).enumerate().find_map(|(at, (one, other))| {
            let ([_, last], [_, end]) = (one.ends.as_ref()?, other.ends.as_ref()?);
            let is_exact = !one.has_gaps() && !one.is_shifted && !other.is_shifted;
            (is_exact && gap(end, last)? > 0).then(|| (at, Extent::between(end.offset(1), last.clone())))
        })?;
        let mut part = self.clone();
        part.extents[at] = rest;
        Some(part).filter(|part| part.members == other.members)
    }
}
