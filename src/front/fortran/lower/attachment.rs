//! Calls of OpenACC's attach and detach routines. A library would see only a copy of the descriptor, so each call is
//! read as the directive that means the same.

use crate::directive::{Line, Model, commas};
use crate::front::fortran::syntax::{Node, Term, TermKind};
use crate::ir::Quote;

/// Each routine, with the directive and the clauses that stand for it.
const ROUTINES: [(&str, &str); 3] = [
    ("acc_attach", "enter data attach"),
    ("acc_detach", "exit data detach"),
    ("acc_detach_finalize", "exit data finalize detach"),
];

pub fn as_directive(node: &Node, call: &Term) -> Option<Line> {
    let TermKind::Apply(callee, arguments) = &call.kind else { return None };
    let name = callee.name()?;
    let (_, directive) = ROUTINES.iter().find(|(routine, _)| *routine == name.trim_end_matches("_async"))?;
    let statement = node.sentence.decoded();
    let lower = statement.to_ascii_lowercase();
    let list = statement[lower.rfind(name)? + name.len()..].trim().strip_prefix('(')?.strip_suffix(')')?;
    let text = match (commas(list).as_slice(), arguments.iter().any(|it| it.keyword.is_some())) {
        ([pointer], false) => format!("{directive}({pointer})"),
        ([pointer, queue], false) => format!("{directive}({pointer}) async({queue})"),
        _ => return None,
    };
    Some(Line {
        model: Model::OpenAcc,
        text,
        quote: Quote { text: format!("call {name}({list})"), span: node.span.before() },
    })
}
