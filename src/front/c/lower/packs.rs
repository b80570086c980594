//! Parameter packs in regions. A kernel takes one as a single value, which is unpacked around each of its expansions.

use itertools::Itertools;

use super::expr::forget_text;
use super::{Code, Lowering};
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Effect, Expr, ExprKind, Part, Type};

impl<'t> Lowering<'t> {
    pub(super) fn is_pack(&self, id: SymbolId<'t>) -> bool {
        let kind = self.symbols[id].declaration.kind();
        matches!(kind, Kind::VariadicParameterDeclaration | Kind::VariadicTypeParameterDeclaration)
    }

    /// Whether the symbol is a pack of the host's that the code being lowered cannot expand as it stands.
    fn is_packed(&self, id: SymbolId<'t>) -> bool {
        self.context.code == Code::Region
            && self.is_pack(id)
            && !self.context.repeated.contains(&id)
            && self.context.body.is_some_and(|body| !body.range().contains(&self.symbols[id].position))
    }

    /// `None` unless the node expands a function's parameter pack in a region.
    pub(super) fn unpacking(&mut self, node: Node<'t>) -> Option<Expr> {
        let list = node.field(Field::Arguments).or(node.field(Field::Value));
        let expands = matches!(node.kind(), Kind::FoldExpression | Kind::SizeofExpression | Kind::LambdaExpression)
            || list.is_some_and(|list| list.child(Kind::ParameterPackExpansion).is_some());
        let names = node.descendants().filter(|name| expands && name.kind() == Kind::Identifier);
        let is_argument = |id: &SymbolId<'t>| self.symbols[*id].kind == SymbolKind::Variable && self.is_packed(*id);
        let id = names.filter_map(|name| self.symbols.resolve(name)).find(is_argument)?;
        let (name, variable) = (&self.symbols[id].name, self.variable(id));
        let packed = &mut self.unit.variables[variable];
        (packed.name, packed.host_name) = (format!("{name}_pack"), format!("pl::pack({name}...)"));
        (packed.ty, packed.deduced) = (Type::Const(Box::new(Type::Closure)), true);
        self.unit.adaptations.headers.insert("pack.cuh");
        self.context.repeated.insert(id);
        let mut inner = self.expr(node);
        self.context.repeated.remove(&id);
        self.changes += 1;
        forget_text(&mut inner);
        let parts = vec![
            Part::Text(format!("std::apply([&](auto &...{name}) -> decltype(auto) {{ return ")),
            Part::Expr(inner),
            Part::Text("; }, ".to_owned()),
            Part::Expr(self.unit.use_of(variable)),
            Part::Text(".values)".to_owned()),
        ];
        Some(Expr::new(ExprKind::Opaque { parts, effect: Effect::Writes }, Type::Unknown))
    }

    /// Refuses the packs that a region names where no expression can unpack them.
    pub(super) fn check_packs(&mut self, region: Node<'t>) {
        let is_unpacked = |name: &Node| {
            let mut around = name.ancestors().take_while(|&outer| outer != region);
            around.any(|outer| {
                matches!(outer.kind(), Kind::CallExpression | Kind::CompoundLiteralExpression | Kind::FoldExpression)
                    || matches!(outer.kind(), Kind::SizeofExpression | Kind::LambdaExpression)
            })
        };
        let names = region.descendants().filter(|name| matches!(name.kind(), Kind::Identifier | Kind::TypeIdentifier));
        let is_lost = |name: &Node<'t>| {
            let pack = self.symbols.resolve(*name).filter(|&id| self.is_packed(id));
            pack.is_some_and(|id| self.symbols[id].kind != SymbolKind::Variable || !is_unpacked(name))
        };
        for name in names.filter(is_lost).collect_vec() {
            let help = "expand a function's pack in a call or a fold, and a template's before the region";
            self.refuse(name, format!("this use of the pack `{}`", name.word()), help);
        }
    }
}
