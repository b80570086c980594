//! Names that tell a build when device code in other files has gone stale; see [`crate::ir::Unit::stamps`].

use std::hash::{DefaultHasher, Hash, Hasher};

use super::scope::{ScopeKind, Scopes};
use super::syntax::{Kind, Node};
use crate::source::{FileId, Span};

/// Every module that was read counts, since a procedure can call those of the modules that its own uses.
pub fn stamps(scopes: &Scopes, main: FileId) -> Vec<(Span, String)> {
    let modules = || scopes.iter().map(|found| found.1).filter(|scope| scope.kind == ScopeKind::Module);
    let mut all = DefaultHasher::new();
    modules().for_each(|module| digest(&module.node, &mut all));
    let own = modules().filter(|module| !module.foreign && matches!(module.node.kind, Kind::Module(_)));
    let stamped = own.filter_map(|module| {
        let contains = module.node.branches.first().filter(|contains| contains.span.file == main)?;
        let mut hasher = all.clone();
        module.heading.name.hash(&mut hasher);
        let is_wanted =
            contains.body.iter().any(|inner| matches!(inner.kind, Kind::Procedure(_)) && !is_for_host(inner));
        is_wanted.then(|| (contains.sentence.span.before(), format!("pl_summary_{:016x}", hasher.finish())))
    });
    stamped.collect()
}

/// Device code cannot call such a procedure, so a change to it need rebuild nothing else.
fn is_for_host(procedure: &Node) -> bool {
    let mut found = false;
    procedure.walk(&mut |inner| found |= matches!(inner.kind, Kind::HostOnly(_) | Kind::Allocate { .. }));
    found
}

fn digest(node: &Node, hasher: &mut DefaultHasher) {
    if !(node.is_comment() || matches!(node.kind, Kind::Procedure(_)) && is_for_host(node)) {
        node.sentence.text.hash(hasher);
        node.body.iter().chain(&node.branches).chain(&node.end).for_each(|inner| digest(inner, hasher));
    }
}
