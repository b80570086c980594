//! The kinds and types of the standard's own modules, with gfortran's values on 64-bit Linux.

use std::rc::Rc;

use crate::front::fortran::syntax::{self, Node};
use crate::source::Span;
use crate::source::fortran::{Role, Sentence};

const C_BINDING: &str = "integer, parameter :: c_signed_char = 1, c_short = 2, c_int = 4, c_long = 8, c_long_long = 8
    integer, parameter :: c_size_t = 8, c_intptr_t = 8, c_ptrdiff_t = 8, c_intmax_t = 8
    integer, parameter :: c_int8_t = 1, c_int16_t = 2, c_int32_t = 4, c_int64_t = 8
    integer, parameter :: c_int_least8_t = 1, c_int_least16_t = 2, c_int_least32_t = 4, c_int_least64_t = 8
    integer, parameter :: c_int_fast8_t = 1, c_int_fast16_t = 8, c_int_fast32_t = 8, c_int_fast64_t = 8
    integer, parameter :: c_float = 4, c_double = 8, c_long_double = 10, c_float128 = 16, c_bool = 1, c_char = 1
    integer, parameter :: c_float_complex = 4, c_double_complex = 8, c_long_double_complex = 10
    character, parameter :: c_null_char = achar(0), c_new_line = achar(10)
    type c_ptr
    end type
    type c_funptr
    end type
    type(c_ptr), parameter :: c_null_ptr = 0
    intrinsic c_loc, c_f_pointer, c_associated, c_sizeof";

const ENVIRONMENT: &str = "integer, parameter :: int8 = 1, int16 = 2, int32 = 4, int64 = 8
    integer, parameter :: real32 = 4, real64 = 8, real128 = 16, atomic_int_kind = 4, atomic_logical_kind = 4
    integer, parameter :: error_unit = 0, input_unit = 5, output_unit = 6
    integer, parameter :: numeric_storage_size = 32, character_storage_size = 8, file_storage_size = 8
    integer, parameter :: integer_kinds(5) = [1, 2, 4, 8, 16], real_kinds(4) = [4, 8, 10, 16]";

const ARITHMETIC: &str = "intrinsic ieee_is_nan, ieee_is_finite, ieee_copy_sign, ieee_selected_real_kind, ieee_value
    integer, parameter :: ieee_signaling_nan = 1, ieee_quiet_nan = 2, ieee_negative_inf = 3, ieee_negative_zero = 6
    integer, parameter :: ieee_positive_zero = 7, ieee_positive_inf = 10";

pub fn module(name: &str) -> Option<Rc<Node>> {
    let text = match name {
        "iso_c_binding" => C_BINDING,
        "iso_fortran_env" => ENVIRONMENT,
        "ieee_arithmetic" => ARITHMETIC,
        _ => return None,
    };
    let text = format!("module {name}\n{text}\nend");
    syntax::parse(text.lines().map(|line| Sentence::at(Role::Code, line, Span::default())).collect()).ok()?.pop()
}
