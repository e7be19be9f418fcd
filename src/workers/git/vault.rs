//! Keeps, in a plain folder beside a snapshot, what git cannot or must not hold.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File, Metadata};
use std::io::{BufReader, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::changes::ignored;
use super::checkout::Checkout;
use super::generated::is_generated;
use super::objects::{Entry, GITLINK};
use super::stage::Staged;
use super::{Repo, Worktree, files, submodules};
use crate::model::Snapshot;

/// The kept files, at their paths in the worktree.
const CURRENT: &str = "files";
/// What will replace them, while it is copied.
const NEXT: &str = "next";
/// What they replace, until they are in place.
const PREVIOUS: &str = "previous";

impl Repo {
    pub(super) fn fill_vault(
        &self,
        worktree: &Worktree,
        checkout: &Checkout,
        staged: &Staged,
    ) -> Result<()> {
        let (root, vault) = (checkout.path(), &worktree.vault);
        // Ignored files are where secrets live.
        DirBuilder::new().recursive(true).mode(0o700).create(vault)?;
        let next = vault.join(NEXT);
        files::remove(&next)?;
        fs::create_dir(&next)?;

        let is_seeded = |path: &Path| worktree.seeded.iter().any(|seed| path.starts_with(seed));
        let (mut loose, mut whole): (Vec<_>, Vec<_>) =
            staged.left_out.iter().cloned().partition(|path| is_seeded(path));
        whole.extend(hidden_repositories(checkout, staged)?);
        loose.extend(ignored(&staged.index.place)?);
        for start in &loose {
            files::walk(root, start, |path, metadata| {
                let full = root.join(path);
                let as_seeded =
                    || is_seeded(path) && is_copy(&full, metadata, &self.checkout().join(path));
                if is_generated(&full) || as_seeded() {
                    return Ok(false);
                }
                if files::is_repository(&full) {
                    whole.push(path.to_owned());
                    return Ok(false);
                }
                files::copy(&full, &next.join(path), metadata).map(|()| true)
            })?;
        }
        for path in &whole {
            let (original, copy) = (root.join(path), next.join(path));
            files::copy_all(&original, &copy)?;
            if files::is_folder(&copy) {
                submodules::embed(&self.store(), &original, &copy, &checkout.git_dir)?;
            }
        }

        let (current, previous) = (vault.join(CURRENT), vault.join(PREVIOUS));
        if current.exists() {
            files::remove(&previous)?;
            fs::rename(&current, &previous)?;
        }
        fs::rename(&next, &current)?;
        files::remove(&previous)
    }

    /// Copies the vault back into a worktree that holds `snapshot`.
    pub(super) fn unpack_vault(&self, worktree: &Worktree, snapshot: &Snapshot) -> Result<()> {
        let folders = [CURRENT, PREVIOUS].map(|name| worktree.vault.join(name));
        let Some(kept) = folders.iter().find(|folder| folder.exists()) else { return Ok(()) };
        let objects = self.objects()?;
        let tree = objects.tree(&snapshot.commit)?;
        for top in fs::read_dir(kept)? {
            files::walk(kept, Path::new(&top?.file_name()), |path, metadata| {
                let entry = Entry::at(&tree, path)?;
                // The snapshot may be newer than the vault, and hold the file by now.
                let in_tree = entry.is_some_and(|entry| entry.mode != GITLINK);
                if in_tree && !snapshot.left_out.contains(&path.display().to_string()) {
                    return Ok(false);
                }
                let (from, to) = (kept.join(path), worktree.path.join(path));
                // A submodule was kept whole, with the absence of any file that the agent deleted.
                if metadata.is_dir() && entry.is_some() {
                    files::remove(&to)?;
                    return files::copy_all(&from, &to).map(|()| false);
                }
                files::copy(&from, &to, metadata).map(|()| true)
            })?;
        }
        Ok(())
    }
}

/// Repositories with work that `git status` does not mention: a `git init` in a tracked folder,
/// and submodules that only look clean.
fn hidden_repositories(checkout: &Checkout, staged: &Staged) -> Result<Vec<PathBuf>> {
    let root = checkout.path();
    let folders: BTreeSet<_> =
        staged.tracked.iter().flat_map(|it| it.path.ancestors().skip(1)).collect();
    let mut found: Vec<_> = folders.iter().map(|folder| folder.join(".git")).collect();
    found.retain(|path| files::is_folder(&root.join(path)));
    for module in staged.tracked.iter().filter(|it| it.entry.mode == GITLINK) {
        if !staged.left_out.contains(&module.path)
            && files::is_repository(&root.join(&module.path))
            && submodules::hides_work(&checkout.place.nested(&module.path))?
        {
            found.push(module.path.clone());
        }
    }
    Ok(found)
}

/// Whether the file at `path` has the bytes and mode of `original`.
fn is_copy(path: &Path, metadata: &Metadata, original: &Path) -> bool {
    let bytes = |path| File::open(path).map(|file| BufReader::new(file).bytes().map(Result::ok));
    let alike =
        |it: Metadata| it.len() == metadata.len() && it.permissions() == metadata.permissions();
    metadata.is_file()
        && original.metadata().is_ok_and(alike)
        && bytes(path).is_ok_and(|ours| bytes(original).is_ok_and(|theirs| ours.eq(theirs)))
}
