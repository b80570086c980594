//! Syntax trees and scopes to IR.

pub mod c;
mod depth;
pub mod fortran;
mod quiet;
mod unread;

use crate::ir::{Construct, DataAction, DataClause, HostAction, Quote, Stmt, StmtKind, Unit};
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
    note_whole_mappings(&mut unit);
    match depth::check(&unit) {
        Some(error) => diagnostics.push(error),
        None => crate::directive::inherit_defaults(&mut unit),
    }
    unit
}

fn note_whole_mappings(unit: &mut Unit) {
    let entries = unit.sites.iter().filter(|site| !matches!(site.directive.action, HostAction::Exit));
    for DataClause { action, reference, .. } in entries.flat_map(|site| &site.directive.data) {
        let place = &*reference.base.expr;
        let known = unit.mapped_whole.entry(place.root()).or_default();
        if matches!(action, DataAction::Map(_)) && reference.section.is_empty() && !known.contains(place) {
            known.push(place.clone());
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
