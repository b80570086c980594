//! Gives each function that device code reaches its execution space, on every declaration.

use itertools::Itertools;

use super::Adapter;
use super::fitness::{Fitness, Judge};
use super::mention::{Meaning, past_attribute};
use super::trace::{Origin, Tracer};
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::front::c::syntax::{Kind, Node};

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
        }
    }

    /// nvcc checks every instance of a marked template for the device, also one that only the host calls.
    pub(super) fn exempt_shared_templates(&mut self) {
        let (program, symbols) = (self.program, &self.program.symbols);
        let is_template = |outer: &Node| outer.kind() == Kind::TemplateDeclaration;
        let is_input = |&symbol: &SymbolId<'t>| match symbols[symbol].kind {
            SymbolKind::Variable => program.has_open_type(symbol),
            kind => kind == SymbolKind::TypeParameter,
        };
        let inputs = |definition: Node<'t>| program.symbols_in(definition.range()).filter(is_input).collect_vec();
        let definitions = self.reach.functions.keys().map(|&function| symbols[function].declaration);
        let templates =
            definitions.filter(|it| it.ancestors().any(|outer| is_template(&outer)) && !it.specifies("__device__"));
        let templates = templates.map(|definition| (definition, inputs(definition))).collect_vec();
        let (all, judge) = (templates.iter().flat_map(|(_, inputs)| inputs.clone()).collect_vec(), Judge::new(program));
        let shared = Tracer::new(program, self.uses).select(&all, |origin| self.is_host_only(origin, &judge));
        for (definition, _) in templates.into_iter().filter(|(_, inputs)| inputs.iter().any(|it| shared.contains(it))) {
            let outermost = definition.ancestors().take_while(is_template).last().unwrap_or(definition);
            let place = self.before(outermost.position());
            self.result.adaptations.unchecked.insert(place);
        }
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
}
