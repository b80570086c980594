//! Syntax trees and scopes to IR.

pub mod c;
mod depth;
pub mod fortran;
mod quiet;
mod unread;

use std::collections::HashSet;

use crate::ir::{Construct, DataAction, DataClause, HostAction, Lifetime, Quote, Stmt, StmtKind, Unit};
use crate::report::{Diagnostic, Rule};
use crate::source::{FileId, Language, Options, Sources, Span, Workspace};

/// Reads `main` and what it includes. The unit is whole only if no error was reported.
pub fn read(
    main: FileId,
    options: &Options,
    workspace: &dyn Workspace,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Unit {
    let bytes = &sources[main].bytes;
    let mut unit = match options.language {
        // gfortran would read the whole file as one line.
        Language::Fortran if !bytes.contains(&b'\n') && bytes.trim_ascii_end().contains(&b'\r') => {
            let error = Diagnostic::error(Rule::Input, Span::new(main, 0..0), "lines end in a bare carriage return");
            diagnostics.push(error.with_help("save the file with LF or CRLF line ends"));
            Unit::new(options.language, main)
        }
        Language::Fortran => fortran::read(main, options, workspace, sources, diagnostics),
        Language::C | Language::Cxx | Language::Cuda => c::read(main, options, workspace, sources, diagnostics),
    };
    note_mappings(&mut unit);
    match depth::check(&unit) {
        Some(error) => diagnostics.push(error),
        None => crate::directive::inherit_defaults(&mut unit),
    }
    unit
}

fn note_mappings(unit: &mut Unit) {
    let mut seen = HashSet::new();
    for directive in unit.sites.iter().map(|site| &site.directive) {
        let lifetime = match directive.action {
            HostAction::Compute(_) => Lifetime::OneRegion,
            HostAction::Exit => Lifetime::Ending,
            _ => Lifetime::Longer,
        };
        for clause @ DataClause { action, reference, iterators } in &directive.data {
            let DataAction::Map(mapping) = action else { continue };
            let root = reference.base.expr.root();
            let form = (reference.section.is_empty(), iterators.is_empty(), mapping.if_present);
            if seen.insert((root, &reference.base.text, form, lifetime)) {
                unit.mappings.entry(root).or_default().push((clause.clone(), lifetime));
            }
        }
    }
}

/// Puts `body` inside a directive's constructs, which come outermost first.
pub fn nest(constructs: Vec<Construct>, quote: &Quote, body: Vec<Stmt>) -> Vec<Stmt> {
    constructs.into_iter().rev().fold(body, |body, construct| {
        vec![
            Stmt::new(StmtKind::Construct { construct: Box::new(construct), quote: quote.clone(), body })
                .at(quote.span),
        ]
    })
}
