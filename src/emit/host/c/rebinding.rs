//! Makes names in the body of `host_data` and `target data` stand for device data.

use super::calls::{string, value};
use crate::emit::host::lines::{Kind, Lines};
use crate::emit::host::{Context, Planned};
use crate::plan::host::Rebinding;
use crate::report::Diagnostic;

/// Gives the lines that end the new meanings.
pub fn open(context: Context, directive: &Planned, lines: &mut Lines) -> Result<Lines, Diagnostic> {
    let rebound = &directive.plan.rebound;
    if rebound.is_empty() {
        return Ok(lines.continued());
    }
    let body = directive.site.extent.map(|extent| context.sources.text(extent)).unwrap_or_default();
    let mut meanings = Vec::new();
    lines.open("{");
    for rebinding in rebound {
        let (declaration, meaning) = rebind(context, rebinding, &body)?;
        lines.statement(declaration);
        meanings.push(meaning);
    }
    for (kind, meaning) in &meanings {
        lines.add(*kind, meaning);
    }
    let mut closing = lines.continued();
    for (rebinding, _) in rebound.iter().zip(&meanings).filter(|(_, (kind, _))| *kind == Kind::Directive) {
        closing.add(Kind::Directive, format!("#undef {}", rebinding.reference.base.text));
    }
    closing.close("}");
    Ok(closing)
}

/// The declaration of a variable for the device address, and the line that gives the name its new meaning.
fn rebind(context: Context, rebinding: &Rebinding, body: &str) -> Result<(String, (Kind, String)), Diagnostic> {
    let Rebinding { reference, flags, through_pointer } = rebinding;
    let (name, ty) = (&reference.base.text, &reference.base.expr.ty);
    if reference.variable().is_none() || name.contains(':') || name == "this" {
        let what = format!("the device address of `{name}`, which is not a plain name,");
        return Err(Diagnostic::unsupported(reference.span, what, "copy it to a local pointer and name that"));
    }
    let (address, lookup) = (format!("pl_device_{name}"), format!("{}, {}", value(flags), string(name)));
    if context.unit.language.holds_kernels() {
        let function = if *through_pointer { "pl::device_target" } else { "pl::device_object" };
        let declaration = format!("auto &&{address} = {function}({lookup}, {name});");
        return Ok((declaration, (Kind::Statement, format!("auto &{name} = {address};"))));
    }
    // C has no references. A macro does as well, unless a member has the same name.
    let is_member_too = body.contains(&format!(".{name}")) || body.contains(&format!("->{name}"));
    let (host, meaning) = if ty.is_pointer() && *through_pointer || ty.is_array() && is_member_too {
        let host = if ty.is_array() { format!("&{name}[0]") } else { name.clone() };
        (host, (Kind::Statement, format!("__typeof__({address}) {name} = {address};")))
    } else {
        (format!("&{name}"), (Kind::Directive, format!("#define {name} (*{address})")))
    };
    Ok((format!("__typeof__({host}) {address} = pl_device_address({lookup}, {host});"), meaning))
}
