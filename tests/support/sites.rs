//! The packages that `.ci/install-sites` installs.

use std::path::{Path, PathBuf};

/// The folder of one of them, or `None` once the test has been skipped for want of it.
pub fn installed(name: &str, skip: fn(&str)) -> Option<PathBuf> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("target/sites").join(name);
    if !folder.is_dir() {
        skip(&format!("{name} is missing: run .ci/install-sites"));
    }
    folder.is_dir().then_some(folder)
}
