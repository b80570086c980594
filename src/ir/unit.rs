//! Everything that a front end finds in one source file and its headers.

use std::collections::HashMap;

use la_arena::{Arena, Idx};

use super::{
    Adaptations, DataClause, Expr, ExprKind, HostCode, HostDirective, Level, Operand, Quiet, Quote, Reference, Stmt,
    Type,
};
use crate::source::{Edit, FileId, Language, Span};

pub type VariableId = Idx<Variable>;
pub type RoutineId = Idx<Routine>;
pub type RecordId = Idx<Record>;

#[derive(Debug)]
pub struct Unit {
    pub language: Language,
    pub main: FileId,
    pub variables: Arena<Variable>,
    /// The functions that device code reaches or a directive marks, and no others.
    pub routines: Arena<Routine>,
    /// Each stands after the records that it holds.
    pub records: Arena<Record>,
    /// What a `.kernels.cu` needs above its routines and kernels, in order.
    pub declarations: Vec<Declaration>,
    /// The directives in host code, in source order.
    pub sites: Vec<Site>,
    /// By its span, each directive that governs statements inside a region, as a data construct with no clauses.
    pub inner_sites: HashMap<Span, Site>,
    /// Every other directive that the host compiler must not see: declarative ones, and those in device code.
    pub consumed: Vec<Quote>,
    /// Text that gfortran must not see, such as the locality of `do concurrent`, which it takes only from version 15.
    pub erased: Vec<Span>,
    /// What a directive changes in the host's own C or C++, such as the call under `dispatch`.
    pub rewrites: Vec<Edit>,
    /// A constant for each Fortran module to declare, above its `contains`. Its name changes with anything that other
    /// files may compile into their kernels, so that the `.mod` file changes and a build compiles them again.
    pub stamps: Vec<(Span, String)>,
    /// Fortran module summaries, by file name.
    pub summaries: Vec<(std::path::PathBuf, Vec<u8>)>,
    /// Where Fortran variables whose device copies follow them are allocated, freed or left behind by a return.
    pub allocations: Vec<Allocation>,
    pub adaptations: Adaptations,
    pub quiet: Quiet,
    /// The different mapping clauses of all sites, by the variable that each starts from.
    pub mappings: HashMap<Option<VariableId>, Vec<(DataClause, Lifetime)>>,
    pub host_code: HostCode,
    /// The calls that `bind` or `declare variant` sends to another routine than the host's.
    pub variant_calls: Vec<Span>,
    /// As [`super::OtherFiles::shares_headers`].
    pub shares_headers: bool,
}

impl Unit {
    pub fn new(language: Language, main: FileId) -> Self {
        let (variables, routines, records, declarations, sites, consumed, summaries, allocations) = Default::default();
        let adaptations = Adaptations::default();
        Self {
            language,
            main,
            variables,
            routines,
            records,
            declarations,
            sites,
            inner_sites: HashMap::new(),
            consumed,
            erased: Vec::new(),
            rewrites: Vec::new(),
            stamps: Vec::new(),
            summaries,
            allocations,
            adaptations,
            quiet: Quiet::default(),
            mappings: HashMap::new(),
            host_code: HostCode::default(),
            variant_calls: Vec::new(),
            shares_headers: false,
        }
    }

    /// Whether one of two variables may be another name for the other, or for a part of it.
    pub fn may_be_aliases(&self, one: VariableId, other: VariableId) -> bool {
        let (one, other) = (&self.variables[one], &self.variables[other]);
        let may_refer = |name: &Type, object: &Type| {
            let fits = !object.is_arithmetic() || *name.plain() == Type::Unknown || name.plain() == object.plain();
            name.is_reference() && fits
        };
        match self.language {
            Language::Fortran => !one.unaliased && !other.unaliased,
            _ => may_refer(&one.ty, &other.ty) || may_refer(&other.ty, &one.ty),
        }
    }

    pub fn mappings_from(&self, root: Option<VariableId>) -> &[(DataClause, Lifetime)] {
        self.mappings.get(&root).map_or(&[], Vec::as_slice)
    }

    /// An item of a variable list that names the whole variable.
    pub fn reference_to(&self, variable: VariableId) -> Reference {
        let Variable { name, span, .. } = &self.variables[variable];
        let base = Operand { text: name.clone(), expr: Box::new(self.use_of(variable)) };
        Reference { text: name.clone(), span: *span, base, section: Vec::new() }
    }

    /// An expression that names the variable.
    pub fn use_of(&self, variable: VariableId) -> Expr {
        Expr::new(ExprKind::Variable(variable), self.variables[variable].ty.clone())
    }
}

/// How long the data of a clause stays on the device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lifetime {
    OneRegion,
    Longer,
    Ending,
}

#[derive(Clone, Debug)]
pub enum Declaration {
    /// C++ as it is printed: an `#include`, a `#define`, a `typedef`, an `enum`, a named constant.
    Text(String),
    /// Printed from its fields.
    Record(RecordId),
}

#[derive(Clone, Debug)]
pub struct Record {
    /// Its C++ name.
    pub name: String,
    pub fields: Vec<(String, Type)>,
}

#[derive(Clone, Debug, Default)]
pub struct Variable {
    /// Its name in generated C++; see [`super::Namer`].
    pub name: String,
    /// How host code names it where the directive stands: `this`, `ns::table`, a Fortran name after renaming.
    pub host_name: String,
    pub ty: Type,
    pub span: Span,
    pub storage: Storage,
    /// `ty` cannot be spelt where kernels stand, so a kernel takes the variable through a template parameter.
    pub deduced: bool,
    pub intent: Intent,
    /// A Fortran optional argument. A scalar one has pointer type in a routine and is null when absent; a region sees
    /// it as a plain scalar, whose address is null when absent.
    pub optional: bool,
    /// A Fortran allocatable or pointer.
    pub allocatable: bool,
    /// A Fortran pointer, of which the private clauses copy the association and not the target.
    pub associates: bool,
    /// A Fortran target or associate name.
    pub is_target: bool,
    /// Nothing else in scope reaches its data: `restrict`, and Fortran variables that are neither pointers, targets
    /// nor equivalenced.
    pub unaliased: bool,
    /// A local that keeps its value between calls: `static`, `save`.
    pub saved: bool,
    /// A `declare` directive gives it a device copy.
    pub declared_on_device: bool,
    /// `omp declare target link`: it has a device copy only while a construct maps it.
    pub linked: bool,
    /// Where the linker finds a Fortran global: its symbol (`__tables_MOD_shift`, `store_`), and its offset in bytes
    /// within a common block.
    pub symbol: Option<(String, usize)>,
    /// A local scalar whose value host code never uses: outside compute regions it is only declared, assigned, or
    /// used as the index inside a loop over it.
    pub unread_by_host: bool,
    /// A local struct whose address is never taken, and that no directive but a compute construct names.
    pub confined: bool,
    /// For `this`, the members that may be pointers and that device code may follow.
    pub attached: Vec<String>,
}

impl Variable {
    pub fn new(name: impl Into<String>, ty: Type) -> Self {
        let name = name.into();
        Self { host_name: name.clone(), name, ty, ..Self::default() }
    }

    pub fn is_this(&self) -> bool {
        self.host_name == "this"
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Storage {
    #[default]
    Local,
    Parameter,
    /// A data member of `*this`. A region takes it as a variable of its own.
    Member,
    /// Lives as long as the program. `key` is the same in every file that names it: `tables::shift`.
    Global {
        key: String,
    },
    /// `__shared__`
    Shared,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Intent {
    #[default]
    Unstated,
    In,
    Out,
    InOut,
}

#[derive(Clone, Debug)]
pub struct Routine {
    /// Its C++ name on the device.
    pub name: String,
    pub span: Span,
    pub parameters: Vec<VariableId>,
    pub result: Type,
    /// `None` when another file defines it. Locals are declared in it; any other variable that it names is a
    /// parameter, a global or a member.
    pub body: Option<Vec<Stmt>>,
    /// From its `routine` directive.
    pub level: Option<Level>,
    pub home: Home,
    /// Where another file defines it or may call it.
    pub link: Option<super::Link>,
}

#[derive(Clone, Debug)]
pub enum Home {
    /// Printed into the `.kernels.cu`.
    Generated,
    /// A C++ function that stays where it is and gains an execution space. Where its device code differs from its
    /// text, that code is put in at `body_start`, the empty span just inside its opening brace.
    InPlace { body_start: Option<Span> },
    /// Hand-written `__global__` or `__device__` code, which is only checked.
    HandWritten { kernel: bool },
}

/// A directive in host code.
#[derive(Clone, Debug)]
pub struct Site {
    pub directive: HostDirective,
    /// Its span covers continuation lines, and not the last line end.
    pub quote: Quote,
    /// The statements that it governs, without a Fortran `end` directive.
    pub extent: Option<Span>,
    /// A Fortran `end` directive.
    pub end: Option<Span>,
    /// A compute construct's device code, inside the constructs of a combined directive.
    pub body: Vec<Stmt>,
    /// Local type names and constants that `body` needs, as [`super::StmtKind::Text`].
    pub prelude: Vec<Stmt>,
    /// The data construct or procedure-level `declare` in whose reach it stands, as an index into [`Unit::sites`].
    pub parent: Option<usize>,
    pub function: Option<Function>,
    /// The label in each enclosing Fortran `do` that ends on the same statement as the loop that it governs.
    pub shared_labels: Vec<Span>,
    /// The Fortran statement that it stands for where no directive is written: `do concurrent`, `call acc_attach`.
    pub statement: Option<HostStatement>,
}

impl Site {
    pub fn new(directive: HostDirective, quote: Quote) -> Self {
        let (extent, end, body, prelude, parent, function, shared_labels, statement) = Default::default();
        Self { directive, quote, extent, end, body, prelude, parent, function, shared_labels, statement }
    }
}

/// The host function that holds a directive.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Fit to begin an identifier.
    pub name: String,
    /// In C and C++, the empty span at namespace scope before the function, or before its outermost class.
    pub above: Span,
    /// The template parameters in scope, outermost first, as declaration and use: `("class T", "T")`.
    pub template_parameters: Vec<(String, String)>,
    /// In Fortran, the empty span at the start of the first statement after the procedure's heading.
    pub imports: Span,
    /// In Fortran, the empty span at the start of the first executable statement or executable directive, or else of
    /// `contains` or `end`.
    pub first_action: Span,
    /// In Fortran, each `return` and then the `contains` or `end`. Only a `declare` needs them.
    pub exits: Vec<HostStatement>,
}

/// A Fortran statement in host code, without its label.
#[derive(Clone, Copy, Debug, Default)]
pub struct HostStatement {
    pub span: Span,
    /// It follows the condition of a one-line `if`, which `span` leaves out.
    pub conditional: bool,
}

#[derive(Clone, Debug)]
pub struct Allocation {
    pub variable: VariableId,
    pub statement: HostStatement,
    pub change: AllocationChange,
    pub function: Function,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AllocationChange {
    Allocate,
    Deallocate,
    /// An assignment or `move_alloc`, after which it may have other memory.
    Assign,
    /// The procedure that the variable is local to ends.
    Return,
}
