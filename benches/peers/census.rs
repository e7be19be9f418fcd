//! What a host costs: every process below this one, except the stand-in agents.

use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use photofinish::workers::process::platform;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, wait};

/// The unit of the times in `/proc/PID/stat`, which is fixed.
const TICK: Duration = Duration::from_millis(10);

fn processes() -> Vec<Pid> {
    let own = std::env::current_exe().ok();
    let is_hosts =
        |pid: &Pid| fs::read_link(format!("/proc/{pid}/exe")).is_ok_and(|it| Some(it) != own);
    platform::descendants(getpid(), &[]).into_iter().filter(is_hosts).collect()
}

/// In MiB. Shared pages are divided among those who share them.
pub fn memory() -> Result<f64> {
    let pss = |pid: Pid| {
        let text = fs::read_to_string(format!("/proc/{pid}/smaps_rollup"))?;
        let line = text.lines().find_map(|line| line.strip_prefix("Pss:")).context("no PSS")?;
        Ok(line.trim_end_matches("kB").trim().parse::<f64>()? / 1024.0)
    };
    processes().into_iter().map(pss).sum()
}

pub struct Census {
    time: Instant,
    pids: Vec<Pid>,
    cpu: Duration,
    /// Any child that has come and gone has added to these.
    childrens_faults: u64,
}

pub struct Spent {
    pub cpu: Duration,
    pub time: Duration,
    pub started_a_child: bool,
}

impl Census {
    pub fn take() -> Self {
        let pids = processes();
        let (mut cpu, mut childrens_faults) = (Duration::ZERO, 0);
        for &pid in &pids {
            let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
            let fields = Vec::from_iter(stat.rsplit(") ").next().unwrap_or_default().split(' '));
            let field = |number: usize| fields.get(number - 3).and_then(|it| it.parse().ok());
            let [faults, user, system] = [11, 16, 17].map(|number| field(number).unwrap_or(0u32));
            cpu += own_cpu(pid) + TICK * (user + system);
            childrens_faults += u64::from(faults);
        }
        Self { time: Instant::now(), pids, cpu, childrens_faults }
    }

    pub fn spent(&self) -> Spent {
        let (time, now) = (self.time.elapsed(), Self::take());
        let is_new = now.pids.iter().any(|pid| !self.pids.contains(pid));
        Spent {
            cpu: now.cpu.saturating_sub(self.cpu),
            started_a_child: is_new || now.childrens_faults != self.childrens_faults,
            time,
        }
    }
}

impl Spent {
    pub fn percent(&self) -> f64 {
        100.0 * self.cpu.div_duration_f64(self.time)
    }
}

/// To the nanosecond, with that of its threads that have ended.
fn own_cpu(pid: Pid) -> Duration {
    // Linux's number for a process's CPU clock, which `clock_getcpuclockid` would give.
    let (clock, mut time) = (!pid.as_raw_pid() << 3 | 2, libc::timespec::default());
    // SAFETY: it writes one `timespec`, or nothing if the process has gone.
    unsafe { libc::clock_gettime(clock as _, &mut time) };
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

/// That of the commands that this process has run and waited for.
pub fn commands_cpu() -> Duration {
    let mut usage = libc::rusage::default();
    // SAFETY: it writes one `rusage`.
    unsafe { libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage) };
    let time = |it: libc::timeval| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000);
    time(usage.ru_utime) + time(usage.ru_stime)
}

/// Kills and reaps all that this process has started, so that no host is counted with the next.
pub fn end_all() {
    while let left = platform::descendants(getpid(), &[])
        && !left.is_empty()
    {
        for pid in left {
            let _ = kill_process(pid, Signal::KILL);
        }
        while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
        std::thread::sleep(Duration::from_millis(10));
    }
}
