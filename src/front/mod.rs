//! Syntax trees and scopes to IR.

pub mod c;
pub mod fortran;
mod quiet;

use crate::ir::{Construct, Quote, Stmt, StmtKind, Unit};
use crate::report::Diagnostic;
use crate::source::{FileId, Language, Options, Sources, Workspace};

/// Reads `main` and what it includes. The unit is whole only if no error was reported.
pub fn read(
    main: FileId,
    options: &Options,
    workspace: &dyn Workspace,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Unit {
    let mut unit = match options.language {
        Language::Fortran => fortran::read(main, options, workspace, sources, diagnostics),
        Language::C | Language::Cxx | Language::Cuda => c::read(main, options, workspace, sources, diagnostics),
    };
    crate::directive::inherit_defaults(&mut unit);
    unit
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
