//! The procedures of the Fortran module `pragmalift`, under the names that gfortran gives external procedures. The
//! length of a character argument comes last.

use std::ffi::c_int;

use super::{arrays, directives as c};
use crate::array::Array;
use crate::construct::stack::{innermost, routine};
use crate::device::Device;
use crate::error::refuse;
use crate::flags::Flags;
use crate::gfortran::{Descriptor, Polymorphic, components, literal};
use crate::selection::DeviceType;

/// Stands for the unknown last extent of an assumed-size array in a Fortran pointer.
const ANY_EXTENT: isize = i32::MAX as isize;

fn set_bounds(view: &mut Array, lower_bounds: Descriptor, is_assumed_size: bool) {
    let rank = view.rank;
    for (index, dimension) in view.dimensions[..rank].iter_mut().enumerate() {
        // gfortran gives an assumed-size array the last upper bound -1, whatever the lower one.
        let is_open = is_assumed_size && index + 1 == rank && dimension.lower + dimension.extent == 0;
        dimension.extent = if is_open { -1 } else { dimension.extent.max(0) };
        dimension.lower = lower_bounds.integer_at(index).unwrap_or(1) as isize;
    }
}

/// The section if there is one, unless the variable is not allocated.
fn meant(variable: &Array, section: Option<&Array>) -> Array {
    *section.filter(|_| variable.first != 0).unwrap_or(variable)
}

/// Defines procedures that take one integer of any kind.
macro_rules! number_calls {
    ($($name:ident: $in_c:ident;)*) => {$(export! {
        fn $name(number: Descriptor) {
            c::$in_c(number.integer() as c_int);
        }
    })*};
}

number_calls! {
    pl_if_: pl_if;
    pl_device_: pl_device;
    pl_async_: pl_async;
    pl_wait_: pl_wait;
    pl_wait_device_: pl_wait_device;
    pl_set_default_queue_: pl_set_default_queue;
}

export! {
    fn pl_view_(variable: Descriptor, lower_bounds: Descriptor, assumed_size: usize) -> Array {
        let mut view = Array::default();
        variable.describe(&mut view);
        set_bounds(&mut view, lower_bounds, assumed_size != 0);
        view
    }

    fn pl_object_view_(variable: Polymorphic, lower_bounds: Descriptor, assumed_size: usize) -> Array {
        let mut view = variable.view();
        set_bounds(&mut view, lower_bounds, assumed_size != 0);
        view
    }

    fn pl_pointer_view_(variable: usize) -> Array {
        Array::element(variable, size_of::<usize>())
    }

    fn pl_first_(view: &Array) -> usize {
        view.first
    }

    fn pl_integer_(number: Descriptor) -> i64 {
        number.integer()
    }

    fn pl_begin_(file: usize, line: Descriptor, length: usize) {
        c::pl_begin(literal(file, length), line.integer() as c_int);
    }

    fn pl_select_(device_type: Descriptor) {
        c::pl_select(DeviceType(device_type.integer() as c_int));
    }

    fn pl_offloaded_() -> c_int {
        c::pl_offloaded()
    }

    fn pl_map_(flags: Flags, name: usize, variable: &Array, section: Option<&Array>, length: usize) {
        arrays::pl_map_array(flags, literal(name, length), variable.first, meant(variable, section));
    }

    fn pl_map_implicitly_(flags: Flags, name: usize, variable: &Array, section: Option<&Array>, length: usize) {
        let hull = meant(variable, section).hull();
        c::pl_map_implicitly(flags, literal(name, length), hull.start, hull.bytes);
    }

    fn pl_enter_(flags: Flags, name: usize, variable: &Array, section: Option<&Array>, length: usize) {
        arrays::pl_enter_array(flags, literal(name, length), variable.first, meant(variable, section));
    }

    fn pl_exit_(flags: Flags, name: usize, variable: &Array, section: Option<&Array>, length: usize) {
        arrays::pl_exit_array(flags, literal(name, length), meant(variable, section));
    }

    fn pl_update_(flags: Flags, name: usize, variable: &Array, section: Option<&Array>, length: usize) {
        arrays::pl_update_array(flags, literal(name, length), meant(variable, section));
    }

    fn pl_attach_(name: usize, holder: &Array, target: &Array, length: usize) {
        components(holder, target).for_each(|it| c::pl_attach(literal(name, length), it.start, it.bytes));
    }

    fn pl_enter_attach_(name: usize, holder: &Array, target: &Array, length: usize) {
        components(holder, target).for_each(|it| c::pl_enter_attach(literal(name, length), it.start, it.bytes));
    }

    fn pl_exit_detach_(flags: Flags, name: usize, holder: &Array, target: &Array, length: usize) {
        components(holder, target).for_each(|it| c::pl_exit_detach(flags, literal(name, length), it.start, it.bytes));
    }

    fn pl_keep_together_(object: &Array) {
        let hull = object.hull();
        c::pl_keep_together(hull.start, hull.start, hull.bytes);
    }

    fn pl_preserve_(view: &Array) {
        arrays::pl_preserve_array(*view);
    }

    fn pl_forget_(view: &Array) {
        routine("pl_forget", |_| Device::started().try_for_each(|device| device.forget(view.hull())));
    }

    fn pl_device_address_(flags: Flags, name: usize, address: usize, length: usize) -> usize {
        c::pl_device_address(flags, literal(name, length), address)
    }

    fn pl_device_view_(flags: Flags, name: usize, view: &Array, length: usize) -> Array {
        let (name, mut view) = (literal(name, length), *view);
        innermost(|_| {
            if view.has_gaps() {
                refuse!("`{name}` is not contiguous, so it has no one device address. Name the array that it is part of");
            }
            Ok(())
        });
        view.dimensions.iter_mut().filter(|it| it.extent < 0).for_each(|dimension| dimension.extent = ANY_EXTENT);
        let is_empty = view.hull().bytes == 0;
        Array { first: c::pl_device_address(if is_empty { Flags::empty() } else { flags }, name, view.first), ..view }
    }
}
