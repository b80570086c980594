//! Each GPU's primary context, which the program's own CUDA code shares, may replace as the current one, or may reset.

use std::ptr::null_mut;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{LazyLock, OnceLock};

use cudarc::driver::sys::{self, CUresult};

use super::cuda::{call, check, handle, status};
use crate::error::{Error, Result};
use crate::settings::SETTINGS;

/// The first that has every function used here.
const OLDEST_DRIVER: i32 = 12_000;
const AFTER_FORK: &str = "this process was forked from one that had started CUDA, and so cannot use the GPU. Fork before \
                          the first directive or routine, or exec after the fork";
const AFTER_RESET: &str = "cudaDeviceReset has destroyed the device's data and queues. Remove that call, or make it after \
                           the last directive or routine";

#[derive(Clone, Copy)]
struct Context {
    handle: usize,
    /// A reset keeps the handle, and changes this.
    identity: u64,
}

/// For each device, its primary context once that has been retained.
static CONTEXTS: LazyLock<Result<Vec<OnceLock<Result<Context>>>>> = LazyLock::new(|| {
    let count = start_driver().map_err(|reason| {
        Error::Driver(format!(
            "this program was built for an NVIDIA GPU, and none can be used: {reason}. Run it on a machine with a GPU, \
             or build it again with --emulate"
        ))
    })?;
    Ok((0..count).map(|_| OnceLock::new()).collect())
});

static IS_FORKED: AtomicBool = AtomicBool::new(false);

extern "C" fn note_fork() {
    IS_FORKED.store(true, Relaxed);
}

fn has_driver() -> bool {
    // The library stays loaded, since cuda-gdb attaches to the first copy that it sees and to no later one.
    // SAFETY: these only try to load the driver's library, whose initialisers have no preconditions.
    static IS_LOADED: LazyLock<bool> = LazyLock::new(|| unsafe {
        libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY);
        sys::is_culib_present()
    });
    *IS_LOADED
}

/// Gives the number of devices.
fn start_driver() -> Result<i32> {
    if !has_driver() {
        return Err(Error::Driver("the driver's library, libcuda.so.1, was not found".into()));
    }
    let mut version = 0;
    call!(cuDriverGetVersion(&mut version))?;
    if version < OLDEST_DRIVER {
        return Err(Error::Driver("the driver is older than CUDA 12".into()));
    }
    call!(cuInit(0))?;
    // SAFETY: the handler only stores to an atomic, which the child of a threaded process may do.
    unsafe { libc::pthread_atfork(None, None, Some(note_fork)) };
    let mut count = 0;
    call!(cuDeviceGetCount(&mut count))?;
    if count == 0 { Err(Error::Driver("the driver reports no device".into())) } else { Ok(count) }
}

pub fn count() -> Result<usize> {
    CONTEXTS.as_ref().map(Vec::len).map_err(Error::clone)
}

pub fn refuse_after_fork() -> Result {
    if IS_FORKED.load(Relaxed) { Err(Error::Gone(AFTER_FORK)) } else { Ok(()) }
}

fn identity(context: sys::CUcontext) -> Result<u64> {
    let mut identity = 0;
    call!(cuCtxGetId(context, &mut identity))?;
    Ok(identity)
}

fn retain(device: usize) -> Result<Context> {
    let (mut context, handle) = (null_mut(), handle(device)?);
    call!(cuDevicePrimaryCtxRetain(&mut context, handle))?;
    if let Some(bytes) = SETTINGS.stack_bytes {
        call!(cuCtxSetCurrent(context))?;
        call!(cuCtxSetLimit(sys::CUlimit::CU_LIMIT_STACK_SIZE, bytes))?;
    }
    Ok(Context { handle: context as usize, identity: identity(context)? })
}

pub fn current() -> Result<usize> {
    let mut context = null_mut();
    call!(cuCtxGetCurrent(&mut context))?;
    Ok(context as usize)
}

/// The device of the calling thread's context. Asking does not start the driver.
pub fn current_device() -> Option<usize> {
    let (mut context, mut device) = (null_mut(), 0);
    // Asking for the device of no context fails, and compute-sanitizer reports that as the program's error.
    let has_context =
        has_driver() && status!(cuCtxGetCurrent(&mut context)) == CUresult::CUDA_SUCCESS && !context.is_null();
    (has_context && status!(cuCtxGetDevice(&mut device)) == CUresult::CUDA_SUCCESS).then_some(device as usize)
}

pub fn activate(device: usize) -> Result {
    refuse_after_fork()?;
    let contexts = CONTEXTS.as_ref().map_err(Error::clone)?;
    let context = contexts[device].get_or_init(|| retain(device)).clone()?;
    if current()? != context.handle {
        call!(cuCtxSetCurrent(context.handle as sys::CUcontext))?;
    }
    match identity(context.handle as sys::CUcontext) {
        Ok(identity) if identity == context.identity => Ok(()),
        Ok(_) | Err(Error::Driver(_)) => Err(Error::Gone(AFTER_RESET)),
        Err(other) => Err(other),
    }
}
