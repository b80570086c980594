//! Every macro definition in a translation unit, and when each held.

use std::cell::OnceCell;
use std::collections::HashMap;

use bstr::{BString, ByteSlice};
use la_arena::{Arena, Idx};

use super::{Token, closing, lex, split_at_commas};

pub type MacroId = Idx<Macro>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Compiler,
    CommandLine,
    /// A system header, at this offset of [`super::SystemText`].
    System(usize),
    User,
}

#[derive(Debug)]
pub struct Macro {
    pub name: String,
    /// What follows `#define`.
    pub definition: BString,
    pub origin: Origin,
    /// Most of the thousands that system headers define are never used.
    parsed: OnceCell<Replacement>,
}

#[derive(Debug, Default)]
pub(super) struct Replacement {
    /// `None` for an object-like macro.
    pub parameters: Option<Vec<String>>,
    pub variadic: bool,
    pub body: Vec<Token>,
}

impl Macro {
    pub(super) fn replacement(&self) -> &Replacement {
        self.parsed.get_or_init(|| {
            let tokens = lex(&self.definition);
            let takes_arguments = tokens.get(1).is_some_and(|token| token.is("(") && !token.spaced);
            let Some(close) = closing(&tokens, 1).filter(|_| takes_arguments) else {
                return Replacement { body: tokens.into_iter().skip(1).collect(), ..Replacement::default() };
            };
            let name = |first: &Token| if first.is("...") { "__VA_ARGS__".to_owned() } else { first.text.clone() };
            let parameters = split_at_commas(&tokens[2..close]).filter_map(<[Token]>::first).map(name).collect();
            let (variadic, body) = (tokens[close - 1].is("..."), tokens[close + 1..].to_vec());
            Replacement { parameters: Some(parameters), variadic, body }
        })
    }
}

#[derive(Debug, Default)]
pub struct Macros {
    definitions: Arena<Macro>,
    /// For each name, the moments at which its meaning changes.
    history: HashMap<String, Vec<(usize, Option<MacroId>)>>,
    moment: usize,
}

impl Macros {
    pub(super) fn define(&mut self, definition: &[u8], origin: Origin) {
        let name = definition[..definition.find_byteset(b" (").unwrap_or(definition.len())].to_str_lossy().into_owned();
        let defined = Macro { name: name.clone(), definition: definition.into(), origin, parsed: OnceCell::new() };
        let id = self.definitions.alloc(defined);
        self.change(name, Some(id));
    }

    pub(super) fn undefine(&mut self, name: &[u8]) {
        self.change(name.to_str_lossy().into_owned(), None);
    }

    fn change(&mut self, name: String, meaning: Option<MacroId>) {
        self.moment += 1;
        self.history.entry(name).or_default().push((self.moment, meaning));
    }

    pub(super) fn moment(&self) -> usize {
        self.moment
    }

    /// What `name` means at a token's [`Token::moment`].
    pub fn find(&self, name: &str, moment: usize) -> Option<MacroId> {
        self.history.get(name)?.iter().rfind(|(since, _)| *since <= moment)?.1
    }

    /// Whether the macro's name is ever given another replacement.
    pub fn is_redefined(&self, id: MacroId) -> bool {
        let mut meanings = self.history[&self[id].name].iter().filter_map(|(_, meaning)| *meaning);
        meanings.any(|other| self[other].definition != self[id].definition)
    }
}

impl std::ops::Index<MacroId> for Macros {
    type Output = Macro;

    fn index(&self, id: MacroId) -> &Macro {
        &self.definitions[id]
    }
}
