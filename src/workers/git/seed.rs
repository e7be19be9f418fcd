//! Copies chosen ignored files, such as `.env`, from the user's checkout into ours.

use std::fs::Metadata;
use std::os::unix::fs::symlink;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, bail, ensure};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::changes::ignored;
use super::generated::{is_build_folder, is_generated};
use super::objects::Entry;
use super::{Repo, files};
use crate::model::Problem;

impl Repo {
    /// The ignored paths that match `copy` or `.worktreeinclude`, both in gitignore syntax.
    pub fn seeds(&self, copy: &[String]) -> Result<Vec<PathBuf>> {
        let root = self.checkout();
        let patterns = self.seed_patterns(copy)?;
        let mut seeds = Vec::new();
        if patterns.is_empty() {
            return Ok(seeds);
        }
        for start in ignored(&self.place(root))? {
            files::walk(root, &start, |path, metadata| {
                let full = root.join(path);
                let wanted = patterns.matched_path_or_any_parents(path, full.is_dir()).is_ignore();
                // A pattern that starts with `!` may take something out of a folder.
                let in_part =
                    metadata.is_dir() && patterns.num_whitelists() > 0 && !is_generated(&full);
                if is_build_folder(&full) {
                    return Ok(false);
                }
                if wanted && !in_part {
                    seeds.push(path.to_owned());
                    return Ok(false);
                }
                Ok(!is_generated(&full) && !files::is_repository(&full) && full.read_dir().is_ok())
            })?;
        }
        seeds.sort();
        Ok(seeds)
    }

    /// The ignored files that look like a machine's own settings, such as `.env`.
    pub fn local_settings(&self) -> Result<Vec<PathBuf>> {
        let is_local = |name: &str| {
            name.split('.').skip(1).any(|part| matches!(part, "env" | "local" | "npmrc" | "vars"))
                || name == "local_settings.py"
        };
        let mut paths = ignored(&self.place(self.checkout()))?;
        // Hidden folders hold the settings of editors and agents, which no build reads.
        paths.retain(|path| {
            path.file_name().is_some_and(|name| is_local(&name.to_string_lossy()))
                && !path.parent().is_some_and(|dir| dir.to_string_lossy().starts_with('.'))
                && self.checkout().join(path).is_file()
        });
        Ok(paths)
    }

    fn seed_patterns(&self, copy: &[String]) -> Result<Gitignore> {
        let mut builder = GitignoreBuilder::new(self.checkout());
        let file = self.checkout().join(".worktreeinclude");
        if file.exists()
            && let Some(error) = builder.add(file)
        {
            bail!(Problem::usage(error.to_string()));
        }
        for pattern in copy {
            let bad =
                |why: String| Problem::usage(format!("`{pattern}` in `[worktree] copy` {why}"));
            if Path::new(pattern).components().any(|part| part == Component::ParentDir) {
                bail!(bad("leads out of the checkout".into()));
            }
            let line =
                pattern.strip_prefix('.').filter(|it| it.starts_with('/')).unwrap_or(pattern);
            builder.add_line(None, line).map_err(|error| bad(format!("is no pattern: {error}")))?;
        }
        Ok(builder.build()?)
    }

    /// Copies `seeds` into a checkout, over what is there unless its commit tracks it. A seed that
    /// the user has since deleted is passed over.
    pub fn seed(&self, into: &Path, seeds: &[PathBuf]) -> Result<()> {
        if seeds.is_empty() {
            return Ok(());
        }
        let root = self.checkout();
        let objects = self.objects()?;
        let head = self.find_checkout(into).map(|it| it.place.head()).transpose()?.flatten();
        let tree = head.map(|head| objects.tree(&head)).transpose()?;
        for seed in seeds {
            let inside = seed.components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(inside && seed.file_name().is_some(), "{seed:?} is not a path in the checkout");
            if files::probe(root, seed).is_none() || files::is_blocked(into, seed) {
                continue;
            }
            if tree.as_ref().is_none_or(|tree| tree.get_path(seed).is_err()) {
                files::remove(&into.join(seed))?;
            }
            files::walk(root, seed, |path, metadata| {
                let tracked =
                    tree.as_ref().map(|tree| Entry::at(tree, path)).transpose()?.flatten();
                // Packages ship folders named `dist` and `build`.
                let in_package = files::parents(path).any(|dir| is_generated(&root.join(dir)));
                if tracked.is_some() || (!in_package && is_build_folder(&root.join(path))) {
                    return Ok(false);
                }
                self.copy_seed(into, path, metadata, path == seed).map(|()| true)
            })?;
        }
        Ok(())
    }

    /// No link may lead back to the user's files. One that stays in the checkout is aimed at the
    /// same path in ours; any other, and a seed that is itself a link, becomes a copy of its file.
    fn copy_seed(&self, into: &Path, path: &Path, metadata: &Metadata, is_top: bool) -> Result<()> {
        let (from, to) = (self.checkout().join(path), into.join(path));
        if !metadata.is_symlink() {
            return files::copy(&from, &to, metadata);
        }
        let Ok(target) = from.canonicalize() else { return Ok(()) };
        match target.strip_prefix(self.checkout().canonicalize()?) {
            Ok(inside) if !(is_top && target.is_file()) => {
                let up: PathBuf = files::parents(path).map(|_| "..").collect();
                files::make_room(&to)?;
                Ok(symlink(Path::new(".").join(up).join(inside), to)?)
            }
            _ if target.is_file() => files::copy(&target, &to, &target.metadata()?),
            _ => Ok(()),
        }
    }
}
