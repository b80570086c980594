//! Names in expressions.

use itertools::Itertools;

use super::types::pointer_to;
use super::{Code, Lowering};
use crate::front::c::library;
use crate::front::c::symbols::{Path, ScopeKind, SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Effect, Expr, ExprKind, Namer, Part, Storage, Type, Variable, VariableId};
use crate::report::{Diagnostic, Rule};
use crate::source::Language;
use crate::source::c::{MacroId, lex};
use crate::spelling::listed;

impl<'t> Lowering<'t> {
    pub(super) fn name(&mut self, node: Node<'t>) -> Expr {
        if let Some(bound) = self.binding(node) {
            return self.unit.use_of(bound);
        }
        let Some(id) = self.symbols.resolve(node) else { return self.foreign_name(node) };
        if let Some(constant) = self.constant_use(id, node) {
            return constant;
        }
        match self.symbols[id].kind {
            SymbolKind::Variable if self.context.code == Code::Region && self.is_pack(id) => Expr::literal(node.text()),
            SymbolKind::Variable if !self.symbols[id].is_template() => self.variable_use(id, node),
            SymbolKind::Function
                if self.context.code == Code::Region
                    && self.symbols.needs_object(id)
                    && !Path::new(node.tokens()).is_qualified() =>
            {
                let (object, name) = (Box::new(self.object(node)), super::expr::selected(node));
                Expr::new(ExprKind::Member { object, name, arrow: true }, Type::Unknown)
            }
            SymbolKind::Function => {
                if self.is_c() && self.context.code != Code::Host {
                    self.refuse(node, "a pointer to a function", "choose between direct calls with a `switch`");
                }
                Expr::literal(self.reference_to(id, node))
            }
            _ => Expr::new(ExprKind::Literal(self.reference_to(id, node)), self.symbol_type(id)),
        }
    }

    pub(super) fn binding(&self, name: Node<'t>) -> Option<VariableId> {
        self.context.bindings.iter().find(|(bound, _)| *bound == name.word()).map(|(_, variable)| *variable)
    }

    pub(super) fn variable_use(&mut self, id: SymbolId<'t>, node: Node<'t>) -> Expr {
        let variable = self.variable_at(id, node.position());
        if self.context.code != Code::Host {
            self.check_variable(id, node);
        }
        if self.context.code == Code::Region && !self.unit.variables[variable].deduced {
            let is_outside = self.context.body.is_some_and(|body| !body.range().contains(&self.symbols[id].position));
            self.unit.variables[variable].deduced = is_outside && self.leads_to_open_class(id, node);
        }
        let name = &self.unit.variables[variable].name;
        let is_kept = *name == node.text() || *name == Namer::legal(node.word()) && self.printer_may_rename(node);
        // A global's device copy has only a local name, in a function that stays in place too.
        let is_global = matches!(self.unit.variables[variable].storage, Storage::Global { .. });
        self.changes += usize::from((is_global || !self.is_in_place()) && !is_kept);
        self.unit.use_of(variable)
    }

    /// The printer renames a variable that has a C++ keyword for its name, if the name is in the text that it copies.
    fn printer_may_rename(&self, name: Node<'t>) -> bool {
        let could_give = |&id: &MacroId| {
            let definition = &self.program.view.macros[id].definition;
            definition.contains(&b'#') || lex(definition).iter().any(|token| token.is(name.word()))
        };
        self.is_c()
            && Namer::is_reserved(name.word())
            && !name.tokens().iter().any(|token| token.macros.iter().any(could_give))
    }

    pub(super) fn check_variable(&mut self, id: SymbolId<'t>, node: Node<'t>) {
        let symbol = &self.symbols[id];
        let declarator = symbol.declarator.map(|whole| {
            whole.field(Field::Declarator).filter(|_| whole.kind() == Kind::InitDeclarator).unwrap_or(whole)
        });
        let specifier = symbol.declaration.field(Field::Type).filter(|ty| self.is_c() || !ty.kind().is_tagged());
        for part in specifier.into_iter().chain(declarator) {
            self.parses(part);
        }
        let ty = self.symbol_type(id);
        if symbol.declaration.specifies("_Atomic") {
            self.refuse(
                node,
                format!("the `_Atomic` variable `{}`", symbol.name),
                "use a plain one under an `atomic` directive",
            );
        } else if !self.is_c() && symbol.declaration.specifies("_Complex") {
            self.refuse(node, format!("C's `_Complex`, which `{}` has in C++,", symbol.name), "use `std::complex`");
        } else if self.holds_long_double(&ty) {
            let what = format!("`long double`, which `{}` holds,", symbol.name);
            self.refuse(node, what, "a GPU has no wider type than `double`; use that");
        }
    }

    pub fn variable(&mut self, id: SymbolId<'t>) -> VariableId {
        self.variable_at(id, self.symbols[id].position)
    }

    pub(super) fn symbol_of(&self, variable: VariableId) -> Option<SymbolId<'t>> {
        self.symbols_by_variable.get(&variable).copied()
    }

    /// The variable for a symbol that the token at `position` names.
    fn variable_at(&mut self, id: SymbolId<'t>, position: usize) -> VariableId {
        let function = self.symbols.function_at(position).filter(|_| self.symbols.needs_object(id));
        if let Some(&known) = self.variables.get(&(id, function)) {
            return known;
        }
        let symbol = &self.symbols[id];
        let mut variable = Variable::new(self.device_name(id), self.symbol_type(id));
        variable.host_name = symbol.name.clone();
        variable.span = self.program.tree.tokens.get(symbol.position).map(|name| name.span).unwrap_or_default();
        variable.storage = self.storage(id);
        variable.deduced = self.is_deduced(&variable.ty);
        variable.unaliased = self.is_restricted(id);
        variable.saved = variable.storage == Storage::Local && symbol.declaration.specifies("static");
        if !self.is_c() && Namer::is_reserved(&variable.name) && self.belongs_to_launching_function(id) {
            variable.name = Namer::legal(&variable.name);
        }
        if let Some(function) = function {
            self.adapt_member(&mut variable, id, function);
        } else if matches!(variable.storage, Storage::Global { .. }) && !self.is_c() {
            self.adapt_global(&mut variable, id);
        }
        let variable = self.unit.variables.alloc(variable);
        self.variables.insert((id, function), variable);
        self.symbols_by_variable.entry(variable).or_insert(id);
        variable
    }

    /// Whether the function that declares it holds a region, and so is not device code that stays as it is written.
    fn belongs_to_launching_function(&self, id: SymbolId<'t>) -> bool {
        self.symbols.function_at(self.symbols[id].position).is_some_and(|function| self.launches(function))
    }

    fn adapt_member(&self, variable: &mut Variable, member: SymbolId<'t>, function: SymbolId<'t>) {
        let symbols = self.symbols;
        let is_shadowing = |&other: &SymbolId<'t>| {
            symbols.is_local(other) && symbols.function_at(symbols[other].position) == Some(function)
        };
        let is_shadowed = symbols.named(&variable.name).iter().filter(|&&other| other != member).any(is_shadowing);
        // Another declaration of the class, or of a base, names its template parameters in its own way.
        let is_elsewhere =
            !symbols.outwards(symbols.scope_at(symbols[function].position)).any(|scope| scope == symbols[member].scope);
        let is_far = is_elsewhere && self.is_in_template(member);
        // A template does not look into a base that depends on its parameters, nor into the bases of that.
        if is_shadowed || is_far || is_elsewhere && self.is_in_template(function) {
            variable.host_name = format!("this->{}", variable.name);
        }
        if is_shadowed {
            variable.name = format!("this_{}", variable.name);
        }
        if is_far {
            variable.ty = super::records::without_dependent_names(std::mem::take(&mut variable.ty));
            variable.deduced |= !variable.ty.is_arithmetic();
        }
        let is_held_whole = variable.ty.scalar_bytes().is_none() && !variable.ty.is_reference() && !variable.deduced;
        if is_held_whole && self.program.is_const_member(function) && !symbols[member].declaration.specifies("mutable")
        {
            variable.ty = std::mem::take(&mut variable.ty).constant();
        }
    }

    fn adapt_global(&self, variable: &mut Variable, id: SymbolId<'t>) {
        let symbols = self.symbols;
        if !self.is_in_template(id) {
            variable.host_name = symbols.qualified_name(id);
        }
        let is_rival =
            |&other: &SymbolId<'t>| symbols[other].kind == SymbolKind::Variable && symbols.definition(other) != id;
        if !symbols.named(&variable.name).iter().any(is_rival) {
            return;
        }
        let tokens = &self.program.tree.tokens;
        let is_qualified_at = |at: usize| {
            tokens[at - 1].is("::")
                && tokens[at].is(&variable.name)
                && self.program.symbols_in(at..at + 1).contains(&id)
        };
        if variable.host_name.contains("::") {
            variable.name = variable.host_name.replace("::", "_");
        } else if symbols[id].scope == symbols.root && (1..tokens.len()).any(is_qualified_at) {
            (variable.host_name, variable.name) = (format!("::{}", variable.name), format!("global_{}", variable.name));
        }
    }

    fn storage(&self, id: SymbolId<'t>) -> Storage {
        let declaration = self.symbols[id].declaration;
        match self.symbols.scope_kind(id) {
            _ if declaration.specifies("__shared__") => Storage::Shared,
            ScopeKind::Class if self.symbols.needs_object(id) => Storage::Member,
            ScopeKind::Namespace | ScopeKind::Class => Storage::Global { key: self.global_key(id) },
            _ if declaration.kind().is_parameter() => Storage::Parameter,
            _ => Storage::Local,
        }
    }

    fn is_restricted(&self, id: SymbolId<'t>) -> bool {
        let (tokens, position) = (&self.program.tree.tokens, self.symbols[id].position);
        let before = tokens[..position].iter().rev().take_while(|token| token.is_name());
        let in_brackets = tokens[position..].iter().skip(1).take(2).filter(|_| self.is_c());
        before.chain(in_brackets).any(|token| listed("restrict __restrict __restrict__", &token.text))
    }

    /// `this`, which a region knows as `self`.
    pub(super) fn object(&mut self, node: Node<'t>) -> Expr {
        let function = self.symbols.function_at(node.position());
        let Some(function) = function.filter(|&function| self.symbols.needs_object(function)) else {
            self.diagnostics.push(Diagnostic::error(Rule::Undeclared, node.span(), "there is no `this` here"));
            return Expr::literal("this");
        };
        let is_moved = !self.is_in_place();
        self.changes += usize::from(is_moved);
        if !self.objects.contains_key(&(function, is_moved)) {
            let class = self.symbols[self.symbols[function].scope].owner;
            let attached = class.and_then(|class| self.attached.get(&class)).cloned().unwrap_or_default();
            let class = class.map_or(Type::Class, |class| self.symbol_type(class));
            let name = match is_moved {
                true if self.symbols.named("self").is_empty() => "self",
                true => "this_",
                false => "this",
            };
            let mut variable = Variable::new(name, self.unspellable_type("auto".to_owned(), pointer_to(class)));
            (variable.host_name, variable.span) = ("this".to_owned(), node.span());
            (variable.storage, variable.deduced, variable.attached) = (Storage::Parameter, true, attached);
            self.objects.insert((function, is_moved), self.unit.variables.alloc(variable));
        }
        self.unit.use_of(self.objects[&(function, is_moved)])
    }

    /// A name that none of the user's files declares.
    fn foreign_name(&mut self, node: Node<'t>) -> Expr {
        let text = node.text();
        let ty = match text.as_str() {
            "true" | "false" => Type::Bool,
            "NULL" | "nullptr" | "__null" => pointer_to(Type::Void),
            "I" | "_Complex_I" if self.is_macro(node) => {
                self.changes += 1;
                return super::literals::imaginary("1", 32);
            }
            "__func__" | "__FUNCTION__" | "__PRETTY_FUNCTION__" => {
                let function = self.symbols.function_at(node.position());
                self.changes += 1;
                return Expr::literal(format!("\"{}\"", function.map_or("", |function| &self.symbols[function].name)));
            }
            "warpSize" if self.program.language == Language::Cuda => Type::INT,
            _ if listed("offsetof __builtin_offsetof", node.word()) => {
                let parts = vec![Part::Text(text)];
                return Expr::new(ExprKind::Opaque { parts, effect: Effect::Inquiry }, super::typing::size_type());
            }
            _ if listed("stdin stdout stderr errno va_arg __builtin_va_arg", node.word()) => {
                self.refuse(node, format!("`{}`", node.word()), "use it on the host");
                Type::Unknown
            }
            _ if let Some((ty, _)) = library::constant(&text).filter(|_| self.is_macro(node)) => ty,
            _ => {
                self.check_declared(node);
                if self.is_c() { Type::INT } else { Type::Unknown }
            }
        };
        Expr::new(ExprKind::Literal(text), ty)
    }

    pub(super) fn is_macro(&self, name: Node<'t>) -> bool {
        let moment = self.program.tree.tokens.get(name.position()).map_or(0, |token| token.moment);
        self.program.view.macros.find(name.word(), moment).is_some()
    }

    /// Reports a name that no header of the system declares either, and tells whether one does.
    pub(super) fn check_declared(&mut self, name: Node<'t>) -> bool {
        let path = Path::new(name.tokens());
        // The user's own short names turn up in system headers as members and parameters.
        let is_users = name.parent().is_none_or(|call| call.kind() != Kind::CallExpression)
            && (path.name.len() <= 2
                || self.symbols.named(&path.name).iter().any(|&id| self.symbols[id].kind.is_value()));
        let declared = path.is_qualified()
            || path.name.starts_with("__")
            || self.is_macro(name)
            || !is_users && self.program.view.system.mention(&path.name).is_some();
        if !declared {
            let error = Diagnostic::error(Rule::Undeclared, name.span(), format!("`{}` is not declared", path.name));
            self.diagnostics.push(match self.similar_name(&path.name, name.position()) {
                Some(similar) => error.with_help(format!("did you mean `{similar}`?")),
                None => error,
            });
        }
        declared
    }

    fn similar_name(&self, name: &str, position: usize) -> Option<&'t str> {
        let names = self.symbols.iter().map(|(_, symbol)| symbol.name.as_str());
        let mut near = names.filter(|other| name.len() > 2 && strsim::damerau_levenshtein(name, other) == 1);
        near.find(|other| self.symbols.lookup(other, position).is_some())
    }
}
