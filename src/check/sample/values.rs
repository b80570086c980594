//! The integers that a sampled run knows.

use std::cmp::Ordering;
use std::collections::HashMap;

use indexmap::IndexSet;

use super::calls::{routine_called, routines_followed};
use super::number::Number;
use super::reads_data;
use super::view::View;
use crate::analysis::{Access, Facts, Use, Variables, declared_in, definition, is_place, library_name};
use crate::check::route::Route;
use crate::ir::{
    BinaryOp, Callee, Effect, Expr, ExprKind, RoutineId, Stmt, StmtKind, Storage, Type, UnaryOp, Unit, VariableId,
};

pub struct Values<'a> {
    unit: &'a Unit,
    /// Data is followed through calls, pointers, references and bins.
    pub(super) is_deep: bool,
    /// Those whose calls are followed.
    pub(super) routines: IndexSet<RoutineId>,
    pub(super) views: HashMap<VariableId, View<'a>>,
    /// `None` where the variable holds something that is not followed.
    known: HashMap<VariableId, Option<Number>>,
    /// What stays the same all through the code, by its ordinal as an unknown.
    inputs: Vec<Expr>,
    /// The variables that the code declares or may change as a whole.
    changing: Variables,
    /// The parts of other variables that it may change.
    written: Vec<(VariableId, Vec<&'a str>)>,
}

impl<'a> Values<'a> {
    pub fn new(facts: Facts<'a>, body: &'a [Stmt], is_deep: bool) -> Self {
        let routines = if is_deep { routines_followed(facts, body) } else { IndexSet::new() };
        let called = routines.iter().filter_map(|id| facts.unit.routines[*id].body.as_deref());
        let mut accesses: Vec<_> = called.chain([body]).flat_map(|stmts| facts.accesses(stmts)).collect();
        accesses.retain(|access| access.usage.may_change());
        let changing = accesses.iter().filter_map(Access::whole).chain(declared_in(body)).collect();
        let part = |access: &Access<'a>| Some((access.root?, Route::of(access.place?).members));
        Self {
            unit: facts.unit,
            is_deep,
            routines,
            views: HashMap::new(),
            known: HashMap::new(),
            inputs: Vec::new(),
            changing,
            written: accesses.iter().filter_map(part).collect(),
        }
    }

    pub fn set(&mut self, variable: VariableId, value: Option<Number>) {
        self.known.insert(variable, value);
    }

    pub fn bind(&mut self, variable: VariableId, view: Option<View<'a>>) {
        self.views.remove(&variable);
        self.views.extend(view.map(|view| (variable, view)));
    }

    /// The variable that the access may make a name for other data.
    pub fn moves(&self, access: &Access) -> Option<VariableId> {
        access.whole().filter(|id| {
            let ty = &self.unit.variables[*id].ty;
            !ty.is_reference() && if ty.is_array() { access.usage == Use::Write } else { access.usage.may_change() }
        })
    }

    /// Forgets the variables that the statements may change.
    pub fn forget(&mut self, accesses: &[Access]) {
        let changed = accesses.iter().filter(|access| access.usage.may_change()).filter_map(Access::whole);
        self.known.extend(changed.map(|variable| (variable, None)));
        for access in accesses {
            self.moves(access).into_iter().for_each(|variable| self.bind(variable, None));
        }
    }

    pub fn evaluate(&mut self, expr: &Expr) -> Option<Number> {
        self.exactly(expr).or_else(|| self.bin(expr))
    }

    /// The value that a variable of the type gets from the expression.
    pub fn converted(&mut self, value: &Expr, ty: &Type) -> Option<Number> {
        match (ty.plain(), value.ty.plain()) {
            (Type::Integer { .. }, Type::Float { .. }) => self.evaluate(&value.clone().cast(ty.clone())),
            _ => self.evaluate(value),
        }
    }

    /// An integer that takes few values for many data: a real number rounded, a remainder, or a byte.
    fn bin(&mut self, expr: &Expr) -> Option<Number> {
        let is_real = |operand: &Expr| matches!(operand.ty.plain(), Type::Float { .. }) && reads_data(operand);
        let is_bin = match (&expr.kind, expr.ty.plain()) {
            (_, Type::Float { .. }) => false,
            (ExprKind::Binary(BinaryOp::Remainder, left, _), _) => reads_data(left),
            (ExprKind::Cast(operand), Type::Integer { .. }) => is_real(operand),
            (
                ExprKind::Call { callee: Callee::Library { effect: Effect::Pure, .. }, arguments },
                Type::Integer { .. },
            ) => {
                matches!(&arguments[..], [only] if is_real(only))
            }
            (_, Type::Integer { bits: 8, .. }) => is_place(expr) && reads_data(expr),
            _ => false,
        };
        (self.is_deep && is_bin && !self.is_input(expr)).then(|| self.unknown(expr))?.map(Number::binned)
    }

    fn exactly(&mut self, expr: &Expr) -> Option<Number> {
        let number = match &expr.kind {
            _ if matches!(expr.ty.plain(), Type::Float { .. } | Type::Complex { .. } | Type::Pointer(_)) => None,
            ExprKind::Integer { value, .. } => Some(Number::constant(*value)),
            ExprKind::Literal(text) if let Ok(truth) = text.parse::<bool>() => Some(Number::constant(truth)),
            ExprKind::Variable(id) if let Some(known) = self.known.get(id) => *known,
            ExprKind::Cast(operand) | ExprKind::Unary(UnaryOp::Plus, operand) => self.evaluate(operand),
            ExprKind::Unary(UnaryOp::Negate, operand) => {
                Number::constant(0).apply(BinaryOp::Subtract, self.evaluate(operand)?)
            }
            ExprKind::Unary(UnaryOp::Not, operand) => self.truth(operand).map(|truth| Number::constant(!truth)),
            ExprKind::Binary(op, left, right) => self.binary(*op, left, right),
            ExprKind::Conditional { condition, then, otherwise } => {
                let chosen = if self.truth(condition)? { then } else { otherwise };
                self.evaluate(chosen)
            }
            ExprKind::Call { arguments, .. } if let Some((id, _)) = routine_called(self.unit, expr) => {
                self.routines.swap_remove(&id).then_some(())?;
                let result = self.result(id, arguments);
                self.routines.insert(id);
                result
            }
            ExprKind::Call { arguments, .. } if let [left, right] = &arguments[..] => self.call(expr, left, right),
            _ => self.input(expr),
        }?;
        let wraps = number.value < 0 && matches!(expr.ty.plain(), Type::Integer { signed: false, .. });
        (!wraps).then_some(number)
    }

    pub fn truth(&mut self, condition: &Expr) -> Option<bool> {
        self.evaluate(condition)?.compare_index(Number::constant(0)).map(Ordering::is_ne)
    }

    fn binary(&mut self, op: BinaryOp, left: &Expr, right: &Expr) -> Option<Number> {
        let test = match op {
            BinaryOp::And | BinaryOp::Or => {
                let (decisive, truths) = (op == BinaryOp::Or, [self.truth(left), self.truth(right)]);
                let truth = if truths.contains(&Some(decisive)) { Some(decisive) } else { truths[0].and(truths[1]) };
                return truth.map(Number::constant);
            }
            BinaryOp::Less => Ordering::is_lt,
            BinaryOp::LessEqual => Ordering::is_le,
            BinaryOp::Greater => Ordering::is_gt,
            BinaryOp::GreaterEqual => Ordering::is_ge,
            BinaryOp::Equal => Ordering::is_eq,
            BinaryOp::NotEqual => Ordering::is_ne,
            _ => return self.evaluate(left)?.apply(op, self.evaluate(right)?),
        };
        self.evaluate(left)?.compare_index(self.evaluate(right)?).map(|order| Number::constant(test(order)))
    }

    /// What a routine returns, where it only defines variables on the way.
    fn result(&mut self, id: RoutineId, arguments: &[Expr]) -> Option<Number> {
        let routine = &self.unit.routines[id];
        let given: Vec<_> = arguments.iter().map(|argument| self.evaluate(argument)).collect();
        self.known.extend(routine.parameters.iter().copied().zip(given));
        for stmt in routine.body.iter().flatten().filter(|stmt| !stmt.is_comment()) {
            let (variable, value) = match &stmt.kind {
                StmtKind::Return(value) => return self.evaluate(value.as_ref()?),
                StmtKind::Declare { variable, initial: None } => (*variable, None),
                _ => definition(stmt).map(|(variable, value)| (variable, self.evaluate(value)))?,
            };
            let own = &self.unit.variables[variable];
            (own.storage == Storage::Local && !own.saved).then(|| self.set(variable, value))?;
        }
        None
    }

    fn call(&mut self, call: &Expr, left: &Expr, right: &Expr) -> Option<Number> {
        let wanted = match library_name(call)?.rsplit("::").next()? {
            "min" => Ordering::Less,
            "max" => Ordering::Greater,
            _ => return self.input(call),
        };
        let (one, other) = (self.evaluate(left)?, self.evaluate(right)?);
        match one.compare_index(other) {
            Some(order) => Some(if order == wanted { one } else { other }),
            None => [one, other].into_iter().find(|it| it.is_binned).or_else(|| self.input(call)),
        }
    }

    fn input(&mut self, expr: &Expr) -> Option<Number> {
        self.is_input(expr).then(|| self.unknown(expr))?
    }

    fn unknown(&mut self, expr: &Expr) -> Option<Number> {
        let ordinal = self.inputs.iter().position(|known| known == expr).unwrap_or(self.inputs.len());
        self.inputs.extend((ordinal == self.inputs.len()).then(|| expr.clone()));
        Number::unknown(ordinal)
    }

    /// Whether the expression has one value all through the code, on every thread.
    pub fn is_input(&self, expr: &Expr) -> bool {
        let is_own = match &expr.kind {
            ExprKind::Variable(id) => match self.known.get(id) {
                Some(known) => known.is_some_and(|number| !number.varies),
                None => !self.changing.contains(id),
            },
            ExprKind::Call { callee: Callee::Library { effect: Effect::Inquiry, .. }, .. }
            | ExprKind::Opaque { effect: Effect::Inquiry, .. } => true,
            ExprKind::Call { callee: Callee::Library { name, effect }, .. } => {
                *effect == Effect::Pure && !name.starts_with("omp_") && !name.starts_with("__")
            }
            ExprKind::Call { .. } | ExprKind::Opaque { .. } | ExprKind::Assign { .. } | ExprKind::Builtin(..) => false,
            ExprKind::Unary(op, _) if op.step().is_some() => false,
            _ if is_place(expr) && !expr.ty.is_array() => {
                let members = Route::of(expr).members;
                !self.written.iter().any(|(root, part)| Some(*root) == expr.root() && members.starts_with(part))
            }
            _ => true,
        };
        is_own && expr.operands().into_iter().all(|operand| self.is_input(operand))
    }
}
