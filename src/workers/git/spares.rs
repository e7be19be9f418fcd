//! Keeps the untouched files of closed worktrees, so that a new one need not write them all again.
//!
//! Each worktree has a folder here from its birth, with the index that we wrote for it. When it is
//! removed, the files that nothing has changed since then move there, and all else is deleted. No
//! record of git's is kept, and nothing that an agent wrote is believed.

use std::collections::HashSet;
use std::fs::{self, File, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Result, ensure};
use sha2::{Digest, Sha256};

use super::checkout::Checkout;
use super::{Repo, Trash, Worktree, files};
use crate::model::CommitId;

/// Each takes as much disk as a checkout.
const MAX_SPARES: usize = 8;

/// The index that the files were checked out with.
const INDEX: &str = "index";
/// Their commit and their [`Repo::recipe`]. A file that changed no earlier than this one is spoilt.
const ORIGIN: &str = "origin";
const FILES: &str = "files";
/// Written last, once the files may be taken.
const READY: &str = "ready";
/// What that is renamed to by the route that takes them.
const TAKEN: &str = "taken";

/// The folder of one repository's spares. It can be deleted at any time.
#[derive(Clone, Debug)]
pub struct Spares(pub PathBuf);

impl Spares {
    fn of(&self, worktree: &Worktree) -> PathBuf {
        self.0.join(worktree.route.to_string())
    }

    fn holding(&self, name: &str) -> Vec<PathBuf> {
        let folders = fs::read_dir(&self.0).into_iter().flatten().flatten().map(|it| it.path());
        folders.filter(|folder| folder.join(name).exists()).collect()
    }

    fn ready(&self) -> Vec<PathBuf> {
        self.holding(READY)
    }

    /// The folders that hold files, with any that a crash has left unfinished.
    pub fn shelved(&self) -> Vec<PathBuf> {
        self.holding(FILES)
    }

    /// Gives up what was noted of a worktree, unless it has become a spare.
    pub(super) fn forget(&self, worktree: &Worktree) -> Result<()> {
        let folder = self.of(worktree);
        if [READY, TAKEN].iter().any(|mark| folder.join(mark).exists()) {
            Ok(())
        } else {
            files::remove(&folder)
        }
    }
}

impl Repo {
    /// Gives a new, empty checkout the files of the worktree's base, from a spare if one fits.
    pub(super) fn fill_from(
        &self,
        spares: &Spares,
        checkout: &Checkout,
        worktree: &Worktree,
    ) -> Result<()> {
        let (base, own) = (&worktree.base, spares.of(worktree));
        let Some(recipe) = self.recipe(checkout)? else {
            return self.fill(checkout, base.as_str(), None);
        };
        files::remove(&own)?;
        // Of several routes that go for one spare, only one can rename it.
        let claim = |spare: &PathBuf| {
            fs::rename(spare.join(READY), spare.join(TAKEN)).is_ok()
                && fs::rename(spare, &own).is_ok()
        };
        if spares.ready().iter().any(claim)
            && let Err(error) = self.move_in(&own, checkout, base, &recipe)
        {
            tracing::info!("{} is checked out afresh: {error:#}", worktree.route);
            files::remove(&checkout.git_dir.join("index"))?;
            files::remove(checkout.path())?;
            fs::create_dir(checkout.path())?;
            checkout.relink()?;
        }
        files::remove(&own)?;
        self.fill(checkout, base.as_str(), None)?;
        let note = || {
            fs::create_dir_all(&own)?;
            fs::copy(checkout.git_dir.join("index"), own.join(INDEX))?;
            fs::write(own.join(ORIGIN), format!("{base} {recipe}"))
        };
        // Without the note, it only cannot become a spare.
        note().or_else(|_| files::remove(&own))
    }

    fn move_in(&self, spare: &Path, to: &Checkout, base: &CommitId, recipe: &str) -> Result<()> {
        let origin = fs::read_to_string(spare.join(ORIGIN))?;
        let (commit, its_recipe) = origin.split_once(' ').unwrap_or_default();
        ensure!(its_recipe == recipe, "git's settings have changed since the spare was made");
        if commit != base.as_str() {
            let touched = self.touched(commit, base.as_str())?;
            let converts = touched.iter().any(|path| path.ends_with(".gitattributes"));
            ensure!(!converts, "the spare was made under other attributes");
        }
        let shelved = spare.join(TAKEN).metadata()?.modified()?;
        ensure!(is_undisturbed(&spare.join(FILES), shelved)?, "something has written to the spare");
        // One by one, so that a shell that was left in the old worktree is not in the new one.
        for entry in fs::read_dir(spare.join(FILES))? {
            let entry = entry?;
            fs::rename(entry.path(), to.path().join(entry.file_name()))?;
        }
        let index = to.git_dir.join("index");
        fs::copy(spare.join(INDEX), &index)?;
        // Git reads every file that is no older than its index. These were whole when shelved.
        Ok(File::options().write(true).open(index)?.set_modified(shelved)?)
    }

    /// Takes the untouched files out of `folder`, which was the worktree until a moment ago.
    pub(super) fn shelve(
        &self,
        spares: &Spares,
        worktree: &Worktree,
        folder: &Path,
        trash: &mut Trash,
    ) -> Result<()> {
        let own = spares.of(worktree);
        let Ok(origin) = own.join(ORIGIN).metadata() else { return Ok(()) };
        if spares.ready().len() >= MAX_SPARES
            || own.join(FILES).exists()
            || !files::is_folder(folder)
        {
            return Ok(());
        }
        let index = self.store().with("GIT_INDEX_FILE", own.join(INDEX));
        let tracked = index.git(["ls-files", "-z"]).paths()?;
        // As plain bytes, which are several times quicker to look up than a path's parts.
        let parents = tracked.iter().flat_map(|path| files::parents(path));
        let folders: HashSet<_> = parents.map(Path::as_os_str).collect();
        let tracked: HashSet<_> = tracked.iter().map(|path| path.as_os_str()).collect();
        let kept = own.join(FILES);
        fs::create_dir(&kept)?;
        let marks = |folder: &Path, metadata: &Metadata| {
            (metadata.mode(), rustix::fs::llistxattr(folder, &mut [0u8; 0]).ok())
        };
        let fresh = marks(&kept, &kept.metadata()?);
        files::walk(folder, Path::new(""), |path, metadata| {
            let name = path.as_os_str();
            let is_untouched = match metadata.is_dir() {
                true if name.is_empty() => true,
                true => folders.contains(name) && marks(&folder.join(path), metadata) == fresh,
                false => tracked.contains(name) && changed(metadata) < changed(&origin),
            };
            if !is_untouched {
                trash.take(&folder.join(path))?;
            }
            Ok(is_untouched)
        })?;
        for entry in fs::read_dir(folder)? {
            let entry = entry?;
            fs::rename(entry.path(), kept.join(entry.file_name()))?;
        }
        let _lock = self.lock()?;
        if spares.ready().len() < MAX_SPARES {
            File::create(own.join(READY))?;
        }
        Ok(())
    }

    /// A digest of all but the commit that decides what git writes. `None` for a sparse checkout.
    fn recipe(&self, checkout: &Checkout) -> Result<Option<String>> {
        let ask = ["config", "-z", "--get-regexp", r"^(core|filter|lfs|attr)\."];
        let settings = checkout.place.git(ask).verdict()?.1;
        let named = |key: &[u8]| settings.split(|byte| *byte == 0).any(|it| it.starts_with(key));
        if named(b"core.sparsecheckout") && checkout.is_sparse()? {
            return Ok(None);
        }
        let users = match named(b"core.attributesfile") {
            true => self.users_file("core.attributesFile", "attributes")?,
            false => self.users_folder().map(|folder| folder.join("attributes")),
        };
        let mut digest = Sha256::new();
        // Our `core.excludesFile` differs from checkout to checkout.
        let shared = settings.split(|byte| *byte == 0).filter(|it| !it.starts_with(b"core.excl"));
        shared.for_each(|setting| digest.update(setting));
        for file in [self.common_dir().join("info/attributes")].into_iter().chain(users) {
            digest.update(fs::read(file).unwrap_or_default());
        }
        Ok(Some(hex::encode(digest.finalize())))
    }
}

/// No program can set this time, as it can that of the last write.
fn changed(metadata: &Metadata) -> (i64, i64) {
    (metadata.ctime(), metadata.ctime_nsec())
}

/// Whether no folder has gained or lost an entry `since`. Git itself notices a file's change.
fn is_undisturbed(folder: &Path, since: SystemTime) -> Result<bool> {
    if folder.symlink_metadata()?.modified()? > since {
        return Ok(false);
    }
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() && !is_undisturbed(&entry.path(), since)? {
            return Ok(false);
        }
    }
    Ok(true)
}
