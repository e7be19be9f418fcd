//! The branch on which the parts of a plan are merged.

use anyhow::{Context, Result};

use super::Repo;
use super::refs::branch_ref;
use crate::model::{CommitId, Problem};

impl Repo {
    /// The branch's tip. If there is no such branch, it is made at `start`.
    pub fn plan_tip(&self, branch: &str, start: Option<&CommitId>) -> Result<CommitId> {
        let name = branch_ref(branch);
        if let Some(tip) = self.tip(&name)? {
            return Ok(tip);
        }
        let start = start.with_context(|| {
            Problem::new(format!("the plan's branch {branch} is gone"))
                .hint("make it again at the last merged commit, which `photofinish log` names")
        })?;
        let create = ["update-ref", "-m", "photofinish", &name, start.as_str(), ""];
        self.store().git(create).run().map(|()| start.clone())
    }
}
