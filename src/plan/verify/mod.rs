//! Under `--verify`, the launcher's statements that tell the runtime what to compare with the host.

mod code;
mod layout;
mod obstacle;

use itertools::Itertools;

use super::Planner;
use super::build::{address, blank_line, pure, run, string};
use super::launcher::capture::Launcher;
use super::regions::region::Region;
use crate::analysis::{Access, Sharing, Variables};
use crate::ir::{Expr, Home, Routine, Stmt, Type, VariableId};
use crate::source::Language;
use code::Code;

impl Planner<'_> {
    /// They go before the first launch. `original` are the region's statements as the host has them.
    pub fn verification(&mut self, region: &Region, launcher: &mut Launcher, original: &[Stmt]) -> Vec<Stmt> {
        let code = Code::reached_from(self.unit, original);
        let obstacle = obstacle::in_region(self.facts(), region, &code);
        let (is_compared, start) = (obstacle.is_none(), run("pl::verify::region", code.arguments(obstacle)));
        let mut stmts = if is_compared { self.descriptions(region, launcher, original) } else { Vec::new() };
        stmts.extend([start, blank_line()]);
        stmts
    }

    pub fn verified_routines(&self) -> Vec<String> {
        let is_offered = |routine: &&Routine| routine.link.is_some() || !matches!(routine.home, Home::Generated);
        let call = |routine: &Routine| {
            let code = Code::reached_from(self.unit, routine.body.as_ref()?);
            let arguments = code.arguments(obstacle::in_routine(self.facts(), &code));
            let arguments = std::iter::once(string(&routine.name)).chain(arguments).collect_vec();
            Some(self.printer().expr(&pure("pl_verify_routine", arguments)))
        };
        self.unit.routines.values().filter(is_offered).filter_map(call).collect()
    }

    fn descriptions(&mut self, region: &Region, launcher: &mut Launcher, original: &[Stmt]) -> Vec<Stmt> {
        let private: Variables = original.iter().flat_map(|stmt| obstacle::privatised(self.facts(), stmt)).collect();
        let accesses = self.facts().accesses(original);
        let line_of = |id| {
            let write = accesses.iter().find(|access: &&Access| access.root == Some(id) && access.usage.may_change());
            let span = write.and_then(|access| access.place).map(|place| place.span);
            let span = span.filter(|span| *span != Default::default() && span.file == region.quote.span.file);
            span.map_or(0, |span| self.sources.origin(span).1)
        };
        let variables = region.sharing.keys().map(|id| (*id, line_of(*id))).collect_vec();
        let leave_out = |id| run("pl_verify_leave_out", [address(self.use_of(id))]);
        let mut stmts = launcher.mapped_locals().into_iter().map(leave_out).collect_vec();
        for (id, line) in variables {
            stmts.extend(self.description(region, launcher, id, line, private.contains(&id)));
        }
        stmts
    }

    /// `None` where kernels have only the host's value.
    fn description(
        &mut self,
        region: &Region,
        launcher: &mut Launcher,
        id: VariableId,
        line: usize,
        is_private: bool,
    ) -> Option<Stmt> {
        let variable = self.unit.variables[id].clone();
        let function = match self.sharing_of(region, id) {
            Sharing::Private | Sharing::Uploaded(_) | Sharing::Closure => return None,
            Sharing::Value if variable.ty.is_arithmetic() => return None,
            Sharing::Value | Sharing::Deduced { map_scalar: false, .. } => "pl::verify::describe_data",
            _ => "pl::verify::describe",
        };
        self.receive(region, launcher, id);
        let outermost = variable.ty.element().unwrap_or(&variable.ty);
        let is_row = |ty: &&Type| matches!(ty.plain(), Type::Array { .. });
        let element = std::iter::successors(Some(outermost), |ty| Some(*ty).filter(is_row)?.element()).last()?;
        let layout = if is_private { "private 0".to_owned() } else { layout::layout(self.unit, element).text };
        let described = launcher.description(id);
        let is_left_to_type = layout.starts_with("unknown") && described.is_none();
        let is_copy = matches!(self.sharing_of(region, id), Sharing::Current);
        let host = self.use_of(if is_copy { launcher.original(id) } else { id });
        let arguments = [
            string(&variable.host_name),
            Expr::integer(line as i64),
            Expr::literal((self.unit.language == Language::Fortran).to_string()),
            if is_left_to_type { Expr::literal("nullptr") } else { string(&layout) },
            described.map_or_else(|| address(host), |parameter| self.use_of(parameter)),
        ];
        Some(run(if described.is_some() { "pl_verify_variable" } else { function }, arguments))
    }
}
