//! Statements.

use super::{Code, Lowering};
use crate::directive::{self, Directive};
use crate::front::c::directives::Found;
use crate::front::c::syntax::{Field, Kind, Node};
use crate::front::nest;
use crate::ir::{Callee, Construct, Expr, ExprKind, Group, Independence, Privates, Stmt, StmtKind, Type};
use crate::report::{Diagnostic, Rule};
use crate::source::c::TokenKind;

impl<'t> Lowering<'t> {
    /// The statements of a body, without any braces around them.
    pub(super) fn body(&mut self, node: Option<Node<'t>>) -> Vec<Stmt> {
        match node {
            Some(block) if block.kind() == Kind::CompoundStatement => {
                let mut statements = self.sequence(block.children());
                statements.extend(self.between(block.range().end - 1));
                let is_blank = |stmt: &Stmt| matches!(&stmt.kind, StmtKind::Comment { text, .. } if text.is_empty());
                statements.pop_if(|last| is_blank(last));
                statements.drain(..usize::from(statements.first().is_some_and(is_blank)));
                statements
            }
            Some(single) => self.statement(single),
            None => Vec::new(),
        }
    }

    fn sequence(&mut self, nodes: impl Iterator<Item = Node<'t>>) -> Vec<Stmt> {
        let mut statements = Vec::new();
        for node in nodes {
            statements.extend(self.between(node.range().start));
            statements.extend(self.statement(node));
        }
        statements
    }

    /// The comments before a token, and the pragmas there that nvcc knows too.
    fn between(&mut self, position: usize) -> Vec<Stmt> {
        let tokens = &self.program.tree.tokens;
        let is_hidden = |&at: &usize| {
            tokens[at].kind == TokenKind::Pragma && self.program.tree.root().innermost(at).kind() != Kind::Directive
        };
        let first = (0..position).rev().take_while(is_hidden).last().unwrap_or(position);
        let mut statements = Vec::new();
        for (at, pragma) in (first..).zip(&tokens[first..position]) {
            statements.extend(self.comments_before(at));
            let text = pragma.text.strip_prefix("GCC ").unwrap_or(&pragma.text);
            let unroll = text.starts_with("unroll").then(|| self.program.view.expand(text, pragma.moment)).flatten();
            statements.extend(unroll.map(|text| Stmt::new(StmtKind::Text(format!("#pragma {text}")))));
        }
        statements.extend(self.comments_before(position));
        statements
    }

    pub(super) fn statement(&mut self, node: Node<'t>) -> Vec<Stmt> {
        let changes = self.changes;
        let mut statements = match node.kind() {
            Kind::Directive => return self.directive(node),
            Kind::Declaration => self.declaration(node),
            Kind::CaseStatement => return self.case(node),
            Kind::LabeledStatement => {
                let label = node.field(Field::Label).map(|label| StmtKind::Label(self.label(label)));
                let rest = self.sequence(node.children().filter(|child| child.role().is_none()));
                return label.map(Stmt::new).into_iter().chain(rest).collect();
            }
            // The loops that a directive governs may stand in braces, but in no other statement.
            Kind::ForStatement | Kind::ForRangeLoop | Kind::CompoundStatement => {
                self.kind_of(node).map(Stmt::new).into_iter().collect()
            }
            _ => {
                let governed = std::mem::take(&mut self.context.governed_loops);
                let kind = self.kind_of(node);
                self.context.governed_loops = governed;
                kind.map(Stmt::new).into_iter().collect()
            }
        };
        let verbatim = statements.len() == 1 && changes == self.changes && self.keeps_text(node);
        statements.iter_mut().for_each(|stmt| (stmt.span, stmt.verbatim) = (node.span(), verbatim));
        statements
    }

    fn label(&mut self, label: Node<'t>) -> String {
        let name = self.member_name(label.word());
        self.changes += usize::from(name != label.word());
        name
    }

    fn kind_of(&mut self, node: Node<'t>) -> Option<StmtKind> {
        Some(match node.kind() {
            Kind::CompoundStatement => StmtKind::Block(self.body(Some(node))),
            Kind::ExpressionStatement => self.evaluation(node.children().next()?),
            Kind::IfStatement | Kind::SwitchStatement => self.selection(node)?,
            Kind::WhileStatement | Kind::DoStatement => {
                let condition = node.field(Field::Condition)?;
                let (declared, condition) = self.condition(condition)?;
                if !declared.is_empty() {
                    self.refuse(
                        node,
                        "a declaration in the condition of a `while`",
                        "declare the variable before the loop",
                    );
                }
                let (test_first, body) = (node.kind() == Kind::WhileStatement, self.body(node.field(Field::Body)));
                StmtKind::While { condition, step: None, test_first, body }
            }
            Kind::ForStatement => self.for_loop(node),
            Kind::ForRangeLoop => self.range_loop(node)?,
            Kind::BreakStatement => StmtKind::Break,
            Kind::ContinueStatement => StmtKind::Continue,
            Kind::GotoStatement => StmtKind::Goto(self.label(node.field(Field::Label)?)),
            Kind::ReturnStatement => {
                if self.context.code == Code::Region {
                    let error =
                        Diagnostic::error(Rule::Directive, node.span(), "`return` cannot leave a compute region");
                    self.diagnostics.push(error.with_help("set a flag, and return after the region"));
                }
                let result = self.context.result.clone();
                StmtKind::Return(node.children().next().map(|value| self.initialiser(value, &result)))
            }
            Kind::TryStatement | Kind::ThrowStatement => {
                self.refuse(
                    node,
                    format!("`{}`", node.word()),
                    "a GPU has no exceptions; set a flag that the host tests",
                );
                return None;
            }
            Kind::FunctionDefinition => {
                self.refuse(node, "a nested function", "define it at file scope");
                return None;
            }
            _ => self.type_declaration(node)?,
        })
    }

    fn evaluation(&mut self, node: Node<'t>) -> StmtKind {
        if node.word() == "_Static_assert" {
            return StmtKind::Text(self.spell(node) + ";");
        }
        let value = self.expr(node);
        match &value.kind {
            ExprKind::Call { callee: Callee::Library { name, .. }, .. } if name == "__syncthreads" => {
                StmtKind::Barrier(Group::Block)
            }
            ExprKind::Call { callee: Callee::Library { name, .. }, arguments }
                if name == "__syncwarp" && arguments.is_empty() =>
            {
                StmtKind::Barrier(Group::Warp)
            }
            _ => StmtKind::Evaluate(value),
        }
    }

    /// What a condition's parentheses declare, and the value that they test.
    fn condition(&mut self, node: Node<'t>) -> Option<(Vec<Stmt>, Expr)> {
        if node.kind() != Kind::ConditionClause {
            return Some((Vec::new(), self.expr(node)));
        }
        let initial = node.field(Field::Initializer).and_then(|initial| initial.children().next());
        let mut declared = initial.map(|initial| self.statement(initial)).unwrap_or_default();
        let value = node.field(Field::Value)?;
        if value.kind() != Kind::Declaration {
            return Some((declared, self.expr(value)));
        }
        declared.extend(self.declaration(value));
        let variable = self.variable(self.symbols.declared_by(value.field(Field::Declarator)?)?);
        Some((declared, self.unit.use_of(variable)))
    }

    fn selection(&mut self, node: Node<'t>) -> Option<StmtKind> {
        let (mut declared, condition) = self.condition(node.field(Field::Condition)?)?;
        let kind = if node.kind() == Kind::SwitchStatement {
            StmtKind::Switch { value: condition, body: self.body(node.field(Field::Body)) }
        } else {
            let then = self.body(node.field(Field::Consequence));
            let otherwise = self.body(node.field(Field::Alternative).and_then(|clause| clause.children().next()));
            StmtKind::If { condition, then, otherwise }
        };
        if declared.is_empty() {
            return Some(kind);
        }
        declared.push(Stmt::new(kind).at(node.span()));
        Some(StmtKind::Block(declared))
    }

    fn case(&mut self, node: Node<'t>) -> Vec<Stmt> {
        let label = Stmt::new(StmtKind::Case(self.operand_at(node, Field::Value))).at(node.span());
        std::iter::once(label).chain(self.sequence(node.children().filter(|child| child.role().is_none()))).collect()
    }

    /// A directive in device code.
    fn directive(&mut self, node: Node<'t>) -> Vec<Stmt> {
        let Some(found) = self.program.directives.get(&node.range().start) else { return Vec::new() };
        match self.parse_directive(node.range().start, found) {
            Some(Directive::Device(constructs)) => self.governed(constructs, found, node),
            Some(_) => {
                let what = format!("`{}` in device code", found.outline.name);
                self.diagnostics.push(Diagnostic::unsupported(found.line.quote.span, what, "move it to host code"));
                Vec::new()
            }
            None => Vec::new(),
        }
    }

    /// The statement that a directive governs, inside its constructs.
    pub(super) fn governed(&mut self, mut constructs: Vec<Construct>, found: &Found, node: Node<'t>) -> Vec<Stmt> {
        let statement = node.field(Field::Body);
        let depth = constructs.iter().filter_map(|construct| match construct {
            Construct::Loop(schedule) => Some((schedule.collapsed + 1).max(schedule.tile.len())),
            _ => None,
        });
        let inner = depth.max().unwrap_or(if constructs.is_empty() { self.context.governed_loops } else { 0 });
        let outer = std::mem::replace(&mut self.context.governed_loops, inner);
        let mut body = self.body(statement);
        self.context.governed_loops = outer;
        if found.outline.association == directive::Association::Loop {
            body.retain(|stmt| !matches!(stmt.kind, StmtKind::Comment { .. }));
            self.check_loop(&mut constructs, &body, found, statement.unwrap_or(node));
        } else if constructs.is_empty() && !found.outline.offloads && body.len() > 1 {
            body = vec![Stmt::new(StmtKind::Block(body)).at(node.span())];
        }
        nest(constructs, &found.line.quote, body)
    }

    fn check_loop(&mut self, constructs: &mut [Construct], body: &[Stmt], found: &Found, statement: Node<'t>) {
        let is_loop = |stmt: &Stmt| match &stmt.kind {
            StmtKind::Construct { construct, .. } => matches!(**construct, Construct::Loop(_)),
            kind => matches!(kind, StmtKind::Loop(_)),
        };
        let is_any_loop = matches!(
            statement.kind(),
            Kind::ForStatement | Kind::ForRangeLoop | Kind::WhileStatement | Kind::DoStatement
        );
        for construct in constructs.iter_mut().filter(|_| !matches!(body, [only] if is_loop(only))) {
            let Construct::Loop(schedule) = construct else { continue };
            if is_any_loop && matches!(schedule.independence, Independence::Sequential | Independence::Unproved) {
                *construct =
                    Construct::Inline(Privates { private: schedule.privates.private.clone(), ..Privates::default() });
                continue;
            }
            let message = format!(
                "`{}` needs a `for` loop whose number of iterations is known when it starts",
                found.outline.name
            );
            let error = Diagnostic::error(Rule::Directive, statement.span(), message)
                .with_label(found.line.quote.span, "the directive is here");
            self.diagnostics.push(
                error.with_help("write it as `for (i = first; i < limit; i += step)`, with an integer or a pointer"),
            );
        }
    }

    pub(super) fn always(&self) -> Expr {
        Expr::new(ExprKind::Literal("true".to_owned()), Type::Bool)
    }
}
