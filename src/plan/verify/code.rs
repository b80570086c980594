//! All the statements that a region or a routine runs, and what the runtime must know of them.

use itertools::Itertools;

use crate::analysis::{callees, library_name, routines_reached};
use crate::ir::{Callee, Expr, ExprKind, Stmt, Type, Unit, any_expr};
use crate::plan::build::string;
use crate::spelling::listed;

/// The library functions that take or give a real number and have one right answer.
const EXACT: &str = "abs fabs sqrt min max fmin fmax fmod modulo floor ceil trunc round rint copysign sign merge fma";

pub struct Code<'a> {
    /// Its own statements, and then those of each routine that they reach.
    pub bodies: Vec<&'a [Stmt]>,
    /// The routines that are in other files.
    unseen: Vec<&'a str>,
}

impl<'a> Code<'a> {
    pub fn reached_from(unit: &'a Unit, body: &'a [Stmt]) -> Self {
        let mut code = Code { bodies: vec![body], unseen: Vec::new() };
        for routine in routines_reached(unit, body).into_iter().map(|id| &unit.routines[id]) {
            code.bodies.extend(routine.body.as_deref());
            code.unseen.extend(routine.body.is_none().then_some(routine.name.as_str()));
        }
        code
    }

    /// The last arguments of `pl_verify_region` and `pl_verify_routine`.
    pub fn arguments(&self, obstacle: Option<String>) -> [Expr; 3] {
        [Expr::literal(self.traits()), string(&obstacle.unwrap_or_default()), string(&self.unseen.join(","))]
    }

    fn any(&self, test: impl Fn(&Expr) -> bool) -> bool {
        any_expr(self.bodies.iter().copied().flatten(), test)
    }

    fn traits(&self) -> String {
        let calls = !self.unseen.is_empty() || self.bodies.len() > 1 || self.any(is_resolved_by_compiler);
        let traits = [
            (self.any(is_inexact), "PL_CALLS_MATHEMATICS"),
            (self.any(|expr| library_name(expr).is_some_and(|name| name.ends_with("printf"))), "PL_PRINTS"),
            (calls, "PL_USES_GLOBALS"),
        ];
        let names = traits.into_iter().filter_map(|(holds, name)| holds.then_some(name)).join(" | ");
        if names.is_empty() { "0".to_owned() } else { names }
    }
}

fn is_resolved_by_compiler(expr: &Expr) -> bool {
    matches!(expr.kind, ExprKind::Call { callee: Callee::Overloaded { .. }, .. })
}

fn is_inexact(expr: &Expr) -> bool {
    let Some(name) = library_name(expr).and_then(|name| name.rsplit("::").next()) else {
        return is_resolved_by_compiler(expr) && callees(expr).is_empty();
    };
    let is_exact = listed(EXACT, name) || name.strip_suffix('f').is_some_and(|stem| listed(EXACT, stem));
    !is_exact && !matches!(expr.ty.plain(), Type::Integer { .. } | Type::Bool)
}
