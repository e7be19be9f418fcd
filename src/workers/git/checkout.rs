//! The linked checkouts that we make, for routes and for proving: finding, filling and removing them.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::command::{Place, path_from};
use super::excludes::EXCLUDES;
use super::stage::index_entries;
use super::{Repo, files};
use crate::model::CommitId;

/// A checkout is locked with this reason until it is whole, so that a crash cannot pass off half
/// of one as an agent's work.
const UNFINISHED: &str = "photofinish is preparing this checkout";

pub struct Checkout {
    /// Names the repository outright, so that it does not matter what became of the `.git` file.
    pub place: Place,
    /// Git's record of the checkout, which holds its `HEAD` and index.
    pub git_dir: PathBuf,
}

impl Checkout {
    pub fn path(&self) -> &Path {
        &self.place.dir
    }

    pub fn is_finished(&self) -> bool {
        !fs::read_to_string(self.git_dir.join("locked")).is_ok_and(|why| why.trim() == UNFINISHED)
    }

    pub fn is_whole(&self) -> bool {
        self.is_finished() && files::is_folder(self.path())
    }

    pub fn finish(&self) -> Result<()> {
        files::remove(&self.git_dir.join("locked"))
    }

    /// Writes the `.git` file anew.
    pub fn relink(&self) -> Result<()> {
        let link = self.path().join(".git");
        files::remove(&link)?;
        Ok(fs::write(link, [b"gitdir: ", self.git_dir.as_os_str().as_bytes(), b"\n"].concat())?)
    }

    pub fn is_sparse(&self) -> Result<bool> {
        let setting = self.place.git(["config", "--type=bool", "core.sparseCheckout"]).answer()?;
        Ok(setting.as_deref() == Some("true"))
    }
}

/// A path as git records it, even if its last parts no longer exist.
fn canonical(path: &Path) -> PathBuf {
    match path.parent().zip(path.file_name()) {
        Some((parent, name)) => {
            parent.canonicalize().unwrap_or_else(|_| canonical(parent)).join(name)
        }
        None => path.to_owned(),
    }
}

impl Repo {
    /// Git's records of all linked checkouts.
    pub(super) fn records(&self) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(self.common_dir().join("worktrees"));
        entries.into_iter().flatten().flatten().map(|entry| entry.path())
    }

    /// The checkout that git has on record at `path`. Its folder may be gone.
    pub(super) fn find_checkout(&self, path: &Path) -> Option<Checkout> {
        let path = canonical(path);
        let link = path.join(".git");
        let git_dir = self.records().find(|record| {
            let named = fs::read(record.join("gitdir"));
            named.is_ok_and(|named| {
                canonical(&record.join(path_from(named.trim_ascii_end()))) == link
            })
        })?;
        let place = self.place(&path).with("GIT_DIR", &git_dir).with("GIT_WORK_TREE", &path);
        Some(Checkout { place: place.excluding(git_dir.join(EXCLUDES)), git_dir })
    }

    /// What a command in the checkout at `path` writes to when it works there with git, short of
    /// adding to the repository.
    pub fn own_places(&self, path: &Path) -> Vec<PathBuf> {
        let record = self.find_checkout(path).map(|checkout| checkout.git_dir);
        [path.to_owned(), self.common_dir().join("lfs/tmp")].into_iter().chain(record).collect()
    }

    pub(super) fn whole_checkout(&self, path: &Path) -> Result<Checkout> {
        let found = self.find_checkout(path).filter(Checkout::is_whole);
        found.with_context(|| format!("the checkout at {} is gone", path.display()))
    }

    /// Makes a checkout, detached at `commit`, in place of any that is at `path`. `prepare` gives
    /// it its files. If that fails, nothing is left.
    pub(super) fn make_checkout(
        &self,
        path: &Path,
        commit: &CommitId,
        prepare: impl FnOnce(&Checkout) -> Result<()>,
    ) -> Result<()> {
        self.remove_checkout(path)?;
        let made = self.register(path, commit).and_then(|checkout| {
            prepare(&checkout)?;
            checkout.finish()
        });
        if made.is_err() {
            self.remove_checkout(path).ok();
        }
        made.with_context(|| format!("cannot make a checkout at {}", path.display()))
    }

    fn register(&self, path: &Path, commit: &CommitId) -> Result<Checkout> {
        let _lock = self.lock()?;
        let args =
            ["worktree", "add", "--detach", "--no-checkout", "--lock", "--reason", UNFINISHED];
        // From the user's side, because git hands a sparse checkout's patterns on.
        self.user_side().git(args).arg("--").arg(path).arg(commit.as_str()).run()?;
        self.find_checkout(path).context("git kept no record of it")
    }

    /// Makes the index and the tracked files those of `tree`, submodules included. A sparse
    /// checkout also gets the files that changed `since` a commit, wherever they lie.
    pub(super) fn fill(&self, checkout: &Checkout, tree: &str, since: Option<&str>) -> Result<()> {
        let place = &checkout.place;
        place.git(["read-tree", "--reset", "-u", tree]).run()?;
        // Listing the index takes as long as reusing a spare does.
        if since.is_none() && place.dir.join(".gitmodules").symlink_metadata().is_err() {
            return Ok(());
        }
        let entries = index_entries(place)?;
        if let Some(since) = since
            && entries.iter().any(|entry| entry.skipped)
        {
            let touched = self.touched(since, tree)?;
            let wanted = entries.iter().filter(|it| it.skipped && touched.contains(&it.path));
            place
                .git(["checkout-index", "--force", "--ignore-skip-worktree-bits", "-z", "--stdin"])
                .input_paths(wanted.map(|entry| &entry.path))
                .run()?;
        }
        self.fill_submodules(place, &entries)
    }

    /// Removes a checkout's folder and git's record of it, and no other record.
    pub fn remove_checkout(&self, path: &Path) -> Result<()> {
        self.remove_checkout_after(path, |_| Ok(()))
    }

    /// `salvage` gets the folder once it is no checkout any more, and may take what it likes.
    pub(super) fn remove_checkout_after(
        &self,
        path: &Path,
        salvage: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<()> {
        let path = canonical(path);
        ensure!(
            !self.common_dir().starts_with(&path) && !self.checkout().starts_with(&path),
            "{} holds your repository, so it is not ours to remove",
            path.display()
        );
        // The folder goes in one step, so that a crash cannot leave what looks like deletions.
        let doomed = path.with_added_extension("removing");
        files::remove(&doomed)?;
        if path.symlink_metadata().is_ok() {
            fs::rename(&path, &doomed)
                .with_context(|| format!("cannot remove {}", path.display()))?;
        }
        if let Some(checkout) = self.find_checkout(&path) {
            let _lock = self.lock()?;
            // Without this file the record is no longer one, however little else is removed.
            files::remove(&checkout.git_dir.join("gitdir"))?;
            files::remove(&checkout.git_dir)?;
        }
        salvage(&doomed)?;
        files::remove(&doomed)
    }
}
