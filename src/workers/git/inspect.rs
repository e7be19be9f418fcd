//! Reads a snapshot for those who judge it: its changed files, its links and its paths.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::Result;
use bstr::ByteSlice;

use super::Repo;
use super::changes::between;
use super::command::path_from;
use super::objects::{Entry, GITLINK, SYMLINK};
use crate::model::{Claim, CommitId, Snapshot};

/// Above the size at which a guard objects by default. Reading takes several times as much memory.
const MAX_CONTENT: usize = 8 << 20;

pub struct ChangedFile {
    pub path: PathBuf,
    pub renamed_from: Option<PathBuf>,
    pub old: Option<Content>,
    pub new: Option<Content>,
}

pub struct Content {
    pub size: usize,
    /// Empty for a submodule, and past the limit.
    pub bytes: Vec<u8>,
    pub is_link: bool,
}

impl Repo {
    /// One file at a time, so that a large change is never in memory whole.
    pub fn each_change(
        &self,
        snapshot: &Snapshot,
        mut visit: impl FnMut(ChangedFile),
    ) -> Result<()> {
        let objects = self.objects()?;
        let content = |entry: Entry| -> Result<Content> {
            let is_link = entry.mode == SYMLINK;
            if entry.mode == GITLINK {
                return Ok(Content { size: 0, bytes: Vec::new(), is_link });
            }
            let bytes = objects.blob(entry.id, MAX_CONTENT)?.unwrap_or_default();
            Ok(Content { size: objects.size(entry.id)?, bytes, is_link })
        };
        for changed in between(&self.store(), snapshot.fork.as_str(), snapshot.tree.as_str())? {
            // And one for all routes together.
            static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());
            let _turn = ONE_AT_A_TIME.lock();
            visit(ChangedFile {
                old: changed.old.map(content).transpose()?,
                new: changed.new.map(content).transpose()?,
                path: changed.path,
                renamed_from: changed.renamed_from,
            });
        }
        Ok(())
    }

    /// Where `path` points, if the commit has a symbolic link there.
    pub fn link_target(&self, commit: &CommitId, path: &Path) -> Result<Option<PathBuf>> {
        let objects = self.objects()?;
        let link = Entry::at(&objects.tree(commit)?, path)?.filter(|entry| entry.mode == SYMLINK);
        let target = link.map(|link| objects.blob(link.id, MAX_CONTENT)).transpose()?;
        Ok(target.flatten().map(|bytes| path_from(&bytes)))
    }

    /// The files of a worktree that nothing ignores and that its own index lacks.
    pub fn untracked(&self, worktree: &Path) -> Result<Vec<PathBuf>> {
        let listing = ["ls-files", "-z", "--others", "--exclude-standard"];
        self.whole_checkout(worktree)?.place.git(listing).paths()
    }

    /// Marks the citations that point at a real line of the snapshot, or of a file that it deleted.
    pub fn check_citations(&self, snapshot: &Snapshot, claims: &mut [Claim]) -> Result<()> {
        let (fork, tree) = (snapshot.fork.as_str(), snapshot.tree.as_str());
        let all = self.store().git(["ls-tree", "-r", "-z", "--name-only", tree]).paths()?;
        // A shortened path most likely means a file that changed, so those come first.
        let paths = self.touched(fork, tree)?.into_iter().chain(all);
        let paths: Vec<_> = paths.map(|path| path.to_string_lossy().into_owned()).collect();
        let lines = |path: &str| {
            let mut sides = [&snapshot.commit, &snapshot.fork].into_iter();
            let bytes = sides.find_map(|commit| self.read(commit, path).ok().flatten());
            bytes.map_or(0, |bytes| bytes.lines().count())
        };
        claims.iter_mut().for_each(|claim| claim.check(&paths, lines));
        Ok(())
    }
}
