//! C's `inline` with neither `static` nor `extern`, which defines nothing for the linker.
//!
//! Programs written for NVHPC rely on each call being inlined, and GCC may leave a call in a region's host path. The
//! compiler is free to use the inline definition for every call, so the function becomes `static`.

use super::Lowering;
use crate::front::c::symbols::{SymbolId, SymbolKind};

impl<'t> Lowering<'t> {
    pub(super) fn make_inline_definitions_static(&mut self) {
        // Under GNU's older rules, such a function is an ordinary external one.
        if self.unit.sites.is_empty() || self.program.view.macros.find("__GNUC_STDC_INLINE__", usize::MAX).is_none() {
            return;
        }
        let symbols = self.symbols;
        let is_definition =
            |id: &SymbolId<'t>| symbols[*id].kind == SymbolKind::Function && symbols[*id].body().is_some();
        for function in symbols.iter().map(|(id, _)| id).filter(is_definition) {
            let keyword = |id: SymbolId<'t>| {
                let declaration = symbols[id].declaration;
                let specifiers = &self.program.tree.tokens[declaration.position()..symbols[id].position];
                let is_linked =
                    specifiers.iter().any(|token| token.is("static") || token.is("extern") || token.is("gnu_inline"));
                let keyword = specifiers.iter().find(|token| token.is("inline") && !token.expanded)?;
                (!is_linked && keyword.span.file == self.unit.main).then(|| keyword.span.before())
            };
            let places: Option<Vec<_>> = self.symbols.declarations_of(function).map(keyword).collect();
            self.unit
                .adaptations
                .respellings
                .extend(places.into_iter().flatten().map(|place| (place, "static ".to_owned())));
        }
    }
}
