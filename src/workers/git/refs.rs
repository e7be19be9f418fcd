//! Refs and history: our own refs, how commits relate, and the commits that we make for ourselves.

use anyhow::Result;

use super::command::Place;
use super::{Repo, files};
use crate::model::{CommitId, RouteId, TreeId};

pub fn branch_ref(name: &str) -> String {
    format!("refs/heads/{name}")
}

/// What is kept under `refs/photofinish/<route>/`.
#[derive(Clone, Copy)]
pub enum RouteRef {
    /// Exists while the route's branch is one that we made.
    Claim,
    /// The latest snapshot.
    Snapshot,
    /// A chain of commits from which every snapshot of the route is reachable.
    Journal,
}

impl RouteRef {
    pub fn of(self, route: RouteId) -> String {
        let name = match self {
            Self::Claim => "claim",
            Self::Snapshot => "snapshot",
            Self::Journal => "journal",
        };
        format!("refs/photofinish/{route}/{name}")
    }
}

impl Place {
    /// The full name of the branch that is checked out here.
    pub fn head_ref(&self) -> Result<Option<String>> {
        self.git(["symbolic-ref", "--quiet", "HEAD"]).answer()
    }

    pub fn head(&self) -> Result<Option<CommitId>> {
        Ok(self.resolve("HEAD")?.map(CommitId::new))
    }
}

impl Repo {
    /// The highest task that a ref remembers, or 0. Refs can outlive the state folder.
    pub fn highest_task_id(&self) -> Result<u32> {
        let spaces = ["refs/photofinish/", "refs/heads/photofinish/"];
        let list = ["for-each-ref", "--format=%(refname)"].into_iter().chain(spaces);
        let task = |name: &str| {
            let rest = spaces.iter().find_map(|space| name.strip_prefix(space))?;
            Some(rest.split('/').next()?.parse::<RouteId>().ok()?.task.0)
        };
        Ok(self.store().git(list).text()?.lines().filter_map(task).max().unwrap_or(0))
    }

    pub(super) fn tip(&self, full_name: &str) -> Result<Option<CommitId>> {
        Ok(self.store().resolve(full_name)?.map(CommitId::new))
    }

    pub(super) fn is_branch_name(&self, name: &str) -> Result<bool> {
        let reserved =
            name.starts_with('-') || name.contains('\0') || ["HEAD", "@"].contains(&name);
        Ok(!reserved && self.store().git(["check-ref-format", &branch_ref(name)]).verdict()?.0)
    }

    pub(super) fn is_ancestor(&self, older: &CommitId, newer: &CommitId) -> Result<bool> {
        let ask = ["merge-base", "--is-ancestor", older.as_str(), newer.as_str()];
        Ok(older == newer || self.store().git(ask).verdict()?.0)
    }

    /// Whether the ref `name` is at `commit` or beyond.
    pub(super) fn has_reached(&self, name: &str, commit: &CommitId) -> Result<bool> {
        self.tip(name)?.map_or(Ok(false), |tip| self.is_ancestor(commit, &tip))
    }

    /// Applies `update-ref --stdin` commands to a route's refs, all or none. The caller holds the
    /// repository's lock, so a lock file on one of our own refs was left by a crash.
    pub(super) fn update_route_refs(&self, route: RouteId, commands: &[String]) -> Result<()> {
        for name in [RouteRef::Claim, RouteRef::Snapshot, RouteRef::Journal] {
            files::remove(&self.common_dir().join(name.of(route) + ".lock"))?;
        }
        let update = || {
            let update = self.store().git(["update-ref", "-m", "photofinish", "--stdin"]);
            update.input(commands.join("\n") + "\n").run()
        };
        let was_locked = || self.clear_abandoned_locks(&branch_ref(&route.branch()));
        update().or_else(|error| if was_locked()? { update() } else { Err(error) })
    }

    /// An unsigned commit that depends on nothing but the arguments: it has a fixed author, and
    /// the date of its first parent.
    pub(super) fn own_commit(
        &self,
        tree: &TreeId,
        parent: &CommitId,
        more_parents: &[&CommitId],
        message: &str,
    ) -> Result<CommitId> {
        let date = format!("@{} +0000", self.objects()?.commit(parent)?.time().seconds().max(0));
        let mut place = self.store();
        for role in ["AUTHOR", "COMMITTER"] {
            place = place
                .with(&format!("GIT_{role}_NAME"), "photofinish")
                .with(&format!("GIT_{role}_EMAIL"), "photofinish@localhost")
                .with(&format!("GIT_{role}_DATE"), &date);
        }
        let parents = more_parents.iter().flat_map(|parent| ["-p", parent.as_str()]);
        let args = ["commit-tree", "--no-gpg-sign", tree.as_str(), "-p", parent.as_str()];
        Ok(CommitId::new(place.git(args.into_iter().chain(parents)).input(message).text()?))
    }
}
