//! Running a command against the clock.

use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use rustix::process::{Pid, Signal, kill_process_group, set_parent_process_death_signal};

use crate::driver::failure::{IoContext, Result};
use crate::driver::files;

const POLL: Duration = Duration::from_millis(5);

pub struct Ending {
    /// `None` when time ran out.
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
}

/// The command's output passes through files in `folder`, so no amount of it can block the command.
pub fn supervise(command: &mut Command, limit: Duration, folder: &Path) -> Result<Ending> {
    let [stdout, stderr] = ["stdout", "stderr"].map(|name| folder.join(name));
    let create = |path: &Path| File::create(path).or_cannot("create", path);
    // A group of its own lets the compilers that it started be stopped with it.
    command.stdin(Stdio::null()).stdout(create(&stdout)?).stderr(create(&stderr)?).process_group(0);
    // SAFETY: between fork and exec the closure makes one system call and touches no memory.
    // It ends the command if the runner is interrupted, whose signal does not reach another group.
    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
    let program = Path::new(command.get_program()).to_owned();
    let mut child = command.spawn().or_cannot("run", &program)?;
    let start = Instant::now();
    let status = loop {
        match child.try_wait().or_cannot("wait for", &program)? {
            None if start.elapsed() < limit => std::thread::sleep(POLL),
            status => break status,
        }
    };
    if status.is_none() {
        kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
        child.wait().or_cannot("wait for", &program)?;
    }
    let text = |path: &Path| Ok(files::read(path)?.to_str_lossy().into_owned());
    Ok(Ending { status, stdout: text(&stdout)?, stderr: text(&stderr)? })
}
