//! What only the host can name or work out: static members that depend on a template's arguments, and vectors' sizes.

use super::expr::enclosed;
use super::{Code, Lowering};
use crate::front::c::cxx::{Static, table_text};
use crate::front::c::symbols::{Path, SymbolId, SymbolKind};
use crate::front::c::syntax::{Field, Kind, Node};
use crate::ir::{Effect, Expr, Namer, Storage, Type, Variable};

impl<'t> Lowering<'t> {
    /// `None` for any other name, and for one that a region takes as it does any variable.
    pub(super) fn static_use(&mut self, name: Node<'t>) -> Option<Expr> {
        let kind = if self.is_c() { None } else { self.program.static_named(name) }?;
        let object = name.field(Field::Argument);
        match (self.context.code, kind) {
            (Code::Routine, Static::Table) => Some(Expr::literal(name.text())),
            (Code::Routine, Static::Variable) => {
                let what = format!("a function's use of the static variable `{}`", name.text());
                self.refuse(name, what, "make it `constexpr`, or name it in the region and pass it as an argument");
                Some(Expr::literal(name.text()))
            }
            _ if name.kind() == Kind::Identifier => None,
            (Code::Host, Static::Table) => None,
            (Code::Region, Static::Table) => {
                self.changes += 1;
                let (before, after) = table_text(name);
                Some(match object.map(|object| self.expr(object)) {
                    Some(object) => enclosed(before, vec![object], &after, Effect::Inquiry, Type::Unknown),
                    None => Expr::literal(format!("{before}{}{after}", name.text())),
                })
            }
            (_, Static::Variable) if object.is_none_or(|object| object.kind() == Kind::This) => {
                Some(self.host_value(name, Type::Unknown, Storage::Global { key: name.text() }))
            }
            (Code::Region, Static::Variable) => {
                self.refuse(name, format!("the static member `{}`", name.text()), "name it through its class");
                None
            }
            (Code::Host, Static::Variable) => None,
        }
    }

    pub(super) fn vector_size(&mut self, call: Node<'t>) -> Option<Expr> {
        let is_size = self.context.code == Code::Region && self.program.is_size_for_host(call);
        is_size.then(|| self.host_value(call, super::typing::size_type().constant(), Storage::Local))
    }

    /// A variable of the region for which the host writes the node's text. Each spelling is a variable of its own.
    fn host_value(&mut self, name: Node<'t>, ty: Type, storage: Storage) -> Expr {
        let (text, function) = (name.text(), self.symbols.function_at(name.position()));
        let variable = *self.host_values.entry((text.clone(), function)).or_insert_with(|| {
            let words = name.tokens().iter().map(|token| token.text.as_str());
            let words: Vec<_> = words.filter(|word| word.starts_with(char::is_alphanumeric)).collect();
            let mut namer = Namer::default();
            self.symbols.iter().for_each(|(_, symbol)| namer.take(&symbol.name));
            self.unit.variables.alloc(Variable {
                host_name: text,
                span: name.span(),
                storage,
                deduced: ty == Type::Unknown,
                ..Variable::new(namer.fresh(&words.join("_")), ty)
            })
        });
        self.changes += 1;
        self.unit.use_of(variable)
    }

    /// Whether a member's class has specialisations, so that `name` may mean another's member and not this one.
    pub(super) fn may_be_specialised(&self, member: SymbolId<'t>, name: Node<'t>) -> bool {
        let symbols = self.symbols;
        let scope = symbols[member].scope;
        let Some(class) = symbols[scope].owner.filter(|&it| symbols[it].kind == SymbolKind::Class) else {
            return false;
        };
        let is_own = !Path::new(name.tokens()).is_qualified()
            && symbols.outwards(symbols.scope_at(name.position())).any(|outer| outer == scope);
        !is_own && symbols.redeclarations(class).into_iter().filter(|&it| symbols[it].body().is_some()).count() > 1
    }
}
