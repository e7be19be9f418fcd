//! A private copy of a checkout's settings, which git reads in place of the real ones.
//!
//! No option keeps git from a repository's own `config`. But it looks for that in `GIT_COMMON_DIR`,
//! which is here a folder that holds the copy, and links to all else that the real one holds.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use tempfile::TempDir;

use super::programs::{self, Programs};
use super::settings::Setting;

/// Linked even if they do not exist yet. Of the rest, the folders are linked: a filter may keep one.
const SHARED: &str =
    "HEAD objects refs packed-refs reftable logs info shallow worktrees lfs rr-cache";
const GLOBAL: &str = "global-config";

pub struct Frozen {
    pub(super) folder: TempDir,
    /// The real settings name no program but the user's.
    pub is_faithful: bool,
}

impl Frozen {
    /// Writes to `folder` those of `settings` that name no program, or one of the `users`.
    pub(super) fn write(
        folder: TempDir,
        common_dir: &Path,
        settings: &[Setting],
        users: &Programs,
    ) -> Result<Self> {
        let vetted = programs::vet(settings, users);
        let write = || -> std::io::Result<()> {
            for (name, is_local) in [("config", true), (GLOBAL, false)] {
                let kept = vetted.iter().filter(|it| it.is_local == is_local && !it.names_a_file());
                fs::write(folder.path().join(name), bstr::concat(kept.map(section)))?;
            }
            let entries = common_dir.read_dir().into_iter().flatten().flatten();
            let folders = entries.filter(|it| it.path().is_dir()).map(|it| it.file_name());
            let names = BTreeSet::from_iter(SHARED.split(' ').map(OsString::from).chain(folders));
            names.iter().try_for_each(|it| symlink(common_dir.join(it), folder.path().join(it)))
        };
        write().context("cannot make a copy of git's settings")?;
        Ok(Self { is_faithful: vetted.starts_with(settings), folder })
    }

    /// What makes git read it. Git hands the last two on to submodules and local remotes.
    pub fn variables(&self) -> [(&'static str, OsString); 3] {
        [
            ("GIT_COMMON_DIR", self.folder.path().into()),
            ("GIT_CONFIG_GLOBAL", self.folder.path().join(GLOBAL).into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ]
    }
}

/// One setting, under a heading of its own.
fn section(Setting { key, value, .. }: &Setting) -> Vec<u8> {
    let quoted = |text: &[u8]| {
        let escaped = text.replace("\\", r"\\").replace("\"", r#"\""#).replace("\n", r"\n");
        [b"\"", &escaped[..], b"\""].concat()
    };
    let Some((section, name)) = key.rsplit_once_str(".") else { return Vec::new() };
    let heading = match section.split_once_str(".") {
        Some((section, subsection)) => [section, b" ", &quoted(subsection)].concat(),
        None => section.into(),
    };
    [b"[", &heading[..], b"]\n", name, b" = ", &quoted(value), b"\n"].concat()
}
