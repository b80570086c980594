//! The calls for a directive's data clauses.

use indexmap::IndexSet;

use super::components;
use super::members::{self, Designator};
use super::step::{Guard, Place, Step, Value};
use crate::ir::{
    DataAction, DataClause, ExprKind, HostAction, ImplicitRule, Intent, Mapping, Reference, Site, Storage, Subscript,
    Type, Unit, Variable, VariableId,
};
use crate::plan::{Argument, LauncherCall};
use crate::report::Diagnostic;
use crate::source::{Language, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// For the length of a construct.
    Map,
    Enter,
    Exit,
    Update,
    Preserve,
}

/// What one clause does to each piece of its data.
#[derive(Clone, Copy)]
pub struct Transfer<'a> {
    pub phase: Phase,
    pub mapping: Mapping,
    pub name: &'a str,
}

/// Pointers are attached once all data is there, and detached before any of it goes.
#[derive(Default)]
pub struct Calls {
    pub data: Vec<Step>,
    pub pointers: Vec<Step>,
}

impl Calls {
    pub fn extend(&mut self, other: Self) {
        self.data.extend(other.data);
        self.pointers.extend(other.pointers);
    }

    pub fn inside(self, wrap: impl Fn(Vec<Step>) -> Vec<Step>) -> Self {
        Self { data: wrap(self.data), pointers: wrap(self.pointers) }
    }

    fn in_order(self, phase: Phase) -> Vec<Step> {
        if phase == Phase::Exit { [self.pointers, self.data] } else { [self.data, self.pointers] }.concat()
    }
}

impl Transfer<'_> {
    pub fn of(self, place: Place) -> Step {
        let (flags, name) = (Value::mapping(self.mapping), Value::Text(self.name.to_owned()));
        match self.phase {
            Phase::Map => Step::call("pl_map", [flags, name, Value::BasedData(place)]),
            Phase::Enter => Step::call("pl_enter", [flags, name, Value::BasedData(place)]),
            Phase::Exit => Step::call("pl_exit", [flags, name, Value::Data(place)]),
            Phase::Update => Step::call("pl_update", [flags, name, Value::Data(place)]),
            Phase::Preserve => Step::call("pl_preserve", [Value::Data(place)]),
        }
    }

    pub fn attach(self, pointer: Place, holder: Option<Place>) -> Option<Step> {
        let (name, pointer) = (Value::Text(pointer.object.clone()), Value::Pointer { pointer, holder });
        let flags = Value::mapping(Mapping { finalize: self.mapping.finalize, ..Mapping::default() });
        match self.phase {
            Phase::Map => Some(Step::call("pl_attach", [name, pointer])),
            Phase::Enter => Some(Step::call("pl_enter_attach", [name, pointer])),
            Phase::Exit => Some(Step::call("pl_exit_detach", [flags, name, pointer])),
            Phase::Update | Phase::Preserve => None,
        }
    }
}

pub struct DataPlanner<'a> {
    pub unit: &'a Unit,
    pub span: Span,
}

impl<'a> DataPlanner<'a> {
    pub fn new(unit: &'a Unit, span: Span) -> Self {
        Self { unit, span }
    }

    pub fn is_fortran(&self) -> bool {
        self.unit.language == Language::Fortran
    }

    pub fn directive(
        &self,
        site: &Site,
        phase: Phase,
        launcher: Option<&LauncherCall>,
    ) -> Result<Vec<Step>, Diagnostic> {
        let mut clauses: Vec<&DataClause> = site.directive.data.iter().collect();
        clauses.sort_by_key(|clause| Designator::of(&clause.reference.base).depth());
        let mut calls = Calls { data: members::shared_objects(self, &clauses, phase), pointers: Vec::new() };
        for clause in &clauses {
            calls.extend(self.clause(clause, phase)?);
        }
        if let (HostAction::Compute(compute), Some(launcher)) = (&site.directive.action, launcher) {
            let mapping = match compute.implicit.aggregate {
                ImplicitRule::Map(mapping) => mapping,
                _ => Mapping::TO_FROM,
            };
            let variable =
                |argument: &Argument| if let Argument::Variable(id, _) = argument { Some(*id) } else { None };
            let used: IndexSet<_> = launcher.arguments.iter().filter_map(variable).collect();
            let is_used = |clause: &&DataClause| clause.reference.base.expr.root().is_some_and(|id| used.contains(&id));
            calls.data.extend(clauses.iter().copied().filter(is_used).filter_map(members::way_from_pointer));
            calls.extend(members::implicit_holders(self, site, mapping, &used));
            calls.extend(components::implicit(self, site, compute, &used));
        }
        Ok(calls.in_order(phase))
    }

    /// A `declare` in a procedure. A variable that outlives the call keeps its device copy.
    pub fn declarations(&self, site: &Site) -> Result<Vec<Step>, Diagnostic> {
        let mut calls = Calls::default();
        for clause in &site.directive.data {
            let lasts = self
                .root(&clause.reference)
                .is_some_and(|root| root.saved || matches!(root.storage, Storage::Global { .. }));
            let stays = matches!(clause.action, DataAction::Map(Mapping { from: false, present: false, .. }));
            calls.extend(self.clause(clause, if lasts && stays { Phase::Enter } else { Phase::Map })?);
        }
        Ok(calls.in_order(Phase::Map))
    }

    /// Fortran frees a procedure's own allocatables when it returns.
    pub fn automatic_deallocations(&self, site: &Site) -> Vec<Step> {
        let declared = site.directive.data.iter().filter_map(|clause| clause.reference.variable());
        let is_automatic = |id: &VariableId| {
            let variable = &self.unit.variables[*id];
            variable.allocatable && variable.storage == Storage::Local && !variable.saved
        };
        let mapping = Mapping { finalize: true, ..Mapping::default() };
        declared.filter(is_automatic).map(|id| self.variable(id, Phase::Exit, mapping)).collect()
    }

    pub fn variable(&self, id: VariableId, phase: Phase, mapping: Mapping) -> Step {
        let Variable { host_name, ty, optional, .. } = &self.unit.variables[id];
        let step = Transfer { phase, mapping, name: host_name }.of(Place::whole(host_name, ty));
        if *optional { Step::When(Guard::Given(host_name.clone()), vec![step]) } else { step }
    }

    pub fn preserve(&self, reference: &Reference) -> Result<Vec<Step>, Diagnostic> {
        let action = DataAction::Map(Mapping::default());
        let clause = DataClause { action, reference: reference.clone(), iterators: Vec::new() };
        Ok(self.clause(&clause, Phase::Preserve)?.data)
    }

    fn root(&self, reference: &Reference) -> Option<&'a Variable> {
        reference.base.expr.root().map(|id| &self.unit.variables[id])
    }

    /// Nothing can be asked about any part of an optional argument that is absent.
    pub fn presence(&self, reference: &Reference) -> Option<Guard> {
        self.root(reference).filter(|root| root.optional).map(|root| Guard::Given(root.host_name.clone()))
    }

    fn clause(&self, clause: &DataClause, phase: Phase) -> Result<Calls, Diagnostic> {
        let reference = &clause.reference;
        let transfer = |mapping| Transfer { phase, mapping, name: &reference.text };
        let calls = match clause.action {
            DataAction::Map(Mapping { to: false, from: false, .. }) if phase == Phase::Update => Calls::default(),
            DataAction::Map(_) if self.has_no_storage(reference) => Calls::default(),
            DataAction::Map(mapping) => {
                let from = mapping.from && !self.is_read_only(reference);
                self.mapped(reference, transfer(Mapping { from, ..mapping }))?
            }
            DataAction::Attach => self.attached(reference, transfer(Mapping::default())),
            DataAction::Detach { finalize } => {
                self.attached(reference, transfer(Mapping { finalize, ..Mapping::default() }))
            }
            DataAction::DevicePointer
            | DataAction::UseDevice { .. }
            | DataAction::UseDeviceAddress
            | DataAction::Link => Calls::default(),
        };
        Ok(calls.inside(|steps| Step::when(self.presence(reference), Step::each(&clause.iterators, steps))))
    }

    /// Named constants and closures go to kernels by value.
    fn has_no_storage(&self, reference: &Reference) -> bool {
        let expr = &reference.base.expr;
        let is_constant = self.is_fortran() && expr.root().is_none() && !matches!(expr.kind, ExprKind::Opaque { .. });
        is_constant || matches!(expr.kind, ExprKind::Integer { .. }) || *expr.ty.plain() == Type::Closure
    }

    /// Such data may lie in memory that cannot be written.
    fn is_read_only(&self, reference: &Reference) -> bool {
        let Some(variable) = reference.variable().map(|id| &self.unit.variables[id]) else { return false };
        match variable.ty.plain() {
            Type::Pointer(_) => false,
            _ => variable.ty.is_const() || (variable.intent == Intent::In && !variable.allocatable),
        }
    }

    fn attached(&self, reference: &Reference, transfer: Transfer) -> Calls {
        let designator = Designator::of(&reference.base);
        let holder = designator.holder().map(|holder| holder.place());
        let mut pointer = designator.place();
        if self.is_fortran() && holder.is_none() {
            // A kernel gets a new descriptor of any other Fortran pointer at each launch.
            return Calls::default();
        }
        for subscript in reference.section.iter().filter(|_| !self.is_fortran()) {
            if let Subscript::Index(index) = subscript {
                pointer.object += &format!("[{}]", index.text);
            }
        }
        Calls { data: Vec::new(), pointers: transfer.attach(pointer, holder).into_iter().collect() }
    }

    fn mapped(&self, reference: &Reference, transfer: Transfer) -> Result<Calls, Diagnostic> {
        let designator = Designator::of(&reference.base);
        let place = Place { section: reference.section.clone(), ..designator.place() };
        if !self.is_fortran() {
            return self.c_data(reference, place, transfer);
        }
        let attaches = designator.is_indirect() != Some(false);
        let pointers = if attaches { self.attached(reference, transfer).pointers } else { Vec::new() };
        Ok(Calls { data: vec![transfer.of(place)], pointers })
    }
}
