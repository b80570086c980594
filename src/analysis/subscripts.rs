//! The places that a loop body touches, as affine paths with the loops that surround each.

use std::collections::HashMap;
use std::rc::Rc;

use itertools::Itertools;

use super::access::{Access, Reach, is_place, step_reach};
use super::affine::{Affine, Definitions};
use super::{Facts, Use, Variables, declared_in};
use crate::ir::{BinaryOp, Callee, Construct, Effect, Expr, ExprKind, Layout, Loop, Stmt, StmtKind, Type, VariableId};

#[derive(Clone, Debug)]
pub struct Touch<'a> {
    pub access: Access<'a>,
    /// From the root outwards.
    pub path: Vec<Step>,
    /// The counted loops around it within the body, outermost first.
    pub loops: Rc<Vec<Sweep>>,
    /// Some iteration of those loops may pass it by.
    pub conditional: bool,
    /// The variables that have one definition here.
    pub definitions: Definitions,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Step {
    pub selector: Selector,
    /// It follows a pointer that may lead anywhere; an allocatable component is not one.
    pub follows_pointer: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Selector {
    Member(String),
    /// The fastest dimension first.
    Subscripts(Vec<Affine>),
}

/// An index and the bounds of its values, where they are known.
#[derive(Clone, Debug)]
pub struct Sweep {
    pub index: VariableId,
    pub bounds: Option<(Affine, Affine)>,
    /// It takes every value within its bounds.
    pub dense: bool,
}

impl Sweep {
    /// The form's greatest value over the loop for a `direction` of 1, and its least for -1.
    pub fn extreme(&self, form: &Affine, direction: i64) -> Option<Affine> {
        if !form.mentions(self.index) {
            return Some(form.clone());
        }
        let (low, high) = self.bounds.as_ref()?;
        let rises = form.split(self.index)?.0.sign()? * direction > 0;
        form.substitute(self.index, if rises { high } else { low })
    }

    pub fn of(counted: &Loop, definitions: &Definitions) -> Self {
        let (first, limit) = (Affine::of(&counted.first, definitions), Affine::of(&counted.limit, definitions));
        let is_integer = !matches!(counted.limit.ty.plain(), Type::Float { .. });
        let bounds = match counted.test.filter(|_| is_integer) {
            Some(BinaryOp::Less) => Some((first, limit.offset(-1))),
            Some(BinaryOp::LessEqual) => Some((first, limit)),
            Some(BinaryOp::Greater) => Some((limit.offset(1), first)),
            Some(BinaryOp::GreaterEqual) => Some((limit, first)),
            _ => None,
        };
        Self { index: counted.index, bounds, dense: counted.step.as_integer().is_some_and(|step| step.abs() == 1) }
    }
}

impl Touch<'_> {
    /// The least and greatest values of a subscript over the loops around it.
    pub fn range_of(&self, subscript: &Affine) -> Option<(Affine, Affine)> {
        self.loops.iter().rev().try_fold((subscript.clone(), subscript.clone()), |(least, most), sweep| {
            Some((sweep.extreme(&least, -1)?, sweep.extreme(&most, 1)?))
        })
    }

    /// Whether it only finds the elements of a Fortran array, through a descriptor that no store of a number changes.
    pub fn reads_descriptor(&self) -> bool {
        let shape = self.access.place.and_then(|place| place.ty.shape());
        self.access.usage == Use::Read && shape.is_some_and(|shape| shape.layout == Layout::Descriptor)
    }

    /// Every subscript of the last array on the path, the fastest first.
    pub fn subscripts(&self) -> Vec<&Affine> {
        let steps = self.path.iter().rev().skip_while(|step| matches!(step.selector, Selector::Member(_)));
        let lists =
            steps.map_while(|step| if let Selector::Subscripts(list) = &step.selector { Some(list) } else { None });
        lists.flatten().collect()
    }
}

/// A body's touches, and what changes within it.
pub struct Touches<'a> {
    pub all: Vec<Touch<'a>>,
    /// Variables that the body declares or may change.
    pub varying: Variables,
    /// The places that it may change, by their roots.
    written: HashMap<Option<VariableId>, Places>,
}

impl Touches<'_> {
    /// Whether the form has one value all through the body.
    pub fn is_invariant(&self, form: &Affine) -> bool {
        form.factors().all(|factor| self.is_invariant_expr(factor))
    }

    pub fn is_invariant_expr(&self, expr: &Expr) -> bool {
        match &expr.kind {
            ExprKind::Variable(id) => !self.varying.contains(id),
            ExprKind::Call { callee: Callee::Library { effect: Effect::Inquiry, .. }, arguments } => {
                arguments.iter().all(|argument| {
                    argument.ty.is_array() && argument.as_variable().is_some() || self.is_invariant_expr(argument)
                })
            }
            ExprKind::Call { callee: Callee::Library { effect: Effect::Pure, .. }, arguments } => {
                arguments.iter().all(|argument| self.is_invariant_expr(argument))
            }
            ExprKind::Call { .. }
            | ExprKind::Assign { .. }
            | ExprKind::Builtin(..)
            | ExprKind::Opaque { effect: Effect::Writes, .. } => false,
            ExprKind::Unary(op, _) if op.step().is_some() => false,
            _ if is_place(expr) && self.may_change(expr) => false,
            _ => expr.operands().into_iter().all(|operand| self.is_invariant_expr(operand)),
        }
    }

    fn may_change(&self, place: &Expr) -> bool {
        self.written.get(&place.root()).is_some_and(|places| places.may_overlap(&members_of(place)))
    }
}

struct Walker<'u, 'a> {
    facts: Facts<'u>,
    /// Variables that are changed at one place only.
    set_once: Variables,
    touches: Touches<'a>,
}

#[derive(Clone, Default)]
struct Surroundings {
    loops: Rc<Vec<Sweep>>,
    definitions: Definitions,
    conditional: bool,
    atomic: bool,
}

impl Facts<'_> {
    pub fn touches<'a>(&self, body: &'a [Stmt]) -> Touches<'a> {
        let accesses = self.accesses(body);
        let mut changes: Vec<VariableId> = accesses.iter().filter_map(Access::changed).collect();
        for stmt in body {
            stmt.walk(&mut |inner| {
                if let StmtKind::Declare { variable, initial: Some(_) } = inner.kind {
                    changes.push(variable);
                }
            });
        }
        let counts = changes.into_iter().counts();
        let set_once = counts.iter().filter(|(_, count)| **count == 1).map(|(id, _)| *id).collect();
        // A part of an aggregate may change while the rest stays as it is.
        let wholly_changed = accesses.iter().filter(|access| access.usage.may_change()).filter_map(Access::whole);
        let varying = wholly_changed.chain(declared_in(body)).collect();
        let mut written = HashMap::<_, Places>::new();
        for place in accesses.iter().filter(|access| access.usage.may_change()).filter_map(|access| access.place) {
            written.entry(place.root()).or_default().add(members_of(place));
        }
        let mut walker = Walker { facts: *self, set_once, touches: Touches { all: Vec::new(), varying, written } };
        walker.list(body, Surroundings::default());
        walker.touches
    }
}

impl<'a> Walker<'_, 'a> {
    fn list(&mut self, stmts: &'a [Stmt], mut around: Surroundings) {
        for stmt in stmts {
            if matches!(stmt.kind, StmtKind::Label(_) | StmtKind::Case(_)) {
                around.definitions = Definitions::new();
            }
            self.stmt(stmt, &around);
            if let Some((variable, value)) = definition(stmt).filter(|(variable, _)| self.set_once.contains(variable)) {
                let form = Affine::of(value, &around.definitions);
                let is_index =
                    |factor: &Expr| around.loops.iter().any(|sweep| factor.as_variable() == Some(sweep.index));
                let is_wide = |ty: &Type| matches!(ty.plain(), Type::Integer { bits: 32.., .. });
                if is_wide(&self.facts.unit.variables[variable].ty)
                    && !matches!(value.ty.plain(), Type::Float { .. })
                    && form.factors().all(|factor| is_index(factor) || self.touches.is_invariant_expr(factor))
                {
                    around.definitions.insert_mut(variable, form);
                }
            }
            around.conditional |= super::jumps_out(stmt);
        }
    }

    fn stmt(&mut self, stmt: &'a Stmt, around: &Surroundings) {
        for mut access in self.facts.own_accesses(stmt).into_iter().filter(|access| access.usage != Use::Inquire) {
            access.atomic = around.atomic;
            self.touches.all.push(Touch {
                access,
                path: access.place.map(|place| path_of(place, &around.definitions)).unwrap_or_default(),
                loops: around.loops.clone(),
                conditional: around.conditional || access.conditional,
                definitions: around.definitions.clone(),
            });
        }
        let mut inside = around.clone();
        match &stmt.kind {
            StmtKind::Loop(counted) => {
                Rc::make_mut(&mut inside.loops).push(Sweep::of(counted, &around.definitions));
                inside.conditional |= counted.body.iter().any(super::jumps_out);
            }
            StmtKind::Construct { construct, .. } => {
                inside.atomic |= matches!(**construct, Construct::Atomic(_) | Construct::Critical { .. });
            }
            StmtKind::Block(_) => {}
            _ => inside.conditional = true,
        }
        stmt.parts().1.into_iter().for_each(|body| self.list(body, inside.clone()));
    }
}

/// The variable that a statement sets as a whole, and its value.
pub fn definition(stmt: &Stmt) -> Option<(VariableId, &Expr)> {
    match &stmt.kind {
        StmtKind::Declare { variable, initial: Some(value) } => Some((*variable, value)),
        _ => stmt.variable_assignment(),
    }
}

fn path_of(place: &Expr, definitions: &Definitions) -> Vec<Step> {
    let operands = place.operands();
    let Some((base, subscripts)) = operands.split_first().filter(|_| is_place(place)) else { return Vec::new() };
    let mut path = path_of(base, definitions);
    let follows_pointer = match &place.kind {
        ExprKind::Element { array, .. } => array.as_variable().is_none() && matches!(array.ty, Type::Named { .. }),
        _ => step_reach(place) != Reach::Own,
    };
    let forms = || subscripts.iter().map(|subscript| Affine::of(subscript, definitions)).collect();
    match &place.kind {
        ExprKind::Member { name, arrow, .. } => {
            path.extend(
                arrow.then(|| Step { selector: Selector::Subscripts(vec![Affine::constant(0)]), follows_pointer }),
            );
            path.push(Step { selector: Selector::Member(name.clone()), follows_pointer: false });
        }
        ExprKind::Unary(..) => {
            path.push(Step { selector: Selector::Subscripts(vec![Affine::constant(0)]), follows_pointer })
        }
        _ => path.push(Step { selector: Selector::Subscripts(forms()), follows_pointer }),
    }
    path
}

/// Each step of a place: a member's name, or `None` for subscripts.
fn members_of(place: &Expr) -> Vec<Option<String>> {
    let name = |step: Step| if let Selector::Member(name) = step.selector { Some(name) } else { None };
    path_of(place, &Definitions::new()).into_iter().map(name).collect()
}

/// Places within one variable, as a tree of their steps.
#[derive(Default)]
struct Places {
    is_end: bool,
    further: HashMap<Option<String>, Self>,
}

impl Places {
    fn add(&mut self, steps: Vec<Option<String>>) {
        steps.into_iter().fold(self, |places, step| places.further.entry(step).or_default()).is_end = true;
    }

    /// Whether one of them does not part from the steps at a member.
    fn may_overlap(&self, steps: &[Option<String>]) -> bool {
        let Some((first, rest)) = steps.split_first() else { return true };
        let ways = [&None, first].into_iter().dedup();
        self.is_end || ways.filter_map(|step| self.further.get(step)).any(|places| places.may_overlap(rest))
    }
}
