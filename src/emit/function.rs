//! Kernels, launchers and device routines as text.

use std::collections::BTreeMap;

use askama::Template;
use itertools::Itertools;

use crate::ir::{Effect, Expr, Printer, Routine, Site, Stmt, Type, WIDTH, comment_lines};
use crate::plan::{Function, Parameter, RegionPlan};

/// In lines. A shorter body takes less room twice than a call does.
const SHORTEST_SHARED_BODY: usize = 12;

#[derive(Template)]
#[template(path = "function.cu", escape = "none")]
struct Definition {
    heading: Vec<String>,
    template: Option<String>,
    signature: String,
    body: String,
    closing: String,
}

/// A region's kernels, then its launcher.
pub fn region(printer: Printer, site: &Site, plan: &RegionPlan) -> String {
    let printer = printer.at(site.quote.span);
    let origin = format!("{}  {}", printer.sources.location(site.quote.span), site.quote.text);
    let mut kernels = plan.kernels.iter().map(|kernel| Text::kernel(printer, kernel, &origin)).collect_vec();
    if !printer.marks_lines() {
        share_bodies(printer, &mut kernels);
    }
    let linkage = if printer.unit.language.holds_kernels() { "static void " } else { "extern \"C\" void " };
    let launcher = Text::new(printer.staying(), &plan.launcher, linkage.to_owned(), Vec::new());
    kernels.into_iter().chain([launcher]).map(|function| function.render(printer)).join("\n\n")
}

/// A kernel or a launcher, in parts.
#[derive(Clone)]
struct Text<'a> {
    heading: Vec<String>,
    function: &'a Function,
    specifiers: String,
    name: String,
    parameters: Vec<Parameter>,
    promises: &'a [Stmt],
    body: String,
}

impl<'a> Text<'a> {
    fn new(printer: Printer, function: &'a Function, specifiers: String, heading: Vec<String>) -> Self {
        let Function { name, parameters, promises, body, .. } = function;
        let (name, parameters, body) = (name.clone(), parameters.clone(), printer.statements(body, 1));
        Self { heading, function, specifiers, name, parameters, promises, body }
    }

    fn kernel(printer: Printer, kernel: &'a Function, origin: &str) -> Self {
        let heading = std::iter::once(origin.to_owned()).chain(kernel.reasons.iter().map(|reason| sentence(reason)));
        let bounds = kernel.launch_bounds.map(|threads| format!("__launch_bounds__({threads}) ")).unwrap_or_default();
        Self::new(printer, kernel, format!("static __global__ void {bounds}"), heading.collect())
    }

    fn without_restrict(&self) -> Vec<Parameter> {
        self.parameters.iter().map(|&parameter| Parameter { is_restrict: false, ..parameter }).collect()
    }

    fn render(self, printer: Printer) -> String {
        let signature = format!("{}{}({})", self.specifiers, self.name, parameters(printer, &self.parameters));
        let declared = self.function.template_parameters.join(", ");
        let parts = [printer.statements(self.promises, 1), self.body];
        let definition = Definition {
            heading: self.heading.iter().flat_map(|line| comment_lines(line, WIDTH - "// ".len())).collect(),
            template: (!declared.is_empty()).then(|| Printer::fitted(&format!("template <{declared}>"))),
            signature: printer.marked(Printer::fitted(&signature)),
            body: parts.iter().filter(|part| !part.is_empty()).join("\n"),
            closing: printer.marked("}".to_owned()),
        };
        definition.to_string()
    }
}

/// Long kernels that differ only in what they assume call one function, so that whoever owns the code edits it once.
fn share_bodies(printer: Printer, kernels: &mut Vec<Text>) {
    let key = |kernel: &Text| (kernel.body.clone(), parameters(printer, &kernel.without_restrict()));
    let may_share = |kernel: &Text| {
        kernel.body.lines().count() >= SHORTEST_SHARED_BODY && kernel.function.template_parameters.is_empty()
    };
    let alike = kernels.iter().positions(may_share).into_group_map_by(|&at| key(&kernels[at]));
    let mut bodies = BTreeMap::new();
    for twins in alike.into_values().filter(|twins| twins.len() > 1) {
        let first = &kernels[twins[0]];
        let shared = Text {
            specifiers: "static __device__ __forceinline__ void ".to_owned(),
            name: first.function.shared_body_name(),
            parameters: first.without_restrict(),
            promises: &[],
            ..first.clone()
        };
        let arguments = shared.parameters.iter().map(|parameter| printer.unit.use_of(parameter.variable)).collect();
        let call = Stmt::evaluate(Expr::library(&shared.name, Effect::Writes, arguments, Type::Void));
        for &at in &twins {
            kernels[at].body = printer.statements(std::slice::from_ref(&call), 1);
            kernels[at].heading.retain(|line| *line == shared.heading[0] || !shared.heading.contains(line));
        }
        bodies.insert(twins[0], shared);
    }
    for (at, shared) in bodies.into_iter().rev() {
        kernels.insert(at, shared);
    }
}

fn parameters(printer: Printer, all: &[Parameter]) -> String {
    all.iter().map(|each| parameter(printer, *each)).join(", ")
}

fn parameter(printer: Printer, Parameter { variable, is_restrict }: Parameter) -> String {
    let variable = &printer.unit.variables[variable];
    let qualifier = if is_restrict { "__restrict__ " } else { "" };
    printer.declaration(&variable.ty, &format!("{qualifier}{}", variable.name))
}

/// A reason, which may begin with one of the user's names, with its full stop.
pub fn sentence(reason: &str) -> String {
    let first_word = reason.split(' ').next().unwrap_or_default();
    let is_english = ["a", "the", "each", "one", "only", "this", "arrays"].contains(&first_word)
        && !reason.contains(" runs across ");
    let (initial, rest) = reason.split_at(usize::from(is_english));
    format!("{}{rest}.", initial.to_uppercase())
}

/// The head of a routine in a `.kernels.cu`. Other files know a routine only by its name.
pub fn routine_signature(printer: Printer, routine: &Routine, is_called: bool) -> String {
    let linkage = match (routine.link.is_some(), is_called) {
        (true, _) => "extern \"C\"",
        (false, true) => "static",
        (false, false) => "[[maybe_unused]] static",
    };
    let parameters = routine.parameters.iter().map(|id| printer.variable(*id)).join(", ");
    let result = if routine.result == Type::Unknown { &Type::Void } else { &routine.result };
    let declaration = printer.declaration(result, &format!("{}({parameters})", routine.name));
    Printer::fitted(&format!("{linkage} __device__ {declaration}"))
}

pub fn routine(printer: Printer, routine: &Routine, body: &[Stmt], is_called: bool) -> String {
    let printer = printer.at(routine.span);
    let heading = vec![printer.sources.location(routine.span)];
    Definition {
        heading,
        template: None,
        signature: printer.marked(routine_signature(printer, routine, is_called)),
        body: printer.statements(body, 1),
        closing: printer.at(routine.span.after()).marked("}".to_owned()),
    }
    .to_string()
}
