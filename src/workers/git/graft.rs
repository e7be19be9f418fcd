//! Copies files from a snapshot into another route's worktree.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};

use super::objects::{Entry, GITLINK};
use super::{Repo, Worktree, files};
use crate::model::{CommitId, Graft, Problem, Snapshot};

/// What a graft would do to a worktree that has just been saved.
pub struct GraftPlan {
    pub saved: CommitId,
    written: Vec<PathBuf>,
    deleted: Vec<PathBuf>,
}

impl GraftPlan {
    pub fn is_empty(&self) -> bool {
        self.written.is_empty() && self.deleted.is_empty()
    }
}

impl Repo {
    /// Saves the worktree, and refuses to replace anything that this snapshot does not hold.
    pub fn plan_graft(&self, worktree: &Worktree, graft: &Graft) -> Result<GraftPlan> {
        let root = self.whole_checkout(&worktree.path)?.place.dir;
        let saved = self.snapshot(worktree)?.commit;
        let objects = self.objects()?;
        let (own, theirs) = (objects.tree(&saved)?, objects.tree(&graft.commit)?);
        // Only a path that git itself names is ever written.
        let mut paths = self.touched(saved.as_str(), graft.commit.as_str())?;
        paths.retain(|path| graft.paths.contains(&path.display().to_string()));
        let mut plan = GraftPlan { saved, written: Vec::new(), deleted: Vec::new() };
        for path in paths {
            let (old, new) = (Entry::at(&own, &path)?, Entry::at(&theirs, &path)?);
            let refusal = |why| Problem::new(format!("{} {why}", path.display()));
            if [old, new].iter().flatten().any(|entry| entry.mode == GITLINK) {
                bail!(refusal("is a submodule, which cannot be taken".into()));
            }
            if old.is_none() && is_occupied(&root, &path) {
                let why = format!("would replace a folder or an unsaved file of {}", graft.into);
                bail!(refusal(why).hint("move that away first"));
            }
            if new.is_some() { &mut plan.written } else { &mut plan.deleted }.push(path);
        }
        Ok(plan)
    }

    /// Returns the snapshot of what the worktree held before.
    pub fn graft(&self, worktree: &Worktree, graft: &Graft) -> Result<CommitId> {
        let plan = self.plan_graft(worktree, graft)?;
        let place = self.whole_checkout(&worktree.path)?.place.with("GIT_LITERAL_PATHSPECS", "1");
        plan.deleted.iter().try_for_each(|path| files::remove(&place.dir.join(path)))?;
        if !plan.written.is_empty() {
            // Staged too, so that the next snapshot has it even if the receiving route ignores it.
            let both = ["restore", "--staged", "--worktree", "--ignore-skip-worktree-bits"];
            let input = ["--pathspec-from-file=-", "--pathspec-file-nul", "--source"];
            let restore = place.git(both.into_iter().chain(input)).arg(graft.commit.as_str());
            restore.input_paths(&plan.written).run()?;
        }
        Ok(plan.saved)
    }

    /// Puts back the changes that `before` had and that the worktree has since lost altogether.
    pub fn undo_tidying(&self, worktree: &Worktree, before: &Snapshot) -> Result<()> {
        let changed = |it: &Snapshot| self.touched(before.fork.as_str(), it.tree.as_str());
        let (then, now) = (changed(before)?, changed(&self.snapshot(worktree)?)?);
        let paths = Vec::from_iter(then.difference(&now).map(|path| path.display().to_string()));
        if !paths.is_empty() {
            let (route, commit) = (worktree.route, before.commit.clone());
            self.graft(worktree, &Graft { from: route, into: route, commit, paths })?;
        }
        Ok(())
    }
}

fn is_occupied(root: &Path, path: &Path) -> bool {
    files::is_blocked(root, path) || files::probe(root, path).is_some()
}
