//! Gives code that is printed from the IR the same small changes as the text that it came from.

use bstr::ByteSlice;

use crate::ir::{Callee, Effect, Expr, ExprKind, Part, Stmt, StmtKind, Unit};
use crate::source::{Sources, Span};

pub fn respell(unit: &mut Unit, sources: &Sources) {
    let changes: Vec<_> = unit.adaptations.respellings.iter().cloned().collect();
    let respeller = Respeller { sources, changes: &changes };
    let sites = unit.sites.iter_mut().flat_map(|site| site.prelude.iter_mut().chain(&mut site.body));
    let routines = unit.routines.values_mut().flat_map(|routine| routine.body.iter_mut().flatten());
    sites.chain(routines).for_each(|stmt| respeller.statement(stmt));
}

struct Respeller<'a> {
    sources: &'a Sources,
    changes: &'a [(Span, String)],
}

impl Respeller<'_> {
    fn within(&self, span: Span) -> impl Iterator<Item = &(Span, String)> {
        self.changes.iter().filter(move |(place, _)| span.contains(*place) && *place != span.after())
    }

    fn text(&self, span: Span) -> String {
        let (bytes, mut text, mut copied) = (&self.sources[span.file].bytes, String::new(), span.start);
        for (place, new) in self.within(span) {
            text += &(bytes[copied.min(place.start)..place.start].to_str_lossy() + new.as_str());
            copied = place.end;
        }
        text + &bytes[copied..span.end].to_str_lossy()
    }

    /// Text that has no place of its own is changed wherever it reads the same.
    fn loose_text(&self, text: &mut String, around: Span) {
        for (place, new) in self.within(around).filter(|(place, _)| place.start != place.end) {
            *text = text.replace(&*self.sources.text(*place), new);
        }
    }

    fn statement(&self, stmt: &mut Stmt) {
        stmt.verbatim &= self.within(stmt.span).next().is_none();
        if let StmtKind::Text(text) = &mut stmt.kind {
            *text = text.replace("using std::swap;", "using pl::swap;");
        }
        let (exprs, bodies) = stmt.parts_mut();
        exprs.into_iter().for_each(|expr| self.expression(expr));
        bodies.into_iter().flatten().for_each(|inner| self.statement(inner));
    }

    fn expression(&self, expr: &mut Expr) {
        let span = expr.span;
        expr.operands_mut().into_iter().for_each(|operand| self.expression(operand));
        let mut operands = Vec::new();
        expr.operands().into_iter().for_each(|operand| operand.walk(&mut |inner| operands.push(inner.span)));
        expr.verbatim &= self.within(span).next().is_none();
        if self.within(span).all(|(place, _)| operands.iter().any(|operand| operand.contains(*place))) {
            return;
        }
        match &mut expr.kind {
            ExprKind::Call { callee: callee @ (Callee::Routine(_) | Callee::Library { .. }), .. } => {
                let name = self.text(span).split('(').next().unwrap_or_default().to_owned();
                *callee = match *callee {
                    Callee::Routine(id) => {
                        Callee::Overloaded { function: Box::new(Expr::literal(name)), candidates: vec![id] }
                    }
                    _ => Callee::Library { name, effect: Effect::Writes },
                };
            }
            ExprKind::Opaque { parts, .. } => {
                for part in parts {
                    if let Part::Text(text) = part {
                        self.loose_text(text, span);
                    }
                }
            }
            kind => *kind = ExprKind::Literal(self.text(span)),
        }
    }
}
