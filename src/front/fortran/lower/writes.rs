//! What a procedure or a list of statements may change.

use std::collections::HashSet;
use std::rc::Rc;

use super::Lowerer;
use crate::front::fortran::scope::{ScopeId, ScopeKind};
use crate::front::fortran::syntax::{Argument, Attribute, Iteration, Kind, Node, Term, TermKind};
use crate::ir::{Callee, Effect, Expr, ExprKind, Stmt, StmtKind, Type, VariableId};

/// The variable whose memory a designator, an address or a view reaches.
fn reached(expr: &Expr) -> Option<VariableId> {
    expr.root().or_else(|| reached(expr.operands().first()?))
}

pub fn is_writable(parameter: &Type) -> bool {
    match parameter {
        Type::Reference(inner) | Type::Pointer(inner) => !inner.is_const(),
        _ => (parameter.is_array() || super::types::is_text(parameter)) && !parameter.is_const(),
    }
}

impl Lowerer<'_> {
    /// The variables that lowered statements may change.
    pub(super) fn defined_in(&self, body: &[Stmt]) -> HashSet<VariableId> {
        let mut defined = HashSet::new();
        for stmt in body {
            stmt.walk(&mut |inner| {
                defined.extend(if let StmtKind::Loop(counted) = &inner.kind { Some(counted.index) } else { None })
            });
            stmt.walk_exprs(&mut |expr| match &expr.kind {
                ExprKind::Assign { target, .. } => defined.extend(target.root()),
                ExprKind::Call { callee: Callee::Routine(id), arguments } => {
                    let parameters =
                        self.unit.routines[*id].parameters.iter().map(|&parameter| &self.unit.variables[parameter].ty);
                    defined.extend(
                        parameters.zip(arguments).filter(|pair| is_writable(pair.0)).filter_map(|pair| reached(pair.1)),
                    );
                    defined.extend(&self.routines.defined_globals);
                }
                ExprKind::Call { callee: Callee::Library { effect: Effect::Writes, name }, arguments }
                    if name != "printf" =>
                {
                    defined.extend(arguments.iter().filter_map(reached));
                }
                _ => {}
            });
        }
        defined
    }

    /// Whether the procedure, or one in it, may define what it calls `name`. It errs towards yes.
    pub(super) fn may_define(&mut self, procedure: ScopeId, name: &str) -> bool {
        if self.scopes[procedure].kind == ScopeKind::InterfaceBody {
            return self.scopes[procedure]
                .symbols
                .get(name)
                .is_none_or(|&symbol| !self.scopes[symbol].has(Attribute::In));
        }
        if !self.written.contains_key(&procedure) {
            self.written.insert(procedure, None);
            let node = self.scopes[procedure].node.clone();
            let names = self.deeper(node.span, |this| Ok(this.defined_names(procedure, &node)));
            self.written.insert(procedure, names.ok().map(Rc::new));
        }
        self.written[&procedure].as_ref().is_none_or(|names| names.contains(name))
    }

    /// The same for a variable of the containing procedure, which the other procedures in that one can reach too.
    pub(super) fn may_define_outer(&mut self, procedure: ScopeId, name: &str) -> bool {
        let host = self.scopes[procedure].parent.filter(|_| self.scopes[procedure].kind == ScopeKind::Procedure);
        host.is_some_and(|host| self.contained(host).into_iter().any(|sibling| self.may_define(sibling, name)))
    }

    fn contained(&self, procedure: ScopeId) -> Vec<ScopeId> {
        self.scopes[procedure]
            .node
            .branches
            .iter()
            .flat_map(|contains| &contains.body)
            .filter_map(|inner| self.scopes.opened_by(inner))
            .collect()
    }

    fn defined_names(&mut self, procedure: ScopeId, node: &Node) -> HashSet<String> {
        let (mut targets, mut calls): (Vec<&Term>, Vec<&Term>) = Default::default();
        let contained = node.branches.iter().flat_map(|contains| &contains.body).map(|inner| &**inner);
        for holder in contained.chain([node]) {
            holder.walk(&mut |inner| {
                match &inner.kind {
                    Kind::Assign(target, _) => targets.push(target),
                    Kind::Do(Iteration::Counted(control), _) => targets.push(&control.index),
                    Kind::Point(..) | Kind::Associate(_) | Kind::Nullify(_) => targets.extend(inner.kind.terms()),
                    Kind::Call(callee) if callee.name().is_none() => targets.push(callee),
                    _ => {}
                }
                inner.kind.terms().into_iter().for_each(|term| term.walk(&mut |part| calls.push(part)));
            });
        }
        for call in calls {
            if let TermKind::Apply(callee, arguments) = &call.kind {
                targets.extend(self.in_scope(procedure, |this| this.defined_arguments(callee, arguments)));
            }
        }
        targets.into_iter().filter_map(Term::root).map(str::to_owned).collect()
    }

    fn defined_arguments<'t>(&mut self, callee: &Term, arguments: &'t [Argument]) -> Vec<&'t Term> {
        let all = arguments.iter().map(|argument| &argument.value);
        let Some(name) = callee.name() else {
            let is_bound = matches!(&callee.kind, TermKind::Component(_, name) if self.scopes.is_binding(name));
            return all.filter(|_| is_bound).collect();
        };
        let symbol = self.scopes.find(self.scope, name).first().map(|symbol| &self.scopes[symbol]);
        let is_callable = symbol.is_some_and(|own| own.is_callable());
        let Some(procedure) = symbol.filter(|own| own.specifics.is_empty()).and_then(|own| own.procedure) else {
            let is_harmless = self.is_data(name, arguments) || !is_callable && super::intrinsic::is_function(name);
            return all.filter(|_| !is_harmless).collect();
        };
        let dummies = self.scopes[procedure].heading.dummies.clone();
        let mut is_defined = |(place, argument): &(usize, &Argument)| {
            argument.keyword.as_ref().or(dummies.get(*place)).is_none_or(|dummy| self.may_define(procedure, dummy))
        };
        arguments.iter().enumerate().filter(&mut is_defined).map(|pair| &pair.1.value).collect()
    }
}
