//! Which local variables host code may read, going by names alone.

use std::collections::{HashMap, HashSet};

use bstr::ByteSlice;

use crate::front::fortran::scope::{ScopeId, ScopeKind, Scopes, SymbolId};
use crate::front::fortran::syntax::{Iteration, Kind, Node, TypeSpec};

/// For each program unit or module procedure, with the procedures in it.
#[derive(Default)]
pub struct HostReads(HashMap<ScopeId, Reads>);

#[derive(Default)]
struct Reads {
    names: HashSet<String>,
    /// Statements and directives that have no tree, in lower case and without blanks.
    texts: Vec<Vec<u8>>,
}

fn family(scopes: &Scopes, scope: ScopeId) -> ScopeId {
    scopes.outward(scope).filter(|&outer| scopes[outer].kind != ScopeKind::Module).last().unwrap_or(scope)
}

impl HostReads {
    /// `loops` are the `do` loops around the statement.
    pub fn note(&mut self, scopes: &Scopes, scope: ScopeId, node: &Node, loops: &[&Node]) {
        let reads = self.0.entry(family(scopes, scope)).or_default();
        let mut terms = node.kind.terms();
        match &node.kind {
            Kind::Directive(_)
            | Kind::Invalid(_)
            | Kind::HostOnly(_)
            | Kind::Inert
            | Kind::Allocate { .. }
            | Kind::Print(..)
            | Kind::Procedure(_) => {
                return reads.texts.push(node.sentence.text.to_ascii_lowercase().replace(" ", ""));
            }
            Kind::Declaration(spec, attributes, entities) => {
                terms.extend(entities.iter().flat_map(|entity| entity.dimensions.iter().chain(&entity.length)));
                terms.extend(&attributes.dimensions);
                if let Some(TypeSpec::Character(length)) = spec.as_deref() {
                    terms.extend(length);
                }
            }
            Kind::Assign(target, _) if target.name().is_some() => _ = terms.remove(0),
            Kind::Do(Iteration::Counted(_), _) => _ = terms.remove(0),
            _ => {}
        }
        let is_index = |name: &&str| {
            loops.iter().any(|outer| matches!(&outer.kind, Kind::Do(Iteration::Counted(control), _) if control.index.name() == Some(name)))
        };
        terms.into_iter().for_each(|term| {
            term.walk(&mut |part| reads.names.extend(part.name().filter(|name| !is_index(name)).map(str::to_owned)))
        });
    }

    pub fn is_unread(&self, scopes: &Scopes, symbol: SymbolId) -> bool {
        let name = &scopes[symbol].name;
        // A keyword can run into the name that follows it, but nothing runs into its end.
        let is_in = |text: &Vec<u8>| {
            text.find_iter(name)
                .any(|at| text.get(at + name.len()).is_none_or(|next| !next.is_ascii_alphanumeric() && *next != b'_'))
        };
        let reads = self.0.get(&family(scopes, scopes[symbol].scope));
        !scopes.is_result(symbol)
            && reads.is_some_and(|reads| !reads.names.contains(name) && !reads.texts.iter().any(is_in))
    }
}
