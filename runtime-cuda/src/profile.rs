//! `PRAGMALIFT_PROFILE`: time and bytes for each source line, printed when the program exits.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::sync::Once;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::device::Channel;
use crate::error::{Result, Site, print_line};

/// From this many copies on, data that a construct brings and takes away each time is worth a hint.
const OFTEN: u64 = 10;

/// A kernel, or a transfer of one variable in one direction.
pub struct Work {
    pub site: Site,
    pub what: String,
    pub bytes: usize,
    /// The data is copied because it comes to the device or leaves it, and not because an `update` asks.
    pub comes_or_goes: bool,
}

/// Work that has its queue to itself, so that the host's clock measures it.
pub struct Timer {
    work: Work,
    channel: Channel,
    start: Instant,
}

#[derive(Default)]
struct Totals {
    calls: u64,
    time: Duration,
    bytes: usize,
    comings_and_goings: u64,
}

/// By site and by what was done.
#[derive(Default)]
struct Profile(BTreeMap<(String, String), Totals>);

static PROFILE: Mutex<Profile> = Mutex::new(Profile(BTreeMap::new()));

impl Timer {
    pub fn start(channel: Channel, work: Work) -> Result<Self> {
        channel.queue.synchronize()?;
        Ok(Timer { work, channel, start: Instant::now() })
    }

    pub fn stop(self) -> Result {
        static REGISTERED: Once = Once::new();
        self.channel.queue.synchronize()?;
        let time = self.start.elapsed();
        // SAFETY: `print` takes no argument and does not unwind.
        REGISTERED.call_once(|| _ = unsafe { libc::atexit(print) });
        PROFILE.lock().add(self.work, time);
        Ok(())
    }
}

extern "C" fn print() {
    print_line(format_args!("{}", PROFILE.lock()));
}

impl Profile {
    fn add(&mut self, work: Work, time: Duration) {
        let totals = self.0.entry((work.site.to_string(), work.what)).or_default();
        totals.calls += 1;
        totals.time += time;
        totals.bytes += work.bytes;
        totals.comings_and_goings += u64::from(work.comes_or_goes);
    }
}

impl fmt::Display for Profile {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let mut rows: Vec<_> = self.0.iter().collect();
        rows.sort_by_key(|(_, totals)| std::cmp::Reverse(totals.time));
        let width = rows.iter().map(|((site, _), _)| site.chars().count()).max().unwrap_or(0).max("where".len());
        write!(formatter, "{:>11} {:>9} {:>14} {:>7}  {:width$}  what", "ms", "calls", "bytes", "GB/s", "where")?;
        for ((site, what), Totals { calls, time, bytes, .. }) in &rows {
            let (mut size, mut rate) = (String::new(), String::new());
            if *bytes > 0 {
                write!(size, "{bytes}")?;
                write!(rate, "{:.2}", *bytes as f64 / time.as_nanos().max(1) as f64)?;
            }
            let milliseconds = time.as_secs_f64() * 1e3;
            write!(formatter, "\n{milliseconds:11.3} {calls:9} {size:>14} {rate:>7}  {site:width$}  {what}")?;
        }
        for ((site, what), totals) in rows.iter().filter(|(_, totals)| totals.comings_and_goings >= OFTEN) {
            let advice = "a data region further out would keep it on the device";
            write!(formatter, "\n{site}: note: {what} happened {} times; {advice}", totals.comings_and_goings)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Text;

    #[test]
    fn the_longest_comes_first_and_only_repeated_mapping_gets_a_note() {
        let mut profile = Profile::default();
        for _ in 0..OFTEN {
            for (line, what, bytes, comes_or_goes) in
                [(7, "upload a", 500, true), (9, "download b", 8, false), (12, "kernel", 0, false)]
            {
                let work = Work { site: Site::Line(Text::of(c"a.c"), line), what: what.into(), bytes, comes_or_goes };
                profile.add(work, Duration::from_micros(line as u64));
            }
        }
        let expected = [
            "         ms     calls          bytes    GB/s  where   what",
            "      0.120        10                         a.c:12  kernel",
            "      0.090        10             80    0.00  a.c:9   download b",
            "      0.070        10           5000    0.07  a.c:7   upload a",
            "a.c:7: note: upload a happened 10 times; a data region further out would keep it on the device",
        ];
        assert_eq!(profile.to_string(), expected.join("\n"));
    }
}
