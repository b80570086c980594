//! Numbers, characters and strings.

use super::types::{fundamental, pointer_to};
use super::{Code, Lowering};
use crate::front::c::syntax::Node;
use crate::ir::{Effect, Expr, ExprKind, Type};
use crate::report::{Diagnostic, Rule};
use crate::source::c::TokenKind;

pub(super) fn imaginary(magnitude: &str, bits: u8) -> Expr {
    let name = if bits == 32 { "pl::Complex<float>" } else { "pl::Complex<double>" };
    Expr::library(name, Effect::Pure, vec![Expr::integer(0), Expr::literal(magnitude)], Type::Complex { bits })
}

fn integer(text: &str) -> Option<Expr> {
    let lower = text.to_ascii_lowercase().replace('\'', "");
    let digits = lower.trim_end_matches(['u', 'l', 'z']);
    let suffix = &lower[digits.len()..];
    let (radix, digits) = match digits.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (if digits.starts_with('0') { 8 } else { 10 }, digits),
    };
    let value = u64::from_str_radix(digits, radix).ok()?;
    let may_be_unsigned = suffix.contains('u') || radix != 10;
    let is_long =
        suffix.contains(['l', 'z']) || value > if may_be_unsigned { u32::MAX.into() } else { i32::MAX as u64 };
    let is_unsigned = suffix.contains('u') || value > if is_long { i64::MAX as u64 } else { i32::MAX as u64 };
    let size: &[&str] = if suffix.contains("ll") {
        &["long", "long"]
    } else if is_long {
        &["long"]
    } else {
        &["int"]
    };
    let ty = fundamental(&[if is_unsigned { &["unsigned"][..] } else { &[] }, size].concat())?;
    let kind = match i64::try_from(value) {
        Ok(value) => ExprKind::Integer { value, spelling: (value.to_string() != text).then(|| text.to_owned()) },
        Err(_) => ExprKind::Literal(text.to_owned()),
    };
    Some(Expr::new(kind, ty))
}

/// The bytes between a plain literal's quotes.
pub(super) fn unescaped(literal: &str) -> Option<Vec<u8>> {
    let inside = literal.strip_prefix(['"', '\''])?.strip_suffix(['"', '\''])?;
    let mut bytes = inside.bytes().peekable();
    let mut decoded = Vec::new();
    while let Some(byte) = bytes.next() {
        let (radix, most) = match bytes.peek().filter(|_| byte == b'\\') {
            None => {
                decoded.push(byte);
                continue;
            }
            Some(b'0'..=b'7') => (8, 3),
            Some(b'u' | b'U') => return None,
            Some(b'x') => bytes.next().map(|_| (16, 2))?,
            Some(_) => {
                let letter = bytes.next()?;
                decoded.push(b"abtnvfr".iter().position(|&known| known == letter).map_or(letter, |at| 7 + at as u8));
                continue;
            }
        };
        let digits =
            std::iter::from_fn(|| char::from(bytes.next_if(|&next| char::from(next).is_digit(radix))?).to_digit(radix));
        decoded.push(digits.take(most).fold(0, |value, digit| value * radix + digit) as u8);
    }
    Some(decoded)
}

impl<'t> Lowering<'t> {
    pub(super) fn literal(&mut self, node: Node<'t>) -> Expr {
        let text = node.text();
        let character = Type::named("char", Type::Integer { bits: 8, signed: true });
        match node.tokens().first().map(|token| token.kind) {
            Some(TokenKind::Number) => integer(&text).unwrap_or_else(|| self.floating(&text, node)),
            Some(TokenKind::Character) => {
                let kind = match unescaped(&text).as_deref() {
                    Some(&[value @ ..0x80]) => ExprKind::Integer { value: value.into(), spelling: Some(text) },
                    _ => ExprKind::Literal(text),
                };
                Expr::new(kind, character)
            }
            Some(TokenKind::String) => Expr::new(ExprKind::Literal(text), pointer_to(Type::Const(Box::new(character)))),
            // A repair showed the parser a number in place of a name.
            _ => self.name(node),
        }
    }

    fn floating(&mut self, text: &str, node: Node<'t>) -> Expr {
        if text.contains('_') {
            return Expr::literal(text);
        }
        let number = text.trim_end_matches(|letter: char| "fFlLiIjJ".contains(letter));
        let suffix = text[number.len()..].to_ascii_lowercase();
        let bits = if suffix.contains('f') { 32 } else { 64 };
        if suffix.contains(['i', 'j']) && (self.is_c() || self.is_gnu_complex(node)) {
            self.changes += 1;
            return imaginary(&format!("{number}{}", if bits == 32 && number.contains('.') { "f" } else { "" }), bits);
        }
        let is_narrowed =
            node.ancestors().take(2).any(|outer| outer.kind() == crate::front::c::syntax::Kind::CastExpression);
        if suffix == "l" {
            self.changes += 1;
            if self.context.code != Code::Host && !is_narrowed {
                let message = format!("`{text}` is a `double` in device code, since a GPU has no `long double`");
                self.diagnostics.push(Diagnostic::warning(Rule::Unsupported, node.span(), message));
            }
            return Expr::new(ExprKind::Literal(number.to_owned()), Type::DOUBLE);
        }
        let ty = if suffix.contains('i') { Type::Unknown } else { Type::Float { bits } };
        Expr::new(ExprKind::Literal(text.to_owned()), ty)
    }

    /// In C++ `2i` may be the standard library's, which has no `F`.
    fn is_gnu_complex(&self, number: Node<'t>) -> bool {
        number.word().ends_with("iF") || number.word().ends_with(['j', 'J'])
    }
}
