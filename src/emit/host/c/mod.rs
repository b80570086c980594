//! Host code in C and C++.

mod aliases;
mod calls;
mod launcher;
pub mod layout;
mod quiet;
mod rebinding;

pub use aliases::with_aliases;

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::lines::{Kind, Lines};
use super::{Context, Planned, Text, Wrapping};
use crate::ir::Quote;
use crate::plan::host::HostTask;
use crate::source::{Edit, Language, Span};

pub fn edits(context: Context, planned: &[Planned], comments: &[&Quote], startup: &str) -> Vec<Edit> {
    let mut edits = includes(context, planned, startup);
    let (mut closings, mut prototypes) = (Vec::new(), IndexMap::<_, String>::new());
    let ends = context.unit.sites.iter().map(|site| site.quote.span.after()).collect();
    for directive in planned {
        if let (Some(launcher), Some(function), Language::C) =
            (directive.launcher, &directive.site.function, context.unit.language)
        {
            *prototypes.entry(function.above).or_default() += &launcher::prototype(context.unit, launcher);
        }
        let closing = layout::place(context, directive, wrapping(context, directive, &ends), &mut edits);
        closings.extend(closing.map(|edit| edit.serving(directive.site.quote.span)));
    }
    edits.extend(prototypes.into_iter().map(|(place, text)| Edit::new(place, text + "\n")));
    // Of the constructs that end at one place, the innermost ends first.
    edits.splice(0..0, closings.into_iter().rev());
    edits.extend(context.unit.quiet.runs.values().flat_map(|run| quiet::edits(context, run)));
    edits.extend(comments.iter().map(|quote| layout::comment(context, quote)));
    edits.extend(context.unit.rewrites.iter().cloned());
    if !startup.is_empty() {
        let text = Text::new(context.sources, context.unit.main);
        edits.push(Edit::new(text.at(text.file.bytes.len()), format!("\n{}", startup.trim_start())));
    }
    edits
}

fn includes(Context { unit, sources, .. }: Context, planned: &[Planned], startup: &str) -> Vec<Edit> {
    let holds_kernels = unit.language.holds_kernels();
    let is_needed = !planned.is_empty() || !startup.is_empty() || (holds_kernels && !unit.routines.is_empty());
    let files = planned.iter().map(|directive| directive.site.quote.span.file);
    let files: IndexSet<_> = is_needed.then_some(unit.main).into_iter().chain(files).collect();
    let line = if holds_kernels { "#include <pragmalift.cuh>\n" } else { "#include <pragmalift.h>\n" };
    files.into_iter().map(|file| Edit::new(layout::top(Text::new(sources, file)), line)).collect()
}

fn wrapping(context: Context, directive: &Planned, directive_ends: &HashSet<Span>) -> Wrapping {
    let Planned { site, plan, launcher, .. } = directive;
    let mut opening = Lines::default();
    opening.add(Kind::Comment, &site.quote.text);
    let is_braced = !directive.is_declaration() && !layout::follows_statement(context, site.quote.span, directive_ends);
    if is_braced {
        opening.open("{");
    }
    if let Some(HostTask { announcement, clauses, encloses }) = &plan.task {
        calls::steps(announcement.as_slice(), &mut opening);
        opening.add(Kind::Directive, format!("task if(0) {clauses}"));
        if *encloses { opening.open("{") } else { opening.statement("{}") }
    }
    calls::steps(&plan.opening, &mut opening);
    if directive.is_declaration() {
        opening.statement(format!("PL_END_WITH_SCOPE(pl_declare_{});", context.sources.line(site.quote.span)));
        return Wrapping { opening, closing: Lines::default() };
    }
    let launch = launcher.map(|launcher| launcher::call(context.unit, launcher));
    let mut closing = match (launch, &plan.host_path) {
        (Some(launch), Some(host_path)) => {
            opening.open("if (pl_offloaded()) {");
            opening.statement(launch);
            if context.options.verify {
                opening.close("}");
                opening.open("if (pl_replay()) {");
            } else {
                opening.turn("} else {");
            }
            calls::steps(host_path, &mut opening);
            let mut closing = opening.continued();
            if context.options.verify {
                closing.statement("pl_replayed();");
            }
            closing.close("}");
            closing
        }
        (Some(launch), None) => {
            opening.statement(launch);
            opening.continued()
        }
        (None, _) => rebinding::open(context, directive, &mut opening),
    };
    calls::steps(&plan.closing, &mut closing);
    for _ in 0..usize::from(is_braced) + usize::from(plan.task.as_ref().is_some_and(|task| task.encloses)) {
        closing.close("}");
    }
    directive.guarded(Wrapping { opening, closing })
}
