//! Declarations in host code.

use super::Outliner;
use crate::front::c::symbols::CONSTRUCTOR;
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Expr, HostArgument, HostStep, Type, VariableId};

impl<'t> Outliner<'_, 't> {
    /// Whether a constructor or a destructor of the user's runs for what it declares.
    pub(super) fn runs_users_code(&mut self, declaration: Node<'t>) -> bool {
        let variable = declaration.field(Field::Declarator).and_then(|declarator| self.declared(declarator));
        let ty = variable.map(|id| &self.lowering.unit.variables[id].ty);
        ty.is_some_and(|ty| !ty.is_reference() && self.has_users_code(ty))
    }

    pub(super) fn has_users_code(&self, ty: &Type) -> bool {
        let symbols = self.lowering.symbols;
        self.lowering.class_of(ty).is_some_and(|class| {
            [CONSTRUCTOR.to_owned(), format!("~{}", symbols[class].name)]
                .iter()
                .any(|name| symbols.member(class, name).is_some())
        })
    }

    pub(super) fn declaration(&mut self, node: Node<'t>) {
        let is_automatic = !node.specifies("extern") && (!node.specifies("static") || self.is_in_main(node));
        for declarator in node.fields(Field::Declarator).filter(|_| is_automatic) {
            let Some(id) = self.declared(declarator) else { continue };
            let target = self.lowering.unit.use_of(id).at(declarator.declared_name().unwrap_or(declarator).span());
            let value = declarator.field(Field::Value).or(node.field(Field::Value));
            let values: Vec<Expr> = match value {
                Some(list) if matches!(list.kind(), Kind::ArgumentList | Kind::InitializerList) => {
                    list.children().map(|item| self.lowered(item)).collect()
                }
                _ => value.map(|value| self.lowered(value)).into_iter().collect(),
            };
            if self.runs_users_code(node) {
                self.opaque_call(&values);
            } else {
                self.initialise(id, target, &values);
            }
        }
    }

    fn is_in_main(&self, node: Node<'t>) -> bool {
        let symbols = self.lowering.symbols;
        symbols.function_at(node.position()).is_some_and(|function| symbols[function].name == "main")
    }

    fn initialise(&mut self, id: VariableId, target: Expr, values: &[Expr]) {
        // Any other class may be a view of memory that is not its own.
        let is_container = matches!(&target.ty, Type::Named { spelling, .. } if spelling.contains("vector<") || spelling.contains("array<"));
        let is_plain = !matches!(target.ty.plain(), Type::Unknown | Type::Class | Type::Closure);
        self.steps.extend((is_container || is_plain).then_some(HostStep::Declare(id)));
        match values {
            [value] if target.ty.is_reference() => {
                let referent = Some(self.argument(value, true));
                self.steps.push(HostStep::Point(target, referent.filter(|it| matches!(it, HostArgument::Data(_)))));
            }
            [value] if !is_container && !target.ty.is_array() => self.assign(&target, value),
            _ => values.iter().for_each(|value| self.value(value)),
        }
    }
}
