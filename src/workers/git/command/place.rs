//! Where git runs, and the settings and variables that make it deaf to the user's preferences.

use std::env::{join_paths, split_paths};
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::{Git, path_from};
use crate::workers::git::files;
use crate::workers::git::trust::{Frozen, Lookout};
use crate::workers::process::{Env, Launch};

pub const NO_MAINTENANCE: [&str; 4] = ["-c", "gc.auto=0", "-c", "maintenance.auto=false"];

const SETTINGS: [&str; 24] = [
    "core.hooksPath=/dev/null",
    // Newer gits also run hooks that the settings name.
    "hook.reference-transaction.enabled=false",
    "hook.post-index-change.enabled=false",
    "hook.post-checkout.enabled=false",
    "hook.post-merge.enabled=false",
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

    /// For a call that must write to the real settings, and reads no file and no object.
    pub fn unvetted(&self) -> Self {
        self.clone().vetted(None).with("GIT_ALLOW_PROTOCOL", "")
    }

    /// The settings that git is to read here in place of the real ones, if any.
    pub fn frozen(&self) -> Result<Option<Arc<Frozen>>> {
        self.lookout.as_ref().map_or(Ok(None), |lookout| lookout.frozen(self))
    }

    /// The folder that holds this place's `HEAD`.
    pub fn git_dir(&self) -> PathBuf {
        let named = self.variable("GIT_DIR").unwrap_or_else(|| self.dir.join(".git"));
        match files::start_of(&named).as_ref().and_then(|link| link.strip_prefix(b"gitdir: ")) {
            Some(target) => named.with_file_name("").join(path_from(target.trim_ascii_end())),
            None => named,
        }
    }

    /// A variable that holds a path.
    pub fn variable(&self, name: &str) -> Option<PathBuf> {
        self.env.get(name).filter(|value| !value.is_empty()).map(PathBuf::from)
    }

    pub fn excluding(self, rules: PathBuf) -> Self {
        Self { excludes: Some(rules), ..self }
    }

    pub fn with(self, name: &str, value: impl AsRef<OsStr>) -> Self {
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
        let excludes = self.excludes.iter().filter(|rules| rules.exists());
        let excludes = excludes
            .map(|rules| OsString::from_iter(["core.excludesFile=".as_ref(), rules.as_os_str()]));
        let settings = SETTINGS.into_iter().map(OsString::from).chain(excludes).collect();
        Git::new(self.clone(), settings, args)
    }

    pub(super) fn launch(&self) -> Launch {
        Launch::new("git", &self.dir, self.env.clone()).args(NO_MAINTENANCE)
    }

    /// The id that `name` stands for, if there is one.
    pub fn resolve(&self, name: &str) -> Result<Option<String>> {
        self.git(["rev-parse", "--quiet", "--verify", "--end-of-options", name]).answer()
    }
}
