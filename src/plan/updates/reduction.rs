//! A reduction's private copy and its operator.

use crate::ir::{Expr, RecordId, Reduction, ReductionOperator, Stmt, StmtKind, Type, VariableId};
use crate::plan::Planner;
use crate::plan::build::{auto, member, pure, run};
use crate::plan::loops::duplicate::Duplicate;

/// A private copy that has its first value.
pub struct Accumulator {
    pub copy: Duplicate,
    pub operator: Expr,
    /// Declares the operator and the copy, and sets the copy.
    pub setup: Vec<Stmt>,
}

/// The type of the scalars in a variable of any shape.
pub fn scalar_type(ty: &Type) -> &Type {
    ty.element().map_or(ty, scalar_type)
}

impl Planner<'_> {
    /// `original` gives the span that a declared operator sees as `omp_orig`.
    pub fn accumulator(&mut self, reduction: &Reduction, copy: Duplicate, original: Expr) -> Accumulator {
        let mut setup = Vec::new();
        let ty = self.ty(copy.variable).clone();
        let operator = self.operator(&reduction.operator, scalar_type(&ty), &mut setup);
        match self.identity(&reduction.operator, &ty).filter(|_| copy.is_assignable(self)) {
            Some(identity) => setup.push(Stmt::declare(copy.variable, identity)),
            None => {
                setup.extend(copy.declarations.iter().cloned());
                setup.push(run("pl::start", [operator.clone(), copy.copy_span(self), original]));
            }
        }
        Accumulator { copy, operator, setup }
    }

    /// The value that a built-in operator starts a scalar from.
    pub fn identity(&self, operator: &ReductionOperator, ty: &Type) -> Option<Expr> {
        let class = operator.class().filter(|_| ty.is_arithmetic())?;
        let is_real = !matches!(ty.plain(), Type::Complex { .. });
        Some(match operator {
            ReductionOperator::Sum | ReductionOperator::BitOr | ReductionOperator::BitXor if is_real => {
                Expr::integer(0)
            }
            ReductionOperator::Product if is_real => Expr::integer(1),
            _ => pure(format!("{class}::identity<{}>", self.printer().ty(&ty.unqualified())), []),
        })
    }

    /// The operator as an object; `setup` gains what it needs declared.
    pub fn operator(&mut self, operator: &ReductionOperator, scalar: &Type, setup: &mut Vec<Stmt>) -> Expr {
        let (name, functions) = match (operator, operator.class(), scalar.plain()) {
            (ReductionOperator::Declared(declared), ..) => {
                let functions = [
                    (declared.combined, declared.combiner.clone()),
                    (declared.initialised, declared.initialiser.clone()),
                ];
                (declared.name.clone(), functions)
            }
            (_, Some(class), Type::Record(record)) => (
                "members".into(),
                ["pl::combine", "pl::start"].map(|function| self.on_each_member(function, class, *record)),
            ),
            (_, class, _) => return pure(class.unwrap_or_default(), []),
        };
        let stem = if name.chars().all(|c| c.is_alphanumeric() || c == '_') { name } else { "reduction".into() };
        let names = [("combine", 0), ("start", 1)].map(|(role, at)| {
            let name = self.namer.fresh(&format!("{stem}_{role}"));
            let (parameters, body) = functions[at].clone();
            let parameters = parameters.map(|parameter| self.shadow(parameter, auto().reference())).to_vec();
            let mut body = body;
            for (old, new) in functions[at].0.iter().zip(&parameters) {
                self.rename(&mut body, *old, *new);
            }
            setup.push(Stmt::new(StmtKind::Lambda { name: name.clone(), parameters, body }));
            Expr::literal(name)
        });
        pure("pl::declared", names)
    }

    /// A function of two structs that applies `function` to each pair of members.
    fn on_each_member(&mut self, function: &str, class: &str, record: RecordId) -> ([VariableId; 2], Vec<Stmt>) {
        let parameters = ["mine", "other"].map(|name| self.fresh(name, Type::Record(record).reference()));
        let [mine, other] = parameters.map(|id| self.scalar_members(self.use_of(id), record));
        let calls = mine
            .into_iter()
            .zip(other)
            .map(|(mine, other)| run(function, [pure(class, []), self.span(mine, &[]), self.span(other, &[])]));
        (parameters, calls.collect())
    }

    fn scalar_members(&self, object: Expr, record: RecordId) -> Vec<Expr> {
        let members =
            self.unit.records[record].fields.iter().map(|(name, ty)| member(object.clone(), name, ty.clone()));
        members
            .flat_map(|each| match *each.ty.plain() {
                Type::Record(inner) => self.scalar_members(each, inner),
                _ => vec![each],
            })
            .collect()
    }
}
