//! Code that runs before the program does, for declarations outside any procedure.

use askama::Template;
use bstr::ByteSlice;
use indexmap::IndexSet;

use super::Context;
use crate::ir::{HostAction, Site, Type, Unit, Variable};
use crate::plan::host::{Global, globals, is_deferred};
use crate::report::Diagnostic;
use crate::source::{Language, Sources};
use crate::spelling::quoted;

const HOOKS: &str = "#include <pragmalift/tasks.h>  // lets the host's taskwait and barriers wait for the device\n";

#[derive(Template)]
#[template(path = "host/startup.c", escape = "none")]
struct Startup<'a> {
    is_c: bool,
    /// Fortran's variables, as the linker knows them.
    symbols: IndexSet<&'a str>,
    calls: Vec<String>,
}

pub fn takes(site: &Site) -> bool {
    match site.directive.action {
        HostAction::Declare => site.function.is_none(),
        HostAction::RequireSharedMemory => true,
        _ => false,
    }
}

/// C++ for a Fortran file, and otherwise the file's own language. Empty where there is nothing to do.
pub fn text(Context { unit, options, sources }: Context, diagnostics: &mut Vec<Diagnostic>) -> String {
    let mut startup = Startup { is_c: unit.language == Language::C, symbols: IndexSet::new(), calls: Vec::new() };
    if let Some(site) = unit.sites.iter().find(|site| matches!(site.directive.action, HostAction::RequireSharedMemory))
    {
        let (file, line) = sources.origin(site.quote.span);
        startup.calls.push(format!("pl_require_shared_memory({}, {line})", quoted(&*file)));
    }
    for Global { variable, key, flag, .. } in globals(unit, options) {
        let name = &variable.host_name;
        let data = match (&variable.symbol, variable.ty.plain()) {
            (Some((symbol, offset)), _) => {
                let Some(bytes) = fortran_bytes(unit, variable) else {
                    let what = format!("a device copy of `{name}`, whose size is not known here,");
                    diagnostics.push(Diagnostic::unsupported(variable.span, what, "pass it as an argument"));
                    continue;
                };
                startup.symbols.insert(symbol);
                if *offset == 0 { format!("{symbol}, {bytes}") } else { format!("{symbol} + {offset}, {bytes}") }
            }
            // Its own procedure, or the file that gives its length, makes the copy.
            _ if unit.language == Language::Fortran => continue,
            (None, Type::Array { length: None, .. }) => continue,
            (None, _) => format!("&{name}, sizeof {name}"),
        };
        startup.calls.push(format!("pl_declare({flag}, {}, {data})", quoted(key)));
    }
    let hooks = if options.models.openmp && defers_work(unit, sources) { HOOKS } else { "" };
    if startup.calls.is_empty() { hooks.to_owned() } else { format!("{startup}\n{hooks}") }
}

fn defers_work(unit: &Unit, sources: &Sources) -> bool {
    let calls = |routine| sources[unit.main].bytes.to_ascii_lowercase().contains_str(routine);
    unit.sites.iter().any(|site| is_deferred(&site.directive.ordering))
        || ["omp_target_memcpy_async", "omp_target_memcpy_rect_async"].into_iter().any(calls)
}

/// The size of a Fortran variable, as a C++ expression.
fn fortran_bytes(unit: &Unit, variable: &Variable) -> Option<String> {
    let (element, count) = match variable.ty.plain() {
        Type::Shaped(shape) if variable.allocatable => {
            return Some(format!("sizeof(pl::Descriptor<char, {}>)", shape.dimensions.len()));
        }
        _ if variable.allocatable => return Some("sizeof(void *)".to_owned()),
        Type::Shaped(shape) => (&shape.element, shape.constant_size()?),
        _ => (&variable.ty, 1),
    };
    let size = match (element.plain(), element) {
        (Type::Integer { bits, .. } | Type::Float { bits }, _) => (bits / 8).to_string(),
        (Type::Complex { bits }, _) => (bits / 4).to_string(),
        (Type::Record(record), _) => format!("sizeof({})", unit.records[*record].name),
        (_, Type::Named { spelling, .. }) => format!("sizeof({spelling})"),
        _ => return None,
    };
    Some(if count == 1 { size } else { format!("{count}ull * {size}") })
}
