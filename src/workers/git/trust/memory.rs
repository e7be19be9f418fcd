//! The rule by which a setting or a hook counts as the user's: it was set while no agent was alive.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::hooks::{self, Folder, HOOK};
use super::programs::{self, Programs, Values};
use super::settings::Setting;
use super::surroundings::Surroundings;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    /// The user's own. `None` before the first look.
    pub users: Option<Programs>,
    /// Those that changed while agents were at work, until they change back or a person accepts.
    pub disputed: BTreeSet<String>,
    /// The last look of each task whose agents were alive then.
    pub seen: BTreeMap<u32, Surroundings>,
    /// The time of the last look.
    #[serde(default)]
    pub looked: Option<SystemTime>,
}

impl Memory {
    pub fn take_in_settings(&mut self, found: &[Setting]) {
        self.reconcile(found, |name| !name.starts_with(HOOK), |_| false);
    }

    /// If the machine has `restarted` since the last look, no agent has been alive from then on.
    pub fn take_in_hooks(&mut self, folders: &[Folder], restarted: Option<SystemTime>) {
        let found = Vec::from_iter(folders.iter().flat_map(Folder::hooks));
        let is_quiet = self.seen.is_empty();
        // Those of a checkout that is gone are forgotten once it is quiet.
        let concerns = |name: &str| {
            is_quiet && name.starts_with(HOOK) || folders.iter().any(|it| it.file(name).is_some())
        };
        let is_since_restart = |name: &str| {
            let changed = folders.iter().find_map(|folder| folder.changed(name));
            changed.zip(restarted).is_some_and(|(changed, restarted)| changed > restarted)
        };
        self.reconcile(&found, concerns, is_since_restart);
    }

    fn reconcile(
        &mut self,
        found: &[Setting],
        concerns: impl Fn(&str) -> bool,
        changed_unattended: impl Fn(&str) -> bool,
    ) {
        let now = programs::by_name(found.iter().filter(|it| it.names_a_program()));
        let users = self.users.get_or_insert_default();
        let names =
            BTreeSet::from_iter(now.keys().chain(users.keys()).chain(&self.disputed).cloned());
        for name in names.into_iter().filter(|name| concerns(name)) {
            let values = now.get(&name);
            let is_quiet = self.seen.is_empty() || changed_unattended(&name);
            if values == users.get(&name) {
                self.disputed.remove(&name);
            } else if is_quiet && !self.disputed.contains(&name) || is_copy(&name, values, users) {
                self.disputed.remove(&name);
                users.remove(&name);
                users.extend(values.map(|values| (name, values.clone())));
            } else {
                self.disputed.insert(name);
            }
        }
    }
}

/// Whether it is a hook that a new checkout has, and that the user has in another.
fn is_copy(name: &str, values: Option<&Values>, users: &Programs) -> bool {
    hooks::split(name).is_some()
        && !users.contains_key(name)
        && users.values().any(|known| Some(known) == values)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;
    use std::time::Duration;

    use super::*;
    use crate::workers::git::Repo;
    use crate::workers::process::Env;

    #[test]
    fn after_a_restart_only_a_hook_that_changed_since_is_the_users() {
        let folder = tempfile::tempdir().unwrap();
        let hook = folder.path().join("hooks/pre-commit");
        std::fs::create_dir(folder.path().join("hooks")).unwrap();
        std::fs::write(&hook, "true").unwrap();
        std::fs::set_permissions(&hook, std::fs::Permissions::from_mode(0o700)).unwrap();
        let repo = Repo::at(folder.path(), folder.path(), Env::default());
        let folders = repo.hooks_folders(&Programs::new(), None);

        let (now, minute) = (SystemTime::now(), Duration::from_secs(60));
        for (restarted, disputes) in [(None, 1), (Some(now + minute), 1), (Some(now - minute), 0)] {
            let mut memory =
                Memory { seen: [(1, Surroundings::default())].into(), ..Memory::default() };
            memory.take_in_hooks(&folders, restarted);
            assert_eq!(
                (memory.disputed.len(), memory.users.unwrap().len()),
                (disputes, 1 - disputes)
            );
        }
    }
}
