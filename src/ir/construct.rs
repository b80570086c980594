//! The one directive model: what the host does at a directive, and what a directive means in device code.

use super::{DataClause, Operand, Privates, Reference};
use crate::source::Span;

/// A directive that the host executes.
#[derive(Clone, Debug)]
pub struct HostDirective {
    pub action: HostAction,
    pub data: Vec<DataClause>,
    /// OpenACC's `default` clause, which a compute construct's [`Implicit`] already reflects.
    pub default: Option<DataDefault>,
    /// All must hold for the directive to act on the device: `if`, and the negation of `self`.
    pub conditions: Vec<Operand>,
    pub device: Option<Operand>,
    pub ordering: Ordering,
}

impl HostDirective {
    /// A directive with no clauses.
    pub fn new(action: HostAction) -> Self {
        let (data, default, conditions, device, ordering) = Default::default();
        Self { action, data, default, conditions, device, ordering }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DataDefault {
    None,
    Present,
}

#[derive(Clone, Debug)]
pub enum HostAction {
    Compute(Box<Compute>),
    /// Data that lives for the body: `data`, `target data`, `host_data`.
    Data,
    Enter,
    Exit,
    Update,
    Wait,
    /// Data that lives for the enclosing procedure, or for the program where there is none.
    Declare,
    /// `init`, `shutdown` and `set`.
    Manage(Box<Management>),
    /// `requires unified_shared_memory`, which holds for the whole program.
    RequireSharedMemory,
    /// OpenMP's `interop`, with the object that each clause names.
    Interop(Vec<(InteropAction, Reference)>),
    Dispatch(Box<Dispatch>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InteropAction {
    Create { with_stream: bool },
    Use,
    Destroy,
}

#[derive(Clone, Debug)]
pub struct Dispatch {
    /// Where one of these holds, the call stays with the base function.
    pub vetoes: Vec<Operand>,
    /// The arguments that are device addresses already.
    pub on_device: Vec<Reference>,
}

#[derive(Clone, Debug)]
pub struct Management {
    pub operation: Option<DeviceOperation>,
    /// With none, it acts on the current type.
    pub device_types: Vec<DeviceType>,
    pub default_queue: Option<Operand>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceOperation {
    Start,
    Stop,
    Choose,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DeviceType {
    Default,
    Host,
    Gpu,
}

#[derive(Clone, Debug, Default)]
pub struct Ordering {
    pub queue: Queue,
    /// Each entry is one `wait` clause or argument; `None` waits for every queue.
    pub waits: Vec<Option<Operand>>,
    /// The same for queues of the device that comes first: `wait(devnum: d: q)`.
    pub device_waits: Vec<(Operand, Option<Operand>)>,
    /// OpenMP's `depend` and `in_reduction` clauses as the user wrote them, for the host compiler's tasks.
    pub depends: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub enum Queue {
    #[default]
    Synchronous,
    /// `async` with no argument.
    Default,
    Numbered(Operand),
    /// OpenMP's `nowait`.
    Deferred,
}

#[derive(Clone, Debug)]
pub struct Compute {
    pub form: Form,
    pub sizes: Sizes,
    pub privates: Privates,
    pub implicit: Implicit,
    /// `uses_allocators`: each handle that the region makes for itself, with its array of traits.
    pub allocators: Vec<(Operand, Operand)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Every gang runs the body: `acc parallel`.
    Gangs,
    /// One gang runs it, unless it is a [`Construct::Teams`]: `omp target`.
    OneGang,
    /// One thread runs it: `acc serial`.
    Serial,
    /// The translator finds the parallelism: `acc kernels`.
    Kernels,
}

#[derive(Clone, Debug, Default)]
pub struct Sizes {
    /// One for each gang dimension.
    pub gangs: Vec<Operand>,
    pub workers: Option<Operand>,
    /// `vector_length`, `num_threads`
    pub lanes: Option<Operand>,
    /// `thread_limit`
    pub lane_limit: Option<Operand>,
}

/// What becomes of a variable that no clause of the construct names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Implicit {
    pub scalar: ImplicitRule,
    /// A Fortran scalar that is a target or an associate name.
    pub target: ImplicitRule,
    pub pointer: ImplicitRule,
    pub aggregate: ImplicitRule,
    /// Fortran allocatables and pointers.
    pub allocatable: ImplicitRule,
    /// Whether a clause on an enclosing data construct counts as the construct's own, as in OpenACC.
    pub sees_enclosing_clauses: bool,
    /// Whether a scalar that a parallel loop only accumulates into is reduced without a clause, as OpenACC's
    /// compilers do.
    pub finds_reductions: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImplicitRule {
    Firstprivate,
    /// For a pointer, this maps the pointer itself.
    Map(super::Mapping),
    /// A pointer takes its target's device address, and keeps its value where the target is absent.
    Translate,
    /// A pointer takes its target's device address; an absent target is copied in and out where the subscripts give
    /// its bounds and `must_be_present` is not set.
    Target {
        must_be_present: bool,
    },
    /// `default(none)`, `defaultmap(none)`
    Refuse,
}

/// A directive in device code. A combined directive is several, each the body of the one before.
#[derive(Clone, Debug)]
pub enum Construct {
    /// Governs one [`super::StmtKind::Loop`]. Fortran array syntax and `do concurrent` come with one too.
    Loop(Box<Schedule>),
    Teams {
        sizes: Sizes,
        privates: Privates,
    },
    /// Every thread of the gang runs the body: `omp parallel`. `condition` is its `if` clause.
    Parallel {
        threads: Option<Operand>,
        condition: Option<Operand>,
        privates: Privates,
    },
    Atomic(Atomic),
    /// Governs nothing; it holds for the rest of the enclosing statement list.
    Cache(Vec<Reference>),
    Barrier,
    Flush,
    /// One thread of a `Parallel` runs the body: `single`, `masked`. `thread` is the `filter`.
    Single {
        thread: Option<Operand>,
        wait: bool,
        privates: Privates,
        copyprivate: Vec<Reference>,
    },
    Critical {
        name: Option<String>,
    },
    /// Its body is a list of [`Construct::Section`]s, but the first may be bare statements.
    Sections {
        wait: bool,
        privates: Privates,
    },
    Section,
    /// Run at once by the thread that meets it: `task`, `taskgroup`, `taskloop`, `taskwait`, `ordered`, `scope`.
    Inline(Privates),
    /// Parts a loop's body into its input phase and its scan phase.
    Scan(Vec<Reference>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Level {
    Seq,
    Vector,
    Worker,
    Gang,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Levels {
    /// The gang dimension, from 1.
    pub gang: Option<u8>,
    pub worker: bool,
    /// Also OpenMP's threads.
    pub vector: bool,
}

impl Levels {
    pub fn widest(self) -> Option<Level> {
        let named = [(self.gang.is_some(), Level::Gang), (self.worker, Level::Worker), (self.vector, Level::Vector)];
        named.into_iter().find_map(|(is_named, level)| is_named.then_some(level))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Independence {
    /// No clause says: independent, but left to analysis under [`Form::Kernels`].
    #[default]
    Implied,
    Asserted,
    /// `auto`, and Fortran array syntax.
    Unproved,
    /// `seq`, `simd` alone, `bind(thread)`, and loops with `ordered` or `scan`.
    Sequential,
}

#[derive(Clone, Debug, Default)]
pub struct Schedule {
    /// None set leaves the choice to the planner.
    pub levels: Levels,
    pub independence: Independence,
    /// How many loops below the first the directive also governs.
    pub collapsed: usize,
    /// Innermost loop first; `None` is `*`.
    pub tile: Vec<Option<Operand>>,
    /// Sizes given on the loop itself: `gang(num:)`, `vector(length:)`, a combined `num_threads`.
    pub sizes: Sizes,
    /// Iterations go to gangs in chunks of this size, round robin: `gang(static:)`, `dist_schedule`.
    pub gang_chunk: Option<Operand>,
    /// The same for threads: `schedule(static, n)`.
    pub lane_chunk: Option<Operand>,
    /// The loop shares out the threads of an enclosing [`Construct::Parallel`] and starts none: `omp for`.
    pub workshare: bool,
    pub nowait: bool,
    /// Its indices are `lastprivate` unless a clause says otherwise: `omp loop`, `simd`.
    pub keeps_indices: bool,
    /// Its threads share every scalar that no clause names, as in OpenMP.
    pub shares_scalars: bool,
    /// The `if` clause of a combined `parallel`: when false, one thread of each gang runs the loop.
    pub condition: Option<Operand>,
    pub privates: Privates,
    /// The later loops that the planner has fused with this one.
    pub fused: Vec<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AtomicKind {
    Read,
    Write,
    Update,
}

#[derive(Clone, Debug)]
pub struct Atomic {
    pub kind: AtomicKind,
    pub capture: bool,
    /// Any memory order stronger than `relaxed`.
    pub fenced: bool,
}
