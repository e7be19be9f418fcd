//! Keeps a watch on each folder of a worktree that git looks into, and on no other.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::events::{Hub, Inbox};
use crate::workers::git::command::{Place, fields, path_from};
use crate::workers::git::files;

/// Those of `paths` that an ignore rule matches, tracked or not. The index is not read.
pub fn matching_ignore_rules<'a>(
    place: &Place,
    paths: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<BTreeSet<PathBuf>> {
    // The dot keeps a name that starts with a colon from being read as a pathspec.
    let dotted: Vec<_> = paths.into_iter().map(|path| Path::new(".").join(path)).collect();
    if dotted.is_empty() {
        return Ok(BTreeSet::new());
    }
    let ask = place.git(["check-ignore", "--no-index", "-z", "--stdin"]).input_paths(dotted);
    Ok(fields(&ask.verdict()?.1).filter_map(|it| it.strip_prefix(b"./")).map(path_from).collect())
}

pub struct Folders {
    hub: Option<Arc<Hub>>,
    inbox: Arc<Inbox>,
    /// Absolute paths.
    watched: BTreeSet<PathBuf>,
    /// Whether the system watches all that it was asked to.
    pub complete: bool,
}

impl Folders {
    pub fn new(inbox: &Arc<Inbox>) -> Self {
        Self { hub: None, inbox: inbox.clone(), watched: BTreeSet::new(), complete: true }
    }

    pub fn contains(&self, folder: &Path) -> bool {
        self.watched.contains(folder)
    }

    pub fn add(&mut self, folders: Vec<PathBuf>) {
        self.hub = self.hub.take().or_else(|| Hub::shared().ok());
        self.complete &= self.hub.as_ref().is_some_and(|hub| hub.watch(&folders, &self.inbox));
        self.watched.extend(folders);
    }

    /// Watches `tops`, which are relative, and what is not ignored under them. Each folder is
    /// watched before it is listed, so that nothing can appear in it unseen.
    pub fn add_trees(&mut self, place: &Place, tops: Vec<PathBuf>) -> Result<()> {
        let root = &place.dir;
        let mut level = tops;
        while !level.is_empty() {
            self.add(level.iter().map(|it| root.join(it).components().collect()).collect());
            // A nested repository has ignore rules of its own, and its files are not shown.
            level.retain(|it| it.as_os_str().is_empty() || !is_foreign(place, it));
            level = level.iter().flat_map(|folder| subfolders(root, folder)).collect();
            let ignored = matching_ignore_rules(place, &level)?;
            level.retain(|folder| !ignored.contains(folder));
        }
        Ok(())
    }

    /// Stops watching `top` and what is under it.
    pub fn forget(&mut self, top: &Path) {
        let under = self.watched.range(top.to_owned()..).take_while(|it| it.starts_with(top));
        let under: Vec<_> = under.cloned().collect();
        for folder in &under {
            self.watched.remove(folder);
        }
        if let Some(hub) = &self.hub {
            hub.unwatch(under, &self.inbox);
        }
    }

    pub fn forget_all(&mut self) {
        self.forget(Path::new("/"));
        self.complete = true;
    }
}

/// Whether `folder` is a repository of its own. Git overlooks one in a folder with tracked files.
fn is_foreign(place: &Place, folder: &Path) -> bool {
    let has_tracked_files = || {
        let list = place.clone().with("GIT_LITERAL_PATHSPECS", "1").git(["ls-files", "-z", "--"]);
        list.arg(folder).paths().is_ok_and(|paths| paths.iter().any(|path| path != folder))
    };
    files::is_repository(&place.dir.join(folder)) && !has_tracked_files()
}

fn subfolders(root: &Path, folder: &Path) -> Vec<PathBuf> {
    let entries = root.join(folder).read_dir().into_iter().flatten().flatten();
    entries
        .filter(|entry| {
            entry.file_name() != ".git" && entry.file_type().is_ok_and(|it| it.is_dir())
        })
        .map(|entry| folder.join(entry.file_name()))
        .collect()
}

impl Drop for Folders {
    fn drop(&mut self) {
        self.forget_all();
    }
}
