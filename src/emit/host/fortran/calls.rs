//! Runtime calls in Fortran.

use itertools::Itertools;

use crate::emit::host::lines::Lines;
use crate::ir::{Counter, Expr, Operand, Shape, Subscript, Type};
use crate::plan::host::{Guard, Place, Step, Value};

pub fn steps(list: &[Step], lines: &mut Lines) {
    for step in list {
        match step {
            Step::Call { function, arguments } => lines.statement(call(function, arguments)),
            Step::Each(Counter { name, start, end, step }, body) => {
                lines.open("block");
                lines.statement(format!("integer(pl_long) :: {name}"));
                lines.open(format!("do {name} = {}", [start, end].into_iter().chain(step).join(", ")));
                steps(body, lines);
                lines.close("end do");
                lines.close("end block");
            }
            Step::When(Guard::Given(name), body) => {
                if let [Step::Call { function, arguments }] = &body[..] {
                    lines.statement(format!("if (present({name})) {}", call(function, arguments)));
                } else {
                    lines.open(format!("if (present({name})) then"));
                    steps(body, lines);
                    lines.close("end if");
                }
            }
            Step::When(guard, _) => unreachable!("{guard:?} asks about a C++ type"),
        }
    }
}

fn call(function: &str, arguments: &[Value]) -> String {
    format!("call {function}({})", arguments.iter().map(value).join(", "))
}

pub fn value(value: &Value) -> String {
    match value {
        Value::Flags(flags) => flags.join(" + "),
        Value::Text(text) => format!("\"{}\"", text.replace('"', "\"\"").replace('\n', " ")),
        Value::Integer(text) | Value::Condition(text) | Value::Target(text) => text.clone(),
        Value::BasedData(place) if !place.section.is_empty() => {
            format!("{}, {}", view(&Place::whole(&place.object, &place.ty)), view(place))
        }
        Value::Data(place) | Value::BasedData(place) => view(place),
        Value::Pointer { pointer, holder } => holder.iter().chain([pointer]).map(view).join(", "),
    }
}

/// The function that describes data of this type. `type(*)` rejects a derived type that has bound procedures.
pub fn viewer(ty: &Type) -> &'static str {
    match ty.element().unwrap_or(ty) {
        element if element.is_c_pointer() && !ty.is_array() => "pl_pointer_view",
        element if element.is_arithmetic() => "pl_view",
        _ => "pl_object_view",
    }
}

fn view(Place { object, ty, section }: &Place) -> String {
    let text = |part: &Option<Operand>| part.as_ref().map(|part| part.text.clone()).unwrap_or_default();
    let subscript = |subscript: &Subscript| match subscript {
        Subscript::Index(index) => index.text.clone(),
        Subscript::Range { start, end, stride: None } => format!("{}:{}", text(start), text(end)),
        Subscript::Range { start, end, stride } => format!("{}:{}:{}", text(start), text(end), text(stride)),
    };
    let subscripts = section.iter().map(subscript).join(", ");
    if section.is_empty() {
        format!("{}({object}{})", viewer(ty), open_end(ty))
    } else {
        let is_element = section.iter().all(|subscript| matches!(subscript, Subscript::Index(_)));
        format!("{}({object}({subscripts}))", viewer(ty.element().filter(|_| is_element).unwrap_or(ty)))
    }
}

/// The argument that marks an array which may be of assumed size.
fn open_end(ty: &Type) -> &'static str {
    if ty.shape().is_some_and(Shape::may_be_assumed_size) { ", assumed_size=.true." } else { "" }
}

/// A description of a whole variable with its own lower bounds.
pub fn bounded_view(name: &str, ty: &Type, allocatable: bool) -> String {
    let mut arguments = name.to_owned();
    if let Type::Shaped(shape) = ty.plain() {
        let starts_at_one = |lower: &Option<Expr>| lower.as_ref().is_some_and(|lower| lower.as_integer() == Some(1));
        if allocatable || !shape.dimensions.iter().all(|dimension| starts_at_one(&dimension.lower)) {
            arguments += &format!(", lbound({name})");
        }
    }
    format!("{}({arguments}{})", viewer(ty), open_end(ty))
}
