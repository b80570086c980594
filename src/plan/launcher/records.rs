//! Faster ways for a kernel to read structs: by value, and in wide loads.

use super::capture::{Launcher, is_view, view_type};
use crate::analysis::{Reach, Sharing, Use, library_name};
use crate::ir::{Expr, Layout, Stmt, Type, VariableId};
use crate::plan::build::{method, pure, run};
use crate::plan::regions::region::Region;
use crate::plan::{Function, Planner};

/// A launch copies its arguments, so a larger struct makes it slower.
const MOST_BYTES_BY_VALUE: i64 = 512;
/// What the widest load takes, and the alignment that it needs.
const WIDE_BYTES: i64 = 16;
const IS_ALIGNED: &str = "pl::is_aligned";

impl Planner<'_> {
    /// A member of a parameter takes no load and no register. Only a confined struct is sure to be written under no other
    /// name, and unlikely to be present already, which would make the launcher wait for its value.
    pub fn pass_records_by_value(&self, region: &mut Region, body: &[Stmt]) {
        let accesses = self.facts().accesses(body);
        for (&id, sharing) in &mut region.sharing {
            let variable = &self.unit.variables[id];
            let mut own = accesses.iter().filter(|access| access.root == Some(id) && access.reach != Reach::Beyond);
            if variable.confined
                && matches!(sharing, Sharing::Mapped(mapping) if !mapping.present && !mapping.from)
                && self.holds_only_scalars(&variable.ty)
                && self.bytes_of(&variable.ty).is_some_and(|bytes| bytes <= MOST_BYTES_BY_VALUE)
                && own.all(|access| access.usage == Use::Read)
            {
                *sharing = Sharing::Current;
            }
        }
    }

    fn holds_only_scalars(&self, ty: &Type) -> bool {
        match ty.plain() {
            Type::Record(id) => self.unit.records[*id].fields.iter().all(|(_, field)| self.holds_only_scalars(field)),
            _ => ty.scalar_bytes().is_some(),
        }
    }

    /// Lets a kernel with long points read the array's structs in wide loads, if the launcher finds them aligned. `pass`
    /// has just added the array's parameters, from `first` on.
    pub fn widen_loads(&mut self, launcher: &Launcher, id: VariableId, kernel: &mut Function, first: usize) {
        let ty = self.ty(id);
        let is_dense = view_type(ty, false).shape().is_none_or(|shape| shape.layout == Layout::Contiguous);
        let parameter = kernel.parameters[first].variable;
        let is_passed = self.ty(parameter).element().is_some_and(|element| self.gains_from_alignment(element));
        if !self.frame.has_long_points || self.conditions.is_none() || !is_dense || !is_passed {
            return;
        }
        let Some(address) = launcher.device_address(self, id) else { return };
        self.reason(format!("the structs of {} are read up to {WIDE_BYTES} bytes at a time", self.name(id)));
        self.require(pure(IS_ALIGNED, [address]));
        let data = self.use_of(parameter);
        kernel
            .promises
            .push(run("pl::assume_aligned", [if is_view(&data.ty) { method(data, "data", []) } else { data }]));
    }

    fn gains_from_alignment(&self, element: &Type) -> bool {
        matches!(element.plain(), Type::Record(_))
            && self.bytes_of(element).is_some_and(|bytes| bytes > 0 && bytes % WIDE_BYTES == 0)
    }
}

pub fn is_alignment_test(condition: &Expr) -> bool {
    library_name(condition) == Some(IS_ALIGNED)
}
