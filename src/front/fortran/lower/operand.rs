//! What the directive parser asks about names.

use super::declarative::Combiner;
use super::types::stored;
use super::value::calls_routine;
use super::{Lowered, Lowerer, Mode, invalid};
use crate::directive::{self, Declared, Directive, Line};
use crate::front::fortran::syntax::{Term, parse_expression, parse_statement, parse_type};
use crate::ir::{DeclaredReduction, Effect, Expr, ExprKind, Operand, Part, Stmt, Type, VariableId};
use crate::report::{Diagnostic, Rule};
use crate::source::{Language, Span};

impl Lowerer<'_> {
    pub(super) fn directive(&mut self, line: &Line, end: Option<&Line>) -> Lowered<Directive> {
        directive::parse(line, end, Language::Fortran, self)
    }

    /// What only the host can evaluate.
    pub(super) fn opaque(term: &Term) -> Expr {
        Expr::new(
            ExprKind::Opaque { parts: vec![Part::Text("/* evaluated on the host */".into())], effect: Effect::Writes },
            Type::Unknown,
        )
        .at(term.span)
    }

    /// One expression with no statements before it, or else an opaque one. Only an undeclared name is an error.
    pub(super) fn host_expression(
        &mut self,
        term: &Term,
        lower: impl FnOnce(&mut Self, &Term) -> Lowered<Expr>,
    ) -> Lowered<Expr> {
        match self.collecting(|this| lower(this, term)) {
            Ok((prelude, expr)) if prelude.is_empty() && !calls_routine(&expr) => Ok(expr),
            Err(error) if error.rule == Rule::Undeclared => Err(error),
            _ => Ok(Self::opaque(term)),
        }
    }

    fn single(&mut self, term: &Term) -> Lowered<Expr> {
        let value = self.reference(term)?;
        if value.rank() == 0 {
            Ok(value.expr)
        } else {
            Err(invalid(term.span, "a scalar or a whole array is needed here"))
        }
    }

    /// The statement, where each of `names` stands for a variable of type `ty`.
    fn on_placeholders(
        &mut self,
        names: [&str; 2],
        ty: &Type,
        text: Option<String>,
        span: Span,
    ) -> ([VariableId; 2], Vec<Stmt>) {
        let variables = names.map(|name| self.unnamed(name, ty.clone().reference()));
        let bindings: Vec<_> =
            names.iter().zip(variables).map(|(name, id)| (name.to_string(), self.unit.use_of(id))).collect();
        let statement = text.map(|text| {
            let is_call = parse_expression(&text, span).is_ok();
            std::rc::Rc::new(parse_statement(&if is_call { format!("call {text}") } else { text }, span))
        });
        (variables, self.binding(bindings, |this| this.statements(statement.as_slice())))
    }
}

impl directive::Scope for Lowerer<'_> {
    fn operand(&mut self, text: &str, span: Span) -> Lowered<Operand> {
        let (term, squeezed) = parse_expression(text, span)?;
        let expr = if self.frame.mode == Mode::Host {
            self.host_expression(&term, Self::single)?
        } else {
            let (prelude, expr) = self.collecting(|this| this.single(&term))?;
            if prelude.is_empty() {
                expr
            } else {
                return Err(Diagnostic::unsupported(
                    span,
                    format!("`{text}` in a clause"),
                    "assign it to a variable first",
                ));
            }
        };
        Ok(Operand {
            text: if self.options.fortran.fixed_form { squeezed } else { text.trim().to_owned() },
            expr: Box::new(expr),
        })
    }

    fn designator(&mut self, text: &str, span: Span) -> Lowered<Operand> {
        let operand = self.operand(text, span)?;
        if matches!(operand.expr.kind, ExprKind::Opaque { .. }) {
            // Data that a clause names needs a type, so what hid it is reported.
            let term = parse_expression(text, span)?.0;
            self.collecting(|this| this.single(&term))?;
            return Err(Diagnostic::unsupported(
                span,
                format!("`{text}` as data in a clause"),
                "give its subscripts as variables",
            ));
        }
        Ok(operand)
    }

    fn common_block(&mut self, name: &str) -> Option<Vec<String>> {
        Some(
            self.scopes
                .common(self.scope, &name.to_lowercase())?
                .iter()
                .map(|&member| self.scopes[member].name.clone())
                .collect(),
        )
    }

    fn declared_reduction(&mut self, name: &str, ty: &Type, span: Span) -> Lowered<DeclaredReduction> {
        let (name, ty) = (name.to_lowercase(), stored(ty.element().unwrap_or(ty)));
        let mut candidates: Vec<Combiner> =
            self.marks.combiners.iter().filter(|each| each.name == name).cloned().collect();
        // One in a scope around this comes before one in a module.
        candidates.sort_by_key(|each| {
            self.scopes.outward(self.scope).position(|outer| outer == each.scope).unwrap_or(usize::MAX)
        });
        let found = candidates.into_iter().find(|each| {
            self.in_scope(each.scope, |this| each.types.iter().any(|written| this.is_of_type(&ty, written)))
        });
        let undeclared =
            || Diagnostic::error(Rule::Undeclared, span, format!("no reduction `{name}` is declared for this type"));
        let Combiner { scope, combiner, initialiser, span, .. } = found.ok_or_else(undeclared)?;
        let mode = std::mem::replace(&mut self.frame.mode, Mode::Device);
        let lowered = self.in_declaration(scope, |this| {
            let (combined, combiner) = this.on_placeholders(["omp_out", "omp_in"], &ty, Some(combiner), span);
            let (initialised, given) = this.on_placeholders(["omp_priv", "omp_orig"], &ty, initialiser, span);
            let (defaults, ()) = this.collecting(|this| this.initialise(this.unit.use_of(initialised[0])))?;
            Ok(DeclaredReduction { name, combined, combiner, initialised, initialiser: [defaults, given].concat() })
        });
        self.frame.mode = mode;
        lowered
    }

    fn is_of_type(&mut self, ty: &Type, written: &str) -> bool {
        let span = self.frame.quote.span;
        parse_type(written, span).is_some_and(|spec| self.specified(&spec, span).is_ok_and(|named| named == stored(ty)))
    }

    fn declared(&mut self) -> &mut Declared {
        &mut self.marks.declared
    }
}
