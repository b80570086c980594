//! Finds the user's function objects that hold a closure, which must reach a kernel as that closure would.

use itertools::Itertools;

use super::Adapter;
use super::trace::{Origin, Tracer};
use super::uses::CALL_OPERATOR;
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::front::c::syntax::Kind;
use crate::ir::Wrapper;

impl<'t> Adapter<'_, 't> {
    pub(super) fn find_wrappers(&mut self) {
        let (program, reach) = (self.program, self.reach);
        let classes = reach
            .types
            .iter()
            .copied()
            .filter(|&class| !reach.regions.is_empty() && self.is_pure_function(class))
            .collect_vec();
        let is_value = |&field: &SymbolId<'t>| {
            program.symbols.needs_object(field)
                && program.symbols[field].declarator.is_some_and(|it| it.kind() == Kind::FieldIdentifier)
        };
        let fields = classes.iter().flat_map(|&class| program.members(class)).copied().filter(is_value).collect_vec();
        let is_closure = |origin| matches!(origin, Origin::Lambda(lambda) if self.result.lambdas.contains(&lambda));
        let closures = Tracer::new(program, self.uses).select(&fields, is_closure);
        for class in classes {
            let fields = program.members(class).iter().filter(|field| is_value(field) && closures.contains(field));
            let fields = fields.map(|&field| program.symbols[field].name.clone()).collect_vec();
            let body = program.symbols[class].body().filter(|_| !fields.is_empty());
            if let Some(body) = body {
                let (name, end) = (program.symbols[class].name.clone(), self.before(body.range().end - 1));
                self.result.adaptations.wrappers.push(Wrapper { name, fields, end });
            }
        }
    }

    /// Whether device code calls objects of the class and leaves them unchanged, so that a copy will do.
    fn is_pure_function(&self, class: SymbolId<'t>) -> bool {
        let (program, symbols) = (self.program, &self.program.symbols);
        let calls = symbols.member(class, CALL_OPERATOR).into_iter().flat_map(|call| symbols.overloads(call));
        let is_const = |call: SymbolId<'t>| {
            let parameters = symbols[call].declarator.and_then(|declarator| declarator.parameter_list());
            parameters.is_some_and(|list| program.word(list.range().end) == "const")
        };
        let is_mutable = |&member: &SymbolId<'t>| {
            symbols[member].kind == SymbolKind::Variable && symbols[member].declaration.specifies("mutable")
        };
        calls.map(is_const).all_equal_value() == Ok(true) && !program.members(class).iter().any(is_mutable)
    }
}
