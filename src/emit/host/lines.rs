//! Generated host code as nested lines, before a language lays them out.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Statement,
    Comment,
    /// For the host compiler's OpenMP, without its sentinel.
    Directive,
    Preprocessor,
}

#[derive(Clone, Debug)]
pub struct Line {
    pub kind: Kind,
    pub depth: usize,
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Lines {
    pub lines: Vec<Line>,
    depth: usize,
}

impl Lines {
    /// No lines yet, as deeply nested as these end.
    pub fn continued(&self) -> Self {
        Self { lines: Vec::new(), depth: self.depth }
    }

    pub fn add(&mut self, kind: Kind, text: impl Into<String>) {
        self.lines.push(Line { kind, depth: self.depth, text: text.into() });
    }

    pub fn statement(&mut self, text: impl Into<String>) {
        self.add(Kind::Statement, text);
    }

    pub fn open(&mut self, text: impl Into<String>) {
        self.statement(text);
        self.depth += 1;
    }

    pub fn close(&mut self, text: impl Into<String>) {
        self.depth = self.depth.saturating_sub(1);
        self.statement(text);
    }

    /// Ends one branch and begins the next.
    pub fn turn(&mut self, text: impl Into<String>) {
        self.close(text);
        self.depth += 1;
    }

    pub fn append(&mut self, other: Self) {
        self.lines.extend(other.lines);
        self.depth = other.depth;
    }
}

/// The offset after the last comma or blank outside strings in the first `room` bytes, favouring commas in few
/// parentheses. `quote` is the string that is open where `text` starts.
pub fn break_point(text: &str, room: usize, mut quote: Option<char>) -> Option<usize> {
    let (mut depth, mut best) = (0_i32, None);
    let mut previous = ' ';
    for (at, character) in text.char_indices().take_while(|&(at, _)| at < room) {
        match (quote, character) {
            (Some(open), _) if open == character && previous != '\\' => quote = None,
            (None, '"' | '\'') => quote = Some(character),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            (None, ' ') => best = best.max(Some((at > room / 3, previous == ',', -depth, at + 1))),
            _ => {}
        }
        previous = character;
    }
    best.map(|(.., at)| at)
}
