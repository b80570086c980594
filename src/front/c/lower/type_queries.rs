//! `decltype` and `typeof`. A kernel declares the user's variables in its own way, as constants or as references, so
//! asking there for the type of one would give another answer.

use super::{Code, Lowering};
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::front::c::syntax::{Kind, Node};
use crate::ir::{Printer, Type};
use crate::source::c::{closing, join};
use crate::spelling::listed;

pub(super) fn is_type_query(node: Node) -> bool {
    listed("typeof __typeof __typeof__ decltype", node.word())
        && closing(node.tokens(), 1) == Some(node.tokens().len() - 1)
}

impl<'t> Lowering<'t> {
    pub(super) fn queried_type(&mut self, query: Node<'t>) -> Type {
        let Some(operand) = self.query_operand(query) else { return Type::Unknown };
        if self.is_c() {
            return self.evaluate(operand).ty;
        }
        // C++ gives the type of any other expression by rules that the IR does not follow.
        let is_name = operand.kind() == Kind::Identifier && query.tokens().len() == 4;
        let variable =
            self.symbols.resolve(operand).filter(|&id| is_name && self.symbols[id].kind == SymbolKind::Variable);
        match variable.map(|id| self.symbol_type(id)) {
            Some(ty) if !self.is_deduced(&ty) => ty,
            Some(ty) if !ty.is_const() && !ty.is_reference() => {
                self.unspellable_type(format!("pl::value_t<{}>", query.text()), ty)
            }
            _ => {
                let meaning = self.evaluate(operand).ty;
                self.unspellable_type(query.text(), meaning)
            }
        }
    }

    /// What stands for the node in generated code, if it is a query that could go wrong there.
    pub(super) fn query_spelling(&mut self, node: Node<'t>) -> Option<String> {
        let is_moved = self.context.code != Code::Host && !self.is_in_place();
        let ty = (is_moved && is_type_query(node)).then(|| self.queried_type(node))?;
        if ty == Type::Unknown || ty.is_variably_modified() {
            return None;
        }
        if self.is_deduced(&ty) {
            self.check_operands_arrive(node);
        }
        let spelling = Printer::new(&self.unit, self.program.sources).ty(&ty);
        // A specifier cannot be a pointer's or an array's type as it is.
        let is_compound = !matches!(ty, Type::Named { .. }) && spelling.contains(['*', '&', '[']);
        Some(if is_compound { format!("std::enable_if_t<true, {spelling}>") } else { spelling })
            .filter(|it| *it != node.text())
    }

    /// A kernel is given only the variables whose values it uses.
    fn check_operands_arrive(&mut self, query: Node<'t>) {
        let (program, symbols) = (self.program, self.symbols);
        let Some(region) = self.context.body.filter(|_| !query.is_in_directive()) else { return };
        let is_used = |id: SymbolId<'t>| {
            let names = region
                .descendants()
                .filter(|name| name.word() == symbols[id].name && symbols.resolve(*name) == Some(id));
            names.into_iter().any(|name| !name.ancestors().any(is_type_query))
        };
        for id in program.symbols_in(query.range()).filter(|&id| symbols[id].kind == SymbolKind::Variable) {
            if symbols.is_local(id) && self.constant(id).is_none() && !is_used(id) {
                let what = format!("asking for the type of `{}`, which the region does not use,", symbols[id].name);
                self.refuse(query, what, "write the type itself");
            }
        }
    }

    fn query_operand(&self, query: Node<'t>) -> Option<Node<'t>> {
        let tokens = query.tokens();
        self.parse_expression(&join(&tokens[2..tokens.len() - 1]), query.position())
    }
}
