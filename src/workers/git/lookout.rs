//! Tells the user's own git settings and hooks from those that came while agents were at work, and
//! notices what else changed on the user's side meanwhile.
//!
//! It looks when work begins and when a turn ends, and never in between. What changes while no
//! agent is alive is the user's doing.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use anyhow::{Context, Result, bail};
use serde::{Deserialize, Serialize};

use super::command::Place;
use super::programs::{self, HOOK, HOOKS_PATH, Programs};
use super::settings::{self, Remembered, Setting};
use super::surroundings::Surroundings;
use super::{Repo, files};
use crate::model::{Problem, TaskId};
use crate::workers::process::Env;

const MAX_PASSES: usize = 16;

#[derive(Default)]
pub struct Lookout {
    file: Option<PathBuf>,
    /// Held for the length of a look.
    memory: Mutex<Memory>,
    /// A copy of the memory's, which git calls can read during a look.
    users: RwLock<Option<Arc<Programs>>>,
    remembered: Remembered,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Memory {
    /// The user's own. `None` before the first look.
    users: Option<Programs>,
    /// Those that changed while agents were at work, until they change back or a person accepts.
    disputed: BTreeSet<String>,
    /// The last look of each task whose agents were alive then.
    seen: BTreeMap<u32, Surroundings>,
}

impl Lookout {
    /// It remembers in `file`.
    pub fn open(file: PathBuf) -> Self {
        let stored = fs::read(&file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        let memory: Memory = stored.unwrap_or_default();
        let users = RwLock::new(memory.users.clone().map(Arc::new));
        Self { file: Some(file), users, memory: Mutex::new(memory), ..Self::default() }
    }

    /// The variables under which git runs none but the user's programs in `place`.
    pub(super) fn overrides(&self, place: &Place, env: &Env, submodules: bool) -> Result<Env> {
        let Some(users) = self.users() else { return Ok(Env::default()) };
        let mut places = if submodules { settings::submodules(place)? } else { Vec::new() };
        places.push(place.clone());
        let mut found = Vec::new();
        // Asking git takes long enough for an agent to change a setting. A pass that asks nothing
        // leaves it only the instant before git starts.
        for _ in 0..MAX_PASSES {
            let readings = places.iter().map(|place| self.remembered.programs(place));
            let (settings, was_known): (Vec<_>, Vec<_>) = readings.collect::<Result<_>>()?;
            found = settings.concat();
            if was_known.iter().all(|known| *known) {
                break;
            }
        }
        Ok(programs::overrides(&found, &users, env))
    }

    fn users(&self) -> Option<Arc<Programs>> {
        self.users.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn memory(&self) -> MutexGuard<'_, Memory> {
        self.memory.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Brings the user's programs up to date, and returns all that they have, hooks included.
    fn review(&self, repo: &Repo, memory: &mut Memory) -> Result<Vec<Setting>> {
        let user = repo.user_side().unvetted();
        let mut found = Vec::new();
        for inner in settings::kept_submodules(&user) {
            found.extend(self.remembered.programs(&inner)?.0);
        }
        found.retain(|setting| setting.key != HOOKS_PATH);
        found.extend(settings::list(&user)?.0);
        // The settings first, since they say where the hooks are.
        memory.reconcile(&found, |name| !name.starts_with(HOOK));
        found.extend(hooks(&repo.hooks_folder(memory.users.as_ref())));
        memory.reconcile(&found, |name| name.starts_with(HOOK));
        *self.users.write().unwrap_or_else(PoisonError::into_inner) =
            memory.users.clone().map(Arc::new);
        Ok(found)
    }

    fn change<T>(&self, change: impl FnOnce(&mut Memory) -> Result<T>) -> Result<T> {
        let mut memory = self.memory();
        let before = memory.clone();
        let outcome = change(&mut memory)?;
        if let Some(file) = self.file.as_ref().filter(|_| *memory != before) {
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

impl Memory {
    fn reconcile(&mut self, found: &[Setting], concerns: impl Fn(&str) -> bool) {
        let now = programs::by_name(found.iter().filter(|it| it.names_a_program()));
        let users = self.users.get_or_insert_default();
        let names =
            BTreeSet::from_iter(now.keys().chain(users.keys()).chain(&self.disputed).cloned());
        for name in names.into_iter().filter(|name| concerns(name)) {
            if now.get(&name) == users.get(&name) {
                self.disputed.remove(&name);
            } else if !self.seen.is_empty() {
                self.disputed.insert(name);
            } else if !self.disputed.contains(&name) {
                users.remove(&name);
                users.extend(now.get(&name).map(|values| (name, values.clone())));
            }
        }
    }
}

impl Repo {
    /// For a command's own calls: under what the supervisor's lookout keeps in `file`, which stays as it is.
    pub fn vetted(&self, file: PathBuf) -> Result<Self> {
        let lookout = Lookout { file: None, ..Lookout::open(file) };
        lookout.change(|memory| lookout.review(self, memory))?;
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
            if unless_begun && memory.seen.contains_key(&task.0) {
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
            if !memory.disputed.is_empty() {
                changes.push(format!(
                    "these changed, and count only after `photofinish trust --git`: {}",
                    Surroundings::list(&memory.disputed)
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

    /// For a commit or a push in `place` that obeys the user: the variables that it needs, and its folder of
    /// hooks. If hooks were added, that is one made at `spare` which leads to the others.
    pub(super) fn users_own(&self, place: &Place, spare: &Path) -> Result<(Env, PathBuf)> {
        let own = Lookout::default();
        let lookout = self.lookout().map(Arc::as_ref).filter(|it| it.users().is_some());
        if lookout.is_none() {
            own.review(self, &mut Memory::default())?;
        }
        let lookout = lookout.unwrap_or(&own);
        let users = lookout.users().context("the settings were never read")?;
        let variables = lookout.overrides(&place.unvetted(), self.env(), true)?;
        let folder = self.hooks_folder(Some(&users));
        let (known, strange): (Vec<_>, Vec<_>) =
            hooks(&folder).into_iter().partition(|it| it.is_among(&users));
        let known = Vec::from_iter(known.iter().map(Setting::name));
        if let Some(lost) = users.keys().find(|it| it.starts_with(HOOK) && !known.contains(it)) {
            bail!(Problem::new(format!("your {lost} changed while agents were at work")).hint(
                format!(
                    "look at it in {}, run `photofinish trust --git`, and pick again",
                    folder.display()
                )
            ));
        }
        if strange.is_empty() {
            return Ok((variables, folder));
        }
        files::remove(spare)?;
        fs::create_dir_all(spare)?;
        for name in known.iter().map(|name| &name[HOOK.len()..]) {
            // Not a link: a hook may look for its helpers beside `$0`.
            let hook =
                shlex::bytes::try_quote(folder.join(name).as_os_str().as_bytes())?.into_owned();
            fs::write(spare.join(name), [b"#!/bin/sh\nexec ", &hook[..], b" \"$@\"\n"].concat())?;
            fs::set_permissions(spare.join(name), fs::Permissions::from_mode(0o700))?;
        }
        Ok((variables, spare.into()))
    }

    /// A relative one means the user's: our checkout may lack it, or hold the agent's edits.
    fn hooks_folder(&self, users: Option<&Programs>) -> PathBuf {
        let user = self.user_side();
        match users.and_then(|users| users.get(HOOKS_PATH)?.last.as_ref()) {
            Some(named) => user.dir.join(settings::expand(&user, named.as_bytes())),
            None => self.common_dir().join("hooks"),
        }
    }
}

/// The files that git could run, each with its digest. No hook's name has a dot.
fn hooks(folder: &Path) -> Vec<Setting> {
    let hook = |entry: fs::DirEntry| {
        let name = entry.file_name().into_string().ok().filter(|name| !name.contains('.'))?;
        entry.path().metadata().ok().filter(|file| file.permissions().mode() & 0o111 != 0)?;
        Some(Setting {
            key: format!("{HOOK}{name}").into(),
            value: settings::digest(&entry.path())?.into(),
        })
    };
    folder.read_dir().into_iter().flatten().flatten().filter_map(hook).collect()
}
