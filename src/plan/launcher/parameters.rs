//! How a kernel takes each of the host's variables from its launcher.

use super::capture::{Launcher, is_described, is_view, may_be_null, through_pointer, view_type};
use crate::analysis::{Sharing, Use};
use crate::ir::{Expr, Layout, Stmt, Type, VariableId};
use crate::plan::build::{address, auto, class, dereference, method, pure};
use crate::plan::regions::region::Region;
use crate::plan::{Function, Parameter, Planner};

/// What a kernel needs for one variable besides its parameters.
pub struct Passed {
    arguments: Vec<Expr>,
    opening: Option<Stmt>,
}

impl Passed {
    pub fn add_to(self, arguments: &mut Vec<Expr>, opening: &mut Vec<Stmt>) {
        arguments.extend(self.arguments);
        opening.extend(self.opening);
    }
}

impl Planner<'_> {
    /// Adds the parameters through which a kernel gets the variable.
    pub fn pass(
        &mut self,
        region: &Region,
        launcher: &mut Launcher,
        id: VariableId,
        is_restrict: bool,
        (kernel, body): (&mut Function, &mut Vec<Stmt>),
    ) -> Passed {
        let (variable, sharing) = (self.unit.variables[id].clone(), self.sharing_of(region, id));
        let accesses = self.facts().accesses(body);
        let mine = || accesses.iter().filter(|access| access.root == Some(id));
        // The address of a mapped scalar can be compared, and so must be the device's.
        let is_used = mine().any(|access| access.usage != Use::Inquire)
            || matches!(sharing, Sharing::Mapped(_)) && variable.ty.is_arithmetic();
        let is_changed = mine().any(|access| access.usage.may_change());
        let is_only_subscripted = mine().all(|access| {
            access.place.is_some_and(|place| place.as_variable().is_none()) && access.usage != Use::Inquire
        });
        let ty = variable.ty.referent().clone();
        let is_local_array =
            region.launcher_locals.contains(&id) && ty.shape().is_some_and(|shape| shape.layout == Layout::Fixed);
        let is_held_as_is = sharing.is_by_value()
            || is_described(&ty) && !is_local_array
            || matches!(sharing, Sharing::Uploaded(Some(_))) && ty.is_pointer();

        self.receive(region, launcher, id);
        let argument = match (is_used || matches!(sharing, Sharing::Deduced { .. }), is_held_as_is) {
            (true, _) => self.device_form(region, launcher, id),
            (false, true) => self.use_of(id),
            (false, false) => address(self.use_of(id)),
        };
        let mut take = |variable, is_restrict| kernel.parameters.push(Parameter { variable, is_restrict });
        let mut passed = Passed { arguments: vec![argument.clone()], opening: None };
        if matches!(sharing, Sharing::Deduced { .. }) {
            let type_name = self.namer.fresh(&format!("{}_passed_type", variable.name));
            let parameter = self.fresh_after(id, "passed", class(&type_name));
            take(parameter, false);
            kernel.template_parameters.push(format!("class {type_name}"));
            passed.opening = Some(self.rebind(id, body, auto(), pure("pl::use", [self.use_of(parameter)])));
        } else if is_held_as_is && ty.shape().is_some() && is_restrict {
            // nvcc heeds `__restrict__` only on a parameter that is itself a pointer.
            let view = view_type(&ty, !is_changed);
            let data = self.fresh_after(id, "data", view.element().cloned().unwrap_or_default().pointer());
            let shape = self.fresh_after(id, "shape", view);
            take(data, true);
            take(shape, false);
            passed.arguments.insert(0, method(argument, "data", []));
            let named = self.shadow(id, auto().constant());
            passed.opening = Some(Stmt::declare(named, method(self.use_of(shape), "at", [self.use_of(data)])));
        } else if is_held_as_is {
            let ty = if ty.is_array() { view_type(&ty, !is_changed) } else { ty.unqualified() };
            let is_pointer = !is_view(&ty) && (matches!(ty, Type::Pointer(_)) || ty.is_array());
            take(self.shadow(id, ty), is_restrict && is_pointer);
        } else if may_be_null(&variable) {
            let pointer = self.shadow(id, ty.pointer());
            take(pointer, false);
            through_pointer(body, id, &self.use_of(pointer));
        } else if let (Type::Array { element, .. }, true) = (&ty, is_only_subscripted) {
            take(self.shadow(id, (**element).clone().pointer()), is_restrict);
            passed.arguments = vec![dereference(argument)];
        } else {
            let pointer = self.fresh_after(id, "address", ty.clone().pointer());
            take(pointer, false);
            passed.opening = Some(self.rebind(id, body, ty, dereference(self.use_of(pointer))));
        }
        passed
    }

    /// Makes a variable from outside `body` a reference to `object` there.
    pub fn rebind(&mut self, id: VariableId, body: &mut [Stmt], ty: Type, object: Expr) -> Stmt {
        let own = self.shadow(id, Type::Unknown);
        self.rename(body, id, own);
        self.bound_to(own, ty, object)
    }
}
