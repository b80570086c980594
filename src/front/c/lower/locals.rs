//! Declarations in device code.

use super::bindings::bound_names;
use super::initialisers::only_argument;
use super::{Code, Lowering};
use crate::front::c::symbols::{SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Effect, Expr, Stmt, StmtKind, Storage, Type};

impl<'t> Lowering<'t> {
    pub(super) fn declaration(&mut self, node: Node<'t>) -> Vec<Stmt> {
        let declared = node.fields(Field::Declarator).filter_map(|declarator| self.symbols.declared_by(declarator));
        let declared: Vec<_> = declared.filter(|&id| self.symbols[id].kind == SymbolKind::Variable).collect();
        if let Some(declarator) = node.field(Field::Declarator).filter(|&declarator| bound_names(declarator).is_some())
        {
            let (whole, value) = (self.bound_whole(node, declarator), self.operand_at(declarator, Field::Value));
            let parts = value.as_ref().map(|value| self.bindings(declarator, whole, &value.ty));
            return std::iter::once(Stmt::declare(whole, value)).chain(parts.into_iter().flatten()).collect();
        }
        if declared.is_empty() || node.specifies("extern") && !node.specifies("__shared__") {
            self.changes += 1;
            return Vec::new();
        }
        if node.specifies("constexpr") && declared.iter().all(|&id| self.constant(id).is_some()) {
            return vec![Stmt::new(StmtKind::Text(self.text_or_spelling(node)))];
        }
        // Spelling it finds out whether C++ can take its text.
        for part in node.children() {
            self.spell(part.field(Field::Declarator).filter(|_| part.kind() == Kind::InitDeclarator).unwrap_or(part));
        }
        self.changes += usize::from(self.is_c() && ["_Alignas", "restrict"].iter().any(|word| node.specifies(word)));
        let defined = node.field(Field::Type).filter(|ty| !self.is_c() && ty.field(Field::Body).is_some());
        let defined = defined.map(|ty| Stmt::new(StmtKind::Text(self.text_or_spelling(ty) + ";")));
        defined.into_iter().chain(declared.into_iter().flat_map(|id| self.local(id))).collect()
    }

    fn local(&mut self, id: SymbolId<'t>) -> Vec<Stmt> {
        let symbol = &self.symbols[id];
        let (variable, ty) = (self.variable(id), self.symbol_type(id));
        let place = symbol.declarator.unwrap_or(symbol.declaration);
        self.check_variable(id, place);
        self.check_type_name(symbol.declaration);
        if self.hides_used_variable(id) {
            self.unit.variables[variable].name =
                format!("{}_inner_{}", symbol.name, self.program.tree.tokens[symbol.position].line);
        }
        self.changes += usize::from(ty.is_variably_modified() || self.unit.variables[variable].name != symbol.name);
        if symbol.declaration.specifies("static") && self.unit.variables[variable].storage != Storage::Shared {
            self.changes += usize::from(!self.is_in_place());
            if !ty.is_const() && !self.is_in_place() && !self.is_only_read(id) {
                let help = "declare it at file scope, and name it in a data clause or a `declare` directive";
                self.refuse(place, format!("the `static` variable `{}`", symbol.name), help);
            }
        }
        let initial = symbol.initialiser().map(|value| self.initial_value(value, id, &ty));
        match initial {
            Some(value) if self.is_jumped_over(id) && (ty.is_arithmetic() || ty.is_pointer()) => {
                self.changes += 1;
                self.unit.variables[variable].ty = super::typing::value_type(&ty);
                vec![Stmt::declare(variable, None), Stmt::evaluate(Expr::assign(self.unit.use_of(variable), value))]
            }
            initial => vec![Stmt::declare(variable, initial)],
        }
    }

    /// Whether it has the name of an outer variable that the region uses too; a kernel may put both in one scope.
    fn hides_used_variable(&self, id: SymbolId<'t>) -> bool {
        let symbol = &self.symbols[id];
        let outer = self
            .symbols
            .lookup(&symbol.name, symbol.position - 1)
            .filter(|&outer| self.symbols[outer].kind == SymbolKind::Variable);
        let is_use =
            |at: usize| self.program.tree.tokens[at].is(&symbol.name) && self.symbols.lookup(&symbol.name, at) == outer;
        let region = self.context.body.filter(|_| self.context.code == Code::Region);
        outer.is_some() && region.is_some_and(|region| region.range().any(is_use))
    }

    /// Whether every use of a local variable takes the value of a number in it.
    fn is_only_read(&mut self, id: SymbolId<'t>) -> bool {
        let symbols = self.symbols;
        let is_use = |name: &Node<'t>| {
            name.kind() == Kind::Identifier
                && name.position() > symbols[id].position
                && symbols.resolve(*name) == Some(id)
        };
        symbols[symbols[id].scope].node.descendants().filter(is_use).all(|name| {
            let continues = |inner: &Node<'t>| {
                inner.parent().filter(|outer| match outer.kind() {
                    Kind::SubscriptExpression | Kind::FieldExpression => inner.role() == Some(Field::Argument),
                    kind => kind == Kind::ParenthesizedExpression,
                })
            };
            let whole = std::iter::successors(Some(name), continues).last().unwrap_or(name);
            let is_read = whole.parent().is_some_and(|user| match user.kind() {
                Kind::AssignmentExpression => whole.role() == Some(Field::Right),
                Kind::UpdateExpression | Kind::PointerExpression => false,
                // C++ may bind a reference to it anywhere else.
                kind => self.is_c() || kind == Kind::BinaryExpression,
            });
            is_read && self.evaluate(whole).ty.is_arithmetic()
        })
    }

    fn check_type_name(&mut self, declaration: Node<'t>) {
        let name =
            declaration.field(Field::Type).filter(|ty| ty.kind() == Kind::TypeIdentifier && ty.tokens().len() == 1);
        if let Some(name) = name.filter(|&name| self.symbols.resolve(name).is_none() && !name.word().starts_with('_')) {
            self.check_declared(name);
        }
    }

    /// Whether C may jump past the variable's initial value into its scope, which C++ forbids.
    fn is_jumped_over(&self, id: SymbolId<'t>) -> bool {
        let symbol = &self.symbols[id];
        let is_label = |node: &Node| matches!(node.kind(), Kind::LabeledStatement | Kind::CaseStatement);
        let block = Some(self.symbols[symbol.scope].node).filter(|block| block.kind() == Kind::CompoundStatement);
        self.is_c()
            && block
                .into_iter()
                .flat_map(Node::children)
                .filter(is_label)
                .any(|label| label.range().start > symbol.position)
    }

    fn initial_value(&mut self, value: Node<'t>, id: SymbolId<'t>, ty: &Type) -> Expr {
        let declaration = self.symbols[id].declaration;
        let specifier = declaration.field(Field::Type).map(Node::text).unwrap_or_default();
        let is_direct = !value.tree().tokens[value.range().start - 1].is("=");
        let takes_value =
            ty.is_arithmetic() || ty.is_pointer() || ty.is_reference() || specifier == "auto" && is_direct;
        if takes_value && only_argument(value) != value {
            return self.initialiser(only_argument(value), ty);
        }
        if value.kind() == Kind::ArgumentList {
            let arguments = value.children().map(|argument| self.expr(argument)).collect();
            return self.constructed(specifier, ty.clone(), arguments);
        }
        let initial = self.initialiser(value, ty);
        if is_direct && *ty.plain() == Type::Class {
            return super::expr::enclosed(specifier, vec![initial], "", Effect::Writes, ty.clone());
        }
        initial
    }

    /// A statement that declares only types or constants. C's are all declared above the kernels.
    pub(super) fn type_declaration(&mut self, node: Node<'t>) -> Option<StmtKind> {
        let declares_type = node.kind().is_tagged() || node.kind() == Kind::TypeDefinition;
        if self.is_c() && declares_type {
            self.changes += 1;
            return None;
        }
        let computes =
            node.children().find(|inner| matches!(inner.kind(), Kind::ExpressionStatement | Kind::CompoundStatement));
        if let Some(inner) = computes {
            return Some(StmtKind::Block(self.statement(inner)));
        }
        // The text of a class's definition does not take in the semicolon after it.
        self.changes += usize::from(node.kind().is_tagged());
        Some(StmtKind::Text(self.text_or_spelling(node) + if node.kind().is_tagged() { ";" } else { "" }))
    }
}
