//! Executable statements.

use super::cursor::{Cursor, Parsed};
use super::{Argument, Concurrent, Iteration, Kind, Term, TermKind};
use crate::source::Span;

const HOST_ONLY: [&str; 19] = [
    "read",
    "open",
    "close",
    "inquire",
    "rewind",
    "backspace",
    "endfile",
    "flush",
    "wait",
    "pause",
    "assign",
    "sync",
    "lock",
    "unlock",
    "event",
    "critical",
    "endcritical",
    "formteam",
    "failimage",
];

const ENDINGS: [&str; 17] = [
    "program",
    "module",
    "submodule",
    "blockdata",
    "subroutine",
    "function",
    "procedure",
    "interface",
    "type",
    "enum",
    "do",
    "if",
    "select",
    "where",
    "forall",
    "associate",
    "block",
];

const KEYWORDS: [&str; 33] = [
    "end",
    "contains",
    "abstractinterface",
    "interface",
    "format",
    "call",
    "if",
    "elseif",
    "elsewhere",
    "else",
    "do",
    "selectcase",
    "selecttype",
    "selectrank",
    "case",
    "typeis(",
    "classis(",
    "classdefault",
    "rank",
    "where",
    "forall",
    "associate",
    "block",
    "goto",
    "cycle",
    "exit",
    "return",
    "stop",
    "errorstop",
    "continue",
    "nullify",
    "print",
    "write",
];

impl Cursor<'_> {
    /// `None` unless the whole statement is an assignment; Fortran has no reserved words to go by.
    pub fn assignment(&mut self) -> Parsed<Option<Kind>> {
        let target = self.attempt(|cursor| {
            let target = cursor.designator().ok()?;
            let mark = cursor.eat_any(&["=>", "="])?;
            cursor.distance_to(b",").is_none().then_some((target, mark))
        });
        let Some((target, mark)) = target else { return Ok(None) };
        let value = self.expression()?;
        Ok(Some(if mark == "=" { Kind::Assign(target, value) } else { Kind::Point(target, value) }))
    }

    /// `None` if no executable statement starts here. The action of a one-line `if`, `where` or `forall` is left unread.
    pub fn action(&mut self) -> Parsed<Option<Kind>> {
        if let Some(keyword) = self.eat_any(&HOST_ONLY) {
            self.skip_rest();
            return Ok(Some(Kind::HostOnly(keyword)));
        }
        if let Some(keyword) = self.eat_any(&["allocate(", "deallocate("]) {
            return self.allocation(keyword == "deallocate(").map(Some);
        }
        if self.sees("double") {
            return Ok(None);
        }
        self.eat_any(&KEYWORDS).map(|keyword| self.after_keyword(keyword)).transpose()
    }

    fn after_keyword(&mut self, keyword: &str) -> Parsed<Kind> {
        Ok(match keyword {
            "end" => {
                let word = self.eat_any(&ENDINGS).unwrap_or_default();
                self.named(Kind::End(word))
            }
            "contains" => Kind::Contains,
            "abstractinterface" | "interface" => Kind::Interface(self.generic_name().ok()),
            "format" => {
                let format = self.rest().to_vec();
                self.named(Kind::Format(format))
            }
            "call" => Kind::Call(self.designator()?),
            "if" => {
                let condition = self.parenthesised()?;
                if self.sees_digit() {
                    Kind::ArithmeticIf(condition, self.list(Self::label)?)
                } else {
                    Kind::If(condition)
                }
            }
            "elseif" | "elsewhere" | "else" => {
                let condition = self.sees("(").then(|| self.parenthesised()).transpose()?;
                self.named(Kind::Else(condition))
            }
            "do" => self.do_statement()?,
            "selectcase" => Kind::Select(self.parenthesised()?),
            "selecttype" | "selectrank" => {
                self.expect("(")?;
                let kind = Kind::SelectType(self.name_before("=>", &[]), self.expression()?);
                self.expect(")").map(|()| kind)?
            }
            "case" => {
                let values = if self.eat("default") { Vec::new() } else { self.enclosed(Self::subscript)? };
                self.named(Kind::Case(values))
            }
            "typeis(" | "classis(" | "classdefault" | "rank" => {
                let ty = self.bare_type(")").map(Box::new);
                self.named(Kind::Guard(ty))
            }
            "where" => Kind::Where(self.parenthesised()?),
            "forall" => Kind::Forall(Box::new(self.concurrent()?)),
            "associate" => Kind::Associate(
                self.enclosed(|pair| Ok((pair.name()?, pair.expect("=>").and_then(|()| pair.expression())?)))?,
            ),
            "block" => Kind::Block,
            "goto" => self.goto()?,
            "cycle" => Kind::Cycle(self.name().ok()),
            "exit" => Kind::Exit(self.name().ok()),
            "return" => self.named(Kind::Return),
            "stop" | "errorstop" => {
                let code = (!self.is_done() && !self.sees(",")).then(|| self.expression()).transpose()?;
                self.named(Kind::Stop(code))
            }
            "nullify" => Kind::Nullify(self.enclosed(Self::designator)?),
            "print" => Kind::Print(self.subscript()?, self.output_items()?),
            "write" => self.write()?,
            _ => Kind::Continue,
        })
    }

    /// Passes over the rest of a statement, which is a construct's name or has no bearing on device code.
    fn named(&mut self, kind: Kind) -> Kind {
        self.skip_rest();
        kind
    }

    fn do_statement(&mut self) -> Parsed<Kind> {
        let start = self.at;
        let label = self.label().ok().map(|label| (label, self.span_from(start)));
        self.eat(",");
        let iteration = if let Some(control) = self.control(",")? {
            Iteration::Counted(Box::new(control))
        } else if self.eat("while") {
            Iteration::While(self.parenthesised()?)
        } else if self.eat("concurrent") {
            let mut header = self.concurrent()?;
            let end_of_header = self.span_from(start).end;
            while let Some(keyword) = self.eat_any(&["local_init", "local", "shared", "default", "reduce"]) {
                header.locality.push((keyword.to_owned(), self.group()?));
            }
            header.locality_span = Span { start: end_of_header, ..self.span_from(start) };
            Iteration::Concurrent(Box::new(header))
        } else {
            Iteration::Forever
        };
        Ok(Kind::Do(iteration, label))
    }

    fn concurrent(&mut self) -> Parsed<Concurrent> {
        self.expect("(")?;
        let mut header = Concurrent { ty: self.type_prefix(), ..Concurrent::default() };
        self.list(|cursor| {
            match cursor.control(":")? {
                Some(control) => header.controls.push(control),
                None => header.mask = Some(cursor.expression()?),
            }
            Ok(())
        })?;
        if header.controls.is_empty() {
            return Err(self.expected("an index and its range"));
        }
        self.expect(")").map(|()| header)
    }

    fn goto(&mut self) -> Parsed<Kind> {
        if self.sees_name() {
            return Ok(self.named(Kind::HostOnly("go to a variable")));
        }
        if !self.sees("(") {
            return self.label().map(Kind::Goto);
        }
        let labels = self.enclosed(Self::label)?;
        self.eat(",");
        Ok(Kind::ComputedGoto(labels, self.expression()?))
    }

    fn allocation(&mut self, frees: bool) -> Parsed<Kind> {
        self.type_prefix();
        let items = self.list(|cursor| Ok((cursor.name_before("=", &[]), cursor.expression()?)))?;
        let objects = items.into_iter().filter_map(|(keyword, term)| keyword.is_none().then_some(term)).collect();
        self.expect(")").map(|()| Kind::Allocate { objects, frees })
    }

    fn write(&mut self) -> Parsed<Kind> {
        let Ok([unit, format]) = <[Argument; 2]>::try_from(self.arguments()?) else {
            return Ok(self.named(Kind::HostOnly("write")));
        };
        let to_terminal = match &unit.value.kind {
            TermKind::Integer(number, _) => number == "0" || number == "6",
            TermKind::Name(name) => name == "output_unit" || name == "error_unit",
            other => matches!(other, TermKind::Star),
        };
        if to_terminal && format.keyword.is_none_or(|keyword| keyword == "fmt") {
            return Ok(Kind::Print(format.value, self.output_items()?));
        }
        Ok(self.named(Kind::HostOnly("write")))
    }

    fn output_items(&mut self) -> Parsed<Vec<Term>> {
        self.eat(",");
        if self.is_done() { Ok(Vec::new()) } else { self.list(Self::expression) }
    }
}
