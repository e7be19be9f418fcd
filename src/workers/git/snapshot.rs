//! Saves a route's state as commits under `refs/photofinish/`, and finds it again.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::changes::{between, staged, stat};
use super::checkout::Checkout;
use super::refs::{RouteRef, branch_ref};
use super::stage::{Keep, PrivateIndex, Staged};
use super::{Repo, Worktree};
use crate::model::{CommitId, Snapshot, TreeId};

/// An entry of a route's journal: a snapshot, and what else a restore needs. That is kept apart so
/// that staging a file or naming a branch does not make a new snapshot. The entry is the message
/// of a commit whose tree is `staged`, and whose parents keep the rest alive.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Saved {
    pub snapshot: Snapshot,
    pub staged: TreeId,
    pub head: CommitId,
    /// The branch that was checked out, which the agent may have changed.
    pub head_ref: Option<String>,
    /// The tip of the route's own branch.
    pub branch: Option<CommitId>,
}

impl Repo {
    /// Commits all that the worktree holds. Once its folder is gone, the files are those of the
    /// last snapshot.
    pub fn snapshot(&self, worktree: &Worktree) -> Result<Snapshot> {
        self.save(worktree, |_, _| Ok(()))
    }

    /// Takes a snapshot, and copies into the vault what git cannot hold.
    pub fn preserve(&self, worktree: &Worktree) -> Result<Snapshot> {
        self.save(worktree, |checkout, staged| self.fill_vault(worktree, checkout, staged))
    }

    fn save(
        &self,
        worktree: &Worktree,
        also: impl FnOnce(&Checkout, &Staged) -> Result<()>,
    ) -> Result<Snapshot> {
        let attempt = || match self.find_checkout(&worktree.path).filter(Checkout::is_finished) {
            Some(checkout) if checkout.is_whole() => {
                let head = checkout.place.head()?.unwrap_or_else(|| worktree.base.clone());
                let fork = self.fork(worktree, &head)?;
                let state = self.stage(&checkout, &fork, &worktree.seeded, Keep::InRepository)?;
                let tree = state.index.write_tree()?;
                let snapshot = Snapshot {
                    commit: self.snapshot_commit(&tree, &head)?,
                    stat: stat(&staged(&state.index.place, fork.as_str())?),
                    left_out: state.left_out.iter().map(|it| it.display().to_string()).collect(),
                    tree,
                    fork,
                };
                self.journal(worktree, &checkout, &snapshot)?;
                also(&checkout, &state)?;
                Ok(snapshot)
            }
            Some(checkout) => {
                let snapshot = match self.saved(worktree, None)? {
                    Some(last) => last.snapshot,
                    None => self.untouched(worktree)?,
                };
                self.journal(worktree, &checkout, &snapshot).map(|()| snapshot)
            }
            None => {
                self.ensure_no_stranger(&worktree.path)?;
                Ok(self.saved(worktree, None)?.context("it has no worktree")?.snapshot)
            }
        };
        attempt().with_context(|| format!("cannot save the work of {}", worktree.route))
    }

    /// For a worktree that is gone: makes its latest snapshot the last of the `recent` ones, oldest
    /// first, after which files only vanished.
    pub fn undo_deletion(&self, worktree: &Worktree, recent: &[Snapshot]) -> Result<()> {
        let (Some(checkout), Some(last)) =
            (self.find_checkout(&worktree.path), self.saved(worktree, None)?)
        else {
            return Ok(());
        };
        let mut whole = &last.snapshot;
        for earlier in recent.iter().rev() {
            let changes = between(&self.store(), earlier.tree.as_str(), whole.tree.as_str())?;
            let gone = || changes.iter().filter(|it| it.new.is_none());
            // Ignored files appear once their rule has gone.
            let is_bared = gone().any(|it| it.path.ends_with(".gitignore"));
            if !changes.iter().all(|it| it.new.is_none() || is_bared && it.old.is_none()) {
                break;
            }
            whole = earlier;
        }
        self.journal(worktree, &checkout, whole)
    }

    fn snapshot_commit(&self, tree: &TreeId, head: &CommitId) -> Result<CommitId> {
        self.own_commit(tree, head, &[], "Snapshot\n")
    }

    fn untouched(&self, worktree: &Worktree) -> Result<Snapshot> {
        let (fork, tree) = (worktree.base.clone(), self.objects()?.tree_id(&worktree.base)?);
        let commit = self.snapshot_commit(&tree, &fork)?;
        Ok(Snapshot { commit, tree, fork, stat: Default::default(), left_out: Vec::new() })
    }

    /// Records `snapshot` with the `HEAD` and index of `checkout`, which outlive its folder.
    pub(super) fn journal(
        &self,
        worktree: &Worktree,
        checkout: &Checkout,
        snapshot: &Snapshot,
    ) -> Result<()> {
        let route = worktree.route;
        let record = self.place(&checkout.git_dir).with("GIT_DIR", &checkout.git_dir);
        let head = record.head()?.unwrap_or_else(|| worktree.base.clone());
        let index = PrivateIndex::empty(self, &record, &head, Keep::InRepository)?;
        let (index, _) = index.copied(&checkout.git_dir, &head)?;
        let entry = Saved {
            snapshot: snapshot.clone(),
            // An index with conflicts makes no tree. The files hold both sides.
            staged: index.write_tree().or_else(|_| self.objects()?.tree_id(&head))?,
            head_ref: record.head_ref()?,
            branch: self.tip(&branch_ref(&route.branch()))?,
            head,
        };

        let _lock = self.lock()?;
        let journal = RouteRef::Journal.of(route);
        let last = self.tip(&journal)?;
        if last.as_ref().map(|last| self.entry(last)).transpose()?.as_ref() == Some(&entry) {
            return Ok(());
        }
        let message = format!("Save {route}\n\n{}\n", serde_json::to_string(&entry)?);
        let kept: Vec<_> =
            [&snapshot.commit, &entry.head].into_iter().chain(&entry.branch).collect();
        let previous = last.as_ref().unwrap_or(&snapshot.commit);
        let commit = self.own_commit(&entry.staged, previous, &kept, &message)?;
        let latest = format!("update {} {}", RouteRef::Snapshot.of(route), snapshot.commit);
        self.update_route_refs(route, &[format!("update {journal} {commit}"), latest])
    }

    /// The journal's newest entry, or its newest for the snapshot `of`.
    pub(super) fn saved(
        &self,
        worktree: &Worktree,
        of: Option<&CommitId>,
    ) -> Result<Option<Saved>> {
        let Some(tip) = self.tip(&RouteRef::Journal.of(worktree.route))? else { return Ok(None) };
        let wanted =
            format!(r#"--grep={{"snapshot":{{"commit":"{}"#, of.map_or("", |it| it.as_str()));
        let search = ["rev-list", "-1", "--first-parent", "--fixed-strings", &wanted, tip.as_str()];
        let found = self.store().git(search).text()?;
        (!found.is_empty()).then(|| self.entry(&CommitId::new(found))).transpose()
    }

    fn entry(&self, commit: &CommitId) -> Result<Saved> {
        let objects = self.objects()?;
        let commit = objects.commit(commit)?;
        serde_json::from_slice(commit.body_bytes().unwrap_or_default())
            .with_context(|| format!("commit {} is not a journal entry", commit.id()))
    }
}
