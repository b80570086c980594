//! OpenACC's data clauses and implicit data rules.

use crate::directive::reader::{Lowered, Reader};
use crate::directive::syntax::Syntax;
use crate::ir::{
    DataAction, DataClause, DataDefault, Form, HostAction, Implicit, ImplicitRule, Mapping, Subscript, Unit,
};

pub fn clauses(syntax: &Syntax, reader: &mut Reader) -> Lowered<Vec<DataClause>> {
    let mut data = Vec::new();
    for clause in &syntax.clauses {
        let Some(mut action) = action(&clause.name, syntax) else { continue };
        let mut list = clause.text();
        if let (DataAction::Map(mapping), Some(choices)) = (&mut action, modifiers(&clause.name)) {
            let modifiers;
            (modifiers, list) = reader.modifiers(list, &clause.name, choices)?;
            mapping.zero = modifiers.contains(&"zero");
            mapping.always = modifiers.contains(&"always");
        }
        data.extend(reader.data(action, list)?);
    }
    let is_c = !reader.is_fortran();
    for clause in data.iter_mut().filter(|clause| is_c && clause.reference.base.expr.ty.is_pointer()) {
        complete_section(clause, reader)?;
    }
    Ok(data)
}

/// Programs name a parameter that is declared as an array for all of that array, and write `present(p)` for the data that
/// the pointer reaches.
fn complete_section(DataClause { action, reference, .. }: &mut DataClause, reader: &mut Reader) -> Lowered<()> {
    let DataAction::Map(mapping) = *action else { return Ok(()) };
    let declared = reader.scope.parameter_length(&reference.base.text);
    let length = match (&mut reference.section[..], declared) {
        ([], _) if mapping == Mapping::PRESENT => "0".to_owned(),
        ([], Some(length)) => length,
        ([Subscript::Range { start, end: end @ None, .. }, ..], Some(length)) => {
            let rest = start.as_ref().map_or(length.clone(), |start| format!("({length}) - ({})", start.text));
            *end = Some(reader.operand(&rest)?);
            return Ok(());
        }
        _ => return Ok(()),
    };
    reference.section.push(Subscript::Range { start: None, end: Some(reader.operand(&length)?), stride: None });
    Ok(())
}

fn modifiers(clause: &str) -> Option<&'static str> {
    match clause {
        "copy" => Some("always"),
        "copyin" => Some("readonly always"),
        "copyout" => Some("zero always"),
        "create" => Some("zero"),
        _ => None,
    }
}

fn action(clause: &str, syntax: &Syntax) -> Option<DataAction> {
    let (finalize, if_present) = (syntax.has("finalize"), syntax.has("if_present"));
    let plain = Mapping { finalize, ..Mapping::default() };
    let update = Mapping { present: !if_present, if_present, ..plain };
    Some(DataAction::Map(match clause {
        "copy" => Mapping::TO_FROM,
        "copyin" => Mapping { to: true, ..plain },
        "copyout" => Mapping { from: true, ..plain },
        "create" | "delete" | "device_resident" => plain,
        "no_create" => Mapping { if_present: true, ..plain },
        "present" => Mapping::PRESENT,
        "device" => Mapping { to: true, ..update },
        "self" | "host" if syntax.includes("update") => Mapping { from: true, ..update },
        "deviceptr" => return Some(DataAction::DevicePointer),
        "attach" => return Some(DataAction::Attach),
        "detach" => return Some(DataAction::Detach { finalize }),
        "use_device" => return Some(DataAction::UseDevice { must_be_present: !if_present }),
        "link" => return Some(DataAction::Link),
        _ => return None,
    }))
}

pub fn default(syntax: &Syntax, reader: &Reader) -> Lowered<Option<DataDefault>> {
    let Some(clause) = syntax.one("default")? else { return Ok(None) };
    let none = reader.keyword(clause.text(), "default", "none present")? == "none";
    Ok(Some(if none { DataDefault::None } else { DataDefault::Present }))
}

pub fn implicit(form: Form, default: Option<DataDefault>) -> Implicit {
    let must_be_present = default == Some(DataDefault::Present);
    let copy = ImplicitRule::Map(Mapping::TO_FROM);
    let rule = |rule| if default == Some(DataDefault::None) { ImplicitRule::Refuse } else { rule };
    let aggregate = rule(if must_be_present { ImplicitRule::Map(Mapping::PRESENT) } else { copy });
    let scalar = rule(if form == Form::Kernels { copy } else { ImplicitRule::Firstprivate });
    Implicit {
        scalar,
        target: scalar,
        pointer: rule(ImplicitRule::Target { must_be_present }),
        aggregate,
        allocatable: aggregate,
        sees_enclosing_clauses: true,
        finds_reductions: true,
    }
}

/// Gives each compute construct with no `default` clause that of the nearest data construct around it.
pub fn inherit_defaults(unit: &mut Unit) {
    for index in 0..unit.sites.len() {
        let site = &unit.sites[index];
        let default = site.directive.default.or_else(|| unit.sites.get(site.parent?)?.directive.default);
        let directive = &mut unit.sites[index].directive;
        directive.default = default;
        if let HostAction::Compute(compute) = &mut directive.action
            && compute.implicit.sees_enclosing_clauses
            && default.is_some()
        {
            compute.implicit = implicit(compute.form, default);
        }
    }
}
