//! What a name means through a scope's `use` statements.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::{ScopeId, Scopes, SymbolId};
use crate::front::fortran::syntax::Use;

/// Libraries that begin each of their names in a way of their own, so that a program's variables are not theirs.
const LIBRARIES: [(&str, &[&str]); 9] = [
    ("mpi", &["mpi_", "pmpi_"]),
    ("omp_lib", &["omp_", "openmp_"]),
    ("openacc", &["acc_", "openacc_"]),
    ("hdf5", &["h5", "hid_t", "hsize_t"]),
    ("netcdf", &["nf90_", "nf_"]),
    ("pnetcdf", &["nf90", "nf_", "nfmpi_"]),
    ("fftw", &["fftw"]),
    ("ieee_", &["ieee_"]),
    ("nvtx", &["nvtx"]),
];

const PARTLY_BUILT_IN: &str = "ieee_arithmetic";

#[derive(Debug, Default)]
pub struct Imports {
    all: Vec<Import>,
    /// For each module, its names that go by others here.
    renamed: HashMap<String, HashSet<String>>,
    /// It uses something that was not read, or a module that does.
    is_incomplete: bool,
    /// What each name that was asked for here has led to.
    answers: RefCell<HashMap<String, Search>>,
}

#[derive(Debug)]
struct Import {
    statement: Use,
    /// The module's name for each that the statement lists.
    listed: HashMap<String, String>,
    /// `None` where it is not known.
    module: Option<ScopeId>,
}

#[derive(Debug, Default)]
pub struct Search {
    pub symbols: IndexSet<SymbolId>,
    pub unknown: IndexSet<String>,
    /// An unknown module is asked for this very name.
    pub hidden: bool,
}

impl Search {
    fn add(&mut self, other: &Self) {
        self.symbols.extend(&other.symbols);
        self.unknown.extend(other.unknown.iter().cloned());
        self.hidden |= other.hidden;
    }
}

impl Imports {
    pub fn modules(&self) -> impl Iterator<Item = ScopeId> {
        self.all.iter().filter_map(|import| import.module)
    }

    /// The module's name for what the scope calls `local`.
    fn remote_name<'a>(&self, import: &'a Import, local: &'a str) -> Option<&'a str> {
        let is_renamed = || self.renamed.get(&import.statement.module).is_some_and(|names| names.contains(local));
        import
            .listed
            .get(local)
            .map(String::as_str)
            .or_else(|| (!import.statement.only && !is_renamed()).then_some(local))
    }
}

fn may_declare(module: &str, name: &str) -> bool {
    let library = LIBRARIES.iter().find(|library| module.starts_with(library.0));
    library.is_none_or(|library| library.1.iter().any(|prefix| name.starts_with(prefix)))
}

impl Scopes {
    pub(super) fn add_use(&mut self, scope: ScopeId, statement: Use, module: Option<ScopeId>) {
        let is_incomplete =
            statement.module == PARTLY_BUILT_IN || module.is_none_or(|module| self[module].rules.imports.is_incomplete);
        self.offered.extend(statement.names.iter().map(|(local, _)| local.clone()));
        let imports = &mut self.rules_mut(scope).imports;
        for (_, remote) in statement.names.iter().filter(|(local, remote)| local != remote) {
            imports.renamed.entry(statement.module.clone()).or_default().insert(remote.clone());
        }
        imports.is_incomplete |= is_incomplete;
        imports.answers.take();
        imports.all.push(Import { listed: statement.names.iter().rev().cloned().collect(), statement, module });
    }

    /// For when a module that others use gains a name.
    pub(super) fn forget_imports(&self) {
        self.scopes.values().for_each(|scope| _ = scope.rules.imports.answers.take());
    }

    pub(super) fn is_settled(&self, search: &Search) -> bool {
        search.symbols.first().is_some_and(|&first| self[first].specifics.is_empty())
    }

    /// Adds what the scope declares or imports under the name.
    pub(super) fn search(&self, scope: ScopeId, name: &str, search: &mut Search) {
        search.symbols.extend(self[scope].symbols.get(name));
        let imports = &self[scope].rules.imports;
        if !self.is_settled(search) && !imports.all.is_empty() {
            let mut answer = Search::default();
            self.follow(imports, name, &mut answer, &mut HashSet::new());
            search.add(&answer);
            imports.answers.borrow_mut().insert(name.to_owned(), answer);
        }
    }

    fn follow<'a>(
        &'a self,
        imports: &'a Imports,
        name: &'a str,
        search: &mut Search,
        visited: &mut HashSet<(ScopeId, &'a str)>,
    ) {
        if self.is_settled(search) || !imports.is_incomplete && !self.offered.contains(name) {
            return;
        }
        if let Some(answer) = imports.answers.borrow().get(name) {
            return search.add(answer);
        }
        for import @ Import { statement, module, .. } in &imports.all {
            let Some(remote) = imports.remote_name(import, name) else { continue };
            match *module {
                _ if self.is_settled(search) => break,
                Some(module) => {
                    let rules = &self[module].rules;
                    let is_public = rules.public.get(remote).copied().unwrap_or(!rules.private_by_default);
                    if is_public && visited.insert((module, remote)) {
                        search.symbols.extend(self[module].symbols.get(remote));
                        self.follow(&rules.imports, remote, search, visited);
                    }
                    if statement.module == PARTLY_BUILT_IN && may_declare(&statement.module, remote) {
                        search.unknown.insert(statement.module.clone());
                    }
                }
                None if statement.only || may_declare(&statement.module, remote) => {
                    search.hidden |= statement.only;
                    search.unknown.insert(statement.module.clone());
                }
                None => {}
            }
        }
    }
}
