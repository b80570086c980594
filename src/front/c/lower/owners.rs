//! The classes around a region. Its kernel stands outside them, and above any whose body holds the region.

use std::collections::HashSet;

use itertools::Itertools;

use super::Lowering;
use super::functions::parameter_declaration;
use crate::front::c::symbols::{Path, SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::TemplateParameter;
use crate::report::Diagnostic;

impl<'t> Lowering<'t> {
    /// How a kernel declares a type of the function or its classes, or one of that type's values.
    pub(super) fn stand_in(&mut self, id: SymbolId<'t>, region: Node<'t>) -> Option<String> {
        if let Some(hoisted) = self.stand_ins.get(&id) {
            return Some(format!("{hoisted};"));
        }
        if self.classes_around(region).contains(&id) {
            self.spell_owner(id, region);
            return None;
        }
        let symbol = &self.symbols[id];
        let defines = symbol.declaration.field(Field::Type).is_some_and(|ty| ty.field(Field::Body).is_some());
        let is_type = symbol.kind.is_tag() && !symbol.is_template() || symbol.kind == SymbolKind::Alias && defines;
        let owner = (is_type || symbol.kind == SymbolKind::Enumerator).then(|| self.owner_of(id, region))??;
        let name = &symbol.name;
        Some(if is_type {
            format!("using {name} = typename {owner}::{name};")
        } else {
            format!("constexpr auto {name} = {owner}::{name};")
        })
    }

    /// How a kernel names the class through which the code at `place` sees a member.
    pub(super) fn owner_of(&mut self, member: SymbolId<'t>, place: Node<'t>) -> Option<String> {
        let symbols = self.symbols;
        let has_it = |&class: &SymbolId<'t>| {
            symbols.member(class, &symbols[member].name).is_some_and(|it| symbols[it].scope == symbols[member].scope)
        };
        let class = self.classes_around(place).into_iter().find(has_it)?;
        Some(self.spell_owner(class, place))
    }

    /// The innermost first.
    fn classes_around(&self, place: Node<'t>) -> Vec<SymbolId<'t>> {
        let own = self.program.class_around(self.in_file(place)).filter(|_| !self.is_c());
        std::iter::successors(own, |&inner| self.program.class_of(inner)).collect()
    }

    /// The node itself, or its directive.
    fn in_file(&self, node: Node<'t>) -> Node<'t> {
        self.program.tree.root().innermost(node.position())
    }

    fn is_open(&self, class: SymbolId<'t>, place: Node<'t>) -> bool {
        self.symbols[class].declaration.range().contains(&place.position())
    }

    /// Above a class, a kernel can name it only through a template parameter.
    fn spell_owner(&mut self, class: SymbolId<'t>, place: Node<'t>) -> String {
        if !self.is_open(class, place) {
            return self.class_spelling(class, place.position());
        }
        self.context.owners.insert(class);
        let is_template = self.context.body.is_some_and(|region| self.gives_arguments(region, class));
        if is_template { self.own_instance(class) } else { self.symbols[class].name.clone() }
    }

    /// A template parameter takes no qualifier, and needs `typename` before a type of its own.
    pub(super) fn check_qualified_owners(&mut self, region: Node<'t>) {
        let open = self.classes_around(region).into_iter().filter(|&it| self.is_open(it, region)).collect_vec();
        let is_path = |node: &Node| node.kind() == Kind::QualifiedIdentifier;
        for name in region.descendants().filter(|node| is_path(node) && !node.parent().is_some_and(|it| is_path(&it))) {
            let path = Path::new(name.tokens());
            let parts = path.qualifiers.iter().chain([&path.name]);
            let is_owner = |part: &String| open.iter().any(|&class| self.symbols[class].name == *part);
            let (Some(at), Some(named)) = (parts.into_iter().position(is_owner), self.symbols.resolve(name)) else {
                continue;
            };
            let lacks_keyword =
                self.symbols[named].kind.is_type() && !self.program.tree.tokens[name.position() - 1].is("typename");
            if at > 0 || path.is_absolute || lacks_keyword {
                let what = format!("`{}` in a region in the body of its class", name.text());
                let help = "leave out the qualifier, or define the function outside the class";
                self.diagnostics.push(Diagnostic::unsupported(name.span(), what, help));
            }
        }
    }

    /// Whether a symbol's type leads, through aliases and members too, to a class whose body holds `place`.
    pub(super) fn leads_to_open_class(&self, symbol: SymbolId<'t>, place: Node<'t>) -> bool {
        let (program, symbols) = (self.program, self.symbols);
        let is_in_class = self.in_file(place).ancestors().any(|outer| outer.kind().is_class());
        let (mut seen, mut pending) = (HashSet::from([symbol]), Vec::from_iter(is_in_class.then_some(symbol)));
        while let Some(id) = pending.pop() {
            let declaration = symbols[id].declaration;
            let tokens = match symbols[id].kind {
                SymbolKind::Class if self.is_open(id, place) => return true,
                SymbolKind::Class | SymbolKind::Alias => declaration.range(),
                _ if declaration.field(Field::Type).is_some_and(|ty| ty.word() == "auto") => declaration.range(),
                _ => program.specifiers(id),
            };
            let is_inferred = symbols[id].kind == SymbolKind::Variable;
            let types = program.symbols_in(tokens).filter(|&named| is_inferred || symbols[named].kind.is_type());
            pending.extend(types.filter(|&named| seen.insert(named)));
        }
        false
    }

    /// The template parameter that stands for the class in a kernel, under its own name.
    pub(super) fn owner_parameter(&mut self, class: SymbolId<'t>, region: Node<'t>) -> TemplateParameter {
        let (symbols, name) = (self.symbols, &self.symbols[class].name);
        let primary = symbols[symbols.redeclarations(class)[0]].declaration.parent();
        let parameters = primary.and_then(|template| template.field(Field::Parameters));
        let Some(parameters) = parameters.filter(|_| self.gives_arguments(region, class)) else {
            return (format!("class {name}"), name.clone());
        };
        if let Some(bare) = region.tokens().windows(2).find(|pair| pair[0].is(name) && !pair[1].is("<")) {
            let what = format!("a region in the body of `{name}` that names it both with and without arguments");
            let help = format!("write `{}` here", self.own_instance(class));
            self.diagnostics.push(Diagnostic::unsupported(bare[0].span, what, &help));
        }
        let parameters = parameters.children().map(parameter_declaration).join(", ");
        (format!("template <{parameters}> class {name}"), name.clone())
    }

    /// Whether the region names the class as a template.
    fn gives_arguments(&self, region: Node<'t>, class: SymbolId<'t>) -> bool {
        region.tokens().windows(2).any(|pair| pair[0].is(&self.symbols[class].name) && pair[1].is("<"))
    }

    /// `Field<T>`, for what the name of a template means in its own body.
    fn own_instance(&self, class: SymbolId<'t>) -> String {
        let (symbols, declaration) = (self.symbols, self.symbols[class].declaration);
        let specialised = declaration.field(Field::Name).filter(|name| name.kind() == Kind::TemplateType);
        let parameters = &symbols[symbols.scope_at(declaration.position())].symbols;
        let mut arguments = parameters.iter().map(|&parameter| self.template_argument(parameter));
        specialised.map_or_else(|| format!("{}<{}>", symbols[class].name, arguments.join(", ")), Node::text)
    }
}
