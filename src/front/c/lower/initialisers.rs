//! Initial values in braces. C++ has no designators and allows no narrowing, so C's are put in order and converted.

use std::collections::BTreeMap;

use super::expr::enclosed;
use super::{Lowering, typing};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Effect, Expr, ExprKind, Type};

/// Beyond this, writing out the elements before a designator would make the code unreadable.
const FARTHEST_DESIGNATOR: usize = 4096;

/// The values given so far to an object.
enum Given {
    Whole(Expr),
    Parts(BTreeMap<usize, Given>),
}

impl Given {
    fn set(&mut self, path: &[usize], value: Expr) {
        let Some((&first, rest)) = path.split_first() else { return *self = Self::Whole(value) };
        if matches!(self, Self::Whole(_)) {
            *self = Self::Parts(BTreeMap::new());
        }
        if let Self::Parts(parts) = self {
            parts.entry(first).or_insert(Self::Parts(BTreeMap::new())).set(rest, value);
        }
    }

    fn into_expr(self) -> Expr {
        let mut parts = match self {
            Self::Whole(value) => return value,
            Self::Parts(parts) => parts,
        };
        let count = parts.last_key_value().map_or(0, |(last, _)| last + 1);
        let values = (0..count).map(|at| parts.remove(&at).unwrap_or(Self::Parts(BTreeMap::new())).into_expr());
        enclosed("{", values.collect(), "}", Effect::Pure, Type::Unknown)
    }
}

/// The value in `(value)` or `{value}`.
pub(super) fn only_argument(initialiser: Node) -> Node {
    let is_list = matches!(initialiser.kind(), Kind::ArgumentList | Kind::InitializerList);
    itertools::Itertools::exactly_one(initialiser.children()).ok().filter(|_| is_list).unwrap_or(initialiser)
}

fn is_string(value: Node) -> bool {
    matches!(value.kind(), Kind::StringLiteral | Kind::ConcatenatedString)
}

impl<'t> Lowering<'t> {
    pub(super) fn initialiser(&mut self, node: Node<'t>, ty: &Type) -> Expr {
        if node.kind() != Kind::InitializerList {
            let value = self.expr(node);
            return if ty.is_array() { value } else { self.converted(value, ty) };
        }
        let changes = self.changes;
        let mut list = match self.is_c().then(|| self.given_values(node, ty)).flatten() {
            Some(given) => given.into_expr(),
            None => {
                let values = node.children().map(|value| self.expr(value)).collect();
                enclosed("{", values, "}", Effect::Pure, Type::Unknown)
            }
        };
        (list.ty, list.span) = (typing::value_type(ty), node.span());
        list.verbatim = changes == self.changes && self.keeps_text(node);
        list
    }

    /// The type of an aggregate's part; `None` past its end.
    fn part_type(&self, ty: &Type, at: usize) -> Option<Type> {
        match ty.plain() {
            Type::Array { element, length } => {
                let length = length.as_ref().and_then(|length| length.as_integer());
                length.is_none_or(|length| (at as i64) < length).then(|| (**element).clone())
            }
            Type::Record(id) => self.unit.records[*id].fields.get(at).map(|(_, ty)| ty.clone()),
            _ => None,
        }
    }

    fn type_at(&self, ty: &Type, path: &[usize]) -> Option<Type> {
        path.iter().try_fold(ty.clone(), |outer, &at| self.part_type(&outer, at))
    }

    /// `None` for a type whose parts are not described, such as a union.
    fn given_values(&mut self, list: Node<'t>, ty: &Type) -> Option<Given> {
        let mut given = Given::Parts(BTreeMap::new());
        let mut path = vec![0];
        for mut value in list.children() {
            if value.kind() == Kind::InitializerPair {
                self.changes += 1;
                path = self.designated(value, ty)?;
                value = value.field(Field::Value)?;
            }
            let mut part = self.type_at(ty, &path)?;
            let mut lowered = self.initialiser(value, &part);
            // Without braces, a value goes to the first scalar of the part.
            while value.kind() != Kind::InitializerList
                && !typing::same(&lowered.ty, &part)
                && !(is_string(value) && part.element().is_some_and(typing::is_integer))
                && let Some(first) = self.part_type(&part, 0)
            {
                path.push(0);
                (lowered, part) = (self.converted(lowered, &first), first);
            }
            given.set(&path, self.without_narrowing(lowered, &part));
            self.advance(&mut path, ty);
        }
        Some(given)
    }

    fn advance(&self, path: &mut Vec<usize>, ty: &Type) {
        while let Some(last) = path.last_mut() {
            *last += 1;
            if path.len() == 1 || self.type_at(ty, path).is_some() {
                return;
            }
            path.pop();
        }
    }

    fn designated(&mut self, pair: Node<'t>, ty: &Type) -> Option<Vec<usize>> {
        let mut path = Vec::new();
        for designator in pair.fields(Field::Designator) {
            let inner = designator.children().next()?;
            let at = match (designator.kind(), self.type_at(ty, &path)?.plain()) {
                (Kind::FieldDesignator, Type::Record(id)) => {
                    let name = self.member_name(inner.word());
                    self.unit.records[*id].fields.iter().position(|(field, _)| *field == name)
                }
                (Kind::FieldDesignator, _) => return None,
                (Kind::SubscriptDesignator, _) => {
                    let subscript = self.evaluate(inner);
                    self.constant_value(&subscript).and_then(|at| usize::try_from(at).ok())
                }
                _ => None,
            };
            let Some(at) = at.filter(|&at| at <= FARTHEST_DESIGNATOR) else {
                self.refuse(
                    designator,
                    format!("the designator `{}`", designator.text()),
                    "assign the element instead",
                );
                return None;
            };
            path.push(at);
        }
        Some(path)
    }

    fn without_narrowing(&mut self, value: Expr, ty: &Type) -> Expr {
        let fits = match (&value.kind, value.ty.plain(), ty.plain()) {
            (ExprKind::Opaque { .. }, ..) if !value.ty.is_arithmetic() => true,
            (ExprKind::Literal(_), Type::Float { .. }, Type::Float { .. }) => true,
            (_, Type::Float { bits: from }, Type::Float { bits: to }) => from <= to,
            _ => value
                .as_integer()
                .is_some_and(|value| (0..=if *ty.plain() == Type::Bool { 1 } else { 127 }).contains(&value)),
        };
        if fits || !ty.is_arithmetic() { value } else { self.cast_unless_same(value, ty) }
    }

    /// The length that an initial value gives an array.
    pub(super) fn initialised_length(&mut self, initialiser: Node<'t>, element: &Type) -> Option<i64> {
        if is_string(initialiser) {
            let pieces = initialiser.tokens().iter().map(|piece| super::literals::unescaped(&piece.text));
            return Some(pieces.map(|bytes| Some(bytes?.len() as i64)).sum::<Option<i64>>()? + 1);
        }
        let ty = Type::Array { element: Box::new(element.clone()), length: None };
        match self.quietly(|lowering| lowering.given_values(initialiser, &ty)).0? {
            Given::Parts(parts) => parts.last_key_value().map(|(&last, _)| last as i64 + 1),
            Given::Whole(_) => None,
        }
    }

    /// `(T){…}`, or C++'s `T{…}`.
    pub(super) fn compound_literal(&mut self, node: Node<'t>) -> Option<Expr> {
        let (name, list) = (node.field(Field::Type)?, node.field(Field::Value)?);
        let is_described = name.kind() == Kind::TypeDescriptor;
        let ty = if is_described { self.cast_type(name) } else { self.named_type(name) };
        if ty.is_array() {
            self.refuse(node, "a compound literal of array type", "declare an array for it");
        }
        if ty.is_arithmetic() && only_argument(list) != list {
            return Some(self.expr(only_argument(list)).cast(ty));
        }
        let head = if is_described { format!("({})", self.spell(name)) } else { name.text() };
        let list = self.initialiser(list, &ty);
        Some(enclosed(head, vec![list], "", Effect::Pure, ty))
    }
}
