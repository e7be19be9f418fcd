//! What the system tells of its processes: their parents, their arguments, and what they may hold.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub use self::system::{all, arguments, booted, parent};

/// They change no ref, and editors, pagers and git itself keep them running for days.
const READERS: &str = "blame cat-file credential-cache--daemon diff fsmonitor--daemon log show";

/// Who may have made the git lock at `lock` and still be alive. Git closes a lock that it holds, so
/// any git counts that is older than the lock and works in one of `places`. Libraries keep it open.
pub fn possible_owner(lock: &Path, places: &[PathBuf]) -> Option<String> {
    let file = lock.metadata().ok()?;
    if file.uid() != rustix::process::geteuid().as_raw() {
        return Some("another user".into());
    }
    let mut processes = all().into_iter().map(|(pid, _)| pid);
    let owner = processes.find(|pid| system::may_own(*pid, lock, &file, places));
    owner.map(|pid| format!("process {pid}"))
}

fn only_reads(command_line: &[OsString]) -> bool {
    let is_option = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
    let mut pairs = command_line.iter().zip(command_line.iter().skip(1));
    let command =
        pairs.find(|(before, word)| !is_option(word) && *before != "-c" && *before != "-C");
    command.is_some_and(|(_, command)| READERS.split(' ').any(|reader| command == reader))
}

#[cfg(target_os = "linux")]
mod system {
    use std::ffi::{OsStr, OsString};
    use std::fs::{self, Metadata};
    use std::os::unix::ffi::OsStrExt;
    use std::path::{Path, PathBuf};
    use std::time::{Duration, SystemTime};

    use bstr::ByteSlice;

    /// Among the fields of `stat` after the name.
    const PARENT: usize = 1;
    const STARTED: usize = 19;

    /// Every process, with its parent.
    pub fn all() -> Vec<(i32, i32)> {
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        pids.filter_map(|pid| Some((pid, parent(pid)?))).collect()
    }

    pub fn parent(pid: i32) -> Option<i32> {
        stat(pid, PARENT)?.try_into().ok()
    }

    pub fn arguments(pid: i32) -> Vec<OsString> {
        words(pid, "cmdline")
    }

    /// When the system started, rounded down to a second.
    pub fn booted() -> Option<SystemTime> {
        let stat = fs::read_to_string("/proc/stat").ok()?;
        let seconds = stat.lines().find_map(|line| line.strip_prefix("btime ")?.parse().ok())?;
        Some(SystemTime::UNIX_EPOCH + Duration::from_secs(seconds))
    }

    pub fn may_own(pid: i32, lock: &Path, file: &Metadata, places: &[PathBuf]) -> bool {
        let own = |name: &str| PathBuf::from(format!("/proc/{pid}/{name}"));
        // One that has exited has none, and neither has another user's.
        let Ok(folder) = own("cwd").read_link() else { return false };
        let mut open = own("fd").read_dir().into_iter().flatten().flatten();
        if open.any(|it| it.path().read_link().is_ok_and(|it| it == lock)) {
            return true;
        }
        if started(pid).zip(file.modified().ok()).is_some_and(|(started, made)| started > made) {
            return false;
        }
        let name = fs::read(own("comm")).unwrap_or_default();
        let works_here = || {
            let named = arguments(pid).into_iter().chain(words(pid, "environ"));
            let paths = named.filter_map(|word| {
                let word = word.as_bytes();
                let path = word.strip_prefix(b"--git-dir=").or(word.strip_prefix(b"GIT_DIR="));
                folder.join(OsStr::from_bytes(path.unwrap_or(word))).canonicalize().ok()
            });
            paths.chain([folder.clone()]).any(|it| places.iter().any(|place| it.starts_with(place)))
        };
        (name == b"git\n" || name.starts_with(b"git-"))
            && !super::only_reads(&arguments(pid))
            && works_here()
    }

    /// No later than it really did.
    fn started(pid: i32) -> Option<SystemTime> {
        // SAFETY: it only reads a constant of the system's.
        let per_second = u64::try_from(unsafe { libc::sysconf(libc::_SC_CLK_TCK) }).ok()?;
        Some(booted()? + Duration::from_secs(stat(pid, STARTED)?.checked_div(per_second)?))
    }

    fn stat(pid: i32, field: usize) -> Option<u64> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        // The name before these fields may hold anything, brackets too.
        stat.rsplit_once_str(")")?.1.fields().nth(field)?.to_str().ok()?.parse().ok()
    }

    fn words(pid: i32, file: &str) -> Vec<OsString> {
        let line = fs::read(format!("/proc/{pid}/{file}")).unwrap_or_default();
        let words = line.trim_suffix(b"\0").split_str("\0");
        words.map(|word| OsStr::from_bytes(word).into()).collect()
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::ffi::OsString;
    use std::fs::Metadata;
    use std::path::{Path, PathBuf};
    use std::time::SystemTime;

    use crate::workers::process::{Env, Launch};

    /// Every process, with its parent.
    pub fn all() -> Vec<(i32, i32)> {
        let listing = ps(&["-axo", "pid=,ppid="]);
        let numbers: Vec<i32> = listing.split_whitespace().flat_map(str::parse).collect();
        numbers.chunks_exact(2).map(|pair| (pair[0], pair[1])).collect()
    }

    pub fn parent(pid: i32) -> Option<i32> {
        ps(&["-o", "ppid=", "-p", &pid.to_string()]).trim().parse().ok()
    }

    pub fn arguments(_pid: i32) -> Vec<OsString> {
        Vec::new()
    }

    pub fn booted() -> Option<SystemTime> {
        None
    }

    /// Any git that writes may.
    pub fn may_own(pid: i32, _lock: &Path, _file: &Metadata, _places: &[PathBuf]) -> bool {
        let line = ps(&["-o", "args=", "-p", &pid.to_string()]);
        let words = Vec::from_iter(line.split_whitespace().map(OsString::from));
        words.first().is_some_and(|it| Path::new(it).ends_with("git")) && !super::only_reads(&words)
    }

    fn ps(args: &[&str]) -> String {
        let ps = Launch::new("/bin/ps", "/".as_ref(), Env::default()).args(args);
        let output = ps.command().output().map(|output| output.stdout);
        String::from_utf8_lossy_owned(output.unwrap_or_default())
    }
}
