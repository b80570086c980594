//! Edits that turn the directives in host code into calls to the runtime.

use crate::ir::Unit;
use crate::plan::LauncherCall;
use crate::report::Diagnostic;
use crate::source::{Edit, Options, Sources};

#[derive(Debug, Default)]
pub struct HostEdits {
    pub edits: Vec<Edit>,
    /// Goes at the end of the `.kernels.cu`.
    pub kernels_text: String,
}

/// `calls` has an entry for each of the unit's sites.
pub fn edits(
    _unit: &Unit,
    _calls: &[Option<LauncherCall>],
    _options: &Options,
    _sources: &Sources,
    _diagnostics: &mut Vec<Diagnostic>,
) -> HostEdits {
    HostEdits::default()
}
