//! Makes names in the body of `host_data` and `target data` stand for device data, as pointers in a `block`.

use itertools::Itertools;

use super::calls::{bounded_view, value};
use crate::emit::host::lines::Lines;
use crate::emit::host::renaming::local_name;
use crate::ir::{Type, Unit};
use crate::plan::host::{Rebinding, Value};
use crate::report::Diagnostic;

/// The lines that one variable adds to each part of the two blocks.
struct Parts {
    view: String,
    lookups: Vec<String>,
    declaration: String,
    associations: Vec<String>,
}

/// Gives the lines that end the new meanings.
pub fn open(unit: &Unit, rebound: &[Rebinding], lines: &mut Lines) -> Result<Lines, Diagnostic> {
    if rebound.is_empty() {
        return Ok(lines.continued());
    }
    let all: Vec<Parts> = rebound.iter().map(|rebinding| parts(unit, rebinding)).try_collect()?;
    lines.open("block");
    lines.statement(format!("type(pl_array) :: {}", all.iter().map(|parts| &parts.view).join(", ")));
    all.iter().flat_map(|parts| &parts.lookups).for_each(|lookup| lines.statement(lookup));
    lines.open("block");
    lines.statement("use, intrinsic :: iso_c_binding, only: c_f_pointer");
    all.iter().for_each(|parts| lines.statement(&parts.declaration));
    all.iter().flat_map(|parts| &parts.associations).for_each(|association| lines.statement(association));
    let mut closing = lines.continued();
    closing.close("end block");
    closing.close("end block");
    Ok(closing)
}

fn parts(unit: &Unit, Rebinding { reference, flags, through_pointer }: &Rebinding) -> Result<Parts, Diagnostic> {
    let (name, host, ty) = (local_name(reference), &reference.base.text, &reference.base.expr.ty);
    let rank = if let Type::Shaped(shape) = ty.plain() { shape.dimensions.len() } else { 0 };
    let element = ty.element().unwrap_or(ty);
    let Some(spelling) = spelling(unit, element) else {
        let help = "use an array of a numeric, logical or derived type";
        return Err(Diagnostic::unsupported(reference.span, format!("the device address of `{host}`"), help));
    };
    let root = reference.base.expr.root().map(|id| &unit.variables[id]);
    let may_move = reference.variable().is_none() || root.is_some_and(|root| root.allocatable);
    let view = format!("pl_{name}_view");
    let lookup = format!("{}, {}", value(flags), value(&Value::Text(host.clone())));
    let is_c_pointer = rank == 0 && element.is_c_pointer() && *through_pointer;
    let found = match is_c_pointer {
        true => format!("{view}%first = pl_device_address({lookup}, {host})"),
        false => format!("{view} = pl_device_view({lookup}, {})", bounded_view(host, ty, may_move)),
    };
    let lookups = match root.filter(|root| root.optional) {
        Some(root) => vec![format!("{view} = pl_view()"), format!("if (present({})) {found}", root.host_name)],
        None => vec![found],
    };
    let (declaration, associations) = if is_c_pointer {
        (format!("{spelling} :: {name}"), vec![format!("{name} = {view}%first")])
    } else if rank == 0 {
        (format!("{spelling}, pointer :: {name}"), vec![format!("call c_f_pointer({view}%first, {name})")])
    } else {
        let lower_bounds = (1..=rank).map(|dimension| format!("{view}%dimensions({dimension})%lower:")).join(", ");
        let shape = format!("call c_f_pointer({view}%first, {name}, {view}%dimensions(:{rank})%extent)");
        let declaration = format!("{spelling}, pointer, contiguous :: {name}({})", vec![":"; rank].join(", "));
        (declaration, vec![shape, format!("{name}({lower_bounds}) => {name}")])
    };
    Ok(Parts { view, lookups, declaration, associations })
}

fn spelling(unit: &Unit, ty: &Type) -> Option<String> {
    let ty = if let Type::Const(inner) = ty { inner } else { ty };
    let is_logical = matches!(ty, Type::Named { spelling, .. } if spelling.to_lowercase().contains("logical"));
    Some(match ty.plain() {
        _ if ty.is_c_pointer() => "type(pl_pointer)".to_owned(),
        Type::Integer { bits, .. } if is_logical => format!("logical({})", bits / 8),
        Type::Integer { bits, .. } => format!("integer({})", bits / 8),
        Type::Float { bits } => format!("real({})", bits / 8),
        Type::Complex { bits } => format!("complex({})", bits / 8),
        Type::Record(record) => format!("type({})", unit.records[*record].name),
        _ => return None,
    })
}
