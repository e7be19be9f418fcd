//! The folder that holds one repository's state, and the names of all that is in it.

use std::fs::{DirBuilder, Permissions, set_permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use sha2::{Digest, Sha256};

use crate::model::{Problem, RouteId, TaskId};

#[derive(Clone, Debug)]
pub struct Home(PathBuf);

impl Home {
    /// The home of the repository whose shared git folder is `common_dir`, under `data`.
    pub fn of(data: &Path, common_dir: &Path) -> Result<Self> {
        if data.to_str().is_none() {
            bail!(
                Problem::usage(format!("the data folder {} is not named in UTF-8", data.display()))
                    .hint("point XDG_DATA_HOME at another folder")
            );
        }
        let digest = hex::encode(&Sha256::digest(common_dir.as_os_str().as_bytes())[..6]);
        // Build tools and scripts trip over unusual characters in the path of a worktree.
        let name = repository_name(common_dir).replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        Ok(super::bond::find(
            &data.join("photofinish"),
            &format!("{name:.32}-{digest}"),
            common_dir,
        ))
    }

    pub fn at(folder: PathBuf) -> Self {
        Self(folder)
    }

    /// Makes the folder, for this user alone.
    pub fn create(&self) -> Result<()> {
        let make = |name| DirBuilder::new().recursive(true).mode(0o700).create(self.0.join(name));
        let made = ["trusted", "terminals", "scratch", "backups"].into_iter().try_for_each(make);
        let made = made.and_then(|()| set_permissions(&self.0, Permissions::from_mode(0o700)));
        made.with_context(|| format!("cannot make {}", self.0.display()))
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    pub fn ledger(&self) -> PathBuf {
        self.0.join("ledger.sqlite")
    }

    /// A copy of each task's state, for when the ledger is damaged.
    pub fn backups(&self) -> PathBuf {
        self.0.join("backups")
    }

    pub fn backup(&self, task: TaskId) -> PathBuf {
        self.backups().join(format!("{task}.json"))
    }

    /// A link to the program that the next supervisor is started from.
    pub fn program(&self) -> PathBuf {
        self.0.join("program")
    }

    /// Held by the keeper for as long as it lives.
    pub fn lock(&self) -> PathBuf {
        self.0.join("lock")
    }

    /// Held by a command while it pushes and posts.
    pub fn pull_request_lock(&self) -> PathBuf {
        self.0.join("pull-request.lock")
    }

    pub fn socket(&self) -> PathBuf {
        self.0.join("socket")
    }

    pub fn log(&self) -> PathBuf {
        self.0.join("supervisor.log")
    }

    /// An empty file for each content of the repository's settings that was accepted.
    pub fn trusted(&self, digest: &str) -> PathBuf {
        self.0.join("trusted").join(digest)
    }

    /// Which git settings and hooks are the user's own.
    pub fn lookout(&self) -> PathBuf {
        self.0.join("git.json")
    }

    pub fn worktree(&self, route: RouteId) -> PathBuf {
        self.0.join("worktrees").join(route.to_string())
    }

    /// The untouched files of closed worktrees, from which new ones are made.
    pub fn spares(&self) -> PathBuf {
        self.0.join("spares")
    }

    pub fn proving(&self, name: &str) -> PathBuf {
        self.0.join("proving").join(name)
    }

    /// Apart from the records, which critics are pointed at: it holds the builder's own account.
    pub fn tape(&self, route: RouteId) -> PathBuf {
        self.0.join("terminals").join(route.to_string())
    }

    /// The own files of a route's conversation: beside the tape, where no critic is sent.
    pub fn conversation(&self, route: RouteId, number: usize) -> PathBuf {
        self.tape(route).with_extension(format!("agent-{number}"))
    }

    /// Beside the tapes, and for the same reason.
    pub fn reel(&self, task: TaskId) -> PathBuf {
        self.0.join("terminals").join(format!("{task}.reel"))
    }

    /// The results of bases, which later tasks reuse.
    pub fn bases(&self) -> PathBuf {
        self.records().join("bases")
    }

    /// For what no later supervisor needs.
    pub fn scratch(&self) -> PathBuf {
        self.0.join("scratch")
    }

    /// Logs, prompts and pictures. Clients may ask for any file under it.
    pub fn records(&self) -> PathBuf {
        self.0.join("records")
    }

    pub fn route_records(&self, route: RouteId) -> PathBuf {
        self.records().join(route.to_string())
    }

    pub fn triage_records(&self, task: TaskId) -> PathBuf {
        self.records().join(format!("{task}-triage"))
    }

    pub fn base_records(&self, task: TaskId) -> PathBuf {
        self.records().join(format!("{task}-base"))
    }

    pub fn report(&self, task: TaskId) -> PathBuf {
        self.0.join(format!("report-{task}.html"))
    }

    /// What a snapshot cannot hold.
    pub fn vault(&self, route: RouteId) -> PathBuf {
        self.0.join("vault").join(route.to_string())
    }
}

/// Makes `link` a link to `target`, in one step.
pub fn point(link: &Path, target: &Path) -> Result<()> {
    if link.read_link().is_ok_and(|now| now == target) {
        return Ok(());
    }
    let fresh = link.with_extension(uuid::Uuid::new_v4().to_string());
    let made =
        std::os::unix::fs::symlink(target, &fresh).and_then(|()| std::fs::rename(fresh, link));
    made.with_context(|| format!("cannot write {}", link.display()))
}

/// The name of the folder that holds the repository.
pub fn repository_name(common_dir: &Path) -> String {
    let folder = common_dir.parent().filter(|_| common_dir.ends_with(".git")).unwrap_or(common_dir);
    folder.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
