//! Turns a kernel's bad access or division into an error at its line, and makes a host pointer that a launcher passes such an access.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use corosensei::stack::Stack;

use super::stack::Stacks;
use super::{access, memory};
use crate::absent::{AbsentGlobals, AbsentPointers};
use crate::error::fail;
use crate::{absent, loaded};

/// The upper half of the address space, which a program cannot touch.
const OUT_OF_REACH: usize = 0xffff_8000_0000_0000;
const END_OF_USER_SPACE: usize = 1 << 56;
const NULL_PAGE_BYTES: usize = 64 << 10;
const SIGNALS: [c_int; 3] = [libc::SIGSEGV, libc::SIGBUS, libc::SIGFPE];
/// The code of `SIGFPE` for an integer division, which libc does not name.
const FPE_INTDIV: c_int = 1;
const NEVER_SET: &str = "followed a pointer that was never set, or not copied to the device";
const BAD_DIVISION: &str = "a kernel divided an integer by zero, or the most negative one by -1. Check its divisors: \
                            a GPU would go on with an unspecified value";

/// Once the program has device memory of its own, a pointer outside it may still be subscripted into it.
static PROGRAM_HAS_DEVICE_MEMORY: AtomicBool = AtomicBool::new(false);
static EARLIER_HANDLERS: OnceLock<[libc::sigaction; SIGNALS.len()]> = OnceLock::new();

pub fn note_program_memory() {
    PROGRAM_HAS_DEVICE_MEMORY.store(true, Relaxed);
}

/// What a kernel that only subscripts `pointer` gets for it, where nothing is present there.
pub fn withheld(pointer: usize) -> usize {
    let may_be_right = PROGRAM_HAS_DEVICE_MEMORY.load(Relaxed) || memory::allocation_at(pointer).is_some();
    if may_be_right { pointer } else { pointer | OUT_OF_REACH }
}

/// The message for an access through a pointer that was withheld.
fn host_pointer_at(address: usize) -> Option<String> {
    let name = absent::leading_to(address.checked_sub(OUT_OF_REACH)?)?;
    Some(format!(
        "a kernel followed `{name}`, a pointer to host memory that is not present on the device. Name the data in a \
         clause, such as map({name}[0:n]) or copy({name}[0:n])"
    ))
}

/// Comes before a kernel runs on this thread. AddressSanitizer is left its own handler, which says more.
pub fn watch(stacks: &mut Stacks) {
    thread_local!(static IS_WATCHING: Cell<bool> = const { Cell::new(false) });
    if IS_WATCHING.replace(true) || loaded::symbol(c"__asan_init").is_some() {
        return;
    }
    lend_signal_stack(stacks);
    EARLIER_HANDLERS.get_or_init(|| SIGNALS.map(install));
}

/// The handler cannot run on a stack that has overflowed. Kernels run one at a time, so all threads can share this one.
fn lend_signal_stack(stacks: &mut Stacks) {
    static STACK: OnceLock<(usize, usize)> = OnceLock::new();
    let &(limit, base) = STACK.get_or_init(|| {
        let stack = std::mem::ManuallyDrop::new(stacks.take());
        (stack.limit().get(), stack.base().get())
    });
    let ours = libc::stack_t { ss_sp: limit as *mut c_void, ss_flags: 0, ss_size: base - limit };
    let mut earlier = ours;
    // SAFETY: both calls get valid structures, and the stack is never freed.
    unsafe {
        libc::sigaltstack(std::ptr::null(), &mut earlier);
        if earlier.ss_flags & libc::SS_DISABLE != 0 {
            libc::sigaltstack(&ours, std::ptr::null_mut());
        }
    }
}

/// Gives the handler that it replaces.
fn install(signal: c_int) -> libc::sigaction {
    // SAFETY: zeros are a valid `sigaction`, and the handler has the type that `SA_SIGINFO` asks for.
    unsafe {
        let (mut ours, mut earlier): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
        ours.sa_sigaction = on_fault as *const () as usize;
        ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        libc::sigaction(signal, &ours, &mut earlier);
        earlier
    }
}

extern "C" fn on_fault(signal: c_int, cause: &libc::siginfo_t, _context: usize) {
    if super::in_kernel() && (signal, cause.si_code) == (libc::SIGFPE, FPE_INTDIV) {
        fail(access::site(), BAD_DIVISION);
    }
    if super::in_kernel() && signal != libc::SIGFPE {
        // SAFETY: the other signals come with an address.
        let address = unsafe { cause.si_addr() } as usize;
        fail(access::site(), describe(address, cause.si_code));
    }
    let place = SIGNALS.iter().position(|&ours| ours == signal);
    // SAFETY: this puts back what `sigaction` gave, and raising the signal again hands it to that.
    unsafe {
        match EARLIER_HANDLERS.get().zip(place) {
            Some((earlier, place)) => _ = libc::sigaction(signal, &earlier[place], std::ptr::null_mut()),
            None => _ = libc::signal(signal, libc::SIG_DFL),
        }
        // A fault recurs by itself, and a signal that was sent does not.
        if cause.si_code <= 0 {
            libc::raise(signal);
        }
    }
}

/// The message for an access to an address that shows where it came from.
pub fn telltale(address: usize) -> Option<String> {
    match address {
        ..NULL_PAGE_BYTES => Some(advised(format!("followed a null pointer{AbsentPointers}{AbsentGlobals}"))),
        END_OF_USER_SPACE..OUT_OF_REACH => Some(advised(NEVER_SET.into())),
        _ => host_pointer_at(address),
    }
}

fn advised(what: String) -> String {
    format!("a kernel {what}. {}", access::ADVICE)
}

fn describe(address: usize, code: c_int) -> String {
    // The processor gives no address for one that is not an address at all.
    let known = if code == libc::SI_KERNEL { Some(advised(NEVER_SET.into())) } else { telltale(address) };
    known.unwrap_or_else(|| {
        let message = advised(format!("ran out of stack, or reached {address:#x}, where there is no memory"));
        message + "; a build with -gpu=memcheck stops at the first bad access"
    })
}
