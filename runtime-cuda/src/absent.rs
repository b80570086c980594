//! Pointers that kernels were given although nothing is present where they lead. OpenMP and OpenACC allow that as long
//! as the kernel does not follow one, so they are the first suspects when a kernel fails, as are absent globals.

use std::collections::VecDeque;
use std::fmt;

use parking_lot::Mutex;

use crate::error::{Site, Text};

const MOST_KEPT: usize = 16;

struct Pointer {
    site: Site,
    name: String,
    address: usize,
}

/// The latest comes first.
static POINTERS: Mutex<VecDeque<Pointer>> = Mutex::new(VecDeque::new());

/// The keys of the globals that routines name and that were not present at the latest launch.
static GLOBALS: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn note_globals(keys: Vec<String>) {
    *GLOBALS.lock() = keys;
}

pub fn note(site: Site, name: Text, address: usize) {
    let mut pointers = POINTERS.lock();
    if !pointers.iter().any(|known| known.address == address && known.site == site) {
        pointers.truncate(MOST_KEPT - 1);
        pointers.push_front(Pointer { site, name: name.to_string(), address });
    }
}

/// The name of the one that a kernel most likely followed to `address`.
pub fn leading_to(address: usize) -> Option<String> {
    let pointers = POINTERS.lock();
    let nearest = pointers.iter().min_by_key(|pointer| (pointer.address > address, pointer.address.abs_diff(address)));
    nearest.map(|pointer| pointer.name.clone())
}

/// The end of a message about a failed kernel.
pub struct AbsentPointers;

impl fmt::Display for AbsentPointers {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut names: Vec<_> = POINTERS.lock().iter().map(|it| format!("`{}` at {}", it.name, it.site)).collect();
        names.dedup();
        if names.is_empty() {
            return Ok(());
        }
        write!(formatter, ". These pointers or arrays led to no present data: {}", names.join(", "))
    }
}

/// The end of a message about a kernel that may have followed a null pointer.
pub struct AbsentGlobals;

impl fmt::Display for AbsentGlobals {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut names: Vec<_> = GLOBALS.lock().iter().take(MOST_KEPT).map(|key| format!("`{key}`")).collect();
        names.dedup();
        if names.is_empty() {
            return Ok(());
        }
        let fix = "name each in a declare directive or a data clause";
        write!(formatter, ". Device routines use globals that are not present ({}): {fix}", names.join(", "))
    }
}
