//! Data clauses on sections that may have gaps. `pragmalift/host.h` documents each function.

use super::directives::{pl_enter, pl_exit, pl_fail, pl_map, pl_preserve};
use crate::array::{Array, Dimension};
use crate::construct::stack::innermost;
use crate::error::Text;
use crate::flags::Flags;
use crate::span::Span;

/// Applies a clause to the hull, but leaves copying back to each run so that the gaps keep the host's values.
fn around_gaps(flags: Flags, section: &Array, of_runs: Flags, clause: impl Fn(Flags, Span)) {
    if !(flags.contains(Flags::FROM) && section.has_gaps()) {
        return clause(flags, section.hull());
    }
    clause((flags - Flags::FROM) | of_runs, section.hull());
    section.runs().for_each(|run| clause((flags - Flags::TO - Flags::ZERO) | of_runs, run));
}

export! {
    fn pl_element(first: usize, bytes: usize) -> Array {
        Array::element(first, bytes)
    }

    fn pl_repeat(part: Array, count: isize, stride: isize) -> Array {
        part.repeated(Dimension { lower: 0, extent: count.max(0), stride }).unwrap_or_else(|| {
            pl_fail(Text::of(c"a section has more than 15 dimensions"));
            part
        })
    }

    fn pl_map_array(flags: Flags, name: Text, base: usize, section: Array) {
        around_gaps(flags, &section, Flags::empty(), |flags, span| pl_map(flags, name, base, span.start, span.bytes));
    }

    fn pl_enter_array(flags: Flags, name: Text, base: usize, section: Array) {
        let hull = section.hull();
        pl_enter(flags, name, base, hull.start, hull.bytes);
    }

    fn pl_exit_array(flags: Flags, name: Text, section: Array) {
        around_gaps(flags, &section, Flags::ONE_COUNT, |flags, span| pl_exit(flags, name, span.start, span.bytes));
    }

    fn pl_update_array(flags: Flags, name: Text, section: Array) {
        innermost(|construct| section.sheets().try_for_each(|rows| construct.update_rows(flags, name, rows)));
    }

    fn pl_preserve_array(section: Array) {
        section.runs().for_each(|run| pl_preserve(run.start, run.bytes));
    }
}
