//! Runs a command for a limited time, and takes a limited amount of its output.

use std::io::{Read, Seek, SeekFrom};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::line;

/// Long enough to check out a large repository and fetch its LFS files.
const TIME_LIMIT: Duration = Duration::from_secs(600);
/// How long git gets to remove its lock files once it is told to stop.
const GRACE: Duration = Duration::from_secs(2);
/// Git's complaints end with their cause, and this much of the end is quoted.
const MAX_COMPLAINT: u64 = 2000;

pub struct Output {
    pub(super) status: ExitStatus,
    complaint: String,
    pub stdout: Vec<u8>,
}

impl Output {
    pub fn success(self) -> Result<Vec<u8>> {
        if !self.status.success() {
            bail!(self.complaint);
        }
        Ok(self.stdout)
    }
}

/// Ends `command`, which is git's `name`, once it has printed one byte more than `limit`.
pub fn run(mut command: Command, name: &str, limit: u64) -> Result<Output> {
    // A file rather than a pipe: it cannot fill up, or be held open by a daemon such as ssh's.
    let mut stderr = tempfile::tempfile()?;
    let child = command.stdout(Stdio::piped()).stderr(stderr.try_clone()?).spawn();
    let dir = command.get_current_dir().unwrap_or(".".as_ref());
    let mut child = child.with_context(|| format!("cannot run git in {}", dir.display()))?;
    let pipe = child.stdout.take().context("git has no output pipe")?;
    let pid = Pid::from_child(&child);

    let mut stdout = Vec::new();
    let (read, in_time) = within(TIME_LIMIT, pid, || {
        // The pipe closes here, which ends a git that has more to say.
        let read = pipe.take(limit + 1).read_to_end(&mut stdout);
        // Left unreaped, so that its pid stays ours for as long as it may be signalled.
        let exited = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), exited))?;
        read
    });
    let status = child.wait()?;
    ensure!(in_time, "git {name} took more than {} s", TIME_LIMIT.as_secs());
    read?;

    let mut said = Vec::new();
    let start = stderr.metadata()?.len().saturating_sub(MAX_COMPLAINT);
    stderr.seek(SeekFrom::Start(start))?;
    stderr.take(MAX_COMPLAINT).read_to_end(&mut said)?;
    let complaint = format!("git {name} failed ({status}): {}", line(&said));
    Ok(Output { status, complaint, stdout })
}

/// Does `work`, and ends the process group of `leader` if that takes too long.
fn within<T>(limit: Duration, leader: Pid, work: impl FnOnce() -> T) -> (T, bool) {
    let (done, waiting) = mpsc::channel::<()>();
    let guard = std::thread::spawn(move || {
        let mut in_time = true;
        for (patience, signal) in [(limit, Signal::TERM), (GRACE, Signal::KILL)] {
            if waiting.recv_timeout(patience) == Err(RecvTimeoutError::Timeout) {
                in_time = false;
                kill_process_group(leader, signal).ok();
            }
        }
        in_time
    });
    let result = work();
    drop(done);
    (result, guard.join().unwrap_or(false))
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;
    use crate::workers::process::{Env, Launch};

    #[test]
    fn a_command_that_hangs_is_ended_with_its_children() {
        let env = Env::default().with("PATH", "/usr/bin:/bin");
        let launch = Launch::shell("sleep 600 & wait", Path::new("/"), env);
        let child = launch.command().stdout(Stdio::piped()).spawn().unwrap();
        let pid = Pid::from_child(&child);
        // The output ends only once `sleep`, which shares it, is gone too.
        let (output, in_time) = within(Duration::from_millis(50), pid, || child.wait_with_output());
        assert!(!in_time && !output.unwrap().status.success());
    }
}
