//! Structured bindings, as a variable for the whole value and one for each of its parts.

use itertools::Itertools;

use super::expr::{enclosed, index};
use super::{Lowering, typing};
use crate::front::c::symbols::SymbolKind;
use crate::front::c::syntax::{Kind, Node};
use crate::ir::{Effect, Expr, ExprKind, Stmt, Type, Variable, VariableId};

/// The `[a, b]` in a declarator.
pub(super) fn bound_names(declarator: Node) -> Option<Node> {
    declarator.declarator_chain().find(|part| part.kind() == Kind::StructuredBindingDeclarator)
}

fn binds_reference(declarator: Node) -> bool {
    declarator.declarator_chain().any(|part| part.kind() == Kind::ReferenceDeclarator)
}

impl<'t> Lowering<'t> {
    pub(super) fn bound_whole(&mut self, declaration: Node<'t>, declarator: Node<'t>) -> VariableId {
        let names = bound_names(declarator).into_iter().flat_map(Node::children).map(Node::word).join("_");
        let ty = self.unspellable_type("auto".to_owned(), Type::Unknown);
        let ty = if declaration.specifies("const") { Type::Const(Box::new(ty)) } else { ty };
        let ty = if binds_reference(declarator) { Type::Reference(Box::new(ty)) } else { ty };
        self.changes += usize::from(!self.is_in_place());
        self.unit.variables.alloc(Variable { deduced: true, ..Variable::new(format!("{names}_whole"), ty) })
    }

    /// Declares the names of a structured binding, if the declarator is one, from `whole` of type `ty`.
    pub(super) fn bindings(&mut self, declarator: Node<'t>, whole: VariableId, ty: &Type) -> Vec<Stmt> {
        let symbols = self.symbols;
        let names = bound_names(declarator).into_iter().flat_map(Node::children);
        let declare = |(at, symbol)| {
            let (variable, part) = (self.variable(symbol), self.part_of(self.unit.use_of(whole), ty, at));
            let named = self.unspellable_type("auto".to_owned(), typing::value_type(&part.ty));
            let is_reference = binds_reference(declarator);
            self.unit.variables[variable].ty = if is_reference { Type::Reference(Box::new(named)) } else { named };
            Stmt::declare(variable, part)
        };
        names.filter_map(|name| symbols.declared_by(name)).enumerate().map(declare).collect()
    }

    fn part_of(&mut self, whole: Expr, ty: &Type, at: usize) -> Expr {
        let symbols = self.symbols;
        let members = self.class_of(ty).and_then(|class| symbols.members_of(class));
        let members = members.into_iter().flat_map(|scope| &symbols[scope].symbols);
        let mut fields = members.filter(|&&id| symbols[id].kind == SymbolKind::Variable && symbols.needs_object(id));
        match fields.nth(at) {
            Some(&field) => {
                let (object, name) = (Box::new(whole), symbols[field].name.clone());
                Expr::new(ExprKind::Member { object, name, arrow: false }, self.outside_type(field))
            }
            None if ty.is_array() => index(whole, Expr::integer(at as i64)),
            None => enclosed(format!("std::get<{at}>("), vec![whole], ")", Effect::Pure, Type::Unknown),
        }
    }
}
