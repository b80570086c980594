//! Code that a gang or a worker runs as one, between its parallel loops.
//!
//! There is no state machine. Every thread of the group runs the statements that change only its own copies of scalars,
//! so that control flow stays uniform. The first thread alone runs the others, and passes on any scalar that it set.

use indexmap::IndexSet;

use super::stream::{Hazard, Stream};
use crate::analysis::{Access, Reach, Use, declared_in, jumps_out};
use crate::ir::{Axis, BinaryOp, Construct, Expr, Group, Layout, Stmt, StmtKind, VariableId};
use crate::plan::Planner;
use crate::plan::build::{assign, block, collective, compare, group_object, joined, scoped, thread_index};
use crate::plan::nest::Nest;
use crate::plan::query::Team;
use crate::report::Diagnostic;

#[derive(Default)]
pub struct Effects {
    pub reads: bool,
    pub writes: bool,
    pub sets: IndexSet<VariableId>,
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

    pub fn effects(&self, stmt: &Stmt) -> Effects {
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
            if let Some(view) = self.repointed(&access) {
                effects.sets.extend(Some(view).filter(|view| !declared.contains(view)));
                continue;
            }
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

    /// The Fortran pointer array that the access points elsewhere. Each thread has its own view of the data.
    pub fn repointed(&self, access: &Access) -> Option<VariableId> {
        let is_view = |id: &VariableId| {
            let shape = self.ty(*id).shape();
            self.unit.variables[*id].associates && shape.is_some_and(|shape| shape.layout != Layout::Descriptor)
        };
        access.whole().filter(|id| access.usage == Use::Write && is_view(id))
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

    pub fn pass_on(&self, variables: IndexSet<VariableId>, stream: &mut Stream) {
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
}
