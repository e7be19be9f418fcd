//! The processes of one scratch folder, and what they hold, as Linux shows them under `/proc`.

use std::collections::BTreeSet;
use std::fs;

use rustix::process::{Pid, Signal, kill_process};

use super::{Scratch, is_alive, until};

#[derive(Clone, Debug)]
pub struct Process {
    pub pid: i32,
    pub parent: i32,
    pub args: Vec<String>,
}

/// What one process holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Holdings {
    /// Resident memory that is its own, in KiB.
    pub memory: usize,
    pub descriptors: usize,
    pub threads: usize,
    pub watches: usize,
}

fn proc(pid: i32, name: &str) -> String {
    String::from_utf8_lossy_owned(fs::read(format!("/proc/{pid}/{name}")).unwrap_or_default())
}

fn status(pid: i32, field: &str) -> usize {
    let status = proc(pid, "status");
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next());
    value.map_or(0, |value| value.parse().unwrap())
}

fn pids() -> impl Iterator<Item = i32> {
    fs::read_dir("/proc")
        .unwrap()
        .filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok())
}

pub fn parent(pid: i32) -> i32 {
    status(pid, "PPid:") as i32
}

/// Zombies too.
pub fn descendants(root: i32) -> usize {
    let all: Vec<_> = pids().map(|pid| (pid, parent(pid))).collect();
    let (mut found, mut next) = (vec![root], 0);
    while let Some(&above) = found.get(next) {
        found.extend(all.iter().filter(|(_, parent)| *parent == above).map(|(pid, _)| pid));
        next += 1;
    }
    found.len() - 1
}

pub fn holdings(pid: i32) -> Holdings {
    let descriptors = fs::read_dir(format!("/proc/{pid}/fdinfo")).unwrap().flatten();
    let infos: Vec<_> = descriptors.flat_map(|it| fs::read_to_string(it.path())).collect();
    Holdings {
        memory: status(pid, "RssAnon:"),
        descriptors: infos.len(),
        threads: status(pid, "Threads:"),
        watches: infos.iter().map(|info| info.matches("inotify wd:").count()).sum(),
    }
}

/// Whether it was there to be signalled.
pub fn signal(pid: i32, signal: Signal) -> bool {
    kill_process(Pid::from_raw(pid).unwrap(), signal).is_ok()
}

pub fn kill_9(pid: i32) {
    assert!(signal(pid, Signal::KILL));
    until("it is dead", || (!is_alive(&pid.to_string())).then_some(()));
}

impl Process {
    /// A warden is a copy of the keeper, and has its arguments.
    pub fn runs(&self, command: &str) -> bool {
        self.args.get(1).is_some_and(|first| first == command)
    }
}

impl Scratch {
    /// All that this test has started, directly or not: nothing else has its `$SCRATCH`.
    pub fn processes(&self) -> Vec<Process> {
        let mark = format!("SCRATCH={}", self.env["SCRATCH"].display());
        let ours = pids().filter(|&pid| proc(pid, "environ").split('\0').any(|it| it == mark));
        let describe = |pid| {
            let args = proc(pid, "cmdline").split_terminator('\0').map(String::from).collect();
            Process { pid, parent: parent(pid), args }
        };
        ours.map(describe).collect()
    }

    /// As when the power fails: none of them gets to see another die.
    pub fn kill_everything(&self) {
        let mut stopped = BTreeSet::new();
        while let found = Vec::from_iter(self.processes().iter().map(|it| it.pid))
            && found.iter().any(|pid| !stopped.contains(pid))
        {
            stopped.extend(found.into_iter().inspect(|&pid| _ = signal(pid, Signal::STOP)));
        }
        stopped.into_iter().for_each(|pid| _ = signal(pid, Signal::KILL));
    }

    #[track_caller]
    pub fn leaves_no_process(&self) {
        until("no process is left", || self.processes().is_empty().then_some(()));
    }
}
