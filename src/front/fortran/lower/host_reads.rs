//! Which local variables host code may read, going by names alone.

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::front::fortran::scope::{ScopeId, ScopeKind, Scopes, SymbolId};
use crate::front::fortran::syntax::{Iteration, Kind, Node, TypeSpec};
use crate::spelling::is_name_byte;

/// For each program unit or module procedure, with the procedures in it.
#[derive(Default)]
pub struct HostReads(HashMap<ScopeId, Reads>);

#[derive(Default)]
struct Reads {
    names: HashSet<String>,
    /// The words of statements and directives that have no tree, in lower case, without blanks, and backwards.
    endings: BTreeSet<Vec<u8>>,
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
                let backwards: Vec<u8> =
                    node.sentence.text.to_ascii_lowercase().into_iter().rev().filter(|it| *it != b' ').collect();
                return reads.endings.extend(backwards.split(|byte| !is_name_byte(*byte)).map(<[u8]>::to_vec));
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
        let ending: Vec<u8> = name.bytes().rev().take_while(|byte| is_name_byte(*byte)).collect();
        let is_in =
            |reads: &Reads| reads.endings.range(ending.clone()..).next().is_some_and(|word| word.starts_with(&ending));
        let reads = self.0.get(&family(scopes, scopes[symbol].scope));
        !scopes.is_result(symbol) && reads.is_some_and(|reads| !reads.names.contains(name) && !is_in(reads))
    }
}
