//! What a route shares with the user and has no business changing, in a form that can be compared.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use anyhow::Result;
use regex::Regex;
use serde::{Deserialize, Serialize};

use super::programs;
use super::settings::{self, Setting};
use crate::model::one_line;
use crate::workers::git::Repo;
use crate::workers::git::command::{fields, path_from};

/// Of uncommitted paths. Those beyond are only counted.
const MAX_PATHS: usize = 2000;
const NAMED: usize = 4;
const MAX_NAME_CHARS: usize = 60;

/// Git and git-lfs write these as they go, and so do we for submodules.
static BOOKKEEPING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(branch\.photofinish/|submodule\..*\.(url|active)$|lfs\.(repositoryformatversion|.*\.access)$)")
        .expect("the pattern is valid")
});

/// Each is a name, and something that changes when it does.
type Marks = BTreeMap<String, String>;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Surroundings {
    /// Of the checkout. Tasks may have been started in several. Version 0.1.0 did not store it.
    #[serde(default)]
    folder: String,
    checkout: Marks,
    stash: String,
    settings: Marks,
}

impl Surroundings {
    pub fn of(repo: &Repo, found: &[Setting]) -> Result<Self> {
        let shared = programs::by_name(found).into_iter();
        let shared = shared.filter(|(name, _)| !BOOKKEEPING.is_match(name));
        let mut settings = Marks::from_iter(shared.map(|(name, it)| (name, it.digests.concat())));
        for name in ["info/attributes", "info/exclude"] {
            settings.extend(
                settings::digest(&repo.common_dir().join(name)).map(|it| (name.into(), it)),
            );
        }
        // Dropping an older entry leaves the tip as it is.
        let log = settings::digest(&repo.common_dir().join("logs/refs/stash"));
        let stash = log.map_or_else(|| repo.store().resolve("refs/stash"), |log| Ok(Some(log)))?;
        let folder = repo.checkout().display().to_string();
        Ok(Self { folder, checkout: checkout(repo)?, stash: stash.unwrap_or_default(), settings })
    }

    pub fn take_checkout(&mut self, from: &Self) {
        if self.folder.is_empty() || self.folder == from.folder {
            self.checkout.clone_from(&from.checkout);
        }
    }

    /// A sentence for each part that differs.
    pub fn since(&self, before: &Self) -> Vec<String> {
        let differing = |what, old: &Marks, new: &Marks| {
            let names = old.keys().chain(new.keys()).filter(|it| old.get(*it) != new.get(*it));
            let names = BTreeSet::from_iter(names.cloned());
            (!names.is_empty()).then(|| format!("{what} changed: {}", Self::list(&names)))
        };
        let changes = [
            differing("your checkout", &before.checkout, &self.checkout),
            (before.stash != self.stash).then(|| "the stash changed".into()),
            differing("the shared git settings", &before.settings, &self.settings),
        ];
        changes.into_iter().flatten().collect()
    }

    pub fn list(names: &BTreeSet<String>) -> String {
        let named = Vec::from_iter(names.iter().take(NAMED).map(|it| one_line(it, MAX_NAME_CHARS)));
        match names.len().saturating_sub(NAMED) {
            0 => named.join(", "),
            more => format!("{} and {more} more", named.join(", ")),
        }
    }
}

/// Its `HEAD`, and each path that is not as committed.
fn checkout(repo: &Repo) -> Result<Marks> {
    let (user, mut marks) = (repo.user_side(), Marks::new());
    if user.dir != repo.checkout() {
        return Ok(marks);
    }
    let ask = "status --porcelain=v2 -z --branch --no-ahead-behind --no-renames \
        --untracked-files=all --ignore-submodules=dirty";
    let output = user.git(ask.split(' ')).bytes()?;
    for (position, field) in fields(&output).enumerate() {
        // The number of words before the path.
        let words = match field {
            _ if position >= MAX_PATHS => {
                marks.insert("other files".into(), position.to_string());
                continue;
            }
            [b'#', ..] => {
                if field.starts_with(b"# branch.oid") || field.starts_with(b"# branch.head") {
                    *marks.entry("HEAD".into()).or_default() += &String::from_utf8_lossy(field);
                }
                continue;
            }
            [b'1', ..] => 8,
            [b'u', ..] => 10,
            _ => 1,
        };
        let name = field.splitn(words + 1, |byte| *byte == b' ').last().unwrap_or_default();
        let (about, path) =
            (String::from_utf8_lossy(&field[..field.len() - name.len()]), path_from(name));
        let file = user.dir.join(&path).symlink_metadata().ok();
        let file = file.map(|file| (file.len(), file.modified().ok()));
        marks.insert(path.display().to_string(), format!("{about}{file:?}"));
    }
    Ok(marks)
}
