//! The syntax tree. Names are in lower case.

use std::rc::Rc;

use crate::directive::Line;
use crate::report::Diagnostic;
use crate::source::Span;
use crate::source::fortran::Sentence;

pub type Label = u32;

#[derive(Clone, Debug)]
pub struct Term {
    pub kind: TermKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum TermKind {
    /// The digits, and what follows `_`.
    Integer(String, Option<Box<Term>>),
    Real(String, Option<Box<Term>>),
    Logical(bool),
    Bits(u64),
    Text(Vec<u8>),
    Complex(Box<Term>, Box<Term>),
    Name(String),
    /// Subscripts, a substring, a call or a structure constructor.
    Apply(Box<Term>, Vec<Argument>),
    Component(Box<Term>, String),
    /// One operand or two. Relations have their symbolic spelling: `==`, never `.eq.`.
    Operation(String, Vec<Term>),
    Parenthesised(Box<Term>),
    Constructor(Option<Box<TypeSpec>>, Vec<Term>),
    ImpliedDo(Vec<Term>, Box<Control>),
    /// `first:last:stride`
    Range(Box<[Option<Term>; 3]>),
    Star,
    /// `..`
    AnyRank,
}

#[derive(Clone, Debug)]
pub struct Argument {
    pub keyword: Option<String>,
    pub value: Term,
}

/// `index = first, last, step`
#[derive(Clone, Debug)]
pub struct Control {
    pub index: Term,
    pub first: Term,
    pub last: Term,
    pub step: Option<Term>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Integer,
    Real,
    Complex,
    Logical,
}

#[derive(Clone, Debug)]
pub enum TypeSpec {
    Intrinsic(Category, Option<Term>),
    Double(Category),
    /// With its length.
    Character(Option<Term>),
    Derived {
        name: String,
        polymorphic: bool,
    },
    Procedure,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Attribute {
    Allocatable,
    Contiguous,
    External,
    In,
    InOut,
    Intrinsic,
    NoPass,
    NonOverridable,
    Optional,
    Out,
    Parameter,
    /// `data` gives it values in a way that is not followed.
    PartlySet,
    Pointer,
    Private,
    Public,
    Save,
    Target,
    Value,
}

#[derive(Clone, Debug, Default)]
pub struct Attributes {
    pub flags: Vec<Attribute>,
    pub dimensions: Vec<Term>,
    /// `bind(c)`, with the name that it gives.
    pub binding: Option<Option<String>>,
    /// The name in `pass(name)` or `extends(name)`.
    pub named: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Entity {
    /// Also `operator(+)` and `assignment(=)`.
    pub name: String,
    pub span: Span,
    pub dimensions: Vec<Term>,
    pub length: Option<Term>,
    pub initial: Option<Term>,
}

#[derive(Clone, Debug, Default)]
pub struct Heading {
    pub name: String,
    pub dummies: Vec<String>,
    /// The result variable of a function.
    pub result: Option<String>,
    pub ty: Option<TypeSpec>,
    pub elemental: bool,
    pub pure: bool,
    pub binding: Option<Option<String>>,
}

#[derive(Clone, Debug, Default)]
pub struct Use {
    pub module: String,
    pub only: bool,
    /// The local name, then the module's.
    pub names: Vec<(String, String)>,
}

/// The header of `forall` or `do concurrent`.
#[derive(Clone, Debug, Default)]
pub struct Concurrent {
    pub ty: Option<TypeSpec>,
    pub controls: Vec<Control>,
    pub mask: Option<Term>,
    /// Each specifier's keyword, and the text in its parentheses.
    pub locality: Vec<(String, String)>,
    /// From the end of the header to the end of the last specifier.
    pub locality_span: Span,
}

#[derive(Clone, Debug)]
pub enum Iteration {
    Counted(Box<Control>),
    While(Term),
    Concurrent(Box<Concurrent>),
    Forever,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Comment {
        text: String,
        trailing: bool,
    },
    /// An `include` line, which the statements of its file follow.
    Included,
    Directive(Line),
    Invalid(Box<Diagnostic>),

    /// Also `block data`.
    Program(String),
    Module(String),
    /// The module or submodule that it extends, and its own name as `module@submodule`.
    Submodule(String, String),
    Procedure(Box<Heading>),
    /// `module procedure`, as the heading of a separate body.
    Separate(String),
    Contains,
    /// With the word after `end`.
    End(&'static str),

    Use(Use),
    /// A file that was not found.
    Include(String),
    /// Each type with its letters; none for `implicit none`.
    Implicit(Vec<(TypeSpec, Vec<u8>)>),
    /// A type declaration, or without a type an attribute statement.
    Declaration(Option<Box<TypeSpec>>, Box<Attributes>, Vec<Entity>),
    Common(Vec<(String, Vec<Entity>)>),
    Equivalence(Vec<Term>),
    /// `pointer (address, data)`
    CrayPointers(Vec<[Entity; 2]>),
    /// Objects and their values; a repeated value is a [`TermKind::ImpliedDo`].
    Data(Vec<(Vec<Term>, Vec<Term>)>),
    Interface(Option<String>),
    Type(String, Box<Attributes>),
    /// A generic name, and the procedures that it stands for.
    Generic(String, Vec<String>),
    Enum,
    Enumerators(Vec<Entity>),
    Format(Vec<u8>),
    /// A specification statement that device code does not depend on.
    Inert,

    Assign(Term, Term),
    Point(Term, Term),
    Call(Term),
    /// The action of a one-line `if`, `where` or `forall` is its node's body.
    If(Term),
    /// `else if`, `else` and `elsewhere`.
    Else(Option<Term>),
    ArithmeticIf(Term, Vec<Label>),
    /// With the label of its last statement, and where that is written.
    Do(Iteration, Option<(Label, Span)>),
    Select(Term),
    /// Empty for `case default`.
    Case(Vec<Term>),
    /// `select type` and `select rank`
    SelectType(Option<String>, Term),
    Guard(Option<Box<TypeSpec>>),
    Where(Term),
    Forall(Box<Concurrent>),
    Associate(Vec<(String, Term)>),
    Block,
    Goto(Label),
    ComputedGoto(Vec<Label>, Term),
    Cycle(Option<String>),
    Exit(Option<String>),
    Return,
    Stop(Option<Term>),
    Continue,
    Nullify(Vec<Term>),
    /// To the terminal, with its format.
    Print(Term, Vec<Term>),
    Allocate {
        objects: Vec<Term>,
        frees: bool,
    },
    /// A statement that only the host can run, by its keyword.
    HostOnly(&'static str),
}

/// A statement, with the statements that it opens.
#[derive(Clone, Debug)]
pub struct Node {
    pub kind: Kind,
    pub sentence: Rc<Sentence>,
    /// The statement alone, without its label.
    pub span: Span,
    pub label: Option<Label>,
    /// A construct's name.
    pub name: Option<String>,
    pub body: Vec<Rc<Node>>,
    /// `else`, `case` and `contains`, each with its own body.
    pub branches: Vec<Rc<Node>>,
    pub end: Option<Rc<Node>>,
}

impl Term {
    pub fn name(&self) -> Option<&str> {
        match &self.kind {
            TermKind::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The name that a designator starts from.
    pub fn root(&self) -> Option<&str> {
        match &self.kind {
            TermKind::Apply(base, _) | TermKind::Component(base, _) => base.root(),
            _ => self.name(),
        }
    }

    /// Visits this term, then everything in it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        let inner: Vec<&Self> = match &self.kind {
            TermKind::Component(only, _) | TermKind::Parenthesised(only) => vec![only],
            TermKind::Complex(real, imaginary) => vec![real, imaginary],
            TermKind::Apply(base, arguments) => arguments.iter().map(|each| &each.value).chain([&**base]).collect(),
            TermKind::Operation(_, terms) | TermKind::Constructor(_, terms) => terms.iter().collect(),
            TermKind::ImpliedDo(terms, control) => terms.iter().chain(control.terms()).collect(),
            TermKind::Range(parts) => parts.iter().flatten().collect(),
            _ => Vec::new(),
        };
        inner.into_iter().for_each(|term| term.walk(visit));
    }
}

impl TypeSpec {
    /// `real*8`, `complex*16`
    pub fn sized(category: Category, bytes: Term) -> Self {
        let span = bytes.span;
        let parts =
            Term { kind: TermKind::Integer(if category == Category::Complex { "2" } else { "1" }.into(), None), span };
        Self::Intrinsic(category, Some(Term { kind: TermKind::Operation("/".into(), vec![bytes, parts]), span }))
    }
}

impl Control {
    fn terms(&self) -> impl Iterator<Item = &Term> {
        [&self.index, &self.first, &self.last].into_iter().chain(&self.step)
    }
}

impl Kind {
    /// The expressions of an executable statement.
    pub fn terms(&self) -> Vec<&Term> {
        match self {
            Self::Assign(target, value) | Self::Point(target, value) => vec![target, value],
            Self::Call(only)
            | Self::If(only)
            | Self::ArithmeticIf(only, _)
            | Self::Do(Iteration::While(only), _)
            | Self::Select(only)
            | Self::SelectType(_, only)
            | Self::Where(only)
            | Self::ComputedGoto(_, only) => vec![only],
            Self::Else(term) | Self::Stop(term) => term.iter().collect(),
            Self::Do(Iteration::Counted(control), _) => control.terms().collect(),
            Self::Do(Iteration::Concurrent(header), _) | Self::Forall(header) => {
                header.controls.iter().flat_map(Control::terms).chain(&header.mask).collect()
            }
            Self::Associate(pairs) => pairs.iter().map(|pair| &pair.1).collect(),
            Self::Nullify(terms) | Self::Print(_, terms) | Self::Allocate { objects: terms, .. } => {
                terms.iter().collect()
            }
            _ => Vec::new(),
        }
    }

    pub fn is_specification(&self) -> bool {
        matches!(
            self,
            Self::Use(_)
                | Self::Include(_)
                | Self::Implicit(_)
                | Self::Declaration(..)
                | Self::Common(_)
                | Self::Equivalence(_)
                | Self::CrayPointers(_)
                | Self::Data(_)
                | Self::Interface(_)
                | Self::Type(..)
                | Self::Generic(..)
                | Self::Enum
                | Self::Format(_)
                | Self::Inert
        )
    }
}

impl Node {
    /// The label on which a `do` ends, and its place in the `do` statement.
    pub fn last_label(&self) -> Option<(Label, Span)> {
        if let Kind::Do(_, label) = self.kind { label } else { None }
    }

    pub fn new(kind: Kind, sentence: Rc<Sentence>) -> Self {
        let (body, branches) = Default::default();
        Self { kind, span: sentence.span, sentence, label: None, name: None, body, branches, end: None }
    }

    pub fn is_comment(&self) -> bool {
        matches!(self.kind, Kind::Comment { .. } | Kind::Included)
    }

    /// The span of the last statement that belongs to it.
    pub fn last_span(&self) -> Span {
        self.end.as_ref().or(self.body.last()).map_or(self.span, |last| last.last_span())
    }

    /// Visits every statement in it, but not those of interfaces, types and contained procedures.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        for node in self.body.iter().chain(&self.branches) {
            visit(node);
            if !matches!(node.kind, Kind::Contains | Kind::Interface(_) | Kind::Type(..)) {
                node.walk(visit);
            }
        }
    }
}
