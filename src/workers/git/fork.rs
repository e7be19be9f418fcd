//! Finds where a route's own change begins.
//!
//! Every worktree can move the target, so the branch alone proves nothing: an agent could point it
//! at a commit of its own, and so hide that commit from the diff and from every check.

use anyhow::Result;

use super::advance::LANDED;
use super::command::Place;
use super::refs::branch_ref;
use super::{Repo, Worktree};
use crate::model::CommitId;

/// How many of the latest entries of a ref's log are read.
const RECENT: &str = "--max-count=100";

impl Repo {
    /// The newest commit of the target that `head` holds and the user's side has seen, unless that
    /// is the base or older.
    pub(super) fn fork(&self, worktree: &Worktree, head: &CommitId) -> Result<CommitId> {
        let base = &worktree.base;
        if head != base
            && let Some(target) = &worktree.target
            && let Some(tip) = self.tip(&branch_ref(target))?
            && let Some(shared) = self.newest_shared(head, &[tip.to_string()])?
            && !self.is_ancestor(&shared, base)?
            && let Some(seen) = self.seen_by_user(worktree, target, shared)?
            && !self.is_ancestor(&seen, base)?
        {
            return Ok(seen);
        }
        Ok(base.clone())
    }

    /// The newest commit that `commit` shares with any of the `others`.
    fn newest_shared(&self, commit: &CommitId, others: &[String]) -> Result<Option<CommitId>> {
        let args = ["merge-base", commit.as_str()].into_iter();
        let ask = self.store().git(args.chain(others.iter().map(String::as_str)));
        Ok(ask.answer()?.map(CommitId::new))
    }

    /// `commit`, or its newest ancestor that the user has had checked out, fetched or landed.
    fn seen_by_user(
        &self,
        worktree: &Worktree,
        target: &str,
        commit: CommitId,
    ) -> Result<Option<CommitId>> {
        let (branch, user) = (branch_ref(target), self.user_side());
        let mut seen = log(&user, "HEAD", "");
        // Without logs, nothing tells who moved a branch.
        if seen.is_empty() {
            return Ok(Some(commit));
        }
        seen.extend(log(&self.store(), &branch, LANDED));
        // An agent may check the target out, if nobody else has it.
        let routes = worktree.path.parent().and_then(|folder| folder.canonicalize().ok());
        let mut holders = self.holders(target)?;
        holders.retain(|folder| folder.parent() != routes.as_deref());
        for folder in &holders {
            seen.extend(log(&self.place(folder), "HEAD", ""));
        }
        // A branch that is checked out moves only with its checkout.
        if holders.is_empty() {
            seen.extend(user.resolve(&format!("{target}@{{upstream}}")).ok().flatten());
        }
        self.newest_shared(&commit, &seen)
    }
}

/// The commits that a ref has lately been at, for a reason that begins with `why`.
fn log(place: &Place, name: &str, why: &str) -> Vec<String> {
    let ask =
        ["log", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", RECENT, name, "--"];
    let entries = place.git(ask).text().unwrap_or_default();
    let entries = entries.lines().map(|line| line.split_once(' ').unwrap_or((line, "")));
    entries.filter(|(_, said)| said.starts_with(why)).map(|(id, _)| id.into()).collect()
}
