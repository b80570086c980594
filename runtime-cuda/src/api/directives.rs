//! What generated code calls. `pragmalift.h` documents each function.

use std::ffi::c_int;
use std::sync::Once;

use crate::construct::stack::{self, Explained, innermost, nested};
use crate::construct::{Construct, Dimensions, Variable};
use crate::error::{Error, Site, Text, print_line};
use crate::flags::Flags;
use crate::globals::{self, Bind};
use crate::selection::{self, DeviceType};
use crate::span::Span;
use crate::tasks;

#[repr(C)]
pub struct Extent {
    begin: usize,
    end: usize,
}

fn configure(change: impl FnOnce(&mut Construct)) {
    innermost(|construct| {
        change(construct);
        Ok(())
    });
}

export! {
    fn pl_begin(file: Text, line: c_int) {
        stack::begin(Site::Line(file, line));
    }

    fn pl_if(condition: c_int) {
        configure(|construct| construct.enabled &= condition != 0);
    }

    fn pl_select(device_type: DeviceType) {
        configure(|construct| construct.device_type = Some(device_type));
    }

    fn pl_device(number: c_int) {
        configure(|construct| construct.device_number = Some(number));
    }

    fn pl_async(queue: c_int) {
        innermost(|construct| construct.set_queue(queue));
    }

    fn pl_own_queue() {
        configure(Construct::use_own_queue);
    }

    fn pl_dispatch() {
        configure(Construct::lend_default_device);
    }

    fn pl_depend() {
        tasks::announce();
    }

    fn pl_nowait() {
        innermost(|construct| construct.defer(tasks::take_carried()));
    }

    fn pl_wait_device(number: c_int) {
        configure(|construct| construct.wait_device = Some(number));
    }

    fn pl_wait(queue: c_int) {
        innermost(|construct| construct.wait(Some(queue)));
    }

    fn pl_wait_all() {
        innermost(|construct| construct.wait(None));
    }

    fn pl_offloaded() -> c_int {
        innermost(Construct::is_offloaded).into()
    }

    fn pl_end() {
        stack::end();
    }

    fn pl_hold_waits() {
        stack::hold_waits();
    }

    fn pl_release_waits() {
        stack::release_waits();
    }

    fn pl_init() {
        innermost(Construct::initialize);
    }

    fn pl_shutdown() {
        innermost(Construct::shut_down);
    }

    fn pl_set_device() {
        innermost(Construct::select);
    }

    fn pl_set_default_queue(queue: c_int) {
        innermost(|construct| if construct.enabled { selection::set_default_queue(queue) } else { Ok(()) });
    }

    fn pl_keep_together(base: usize, first: usize, bytes: usize) {
        configure(|construct| construct.keep_together(base, Span::new(first, bytes)));
    }

    fn pl_map(flags: Flags, name: Text, base: usize, first: usize, bytes: usize) {
        innermost(|construct| construct.map(flags, Variable::new(name, first, bytes), base));
    }

    fn pl_enter(flags: Flags, name: Text, base: usize, first: usize, bytes: usize) {
        innermost(|construct| construct.enter(flags, Variable::new(name, first, bytes), base));
    }

    fn pl_exit(flags: Flags, name: Text, first: usize, bytes: usize) {
        innermost(|construct| construct.exit(flags, Variable::new(name, first, bytes)));
    }

    fn pl_update(flags: Flags, name: Text, first: usize, bytes: usize) {
        innermost(|construct| construct.update(flags, Variable::new(name, first, bytes)));
    }

    fn pl_attach(name: Text, pointer: usize, bytes: usize) {
        nested(|construct, outer| construct.attach_until_end(Variable::new(name, pointer, bytes), outer));
    }

    fn pl_enter_attach(name: Text, pointer: usize, bytes: usize) {
        nested(|construct, outer| construct.attach_for_good(Variable::new(name, pointer, bytes), outer));
    }

    fn pl_exit_detach(flags: Flags, name: Text, pointer: usize, bytes: usize) {
        innermost(|construct| construct.detach_for_good(flags, Variable::new(name, pointer, bytes)));
    }

    fn pl_preserve(first: usize, bytes: usize) {
        configure(|construct| construct.preserve(Span::new(first, bytes)));
    }

    fn pl_device_address(flags: Flags, name: Text, base: usize) -> usize {
        nested(|construct, outer| construct.device_address(flags, name, base, outer))
    }

    fn pl_declare(flags: Flags, key: Text, first: usize, bytes: usize) {
        globals::declare(flags, key.to_string(), Span::new(first, bytes));
    }

    fn pl_require_shared_memory(file: Text, line: c_int) {
        selection::require_shared_memory(Site::Line(file, line));
    }

    fn pl_require_unified_memory() {
        selection::require_shared_memory(Site::Routine("-gpu=mem:unified"));
    }

    fn pl_managed_allocate(bytes: usize, alignment: usize) -> usize {
        crate::managed::allocate(bytes, alignment).unwrap_or(0)
    }

    fn pl_link(key: Text, bind: Bind) {
        globals::link(key.to_string(), bind);
    }

    fn pl_map_implicitly(flags: Flags, name: Text, first: usize, bytes: usize) -> usize {
        nested(|construct, outer| construct.map_implicitly(flags, Variable::new(name, first, bytes), outer))
    }

    fn pl_map_global(flags: Flags, name: Text, key: Text) {
        let Some(span) = globals::host_span(&key.to_string()) else { return };
        pl_map_implicitly(flags, name, span.start, span.bytes);
    }

    fn pl_result(name: Text, first: usize, bytes: usize) -> usize {
        innermost(|construct| construct.result(Variable::new(name, first, bytes)))
    }

    fn pl_mailbox(name: Text, first: usize, bytes: usize) -> usize {
        innermost(|construct| construct.mailbox(Variable::new(name, first, bytes)))
    }

    fn pl_keep_result(first: usize, bytes: usize, is_reset: c_int) {
        innermost(|construct| construct.keep_result(Span::new(first, bytes), is_reset != 0));
    }

    fn pl_result_is_on_host() -> c_int {
        innermost(|construct| Ok(construct.result_is_on_host)).into()
    }

    fn pl_current(value: usize, host: usize, bytes: usize) {
        innermost(|construct| construct.current(Span::new(value, bytes), host));
    }

    fn pl_scratch(initial: usize, bytes: usize) -> usize {
        innermost(|construct| construct.scratch(Span::new(initial, bytes)))
    }

    fn pl_spare_scratch() -> usize {
        crate::settings::SETTINGS.spare_scratch_bytes
    }

    fn pl_counters() -> usize {
        innermost(Construct::counters)
    }

    fn pl_extent_of(device_address: usize) -> Extent {
        let span = innermost(|construct| construct.extent_of(device_address)).unwrap_or_default();
        Extent { begin: span.start, end: span.end() }
    }

    fn pl_multiprocessors() -> c_int {
        innermost(|construct| Ok(construct.channel()?.map(|it| it.device.description.multiprocessors))).unwrap_or(1)
    }

    fn pl_device_number() -> c_int {
        innermost(|construct| Ok(construct.device()?.map_or_else(selection::device_count, |it| it.number as c_int)))
    }

    fn pl_launch(line: c_int, grid: &Dimensions, block: &Dimensions) -> usize {
        innermost(|construct| Ok(construct.launch(line, *grid, *block)?.0))
    }

    fn pl_gathers(threads: u64) -> c_int {
        innermost(|construct| construct.gathers(threads)).into()
    }

    fn pl_gather(line: c_int, shape: &[Dimensions; 2], function: usize, arguments: usize, bytes: usize) {
        innermost(|construct| construct.gather(line, *shape, function, Span::new(arguments, bytes)));
    }

    fn pl_note_cuda_error(message: Text) {
        static WARNING: Once = Once::new();
        let effect = "This launch clears it, so call cudaGetLastError before the region";
        configure(|Construct { site, .. }| {
            WARNING.call_once(|| print_line(format_args!("{site}: warning: an earlier CUDA call failed: {message}. {effect}")));
        });
    }

    fn pl_fail_launch(code: u32, cause: Text) {
        stack::fail_here(Explained(Error::of_launch(code, cause.to_string())));
    }

    fn pl_fail(message: Text) {
        stack::fail_here(message);
    }
}
