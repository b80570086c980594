//! Directives in device code.

use super::concurrent::as_directive;
use super::governed::{Governed, misplaced};
use super::statement::scoped;
use super::{Lowered, Lowerer};
use crate::directive::{Association, Directive, Model};
use crate::front::fortran::syntax::{Iteration, Kind};
use crate::front::nest;
use crate::ir::{Construct, DataAction, HostAction, HostDirective, Independence, Quote, Reduction, Stmt, StmtKind};
use crate::report::Diagnostic;

fn is_construct(stmt: &Stmt, wanted: impl Fn(&Construct) -> bool) -> bool {
    matches!(&stmt.kind, StmtKind::Construct { construct, .. } if wanted(construct))
}

/// Whatever a routine can name is on the device already.
fn only_asserts_presence(directive: &HostDirective) -> bool {
    matches!(directive.action, HostAction::Data)
        && directive.data.iter().all(|clause| matches!(clause.action, DataAction::Map(mapping) if mapping.present))
}

/// A `section` directive lasts until the next one.
fn into_sections(flat: Vec<Stmt>) -> Vec<Stmt> {
    let mut sections: Vec<Stmt> = Vec::new();
    for stmt in flat {
        let is_section = |stmt: &Stmt| is_construct(stmt, |construct| matches!(construct, Construct::Section));
        match sections.last_mut().filter(|last| is_section(last) && !is_section(&stmt)).map(|last| &mut last.kind) {
            Some(StmtKind::Construct { body, .. }) => body.push(stmt),
            _ => sections.push(stmt),
        }
    }
    sections
}

/// Opens the blocks that hold a statement's temporaries.
fn flattened(body: Vec<Stmt>) -> Vec<Stmt> {
    body.into_iter()
        .flat_map(|stmt| if let StmtKind::Block(inner) = stmt.kind { flattened(inner) } else { vec![stmt] })
        .collect()
}

/// Parts a list into what comes before the statements that a loop or atomic directive governs, those, and the rest.
fn split(body: Vec<Stmt>, association: &Association) -> [Vec<Stmt>; 3] {
    let mut before = flattened(body);
    let is_inert = |stmt: &Stmt| matches!(stmt.kind, StmtKind::Comment { .. } | StmtKind::Label(_));
    let after = before.split_off(before.iter().rposition(|stmt| !is_inert(stmt)).map_or(0, |last| last + 1));
    let mut governed = Vec::new();
    let count = if let Association::Atomic { statements } = *association { statements } else { 1 };
    for place in (0..before.len()).rev() {
        let is_wanted = governed.is_empty() || matches!(before[place].kind, StmtKind::Evaluate(_));
        if governed.len() < count && is_wanted {
            governed.insert(0, before.remove(place));
        }
    }
    [before, governed, after]
}

impl Lowerer<'_> {
    pub(super) fn device_directive(&mut self, governed: &Governed) -> Lowered<Vec<Stmt>> {
        let Governed { line, outline, .. } = governed;
        // A routine's host version keeps its OpenMP directives.
        if self.frame.routine.is_none() {
            self.unit.consumed.extend(std::iter::once(*line).chain(governed.end).map(|line| line.quote.clone()));
            self.add_inner_site(governed);
        }
        match outline.association {
            Association::Declarative => return Ok(Vec::new()),
            Association::End => return Err(misplaced(line, format!("this ends no `{}`", outline.name))),
            _ => {}
        }
        match self.directive(line, governed.end)? {
            Directive::Device(constructs) => self.constructs(constructs, governed),
            Directive::Nothing => Ok(self.statements(governed.body)),
            Directive::Host(directive, _) if self.frame.routine.is_some() && only_asserts_presence(&directive) => {
                Ok(self.statements(governed.body))
            }
            _ => Err(Diagnostic::unsupported(
                line.quote.span,
                format!("`{}` in device code", outline.name),
                "move it out of the region or the routine",
            )),
        }
    }

    /// The governed statements inside the directive's constructs.
    pub(super) fn constructs(&mut self, mut constructs: Vec<Construct>, governed: &Governed) -> Lowered<Vec<Stmt>> {
        let (quote, association) = (&governed.line.quote, &governed.outline.association);
        if let Some(Construct::Loop(schedule)) = constructs.last() {
            self.frame.indices.governed = schedule.collapsed.max(schedule.tile.len().saturating_sub(1)) + 1;
            let is_lasting = governed.line.model == Model::OpenMp
                && matches!(governed.outline.name.as_str(), "loop" | "simd" | "do simd");
            self.frame.indices.lasting.extend(is_lasting.then_some(quote.span));
            self.take_in_concurrent(&mut constructs, governed, quote)?;
        }
        let privates = constructs.iter_mut().filter_map(Construct::privates_mut);
        let mut body = self.with_private_pointers(privates, |this| this.statements(governed.body));
        self.frame.indices.governed = 0;
        match constructs.last() {
            Some(Construct::Sections { .. }) => body = into_sections(body),
            Some(Construct::Loop(_) | Construct::Atomic(_)) => {
                let [before, own, after] = split(body, association);
                body = scoped([before, nest(constructs.pop().into_iter().collect(), quote, own), after].concat());
            }
            _ => {}
        }
        Ok(nest(constructs, quote, body))
    }

    /// A directive on `do concurrent` governs all of its indices, and takes its reductions.
    fn take_in_concurrent(&mut self, constructs: &mut [Construct], governed: &Governed, quote: &Quote) -> Lowered<()> {
        let Some(Kind::Do(Iteration::Concurrent(header), _)) = governed.body.last().map(|node| &node.kind) else {
            return Ok(());
        };
        let Directive::Device(own) = self.directive(&as_directive("loop", header, quote), None)? else { return Ok(()) };
        if let (Some(Construct::Loop(schedule)), Some(Construct::Loop(own))) = (constructs.last_mut(), own.last()) {
            schedule.collapsed = schedule.collapsed.max(own.collapsed);
            let is_new = |reduction: &&Reduction| {
                schedule.privates.reductions.iter().all(|given| given.reference.text != reduction.reference.text)
            };
            let added: Vec<_> = own.privates.reductions.iter().filter(is_new).cloned().collect();
            schedule.privates.reductions.extend(added);
            if schedule.independence == Independence::Implied {
                schedule.independence = own.independence;
            }
        }
        Ok(())
    }
}
