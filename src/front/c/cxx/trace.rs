//! Follows values and types back, through variables, parameters, members and results, to where they come from.
//!
//! Only the compiler resolves overloads and instantiates templates, so a call is taken to reach everything of its name.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::mention::Meaning;
use super::standard;
use super::uses::{CALL_OPERATOR, Uses, last_name, operator_called};
use crate::front::c::Program;
use crate::front::c::symbols::{CONSTRUCTOR, ScopeKind, SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};

/// How much of something is known to arrive.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Arrival {
    /// At most some of the types that it is made of.
    Types,
    Possible,
    Certain,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Origin<'t> {
    Lambda(Node<'t>),
    /// A class or an enumeration.
    Type(SymbolId<'t>),
    /// A function that is named, and not called, at this token.
    Function(SymbolId<'t>, usize),
    /// A token that names something from a system header.
    Foreign(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Lead<'t> {
    Code(Node<'t>),
    /// A template's argument, of which only the names count.
    Argument(Node<'t>),
    Symbol(SymbolId<'t>),
}

type Step<'t> = (Lead<'t>, Arrival);

pub struct Tracer<'p, 't> {
    program: &'p Program<'t>,
    uses: &'p Uses<'t>,
    /// Each step that has been taken, with those that led to it.
    causes: HashMap<Step<'t>, Vec<Step<'t>>>,
    current: Option<Step<'t>>,
    pending: Vec<Step<'t>>,
    found: Vec<(Origin<'t>, Arrival)>,
}

impl<'p, 't> Tracer<'p, 't> {
    pub fn new(program: &'p Program<'t>, uses: &'p Uses<'t>) -> Self {
        Self { program, uses, causes: HashMap::new(), current: None, pending: Vec::new(), found: Vec::new() }
    }

    /// The origins of a variable or a type, but for those that an earlier call gave.
    pub fn trace(&mut self, symbol: SymbolId<'t>, arrival: Arrival) -> Vec<(Origin<'t>, Arrival)> {
        self.follow(Lead::Symbol(symbol), arrival);
        while self.take_step().is_some() {}
        std::mem::take(&mut self.found)
    }

    /// Those of `symbols` that may get their value from an origin that is `wanted`.
    pub fn select(mut self, symbols: &[SymbolId<'t>], wanted: impl Fn(Origin<'t>) -> bool) -> HashSet<SymbolId<'t>> {
        symbols.iter().for_each(|&symbol| self.follow(Lead::Symbol(symbol), Arrival::Possible));
        let (mut hits, mut selected) = (Vec::new(), HashSet::new());
        while let Some(step) = self.take_step() {
            let is_hit = self.found.drain(..).any(|(origin, arrival)| arrival > Arrival::Types && wanted(origin));
            hits.extend(is_hit.then_some(step));
        }
        while let Some(step) = hits.pop() {
            hits.extend(self.causes.remove(&step).unwrap_or_default());
            if let (Lead::Symbol(symbol), Arrival::Possible) = step {
                selected.insert(symbol);
            }
        }
        selected
    }

    fn take_step(&mut self) -> Option<Step<'t>> {
        self.current = self.pending.pop();
        match self.current? {
            (Lead::Code(node), arrival) => self.code(node, arrival),
            (Lead::Argument(node), arrival) => self.names(node.range(), arrival),
            (Lead::Symbol(symbol), arrival) => self.symbol(symbol, arrival),
        }
        self.current
    }

    fn follow(&mut self, lead: Lead<'t>, arrival: Arrival) {
        let causes = self.causes.entry((lead, arrival)).or_insert_with(|| {
            self.pending.push((lead, arrival));
            Vec::new()
        });
        causes.extend(self.current);
    }

    fn follow_all(&mut self, nodes: impl IntoIterator<Item = Node<'t>>, arrival: Arrival) {
        nodes.into_iter().for_each(|node| self.follow(Lead::Code(node), arrival));
    }

    fn names(&mut self, range: Range<usize>, arrival: Arrival) {
        for mention in self.program.mentions(range) {
            match mention.meaning {
                Meaning::Symbol(symbol) if self.program.symbols[symbol].kind == SymbolKind::Function => {
                    self.found.push((Origin::Function(symbol, mention.position()), arrival));
                }
                Meaning::Symbol(symbol) => self.follow(Lead::Symbol(symbol), arrival),
                Meaning::Member => self.members(mention.name, arrival),
                Meaning::Foreign(_) => self.found.push((Origin::Foreign(mention.position()), arrival)),
                Meaning::This => {
                    let function = self.program.symbols.function_at(mention.position());
                    let class = function.and_then(|function| self.program.class_of(function));
                    class.into_iter().for_each(|class| self.follow(Lead::Symbol(class), arrival));
                }
            }
        }
    }

    fn members(&mut self, name: &str, arrival: Arrival) {
        for member in self.program.members_named(name) {
            self.follow(Lead::Symbol(member), arrival.min(Arrival::Possible));
        }
    }

    fn code(&mut self, node: Node<'t>, arrival: Arrival) {
        for &operator in operator_called(node).map_or(&[][..], |name| self.program.symbols.named(&name)) {
            self.follow(Lead::Symbol(operator), Arrival::Types);
        }
        match node.kind() {
            Kind::LambdaExpression => self.found.push((Origin::Lambda(node), arrival)),
            Kind::CallExpression => self.call(node, arrival),
            Kind::FieldExpression => {
                self.members(&last_name(node), arrival);
                self.follow_all(node.field(Field::Argument), Arrival::Types);
            }
            Kind::Identifier | Kind::QualifiedIdentifier | Kind::TemplateFunction => self.names(node.range(), arrival),
            Kind::ParenthesizedExpression | Kind::InitializerList | Kind::ParameterPackExpansion => {
                self.follow_all(node.children(), arrival);
            }
            Kind::ArgumentList | Kind::CompoundLiteralExpression | Kind::PointerExpression => {
                self.follow_all(node.children(), arrival.min(Arrival::Possible));
            }
            _ if node.role() == Some(Field::Type) || node.children().next().is_none() => {
                self.names(node.range(), arrival.min(Arrival::Possible));
            }
            _ => self.follow_all(node.children(), Arrival::Types),
        }
    }

    fn call(&mut self, call: Node<'t>, arrival: Arrival) {
        let (program, Some(callee)) = (self.program, call.field(Field::Function)) else { return };
        let name = last_name(callee);
        let functions = program.definitions(program.symbols.named(&name).iter().copied());
        let object = program.symbols.resolve(callee).filter(|&symbol| program.symbols[symbol].kind.is_value());
        let arguments = call.field(Field::Arguments).into_iter().flat_map(Node::children);
        if let Some(object) = object {
            self.follow_all(program.symbols[object].initialiser().into_iter().flat_map(results), arrival);
            self.follow(Lead::Symbol(object), Arrival::Types);
        } else if standard::passes_through(&name) {
            self.follow_all(arguments, arrival);
        } else if functions.is_empty() && callee.kind() != Kind::FieldExpression {
            // A constructor, or a library's function, may keep its arguments.
            let constructs = program.symbols.resolve(callee).is_some();
            self.follow_all([callee], if constructs { arrival } else { Arrival::Types });
            self.follow_all(arguments, if constructs { arrival.min(Arrival::Possible) } else { Arrival::Types });
        } else {
            let arrival = if functions.len() == 1 { arrival } else { arrival.min(Arrival::Possible) };
            functions.into_iter().for_each(|function| self.follow(Lead::Symbol(function), arrival));
            self.follow_all(callee.field(Field::Argument), Arrival::Types);
        }
    }

    /// For a function, what it returns.
    fn symbol(&mut self, id: SymbolId<'t>, arrival: Arrival) {
        let (program, symbol) = (self.program, &self.program.symbols[id]);
        // A type with no name is known only by what its definition declares.
        let defined = symbol.declaration.field(Field::Type).and_then(|ty| program.symbols.declared_by(ty));
        defined.into_iter().for_each(|ty| self.follow(Lead::Symbol(ty), arrival));
        match symbol.kind {
            SymbolKind::Class | SymbolKind::Enum => self.found.push((Origin::Type(id), arrival)),
            SymbolKind::Alias => self.names(symbol.declaration.range(), arrival),
            SymbolKind::TypeParameter | SymbolKind::ValueParameter => self.template_parameter(id, arrival),
            SymbolKind::Variable | SymbolKind::Function => {
                let is_pointer = symbol.declarator.is_some_and(|it| it.kind() == Kind::PointerDeclarator);
                self.names(program.specifiers(id), Arrival::Types);
                let is_open = program.has_open_type(id);
                let arrival = if is_pointer { Arrival::Types } else { arrival };
                if !is_open {
                    self.names(program.specifiers(id), arrival.min(Arrival::Possible));
                } else if symbol.kind == SymbolKind::Function {
                    self.follow_all(results(symbol.declaration), arrival);
                } else {
                    self.variable(id, arrival);
                }
            }
            SymbolKind::Enumerator | SymbolKind::Namespace => {}
        }
    }

    fn variable(&mut self, id: SymbolId<'t>, arrival: Arrival) {
        let (program, symbol) = (self.program, &self.program.symbols[id]);
        self.follow_all(symbol.initialiser(), arrival);
        if symbol.declaration.kind() == Kind::ForRangeLoop {
            self.follow_all(symbol.declaration.field(Field::Right), Arrival::Types);
        } else if symbol.declaration.kind().is_parameter() {
            self.parameter(id, arrival);
        } else if let Some(class) = program.class_of(id) {
            let is_aggregate = program.symbols.member(class, CONSTRUCTOR).is_none();
            let aggregates = self.uses.arguments(&program.symbols[class].name).iter().filter(|_| is_aggregate);
            let lists = self.uses.arguments(&symbol.name).iter().filter(|list| initialises_member(**list));
            self.follow_all(lists.chain(aggregates).copied(), arrival.min(Arrival::Possible));
        }
    }

    fn parameter(&mut self, id: SymbolId<'t>, arrival: Arrival) {
        let (program, declaration) = (self.program, self.program.symbols[id].declaration);
        let scope = &program.symbols[program.symbols[id].scope];
        let name = scope.owner.map(|function| program.called_as(function));
        let name = name.or_else(|| Some(scope.node.parent()?.field(Field::Declarator)?.declared_name()?.word()));
        let name = name.unwrap_or(CALL_OPERATOR);
        let is_only = program.definitions(program.symbols.named(name).iter().copied()).len() == 1;
        let chooses = scope.node.tokens().windows(2).any(|pair| pair[0].is("if") && pair[1].is("constexpr"));
        let arrival = if is_only && !chooses { arrival } else { arrival.min(Arrival::Possible) };
        let index = declaration.parent().and_then(|list| list.children().position(|other| other == declaration));
        let count = if declaration.kind() == Kind::VariadicParameterDeclaration { usize::MAX } else { 1 };
        // A member operator's first operand is its object.
        let is_member = scope.owner.is_some_and(|function| program.is_member(function));
        let is_object = |it: &Node| is_member && matches!(it.role(), Some(Field::Left | Field::Argument));
        let operands = self.uses.operands(name).iter().copied().filter(|operand| !is_object(operand));
        self.follow_all(operands, arrival.min(Arrival::Possible));
        for list in self.uses.arguments(name) {
            // A pack among the arguments stands for any number of them.
            let pack = list.children().position(|argument| argument.kind() == Kind::ParameterPackExpansion);
            let first = index.unwrap_or_default().min(pack.unwrap_or(usize::MAX));
            self.follow_all(list.children().skip(first).take(if pack.is_some() { usize::MAX } else { count }), arrival);
        }
    }

    fn template_parameter(&mut self, id: SymbolId<'t>, arrival: Arrival) {
        let program = self.program;
        let template = program.symbols[program.symbols[id].scope].node;
        let declared = template.descendants().find_map(|node| {
            program.symbols.declared_by(node).filter(|&it| program.symbols.scope_kind(it) != ScopeKind::Template)
        });
        for owner in std::iter::successors(declared, |&member| program.class_of(member)) {
            let name = program.called_as(owner);
            let explicit = self.uses.template_arguments(name).iter().flat_map(|list| list.children());
            explicit.for_each(|argument| self.follow(Lead::Argument(argument), arrival.min(Arrival::Possible)));
            if program.symbols[id].kind == SymbolKind::TypeParameter {
                self.follow_all(
                    self.uses.arguments(name).iter().chain(self.uses.operands(name)).copied(),
                    Arrival::Types,
                );
            }
        }
    }
}

fn initialises_member(list: Node<'_>) -> bool {
    list.parent().is_some_and(|parent| parent.kind() == Kind::FieldInitializer)
}

/// What a function or a lambda returns.
fn results(function: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let is_function = |node: &Node| matches!(node.kind(), Kind::LambdaExpression | Kind::FunctionDefinition);
    let returns = function.descendants().filter(|node| node.kind() == Kind::ReturnStatement);
    returns.filter(move |node| node.ancestors().find(is_function) == Some(function)).flat_map(Node::children)
}

impl<'t> Program<'t> {
    /// The name by which a function is called, which for a constructor is its class's.
    fn called_as(&self, symbol: SymbolId<'t>) -> &str {
        let class = self.class_of(symbol).filter(|_| self.symbols[symbol].name == CONSTRUCTOR);
        &self.symbols[class.unwrap_or(symbol)].name
    }

    /// Whether the type of a variable, or a function's result, follows from the values that it is given.
    pub(super) fn has_open_type(&self, symbol: SymbolId<'t>) -> bool {
        let specifiers = self.specifiers(symbol);
        let leaves_open = |at: usize| {
            let named = self.mention(at).and_then(|mention| mention.symbol()).map(|symbol| &self.symbols[symbol]);
            matches!(self.word(at), "auto" | "decltype")
                || named.is_some_and(|named| match named.kind {
                    SymbolKind::Class => named.is_template() && self.word(at + 1) != "<",
                    SymbolKind::Alias => named.declaration.tokens().iter().any(|token| token.is("decltype")),
                    kind => kind == SymbolKind::TypeParameter,
                })
        };
        specifiers.is_empty() || specifiers.into_iter().any(leaves_open)
    }
}
