//! Constructs that act on devices themselves: `init`, `shutdown` and `set`.

use super::Construct;
use crate::backend::backend;
use crate::device::Device;
use crate::error::{Result, refuse};
use crate::selection::{self, DeviceType};

impl Construct {
    /// Whether the construct is enabled and names, or defaults to, the GPU type.
    fn is_for_gpus(&self) -> Result<bool> {
        Ok(self.enabled && !self.device_type.unwrap_or(DeviceType::CURRENT).is_host()?)
    }

    /// Starts the named device, or else the current one, so that the program's first region does not pay for that.
    pub fn initialize(&mut self) -> Result {
        if !self.is_for_gpus()? {
            return Ok(());
        }
        let number = self.device_number.unwrap_or_else(selection::device_number);
        if let Some(device) = selection::numbered_device(number)? {
            device.activate()?;
            backend().synchronize_all()?;
        }
        // Starting a device does not select it, for the program's own CUDA calls either.
        selection::device(None)?.map_or(Ok(()), Device::activate)
    }

    pub fn shut_down(&mut self) -> Result {
        if !self.is_for_gpus()? {
            return Ok(());
        }
        let is_named = |device: &&Device| self.device_number.is_none_or(|number| number == device.number as i32);
        Device::started().filter(is_named).try_for_each(Device::shut_down)
    }

    /// Makes the construct's device type and number the thread's current ones.
    pub fn select(&mut self) -> Result {
        if !self.enabled {
            return Ok(());
        }
        let device_type = self.device_type.unwrap_or(DeviceType::CURRENT);
        let on_host = device_type.is_host()?;
        if let Some(number) = self.device_number.filter(|_| !on_host || device_type == DeviceType::NONE) {
            let count = Device::count()?;
            if number >= count as i32 {
                refuse!("there is no device {number}: the devices are numbered from 0 to {}", count - 1);
            }
            selection::set_device_number(number);
        }
        selection::set_on_host(on_host);
        // The program's own CUDA and library calls follow the selection.
        match self.device_number {
            Some(_) => selection::device(None)?.map_or(Ok(()), Device::activate),
            None => Ok(()),
        }
    }
}
