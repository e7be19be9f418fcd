//! Looks through a snapshot's change for what no route should land unseen.

mod hiding;
mod mask;
mod secrets;
mod seeded;
mod stumps;

use std::collections::HashSet;
use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result};
use bstr::ByteSlice;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub use self::mask::Mask;
pub use self::secrets::Secrets;
pub use self::seeded::variables_in;
use super::git::{ChangedFile, Content, Repo};
use crate::model::{Breach, Guard, GuardRules, Snapshot, file_size};

/// Enough for a person to see what a guard objects to.
const MAX_PER_GUARD: usize = 10;
/// As Linux: a longer chain of links does not resolve.
const MAX_LINK_HOPS: usize = 40;

pub struct Guards<'a> {
    pub repo: &'a Repo,
    pub snapshot: &'a Snapshot,
    pub rules: &'a GuardRules,
    /// Patterns of the paths that may change. Empty: any.
    pub scope: &'a [String],
    pub secrets: Secrets,
}

/// Patterns as in `.gitignore`.
pub fn patterns(lines: &[String]) -> Result<Gitignore> {
    let mut builder = GitignoreBuilder::new(".");
    for line in lines {
        // People write `./src` for what git writes `/src`.
        builder.add_line(
            None,
            line.strip_prefix('.').filter(|rest| rest.starts_with('/')).unwrap_or(line),
        )?;
    }
    Ok(builder.build()?)
}

impl Guards<'_> {
    /// Sorted by guard.
    pub fn inspect(&self) -> Result<Vec<Breach>> {
        let protected = patterns(&self.rules.protected)?;
        let scope = patterns(self.scope).context("the spec's scope cannot be read")?;
        let matches = |patterns: &Gitignore, path| {
            patterns.matched_path_or_any_parents(path, false).is_ignore()
        };
        let mut breaches: Vec<Breach> = Vec::new();
        self.repo.each_change(self.snapshot, |file| {
            let mut object = |guard, path: &Path, line, detail: &str| {
                if breaches.iter().filter(|breach| breach.guard == guard).count() < MAX_PER_GUARD {
                    breaches.push(Breach {
                        guard,
                        path: path.display().to_string(),
                        line,
                        detail: detail.into(),
                    });
                }
            };
            for path in file.renamed_from.iter().chain([&file.path]) {
                if matches(&protected, path.clone()) {
                    object(Guard::Protected, path, None, "is protected");
                }
                if !self.scope.is_empty() && !matches(&scope, path.clone()) {
                    object(Guard::Scope, path, None, "is outside the spec's scope");
                }
            }
            self.inspect_content(&file, |guard, line, detail| {
                object(guard, &file.path, line, detail)
            });
        })?;
        breaches.sort_by_key(|breach| breach.guard);
        Ok(breaches)
    }

    fn inspect_content(
        &self,
        file: &ChangedFile,
        mut object: impl FnMut(Guard, Option<usize>, &str),
    ) {
        let Some(new) = &file.new else { return };
        if new.is_link && self.resolve(&file.path).is_none() {
            object(Guard::Symlink, None, "is a link that leaves the tree");
        }
        let is_huge = |content: &Content| content.size as u64 > self.rules.max_file_bytes;
        if is_huge(new) && !file.old.as_ref().is_some_and(is_huge) {
            object(Guard::Huge, None, &format!("is huge: {}", file_size(new.size as u64)));
        }
        // A line that only moved within its file was not added.
        let old: HashSet<_> = file.old.iter().flat_map(|old| old.bytes.lines()).collect();
        let is_text = !new.bytes.contains(&0);
        for (line, number) in new.bytes.lines().zip(1..).filter(|(line, _)| !old.contains(line)) {
            if is_text && (line.starts_with(b"<<<<<<< ") || line.starts_with(b">>>>>>> ")) {
                object(Guard::Conflict, Some(number), "has a conflict marker");
            }
            if let Some(kind) = self.secrets.find(line) {
                object(Guard::Secret, Some(number), &format!("holds a secret: {kind}"));
            }
        }
    }

    /// Follows the snapshot's links as the system would. `None` if that leads out of the tree,
    /// into git's own folder, or round in a circle.
    fn resolve(&self, path: &Path) -> Option<PathBuf> {
        let (mut here, mut ahead, mut hops) = (PathBuf::new(), path.to_owned(), 0);
        loop {
            let mut parts = ahead.components();
            let Some(part) = parts.next() else { return Some(here) };
            let mut rest = parts.as_path().to_owned();
            match part {
                Component::CurDir => {}
                Component::ParentDir if here.pop() => {}
                Component::Normal(name)
                    if !name.eq_ignore_ascii_case(".git") && hops < MAX_LINK_HOPS =>
                {
                    match self.repo.link_target(&self.snapshot.commit, &here.join(name)).ok()? {
                        Some(target) => (rest, hops) = (target.join(rest), hops + 1),
                        None => here.push(name),
                    }
                }
                _ => return None,
            }
            ahead = rest;
        }
    }
}
