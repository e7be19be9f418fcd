//! Removes the locks on refs that a killed git has left, and no others.
//!
//! A lock does not name its owner. It is abandoned once no living process can be that owner.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Result, bail};

use super::{Repo, files};
use crate::model::Problem;
use crate::workers::process::census;

/// An owner on another machine cannot be seen, so a lock must also have stood still for a while.
/// Git holds one on a ref for an instant, and itself waits a second at most for another's.
const STALE_AFTER: Duration = Duration::from_secs(2);
/// For a lock that no attempt of ours explains. Packing a great many refs takes seconds.
const ABANDONED_AFTER: Duration = Duration::from_secs(15);
/// How much longer a process that may be the owner gets to finish.
const PATIENCE: Duration = Duration::from_secs(2);
const RECHECK: Duration = Duration::from_millis(50);
const SHARED_LOCKS: [&str; 3] =
    ["packed-refs.lock", "packed-refs.new", "reftable/tables.list.lock"];

impl Repo {
    /// The locks that git may take to change this ref, which would stop the user's git too.
    pub(super) fn ref_locks(&self, name: &str) -> Vec<PathBuf> {
        let own = format!("{name}.lock");
        SHARED_LOCKS.into_iter().chain([&*own]).map(|lock| self.common_dir().join(lock)).collect()
    }

    /// Removes those of `locks` that were made `since` a git of ours began, and are abandoned.
    pub(super) fn sweep_locks(&self, locks: &[PathBuf], since: SystemTime) -> Result<()> {
        let mut dated = dated(locks);
        dated.retain(|(_, date)| *date >= since);
        // Git names one that stays, if it is in the way.
        self.remove_abandoned(dated, STALE_AFTER).map(drop)
    }

    /// Whether a lock stood in the way of changing a route's branch. Even `git commit` locks all
    /// refs, so an agent that is killed can leave such a lock, and nobody could then delete a branch.
    pub(super) fn clear_abandoned_locks(&self, branch: &str) -> Result<bool> {
        let locks = self.ref_locks(branch);
        let dated = dated(&locks);
        let Some(newest) = dated.iter().map(|(_, date)| *date).max() else { return Ok(false) };
        let wait = ABANDONED_AFTER.saturating_sub(newest.elapsed().unwrap_or_default());
        if let Some((lock, owner)) = self.remove_abandoned(dated, wait)? {
            let what = format!("{} is in the way, and {owner} may hold it", lock.display());
            let hint = "Let that finish, or remove the file if you are sure, then try again.";
            bail!(Problem::new(what).hint(hint));
        }
        Ok(true)
    }

    /// Removes the locks that still have these dates after a `wait`, and that nobody can own.
    /// Returns one that somebody may.
    fn remove_abandoned<'a>(
        &self,
        mut locks: Vec<(&'a Path, SystemTime)>,
        wait: Duration,
    ) -> Result<Option<(&'a Path, String)>> {
        let began = Instant::now();
        loop {
            locks.retain(|(lock, seen)| date(lock) == Some(*seen));
            if locks.is_empty() {
                return Ok(None);
            }
            if began.elapsed() >= wait {
                let mut places = self.checkouts();
                places.extend([self.common_dir(), self.checkout()].map(Path::to_owned));
                let mut held = None;
                for &(lock, seen) in &locks {
                    match census::possible_owner(lock, &places) {
                        Some(owner) => held = Some((lock, owner)),
                        None if date(lock) == Some(seen) => files::remove(lock)?,
                        None => {}
                    }
                }
                if held.is_none() || began.elapsed() >= wait + PATIENCE {
                    return Ok(held);
                }
            }
            std::thread::sleep(RECHECK);
        }
    }
}

fn date(lock: &Path) -> Option<SystemTime> {
    lock.metadata().and_then(|it| it.modified()).ok()
}

fn dated(locks: &[PathBuf]) -> Vec<(&Path, SystemTime)> {
    locks.iter().filter_map(|lock| Some((lock.as_path(), date(lock)?))).collect()
}
