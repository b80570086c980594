//! Intrinsic procedures.

mod elemental;
mod inquiry;
mod model;
mod reduction;
mod transformation;

pub use transformation::{flattened, reshaped};

use super::procedure::arrange;
use super::value::Value;
use super::{Lowered, Lowerer, invalid, refused};
use crate::front::fortran::syntax::{Argument, Category, Term};
use crate::ir::{Expr, Type};
use crate::source::Span;
use crate::spelling::listed;

/// Names with a blank between them, and their argument keywords.
type Table = &'static [(&'static str, &'static str)];
type Handler = fn(&mut Lowerer, &Call) -> Lowered<Value>;

const FAMILIES: [(Table, Handler); 5] = [
    (elemental::NAMES, |lowerer, call| lowerer.elemental_intrinsic(call)),
    (inquiry::NAMES, |lowerer, call| lowerer.inquiry(call)),
    (model::NAMES, |lowerer, call| lowerer.model_inquiry(call)),
    (reduction::NAMES, |lowerer, call| lowerer.reduction(call)),
    (transformation::NAMES, |lowerer, call| lowerer.transformation(call)),
];

/// The old names for one type each, after the generic name that covers them.
const SPECIFICS: &str = "abs iabs dabs cabs zabs cdabs, acos dacos, aimag dimag imag, aint dint, anint dnint, asin dasin, \
    atan datan, atan2 datan2, conjg dconjg, cos dcos ccos zcos, cosh dcosh, dim idim ddim, erf derf, erfc derfc, \
    exp dexp cexp zexp cdexp, gamma dgamma, iand and, ieor xor, int ifix idint, ior or, log alog dlog clog zlog, \
    log10 alog10 dlog10, log_gamma lgamma algama dlgama, max max0 amax1 dmax1, min min0 amin1 dmin1, mod amod dmod, \
    nint idnint, shiftl lshift, shifta rshift, sign isign dsign, sin dsin csin zsin, sinh dsinh, dble dfloat dreal, \
    sqrt dsqrt csqrt zsqrt cdsqrt, tan dtan, tanh dtanh, isnan ieee_is_nan, sign ieee_copy_sign, ichar iachar, \
    achar char, sizeof c_sizeof, selected_real_kind ieee_selected_real_kind";

const HOST_ONLY: &str = "adjustl adjustr command_argument_count cpu_time date_and_time execute_command_line \
    extends_type_of get_command get_command_argument get_environment_variable index move_alloc pack rand random_number \
    random_seed repeat same_type_as scan sleep system_clock unpack verify";

/// The intrinsics that define an argument.
const SUBROUTINES: [&str; 2] = ["mvbits", "c_f_pointer"];

fn find(name: &str) -> Option<(&str, &'static str, Handler)> {
    let name = SPECIFICS
        .split(',')
        .find(|group| listed(group, name))
        .and_then(|group| group.split_whitespace().next())
        .unwrap_or(name);
    FAMILIES
        .iter()
        .find_map(|(table, handler)| table.iter().find(|row| listed(row.0, name)).map(|row| (name, row.1, *handler)))
}

pub fn exists(name: &str) -> bool {
    find(name).is_some() || listed(HOST_ONLY, name)
}

/// Whether it is an intrinsic that defines none of its arguments.
pub fn is_function(name: &str) -> bool {
    find(name).is_some() && !SUBROUTINES.contains(&name)
}

pub struct Call<'a> {
    name: &'a str,
    keywords: Vec<String>,
    terms: Vec<Option<&'a Term>>,
    span: Span,
}

impl<'a> Call<'a> {
    fn optional(&self, keyword: &str) -> Option<&'a Term> {
        self.terms[self.keywords.iter().position(|each| each == keyword)?]
    }

    fn required(&self, place: usize) -> Lowered<&'a Term> {
        self.terms.get(place).copied().flatten().ok_or_else(|| self.misused())
    }

    fn misused(&self) -> crate::report::Diagnostic {
        invalid(self.span, format!("`{}` does not take these arguments", self.name))
    }
}

impl Lowerer<'_> {
    pub(super) fn intrinsic(&mut self, written: &str, arguments: &[Argument], span: Span) -> Lowered<Value> {
        let (name, keywords, handler) = find(written)
            .ok_or_else(|| refused(span, format!("`{written}`"), "call it on the host, or write it as a loop"))?;
        let keywords: Vec<String> = match keywords {
            "a1…" => (1..=arguments.len()).map(|place| format!("a{place}")).collect(),
            _ => keywords.split_whitespace().map(str::to_owned).collect(),
        };
        let terms = arrange(&keywords, arguments.iter().map(|argument| (argument.keyword.clone(), &argument.value)));
        let call = Call { name, terms: terms.clone().unwrap_or_default(), keywords, span };
        terms.ok_or_else(|| call.misused())?;
        let value = handler(self, &call)?;
        self.check_on_device(value.ty(), span).map(|()| value)
    }

    /// The type that the call's `kind` argument gives, or the default.
    fn result_type(&mut self, call: &Call, category: Category) -> Lowered<Type> {
        self.kinded(category, call.optional("kind"))
    }

    /// A `dim` argument, counted from 0.
    fn dimension(&mut self, term: &Term, rank: usize) -> Lowered<usize> {
        let dim = self
            .constant_integer(term)
            .map_err(|_| refused(term.span, "a `dim` that is not constant", "select among constant ones"))?;
        usize::try_from(dim.saturating_sub(1))
            .ok()
            .filter(|&dim| dim < rank)
            .ok_or_else(|| invalid(term.span, "the array has no such dimension"))
    }

    /// An array of rank 1 with these elements.
    fn listed_array(&mut self, name: &str, elements: Vec<Expr>, ty: &Type) -> Value {
        let array = self.temporary_like(name, ty, &[super::value::Extent::of(Expr::integer(elements.len() as i64))]);
        for (place, element) in elements.into_iter().enumerate() {
            let store = self.store(array.at(&[Expr::integer(place as i64)]), element);
            self.emit(store);
        }
        array
    }
}
