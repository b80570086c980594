//! Diagnostics as data, with stable ids.

use crate::source::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
    /// A choice that the user may not expect, such as a loop that stays sequential.
    Remark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rule {
    /// A file cannot be read or preprocessed.
    Input,
    Syntax,
    /// A directive breaks its specification.
    Directive,
    Undeclared,
    /// Valid input that is not translated.
    Unsupported,
    /// A variable has no data clause where `default(none)` asks for one, or one that cannot apply to it.
    DataClause,
    DivergentBarrier,
    SequentialLoop,
    NoTile,
    /// A `do concurrent` runs on the host, over arrays that the file keeps on the device.
    HostLoop,
}

impl Rule {
    pub fn id(self) -> &'static str {
        match self {
            Self::Input => "input",
            Self::Syntax => "syntax",
            Self::Directive => "directive",
            Self::Undeclared => "undeclared",
            Self::Unsupported => "unsupported",
            Self::DataClause => "data-clause",
            Self::DivergentBarrier => "divergent-barrier",
            Self::SequentialLoop => "sequential-loop",
            Self::NoTile => "no-tile",
            Self::HostLoop => "host-loop",
        }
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
