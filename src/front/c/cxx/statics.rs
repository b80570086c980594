//! Static data that has no one name at namespace scope: it belongs to a template, or is reached through a template's
//! parameter or an object. The runtime cannot be told of it at the program's start, as it is of other globals.

use itertools::Itertools;

use super::Adapter;
use super::uses::last_name;
use crate::front::c::Program;
use crate::front::c::symbols::{Path, ScopeKind, SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::spelling::listed;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Static {
    /// A `constexpr` array or object, of which `pl::table` gives the device a copy.
    Table,
    /// Its value is known only at run time.
    Variable,
}

/// What stands before and after a table's name, or else before and after the object through which it is named.
pub fn table_text(name: Node<'_>) -> (&'static str, String) {
    let through_object = || format!(")>::{}>()", last_name(name));
    match name.field(Field::Operator).map(Node::word) {
        Some("->") => ("pl::table<&pl::value_t<decltype(*", through_object()),
        Some(_) => ("pl::table<&pl::value_t<decltype(", through_object()),
        None => ("pl::table<&", ">()".to_owned()),
    }
}

impl<'t> Program<'t> {
    /// What a name or a selected member is, if it is such data and not a constant number.
    pub fn static_named(&self, name: Node<'t>) -> Option<Static> {
        let candidates = self.static_candidates(name);
        let is_constexpr = |&id: &SymbolId<'t>| self.symbols[id].declaration.specifies("constexpr");
        // A type that is only a name may be a number's or a class's, which the use tells.
        let has_parts = name.tree().tokens.get(name.range().end).is_some_and(|next| listed("[ .", &next.text));
        let is_class = |id: SymbolId<'t>| {
            let specifiers = self.specifiers(id);
            let named = self.symbols_in(specifiers.clone());
            named.filter_map(|ty| self.symbols[self.symbols.members_of(ty)?].owner).last().map_or_else(
                || specifiers.into_iter().any(|at| listed("array pair tuple complex", self.word(at))),
                |ty| self.symbols[ty].kind == SymbolKind::Class && self.word_before(self.symbols[id].position) != "*",
            )
        };
        if candidates.iter().all(is_constexpr) {
            candidates.iter().any(|&id| has_parts || self.array_rank(id) > 0 || is_class(id)).then_some(Static::Table)
        } else {
            candidates.iter().any(|&id| !self.is_constant(id)).then_some(Static::Variable)
        }
    }

    /// The variables that it may name; none unless all are such data.
    pub(super) fn static_candidates(&self, name: Node<'t>) -> Vec<SymbolId<'t>> {
        let symbols = &self.symbols;
        let is_part = |outer: Node| matches!(outer.kind(), Kind::QualifiedIdentifier | Kind::TemplateFunction);
        let namesakes = || self.members_named(&last_name(name)).into_iter().map(|it| symbols.definition(it)).unique();
        let is_variable = |id: &SymbolId<'t>| symbols[*id].kind == SymbolKind::Variable;
        let is_static = |id: &SymbolId<'t>| {
            is_variable(id)
                && !symbols.needs_object(*id)
                && !self.lives_on_device(*id)
                && !symbols[*id].declaration.specifies("__shared__")
        };
        let candidates = match name.kind() {
            _ if name.role() == Some(Field::Declarator) || name.parent().is_some_and(is_part) => Vec::new(),
            Kind::FieldExpression if name.field(Field::Argument).is_some_and(|it| self.is_of_library(it)) => Vec::new(),
            Kind::FieldExpression if self.word(name.range().end) == "[" && !name.is_in_directive() => {
                namesakes().filter(is_variable).collect()
            }
            Kind::Identifier | Kind::QualifiedIdentifier | Kind::TemplateFunction => match symbols.resolve(name) {
                Some(id) => Vec::from_iter(self.has_no_global(id, name).then_some(id)),
                None if self.is_dependent(name) => {
                    let is_called = name.role() == Some(Field::Function);
                    let fits = |&it: &SymbolId<'t>| is_called || symbols[it].kind != SymbolKind::Function;
                    namesakes().filter(|it| fits(it) && !symbols.needs_object(*it)).collect()
                }
                None => Vec::new(),
            },
            _ => Vec::new(),
        };
        if candidates.iter().all(is_static) { candidates } else { Vec::new() }
    }

    /// Whether the object is a variable whose type starts with a name that none of the user's files declares.
    fn is_of_library(&self, object: Node<'t>) -> bool {
        let ty = self.symbols.resolve(object).and_then(|id| self.symbols[id].declaration.field(Field::Type));
        ty.is_some_and(|ty| {
            matches!(ty.kind(), Kind::QualifiedIdentifier | Kind::TemplateType | Kind::TypeIdentifier)
                && self.symbols.lookup(ty.word(), ty.position()).is_none()
        })
    }

    /// A `constexpr` function cannot ask the runtime for a table either.
    fn has_no_global(&self, id: SymbolId<'t>, name: Node<'t>) -> bool {
        let (symbols, declaration) = (&self.symbols, self.symbols[id].declaration);
        let is_constexpr = |id: SymbolId<'t>| symbols[id].declaration.specifies("constexpr");
        matches!(symbols.scope_kind(id), ScopeKind::Class | ScopeKind::Namespace)
            && (declaration.ancestors().any(|outer| outer.kind() == Kind::TemplateDeclaration)
                || is_constexpr(id) && symbols.function_at(name.position()).is_some_and(is_constexpr))
    }

    /// Whether a name that cannot be resolved starts from a type of the user's.
    fn is_dependent(&self, name: Node<'t>) -> bool {
        let first = Path::new(name.tokens()).qualifiers.into_iter().next();
        first.is_some_and(|first| self.symbols.lookup(&first, name.position()).is_some())
    }
}

impl<'t> Adapter<'_, 't> {
    /// Regions are printed from the IR, which has these changes already.
    pub(super) fn adapt_tables(&mut self) {
        let (program, reach) = (self.program, self.reach);
        let names = reach.code.iter().flat_map(|code| code.descendants()).unique();
        for name in names.filter(|&name| program.static_named(name) == Some(Static::Table)) {
            self.result.adaptations.headers.insert("table.cuh");
            // nvcc names the device's copy in host code of its own, outside the class.
            program.static_candidates(name).into_iter().for_each(|table| self.expose(table));
            if !reach.regions.iter().any(|region| region.range().contains(&name.position())) {
                let ((before, after), span) = (table_text(name), self.span(name.range()));
                self.respell(span, format!("{before}{}{after}", name.field(Field::Argument).unwrap_or(name).text()));
            }
        }
    }
}
