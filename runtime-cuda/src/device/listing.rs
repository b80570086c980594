//! The table of present data as an error message shows it.

use std::cmp::Reverse;
use std::fmt;
use std::time::Duration;

use super::{Device, Mapping, Origin};

const MOST_ROWS: usize = 20;
/// A thread that has failed too keeps the table for good.
const LONGEST_WAIT: Duration = Duration::from_secs(1);

/// What a message is about, which decides the rows that it shows first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Listing {
    pub device: usize,
    /// With none, the largest data comes first.
    pub near: Option<usize>,
}

impl fmt::Display for Listing {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let device = Device::get(self.device as i32).ok();
        let Some(table) = device.and_then(|device| device.table.try_lock_for(LONGEST_WAIT)) else { return Ok(()) };
        let mut rows: Vec<_> = table.mappings().collect();
        if rows.is_empty() {
            return write!(formatter, "\nNothing is present on device {}.", self.device);
        }
        rows.sort_by_key(|row| (self.near.map(|near| row.host.start.abs_diff(near)), Reverse(row.host.bytes)));
        let order = if self.near.is_some() { "nearest" } else { "largest" };
        write!(formatter, "\nPresent on device {}, the {order} first:", self.device)?;
        write!(formatter, "\n{:>16} {:>12} {:>10}  data", "host address", "bytes", "references")?;
        for row @ Mapping { host, name, site, .. } in rows.iter().take(MOST_ROWS) {
            let references = match row.origin {
                Origin::Mapped(_) | Origin::Member(_) => format!("{} + {}", row.structured, row.dynamic),
                Origin::Declared | Origin::Associated => "lasting".into(),
            };
            write!(formatter, "\n{:#16x} {:12} {references:>10}  `{name}`, from {site}", host.start, host.bytes)?;
        }
        match rows.get(MOST_ROWS..).filter(|rest| !rest.is_empty()) {
            Some(rest) => {
                let bytes: usize = rest.iter().map(|row| row.host.bytes).sum();
                write!(formatter, "\n{:16} {bytes:12} {:10}  and {} more", "", "", rest.len())
            }
            None => Ok(()),
        }
    }
}
