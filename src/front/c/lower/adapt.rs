//! Joins the lowering to what `cxx` finds and changes outside regions.

use super::Lowering;
use crate::directive::Association;
use crate::front::c::cxx;
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Level, RoutineId, Type};
use crate::report::{Diagnostic, Rule};

impl<'t> Lowering<'t> {
    /// Comes before the sites, whose preludes bring back the names of hoisted types.
    pub(super) fn adapt_cxx(&mut self) {
        let is_function = |id: &SymbolId<'t>| self.symbols[*id].kind == SymbolKind::Function;
        let with_variant = |&id: &SymbolId<'t>| std::iter::once(id).chain(self.bound_function(id));
        let marked: Vec<_> = self.marks.keys().flat_map(with_variant).filter(is_function).collect();
        let mut adapted = cxx::adapt(self, &marked);
        self.diagnostics.append(&mut adapted.diagnostics);
        self.calls_to_write_out.append(&mut adapted.calls_to_write_out);
        (self.unit.adaptations, self.stand_ins, self.attached) =
            (adapted.adaptations, adapted.stand_ins, adapted.attached);
        for lambda in adapted.lambdas {
            self.lambda_routine(lambda);
        }
        // One that another file defines counts too, since a constructor or an operator is called without a name.
        for function in adapted.functions {
            if self.symbols[function].body().is_none() {
                self.marks.entry(function).or_default();
            }
            if self.symbols[function].body().is_some() || self.is_external(function) {
                let holds_directives = self.holds_directives(self.symbols[function].declaration);
                self.candidate(function, holds_directives);
            }
        }
        let definitions = self.program.tree.root().descendants().filter(|node| node.kind() == Kind::FunctionDefinition);
        for function in definitions {
            let symbol = function.field(Field::Declarator).and_then(|it| self.symbols.declared_by(it));
            if function.specifies("__global__") {
                self.routine_at(function);
            } else if let Some(offered) = symbol.filter(|&it| function.specifies("__device__") && self.is_external(it))
            {
                self.candidate(offered, false);
            }
        }
    }

    /// A lambda shares its loops among threads only where every caller is known to bring them.
    fn lambda_routine(&mut self, lambda: Node<'t>) {
        let routine = self.routine_at(lambda);
        self.lambdas.insert(lambda, routine);
        if self.is_only_called_by_name(lambda) {
            return;
        }
        self.unit.routines[routine].level = Some(Level::Seq);
        let mut directives = self.program.directives.range(lambda.range()).map(|(_, found)| found);
        if let Some(found) = directives.find(|found| found.outline.association == Association::Loop) {
            let message = "this loop runs on the one thread that calls its lambda, which is passed around as a value";
            let remark = Diagnostic::remark(Rule::SequentialLoop, found.line.quote.span, message);
            self.diagnostics
                .push(remark.with_help("call the lambda by its own name in the region, or move the loop there"));
        }
    }

    fn is_only_called_by_name(&self, lambda: Node<'t>) -> bool {
        let Some(variable) = lambda.parent().and_then(|it| self.symbols.declared_by(it)) else { return false };
        let variable = &self.symbols[variable];
        let mut names = self.symbols[variable.scope].node.descendants().filter(|it| {
            it.kind() == Kind::Identifier && it.word() == variable.name && it.position() > variable.position
        });
        let is_in_lambda = |name: Node<'t>| {
            name.ancestors()
                .any(|outer| outer.kind() == Kind::LambdaExpression && !outer.range().contains(&variable.position))
        };
        names.all(|name| name.role() == Some(Field::Function) && !is_in_lambda(name))
    }

    /// The lambdas that a call of `callee`, whose type is `ty`, may run.
    pub(super) fn lambdas_called_as(&mut self, callee: Node<'t>, ty: &Type) -> Vec<RoutineId> {
        let value = self.symbols.resolve(callee).and_then(|variable| self.symbols[variable].initialiser());
        if let Some(value) = value.filter(|value| value.kind() == Kind::LambdaExpression) {
            return self.lambdas.get(&value).copied().or_else(|| self.hand_written_lambda(value)).into_iter().collect();
        }
        let is_passed = |routine: &RoutineId| self.unit.routines[*routine].level.is_some();
        let may_be_closure = matches!(ty.plain(), Type::Unknown | Type::Closure);
        self.lambdas.values().copied().filter(|routine| may_be_closure && is_passed(routine)).collect()
    }

    pub(super) fn holds_directives(&self, node: Node<'t>) -> bool {
        self.program.directives.range(node.range()).next().is_some()
    }
}
