//! A call of a procedure that another file's survey describes.

use std::collections::HashSet;

use super::Tracer;
use super::callees::{Callee, Legacy, Piece, Port, Secrecy, Subject};
use super::part::{Object, Part};
use super::pending_work;
use super::state::{Binding, Note, NoteKind, State};
use crate::analysis::Affine;
use crate::ir::{Expr, HostArgument, Mapping};
use crate::source::Span;

struct Call<'c> {
    arguments: &'c [HostArgument],
    span: Span,
}

/// The callee's subjects as the caller knows them.
struct Subjects<'c> {
    all: Vec<(&'c Subject, Part)>,
    /// `None` for a closed callee. What any other calls in turn may do anything with data that is not hidden.
    hidden: Option<HashSet<Object>>,
}

impl Subjects<'_> {
    fn is_followed(&self, part: &Part) -> bool {
        self.hidden.as_ref().is_none_or(|hidden| hidden.contains(&part.object))
    }

    fn is_named(&self, part: &Part) -> bool {
        self.all.iter().any(|(_, own)| own.is_related(part))
    }

    /// The nearest around the part, where it tells all that happens to it.
    fn around(&self, part: &Part) -> Option<&Subject> {
        let around = self.all.iter().filter(|(_, own)| own.includes(part) && self.is_followed(part));
        around.max_by_key(|(_, own)| own.members.len()).map(|(subject, _)| *subject)
    }

    /// Leaves of the state what the call does.
    fn apply(&self, state: &mut State, span: Span) {
        let stays = |(subject, part): &&(&Subject, Part)| {
            subject.enters || subject.keeps && (subject.needs || state.own_hold(part).is_some())
        };
        let held: Vec<_> = self.all.iter().filter(stays).collect();
        let is_spared = |note: &&Note| {
            self.around(&note.part).is_some_and(|subject| match note.kind {
                NoteKind::DeviceWrote { .. } | NoteKind::Overwritten { .. } => subject.spares_device,
                NoteKind::Pending(..) => subject.keeps,
                _ => subject.spares_host,
            })
        };
        let spared: Vec<Note> = state.notes.iter().filter(is_spared).cloned().collect();
        let is_in_place = |part: &Part| self.around(part).is_some_and(|subject| subject.keeps && !subject.enters);
        state.notes.retain(|note| !self.is_named(&note.part));
        state.forget(|part| !self.is_followed(part) || self.is_named(part) && !is_in_place(part));
        state.notes.extend(spared);
        for (subject, part) in held {
            state.add_hold(part.clone(), span, Mapping { present: subject.needs, ..Mapping::default() });
        }
        for (subject, part) in &self.all {
            match subject.secrecy {
                Secrecy::Kept => {}
                Secrecy::Told => _ = state.hidden.remove(&part.object),
                Secrecy::Lost => state.lose(part.clone()),
            }
        }
    }
}

impl<'a> Tracer<'a> {
    pub(super) fn call_elsewhere<'c>(
        &mut self,
        mut state: State<'a>,
        callee: &'c Callee,
        arguments: &[HostArgument],
        span: Span,
    ) -> State<'a> {
        let call = &Call { arguments, span };
        let subject = |subject: &'c Subject| Some((subject, self.imported(&mut state, call, &subject.piece)?));
        let all = callee.subjects.iter().filter_map(subject).collect();
        let subjects = Subjects { all, hidden: (!callee.is_closed).then(|| state.hidden.clone()) };
        self.calls_openmp |= callee.is_openmp;
        if callee.may_wait {
            pending_work::end(&mut state, |_| true);
        }
        for (pieces, by_host) in [(&callee.host_reads, true), (&callee.device_reads, false)] {
            for piece in pieces {
                let Some(part) = self.imported(&mut state, call, piece) else { continue };
                if subjects.around(&part).is_some_and(|it| by_host || it.needs || self.is_held(&state, &part)) {
                    self.read_elsewhere(&mut state, call, piece, &part, by_host);
                }
            }
        }
        let mut notes = Vec::new();
        for (legacies, is_held) in [(&callee.on_held, true), (&callee.on_other, false)] {
            for Legacy { piece, kind, is_sure } in legacies {
                let Some(part) = self.imported(&mut state, call, piece) else { continue };
                // The survey took an argument for hidden.
                let is_exact = subjects.is_followed(&part) || !matches!(piece.port, Port::Argument { .. });
                if self.is_held(&state, &part) == is_held && is_exact {
                    let kind = kind.renumbered(|number| self.imported_value(&state, call, number));
                    let part = self.widened(&state, part);
                    notes.push(Note {
                        kind,
                        part,
                        span,
                        trusted_depth: if *is_sure { usize::MAX } else { self.depth },
                    });
                }
            }
        }
        subjects.apply(&mut state, span);
        self.blur_reached(&mut state, arguments);
        notes.into_iter().for_each(|note| state.add(note));
        state
    }

    fn read_elsewhere(&mut self, state: &mut State<'a>, call: &Call, piece: &Piece, part: &Part, by_host: bool) {
        let (name, span) = match &piece.port {
            Port::Argument { position, .. } => {
                let span = call.arguments[*position].expr().span;
                (self.checker.text(span), span)
            }
            Port::Member(name) => (name.clone(), call.span),
            Port::Global(key) => (key.rsplit("::").next().unwrap_or(key).to_owned(), call.span),
        };
        let name = self.checker.member_name(&name, &piece.members);
        let is_found = match by_host {
            true => self.check_host_use(state, part, (&name, span), false),
            false => {
                let fault = self.stale_on_device(state, part, (&name, span), false);
                fault.map(|fault| self.faults.push(fault)).is_some()
            }
        };
        state.clear(part, |_| is_found);
    }

    fn port_binding(&mut self, state: &mut State<'a>, call: &Call, port: &Port) -> Option<Binding> {
        match port {
            Port::Argument { position, is_array } => {
                let argument = call.arguments.get(*position).filter(|it| it.place().is_some())?;
                Some(self.bound_to(state, Some(argument), *is_array))
            }
            Port::Member(name) => {
                let object = call.object().map(|object| self.part(state, object));
                match object.or(self.receiver.clone().map(Some)) {
                    Some(object) => Some(Binding::of(object?.member(name))),
                    None => Some(self.binding(state, *self.members.get(name.as_str())?)),
                }
            }
            Port::Global(key) => Some(match self.globals.get(key.as_str()) {
                Some(id) => self.binding(state, *id),
                None => Binding::to(self.unnamed_global(key)),
            }),
        }
    }

    /// A global that only other files name.
    fn unnamed_global(&mut self, key: &str) -> Object {
        self.unnamed_keys.get(key).copied().unwrap_or_else(|| {
            let object = Object::Made(self.serial());
            self.unnamed_keys.insert(key.to_owned(), object);
            self.unnamed_globals.insert(object, key.to_owned());
            object
        })
    }

    fn imported(&mut self, state: &mut State<'a>, call: &Call, piece: &Piece) -> Option<Part> {
        let binding = self.port_binding(state, call, &piece.port)?;
        let extents =
            piece.extents.iter().map(|it| it.with_ends(|end| self.imported_value(state, call, end))).collect();
        Some(self.part_in(binding, &Vec::from_iter(piece.members.iter().map(String::as_str)), extents))
    }

    /// The placeholder of a member or a global stays, as a size like any other.
    fn imported_value(&mut self, state: &State, call: &Call, value: &Affine) -> Affine {
        let mut value = value.to_expr();
        value.rewrite(&mut |inner| {
            let is_it =
                |position: &usize| Port::Argument { position: *position, is_array: false }.placeholder() == *inner;
            (0..call.arguments.len()).find(is_it).map(|position| call.arguments[position].expr().clone())
        });
        self.value(state, &value)
    }
}

impl Call<'_> {
    fn object(&self) -> Option<&Expr> {
        HostArgument::object_among(self.arguments)
    }
}
