//! Both Fortran source forms as one list of whole statements, each mapped back to the user's bytes.

mod forms;
mod habits;
mod join;
mod lines;

use std::ops::Range;
use std::path::Path;

use bstr::ByteSlice;

use super::{FileId, Options, Sources, Span, Workspace};
use crate::report::{Diagnostic, Rule};
pub use habits::{directive_indentation, with_directives_outdented};

const INCLUDE_DEPTH: usize = 40;
const INCLUDE_COUNT: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum Role {
    Code,
    OpenAcc,
    OpenMp,
    /// A blank line is an empty comment.
    Comment,
    /// A comment that shares its line with the statement before it.
    TrailingComment,
    /// An `include` line, which the sentences of its file follow.
    Included,
}

/// A statement with its label, a directive without its sentinel, or a comment without its mark.
#[derive(Clone, Debug)]
pub struct Sentence {
    pub role: Role,
    pub text: Vec<u8>,
    /// A directive's span begins at its sentinel.
    pub span: Span,
    /// For each byte of `text`, the user's bytes that gave it: a whole macro call, where it came from one.
    places: Vec<Range<usize>>,
}

impl Sentence {
    /// Text that has no finer position than `span`.
    pub fn at(role: Role, text: impl Into<Vec<u8>>, span: Span) -> Self {
        Self { role, text: text.into(), span, places: Vec::new() }
    }

    /// Where a range of `text` stands.
    pub fn locate(&self, range: Range<usize>) -> Span {
        match (self.places.get(range.start), self.places.get(range.end.saturating_sub(1))) {
            (Some(first), Some(last)) if first.start <= last.end => Span::new(self.span.file, first.start..last.end),
            _ => self.span,
        }
    }

    /// The text as UTF-8, or else as Latin-1.
    pub fn decoded(&self) -> String {
        self.text.to_str().map_or_else(|_| self.text.iter().map(|&byte| char::from(byte)).collect(), str::to_owned)
    }

    /// The file that an `include` line names.
    pub fn included(&self) -> Option<&Path> {
        let (keyword, rest) = self.text.split_at(self.text.find_byteset(b"'\"")?);
        let letters = keyword.iter().filter(|byte| !byte.is_ascii_whitespace()).map(u8::to_ascii_lowercase);
        let name = rest[1..].strip_suffix(&rest[..1])?;
        (self.role == Role::Code && letters.eq(*b"include")).then(|| name.to_path().ok())?
    }
}

/// Reads `main` and the files that it includes. An `include` line whose file is not found stays in the list, since the
/// host compiler has folders of its own.
pub fn read(
    main: FileId,
    options: &Options,
    workspace: &dyn Workspace,
    sources: &mut Sources,
) -> Result<Vec<Sentence>, Diagnostic> {
    let lines = if options.fortran.preprocess {
        let output = workspace.preprocess(&sources[main].path.clone(), options)?;
        lines::preprocessed(&output, main, workspace, sources)
    } else {
        lines::plain(main, sources)
    };
    let mut reader = Reader { main, options, workspace, sources, sentences: Vec::new(), includes: 0 };
    reader.take(&lines, 0)?;
    Ok(reader.sentences)
}

struct Reader<'a> {
    main: FileId,
    options: &'a Options,
    workspace: &'a dyn Workspace,
    sources: &'a mut Sources,
    sentences: Vec<Sentence>,
    includes: usize,
}

impl Reader<'_> {
    fn take(&mut self, lines: &[lines::Line], depth: usize) -> Result<(), Diagnostic> {
        for sentence in join::sentences(lines, self.options) {
            let Some(file) = sentence.included().and_then(|name| self.find(name, sentence.span.file)) else {
                self.sentences.push(sentence);
                continue;
            };
            self.includes += 1;
            if depth >= INCLUDE_DEPTH || self.includes > INCLUDE_COUNT {
                let message = format!("`include` goes over {INCLUDE_DEPTH} levels or {INCLUDE_COUNT} files");
                return Err(Diagnostic::error(Rule::Input, sentence.span, message)
                    .with_help("look for a file that includes itself"));
            }
            self.sentences.push(Sentence { role: Role::Included, ..sentence });
            self.take(&lines::plain(file, self.sources), depth + 1)?;
        }
        Ok(())
    }

    fn find(&mut self, name: &Path, from: FileId) -> Option<FileId> {
        let own = [self.main, from].map(|file| self.sources[file].path.with_file_name("").join(name));
        let searched = self.options.fortran.search_path.iter().map(|folder| folder.join(name));
        own.into_iter().chain(searched).find_map(|path| lines::open(&path, self.workspace, self.sources))
    }
}
