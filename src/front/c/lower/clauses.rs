//! The operands of directives, lowered in the scope where each directive stands.

use super::expr::forget_text;
use super::{Code, Context, Lowering, typing};
use crate::directive::{self, Declared, Directive, Scope};
use crate::front::c::cxx::Static;
use crate::front::c::directives::Found;
use crate::front::c::symbols::SymbolKind;
use crate::front::c::syntax::{Field, Kind, Masks, Node, Tree};
use crate::ir::{
    DeclaredReduction, Effect, Expr, ExprKind, HostDirective, Operand, Part, Stmt, Type, Variable, VariableId,
};
use crate::report::{Diagnostic, Rule};
use crate::source::Span;
use crate::source::c::{Token, lex};

/// An `omp declare reduction`.
#[derive(Clone)]
pub(super) struct ReductionDeclaration {
    pub position: usize,
    pub name: String,
    pub types: Vec<String>,
    pub combiner: String,
    pub initialiser: Option<String>,
}

struct DirectiveScope<'a, 't> {
    lowering: &'a mut Lowering<'t>,
    position: usize,
    /// The directive is, or starts, device code.
    reaches_device: bool,
}

impl<'t> Lowering<'t> {
    pub(super) fn parse_directive(&mut self, position: usize, found: &Found) -> Option<Directive> {
        let reaches_device =
            found.outline.offloads || self.context.code != Code::Host || found.outline.name == "declare";
        let language = self.program.language;
        let scope = &mut DirectiveScope { lowering: self, position, reaches_device };
        directive::parse(&found.line, None, language, scope).map_err(|error| self.diagnostics.push(error)).ok()
    }

    pub(super) fn apply_default_mappers(
        &mut self,
        position: usize,
        span: Span,
        directive: &mut HostDirective,
        body: &[Stmt],
    ) {
        let (variables, language) = (directive::unlisted_variables(directive, body, &self.unit), self.program.language);
        let scope = &mut DirectiveScope { lowering: self, position, reaches_device: true };
        let outcome = directive::apply_default_mappers(directive, &variables, (language, span), scope);
        self.diagnostics.extend(outcome.err());
    }

    /// The tree of an expression or a list in braces, whose names are those of the token at `position`.
    pub(super) fn parse_expression(&self, text: &str, position: usize) -> Option<Node<'t>> {
        let span = self.program.tree.tokens.get(position)?.span;
        let source = if text.starts_with('{') { format!("int x = {text};") } else { format!("int x = ({text});") };
        let tokens: Vec<Token> = lex(source).into_iter().map(|token| Token { span, ..token }).collect();
        let mut masks = Masks::new(&tokens, self.program.language);
        let mut parse = |_| {
            let tree: &Tree =
                self.program.trees.alloc(Tree::parse(tokens.clone(), &masks, self.program.language, Some(position)));
            (!self.symbols.repair(tree, &self.program.view.system, &mut masks)).then_some(tree.root())
        };
        let root =
            (0..crate::front::c::MOST_PARSES).find_map(&mut parse).filter(|root| root.first_error().is_none())?;
        let value = root.children().next()?.field(Field::Declarator)?.field(Field::Value)?;
        let value = if value.kind() == Kind::ParenthesizedExpression { value.children().next()? } else { value };
        (root.children().count() == 1).then_some(value)
    }

    fn parse_type(&mut self, text: &str, position: usize) -> Type {
        let cast = self.parse_expression(&format!("({text}) 0"), position);
        cast.and_then(|cast| cast.field(Field::Type)).map_or(Type::Unknown, |ty| self.described_type(ty))
    }
}

fn unreadable(text: &str, span: Span) -> Diagnostic {
    Diagnostic::error(Rule::Syntax, span, format!("cannot parse `{text}` as an expression"))
}

impl<'t> DirectiveScope<'_, 't> {
    fn parse(&mut self, text: &str, position: usize, span: Span) -> Result<Node<'t>, Diagnostic> {
        let node = self.lowering.parse_expression(text, position).ok_or_else(|| unreadable(text, span))?;
        if self.reaches_device {
            self.lowering.device_code.insert(node);
        }
        Ok(node)
    }

    fn lower(
        &mut self,
        text: &str,
        span: Span,
        lower: impl FnOnce(&mut Lowering<'t>, Node<'t>) -> Expr,
    ) -> Result<Operand, Diagnostic> {
        let node = self.parse(text, self.position, span)?;
        let (mut expr, faults) = self.lowering.quietly(|lowering| lower(lowering, node));
        let is_host = self.lowering.context.code == Code::Host;
        match faults.into_iter().filter(Diagnostic::is_error).min_by_key(|fault| fault.rule != Rule::Undeclared) {
            Some(fault) if !is_host || fault.rule == Rule::Undeclared => return Err(fault),
            Some(_) => {
                expr.kind = ExprKind::Opaque { parts: vec![Part::Text(text.to_owned())], effect: Effect::Writes }
            }
            None => forget_text(&mut expr),
        }
        Ok(Operand { text: text.to_owned(), expr: Box::new(expr) })
    }

    /// The latest declaration in sight that is for the type, or else one that may be.
    fn reduction_for(&mut self, name: &str, ty: &Type) -> Option<ReductionDeclaration> {
        let (symbols, position) = (self.lowering.symbols, self.position);
        let is_in_sight = |declared: &ReductionDeclaration| {
            let scope = symbols.scope_at(declared.position);
            let is_local = symbols.function_at(declared.position).is_some();
            declared.position < position
                && (!is_local || symbols.outwards(symbols.scope_at(position)).any(|outer| outer == scope))
        };
        let unqualified = name.rsplit("::").next().unwrap_or(name);
        let mut declarations = self.lowering.reductions.clone();
        declarations.retain(|declared| declared.name == unqualified && is_in_sight(declared));
        let mut closeness = |declared: &ReductionDeclaration| {
            let types =
                declared.types.iter().map(|text| self.lowering.parse_type(text, declared.position)).collect::<Vec<_>>();
            types.iter().map(|declared| self.closeness(declared, ty)).max().unwrap_or(0)
        };
        let ranked = declarations.into_iter().map(|declared| (closeness(&declared), declared));
        ranked
            .filter(|(closeness, _)| *closeness > 0)
            .max_by_key(|(closeness, _)| *closeness)
            .map(|(_, declared)| declared)
    }

    fn closeness(&self, declared: &Type, ty: &Type) -> u8 {
        let classes = (self.lowering.class_of(declared), self.lowering.class_of(ty));
        match (declared.plain(), ty.plain(), classes) {
            _ if typing::value_type(declared) == typing::value_type(ty) => 3,
            (_, _, (Some(left), Some(right))) => 2 * u8::from(left == right),
            (Type::Unknown, ..) | (_, Type::Unknown, _) | (Type::Class, Type::Class, _) => 1,
            _ => 2 * u8::from(typing::same(declared, ty)),
        }
    }

    /// Lowers a combiner or an initialiser, in which `names` are the only variables.
    fn reduction_part(
        &mut self,
        names: [&'static str; 2],
        ty: &Type,
        text: Option<&str>,
        position: usize,
    ) -> Result<([VariableId; 2], Vec<Stmt>), Diagnostic> {
        let span = self.lowering.program.tree.tokens[position].span;
        let reference = Type::Reference(Box::new(typing::value_type(ty)));
        let deduced = self.lowering.is_deduced(ty);
        let variables = names.map(|name| {
            self.lowering.unit.variables.alloc(Variable { deduced, ..Variable::new(name, reference.clone()) })
        });
        let Some(text) = text else { return Ok((variables, Vec::new())) };
        let given = text.strip_prefix("omp_priv").map(str::trim).and_then(|rest| match rest.strip_prefix('=') {
            Some(value) => Some(value.trim().to_owned()),
            None if rest.starts_with('(') => Some(format!("{{{}}}", rest.get(1..rest.len() - 1)?)),
            None => rest.starts_with('{').then(|| rest.to_owned()),
        });
        let node = self.parse(given.as_deref().unwrap_or(text), position, span)?;
        let context =
            Context { code: Code::Region, bindings: names.into_iter().zip(variables).collect(), ..Context::default() };
        let mut value = self.lowering.within(context, |lowering| match given {
            Some(_) => Expr::assign(lowering.unit.use_of(variables[0]), lowering.initialiser(node, ty)),
            None => lowering.expr(node),
        });
        forget_text(&mut value);
        Ok((variables, vec![Stmt::evaluate(value).at(span)]))
    }
}

impl Scope for DirectiveScope<'_, '_> {
    fn operand(&mut self, text: &str, span: Span) -> Result<Operand, Diagnostic> {
        self.lower(text, span, |lowering, node| {
            let expr = lowering.expr(node);
            let value = lowering.constant_value(&expr).filter(|_| expr.as_integer().is_none());
            value.map_or(expr, Expr::integer)
        })
    }

    fn designator(&mut self, text: &str, span: Span) -> Result<Operand, Diagnostic> {
        self.lower(text, span, |lowering, node| {
            let is_name = matches!(node.kind(), Kind::Identifier | Kind::QualifiedIdentifier);
            match lowering.symbols.resolve(node).filter(|&id| {
                is_name
                    && lowering.program.static_named(node) != Some(Static::Variable)
                    && lowering.symbols[id].kind == SymbolKind::Variable
            }) {
                Some(variable) => lowering.variable_use(variable, node),
                None => lowering.expr(node),
            }
        })
    }

    fn common_block(&mut self, _: &str) -> Option<Vec<String>> {
        None
    }

    fn declared_reduction(&mut self, name: &str, ty: &Type, span: Span) -> Result<DeclaredReduction, Diagnostic> {
        let missing =
            || Diagnostic::error(Rule::Undeclared, span, format!("no reduction `{name}` is declared for this type"));
        let declared = self.reduction_for(name, ty).ok_or_else(missing)?;
        let (combined, combiner) =
            self.reduction_part(["omp_out", "omp_in"], ty, Some(&declared.combiner), declared.position)?;
        let (initialised, initialiser) =
            self.reduction_part(["omp_priv", "omp_orig"], ty, declared.initialiser.as_deref(), declared.position)?;
        Ok(DeclaredReduction { name: name.to_owned(), combined, combiner, initialised, initialiser })
    }

    fn is_of_type(&mut self, ty: &Type, name: &str) -> bool {
        let named = self.lowering.parse_type(name, self.position);
        self.closeness(&named, ty) > 1
    }

    fn parameter_length(&mut self, name: &str) -> Option<String> {
        let symbols = self.lowering.symbols;
        let node =
            self.lowering.parse_expression(name, self.position).filter(|node| node.kind() == Kind::Identifier)?;
        let parameter =
            symbols.resolve(node).map(|id| &symbols[id]).filter(|it| it.declaration.kind().is_parameter())?;
        let tree = self.lowering.program.tree;
        let declarator = tree.root().innermost(parameter.position).ancestors().next()?;
        let length = declarator.field(Field::Size).filter(|_| declarator.kind() == Kind::ArrayDeclarator)?;
        Some(tree.tokens[length.range()].iter().map(|token| &*token.text).collect::<Vec<&str>>().join(" "))
    }

    fn declared(&mut self) -> &mut Declared {
        &mut self.lowering.declared
    }
}
