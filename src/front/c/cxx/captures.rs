//! What a lambda captures, and how its body then names those things.

use indexmap::IndexMap;
use itertools::Itertools;

use super::Adapter;
use super::mention::{Meaning, Mention};
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Capture, CaptureMode, CaptureType, Namer, Source};
use crate::source::c::join;
use crate::spelling::listed;

/// The captures of one lambda, as they are found.
pub struct Captures<'t> {
    lambda: Node<'t>,
    /// Knows every name in the lambda.
    pub namer: Namer,
    variables: IndexMap<SymbolId<'t>, Capture>,
    object: Option<Capture>,
}

impl<'t> Captures<'t> {
    pub fn new(lambda: Node<'t>) -> Self {
        let mut namer = Namer::default();
        lambda.tokens().iter().filter(|token| token.is_name()).for_each(|token| namer.take(&token.text));
        Self { lambda, namer, variables: IndexMap::new(), object: None }
    }

    pub fn into_list(self) -> Vec<Capture> {
        self.object.into_iter().chain(self.variables.into_values()).collect()
    }

    /// A name for the type of `name`, as a template parameter.
    pub fn type_name(&mut self, name: &str) -> String {
        let capitalised =
            |word: &str| word.chars().take(1).flat_map(char::to_uppercase).chain(word.chars().skip(1)).join("");
        self.namer.fresh(&(name.split('_').map(capitalised).join("") + "Type"))
    }

    fn list(&self) -> impl Iterator<Item = Node<'t>> + use<'t> {
        self.lambda.field(Field::Captures).into_iter().flat_map(Node::children)
    }
}

impl<'t> Adapter<'_, 't> {
    pub(super) fn explicit_captures(&mut self, captures: &mut Captures<'t>) {
        let program = self.program;
        for item in captures.list() {
            let by_reference = item.word() == "&" || program.word_before(item.position()) == "&";
            let initialised = program.symbols.declared_by(item).zip(item.field(Field::Right));
            if let Some((id, value)) = initialised {
                let name = program.symbols[id].name.clone();
                let mode = if by_reference { CaptureMode::Reference { written: true } } else { CaptureMode::Copy };
                let (ty, source) = (captures.type_name(&name), Source::Initialiser(self.span(value.range())));
                captures.variables.insert(id, Capture { name, mode, ty: CaptureType::Deduced(ty), source });
            } else if let Some(mention) = item.range().rev().find_map(|at| program.mention(at)) {
                // One that is never named may be there to keep something alive.
                let variable = mention.symbol().filter(|&variable| !program.is_constant(variable));
                variable.into_iter().for_each(|variable| self.capture(captures, variable, &mention, by_reference));
            }
        }
    }

    /// Captures what `mention` names if that is outside the lambda, and respells it where it needs that.
    pub(super) fn implicit_capture(&mut self, captures: &mut Captures<'t>, mention: &Mention<'t>) {
        let program = self.program;
        let is_own = |position: usize| {
            let node = captures.lambda.innermost(position);
            node.ancestors().take_while(|&outer| outer != captures.lambda).any(|outer| outer.kind().is_class())
        };
        match mention.meaning {
            Meaning::This if !is_own(mention.position()) => self.name_object(captures, mention),
            Meaning::Symbol(symbol) if program.declares_within(captures.lambda, symbol) => {}
            Meaning::Symbol(symbol) if program.symbols.needs_object(symbol) => self.name_member(captures, mention),
            Meaning::Symbol(symbol) if program.symbols[symbol].kind == SymbolKind::Variable => {
                let is_automatic =
                    program.is_in_block(symbol) && !program.symbols[symbol].declaration.specifies("static");
                let stays = !is_automatic && (self.reach.regions.is_empty() || program.lives_on_device(symbol));
                if !stays && !program.is_constant(symbol) && !program.symbols[symbol].is_template() {
                    let by_reference = !is_automatic || program.word(captures.lambda.position() + 1) != "=";
                    self.capture(captures, symbol, mention, by_reference);
                }
            }
            _ => {}
        }
    }

    fn capture(&mut self, captures: &mut Captures<'t>, id: SymbolId<'t>, mention: &Mention<'t>, by_reference: bool) {
        let (program, symbol) = (self.program, &self.program.symbols[id]);
        if symbol.declaration.kind() == Kind::VariadicParameterDeclaration && by_reference {
            let what = format!("capturing the parameter pack `{}` by reference for device code", symbol.name);
            return self.refuse(mention.position(), what, "capture it by value");
        }
        let path = join(&program.tree.tokens[mention.tokens.clone()]);
        if !captures.variables.contains_key(&id) {
            let is_taken =
                mention.tokens.len() > 1 && program.symbols.lookup(&symbol.name, mention.position()).is_some();
            let name = if is_taken { captures.namer.fresh(&symbol.name) } else { symbol.name.clone() };
            let mode = match by_reference {
                true => CaptureMode::Reference { written: program.may_write(captures.lambda, id) },
                false if symbol.declaration.kind() == Kind::VariadicParameterDeclaration => CaptureMode::Pack,
                false if program.array_rank(id) > 0 => CaptureMode::Array,
                false => CaptureMode::Copy,
            };
            // A lambda around this one may have made the variable const.
            let is_inner = captures.lambda.ancestors().any(|outer| outer.kind() == Kind::LambdaExpression);
            let ty = program.spelling(id).filter(|_| !(by_reference && is_inner)).map(CaptureType::Spelt);
            let ty = ty.unwrap_or_else(|| CaptureType::Deduced(captures.type_name(&name)));
            captures.variables.insert(id, Capture { name, mode, ty, source: Source::Name(path) });
        }
        // A global is respelt even as itself, which tells the planner that the closure brings it along.
        if !program.is_in_block(id) {
            let span = self.span(mention.tokens.clone());
            self.respell(span, &captures.variables[&id].name);
        }
    }

    /// The capture of `this` or `*this`.
    fn object<'c>(&self, captures: &'c mut Captures<'t>) -> &'c mut Capture {
        let program = self.program;
        let is_copied =
            captures.list().any(|item| item.kind() == Kind::This && program.word_before(item.position()) == "*");
        let capture = captures.object.take().unwrap_or_else(|| {
            let members =
                program.class_around(captures.lambda).map(|class| self.followed_members(class)).unwrap_or_default();
            let (mode, source) =
                if is_copied { (CaptureMode::Copy, "*this") } else { (CaptureMode::Object { members }, "this") };
            let ty = program.type_of_this(captures.lambda).filter(|_| !is_copied).map(CaptureType::Spelt);
            let ty = ty.unwrap_or_else(|| CaptureType::Deduced(captures.type_name("self")));
            Capture { name: captures.namer.fresh("self"), mode, ty, source: Source::Name(source.to_owned()) }
        });
        captures.object.insert(capture)
    }

    /// `self->` or `self.`
    fn select(&self, captures: &mut Captures<'t>) -> String {
        let object = self.object(captures);
        format!("{}{}", object.name, if object.mode == CaptureMode::Copy { "." } else { "->" })
    }

    fn name_member(&mut self, captures: &mut Captures<'t>, mention: &Mention<'t>) {
        let program = self.program;
        let class = program.class_around(captures.lambda);
        // `&Grid::cells` names no object.
        if class.is_some() && !(mention.tokens.len() > 1 && program.word_before(mention.tokens.start) == "&") {
            let is_template = mention.symbol().is_some_and(|member| program.symbols[member].is_template());
            let keyword = if is_template && program.word(mention.tokens.end) == "<" { "template " } else { "" };
            let (place, selector) = (self.before(mention.tokens.start), self.select(captures));
            self.respell(place, selector + keyword);
        }
    }

    fn name_object(&mut self, captures: &mut Captures<'t>, mention: &Mention<'t>) {
        let (program, at) = (self.program, mention.position());
        let list = captures.lambda.innermost(at).parent().filter(|parent| parent.role() == Some(Field::Captures));
        let object = self.object(captures);
        let (name, is_copy) = (object.name.clone(), object.mode == CaptureMode::Copy);
        let (tokens, text) = match (list, program.word_before(at)) {
            (Some(_), "*") => {
                return self.refuse(
                    at,
                    "`*this` in a lambda inside another",
                    "copy the object to a local variable first",
                );
            }
            (Some(list), ",") if listed("= &", program.word(list.position() + 1)) => (at - 1..at + 1, String::new()),
            (Some(_), _) => (at..at + 1, format!("&{name}")),
            _ if program.word(at + 1) == "->" => (at..at + 2, self.select(captures)),
            _ => (at..at + 1, if is_copy { format!("(&{name})") } else { name }),
        };
        let span = self.span(tokens);
        self.respell(span, text);
    }
}
