//! Reads the logs and pictures that evidence names, and no other file.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::config::Home;

/// The folder, with its links resolved.
pub struct Records(PathBuf);

impl Records {
    pub fn of(home: &Home) -> Self {
        Self(home.records().canonicalize().unwrap_or_else(|_| home.records()))
    }

    pub fn read(&self, path: &Path, max_bytes: u64) -> Result<Vec<u8>> {
        let read = || -> Result<_> {
            ensure!(path.exists(), "it is gone, as after `photofinish clean`");
            let path = path.canonicalize()?;
            ensure!(path.starts_with(&self.0) && path.is_file(), "it is no record");
            ensure!(
                path.metadata()?.len() <= max_bytes,
                "it is larger than {} MiB",
                max_bytes >> 20
            );
            Ok(fs::read(path)?)
        };
        read().with_context(|| format!("cannot read {}", path.display()))
    }
}
