//! Creates, removes and restores a route's worktree and its branch.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::checkout::Checkout;
use super::refs::{RouteRef, branch_ref};
use super::{Repo, Spares, Trash, files};
use crate::model::{CommitId, Problem, RouteId, Snapshot};

#[derive(Clone, Debug)]
pub struct Worktree {
    pub route: RouteId,
    pub path: PathBuf,
    pub base: CommitId,
    /// The short name of the branch that the task started from.
    pub target: Option<String>,
    /// Ignored paths that are copied from the user's checkout, relative to its top.
    pub seeded: Vec<PathBuf>,
    /// This route's folder for what is kept outside git.
    pub vault: PathBuf,
}

impl Repo {
    /// Makes the worktree, on its branch and seeded, from one of the `spares` if one fits. One that
    /// is whole is left alone.
    pub fn create_worktree(&self, worktree: &Worktree, spares: &Spares) -> Result<()> {
        if !self.make_way(worktree)? {
            return Ok(());
        }
        let (branch, base) = (worktree.route.branch(), &worktree.base);
        let made = self.make_checkout(&worktree.path, base, |checkout| {
            if !self.claim_branch(worktree, base)? {
                let hint = format!("Rename it with `git branch -m {branch} NEW-NAME`.");
                bail!(Problem::new(format!("the branch {branch} already exists")).hint(hint));
            }
            checkout.place.git(["symbolic-ref", "HEAD", &branch_ref(&branch)]).run()?;
            self.fill_from(spares, checkout, worktree)?;
            self.write_excludes(checkout, base, Some(&worktree.vault))?;
            self.seed(&worktree.path, &worktree.seeded)
        });
        if made.is_err() {
            self.release_branch(worktree).ok();
        }
        made
    }

    /// Brings back a worktree that is gone, as it was at `snapshot`. If its branch has since been
    /// taken or moved by someone else, that stays, and `HEAD` is detached.
    pub fn restore_worktree(&self, worktree: &Worktree, snapshot: &Snapshot) -> Result<()> {
        // A folder that was deleted by hand leaves its latest commits and its index behind.
        if let Some(checkout) = self.find_checkout(&worktree.path)
            && checkout.is_finished()
            && !checkout.is_whole()
        {
            self.journal(worktree, &checkout, snapshot)?;
        }
        if !self.make_way(worktree)? {
            return Ok(());
        }
        let saved = self.saved(worktree, Some(&snapshot.commit))?.with_context(|| {
            format!("{} is not a snapshot of {}", snapshot.commit.short(), worktree.route)
        })?;
        self.make_checkout(&worktree.path, &saved.head, |checkout| {
            self.claim_branch(worktree, saved.branch.as_ref().unwrap_or(&saved.head))?;
            if let Some(name) = &saved.head_ref
                && self.tip(name)?.as_ref() == Some(&saved.head)
                && !self.is_in_use(name.trim_start_matches("refs/heads/"))?
            {
                checkout.place.git(["symbolic-ref", "HEAD", name]).run()?;
            }
            self.fill(checkout, snapshot.tree.as_str(), Some(snapshot.fork.as_str()))?;
            checkout.place.git(["read-tree", "--reset", saved.staged.as_str()]).run()?;
            self.write_excludes(checkout, &worktree.base, Some(&worktree.vault))?;
            self.seed(&worktree.path, &worktree.seeded)?;
            self.unpack_vault(worktree, snapshot)
        })
    }

    /// Preserves what the worktree holds at this moment, which it returns, and only then removes it.
    /// The files that nothing has touched join the `spares`, and the rest the `trash`.
    pub fn remove_worktree(
        &self,
        worktree: &Worktree,
        spares: &Spares,
        trash: &mut Trash,
    ) -> Result<Option<Snapshot>> {
        let preserved = match self.find_checkout(&worktree.path) {
            Some(checkout) if checkout.is_finished() => Some(self.preserve(worktree)?),
            _ => self.ensure_no_stranger(&worktree.path).map(|()| None)?,
        };
        self.remove_checkout_after(&worktree.path, |folder| {
            if let Err(error) = self.shelve(spares, worktree, folder, trash) {
                tracing::warn!("{} leaves no spare: {error:#}", worktree.route);
            }
            spares.forget(worktree)?;
            trash.take(folder)
        })?;
        self.release_branch(worktree).map(|()| preserved)
    }

    /// Whether the worktree has to be made, and may be.
    fn make_way(&self, worktree: &Worktree) -> Result<bool> {
        let Some(checkout) = self.find_checkout(&worktree.path).filter(Checkout::is_whole) else {
            return self.ensure_no_stranger(&worktree.path).map(|()| true);
        };
        if !checkout.path().join(".git").exists() {
            checkout.relink()?;
        }
        Ok(false)
    }

    /// Refuses if `path` holds files that git has no record of, since nothing has saved them.
    pub(super) fn ensure_no_stranger(&self, path: &Path) -> Result<()> {
        let is_empty = path.read_dir().map_or(!path.exists(), |mut it| it.next().is_none());
        if !is_empty && self.find_checkout(path).is_none() {
            let what =
                format!("{} holds files, but is no worktree of this repository", path.display());
            bail!(Problem::new(what).hint("Move that folder away, then try again."));
        }
        Ok(())
    }

    /// Points the route's branch at `commit`, unless that would take it from someone.
    fn claim_branch(&self, worktree: &Worktree, commit: &CommitId) -> Result<bool> {
        let route = worktree.route;
        let branch = branch_ref(&route.branch());
        let _lock = self.lock()?;
        let set = match self.tip(&branch)? {
            None => format!("create {branch} {commit}"),
            Some(tip) if self.take_back(worktree, &tip)? => {
                format!("update {branch} {commit} {tip}")
            }
            Some(_) => return Ok(false),
        };
        let claim = format!("update {} {}", RouteRef::Claim.of(route), worktree.base);
        self.update_route_refs(route, &[set, claim]).map(|()| true)
    }

    fn release_branch(&self, worktree: &Worktree) -> Result<()> {
        let route = worktree.route;
        let branch = branch_ref(&route.branch());
        let _lock = self.lock()?;
        let mut commands = vec![format!("delete {}", RouteRef::Claim.of(route))];
        match self.tip(&branch)? {
            None => {}
            Some(tip) if self.take_back(worktree, &tip)? => {
                commands.push(format!("delete {branch} {tip}"))
            }
            Some(_) => return Ok(()),
        }
        self.update_route_refs(route, &commands)
    }

    /// Readies the route's branch to be moved or deleted, if it is spare. A lock on it can then only
    /// be that of an agent that was killed as it committed.
    fn take_back(&self, worktree: &Worktree, tip: &CommitId) -> Result<bool> {
        let spare = self.is_spare(worktree, tip)?;
        if spare {
            files::remove(&self.common_dir().join(branch_ref(&worktree.route.branch()) + ".lock"))?;
        }
        Ok(spare)
    }

    /// Whether we made the route's branch, nobody uses it, and all up to its `tip` is saved.
    fn is_spare(&self, worktree: &Worktree, tip: &CommitId) -> Result<bool> {
        let route = worktree.route;
        let saved = self.tip(&RouteRef::Journal.of(route))?;
        Ok(self.tip(&RouteRef::Claim.of(route))?.is_some()
            && (*tip == worktree.base
                || self.is_ancestor(tip, saved.as_ref().unwrap_or(&worktree.base))?)
            && !self.is_in_use(&route.branch())?)
    }
}
