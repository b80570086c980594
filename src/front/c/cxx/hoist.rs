//! Finds the types that are local to a host function and that a kernel needs.

use itertools::Itertools;

use super::Adapter;
use super::place::member_declaration;
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::HoistedType;

impl<'t> Adapter<'_, 't> {
    pub(super) fn hoist_local_types(&mut self) {
        let program = self.program;
        // A closure is defined in the class whose member makes it.
        let hosts = self.reach.lambdas.keys().filter_map(|&lambda| program.class_around(lambda));
        let mut types = self.reach.types.iter().copied().chain(hosts).filter(|&ty| self.is_stranded(ty)).collect_vec();
        for ty in types.clone() {
            let definition = program.symbols[ty].declaration;
            let needed = program.needs(definition, [definition.range()]).declarations.into_values();
            types.extend(needed.filter_map(|it| program.tag_behind(it)).filter(|&other| self.is_stranded(other)));
        }
        for ty in types.into_iter().unique().sorted_by_key(|&ty| program.symbols[ty].position) {
            self.hoist(ty);
        }
    }

    fn is_stranded(&self, ty: SymbolId<'t>) -> bool {
        let is_in_device_code = self.reach.code.iter().any(|&code| self.program.declares_within(code, ty));
        self.program.is_in_block(ty) && self.program.symbols[ty].body().is_some() && !is_in_device_code
    }

    fn hoist(&mut self, id: SymbolId<'t>) {
        let (program, ty) = (self.program, &self.program.symbols[id]);
        let typedef = ty.declaration.parent().filter(|parent| parent.kind() == Kind::TypeDefinition);
        let tokens = typedef.map_or(ty.declaration.range(), |typedef| typedef.range().start..typedef.range().end - 1);
        let needs = program.needs(typedef.unwrap_or(ty.declaration), [tokens.clone()]);
        let parameters = needs.template_parameters.values().map(|&it| program.template_parameter(it)).collect_vec();
        let holder = self.name_for(ty.declaration, "type");
        let arguments = parameters.iter().map(|(_, name)| name).join(", ");
        let scope = if parameters.is_empty() { holder.clone() } else { format!("{holder}<{arguments}>") };
        let keyword = if parameters.is_empty() { "" } else { "typename " };
        let aliases = typedef.into_iter().flat_map(|it| it.fields(Field::Declarator));
        let types = aliases.filter_map(|it| program.symbols.declared_by(it)).chain((!ty.name.is_empty()).then_some(id));
        let types =
            types.map(|it| (it, format!("using {0} = {keyword}{scope}::{0}", program.symbols[it].name))).collect_vec();
        if types.is_empty() || self.names_class_members(ty.declaration) {
            let what = "a local type in device code that has no name, or that uses members of the enclosing class,";
            return self.refuse(tokens.start, what, "give it a name, and define it outside the function");
        }
        let enumerators =
            ty.body().into_iter().flat_map(Node::children).filter_map(|it| program.symbols.declared_by(it));
        let values = enumerators
            .filter(|&it| program.is_in_block(it))
            .map(|it| (it, format!("constexpr auto {0} = {scope}::{0}", program.symbols[it].name)))
            .collect_vec();
        let rest = tokens.end..program.symbols[ty.scope].node.range().end;
        let used = values.iter().filter(|(it, _)| rest.clone().any(|at| program.word(at) == program.symbols[*it].name));
        let stand_in = types
            .iter()
            .map(|(_, text)| text.clone())
            .unique()
            .chain(used.map(|(_, text)| format!("[[maybe_unused]] static {text}")))
            .join(";\n");
        let declares_variables = typedef.is_none() && program.word(tokens.end) != ";";
        self.allow_unused(&[ty.declaration], &needs);
        self.settle_macros(ty.declaration);
        let hoisted = HoistedType {
            holder,
            above: self.above(ty.declaration),
            template_parameters: parameters,
            members: needs.declarations.values().map(|&needed| self.repeat(needed, true)).unique().collect(),
            span: self.span(tokens),
            stand_in: if declares_variables { format!("{stand_in};\n{}", ty.name) } else { stand_in },
        };
        self.result.adaptations.hoisted.push(hoisted);
        self.result.stand_ins.extend(types.into_iter().chain(values));
    }

    /// Whether a local type relies on a class that is not yet defined where its holder stands.
    fn names_class_members(&self, definition: Node<'t>) -> bool {
        let program = self.program;
        let named = program.symbols_in(definition.range());
        let class = program.class_around(definition);
        named.filter(|&symbol| !program.declares_within(definition, symbol)).any(|symbol| {
            let is_own = class.is_some() && program.class_of(symbol) == class;
            let is_class = program.symbols[symbol].kind == SymbolKind::Class && Some(symbol) == class;
            is_own || is_class && member_declaration(definition).is_some()
        })
    }
}
