//! Gives each function that device code reaches its execution space, on every declaration.

use super::Adapter;
use super::fitness::{Fitness, Judge};
use super::mention::{Meaning, past_attribute};
use super::standard;
use super::trace::{Arrival, Origin, Tracer};
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};

impl<'t> Adapter<'_, 't> {
    pub(super) fn mark_functions(&mut self) {
        let (program, symbols) = (self.program, &self.program.symbols);
        for (&function, fitness) in &self.reach.functions {
            let is_prototype = |&other: &SymbolId<'t>| {
                let definition = symbols.function_definition(other);
                // Declarations of one function may spell its types differently.
                let is_unmatched = symbols[definition].body().is_none() && !program.has_implied_body(other);
                definition == function
                    || is_unmatched && symbols[other].parameters().len() == symbols[function].parameters().len()
            };
            let declarations: Vec<_> = symbols.redeclarations(function).into_iter().filter(is_prototype).collect();
            let is_inferred = |&it: &SymbolId<'t>| {
                let declaration = symbols[it].declaration;
                let is_pure = program.word(declaration.range().end.wrapping_sub(2)) == "0";
                let is_in_class = super::place::member_declaration(declaration).is_some();
                declaration.specifies("__device__") || program.has_implied_body(it) && !is_pure && is_in_class
            };
            if declarations.iter().any(is_inferred) {
                continue;
            }
            for declaration in declarations.into_iter().map(|it| symbols[it].declaration) {
                let attributes = |&at: &usize| past_attribute(&program.tree.tokens, at);
                let start = std::iter::successors(Some(declaration.position()), attributes).last();
                let place = self.before(start.unwrap_or_default());
                self.result.adaptations.marks.insert(place, *fitness == Fitness::DeviceOnly);
            }
            if self.has_host_only_arguments(function) {
                let definition = symbols[function].declaration;
                let heads = definition.ancestors().take_while(|outer| outer.kind() == Kind::TemplateDeclaration);
                let place = self.before(heads.last().unwrap_or(definition).position());
                self.result.adaptations.unchecked.insert(place);
            }
        }
    }

    /// nvcc checks every instance of a marked template for the device, also one that only the host calls.
    fn has_host_only_arguments(&self, function: SymbolId<'t>) -> bool {
        let (program, symbols) = (self.program, &self.program.symbols);
        let definition = symbols[function].declaration;
        if !definition.ancestors().any(|outer| outer.kind() == Kind::TemplateDeclaration) {
            return false;
        }
        let is_input = |&symbol: &SymbolId<'t>| {
            symbols[symbol].kind == SymbolKind::TypeParameter
                || symbols[symbol].kind == SymbolKind::Variable && program.has_open_type(symbol)
        };
        let inputs = program.mentions(definition.range()).into_iter().filter_map(|it| it.symbol()).filter(is_input);
        let (mut tracer, judge) = (Tracer::new(program, self.uses), Judge::new(program));
        let mut origins = inputs.flat_map(|input| tracer.trace(input, Arrival::Possible));
        origins.any(|(origin, arrival)| arrival > Arrival::Types && self.is_host_only(origin, &judge))
    }

    fn is_host_only(&self, origin: Origin<'t>, judge: &Judge<'_, 't>) -> bool {
        let (program, reach) = (self.program, self.reach);
        match origin {
            Origin::Lambda(lambda) => {
                !reach.lambdas.contains_key(&lambda)
                    && !reach.code.iter().any(|it| it.range().contains(&lambda.position()))
            }
            Origin::Type(ty) => {
                let has_functions =
                    program.members(ty).iter().any(|&it| program.symbols[it].kind == SymbolKind::Function);
                has_functions && !reach.types.contains(&ty)
            }
            Origin::Function(function, _) => {
                !reach.functions.contains_key(&program.symbols.function_definition(function))
            }
            Origin::Foreign(position) => match program.mention(position).map(|mention| mention.meaning) {
                Some(Meaning::Foreign(path)) => matches!(judge.foreign(&path, position), Fitness::Unfit(_)),
                _ => false,
            },
        }
    }

    /// Mends the calls of listed library functions that nvcc would not take as they are written.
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
            if named.is_some_and(|it| !program.is_in_block(it) && program.is_constant(it)) {
                let span = self.span(argument.range());
                self.respell(span, format!("decltype({0})({0})", argument.text()));
            }
        }
    }
}
