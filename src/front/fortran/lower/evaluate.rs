//! Runs the IR of a constant expression, so that constants need no lowering of their own.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::rc::Rc;

use bstr::ByteSlice;
use itertools::Itertools;

use super::types::text_length;
use crate::ir::{BinaryOp, Callee, Expr, ExprKind, Stmt, StmtKind, Type, UnaryOp, VariableId};

/// The most loop iterations, and the longest text, in one constant.
const LIMIT: usize = 1_000_000;

#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    /// Also a logical.
    Integer(i64),
    Real(f64),
    Complex(f64, f64),
    Text(Vec<u8>),
    /// Fields by name, or elements by [`key`].
    Parts(Rc<HashMap<String, Self>>),
}

use Constant::{Complex, Integer, Parts, Real, Text};

pub fn key(subscripts: impl IntoIterator<Item = i64>) -> String {
    subscripts.into_iter().join(",")
}

impl Constant {
    pub fn integer(&self) -> Option<i64> {
        if let Integer(value) = *self { Some(value) } else { None }
    }

    fn parts(&self) -> Option<(f64, f64)> {
        match *self {
            Integer(value) => Some((value as f64, 0.0)),
            Real(value) => Some((value, 0.0)),
            Complex(real, imaginary) => Some((real, imaginary)),
            _ => None,
        }
    }

    /// Converts and rounds as storing it in a variable of that type would.
    fn stored(self, ty: &Type) -> Option<Self> {
        let rounded = |value: f64, bits: u8| if bits == 32 { f64::from(value as f32) } else { value };
        Some(match (self, ty.plain()) {
            (parts @ Parts(_), _) => parts,
            (Text(mut bytes), _) => {
                bytes.resize(text_length(ty).map_or(bytes.len(), |length| (length as usize).min(LIMIT)), b' ');
                Text(bytes)
            }
            (Integer(value), &Type::Integer { bits: bits @ ..64, .. }) => Integer(value << (64 - bits) >> (64 - bits)),
            (value @ (Real(_) | Complex(..)), Type::Integer { .. }) => Integer(value.parts()?.0 as i64),
            (value, &Type::Float { bits }) => Real(rounded(value.parts()?.0, bits)),
            (value, &Type::Complex { bits }) => {
                value.parts().map(|(real, imaginary)| Complex(rounded(real, bits), rounded(imaginary, bits)))?
            }
            (value, _) => value,
        })
    }
}

pub struct Machine<'a> {
    known: &'a HashMap<String, Constant>,
    memory: HashMap<VariableId, Constant>,
    iterations: usize,
}

impl<'a> Machine<'a> {
    pub fn new(known: &'a HashMap<String, Constant>) -> Self {
        Self { known, memory: HashMap::new(), iterations: 0 }
    }

    pub fn run(&mut self, statements: &[Stmt]) -> Option<()> {
        statements.iter().try_for_each(|stmt| match &stmt.kind {
            StmtKind::Declare { variable, initial } => {
                let value = initial.as_ref().map_or(Some(Parts(Rc::default())), |initial| self.evaluate(initial))?;
                self.memory.insert(*variable, value);
                Some(())
            }
            StmtKind::Evaluate(assignment) => {
                let [target, value] = assignment.operands()[..] else { return None };
                *self.place(target)? = self.evaluate(value)?.stored(&target.ty)?;
                Some(())
            }
            StmtKind::If { condition, then, otherwise } => {
                self.run(if self.integer(condition)? != 0 { then } else { otherwise })
            }
            StmtKind::Loop(counted) => {
                let (first, step) = (self.integer(&counted.first)?, self.integer(&counted.step)?);
                let trips = self.integer(&counted.limit)?.checked_sub(first)?.checked_add(step)?.checked_div(step)?;
                (0..trips).try_for_each(|trip| {
                    self.iterations = Some(self.iterations + 1).filter(|&count| count <= LIMIT)?;
                    self.memory.insert(counted.index, Integer(first + trip * step));
                    self.run(&counted.body)
                })
            }
            _ => None,
        })
    }

    fn integer(&self, expr: &Expr) -> Option<i64> {
        self.evaluate(expr)?.integer()
    }

    /// What holds an element or a field, and its name there.
    fn step<'e>(&self, expr: &'e Expr) -> Option<(&'e Expr, String)> {
        match &expr.kind {
            ExprKind::Element { array, subscripts } => {
                Some((array, key(subscripts.iter().map(|each| self.integer(each)).collect::<Option<Vec<_>>>()?)))
            }
            ExprKind::Member { object, name, .. } => Some((object, name.clone())),
            _ => None,
        }
    }

    fn place(&mut self, target: &Expr) -> Option<&mut Constant> {
        let Some((holder, name)) = self.step(target) else { return self.memory.get_mut(&target.as_variable()?) };
        let Parts(parts) = self.place(holder)? else { return None };
        Some(Rc::make_mut(parts).entry(name).or_insert_with(|| Parts(Rc::default())))
    }

    pub fn evaluate(&self, expr: &Expr) -> Option<Constant> {
        let operands = || expr.operands().into_iter().map(|operand| self.evaluate(operand)).collect::<Option<Vec<_>>>();
        let value = match &expr.kind {
            ExprKind::Integer { value, .. } => Integer(*value),
            ExprKind::Literal(spelling) => self.known.get(spelling)?.clone(),
            ExprKind::Variable(id) => self.memory.get(id)?.clone(),
            ExprKind::Cast(operand) => self.evaluate(operand)?,
            ExprKind::Conditional { condition, then, otherwise } => {
                self.evaluate(if self.integer(condition)? != 0 { then } else { otherwise })?
            }
            ExprKind::Unary(op, operand) => unary(*op, self.evaluate(operand)?)?,
            ExprKind::Binary(op, left, right) => {
                // An integer beside a real takes that real's kind first.
                let beside = |own: &Expr, other: &Expr| match (self.evaluate(own)?, other.ty.plain()) {
                    (value @ Integer(_), ty @ Type::Float { .. }) => value.stored(ty),
                    (value, _) => Some(value),
                };
                binary(*op, beside(left, right)?, beside(right, left)?)?
            }
            ExprKind::Call { callee: Callee::Library { name, .. }, .. } => function(name, &operands()?)?,
            _ => match self.step(expr).and_then(|(holder, name)| Some((self.evaluate(holder)?, name)))? {
                (Parts(parts), name) => parts.get(&name)?.clone(),
                (Complex(real, imaginary), name) => Real(if name == "re" { real } else { imaginary }),
                _ => return None,
            },
        };
        value.stored(&expr.ty)
    }
}

fn unary(op: UnaryOp, operand: Constant) -> Option<Constant> {
    Some(match (op, operand) {
        (UnaryOp::Negate, Integer(value)) => Integer(value.wrapping_neg()),
        (UnaryOp::Negate, Real(value)) => Real(-value),
        (UnaryOp::Negate, Complex(real, imaginary)) => Complex(-real, -imaginary),
        (UnaryOp::Not, Integer(value)) => Integer((value == 0).into()),
        (UnaryOp::Complement, Integer(value)) => Integer(!value),
        _ => return None,
    })
}

fn relation(op: BinaryOp, order: Option<Ordering>) -> Option<Constant> {
    let holds = match op {
        BinaryOp::Equal => order.is_some_and(Ordering::is_eq),
        BinaryOp::NotEqual => order.is_none_or(Ordering::is_ne),
        BinaryOp::Less => order.is_some_and(Ordering::is_lt),
        BinaryOp::LessEqual => order.is_some_and(Ordering::is_le),
        BinaryOp::Greater => order.is_some_and(Ordering::is_gt),
        BinaryOp::GreaterEqual => order.is_some_and(Ordering::is_ge),
        _ => return None,
    };
    Some(Integer(holds.into()))
}

fn binary(op: BinaryOp, left: Constant, right: Constant) -> Option<Constant> {
    if let (&Integer(a), &Integer(b)) = (&left, &right) {
        return match op {
            BinaryOp::And | BinaryOp::BitAnd => Some(Integer(a & b)),
            BinaryOp::Or | BinaryOp::BitOr => Some(Integer(a | b)),
            BinaryOp::BitXor => Some(Integer(a ^ b)),
            _ => relation(op, Some(a.cmp(&b)))
                .or_else(|| Expr::binary(op, Expr::integer(a), Expr::integer(b)).as_integer().map(Integer)),
        };
    }
    let ((a, b), (c, d)) = (left.parts()?, right.parts()?);
    Some(match op {
        BinaryOp::Add => Complex(a + c, b + d),
        BinaryOp::Subtract => Complex(a - c, b - d),
        BinaryOp::Multiply if d == 0.0 => Complex(a * c, b * c),
        BinaryOp::Multiply => Complex(a * c - b * d, a * d + b * c),
        BinaryOp::Divide if d == 0.0 => Complex(a / c, b / c),
        BinaryOp::Divide => Complex((a * c + b * d) / (c * c + d * d), (b * c - a * d) / (c * c + d * d)),
        _ => relation(op, a.partial_cmp(&c).filter(|_| b == d))?,
    })
}

fn function(name: &str, arguments: &[Constant]) -> Option<Constant> {
    let name = name.trim_start_matches("pl::").split('<').next()?;
    Some(match (name, arguments) {
        ("Complex", [real, imaginary]) => Complex(real.parts()?.0, imaginary.parts()?.0),
        ("square", [value]) => binary(BinaryOp::Multiply, value.clone(), value.clone())?,
        ("power", &[Real(base), Integer(exponent)]) => Real(base.powf(exponent as f64)),
        ("conj", &[Complex(real, imaginary)]) => Complex(real, -imaginary),
        ("exp", &[Complex(real, imaginary)]) => Complex(real.exp() * imaginary.cos(), real.exp() * imaginary.sin()),
        ("abs", &[Complex(real, imaginary)]) => Real(real.hypot(imaginary)),
        ("achar", &[Integer(code)]) => Text(vec![code as u8]),
        ("padded", [text]) => text.clone(),
        ("ichar", [Text(bytes)]) => Integer((*bytes.first()?).into()),
        ("trim", [Text(bytes)]) => Text(bytes.trim_end_with(|letter| letter == ' ').to_vec()),
        ("len_trim", [Text(bytes)]) => Integer(bytes.trim_end_with(|letter| letter == ' ').len() as i64),
        ("abs", &[Integer(value)]) => Integer(value.checked_abs()?),
        (_, &[Integer(a), Integer(b)]) => Integer(integer_function(name, a, b)?),
        (_, &[Real(x)]) => Real(real_function(name, x)?),
        ("pow", &[Real(a), Real(b)]) => Real(a.powf(b)),
        ("atan2", &[Real(a), Real(b)]) => Real(a.atan2(b)),
        ("hypot", &[Real(a), Real(b)]) => Real(a.hypot(b)),
        ("fmax", &[Real(a), Real(b)]) => Real(a.max(b)),
        ("fmin", &[Real(a), Real(b)]) => Real(a.min(b)),
        ("fmod", &[Real(a), Real(b)]) => Real(a % b),
        ("copysign", &[Real(a), Real(b)]) => Real(a.copysign(b)),
        _ => return None,
    })
}

fn integer_function(name: &str, a: i64, b: i64) -> Option<i64> {
    match name {
        "max" => Some(a.max(b)),
        "min" => Some(a.min(b)),
        "power" if b < 0 => 1_i64.checked_div(a.checked_pow(2 - b.rem_euclid(2) as u32)?),
        "power" => a.checked_pow(b.try_into().ok()?),
        "modulo" => a.checked_rem(b)?.checked_add(b)?.checked_rem(b),
        "sign" => a.checked_abs().map(|magnitude| if b < 0 { -magnitude } else { magnitude }),
        "dim" => Some(a.checked_sub(b)?.max(0)),
        "ishft" if b < 0 && a >= 0 => a.checked_shr(b.unsigned_abs().try_into().ok()?),
        "shiftr" | "shifta" if a >= 0 => a.checked_shr(b.try_into().ok()?),
        "ishft" | "shiftl" => a.checked_shl(b.try_into().ok()?),
        "ibset" => Some(a | 1_i64.checked_shl(b.try_into().ok()?)?),
        "ibclr" => Some(a & !1_i64.checked_shl(b.try_into().ok()?)?),
        _ => None,
    }
}

fn real_function(name: &str, x: f64) -> Option<f64> {
    Some(match name {
        "fabs" => x.abs(),
        "sqrt" => x.sqrt(),
        "exp" => x.exp(),
        "log" => x.ln(),
        "log10" => x.log10(),
        "sin" => x.sin(),
        "cos" => x.cos(),
        "tan" => x.tan(),
        "asin" => x.asin(),
        "acos" => x.acos(),
        "atan" => x.atan(),
        "sinh" => x.sinh(),
        "cosh" => x.cosh(),
        "tanh" => x.tanh(),
        "floor" => x.floor(),
        "ceil" => x.ceil(),
        "round" => x.round(),
        "trunc" => x.trunc(),
        _ => return None,
    })
}
