//! Confines the commands that run an agent's code: they may write only to the listed places.

mod denials;
#[cfg(target_os = "linux")]
mod linux;
mod places;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

pub use self::places::Places;
use super::process::Launch;

/// Canonical paths. Of those that hold a file, the deepest decides. `OsString`s, because a path
/// need not be UTF-8.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Sandbox {
    writable: Vec<OsString>,
    /// The user's own folders, which may lie within a temporary one.
    shielded: Vec<OsString>,
}

/// What this system enforces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Support {
    /// Landlock's version.
    pub abi: i64,
    /// Emptying a file by its path counts as a write.
    pub truncation: bool,
    /// No process outside the sandbox can be signalled.
    pub signals: bool,
}

impl Sandbox {
    pub fn allows(&self, path: &Path) -> bool {
        let depth = |paths: &[OsString]| {
            paths.iter().filter(|folder| path.starts_with(folder)).map(|folder| folder.len()).max()
        };
        depth(&self.writable) > depth(&self.shielded)
            || ["/dev", "/proc"].iter().any(|folder| path.starts_with(folder))
                && depth(&self.shielded).is_none()
    }

    /// The shielded folders that lie within a writable one.
    fn enclaves(&self) -> Vec<PathBuf> {
        let shielded = self.shielded.iter().map(PathBuf::from);
        shielded.filter(|path| self.writable.iter().any(|root| path.starts_with(root))).collect()
    }
}

/// `None` where nothing is confined.
pub fn support() -> Option<Support> {
    #[cfg(target_os = "linux")]
    return linux::support();
    #[cfg(not(target_os = "linux"))]
    None
}

/// Calls `spawn` so that what it starts is confined, if the launch asks for that. It is for a
/// warden that has one thread still.
pub fn enter<T: Send>(
    launch: &Launch,
    spawn: impl FnOnce(&Launch) -> Result<T> + Send,
) -> Result<T> {
    #[cfg(target_os = "linux")]
    if let Some(sandbox) = &launch.sandbox {
        return linux::enter(sandbox, launch, spawn);
    }
    spawn(launch)
}
