//! The expressions inside the clauses of a construct in device code.

use super::{
    Construct, Expr, Independence, Operand, Privates, ReductionOperator, Reference, Schedule, Subscript, VariableId,
};

impl Subscript {
    pub fn operands(&self) -> Vec<&Operand> {
        match self {
            Self::Index(index) => vec![index],
            Self::Range { start, end, stride } => [start, end, stride].into_iter().flatten().collect(),
        }
    }
}

impl Reference {
    pub fn exprs_mut(&mut self) -> impl Iterator<Item = &mut Expr> {
        let subscripts = self.section.iter_mut().flat_map(|subscript| match subscript {
            Subscript::Index(index) => vec![index],
            Subscript::Range { start, end, stride } => [start, end, stride].into_iter().flatten().collect(),
        });
        std::iter::once(&mut self.base).chain(subscripts).map(|operand| &mut *operand.expr)
    }
}

impl Privates {
    /// The whole variables that its reductions name.
    pub fn reduced(&self) -> impl Iterator<Item = VariableId> {
        self.reductions.iter().filter_map(|reduction| reduction.reference.variable())
    }

    pub fn append(&mut self, mut other: Self) {
        self.private.append(&mut other.private);
        self.firstprivate.append(&mut other.firstprivate);
        self.lastprivate.append(&mut other.lastprivate);
        self.linear.append(&mut other.linear);
        self.shared.append(&mut other.shared);
        self.reductions.append(&mut other.reductions);
        self.default = self.default.or(other.default);
        self.is_conditional |= other.is_conditional;
    }

    /// Whether no copy takes a value from the original or gives one back, other than by a reduction.
    pub fn is_plain(&self) -> bool {
        self.firstprivate.is_empty() && self.lastprivate.is_empty() && self.linear.is_empty() && self.default.is_none()
    }

    /// Whether any of the lists names the variable.
    pub fn lists(&self, variable: VariableId) -> bool {
        self.listed().any(|listed| listed == variable)
    }

    pub fn listed(&self) -> impl Iterator<Item = VariableId> {
        let plain = [&self.private, &self.firstprivate, &self.lastprivate, &self.shared].into_iter().flatten();
        let references = plain.chain(self.linear.iter().map(|(reference, _)| reference));
        references.filter_map(Reference::variable).chain(self.reduced())
    }

    pub fn reduces(&self, variable: VariableId) -> bool {
        self.reduced().any(|reduced| reduced == variable)
    }

    fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let lists = [&mut self.private, &mut self.firstprivate, &mut self.lastprivate, &mut self.shared];
        let mut exprs: Vec<_> = lists.into_iter().flatten().flat_map(Reference::exprs_mut).collect();
        for (reference, step) in &mut self.linear {
            exprs.extend(reference.exprs_mut().chain(step.as_mut().map(|step| &mut *step.expr)));
        }
        exprs.extend(self.reductions.iter_mut().flat_map(|reduction| reduction.reference.exprs_mut()));
        exprs
    }
}

impl Schedule {
    pub fn is_sequential(&self) -> bool {
        self.independence == Independence::Sequential
    }
}

impl ReductionOperator {
    /// Its class in `pragmalift/operators.cuh`; `None` for a declared one.
    pub fn class(&self) -> Option<&'static str> {
        Some(match self {
            Self::Sum => "pl::Sum",
            Self::Product => "pl::Product",
            Self::Max => "pl::Max",
            Self::Min => "pl::Min",
            Self::BitAnd => "pl::BitAnd",
            Self::BitOr => "pl::BitOr",
            Self::BitXor => "pl::BitXor",
            Self::And => "pl::And",
            Self::Or => "pl::Or",
            Self::Equivalent => "pl::Equivalent",
            Self::NotEquivalent => "pl::NotEquivalent",
            Self::Declared(_) => return None,
        })
    }
}

/// A construct's private clauses, the operands that device code evaluates, and its other variable lists.
macro_rules! clauses {
    ($construct:expr, $($borrow:tt)+) => {
        match $construct {
            Construct::Loop(schedule) => {
                let Schedule { privates, condition, gang_chunk, lane_chunk, .. } = $($borrow)+ **schedule;
                (Some(privates), vec![condition, gang_chunk, lane_chunk], None)
            }
            Construct::Parallel { threads, condition, privates } => (Some(privates), vec![threads, condition], None),
            Construct::Single { thread, privates, copyprivate, .. } => (Some(privates), vec![thread], Some(copyprivate)),
            Construct::Teams { privates, .. } | Construct::Sections { privates, .. } | Construct::Inline(privates) => {
                (Some(privates), vec![], None)
            }
            Construct::Cache(references) | Construct::Scan(references) => (None, vec![], Some(references)),
            Construct::Atomic(_) | Construct::Barrier | Construct::Flush | Construct::Critical { .. } | Construct::Section => {
                (None, vec![], None)
            }
        }
    };
}

impl Construct {
    pub fn privates(&self) -> Option<&Privates> {
        clauses!(self, &).0
    }

    pub fn privates_mut(&mut self) -> Option<&mut Privates> {
        clauses!(self, &mut).0
    }

    /// The operands that device code evaluates, the bounds of reduced sections included.
    pub fn device_operands(&self) -> Vec<&Expr> {
        let (privates, operands, _) = clauses!(self, &);
        let reductions = privates.into_iter().flat_map(|privates| &privates.reductions);
        let bounds = reductions.flat_map(|reduction| &reduction.reference.section).flat_map(Subscript::operands);
        operands.into_iter().flatten().chain(bounds).map(|operand| &*operand.expr).collect()
    }

    /// Every expression that may name a variable of the enclosing device code.
    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        let (privates, operands, references) = clauses!(self, &mut);
        let mut exprs = privates.map(Privates::exprs_mut).unwrap_or_default();
        exprs.extend(operands.into_iter().flatten().map(|operand| &mut *operand.expr));
        exprs.extend(references.into_iter().flatten().flat_map(Reference::exprs_mut));
        exprs
    }
}
