//! Looks after all that we keep in a repository: lists it, mends its links, and deletes it.

use std::path::Path;

use anyhow::Result;

use super::Repo;
use super::refs::RouteRef;
use crate::model::{RouteId, TaskId};

impl Repo {
    /// Each route that has a snapshot, with the name of its ref.
    pub fn snapshot_refs(&self) -> Result<Vec<(RouteId, String)>> {
        let list = ["for-each-ref", "--format=%(refname)", "refs/photofinish/*/snapshot"];
        let parse = |name: &str| Some((name.split('/').nth(2)?.parse().ok()?, name.to_owned()));
        Ok(self.store().git(list).text()?.lines().filter_map(parse).collect())
    }

    /// Leaves a task's saved work to git's own collection of garbage. Branches stay.
    pub fn forget_snapshots(&self, task: TaskId) -> Result<()> {
        for (route, _) in self.snapshot_refs()?.into_iter().filter(|(it, _)| it.task == task) {
            let names = [RouteRef::Claim, RouteRef::Snapshot, RouteRef::Journal];
            let _lock = self.lock()?;
            self.update_route_refs(route, &names.map(|it| format!("delete {}", it.of(route))))?;
        }
        Ok(())
    }

    /// Points the checkouts under `folder` at the repository, which has moved.
    pub fn relink_checkouts(&self, folder: &Path) -> Result<()> {
        let folder = folder.canonicalize()?;
        for path in self.checkouts().iter().filter(|path| path.starts_with(&folder)) {
            if let Ok(checkout) = self.whole_checkout(path) {
                checkout.relink()?;
            }
        }
        Ok(())
    }
}
