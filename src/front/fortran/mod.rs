//! Fortran to IR: statements, then a syntax tree, then scopes, then the device code that directives reach.

mod habits;
mod lower;
mod scope;
mod stamp;
mod summary;
mod syntax;

use crate::ir::Unit;
use crate::report::Diagnostic;
use crate::source::fortran::Sentence;
use crate::source::{self, FileId, Options, Sources, Span, Workspace};

pub fn read(
    main: FileId,
    options: &Options,
    workspace: &dyn Workspace,
    sources: &mut Sources,
    diagnostics: &mut Vec<Diagnostic>,
) -> Unit {
    let mut unit = Unit::new(options.language, main);
    if options.fortran.preprocess {
        let indentation = source::fortran::directive_indentation(&sources[main].bytes, options.fortran.fixed_form);
        unit.erased.extend(indentation.map(|blanks| Span::new(main, blanks)));
    }
    let sentences = source::fortran::read(main, options, workspace, sources);
    unit.erased.extend(sentences.iter().flatten().filter_map(Sentence::intrinsic_runtime_module));
    match sentences.and_then(syntax::parse) {
        Ok(nodes) => {
            unit.erased.extend(habits::broken_intents(&nodes, diagnostics));
            let defaults = scope::Defaults::new(&options.fortran);
            unit.summaries = nodes.iter().filter_map(|node| summary::write(node, defaults, sources)).collect();
            let mut load = |module: &str| summary::read(module, main, &options.fortran, workspace, sources);
            let scopes = scope::Scopes::new(&nodes, defaults, &mut load);
            unit.stamps = stamp::stamps(&scopes, main);
            lower::lower(scopes, options, sources, &mut unit, diagnostics);
        }
        Err(error) => diagnostics.push(error),
    }
    unit
}

#[cfg(test)]
mod tests;
