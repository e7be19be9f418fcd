//! Runs the `git` program: unattended, for a limited time, and deaf to the user's preferences.

use std::env::{join_paths, split_paths};
use std::ffi::{OsStr, OsString};
use std::io::{Read, Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use bstr::ByteSlice;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};

use super::Lookout;
use crate::workers::process::{Env, Launch};

/// Long enough to check out a large repository and fetch its LFS files.
const TIME_LIMIT: Duration = Duration::from_secs(600);
/// How long git gets to remove its lock files once it is told to stop.
const GRACE: Duration = Duration::from_secs(2);
/// Holds the index listing of about two million files.
const MAX_OUTPUT: u64 = 256 << 20;
/// Git's complaints end with their cause, and this much of the end is quoted.
const MAX_COMPLAINT: u64 = 2000;

pub const NO_MAINTENANCE: [&str; 4] = ["-c", "gc.auto=0", "-c", "maintenance.auto=false"];

const SETTINGS: [&str; 20] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    // Shortcuts that let an edit go unseen.
    "core.ignoreStat=false",
    "core.trustctime=true",
    "core.checkStat=default",
    "core.untrackedCache=false",
    // A private index is one plain file.
    "core.splitIndex=false",
    "index.sparse=false",
    // Mixed line endings are no reason not to save work.
    "core.safecrlf=false",
    // Agents update refs too.
    "core.filesRefLockTimeout=2000",
    "core.packedRefsTimeout=5000",
    "reftable.lockTimeout=5000",
    "color.ui=false",
    "core.quotePath=true",
    "diff.suppressBlankEmpty=false",
    "diff.renameLimit=1000",
    "i18n.commitEncoding=UTF-8",
    "i18n.logOutputEncoding=UTF-8",
    "submodule.recurse=false",
    "worktree.useRelativePaths=false",
];

const VARIABLES: [(&str, &str); 6] = [
    ("LC_ALL", "C"),
    ("GIT_OPTIONAL_LOCKS", "0"),
    ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_ASKPASS", ""),
    ("SSH_ASKPASS_REQUIRE", "never"),
    ("GCM_INTERACTIVE", "never"),
];

const UNSET: [&str; 6] = [
    "GIT_CONFIG",
    "GIT_DIFF_OPTS",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_LITERAL_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
];

/// They read no object and no file of a checkout.
const RUNS_NOTHING: [&str; 5] = ["config", "var", "version", "symbolic-ref", "check-ref-format"];

/// A folder to run git in, with the environment that says which repository and index it means.
#[derive(Clone)]
pub struct Place {
    pub dir: PathBuf,
    env: Env,
    /// Stands in for the user's `core.excludesFile`, once it exists.
    excludes: Option<PathBuf>,
    /// Says which of the programs that the settings name are the user's. Without it, all are.
    lookout: Option<Arc<Lookout>>,
}

impl Place {
    pub fn new(dir: &Path, env: &Env) -> Self {
        let env = env.clone().without(UNSET);
        let env = VARIABLES.iter().fold(env, |env, (name, value)| env.with(name, value));
        // A relative entry would find `git`, or a filter, among the agent's files.
        let search = env.get("PATH").map(|it| split_paths(it).filter(|entry| entry.is_absolute()));
        let search = search.and_then(|entries| join_paths(entries).ok());
        let env = search.into_iter().fold(env, |env, search| env.with("PATH", search));
        Self { dir: dir.to_owned(), env, excludes: None, lookout: None }
    }

    pub fn vetted(self, lookout: Option<Arc<Lookout>>) -> Self {
        Self { lookout, ..self }
    }

    /// For the calls that vetting itself makes.
    pub fn unvetted(&self) -> Self {
        self.clone().vetted(None)
    }

    /// A variable that holds a path.
    pub fn variable(&self, name: &str) -> Option<PathBuf> {
        self.env.get(name).filter(|value| !value.is_empty()).map(PathBuf::from)
    }

    pub fn excluding(self, rules: PathBuf) -> Self {
        Self { excludes: Some(rules), ..self }
    }

    pub fn with(self, name: &str, value: impl Into<OsString>) -> Self {
        Self { env: self.env.with(name, value), ..self }
    }

    /// The repository of its own that `path` holds. Git is kept from settling for one above it.
    pub fn nested(&self, path: &Path) -> Self {
        let dir = self.dir.join(path);
        let env = self.env.clone().without(["GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"]);
        Self {
            env: env.with("GIT_DIR", dir.join(".git")).with("GIT_WORK_TREE", &dir),
            dir,
            excludes: None,
            lookout: self.lookout.clone(),
        }
    }

    pub fn git<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Git {
        let args: Vec<_> = args.into_iter().collect();
        let name = args.iter().find(|arg| !arg.starts_with('-')).unwrap_or(&"").to_string();
        let launch = Launch::new("git", &self.dir, self.env.clone())
            .args(NO_MAINTENANCE)
            .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]))
            .args(self.excludes.iter().filter(|rules| rules.exists()).flat_map(|rules| {
                [
                    "-c".into(),
                    OsString::from_iter(["core.excludesFile=".as_ref(), rules.as_os_str()]),
                ]
            }));
        let lookout = self.lookout.clone().filter(|_| !RUNS_NOTHING.contains(&name.as_str()));
        let command_at = launch.args.len();
        Git { name, command_at, launch: launch.args(args), input: Vec::new(), held: None, lookout }
    }

    /// The id that `name` stands for, if there is one.
    pub fn resolve(&self, name: &str) -> Result<Option<String>> {
        self.git(["rev-parse", "--quiet", "--verify", "--end-of-options", name]).answer()
    }
}

/// One call of git.
#[must_use]
pub struct Git {
    name: String,
    launch: Launch,
    /// Where git's own options end among the arguments.
    command_at: usize,
    input: Vec<u8>,
    held: Option<std::fs::File>,
    lookout: Option<Arc<Lookout>>,
}

pub struct Output {
    status: ExitStatus,
    complaint: String,
    pub stdout: Vec<u8>,
}

impl Output {
    fn error(&self) -> anyhow::Error {
        anyhow!("{}", self.complaint)
    }

    pub fn success(self) -> Result<Vec<u8>> {
        if self.status.success() { Ok(self.stdout) } else { Err(self.error()) }
    }
}

impl Git {
    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.launch.args.push(arg.as_ref().into());
        self
    }

    pub fn config(mut self, key: &str, value: impl AsRef<OsStr>) -> Self {
        let mut setting = OsString::from(format!("{key}="));
        setting.push(value);
        self.launch.args.splice(self.command_at..self.command_at, ["-c".into(), setting]);
        self.command_at += 2;
        self
    }

    pub fn input(self, input: impl Into<Vec<u8>>) -> Self {
        Self { input: input.into(), ..self }
    }

    /// Gives git a locked file in place of its input, so that the lock lasts while git does.
    pub fn holding(self, file: std::fs::File) -> Self {
        Self { held: Some(file), ..self }
    }

    /// Gives git these paths on standard input, in the form that `-z --stdin` reads.
    pub fn input_paths(self, paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Self {
        let ended = |path: &Path| [path.as_os_str().as_bytes(), b"\0"].concat();
        self.input(paths.into_iter().flat_map(|path| ended(path.as_ref())).collect::<Vec<_>>())
    }

    pub fn run(self) -> Result<()> {
        self.bytes().map(drop)
    }

    pub fn bytes(self) -> Result<Vec<u8>> {
        self.whole()?.success()
    }

    pub fn text(self) -> Result<String> {
        Ok(line(&self.bytes()?))
    }

    /// The one path that the command prints.
    pub fn path(self) -> Result<PathBuf> {
        let bytes = self.bytes()?;
        Ok(path_from(bytes.strip_suffix(b"\n").unwrap_or(&bytes)))
    }

    /// The paths that a command with `-z` prints.
    pub fn paths(self) -> Result<Vec<PathBuf>> {
        Ok(fields(&self.bytes()?).map(path_from).collect())
    }

    /// For the commands whose exit status 1 means "no": the verdict, and what was printed.
    pub fn verdict(self) -> Result<(bool, Vec<u8>)> {
        let output = self.whole()?;
        match output.status.code() {
            Some(code @ (0 | 1)) => Ok((code == 0, output.stdout)),
            _ => Err(output.error()),
        }
    }

    /// What was printed, unless the verdict is "no".
    pub fn answer(self) -> Result<Option<String>> {
        let (yes, stdout) = self.verdict()?;
        Ok(yes.then(|| line(&stdout)))
    }

    /// The variables that keep it from running a program which an agent has put in the settings.
    fn overrides(&self) -> Result<Env> {
        let (Some(lookout), Launch { cwd, env, args, .. }) = (&self.lookout, &self.launch) else {
            return Ok(Env::default());
        };
        let submodules = ["status", "submodule"].contains(&self.name.as_str())
            && !args.iter().any(|arg| arg == "--ignore-submodules=dirty");
        lookout.overrides(&Place::new(cwd.as_ref(), env), env, submodules)
    }

    fn whole(self) -> Result<Output> {
        let name = self.name.clone();
        self.at_most(MAX_OUTPUT)?.with_context(|| format!("git {name} printed too much"))
    }

    /// Runs the command, and gives `None` if it prints more than `limit` bytes.
    pub fn at_most(self, limit: u64) -> Result<Option<Output>> {
        Ok(Some(self.cut_after(limit)?).filter(|output| output.stdout.len() as u64 <= limit))
    }

    /// About `limit` bytes of what the command prints, and whether that is all.
    pub fn start_of(self, limit: u64) -> Result<(Vec<u8>, bool)> {
        let output = self.cut_after(limit)?;
        let is_cut = output.stdout.len() as u64 > limit;
        Ok(if is_cut { (output.stdout, false) } else { (output.success()?, true) })
    }

    /// Ends the command once it has printed one byte more than `limit`.
    fn cut_after(self, limit: u64) -> Result<Output> {
        // Files rather than pipes: neither can fill up, or be held open by a daemon such as ssh's.
        let mut stderr = tempfile::tempfile()?;
        let mut command = self.launch.brief_command();
        command.envs(self.overrides()?.iter());
        command.stdout(Stdio::piped()).stderr(stderr.try_clone()?);
        if let Some(file) = self.held {
            command.stdin(file);
        } else if !self.input.is_empty() {
            let mut stdin = tempfile::tempfile()?;
            stdin.write_all(&self.input)?;
            stdin.rewind()?;
            command.stdin(stdin);
        }
        let dir = Path::new(&self.launch.cwd).display();
        let mut child = command.spawn().with_context(|| format!("cannot run git in {dir}"))?;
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
        ensure!(in_time, "git {} took more than {} s", self.name, TIME_LIMIT.as_secs());
        read?;

        let mut said = Vec::new();
        let start = stderr.metadata()?.len().saturating_sub(MAX_COMPLAINT);
        stderr.seek(std::io::SeekFrom::Start(start))?;
        stderr.take(MAX_COMPLAINT).read_to_end(&mut said)?;
        let complaint = format!("git {} failed ({status}): {}", self.name, line(&said));
        Ok(Output { status, complaint, stdout })
    }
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

fn line(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).trim_end().to_owned()
}

/// The parts of what a command with `-z` prints.
pub fn fields(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split_str("\0").filter(|field| !field.is_empty())
}

pub fn path_from(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

#[cfg(test)]
mod tests {
    use super::*;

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
