//! What the procedures of other files do with their callers' data, where `check` is given those files too.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use super::part::Extent;
use super::state::NoteKind;
use crate::ir::Expr;

#[derive(Default)]
pub struct Callees {
    /// By name, and then by the file that defines it.
    known: HashMap<String, HashMap<PathBuf, Callee>>,
    /// The names that each file calls, with how many surveys came before its own.
    calls: HashMap<PathBuf, (usize, HashSet<String>)>,
    surveys: usize,
}

/// What one file defines, and the names of other files that it calls.
#[derive(Default)]
pub struct Survey {
    pub(super) defined: Vec<(String, Callee)>,
    pub(super) called: HashSet<String>,
}

pub(super) struct Callee {
    pub has_directives: bool,
    pub is_openmp: bool,
    /// It uses no data but its subjects.
    pub is_closed: bool,
    pub may_wait: bool,
    pub subjects: Vec<Subject>,
    /// What each side reads before any transfer, of data that is on the device at the call.
    pub host_reads: Vec<Piece>,
    pub device_reads: Vec<Piece>,
    /// The notes that it leaves on data that is on the device at the call, and on data that is not known to be.
    pub on_held: Vec<Legacy>,
    pub on_other: Vec<Legacy>,
}

/// A way by which a procedure reaches its caller's data.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Port {
    Argument {
        position: usize,
        is_array: bool,
    },
    /// Of the object that a member function is called on.
    Member(String),
    Global(String),
}

/// A part of the caller's data, with subscripts in terms of [`Port::placeholder`]s.
pub(super) struct Piece {
    pub port: Port,
    pub members: Vec<String>,
    pub extents: Vec<Extent>,
}

/// A variable or a member that the procedure names.
pub(super) struct Subject {
    pub piece: Piece,
    /// Values that only the host's copy had at the call are still only there.
    pub spares_host: bool,
    pub spares_device: bool,
    /// It is still on the device if it was.
    pub keeps: bool,
    /// It is on the device afterwards, whether it was known to be before or not.
    pub enters: bool,
    /// The procedure takes it to be there already.
    pub needs: bool,
    pub secrecy: Secrecy,
}

/// Who else can reach an argument after the call.
pub(super) enum Secrecy {
    Kept,
    /// It has been given to a procedure that is not followed.
    Told,
    /// It has got a name that is not followed.
    Lost,
}

pub(super) struct Legacy {
    pub piece: Piece,
    pub kind: NoteKind,
    /// Every path through the procedure leaves it.
    pub is_sure: bool,
}

impl Port {
    /// Stands for the integer that comes by this way.
    pub fn placeholder(&self) -> Expr {
        Expr::literal(match self {
            Self::Argument { position, .. } => format!("(argument {position})"),
            Self::Member(name) => format!("(member {name})"),
            Self::Global(key) => format!("(global {key})"),
        })
    }
}

impl Callees {
    /// Replaces what an earlier survey of the file found.
    pub fn learn(&mut self, file: &Path, Survey { defined, called }: Survey) {
        for (name, callee) in defined {
            self.known.entry(name).or_default().insert(file.to_owned(), callee);
        }
        self.calls.insert(file.to_owned(), (self.surveys, called));
        self.surveys += 1;
    }

    /// Whether the file has had no survey, or calls into one that has had its own since.
    pub fn is_behind(&self, file: &Path) -> bool {
        self.calls.get(file).is_none_or(|(turn, called)| {
            let mut homes = called.iter().filter_map(|name| self.known.get(name)).flat_map(HashMap::keys);
            homes.any(|home| self.calls[home].0 > *turn)
        })
    }

    /// `None` also where two files define the name.
    pub(super) fn get(&self, name: &str) -> Option<&Callee> {
        self.known.get(name).filter(|homes| homes.len() == 1)?.values().next()
    }
}
