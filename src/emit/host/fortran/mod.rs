//! Host code in Fortran.

mod calls;
mod launcher;
mod layout;
mod rebinding;

use indexmap::{IndexMap, IndexSet};

use self::layout::Layout;
use super::lines::{Kind, Lines};
use super::{Context, Planned, Wrapping};
use crate::ir::{Function, HostStatement, Quote};
use crate::plan::host::{self, HostTask};
use crate::report::Diagnostic;
use crate::source::Edit;

pub fn edits(
    context: Context,
    planned: &[Planned],
    comments: &[&Quote],
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Edit> {
    let layout = Layout::new(context);
    // The order of these lists is the order of insertions at one place.
    let mut declarations = imports(context, planned);
    declarations.extend(stamps(context));
    declarations.extend(interfaces(context, planned));
    let (mut closings, mut actions, mut exits, mut statements) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for directive in planned {
        match wrapping(context, directive) {
            Ok(Wrapping { opening, closing }) if directive.is_declaration() => {
                let Some(function) = &directive.site.function else { continue };
                actions.extend([
                    layout.comment(&directive.site.quote),
                    layout.insert_lines(function.first_action, &opening),
                ]);
                exits.push(
                    function.exits.iter().map(|exit| (*exit, closing.clone(), Lines::default())).collect::<Vec<_>>(),
                );
            }
            Ok(wrapping) => match directive.site.statement {
                Some(statement) => statements.push(in_place(directive, statement, wrapping, &mut actions)),
                None => closings.extend(
                    layout.place(directive, wrapping, &mut actions).map(|edit| edit.serving(directive.site.quote.span)),
                ),
            },
            Err(error) => diagnostics.push(error),
        }
    }
    let allocations = context.unit.allocations.iter().map(|allocation| {
        let [before, after] = host::allocation(context.unit, allocation, context.sources).map(|steps| {
            let mut lines = Lines::default();
            calls::steps(&steps, &mut lines);
            lines
        });
        (allocation.statement, before, after)
    });
    let around = layout.surround(exits.into_iter().rev().flatten().chain(allocations).chain(statements));
    closings.reverse();
    let (holds, releases): (Vec<_>, Vec<_>) = context.unit.quiet.runs.values().map(|run| layout.quiet_run(run)).unzip();
    [
        around.after,
        closings,
        releases,
        declarations,
        actions,
        holds,
        around.before,
        comments.iter().map(|it| layout.comment(it)).collect(),
        context.unit.erased.iter().map(|&span| Edit::new(span, "")).collect(),
    ]
    .concat()
}

/// The lines around a statement that stands for a directive. Where it is not kept, the last call takes its place.
fn in_place(
    directive: &Planned,
    statement: HostStatement,
    wrapping: Wrapping,
    edits: &mut Vec<Edit>,
) -> (HostStatement, Lines, Lines) {
    let Wrapping { mut opening, closing } = wrapping;
    if directive.plan.host_path.is_some() {
        return (statement, opening, closing);
    }
    opening.append(closing);
    edits.extend(opening.lines.pop().map(|last| Edit::new(statement.span, last.text)));
    (statement, opening, Lines::default())
}

fn imports(context: Context, planned: &[Planned]) -> Vec<Edit> {
    let functions = planned.iter().filter_map(|directive| directive.site.function.as_ref());
    let functions = functions.chain(context.unit.allocations.iter().map(|allocation| &allocation.function));
    let places = functions.map(|Function { imports, .. }| *imports);
    let places: IndexSet<_> = places.chain(context.unit.quiet.runs.values().map(|run| run.imports)).collect();
    let mut lines = Lines::default();
    lines.statement("use pragmalift");
    places.into_iter().map(|place| Layout::new(context).insert_lines(place, &lines)).collect()
}

/// One interface block for all the launchers of a procedure.
fn interfaces(context: Context, planned: &[Planned]) -> Vec<Edit> {
    let mut launchers = IndexMap::<_, Vec<_>>::new();
    for directive in planned {
        if let Some((function, launcher)) = directive.site.function.as_ref().zip(directive.launcher) {
            launchers.entry(function.first_action).or_default().push(launcher);
        }
    }
    let layout = Layout::new(context);
    launchers.iter().map(|(place, all)| layout.insert_lines(*place, &launcher::interface(context.unit, all))).collect()
}

/// A translated tree has no use for them: its kernels are not made again.
fn stamps(context: Context) -> impl Iterator<Item = Edit> {
    context.unit.stamps.iter().filter(move |_| context.options.keep_host_path).map(move |(place, name)| {
        let mut lines = Lines::default();
        lines.statement(format!("integer, parameter, public :: {name} = 0"));
        Layout::new(context).insert_lines(*place, &lines)
    })
}

fn wrapping(context: Context, directive: &Planned) -> Result<Wrapping, Diagnostic> {
    let Planned { site, plan, launcher, .. } = directive;
    let mut opening = Lines::default();
    if !directive.is_declaration() {
        opening.add(Kind::Comment, Layout::new(context).quoted(&site.quote));
    }
    if let Some(HostTask { announcement, clauses, encloses }) = &plan.task {
        calls::steps(announcement.as_slice(), &mut opening);
        opening.add(Kind::Directive, format!("task if(.false.) {clauses}"));
        if !encloses {
            opening.add(Kind::Directive, "end task");
        }
    }
    calls::steps(&plan.opening, &mut opening);
    let mut closing = match (launcher, &plan.host_path) {
        (Some(launcher), Some(host_path)) => {
            opening.open("if (pl_offloaded()) then");
            launcher::call(context.unit, launcher, &mut opening);
            if context.options.verify {
                opening.close("end if");
                opening.open("if (pl_replay()) then");
            } else {
                opening.turn("else");
            }
            calls::steps(host_path, &mut opening);
            let mut closing = opening.continued();
            if context.options.verify {
                launcher::end_replay(context.unit, launcher, &mut closing);
            }
            closing.close("end if");
            closing
        }
        (Some(launcher), None) => {
            launcher::call(context.unit, launcher, &mut opening);
            opening.continued()
        }
        (None, _) => rebinding::open(context.unit, &plan.rebound, &mut opening)?,
    };
    calls::steps(&plan.closing, &mut closing);
    if plan.task.as_ref().is_some_and(|task| task.encloses) {
        closing.add(Kind::Directive, "end task");
    }
    // The loops around it lose the label that they shared with it, since the calls have to stand between their ends.
    for _ in &site.shared_labels {
        closing.statement("end do");
    }
    Ok(directive.guarded(Wrapping { opening, closing }))
}
