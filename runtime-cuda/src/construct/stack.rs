//! Each host thread's open constructs. This is where an error meets its file and line and ends the program.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use super::held::{self, Suspects};
use super::{Construct, LatestLaunch, Records, kept};
use crate::absent::{AbsentGlobals, AbsentPointers};
use crate::error::{Error, Result, Site, fail, has_failed};
use crate::settings::SETTINGS;

struct Stack {
    /// The first `depth` are open, and the rest are kept for their allocations.
    constructs: Vec<Construct>,
    depth: usize,
}

thread_local! {
    // Never dropped: the destructors of C++ globals hold directives, and run after those of thread-local values.
    static STACK: ManuallyDrop<RefCell<Stack>> =
        const { ManuallyDrop::new(RefCell::new(Stack { constructs: Vec::new(), depth: 0 })) };
}

/// Does nothing once the program has failed.
fn with_stack<T: Default>(action: impl FnOnce(&mut Stack) -> T) -> T {
    if has_failed() {
        return T::default();
    }
    let _turn = crate::verify::take_turn();
    STACK.with(|stack| match stack.try_borrow_mut() {
        Ok(mut stack) => action(&mut stack),
        Err(_) => fail("pragmalift", "a kernel called a directive or routine that only the host may call"),
    })
}

impl Stack {
    fn act<T: Default>(&mut self, action: impl FnOnce(&mut Construct, &[Construct]) -> Result<T>) -> T {
        let Some((innermost, outer)) = self.constructs[..self.depth].split_last_mut() else {
            fail("pragmalift", "a call to the runtime stands outside pl_begin and pl_end")
        };
        action(innermost, outer).unwrap_or_else(|error| match error {
            Error::Gone(_) if !innermost.launched && !innermost.downloaded.get() => T::default(),
            Error::Kernel(_) => fail(innermost.site, format_args!("{}{Suspects}", Explained(error))),
            _ => fail(innermost.site, Explained(error)),
        })
    }
}

/// An error with what the runtime knows of its cause. No table may be locked.
pub struct Explained(pub Error);

impl std::fmt::Display for Explained {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match &self.0 {
            error @ Error::Kernel(_) => write!(formatter, "{error}{LatestLaunch}{AbsentPointers}{AbsentGlobals}"),
            Error::Data(message, listing) => write!(formatter, "{message}{listing}"),
            error => write!(formatter, "{error}"),
        }
    }
}

pub fn begin(site: Site) {
    with_stack(|stack| {
        match stack.constructs.get_mut(stack.depth) {
            Some(spare) => *spare = Construct::new(site, std::mem::take(&mut spare.records)),
            None => stack.constructs.push(Construct::new(site, Records::default())),
        }
        stack.depth += 1;
        if SETTINGS.has_profiler {
            nvtx::range_push!("{site}");
        }
    });
}

pub fn end() {
    let task = with_stack(|stack| {
        let task = stack.act(|construct, _| construct.end().and_then(|()| construct.finish_task()));
        stack.depth -= 1;
        if SETTINGS.has_profiler {
            nvtx::range_pop!();
        }
        task
    });
    if let Some(task) = task {
        task.announce();
    }
}

/// Acts on the innermost open construct.
pub fn innermost<T: Default>(action: impl FnOnce(&mut Construct) -> Result<T>) -> T {
    nested(|construct, _| action(construct))
}

/// Acts on the innermost open construct, which sees those around it.
pub fn nested<T: Default>(action: impl FnOnce(&mut Construct, &[Construct]) -> Result<T>) -> T {
    with_stack(|stack| stack.act(action))
}

/// Ends the program at the innermost construct. Generated code may call this from inside a call that the runtime made.
pub fn fail_here(message: impl std::fmt::Display) -> ! {
    let site = STACK.with(|stack| {
        let stack = stack.try_borrow().ok()?;
        Some(stack.constructs[..stack.depth].last()?.site)
    });
    fail(site.unwrap_or(Site::RUNTIME), format_args!("{message}{Suspects}"))
}

pub use held::hold as hold_waits;

pub fn release_waits() {
    let is_outermost = held::release();
    if is_outermost && (Suspects::first().is_some() || held::is_gathering()) || kept::is_any_due() {
        at(Suspects::first().unwrap_or(Site::RUNTIME), |_| held::settle().and_then(|()| kept::deliver()));
    }
}

/// Runs a library routine as a construct of its own.
pub fn routine<T: Default>(name: &'static str, action: impl FnOnce(&mut Construct) -> Result<T>) -> T {
    at(Site::Routine(name), action)
}

/// Runs `action` as a construct whose errors are reported at `site`.
pub fn at<T: Default>(site: Site, action: impl FnOnce(&mut Construct) -> Result<T>) -> T {
    begin(site);
    let result = innermost(action);
    end();
    result
}
