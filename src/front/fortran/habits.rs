//! Breaches of the standard that NVHPC lets pass and gfortran does not, mended in the host's copy of the source.

use std::rc::Rc;

use super::syntax::{Attribute, Kind, Node};
use crate::report::{Diagnostic, Rule};
use crate::source::Span;

/// The `intent(in)` of each argument that its procedure deallocates.
pub fn broken_intents(nodes: &[Rc<Node>], diagnostics: &mut Vec<Diagnostic>) -> Vec<Span> {
    let mut spans = Vec::new();
    for unit in nodes {
        let mut freed = Vec::new();
        unit.walk(&mut |node| {
            if let Kind::Allocate { objects, frees: true } = &node.kind {
                freed.extend(objects.iter().filter_map(|object| object.name()));
            }
        });
        for node in &unit.body {
            if let Kind::Declaration(Some(_), attributes, entities) = &node.kind
                && attributes.flags.contains(&Attribute::In)
                && let Some(entity) = entities.iter().find(|entity| freed.contains(&entity.name.as_str()))
                && let Some(intent) = node.sentence.find_squeezed(b",intent(in)")
            {
                let message = format!("`{}` is deallocated, so its `intent(in)` is left out", entity.name);
                diagnostics.push(Diagnostic::warning(Rule::Input, intent, message).with_help("write `intent(inout)`"));
                spans.push(intent);
            }
        }
        for contains in unit.branches.iter().filter(|branch| matches!(branch.kind, Kind::Contains)) {
            spans.extend(broken_intents(&contains.body, diagnostics));
        }
    }
    spans
}
