//! Moves a local type to namespace scope.

use askama::Template;

use super::draft::{Draft, indent};
use super::template_head;
use crate::ir::HoistedType;
use crate::source::Edit;

#[derive(Template)]
#[template(path = "cxx/holder.cu", escape = "none")]
struct Holder<'a> {
    location: String,
    head: Option<String>,
    holder: &'a str,
    members: Vec<String>,
    definition: String,
}

/// Replaces the definition, and gives the edit that puts it above.
pub fn rewrite(draft: &mut Draft, hoisted: &HoistedType) -> Edit {
    let holder = Holder {
        location: draft.sources.location(hoisted.span),
        head: template_head(hoisted.template_parameters.iter().map(|(declaration, _)| declaration.as_str())),
        holder: &hoisted.holder,
        members: hoisted.members.iter().map(|member| indent(member, "", "  ")).collect(),
        definition: draft.text(hoisted.span, "  "),
    };
    let indentation = draft.sources[hoisted.span.file].indentation_at(hoisted.span.start);
    draft.replace(hoisted.span, indent(&hoisted.stand_in, "", &indentation));
    draft.define(&hoisted.above, holder)
}
