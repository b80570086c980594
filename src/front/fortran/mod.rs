use crate::ir::Unit;
use crate::report::Diagnostic;
use crate::source::{FileId, Options, Sources, Workspace};

pub fn read(main: FileId, options: &Options, _: &dyn Workspace, _: &mut Sources, _: &mut Vec<Diagnostic>) -> Unit {
    Unit::new(options.language, main)
}
