//! `check`, which translates and writes nothing.

use itertools::Itertools;
use serde_json::json;

use super::reading::Reading;
use crate::driver::failure::Result;
use crate::driver::files::print;
use crate::driver::migrate::finding::at_quoted_line;
use crate::report::sarif;

/// Each one can follow calls through one more file, where callers come before their callees.
const SURVEYS: usize = 2;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
}

pub fn check(mut reading: Reading, format: Format) -> Result {
    reading.build.strict = true;
    reading.build.gathered = (format != Format::Text).then(Default::default);
    for _ in 0..if reading.is_one_file() { 0 } else { SURVEYS } {
        reading.map(|build, input| build.survey(input))?;
    }
    let outcome = reading.translate_all().map(drop);
    // Files that share a header each find its faults.
    let found = reading
        .build
        .gathered
        .take()
        .unwrap_or_default()
        .into_inner()
        .into_iter()
        .unique()
        .map(at_quoted_line)
        .collect_vec();
    match format {
        Format::Text => {}
        Format::Json => print(&format!("{:#}\n", json!({ "version": 1, "diagnostics": found })))?,
        Format::Sarif => print(&format!("{:#}\n", sarif(&found)))?,
    }
    outcome
}
