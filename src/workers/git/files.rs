//! Looks at, copies and removes files without ever following a symbolic link.

use std::fs::{self, File, Metadata, Permissions};
use std::io::{ErrorKind, Read};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

/// Of a settings file or a hook. Real ones have a few kilobytes.
pub const MAX_READ: u64 = 4 << 20;

/// The folders that lead to a relative path, innermost first.
pub fn parents(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty())
}

/// Whether a file or a link stands where `path` needs a folder.
pub fn is_blocked(root: &Path, path: &Path) -> bool {
    parents(path).any(|parent| root.join(parent).symlink_metadata().is_ok_and(|it| !it.is_dir()))
}

/// What is at `path`. As for git, nothing lies beyond a link.
pub fn probe(root: &Path, path: &Path) -> Option<Metadata> {
    root.join(path).symlink_metadata().ok().filter(|_| !is_blocked(root, path))
}

pub fn is_folder(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|it| it.is_dir())
}

pub fn is_repository(dir: &Path) -> bool {
    is_folder(dir) && dir.join(".git").symlink_metadata().is_ok()
}

/// The start of a plain file, or of the one that a link leads to. A pipe would never end.
pub fn start_of(path: &Path) -> Option<Vec<u8>> {
    let (file, mut bytes) = (File::open(path.is_file().then_some(path)?).ok()?, Vec::new());
    file.take(MAX_READ).read_to_end(&mut bytes).ok().map(|_| bytes)
}

/// Visits `start` and what is under it, as paths relative to `root`, parents first. `visit` says
/// whether to enter a folder.
pub fn walk(
    root: &Path,
    start: &Path,
    mut visit: impl FnMut(&Path, &Metadata) -> Result<bool>,
) -> Result<()> {
    let mut pending = vec![start.to_owned()];
    while let Some(path) = pending.pop() {
        let full = root.join(&path);
        let unreadable = || format!("cannot read {}", full.display());
        let metadata = match full.symlink_metadata() {
            Err(error) if error.kind() == ErrorKind::NotFound => continue,
            other => other.with_context(unreadable)?,
        };
        if visit(&path, &metadata)? && metadata.is_dir() {
            for child in fs::read_dir(&full).with_context(unreadable)? {
                pending.push(path.join(child?.file_name()));
            }
        }
    }
    Ok(())
}

/// Copies a file or a link over what is at `to`, or makes a folder there. Sockets, pipes and
/// devices hold nothing to copy.
pub fn copy(from: &Path, to: &Path, metadata: &Metadata) -> Result<()> {
    let attempt = || -> Result<()> {
        if metadata.is_dir() && is_folder(to) {
            return Ok(());
        }
        make_room(to)?;
        if metadata.is_symlink() {
            symlink(fs::read_link(from)?, to)?;
        } else if metadata.is_dir() {
            fs::create_dir(to)?;
            fs::set_permissions(to, Permissions::from_mode(metadata.permissions().mode() | 0o700))?;
        } else if metadata.is_file() {
            reflink_copy::reflink_or_copy(from, to)?;
            fs::set_permissions(to, metadata.permissions())?;
        }
        Ok(())
    };
    attempt().with_context(|| format!("cannot copy {} to {}", from.display(), to.display()))
}

/// Copies an index with its date, by which git knows the files that may have changed as it was written.
pub fn copy_index(from: &Path, to: &Path) -> std::io::Result<()> {
    let (mut from, mut to) = (File::open(from)?, File::create(to)?);
    let original = from.metadata()?;
    std::io::copy(&mut from, &mut to)?;
    to.set_permissions(original.permissions())?;
    to.set_modified(original.modified()?)
}

/// Copies `from` and all that is under it to `to`.
pub fn copy_all(from: &Path, to: &Path) -> Result<()> {
    walk(Path::new(""), from, |path, metadata| {
        let copied: PathBuf =
            to.components().chain(path.strip_prefix(from)?.components()).collect();
        copy(path, &copied, metadata).map(|()| true)
    })
}

/// Leaves nothing at `path`, in a folder that exists.
pub fn make_room(path: &Path) -> Result<()> {
    remove(path)?;
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).with_context(|| format!("cannot create {}", parent.display()))
}

/// Removes whatever is at `path`, if anything is.
pub fn remove(path: &Path) -> Result<()> {
    let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
    let failed = || format!("cannot remove {}", path.display());
    if !metadata.is_dir() {
        return fs::remove_file(path).with_context(failed);
    }
    if fs::remove_dir_all(path).is_ok() {
        return Ok(());
    }
    // Some tools, such as Go's, make their folders read-only.
    walk(Path::new(""), path, |path, metadata| {
        if metadata.is_dir() {
            fs::set_permissions(path, Permissions::from_mode(0o700)).with_context(failed)?;
        }
        Ok(true)
    })?;
    fs::remove_dir_all(path).with_context(failed)
}

/// The bytes of disk that `path` and all under it take. What cannot be read is not counted.
pub fn disk_use(path: &Path) -> u64 {
    let mut walk = ignore::WalkBuilder::new(path);
    let files = walk.standard_filters(false).build().flatten().flat_map(|entry| entry.metadata());
    files.map(|file| file.blocks() * 512).sum()
}

/// The first few of some paths, for a message.
pub fn list(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> String {
    const NAMED: usize = 10;
    let mut paths = paths.into_iter();
    let named = paths.by_ref().take(NAMED).map(|path| path.as_ref().display().to_string());
    let named = named.collect::<Vec<_>>().join(", ");
    match paths.count() {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
