//! Calls.

use itertools::Itertools;

use super::expr::{enclosed, selected};
use super::{Code, Lowering, typing};
use crate::front::c::library;
use crate::front::c::symbols::{CONSTRUCTOR, Path, SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Callee, Effect, Expr, ExprKind, Type};
use crate::spelling::listed;

/// Functions of C++'s library that give one of their arguments, or a value of their type.
const CHOOSING: &str = "min max clamp abs";
const PURE_IN_CXX: &str = "norm conj real imag arg polar move forward";

impl<'t> Lowering<'t> {
    pub(super) fn call(&mut self, node: Node<'t>) -> Option<Expr> {
        let mut function = node.field(Field::Function)?;
        while function.kind() == Kind::ParenthesizedExpression {
            function = function.children().next()?;
        }
        let arguments: Vec<Node> = node.field(Field::Arguments)?.children().collect();
        if function.kind() == Kind::PrimitiveType {
            return Some(self.construction(function, &arguments));
        }
        let is_name = matches!(function.kind(), Kind::Identifier | Kind::QualifiedIdentifier | Kind::TemplateFunction);
        if !is_name || self.binding(function).is_some() {
            return Some(self.object_call(function, &arguments));
        }
        if function.word().ends_with("_cast") && function.kind() == Kind::TemplateFunction {
            return self.named_cast(function, &arguments);
        }
        let path = Path::new(function.tokens());
        let is_library = path.may_be_standard() && library::function(&path.name).is_some();
        let is_defined =
            |id| self.symbols.overloads(id).iter().any(|&overload| self.symbols[overload].body().is_some());
        Some(match self.symbols.resolve(function).map(|id| (id, self.symbols[id].kind)) {
            Some((id, SymbolKind::Function)) if is_library && !is_defined(id) => {
                self.library_call(function, &arguments)
            }
            Some((id, SymbolKind::Function)) => self.function_call(function, self.symbols.overloads(id), &arguments),
            Some((_, kind)) if kind.is_type() => self.construction(function, &arguments),
            Some(_) => self.object_call(function, &arguments),
            None if is_library => self.library_call(function, &arguments),
            None if self.symbols.names_type(function, &self.program.view.system) => {
                self.construction(function, &arguments)
            }
            None => {
                // Its arguments' namespaces, or a later declaration, may supply it.
                let is_standard = path.qualifiers.first().is_some_and(|first| first == "std");
                let functions = if is_standard { Vec::new() } else { self.functions_named(&path.name) };
                if functions.is_empty() {
                    self.library_call(function, &arguments)
                } else {
                    self.function_call(function, functions, &arguments)
                }
            }
        })
    }

    fn arguments(&mut self, arguments: &[Node<'t>]) -> Vec<Expr> {
        arguments.iter().map(|&argument| self.expr(argument)).collect()
    }

    fn functions_named(&self, name: &str) -> Vec<SymbolId<'t>> {
        let functions = self.symbols.named(name).iter().filter(|&&id| self.symbols[id].kind == SymbolKind::Function);
        functions.map(|&id| self.symbols.function_definition(id)).unique().collect()
    }

    /// The functions that can take so many arguments.
    pub(super) fn viable(&self, mut functions: Vec<SymbolId<'t>>, count: usize) -> Vec<SymbolId<'t>> {
        let has_default = |id: SymbolId<'t>| {
            self.symbols[id].parameters().iter().any(|parameter| parameter.kind() != Kind::ParameterDeclaration)
        };
        let takes = |&id: &SymbolId<'t>| {
            self.symbols[id].parameters().len() == count || self.symbols.redeclarations(id).into_iter().any(has_default)
        };
        if functions.iter().any(takes) {
            functions.retain(takes);
        }
        functions
    }

    /// The result that all the functions have, if they agree.
    pub(super) fn common_result(&mut self, functions: &[SymbolId<'t>]) -> Type {
        let results = functions.iter().map(|&function| self.outside_type(function)).collect_vec();
        let first = results.first().cloned().unwrap_or_default();
        let is_known = !self.is_deduced(&first) || first.is_arithmetic() || self.class_of(&first).is_some();
        if is_known && results.iter().all(|other| typing::same(other, &first)) { first } else { Type::Unknown }
    }

    fn function_call(&mut self, name: Node<'t>, functions: Vec<SymbolId<'t>>, arguments: &[Node<'t>]) -> Expr {
        let functions = self.viable(functions, arguments.len());
        let mut arguments = self.arguments(arguments);
        let ty = self.common_result(&functions);
        if self.context.code == Code::Host {
            return enclosed(format!("{}(", name.text()), arguments, ")", Effect::Writes, ty);
        }
        let has_object = functions.iter().any(|&function| self.symbols.needs_object(function))
            && self.symbols.function_at(name.position()).is_some_and(|caller| self.symbols.needs_object(caller));
        let callee = match functions[..] {
            _ if has_object && !self.is_in_place() => {
                let object = Box::new(self.object(name));
                let function = Expr::new(ExprKind::Member { object, name: selected(name), arrow: true }, Type::Unknown);
                self.overloaded(function, &functions)
            }
            [only] if let Some(bound) = self.bound_function(only) => {
                self.changes += 1;
                self.unit.variant_calls.push(name.span());
                Callee::Routine(self.routine(bound))
            }
            [only] if self.is_c() => {
                self.reference_to(only, name);
                arguments = self.converted_arguments(only, arguments, name);
                Callee::Routine(self.routine(only))
            }
            _ => match (self.reference_to(functions[0], name), &functions[..]) {
                (text, &[only]) if text == self.symbols[only].name => Callee::Routine(self.routine(only)),
                (text, _) => self.overloaded(Expr::literal(text), &functions),
            },
        };
        Expr::new(ExprKind::Call { callee, arguments }, ty)
    }

    fn converted_arguments(&mut self, function: SymbolId<'t>, arguments: Vec<Expr>, call: Node<'t>) -> Vec<Expr> {
        let parameters = self.symbols[function].parameters();
        if parameters.len() != arguments.len() {
            let what = format!("a call of `{}` that does not match a prototype with fixed parameters", call.word());
            self.refuse(call, what, "declare each parameter in the function's parentheses, and pass them all");
            return arguments;
        }
        let convert = |(parameter, argument): (Node<'t>, Expr)| {
            let ty = super::types::decayed(self.described_type(parameter));
            if ty.is_variably_modified() || argument.ty.is_variably_modified() {
                argument
            } else {
                self.converted(argument, &ty)
            }
        };
        parameters.into_iter().zip(arguments).map(convert).collect()
    }

    fn overloaded(&mut self, function: Expr, candidates: &[SymbolId<'t>]) -> Callee {
        let is_certain = candidates.len() == 1;
        let candidates = candidates.iter().map(|&candidate| self.candidate(candidate, is_certain)).collect();
        Callee::Overloaded { function: Box::new(function), candidates }
    }

    /// A call of a member function, a function object or a closure.
    fn object_call(&mut self, callee: Node<'t>, arguments: &[Node<'t>]) -> Expr {
        let function = self.expr(callee);
        let (holder, name) = match &function.kind {
            ExprKind::Member { object, name, arrow } if function.ty == Type::Unknown => {
                let holder = if *arrow { typing::element(&object.ty) } else { object.ty.clone() };
                (holder, Path::new(&crate::source::c::lex(name)).name)
            }
            _ => (function.ty.clone(), "operator()".to_owned()),
        };
        if self.is_c() || function.ty.is_pointer() {
            self.refuse(
                callee,
                "a call through a pointer to a function",
                "choose between direct calls with a `switch`",
            );
        }
        let member = self.class_of(&holder).and_then(|class| self.symbols.member(class, &name));
        let functions =
            member.filter(|&id| self.symbols[id].kind == SymbolKind::Function).map(|id| self.symbols.overloads(id));
        let is_guess = functions.is_none();
        let may_be_any = *holder.plain() == Type::Unknown;
        let functions = functions.unwrap_or_else(|| if may_be_any { self.functions_named(&name) } else { Vec::new() });
        let functions = self.viable(functions, arguments.len());
        let ty = if is_guess { Type::Unknown } else { self.common_result(&functions) };
        let callee = match self.context.code {
            Code::Host => Callee::Overloaded { function: Box::new(function), candidates: Vec::new() },
            _ if is_guess => {
                let mut candidates = functions.iter().map(|&candidate| self.candidate(candidate, false)).collect_vec();
                if name == "operator()" {
                    candidates.extend(self.lambdas_called_as(callee, &holder));
                }
                Callee::Overloaded { function: Box::new(function), candidates }
            }
            _ => self.overloaded(function, &functions),
        };
        Expr::new(ExprKind::Call { callee, arguments: self.arguments(arguments) }, ty)
    }

    /// `T(arguments)`
    fn construction(&mut self, name: Node<'t>, arguments: &[Node<'t>]) -> Expr {
        let ty = self.named_type(name);
        let arguments = self.arguments(arguments);
        self.constructed(name.text(), ty, arguments)
    }

    pub(super) fn constructed(&mut self, spelling: String, ty: Type, mut arguments: Vec<Expr>) -> Expr {
        if (ty.is_arithmetic() || ty.is_pointer()) && arguments.len() == 1 {
            return arguments.remove(0).cast(ty);
        }
        let has_constructor = self.class_of(&ty).is_some_and(|class| self.symbols.member(class, CONSTRUCTOR).is_some());
        let effect = if has_constructor { Effect::Writes } else { Effect::Pure };
        enclosed(format!("{spelling}("), arguments, ")", effect, ty)
    }

    fn named_cast(&mut self, function: Node<'t>, arguments: &[Node<'t>]) -> Option<Expr> {
        let descriptor = function.field(Field::Arguments)?.child(Kind::TypeDescriptor)?;
        let (ty, value) = (self.cast_type(descriptor), self.expr(*arguments.first()?));
        if ty.is_arithmetic() && !ty.is_reference() && !self.is_deduced(&ty) {
            return Some(value.cast(ty));
        }
        let effect = if ty.is_reference() { Effect::Writes } else { Effect::Pure };
        Some(enclosed(format!("{}(", function.text()), vec![value], ")", effect, ty))
    }

    fn library_call(&mut self, function: Node<'t>, arguments: &[Node<'t>]) -> Expr {
        let path = Path::new(function.tokens());
        let moment = self.program.tree.tokens[function.position()].moment;
        if path.name == "assert" && self.program.view.macros.find("NDEBUG", moment).is_some() {
            self.changes += usize::from(self.is_c());
            return Expr::integer(0).cast(Type::Void);
        }
        if let Some(printing) = self.as_printf(&path, arguments) {
            return printing;
        }
        let mut arguments = self.arguments(arguments);
        let unprefixed = path.name.strip_prefix("__builtin_").filter(|name| library::function(name).is_some());
        let name = unprefixed.map_or_else(|| function.text(), str::to_owned);
        self.changes += usize::from(unprefixed.is_some());
        let known = library::function(unprefixed.unwrap_or(&path.name)).filter(|_| path.may_be_standard());
        let (effect, ty) = match known {
            _ if path.name == "__builtin_expect" && !arguments.is_empty() => {
                self.changes += 1;
                return arguments.remove(0);
            }
            _ if listed("CMPLX CMPLXF", &path.name) => {
                self.changes += 1;
                let mut number = super::literals::imaginary("0", if path.name == "CMPLX" { 64 } else { 32 });
                number.operands_mut().into_iter().zip(arguments).for_each(|(part, given)| *part = given);
                return number;
            }
            Some(known) if self.is_c() && !(self.is_macro(function) && known.header == Some("math.h")) => {
                if let Some(ty) = &known.converts_to {
                    arguments = arguments.into_iter().map(|argument| self.as_parameter(argument, ty)).collect();
                }
                (known.effect, known.result)
            }
            _ if !self.is_c() && path.may_be_standard() && listed(CHOOSING, &path.name) => {
                let types = arguments.iter().map(|argument| typing::promoted(&argument.ty));
                let is_plain = !path.has_arguments && arguments.len() <= 3;
                (
                    Effect::Pure,
                    types.reduce(|left, right| typing::common(&left, &right)).filter(|_| is_plain).unwrap_or_default(),
                )
            }
            Some(known) => (known.effect, overloaded_result(&path.name, &known, &arguments)),
            None => self.unknown_function(function, &path),
        };
        let effect =
            if self.context.code == Code::Host && library::is_runtime(&path.name) { Effect::Writes } else { effect };
        Expr::library(name, effect, arguments, ty)
    }

    /// A GPU has only `printf`, and only standard output.
    fn as_printf(&mut self, function: &Path, arguments: &[Node<'t>]) -> Option<Expr> {
        let (format, printed) = match (function.name.as_str(), arguments) {
            _ if self.is_in_place() || !function.may_be_standard() => return None,
            ("puts", [_]) => (Some(r#""%s\n""#), arguments),
            ("putchar", [_]) => (Some(r#""%c""#), arguments),
            ("fputs", [_, stream]) if stream.text() == "stdout" => (Some(r#""%s""#), &arguments[..1]),
            ("fprintf", [stream, printed @ ..]) if stream.text() == "stdout" => (None, printed),
            _ => return None,
        };
        self.changes += 1;
        let arguments = format.map(Expr::literal).into_iter().chain(self.arguments(printed)).collect();
        Some(Expr::library("printf", Effect::Writes, arguments, Type::INT))
    }

    fn unknown_function(&mut self, function: Node<'t>, path: &Path) -> (Effect, Type) {
        let is_cuda = self.program.language == crate::source::Language::Cuda;
        if (is_cuda || self.check_declared(function)) && (self.is_c() || library::is_host_only(&path.name)) {
            let help = "a GPU has no such library function; call it on the host, or define it in this file";
            self.refuse(function, format!("`{}`", path.name), help);
        }
        let is_limit = path.qualifiers.last().is_some_and(|class| class == "numeric_limits");
        let is_pure = is_limit || path.may_be_standard() && listed(PURE_IN_CXX, &path.name);
        (if is_pure { Effect::Pure } else { Effect::Writes }, Type::Unknown)
    }

    /// Converts an argument as C's prototype does, where C++ would choose another overload.
    fn as_parameter(&mut self, argument: Expr, ty: &Type) -> Expr {
        match (&argument.kind, ty) {
            (ExprKind::Integer { value, spelling: None }, Type::Float { bits: 64 }) => {
                self.changes += 1;
                Expr::new(ExprKind::Literal(format!("{value}.0")), Type::DOUBLE)
            }
            // The `f` forms have no overloads.
            (_, Type::Float { bits: 32 }) => argument,
            _ if typing::same(&typing::promoted(&argument.ty), ty) => argument,
            _ => self.cast_unless_same(argument, ty),
        }
    }
}

/// The result of a function that C++ and `tgmath.h` choose by its arguments.
fn overloaded_result(name: &str, function: &library::Function, arguments: &[Expr]) -> Type {
    let all = |wanted: fn(&Type) -> bool| arguments.iter().all(|argument| wanted(argument.ty.plain()));
    match function.result {
        Type::Complex { .. } if name == "conj" => {
            arguments.first().map(|only| typing::value_type(&only.ty)).unwrap_or_default()
        }
        Type::Float { bits: 64 } if function.converts_to == Some(Type::DOUBLE) => match () {
            () if all(|ty| *ty == Type::Float { bits: 32 }) => Type::Float { bits: 32 },
            () if all(|ty| matches!(ty, Type::Integer { .. } | Type::Float { .. })) => Type::DOUBLE,
            () => Type::Unknown,
        },
        _ => function.result.clone(),
    }
}
