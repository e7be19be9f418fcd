//! The last step of a landing, and the only code that changes the user's branches and files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::changes::{EVERYTHING, status};
use super::command::Place;
use super::forward::Forward;
use super::refs::branch_ref;
use super::{Repo, files, submodules};
use crate::model::{CommitId, Destination, Problem};

/// What a landing is called in the log of its branch.
pub const LANDED: &str = "photofinish: land";
/// What git keeps in a checkout's git folder during each operation.
const OPERATION_FILES: [(&str, &str); 6] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase or `git am`"),
    ("MERGE_HEAD", "merge"),
    ("sequencer", "cherry-pick or revert"),
    ("BISECT_LOG", "bisect"),
    ("index.lock", "git command (it holds index.lock)"),
];
/// These are refs, which need not be files.
const OPERATION_REFS: [(&str, &str); 2] =
    [("CHERRY_PICK_HEAD", "cherry-pick"), ("REVERT_HEAD", "revert")];

impl Repo {
    /// Moves the destination from `parent` to `commit`, with the index and files of any checkout
    /// that holds it.
    pub fn advance(&self, to: &Destination, parent: &CommitId, commit: &CommitId) -> Result<()> {
        let (Destination::Target(name) | Destination::NewBranch(name)) = to;
        let branch = branch_ref(name);
        let set = |old| {
            let args = ["update-ref", "-m", LANDED, &branch, commit.as_str(), old];
            let update = |note| self.store().git(args).holding(note).run();
            let updated = self.changing_branch(&branch, update);
            if self.has_reached(&branch, commit)? { Ok(()) } else { updated }
        };
        self.recover_landing(name)?;
        if self.has_reached(&branch, commit)? {
            return Ok(());
        }
        ensure!(self.is_ancestor(parent, commit)?, "{commit} does not build on {parent}");
        if matches!(to, Destination::NewBranch(_)) {
            self.check_new_branch(name)?;
            return set("");
        }
        if self.target_tip(name)? != *parent {
            bail!(Problem::new(format!("{name} moved during the landing")).hint("Pick again."));
        }
        match self.idle_holder(name)? {
            Some(holder) => Forward::new(self, &holder, &branch)?.run(parent, commit),
            None => set(parent.as_str()),
        }
    }

    /// Finishes or undoes a landing on `branch` that was cut short.
    pub(super) fn recover_landing(&self, branch: &str) -> Result<()> {
        for folder in self.holders(branch)?.iter().filter(|folder| folder.join(".git").exists()) {
            Forward::new(self, &self.place(folder), &branch_ref(branch))?.recover()?;
        }
        Ok(())
    }

    /// The checkout that holds `branch`, if one does. Refuses if the user is at work on it with git.
    pub(super) fn idle_holder(&self, branch: &str) -> Result<Option<Place>> {
        let busy = |what: String| {
            Problem::new(what)
                .hint("Finish or abort it, or land on a new branch with --branch NAME.")
        };
        if let Some(operation) = self.borrower(branch) {
            bail!(busy(format!("{branch} is in the middle of a {operation}")));
        }
        let mut folders = self.holders(branch)?;
        folders.retain(|folder| folder.join(".git").exists());
        if folders.len() > 1 {
            let what = format!("{branch} is checked out more than once: {}", files::list(folders));
            bail!(Problem::new(what).hint("Land on a new branch with --branch NAME."));
        }
        let Some(holder) = folders.first().map(|folder| self.place(folder)) else {
            return Ok(None);
        };
        if let Some(operation) = operation(&holder)? {
            bail!(busy(format!("{} is in the middle of a {operation}", holder.dir.display())));
        }
        Ok(Some(holder))
    }
}

fn operation(place: &Place) -> Result<Option<&'static str>> {
    let git_dir = place.git(["rev-parse", "--absolute-git-dir"]).path()?;
    if let Some((_, name)) = OPERATION_FILES.iter().find(|(file, _)| git_dir.join(file).exists()) {
        return Ok(Some(name));
    }
    for (reference, name) in OPERATION_REFS {
        if place.resolve(reference)?.is_some() {
            return Ok(Some(name));
        }
    }
    Ok((!place.git(["ls-files", "--unmerged"]).bytes()?.is_empty()).then_some("conflict"))
}

/// Refuses if a landing that changes the `touched` paths would meet anything uncommitted.
pub fn check_overlap(holder: &Place, touched: &BTreeSet<PathBuf>) -> Result<()> {
    let root = &holder.dir;
    let mut overlap = BTreeSet::<&Path>::new();
    let mut uncommitted = Vec::from_iter(status(holder, &EVERYTHING)?.into_iter().map(|it| it.1));
    for path in touched.iter().filter(|path| files::is_repository(&root.join(path))) {
        uncommitted.extend(submodules::is_dirty(&holder.nested(path))?.then(|| path.clone()));
    }
    for dirty in &uncommitted {
        let is_folder = files::is_folder(&root.join(dirty));
        if dirty.ancestors().any(|path| touched.contains(path)) {
            overlap.insert(dirty);
        }
        for inside in touched.range(dirty.clone()..).take_while(|path| path.starts_with(dirty)) {
            if !is_folder {
                overlap.insert(dirty);
            } else if files::probe(root, inside).is_some() || files::is_blocked(root, inside) {
                overlap.insert(inside);
            }
        }
    }
    if !overlap.is_empty() {
        let (root, names) = (root.display(), files::list(overlap));
        bail!(
            Problem::new(format!(
                "landing would overwrite what is not committed in {root}: {names}"
            ))
            .hint("Commit or move those files, or land on a new branch with --branch NAME.")
        );
    }
    Ok(())
}
