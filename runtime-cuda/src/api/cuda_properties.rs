//! What the CUDA runtime API tells about an emulated device.

use std::ffi::c_int;

use super::cuda_runtime::{Status, device_index};
use crate::backend::Backend;
use crate::emulator::{Emulator, Kernel};

/// The emulator's `cudaDeviceProp`.
#[repr(C)]
pub struct Properties {
    name: [u8; 256],
    memory: usize,
    shared_bytes_per_block: usize,
    warp_size: c_int,
    threads_per_block: c_int,
    largest_block: [u32; 3],
    largest_grid: [u32; 3],
    compute_capability: [c_int; 2],
    multiprocessors: c_int,
    threads_per_multiprocessor: c_int,
}

impl Properties {
    pub(super) fn of(device: c_int) -> Result<Self, Status> {
        let description = Emulator.describe(device_index(device)?)?;
        let mut name = [0; 256];
        name[..description.name.len()].copy_from_slice(description.name.as_bytes());
        Ok(Properties {
            name,
            memory: description.memory,
            shared_bytes_per_block: 48 << 10,
            warp_size: 32,
            threads_per_block: Kernel::MOST_THREADS as c_int,
            largest_block: Kernel::LARGEST_BLOCK,
            largest_grid: Kernel::LARGEST_GRID,
            compute_capability: [8, 0],
            multiprocessors: description.multiprocessors,
            threads_per_multiprocessor: 2048,
        })
    }

    /// By its number in `cudaDeviceAttr`.
    pub(super) fn attribute(&self, number: c_int) -> Option<c_int> {
        Some(match number {
            1 => self.threads_per_block,
            8 => self.shared_bytes_per_block as c_int,
            10 => self.warp_size,
            16 => self.multiprocessors,
            39 => self.threads_per_multiprocessor,
            75 => self.compute_capability[0],
            76 => self.compute_capability[1],
            _ => return None,
        })
    }
}
