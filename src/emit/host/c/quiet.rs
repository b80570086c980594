//! The calls around a quiet run.

use crate::emit::host::Context;
use crate::ir::QuietRun;
use crate::source::Edit;

/// They go after any other insertion at the same place.
pub fn edits(context: Context, QuietRun { span, .. }: &QuietRun) -> [Edit; 2] {
    let text = context.text(*span);
    let indentation = match text.after(span.start).starts_with('#') {
        true => {
            text.indentation(span.before(), |line| !line.trim_start().starts_with('#'), |line| line.starts_with('}'))
        }
        false => text.file.indentation_at(span.start).into_owned(),
    };
    let opening = if text.begins_line(span.start) {
        Edit::new(
            text.at(text.line_start(span.start)),
            format!("{indentation}pl_hold_waits();  // {}\n", QuietRun::REASON),
        )
    } else {
        Edit::new(span.before(), "pl_hold_waits(); ")
    };
    [opening, Edit::new(super::layout::after_statement(text, span.end), format!("\n{indentation}pl_release_waits();"))]
}
