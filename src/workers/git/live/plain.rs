//! Compares a plain text file with its blob without starting git, which takes twenty times as long.

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;

use anyhow::Result;
use git2::{DiffOptions, Patch};

use super::render::MAX_FILE_BYTES;
use crate::workers::git::changes::Changed;
use crate::workers::git::objects::{Entry, Objects};

const FILE: u32 = 0o100_644;
const EXECUTABLE: u32 = 0o100_755;
/// With one of these, git may store or count a file in a way of its own.
const CONVERSIONS: [&str; 4] = ["filter", "ident", "working-tree-encoding", "diff"];

/// How the file at `path` stands to `old`, and its content is left with `objects`. `None` if
/// only git can tell. `mode` is the one that it last had in git's eyes.
pub fn compare(
    objects: &mut Objects,
    root: &Path,
    path: &Path,
    old: Option<Entry>,
    mode: Option<u32>,
) -> Result<Option<Changed>> {
    let mode = mode.unwrap_or(FILE);
    let Some(new) = read(&root.join(path), mode) else { return Ok(None) };
    let before = match old {
        Some(old) if [FILE, EXECUTABLE].contains(&old.mode) => {
            objects.blob(old.id, MAX_FILE_BYTES)?
        }
        Some(_) => None,
        None => Some(Vec::new()),
    };
    let Some(before) = before.filter(|bytes| is_plain_text(bytes)) else { return Ok(None) };
    if objects.has_attribute(root, path, &CONVERSIONS)? {
        return Ok(None);
    }
    let mut options = DiffOptions::new();
    options.context_lines(0);
    let (_, added, removed) =
        Patch::from_buffers(&before, None, &new, None, Some(&mut options))?.line_stats()?;
    let new = Some(Entry { mode, id: objects.hold(new)? });
    Ok(Some(Changed {
        path: path.into(),
        renamed_from: None,
        old,
        new,
        lines: Some((added, removed)),
    }))
}

/// Whether a change of mode counts is up to git's settings.
fn read(path: &Path, mode: u32) -> Option<Vec<u8>> {
    // A link or a pipe may have taken its place.
    let flags = libc::O_NOFOLLOW | libc::O_NONBLOCK;
    let file = File::options().read(true).custom_flags(flags).open(path).ok()?;
    let metadata = file.metadata().ok().filter(|it| it.is_file())?;
    let own_mode = if metadata.mode() & 0o100 == 0 { FILE } else { EXECUTABLE };
    let mut bytes = Vec::new();
    file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).ok()?;
    (own_mode == mode && bytes.len() <= MAX_FILE_BYTES && is_plain_text(&bytes)).then_some(bytes)
}

/// It is not binary, and no rule on line endings can change it.
fn is_plain_text(bytes: &[u8]) -> bool {
    memchr::memchr2(0, b'\r', bytes).is_none()
}
