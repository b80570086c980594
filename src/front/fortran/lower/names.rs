//! C++ names. Each thing keeps the user's name unless that clashes within one kernel or routine.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use crate::ir::{Namer, Storage, Unit, VariableId};

/// What generated code calls without a namespace.
const LIBRARY: &str = "abs acos acosh asin asinh atan atan2 atanh ceil conj copysign cos cosh erf erfc erfcx exp fabs \
    floor fmax fmin fmod hypot isfinite isnan j0 j1 jn lgamma log log10 main max min pow printf round scalbn sin sinh \
    sqrt tan tanh tgamma trunc y0 y1 yn";

/// What one kernel or routine names.
#[derive(Default)]
pub struct Usage {
    pub variables: IndexSet<VariableId>,
    /// Functions and constants.
    pub names: HashSet<String>,
}

pub struct Names {
    file: Namer,
    functions: Vec<Usage>,
    /// Variables that the user did not name, which give way to the others.
    pub temporaries: HashSet<VariableId>,
}

impl Default for Names {
    fn default() -> Self {
        let mut file = Namer::default();
        LIBRARY.split_whitespace().for_each(|name| file.take(name));
        Self { file, functions: Vec::new(), temporaries: HashSet::new() }
    }
}

impl Names {
    /// A name for a routine, a record or a constant.
    pub fn at_file_scope(&mut self, wanted: &str) -> String {
        self.file.fresh(wanted)
    }

    /// A name that another file has too, and that so cannot change.
    pub fn linked(&mut self, name: &str) -> String {
        self.file.take(name);
        name.to_owned()
    }

    pub fn add_function(&mut self, usage: Usage) {
        self.functions.push(usage);
    }

    /// Renames each local variable that would hide something that its function needs.
    pub fn settle(&mut self, unit: &mut Unit) {
        let mut everywhere: HashSet<String> = unit.records.values().map(|record| record.name.clone()).collect();
        let mut globals = HashMap::new();
        for variable in unit.variables.values_mut() {
            if let Storage::Global { key } = &variable.storage {
                variable.name = globals.entry(key.clone()).or_insert_with(|| self.file.fresh(&variable.name)).clone();
            }
        }
        everywhere.extend(globals.into_values());
        let mut all = self.file.clone();
        unit.variables.values().for_each(|variable| all.take(&variable.name));
        for Usage { variables, mut names } in std::mem::take(&mut self.functions) {
            let (temporaries, users): (Vec<_>, Vec<_>) =
                variables.into_iter().partition(|id| self.temporaries.contains(id));
            for id in users.into_iter().chain(temporaries) {
                let variable = &mut unit.variables[id];
                let is_local = !matches!(variable.storage, Storage::Global { .. });
                if is_local && (everywhere.contains(&variable.name) || !names.insert(variable.name.clone())) {
                    variable.name = all.fresh(&variable.name);
                }
            }
        }
    }
}
