//! OpenACC's directives.

mod data;
mod loops;

pub use data::inherit_defaults;

use super::reader::{self, Lowered, Reader};
use super::syntax::{Clause, Syntax};
use super::{Directive, text};
use crate::ir::{
    Compute, Construct, DeviceOperation, DeviceType, Form, HostAction, HostDirective, Independence, Level, Management,
    Operand, Ordering, Privates, Queue, Schedule, Sizes,
};

/// The names in `device_type` that mean an NVIDIA GPU.
const OUR_DEVICE_TYPES: [&str; 2] = ["nvidia", "acc_device_nvidia"];

pub fn lower(mut syntax: Syntax, reader: &mut Reader) -> Lowered<Directive> {
    let name = syntax.outermost().name;
    if !matches!(name, "init" | "shutdown" | "set") {
        syntax.clauses = for_our_device(syntax.clauses, reader);
    }
    let syntax = &syntax;
    let action = match name {
        "parallel" => return compute(Form::Gangs, syntax, reader),
        "serial" => return compute(Form::Serial, syntax, reader),
        "kernels" => return compute(Form::Kernels, syntax, reader),
        "routine" => return routine(syntax, reader),
        "loop" | "cache" | "atomic" => return Ok(Directive::Device(vec![construct(syntax, reader)?])),
        "data" | "host_data" => HostAction::Data,
        "enter data" => HostAction::Enter,
        "exit data" => HostAction::Exit,
        "update" => HostAction::Update,
        "wait" => HostAction::Wait,
        "declare" => HostAction::Declare,
        _ => HostAction::Manage(Box::new(management(syntax, reader)?)),
    };
    let needs_data = matches!(action, HostAction::Enter | HostAction::Exit | HostAction::Update | HostAction::Declare);
    let directive = host(action, syntax, reader)?;
    if needs_data && directive.data.is_empty() {
        return Err(reader.error(format!("`{name}` needs a clause that names some data")));
    }
    Ok(Directive::Host(Box::new(directive), Vec::new()))
}

/// The clauses that hold on an NVIDIA GPU: those that follow a `device_type` for it replace those that follow none.
fn for_our_device(clauses: Vec<Clause>, reader: &Reader) -> Vec<Clause> {
    let (mut general, mut ours, mut others) = (Vec::new(), None, None);
    let mut group = Some(&mut general);
    for clause in clauses {
        if clause.name == "device_type" {
            let types: Vec<_> = text::commas(clause.text()).into_iter().map(|name| reader.fold(name)).collect();
            group = if types.iter().any(|name| OUR_DEVICE_TYPES.contains(&name.as_str())) {
                Some(ours.get_or_insert_with(Vec::new))
            } else if types.iter().any(|name| name == "*") {
                Some(others.get_or_insert_with(Vec::new))
            } else {
                None
            };
        } else if let Some(group) = &mut group {
            group.push(clause);
        }
    }
    let special = ours.or(others).unwrap_or_default();
    let is_level = |clause: &Clause| matches!(clause.name.as_str(), "gang" | "worker" | "vector");
    let replaces = |new: &Clause, old: &Clause| {
        new.name == old.name || (new.name == "seq" && is_level(old)) || (old.name == "seq" && is_level(new))
    };
    general.retain(|old| !special.iter().any(|new| replaces(new, old)));
    general.into_iter().chain(special).collect()
}

fn host(action: HostAction, syntax: &Syntax, reader: &mut Reader) -> Lowered<HostDirective> {
    Ok(HostDirective {
        data: data::clauses(syntax, reader)?,
        default: data::default(syntax, reader)?,
        conditions: reader.argument(syntax, "if")?.into_iter().collect(),
        device: reader.argument(syntax, "device_num")?,
        ordering: ordering(syntax, reader)?,
        action,
    })
}

fn compute(form: Form, syntax: &Syntax, reader: &mut Reader) -> Lowered<Directive> {
    let schedule = syntax.includes("loop").then(|| loops::schedule(syntax, reader)).transpose()?;
    let own = if schedule.is_some() { Privates::default() } else { loops::privates(syntax, reader)? };
    let privates = Privates { firstprivate: reader.lists(syntax, "firstprivate")?, ..own };
    let sizes = Sizes {
        gangs: syntax.one("num_gangs")?.map(|clause| reader.operands(clause.text())).transpose()?.unwrap_or_default(),
        workers: reader.argument(syntax, "num_workers")?,
        lanes: reader.argument(syntax, "vector_length")?,
        lane_limit: None,
    };
    if sizes.gangs.len() > 3 {
        return Err(reader.error("`num_gangs` takes at most three dimensions"));
    }
    let implicit = data::implicit(form, data::default(syntax, reader)?);
    let mut directive = host(
        HostAction::Compute(Box::new(Compute { form, sizes, privates, implicit, allocators: Vec::new() })),
        syntax,
        reader,
    )?;
    if let Some(clause) = syntax.one("self")? {
        directive.conditions.push(negation(clause.argument.as_deref(), reader)?);
    }
    if let Some(schedule) = schedule.as_ref().filter(|schedule| form == Form::Serial || may_miss_gangs(schedule)) {
        reader::map_results(&schedule.privates, &mut directive.data);
    }
    let constructs = schedule.map(|schedule| Construct::Loop(Box::new(schedule)));
    Ok(Directive::Host(Box::new(directive), constructs.into_iter().collect()))
}

/// The planner copies back the results of a loop over gangs, and of no other.
fn may_miss_gangs(Schedule { levels, independence, .. }: &Schedule) -> bool {
    matches!(independence, Independence::Sequential | Independence::Unproved)
        || (levels.gang.is_none() && (levels.worker || levels.vector))
}

/// A condition that is left out is true.
fn negation(condition: Option<&str>, reader: &mut Reader) -> Lowered<Operand> {
    let (not, never) = if reader.is_fortran() { (".not. ", ".false.") } else { ("!", "0") };
    reader.operand(&condition.map_or(never.to_owned(), |condition| format!("{not}({condition})")))
}

fn ordering(syntax: &Syntax, reader: &mut Reader) -> Lowered<Ordering> {
    let queue = match reader.argument(syntax, "async")? {
        Some(queue) => Queue::Numbered(queue),
        None if syntax.has("async") => Queue::Default,
        None => Queue::Synchronous,
    };
    let mut ordering = Ordering { queue, ..Ordering::default() };
    let own = syntax.includes("wait").then_some(&syntax.argument);
    for argument in own.into_iter().chain(syntax.all("wait").map(|clause| &clause.argument)) {
        wait(argument.as_deref().unwrap_or_default(), &mut ordering, reader)?;
    }
    Ok(ordering)
}

/// `[devnum: number:] [queues:] list`
fn wait(argument: &str, ordering: &mut Ordering, reader: &mut Reader) -> Lowered<()> {
    let parts = text::colons(argument, reader.language);
    let is = |part: &str, keyword: &str| reader.fold(part) == keyword;
    let (device, rest) = match parts.as_slice() {
        [keyword, number, rest @ ..] if is(keyword, "devnum") => (Some(*number), rest),
        rest => (None, rest),
    };
    let list = match rest {
        [] | [""] => None,
        [list] => Some(list),
        [keyword, list] if is(keyword, "queues") => Some(list),
        _ => return Err(reader.error("`wait` takes `devnum: number:`, then `queues:`, then a list of queues")),
    };
    let queues = match list {
        Some(list) => reader.operands(list)?.into_iter().map(Some).collect(),
        None => vec![None],
    };
    match device.map(|number| reader.operand(number)).transpose()? {
        Some(device) => ordering.device_waits.extend(queues.into_iter().map(|queue| (device.clone(), queue))),
        None => ordering.waits.extend(queues),
    }
    Ok(())
}

fn management(syntax: &Syntax, reader: &mut Reader) -> Lowered<Management> {
    let mut device_types = Vec::new();
    for name in syntax.all("device_type").flat_map(|clause| text::commas(clause.text())) {
        let name = reader.fold(name);
        let choices = "nvidia host multicore not_host default * radeon";
        device_types.push(match reader.keyword(name.trim_start_matches("acc_device_"), "device_type", choices)? {
            "nvidia" | "not_host" => DeviceType::Gpu,
            "host" | "multicore" => DeviceType::Host,
            "radeon" => return Err(reader.unsupported("a `radeon` device", "name `nvidia`, or leave the type out")),
            _ => DeviceType::Default,
        });
    }
    let default_queue = reader.argument(syntax, "default_async")?;
    let operation = match syntax.outermost().name {
        "init" => Some(DeviceOperation::Start),
        "shutdown" => Some(DeviceOperation::Stop),
        _ if syntax.has("device_type") || syntax.has("device_num") => Some(DeviceOperation::Choose),
        _ if default_queue.is_some() => None,
        _ => return Err(reader.error("`set` needs `default_async`, `device_num` or `device_type`")),
    };
    Ok(Management { operation, device_types, default_queue })
}

fn routine(syntax: &Syntax, reader: &mut Reader) -> Lowered<Directive> {
    let level = match syntax.one("gang worker vector seq")?.map(|clause| clause.name.as_str()) {
        Some("gang") => Level::Gang,
        Some("worker") => Level::Worker,
        Some("vector") => Level::Vector,
        _ => Level::Seq,
    };
    let bind = syntax.one("bind")?.map(|clause| reader.fold(clause.text().trim_matches(['"', '\''])));
    Ok(Directive::Routine { name: syntax.argument.as_deref().map(|name| reader.fold(name)), level, bind })
}

fn construct(syntax: &Syntax, reader: &mut Reader) -> Lowered<Construct> {
    Ok(match syntax.outermost().name {
        "loop" => Construct::Loop(Box::new(loops::schedule(syntax, reader)?)),
        "cache" => {
            let argument =
                syntax.argument.as_deref().ok_or_else(|| reader.error("`cache` needs a list of sections"))?;
            let (_, list) = reader.modifiers(argument, "cache", "readonly")?;
            Construct::Cache(reader.references(list)?)
        }
        _ => {
            // A false `if` allows a plain access and does not ask for one.
            reader.argument(syntax, "if")?;
            Construct::Atomic(reader::atomic(syntax, false)?)
        }
    })
}
