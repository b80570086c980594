//! The files that one translation reads, and byte ranges in them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::OsString;
use std::ops::{Index, Range};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(usize);

/// A range of the user's own bytes, never of preprocessed text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: usize,
    pub end: usize,
}

/// Keyed by spans that do not overlap.
pub type SpanMap<T> = BTreeMap<Span, T>;

/// The entry that holds `place`.
pub fn around<T>(spans: &SpanMap<T>, place: Span) -> Option<(&Span, &T)> {
    spans.range(..=Span { end: usize::MAX, ..place }).next_back().filter(|(span, _)| span.contains(place))
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start, end: range.end }
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// The empty span just before this one.
    pub fn before(self) -> Self {
        Self { end: self.start, ..self }
    }

    /// The empty span just after this one.
    pub fn after(self) -> Self {
        Self { start: self.end, ..self }
    }

    pub fn contains(self, other: Self) -> bool {
        self.file == other.file && self.start <= other.start && other.end <= self.end
    }
}

#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    line_starts: Vec<usize>,
    /// The lines that are markers, such as `# 7 "name"`, which generated or preprocessed input has.
    markers: Vec<usize>,
}

impl SourceFile {
    fn new(path: PathBuf, bytes: Vec<u8>) -> Self {
        let line_starts = std::iter::once(0).chain(bytes.find_iter("\n").map(|at| at + 1)).collect();
        let markers =
            (1..).zip(bytes.lines()).filter(|(_, text)| read_line_marker(text).is_some()).map(|(line, _)| line);
        Self { markers: markers.collect(), path, bytes, line_starts }
    }

    /// The file and line that a line came from, as its own markers tell.
    pub fn origin_of(&self, line: usize) -> (Cow<'_, Path>, usize) {
        let marker = self.markers[..self.markers.partition_point(|&marker| marker < line)].last();
        let marked = marker.and_then(|&marker| {
            let (first, name) = read_line_marker(&self.bytes[self.line_range(marker)])?;
            let path = PathBuf::from(OsString::from_vec(super::c::unescaped_name(name)));
            Some((Cow::Owned(path), first.saturating_add(line - marker - 1)))
        });
        marked.unwrap_or((Cow::Borrowed(&self.path), line))
    }

    /// The line, counted from 1, that holds `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The bytes of a line counted from 1, with its line end; empty past the end of the file.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start_of = |index: usize| self.line_starts.get(index).copied().unwrap_or(self.bytes.len());
        start_of(line.saturating_sub(1))..start_of(line)
    }

    /// The blanks that begin the line that holds `offset`.
    pub fn indentation_at(&self, offset: usize) -> Cow<'_, str> {
        let line = &self.bytes[self.line_range(self.line_of(offset))];
        line[..line.find_not_byteset(b" \t").unwrap_or(line.len())].to_str_lossy()
    }

    /// The file's name without its folders, as comments and run-time messages give it.
    pub fn name(&self) -> Cow<'_, str> {
        self.path.file_name().unwrap_or_default().to_string_lossy()
    }
}

/// Reads `#line 7 "name"` or `# 7 "name"`, and gives the name as it is quoted.
fn read_line_marker(line: &[u8]) -> Option<(usize, &[u8])> {
    let (number, rest) = line.strip_prefix(b"#")?.split_once_str("\"")?;
    Some((number.to_str().ok()?.trim().trim_start_matches("line").trim().parse().ok()?, rest.rsplit_once_str("\"")?.0))
}

#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
}

impl Sources {
    pub fn add(&mut self, path: PathBuf, bytes: Vec<u8>) -> FileId {
        self.files.push(SourceFile::new(path, bytes));
        FileId(self.files.len() - 1)
    }

    /// Gives a file other bytes. Spans that were made before mean nothing afterwards.
    pub fn replace(&mut self, id: FileId, bytes: Vec<u8>) {
        self.files[id.0] = SourceFile::new(self[id].path.clone(), bytes);
    }

    pub fn find(&self, path: &Path) -> Option<FileId> {
        self.files.iter().position(|file| file.path == path).map(FileId)
    }

    pub fn iter(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        self.files.iter().enumerate().map(|(index, file)| (FileId(index), file))
    }

    pub fn text(&self, span: Span) -> Cow<'_, str> {
        self[span.file].bytes[span.range()].to_str_lossy()
    }

    pub fn line(&self, span: Span) -> usize {
        self[span.file].line_of(span.start)
    }

    /// The file's name without its folders, and the line, as the user knows them where the input was preprocessed.
    pub fn origin(&self, span: Span) -> (String, usize) {
        let (path, line) = self[span.file].origin_of(self.line(span));
        (path.file_name().unwrap_or_default().to_string_lossy().into_owned(), line)
    }

    /// `heat.f90:31`
    pub fn location(&self, span: Span) -> String {
        let (name, line) = self.origin(span);
        format!("{name}:{line}")
    }
}

impl Index<FileId> for Sources {
    type Output = SourceFile;

    fn index(&self, id: FileId) -> &SourceFile {
        &self.files[id.0]
    }
}
