//! Where each function, constructor and template is given its arguments.

use std::collections::HashMap;

use crate::front::c::Program;
use crate::front::c::symbols::{Path, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};

/// The name under which calls of objects are listed.
pub const CALL_OPERATOR: &str = "operator()";

#[derive(Default)]
pub struct Uses<'t> {
    /// Lists of arguments or of initialisers, by the last name of what takes them.
    arguments: HashMap<String, Vec<Node<'t>>>,
    /// What is passed without a list: to an operator of the user's, or after `=` to a constructor.
    operands: HashMap<String, Vec<Node<'t>>>,
    template_arguments: HashMap<String, Vec<Node<'t>>>,
}

impl<'t> Uses<'t> {
    pub fn collect(program: &Program<'t>) -> Self {
        let mut uses = Self::default();
        for list in program.tree.root().descendants() {
            if list.kind() == Kind::TemplateArgumentList {
                let template = program.word_before(list.range().start).to_owned();
                uses.template_arguments.entry(template).or_default().push(list);
            } else if let Some(operator) = operator_called(list).filter(|it| !program.symbols.named(it).is_empty()) {
                let operands = list.children().filter(|child| child.role() != Some(Field::Operator));
                let unpacked =
                    |it: Node<'t>| if it.role() == Some(Field::Indices) { it.children().collect() } else { vec![it] };
                uses.operands.entry(operator).or_default().extend(operands.flat_map(unpacked));
            } else if let Some(taker) = taker(list) {
                let name = last_name(taker);
                let is_object = program.symbols.named(&name).iter().all(|&id| program.symbols[id].kind.is_value());
                let aliased =
                    program.symbols.resolve(taker).filter(|&id| program.symbols[id].kind == SymbolKind::Alias);
                let class = aliased.and_then(|alias| program.symbols[program.symbols.members_of(alias)?].owner);
                let class = class.map(|class| program.symbols[class].name.clone());
                for name in [Some(name), class, (is_object && is_list(list)).then(|| CALL_OPERATOR.to_owned())]
                    .into_iter()
                    .flatten()
                {
                    let table = if is_list(list) { &mut uses.arguments } else { &mut uses.operands };
                    table.entry(name).or_default().push(list);
                }
            }
        }
        uses
    }

    pub fn arguments(&self, name: &str) -> &[Node<'t>] {
        self.arguments.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn operands(&self, name: &str) -> &[Node<'t>] {
        self.operands.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn template_arguments(&self, name: &str) -> &[Node<'t>] {
        self.template_arguments.get(name).map_or(&[], Vec::as_slice)
    }
}

/// The name of the function that an operator's expression calls, if its operands are objects.
pub fn operator_called(expression: Node<'_>) -> Option<String> {
    match expression.kind() {
        Kind::SubscriptExpression => Some("operator[]".to_owned()),
        Kind::FieldExpression => None,
        _ => expression.field(Field::Operator).map(|operator| format!("operator{}", operator.text().replace(' ', ""))),
    }
}

fn is_list(node: Node<'_>) -> bool {
    matches!(node.kind(), Kind::ArgumentList | Kind::InitializerList)
}

/// The function, type or member that takes a list in parentheses or braces, or the type that takes an initial value.
fn taker(list: Node<'_>) -> Option<Node<'_>> {
    let parent = list
        .parent()
        .filter(|it| is_list(list) || it.kind() == Kind::InitDeclarator && list.role() == Some(Field::Value))?;
    match parent.kind() {
        Kind::CallExpression => parent.field(Field::Function),
        Kind::InitDeclarator => parent.parent()?.field(Field::Type),
        Kind::CompoundLiteralExpression | Kind::NewExpression => parent.field(Field::Type),
        Kind::FieldInitializer => parent.children().next(),
        _ => None,
    }
}

/// `run` in `pool.template run<4>` and in `Pool<T>::run`.
pub fn last_name(node: Node<'_>) -> String {
    Path::new(node.field(Field::Member).unwrap_or(node).tokens()).name
}
