//! Fast-forwards the checkout that holds the target, so that it can be killed at any point.
//!
//! Git writes the files and then moves the branch, working on a copy of the index that takes the
//! place of the real one last. Until the branch has moved, putting the files back undoes it all;
//! afterwards only the index is left to bring along.

use std::collections::BTreeSet;
use std::fs;
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::advance::{LANDED, check_overlap};
use super::attempt::Attempt;
use super::command::Place;
use super::{Repo, files};
use crate::model::{CommitId, Problem};

const NOTE: &str = "photofinish-landing";
const INDEX_COPY: &str = "photofinish-index";
/// We hold `index.lock` ourselves, with this in it. One of git's could be anybody's.
const OUR_LOCK: &str =
    "photofinish is landing; if it is not running, `photofinish status` finishes that\n";
const MERGE_OPTIONS: &str = "--ff-only --no-overwrite-ignore --no-autostash --no-squash --no-stat --no-verify-signatures --quiet";

pub struct Forward<'a> {
    repo: &'a Repo,
    holder: &'a Place,
    git_dir: PathBuf,
    /// The full name of the target.
    branch: &'a str,
}

impl<'a> Forward<'a> {
    pub fn new(repo: &'a Repo, holder: &'a Place, branch: &'a str) -> Result<Self> {
        let git_dir = holder.git(["rev-parse", "--absolute-git-dir"]).path()?;
        Ok(Self { repo, holder, git_dir, branch })
    }

    pub fn run(&self, parent: &CommitId, commit: &CommitId) -> Result<()> {
        let attempt = Attempt::open(self.git_dir.join(NOTE))?;
        let mut merged = self.lock_index().and_then(|()| {
            check_overlap(self.holder, &self.repo.touched(parent.as_str(), commit.as_str())?)?;
            let copy = self.copy_index()?.with("GIT_REFLOG_ACTION", LANDED);
            attempt.begin(&format!("{parent} {commit}"))?;
            attempt.sync()?;
            let merge = copy.git(["merge"].into_iter().chain(MERGE_OPTIONS.split(' ')));
            merge.arg(commit.as_str()).holding(attempt.share()?).run()?;
            self.adopt_index()
        });
        if merged.is_err() && self.settle(&attempt)? {
            merged = Ok(());
        }
        self.tidy(attempt).and(merged)
    }

    /// Leaves the checkout as before, or fully landed, if a landing was cut short in it.
    pub fn recover(&self) -> Result<()> {
        if !self.git_dir.join(NOTE).exists() {
            return Ok(());
        }
        let attempt = Attempt::open(self.git_dir.join(NOTE))?;
        self.settle(&attempt)?;
        self.tidy(attempt)
    }

    /// Whether the attempt has landed.
    fn settle(&self, attempt: &Attempt) -> Result<bool> {
        let about = attempt.unfinished().unwrap_or_default();
        let Some((parent, commit)) = about.split_once(' ') else { return Ok(false) };
        let (parent, commit) = (CommitId::new(parent), CommitId::new(commit));
        let own = ["HEAD.lock", "ORIG_HEAD.lock", "AUTO_MERGE.lock", "reftable/tables.list.lock"];
        let mut locks = self.repo.ref_locks(self.branch);
        locks.extend(own.map(|lock| self.git_dir.join(lock)));
        attempt.sweep(self.repo, &locks)?;
        if !self.repo.has_reached(self.branch, &commit)? {
            self.put_back(&parent, &commit).with_context(|| {
                let folder = self.holder.dir.display();
                Problem::new(format!("some files in {folder} are half landed"))
                    .hint("Mend that and pick again, which puts them back first.")
            })?;
            return Ok(false);
        }
        // From the real index, in which the user may have staged something since.
        self.lock_index()?;
        let copy = self.copy_index()?;
        if copy.git(["read-tree", "-m", "-i", parent.as_str(), commit.as_str()]).run().is_ok() {
            self.adopt_index()?;
        }
        Ok(true)
    }

    /// Undoes what git wrote. A file that the user has staged or changed since stays as it is.
    fn put_back(&self, parent: &CommitId, commit: &CommitId) -> Result<()> {
        let root = &self.holder.dir;
        let mut paths = self.repo.touched(parent.as_str(), commit.as_str())?;
        let staged = ["diff-index", "--cached", "--name-only", "-z", parent.as_str(), "--"];
        for path in self.holder.git(staged).paths()? {
            paths.remove(&path);
        }
        let list =
            |which| self.holder.git(["ls-files", "-z", which]).paths().map(BTreeSet::from_iter);
        let (tracked, modified) = (list("--cached")?, list("--modified")?);
        paths.retain(|path| modified.contains(path) || !tracked.contains(path));
        for path in &paths {
            if self.is_begun_from(commit, path) || self.is_begun_from(parent, path) {
                files::remove(&root.join(path))?;
            }
            if !files::is_blocked(root, path) {
                files::parents(path).for_each(|folder| drop(fs::remove_dir(root.join(folder))));
            }
        }
        let is_gone =
            |path: &&PathBuf| files::probe(root, path).is_none() && !files::is_blocked(root, path);
        let missing = paths.intersection(&tracked).filter(is_gone);
        self.holder.git(["checkout-index", "-z", "--stdin"]).input_paths(missing).run()
    }

    /// Whether the file holds that commit's version, or the start of it, and so nothing of the user's.
    fn is_begun_from(&self, commit: &CommitId, path: &Path) -> bool {
        let full = self.holder.dir.join(path);
        let held = match files::probe(&self.holder.dir, path) {
            Some(it) if it.is_symlink() => {
                full.read_link().map(|to| to.into_os_string().into_vec())
            }
            Some(it) if it.is_file() => fs::read(full),
            _ => return false,
        };
        let mut name = std::ffi::OsString::from(format!("{commit}:"));
        name.push(path);
        let version = self.holder.git(["cat-file", "--filters"]).arg(name).bytes();
        held.is_ok_and(|held| version.is_ok_and(|version| version.starts_with(&held)))
    }

    fn has_lock(&self) -> bool {
        fs::read(self.git_dir.join("index.lock")).is_ok_and(|it| it == OUR_LOCK.as_bytes())
    }

    fn lock_index(&self) -> Result<()> {
        if self.has_lock() {
            return Ok(());
        }
        files::remove(&self.git_dir.join(INDEX_COPY))?;
        let mut name = tempfile::Builder::new();
        let mut lock = name.prefix(INDEX_COPY).rand_bytes(0).tempfile_in(&self.git_dir)?;
        lock.write_all(OUR_LOCK.as_bytes())?;
        lock.as_file().sync_all()?;
        if lock.persist_noclobber(self.git_dir.join("index.lock")).is_err() {
            let what = format!("a git command holds index.lock in {}", self.holder.dir.display());
            bail!(Problem::new(what).hint("Let it finish, then pick again."));
        }
        Ok(())
    }

    fn copy_index(&self) -> Result<Place> {
        let (index, copy) = (self.git_dir.join("index"), self.git_dir.join(INDEX_COPY));
        files::remove(&copy)?;
        files::remove(&copy.with_extension("lock"))?;
        if index.exists() {
            files::copy_index(&index, &copy).context("cannot copy the index")?;
        }
        Ok(self.holder.clone().with("GIT_INDEX_FILE", copy))
    }

    fn adopt_index(&self) -> Result<()> {
        Ok(fs::rename(self.git_dir.join(INDEX_COPY), self.git_dir.join("index"))?)
    }

    fn tidy(&self, attempt: Attempt) -> Result<()> {
        let copy = self.git_dir.join(INDEX_COPY);
        files::remove(&copy.with_extension("lock"))?;
        files::remove(&copy)?;
        if self.has_lock() {
            files::remove(&self.git_dir.join("index.lock"))?;
        }
        attempt.end()
    }
}
