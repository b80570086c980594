//! What the host does at a directive, as calls to the runtime in no particular language.

mod components;
mod data;
mod globals;
mod members;
mod sections;
mod step;
mod task;

pub use globals::{Global, globals};
pub use members::inline_member;
pub use step::{Guard, Place, Step, Value, grouped};
pub use task::{HostTask, is_deferred};

use self::data::{DataPlanner, Phase};
use super::{LauncherCall, Preserved};
use crate::ir::{
    Allocation, AllocationChange, DataAction, DataClause, DeviceOperation, DeviceType, HostAction, HostDirective,
    InteropAction, Management, Mapping, Operand, Queue, Reference, Site, Type, Unit,
};
use crate::report::Diagnostic;
use crate::source::{Sources, Span};

#[derive(Debug, Default)]
pub struct HostPlan {
    pub task: Option<HostTask>,
    /// Before the body or the launch.
    pub opening: Vec<Step>,
    /// What comes before a compute construct's own statements, where those are kept for the host.
    pub host_path: Option<Vec<Step>>,
    /// The variables that stand for their device copies in the body.
    pub rebound: Vec<Rebinding>,
    pub closing: Vec<Step>,
}

#[derive(Debug)]
pub struct Rebinding {
    pub reference: Reference,
    pub flags: Value,
    /// A pointer takes its target's device address, and does not become its own device copy.
    pub through_pointer: bool,
}

/// `keeps_statements` asks for a host path even where no clause needs one.
pub fn plan(
    unit: &Unit,
    site: &Site,
    launcher: Option<&LauncherCall>,
    keeps_statements: bool,
    sources: &Sources,
) -> Result<HostPlan, Diagnostic> {
    let directive = &site.directive;
    let planner = DataPlanner::new(unit, site.quote.span);
    let mut opening = vec![begin(site.quote.span, sources)];
    opening.extend(directive.conditions.iter().map(condition));
    let mut closing = vec![Step::call("pl_end", [])];
    match &directive.action {
        HostAction::Manage(management) => opening.extend(manage(management, directive.device.as_ref())),
        _ => opening.extend(order(directive).into_iter().chain(enclosing_transfers(unit, site))),
    }
    match &directive.action {
        HostAction::Compute(_) | HostAction::Data => opening.extend(planner.directive(site, Phase::Map, launcher)?),
        HostAction::Enter => opening.extend(planner.directive(site, Phase::Enter, None)?),
        HostAction::Exit => opening.extend(planner.directive(site, Phase::Exit, None)?),
        HostAction::Update => opening.extend(planner.directive(site, Phase::Update, None)?),
        HostAction::Declare => {
            opening.extend(planner.declarations(site)?);
            closing.splice(0..0, planner.automatic_deallocations(site));
        }
        HostAction::Interop(actions) => opening.extend(actions.iter().map(interop)),
        HostAction::Dispatch(_) => opening.extend(directive.device.as_ref().map(|_| Step::call("pl_dispatch", []))),
        HostAction::Wait | HostAction::Manage(_) | HostAction::RequireSharedMemory => {}
    }
    // A device number can name the host.
    let may_stay = keeps_statements || !directive.conditions.is_empty() || directive.device.is_some();
    let host_path =
        launcher.filter(|_| may_stay).map(|launcher| preserve(&planner, &launcher.preserved)).transpose()?;
    Ok(HostPlan {
        task: HostTask::of(&directive.ordering),
        opening,
        host_path,
        rebound: rebindings(directive),
        closing,
    })
}

/// For a directive inside a host path, the steps that keep its private variables from showing after it.
pub fn private_scope(unit: &Unit, site: &Site, preserved: &[Preserved]) -> Result<Vec<Step>, Diagnostic> {
    preserve(&DataPlanner::new(unit, site.quote.span), preserved)
}

/// Creates or removes the device copy of an allocatable that a `declare` names, or of a local that ends. Gives the
/// steps before its statement and those after.
pub fn allocation(unit: &Unit, allocation: &Allocation, sources: &Sources) -> [Vec<Step>; 2] {
    let (span, variable) = (allocation.statement.span, &unit.variables[allocation.variable]);
    let data = Value::Data(Place::whole(&variable.host_name, &variable.ty));
    let construct = |step| vec![begin(span, sources), step, Step::call("pl_end", [])];
    let change = |phase| {
        let mapping = Mapping { finalize: phase == Phase::Exit, ..Mapping::default() };
        construct(DataPlanner::new(unit, span).variable(allocation.variable, phase, mapping))
    };
    match allocation.change {
        AllocationChange::Allocate => [Vec::new(), change(Phase::Enter)],
        AllocationChange::Deallocate => [change(Phase::Exit), Vec::new()],
        AllocationChange::Assign => {
            let call = |function| Step::call(function, [Value::Text(variable.host_name.clone()), data.clone()]);
            [vec![call("pl_before_assignment")], construct(call("pl_after_assignment"))]
        }
        AllocationChange::Return => [vec![Step::call("pl_forget", [data])], Vec::new()],
    }
}

fn begin(span: Span, sources: &Sources) -> Step {
    let (file, line) = sources.origin(span);
    Step::call("pl_begin", [Value::Text(file), Value::Integer(line.to_string())])
}

fn with_integer(function: &'static str, operand: &Operand) -> Step {
    Step::call(function, [Value::Integer(operand.text.clone())])
}

fn condition(operand: &Operand) -> Step {
    let fits = matches!(operand.expr.ty.plain(), Type::Bool | Type::Integer { bits: ..=32, .. });
    let value = if fits { Value::Integer } else { Value::Condition };
    Step::call("pl_if", [value(operand.text.clone())])
}

/// The device, the queue and the waits.
fn order(HostDirective { device, ordering, .. }: &HostDirective) -> Vec<Step> {
    let wait = |queue: &Option<Operand>| match queue {
        Some(queue) => with_integer("pl_wait", queue),
        None => Step::call("pl_wait_all", []),
    };
    let mut steps: Vec<Step> = device.iter().map(|device| with_integer("pl_device", device)).collect();
    steps.extend(match &ordering.queue {
        Queue::Deferred => Some(Step::call(if is_deferred(ordering) { "pl_nowait" } else { "pl_own_queue" }, [])),
        other => queue(other).map(|queue| Step::call("pl_async", [queue])),
    });
    steps.extend(ordering.waits.iter().map(wait));
    for (device, queue) in &ordering.device_waits {
        steps.extend([with_integer("pl_wait_device", device), wait(queue)]);
    }
    steps
}

/// A synchronous region waits for the data that an asynchronous data construct around it is still sending.
fn enclosing_transfers(unit: &Unit, site: &Site) -> Vec<Step> {
    let is_region = matches!(
        (&site.directive.action, &site.directive.ordering.queue),
        (HostAction::Compute(_), Queue::Synchronous)
    );
    let parent = |site: &&Site| unit.sites.get(site.parent?);
    let enclosing = std::iter::successors(parent(&site), parent).filter(|_| is_region);
    enclosing
        .filter_map(|data| queue(&data.directive.ordering.queue))
        .map(|queue| Step::call("pl_wait", [queue]))
        .collect()
}

fn queue(queue: &Queue) -> Option<Value> {
    match queue {
        Queue::Synchronous | Queue::Deferred => None,
        Queue::Default => Some(Value::Flags(vec!["PL_DEFAULT_QUEUE"])),
        Queue::Numbered(queue) => Some(Value::Integer(queue.text.clone())),
    }
}

fn manage(management: &Management, device: Option<&Operand>) -> Vec<Step> {
    let mut steps = Vec::new();
    let types = management.device_types.iter().map(Some);
    for device_type in types.chain(management.device_types.is_empty().then_some(None)) {
        steps.extend(device_type.map(|device_type| {
            let name = match device_type {
                DeviceType::Default => "PL_DEFAULT_TYPE",
                DeviceType::Host => "PL_HOST",
                DeviceType::Gpu => "PL_GPU",
            };
            Step::call("pl_select", [Value::Flags(vec![name])])
        }));
        steps.extend(device.map(|device| with_integer("pl_device", device)));
        steps.extend(management.operation.map(|operation| match operation {
            DeviceOperation::Start => Step::call("pl_init", []),
            DeviceOperation::Stop => Step::call("pl_shutdown", []),
            DeviceOperation::Choose => Step::call("pl_set_device", []),
        }));
    }
    steps.extend(management.default_queue.iter().map(|queue| with_integer("pl_set_default_queue", queue)));
    steps
}

fn interop((action, Reference { base, section, .. }): &(InteropAction, Reference)) -> Step {
    let object = Value::Data(Place { section: section.clone(), ..Place::whole(&base.text, &base.expr.ty) });
    match action {
        InteropAction::Create { with_stream } => {
            let stream = Value::Flags(vec![if *with_stream { "PL_WITH_STREAM" } else { "PL_NO_STREAM" }]);
            Step::call("pl_create_interop", [stream, object])
        }
        InteropAction::Use => Step::call("pl_use_interop", [object]),
        InteropAction::Destroy => Step::call("pl_destroy_interop", [object]),
    }
}

fn preserve(planner: &DataPlanner, all: &[Preserved]) -> Result<Vec<Step>, Diagnostic> {
    let mut steps = Vec::new();
    for preserved in all {
        match preserved {
            Preserved::Variable(id) => steps.push(planner.variable(*id, Phase::Preserve, Mapping::default())),
            Preserved::Section(reference) => steps.extend(planner.preserve(reference)?),
            Preserved::Inside(..) => {}
        }
    }
    Ok(steps)
}

fn rebindings(directive: &HostDirective) -> Vec<Rebinding> {
    let rebinding = |clause: &DataClause| {
        let (present, through_pointer) = match clause.action {
            DataAction::UseDevice { must_be_present } => (must_be_present, true),
            DataAction::UseDeviceAddress => (false, !clause.reference.section.is_empty()),
            _ => return None,
        };
        let flags = Value::mapping(Mapping { present, ..Mapping::default() });
        Some(Rebinding { reference: clause.reference.clone(), flags, through_pointer })
    };
    directive.data.iter().filter_map(rebinding).collect()
}
