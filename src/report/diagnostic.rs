//! Diagnostics as data, with stable ids.

use serde::Serialize;
use strum::{EnumIter, EnumMessage, EnumString, IntoStaticStr};

use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Error,
    Warning,
    /// A choice that the user may not expect, such as a loop that stays sequential.
    Remark,
}

/// A variant's name is its id, and its comment is its summary in SARIF and in `docs/diagnostics.md`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumIter, EnumMessage, EnumString, IntoStaticStr, Serialize)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// A file cannot be read or preprocessed, or is read in a way that may surprise.
    Input,
    /// A file is larger, or nested more deeply, than the stated limits.
    Limit,
    /// Code that the translation needs cannot be parsed, or the host compiler rejects the file.
    Syntax,
    /// A directive or a clause is misspelt, or breaks its specification.
    Directive,
    /// A directive or a region uses a name that is not declared.
    Undeclared,
    /// Valid input is not translated.
    Unsupported,
    /// A variable lacks a data clause that it needs, or has one that cannot apply to it.
    DataClause,
    /// Part of a block may miss a barrier.
    DivergentBarrier,
    /// Part of a warp may miss a warp function whose mask names all of it.
    DivergentWarp,
    /// One iteration of a parallel loop reads what another writes.
    LoopDependence,
    /// A parallel loop accumulates into one place with no reduction clause.
    MissingReduction,
    /// Iterations of a parallel loop write different values to one scalar or element.
    SharedWrite,
    /// A private variable is read before it is set.
    UnsetPrivate,
    /// The host or the device reads a copy that lacks the latest values.
    StaleCopy,
    /// A region assigns to a firstprivate scalar, and a directive or the host then looks for that value.
    LostWrite,
    /// Data is used while asynchronous work on it may still be running.
    PendingWork,
    /// Host memory ends while an asynchronous transfer may still use it.
    DanglingTransfer,
    /// A subscript lies outside the section that is on the device.
    OutsideSection,
    /// A subscript lies outside the window of a `cache` directive.
    OutsideCache,
    /// A misspelling makes a directive a comment or an unknown pragma.
    IgnoredDirective,
    /// A loop stays sequential.
    SequentialLoop,
    /// A `cache` window stays in global memory.
    NoTile,
    /// A `do concurrent` runs on the host, over arrays that the file keeps on the device.
    HostLoop,
    /// Two sources need one header translated differently.
    SharedHeader,
    /// `translate` left a region as it is, since no compilation reaches it.
    Skipped,
    /// The build that `translate` writes is incomplete, or needs something outside its folder.
    Build,
    /// `translate` would overwrite a file that has been edited in its output.
    EditedOutput,
}

impl Rule {
    pub fn id(self) -> &'static str {
        self.into()
    }

    pub fn summary(self) -> &'static str {
        self.get_documentation().unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    pub rule: Rule,
    pub message: String,
    pub span: Option<Span>,
    /// Other places that bear on it.
    pub labels: Vec<(Span, String)>,
    /// The way forward.
    pub help: Option<String>,
}

impl Diagnostic {
    pub fn error(rule: Rule, span: impl Into<Option<Span>>, message: impl Into<String>) -> Self {
        let (message, span) = (message.into(), span.into());
        Self { severity: Severity::Error, rule, message, span, labels: Vec::new(), help: None }
    }

    pub fn warning(rule: Rule, span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(rule, span, message) }
    }

    pub fn remark(rule: Rule, span: Span, message: impl Into<String>) -> Self {
        Self { severity: Severity::Remark, ..Self::error(rule, span, message) }
    }

    /// Valid input that is refused: `what` names the construct and `help` the way forward.
    pub fn unsupported(span: Span, what: impl AsRef<str>, help: impl Into<String>) -> Self {
        Self::error(Rule::Unsupported, span, format!("{} is not supported", what.as_ref())).with_help(help)
    }

    /// A fault in the user's program: an error if it is certain, and otherwise a warning.
    pub fn fault(rule: Rule, is_certain: bool, span: Span, message: impl Into<String>) -> Self {
        if is_certain { Self::error(rule, span, message) } else { Self::warning(rule, span, message) }
    }

    pub fn with_label(mut self, span: Span, message: impl Into<String>) -> Self {
        self.labels.push((span, message.into()));
        self
    }

    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}
