//! The last step of a landing, and the only code that changes the user's branches and files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};

use super::changes::{EVERYTHING, status};
use super::command::Place;
use super::refs::branch_ref;
use super::{Repo, files};
use crate::model::{CommitId, Destination, Problem};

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
            let args = ["update-ref", "-m", "photofinish: land", &branch, commit.as_str(), old];
            self.store().git(args).run()
        };
        if let Some(tip) = self.tip(&branch)?
            && self.is_ancestor(commit, &tip)?
        {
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
            Some(holder) => self.fast_forward(&holder, parent, commit),
            None => set(parent.as_str()),
        }
    }

    fn fast_forward(&self, holder: &Place, parent: &CommitId, commit: &CommitId) -> Result<()> {
        let touched = self.touched(parent.as_str(), commit.as_str())?;
        // Git moves the files and the index first, and the ref after them.
        let files_moved = || -> Result<bool> {
            let args = ["diff-index", "--cached", "--name-only", "-z", commit.as_str(), "--"];
            Ok(!holder.git(args).paths()?.iter().any(|path| touched.contains(path)))
        };
        let resumed = files_moved()?;
        if !resumed {
            check_overlap(holder, &touched)?;
        }
        let options = "--ff-only --no-overwrite-ignore --no-autostash --no-squash --no-stat \
            --no-verify-signatures --quiet";
        let merged = holder
            .clone()
            .with("GIT_REFLOG_ACTION", "photofinish: land")
            .git(["merge"].into_iter().chain(options.split(' ')))
            .arg(commit.as_str())
            .run();
        if merged.is_err() && !resumed && holder.head()?.as_ref() == Some(parent) && files_moved()?
        {
            holder.git(["read-tree", "-m", "-u", commit.as_str(), parent.as_str()]).run()?;
        }
        merged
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
    let uncommitted = status(holder, &EVERYTHING)?;
    for (_, dirty) in &uncommitted {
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
