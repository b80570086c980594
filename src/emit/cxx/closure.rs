//! Prints a lambda as a named function object.

use askama::Template;
use itertools::Itertools;

use super::draft::{Draft, indent};
use super::{execution_space, template_head};
use crate::ir::{Capture, CaptureMode, CaptureType, Closure, Place, Source, Wrapper};
use crate::source::Edit;

/// A list that is longer than this gets a line for each item.
const LIST_WIDTH: usize = 100;

#[derive(Template)]
#[template(path = "cxx/closure.cu", escape = "none")]
struct Definition<'a> {
    location: String,
    heads: Vec<String>,
    qualifier: &'a str,
    name: &'a str,
    members: Vec<String>,
    call_head: Option<String>,
    call: String,
    device_copies: Option<String>,
}

#[derive(Template)]
#[template(path = "cxx/wrapper.cu", escape = "none")]
struct WrapperMember<'a> {
    name: &'a str,
    fields: &'a [String],
}

pub fn extend(draft: &mut Draft, Wrapper { name, fields, end }: &Wrapper) {
    draft.insert_lines(*end, &WrapperMember { name, fields }.to_string());
}

/// Replaces the lambda with an object, and gives the edits that define its type. Only a closure that a region may
/// take, `for_regions`, says how its captures get to the device.
pub fn rewrite(draft: &mut Draft, closure: &Closure, for_regions: bool) -> Vec<Edit> {
    let deduced: Vec<String> = closure.captures.iter().filter_map(type_parameter).collect();
    let enclosing = closure.template_parameters.iter().map(|(declaration, _)| declaration.as_str());
    let head = template_head(deduced.iter().map(String::as_str).chain(enclosing));
    let (outer_heads, qualifier) = match &closure.place {
        Place::Outside { heads, qualifier, .. } => (heads.as_slice(), qualifier.as_str()),
        _ => Default::default(),
    };
    let definition = Definition {
        location: draft.sources.location(closure.span),
        heads: outer_heads.iter().chain(&head).cloned().collect(),
        qualifier,
        name: &closure.name,
        members: closure
            .members
            .iter()
            .map(|member| indent(member, "", "  "))
            .chain(closure.captures.iter().map(field))
            .collect(),
        call_head: template_head(closure.call.template_parameters.iter().map(String::as_str)),
        call: call_operator(draft, closure),
        device_copies: for_regions.then(|| braced(closure.captures.iter().map(device_copy).collect())),
    };
    let object = object(draft, closure);
    draft.replace(closure.span, object);
    match &closure.place {
        Place::Namespace(above) => vec![draft.define(above, definition)],
        Place::Class(function) if function.access == "public" => {
            vec![draft.lines_before(function.span, &format!("{definition}\n"))]
        }
        Place::Class(function) => {
            vec![draft.lines_before(function.span, &format!("public:\n{definition}\n\n{}:", function.access))]
        }
        Place::Outside { declaration, definition: above, .. } => {
            let head = head.map(|head| head + " ").unwrap_or_default();
            vec![
                draft.lines_before(*declaration, &format!("public:\n  {head}struct {};", closure.name)),
                draft.lines_before(*above, &format!("{definition}\n")),
            ]
        }
    }
}

fn type_parameter(capture: &Capture) -> Option<String> {
    match &capture.ty {
        CaptureType::Deduced(parameter) => Some(format!("class {parameter}")),
        CaptureType::Spelt(_) => None,
    }
}

fn field_name(capture: &Capture) -> String {
    if matches!(capture.mode, CaptureMode::Array | CaptureMode::Pack) {
        format!("{}_copy", capture.name)
    } else {
        capture.name.clone()
    }
}

fn field(capture: &Capture) -> String {
    let ty = match (&capture.ty, &capture.mode, &capture.source) {
        (CaptureType::Spelt(ty) | CaptureType::Deduced(ty), CaptureMode::Reference { .. }, _) => format!("{} &", ty),
        (CaptureType::Spelt(ty), ..)
        | (CaptureType::Deduced(ty), CaptureMode::Object { .. } | CaptureMode::Pack, _) => format!("{ty} "),
        (CaptureType::Deduced(ty), CaptureMode::Array, _) => format!("pl::ArrayCopy<{ty}> "),
        (CaptureType::Deduced(ty), _, Source::Name(_)) => format!("pl::Copied<{ty}> "),
        (CaptureType::Deduced(ty), _, Source::Initialiser(_)) => format!("std::decay_t<{ty}> "),
    };
    format!("{}{};", ty.replace("* ", "*"), field_name(capture))
}

fn device_copy(capture: &Capture) -> String {
    let name = &capture.name;
    match &capture.mode {
        CaptureMode::Copy => format!("pl::on_device({name}, \"{name}\")"),
        CaptureMode::Array | CaptureMode::Pack => format!("pl::on_device({}, \"{name}\")", field_name(capture)),
        CaptureMode::Reference { written: true } => format!("pl::bound_on_device({name}, \"{name}\", PL_TO_FROM)"),
        CaptureMode::Reference { written: false } => format!("pl::bound_on_device({name}, \"{name}\", PL_TO)"),
        CaptureMode::Object { members } => {
            let members = members.iter().map(|member| format!(", {name}->{member}")).join("");
            format!("pl::object_on_device({name}{members})")
        }
    }
}

fn braced(items: Vec<String>) -> String {
    let fits = items.iter().map(|item| item.len() + 2).sum::<usize>() <= LIST_WIDTH;
    format!("{{{}}}", items.join(if fits { ", " } else { ",\n            " }))
}

fn call_operator(draft: &Draft, closure: &Closure) -> String {
    let call = &closure.call;
    let parameters = call.parameters.map_or("()".to_owned(), |span| draft.text(span, "  "));
    let qualifier = if call.mutable { "" } else { " const" };
    let suffix = call.suffix.map(|span| format!(" {}", draft.text(span, "  "))).unwrap_or_default();
    let arrays = closure.captures.iter().filter(|capture| capture.mode == CaptureMode::Array);
    let bindings = arrays.map(|array| format!("auto &{} = {}.elements;", array.name, field_name(array)));
    let prologue = call.prologue.iter().cloned().chain(bindings).collect_vec();
    let space = execution_space(call.device_only);
    let packs = closure.captures.iter().filter(|capture| capture.mode == CaptureMode::Pack);
    let body = packs.fold(draft.text(call.body, "  "), |body, pack| {
        let (name, field, body) = (&pack.name, field_name(pack), indent(&body, "", "  "));
        format!("{{\n    return std::apply([&](auto &...{name}){suffix} {body}, {field}.values);\n  }}")
    });
    format!("{space}auto operator(){parameters}{qualifier}{suffix} {}", with_prologue(body, &prologue))
}

fn with_prologue(body: String, prologue: &[String]) -> String {
    let Some(statements) = body.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) else { return body };
    if prologue.is_empty() {
        return body;
    }
    let prologue = indent(&format!("\n{}", prologue.join("\n")), "", "    ");
    if statements.contains('\n') {
        format!("{{{prologue}{statements}}}")
    } else {
        format!("{{{prologue}\n    {}\n  }}", statements.trim())
    }
}

/// The expression that stands where the lambda stood.
fn object(draft: &Draft, closure: &Closure) -> String {
    let mut arguments = Vec::new();
    let mut values = Vec::new();
    for capture in &closure.captures {
        let value = match &capture.source {
            Source::Name(name) if capture.mode == CaptureMode::Pack => format!("pl::pack({name}...)"),
            Source::Name(name) => name.clone(),
            Source::Initialiser(span) => draft.text(*span, &draft.sources[span.file].indentation_at(span.start)),
        };
        match (&capture.ty, &capture.mode) {
            (CaptureType::Spelt(_), _) => {}
            (_, CaptureMode::Reference { .. }) => arguments.push(format!("decltype(({value}))")),
            _ => arguments.push(format!("decltype({value})")),
        }
        values.push(value);
    }
    // These come last, where a pack may stand.
    arguments.extend(closure.template_parameters.iter().map(|(_, name)| name.clone()));
    let arguments = if arguments.is_empty() { String::new() } else { format!("<{}>", arguments.join(", ")) };
    format!("{}{arguments}{{{}}}", closure.name, values.join(", "))
}
