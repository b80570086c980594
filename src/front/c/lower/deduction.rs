//! The types of `auto` variables.

use super::Lowering;
use super::types::{decayed, pointer_to};
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::Type;
use crate::spelling::listed;

impl<'t> Lowering<'t> {
    /// The type of an `auto` variable, as far as its initial value tells.
    pub(super) fn deduced_type(&mut self, id: SymbolId<'t>) -> Type {
        let symbol = &self.symbols[id];
        let is_binding = symbol
            .declarator
            .and_then(Node::parent)
            .is_some_and(|outer| outer.kind() == Kind::StructuredBindingDeclarator);
        let value =
            match symbol.declaration.field(Field::Right).filter(|_| symbol.declaration.kind() == Kind::ForRangeLoop) {
                _ if is_binding => None,
                Some(range) => self.evaluate(range).ty.element().cloned(),
                None => symbol.initialiser().map(|value| self.evaluate(super::initialisers::only_argument(value)).ty),
            };
        let has =
            |kind| symbol.declarator.is_some_and(|outer| outer.declarator_chain().any(|part| part.kind() == kind));
        let mut meaning = super::typing::value_type(&value.unwrap_or_default());
        if !has(Kind::ReferenceDeclarator) {
            meaning = decayed(meaning);
        }
        if self.is_c() {
            return meaning;
        }
        if has(Kind::PointerDeclarator) && !meaning.is_pointer() {
            meaning = pointer_to(Type::Unknown);
        }
        let is_const = symbol.declaration.specifies("const") || symbol.declaration.specifies("constexpr");
        let ty = self.stated_type(id).unwrap_or_else(|| self.unspellable_type("auto".to_owned(), meaning));
        let ty = if is_const && !has(Kind::PointerDeclarator) { Type::Const(Box::new(ty)) } else { ty };
        if has(Kind::ReferenceDeclarator) { Type::Reference(Box::new(ty)) } else { ty }
    }

    /// The pointer or number that a variable's initial value says it is, where a kernel can spell that. The IR's type of
    /// any other expression is only as exact as the planner needs.
    fn stated_type(&mut self, id: SymbolId<'t>) -> Option<Type> {
        let symbol = &self.symbols[id];
        let specifier = symbol.declaration.field(Field::Type).filter(|ty| ty.tokens().len() == 1)?;
        let value = symbol.initialiser()?;
        let between = &self.program.tree.tokens[specifier.range().end..symbol.position];
        let is_pointer = between.iter().any(|token| token.is("*"));
        let is_qualified = symbol.declaration.specifies("volatile")
            || is_pointer && symbol.declaration.specifies("const")
            || !symbol.declarator?.tokens().iter().take_while(|token| !token.is(&symbol.name)).all(|it| it.is("*"));
        let is_own = |id: SymbolId<'t>| self.symbols[id].kind == SymbolKind::Variable && self.symbols.is_local(id);
        let ty = match value.kind() {
            _ if is_qualified => return None,
            Kind::CastExpression => self.described_type(value.field(Field::Type)?),
            Kind::CallExpression if listed("static_cast reinterpret_cast const_cast", value.word()) => {
                self.described_type(value.field(Field::Function)?.field(Field::Arguments)?.child(Kind::TypeDescriptor)?)
            }
            Kind::NewExpression => {
                // An alias may hide an array, or leave that open.
                let element = self.named_type(allocated(value)?);
                let may_be_array = element.is_array() || *element.plain() == Type::Unknown;
                (!may_be_array || value.field(Field::Declarator).is_some()).then(|| pointer_to(element))?
            }
            Kind::Identifier => self.symbol_type(self.symbols.resolve(value).filter(|&other| is_own(other))?),
            _ => return None,
        };
        let ty = super::typing::value_type(&ty);
        ((ty.is_pointer() || ty.is_arithmetic()) && !self.is_deduced(&ty) && !ty.is_variably_modified()).then_some(ty)
    }
}

/// The `T` of `new T`, `new T(…)` and `new T[n]`.
fn allocated(new: Node<'_>) -> Option<Node<'_>> {
    let ty = new.field(Field::Type).filter(|ty| ty.range().start == new.range().start + 1)?;
    let rest = &new.tree().tokens[ty.range().end..new.range().end];
    let has_rows = rest.windows(2).any(|pair| pair[0].is("]") && pair[1].is("["));
    (rest.first().is_none_or(|next| listed("[ ( {", &next.text)) && !has_rows).then_some(ty)
}
