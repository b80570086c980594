//! Text that has to go before gfortran reads a file as other compilers do.

use std::ops::Range;

use bstr::ByteSlice;

use super::{Role, Sentence};
use crate::source::Span;

const PREPROCESSOR_WORDS: [&str; 11] =
    ["if", "ifdef", "ifndef", "elif", "else", "endif", "define", "undef", "include", "error", "warning"];
/// In fixed form, whatever follows these is a continuation mark.
const LABEL_FIELD: &[u8] = b"     ";
const INTRINSIC: &[u8] = b"use,intrinsic::";

/// The blanks before each preprocessor directive, which gfortran knows only in the first column.
pub fn directive_indentation(text: &[u8], fixed_form: bool) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    text.lines_with_terminator().filter_map(move |line| {
        let start = next;
        next += line.len();
        let (blanks, rest) = line.split_at(line.find_not_byteset(b" \t")?);
        let word = rest.strip_prefix(b"#")?.trim_ascii_start().split(|byte| !byte.is_ascii_alphanumeric()).next()?;
        let is_indented = !(blanks.is_empty() || fixed_form && blanks == LABEL_FIELD);
        let is_directive = PREPROCESSOR_WORDS.iter().any(|known| known.as_bytes() == word);
        (is_indented && is_directive).then(|| start..start + blanks.len())
    })
}

/// The text without those blanks, if it has any.
pub fn with_directives_outdented(text: &[u8], fixed_form: bool) -> Option<Vec<u8>> {
    let (mut outdented, mut copied) = (Vec::new(), 0);
    for blanks in directive_indentation(text, fixed_form) {
        outdented.extend_from_slice(&text[copied..blanks.start]);
        copied = blanks.end;
    }
    (copied > 0).then(|| [&outdented, &text[copied..]].concat())
}

impl Sentence {
    /// The `, intrinsic` in a `use` of the runtime's modules. With it, a compiler that is wrapped or relocated finds its
    /// own module of that name before any that a flag names.
    pub fn intrinsic_runtime_module(&self) -> Option<Span> {
        let (_, squeezed) = self.squeezed();
        let module = squeezed.strip_prefix(INTRINSIC)?.split_str(",").next()?;
        let is_ours = self.role == Role::Code && matches!(module, b"omp_lib" | b"openacc");
        self.find_squeezed(b",intrinsic").filter(|_| is_ours)
    }

    /// Where lower-case text without blanks first stands, however it is written.
    pub fn find_squeezed(&self, wanted: &[u8]) -> Option<Span> {
        let (positions, squeezed) = self.squeezed();
        let found = &positions[squeezed.find(wanted)?..][..wanted.len()];
        Some(self.locate(*found.first()?..found.last()? + 1))
    }

    /// The positions of the bytes that are not blank, and those bytes in lower case.
    fn squeezed(&self) -> (Vec<usize>, Vec<u8>) {
        let letters = self.text.iter().enumerate().filter(|(_, byte)| !byte.is_ascii_whitespace());
        letters.map(|(position, byte)| (position, byte.to_ascii_lowercase())).unzip()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_directives_move_to_the_first_column() {
        let text = b"  #ifdef A\r\n     #if(b)c=1\n\t# endif\n  #iffy\n#define B\n";
        let free = with_directives_outdented(text, false).unwrap();
        assert_eq!(free.as_bstr(), "#ifdef A\r\n#if(b)c=1\n# endif\n  #iffy\n#define B\n");
        assert!(with_directives_outdented(text, true).unwrap().contains_str("\n     #if(b)"));
        assert_eq!(with_directives_outdented(b"#if A\n  x = 1\n#endif", false), None);
    }
}
