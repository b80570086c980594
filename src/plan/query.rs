//! The OpenACC and OpenMP routines in device code.

use super::Planner;
use super::build::{builtin, compare, pure, thread_index};
use crate::analysis::library_name;
use crate::ir::{Axis, BinaryOp, Builtin, Effect, Expr, Operand, Stmt, Type};
use crate::report::{Diagnostic, Rule};

/// The OpenMP team that a thread is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Team {
    /// Outside any parallel region, or in a nested one.
    Alone,
    WholeBlock,
    /// `pl::Team` knows.
    Dynamic,
}

impl Team {
    pub fn rank(self) -> Expr {
        match self {
            Self::Alone => Expr::integer(0),
            Self::WholeBlock => thread_index(Axis::X),
            Self::Dynamic => Expr::library("pl::Team().rank", Effect::Pure, Vec::new(), Type::INT),
        }
    }

    pub fn size(self) -> Expr {
        match self {
            Self::Alone => Expr::integer(1),
            Self::WholeBlock => builtin(Builtin::BlockDim, Axis::X),
            Self::Dynamic => Expr::library("pl::Team().size", Effect::Pure, Vec::new(), Type::INT),
        }
    }
}

/// A number that the host knows, kept in a `__device__` variable that launchers set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Setting {
    pub name: &'static str,
    pub value: &'static str,
}

pub fn is_query(expr: &Expr) -> bool {
    library_name(expr).is_some_and(|name| ["omp_", "acc_", "__pgi_"].iter().any(|prefix| name.starts_with(prefix)))
}

impl Planner<'_> {
    /// Translates the routines in a statement's own expressions.
    pub fn answer_queries(&mut self, stmt: &mut Stmt, team: Team) {
        let mut answer = |expr: &Expr| self.answer(expr, team);
        let changed = stmt.parts_mut().0.into_iter().fold(false, |changed, expr| expr.rewrite(&mut answer) | changed);
        stmt.verbatim &= !changed;
    }

    pub fn answer(&mut self, call: &Expr, team: Team) -> Option<Expr> {
        let name = library_name(call).filter(|_| is_query(call))?;
        let mut arguments: Vec<Expr> = call.operands().into_iter().cloned().collect();
        arguments.iter_mut().for_each(|argument| _ = argument.rewrite(&mut |inner| self.answer(inner, team)));
        let as_int = |expr: Expr| if expr.ty == Type::INT { expr } else { expr.cast(Type::INT) };
        let is_active = || compare(team.size(), BinaryOp::Greater, Expr::integer(1));
        let at_level = |innermost: Expr, outside: i64| {
            let level = arguments.first().cloned().unwrap_or_else(|| Expr::integer(0));
            Expr::conditional(
                compare(level, BinaryOp::Greater, Expr::integer(0)),
                as_int(innermost),
                Expr::integer(outside),
            )
        };
        Some(match name {
            "omp_get_thread_num" => as_int(team.rank()),
            "omp_get_num_threads" => as_int(team.size()),
            "omp_get_max_threads" | "omp_get_thread_limit" | "omp_get_teams_thread_limit" => {
                as_int(builtin(Builtin::BlockDim, Axis::X))
            }
            "omp_get_team_num" | "__pgi_gangidx" => as_int(builtin(Builtin::BlockIdx, Axis::X)),
            "omp_get_num_teams" => as_int(builtin(Builtin::GridDim, Axis::X)),
            "omp_get_max_teams" => Expr { ty: Type::INT, ..Expr::literal("pl::max_gangs") },
            "__pgi_vectoridx" => as_int(thread_index(Axis::X)),
            "__pgi_workeridx" => as_int(thread_index(Axis::Y)),
            "omp_get_level" if team == Team::WholeBlock => Expr::integer(1),
            "omp_in_parallel" | "omp_get_level" | "omp_get_active_level" => as_int(is_active()),
            "omp_get_team_size" => at_level(team.size(), 1),
            "omp_get_ancestor_thread_num" => at_level(team.rank(), 0),
            "omp_is_initial_device"
            | "omp_get_dynamic"
            | "omp_get_nested"
            | "omp_get_cancellation"
            | "omp_in_final" => Expr::integer(0),
            "omp_get_max_active_levels" | "omp_get_supported_active_levels" => Expr::integer(1),
            "omp_get_num_procs" => as_int(builtin(Builtin::BlockDim, Axis::X)),
            "omp_get_wtime" => Expr { ty: Type::DOUBLE, ..pure("pl::wall_time", []) },
            "omp_get_wtick" => Expr::literal("1e-6"),
            "omp_get_device_num" => {
                self.device_setting(Setting { name: "pl_this_device", value: "pl_device_number()" })
            }
            "omp_get_num_devices" | "omp_get_initial_device" => {
                self.device_setting(Setting { name: "pl_device_count", value: "pl_omp_get_num_devices()" })
            }
            "acc_on_device" => Expr { ty: Type::INT, ..pure("pl::on_device_type", arguments) },
            _ if let Some(allocation) = allocation(name, arguments.clone(), &call.ty) => allocation,
            _ => {
                let help = "call it before the region, and pass its result in";
                self.diagnostics.push(Diagnostic::unsupported(call.span, format!("`{name}` in device code"), help));
                return None;
            }
        })
    }

    /// Opens the body by making each allocator from its traits.
    pub fn make_allocators(&mut self, allocators: &[(Operand, Operand)], body: &mut Vec<Stmt>) {
        for (handle, traits) in allocators {
            let Some((id, count)) = handle.expr.as_variable().zip(traits.expr.ty.bounds().pop()) else {
                let message = "`uses_allocators` takes a variable, and an array of traits";
                self.diagnostics.push(Diagnostic::error(Rule::Directive, handle.expr.span, message));
                continue;
            };
            let own = self.shadow(id, self.ty(id).unqualified());
            self.rename(body, id, own);
            body.insert(
                0,
                Stmt::declare(
                    own,
                    pure("pl::init_allocator", [Expr::integer(0), count.clone(), (*traits.expr).clone()]),
                ),
            );
        }
    }

    fn device_setting(&mut self, setting: Setting) -> Expr {
        self.settings.insert(setting);
        Expr { ty: Type::INT, ..Expr::literal(setting.name) }
    }
}

/// A call of one of OpenMP's allocator routines, as `pragmalift/allocator.cuh` has it.
fn allocation(name: &str, mut arguments: Vec<Expr>, ty: &Type) -> Option<Expr> {
    let function = match name {
        "omp_init_allocator" => "pl::init_allocator",
        "omp_destroy_allocator" => "(void)",
        "omp_alloc" | "omp_aligned_alloc" => "pl::aligned_allocate",
        "omp_calloc" | "omp_aligned_calloc" => "pl::aligned_zeroed",
        "omp_free" => "pl::deallocate",
        _ => return None,
    };
    if matches!(name, "omp_alloc" | "omp_calloc") {
        arguments.insert(0, Expr::integer(1));
    }
    // C++ may leave out the allocator.
    let wanted = match function {
        "pl::aligned_allocate" => 3,
        "pl::aligned_zeroed" => 4,
        "pl::deallocate" => 2,
        _ => 0,
    };
    arguments.extend((arguments.len() < wanted).then(|| Expr::integer(0)));
    Some(Expr::library(function, Effect::Writes, arguments, ty.clone()))
}
