//! An outline of the host code around directives: its control flow, the data that it uses and the calls that it makes.
//!
//! Data is named by designators, as in device code. One that lacks subscripts stands for all the elements. An integer
//! expression may be anything; what is not arithmetic on variables counts as unknown.

use std::collections::HashMap;

use la_arena::Arena;

use super::{Effect, Expr, ExprKind, HostAction, Loop, Type, Unit, Variable, VariableId};
use crate::source::Span;
use crate::spelling::listed;

#[derive(Debug, Default)]
pub struct HostCode {
    /// Those of the unit under the same ids, and then those that only host code names.
    pub variables: Arena<Variable>,
    pub procedures: Vec<HostProcedure>,
}

#[derive(Debug, Default)]
pub struct HostProcedure {
    /// What other files call it, if they can.
    pub name: Option<String>,
    /// `None` for one that holds no data that can be followed.
    pub parameters: Vec<Option<VariableId>>,
    /// One [`HostStep::Block`].
    pub body: Vec<HostStep>,
    /// Nothing is on the device when it starts.
    pub is_main: bool,
}

#[derive(Debug)]
pub enum HostStep {
    Read(Expr),
    Write(Expr),
    /// A write of an integer, with its value.
    Define(Expr, Expr),
    /// A local comes to life, until its block ends.
    Declare(VariableId),
    /// A pointer or an allocatable gets new memory.
    Allocate(Expr),
    Free(Expr),
    /// A pointer or a reference becomes a name for data, or for `None`, data that has no other name here.
    Point(Expr, Option<HostArgument>),
    /// The data may be read or written.
    Forget(Expr),
    /// The data gets a name that is not followed.
    Lose(Expr),
    /// Of an index into [`HostCode::procedures`].
    Call(usize, Vec<HostArgument>),
    /// Of a procedure that is not outlined, and may do anything that it can. Its name may be empty.
    ForeignCall(String, Vec<HostArgument>, Span),
    /// An index into [`Unit::sites`], with the host code that the directive encloses.
    Directive(usize, Vec<HostStep>),
    /// The first arm runs if the condition is not zero.
    Choice(Option<Expr>, [Vec<HostStep>; 2]),
    /// A counted loop's header has an empty body.
    Repeat(Option<Box<Loop>>, Vec<HostStep>),
    /// With the place where it ends.
    Block(Vec<HostStep>, Span),
    /// Goes to the end of so many enclosing blocks.
    Leave(usize, Span),
    /// Control goes no further, or goes somewhere that is not followed.
    Stop,
    /// Anything may have happened, as at a label.
    Unknown,
    /// A directive of the host compiler's, which may wait for `nowait` constructs.
    Synchronise,
}

#[derive(Debug)]
pub enum HostArgument {
    Value(Expr),
    /// An array, a pointer's target, or anything that goes by reference.
    Data(Expr),
    /// `&object`
    Address(Expr),
    /// What a member function is called on; it comes after the others.
    Object(Expr),
}

impl HostArgument {
    pub fn expr(&self) -> &Expr {
        let (Self::Value(expr) | Self::Data(expr) | Self::Address(expr) | Self::Object(expr)) = self;
        expr
    }

    /// The data that it gives the callee.
    pub fn place(&self) -> Option<&Expr> {
        (!matches!(self, Self::Value(_))).then(|| self.expr())
    }

    pub fn object_among(arguments: &[Self]) -> Option<&Expr> {
        arguments.last().filter(|last| matches!(last, Self::Object(_))).map(Self::expr)
    }
}

impl HostStep {
    pub fn bodies(&self) -> &[Vec<Self>] {
        match self {
            Self::Directive(_, body) | Self::Repeat(_, body) | Self::Block(body, _) => std::slice::from_ref(body),
            Self::Choice(_, arms) => arms,
            _ => &[],
        }
    }

    /// Whether this step or one in it meets the test.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.bodies().iter().flatten().any(|inner| inner.any(test))
    }

    /// Any one of the arms runs, or none.
    pub fn one_of(arms: Vec<Vec<Self>>) -> Vec<Self> {
        arms.into_iter().rfold(Vec::new(), |rest, arm| vec![Self::Choice(None, [arm, rest])])
    }

    /// A call of a procedure that is not outlined, with what is known of the libraries of MPI and of both models.
    pub fn foreign_call(name: &str, arguments: Vec<HostArgument>, span: Span) -> Vec<Self> {
        if let Some(operation) = name.to_lowercase().strip_prefix("mpi_") {
            return Self::message(operation, arguments);
        }
        let changes_device =
            ["acc_set_", "omp_set_default_device", "acc_shutdown"].iter().any(|start| name.starts_with(start));
        [Self::ForeignCall(name.to_owned(), arguments, span)]
            .into_iter()
            .chain(changes_device.then_some(Self::Unknown))
            .collect()
    }

    /// MPI uses the host's copy of its first argument, and waits for no queue.
    fn message(operation: &str, arguments: Vec<HostArgument>) -> Vec<Self> {
        const SENDING: &str =
            "send isend ssend issend bsend rsend sendrecv reduce allreduce gather gatherv allgather alltoall";
        let step = |(position, argument)| match argument {
            HostArgument::Data(place) | HostArgument::Address(place) => Some(match position {
                0 if listed(SENDING, operation) => Self::Read(place),
                0 if listed("recv irecv", operation) => Self::Write(place),
                _ => Self::Forget(place),
            }),
            HostArgument::Value(_) | HostArgument::Object(_) => None,
        };
        arguments.into_iter().enumerate().filter_map(step).collect()
    }
}

const RANGE: &str = "(range)";

impl Expr {
    /// A value in host code that is not followed.
    pub fn unknown() -> Self {
        Self::new(ExprKind::Opaque { parts: Vec::new(), effect: Effect::Writes }, Type::Unknown)
    }

    /// A subscript in host code that takes every value from the first to the last; with no ends, the whole dimension.
    pub fn range(ends: Option<[Self; 2]>) -> Self {
        Self::library(RANGE, Effect::Pure, ends.into_iter().flatten().collect(), Type::Unknown)
    }

    /// Whether a designator takes a range of elements, which any other name for them numbers in its own way.
    pub fn is_section(&self) -> bool {
        self.any(&|part| part.as_range().is_some())
    }

    pub fn as_range(&self) -> Option<&[Self]> {
        match &self.kind {
            ExprKind::Call { callee: super::Callee::Library { name, .. }, arguments } if name == RANGE => {
                Some(arguments)
            }
            _ => None,
        }
    }
}

impl Unit {
    /// Each site's index, and whether its body is device code, by where its directive starts.
    pub fn sites_by_start(&self) -> HashMap<Span, (usize, bool)> {
        let sites = self.sites.iter().enumerate();
        sites
            .map(|(index, site)| {
                (site.quote.span.before(), (index, matches!(site.directive.action, HostAction::Compute(_))))
            })
            .collect()
    }

    /// A unit in which host code can be lowered without a trace in this one.
    pub fn for_host_code(&self) -> Self {
        let (variables, records, routines) = (self.variables.clone(), self.records.clone(), self.routines.clone());
        Self { variables, records, routines, ..Self::new(self.language, self.main) }
    }
}
