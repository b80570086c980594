//! Elemental intrinsics.

use super::super::operator::{test, typed};
use super::super::types::{classify, common_type, is, member, of_kind, part_type, stored, text};
use super::super::value::Value;
use super::{Call, Lowered, Lowerer, Table};
use crate::front::fortran::syntax::Category;
use crate::ir::{BinaryOp, Expr, Type, UnaryOp};
use crate::spelling::listed;

/// Those that the device library has under the same name.
const SAME: &str = "acos acosh asin asinh atanh cos cosh erf erfc exp log log10 sin sinh sqrt tan tanh";
/// Those of `fortran_intrinsics.cuh` whose result has the type of the first argument.
const HELPERS: &str =
    "fraction spacing rrspacing nearest set_exponent ishft ishftc shiftl shiftr shifta ibset ibclr ibits";

pub const NAMES: Table = &[
    (SAME, "x"),
    (
        "gamma log_gamma bessel_j0 bessel_j1 bessel_y0 bessel_y1 fraction spacing rrspacing exponent isnan ieee_is_finite",
        "x",
    ),
    ("atan atan2", "y x"),
    ("hypot dim dprod", "x y"),
    ("bessel_jn bessel_yn", "n x"),
    ("abs dble float sngl", "a"),
    ("aimag conjg", "z"),
    ("int nint floor ceiling aint anint real", "a kind"),
    ("logical", "l kind"),
    ("cmplx dcmplx complex", "x y kind"),
    ("mod modulo", "a p"),
    ("sign", "a b"),
    ("max min", "a1…"),
    ("merge", "tsource fsource mask"),
    ("nearest", "x s"),
    ("ieee_value", "x class"),
    ("scale set_exponent", "x i"),
    ("iand ior ieor bge bgt ble blt", "i j"),
    ("not popcnt poppar leadz trailz", "i"),
    ("ishft shiftl shiftr shifta", "i shift"),
    ("ishftc", "i shift size"),
    ("btest ibset ibclr", "i pos"),
    ("ibits", "i pos len"),
    ("dshiftl dshiftr", "i j shift"),
    ("merge_bits", "i j mask"),
    ("maskl maskr achar", "i kind"),
    ("mvbits", "from frompos len to topos"),
    ("ichar", "c kind"),
    ("len_trim trim", "string kind"),
    ("lge lgt lle llt", "string_a string_b"),
];

fn relation(name: &str) -> BinaryOp {
    match &name[1..] {
        "ge" => BinaryOp::GreaterEqual,
        "gt" => BinaryOp::Greater,
        "le" => BinaryOp::LessEqual,
        _ => BinaryOp::Less,
    }
}

impl Lowerer<'_> {
    pub(super) fn elemental_intrinsic(&mut self, call: &Call) -> Lowered<Value> {
        call.required(0)?;
        let given = call.keywords.iter().zip(&call.terms).filter(|pair| pair.0 != "kind").filter_map(|pair| *pair.1);
        let operands = given.map(|term| self.value(term)).collect::<Lowered<_>>()?;
        self.elemental(operands, call.span, |this, operands| {
            let converted = this.conversion(call, &operands)?;
            converted
                .or_else(|| this.numeric(call.name, operands.clone()))
                .or_else(|| this.bitwise(call.name, operands))
                .ok_or_else(|| call.misused())
        })
    }

    fn conversion(&mut self, call: &Call, operands: &[Expr]) -> Lowered<Option<Expr>> {
        let first = operands[0].clone();
        let own = stored(&first.ty);
        let (function, ty) = match call.name {
            "int" => (None, self.result_type(call, Category::Integer)?),
            "nint" => (Some("round"), self.result_type(call, Category::Integer)?),
            "floor" => (Some("floor"), self.result_type(call, Category::Integer)?),
            "ceiling" => (Some("ceil"), self.result_type(call, Category::Integer)?),
            "aint" | "anint" => {
                let ty =
                    if call.optional("kind").is_some() { self.result_type(call, Category::Real)? } else { own.clone() };
                (Some(if call.name == "aint" { "trunc" } else { "round" }), ty)
            }
            "real" if is(Category::Complex, &own) && call.optional("kind").is_none() => (None, part_type(&own)),
            "real" | "float" | "sngl" => (None, self.result_type(call, Category::Real)?),
            "dble" => (None, Type::DOUBLE),
            "logical" => (None, self.result_type(call, Category::Logical)?),
            "cmplx" | "dcmplx" | "complex" => return self.complex_of(call, operands).map(Some),
            "ichar" | "len_trim" => {
                let (code, ty) = (
                    self.pure(&format!("pl::{}", call.name), vec![first], Type::INT),
                    self.result_type(call, Category::Integer)?,
                );
                return Ok(Some(self.converted(code, &ty)));
            }
            "maskl" | "maskr" => {
                return self
                    .result_type(call, Category::Integer)
                    .map(|ty| Some(self.pure(&format!("pl::{}<{}>", call.name, self.spelt(&ty)), vec![first], ty)));
            }
            _ => return Ok(None),
        };
        let rounded = if let Some(function) = function { self.pure(function, vec![first], own) } else { first };
        Ok(Some(self.converted(rounded, &ty)))
    }

    fn complex_of(&mut self, call: &Call, operands: &[Expr]) -> Lowered<Expr> {
        let wider = common_type(&operands[0].ty, &operands[operands.len() - 1].ty).and_then(|ty| classify(&ty));
        let ty = match (call.name, wider) {
            ("dcmplx", _) => of_kind(Category::Complex, 8),
            ("complex", Some((Category::Real, kind))) => of_kind(Category::Complex, kind),
            _ => self.result_type(call, Category::Complex)?,
        };
        Ok(if let [real, imaginary] = operands {
            self.complex(real.clone(), imaginary.clone(), ty)
        } else {
            self.converted(operands[0].clone(), &ty)
        })
    }

    /// Converts the first `count` operands to the widest of their types.
    fn unify(&mut self, operands: &mut [Expr], count: usize) -> Option<Type> {
        let alike = operands.get_mut(..count)?;
        let ty = alike.iter().try_fold(alike.first()?.ty.clone(), |ty, operand| common_type(&ty, &operand.ty))?;
        alike.iter_mut().for_each(|operand| *operand = self.converted(operand.clone(), &ty));
        Some(ty)
    }

    pub(super) fn extreme(&mut self, name: &str, left: Expr, right: Expr, ty: &Type) -> Expr {
        self.pure(
            &if is(Category::Real, ty) { format!("f{name}") } else { name.to_owned() },
            vec![left, right],
            ty.clone(),
        )
    }

    fn numeric(&mut self, name: &str, mut operands: Vec<Expr>) -> Option<Expr> {
        let count = operands.len();
        let is_uniform = listed("atan atan2 hypot dim mod modulo sign max min", name);
        let own = if is_uniform { self.unify(&mut operands, count)? } else { stored(&operands[0].ty) };
        let (is_real, is_complex) = (is(Category::Real, &own), is(Category::Complex, &own));
        let (function, ty) = match (name, operands.as_slice()) {
            ("max" | "min", _) => {
                return operands.into_iter().reduce(|left, right| self.extreme(name, left, right, &own));
            }
            ("mod", [a, p]) if !is_real => return Some(typed(BinaryOp::Remainder, a.clone(), p.clone(), own)),
            ("aimag", [z]) if is_complex => return Some(member(z.clone(), "im", part_type(&own))),
            ("dprod", [x, y]) => {
                return Some(typed(
                    BinaryOp::Multiply,
                    self.converted(x.clone(), &Type::DOUBLE),
                    y.clone(),
                    Type::DOUBLE,
                ));
            }
            ("merge", [then, otherwise, mask]) => {
                let (then, otherwise) =
                    (self.same_in_cxx(then.clone(), &own), self.same_in_cxx(otherwise.clone(), &own));
                return Some(Expr { ty: own, ..Expr::conditional(mask.clone(), then, otherwise) });
            }
            ("lge" | "lgt" | "lle" | "llt", [_, _]) => {
                return Some(test(relation(name), self.pure("pl::compare", operands, Type::INT), Expr::integer(0)));
            }
            ("abs", _) => (if is_real { "fabs" } else { "abs" }, part_type(&own)),
            ("atan" | "atan2", [_, _]) => ("atan2", own),
            ("atan", _) | ("hypot", [_, _]) => (name, own),
            ("mod", [_, _]) => ("fmod", own),
            ("modulo", [_, _]) => ("pl::modulo", own),
            ("dim", [_, _]) => ("pl::dim", own),
            ("sign", [_, _]) => (if is_real { "copysign" } else { "pl::sign" }, own),
            ("conjg", _) => ("conj", own),
            ("gamma", _) => ("tgamma", own),
            ("log_gamma", _) => ("lgamma", own),
            ("scale", [_, _]) => ("scalbn", own),
            ("isnan", _) => ("isnan", Type::Bool),
            ("ieee_is_finite", _) => ("isfinite", Type::Bool),
            ("ieee_value", [_, _]) if is_real => ("pl::ieee_value", own),
            ("exponent", _) => ("pl::exponent", Type::INT),
            ("achar", _) => ("pl::achar", text(Some(1))),
            ("trim", _) => ("pl::trim", text(None)),
            (_, [.., x]) if name.starts_with("bessel_") => {
                let (ty, value) = (stored(&x.ty), self.converted(x.clone(), &Type::DOUBLE));
                operands[count - 1] = value;
                let result = self.pure(name.trim_start_matches("bessel_"), operands, Type::DOUBLE);
                return Some(self.converted(result, &ty));
            }
            _ if listed(SAME, name) && (is_real || is_complex) => (name, own),
            _ => return None,
        };
        Some(self.pure(function, operands, ty))
    }

    /// C++ already gives the two sides of `?:` one type where they are numbers.
    fn same_in_cxx(&mut self, expr: Expr, ty: &Type) -> Expr {
        if ty.is_arithmetic() { expr } else { self.converted(expr, ty) }
    }

    fn bitwise(&mut self, name: &str, mut operands: Vec<Expr>) -> Option<Expr> {
        let alike = match name {
            "merge_bits" => 3,
            _ if listed("iand ior ieor bge bgt ble blt dshiftl dshiftr", name) => 2,
            _ => 1,
        };
        let is_logical = is(Category::Logical, &operands[0].ty);
        let own = if is_logical { stored(&operands[0].ty) } else { self.unify(&mut operands, alike)? };
        let ty = match (name, operands.as_slice()) {
            ("iand", [i, j]) => return Some(typed(BinaryOp::BitAnd, i.clone(), j.clone(), own)),
            ("ior", [i, j]) => return Some(typed(BinaryOp::BitOr, i.clone(), j.clone(), own)),
            ("ieor", [i, j]) => return Some(typed(BinaryOp::BitXor, i.clone(), j.clone(), own)),
            ("not", [i]) => return Some(Expr { ty: own, ..Expr::unary(UnaryOp::Complement, i.clone()) }),
            ("bge" | "bgt" | "ble" | "blt", [i, j]) => {
                let [i, j] = [i, j].map(|operand| {
                    self.pure("pl::bits_of", vec![operand.clone()], Type::Integer { bits: 64, signed: false })
                });
                return Some(test(relation(name), i, j));
            }
            ("mvbits", [_, _, _, to, _]) => {
                return Some(Expr::assign(to.clone(), self.pure("pl::mvbits", operands, own)));
            }
            ("btest", [_, _]) => Type::Bool,
            ("popcnt" | "poppar" | "leadz" | "trailz", _) => Type::INT,
            _ if listed(HELPERS, name) || alike > 1 && operands.len() == 3 => own,
            _ => return None,
        };
        Some(self.pure(&format!("pl::{name}"), operands, ty))
    }
}
