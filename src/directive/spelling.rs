//! The user's own spelling of a directive's operands, macros unexpanded, for generated host code to repeat.

use std::collections::HashMap;

use super::{Line, text};
use crate::source::Language;

/// Deeper brackets keep their expanded spelling.
const DEEPEST: usize = 8;

/// From each expanded operand to the text that it came from.
#[derive(Default)]
pub struct Spellings(HashMap<String, String>);

impl Spellings {
    pub fn of(line: &Line, language: Language) -> Self {
        let mut spellings = Self::default();
        let arguments = |text| -> Vec<_> {
            let items = text::items(text).unwrap_or_default();
            items.into_iter().filter_map(|(word, argument)| Some((word, argument?))).collect()
        };
        let written = arguments(line.quote.text.trim_start_matches(|character: char| !character.is_whitespace()));
        let expanded = arguments(&line.text);
        if expanded.iter().map(|(word, _)| word).eq(written.iter().map(|(word, _)| word)) {
            for ((_, expanded), (_, written)) in expanded.into_iter().zip(written) {
                spellings.align(expanded, written, language, 0);
            }
        }
        spellings
    }

    fn align(&mut self, expanded: &str, written: &str, language: Language, depth: usize) {
        if expanded == written || depth == DEEPEST {
            return;
        }
        // A macro such as `N + 1` would bind differently as the operand of a product.
        let is_closed = |text: &str| text.chars().all(text::is_name_character);
        let is_bracketed = text::last_group(&format!("_{expanded}"), '(', ')').is_some_and(|(head, _)| head == "_");
        if is_closed(expanded) || is_bracketed || !is_closed(written) {
            self.0.insert(expanded.to_owned(), written.to_owned());
        }
        let parts = |text| {
            let (open, close) = if language == Language::Fortran { ('(', ')') } else { ('[', ']') };
            match (text::commas(text), text::colons(text, language), text::last_group(text, open, close)) {
                (items, ..) if items.len() > 1 => (",", items),
                (_, items, _) if items.len() > 1 => (":", items),
                (.., Some((head, inner))) => (head.split(open).next().unwrap_or(head), vec![head, inner]),
                _ => ("", Vec::new()),
            }
        };
        let ((expanded_shape, expanded), (written_shape, written)) = (parts(expanded), parts(written));
        if expanded_shape == written_shape && expanded.len() == written.len() {
            for (expanded, written) in expanded.into_iter().zip(written) {
                self.align(expanded.trim(), written.trim(), language, depth + 1);
            }
        }
    }

    pub fn written(&self, expanded: &str) -> Option<String> {
        self.0.get(expanded).cloned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::directive::Model;
    use crate::ir::Quote;

    #[test]
    fn only_a_macro_that_stands_alone_safely_is_kept() {
        let quote = Quote { text: "#pragma acc data copy(a[0:N], b[M:SUM])".to_owned(), ..Quote::default() };
        let line = Line { model: Model::OpenAcc, text: "data copy(a[0:100], b[(2 * 3):1 + 2])".to_owned(), quote };
        let spellings = Spellings::of(&line, Language::C);
        assert_eq!(
            ["100", "(2 * 3)", "1 + 2"].map(|text| spellings.written(text)),
            [Some("N".into()), Some("M".into()), None]
        );
    }
}
