//! The objects around members that clauses name.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::components::map_implicitly;
use super::data::{Calls, DataPlanner, Phase, Transfer};
use super::step::{Guard, Place, Step, Value};
use crate::analysis::FOUND;
use crate::ir::{
    DataAction, DataClause, Expr, ExprKind, Layout, Lifetime, Mapping, Operand, Site, Storage, Type, VariableId,
    any_expr,
};

/// Host text with its meaning, from which members can be taken off one at a time.
#[derive(Clone, Copy)]
pub struct Designator<'a> {
    text: &'a str,
    expr: &'a Expr,
    /// It stands for what `expr` points to.
    dereferenced: bool,
}

impl<'a> Designator<'a> {
    pub fn of(operand: &'a Operand) -> Self {
        Self { text: &operand.text, expr: &operand.expr, dereferenced: false }
    }

    pub fn place(self) -> Place {
        match self.dereferenced {
            true => Place::whole(format!("*{}", self.text), self.expr.ty.element().unwrap_or(&Type::Unknown)),
            false => Place::whole(self.text, &self.expr.ty),
        }
    }

    /// The object that it is a member of.
    pub fn holder(self) -> Option<Self> {
        let before =
            self.text.trim_end_matches(|character: char| character.is_alphanumeric() || character == '_').trim_end();
        let text = ["->", ".", "%"].iter().find_map(|selector| before.strip_suffix(selector))?.trim_end();
        let mut member = self.expr;
        // A Fortran scalar pointer is read as its target.
        while let ExprKind::Unary(_, inner) = &member.kind {
            member = inner;
        }
        let ExprKind::Member { object, .. } = &member.kind else { return None };
        (!self.dereferenced).then_some(Self { text, expr: object, dereferenced: before.ends_with("->") })
    }

    /// Whether its data lies outside the object that holds it; `None` where only the C++ compiler knows.
    pub fn is_indirect(self) -> Option<bool> {
        match self.expr.ty.plain() {
            _ if matches!(self.expr.kind, ExprKind::Unary(..)) => Some(true),
            Type::Pointer(_) => Some(true),
            Type::Shaped(shape) => Some(shape.layout == Layout::Descriptor),
            Type::Unknown => None,
            _ => Some(false),
        }
    }

    fn is_variable(self) -> bool {
        !self.dereferenced && self.expr.as_variable().is_some()
    }

    pub fn depth(self) -> usize {
        self.text.matches(['.', '>', '%']).count()
    }

    /// The largest object that holds it with no pointer or subscript between.
    fn container(self) -> Option<Self> {
        let inside = |holder: &Self| holder.holder().filter(|_| holder.is_indirect() != Some(true));
        std::iter::successors(self.holder(), inside).last()
    }

    /// For an element, the whole array if that has a known size, since the implicit rule maps all of it.
    fn widened(self) -> Self {
        let is_sized = |array: &Self| match array.expr.ty.plain() {
            Type::Array { length, .. } => length.is_some(),
            Type::Shaped(shape) => !shape.may_be_assumed_size(),
            _ => false,
        };
        self.array().filter(is_sized).map_or(self, Self::widened)
    }

    /// The array or pointer of which it is an element.
    fn array(self) -> Option<Self> {
        let (ExprKind::Index { base: array, .. } | ExprKind::Element { array, .. }) = &self.expr.kind else {
            return None;
        };
        let mut depth = 0;
        let opening = self.text.rfind(|mark| {
            depth += i32::from(matches!(mark, ')' | ']')) - i32::from(matches!(mark, '(' | '['));
            depth == 0
        });
        let at = opening.filter(|&at| at > 0 && !self.dereferenced && self.text.ends_with([')', ']']))?;
        Some(Self { text: self.text[..at].trim_end(), expr: array, ..self })
    }

    /// The implicit rule for it. A kernel finds an element behind a pointer from that pointer.
    fn map_implicitly(self, mapping: Mapping) -> Step {
        let Some(pointer) = self.pointer() else { return map_implicitly(mapping, self.place()) };
        let mapping = Mapping { from: mapping.from && !self.expr.ty.is_const(), ..mapping };
        map_from(pointer, mapping, self.text, self.place())
    }

    /// The pointer behind which it is an element.
    fn pointer(self) -> Option<Value> {
        self.array().filter(|array| array.expr.ty.is_pointer()).map(|pointer| Value::Target(pointer.text.to_owned()))
    }

    /// Whether the clause names this object, or the array that it is an element of.
    fn is_named_by(self, clause: &DataClause) -> bool {
        let named = &*clause.reference.base.expr;
        let array = self.array().map(|array| array.expr);
        matches!(clause.action, DataAction::Map(_)) && (named == self.expr || array == Some(named))
    }
}

/// The member that a clause names, if its data lies inside its object.
pub fn inline_member(base: &Operand) -> Option<&Expr> {
    let member = Designator::of(base);
    (member.holder().is_some() && member.is_indirect() == Some(false)).then_some(member.expr)
}

/// The clause's mapping, where it can put a member on the device.
fn creating(clause: &DataClause) -> Option<Mapping> {
    match clause.action {
        DataAction::Map(mapping) if !mapping.if_present && clause.iterators.is_empty() => Some(mapping),
        _ => None,
    }
}

/// The members that clauses name must keep their places in their objects.
pub fn shared_objects(planner: &DataPlanner, clauses: &[&DataClause], phase: Phase) -> Vec<Step> {
    let mut steps = IndexMap::new();
    for &clause in clauses.iter().filter(|_| matches!(phase, Phase::Map | Phase::Enter)) {
        let (reference, member) = (&clause.reference, Designator::of(&clause.reference.base));
        if creating(clause).is_none_or(|mapping| mapping.present) {
            continue;
        }
        let root = reference.base.expr.root().map(|id| &planner.unit.variables[id]);
        let is_own = root.is_some_and(|root| root.storage == Storage::Member && !root.ty.is_reference());
        let container = member.container();
        let object = match container {
            Some(container) if clauses.iter().any(|other| container.is_named_by(other)) => continue,
            _ if is_own && container.is_none_or(Designator::is_variable) => Place::whole("*this", &Type::Class),
            Some(container) => container.widened().place(),
            None => continue,
        };
        let is_whole = reference.section.is_empty() && !planner.is_fortran();
        let guard = match if is_whole { Some(false) } else { member.is_indirect() } {
            Some(false) => planner.presence(reference),
            None if !planner.is_fortran() => Some(Guard::NotPointers(vec![member.text.to_owned()])),
            _ => continue,
        };
        let key = (object.object.clone(), member.is_indirect().is_none().then_some(member.text));
        let arguments = match container.and_then(|container| container.widened().pointer()) {
            Some(pointer) => vec![pointer, Value::Data(object)],
            None => vec![Value::BasedData(object)],
        };
        steps.entry(key).or_insert_with(|| Step::when(guard, vec![Step::call("pl_keep_together", arguments)]));
    }
    steps.into_values().flatten().collect()
}

/// A kernel finds a member of `blocks[k]` from `blocks`, though only that member may be present.
pub fn way_from_pointer(DataClause { action, reference, iterators }: &DataClause) -> Option<Step> {
    let is_plain = matches!(action, DataAction::Map(_)) && iterators.is_empty() && reference.section.len() <= 1;
    let container =
        inline_member(&reference.base).filter(|_| is_plain).and(Designator::of(&reference.base).container())?;
    let place = Place { section: reference.section.clone(), ..Designator::of(&reference.base).place() };
    Some(map_from(container.widened().pointer()?, FOUND, &reference.text, place))
}

fn map_from(pointer: Value, mapping: Mapping, name: &str, place: Place) -> Step {
    let flags = Value::Flags([Value::flags_of(mapping), vec!["PL_TO_OBJECT"]].concat());
    Step::call("pl_map", [flags, Value::Text(name.to_owned()), pointer, Value::Data(place)])
}

/// A region reaches a member's data through the object that holds the pointer. Where no clause maps that object, the
/// implicit rule does, early enough for the pointer to be attached.
pub fn implicit_holders(planner: &DataPlanner, site: &Site, mapping: Mapping, used: &IndexSet<VariableId>) -> Calls {
    let own = &site.directive.data;
    let form = |clause: &DataClause| {
        (clause.reference.base.text.clone(), clause.reference.section.is_empty(), creating(clause).is_some())
    };
    let own_forms: HashSet<_> = own.iter().map(form).collect();
    let is_new = |other: &&DataClause| !own_forms.contains(&form(other));
    let others = used.iter().flat_map(|&id| planner.unit.mappings_from(Some(id))).map(|(clause, _)| clause);
    let is_member = |clause: &&DataClause| clause.reference.variable().is_none() && creating(clause).is_some();
    let clauses = own.iter().filter(is_member).map(|clause| (clause, true));
    let clauses = clauses.chain(others.filter(is_member).filter(is_new).map(|clause| (clause, false)));
    let is_in_body = |member: &Expr| any_expr(&site.body, |expr| expr == member);
    let (mut calls, mut seen) = (Calls::default(), IndexSet::new());
    for (clause, is_own) in clauses {
        let mut pointer = Designator::of(&clause.reference.base);
        let is_section = planner.is_fortran() || !clause.reference.section.is_empty();
        // Where another directive passed through a subscript or a second pointer, that may not be valid here.
        let means_the_same =
            || is_own || (!pointer.text.contains(['[', '(']) && (pointer.depth() == 1 || is_in_body(pointer.expr)));
        if !(is_section && pointer.expr.root().is_some_and(|root| used.contains(&root)) && means_the_same()) {
            continue;
        }
        let mut found = Calls::default();
        let mut is_attached = is_own;
        while let Some(container) = pointer.container().filter(|_| pointer.is_indirect() != Some(false)) {
            // Another region's clauses end with it, and leave nothing attached.
            let known = planner.unit.mappings_from(container.expr.root()).iter();
            let lasting = known.filter(|(_, lifetime)| !is_own && *lifetime != Lifetime::OneRegion).map(|it| &it.0);
            if own.iter().chain(lasting).any(|clause| container.is_named_by(clause)) {
                break;
            }
            let container = container.widened();
            let (object, transfer) = (container.place(), Transfer { phase: Phase::Map, mapping, name: "" });
            if seen.insert(object.object) {
                found.data.insert(0, container.map_implicitly(mapping));
            }
            if !is_attached && seen.insert(format!("&{}", pointer.text)) {
                let is_unknown = pointer.is_indirect().is_none() && !planner.is_fortran();
                let attachment = transfer.attach(pointer.place(), pointer.holder().map(Designator::place));
                let guard = is_unknown.then(|| Guard::Pointers(vec![pointer.text.to_owned()]));
                found.pointers.extend(Step::when(guard, attachment.into_iter().collect()));
            }
            (pointer, is_attached) = (Designator { dereferenced: false, ..container }, false);
        }
        calls.extend(found.inside(|steps| Step::when(planner.presence(&clause.reference), steps)));
    }
    calls
}
