//! A warden: the parent of one child and of every orphan that descends from it.
//!
//! Whatever is below a warden was started by its child, whichever session or environment it has
//! taken since. So a warden may signal all of it, and its own exit proves that all of it is gone.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use portable_pty::{CommandBuilder, PtySize, SlavePty, native_pty_system};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, wait};

use crate::workers::process::channel::{Wiring, fate};
use crate::workers::process::{Launch, platform};
use crate::workers::sandbox;

/// Between TERM and KILL.
const GRACE: Duration = Duration::from_secs(2);
/// A process that KILL has not ended by now belongs to another user, or is stuck in the kernel.
const GIVE_UP: Duration = Duration::from_secs(10);
pub const RECHECK: Duration = Duration::from_millis(25);

/// The child's ends of its wiring.
enum Ends {
    Terminal(Box<dyn SlavePty + Send>, File),
    Pipes { stdout: OwnedFd, stderr: OwnedFd },
}

/// Forks a warden, which closes `keepers_files`. Returns its pid, its socket and the outputs.
pub fn start<'a>(
    launch: &Launch,
    wiring: Wiring,
    keepers_files: impl Iterator<Item = BorrowedFd<'a>>,
) -> Result<(i32, Vec<OwnedFd>)> {
    let (ours, socket) = UnixStream::pair()?;
    let (outputs, ends) = wire(wiring)?;
    let files: Vec<_> = std::iter::once(ours.into()).chain(outputs).collect();
    // SAFETY: the keeper has one thread, so the copy holds no lock that another thread would free.
    match unsafe { libc::fork() } {
        -1 => Err(std::io::Error::last_os_error()).context("cannot start a process"),
        0 => {
            drop(files);
            for file in keepers_files {
                // SAFETY: the owners are never used or dropped here, as this process ends below.
                unsafe { rustix::io::close(file.as_raw_fd()) };
            }
            let watch = std::panic::AssertUnwindSafe(|| watch_over(launch, ends, socket));
            std::process::exit(i32::from(std::panic::catch_unwind(watch).is_err()))
        }
        warden => Ok((warden, files)),
    }
}

fn wire(wiring: Wiring) -> Result<(Vec<OwnedFd>, Ends)> {
    if let Wiring::Terminal(size) = wiring {
        let size = PtySize { rows: size.rows, cols: size.cols, ..PtySize::default() };
        let pair = native_pty_system().openpty(size)?;
        let master = pair.master.as_raw_fd().context("the PTY has no descriptor")?;
        // SAFETY: `pair.master` keeps it open for this borrow.
        let master = unsafe { BorrowedFd::borrow_raw(master) }.try_clone_to_owned()?;
        let name = pair.master.tty_name().context("the PTY has no name")?;
        let flags =
            rustix::fs::OFlags::WRONLY | rustix::fs::OFlags::NOCTTY | rustix::fs::OFlags::CLOEXEC;
        let screen = rustix::fs::open(name, flags, rustix::fs::Mode::empty())?;
        return Ok((vec![master], Ends::Terminal(pair.slave, screen.into())));
    }
    let (output, stdout) = std::io::pipe()?;
    let mut outputs = vec![output.into()];
    let stderr = if matches!(wiring, Wiring::Split) {
        let (errors, stderr) = std::io::pipe()?;
        outputs.push(errors.into());
        stderr
    } else {
        stdout.try_clone()?
    };
    Ok((outputs, Ends::Pipes { stdout: stdout.into(), stderr: stderr.into() }))
}

fn watch_over(launch: &Launch, ends: Ends, socket: UnixStream) {
    let Some(child) = spawn(launch, ends) else {
        let _ = (&socket).write_all(&[fate::NOT_STARTED, 0]);
        return;
    };
    thread::scope(|scope| {
        // The socket also ends when keeper and supervisor are both dead. Nobody could reach the
        // child after that, so it is ended then too.
        scope.spawn(|| {
            let _ = (&socket).read(&mut [0]);
            end_all(|| platform::descendants(getpid(), &[]));
            std::process::exit(0)
        });
        loop {
            match wait(WaitOptions::empty()) {
                Ok(Some((pid, status))) if pid == child => {
                    let message = match status.terminating_signal() {
                        Some(signal) => [fate::SIGNALLED, signal as u8],
                        None => [fate::EXITED, status.exit_status().unwrap_or(1) as u8],
                    };
                    let _ = (&socket).write_all(&message);
                }
                Ok(_) | Err(Errno::INTR) => {}
                Err(_) => std::process::exit(0),
            }
        }
    });
}

/// A child that cannot start says why on its own output, as it would under a shell.
fn spawn(launch: &Launch, mut ends: Ends) -> Option<Pid> {
    let start = |launch: &Launch| -> Result<u32> {
        platform::adopt_orphans()?;
        // portable-pty would run the child in the home folder instead.
        ensure!(std::path::Path::new(&launch.cwd).is_dir(), "its folder is gone");
        match &mut ends {
            Ends::Terminal(terminal, _) => {
                let mut command = CommandBuilder::new(&launch.program);
                command.args(&launch.args);
                command.cwd(&launch.cwd);
                command.env_clear();
                launch.env.iter().for_each(|(name, value)| command.env(name, value));
                terminal.spawn_command(command)?.process_id().context("it has no pid")
            }
            Ends::Pipes { stdout, stderr } => {
                let mut command = launch.command();
                Ok(command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?.id())
            }
        }
    };
    let error = match sandbox::enter(launch, start) {
        Ok(pid) => return Pid::from_raw(pid.cast_signed()),
        Err(error) => error,
    };
    let mut output = match ends {
        Ends::Terminal(_, screen) => screen,
        Ends::Pipes { stderr, .. } => stderr.into(),
    };
    let _ = writeln!(output, "cannot start {}: {error:#}", launch.program.display());
    None
}

/// Sends TERM, and after a grace KILL, until `remaining` lists nothing.
pub fn end_all(remaining: impl Fn() -> Vec<Pid>) {
    let began = Instant::now();
    let mut warned = Vec::new();
    while let left = remaining()
        && !left.is_empty()
        && began.elapsed() < GIVE_UP
    {
        for pid in left {
            if began.elapsed() > GRACE {
                let _ = kill_process(pid, Signal::KILL);
            } else if !warned.contains(&pid) {
                warned.push(pid);
                // A stopped process takes TERM only once it goes on.
                let _ = kill_process(pid, Signal::TERM).and(kill_process(pid, Signal::CONT));
            }
        }
        thread::sleep(RECHECK);
    }
}
