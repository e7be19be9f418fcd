//! The saved state of a route.

use serde::{Deserialize, Serialize};

use super::{CommitId, DiffStat, TreeId};

/// A commit of all that a route holds: committed, staged, unstaged and untracked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Snapshot {
    pub commit: CommitId,
    pub tree: TreeId,
    /// Where the route's own change begins: the task's base, or a later commit of the target
    /// branch if the agent rebased or merged.
    pub fork: CommitId,
    /// The change from `fork` to `tree`.
    pub stat: DiffStat,
    /// Paths that nothing ignores but that the tree cannot hold, such as oversized files and
    /// nested repositories. They are saved beside it, and neither checked nor landed.
    pub left_out: Vec<String>,
}

/// Where a winner lands. Both hold a short branch name.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Destination {
    /// The branch that the task started from.
    Target(String),
    NewBranch(String),
}

impl Destination {
    pub fn branch(&self) -> &str {
        let (Self::Target(branch) | Self::NewBranch(branch)) = self;
        branch
    }
}
