//! The data rules: what a region's kernels get for each variable of the host's.

use super::{Access, Facts, Reach, Usage, Use, Variables};
use crate::ir::{
    Compute, Construct, DataAction, DataClause, Expr, ImplicitRule, Intent, Mapping, Quote, Reference, Stmt, StmtKind,
    Storage, Type, Variable, VariableId,
};
use crate::source::Language;

#[derive(Clone, Debug)]
pub enum Sharing {
    /// Its value on entry is never read and never comes back.
    Private,
    /// A copy of the host's value.
    Value,
    /// A scalar that is mapped and only read, so its value will do: the device's where it is present.
    Current,
    /// A pointer, turned into its target's device address.
    Pointer {
        required: bool,
        /// The region may compare, keep or pass on the pointer, so an absent target's host address must reach it.
        as_value: bool,
    },
    /// The same where the subscripts give the first and last elements, so that an absent target can be copied.
    Bounded {
        mapping: Mapping,
        first: Box<Expr>,
        last: Box<Expr>,
    },
    /// The device copy, which `Mapping` makes where there is none.
    Mapped(Mapping),
    /// A firstprivate aggregate, or this section of one.
    Uploaded(Option<Box<Reference>>),
    /// An array that is named by its device address.
    OnDevice,
    Closure,
    /// The C++ compiler applies the rule for the type.
    Deduced {
        map_scalar: bool,
        mapping: Mapping,
    },
}

impl Sharing {
    /// Whether every thread has a copy of the variable itself.
    pub fn is_by_value(&self) -> bool {
        !matches!(self, Self::Mapped(_) | Self::Uploaded(_) | Self::OnDevice | Self::Deduced { .. })
    }
}

/// The clauses that bear on a compute construct.
pub struct Environment<'a> {
    pub compute: &'a Compute,
    /// Its own data clauses, then those of the constructs around it.
    pub clauses: Vec<&'a DataClause>,
    pub own_clauses: usize,
    /// Variables that a reduction or `lastprivate` gives back to the host.
    pub results: Variables,
}

impl Environment<'_> {
    fn visible(&self) -> &[&DataClause] {
        if self.compute.implicit.sees_enclosing_clauses { &self.clauses } else { &self.clauses[..self.own_clauses] }
    }

    fn clause_for(&self, id: VariableId) -> Option<&DataClause> {
        self.visible().iter().copied().find(|clause| clause.reference.variable() == Some(id))
    }

    fn firstprivate(&self, id: VariableId) -> Option<&Reference> {
        self.compute.privates.firstprivate.iter().find(|reference| reference.variable() == Some(id))
    }

    /// Whether a clause or a `declare` names the variable or a part of it.
    pub fn names(&self, id: VariableId, variable: &Variable) -> bool {
        self.visible().iter().any(|clause| clause.reference.base.expr.root() == Some(id))
            || self.firstprivate(id).is_some()
            || self.results.contains(&id)
            || variable.declared_on_device
    }

    pub fn rule_for(&self, variable: &Variable) -> ImplicitRule {
        let implicit = self.compute.implicit;
        match variable.ty.plain() {
            _ if variable.allocatable => implicit.allocatable,
            Type::Pointer(_) => implicit.pointer,
            _ if variable.ty.is_arithmetic() && variable.is_target => implicit.target,
            _ if variable.ty.is_arithmetic() && variable.storage != Storage::Member => implicit.scalar,
            _ => implicit.aggregate,
        }
    }
}

/// The variables whose reduced or last values go back to the host with no data clause.
pub fn results_of(compute: &Compute, quote: &Quote, body: &[Stmt]) -> Variables {
    fn visit(stmts: &[Stmt], quote: &Quote, finds_reductions: bool, results: &mut Variables) {
        for stmt in stmts {
            let mut is_outermost = finds_reductions;
            if let StmtKind::Construct { construct, quote: own, .. } = &stmt.kind {
                let schedule = if let Construct::Loop(schedule) = &**construct { Some(schedule) } else { None };
                let is_gang_loop = schedule.is_some_and(|it| it.levels.gang.is_some());
                let is_open_loop = schedule.is_some_and(|it| it.levels.widest().is_none() && !it.is_sequential());
                if let Some(privates) =
                    construct.privates().filter(|_| own.span == quote.span || is_gang_loop || finds_reductions)
                {
                    let reduced = privates.reductions.iter().map(|reduction| &reduction.reference);
                    results.extend(reduced.chain(&privates.lastprivate).filter_map(|reference| reference.variable()));
                }
                is_outermost &= !is_gang_loop && !is_open_loop;
            }
            stmt.parts().1.into_iter().for_each(|inner| visit(inner, quote, is_outermost, results));
        }
    }
    let mut results: Variables = compute.privates.reduced().collect();
    visit(body, quote, compute.implicit.finds_reductions, &mut results);
    results
}

/// For data that a clause has put on the device.
pub const FOUND: Mapping = Mapping { to: false, from: false, if_present: true, ..Mapping::TO_FROM };

impl Facts<'_> {
    /// `is_read` tells whether the variable's value on entry may be read in the region.
    pub fn sharing(&self, id: VariableId, usage: &Usage, is_read: bool, around: &Environment) -> Sharing {
        let variable = &self.unit.variables[id];
        let mine = || usage.of(id);
        let is_changed = mine().any(|access| access.changed().is_some());
        let narrowed =
            |mapping: Mapping| Mapping { from: mapping.from && is_changed && !variable.ty.is_const(), ..mapping };
        let clause = around.clause_for(id);
        let may_be_null = variable.optional || variable.allocatable;

        if *variable.ty.plain() == Type::Closure {
            return Sharing::Closure;
        }
        if let Some(reference) = around.firstprivate(id) {
            return self.firstprivate(variable, Some(reference));
        }
        if clause.is_some_and(|clause| clause.action == DataAction::DevicePointer) {
            return if variable.ty.is_pointer() || variable.ty.is_c_pointer() || *variable.ty.plain() == Type::Unknown {
                Sharing::Value
            } else {
                Sharing::OnDevice
            };
        }
        let is_named = clause.is_some() || variable.declared_on_device;
        let mapping = match around.rule_for(variable) {
            _ if clause.is_some() => Some(FOUND),
            _ if around.results.contains(&id) || variable.declared_on_device => Some(Mapping::TO_FROM),
            ImplicitRule::Map(mapping) => Some(mapping),
            _ if variable.storage == Storage::Member => Some(Mapping::TO_FROM),
            _ => None,
        };

        match variable.ty.plain() {
            Type::Unknown => {
                let map_scalar = is_named
                    || around.results.contains(&id)
                    || is_changed && matches!(around.compute.implicit.scalar, ImplicitRule::Map(_));
                Sharing::Deduced { map_scalar, mapping: narrowed(mapping.unwrap_or(Mapping::TO_FROM)) }
            }
            Type::Pointer(_) => {
                let maps_itself = clause.map_or(mapping.is_some(), |clause| {
                    clause.reference.section.is_empty() && clause.action != DataAction::Attach
                });
                match around.rule_for(variable) {
                    _ if maps_itself && is_changed => Sharing::Mapped(narrowed(mapping.unwrap_or(FOUND))),
                    _ if variable.is_this() => self.object_of_members(mine()),
                    ImplicitRule::Firstprivate if !is_named => Sharing::Value,
                    ImplicitRule::Target { must_be_present } if !is_named => usage.target(id, must_be_present),
                    _ => usage.optional_target(id),
                }
            }
            _ if !variable.ty.is_arithmetic() || may_be_null => match mapping {
                Some(mapping) => Sharing::Mapped(narrowed(mapping)),
                None if around.rule_for(variable) == ImplicitRule::Firstprivate => self.firstprivate(variable, None),
                None => Sharing::Mapped(narrowed(Mapping::TO_FROM)),
            },
            _ => self.scalar(id, usage, is_read, around, mapping.map(narrowed)),
        }
    }

    /// The rule for a number, given the mapping that its clause or the implicit rule calls for.
    fn scalar(
        &self,
        id: VariableId,
        usage: &Usage,
        is_read: bool,
        around: &Environment,
        mapping: Option<Mapping>,
    ) -> Sharing {
        let variable = &self.unit.variables[id];
        let mine = || usage.of(id);
        let is_changed = mine().any(|access| access.changed().is_some());
        let is_kept = around.clause_for(id).is_some()
            || variable.declared_on_device
            || around.results.contains(&id)
            || !is_changed && usage.takes_address(id);
        let is_constant = variable.ty.is_const() && !variable.ty.is_reference() && variable.intent == Intent::Unstated;
        let is_lent = mine().any(|access| access.usage == Use::Borrow);
        let is_only_index = mine().all(|access| access.changed().is_none() || access.place.is_none());
        // Fortran makes every index private. In C that goes for the loops under a `loop` directive, as in other compilers.
        let is_private_index = || self.unit.language == Language::Fortran || usage.is_directed_index(id);
        let is_dead = variable.unread_by_host || is_only_index && is_private_index();
        match mapping {
            _ if is_constant => Sharing::Value,
            Some(mapping) if is_kept || usage.callee_may_change(id) => Sharing::Mapped(mapping),
            Some(mapping) if !is_changed && mapping.to && !mapping.present => Sharing::Current,
            _ if is_changed && is_read && (is_dead || is_lent) && usage.is_temporary(id) => Sharing::Value,
            Some(mapping) if is_read || !is_changed || !is_dead => Sharing::Mapped(mapping),
            _ if is_changed && !is_read => Sharing::Private,
            _ => Sharing::Value,
        }
    }

    fn firstprivate(&self, variable: &Variable, reference: Option<&Reference>) -> Sharing {
        let section = reference.filter(|reference| !reference.section.is_empty());
        let is_small = variable.ty.is_arithmetic() || variable.ty.is_pointer() || *variable.ty.plain() == Type::Unknown;
        match section {
            None if variable.associates => Sharing::Mapped(Mapping::TO_FROM),
            None if is_small && !variable.optional && !variable.allocatable => Sharing::Value,
            _ => Sharing::Uploaded(section.cloned().map(Box::new)),
        }
    }

    /// A member function's region maps `this[0:1]`.
    fn object_of_members<'a>(&self, mut accesses: impl Iterator<Item = &'a Access<'a>>) -> Sharing {
        let from = accesses.any(|access| access.reach != Reach::Own && access.usage.may_change());
        Sharing::Bounded {
            mapping: Mapping { from, ..Mapping::TO_FROM },
            first: Expr::integer(0).into(),
            last: Expr::integer(0).into(),
        }
    }
}
