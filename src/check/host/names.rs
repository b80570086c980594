//! What the names and integers of host code stand for at one point.

use super::Tracer;
use super::part::{Extent, Grain, Object, Part};
use super::state::{Binding, State};
use crate::analysis::{Affine, Definitions, library_name};
use crate::check::route::{Route, declared_ends, dimensions_of};
use crate::ir::{Callee, Effect, Expr, ExprKind, HostArgument, Reference, Storage, UnaryOp, Variable, VariableId};

/// A value with more nodes than this counts as unknown.
const LARGEST_VALUE: usize = 60;

pub(super) fn member_name(variable: &Variable) -> &str {
    variable.host_name.trim_start_matches("this->")
}

/// What the declaration says, where the expression asks for an array's upper bound.
fn declared_upper(inquiry: &Expr) -> Option<&Expr> {
    let (Some("pl::upper"), [array, dimension]) = (library_name(inquiry), &inquiry.operands()[..]) else { return None };
    array.ty.shape()?.dimensions.get(usize::try_from(dimension.as_integer()? - 1).ok()?)?.upper.as_ref()
}

impl<'a> Tracer<'a> {
    pub(super) fn serial(&mut self) -> usize {
        self.serials += 1;
        self.serials
    }

    pub(super) fn unknown(&mut self) -> Affine {
        Affine::atom(&Expr::literal(format!("unknown_{}", self.serial())))
    }

    pub(super) fn binding(&self, state: &State, variable: VariableId) -> Binding {
        let own = &self.code.variables[variable];
        match &self.receiver {
            Some(object) if own.storage == Storage::Member => Binding::of(object.clone().member(member_name(own))),
            Some(object) if own.is_this() => Binding { is_address: true, ..Binding::of(object.clone()) },
            _ => {
                let variable = self.representative(variable);
                state.bindings.get(&variable).cloned().unwrap_or_else(|| Binding::to(Object::Named(variable)))
            }
        }
    }

    /// The one variable that stands for a global or a member in all procedures.
    pub(super) fn representative(&self, variable: VariableId) -> VariableId {
        let own = &self.code.variables[variable];
        match &own.storage {
            Storage::Global { key } => self.globals[key.as_str()],
            Storage::Member => self.members[member_name(own)],
            _ => variable,
        }
    }

    /// All that the variable stands for.
    pub(super) fn part_named(&mut self, state: &State, variable: VariableId) -> Part {
        self.part_in(self.binding(state, variable), &[], Vec::new())
    }

    /// What the members and subscripts pick from a name.
    pub(super) fn part_in(&mut self, binding: Binding, members: &[&str], extents: Vec<Extent>) -> Part {
        let part = binding.part_at(members, extents);
        self.probe.iter_mut().for_each(|probe| _ = probe.named.insert((part.object, part.members.clone())));
        part
    }

    pub(super) fn value(&mut self, state: &State, expr: &Expr) -> Affine {
        let rebuilt = match &expr.kind {
            ExprKind::Integer { value, .. } => Expr::integer(*value),
            ExprKind::Literal(text) if let Ok(truth) = text.parse::<bool>() => Expr::integer(truth.into()),
            ExprKind::Literal(text) if text == "acc_async_sync" => Expr::integer(-2),
            ExprKind::Variable(id) => return self.variable_value(state, *id),
            ExprKind::Cast(operand) => return self.value(state, operand),
            ExprKind::Unary(UnaryOp::Negate, operand) => return self.value(state, operand).scaled(-1),
            ExprKind::Binary(op, left, right) => {
                Expr::binary(*op, self.value(state, left).to_expr(), self.value(state, right).to_expr())
            }
            ExprKind::Member { .. } if Route::of(expr).subscripts.iter().all(Option::is_none) => expr.clone(),
            _ if let Some(bound) = declared_upper(expr) => return self.value(state, bound),
            ExprKind::Literal(_) | ExprKind::Call { callee: Callee::Library { effect: Effect::Inquiry, .. }, .. } => {
                expr.clone()
            }
            _ => return self.unknown(),
        };
        let mut size = 0;
        rebuilt.walk(&mut |_| size += 1);
        if size > LARGEST_VALUE { self.unknown() } else { Affine::of(&rebuilt, &Definitions::new()) }
    }

    fn variable_value(&mut self, state: &State, variable: VariableId) -> Affine {
        let part = self.part_named(state, variable);
        match (state.values.get(&part.object), part.object) {
            _ if self.receiver.is_some() && self.code.variables[variable].storage == Storage::Member => {
                Affine::atom(&Expr::literal(format!("({:?} {:?})", part.object, part.members)))
            }
            _ if state.is_lost(&part) || part != Part::all_of(part.object) => self.unknown(),
            (Some(value), _) => value.clone(),
            (None, Object::Named(own)) => Affine::variable(own),
            (None, Object::Made(_)) => self.unknown(),
        }
    }

    /// The data has changed, so any integer in it is unknown.
    pub(super) fn blur(&mut self, state: &mut State, part: &Part) {
        if part.extents.is_empty() {
            state.values.insert(part.object, self.unknown());
        }
    }

    /// What a designator in host code covers, over the loops that sweep it.
    pub(super) fn part(&mut self, state: &State, place: &Expr) -> Option<Part> {
        let Route { members, subscripts } = Route::of(place);
        let mut extents: Vec<Extent> = subscripts.into_iter().map(|subscript| self.extent(state, subscript)).collect();
        let variable = &self.code.variables[place.root()?];
        // An argument may be declared shorter than it is.
        let declared =
            (members.is_empty() && variable.storage != Storage::Parameter).then(|| declared_ends(&variable.ty));
        for (extent, ends) in extents.iter_mut().zip(declared.unwrap_or_default()).filter(|(it, _)| !it.is_point()) {
            if let [Some(first), Some(last)] = ends {
                extent.is_whole |= extent.covers(&Extent::between(self.value(state, &first), self.value(state, &last)));
            }
        }
        let part = self.part_in(self.binding(state, place.root()?), &members, extents);
        Some(self.widened(state, part))
    }

    fn extent(&mut self, state: &State, subscript: Option<&Expr>) -> Extent {
        let zero = Expr::integer(0);
        let subscript = subscript.unwrap_or(&zero);
        let [first, last] = match subscript.as_range() {
            Some([first, last]) => [first, last].map(|end| self.value(state, end)),
            Some(_) => return Extent::whole(),
            None => {
                let point = self.value(state, subscript);
                [point.clone(), point]
            }
        };
        let grain = if subscript.as_range().is_some() { Grain::Solid } else { Grain::of(&first, &self.sweeps) };
        let ends = self.sweeps.iter().rev().try_fold([first, last], |[first, last], sweep| {
            Some([sweep.extreme(&first, -1)?, sweep.extreme(&last, 1)?])
        });
        Extent { ends, grain, ..Extent::default() }
    }

    /// The part that a clause's item names.
    pub(super) fn item(&mut self, state: &State, reference: &Reference) -> Option<Part> {
        let base = &reference.base.expr;
        let dimensions = dimensions_of(reference, self.checker.is_fortran());
        let extent = |[first, last]: [Option<Expr>; 2]| match first.zip(last) {
            Some((first, last)) => Extent::between(self.value(state, &first), self.value(state, &last)),
            None => Extent::whole(),
        };
        let mut extents: Vec<Extent> = dimensions.into_iter().map(extent).collect();
        // `a[:0]` asks for whatever is there, and a dimension that no section cuts is whole whatever its bounds.
        let cut = Route::of(base).subscripts.len() + reference.section.len();
        for (at, extent) in extents.iter_mut().enumerate() {
            let is_empty = extent.ends.as_ref().is_some_and(|[first, last]| first.offset(-1) == *last);
            *extent = if is_empty {
                Extent::whole()
            } else {
                Extent { is_whole: extent.is_whole || at >= cut, ..extent.clone() }
            };
        }
        Some(self.part_in(self.binding(state, base.root()?), &Route::of(base).members, extents))
    }

    /// Marks the dimensions in which the part covers all that is mapped from a fixed start.
    pub(super) fn widened(&self, state: &State, mut part: Part) -> Part {
        let holds = state.holds.iter().filter(|hold| hold.part.includes(&part));
        for hold in holds.map(|hold| hold.part.extents.clone()).collect::<Vec<_>>() {
            for (extent, mapped) in part.extents.iter_mut().zip(hold) {
                let is_anchored = mapped.ends.as_ref().is_some_and(|[first, _]| first.as_constant().is_some());
                extent.is_whole |= is_anchored && !mapped.is_point() && extent.covers(&mapped);
            }
        }
        part
    }

    /// What a parameter or a pointer stands for when it is given the argument.
    pub(super) fn bound_to(&mut self, state: &mut State, argument: Option<&HostArgument>, is_array: bool) -> Binding {
        let fresh = Object::Made(self.serial());
        match argument {
            Some(HostArgument::Value(value)) => {
                let value = self.value(state, value);
                state.values.insert(fresh, value);
                state.hidden.insert(fresh);
                Binding::to(fresh)
            }
            Some(given @ (HostArgument::Data(place) | HostArgument::Address(place) | HostArgument::Object(place))) => {
                let outer = place.as_variable().map_or(Binding::to(fresh), |variable| self.binding(state, variable));
                let is_address = matches!(given, HostArgument::Address(_));
                let is_within = match self.checker.is_fortran() {
                    true => place.is_section() || !place.ty.is_array(),
                    false => is_address && matches!(place.kind, ExprKind::Index { .. }),
                };
                Binding {
                    part: self.part(state, place).unwrap_or(Part::all_of(fresh)),
                    is_address: is_address || outer.is_address,
                    is_shifted: self.checker.is_fortran(),
                    is_piece: is_array && is_within || outer.is_piece,
                }
            }
            None => Binding::to(fresh),
        }
    }
}

impl Binding {
    pub(super) fn to(object: Object) -> Self {
        Self::of(Part::all_of(object))
    }

    pub(super) fn of(part: Part) -> Self {
        Self { part, is_address: false, is_shifted: false, is_piece: false }
    }

    pub(super) fn part_at(self, members: &[&str], extents: Vec<Extent>) -> Part {
        let Self { mut part, is_address, is_shifted, is_piece } = self;
        let count = part.extents.len();
        part.members.extend(members.iter().map(|member| member.to_string()));
        if is_piece {
            let is_whole = members.is_empty() && extents.iter().all(|extent| extent.is_whole);
            part.extents.retain(|_| is_whole);
            // One element stands for all that follow it.
            let is_start = part.extents.iter().all(Extent::is_point);
            part.extents.iter_mut().for_each(|extent| extent.is_shifted |= is_start);
            part.extents.resize(count.max(extents.len()), Extent::default());
            return part;
        }
        let extents = extents.into_iter().skip(is_address.into());
        // A component keeps its bounds however its object is passed.
        part.extents.extend(extents.map(|extent| Extent { is_shifted: is_shifted && members.is_empty(), ..extent }));
        part
    }
}
