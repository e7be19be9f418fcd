//! Reads single files of commits, and makes commits that mix the files of two.

use std::path::{Path, PathBuf};

use anyhow::Result;
use git2::Tree;

use super::Repo;
use super::objects::{Entry, GITLINK, Objects, SYMLINK, oid};
use super::stage::{Keep, PrivateIndex};
use crate::model::CommitId;

/// Larger files are compared and put back whole, without being read.
const MAX_TEXT: usize = 4 << 20;
const PLAIN_FILE: u32 = 0o100_644;

/// The files of one commit.
pub struct Files {
    repo: Repo,
    objects: Objects,
    commit: CommitId,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Edit {
    /// The other commit's version, or its lack of one.
    Take,
    Write(String),
}

impl Files {
    fn tree(&self) -> Option<Tree<'_>> {
        self.objects.tree(&self.commit).ok()
    }

    /// The id of a file or a folder.
    pub fn id(&self, path: &Path) -> Option<String> {
        Some(self.tree()?.get_path(path).ok()?.id().to_string())
    }

    /// `None` for a folder too.
    pub fn entry(&self, path: &Path) -> Option<Entry> {
        Entry::at(&self.tree()?, path).ok()?
    }

    /// `None` unless it is a plain file of UTF-8 text.
    pub fn text(&self, path: &Path) -> Result<Option<String>> {
        let entry = self.entry(path).filter(|entry| ![GITLINK, SYMLINK].contains(&entry.mode));
        let bytes = entry.map(|entry| self.objects.blob(entry.id, MAX_TEXT)).transpose()?;
        Ok(bytes.flatten().and_then(|bytes| String::from_utf8(bytes).ok()))
    }

    /// Stands in for the content of a file that cannot be shown.
    pub fn describe(&self, path: &Path) -> String {
        self.entry(path).map_or_default(|it| format!("mode {:o}, object {}", it.mode, it.id))
    }

    /// The paths, at any depth, of the files that are wanted. Installed packages are left out.
    pub fn find(&self, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<PathBuf>> {
        let list = ["ls-tree", "-r", "-z", "--name-only", "--full-tree", self.commit.as_str()];
        let mut paths = self.repo.store().git(list).paths()?;
        paths.retain(|path| is_wanted(path) && !path.iter().any(|part| part == "node_modules"));
        Ok(paths)
    }
}

impl Repo {
    pub fn files(&self, commit: &CommitId) -> Result<Files> {
        let objects = self.objects()?;
        objects.tree(commit)?;
        Ok(Files { repo: self.clone(), objects, commit: commit.clone() })
    }

    /// A commit on top of `parent` that holds `own` with these edits, which take from `other`.
    pub fn mix(
        &self,
        [own, other]: [&CommitId; 2],
        edits: &[(PathBuf, Edit)],
        parent: &CommitId,
    ) -> Result<CommitId> {
        let (own_files, others) = (self.files(own)?, self.files(other)?);
        let mut entries = Vec::new();
        for (path, edit) in edits {
            let entry = match edit {
                Edit::Take => others.entry(path),
                Edit::Write(text) => {
                    let write = self.store().git(["hash-object", "-w", "--no-filters", "--stdin"]);
                    let mode = own_files.entry(path).map(|entry| entry.mode);
                    let mode = mode.filter(|mode| ![GITLINK, SYMLINK].contains(mode));
                    let id = oid(&write.input(text.as_str()).text()?)?;
                    Some(Entry { mode: mode.unwrap_or(PLAIN_FILE), id })
                }
            };
            entries.push((path.as_path(), entry));
        }
        // Removals first: a file may come back where the other commit has a folder.
        entries.sort_by_key(|(_, entry)| entry.is_some());
        let index = PrivateIndex::empty(self, &self.store(), own, Keep::InRepository)?;
        index.place.git(["read-tree", "--no-sparse-checkout", own.as_str()]).run()?;
        index.set(entries.into_iter())?;
        self.squashed(&index.write_tree()?, parent)
    }
}
