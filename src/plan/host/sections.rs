//! Sections in C and C++, whose subscripts may pass through pointers.

use super::data::{Calls, DataPlanner, Phase, Transfer};
use super::step::{Guard, Place, Step, Value, grouped};
use crate::ir::{
    Counter, DataClause, Expr, ExprKind, Lifetime, Mapping, Operand, Reference, Storage, Subscript, Type, UnaryOp,
};
use crate::report::{Diagnostic, Rule};

impl DataPlanner<'_> {
    pub fn c_data(&self, reference: &Reference, mut place: Place, transfer: Transfer) -> Result<Calls, Diagnostic> {
        if matches!(reference.base.expr.kind, ExprKind::Conditional { .. }) {
            place.object = format!("({})", place.object);
        }
        if place.section.is_empty() {
            return Ok(Calls { data: self.whole(reference, place, transfer), pointers: Vec::new() });
        }
        if reference.text == reference.base.text && transfer.mapping == Mapping::PRESENT {
            // The pointer was written with no section, so any data that it reaches will do.
            let (name, target) = (Value::Text(place.object.clone()), Value::Target(place.object.clone()));
            let data = vec![Step::call("pl_device_address", [Value::mapping(Mapping::PRESENT), name, target])];
            return Ok(Calls { data, ..block(place, self.may_have_device_copy(reference), transfer) });
        }
        if place.object.starts_with('*') {
            place.object = format!("({})", place.object);
        }
        self.section(place, self.may_have_device_copy(reference), 0, transfer)
    }

    fn whole(&self, reference: &Reference, place: Place, transfer: Transfer) -> Vec<Step> {
        let is_deletion = transfer.phase == Phase::Exit && !transfer.mapping.from && !transfer.mapping.counts_once;
        match place.ty.plain() {
            _ if place.object == "this" => vec![transfer.of(Place::whole("*this", &Type::Class))],
            // Programs write `delete(p)` for the data that they entered as `p[0:n]`.
            Type::Pointer(target) if is_deletion && !self.is_entered_whole(reference) && **target != Type::Void => {
                vec![transfer.of(Place::whole(format!("*{}", place.object), target))]
            }
            Type::Unknown if self.unit.language.holds_kernels() && reference.variable().is_some() => {
                Step::when(Some(Guard::NotClosure(place.object.clone())), vec![transfer.of(place)])
            }
            _ => vec![transfer.of(place)],
        }
    }

    /// Whether the pointer at the base of a section can itself be on the device, to be attached.
    fn may_have_device_copy(&self, reference: &Reference) -> bool {
        let Some(id) = reference.variable() else { return is_object(&reference.base.expr) };
        let variable = &self.unit.variables[id];
        variable.declared_on_device
            || variable.linked
            || variable.storage == Storage::Member
            || (variable.host_name != "this" && self.is_entered_whole(reference))
    }

    /// Whether any directive puts the pointer itself on the device.
    fn is_entered_whole(&self, pointer: &Reference) -> bool {
        let pointer = &*pointer.base.expr;
        self.unit.mappings_from(pointer.root()).iter().any(|(DataClause { reference, .. }, lifetime)| {
            *lifetime != Lifetime::Ending && reference.section.is_empty() && *reference.base.expr == *pointer
        })
    }

    /// `depth` counts the loops around it.
    fn section(&self, place: Place, attaches: bool, depth: usize, transfer: Transfer) -> Result<Calls, Diagnostic> {
        let is_open = matches!(place.section.first(), Some(Subscript::Range { end: None, .. }));
        if is_open && matches!(place.ty.plain(), Type::Pointer(_) | Type::Array { length: None, .. }) {
            let message = format!("the length of `{}` is not known", transfer.name);
            return Err(
                Diagnostic::error(Rule::DataClause, self.span, message).with_help("give a length after the colon")
            );
        }
        let mut row = place.ty.element();
        for split in 1..place.section.len() {
            match row.map_or(&Type::Unknown, Type::plain) {
                Type::Array { element, .. } => row = Some(element),
                Type::Pointer(_) => return self.rows(&place, split, row, (attaches, depth), transfer),
                _ => {
                    let rows = self.rows(&place, split, None, (attaches, depth), transfer)?;
                    let row = vec![format!("{}{}", place.object, "[0]".repeat(split))];
                    let mut calls = rows.inside(|steps| Step::when(Some(Guard::Pointers(row.clone())), steps));
                    let block = block(place, attaches, transfer);
                    calls.extend(block.inside(|steps| Step::when(Some(Guard::NotPointers(row.clone())), steps)));
                    return Ok(calls);
                }
            }
        }
        Ok(block(place, attaches, transfer))
    }

    /// The first `split` subscripts choose pointers, and the rest a section of what each points to.
    fn rows(
        &self,
        place: &Place,
        split: usize,
        row_type: Option<&Type>,
        (attaches, depth): (bool, usize),
        transfer: Transfer,
    ) -> Result<Calls, Diagnostic> {
        let (outer, inner) = place.section.split_at(split);
        let mut row = Place::whole(&place.object, row_type.unwrap_or(&Type::Unknown));
        let mut counters = Vec::new();
        for subscript in outer {
            let index = match subscript {
                Subscript::Index(index) => index.text.clone(),
                range => {
                    let counter = counter(range, &row.object, depth + counters.len());
                    counters.push(counter.clone());
                    counter.name
                }
            };
            row.object += &format!("[{index}]");
        }
        let mut calls = Calls::default();
        if !counters.is_empty() && !matches!(transfer.phase, Phase::Update | Phase::Preserve) {
            // The device's pointers must never replace the host's.
            let mapping = Mapping { from: false, always: false, ..transfer.mapping };
            calls =
                block(Place { section: outer.to_vec(), ..place.clone() }, attaches, Transfer { mapping, ..transfer });
        }
        let rows = self.section(Place { section: inner.to_vec(), ..row }, true, depth + counters.len(), transfer)?;
        calls.extend(rows.inside(|steps| Step::each(&counters, steps)));
        Ok(calls)
    }
}

/// Whether the expression has an address, unlike `v.data()` or `p + 1`.
fn is_object(expr: &Expr) -> bool {
    expr.ty.is_reference()
        || matches!(
            expr.kind,
            ExprKind::Member { .. } | ExprKind::Index { .. } | ExprKind::Unary(UnaryOp::Dereference, _)
        )
}

/// A section of one array, and the attachment of the pointer to it.
fn block(place: Place, attaches: bool, transfer: Transfer) -> Calls {
    let guard = (!place.ty.is_pointer()).then(|| Guard::Pointers(vec![place.object.clone()]));
    let attaches = attaches && !place.ty.is_array();
    let attachment = transfer.attach(Place::whole(&place.object, &place.ty), None).filter(|_| attaches);
    Calls { pointers: Step::when(guard, attachment.into_iter().collect()), data: vec![transfer.of(place)] }
}

fn counter(range: &Subscript, array: &str, depth: usize) -> Counter {
    let text = |part: &Option<Operand>| part.as_ref().map(|part| part.text.clone());
    let (start, length, step) = match range {
        Subscript::Range { start, end, stride } => (text(start).filter(|start| start != "0"), text(end), text(stride)),
        Subscript::Index(index) => (Some(index.text.clone()), Some("1".to_owned()), None),
    };
    let end = match (length, &start, &step) {
        (None, ..) => format!("sizeof {array} / sizeof {array}[0]"),
        (Some(length), None, None) => length,
        (Some(length), Some(start), None) => format!("{} + {}", grouped(start), grouped(&length)),
        (Some(length), start, Some(step)) => format!("({}) + ({length}) * ({step})", start.as_deref().unwrap_or("0")),
    };
    let name = if depth == 0 { "pl_row".to_owned() } else { format!("pl_row_{}", depth + 1) };
    Counter { name, start: start.unwrap_or("0".to_owned()), end, step }
}
