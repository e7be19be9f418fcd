//! Reads commits, trees and blobs, with git2.

use std::collections::HashMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::Once;

use anyhow::{Context, Result, ensure};
use git2::{
    AttrCheckFlags, AttrValue, Commit, ErrorCode, Index, ObjectFormat, ObjectType, Oid, Repository,
    Tree,
};
use sha2::{Digest, Sha256};

use super::Repo;
use super::command::{Place, path_from};
use super::generated::is_manifest;
use crate::model::{CommitId, TreeId};

/// `read` is for a project's settings and manifests, which are far smaller.
const MAX_READ: usize = 16 << 20;

pub const SYMLINK: u32 = 0o120_000;
pub const GITLINK: u32 = 0o160_000;

/// What a tree or an index holds at one path: a file, a link or a submodule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Entry {
    pub mode: u32,
    pub id: Oid,
}

impl Entry {
    /// Reads what git prints, where a mode of zero stands for no entry.
    pub fn parse(mode: &str, id: &str) -> Result<Option<Self>> {
        let entry = Self { mode: u32::from_str_radix(mode, 8)?, id: oid(id)? };
        Ok((entry.mode != 0).then_some(entry))
    }

    pub fn at(tree: &Tree, path: &Path) -> Result<Option<Self>> {
        match tree.get_path(path) {
            Ok(entry) if entry.kind() == Some(ObjectType::Tree) => Ok(None),
            Ok(entry) => Ok(Some(Self { mode: entry.filemode().try_into()?, id: entry.id() })),
            Err(error) if error.code() == ErrorCode::NotFound => Ok(None),
            Err(error) => Err(error.into()),
        }
    }
}

pub fn oid(hex: &str) -> Result<Oid> {
    let format = if hex.len() == 64 { ObjectFormat::Sha256 } else { ObjectFormat::Sha1 };
    Oid::from_str_ext(hex, format).with_context(|| format!("`{hex}` is not an object id"))
}

/// The object database. It is opened for one job at a time, so that no pack stays mapped.
pub struct Objects {
    repository: Repository,
    store: Place,
    /// Blobs that were never written.
    held: HashMap<Oid, Vec<u8>>,
}

impl Objects {
    /// Also reads from another object folder.
    pub fn including(self, dir: &Path) -> Result<Self> {
        let dir = dir.to_str().context("the path of the temporary folder is not UTF-8")?;
        self.repository.odb()?.add_disk_alternate(dir)?;
        Ok(self)
    }

    /// Makes these bytes readable as a blob, for as long as this lives.
    pub fn hold(&mut self, bytes: Vec<u8>) -> Result<Oid> {
        let id = Oid::hash_object_ext(ObjectType::Blob, &bytes, self.repository.object_format())?;
        self.held.insert(id, bytes);
        Ok(id)
    }

    /// Whether one of these attributes is set, unset or given a value for a file in the checkout
    /// at `root`.
    pub fn has_attribute(&mut self, root: &Path, path: &Path, names: &[&str]) -> Result<bool> {
        if self.repository.is_bare() {
            self.repository.set_workdir(root, false)?;
            // It would otherwise read the user's index, which takes long and is not the route's.
            self.repository.set_index(&mut Index::new_ext(self.repository.object_format())?)?;
        }
        for name in names {
            let value =
                self.repository.get_attr_bytes(path, name, AttrCheckFlags::FILE_THEN_INDEX)?;
            if AttrValue::from_bytes(value) != AttrValue::Unspecified {
                return Ok(true);
            }
        }
        Ok(false)
    }

    pub fn commit(&self, id: &CommitId) -> Result<Commit<'_>> {
        let found = self.repository.find_commit(oid(id.as_str())?);
        found.with_context(|| format!("cannot read commit {}", id.short()))
    }

    pub fn tree_id(&self, commit: &CommitId) -> Result<TreeId> {
        Ok(TreeId::new(self.commit(commit)?.tree_id().to_string()))
    }

    pub fn tree(&self, commit: &CommitId) -> Result<Tree<'_>> {
        self.subtree(self.commit(commit)?.tree_id())
    }

    fn subtree(&self, id: Oid) -> Result<Tree<'_>> {
        self.size(id)?;
        Ok(self.repository.find_tree(id)?)
    }

    /// An object's size. One that a partial clone lacks is fetched first, which only git can do.
    pub fn size(&self, id: Oid) -> Result<usize> {
        if let Some(bytes) = self.held.get(&id) {
            return Ok(bytes.len());
        }
        let odb = self.repository.odb()?;
        if !odb.exists(id) {
            self.store.git(["cat-file", "-s", &id.to_string()]).run()?;
        }
        Ok(odb.read_header(id)?.0)
    }

    /// A blob's bytes, unless there are more than `limit`.
    pub fn blob(&self, id: Oid, limit: usize) -> Result<Option<Vec<u8>>> {
        if self.size(id)? > limit {
            return Ok(None);
        }
        Ok(Some(match self.held.get(&id) {
            Some(bytes) => bytes.clone(),
            None => self.repository.find_blob(id)?.content().to_vec(),
        }))
    }
}

impl Repo {
    pub(super) fn objects(&self) -> Result<Objects> {
        static ALLOW_PARTIAL_CLONES: Once = Once::new();
        ALLOW_PARTIAL_CLONES.call_once(|| {
            // SAFETY: the list is read only when a repository is opened, which happens below.
            unsafe { git2::opts::set_extensions(&["partialclone"]) }.ok();
        });
        let repository = Repository::open_bare(self.common_dir())
            .with_context(|| format!("cannot open {}", self.common_dir().display()))?;
        Ok(Objects { repository, store: self.store(), held: HashMap::new() })
    }

    /// The names of the files and folders at the top of a commit.
    pub fn top_files(&self, commit: &CommitId) -> Result<Vec<String>> {
        let objects = self.objects()?;
        let tree = objects.tree(commit)?;
        Ok(tree.iter().map(|entry| String::from_utf8_lossy(entry.name_bytes()).into()).collect())
    }

    /// The bytes of a file as the commit holds them.
    pub fn read(&self, commit: &CommitId, path: &str) -> Result<Option<Vec<u8>>> {
        let objects = self.objects()?;
        let entry = Entry::at(&objects.tree(commit)?, Path::new(path))?;
        let Some(entry) = entry.filter(|entry| entry.mode != GITLINK) else { return Ok(None) };
        let bytes = objects.blob(entry.id, MAX_READ)?;
        ensure!(bytes.is_some(), "{path} is larger than {} MiB", MAX_READ >> 20);
        Ok(bytes)
    }

    /// A digest of every package manifest and lockfile in the commit, at any depth.
    pub fn manifests(&self, commit: &CommitId) -> Result<String> {
        let objects = self.objects()?;
        let mut digest = Sha256::new();
        let mut pending = vec![(path_from(b""), objects.commit(commit)?.tree_id())];
        while let Some((dir, id)) = pending.pop() {
            for entry in &objects.subtree(id)? {
                let path = dir.join(path_from(entry.name_bytes()));
                if entry.kind() == Some(ObjectType::Tree) {
                    pending.push((path, entry.id()));
                } else if is_manifest(&path) {
                    digest.update(
                        [path.as_os_str().as_bytes(), b"\0", entry.id().as_bytes()].concat(),
                    );
                }
            }
        }
        Ok(hex::encode(digest.finalize()))
    }
}
