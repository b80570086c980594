//! A region at each level of tuning, and the launcher's tests that choose among them.

use indexmap::IndexMap;
use itertools::Itertools;

use super::region::Region;
use crate::analysis::{Overlap, Sharing, Variables};
use crate::ir::{BinaryOp, Expr, ExprKind, Stmt, StmtKind, VariableId};
use crate::plan::build::{braced, joined, pure};
use crate::plan::launcher::capture::Launcher;
use crate::plan::launcher::records::is_alignment_test;
use crate::plan::loops::independence::Surroundings;
use crate::plan::{Function, Planner};
use crate::report::Diagnostic;

/// One way to run a region: its kernels, and the launcher's statements that start them.
pub struct Version {
    pub kernels: Vec<Function>,
    pub launches: Vec<Stmt>,
}

/// Ends the names of kernels that run too seldom to be worth a fallback of their own.
pub const UNALIGNED: &str = "_unaligned";
const INSTEAD: &str = "this kernel runs instead when";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Tuning {
    Full,
    /// For loops too short for tiles or too unlike to fuse, and for unaligned arrays.
    Small,
    /// Also right where arrays overlap.
    Safe,
}

impl Version {
    /// This version where `condition` holds, and otherwise `plain`, for which `cause` is the reason.
    fn or(self, condition: Expr, cause: &str, mut plain: Self) -> Self {
        for kernel in plain
            .kernels
            .iter_mut()
            .filter(|kernel| !kernel.reasons.first().is_some_and(|reason| reason.starts_with(INSTEAD)))
        {
            kernel.outline.is_fallback = true;
            kernel.reasons.insert(0, format!("{INSTEAD} {cause}"));
        }
        let launches = vec![Stmt::new(StmtKind::If { condition, then: self.launches, otherwise: plain.launches })];
        Self { kernels: self.kernels.into_iter().chain(plain.kernels).collect(), launches }
    }
}

impl Planner<'_> {
    /// The region at one level of tuning, with the versions that run where that does not apply.
    pub fn versions(
        &mut self,
        region: &Region,
        launcher: &mut Launcher,
        body: &[Stmt],
        tuning: Tuning,
        suffix: &'static str,
    ) -> Version {
        let (namer, remarks) = (self.namer.clone(), self.diagnostics.len());
        self.assumed = if tuning == Tuning::Safe { Overlap::Never } else { Overlap::Testable };
        (self.relied_on_assumption, self.conditions) = (false, (tuning == Tuning::Full).then(Vec::new));
        let version = self.version(region, launcher, body.to_vec(), suffix);
        if !suffix.is_empty() {
            self.qualify_remarks(remarks);
        }
        let mut conditions = self.conditions.take().unwrap_or_default();
        let is_equality = |it: &Expr| matches!(it.kind, ExprKind::Binary(BinaryOp::Equal, ..));
        let (next, suffix, cause) = match conditions.is_empty() {
            false if conditions.iter().all(is_equality) => {
                (Tuning::Small, "_unfused", "the arrays differ in shape, or are not separate")
            }
            false if conditions.iter().all(is_alignment_test) => (
                Tuning::Small,
                UNALIGNED,
                "an array of structs is not aligned to 16 bytes, or the arrays are not separate",
            ),
            true => (Tuning::Safe, "_overlapping", "arrays that the region names apart share memory"),
            false => (
                Tuning::Small,
                "_small",
                "the loops are too short for the kernel above, or the arrays are not separate",
            ),
        };
        conditions.extend(self.relied_on_assumption.then(|| self.are_disjoint(region, launcher, body)));
        let Some(condition) = joined(BinaryOp::And, conditions) else { return version };
        self.namer = launcher.names_taken(self, namer);
        version.or(condition, cause, self.versions(region, launcher, body, next, suffix))
    }

    /// Adds to what the launcher must find true to choose the fully tuned version.
    pub fn require(&mut self, condition: Expr) {
        if let Some(known) = self.conditions.as_mut().filter(|known| !known.contains(&condition)) {
            known.push(condition);
        }
    }

    /// Of the diagnostics from `first` on, which are for a version that seldom runs, keeps a new one of each kind.
    fn qualify_remarks(&mut self, first: usize) {
        let mut found = self.diagnostics.split_off(first);
        found.retain(|new| !self.diagnostics.iter().any(|known| known.span == new.span && known.rule == new.rule));
        for remark in found.into_iter().unique_by(|remark| remark.rule.id()) {
            let message = format!("if its arrays lie in one allocation, {}", remark.message);
            self.diagnostics.push(Diagnostic { message, ..remark });
        }
    }

    fn version(
        &mut self,
        region: &Region,
        launcher: &mut Launcher,
        mut body: Vec<Stmt>,
        suffix: &'static str,
    ) -> Version {
        self.form_nests(region, &mut body);

        let private = region.sharing.iter().filter(|(_, sharing)| matches!(sharing, Sharing::Private));
        let private: Vec<VariableId> = private.map(|(id, _)| *id).collect();

        let free = self.facts().free_in(&body);
        let copy = |id| (id, self.shadow(id, self.ty(id).unqualified()));
        let copies: IndexMap<_, _> = private.into_iter().filter(|id| free.contains(id)).map(copy).collect();
        self.rename_each(&mut body, &|id| copies.get(&id).copied());
        body.splice(..0, copies.values().rev().map(|own| Stmt::declare(*own, None)));

        let mut region = region.clone();
        region.suffix = suffix;
        let steps = self.split(&mut region, launcher, body);
        let mut kernels = Vec::new();
        let launches = self.launch_steps(&region, launcher, steps, true, &mut kernels);
        Version { kernels, launches }
    }

    /// Leaves only parallel loops under loop constructs, in nests that are as large as they can be.
    pub fn form_nests(&mut self, region: &Region, body: &mut Vec<Stmt>) {
        self.own_declarations(body);
        let around = self.surroundings_of(region);
        self.decide_independence(body, &around);
        if self.options.tune {
            self.spare_large_nests_their_tiles(region, body);
            self.sink_sequential_loops(region, body);
        }
        self.join_nests(body, &Variables::new());
        self.privatise(body, true);
        if self.options.tune {
            self.fuse_nests(body);
        }
    }

    fn surroundings_of(&self, region: &Region) -> Surroundings {
        let environment = region.environment();
        let live: Variables = region.sharing.keys().copied().filter(|id| region.gives_back(*id)).collect();
        let is_implicit = |id: &VariableId| {
            region.compute.implicit.finds_reductions && !environment.names(*id, &self.unit.variables[*id])
        };
        let implicitly_shared = live.iter().copied().filter(is_implicit).collect();
        Surroundings { live, implicitly_shared, reductions: region.reductions().to_vec() }
    }

    /// The launcher's test that no array that the region writes is also used under another name.
    fn are_disjoint(&self, region: &Region, launcher: &Launcher, body: &[Stmt]) -> Expr {
        let usage = self.facts().usage(body);
        let is_written = |id: &VariableId| usage.of(*id).any(|access| access.usage.may_change());
        let tested = region.sharing.keys().filter(|id| self.aliasing.testable.contains(id));
        let (written, read): (Vec<VariableId>, Vec<VariableId>) = tested.partition(|id| is_written(id));
        let addresses =
            |ids: &[VariableId]| ids.iter().filter_map(|id| launcher.device_address(self, *id)).collect::<Vec<Expr>>();
        let (written, read) = (addresses(&written), addresses(&read));
        pure("pl::disjoint", [Expr::integer(written.len() as i64), braced(written.into_iter().chain(read))])
    }
}
