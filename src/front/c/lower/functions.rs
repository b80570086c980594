//! The host function around a directive, and the place above it where its kernels go.

use bstr::ByteSlice;

use super::Lowering;
use crate::front::c::symbols::{CONSTRUCTOR, ScopeKind, SymbolId};
use crate::front::c::syntax::{Kind, Node};
use crate::ir::{Function, Namer};
use crate::source::Span;
use crate::source::c::{TokenKind, join};

impl<'t> Lowering<'t> {
    pub(super) fn host_function(&mut self, position: usize) -> Option<Function> {
        let symbols = self.symbols;
        let scopes = || symbols.outwards(symbols.scope_at(position)).map(|scope| &symbols[scope]);
        scopes().find(|scope| scope.kind == ScopeKind::Function)?;
        let name = symbols.function_at(position).map_or("lambda".to_owned(), |function| {
            let class = symbols[symbols[function].scope].owner.map(|class| symbols[class].name.as_str());
            match symbols[function].name.as_str() {
                name if name == CONSTRUCTOR || name.starts_with(['~']) || is_operator(name) => {
                    Namer::legal(class.unwrap_or("operator"))
                }
                name => name.to_owned(),
            }
        });
        let templates: Vec<_> = scopes().filter(|scope| scope.kind != ScopeKind::Namespace).collect();
        let parameters = templates.into_iter().rev().flat_map(|scope| &scope.symbols);
        let parameters = parameters.filter(|&&id| {
            symbols[id].declaration.parent().is_some_and(|list| list.kind() == Kind::TemplateParameterList)
        });
        let named = parameters.filter(|&&id| !symbols[id].name.is_empty() && !self.is_pack(id));
        let template_parameters =
            named.map(|&id| (parameter_declaration(symbols[id].declaration), self.template_argument(id))).collect();
        let above = self.outermost_declaration(position).map(|declaration| self.above(declaration))?;
        Some(Function { name, above, template_parameters, ..Function::default() })
    }

    /// How a template passes its own parameter on.
    pub(super) fn template_argument(&self, parameter: SymbolId<'t>) -> String {
        format!("{}{}", self.symbols[parameter].name, if self.is_pack(parameter) { "..." } else { "" })
    }

    /// The declaration at namespace scope that holds a token.
    pub fn outermost_declaration(&self, position: usize) -> Option<Node<'t>> {
        let inner = self.program.tree.root().innermost(position);
        let is_list = |node: Node| matches!(node.kind(), Kind::TranslationUnit | Kind::DeclarationList | Kind::Error);
        let candidates = std::iter::once(inner).chain(inner.ancestors());
        let mut candidates = candidates.filter(|node| node.parent().is_some_and(is_list));
        let is_at_namespace_scope = |node: &Node| {
            let parent = node.parent().map_or(Kind::TranslationUnit, Node::kind);
            parent != Kind::Error || node.kind() == Kind::FunctionDefinition
        };
        candidates.find(is_at_namespace_scope)
    }

    /// The empty span before a declaration, and before the pragmas and the comment that belong to it.
    pub fn above(&mut self, declaration: Node<'t>) -> Span {
        let tokens = &self.program.tree.tokens;
        let belongs = |&at: &usize| {
            tokens[at].kind == TokenKind::Pragma
                && ["routine", "declare simd", "declare variant"].iter().any(|words| tokens[at].text.contains(words))
        };
        let first =
            (0..declaration.range().start).rev().take_while(belongs).last().unwrap_or(declaration.range().start);
        let span = tokens[first].span;
        let previous =
            first.checked_sub(1).map(|previous| tokens[previous].span).filter(|previous| previous.file == span.file);
        if previous == Some(span) {
            self.calls_to_write_out.insert(span);
        }
        let floor = previous.map_or(0, |previous| previous.end).min(span.start);
        let start = floor + start_of_comment(&self.program.sources[span.file].bytes[floor..span.start]);
        Span::new(span.file, start..start)
    }
}

fn is_operator(name: &str) -> bool {
    name.strip_prefix("operator")
        .is_some_and(|rest| rest.starts_with(|letter: char| !letter.is_alphanumeric() && letter != '_'))
}

/// Without any default value.
pub(super) fn parameter_declaration(parameter: Node) -> String {
    join(parameter.tokens().iter().take_while(|token| !token.is("=")))
}

/// Where the whole lines of comment that end `gap` start; its length if there are none.
fn start_of_comment(gap: &[u8]) -> usize {
    let line_start = |end: usize| gap[..end].rfind_byte(b'\n').map(|at| at + 1);
    let Some(mut start) = line_start(gap.len()).filter(|&start| gap[start..].trim_ascii().is_empty()) else {
        return gap.len();
    };
    loop {
        let above = gap[..start - 1].trim_end_with(|letter| letter != '\n' && letter.is_whitespace());
        let opening = if above.ends_with(b"*/") { above.rfind("/*") } else { Some(above.len()) };
        let is_comment = |&line: &usize| {
            let text = above[line..].trim_ascii_start();
            text.starts_with(b"//") || text.starts_with(b"/*") && !text[2..].contains_str("/*")
        };
        match opening.and_then(line_start).filter(is_comment) {
            Some(line) => start = line,
            None => return start,
        }
    }
}
