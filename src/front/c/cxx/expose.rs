//! Finds the members that are not public and that a kernel, which cannot be a member itself, has to name.

use itertools::Itertools;

use super::Adapter;
use super::mention::{Meaning, Mention};
use super::place::{access_of, member_declaration};
use crate::front::c::symbols::{CONSTRUCTOR, SymbolId, SymbolKind};
use crate::front::c::syntax::{Kind, Node};
use crate::ir::Member;

impl<'t> Adapter<'_, 't> {
    pub(super) fn expose_members(&mut self) {
        let (program, reach) = (self.program, self.reach);
        let hosts = self.result.lambdas.iter().filter_map(|&lambda| program.class_around(lambda));
        // nvcc takes no private type as the argument of a kernel, nor one that is nested in such a type.
        let types = reach.types.iter().copied().chain(hosts);
        let mut needed: Vec<_> =
            types.flat_map(|ty| std::iter::successors(Some(ty), |&it| program.class_of(it))).collect();
        for &region in &reach.regions {
            if let Some(class) = program.class_around(region) {
                self.result.attached.insert(class, self.followed_members(class));
            }
            needed
                .extend(program.mentions(region.range()).iter().flat_map(|mention| self.members_for(region, mention)));
        }
        needed.into_iter().for_each(|symbol| self.expose(symbol));
    }

    pub(super) fn expose(&mut self, symbol: SymbolId<'t>) {
        let program = self.program;
        if program.class_of(symbol).is_some() {
            let declarations = program.symbols.redeclarations(symbol).into_iter();
            let members = declarations.filter_map(|it| member_declaration(program.symbols[it].declaration));
            for member in members.filter(|&member| access_of(member) != "public") {
                let exposed = Member { span: self.span(member.range()), access: access_of(member) };
                self.result.adaptations.exposed.insert(exposed);
            }
        }
    }

    /// The data members that the functions of `class` can name, that may be pointers, and that device code names.
    pub(super) fn followed_members(&self, class: SymbolId<'t>) -> Vec<String> {
        let (program, symbols) = (self.program, &self.program.symbols);
        let may_point = |&field: &SymbolId<'t>| {
            let is_pointer = symbols[field].declarator.is_some_and(|it| it.kind() == Kind::PointerDeclarator);
            let is_alias = program
                .mentions(program.specifiers(field))
                .first()
                .and_then(Mention::symbol)
                .is_some_and(|ty| matches!(symbols[ty].kind, SymbolKind::Alias | SymbolKind::TypeParameter));
            let is_visible =
                program.class_of(field) == Some(class) || access_of(symbols[field].declaration) != "private";
            symbols[field].kind == SymbolKind::Variable
                && symbols.needs_object(field)
                && is_visible
                && (is_pointer || is_alias)
        };
        let names = self
            .reach
            .code
            .iter()
            .flat_map(|code| code.tokens())
            .filter(|token| token.is_name())
            .map(|token| &token.text)
            .unique();
        names.filter(|name| symbols.member(class, name).is_some_and(|field| may_point(&field))).cloned().collect()
    }

    fn members_for(&self, region: Node<'t>, mention: &Mention<'t>) -> Vec<SymbolId<'t>> {
        let (program, symbols) = (self.program, &self.program.symbols);
        let own = program.class_around(region);
        // The launcher is given the data members of `*this` as variables of their own.
        let is_passed =
            |member: SymbolId<'t>| symbols[member].kind == SymbolKind::Variable && symbols.needs_object(member);
        match mention.meaning {
            Meaning::Symbol(class) if Some(class) == own => symbols.member(class, CONSTRUCTOR).into_iter().collect(),
            Meaning::Symbol(symbol) if !is_passed(symbol) => vec![symbol],
            Meaning::Member => {
                let is_of_this = program.word(mention.tokens.start.wrapping_sub(2)) == "this";
                let has_friends =
                    |class: SymbolId<'t>| symbols[class].declaration.tokens().iter().any(|it| it.is("friend"));
                let is_open = |member: &SymbolId<'t>| program.class_of(*member).is_some_and(has_friends);
                let befriended = program.members_named(mention.name).into_iter().filter(is_open);
                let members = own.and_then(|class| symbols.member(class, mention.name)).into_iter().chain(befriended);
                members.filter(|&member| !(is_of_this && is_passed(member))).collect()
            }
            _ => Vec::new(),
        }
    }
}
