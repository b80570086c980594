//! How each of the host's variables reaches the launcher, and from there a kernel.

use std::collections::HashMap;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::analysis::{FOUND, Sharing, Variables, declared_in};
use crate::ir::{
    Expr, ExprKind, Layout, Namer, Operand, Shape, Start, Stmt, StmtKind, Storage, Type, UnaryOp, Variable, VariableId,
};
use crate::plan::build::{address, auto, blank_line, class, dereference, method, pure, run, string};
use crate::plan::host::Value;
use crate::plan::outline::Outline;
use crate::plan::regions::region::Region;
use crate::plan::{Argument, Function, Parameter, Passing, Planner};
use crate::source::Language;

/// A launcher while it is written.
#[derive(Default)]
pub struct Launcher {
    /// For each of the host's variables, the parameter that brings it.
    parameters: IndexMap<VariableId, (VariableId, Passing)>,
    /// Sizes that the host evaluates, with the parameter for each.
    pub operands: Vec<(VariableId, Operand)>,
    /// Gives parameters the names and types that device code knows them by.
    unpacking: Vec<Stmt>,
    locals: Vec<Stmt>,
    mapping: Vec<Stmt>,
    /// For each variable that needs one, the launcher's variable that holds its device form.
    on_device: IndexMap<VariableId, VariableId>,
    results: Vec<VariableId>,
    /// It starts more than one kernel.
    pub repeats: bool,
    /// It starts some in a loop.
    pub loops: bool,
}

impl Launcher {
    pub fn declare(&mut self, declaration: Stmt) {
        self.locals.push(declaration);
    }

    /// The host's variable itself, where the launcher's of that name is a copy of its current value.
    pub fn original(&self, id: VariableId) -> VariableId {
        self.parameters.get(&id).map_or(id, |(parameter, _)| *parameter)
    }

    /// Its own variables that it gives a device copy.
    pub fn mapped_locals(&self) -> Vec<VariableId> {
        self.on_device.keys().copied().filter(|id| !self.parameters.contains_key(id)).collect()
    }

    /// The parameter that points to the variable's `pl_array`, if it has one.
    pub fn description(&self, id: VariableId) -> Option<VariableId> {
        self.parameters.get(&id).filter(|(_, passing)| *passing == Passing::Described).map(|(parameter, _)| *parameter)
    }

    /// The device address of an array's or a pointer's data.
    pub fn device_address(&self, planner: &Planner, id: VariableId) -> Option<Expr> {
        let passed_as_is = self.parameters.contains_key(&id).then_some(id).filter(|id| planner.ty(*id).is_pointer());
        let holder = planner.use_of(self.on_device.get(&id).copied().or(passed_as_is)?);
        Some(if is_view(planner.ty(id)) { method(holder, "data", []) } else { holder })
    }

    /// `namer` with the names of the launcher's own variables added.
    pub fn names_taken(&self, planner: &Planner, mut namer: Namer) -> Namer {
        let parameters = self
            .parameters
            .values()
            .map(|(parameter, _)| parameter)
            .chain(self.operands.iter().map(|(parameter, _)| parameter));
        let locals = declared_in(&self.locals);
        parameters.chain(self.on_device.values()).chain(&locals).for_each(|id| namer.take(planner.name(*id)));
        namer
    }
}

/// Whether C++ holds the array as a pointer and a shape.
pub fn is_view(ty: &Type) -> bool {
    ty.shape().is_some() || ty.variable_rows().is_some_and(|(_, inner)| !inner.is_empty())
}

pub fn is_described(ty: &Type) -> bool {
    ty.shape().is_some() || ty.is_variably_modified()
}

pub fn may_be_null(variable: &Variable) -> bool {
    (variable.optional || variable.allocatable) && !variable.ty.is_array()
}

/// The type that a kernel takes a Fortran array as, whatever its layout on the host.
pub fn view_type(ty: &Type, is_const: bool) -> Type {
    let Some(shape) = ty.shape() else { return ty.referent().clone() };
    let may_have_gaps = shape.layout == Layout::Strided || matches!(ty.referent(), Type::Named { .. });
    let layout = if may_have_gaps { Layout::Strided } else { Layout::Contiguous };
    let element = if is_const { shape.element.clone().constant() } else { shape.element.clone() };
    Type::Shaped(Box::new(Shape { element, dimensions: vec![Default::default(); shape.dimensions.len()], layout }))
}

/// Makes the code name each variable that may be absent through the pointer to it.
pub fn through_pointers(stmts: &mut [Stmt], pointers: &HashMap<VariableId, Expr>) {
    let pointer_to = |expr: &Expr| pointers.get(&expr.as_variable()?).cloned();
    for stmt in stmts {
        stmt.rewrite(&mut |expr| match &expr.kind {
            ExprKind::Unary(UnaryOp::AddressOf, operand) => pointer_to(operand),
            _ => pointer_to(expr).map(dereference),
        });
    }
}

impl Planner<'_> {
    /// Makes the host's variable known in the launcher, under its own name.
    pub fn receive(&mut self, region: &Region, launcher: &mut Launcher, id: VariableId) {
        if launcher.parameters.contains_key(&id) || region.launcher_locals.contains(&id) {
            return;
        }
        let (variable, sharing) = (self.unit.variables[id].clone(), self.sharing_of(region, id));
        let ty = variable.ty.referent().clone();
        let is_small = ty.is_pointer() || ty.is_arithmetic() && !matches!(ty.plain(), Type::Complex { .. });
        let is_copied = matches!(
            sharing,
            Sharing::Value | Sharing::Pointer { .. } | Sharing::Bounded { .. } | Sharing::Uploaded(Some(_))
        );
        let received = if is_described(&ty) {
            let description = self.fresh_after(id, "host", class("pl_array").constant().pointer());
            let view = view_type(&ty, false);
            let value = match is_view(&ty) {
                true => pure(self.printer().ty(&view), [dereference(self.use_of(description))]),
                false => Expr::literal(format!("{}->first", self.name(description))).cast(view),
            };
            let named = self.shadow(id, auto().constant());
            launcher.unpacking.push(Stmt::declare(named, value));
            (description, Passing::Described)
        } else if may_be_null(&variable) {
            (self.shadow(id, ty.pointer()), Passing::Address)
        } else if matches!(sharing, Sharing::Current) {
            let host = self.fresh_after(id, "host", ty.clone().constant().reference());
            let named = self.shadow(id, ty.constant());
            launcher.unpacking.push(Stmt::declare(named, pure("pl::current", [self.use_of(host)])));
            (host, Passing::Address)
        } else if is_copied
            && self.unit.language != Language::Fortran
            && (is_small || *ty.plain() == Type::Unknown && matches!(sharing, Sharing::Value))
        {
            (self.shadow(id, if variable.deduced { ty } else { ty.unqualified() }), Passing::Value)
        } else {
            let is_only_read = matches!(sharing, Sharing::Value | Sharing::Private) && !variable.deduced;
            let is_only_read = is_only_read || self.may_be_const_member(region, id);
            (self.shadow(id, if is_only_read { ty.constant() } else { ty }.reference()), Passing::Address)
        };
        launcher.parameters.insert(id, received);
    }

    /// The type of a scalar member does not show the `const` of the function that holds the region.
    fn may_be_const_member(&self, region: &Region, id: VariableId) -> bool {
        let Variable { storage, ty, deduced, .. } = &self.unit.variables[id];
        *storage == Storage::Member
            && ty.is_arithmetic()
            && !deduced
            && !region.changed.contains(&id)
            && !region.results.contains(&id)
    }

    /// A reduction's variable. One result can go straight back to the host, but several must meet on the device.
    pub fn receive_result(&mut self, region: &Region, launcher: &mut Launcher, id: VariableId) {
        self.receive(region, launcher, id);
        if launcher.loops || launcher.results.contains(&id) && region.suffix.is_empty() {
            self.device_form(region, launcher, id);
        }
        launcher.results.push(id);
    }

    /// Leaves with the device each result that the host does not need yet.
    fn keep_unread_results(&self, region: &Region, launcher: &Launcher) -> Vec<Stmt> {
        let keep = |id: &VariableId| {
            let start = self.unread_start(region, *id).filter(|_| !launcher.on_device.contains_key(id))?;
            let function = if start == Start::Reset { "pl::keep_latest" } else { "pl::keep_adding_to" };
            let comment = Stmt::comment(format!("The host does not wait for {} until it can read it.", self.name(*id)));
            Some([comment, run(function, [self.use_of(*id)])])
        };
        launcher.results.iter().unique().filter_map(keep).flatten().collect()
    }

    pub fn unread_start(&self, region: &Region, id: VariableId) -> Option<Start> {
        self.unit.quiet.unread.get(&(region.quote.span, id)).copied().filter(|_| !self.options.verify)
    }

    /// The launcher's expression for what a kernel takes in place of the variable.
    pub fn device_form(&mut self, region: &Region, launcher: &mut Launcher, id: VariableId) -> Expr {
        self.receive(region, launcher, id);
        if let Some(known) = launcher.on_device.get(&id) {
            return self.use_of(*known);
        }
        let (variable, host) = (self.unit.variables[id].clone(), self.use_of(id));
        // An object cannot be mapped once one of its members has been.
        let object = region.sharing.keys().find(|other| self.unit.variables[**other].is_this());
        if let Some(&object) = object.filter(|_| variable.storage == Storage::Member) {
            self.device_form(region, launcher, object);
        }
        let name = string(&variable.host_name);
        let description = launcher.description(id).map(|parameter| dereference(self.use_of(parameter)));
        let is_held_as_is = description.is_some() || variable.ty.is_pointer();
        let access = if region.only_read.contains(&id) { " | PL_READ_ONLY" } else { "" };
        let needed = |mapping| if region.in_parts.contains(&id) { FOUND } else { mapping };
        let is_whole = region.partly_copied.contains(&id) && !region.in_parts.contains(&id);
        let extent = if is_whole { " | PL_WHOLE" } else { "" };
        let flags = |mapping| Expr::literal(Value::flags_of(needed(mapping)).join(" | ") + extent + access);
        let value = match self.sharing_of(region, id) {
            Sharing::Value | Sharing::Current | Sharing::Private => return host,
            Sharing::OnDevice if is_described(&variable.ty) => host,
            Sharing::OnDevice => address(host),
            Sharing::Pointer { required, as_value } => {
                let optional = if as_value { "PL_IF_PRESENT | PL_AS_VALUE" } else { "PL_IF_PRESENT" };
                let presence = if required { "PL_PRESENT" } else { optional };
                pure("pl::device_pointer", [Expr::literal(format!("{presence}{access}")), name, host])
            }
            Sharing::Bounded { mapping, first, last } => {
                pure("pl::device_pointer", [flags(mapping), name, host, *first, *last])
            }
            Sharing::Mapped(mapping) => match description {
                Some(description) => {
                    let spared = |written: &Expr| {
                        pure("pl::unless_overwritten", [flags(mapping), description.clone(), written.clone()])
                    };
                    let flags = region.overwritten.get(&id).map_or_else(|| flags(mapping), spared);
                    pure("pl::device_array", [flags, name, host, description])
                }
                None if self.may_be_const_member(region, id) => {
                    pure("pl::device_copy", [flags(mapping), name, address(host)])
                        .cast(variable.ty.referent().clone().pointer())
                }
                None => pure("pl::device_copy", [flags(mapping), name, address(host)]),
            },
            Sharing::Uploaded(section) => {
                let part = self.span(host.clone(), section.as_ref().map_or(&[], |reference| &reference.section));
                pure("pl::uploaded", [if is_held_as_is { host } else { address(host) }, part])
            }
            Sharing::Closure => pure("pl::on_device", [host, name]),
            Sharing::Deduced { map_scalar, mapping } => {
                pure(format!("pl::capture<{map_scalar}>"), [flags(mapping), name, host])
            }
        };
        let device = self.fresh_after(id, "device", auto().constant());
        launcher.mapping.push(Stmt::declare(device, value));

        launcher.on_device.insert(id, device);
        self.use_of(device)
    }

    /// Gives the launcher, the host's arguments for it, and what became of each of the host's variables.
    pub fn finish_launcher(
        &mut self,
        region: &Region,
        mut launcher: Launcher,
        name: &str,
        launches: Vec<Stmt>,
    ) -> (Function, Vec<Argument>, Vec<(VariableId, Sharing)>) {
        let kept = self.keep_unread_results(region, &launcher);
        let rest = [
            std::mem::take(&mut launcher.locals),
            std::mem::take(&mut launcher.mapping),
            kept,
            vec![blank_line()],
            launches,
        ]
        .concat();
        let operands: Vec<VariableId> = launcher.operands.iter().map(|(parameter, _)| *parameter).collect();
        let own: Variables =
            launcher.parameters.values().map(|(parameter, _)| *parameter).chain(operands.iter().copied()).collect();
        for id in self.facts().free_in(&rest).into_iter().filter(|id| !own.contains(id)) {
            self.receive(region, &mut launcher, id);
        }
        let variables = self.in_declaration_order(launcher.parameters.keys().copied().collect());
        let mut body = [region.prelude.iter().map(perhaps_unused).collect(), launcher.unpacking, rest].concat();
        let nullable = variables.iter().filter(|id| may_be_null(&self.unit.variables[**id]));
        through_pointers(&mut body, &nullable.map(|id| (*id, self.use_of(launcher.parameters[id].0))).collect());
        let parameters = variables.iter().map(|id| launcher.parameters[id].0).chain(operands);
        let function = Function {
            name: name.to_owned(),
            template_parameters: region.template_parameters.iter().map(|(declared, _)| declared.clone()).collect(),
            parameters: parameters.map(|variable| Parameter { variable, is_restrict: false }).collect(),
            body,
            outline: Outline { placed: launcher.on_device.keys().copied().collect(), ..Outline::default() },
            ..Function::default()
        };
        let arguments = variables.iter().map(|id| Argument::Variable(*id, launcher.parameters[id].1));
        let arguments =
            arguments.chain(launcher.operands.into_iter().map(|(_, operand)| Argument::Integer(operand))).collect();
        let sharing = self
            .in_declaration_order(region.sharing.keys().copied().collect())
            .into_iter()
            .map(|id| (id, self.sharing_of(region, id)));
        (function, arguments, sharing.collect())
    }
}

/// A constant of the prelude may be for the kernel alone.
fn perhaps_unused(line: &Stmt) -> Stmt {
    match &line.kind {
        StmtKind::Text(text) if text.starts_with("const") || text.starts_with("static") => {
            Stmt::new(StmtKind::Text(format!("[[maybe_unused]] {text}")))
        }
        _ => line.clone(),
    }
}
