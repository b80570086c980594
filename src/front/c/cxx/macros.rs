//! Keeps the meaning of macros in text that moves above a `#define` or an `#undef`.

use super::Adapter;
use crate::front::c::syntax::Node;
use crate::report::Diagnostic;
use crate::source::c::{TokenKind, lex};

impl<'t> Adapter<'_, 't> {
    pub(super) fn settle_macros(&mut self, moved: Node<'t>) {
        let program = self.program;
        let (macros, tokens) = (&program.view.macros, &program.tree.tokens);
        let member = super::place::member_declaration(moved).filter(|_| self.result.lambdas.contains(&moved));
        let destination = member.or_else(|| self.lowering.outermost_declaration(moved.position())).unwrap_or(moved);
        let (there, here) = (tokens[destination.position()].moment, tokens[moved.position()].moment);
        let differs = |name: &str| macros.find(name, there) != macros.find(name, here);
        for token in moved.tokens().iter().filter(|token| token.macros.iter().any(|&id| differs(&macros[id].name))) {
            self.result.calls_to_write_out.insert(token.span);
        }
        let lines = lex(&*program.sources.text(moved.span())).into_iter().filter(|it| it.kind == TokenKind::Control);
        if let Some(name) = lines.flat_map(|line| lex(line.text)).find(|word| word.is_name() && differs(&word.text)) {
            let what =
                format!("a `#` line in device code that uses `{}`, a macro of the enclosing function,", name.text);
            let help = "define the macro above the function";
            self.result.diagnostics.push(Diagnostic::unsupported(moved.span(), what, help));
        }
    }
}
