//! An argument from Fortran, in an `ISO_Fortran_binding.h` descriptor so that it may have any type and rank.

use std::ffi::c_int;

use crate::construct::stack::routine;
use crate::error::refuse;
use crate::selection::SYNCHRONOUS_QUEUE;
use crate::span::Span;

/// gfortran's `CFI_cdesc_t`, which `rank` dimensions follow.
#[repr(C)]
pub struct Descriptor {
    first: usize,
    element_bytes: usize,
    version: c_int,
    rank: i8,
    attribute: i8,
    element_type: i16,
}

#[repr(C)]
struct Dimension {
    lower: isize,
    extent: isize,
    stride: isize,
}

/// A pointer, since the dimensions lie beyond what a reference to the head may reach.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Argument(*const Descriptor);

impl Argument {
    fn head(&self) -> &Descriptor {
        // SAFETY: the interfaces in `openacc_lib.h` make the compiler pass a descriptor that outlives the call.
        unsafe { &*self.0 }
    }

    pub fn first(self) -> usize {
        self.head().first
    }

    /// The size of the whole variable, which must be contiguous.
    pub fn bytes(self, name: &'static str) -> usize {
        let dimensions = super::array::<Dimension>(self.0.wrapping_add(1) as usize, self.head().rank as usize);
        routine(name, |_| {
            if self.first() == 0 || dimensions.iter().any(|dimension| dimension.extent == 0) {
                return Ok(0);
            }
            dimensions.iter().try_fold(self.head().element_bytes, |bytes, dimension| match dimension.extent {
                ..0 => refuse!("the size of an assumed-size array is unknown: pass its length in bytes too"),
                2.. if dimension.stride != bytes as isize => refuse!("the array section must be contiguous"),
                extent => Ok(bytes * extent as usize),
            })
        })
    }

    pub fn element(self) -> Span {
        Span::new(self.first(), self.head().element_bytes)
    }

    /// The nearest value that a C `int` holds.
    pub fn int<T: From<c_int>>(self) -> T {
        (self.integer().clamp(c_int::MIN.into(), c_int::MAX.into()) as c_int).into()
    }

    /// The value of an integer of any kind.
    pub fn integer(self) -> i64 {
        match *self.element().to_vec() {
            [byte] => (byte as i8).into(),
            [a, b] => i16::from_ne_bytes([a, b]).into(),
            [a, b, c, d] => i32::from_ne_bytes([a, b, c, d]).into(),
            [a, b, c, d, e, f, g, h] => i64::from_ne_bytes([a, b, c, d, e, f, g, h]),
            _ => -1,
        }
    }

    /// The length that was given, or else the size of the whole variable.
    pub fn length(self, given: Option<Argument>, name: &'static str) -> usize {
        given.map_or_else(|| self.bytes(name), |length| length.integer() as usize)
    }

    pub fn queue(self) -> c_int {
        self.present().map_or(SYNCHRONOUS_QUEUE, Argument::int)
    }

    pub fn present(self) -> Option<Argument> {
        (!self.0.is_null()).then_some(self)
    }
}
