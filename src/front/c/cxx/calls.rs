//! Mends the uses of the standard library that nvcc would not take as they are written.

use super::mention::Meaning;
use super::{Adapter, standard};
use crate::front::c::syntax::{Field, Kind, Node};

impl<'t> Adapter<'_, 't> {
    pub(super) fn adapt_library_calls(&mut self) {
        let program = self.program;
        let is_complex = |at: usize| program.word(at) == "complex" && program.word(at + 1) == "<";
        if !self.reach.code.is_empty() && (0..program.tree.tokens.len()).any(is_complex) {
            self.result.adaptations.headers.insert("std_complex.cuh");
        }
        for code in &self.reach.code {
            for mention in program.mentions(code.range()) {
                let Meaning::Foreign(path) = &mention.meaning else { continue };
                if path.name == "swap" && path.may_be_standard() {
                    self.result.adaptations.headers.insert("swap.cuh");
                    let is_introduced =
                        program.local_usings(code.innermost(mention.position())).iter().any(|it| it.ends_with("swap;"));
                    if path.is_qualified() || !is_introduced {
                        let span = self.span(mention.tokens);
                        self.respell(span, "pl::swap");
                    }
                } else if standard::chooses(&path.name) && path.may_be_standard() {
                    self.copy_constant_arguments(code.innermost(mention.position()));
                }
            }
        }
    }

    /// A constant outside any function has no address on the device, so `std::min` must be given a copy of it.
    fn copy_constant_arguments(&mut self, callee: Node<'t>) {
        let program = self.program;
        let call = callee.ancestors().find(|outer| outer.kind() == Kind::CallExpression);
        for argument in call.and_then(|call| call.field(Field::Arguments)).into_iter().flat_map(Node::children) {
            let is_name = matches!(argument.kind(), Kind::Identifier | Kind::QualifiedIdentifier);
            let named = program.symbols.resolve(argument).filter(|_| is_name);
            let named = named.map_or_else(|| program.static_candidates(argument), |only| vec![only]);
            let is_table = program.static_named(argument).is_some();
            if !named.is_empty()
                && !is_table
                && named.into_iter().all(|it| !program.is_in_block(it) && program.is_constant(it))
            {
                let span = self.span(argument.range());
                self.respell(span, format!("decltype({0})({0})", argument.text()));
            }
        }
    }
}
