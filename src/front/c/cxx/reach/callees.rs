//! The functions that the code read so far may call, by name or without one.

use itertools::Itertools;

use super::Search;
use crate::front::c::cxx::fitness::Fitness;
use crate::front::c::symbols::{CONSTRUCTOR, SymbolId, SymbolKind};
use crate::front::c::syntax::Kind;
use crate::spelling::listed;

impl<'t> Search<'_, 't> {
    /// Takes what the code read so far may call, given the types that are held so far.
    pub(super) fn take_callees(&mut self) {
        let program = self.program;
        while let Some(&part) = self.parts.get_index(self.parts_held) {
            self.parts_held += 1;
            program.tag_behind(part).into_iter().for_each(|ty| self.hold(ty));
            if program.symbols[part].kind == SymbolKind::Alias {
                self.parts.extend(program.symbols_in(program.symbols[part].declaration.range()));
            }
        }
        for function in self.functions_named.clone() {
            let mut candidates = program.candidates(function);
            candidates.retain(|&candidate| self.is_viable(candidate));
            if candidates.is_empty() {
                candidates = program.symbols.overloads(function);
            }
            self.take_best(candidates, Fitness::Doubtful);
        }
        let found = self.found_by_arguments.iter().copied().filter(|&it| self.is_viable(it) && self.is_associated(it));
        for (_, overloads) in &found.collect_vec().into_iter().chunk_by(|&it| &program.symbols[it].name) {
            self.take_best(overloads.collect(), Fitness::Doubtful);
        }
        for name in self.members_named.clone() {
            let mut members = program.members_named(name);
            members.retain(|&member| program.class_of(member).is_some_and(|class| self.reach.types.contains(&class)));
            self.take_best(program.definitions(members.iter().copied()), Fitness::Doubtful);
            let others = members.into_iter().filter(|&it| program.symbols[it].kind != SymbolKind::Function);
            others.for_each(|member| self.named(member, false));
        }
        let implied = program.symbols.iter().map(|(id, _)| id).filter(|&id| self.may_be_implied(id));
        for function in program.definitions(implied) {
            if self.overriders(function).into_iter().all(|other| self.judge.symbol(other) == Fitness::Fit) {
                self.take_best(vec![function], Fitness::Fit);
            }
        }
        for function in self.reach.functions.keys().copied().collect::<Vec<_>>() {
            self.overriders(function).into_iter().for_each(|other| self.take_best(vec![other], Fitness::Fit));
        }
    }

    /// An overload for a class of which device code holds no value is not the one that is meant.
    fn is_viable(&self, function: SymbolId<'t>) -> bool {
        self.parameter_classes(function).all(|class| self.reach.types.contains(&class))
    }

    /// Whether device code holds a type of the function's namespace.
    fn is_associated(&self, function: SymbolId<'t>) -> bool {
        let symbols = &self.program.symbols;
        let homes = self.reach.types.iter().flat_map(|&ty| symbols.outwards(symbols[ty].scope));
        homes.into_iter().any(|home| home == symbols[function].scope)
    }

    fn overriders(&self, function: SymbolId<'t>) -> Vec<SymbolId<'t>> {
        if self.has_virtuals { self.program.overriders(function) } else { Vec::new() }
    }

    fn parameter_classes(&self, function: SymbolId<'t>) -> impl Iterator<Item = SymbolId<'t>> {
        let (program, symbols) = (self.program, &self.program.symbols);
        let named = symbols[function].parameters().into_iter().flat_map(|it| program.mentions(it.range()));
        let types = named.filter_map(|mention| symbols[symbols.members_of(mention.symbol()?)?].owner);
        types.filter(|&ty| symbols[ty].kind == SymbolKind::Class)
    }

    /// Whether the code read so far may call a function without naming it.
    fn may_be_implied(&self, id: SymbolId<'t>) -> bool {
        let (program, function) = (self.program, &self.program.symbols[id]);
        let is_used = match function.name.strip_prefix("operator") {
            _ if function.kind != SymbolKind::Function => false,
            Some(symbol) if symbol.starts_with(|first: char| first.is_ascii_punctuation() && first != '_') => {
                listed("() [] * ++ != == >>", symbol) || self.operators.contains(symbol)
            }
            _ => {
                let is_conversion = function
                    .declarator
                    .is_some_and(|it| it.descendants().any(|part| part.kind() == Kind::OperatorCast));
                is_conversion || function.name == CONSTRUCTOR || function.name.starts_with('~')
            }
        };
        is_used
            && match program.class_of(id) {
                Some(class) => self.reach.types.contains(&class),
                // One whose operands are all template parameters is found through their namespace.
                None if function.is_template() && self.parameter_classes(id).next().is_none() => self.is_associated(id),
                None => self.parameter_classes(id).any(|class| self.reach.types.contains(&class)),
            }
    }
}
