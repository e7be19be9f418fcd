//! Ties a repository to its home, so that its tasks follow it when it is moved.
//!
//! The repository names its home in a file, and the home links back. A repository that names a home
//! which links elsewhere has been moved, unless the one over there names it too: then it is a copy.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Home;
use super::home::point;

/// In the repository's shared git folder.
const POINTER: &str = "photofinish-home";

/// The home of this repository among those in `homes`. A new one is named after `stem`.
pub fn find(homes: &Path, stem: &str, common_dir: &Path) -> Home {
    // Looked for first, because another command may be making the bond, which it does in the
    // opposite order.
    let mut vacant = Home::at(homes.join(stem));
    for number in 2.. {
        if vacant.repository().is_none() {
            break;
        }
        vacant = Home::at(homes.join(format!("{stem}-{number}")));
    }
    let Some(name) = pointer(common_dir) else { return vacant };
    let home = Home::at(homes.join(&name));
    let is_original = |owner: PathBuf| owner != common_dir && pointer(&owner) == Some(name);
    if home.repository().is_some_and(is_original) { vacant } else { home }
}

fn pointer(common_dir: &Path) -> Option<String> {
    let name = fs::read_to_string(common_dir.join(POINTER)).ok()?.trim_end().to_owned();
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    (is_plain && !name.is_empty()).then_some(name)
}

impl Home {
    /// The shared git folder of the repository that last used this home.
    pub fn repository(&self) -> Option<PathBuf> {
        fs::read_link(self.folder().join("repository")).ok()
    }

    /// Makes the home, and ties it to this repository.
    pub fn bind(&self, common_dir: &Path) -> Result<()> {
        if self.repository().as_deref() == Some(common_dir) {
            return Ok(());
        }
        self.create()?;
        let name = self.folder().file_name().unwrap_or_default().to_string_lossy();
        let file = common_dir.join(POINTER);
        let fresh = file.with_extension(std::process::id().to_string());
        // A repository that cannot be written to is still found by its path.
        if fs::write(&fresh, format!("{name}\n")).and_then(|()| fs::rename(&fresh, file)).is_err() {
            let _ = fs::remove_file(fresh);
            return Ok(());
        }
        point(&self.folder().join("repository"), common_dir)
    }
}
