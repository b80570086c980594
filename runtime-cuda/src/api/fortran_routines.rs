//! The Fortran forms of the routines, under the names that gfortran gives external procedures.

use std::ffi::c_int;

use super::openacc::{self as acc, property_text, wait_any};
use super::openacc_data as c;
use crate::backend::Stream;
use crate::construct::stack::routine;
use crate::error::refuse;
use crate::gfortran::Descriptor;
use crate::selection::{NO_VALUE_QUEUE, SYNCHRONOUS_QUEUE};
use crate::span::Span;

/// The nearest value that a C `int` holds.
fn int<T: From<c_int>>(number: Descriptor) -> T {
    (number.integer().clamp(c_int::MIN.into(), c_int::MAX.into()) as c_int).into()
}

fn optional_int(number: Descriptor) -> Option<c_int> {
    number.integer_at(0).map(|_| int(number))
}

fn queue_if_given(queue: Descriptor) -> c_int {
    optional_int(queue).unwrap_or(SYNCHRONOUS_QUEUE)
}

/// The length that was given, or else the size of the whole variable.
fn length(data: Descriptor, given: Descriptor, name: &'static str) -> usize {
    let whole = || {
        routine(name, |_| match data.view() {
            view if view.has_gaps() => refuse!("the array section must be contiguous"),
            view => Ok(view.hull().bytes),
        })
    };
    given.integer_at(0).map_or_else(whole, |bytes| bytes as usize)
}

/// Defines routines whose arguments are all integers, of any kind, over the C routines.
macro_rules! integer_routines {
    ($($name:ident = $in_c:ident($($parameter:ident),*) $(-> $result:ty)?;)*) => {$(export! {
        fn $name($($parameter: Descriptor),*) $(-> $result)? {
            acc::$in_c($(int($parameter)),*)
        }
    })*};
}

integer_routines! {
    pl_f_get_num_devices_ = pl_acc_get_num_devices(kind) -> c_int;
    pl_f_get_device_num_ = pl_acc_get_device_num(kind) -> c_int;
    pl_f_set_device_type_ = pl_acc_set_device_type(kind);
    pl_f_init_ = pl_acc_init(kind);
    pl_f_shutdown_ = pl_acc_shutdown(kind);
    pl_f_set_device_num_ = pl_acc_set_device_num(device, kind);
    pl_f_init_device_ = pl_acc_init_device(device, kind);
    pl_f_shutdown_device_ = pl_acc_shutdown_device(device, kind);
    pl_f_on_device_ = pl_acc_on_device(kind) -> c_int;
    pl_f_get_property_ = pl_acc_get_property(device, kind, property) -> usize;
    pl_f_async_test_ = pl_acc_async_test(queue) -> c_int;
    pl_f_async_test_device_ = pl_acc_async_test_device(queue, device) -> c_int;
    pl_f_async_test_all_ = pl_acc_async_test_all() -> c_int;
    pl_f_async_test_all_device_ = pl_acc_async_test_all_device(device) -> c_int;
    pl_f_wait_ = pl_acc_wait(queue);
    pl_f_wait_device_ = pl_acc_wait_device(queue, device);
    pl_f_wait_async_ = pl_acc_wait_async(queue, waiter);
    pl_f_wait_device_async_ = pl_acc_wait_device_async(queue, waiter, device);
    pl_f_wait_all_device_ = pl_acc_wait_all_device(device);
    pl_f_wait_all_async_ = pl_acc_wait_all_async(waiter);
    pl_f_wait_all_device_async_ = pl_acc_wait_all_device_async(waiter, device);
    pl_f_set_default_async_ = pl_acc_set_default_async(queue);
    pl_f_get_cuda_stream_ = pl_acc_get_cuda_stream(queue) -> usize;
}

/// Defines `name(a [, bytes])` and `name_async(a [, bytes], queue)` over the C routine.
macro_rules! data_routines {
    ($($name:literal $now:ident $later:ident: $in_c:ident;)*) => {$(export! {
        fn $now(data: Descriptor, bytes: Descriptor) {
            c::$in_c(data.view().first, length(data, bytes, $name), SYNCHRONOUS_QUEUE);
        }

        fn $later(data: Descriptor, second: Descriptor, third: Descriptor) {
            let (bytes, queue) = if third.integer_at(0).is_some() { (second, third) } else { (third, second) };
            c::$in_c(data.view().first, length(data, bytes, $name), optional_int(queue).unwrap_or(NO_VALUE_QUEUE));
        }
    })*};
}

data_routines! {
    "acc_copyin" pl_f_copyin_ pl_f_copyin_async_: pl_acc_copyin_async;
    "acc_create" pl_f_create_ pl_f_create_async_: pl_acc_create_async;
    "acc_copyout" pl_f_copyout_ pl_f_copyout_async_: pl_acc_copyout_async;
    "acc_copyout_finalize" pl_f_copyout_finalize_ pl_f_copyout_finalize_async_: pl_acc_copyout_finalize_async;
    "acc_delete" pl_f_delete_ pl_f_delete_async_: pl_acc_delete_async;
    "acc_delete_finalize" pl_f_delete_finalize_ pl_f_delete_finalize_async_: pl_acc_delete_finalize_async;
    "acc_update_device" pl_f_update_device_ pl_f_update_device_async_: pl_acc_update_device_async;
    "acc_update_self" pl_f_update_self_ pl_f_update_self_async_: pl_acc_update_self_async;
}

export! {
    fn pl_f_is_present_(data: Descriptor, bytes: Descriptor) -> c_int {
        c::pl_acc_is_present(data.view().first, length(data, bytes, "acc_is_present"))
    }

    fn pl_f_wait_any_(count: Descriptor, queues: usize, device: Descriptor) -> c_int {
        match wait_any("acc_wait_any", int(count), queues, optional_int(device)) {
            -1 => -1,
            index => index + 1,
        }
    }

    fn pl_f_omp_set_default_device_(number: Descriptor) {
        super::openmp::pl_omp_set_default_device(int(number));
    }

    fn pl_f_set_cuda_stream_(queue: Descriptor, stream: Descriptor) {
        acc::pl_acc_set_cuda_stream(int(queue), Stream(stream.integer() as usize));
    }

    fn pl_f_malloc_(bytes: Descriptor) -> usize {
        c::pl_acc_malloc(bytes.integer() as usize)
    }

    fn pl_f_map_data_(data: Descriptor, device_address: usize, bytes: Descriptor) {
        c::pl_acc_map_data(data.view().first, device_address, bytes.integer() as usize);
    }

    fn pl_f_unmap_data_(data: Descriptor) {
        c::pl_acc_unmap_data(data.view().first);
    }

    fn pl_f_deviceptr_(data: Descriptor) -> usize {
        c::pl_acc_deviceptr(data.view().first)
    }

    fn pl_f_memcpy_to_device_(to: usize, from: Descriptor, bytes: Descriptor, queue: Descriptor) {
        c::pl_acc_memcpy_to_device_async(to, from.view().first, bytes.integer() as usize, queue_if_given(queue));
    }

    fn pl_f_memcpy_from_device_(to: Descriptor, from: usize, bytes: Descriptor, queue: Descriptor) {
        c::pl_acc_memcpy_from_device_async(to.view().first, from, bytes.integer() as usize, queue_if_given(queue));
    }

    fn pl_f_memcpy_device_(to: usize, from: usize, bytes: Descriptor, queue: Descriptor) {
        c::pl_acc_memcpy_device_async(to, from, bytes.integer() as usize, queue_if_given(queue));
    }

    fn pl_f_memcpy_d2d_(
        to: Descriptor, from: Descriptor, bytes: Descriptor, to_device: Descriptor, from_device: Descriptor,
        queue: Descriptor,
    ) {
        let (to, from, bytes) = (to.view().first, from.view().first, bytes.integer() as usize);
        c::pl_acc_memcpy_d2d_async(to, from, bytes, int(to_device), int(from_device), queue_if_given(queue));
    }

    fn pl_f_get_property_string_(device: Descriptor, kind: Descriptor, key: Descriptor, string: usize, room: usize) {
        let text = property_text(int(device), int(kind), int(key)).unwrap_or_default().as_bytes();
        let string = Span::new(string, room);
        string.fill(b' ');
        Span::new(string.start, string.bytes.min(text.len())).copy_from(Span::of(text).start);
    }
}
