//! What files must know of one another when device code in one calls a routine in another.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Level;

/// A routine that another file defines or may call.
#[derive(Clone, Debug)]
pub struct Link {
    /// The same in every file and language: the host linker's symbol in C and Fortran and under `extern "C"`, and
    /// otherwise the qualified name, which overloads share.
    pub symbol: String,
    /// What its definition was found to need, where that is in another file and has been seen.
    pub needs: Option<Needs>,
}

/// How a kernel has to run a routine, which caller and callee must agree on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Needs {
    pub level: Option<Level>,
    pub observes_gangs: bool,
    pub observes_team: bool,
    pub needs_one_gang: bool,
}

/// What the rest of the program asks of one file, and offers it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct OtherFiles {
    /// The symbols of its functions that their device code calls, which count as marked.
    pub wanted: BTreeSet<String>,
    /// By symbol, the routines of theirs that need something else than this file's directives say.
    pub needs: BTreeMap<String, Needs>,
    /// One translation of its headers has to serve them too, whatever they pass to the templates there.
    #[serde(skip)]
    pub shares_headers: bool,
}

impl OtherFiles {
    pub const NONE: Self = Self { wanted: BTreeSet::new(), needs: BTreeMap::new(), shares_headers: false };

    pub fn link(&self, symbol: String) -> Link {
        Link { needs: self.needs.get(&symbol).copied(), symbol }
    }
}

/// The name of a routine in a `.kernels.cu`. The host's function has the symbol itself, and nvcc puts a stub of a device
/// function beside it.
pub fn device_name(symbol: &str) -> String {
    let symbol = super::Namer::ascii(symbol);
    if symbol.ends_with('_') { format!("{symbol}device") } else { format!("{symbol}_on_device") }
}
