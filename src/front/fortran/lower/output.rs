//! `print` and `stop`, through the device's `printf`.

use super::types::{classify, is_text, member, part_type};
use super::{Lowered, Lowerer, refused};
use crate::front::fortran::syntax::{Category, Descriptor, Kind, Term, TermKind, parse_format};
use crate::ir::{Effect, Expr, Stmt, StmtKind, Type};
use crate::source::Span;
use crate::spelling::quoted;

/// The device's `printf` takes 32 values.
const MOST_VALUES: usize = 30;

/// One call of `printf`, as it is put together.
#[derive(Default)]
struct Printing {
    format: Vec<u8>,
    values: Vec<Expr>,
}

impl Printing {
    fn text(&mut self, text: &[u8]) {
        self.format.extend(bstr::ByteSlice::replace(text, "%", "%%"));
    }
}

impl Lowerer<'_> {
    pub(super) fn stop(&mut self, code: Option<&Term>) -> Lowered<()> {
        let mut printing = Printing::default();
        printing.text(format!("{}: STOP in device code", self.sources.location(self.frame.quote.span)).as_bytes());
        self.list_directed(&mut printing, code.map(std::slice::from_ref).unwrap_or_default())?;
        printing.text(b"\n");
        self.flush(&mut printing);
        self.emit(Stmt::evaluate(Expr::library("pl::stop", Effect::Writes, Vec::new(), Type::Void)));
        Ok(())
    }

    pub(super) fn print(&mut self, format: &Term, items: &[Term]) -> Lowered<()> {
        let mut printing = Printing::default();
        match &format.kind {
            TermKind::Star => self.list_directed(&mut printing, items)?,
            _ => self.descriptors(format).and_then(|descriptors| self.formatted(&mut printing, &descriptors, items))?,
        }
        printing.text(b"\n");
        self.flush(&mut printing);
        Ok(())
    }

    fn flush(&mut self, printing: &mut Printing) {
        let Printing { format, values } = std::mem::take(printing);
        if !format.is_empty() {
            self.frame.usage.names.insert("printf".into());
            let arguments = std::iter::once(Expr::literal(quoted(&format))).chain(values).collect();
            self.emit(Stmt::evaluate(Expr::library("printf", Effect::Writes, arguments, Type::INT)));
        }
    }

    fn list_directed(&mut self, printing: &mut Printing, items: &[Term]) -> Lowered<()> {
        for item in items {
            if let TermKind::ImpliedDo(inner, control) = &item.kind {
                self.flush(printing);
                let (counted, body) =
                    self.implied_do(control, |this| this.printed_apart(|this, own| this.list_directed(own, inner)))?;
                self.emit(Stmt::new(StmtKind::Loop(Box::new(crate::ir::Loop { body, ..counted }))));
                continue;
            }
            let value = self.value(item)?;
            if value.rank() == 0 {
                self.listed(printing, value.expr, item.span)?;
                continue;
            }
            self.flush(printing);
            let sweep = self.sweep(&value.extents);
            let body = self.printed_apart(|this, own| this.listed(own, value.at(&sweep.positions), item.span))?;
            self.frame.before.extend(sweep.in_order(body));
        }
        Ok(())
    }

    fn printed_apart(&mut self, work: impl FnOnce(&mut Self, &mut Printing) -> Lowered<()>) -> Lowered<Vec<Stmt>> {
        let mut own = Printing::default();
        self.collecting(|this| work(this, &mut own).map(|()| this.flush(&mut own))).map(|found| found.0)
    }

    fn listed(&mut self, printing: &mut Printing, value: Expr, span: Span) -> Lowered<()> {
        printing.text(b" ");
        let flags = match classify(&value.ty) {
            Some((Category::Complex, _)) => {
                let (value, part) = (self.once(value.clone()), part_type(&value.ty));
                for (before, name) in [(b"(", "re"), (b",", "im")] {
                    printing.text(before);
                    self.listed(printing, member(value.clone(), name, part.clone()), span)?;
                }
                printing.text(b")");
                return Ok(());
            }
            Some((Category::Real, kind)) => {
                if kind == 4 {
                    "#15.9G"
                } else {
                    "#24.17G"
                }
            }
            Some((Category::Integer, kind)) => {
                if kind == 8 {
                    "20"
                } else {
                    "11"
                }
            }
            _ => "",
        };
        self.convert(printing, flags, value, span)
    }

    /// `flags` holds a width and a precision, and for a real the conversion too.
    fn convert(&mut self, printing: &mut Printing, flags: &str, value: Expr, span: Span) -> Lowered<()> {
        let (conversion, value) = match (classify(&value.ty), self.folded_text(&value)) {
            (_, Some(text)) if flags.is_empty() => {
                printing.text(&text);
                return Ok(());
            }
            (Some((Category::Integer, 8)), _) => ("lld", value),
            (Some((Category::Integer, _)), _) => ("d", value),
            (Some((Category::Real, _)), _) if flags.ends_with(char::is_alphabetic) => ("", value),
            (Some((Category::Logical, _)), _) => {
                ("c", Expr::conditional(value, Expr::literal("'T'"), Expr::literal("'F'")))
            }
            _ if is_text(&value.ty) => {
                ("s", member(self.pure("pl::terminated", vec![value], Type::Class), "characters", Type::Unknown))
            }
            _ => {
                return Err(refused(
                    span,
                    "printing this value so",
                    "print numbers, logicals and text, with `*` as the format",
                ));
            }
        };
        printing.format.extend(format!("%{flags}{conversion}").bytes());
        printing.values.push(value);
        if printing.values.len() >= MOST_VALUES {
            self.flush(printing);
        }
        Ok(())
    }

    fn descriptors(&mut self, format: &Term) -> Lowered<Vec<Descriptor>> {
        let mut text = None;
        if let TermKind::Integer(digits, _) = &format.kind {
            self.scopes[self.scopes.unit_of(self.scope)].node.walk(&mut |node| match &node.kind {
                Kind::Format(found) if node.label == digits.parse().ok() => text = Some(found.clone()),
                _ => {}
            });
        } else {
            text = self.scalar(format).map(|format| self.folded_text(&format))?;
        }
        let help = "use `*`, or a constant format of A, I, F, ES, L, X, `/` and text";
        text.and_then(parse_format).ok_or_else(|| refused(format.span, "this format", help))
    }

    fn formatted(&mut self, printing: &mut Printing, descriptors: &[Descriptor], items: &[Term]) -> Lowered<()> {
        let mut items = items.iter();
        for descriptor in descriptors {
            match (descriptor, items.as_slice().first()) {
                (Descriptor::Text(text), _) => printing.text(text),
                (Descriptor::Value(_), None) => break,
                (Descriptor::Value(flags), Some(item)) => {
                    let value = self.value(item).ok().filter(|value| value.rank() == 0);
                    let value = value.ok_or_else(|| {
                        refused(item.span, "this item under a format", "print scalars, or use `*` as the format")
                    })?;
                    self.convert(printing, flags, value.expr, item.span)?;
                    items.next();
                }
            }
        }
        items.next().map_or(Ok(()), |item| {
            Err(refused(item.span, "a format with fewer fields than items", "give each item a field"))
        })
    }
}
