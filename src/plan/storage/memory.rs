//! Where the variables of device code live: in each thread, in shared memory or in scratch memory.

use super::scratch::Owner;
use crate::analysis::{Use, Variables, declared_in, mentions};
use crate::ir::{Axis, Construct, Expr, ExprKind, Group, Level, Stmt, StmtKind, Storage, Type, VariableId};
use crate::plan::Planner;
use crate::plan::build::{assign, class, index, method, pure, replace_each, run, thread_index};
use crate::plan::groups::stream::Stream;
use crate::plan::query::Team;
use crate::plan::updates::reduction::scalar_type;

/// Larger variables go to scratch memory, as a block has 48 KB of shared memory.
const MAX_SHARED_BYTES: i64 = 12 << 10;
pub const MAX_WORKERS: i64 = 8;

impl Planner<'_> {
    /// A variable's size, where it is known and fixed; padding is left out.
    pub fn bytes_of(&self, ty: &Type) -> Option<i64> {
        match ty.plain() {
            Type::Record(id) => self.unit.records[*id]
                .fields
                .iter()
                .map(|(_, field)| self.bytes_of(field).unwrap_or(64))
                .try_fold(0, i64::checked_add),
            Type::Array { element, length } => self.bytes_of(element)?.checked_mul(length.as_ref()?.as_integer()?),
            Type::Shaped(shape) => self.bytes_of(&shape.element)?.checked_mul(shape.constant_size()?),
            _ => ty.scalar_bytes(),
        }
    }

    /// The variables that one thread may write and another read. `live` are those that are read after `body`.
    pub fn shared_in(&self, body: &[Stmt], live: &Variables) -> Variables {
        let facts = self.facts();
        let mut shared = Variables::new();
        let mut inside_threads = Variables::new();
        let lasting = facts.lasting_in(body);
        let is_temporary =
            |id: &VariableId| !live.contains(id) && self.ty(*id).is_arithmetic() && !lasting.contains(id);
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
        let is_unused = |stmt: &Stmt| {
            let StmtKind::Declare { variable, initial: None } = stmt.kind else { return false };
            !stmt.verbatim && !used.contains(&variable) && self.ty(variable).is_arithmetic()
        };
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
}

/// Whether `place` is what the statement assigns to.
fn is_result_of(stmt: &Stmt, place: Option<&Expr>) -> bool {
    matches!(&stmt.kind, StmtKind::Evaluate(Expr { kind: ExprKind::Assign { target, .. }, .. }) if place.is_some_and(|place| std::ptr::eq(place, &**target)))
}
