//! Joins the lowering to what `cxx` finds and changes outside regions.

use bstr::ByteSlice;

use super::Lowering;
use crate::front::c::cxx;
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Callee, Effect, Expr, ExprKind, Part, Stmt, StmtKind};
use crate::source::{Language, Sources, Span};

impl<'t> Lowering<'t> {
    /// Comes before the sites, whose preludes bring back the names of hoisted types.
    pub(super) fn adapt_cxx(&mut self) {
        let is_function = |id: &SymbolId<'t>| self.symbols[*id].kind == SymbolKind::Function;
        let marked: Vec<_> = self.marks.keys().copied().filter(is_function).collect();
        let mut adapted = cxx::adapt(self, &marked);
        self.diagnostics.append(&mut adapted.diagnostics);
        self.calls_to_write_out.append(&mut adapted.calls_to_write_out);
        (self.unit.adaptations, self.stand_ins) = (adapted.adaptations, adapted.stand_ins);
        let is_checked = self.program.language == Language::Cuda;
        for lambda in adapted.lambdas {
            if is_checked || self.holds_directives(lambda) {
                self.routine_at(lambda);
            }
        }
        for function in adapted.functions.into_iter().filter(|&id| self.symbols[id].body().is_some()) {
            let holds_directives = self.holds_directives(self.symbols[function].declaration);
            self.candidate(function, holds_directives);
        }
        let definitions = self.program.tree.root().descendants().filter(|node| node.kind() == Kind::FunctionDefinition);
        for kernel in definitions.filter(|function| function.specifies("__global__")) {
            self.routine_at(kernel);
        }
    }

    pub(super) fn holds_directives(&self, node: Node<'t>) -> bool {
        self.program.directives.range(node.range()).next().is_some()
    }

    /// How a kernel, which stands outside the function and its class, declares a type of theirs or one of its values.
    pub(super) fn stand_in(&mut self, id: SymbolId<'t>, region: Node<'t>) -> Option<String> {
        if let Some(hoisted) = self.stand_ins.get(&id) {
            return Some(format!("{hoisted};"));
        }
        let symbol = &self.symbols[id];
        let class = self.program.class_around(region).filter(|_| !self.is_c())?;
        if id == class {
            self.owner(region.position());
        }
        let defines = symbol.declaration.field(Field::Type).is_some_and(|ty| ty.field(Field::Body).is_some());
        let is_type = symbol.kind.is_tag() && !symbol.is_template() || symbol.kind == SymbolKind::Alias && defines;
        let is_member = self.symbols.member(class, &symbol.name) == Some(id) && id != class;
        let owner = (is_member && (is_type || symbol.kind == SymbolKind::Enumerator))
            .then(|| self.owner(region.position()))??;
        let name = &symbol.name;
        Some(if is_type {
            format!("using {name} = typename {owner}::{name};")
        } else {
            format!("constexpr auto {name} = {owner}::{name};")
        })
    }

    /// How the kernel of the region at `position` names the class that the region is in. Above that class, it can do
    /// so only through a template parameter.
    pub(super) fn owner(&mut self, position: usize) -> Option<String> {
        let node = self.program.tree.root().innermost(position);
        let class = self.program.class_around(node)?;
        if !node.ancestors().any(|outer| outer == self.symbols[class].declaration) {
            return Some(self.class_spelling(class, position));
        }
        self.context.owner = Some(class);
        Some(self.symbols[class].name.clone())
    }

    /// Code that is printed from the IR gets the same small changes as the text that it came from.
    pub(super) fn respell_device_code(&mut self) {
        let changes: Vec<_> = self.unit.adaptations.respellings.iter().cloned().collect();
        let respeller = Respeller { sources: self.program.sources, changes: &changes };
        let sites = self.unit.sites.iter_mut().flat_map(|site| site.prelude.iter_mut().chain(&mut site.body));
        let routines = self.unit.routines.values_mut().flat_map(|routine| routine.body.iter_mut().flatten());
        sites.chain(routines).for_each(|stmt| respeller.statement(stmt));
    }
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
        let operands: Vec<Span> = expr.operands().iter().map(|operand| operand.span).collect();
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
