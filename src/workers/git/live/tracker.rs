//! Keeps a route's changes current: from the reported paths where that is sure, else by a full scan.
//!
//! Both stage files in a private index and let git compare it, as a snapshot does. For reported
//! paths the index holds those paths alone, so the cost does not depend on the repository's size.
//! The usual edit, to a plain text file, needs no git at all.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::Result;

use super::events::{Hints, Inbox};
use super::folders::{Folders, matching_ignore_rules};
use super::plain;
use super::render::{self, Row};
use crate::model::{CommitId, Diff};
use crate::workers::git::changes::{Changed, staged};
use crate::workers::git::checkout::Checkout;
use crate::workers::git::objects::{Entry, GITLINK};
use crate::workers::git::stage::{Keep, PrivateIndex, is_plain, is_seeded};
use crate::workers::git::{Repo, Worktree, files};

/// Files in git's folders that change when the agent stages, commits, rebases or excludes.
const GIT_STATE: [&str; 6] = ["index", "HEAD", "HEAD.lock", "tables.list", "exclude", "attributes"];
/// Names in the worktree that change how git sees other files.
const RULES: [&str; 3] = [".gitignore", ".gitattributes", ".gitmodules"];
/// How many ignored files are remembered, so that writing a log does not start git each time.
const MAX_REMEMBERED: usize = 1000;

pub struct Tracker {
    repo: Repo,
    worktree: Worktree,
    checkout: Checkout,
    folders: Folders,
    fork: CommitId,
    rows: BTreeMap<PathBuf, Row>,
    /// With the size and date of each file, which stand in for content that is never read.
    left_out: BTreeMap<PathBuf, Option<(u64, SystemTime)>>,
    submodules: BTreeSet<PathBuf>,
    /// Tracked although a rule ignores them.
    forced: BTreeSet<PathBuf>,
    known_ignored: BTreeSet<PathBuf>,
    /// Some tracked files are absent on purpose.
    sparse: bool,
    failure: Option<String>,
    /// The content differs from what was last reported.
    changed: bool,
}

impl Tracker {
    pub fn start(repo: Repo, worktree: Worktree, inbox: &Arc<Inbox>) -> Result<Self> {
        let mut tracker = Self {
            checkout: repo.whole_checkout(&worktree.path)?,
            folders: Folders::new(inbox),
            fork: worktree.base.clone(),
            rows: BTreeMap::new(),
            left_out: BTreeMap::new(),
            submodules: BTreeSet::new(),
            forced: BTreeSet::new(),
            known_ignored: BTreeSet::new(),
            sparse: false,
            failure: None,
            changed: false,
            repo,
            worktree,
        };
        tracker.start_over()?;
        Ok(tracker)
    }

    pub fn needs_polling(&self) -> bool {
        self.failure.is_some() || !self.folders.complete
    }

    /// Acts on hints, and says whether there is news.
    pub fn update(&mut self, hints: Hints) -> bool {
        let before = self.notice();
        self.changed = false;
        let followed = !hints.lost && self.follow(&hints.paths).is_ok();
        // Files that move while they are read make git fail, so one failure proves nothing.
        let result =
            if followed { Ok(()) } else { self.start_over().or_else(|_| self.start_over()) };
        self.failure = result.err().map(|error| format!("{error:#}"));
        self.changed || self.notice() != before
    }

    pub fn diff(&self) -> Diff {
        render::diff(&self.rows, self.notice())
    }

    fn notice(&self) -> Option<String> {
        let mut sentences = Vec::new();
        if let Some(failure) = &self.failure {
            sentences.push(format!("This diff may be out of date: {failure}."));
        } else if !self.folders.complete {
            sentences.push("The system cannot watch every folder, so this diff may lag.".into());
        }
        if !self.left_out.is_empty() {
            let names = files::list(self.left_out.keys());
            sentences.push(format!("Kept outside git, and neither checked nor landed: {names}."));
        }
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    fn start_over(&mut self) -> Result<()> {
        self.folders.forget_all();
        self.checkout = self.repo.whole_checkout(&self.worktree.path)?;
        let git_dir = &self.checkout.git_dir;
        let shared = self.repo.common_dir().join("info");
        self.folders.add(vec![git_dir.clone(), git_dir.join("reftable"), shared]);
        self.folders.add_trees(&self.checkout.place, vec![PathBuf::new()])?;
        self.scan()
    }

    fn follow(&mut self, reported: &BTreeSet<PathBuf>) -> Result<()> {
        let root = self.checkout.path().to_owned();
        let is_named = |path: &Path, names: &[&str]| names.iter().any(|name| path.ends_with(name));
        let (mut paths, mut doubt) = (BTreeSet::new(), false);
        for full in reported {
            match full.strip_prefix(&root) {
                Err(_) if full.ends_with("exclude") => return self.start_over(),
                Err(_) => doubt |= is_named(full, &GIT_STATE),
                Ok(_) if *full == root || is_named(full, &[".gitignore", ".git"]) => {
                    return self.start_over();
                }
                Ok(path) if self.known_ignored.contains(path) && !files::is_folder(full) => {}
                Ok(path) => drop(paths.insert(path.to_owned())),
            }
        }
        // A folder may have been replaced by another of the same name, so its watch is renewed.
        for path in &paths {
            doubt |= is_named(path, &RULES) || self.is_set_apart(path);
            if self.folders.contains(&root.join(path)) {
                self.folders.forget(&root.join(path));
                doubt = true;
            }
        }
        paths.retain(|path| !files::is_blocked(&root, path));
        doubt = doubt || !self.take_plain(&mut paths, false)?;
        for path in matching_ignore_rules(&self.checkout.place, &paths)? {
            let next_forced = self.forced.range(path.clone()..).next();
            if next_forced == Some(&path) {
                continue;
            } else if next_forced.is_some_and(|forced| forced.starts_with(&path)) {
                doubt = true;
            } else if self.known_ignored.len() < MAX_REMEMBERED && root.join(&path).is_file() {
                self.known_ignored.insert(path.clone());
            }
            paths.remove(&path);
        }
        let is_new_folder = |it: &&PathBuf| {
            files::is_folder(&root.join(it))
                && !files::parents(it).any(|it| self.submodules.contains(it))
        };
        let new_folders: Vec<_> = paths.iter().filter(is_new_folder).cloned().collect();
        doubt |= !new_folders.is_empty();
        self.folders.add_trees(&self.checkout.place, new_folders)?;

        doubt = doubt || !self.take_plain(&mut paths, true)?;
        if doubt || !(paths.is_empty() || self.compare(paths)?) { self.scan() } else { Ok(()) }
    }

    /// Settles those of `paths` that it can without git, and leaves the others. A file that is not
    /// known yet must be `unignored`. False if the rows cannot all be drawn.
    fn take_plain(&mut self, paths: &mut BTreeSet<PathBuf>, unignored: bool) -> Result<bool> {
        if paths.is_empty() {
            return Ok(true);
        }
        let (root, mut objects) = (self.checkout.path(), self.repo.objects()?);
        let vacated: BTreeSet<_> = self
            .rows
            .values()
            .filter_map(|row| row.changed.vacated().map(Path::to_owned))
            .collect();
        let mut examined = BTreeSet::new();
        for path in std::mem::take(paths) {
            let (old, is_seed) = {
                let fork = objects.tree(&self.fork)?;
                (Entry::at(&fork, &path)?, is_seeded(&path, &self.worktree.seeded, &fork)?)
            };
            let last = self.rows.get(&path).map_or(old, |row| row.changed.new);
            if old.or(last).is_none() && files::probe(root, &path).is_none() {
                // An editor's temporary file.
                continue;
            }
            let may_be_a_rename =
                if old.is_some() { vacated.contains(&path) } else { !vacated.is_empty() };
            let is_simple = !may_be_a_rename && !is_seed && (last.is_some() || unignored);
            let mode = last.map(|entry| entry.mode);
            let compared = is_simple.then(|| plain::compare(&mut objects, root, &path, old, mode));
            let Some(changed) = compared.transpose()?.flatten() else {
                paths.insert(path);
                continue;
            };
            if changed.old == changed.new {
                self.changed |= self.rows.remove(&path).is_some();
            } else if self.rows.get(&path).is_none_or(|row| row.changed != changed) {
                self.changed = true;
                self.rows.insert(path.clone(), Row { changed, shown: None });
            }
            examined.insert(path);
        }
        render::draw(&mut self.rows, &objects, |changed| examined.contains(&changed.path))
    }

    fn is_set_apart(&self, path: &Path) -> bool {
        path.ancestors().any(|it| self.left_out.contains_key(it) || self.submodules.contains(it))
    }

    /// Looks at the whole worktree.
    fn scan(&mut self) -> Result<()> {
        let (place, root) = (&self.checkout.place, self.checkout.path());
        let listing = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
        self.forced = place.git(listing).paths().unwrap_or_default().into_iter().collect();
        let holding: BTreeSet<_> =
            self.forced.iter().flat_map(|path| files::parents(path)).collect();
        let holding = holding.into_iter().map(|folder| root.join(folder));
        let unwatched =
            holding.filter(|it| !self.folders.contains(it) && files::is_folder(it)).collect();
        self.folders.add(unwatched);
        self.known_ignored.clear();

        let head = place.head()?.unwrap_or_else(|| self.worktree.base.clone());
        self.fork = self.repo.fork(&self.worktree, &head)?;
        let state =
            self.repo.stage(&self.checkout, &self.fork, &self.worktree.seeded, Keep::Briefly)?;
        self.sparse = state.tracked.iter().any(|entry| entry.skipped);
        let gitlinks = state.tracked.iter().filter(|it| it.entry.mode == GITLINK);
        self.submodules = gitlinks.map(|entry| entry.path.clone()).collect();
        let stamp = |path: PathBuf| {
            let file = files::probe(root, &path).filter(|it| it.is_file());
            (path, file.and_then(|it| Some((it.len(), it.modified().ok()?))))
        };
        let left_out = state.left_out.into_iter().map(stamp).collect();
        self.changed |= left_out != self.left_out;
        self.left_out = left_out;
        let changes = staged(&state.index.place, self.fork.as_str())?;
        self.replace(|_| true, changes, &state.index).map(drop)
    }

    /// Looks at these files alone. False if that cannot settle it.
    fn compare(&mut self, reported: BTreeSet<PathBuf>) -> Result<bool> {
        let root = self.checkout.path();
        let objects = self.repo.objects()?;
        let fork = objects.tree(&self.fork)?;
        let vacated: BTreeSet<_> =
            self.rows.values().filter_map(|row| row.changed.vacated()).collect();

        // For each path: what the fork has there, and whether a file is there now.
        let mut sides = BTreeMap::new();
        for path in reported {
            let (old, now) = (Entry::at(&fork, &path)?, files::probe(root, &path));
            if old.is_none() && now.is_none() && !self.rows.contains_key(&path) {
                continue;
            }
            let simple = now.as_ref().map_or(!self.sparse, |it| is_plain(&root.join(&path), it));
            if !simple || is_seeded(&path, &self.worktree.seeded, &fork)? {
                return Ok(false);
            }
            sides.insert(path, (old, now.is_some()));
        }
        if sides.is_empty() {
            return Ok(true);
        }
        // A path that comes or goes may make or break a rename, with any other that did.
        let any_gone =
            !vacated.is_empty() || sides.values().any(|(old, now)| old.is_some() && !now);
        let stays = |(path, (old, now)): (&PathBuf, &(Option<Entry>, bool))| {
            old.is_some() && *now && !vacated.contains(path.as_path())
        };
        if any_gone && !sides.iter().all(stays) {
            for Row { changed, .. } in self.rows.values() {
                if let Some(path) = changed.vacated() {
                    sides.entry(path.to_owned()).or_insert((changed.old, false));
                }
                if changed.old.is_none() || changed.renamed_from.is_some() {
                    sides.entry(changed.path.clone()).or_insert((None, true));
                }
            }
            if self.sparse || sides.keys().any(|path| self.is_set_apart(path)) {
                return Ok(false);
            }
        }

        let index =
            PrivateIndex::empty(&self.repo, &self.checkout.place, &self.fork, Keep::Briefly)?;
        let held = || sides.iter().filter(|(_, (old, _))| old.is_some());
        index.set(held().map(|(path, (old, _))| (path.as_path(), *old)))?;
        let before = index.write_tree()?;
        index.set(held().filter(|(_, (_, now))| !now).map(|(path, _)| (path.as_path(), None)))?;
        let present = sides.iter().filter(|(_, (_, now))| *now);
        index.add(&present.map(|(path, _)| path.as_path()).collect::<Vec<_>>())?;
        let changes = staged(&index.place, before.as_str())?;
        self.replace(|path| sides.contains_key(path), changes, &index)
    }

    /// Puts `changes` in place of the rows that were `examined`. False if they cannot all be drawn.
    fn replace(
        &mut self,
        examined: impl Fn(&Path) -> bool,
        changes: Vec<Changed>,
        index: &PrivateIndex,
    ) -> Result<bool> {
        let mut former: BTreeMap<_, _> =
            self.rows.extract_if(.., |path, _| examined(path)).collect();
        for changed in changes {
            let row = former.remove(&changed.path).filter(|row| row.changed == changed);
            self.changed |= row.is_none();
            self.rows.insert(changed.path.clone(), row.unwrap_or(Row { changed, shown: None }));
        }
        self.changed |= !former.is_empty();
        let objects = self.repo.objects()?.including(&index.objects_dir())?;
        render::draw(&mut self.rows, &objects, |changed| examined(&changed.path))
    }
}
