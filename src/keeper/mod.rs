//! The keeper: a small process that outlives the supervisor and starts another if it dies.
//!
//! It starts every agent, gate and server, each under a warden, and holds their PTYs open. It has
//! one thread, which is what makes forking a warden safe.

mod warden;

use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, WaitOptions, getpid, wait, waitpid};

use crate::config::{Home, point};
use crate::workers::process::channel::{self, Answer, Ask};
use crate::workers::process::{Env, Launch, lineage, platform};

/// A supervisor that dies this often within the period will not do better next time.
const MAX_RESTARTS: usize = 8;
const RESTART_PERIOD: Duration = Duration::from_secs(4);
/// How long the git commands of a supervisor that died get to finish by themselves.
const LAST_WORK: Duration = Duration::from_secs(2);

#[derive(Default)]
struct Keeper {
    /// By the pid of the warden.
    held: BTreeMap<i32, Held>,
    memory: Vec<u8>,
}

struct Held {
    label: String,
    /// The warden's socket, then the child's outputs.
    files: Vec<OwnedFd>,
}

/// Returns at once if another keeper has this repository.
pub fn run(home: &Home, common_dir: &Path) -> Result<()> {
    shed_inheritance();
    let lock = File::create(home.lock())
        .with_context(|| format!("cannot write in {}", home.folder().display()))?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => return Ok(()),
        locked => locked?,
    }
    // With another data folder, a route would get a supervisor that knows nothing of it.
    lineage::ensure_person(common_dir)?;
    platform::adopt_orphans()?;
    // On a full disk the link stays as it was, and that program or this one serves.
    let _ = point(&home.program(), &platform::own_path());
    let mut keeper = Keeper::default();
    let mut deaths = Vec::new();
    loop {
        let (line, theirs) = UnixStream::pair()?;
        let start = |program: PathBuf| {
            let launch = Launch::new(program, Path::new("/"), Env::current()).args(["supervisor"]);
            let stdin = Stdio::from(OwnedFd::from(theirs.try_clone()?));
            let mut command = launch.args([home.folder(), common_dir]).command();
            // As its standard output the supervisor shares the lock, so two never run at once.
            command.stdin(stdin).stdout(lock.try_clone()?).spawn()
        };
        let started = home.program().read_link().and_then(start);
        let supervisor = Pid::from_child(&started.or_else(|_| start(platform::own_image()))?);
        drop(theirs);
        // The command that started us reads standard error until the first supervisor closes it.
        rustix::stdio::dup2_stderr(File::create("/dev/null")?)?;
        let dismissed = keeper.serve(&line, supervisor).is_ok();
        drop(line);
        let _ = waitpid(Some(supervisor), WaitOptions::empty());
        if dismissed {
            return Ok(());
        }
        keeper.end_strays();
        deaths.retain(|death: &Instant| death.elapsed() < RESTART_PERIOD);
        deaths.push(Instant::now());
        ensure!(deaths.len() <= MAX_RESTARTS, "the supervisor keeps dying");
    }
}

/// The first command's open files and ignored signals would otherwise reach every later child.
fn shed_inheritance() {
    portable_pty::unix::close_random_fds();
    for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGCHLD] {
        // SAFETY: the default disposition runs no code of ours.
        unsafe { libc::signal(signal, libc::SIG_DFL) };
    }
}

impl Keeper {
    /// An error means that the supervisor has died.
    fn serve(&mut self, line: &UnixStream, supervisor: Pid) -> Result<()> {
        loop {
            let (ask, _) = channel::receive(line)?;
            let mut child = None;
            let mut answer = Answer::Done;
            match ask {
                Ask::Spawn { label, launch, wiring } => {
                    let kept = self.held.values().flat_map(|held| &held.files).map(AsFd::as_fd);
                    match warden::start(&launch, wiring, kept.chain([line.as_fd()])) {
                        Ok((warden, files)) => {
                            self.held.insert(warden, Held { label, files });
                            child = self.held.get_key_value(&warden);
                        }
                        Err(error) => answer = Answer::Failed(format!("{error:#}")),
                    }
                }
                Ask::Held(rank) => child = self.held.iter().nth(rank),
                Ask::Release(warden) => self.release(warden, supervisor),
                Ask::Remember(memory) => self.memory = memory,
                Ask::Recall => answer = Answer::Memory(self.memory.clone()),
                Ask::Exit => return channel::send(line, &answer, &[]),
            }
            let mut files = Vec::new();
            if let Some((&warden, held)) = child {
                answer = Answer::Child { warden, label: held.label.clone() };
                files.extend(held.files.iter().map(AsFd::as_fd));
            }
            channel::send(line, &answer, &files)?;
        }
    }

    /// Ends what a dead supervisor ran itself, which would work behind the next one's back.
    fn end_strays(&self) {
        let wardens: Vec<_> = self.held.keys().filter_map(|pid| Pid::from_raw(*pid)).collect();
        let strays = || {
            reap_strays(&wardens);
            platform::descendants(getpid(), &wardens)
        };
        let began = Instant::now();
        while !strays().is_empty() && began.elapsed() < LAST_WORK {
            std::thread::sleep(warden::RECHECK);
        }
        warden::end_all(strays);
    }

    fn release(&mut self, warden: i32, supervisor: Pid) {
        let Some(pid) = self.held.remove(&warden).and(Pid::from_raw(warden)) else { return };
        let status = waitpid(Some(pid), WaitOptions::empty()).ok().flatten();
        let wardens = self.held.keys().filter_map(|warden| Pid::from_raw(*warden));
        let spared: Vec<_> = wardens.chain([supervisor]).collect();
        // The charges of a warden that was killed have become ours.
        if status.is_some_and(|(_, status)| status.signaled()) {
            warden::end_all(|| {
                reap_strays(&spared);
                platform::descendants(getpid(), &spared)
            });
        }
        if self.held.is_empty() {
            while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
        }
    }
}

/// A warden's status is left for its release, which tells by it whether the warden was killed.
fn reap_strays(spared: &[Pid]) {
    for stray in platform::descendants(getpid(), spared) {
        let _ = waitpid(Some(stray), WaitOptions::NOHANG);
    }
}
