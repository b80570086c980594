//! Puts Fortran files after those whose modules they use.

use bstr::ByteSlice;

use super::detect::words;
use super::input::Input;
use crate::source::Language;

#[derive(Debug, Default, PartialEq, Eq)]
struct Modules {
    defined: Vec<String>,
    used: Vec<String>,
}

/// Keeps the given order wherever it works. A cycle stays as it is, for the compiler to report.
pub fn in_module_order<'a>(inputs: impl IntoIterator<Item = &'a Input>) -> Vec<&'a Input> {
    let mut waiting: Vec<(&Input, Modules)> = inputs.into_iter().map(|input| (input, Modules::of(input))).collect();
    let mut ordered = Vec::new();
    while !waiting.is_empty() {
        let is_ready = |(input, modules): &(&Input, Modules)| {
            let mut others = waiting.iter().filter(|(other, _)| other != input);
            !others.any(|(_, other)| other.defined.iter().any(|name| modules.used.contains(name)))
        };
        let next = waiting.iter().position(is_ready).unwrap_or(0);
        ordered.push(waiting.remove(next).0);
    }
    ordered
}

impl Modules {
    fn of(input: &Input) -> Self {
        match input.language {
            Language::Fortran => Self::read(&std::fs::read(&input.path).unwrap_or_default().to_str_lossy()),
            _ => Self::default(),
        }
    }

    fn read(text: &str) -> Self {
        let mut modules = Self::default();
        let text = text.to_ascii_lowercase();
        let code = text.lines().filter_map(|line| line.trim_start().trim_start_matches("!$ ").split('!').next());
        for statement in code.flat_map(|line| line.split(';')) {
            match words(statement).take(4).collect::<Vec<_>>()[..] {
                ["module", name] => modules.defined.push(name.to_owned()),
                ["use", "non_intrinsic", name, ..] | ["use", name, ..] => modules.used.push(name.to_owned()),
                ["submodule", ref ancestors @ .., name] => {
                    modules.used.extend(ancestors.iter().map(|&ancestor| ancestor.to_owned()));
                    modules.defined.push(name.to_owned());
                }
                _ => {}
            }
        }
        modules
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_modules_and_their_uses() {
        let text = "MODULE Grid ! use nothing\n use, non_intrinsic :: kinds; use a, only: b\n!$ use c\n\
                    module procedure p\nend module grid\nsubmodule (grid:part) leaf";
        let modules = Modules::read(text);
        assert_eq!(modules.defined, ["grid", "leaf"]);
        assert_eq!(modules.used, ["kinds", "a", "c", "grid", "part"]);
    }
}
