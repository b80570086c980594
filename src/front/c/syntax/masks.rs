//! What the parser sees in place of valid code that its grammars cannot read.

use std::ops::Range;

use crate::source::Language;
use crate::source::c::{Token, TokenKind, closing};
use crate::spelling::listed;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mask {
    Shown,
    As(&'static str),
    Hidden,
    /// Part of whatever the token before it stands for.
    Continued,
}

const HIDDEN: &str = "__restrict __restrict__ __extension__ __global__ __device__ __host__ __shared__ __constant__ \
    __managed__ __forceinline__ __noinline__ __grid_constant__ __inline __inline__ _Noreturn __thread _Thread_local";
const HIDDEN_CALLS: &str = "__attribute__ __attribute __declspec alignas _Alignas __launch_bounds__ __align__";
/// These take types as arguments.
const CALLS_AS_NAMES: &str = "typeof __typeof __typeof__ va_arg __builtin_va_arg offsetof __builtin_offsetof \
    __builtin_types_compatible_p __builtin_choose_expr _Static_assert";
/// Ordinary names that a grammar takes for keywords.
const NAMES: &str = "TRUE FALSE NULL noreturn defined";
const NAMES_IN_C: &str = "true false nullptr bool constexpr thread_local alignof";

/// An opening parenthesis with a first operand of its own, which the tree then leaves out. The grammar of C++ cannot read
/// a comma expression in parentheses that starts with an assignment.
pub const PADDED: Mask = Mask::As("(1,");

pub struct Masks(Vec<Mask>);

impl Masks {
    /// Every pragma starts hidden.
    pub fn new(tokens: &[Token], language: Language) -> Self {
        let mut masks = Self(vec![Mask::Shown; tokens.len()]);
        let mut at = 0;
        while at < tokens.len() {
            let found = common(tokens, at).or_else(|| match language {
                Language::C => in_c(&tokens[at]),
                _ => in_cxx(tokens, at),
            });
            let (mask, length) = found.unwrap_or((Mask::Shown, 1));
            masks.set(at..at + length, mask);
            at += length;
        }
        masks
    }

    pub fn get(&self, index: usize) -> Mask {
        self.0.get(index).copied().unwrap_or(Mask::Shown)
    }

    pub fn set(&mut self, tokens: Range<usize>, mask: Mask) {
        let start = tokens.start;
        for index in tokens {
            self.0[index] = if index == start || mask == Mask::Hidden { mask } else { Mask::Continued };
        }
    }
}

/// A mask, and how many tokens it covers.
type Masking = Option<(Mask, usize)>;

fn word(tokens: &[Token], at: usize) -> &str {
    tokens.get(at).map_or("", |token| &token.text)
}

fn common(tokens: &[Token], at: usize) -> Masking {
    let through_group = |open: usize| Some(closing(tokens, open)? + 1 - at);
    let single = |spelling| Some((Mask::As(spelling), 1));
    let next = word(tokens, at + 1);
    match (tokens[at].kind, word(tokens, at)) {
        (TokenKind::Pragma | TokenKind::Control, _) => Some((Mask::Hidden, 1)),
        // With a zero, `f() = 0;` would be a pure virtual function anywhere.
        (TokenKind::Number, _) => single("1"),
        (TokenKind::String, _) => single("\"\""),
        (TokenKind::Character, _) => single("'c'"),
        (TokenKind::Punctuator, "[") if next == "[" => Some((Mask::Hidden, through_group(at)?)),
        (TokenKind::Punctuator, _) => None,
        (_, "_Complex" | "__complex__" | "__const" | "__volatile__") => single("volatile"),
        (_, "__real__" | "__imag__") => single("~"),
        (_, name) if listed(HIDDEN, name) => Some((Mask::Hidden, 1)),
        (_, name) if listed(NAMES, name) => single("x"),
        (_, name) if next == "(" && listed(HIDDEN_CALLS, name) => Some((Mask::Hidden, through_group(at + 1)?)),
        (_, name) if next == "(" && listed(CALLS_AS_NAMES, name) => Some((Mask::As("x"), through_group(at + 1)?)),
        _ => None,
    }
}

fn in_c(token: &Token) -> Masking {
    match token.text.as_str() {
        "restrict" => Some((Mask::Hidden, 1)),
        name => (token.is_name() && listed(NAMES_IN_C, name)).then_some((Mask::As("x"), 1)),
    }
}

fn in_cxx(tokens: &[Token], at: usize) -> Masking {
    let text = |offset: isize| word(tokens, at.wrapping_add_signed(offset));
    let hidden_through = |last: &dyn Fn(usize) -> bool| Some((Mask::Hidden, (at..tokens.len()).position(last)? + 1));
    match (text(-1), text(0), text(1)) {
        (_, "->*", _) => Some((Mask::As(".*"), 1)),
        ("operator", ..) => None,
        (_, "<<", "<") => hidden_through(&|end| tokens[end.saturating_sub(2)..=end].iter().all(|token| token.is(">"))),
        ("." | "->" | "::", "template", _) => (text(2) != "<").then_some((Mask::Hidden, 1)),
        (_, "extern", "template") => hidden_through(&|end| tokens[end].is(";")),
        (_, "template", next) if next != "<" => hidden_through(&|end| tokens[end].is(";")),
        (_, _, "::") if text(2) == "*" && tokens[at].is_name() => Some((Mask::Hidden, 2)),
        (_, "*", "*" | "[") if is_in_new_type(tokens, at) => Some((Mask::Hidden, 1)),
        ("=", "{", _) => {
            let close = closing(tokens, at)?;
            is_default_argument(tokens, close).then_some((Mask::As("1"), close + 1 - at))
        }
        _ => None,
    }
}

fn is_in_new_type(tokens: &[Token], at: usize) -> bool {
    let in_type = |token: &&Token| token.is_name() || listed(":: < > *", &token.text);
    tokens[..at].iter().rev().take_while(in_type).any(|token| token.is("new"))
}

/// Whether only more parameters follow the brace at `close`.
fn is_default_argument(tokens: &[Token], close: usize) -> bool {
    let mut at = close + 1;
    while let Some(token) = tokens.get(at).filter(|token| !listed(") ; }", &token.text)) {
        at = if listed("( [ {", &token.text) { closing(tokens, at).unwrap_or(at) } else { at } + 1;
    }
    word(tokens, at) == ")" && listed(") ,", word(tokens, close + 1))
}
