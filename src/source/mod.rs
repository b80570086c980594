//! The user's files as bytes, positions in them, and edits to them.

pub mod c;
mod edit;
mod files;
pub mod fortran;
pub mod limits;
mod options;

pub use edit::{Edit, Piece, apply_edits, apply_edits_with_line_markers, line_marker, pieces};
pub use files::{FileId, SourceFile, Sources, Span, SpanMap, around};
pub use options::{Detail, FortranOptions, Language, Models, Options, Workspace};
