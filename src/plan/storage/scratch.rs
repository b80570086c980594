//! Variables in pooled scratch memory: those that are sized at run time, and those too large for anywhere else.

use crate::analysis::{Use, Variables, declared_in};
use crate::ir::{Dimension, Expr, Stmt, StmtKind, Storage, Type, VariableId};
use crate::plan::Planner;
use crate::plan::build::{auto, dereference, listed, method, multiply, opaque, pure};
use crate::report::Diagnostic;

/// The driver reserves a thread's stack for every thread that the GPU can hold.
const MAX_STACK_BYTES: i64 = 8 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// A thread, with its elements between those of the rest of its warp.
    Interleaved,
    Thread,
    Worker,
    Gang,
}

impl Owner {
    pub fn name(self) -> Expr {
        Expr::literal(["pl::interleaved", "pl::per_thread", "pl::per_worker", "pl::per_gang"][self as usize])
    }
}

impl Planner<'_> {
    /// The Fortran arrays that the body only subscripts, so that nothing depends on their being contiguous.
    pub fn interleavable(&self, body: &[Stmt]) -> Variables {
        let is_small = |id: &VariableId| {
            self.ty(*id)
                .shape()
                .is_some_and(|shape| shape.element.is_arithmetic() && self.bytes_of(&shape.element) <= Some(8))
        };
        let mut arrays: Variables = declared_in(body).into_iter().filter(is_small).collect();
        for access in self
            .facts()
            .accesses(body)
            .iter()
            .filter(|access| matches!(access.usage, Use::Show | Use::Lend | Use::Escape))
        {
            arrays.retain(|id| Some(*id) != access.root);
        }
        arrays
    }

    /// A declaration in code that each thread runs for itself, if it needs scratch memory.
    pub fn declare_in_scratch(&mut self, stmt: &Stmt) -> Option<Vec<Stmt>> {
        let StmtKind::Declare { variable, initial: None } = stmt.kind else { return None };
        if self.facts().is_automatic_array(stmt) {
            let owner = if self.frame.interleaved.contains(&variable) { Owner::Interleaved } else { Owner::Thread };
            return Some(self.automatic_array(variable, owner));
        }
        self.is_too_large_for_stack(stmt)
            .then(|| self.object_in_scratch(variable, self.ty(variable).clone(), Owner::Thread))
    }

    /// A routine keeps its large variables: its callers have sized their scratch memory without them.
    pub fn is_too_large_for_stack(&self, stmt: &Stmt) -> bool {
        matches!(stmt.kind, StmtKind::Declare { variable, initial: None }
            if self.frame.is_kernel
                && self.unit.variables[variable].storage != Storage::Shared
                && !self.facts().declares_alias(stmt)
                && self.bytes_of(self.ty(variable)).is_some_and(|bytes| bytes > MAX_STACK_BYTES))
    }

    pub fn object_in_scratch(&mut self, variable: VariableId, ty: Type, owner: Owner) -> Vec<Stmt> {
        if !self.frame.is_kernel {
            let what = format!("`{}`, a variable this large that a routine's threads share,", self.name(variable));
            let help = "pass it in from the region, where it can be private to the gang";
            self.diagnostics.push(Diagnostic::unsupported(self.unit.variables[variable].span, what, help));
        }
        let (allocation, data) = self.allocate(variable, &ty, Expr::integer(1), owner);
        vec![allocation, self.bound_to(variable, ty, dereference(data))]
    }

    pub fn automatic_array(&mut self, variable: VariableId, owner: Owner) -> Vec<Stmt> {
        let (element, count) = self.array_size(variable);
        let (allocation, data) = self.allocate(variable, &element, count, owner);
        let mut array = self.array_over(variable, data);
        if owner == Owner::Interleaved {
            array = pure("pl::interleaved_view", array.operands().into_iter().cloned().collect::<Vec<_>>());
            self.unit.variables[variable].ty = Type::named("auto", self.ty(variable).clone()).constant();
        }
        vec![allocation, Stmt::declare(variable, array)]
    }

    fn allocate(&mut self, variable: VariableId, element: &Type, count: Expr, owner: Owner) -> (Stmt, Expr) {
        let element = self.printer().ty(element);
        self.frame.scratch.push((owner, pure(format!("pl::scratch_bytes<{element}>"), [owner.name(), count.clone()])));
        self.frame.outline.scratch.push((variable, owner));
        let allocation = self.fresh_after(variable, "memory", auto().constant());
        let declaration = Stmt::declare(allocation, pure(format!("pl::Allocation<{element}>"), [owner.name(), count]));
        (declaration, method(self.use_of(allocation), "data", []))
    }

    /// The type and number of an automatic array's elements.
    pub fn array_size(&self, variable: VariableId) -> (Type, Expr) {
        let ty = self.ty(variable);
        let (element, extents): (&Type, Vec<Expr>) = match (ty.shape(), ty.variable_rows()) {
            (Some(shape), _) => {
                (&shape.element, shape.dimensions.iter().map(|each| method(bounds(each), "extent", [])).collect())
            }
            (None, rows) => {
                let (element, inner) = rows.unwrap_or((ty, Vec::new()));
                let outermost = ty.bounds().first().map(|length| (*length).clone().cast(Type::LONG));
                (element, outermost.into_iter().chain(inner.into_iter().cloned()).collect())
            }
        };
        (element.unqualified(), extents.into_iter().reduce(multiply).unwrap_or_else(|| Expr::integer(1)))
    }

    /// The value for an automatic array whose elements start at `data`.
    pub fn array_over(&self, variable: VariableId, data: Expr) -> Expr {
        let ty = self.ty(variable);
        match ty.shape() {
            Some(shape) => {
                pure("pl::view", std::iter::once(data).chain(shape.dimensions.iter().map(bounds)).collect::<Vec<_>>())
            }
            None if ty.variable_rows().is_some_and(|(_, inner)| !inner.is_empty()) => data.cast(ty.clone()),
            None => data,
        }
    }
}

fn bounds(dimension: &Dimension) -> Expr {
    let ends = [&dimension.lower, &dimension.upper].map(|end| end.clone().unwrap_or_else(|| Expr::integer(1)));
    opaque(listed("pl::Bounds{", ends, "}"))
}
