//! Where the variables of device code live: in each thread, in shared memory or in scratch memory.

use super::Planner;
use super::build::{
    assign, auto, class, dereference, index, listed, method, multiply, opaque, pure, replace_each, run, thread_index,
};
use super::gang::Stream;
use super::query::Team;
use super::reduction::scalar_type;
use crate::analysis::{Use, Variables, declared_in, mentions};
use crate::ir::{Axis, Construct, Dimension, Expr, ExprKind, Group, Level, Stmt, StmtKind, Storage, Type, VariableId};
use crate::report::Diagnostic;

/// Larger variables go to scratch memory: a block has 48 KB of shared memory, and the driver reserves a thread's stack for
/// every thread that the GPU can hold.
const MAX_SHARED_BYTES: i64 = 12 << 10;
const MAX_STACK_BYTES: i64 = 8 << 10;
pub const MAX_WORKERS: i64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// A thread, with its elements between those of the rest of its warp.
    Interleaved,
    Thread,
    Worker,
    Gang,
}

impl Owner {
    pub fn name(self) -> Expr {
        Expr::literal(["pl::interleaved", "pl::per_thread", "pl::per_worker", "pl::per_gang"][self as usize])
    }
}

impl Planner<'_> {
    /// A variable's size, where it is known and fixed; padding is left out.
    pub fn bytes_of(&self, ty: &Type) -> Option<i64> {
        match ty.plain() {
            Type::Bool => Some(1),
            Type::Integer { bits, .. } | Type::Float { bits } => Some(i64::from(*bits) / 8),
            Type::Complex { bits } => Some(i64::from(*bits) / 4),
            Type::Pointer(_) => Some(8),
            Type::Record(id) => self.unit.records[*id]
                .fields
                .iter()
                .map(|(_, field)| self.bytes_of(field).unwrap_or(64))
                .try_fold(0, i64::checked_add),
            Type::Array { element, length } => self.bytes_of(element)?.checked_mul(length.as_ref()?.as_integer()?),
            Type::Shaped(shape) => {
                shape.dimensions.iter().try_fold(self.bytes_of(&shape.element)?, |bytes, Dimension { lower, upper }| {
                    let lower = lower.as_ref().map_or(Some(1), Expr::as_integer)?;
                    bytes.checked_mul(upper.as_ref()?.as_integer()?.checked_sub(lower)?.checked_add(1)?.max(0))
                })
            }
            _ => None,
        }
    }

    /// The variables that one thread may write and another read. `live` are those that are read after `body`.
    pub fn shared_in(&self, body: &[Stmt], live: &Variables) -> Variables {
        let facts = self.facts();
        let mut shared = Variables::new();
        let mut inside_threads = Variables::new();
        let is_temporary = |id: &VariableId| !live.contains(id) && facts.is_temporary(*id, body);
        facts.with_liveness(body, live, &mut |stmt, live| {
            let (is_team, reductions) = match stmt.construct() {
                Some(Construct::Loop(schedule)) if schedule.levels.worker || schedule.levels.vector => (
                    facts.traits(std::slice::from_ref(stmt)).observes_team || schedule.condition.is_some(),
                    &schedule.privates.reductions[..],
                ),
                Some(Construct::Parallel { .. }) => (true, &[][..]),
                _ => {
                    // An address that is kept, or that a routine's threads all receive, must be the same for each.
                    let is_group_call =
                        stmt.parts().0.iter().any(|expr| facts.level_called(expr) >= Some(Level::Vector));
                    let kept = facts.own_accesses(stmt).into_iter().filter(|access| {
                        let is_array = access.root.is_some_and(|root| self.ty(root).is_array());
                        access.usage == Use::Escape
                            || is_array
                            || is_group_call && access.usage.may_change() && !is_result_of(stmt, access.place)
                    });
                    return shared
                        .extend(kept.filter_map(|access| access.changed()).filter(|id| !inside_threads.contains(id)));
                }
            };
            let whole = std::slice::from_ref(stmt);
            let own = declared_in(whole);
            let is_in_registers = |id| {
                !is_team && reductions.iter().any(|each| each.reference.variable() == Some(id) && self.is_simple(each))
            };
            for access in facts.accesses(whole) {
                let is_seen = |id: &VariableId| access.atomic || is_team || live.contains(id) && !is_temporary(id);
                shared.extend(access.changed().filter(|id| !own.contains(id) && is_seen(id) && !is_in_registers(*id)));
            }
            if stmt
                .construct()
                .is_some_and(|construct| !matches!(construct, Construct::Loop(schedule) if !schedule.levels.vector))
            {
                inside_threads.extend(own);
            }
        });
        shared
    }

    /// The Fortran arrays that the body only subscripts, so that nothing depends on their being contiguous.
    pub fn interleavable(&self, body: &[Stmt]) -> Variables {
        let is_small = |id: &VariableId| {
            self.ty(*id)
                .shape()
                .is_some_and(|shape| shape.element.is_arithmetic() && self.bytes_of(&shape.element) <= Some(8))
        };
        let mut arrays: Variables = declared_in(body).into_iter().filter(is_small).collect();
        for access in self
            .facts()
            .accesses(body)
            .iter()
            .filter(|access| matches!(access.usage, Use::Show | Use::Lend | Use::Escape))
        {
            arrays.retain(|id| Some(*id) != access.root);
        }
        arrays
    }

    /// Drops the private copies that nothing turned out to use, which nvcc would warn of.
    pub fn drop_unused(&self, body: &mut Vec<Stmt>) {
        let mut used = Variables::new();
        for stmt in body.iter() {
            stmt.walk_exprs(&mut |expr| used.extend(expr.as_variable()));
            stmt.walk(&mut |inner| {
                if let StmtKind::Loop(counted) = &inner.kind
                    && !counted.declares_index
                {
                    used.insert(counted.index);
                }
            });
        }
        let is_unused = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Declare { variable, initial: None } if !stmt.verbatim && !used.contains(&variable) && self.ty(variable).is_arithmetic());
        replace_each(body, &is_unused, &mut |_| Vec::new());
    }

    /// A declaration in code that a gang or a worker runs as one.
    pub fn declare_for_group(&mut self, mut stmt: Stmt, stream: &mut Stream) {
        let is_alias = self.facts().declares_alias(&stmt);
        let is_automatic = self.facts().is_automatic_array(&stmt);
        let StmtKind::Declare { variable, initial } = &mut stmt.kind else { return };
        let variable = *variable;
        // `T *p = malloc(sizeof *p)` names the variable in a value that may have to be worked out ahead of it.
        if let Some(value) = initial.take_if(|value| mentions(value, variable) && !is_alias) {
            self.unit.variables[variable].ty = self.ty(variable).unqualified();
            self.declare_for_group(Stmt::declare(variable, None), stream);
            return self.group_statement(assign(self.use_of(variable), value), stream);
        }
        if let Some(value) = initial {
            let as_written = value.clone();
            self.hoist_calls(value, stream);
            if is_alias {
                stream.before_reading();
                value.rewrite(&mut |inner| self.answer(inner, Team::Alone));
            } else {
                self.evaluate_for_group(value, stream);
            }
            stmt.verbatim &= *value == as_written;
        }
        let owner = if stream.group == Group::Block { Owner::Gang } else { Owner::Worker };
        if is_automatic {
            return stream.stmts.extend(self.automatic_array(variable, owner));
        }
        if is_alias || !self.frame.shared.contains(&variable) {
            self.frame.registers.extend(
                Some(variable).filter(|_| !is_alias && self.unit.variables[variable].storage != Storage::Shared),
            );
            return stream.stmts.push(stmt);
        }

        let mut ty = self.ty(variable).unqualified();
        let is_plain = matches!(ty, Type::Bool | Type::Integer { .. } | Type::Float { .. })
            || (ty.is_arithmetic() || ty.is_pointer()) && !self.printer().ty(&ty).contains("auto");
        let initial = match initial.take() {
            Some(value) if !is_plain => {
                let first = self.fresh_after(variable, "initial", ty.clone());
                self.frame.registers.insert(first);
                stream.stmts.push(Stmt::declare(first, value));
                ty = Type::named(format!("decltype({})", self.name(first)), ty);
                Some(run("pl::copy", [variable, first].map(|id| pure("pl::elements", [self.use_of(id)]))))
            }
            value => value.map(|value| assign(self.use_of(variable), value)),
        };
        let declarations = self.place_for_group(variable, ty, owner, is_plain);
        stream.stmts.extend(declarations);
        if let Some(initial) = initial {
            self.guard(initial, Default::default(), stream);
        }
    }

    fn place_for_group(&mut self, variable: VariableId, ty: Type, owner: Owner, is_plain: bool) -> Vec<Stmt> {
        let copies = if owner == Owner::Worker { MAX_WORKERS } else { 1 };
        let bytes = self.bytes_of(&ty).unwrap_or(64).saturating_mul(copies);
        if bytes.saturating_add(self.frame.shared_bytes) > MAX_SHARED_BYTES {
            return self.object_in_scratch(variable, ty, owner);
        }
        self.frame.shared_bytes += bytes;
        let is_direct =
            owner == Owner::Gang && (is_plain || scalar_type(&ty).is_arithmetic() && !matches!(ty, Type::Named { .. }));
        if is_direct {
            let entry = &mut self.unit.variables[variable];
            (entry.ty, entry.storage) = (ty, Storage::Shared);
            return vec![Stmt::declare(variable, None)];
        }
        let slot = class(format!("pl::Storage<{}>", self.printer().ty(&ty)));
        let slots = if copies == 1 {
            slot
        } else {
            Type::Array { element: Box::new(slot), length: Some(Box::new(Expr::literal("pl::max_workers"))) }
        };
        let storage = self.fresh_after(variable, "storage", slots);
        self.unit.variables[storage].storage = Storage::Shared;
        let mine = if copies == 1 { self.use_of(storage) } else { index(self.use_of(storage), thread_index(Axis::Y)) };
        vec![Stmt::declare(storage, None), self.bound_to(variable, ty, method(mine, "get", []))]
    }

    /// Declares `variable` as a reference to `object`.
    pub fn bound_to(&mut self, variable: VariableId, ty: Type, object: Expr) -> Stmt {
        self.unit.variables[variable].ty = ty.reference();
        Stmt::declare(variable, object)
    }

    /// A declaration in code that each thread runs for itself, if it needs scratch memory.
    pub fn declare_in_scratch(&mut self, stmt: &Stmt) -> Option<Vec<Stmt>> {
        let StmtKind::Declare { variable, initial: None } = stmt.kind else { return None };
        if self.facts().is_automatic_array(stmt) {
            let owner = if self.frame.interleaved.contains(&variable) { Owner::Interleaved } else { Owner::Thread };
            return Some(self.automatic_array(variable, owner));
        }
        self.is_too_large_for_stack(stmt)
            .then(|| self.object_in_scratch(variable, self.ty(variable).clone(), Owner::Thread))
    }

    /// A routine keeps its large variables: its callers have sized their scratch memory without them.
    pub fn is_too_large_for_stack(&self, stmt: &Stmt) -> bool {
        matches!(stmt.kind, StmtKind::Declare { variable, initial: None }
            if self.frame.is_kernel
                && self.unit.variables[variable].storage != Storage::Shared
                && !self.facts().declares_alias(stmt)
                && self.bytes_of(self.ty(variable)).is_some_and(|bytes| bytes > MAX_STACK_BYTES))
    }

    fn object_in_scratch(&mut self, variable: VariableId, ty: Type, owner: Owner) -> Vec<Stmt> {
        if !self.frame.is_kernel {
            let what = format!("`{}`, a variable this large that a routine's threads share,", self.name(variable));
            let help = "pass it in from the region, where it can be private to the gang";
            self.diagnostics.push(Diagnostic::unsupported(self.unit.variables[variable].span, what, help));
        }
        let (allocation, data) = self.allocate(variable, &ty, Expr::integer(1), owner);
        vec![allocation, self.bound_to(variable, ty, dereference(data))]
    }

    fn automatic_array(&mut self, variable: VariableId, owner: Owner) -> Vec<Stmt> {
        let (element, count) = self.array_size(variable);
        let (allocation, data) = self.allocate(variable, &element, count, owner);
        let mut array = self.array_over(variable, data);
        if owner == Owner::Interleaved {
            array = pure("pl::interleaved_view", array.operands().into_iter().cloned().collect::<Vec<_>>());
            self.unit.variables[variable].ty = Type::named("auto", self.ty(variable).clone()).constant();
        }
        vec![allocation, Stmt::declare(variable, array)]
    }

    fn allocate(&mut self, variable: VariableId, element: &Type, count: Expr, owner: Owner) -> (Stmt, Expr) {
        let element = self.printer().ty(element);
        self.frame.scratch.push((owner, pure(format!("pl::scratch_bytes<{element}>"), [owner.name(), count.clone()])));
        let allocation = self.fresh_after(variable, "memory", auto().constant());
        let declaration = Stmt::declare(allocation, pure(format!("pl::Allocation<{element}>"), [owner.name(), count]));
        (declaration, method(self.use_of(allocation), "data", []))
    }

    /// The type and number of an automatic array's elements.
    pub fn array_size(&self, variable: VariableId) -> (Type, Expr) {
        let ty = self.ty(variable);
        let (element, extents): (&Type, Vec<Expr>) = match (ty.shape(), ty.variable_rows()) {
            (Some(shape), _) => {
                (&shape.element, shape.dimensions.iter().map(|each| method(bounds(each), "extent", [])).collect())
            }
            (None, rows) => {
                let (element, inner) = rows.unwrap_or((ty, Vec::new()));
                let outermost = ty.bounds().first().map(|length| (*length).clone().cast(Type::LONG));
                (element, outermost.into_iter().chain(inner.into_iter().cloned()).collect())
            }
        };
        (element.unqualified(), extents.into_iter().reduce(multiply).unwrap_or_else(|| Expr::integer(1)))
    }

    /// The value for an automatic array whose elements start at `data`.
    pub fn array_over(&self, variable: VariableId, data: Expr) -> Expr {
        let ty = self.ty(variable);
        match ty.shape() {
            Some(shape) => {
                pure("pl::view", std::iter::once(data).chain(shape.dimensions.iter().map(bounds)).collect::<Vec<_>>())
            }
            None if ty.variable_rows().is_some_and(|(_, inner)| !inner.is_empty()) => data.cast(ty.clone()),
            None => data,
        }
    }
}

fn bounds(dimension: &Dimension) -> Expr {
    let ends = [&dimension.lower, &dimension.upper].map(|end| end.clone().unwrap_or_else(|| Expr::integer(1)));
    opaque(listed("pl::Bounds{", ends, "}"))
}

/// Whether `place` is what the statement assigns to.
fn is_result_of(stmt: &Stmt, place: Option<&Expr>) -> bool {
    matches!(&stmt.kind, StmtKind::Evaluate(Expr { kind: ExprKind::Assign { target, .. }, .. }) if place.is_some_and(|place| std::ptr::eq(place, &**target)))
}
