//! Finds the repository's checkouts, and those that use a branch.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use bstr::ByteSlice;

use super::Repo;
use super::command::{fields, path_from};
use super::refs::branch_ref;

/// Files in which git notes the branch that a checkout will return to from a detached `HEAD`.
const BORROWERS: [(&str, &str); 4] = [
    ("rebase-merge/head-name", "rebase"),
    ("rebase-merge/update-refs", "rebase"),
    ("rebase-apply/head-name", "rebase"),
    ("BISECT_START", "bisect"),
];

impl Repo {
    /// The folders in which `branch` is checked out. Git may remember one that is gone.
    pub(super) fn holders(&self, branch: &str) -> Result<Vec<PathBuf>> {
        let listing = self.store().git(["worktree", "list", "--porcelain", "-z"]).bytes()?;
        let wanted = format!("branch {}", branch_ref(branch));
        let mut holders = Vec::new();
        for (position, record) in listing.split_str("\0\0").enumerate() {
            if fields(record).any(|field| field == wanted.as_bytes())
                && let Some(path) = fields(record).find_map(|it| it.strip_prefix(b"worktree "))
            {
                let path = path_from(path);
                holders.push(if position == 0 { self.main_checkout(path)? } else { path });
            }
        }
        Ok(holders)
    }

    /// Git lists its own folder in place of a main checkout that lies elsewhere, as a submodule's does.
    fn main_checkout(&self, listed: PathBuf) -> Result<PathBuf> {
        let ours = self.place(self.checkout()).git(["rev-parse", "--absolute-git-dir"]).path();
        if ours.is_ok_and(|git_dir| git_dir == self.common_dir()) {
            return Ok(self.checkout().to_owned());
        }
        self.place(&listed).unvetted().git(["rev-parse", "--show-toplevel"]).path()
    }

    /// The checkouts that exist, as far as git's folder tells.
    pub(super) fn checkouts(&self) -> Vec<PathBuf> {
        let named = self.records().filter_map(|record| {
            Some(record.join(path_from(fs::read(record.join("gitdir")).ok()?.trim_ascii_end())))
        });
        let links = [self.common_dir().to_owned()].into_iter().chain(named);
        let links = links.filter(|link| link.ends_with(".git"));
        links.filter_map(|link| link.parent()?.canonicalize().ok()).collect()
    }

    /// The operation, in any checkout, that has left `branch` for now and will come back to it.
    pub(super) fn borrower(&self, branch: &str) -> Option<&'static str> {
        let full = branch_ref(branch);
        self.records().chain([self.common_dir().to_owned()]).find_map(|git_dir| {
            let names_it = |file: &str| {
                let text = fs::read_to_string(git_dir.join(file)).unwrap_or_default();
                text.lines().any(|line| line == branch || line == full)
            };
            BORROWERS.iter().find(|(file, _)| names_it(file)).map(|(_, operation)| *operation)
        })
    }

    pub(super) fn is_in_use(&self, branch: &str) -> Result<bool> {
        Ok(self.borrower(branch).is_some() || !self.holders(branch)?.is_empty())
    }
}
