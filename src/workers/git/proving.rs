//! Proving checkouts: reused, and reset to exactly one commit apart from their ignored files.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::changes::staged;
use super::checkout::Checkout;
use super::stage::{Keep, index_entries};
use super::{Repo, files};
use crate::model::{CommitId, TreeId};

/// What a reset keeps of git's record of a checkout. The rest is locks and unfinished operations.
const LASTING: [&str; 10] = [
    "HEAD",
    "commondir",
    "gitdir",
    "index",
    "config.worktree",
    "info",
    "logs",
    "modules",
    "refs",
    "reftable",
];

/// Removing a stray `.gitignore` bares what it hid, so cleaning takes more than one pass.
const MAX_CLEANS: usize = 5;

impl Repo {
    /// Creates or resets the checkout at `path`.
    pub fn prove(&self, path: &Path, commit: &CommitId) -> Result<()> {
        // Asked first, so that a wrong id does not cost a warm checkout.
        self.objects()?.commit(commit)?;
        if let Some(checkout) = self.find_checkout(path).filter(Checkout::is_whole) {
            match self.reset(&checkout, commit) {
                Ok(()) => return Ok(()),
                Err(error) => tracing::warn!("making {} anew: {error:#}", path.display()),
            }
        }
        self.make_checkout(path, commit, |checkout| self.check_out(checkout, commit))
    }

    fn reset(&self, checkout: &Checkout, commit: &CommitId) -> Result<()> {
        let place = &checkout.place;
        checkout.relink()?;
        for entry in checkout.git_dir.read_dir()? {
            let entry = entry?;
            if !LASTING.iter().any(|name| entry.file_name() == *name) {
                files::remove(&entry.path())?;
            }
        }
        // An index that was damaged, or marked to overlook files, is read afresh from the commit.
        let sparse = checkout.is_sparse()?;
        let sound = index_entries(place)
            .is_ok_and(|entries| entries.iter().all(|it| !it.unchecked && (sparse || !it.skipped)));
        if !sound {
            files::remove(&checkout.git_dir.join("index"))?;
        }
        place.git(["update-ref", "--no-deref", "HEAD", commit.as_str()]).run()?;
        // Elsewhere its refs were files, and git would lock the user's packed refs to look for them.
        if checkout.git_dir.join("reftable").exists() {
            place.git(["cherry-pick", "--quit"]).run()?;
        }
        self.check_out(checkout, commit)?;
        for _ in 0..MAX_CLEANS {
            if place.git(["clean", "-ffd"]).bytes()?.is_empty() {
                return Ok(());
            }
        }
        anyhow::bail!("something keeps writing to it")
    }

    fn check_out(&self, checkout: &Checkout, commit: &CommitId) -> Result<()> {
        self.write_excludes(checkout, commit, None)?;
        // Gates must see all that the route changed, even outside the user's sparse checkout.
        let shared = self.user_side().git(["merge-base", "HEAD", commit.as_str()]).text().ok();
        self.fill(checkout, commit.as_str(), shared.as_deref())
    }

    /// A commit of `tree` right on top of `parent`, which tells nothing of how it came about.
    pub fn squashed(&self, tree: &TreeId, parent: &CommitId) -> Result<CommitId> {
        self.own_commit(tree, parent, &[], "The change under review\n")
    }

    pub fn clear_ignored(&self, path: &Path) -> Result<()> {
        self.whole_checkout(path)?.place.git(["clean", "-ffdxq"]).run()
    }

    /// The tracked or unignored paths that differ from the checkout's `HEAD`.
    pub fn written(&self, path: &Path) -> Result<Vec<String>> {
        let checkout = self.whole_checkout(path)?;
        let (head, _) = self.head(path)?;
        let state = self.stage(&checkout, &head, &[], Keep::Briefly)?;
        let changes = staged(&state.index.place, head.as_str())?;
        let paths: BTreeSet<_> =
            changes.iter().flat_map(|it| it.paths()).chain(&state.left_out).collect();
        Ok(paths.iter().map(|path| path.display().to_string()).collect())
    }

    pub fn head(&self, path: &Path) -> Result<(CommitId, TreeId)> {
        let place = self.find_checkout(path).map_or_else(|| self.place(path), |it| it.place);
        ensure!(path.is_dir(), "the checkout at {} is gone", path.display());
        let commit = place.head()?.with_context(|| format!("{} has no commit", path.display()))?;
        let tree = self.objects()?.tree_id(&commit)?;
        Ok((commit, tree))
    }
}
