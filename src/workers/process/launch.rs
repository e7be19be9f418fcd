//! The description of a child process, and the one function that makes a command of it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::fs::File;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, LazyLock};

use serde::{Deserialize, Serialize};

use crate::workers::sandbox::Sandbox;

/// Variables that tie git to one repository. Inherited from a hook or an alias, they would turn
/// every git command in a route's worktree on the user's checkout.
const GIT_LOCATION: [&str; 8] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_PREFIX",
    "GIT_NAMESPACE",
];

/// A whole environment. It holds secrets, so it is never stored and never printed.
/// Each route keeps several that hardly differ, so copies share what they can.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Env(Arc<BTreeMap<Arc<OsStr>, Arc<OsStr>>>);

impl Env {
    /// This process's environment, as its children should see it.
    pub fn current() -> Self {
        let env =
            std::env::vars_os().fold(Self::default(), |env, (name, value)| env.with(name, value));
        env.without(GIT_LOCATION)
    }

    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.0.get(OsStr::new(name)).map(Arc::as_ref)
    }

    #[must_use]
    pub fn with(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        Arc::make_mut(&mut self.0).insert(name.as_ref().into(), value.as_ref().into());
        self
    }

    #[must_use]
    pub fn without(mut self, names: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        for name in names {
            Arc::make_mut(&mut self.0).remove(name.as_ref());
        }
        self
    }

    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (&**name, &**value))
    }

    /// Finds a program as a shell in `cwd` with this environment would.
    pub fn find(&self, program: impl AsRef<OsStr>, cwd: &Path) -> Option<PathBuf> {
        which::which_in(program, self.get("PATH"), cwd).ok()
    }
}

impl fmt::Debug for Env {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Env({} variables)", self.0.len())
    }
}

/// What to run, where, and with which environment.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub program: OsString,
    pub args: Vec<OsString>,
    pub cwd: OsString,
    pub env: Env,
    /// Enforced for a child that the keeper starts.
    pub sandbox: Option<Sandbox>,
}

impl Launch {
    pub fn new(program: impl Into<OsString>, cwd: &Path, env: Env) -> Self {
        Self { program: program.into(), args: Vec::new(), cwd: cwd.into(), env, sandbox: None }
    }

    /// A command line from the settings.
    pub fn shell(line: &str, cwd: &Path, env: Env) -> Self {
        Self::new("/bin/sh", cwd, env).args(["-c", line])
    }

    #[must_use]
    pub fn args(mut self, args: impl IntoIterator<Item = impl Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    /// For the person's own editor or shell, which alone get their terminal.
    pub fn in_foreground(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.args).current_dir(&self.cwd).env_clear().envs(self.env.iter());
        command
    }

    /// As [`Self::command`], for the many short calls of git. A new session takes a `fork`, which
    /// copies our page tables and stalls every thread. Where there is no terminal to keep the child
    /// from, a process group does as well.
    pub fn brief_command(&self) -> Command {
        static HAS_TERMINAL: LazyLock<bool> = LazyLock::new(|| File::open("/dev/tty").is_ok());
        match self.env.find(&self.program, self.cwd.as_ref()).filter(|_| !*HAS_TERMINAL) {
            Some(program) => {
                let mut command = Self { program: program.into(), ..self.clone() }.in_foreground();
                command.stdin(Stdio::null()).process_group(0);
                command
            }
            None => self.command(),
        }
    }

    /// Every other child starts here: with exactly this environment, no input, and a session of its
    /// own, so that it cannot open the user's terminal and its process group is its pid.
    pub fn command(&self) -> Command {
        let mut command = self.in_foreground();
        command.stdin(Stdio::null());
        // SAFETY: `setsid` is async-signal-safe and touches no memory.
        unsafe {
            command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
        }
        command
    }
}
