//! The Fortran forms of OpenACC's routines, which take any variable through an `ISO_Fortran_binding.h` descriptor.

use std::ffi::c_int;

use super::openacc::{property_text, wait_any};
use super::openacc_data as c;
use crate::construct::stack::routine;
use crate::error::refuse;
use crate::selection::{DeviceType, SYNCHRONOUS_QUEUE};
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

    fn first(self) -> usize {
        self.head().first
    }

    /// The size of the whole variable, which must be contiguous.
    fn bytes(self, name: &'static str) -> usize {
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

    /// The value of an integer of any kind.
    fn integer(self) -> i64 {
        match *Span::new(self.first(), self.head().element_bytes).to_vec() {
            [byte] => (byte as i8).into(),
            [a, b] => i16::from_ne_bytes([a, b]).into(),
            [a, b, c, d] => i32::from_ne_bytes([a, b, c, d]).into(),
            [a, b, c, d, e, f, g, h] => i64::from_ne_bytes([a, b, c, d, e, f, g, h]),
            _ => -1,
        }
    }

    /// The length that was given, or else the size of the whole variable.
    fn length(self, given: Option<Argument>, name: &'static str) -> usize {
        given.map_or_else(|| self.bytes(name), |length| length.integer() as usize)
    }

    fn queue(self) -> c_int {
        self.present().map_or(SYNCHRONOUS_QUEUE, |queue| queue.integer() as c_int)
    }

    fn present(self) -> Option<Argument> {
        (!self.0.is_null()).then_some(self)
    }
}

/// Defines `name(a [, bytes])` and `name_async(a [, bytes], queue)` over the C routine.
macro_rules! data_routines {
    ($($name:literal $now:ident $later:ident: $in_c:ident;)*) => {$(export! {
        fn $now(data: Argument, bytes: Argument) {
            c::$in_c(data.first(), data.length(bytes.present(), $name), SYNCHRONOUS_QUEUE);
        }

        fn $later(data: Argument, second: Argument, third: Argument) {
            let (bytes, queue) = match third.present() {
                Some(queue) => (second.present(), Some(queue)),
                None => (None, second.present()),
            };
            let queue = queue.map_or(crate::selection::NO_VALUE_QUEUE, |queue| queue.integer() as c_int);
            c::$in_c(data.first(), data.length(bytes, $name), queue);
        }
    })*};
}

data_routines! {
    "acc_copyin" pl_f_copyin pl_f_copyin_async: pl_acc_copyin_async;
    "acc_create" pl_f_create pl_f_create_async: pl_acc_create_async;
    "acc_copyout" pl_f_copyout pl_f_copyout_async: pl_acc_copyout_async;
    "acc_copyout_finalize" pl_f_copyout_finalize pl_f_copyout_finalize_async: pl_acc_copyout_finalize_async;
    "acc_delete" pl_f_delete pl_f_delete_async: pl_acc_delete_async;
    "acc_delete_finalize" pl_f_delete_finalize pl_f_delete_finalize_async: pl_acc_delete_finalize_async;
    "acc_update_device" pl_f_update_device pl_f_update_device_async: pl_acc_update_device_async;
    "acc_update_self" pl_f_update_self pl_f_update_self_async: pl_acc_update_self_async;
}

export! {
    fn pl_f_is_present(data: Argument, bytes: Argument) -> c_int {
        c::pl_acc_is_present(data.first(), data.length(bytes.present(), "acc_is_present"))
    }

    fn pl_f_wait_any(count: c_int, queues: usize, device: Option<&c_int>) -> c_int {
        match wait_any("acc_wait_any", count, queues, device.copied()) {
            -1 => -1,
            index => index + 1,
        }
    }

    fn pl_f_omp_set_default_device_8(number: i64) {
        super::openmp::pl_omp_set_default_device(number.clamp(c_int::MIN.into(), c_int::MAX.into()) as c_int);
    }

    fn pl_f_malloc(bytes: Argument) -> usize {
        c::pl_acc_malloc(bytes.integer() as usize)
    }

    fn pl_f_map_data(data: Argument, device_address: usize, bytes: Argument) {
        c::pl_acc_map_data(data.first(), device_address, bytes.integer() as usize);
    }

    fn pl_f_unmap_data(data: Argument) {
        c::pl_acc_unmap_data(data.first());
    }

    fn pl_f_deviceptr(data: Argument) -> usize {
        c::pl_acc_deviceptr(data.first())
    }

    fn pl_f_memcpy_to_device(to: usize, from: Argument, bytes: Argument, queue: Argument) {
        c::pl_acc_memcpy_to_device_async(to, from.first(), bytes.integer() as usize, queue.queue());
    }

    fn pl_f_memcpy_from_device(to: Argument, from: usize, bytes: Argument, queue: Argument) {
        c::pl_acc_memcpy_from_device_async(to.first(), from, bytes.integer() as usize, queue.queue());
    }

    fn pl_f_memcpy_device(to: usize, from: usize, bytes: Argument, queue: Argument) {
        c::pl_acc_memcpy_device_async(to, from, bytes.integer() as usize, queue.queue());
    }

    fn pl_f_memcpy_d2d(to: Argument, from: Argument, bytes: Argument, to_device: c_int, from_device: c_int, queue: Argument) {
        let bytes = bytes.integer() as usize;
        c::pl_acc_memcpy_d2d_async(to.first(), from.first(), bytes, to_device, from_device, queue.queue());
    }

    fn pl_f_get_property_string(number: c_int, device_type: DeviceType, property: c_int, string: Argument) {
        let text = property_text(number, device_type, property).unwrap_or_default().as_bytes();
        let string = Span::new(string.first(), string.head().element_bytes);
        string.fill(b' ');
        Span::new(string.start, string.bytes.min(text.len())).copy_from(Span::of(text).start);
    }
}
