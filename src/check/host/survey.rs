//! Describes a file's procedures for callers in other files.
//!
//! Each is followed as it is, and then with its data on the device and a seed for each kind of note. What it reads
//! of the seeds, and which of them are left at its end, tell what it does with a caller's notes.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::Tracer;
use super::callees::{Callee, Legacy, Piece, Port, Secrecy, Subject, Survey};
use super::part::{Extent, Object, Part};
use super::state::{Note, NoteKind, Queue, State, Work};
use crate::analysis::{Affine, Definitions};
use crate::ir::{Expr, ExprKind, HostProcedure, HostStep, Mapping, Storage};
use crate::source::Span;

/// So many subjects are seeded in one run, which leaves room for the procedure's own notes.
const BATCH: usize = 32;
const MOST_BATCHES: usize = 6;
const MOST_READS: usize = 256;
/// Data that no code names, whose notes only a wait or a call that is not followed can end.
const BYSTANDER: Object = Object::Made(0);

/// What a run for a survey meets on its way.
#[derive(Default)]
pub(super) struct Probe {
    pub named: IndexSet<(Object, Vec<String>)>,
    /// Each with whether the host is the reader.
    reads: Vec<(Part, bool)>,
}

/// The ways into the procedure, each with its data at the start and at the end.
type Ports = IndexMap<Port, [Object; 2]>;

fn is_seed(note: &Note) -> bool {
    note.span == Span::default()
}

fn is_device_write(note: &Note) -> bool {
    matches!(note.kind, NoteKind::DeviceWrote { .. })
}

impl Probe {
    pub fn read(&mut self, state: &State, part: &Part, by_host: bool) {
        let is_met = |note: &Note| is_seed(note) && is_device_write(note) == by_host && note.part.meets(part);
        let read = (part.clone(), by_host);
        if self.reads.len() < MOST_READS && state.notes.iter().any(is_met) && !self.reads.contains(&read) {
            self.reads.push(read);
        }
    }
}

impl<'a> Tracer<'a> {
    pub(super) fn survey(mut self) -> Survey {
        let mut survey = Survey::default();
        let names = self.code.procedures.iter().filter_map(|procedure| procedure.name.as_ref()).counts();
        for (index, procedure) in self.code.procedures.iter().enumerate() {
            collect_calls(&procedure.body, &mut survey);
            if let Some(name) = procedure.name.as_ref().filter(|name| names[name] == 1 && !procedure.is_main) {
                survey.defined.extend(self.describe(index).map(|callee| (name.clone(), callee)));
            }
        }
        survey
    }

    /// Follows the procedure from a state in which the parts are seeded.
    fn probe(&mut self, index: usize, seeded: &[Part]) -> Option<(State<'a>, Probe)> {
        let parameters = self.code.procedures[index].parameters.iter().flatten();
        let mut state = State { hidden: parameters.map(|id| Object::Named(*id)).collect(), ..State::default() };
        for part in seeded {
            state.add_hold(part.clone(), Span::default(), Mapping::PRESENT);
            state.note(NoteKind::HostWrote, part.clone(), Span::default());
            state.note(NoteKind::DEVICE_WROTE, part.clone(), Span::default());
        }
        let queues = vec![Queue::Numbered(self.unknown()), Queue::Deferred { has_depend: true }];
        for kind in [NoteKind::HostWrote, NoteKind::Pending(Work::DeviceRead, queues)] {
            state.note(kind, Part::all_of(BYSTANDER), Span::default());
        }
        self.probe = Some(Probe::default());
        self.start(index, state).zip(self.probe.take())
    }

    fn describe(&mut self, index: usize) -> Option<Callee> {
        let (plain, Probe { named, .. }) = self.probe(index, &[])?;
        let ports = self.ports(&self.code.procedures[index], &plain, &named);
        let is_left = |kind: fn(&Note) -> bool| plain.notes.iter().any(|it| it.part.object == BYSTANDER && kind(it));
        let is_in_order = |note: &Note| matches!(&note.kind, NoteKind::Pending(_, queues) if queues.len() == 2);
        let mut callee = Callee {
            has_directives: self.has_directives[index],
            is_openmp: self.by_model(self.latest_directive, false, true),
            is_closed: is_left(|note| !note.is_pending()),
            may_wait: !is_left(is_in_order),
            subjects: Vec::new(),
            host_reads: Vec::new(),
            device_reads: Vec::new(),
            on_held: Vec::new(),
            on_other: self.legacies(&plain, &ports, |_| true),
        };
        let reached: IndexSet<Object> = ports.values().map(|[first, _]| *first).collect();
        let parts = named.into_iter().filter(|(object, _)| reached.contains(object));
        let parts = parts.map(|(object, members)| Part { members, ..Part::all_of(object) });
        let (scalars, others): (Vec<Part>, Vec<Part>) = parts.partition(|part| self.is_host_scalar(part));
        let (seeded, rest) = others.split_at(others.len().min(BATCH * MOST_BATCHES));
        for batch in seeded.chunks(BATCH) {
            let (held, Probe { reads, .. }) = self.probe(index, batch)?;
            for (part, by_host) in reads {
                let list = if by_host { &mut callee.host_reads } else { &mut callee.device_reads };
                list.extend(self.exported(&part, &ports, 0));
            }
            callee.on_held.extend(self.legacies(&held, &ports, |it| batch.iter().any(|part| part.includes(it))));
            callee.subjects.extend(batch.iter().filter_map(|part| self.subject(part, &ports, &plain, &held)));
        }
        let unseeded = State::default();
        callee.subjects.extend(scalars.iter().chain(rest).filter_map(|it| self.subject(it, &ports, &plain, &unseeded)));
        Some(callee)
    }

    /// Most globals are numbers that have no device copy.
    fn is_host_scalar(&self, part: &Part) -> bool {
        let Object::Named(id) = part.object else { return false };
        let variable = &self.code.variables[id];
        variable.ty.is_arithmetic() && variable.storage != Storage::Parameter && !variable.declared_on_device
    }

    fn ports(&self, procedure: &HostProcedure, end: &State, named: &IndexSet<(Object, Vec<String>)>) -> Ports {
        let port = |object: Object| {
            let Object::Named(id) = object else {
                return Some((Port::Global(self.unnamed_globals.get(&object)?.clone()), [object; 2]));
            };
            let variable = &self.code.variables[id];
            let port = match &variable.storage {
                Storage::Global { key } => Port::Global(key.clone()),
                Storage::Member => Port::Member(super::names::member_name(variable).to_owned()),
                _ => {
                    let position = procedure.parameters.iter().position(|each| *each == Some(id))?;
                    return Some((Port::Argument { position, is_array: variable.ty.element().is_some() }, [object; 2]));
                }
            };
            Some((port, [object, self.binding(end, id).part.object]))
        };
        let moved = end.bindings.keys().map(|id| self.binding(&State::default(), *id).part.object);
        let parameters = procedure.parameters.iter().flatten().map(|id| Object::Named(*id));
        parameters.chain(named.iter().map(|(object, _)| *object)).chain(moved).filter_map(port).collect()
    }

    fn subject(&self, part: &Part, ports: &Ports, plain: &State, held: &State) -> Option<Subject> {
        let piece = self.exported(part, ports, 0)?;
        let last = Part { object: ports[&piece.port][1], ..part.clone() };
        let is_spared = |on_device: bool| {
            let is_own = |note: &Note| is_seed(note) && note.part == *part && is_device_write(note) == on_device;
            last == *part && held.notes.iter().any(is_own)
        };
        let secrecy = match piece.port {
            Port::Argument { .. } if plain.is_lost(part) => Secrecy::Lost,
            Port::Argument { .. } if !plain.hidden.contains(&part.object) => Secrecy::Told,
            _ => Secrecy::Kept,
        };
        Some(Subject {
            spares_host: is_spared(false),
            spares_device: is_spared(true),
            keeps: held.own_hold(&last).is_some(),
            enters: plain.own_hold(&last).is_some(),
            needs: self.is_declared_on_device(part)
                || plain.own_hold(part).is_some_and(|hold| hold.reference.is_none() && hold.mapping.present),
            secrecy,
            piece,
        })
    }

    fn legacies(&self, end: &State, ports: &Ports, is_wanted: impl Fn(&Part) -> bool) -> Vec<Legacy> {
        let legacy = |note: &Note| {
            let kind = match &note.kind {
                NoteKind::DeviceWrote { dropped_by: None, .. } => NoteKind::DEVICE_WROTE,
                NoteKind::HostWrote | NoteKind::Pending(..) => {
                    note.kind.renumbered(|number| self.exported_value(number, ports))
                }
                _ => return None,
            };
            let piece = self.exported(&note.part, ports, 1)?;
            Some(Legacy { piece, kind, is_sure: note.is_sure() })
        };
        end.notes.iter().filter(|note| !is_seed(note) && is_wanted(&note.part)).filter_map(legacy).collect()
    }

    /// The part by the name that it has at the start, for a `moment` of 0, or at the end.
    fn exported(&self, part: &Part, ports: &Ports, moment: usize) -> Option<Piece> {
        let (port, _) = ports.iter().find(|(_, objects)| objects[moment] == part.object)?;
        let extent = |extent: &Extent| extent.with_ends(|end| self.exported_value(end, ports));
        Some(Piece {
            port: port.clone(),
            members: part.members.clone(),
            extents: part.extents.iter().map(extent).collect(),
        })
    }

    /// An integer that means the same in any file.
    fn exported_value(&self, value: &Affine, ports: &Ports) -> Affine {
        let mut value = value.to_expr();
        value.rewrite(&mut |inner| match inner.kind {
            ExprKind::Integer { .. } | ExprKind::Binary(..) | ExprKind::Unary(..) => None,
            _ => {
                let port = ports.iter().find(|(_, [first, _])| inner.as_variable().map(Object::Named) == Some(*first));
                Some(port.map_or_else(Expr::unknown, |(port, _)| port.placeholder()))
            }
        });
        Affine::of(&value, &Definitions::new())
    }
}

fn collect_calls(steps: &[HostStep], survey: &mut Survey) {
    for step in steps {
        if let HostStep::ForeignCall(name, ..) = step {
            survey.called.insert(name.clone());
        }
        step.bodies().iter().for_each(|body| collect_calls(body, survey));
    }
}
