//! Diagnostics as a SARIF 2.1.0 log, for editors and code-scanning services.

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use strum::IntoEnumIterator;

use super::{Label, Located, Location, Rule, Severity};

const SCHEMA: &str = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn sarif(diagnostics: &[Located]) -> Value {
    let rule = |rule: Rule| json!({ "id": rule, "shortDescription": { "text": rule.summary() } });
    let driver = json!({
        "name": env!("CARGO_PKG_NAME"),
        "version": env!("CARGO_PKG_VERSION"),
        "rules": Rule::iter().map(rule).collect_vec(),
    });
    let results = diagnostics.iter().map(result).collect_vec();
    json!({
        "$schema": SCHEMA,
        "version": "2.1.0",
        "runs": [{ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints", "results": results }],
    })
}

fn result(Located { id, severity, message, location, labels, help }: &Located) -> Value {
    let level = match severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Remark => "note",
    };
    let text = help.as_ref().map_or_else(|| message.clone(), |help| format!("{message}\nhelp: {help}"));
    let related = |(index, Label { message, location }): (usize, &Label)| json!({ "id": index, "message": plain(message), "physicalLocation": physical(location) });
    json!({
        "ruleId": id,
        "ruleIndex": *id as usize,
        "level": level,
        "message": plain(&text),
        "locations": location.iter().map(|location| json!({ "physicalLocation": physical(location) })).collect_vec(),
        "relatedLocations": labels.iter().enumerate().map(related).collect_vec(),
    })
}

/// A single brace would begin a placeholder.
fn plain(text: &str) -> Value {
    json!({ "text": text.replace('{', "{{").replace('}', "}}") })
}

fn physical(Location { file, line, column, end_line, end_column, source }: &Location) -> Value {
    let scheme = if file.starts_with('/') { "file://" } else { "" };
    let mut physical = json!({
        "artifactLocation": { "uri": format!("{scheme}{}", utf8_percent_encode(file, ESCAPED)) },
        "region": { "startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column },
    });
    // A context must hold all of its region.
    if line == end_line {
        physical["contextRegion"] = json!({ "startLine": line, "snippet": { "text": source } });
    }
    physical
}
