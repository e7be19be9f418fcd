//! A note that git is at work for us, by which the next attempt knows of one that was cut short.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Repo, files};

const NOTE: &str = "photofinish-landing-branch";

/// An empty note says nothing: an attempt has begun once it holds text.
pub struct Attempt {
    path: PathBuf,
    file: File,
}

impl Attempt {
    /// Waits until the git of an earlier attempt has ended, since that may outlive its supervisor.
    pub fn open(path: PathBuf) -> Result<Self> {
        loop {
            let file = File::options().create(true).append(true).read(true).open(&path);
            let file = file.with_context(|| format!("cannot write {}", path.display()))?;
            file.lock()?;
            // Whoever had it may have ended, and removed it.
            if file.metadata()?.nlink() > 0 {
                return Ok(Self { path, file });
            }
        }
    }

    /// What an attempt that has begun and not ended is about.
    pub fn unfinished(&self) -> Option<String> {
        fs::read_to_string(&self.path).ok().filter(|about| !about.is_empty())
    }

    pub fn begin(&self, about: &str) -> Result<()> {
        fs::write(&self.path, about)
            .with_context(|| format!("cannot write {}", self.path.display()))
    }

    /// The note is on the disk before what it tells of, even if the power fails.
    pub fn sync(&self) -> Result<()> {
        Ok(self.file.sync_all()?)
    }

    /// For git to hold, so that the lock lasts for as long as it runs.
    pub fn share(&self) -> Result<File> {
        Ok(self.file.try_clone()?)
    }

    /// Removes those of `locks` that were made since the attempt began, and that nobody can own.
    pub fn sweep(&self, repo: &Repo, locks: &[PathBuf]) -> Result<()> {
        repo.sweep_locks(locks, self.file.metadata()?.modified()?)
    }

    pub fn end(self) -> Result<()> {
        files::remove(&self.path)
    }
}

impl Repo {
    /// Runs `change` on a branch of the user's, and clears the locks of one that was cut short.
    pub(super) fn changing_branch(
        &self,
        name: &str,
        change: impl FnOnce(File) -> Result<()>,
    ) -> Result<()> {
        let (attempt, locks) = (Attempt::open(self.common_dir().join(NOTE))?, self.ref_locks(name));
        if attempt.unfinished().is_some() {
            attempt.sweep(self, &locks)?;
        }
        attempt.begin(name)?;
        let changed = change(attempt.share()?);
        if changed.is_err() {
            attempt.sweep(self, &locks)?;
        }
        attempt.end().and(changed)
    }
}
