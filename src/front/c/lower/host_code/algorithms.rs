//! The algorithms of C++'s library that only read or write their ranges.

use super::Outliner;
use crate::analysis::is_place;
use crate::ir::{BinaryOp, Callee, Expr, ExprKind, HostStep};
use crate::spelling::listed;

/// What each does with its first arguments: `r` and `w` start a range that is read or written, and `e` ends one.
const ROLES: [(&str, &str); 6] = [
    ("accumulate reduce count max_element min_element minmax_element is_sorted all_of any_of none_of", "re"),
    ("equal inner_product", "rer"),
    ("fill iota generate sort reverse", "we"),
    ("fill_n generate_n", "w"),
    ("copy partial_sum inclusive_scan exclusive_scan", "rew"),
    ("copy_n", "r.w"),
];

impl Outliner<'_, '_> {
    /// `None` for any other function, and for iterators whose data is not in sight.
    pub(super) fn algorithm(&mut self, name: &str, arguments: &[Expr]) -> Option<()> {
        let (_, roles) = ROLES.iter().find(|(names, _)| listed(names, name))?;
        let roles = roles.chars().chain(std::iter::repeat('.'));
        let range = |(argument, role)| {
            Some((argument, role, if role == '.' { None } else { Some(self.range_of(argument, role == 'e')?) }))
        };
        for (argument, role, range) in arguments.iter().zip(roles).map(range).collect::<Option<Vec<_>>>()? {
            match (role, range.map(|range| range.clone().at(argument.span))) {
                ('r', Some(range)) => self.steps.push(HostStep::Read(range)),
                ('w', Some(range)) => self.steps.push(HostStep::Write(range)),
                (_, Some(_)) => {}
                (_, None) => self.value(argument),
            }
        }
        Some(())
    }

    /// The array or container that an iterator starts, or that it lies in if it `is_end`.
    fn range_of<'e>(&self, iterator: &'e Expr, is_end: bool) -> Option<&'e Expr> {
        match &iterator.kind {
            _ if is_place(iterator) => iterator.ty.element().filter(|it| it.is_arithmetic()).map(|_| iterator),
            ExprKind::Binary(BinaryOp::Add, start, _) if is_end => self.range_of(start, is_end),
            ExprKind::Call { callee: Callee::Overloaded { function, .. }, .. } => match &function.kind {
                ExprKind::Member { object, name, arrow: false } if is_place(object) && !self.is_users(object) => {
                    (listed("begin cbegin data", name) || is_end && listed("end cend", name)).then_some(object)
                }
                _ => None,
            },
            _ => None,
        }
    }
}
