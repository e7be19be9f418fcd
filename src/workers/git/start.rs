//! Finds the commit that a task starts from, and the branch that it is to land on.

use anyhow::{Result, bail};

use super::changes::{UNTRACKED, status};
use super::refs::branch_ref;
use super::{Repo, submodules};
use crate::model::{CommitId, Problem, REPOSITORY_FILE};

/// What a task starts from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Start {
    pub commit: CommitId,
    /// The short name of the branch that a winner lands on.
    pub target: Option<String>,
    /// Whether the user's checkout holds edits or untracked files, which the task will not see.
    pub uncommitted: bool,
}

impl Repo {
    /// Resolves `base`, which is `HEAD` by default.
    pub fn start(&self, base: Option<&str>) -> Result<Start> {
        let user = self.place(self.checkout());
        let name = base.unwrap_or("HEAD");
        // The settings are read from the checkout, so the task does see those.
        let mut uncommitted =
            status(&user, &[UNTRACKED])?.iter().any(|(_, path)| path != REPOSITORY_FILE);
        // Without submodules, listing the index would be a waste of time.
        if user.dir.join(".gitmodules").exists() {
            uncommitted = uncommitted || submodules::any_is_dirty(&user)?;
        }
        // Asked apart, because git prefers a tag of the same name.
        if self.is_branch_name(name)?
            && let Some(commit) = self.tip(&branch_ref(name))?
        {
            return Ok(Start { commit, target: Some(name.to_owned()), uncommitted });
        }
        let object = user.resolve(name).ok().flatten();
        let commit = object.map(|id| user.resolve(&format!("{id}^{{commit}}"))).transpose()?;
        let Some(commit) = commit.flatten().map(CommitId::new) else {
            bail!(match base {
                Some(base) => Problem::usage(format!("`{base}` names no commit"))
                    .hint("Give --base a branch, a tag or a commit id."),
                None => Problem::usage("this branch has no commit yet")
                    .hint("Make a first commit: a task starts from one."),
            });
        };
        let mut target = None;
        let named = user.git(["rev-parse", "--verify", "--symbolic-full-name", name]).text().ok();
        for branch in [named, user.head_ref()?].into_iter().flatten() {
            if let Some(short) = branch.strip_prefix("refs/heads/")
                && let Some(tip) = self.tip(&branch)?
                && self.is_ancestor(&commit, &tip)?
            {
                target = Some(short.to_owned());
                break;
            }
        }
        Ok(Start { commit, target, uncommitted })
    }
}
