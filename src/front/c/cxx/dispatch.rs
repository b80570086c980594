//! Refuses virtual calls on objects that the host made, whose tables of functions a GPU cannot follow.

use super::Adapter;
use super::fitness::is_indirect;
use super::mention::{Meaning, Mention};
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::front::c::syntax::Field;

impl<'t> Adapter<'_, 't> {
    pub(super) fn check_virtual_calls(&mut self) {
        let program = self.program;
        let mentions: Vec<_> = self.reach.code.iter().flat_map(|code| program.mentions(code.range())).collect();
        let made: Vec<_> = mentions.iter().filter_map(|mention| self.class_made_by(mention)).collect();
        for mention in &mentions {
            if self.dispatches(mention)
                && !made.iter().any(|&class| program.symbols.member(class, mention.name).is_some())
            {
                let what = format!("the virtual call of `{}` on an object that the host made", mention.name);
                let help =
                    "make the object in device code, or name the class in the call, or mark the function `final`";
                self.refuse(mention.position(), what, help);
            }
        }
    }

    /// The class in `new Lens` and in `Lens lens`.
    fn class_made_by(&self, mention: &Mention<'t>) -> Option<SymbolId<'t>> {
        let (program, symbol) = (self.program, mention.symbol()?);
        let is_indirect = matches!(program.word(mention.tokens.end), "*" | "&" | "::" | ">");
        (program.symbols[symbol].kind == SymbolKind::Class && !is_indirect).then_some(symbol)
    }

    fn dispatches(&self, mention: &Mention<'t>) -> bool {
        let (program, symbols, start) = (self.program, &self.program.symbols, mention.tokens.start);
        let is_by_address = match mention.meaning {
            _ if mention.tokens.len() > 1 || program.word(start + 1) != "(" => false,
            Meaning::Symbol(symbol) => symbols.needs_object(symbol) && symbols[symbol].position != start,
            Meaning::Member if program.word_before(start) == "." => {
                let object = program.mention(start.wrapping_sub(2)).and_then(|object| object.symbol());
                object.and_then(|object| symbols[object].declarator).is_some_and(is_indirect)
            }
            _ => matches!(mention.meaning, Meaning::Member),
        };
        let mut functions = program.members_named(mention.name);
        functions.retain(|&it| self.reach.functions.contains_key(&symbols.function_definition(it)));
        let says = |function: &SymbolId<'t>, word: &str| {
            let declaration = symbols[*function].declaration;
            let end = declaration.field(Field::Body).map_or(declaration.range().end, |body| body.position());
            (declaration.position()..end).any(|at| program.word(at) == word)
        };
        is_by_address && functions.iter().any(|it| says(it, "virtual")) && !functions.iter().any(|it| says(it, "final"))
    }
}
