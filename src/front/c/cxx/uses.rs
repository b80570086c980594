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
    template_arguments: HashMap<String, Vec<Node<'t>>>,
}

impl<'t> Uses<'t> {
    pub fn collect(program: &Program<'t>) -> Self {
        let mut uses = Self::default();
        for list in program.tree.root().descendants() {
            if list.kind() == Kind::TemplateArgumentList {
                let template = program.word_before(list.range().start).to_owned();
                uses.template_arguments.entry(template).or_default().push(list);
            } else if let Some(taker) = taker(list) {
                let name = last_name(taker);
                let is_object = program.symbols.named(&name).iter().all(|&id| program.symbols[id].kind.is_value());
                let aliased =
                    program.symbols.resolve(taker).filter(|&id| program.symbols[id].kind == SymbolKind::Alias);
                let class = aliased.and_then(|alias| program.symbols[program.symbols.members_of(alias)?].owner);
                let class = class.map(|class| program.symbols[class].name.clone());
                for name in [Some(name), class, is_object.then(|| CALL_OPERATOR.to_owned())].into_iter().flatten() {
                    uses.arguments.entry(name).or_default().push(list);
                }
            }
        }
        uses
    }

    pub fn arguments(&self, name: &str) -> &[Node<'t>] {
        self.arguments.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn template_arguments(&self, name: &str) -> &[Node<'t>] {
        self.template_arguments.get(name).map_or(&[], Vec::as_slice)
    }
}

/// The function, type or member that takes a list in parentheses or braces.
fn taker(list: Node<'_>) -> Option<Node<'_>> {
    let parent = list.parent().filter(|_| matches!(list.kind(), Kind::ArgumentList | Kind::InitializerList))?;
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
