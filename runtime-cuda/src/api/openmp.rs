//! OpenMP's device queries and device memory routines. They return a status for failure wherever they have one.

use std::ffi::c_int;

use super::array;
use super::openacc_data::argument;
use crate::construct::Construct;
use crate::construct::stack::routine;
use crate::device::Device;
use crate::emulator;
use crate::error::{Error, Result};
use crate::flags::Flags;
use crate::selection;
use crate::span::Span;

/// With no GPU the host is number 0, and these routines still work there.
fn device(number: c_int) -> Result<Option<&'static Device>> {
    if number == selection::device_count() { Ok(None) } else { selection::numbered_device(number) }
}

fn on_device<T: Default>(name: &'static str, number: c_int, action: impl FnOnce(&mut Construct) -> Result<T>) -> T {
    routine(name, |construct| {
        construct.set_device(device(number)?);
        action(construct)
    })
}

/// Zero for success. A fault of the device still ends the program.
fn status(name: &'static str, action: impl FnOnce(&mut Construct) -> Result) -> c_int {
    routine(name, |construct| match action(construct) {
        Err(Error::Program(_)) => Ok(libc::EINVAL),
        other => other.map(|()| 0),
    })
}

fn invalid() -> Error {
    Error::Program("invalid argument".into())
}

fn copy(construct: &mut Construct, to: usize, from: usize, bytes: usize, devices: [c_int; 2]) -> Result {
    let (to_device, from_device) = (device(devices[0])?, device(devices[1])?);
    construct.set_device(from_device.or(to_device));
    match (to_device, from_device) {
        (Some(_), None) => construct.copy_to_device(to, argument(from, bytes)),
        (None, Some(_)) => construct.copy_from_device(argument(to, bytes), from),
        _ => construct.copy_on_device(Span::new(to, bytes), from),
    }
}

/// One side of a rectangular copy. The slowest dimension comes first.
#[derive(Clone, Copy)]
struct Rectangle<'a> {
    address: usize,
    offsets: &'a [usize],
    dimensions: &'a [usize],
}

impl Rectangle<'_> {
    fn fits(self, volume: &[usize]) -> bool {
        let ends = self.offsets.iter().zip(volume).map(|(offset, extent)| offset.saturating_add(*extent));
        let is_complete = self.offsets.len() == volume.len() && self.dimensions.len() == volume.len();
        self.address != 0 && is_complete && ends.zip(self.dimensions).all(|(end, &dimension)| end <= dimension)
    }

    /// The address of the element that is `index` elements into `volume`.
    fn element(self, mut index: usize, volume: &[usize], element_bytes: usize) -> usize {
        let (mut address, mut stride) = (self.address, element_bytes);
        for ((extent, offset), dimension) in volume.iter().zip(self.offsets).zip(self.dimensions).rev() {
            address += (offset + index % extent) * stride;
            index /= extent;
            stride *= dimension;
        }
        address
    }
}

/// How many elements at a time are contiguous on both sides.
fn run_length(volume: &[usize], sides: [Rectangle; 2]) -> usize {
    let is_partial = |&axis: &usize| sides.iter().any(|side| side.dimensions[axis] != volume[axis]);
    volume[(0..volume.len()).rfind(is_partial).unwrap_or(0)..].iter().product()
}

/// An asynchronous copy runs at once, so it first waits for all sibling tasks, which include those it depends on.
fn await_dependences(count: c_int) {
    // SAFETY: the name is terminated, both GCC's and LLVM's libraries give it this type, and null becomes `None`.
    let taskwait: Option<extern "C" fn()> =
        unsafe { std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"GOMP_taskwait".as_ptr())) };
    if let Some(taskwait) = taskwait.filter(|_| count > 0) {
        taskwait();
    }
}

export! {
    fn pl_omp_get_num_devices() -> c_int {
        selection::device_count()
    }

    fn pl_omp_get_initial_device() -> c_int {
        selection::device_count()
    }

    fn pl_omp_get_device_num() -> c_int {
        if emulator::in_kernel() { emulator::active_device() as c_int } else { selection::device_count() }
    }

    fn pl_omp_get_default_device() -> c_int {
        selection::device_number()
    }

    fn pl_omp_set_default_device(number: c_int) {
        selection::set_task_device_number(number);
    }

    fn pl_omp_target_alloc(bytes: usize, number: c_int) -> usize {
        on_device("omp_target_alloc", number, |construct| construct.allocate(bytes))
    }

    fn pl_omp_target_free(address: usize, number: c_int) {
        on_device("omp_target_free", number, |construct| construct.free(address));
    }

    fn pl_omp_target_is_present(host: usize, number: c_int) -> c_int {
        (pl_omp_get_mapped_ptr(host, number) != 0).into()
    }

    fn pl_omp_target_is_accessible(_host: usize, _bytes: usize, number: c_int) -> c_int {
        device(number).is_ok_and(|device| device.is_none() || selection::is_memory_shared()).into()
    }

    fn pl_omp_get_mapped_ptr(host: usize, number: c_int) -> usize {
        let address = |construct: &mut Construct| construct.present_address(Flags::IF_PRESENT, argument(host, 0));
        on_device("omp_get_mapped_ptr", number, address).unwrap_or(0)
    }

    fn pl_omp_target_memcpy(
        to: usize, from: usize, bytes: usize, to_offset: usize, from_offset: usize,
        to_device: c_int, from_device: c_int,
    ) -> c_int {
        status("omp_target_memcpy", |construct| {
            if bytes > 0 && (to == 0 || from == 0) {
                return Err(invalid());
            }
            copy(construct, to.wrapping_add(to_offset), from.wrapping_add(from_offset), bytes, [to_device, from_device])
        })
    }

    fn pl_omp_target_memcpy_rect(
        to: usize, from: usize, element_bytes: usize, rank: c_int, volume: usize,
        to_offsets: usize, from_offsets: usize, to_dimensions: usize, from_dimensions: usize,
        to_device: c_int, from_device: c_int,
    ) -> c_int {
        if to == 0 && from == 0 {
            // This form asks how many dimensions are supported.
            return c_int::MAX;
        }
        let list = |address| array::<usize>(address, rank.max(0) as usize);
        let to = Rectangle { address: to, offsets: list(to_offsets), dimensions: list(to_dimensions) };
        let from = Rectangle { address: from, offsets: list(from_offsets), dimensions: list(from_dimensions) };
        let volume = list(volume);
        status("omp_target_memcpy_rect", |construct| {
            if volume.is_empty() || !to.fits(volume) || !from.fits(volume) {
                return Err(invalid());
            }
            let run = run_length(volume, [to, from]);
            (0..volume.iter().product()).step_by(run.max(1)).try_for_each(|index| {
                let [to, from] = [to, from].map(|side| side.element(index, volume, element_bytes));
                copy(construct, to, from, run * element_bytes, [to_device, from_device])
            })
        })
    }

    fn pl_omp_target_memcpy_async(
        to: usize, from: usize, bytes: usize, to_offset: usize, from_offset: usize,
        to_device: c_int, from_device: c_int, dependences: c_int, _objects: usize,
    ) -> c_int {
        await_dependences(dependences);
        pl_omp_target_memcpy(to, from, bytes, to_offset, from_offset, to_device, from_device)
    }

    fn pl_omp_target_memcpy_rect_async(
        to: usize, from: usize, element_bytes: usize, rank: c_int, volume: usize,
        to_offsets: usize, from_offsets: usize, to_dimensions: usize, from_dimensions: usize,
        to_device: c_int, from_device: c_int, dependences: c_int, _objects: usize,
    ) -> c_int {
        await_dependences(dependences);
        pl_omp_target_memcpy_rect(
            to, from, element_bytes, rank, volume, to_offsets, from_offsets, to_dimensions, from_dimensions, to_device,
            from_device,
        )
    }

    fn pl_omp_target_associate_ptr(host: usize, address: usize, bytes: usize, offset: usize, number: c_int) -> c_int {
        status("omp_target_associate_ptr", |construct| {
            construct.set_device(Some(device(number)?.ok_or_else(invalid)?));
            construct.associate(argument(host, bytes), address.wrapping_add(offset))
        })
    }

    fn pl_omp_target_disassociate_ptr(host: usize, number: c_int) -> c_int {
        status("omp_target_disassociate_ptr", |construct| {
            construct.set_device(Some(device(number)?.ok_or_else(invalid)?));
            construct.disassociate(host)
        })
    }
}
