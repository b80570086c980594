//! Kernels, launchers and edits to host source.

pub mod cxx;
mod function;
pub mod host;
mod link_names;
mod macros;

use askama::Template;
use indexmap::IndexSet;
use itertools::Itertools;

pub use function::sentence;
use link_names::LinkNames;

use crate::analysis::{callees_in, reached_from};
use crate::ir::{Declaration, Home, Namer, Printer, RoutineId, Site, Stmt, StmtKind, Unit};
use crate::plan::Plan;
use crate::report::Diagnostic;
use crate::source::{Edit, Language, Options, Sources, Span};

pub struct Output {
    pub edits: Vec<Edit>,
    /// The `.kernels.cu` of a C or Fortran file.
    pub kernels: Option<String>,
}

#[derive(Template)]
#[template(path = "kernels.cu", escape = "none")]
struct KernelsFile {
    source: String,
    /// Keeps a Fortran program's names apart from the C library's.
    namespace: Option<String>,
    sections: Vec<String>,
}

#[derive(Template)]
#[template(path = "device_state.cu", escape = "none")]
struct DeviceState<'a> {
    plan: &'a Plan,
}

#[derive(Template)]
#[template(path = "record.cu", escape = "none")]
struct Struct<'a> {
    name: &'a str,
    fields: Vec<String>,
}

#[derive(Template)]
#[template(path = "device_body.cu", escape = "none")]
struct DeviceBody {
    body: String,
}

/// Taking a [`Plan`] means that its barriers have been checked.
pub fn emit(
    unit: &Unit,
    plan: &Plan,
    options: &Options,
    sources: &Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Output {
    let printer = Printer::new(unit, sources).indenting_as_user().marking_lines(options.marks_lines);
    let calls: Vec<_> = plan.regions.iter().map(|region| region.as_ref().map(|region| region.call.clone())).collect();
    let host::HostEdits { mut edits, kernels_text } = host::edits(unit, &calls, options, sources, diagnostics);
    if unit.language.holds_kernels() {
        edits.extend(edits_in_place(printer, plan, diagnostics));
        return Output { edits: cxx::edits(unit, sources, edits, options.marks_lines), kernels: None };
    }
    edits.extend(unit.adaptations.respellings.iter().map(|(span, text)| Edit::new(*span, text)));
    Output { edits, kernels: kernels_file(printer, plan, kernels_text) }
}

fn regions<'a>(printer: Printer<'a>, plan: &'a Plan) -> impl Iterator<Item = (&'a Site, String)> {
    let planned = printer.unit.sites.iter().zip(&plan.regions);
    planned.filter_map(move |(site, region)| Some((site, function::region(printer, site, region.as_ref()?))))
}

/// In C++, kernels stand above the function that launches them, and a routine's device code opens its body.
fn edits_in_place(printer: Printer, plan: &Plan, diagnostics: &mut Vec<Diagnostic>) -> Vec<Edit> {
    let state = DeviceState { plan }.to_string();
    let mut edits =
        Vec::from_iter((!state.is_empty()).then(|| Edit::new(host::top(printer.sources, printer.unit.main), state)));
    edits.extend(
        regions(printer, plan)
            .filter_map(|(site, text)| Some(Edit::new(site.function.as_ref()?.above, format!("{text}\n\n")))),
    );
    for (id, body) in &plan.routines {
        let routine = &printer.unit.routines[*id];
        let Home::InPlace { body_start: Some(start) } = routine.home else {
            let what = format!(
                "a directive, a global or a device query in `{}`, whose body comes from a macro,",
                routine.name
            );
            diagnostics.push(Diagnostic::unsupported(routine.span, what, "write the function out"));
            continue;
        };
        let returns =
            matches!(body.iter().rfind(|stmt| !stmt.is_comment()).map(|stmt| &stmt.kind), Some(StmtKind::Return(_)));
        let has_result = body.iter().any(|stmt| stmt.any(&|inner| matches!(inner.kind, StmtKind::Return(Some(_)))));
        let end = (!returns && !has_result).then(|| Stmt::new(StmtKind::Return(None)));
        let body = printer.at(routine.span).statements(&body.iter().cloned().chain(end).collect_vec(), 2);
        edits.push(Edit::new(start, format!("{}\n", DeviceBody { body })));
        let closing_brace = routine.span.end.saturating_sub(1);
        edits.push(Edit::new(Span::new(routine.span.file, closing_brace..closing_brace), "\n#endif\n"));
    }
    edits
}

fn kernels_file(printer: Printer, plan: &Plan, startup: String) -> Option<String> {
    let unit = printer.unit;
    let called = called_by_kernels(plan);
    let routines = plan
        .routines
        .iter()
        .map(|(id, body)| function::routine(printer, &unit.routines[*id], body, called.contains(id)));
    let code: Vec<String> = routines
        .chain(regions(printer, plan).map(|(_, text)| text))
        .chain([startup])
        .filter(|text| !text.is_empty())
        .collect();
    if code.is_empty() {
        return None;
    }
    let declarations = unit.declarations.iter().map(|declaration| declaration_text(printer, declaration));
    let early = called_early(plan);
    let prototypes = unit
        .routines
        .iter()
        .filter(|(id, _)| early.contains(id) || !plan.routines.contains_key(id))
        .map(|(id, routine)| function::routine_signature(printer, routine, called.contains(&id)) + ";");
    let prototypes = prototypes.collect_vec();
    let declarations = macros::without_unused(declarations.collect(), &[&prototypes[..], &code].concat());
    let heads = [
        LinkNames::of(unit).to_string(),
        declarations.join("\n"),
        DeviceState { plan }.to_string(),
        prototypes.join("\n"),
    ];
    let main = &printer.sources[unit.main];
    let stem =
        main.path.file_stem().unwrap_or_default().to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    let file = KernelsFile {
        source: main.name().replace(['\\', '\n', '\r'], "_"),
        namespace: (unit.language == Language::Fortran).then(|| Namer::legal(&format!("fortran_{stem}"))),
        sections: heads
            .into_iter()
            .chain(code)
            .map(|text| text.trim_end().to_owned())
            .filter(|text| !text.is_empty())
            .collect(),
    };
    Some(format!("{}\n", file.to_string().trim_end()))
}

fn declaration_text(printer: Printer, declaration: &Declaration) -> String {
    match declaration {
        Declaration::Text(text) => text.trim_end().to_owned(),
        Declaration::Record(id) => {
            let record = &printer.unit.records[*id];
            Struct {
                name: &record.name,
                fields: record.fields.iter().map(|(name, ty)| printer.declaration(ty, name)).collect(),
            }
            .to_string()
        }
    }
}

/// The routines that any kernel reaches.
fn called_by_kernels(plan: &Plan) -> IndexSet<RoutineId> {
    let kernels = plan.regions.iter().flatten().flat_map(|region| &region.kernels);
    let called_by = |id| plan.routines.get(&id).map(|body| callees_in(body)).unwrap_or_default();
    reached_from(kernels.flat_map(|kernel| callees_in(&kernel.body)), usize::MAX, called_by)
}

/// The routines that one above them calls, which need prototypes.
fn called_early(plan: &Plan) -> IndexSet<RoutineId> {
    let below = |(at, body): (usize, &Vec<Stmt>)| {
        callees_in(body).into_iter().filter(move |id| plan.routines.get_index_of(id) > Some(at))
    };
    plan.routines.values().enumerate().flat_map(below).collect()
}
