//! The Fortran forms of the routines, where they differ from those of C.

use std::ffi::c_int;

use super::fortran_argument::Argument;
use super::openacc::{self as acc, property_text, wait_any};
use super::openacc_data as c;
use crate::backend::Stream;
use crate::selection::{NO_VALUE_QUEUE, SYNCHRONOUS_QUEUE};
use crate::span::Span;

/// Defines routines whose arguments are all integers, of any kind, over the C routines.
macro_rules! integer_routines {
    ($($name:ident = $in_c:ident($($parameter:ident),*) $(-> $result:ty)?;)*) => {$(export! {
        fn $name($($parameter: Argument),*) $(-> $result)? {
            acc::$in_c($($parameter.int()),*)
        }
    })*};
}

integer_routines! {
    pl_f_get_num_devices = pl_acc_get_num_devices(kind) -> c_int;
    pl_f_get_device_num = pl_acc_get_device_num(kind) -> c_int;
    pl_f_set_device_type = pl_acc_set_device_type(kind);
    pl_f_init = pl_acc_init(kind);
    pl_f_shutdown = pl_acc_shutdown(kind);
    pl_f_set_device_num = pl_acc_set_device_num(device, kind);
    pl_f_init_device = pl_acc_init_device(device, kind);
    pl_f_shutdown_device = pl_acc_shutdown_device(device, kind);
    pl_f_on_device = pl_acc_on_device(kind) -> c_int;
    pl_f_get_property = pl_acc_get_property(device, kind, property) -> usize;
    pl_f_async_test = pl_acc_async_test(queue) -> c_int;
    pl_f_async_test_device = pl_acc_async_test_device(queue, device) -> c_int;
    pl_f_async_test_all_device = pl_acc_async_test_all_device(device) -> c_int;
    pl_f_wait = pl_acc_wait(queue);
    pl_f_wait_device = pl_acc_wait_device(queue, device);
    pl_f_wait_async = pl_acc_wait_async(queue, waiter);
    pl_f_wait_device_async = pl_acc_wait_device_async(queue, waiter, device);
    pl_f_wait_all_device = pl_acc_wait_all_device(device);
    pl_f_wait_all_async = pl_acc_wait_all_async(waiter);
    pl_f_wait_all_device_async = pl_acc_wait_all_device_async(waiter, device);
    pl_f_set_default_async = pl_acc_set_default_async(queue);
    pl_f_get_cuda_stream = pl_acc_get_cuda_stream(queue) -> usize;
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
            let queue = queue.map_or(NO_VALUE_QUEUE, Argument::int);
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

    fn pl_f_wait_any(count: Argument, queues: usize, device: Argument) -> c_int {
        match wait_any("acc_wait_any", count.int(), queues, device.present().map(Argument::int)) {
            -1 => -1,
            index => index + 1,
        }
    }

    fn pl_f_omp_set_default_device_8(number: i64) {
        super::openmp::pl_omp_set_default_device(number.clamp(c_int::MIN.into(), c_int::MAX.into()) as c_int);
    }

    fn pl_f_set_cuda_stream(queue: Argument, stream: Argument) {
        acc::pl_acc_set_cuda_stream(queue.int(), Stream(stream.integer() as usize));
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

    fn pl_f_memcpy_d2d(
        to: Argument, from: Argument, bytes: Argument, to_device: Argument, from_device: Argument, queue: Argument,
    ) {
        let bytes = bytes.integer() as usize;
        c::pl_acc_memcpy_d2d_async(to.first(), from.first(), bytes, to_device.int(), from_device.int(), queue.queue());
    }

    fn pl_f_get_property_string(device: Argument, kind: Argument, property: Argument, string: Argument) {
        let text = property_text(device.int(), kind.int(), property.int()).unwrap_or_default().as_bytes();
        let string = string.element();
        string.fill(b' ');
        Span::new(string.start, string.bytes.min(text.len())).copy_from(Span::of(text).start);
    }
}
