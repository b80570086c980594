//! The OpenACC and OpenMP directives among a file's pragmas.

use std::collections::BTreeMap;

use super::syntax::{Mask, Masks};
use crate::directive::{self, Association, Line, Model, Outline};
use crate::ir::Quote;
use crate::report::{Diagnostic, Rule};
use crate::source::c::{Token, TokenKind, View};
use crate::source::{Models, Options};

pub struct Found {
    pub line: Line,
    pub outline: Outline,
    /// An OpenACC directive beside it says the same of the same statement.
    pub is_superseded: bool,
}

/// By the position of their token.
pub type Directives = BTreeMap<usize, Found>;

/// The enabled model that a pragma's text belongs to, and what follows its first word.
pub fn model_of(pragma: &str, models: Models) -> Option<(Model, &str)> {
    let (first, rest) = pragma.split_once(char::is_whitespace).unwrap_or((pragma, ""));
    match first {
        "acc" if models.openacc => Some((Model::OpenAcc, rest)),
        "omp" if models.openmp => Some((Model::OpenMp, rest)),
        _ => None,
    }
}

pub fn find(view: &View, options: &Options, diagnostics: &mut Vec<Diagnostic>) -> Directives {
    let mut directives = Directives::new();
    for (position, token) in view.tokens.iter().enumerate().filter(|(_, token)| token.kind == TokenKind::Pragma) {
        match read(token, view.tokens.get(position + 1), view, options) {
            Ok(found) => directives.extend(found.map(|found| (position, found))),
            Err(error) => diagnostics.push(error),
        }
    }
    let superseded: Vec<usize> = directives.keys().copied().filter(|&at| is_superseded(&directives, at)).collect();
    for (position, found) in &mut directives {
        found.is_superseded = superseded.contains(position);
    }
    directives
}

fn read(token: &Token, next: Option<&Token>, view: &View, options: &Options) -> Result<Option<Found>, Diagnostic> {
    let Some((model, written)) = model_of(&token.text, options.models) else { return Ok(None) };
    let too_large = || Diagnostic::error(Rule::Directive, token.span, "the macros in this directive expand too far");
    let text = view.expand(written, token.moment).ok_or_else(too_large)?;
    let line = Line { model, text, quote: Quote { text: format!("#pragma {}", token.text), span: token.span } };
    let outline = directive::outline(&line, options.language)?;
    let found = Found { line, outline, is_superseded: false };
    if found.governs_statement() && next.is_none_or(|next| next.is("}")) {
        return Err(found.lacks_statement());
    }
    Ok(Some(found))
}

fn is_superseded(directives: &Directives, position: usize) -> bool {
    let found = &directives[&position];
    let says_the_same = |other: &Found| {
        other.line.model == Model::OpenAcc
            && other.governs_statement()
            && (other.outline.offloads, other.outline.device_only)
                == (found.outline.offloads, found.outline.device_only)
    };
    let neighbours = [position.wrapping_sub(1), position + 1];
    found.line.model == Model::OpenMp
        && found.governs_statement()
        && (found.outline.offloads || found.outline.device_only)
        && neighbours.iter().filter_map(|at| directives.get(at)).any(says_the_same)
}

impl Found {
    pub fn governs_statement(&self) -> bool {
        matches!(self.outline.association, Association::Block | Association::Loop | Association::Atomic { .. })
    }

    pub fn lacks_statement(&self) -> Diagnostic {
        let message = format!("`{}` must be followed by a statement, inside a function", self.outline.name);
        Diagnostic::error(Rule::Directive, self.line.quote.span, message)
    }
}

/// Shows the parser each executable directive as the statement whose grammar it shares.
pub fn mask(directives: &Directives, masks: &mut Masks) {
    for (&position, found) in directives.iter().filter(|(_, found)| !found.is_superseded) {
        if found.governs_statement() {
            masks.set(position..position + 1, Mask::As("while (0)"));
        } else if found.outline.association == Association::Standalone {
            masks.set(position..position + 1, Mask::As(";"));
        }
    }
}
