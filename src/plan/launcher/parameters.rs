//! How a kernel takes each of the host's variables from its launcher.

use std::collections::HashMap;

use super::capture::{Launcher, is_described, is_view, may_be_null, through_pointers, view_type};
use crate::analysis::{Access, Sharing, Usage, Use, Variables};
use crate::ir::{Expr, Layout, Stmt, Type, VariableId};
use crate::plan::build::{address, auto, class, dereference, method, pure};
use crate::plan::regions::region::Region;
use crate::plan::{Function, Parameter, Planner};

/// What a kernel needs for one variable besides its parameters.
struct Passed {
    arguments: Vec<Expr>,
    opening: Option<Stmt>,
    /// What the body must name in its place.
    stand_in: Option<StandIn>,
}

enum StandIn {
    Reference(VariableId),
    /// What this points to.
    Pointee(VariableId),
}

/// What a kernel's body does with a variable.
struct Need {
    is_used: bool,
    is_changed: bool,
    is_only_subscripted: bool,
}

impl Need {
    fn of(id: VariableId, usage: &Usage) -> Self {
        let is_subscripted = |access: &Access| {
            access.place.is_some_and(|place| place.as_variable().is_none()) && access.usage != Use::Inquire
        };
        Self {
            is_used: usage.of(id).any(|access| access.usage != Use::Inquire),
            is_changed: usage.of(id).any(|access| access.usage.may_change()),
            is_only_subscripted: usage.of(id).all(is_subscripted),
        }
    }
}

impl Planner<'_> {
    /// Adds the parameters through which a kernel gets the variables. Gives the launch's arguments, and what opens the body.
    pub fn pass_all(
        &mut self,
        region: &Region,
        launcher: &mut Launcher,
        variables: &[VariableId],
        restricted: &Variables,
        (kernel, body): (&mut Function, &mut Vec<Stmt>),
    ) -> (Vec<Expr>, Vec<Stmt>) {
        let usage = self.facts().usage(body);
        let needs: Vec<_> = variables.iter().map(|id| (*id, Need::of(*id, &usage))).collect();
        let (mut arguments, mut opening) = (Vec::new(), Vec::new());
        let (mut references, mut pointers) = (HashMap::new(), HashMap::new());
        for (id, need) in needs {
            let first = kernel.parameters.len();
            let passed = self.pass(region, launcher, (id, need), restricted.contains(&id), kernel);
            self.widen_loads(launcher, id, kernel, first);
            arguments.extend(passed.arguments);
            opening.extend(passed.opening);
            match passed.stand_in {
                Some(StandIn::Reference(own)) => _ = references.insert(id, own),
                Some(StandIn::Pointee(pointer)) => _ = pointers.insert(id, self.use_of(pointer)),
                None => {}
            }
        }
        self.rename_each(body, &|id| references.get(&id).copied());
        through_pointers(body, &pointers);
        (arguments, opening)
    }

    fn pass(
        &mut self,
        region: &Region,
        launcher: &mut Launcher,
        (id, Need { is_used, is_changed, is_only_subscripted }): (VariableId, Need),
        is_restrict: bool,
        kernel: &mut Function,
    ) -> Passed {
        let (variable, sharing) = (self.unit.variables[id].clone(), self.sharing_of(region, id));
        // The address of a mapped scalar can be compared, and so must be the device's.
        let is_used = is_used || matches!(sharing, Sharing::Mapped(_)) && variable.ty.is_arithmetic();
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
        let mut passed = Passed { arguments: vec![argument.clone()], opening: None, stand_in: None };
        if matches!(sharing, Sharing::Deduced { .. }) {
            let type_name = self.namer.fresh(&format!("{}_passed_type", variable.name));
            let parameter = self.fresh_after(id, "passed", class(&type_name));
            take(parameter, false);
            kernel.template_parameters.push(format!("class {type_name}"));
            self.open_with_reference(&mut passed, id, auto(), pure("pl::use", [self.use_of(parameter)]));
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
            passed.stand_in = Some(StandIn::Pointee(pointer));
        } else if let (Type::Array { element, .. }, true) = (&ty, is_only_subscripted) {
            take(self.shadow(id, (**element).clone().pointer()), is_restrict);
            passed.arguments = vec![dereference(argument)];
        } else {
            let pointer = self.fresh_after(id, "address", ty.clone().pointer());
            take(pointer, false);
            self.open_with_reference(&mut passed, id, ty, dereference(self.use_of(pointer)));
        }
        passed
    }

    fn open_with_reference(&mut self, passed: &mut Passed, id: VariableId, ty: Type, object: Expr) {
        let own = self.shadow(id, Type::Unknown);
        (passed.opening, passed.stand_in) = (Some(self.bound_to(own, ty, object)), Some(StandIn::Reference(own)));
    }
}
