//! Stages all that a checkout holds in a private index, leaving its own index untouched.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, Metadata};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;
use git2::Tree;
use tempfile::TempDir;

use super::checkout::Checkout;
use super::command::{Place, fields, path_from};
use super::objects::{Entry, GITLINK};
use super::{Lookout, Repo, files, submodules};
use crate::model::{CommitId, TreeId};

/// Larger files are kept outside git, unless LFS takes them. Hosts warn from this size on.
const MAX_FILE: u64 = 50 << 20;
/// Git gives up when a file vanishes or shrinks as it reads, which a working agent can cause.
const ATTEMPTS: usize = 3;

pub struct IndexEntry {
    pub path: PathBuf,
    pub entry: Entry,
    /// Marked `skip-worktree`, as what lies outside a sparse checkout is.
    pub skipped: bool,
    /// Marked `assume-unchanged`, or in conflict: git's own comparison says nothing about it.
    pub unchecked: bool,
}

pub fn index_entries(place: &Place) -> Result<Vec<IndexEntry>> {
    let output = place.git(["ls-files", "-z", "--stage", "-v"]).bytes()?;
    let parse = |field: &[u8]| {
        let (about, path) = field.split_once_str("\t").context("an index entry with no path")?;
        let words: Vec<_> = about.to_str()?.split(' ').collect();
        let [tag, mode, id, stage] = words[..] else { bail!("a short index entry") };
        Ok(IndexEntry {
            path: path_from(path),
            entry: Entry::parse(mode, id)?.context("an index entry with no mode")?,
            skipped: tag.eq_ignore_ascii_case("s"),
            unchecked: stage != "0" || tag.starts_with(char::is_lowercase),
        })
    };
    fields(&output).map(parse).collect()
}

/// Whether git can simply take what is at `path`.
pub fn is_plain(path: &Path, metadata: &Metadata) -> bool {
    metadata.is_symlink()
        || (metadata.is_file() && metadata.len() <= MAX_FILE && File::open(path).is_ok())
}

/// Where the objects of staged files are written.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    InRepository,
    /// They go with the index, so that merely looking never grows the repository.
    Briefly,
}

pub struct PrivateIndex {
    pub place: Place,
    dir: TempDir,
    /// An id of the length that this repository's have.
    null_id: String,
}

impl PrivateIndex {
    pub fn empty(repo: &Repo, place: &Place, like: &CommitId, keep: Keep) -> Result<Self> {
        let dir = repo.lookout().map_or(&Lookout::default(), |it| it).scratch("index")?;
        let place = place.clone().with("GIT_INDEX_FILE", dir.path().join("index"));
        let mut index = Self { place, dir, null_id: "0".repeat(like.as_str().len()) };
        if keep == Keep::Briefly {
            let objects = index.objects_dir();
            fs::create_dir_all(objects.join("info"))?;
            let real = repo.common_dir().join("objects");
            fs::write(objects.join("info/alternates"), real.as_os_str().as_bytes())?;
            index.place = index.place.with("GIT_OBJECT_DIRECTORY", objects);
        }
        Ok(index)
    }

    /// A copy of the index in `git_dir`. If that is lost or damaged, `commit` stands in for it.
    pub fn copied(self, git_dir: &Path, commit: &CommitId) -> Result<(Self, Vec<IndexEntry>)> {
        let private = self.dir.path().join("index");
        let copy = || {
            files::copy_index(&git_dir.join("index"), &private)?;
            index_entries(&self.place)
        };
        let entries = copy().or_else(|_| {
            files::remove(&private)?;
            self.place.git(["read-tree", commit.as_str()]).run()?;
            index_entries(&self.place)
        })?;
        Ok((self, entries))
    }

    pub fn objects_dir(&self) -> PathBuf {
        self.dir.path().join("objects")
    }

    /// Sets or removes entries, whatever the files say. It clears their marks too.
    pub fn set<'a>(&self, entries: impl Iterator<Item = (&'a Path, Option<Entry>)>) -> Result<()> {
        let mut input = Vec::new();
        for (path, entry) in entries {
            let about = match entry {
                Some(entry) => format!("{:o} {}\t", entry.mode, entry.id),
                None => format!("0 {}\t", self.null_id),
            };
            input.extend([about.as_bytes(), path.as_os_str().as_bytes(), b"\0"].concat());
        }
        if input.is_empty() {
            return Ok(());
        }
        self.place.git(["update-index", "-z", "--index-info"]).input(input).run()
    }

    /// Stages files, through the filters and line-ending rules that apply to them.
    pub fn add(&self, paths: &[&Path]) -> Result<()> {
        if paths.is_empty() {
            return Ok(());
        }
        let args = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
        self.place.git(args).input_paths(paths).run()
    }

    pub fn write_tree(&self) -> Result<TreeId> {
        Ok(TreeId::new(self.place.git(["write-tree", "--missing-ok"]).text()?))
    }

    fn is_for_lfs(&self, path: &Path) -> Result<bool> {
        let answer = self.place.git(["check-attr", "-z", "filter", "--"]).arg(path).bytes()?;
        Ok(answer.ends_with(b"\0filter\0lfs\0"))
    }
}

/// A checkout's real state.
pub struct Staged {
    pub index: PrivateIndex,
    /// The checkout's own index.
    pub tracked: Vec<IndexEntry>,
    /// What nothing ignores, but the index does not hold as it is.
    pub left_out: BTreeSet<PathBuf>,
}

impl Repo {
    pub(super) fn stage(
        &self,
        checkout: &Checkout,
        fork: &CommitId,
        seeded: &[PathBuf],
        keep: Keep,
    ) -> Result<Staged> {
        let objects = self.objects()?;
        let fork_tree = objects.tree(fork)?;
        let attempt = || {
            let index = PrivateIndex::empty(self, &checkout.place, fork, keep)?;
            let (index, tracked) = index.copied(&checkout.git_dir, fork)?;
            let left_out = catch_up(&index, &tracked, &fork_tree, seeded)?;
            Ok(Staged { index, tracked, left_out })
        };
        (1..ATTEMPTS).fold(attempt(), |result, _| result.or_else(|_| attempt()))
    }
}

/// Whether `path` is a copy from the user's checkout, which no snapshot may hold.
pub fn is_seeded(path: &Path, seeded: &[PathBuf], fork: &Tree) -> Result<bool> {
    Ok(seeded.iter().any(|seed| path.starts_with(seed)) && Entry::at(fork, path)?.is_none())
}

/// Does what `git add --all` would if it never failed and believed no mark. Returns what it left.
fn catch_up(
    index: &PrivateIndex,
    tracked: &[IndexEntry],
    fork: &Tree,
    seeded: &[PathBuf],
) -> Result<BTreeSet<PathBuf>> {
    let root = &index.place.dir;
    let listing = ["ls-files", "-z", "--modified", "--others", "--exclude-standard"];
    let listed = index.place.git(listing).paths()?;
    let mut suspects: BTreeSet<PathBuf> =
        listed.iter().map(|it| it.components().collect()).collect();
    let mut entries = BTreeMap::new();
    let mut left_out = BTreeSet::new();

    for IndexEntry { path, entry, skipped, unchecked } in tracked {
        if entry.mode == GITLINK && files::is_folder(&root.join(path)) {
            suspects.remove(path);
            if files::is_repository(&root.join(path)) {
                let (entry, whole) =
                    submodules::settle(&index.place, path, Entry::at(fork, path)?)?;
                entries.insert(path.as_path(), entry);
                left_out.extend((!whole).then(|| path.clone()));
            } else if root.join(path).read_dir()?.next().is_some() {
                left_out.insert(path.clone());
            }
        } else if is_seeded(path, seeded, fork)? {
            suspects.insert(path.clone());
        } else if (*skipped && files::probe(root, path).is_some()) || (*unchecked && !skipped) {
            entries.insert(path, Some(*entry));
            suspects.insert(path.clone());
        }
    }

    let mut added = Vec::new();
    for path in &suspects {
        let full = root.join(path);
        match files::probe(root, path) {
            _ if is_seeded(path, seeded, fork)? => {
                entries.insert(path, None);
                left_out.extend(seeded.iter().find(|seed| path.starts_with(seed)).cloned());
            }
            Some(it) if is_plain(&full, &it) => added.push(path.as_path()),
            Some(it) if it.len() > MAX_FILE && it.is_file() && index.is_for_lfs(path)? => {
                added.push(path);
            }
            Some(it) if it.is_file() => drop(left_out.insert(path.clone())),
            // Gone, or a folder or a pipe has taken its place.
            _ => {
                entries.insert(path, None);
                left_out.extend(files::is_repository(&full).then(|| path.clone()));
            }
        }
    }
    index.set(entries.into_iter())?;
    index.add(&added)?;
    Ok(left_out)
}
