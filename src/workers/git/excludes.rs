//! What our git calls ignore in a checkout besides the project's own rules: the by-products of
//! tools and of the setup command, which are no agent's work.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::checkout::Checkout;
use super::generated::is_marked;
use super::{Repo, Worktree};
use crate::model::CommitId;

/// In git's record of a checkout. It stands in for the user's `core.excludesFile`.
pub const EXCLUDES: &str = "photofinish-excludes";
/// In a route's vault, so that a restored worktree has the same rules.
const FROM_SETUP: &str = "from-setup";

/// Where a project has the first file at its top and does not track the second, running its tools
/// makes the second.
const BY_PRODUCTS: [(&str, &str); 3] =
    [("package.json", "node_modules"), ("Cargo.toml", "target"), ("Cargo.toml", "Cargo.lock")];

impl Repo {
    pub(super) fn write_excludes(
        &self,
        checkout: &Checkout,
        base: &CommitId,
        vault: Option<&Path>,
    ) -> Result<()> {
        let (top, mut rules) = (self.top_files(base)?, b"__pycache__/\n".to_vec());
        let has = |name: &str| top.iter().any(|file| file == name);
        for (_, made) in BY_PRODUCTS.iter().filter(|(mark, made)| has(mark) && !has(made)) {
            rules.extend(pattern(made.as_ref()));
        }
        let more = [
            vault.map(|vault| vault.join(FROM_SETUP)),
            self.users_file("core.excludesFile", "ignore")?,
        ];
        for text in more.into_iter().flatten().flat_map(fs::read) {
            rules.extend(text.trim_prefix("\u{feff}".as_bytes()));
            rules.push(b'\n');
        }
        Ok(fs::write(checkout.git_dir.join(EXCLUDES), rules)?)
    }

    /// Ignores from now on the files that are untracked but were not `before` the setup ran.
    pub fn exclude_setup_output(&self, worktree: &Worktree, before: &[PathBuf]) -> Result<()> {
        let (root, before) = (&worktree.path, BTreeSet::from_iter(before));
        let now = self.untracked(root)?;
        let mut made = BTreeSet::new();
        for path in now.iter().filter(|path| !before.contains(path)) {
            // Only a folder of dependencies goes whole: the agent may add to any other.
            let folders = path.ancestors().skip(1).filter(|folder| !folder.is_empty());
            let installed = folders.filter(|it| is_installed(&root.join(it))).last();
            made.insert(installed.unwrap_or(path));
        }
        if made.is_empty() {
            return Ok(());
        }
        DirBuilder::new().recursive(true).mode(0o700).create(&worktree.vault)?;
        let mut list =
            File::options().create(true).append(true).open(worktree.vault.join(FROM_SETUP))?;
        list.write_all(&Vec::from_iter(made.into_iter().flat_map(pattern)))?;
        self.write_excludes(&self.whole_checkout(root)?, &worktree.base, Some(&worktree.vault))
    }

    /// The file that a setting of the user's names, or else the one called `usual` in git's folder.
    pub(super) fn users_file(&self, setting: &str, usual: &str) -> Result<Option<PathBuf>> {
        let user = self.user_side();
        let named = user.git(["config", "--type=path", setting]).answer()?;
        Ok(named.map(|path| user.dir.join(path)).or(self.users_folder().map(|it| it.join(usual))))
    }

    pub(super) fn users_folder(&self) -> Option<PathBuf> {
        let config =
            self.env().get("XDG_CONFIG_HOME").filter(|it| !it.is_empty()).map(PathBuf::from);
        let config = config.or_else(|| Some(Path::new(self.env().get("HOME")?).join(".config")));
        Some(config?.join("git"))
    }
}

fn is_installed(folder: &Path) -> bool {
    folder.ends_with("node_modules") || is_marked(folder)
}

/// A rule that matches this one path. No rule can hold a line break, so any character stands for it.
fn pattern(path: &Path) -> Vec<u8> {
    let mut rule = b"/".to_vec();
    for &byte in path.components().as_path().as_os_str().as_bytes() {
        match byte {
            b'\n' | b'\r' => rule.push(b'?'),
            b'\\' | b'*' | b'?' | b'[' | b' ' => rule.extend([b'\\', byte]),
            _ => rule.push(byte),
        }
    }
    rule.push(b'\n');
    rule
}
