//! A note that git is at work for us, by which the next attempt knows of one that was cut short.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};

use super::{Repo, files};

/// Git holds a lock on a ref for an instant, and itself waits a second at most for another's.
const STALE_AFTER: Duration = Duration::from_secs(2);
/// For a lock that may be anybody's. Packing a great many refs takes seconds, and writes meanwhile.
const ABANDONED_AFTER: Duration = Duration::from_secs(15);
const RECHECK: Duration = Duration::from_millis(20);
const NOTE: &str = "photofinish-landing-branch";
const SHARED_LOCKS: [&str; 3] =
    ["packed-refs.lock", "packed-refs.new", "reftable/tables.list.lock"];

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

    /// Removes those of `locks` that were made since the attempt began, and that nobody gives up.
    pub fn sweep(&self, locks: &[PathBuf]) -> Result<()> {
        let began = self.file.metadata()?.modified()?;
        let dated = locks.iter().map(|lock| (lock, date(lock).filter(|date| *date >= began)));
        remove_if_unchanged(dated, STALE_AFTER)
    }

    pub fn end(self) -> Result<()> {
        files::remove(&self.path)
    }
}

impl Repo {
    /// The locks that git may take to change this ref, which would stop the user's git too.
    pub(super) fn ref_locks(&self, name: &str) -> Vec<PathBuf> {
        let own = format!("{name}.lock");
        SHARED_LOCKS.into_iter().chain([&*own]).map(|lock| self.common_dir().join(lock)).collect()
    }

    /// Runs `change` on a branch of the user's, and clears the locks of one that was cut short.
    pub(super) fn changing_branch(
        &self,
        name: &str,
        change: impl FnOnce(File) -> Result<()>,
    ) -> Result<()> {
        let (attempt, locks) = (Attempt::open(self.common_dir().join(NOTE))?, self.ref_locks(name));
        if attempt.unfinished().is_some() {
            attempt.sweep(&locks)?;
        }
        attempt.begin(name)?;
        let changed = change(attempt.share()?);
        if changed.is_err() {
            attempt.sweep(&locks)?;
        }
        attempt.end().and(changed)
    }

    /// Whether a lock stood in the way of changing a route's branch. Even `git commit` locks all
    /// refs, so an agent that is killed can leave such a lock, and nobody could then delete a branch.
    pub(super) fn clear_abandoned_locks(&self, branch: &str) -> Result<bool> {
        let locks = self.ref_locks(branch);
        let dates = Vec::from_iter(locks.iter().map(|lock| date(lock)));
        let Some(newest) = dates.iter().flatten().max() else { return Ok(false) };
        let age = newest.elapsed().unwrap_or_default();
        remove_if_unchanged(locks.iter().zip(dates), ABANDONED_AFTER.saturating_sub(age))?;
        Ok(true)
    }
}

fn date(lock: &Path) -> Option<SystemTime> {
    lock.metadata().and_then(|it| it.modified()).ok()
}

/// Removes the locks that still have these dates after a `wait`.
fn remove_if_unchanged<'a>(
    locks: impl Iterator<Item = (&'a PathBuf, Option<SystemTime>)>,
    wait: Duration,
) -> Result<()> {
    let (mut stale, waiting) = (Vec::from_iter(locks), Instant::now());
    loop {
        stale.retain(|(lock, seen)| seen.is_some() && date(lock) == *seen);
        if stale.is_empty() || waiting.elapsed() >= wait {
            return stale.iter().try_for_each(|(lock, _)| files::remove(lock));
        }
        std::thread::sleep(RECHECK);
    }
}
