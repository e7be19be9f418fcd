//! Moves files out of the way at once, to be deleted when nobody waits for it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::files;

#[must_use = "what it holds stays on disk until it is emptied"]
pub struct Trash {
    folder: PathBuf,
    held: Vec<PathBuf>,
}

impl Trash {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, held: Vec::new() }
    }

    /// With all that an earlier one did not get to delete.
    pub fn left_in(folder: PathBuf) -> Self {
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        Self { held: entries.map(|entry| entry.path()).collect(), folder }
    }

    /// Leaves nothing at `path`.
    pub fn take(&mut self, path: &Path) -> Result<()> {
        let aside = self.folder.join(uuid::Uuid::new_v4().to_string());
        match fs::rename(path, &aside) {
            Ok(()) => self.held.push(aside),
            // A full disk may have no room even for a new name.
            Err(_) => files::remove(path)?,
        }
        Ok(())
    }

    pub fn empty(self) -> Result<()> {
        self.held.iter().try_for_each(|path| files::remove(path))
    }
}
