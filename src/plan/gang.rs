//! Code that a gang or a worker runs as one, between its parallel loops.
//!
//! There is no state machine. Every thread of the group runs the statements that change only its own copies of scalars,
//! so that control flow stays uniform. The first thread alone runs the others, and passes on any scalar that it set.

use std::collections::HashMap;

use indexmap::IndexSet;

use super::Planner;
use super::build::{assign, auto, barrier, block, collective, compare, group_object, joined, scoped, thread_index};
use super::memory::Owner;
use super::nest::Nest;
use super::query::Team;
use crate::analysis::{Reach, Use, Variables, callees, declared_in, jumps_out};
use crate::ir::{
    Axis, BinaryOp, Construct, Expr, ExprKind, Group, Level, Operand, Reference, Stmt, StmtKind, Type, VariableId,
};
use crate::report::Diagnostic;
use crate::source::Span;

/// What is known of the kernel or routine that is being written.
#[derive(Default)]
pub struct Frame {
    /// Variables of which each thread has a copy.
    pub registers: Variables,
    /// Variables that a gang or a worker must hold once, in shared or scratch memory.
    pub shared: Variables,
    /// Variables that may be either kind, as their types decide.
    pub deduced: Variables,
    /// Variables that come from the host.
    pub captured: Variables,
    pub is_kernel: bool,
    /// The directive that the kernel's heading quotes.
    pub origin: Span,
    pub has_workers: bool,
    /// Each thread takes several points of a nest that is this deep.
    pub has_points: bool,
    pub nest_depth: usize,
    /// Each block ends with work that grows with the number of blocks.
    pub has_block_sums: bool,
    /// A block may have more than one thread.
    pub has_lanes: bool,
    /// The size of a block, where it is a constant.
    pub threads: Option<i64>,
    /// The block was sized for the one `num_threads` in the kernel.
    pub team_fills_block: bool,
    /// A routine asks `pl::Team` about the team, so its size must be kept up to date.
    pub keeps_team: bool,
    /// The bytes that each owner takes from scratch memory.
    pub scratch: Vec<(Owner, Expr)>,
    /// Automatic arrays that may be interleaved where a thread owns them.
    pub interleaved: Variables,
    pub shared_bytes: i64,
    /// Sizes that the host evaluates, with the launcher parameter for each.
    pub operands: Vec<(VariableId, Operand)>,
    /// The gang-level `cache` windows that hold here.
    pub caches: Vec<Reference>,
    /// For each tiled array, the parameter that bounds its loads.
    pub extents: Vec<(VariableId, VariableId)>,
    /// For each window that was tried, by its text: why it has no tile, if it has none.
    pub tiled: HashMap<String, Option<&'static str>>,
}

/// What the group has done to memory since its last barrier.
#[derive(Clone, Copy, Default)]
pub struct Hazard {
    pub read: bool,
    pub wrote: bool,
}

impl Hazard {
    pub const BOTH: Self = Self { read: true, wrote: true };
    /// How things stand wherever control flow joins.
    const AT_JOIN: Self = Self { read: true, wrote: false };
}

/// Statements for a group, as they are written.
pub struct Stream {
    pub group: Group,
    pub hazard: Hazard,
    pub stmts: Vec<Stmt>,
    /// Statements for the first thread, and the scalars that they set, not yet written.
    guarded: Vec<Stmt>,
    to_pass_on: IndexSet<VariableId>,
}

impl Stream {
    pub fn new(group: Group, hazard: Hazard) -> Self {
        Self { group, hazard, stmts: Vec::new(), guarded: Vec::new(), to_pass_on: IndexSet::new() }
    }

    pub fn before_reading(&mut self) {
        if self.hazard.wrote {
            self.before_writing();
        }
    }

    pub fn before_writing(&mut self) {
        if self.hazard.read || self.hazard.wrote {
            self.stmts.push(barrier(self.group));
            self.hazard = Hazard::default();
        }
    }
}

#[derive(Default)]
struct Effects {
    reads: bool,
    writes: bool,
    sets: IndexSet<VariableId>,
}

impl Planner<'_> {
    pub fn lower_as_group(&mut self, stmts: Vec<Stmt>, group: Group, hazard: Hazard) -> Stream {
        let mut stream = Stream::new(group, hazard);
        let outer_caches = self.frame.caches.len();
        stmts.into_iter().for_each(|stmt| self.group_statement(stmt, &mut stream));
        self.close_guard(&mut stream);
        self.frame.caches.truncate(outer_caches);
        stream
    }

    /// Whether this is the group's first thread.
    pub fn is_first_thread(&self, group: Group) -> Expr {
        let axes = if group == Group::Block && self.frame.has_workers { &[Axis::X, Axis::Y][..] } else { &[Axis::X] };
        let tests = axes.iter().map(|axis| compare(thread_index(*axis), BinaryOp::Equal, Expr::integer(0)));
        joined(BinaryOp::And, tests).unwrap_or_else(|| Expr::integer(1))
    }

    /// Whether every thread of the group must take part in the statement.
    pub fn is_collective(&self, stmt: &Stmt) -> bool {
        self.facts().traits(std::slice::from_ref(stmt)).level.is_some()
    }

    pub fn group_statement(&mut self, stmt: Stmt, stream: &mut Stream) {
        if let (StmtKind::Comment { trailing: true, .. }, false) = (&stmt.kind, stream.guarded.is_empty()) {
            return stream.guarded.push(stmt);
        }
        let is_serial = !self.is_collective(&stmt) && !matches!(stmt.kind, StmtKind::Declare { .. });
        let effects = self.effects(&stmt);
        if is_serial && effects.writes && !jumps_out(&stmt) {
            return self.guard(stmt, effects.sets, stream);
        }
        self.close_guard(stream);
        match &stmt.kind {
            StmtKind::Declare { .. } => self.declare_for_group(stmt, stream),
            StmtKind::Label(_) | StmtKind::Case(_) => {
                stream.before_reading();
                stream.hazard = Hazard::AT_JOIN;
                stream.stmts.push(stmt);
            }
            StmtKind::Construct { construct, quote, .. } if let Construct::Cache(references) = &**construct => {
                self.frame.caches.extend(references.iter().cloned());
                stream.stmts.push(Stmt::comment(&quote.text));
            }
            _ if is_serial && !effects.writes => {
                if effects.reads || jumps_out(&stmt) {
                    stream.before_reading();
                }
                stream.hazard.read |= effects.reads;
                stream.stmts.extend(self.lower_as_thread(vec![stmt], Team::Alone));
            }
            _ if let Some(nest) = Nest::of(&stmt) => self.share_loop(nest, stream),
            StmtKind::Construct { construct, .. } if matches!(**construct, Construct::Parallel { .. }) => {
                self.start_team(stmt, stream)
            }
            StmtKind::Loop(counted) if !counted.declares_index && !self.frame.registers.contains(&counted.index) => {
                self.count_in_registers(stmt, stream)
            }
            _ => self.compound(stmt, stream),
        }
    }

    fn effects(&self, stmt: &Stmt) -> Effects {
        let whole = std::slice::from_ref(stmt);
        let (facts, declared) = (self.facts(), declared_in(whole));
        let owned = facts.aliasing(whole, false).owned;
        let mut effects = Effects::default();
        for access in
            facts.accesses(whole).into_iter().filter(|access| !matches!(access.usage, Use::Inquire | Use::Escape))
        {
            let is_inner = |root| {
                declared.contains(&root)
                    && (owned.contains(&root) || self.ty(root).is_arithmetic() && !self.ty(root).is_reference())
            };
            let is_register = access.root.is_some_and(|root| self.frame.registers.contains(&root) || is_inner(root));
            if !is_register || access.reach != Reach::Own || access.atomic {
                effects.reads = true;
                effects.writes |= access.usage.writes() || access.atomic;
            }
            let is_copied = |root: &VariableId| {
                self.frame.registers.contains(root) || access.whole().is_some() && self.frame.deduced.contains(root)
            };
            effects.sets.extend(
                access
                    .changed()
                    .filter(|root| is_copied(root) && !declared.contains(root) && !self.ty(*root).is_const()),
            );
        }
        effects
    }

    pub fn guard(&mut self, stmt: Stmt, sets: IndexSet<VariableId>, stream: &mut Stream) {
        if stream.guarded.is_empty() {
            stream.before_writing();
        }
        stream.guarded.extend(self.lower_as_thread(vec![stmt], Team::Alone));
        stream.to_pass_on.extend(sets);
    }

    pub fn close_guard(&mut self, stream: &mut Stream) {
        if !stream.guarded.is_empty() {
            stream.stmts.push(Stmt::when(self.is_first_thread(stream.group), std::mem::take(&mut stream.guarded)));
            stream.hazard = Hazard::BOTH;
            let set = std::mem::take(&mut stream.to_pass_on);
            self.pass_on(set, stream);
        }
    }

    fn pass_on(&self, variables: IndexSet<VariableId>, stream: &mut Stream) {
        for id in variables {
            let value = collective("pl::broadcast", stream.group, [group_object(stream.group), self.use_of(id)]);
            stream.stmts.push(assign(self.use_of(id), value));
            stream.hazard = if self.frame.deduced.contains(&id) { Hazard::BOTH } else { Hazard::default() };
        }
    }

    /// A loop whose index lives in memory, where each thread would step it.
    fn count_in_registers(&mut self, mut stmt: Stmt, stream: &mut Stream) {
        let StmtKind::Loop(counted) = &mut stmt.kind else { return };
        let kept = counted.index;
        let own = self.fresh_after(kept, "private", self.ty(kept).unqualified());
        counted.index = own;
        self.rename(&mut counted.body, kept, own);
        let keep = assign(self.use_of(kept), self.use_of(own));
        self.compound(block(vec![Stmt::declare(own, None), stmt, keep]), stream);
    }

    /// A statement that every thread must enter, though parts of it are not for every thread.
    fn compound(&mut self, mut stmt: Stmt, stream: &mut Stream) {
        stmt.verbatim = false;
        let is_loop = matches!(stmt.kind, StmtKind::Loop(_) | StmtKind::While { .. } | StmtKind::Each { .. });
        let mut hoisted = Stream::new(stream.group, stream.hazard);
        if let StmtKind::Evaluate(call) = &stmt.kind
            && self.is_group_call(call)
        {
            self.call_as_group(call.clone(), false, &mut hoisted);
            stream.hazard = hoisted.hazard;
            return stream.stmts.extend(scoped(hoisted.stmts));
        }
        let is_repeated = matches!(stmt.kind, StmtKind::While { .. });
        let is_action = matches!(stmt.kind, StmtKind::Evaluate(_));
        for expr in stmt.parts_mut().0 {
            self.hoist_calls(expr, &mut hoisted);
            if !is_action {
                self.evaluate_for_group(expr, &mut hoisted);
            }
        }
        if is_repeated && hoisted.stmts.iter().any(|each| !matches!(each.kind, StmtKind::Barrier(_))) {
            let what = "a loop condition with side effects around parallel work";
            self.diagnostics.push(Diagnostic::unsupported(
                stmt.span,
                what,
                "move the side effect into the loop's body",
            ));
        }
        if is_action {
            self.group_statement(stmt, &mut hoisted);
            self.close_guard(&mut hoisted);
        } else {
            if is_loop || matches!(stmt.kind, StmtKind::Switch { .. } | StmtKind::Return(_)) {
                hoisted.before_reading();
                hoisted.hazard = Hazard::AT_JOIN;
            }
            self.lower_bodies(&mut stmt, is_loop, &mut hoisted);
        }
        stream.hazard = hoisted.hazard;
        stream.stmts.extend(scoped(hoisted.stmts));
    }

    fn lower_bodies(&mut self, stmt: &mut Stmt, is_loop: bool, stream: &mut Stream) {
        let entry = stream.hazard;
        for body in stmt.parts_mut().1 {
            let mut inner = self.lower_as_group(std::mem::take(body), stream.group, entry);
            if is_loop {
                inner.before_reading();
            }
            stream.hazard = Hazard {
                read: stream.hazard.read || inner.hazard.read,
                wrote: stream.hazard.wrote || inner.hazard.wrote,
            };
            *body = inner.stmts;
        }
        match std::mem::replace(&mut stmt.kind, StmtKind::Break) {
            StmtKind::Construct { quote, body, .. } => stream.stmts.extend([Stmt::comment(&quote.text), block(body)]),
            kind => stream.stmts.push(Stmt::new(kind).at(stmt.span)),
        }
    }

    /// Leaves in `expr` something that every thread can evaluate, with the same result.
    pub fn evaluate_for_group(&mut self, expr: &mut Expr, stream: &mut Stream) {
        let effects = self.effects(&Stmt::evaluate(expr.clone()));
        expr.rewrite(&mut |inner| self.answer(inner, Team::Alone));
        if !effects.writes {
            if effects.reads {
                stream.before_reading();
                stream.hazard.read = true;
            }
            return;
        }
        stream.before_writing();
        let name = self.namer.fresh("evaluate");
        let body = vec![Stmt::new(StmtKind::Return(Some(expr.clone())))];
        stream.stmts.push(Stmt::new(StmtKind::Lambda { name: name.clone(), parameters: Vec::new(), body }));
        let result = collective("pl::once", stream.group, [group_object(stream.group), Expr::literal(name)]);
        *expr = self.hold(result, &expr.ty, stream);
        self.pass_on(effects.sets, stream);
    }

    fn hold(&mut self, value: Expr, ty: &Type, stream: &mut Stream) -> Expr {
        let held = self.define(&mut stream.stmts, "result", Type::named("auto", ty.unqualified()).constant(), value);
        self.frame.registers.extend(held.as_variable());
        held
    }

    pub fn is_group_call(&self, expr: &Expr) -> bool {
        callees(expr).iter().any(|id| self.routines[*id].traits.level.is_some())
    }

    /// Takes each call of a routine that shares work out of `expr`, since every thread must make it.
    pub fn hoist_calls(&mut self, expr: &mut Expr, stream: &mut Stream) {
        let mut is_conditional = false;
        expr.walk(&mut |inner| {
            if let ExprKind::Conditional { .. } | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..) = inner.kind {
                is_conditional |=
                    inner.operands().iter().skip(1).any(|operand| self.facts().level_called(operand).is_some());
            }
        });
        if is_conditional {
            let what = "a call of a gang, worker or vector routine under `&&`, `||` or `?:`";
            self.diagnostics.push(Diagnostic::unsupported(expr.span, what, "make the call in an `if` statement"));
        }
        expr.rewrite(&mut |inner| {
            if self.is_group_call(inner) { self.call_as_group(inner.clone(), true, stream) } else { None }
        });
    }

    fn call_as_group(&mut self, mut call: Expr, needs_result: bool, stream: &mut Stream) -> Option<Expr> {
        let as_written = call.clone();
        for argument in call.operands_mut() {
            self.hoist_calls(argument, stream);
            self.evaluate_for_group(argument, stream);
        }
        call.verbatim &= call == as_written;
        stream.before_writing();
        stream.hazard = Hazard::BOTH;
        let is_for_one_worker = self.frame.has_workers
            && stream.group == Group::Block
            && self.facts().level_called(&call) == Some(Level::Vector);
        let first_worker = compare(thread_index(Axis::Y), BinaryOp::Equal, Expr::integer(0));
        let ty = call.ty.clone();
        match (is_for_one_worker, needs_result) {
            (false, true) => return Some(self.hold(call, &ty, stream)),
            (false, false) => stream.stmts.push(Stmt::evaluate(call)),
            (true, false) => stream.stmts.push(Stmt::when(first_worker, vec![Stmt::evaluate(call)])),
            (true, true) => {
                let nothing = Expr::literal(format!("decltype({})()", self.printer().expr(&call)));
                let mine = self.define(
                    &mut stream.stmts,
                    "returned",
                    auto().constant(),
                    Expr::conditional(first_worker, call, nothing),
                );
                return Some(self.hold(
                    collective("pl::broadcast", Group::Block, [group_object(Group::Block), mine]),
                    &ty,
                    stream,
                ));
            }
        }
        None
    }
}
