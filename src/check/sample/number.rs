//! Integers that stand for any large input.
//!
//! Each unknown takes a value of its own, far from the others and from every small constant. Two numbers are then equal,
//! or near each other, only if they are so for all inputs: `n - 1 + 1` meets `n`, and `i + k` never meets `i`.

use std::cmp::Ordering;

use crate::ir::BinaryOp;

/// Every unknown is a multiple of this, as sizes that a program divides into blocks are.
const GRAIN: i128 = 4096 * 9 * 25;
/// An unknown size is taken to be greater than this.
const SMALL: i128 = 8;

#[derive(Clone, Copy, Debug)]
pub struct Number {
    pub value: i128,
    /// A bit for each unknown that it depends on.
    unknowns: u128,
    /// It comes from a loop's index.
    pub varies: bool,
    /// It comes from a bin that data picks, which other iterations may well pick too.
    pub is_binned: bool,
}

impl Number {
    pub fn constant(value: impl Into<i128>) -> Self {
        Self { value: value.into(), unknowns: 0, varies: false, is_binned: false }
    }

    /// The values grow as cubes, so that no sum of a few equals another.
    pub fn unknown(ordinal: usize) -> Option<Self> {
        let (unknowns, ordinal) = (1_u128.checked_shl(ordinal.try_into().ok()?)?, ordinal as i128);
        Some(Self { value: GRAIN * (1009 + 97 * ordinal + 13 * (ordinal + 3).pow(3)), unknowns, ..Self::constant(0) })
    }

    pub fn varying(self) -> Self {
        Self { varies: true, ..self }
    }

    pub fn binned(self) -> Self {
        Self { is_binned: true, ..self.varying() }
    }

    pub fn as_constant(self) -> Option<i128> {
        (self.unknowns == 0 && !self.is_binned).then_some(self.value)
    }

    /// Arithmetic alone; `None` also where the result would depend on the values that the unknowns happen to have.
    pub fn apply(self, op: BinaryOp, other: Self) -> Option<Self> {
        let (left, right) = (self.value, other.value);
        let (is_constant, by_constant) = (self.unknowns | other.unknowns == 0, other.unknowns == 0);
        let divides = by_constant || self.as_constant().is_some_and(|value| value.abs() <= SMALL);
        let value = match op {
            BinaryOp::Add => left.checked_add(right),
            BinaryOp::Subtract => left.checked_sub(right),
            BinaryOp::Multiply => left.checked_mul(right),
            BinaryOp::Divide if divides => left.checked_div(right),
            BinaryOp::Remainder if divides => left.checked_rem(right),
            BinaryOp::ShiftLeft if (0..64).contains(&right) => left.checked_mul(1 << right),
            BinaryOp::ShiftRight if (0..64).contains(&right) => Some(left >> right),
            BinaryOp::BitAnd if is_constant => Some(left & right),
            BinaryOp::BitOr if is_constant => Some(left | right),
            BinaryOp::BitXor if is_constant => Some(left ^ right),
            _ => None,
        }?;
        let cancels = self.unknowns != 0 && other.unknowns != 0 && value.abs() < GRAIN / 2;
        let is_fixed = cancels || value == 0 || op == BinaryOp::Remainder;
        let unknowns = if is_fixed { 0 } else { self.unknowns | other.unknowns };
        Some(Self {
            value,
            unknowns,
            varies: self.varies || other.varies,
            is_binned: self.is_binned || other.is_binned,
        })
    }

    /// The order that holds for all large inputs.
    pub fn compare(self, other: Self) -> Option<Ordering> {
        let difference = self
            .apply(BinaryOp::Subtract, other)
            .filter(|it| !it.is_binned || it.unknowns == 0 && self.unknowns != 0)?;
        let share_one = self.unknowns == other.unknowns && self.unknowns.count_ones() == 1;
        (difference.unknowns == 0 || share_one).then(|| difference.value.cmp(&0))
    }

    /// The same, taking it that an index can be small while a size is not.
    pub fn compare_index(self, other: Self) -> Option<Ordering> {
        let is_small = |number: Self| number.as_constant().is_some_and(|value| value.abs() <= SMALL);
        let is_likely =
            (self.varies || other.varies) && (is_small(self) || is_small(other)) && !self.is_binned && !other.is_binned;
        self.compare(other).or(is_likely.then(|| self.value.cmp(&other.value)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_order_that_holds_for_all_sizes_is_known() {
        let [n, m] = [0, 1].map(|ordinal| Number::unknown(ordinal).unwrap());
        let with = |left: Number, op, right| left.apply(op, right).unwrap();
        let area = with(n, BinaryOp::Multiply, m);
        assert_eq!(with(area, BinaryOp::Add, Number::constant(1)).compare(area), Some(Ordering::Greater));
        assert_eq!(with(n, BinaryOp::Divide, Number::constant(2)).compare(n), Some(Ordering::Less));
        assert_eq!([n.compare(m), n.compare(area), n.compare(Number::constant(1000))], [None; 3]);
        assert!(n.apply(BinaryOp::Divide, m).is_none());
    }
}
