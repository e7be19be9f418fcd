//! Looks at the user's git settings and hooks, and at what else a route shares with them.
//!
//! It looks when work begins, when a turn ends and when an agent is gone, and never in between.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, RwLock};
use std::time::SystemTime;

use anyhow::{Context, Result};
use tempfile::TempDir;

use super::Frozen;
use super::hooks::HOOK;
use super::memory::Memory;
use super::programs::{HOOKS_PATH, Programs};
use super::settings::{self, Readings, Setting};
use super::surroundings::Surroundings;
use crate::model::TaskId;
use crate::workers::git::command::Place;
use crate::workers::git::{Repo, Trash, files};
use crate::workers::process::census;

#[derive(Default)]
pub struct Lookout {
    /// Where the memory is kept, in the state folder.
    file: Option<PathBuf>,
    /// A guest leaves that file as it is, and holds this lock on the guests' folder.
    visit: Option<File>,
    /// Held for the length of a look.
    memory: Mutex<Memory>,
    /// A copy of the memory's, which git calls can read during a look.
    users: RwLock<Option<Arc<Programs>>>,
    pub(super) readings: Readings,
}

impl Lookout {
    /// It remembers in `file`.
    pub fn open(file: PathBuf) -> Self {
        let stored = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let memory: Memory = stored.unwrap_or_default();
        let users = RwLock::new(memory.users.clone().map(Arc::new));
        Self { file: Some(file), users, memory: Mutex::new(memory), ..Self::default() }
    }

    /// A private folder for git's use, where no confined process can write.
    pub(in crate::workers::git) fn scratch(&self, purpose: &str) -> Result<TempDir> {
        let parent = match &self.file {
            // A command may still be pushing when the supervisor exits and clears its own.
            Some(file) if self.visit.is_some() => guests_beside(file),
            Some(file) => scratch_beside(file),
            None => std::env::temp_dir(),
        };
        let mut folder = tempfile::Builder::new();
        folder.prefix(purpose).permissions(fs::Permissions::from_mode(0o700));
        let made = fs::create_dir_all(&parent).and_then(|()| folder.tempdir_in(&parent));
        made.with_context(|| format!("cannot write to {}", parent.display()))
    }

    /// Removes all such folders of the lookouts on `file`, but for those of guests that live. This
    /// is for when all work has ended: at the start, an earlier supervisor's git may still be landing.
    pub fn clear_scratch(file: &Path) {
        files::remove(&scratch_beside(file)).ok();
        let guests = guests_beside(file);
        if let Ok(lock) = File::open(&guests)
            && lock.try_lock().is_ok()
        {
            Trash::left_in(guests).empty().ok();
        }
    }

    /// The settings of `place` with none but the user's programs. Before the first look, all are.
    pub(in crate::workers::git) fn frozen(&self, place: &Place) -> Result<Option<Arc<Frozen>>> {
        let Some(users) = self.users() else { return Ok(None) };
        self.readings.of(place)?.frozen(users, || self.scratch("settings")).map(Some)
    }

    pub(super) fn users(&self) -> Option<Arc<Programs>> {
        self.users.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub(super) fn review_now(&self, repo: &Repo) -> Result<()> {
        self.change(|memory| self.review(repo, memory).map(drop))
    }

    /// Brings the user's programs up to date, and returns all their settings and hooks.
    fn review(&self, repo: &Repo, memory: &mut Memory) -> Result<Vec<Setting>> {
        let (user, mut found) = (repo.user_side(), Vec::new());
        for inner in settings::kept_submodules(&user) {
            let reading = self.readings.of(&inner)?;
            found.extend(reading.settings.iter().filter(|it| it.names_a_program()).cloned());
        }
        found.retain(|setting| setting.key != HOOKS_PATH);
        found.extend(settings::list(&user)?.0);
        // The settings first, since they say where the hooks are.
        memory.take_in_settings(&found);
        let state = self.file.as_ref().and_then(|file| file.parent()?.canonicalize().ok());
        let folders = repo.hooks_folders(memory.users.get_or_insert_default(), state.as_deref());
        memory.take_in_hooks(&folders, restart_since(memory));
        memory.looked = Some(SystemTime::now());
        found.extend(folders[0].hooks());
        *self.users.write().unwrap_or_else(PoisonError::into_inner) =
            memory.users.clone().map(Arc::new);
        Ok(found)
    }

    fn change<T>(&self, change: impl FnOnce(&mut Memory) -> Result<T>) -> Result<T> {
        let mut memory = self.memory.lock().unwrap_or_else(PoisonError::into_inner);
        let before = memory.clone();
        let outcome = change(&mut memory)?;
        if let Some(file) = self.file.as_ref().filter(|_| self.visit.is_none() && *memory != before)
        {
            let draft = file.with_added_extension("new");
            let written = fs::write(&draft, serde_json::to_vec(&*memory)?);
            // It is still in memory, and a full disk must not keep work from being saved.
            if let Err(error) = written.and_then(|()| fs::rename(draft, file)) {
                tracing::warn!("cannot write {}: {error}", file.display());
            }
        }
        Ok(outcome)
    }
}

fn scratch_beside(file: &Path) -> PathBuf {
    file.with_extension("scratch")
}

fn guests_beside(file: &Path) -> PathBuf {
    file.with_extension("guests")
}

/// When the machine started, if that was after the last look.
fn restart_since(memory: &Memory) -> Option<SystemTime> {
    census::booted().filter(|booted| memory.looked.is_some_and(|looked| looked < *booted))
}

impl Repo {
    /// For a command's own calls: under what the supervisor's lookout keeps in `file`, which stays as it is.
    pub fn vetted(&self, file: PathBuf) -> Result<Self> {
        let guests = guests_beside(&file);
        let visit = fs::create_dir_all(&guests).and_then(|()| File::open(&guests));
        let visit = visit.with_context(|| format!("cannot write to {}", guests.display()))?;
        visit.lock_shared()?;
        let lookout = Lookout { visit: Some(visit), ..Lookout::open(file) };
        lookout.review_now(self)?;
        Ok(Self::under(
            Some(lookout.into()),
            self.checkout(),
            self.common_dir(),
            self.env().clone(),
        ))
    }

    /// What has changed since the last look for `task`, a sentence each. `at_work` are the tasks
    /// whose agents are alive or about to start. With `unless_begun`, a task's first look is its last.
    pub fn look(
        &self,
        task: TaskId,
        at_work: &[TaskId],
        unless_begun: bool,
    ) -> Result<Vec<String>> {
        let Some(lookout) = self.lookout() else { return Ok(Vec::new()) };
        lookout.change(|memory| {
            if unless_begun && memory.seen.contains_key(&task.0) && restart_since(memory).is_none()
            {
                return Ok(Vec::new());
            }
            let found = lookout.review(self, memory)?;
            let mut changes = Vec::new();
            if memory.seen.contains_key(&task.0) || at_work.contains(&task) {
                let now = Surroundings::of(self, &found)?;
                changes.extend(memory.seen.get(&task.0).into_iter().flat_map(|it| now.since(it)));
                memory.seen.insert(task.0, now);
            }
            memory.seen.retain(|task, _| at_work.contains(&TaskId(*task)));
            let own = self.hooks_folder(memory.users.get_or_insert_default(), &self.user_side());
            let mut disputed = memory.disputed.clone();
            disputed.retain(|name| !name.starts_with(HOOK) || own.file(name).is_some());
            if !disputed.is_empty() {
                changes.push(format!(
                    "these changed, and count only after `photofinish trust --git`: {}",
                    Surroundings::list(&disputed)
                ));
            }
            Ok(changes)
        })
    }

    /// Takes the user's checkout as it is now for unchanged, since a landing has just moved it.
    pub fn overlook_landing(&self) -> Result<()> {
        let Some(lookout) = self.lookout() else { return Ok(()) };
        lookout.change(|memory| {
            let now = (!memory.seen.is_empty()).then(|| Surroundings::of(self, &[])).transpose()?;
            now.iter()
                .for_each(|now| memory.seen.values_mut().for_each(|it| it.take_checkout(now)));
            Ok(())
        })
    }

    /// Takes the present settings and hooks for the user's own, and returns those that were not.
    pub fn vouch(&self) -> Result<Vec<String>> {
        let Some(lookout) = self.lookout() else { return Ok(Vec::new()) };
        lookout.change(|memory| {
            lookout.review(self, memory)?;
            let (disputed, mut fresh) = (std::mem::take(&mut memory.disputed), Memory::default());
            lookout.review(self, &mut fresh)?;
            memory.users = fresh.users;
            Ok(disputed.into_iter().collect())
        })
    }
}
