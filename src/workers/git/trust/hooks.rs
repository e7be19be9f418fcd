//! Finds the user's hooks, and sets up a commit or a push that runs those and no others.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::programs::{HOOKS_PATH, Programs};
use super::settings::{self, Setting};
use super::{Frozen, Lookout};
use crate::model::Problem;
use crate::workers::git::Repo;
use crate::workers::git::command::{NO_MAINTENANCE, Place};
use crate::workers::guards::Mask;

/// A hook is named `hook pre-commit`. No key of a setting holds a space before its first dot.
pub const HOOK: &str = "hook ";
/// Where each checkout has a folder of its own, a linked one's path follows the name, after this.
const IN: &str = " in ";

/// A hook's name without its checkout, and the rest of it. `None` for a setting's.
pub fn split(name: &str) -> Option<(&str, &str)> {
    name.starts_with(HOOK).then(|| name.split_at(name.find(IN).unwrap_or(name.len())))
}

pub struct Folder {
    path: PathBuf,
    /// What the names of its hooks end in.
    ending: String,
}

impl Folder {
    /// The file of the hook `name`, if that is one of this folder's.
    pub fn file(&self, name: &str) -> Option<PathBuf> {
        let (hook, _) = split(name).filter(|(_, ending)| *ending == self.ending)?;
        Some(self.path.join(&hook[HOOK.len()..]))
    }

    /// The files that git could run, each with its digest.
    pub fn hooks(&self) -> Vec<Setting> {
        let hook = |entry: fs::DirEntry| {
            let name =
                entry.file_name().into_string().ok().filter(|it| !it.contains(['.', ' ']))?;
            entry.path().metadata().ok().filter(|file| file.mode() & 0o111 != 0)?;
            let key = format!("{HOOK}{name}{}", self.ending).into();
            Some(Setting { key, value: settings::digest(&entry.path())?.into(), is_local: true })
        };
        self.path.read_dir().into_iter().flatten().flatten().filter_map(hook).collect()
    }

    /// When a hook was last changed or removed, by a time that no program can set.
    pub fn changed(&self, name: &str) -> Option<SystemTime> {
        let file = self.file(name)?.metadata().or_else(|_| self.path.metadata()).ok()?;
        Some(SystemTime::UNIX_EPOCH + Duration::from_secs(file.ctime().try_into().ok()?))
    }
}

impl Repo {
    /// A relative one means the user's: our checkout may lack it, or hold the agent's edits.
    pub(super) fn hooks_folder(&self, users: &Programs, side: &Place) -> Folder {
        let Some(named) = users.get(HOOKS_PATH).and_then(|values| values.last.as_ref()) else {
            return Folder { path: self.common_dir().join("hooks"), ending: String::new() };
        };
        let named = settings::expand(side, named.as_bytes());
        let is_apart = named.is_relative() && side.git_dir().join("commondir").exists();
        let ending = is_apart.then(|| Mask::default().hide(&format!("{IN}{}", side.dir.display())));
        Folder { path: side.dir.join(named), ending: ending.unwrap_or_default() }
    }

    /// The folder of each of the user's checkouts, this one's first. Ours are `under` that path.
    pub(super) fn hooks_folders(&self, users: &Programs, under: Option<&Path>) -> Vec<Folder> {
        let mut folders = vec![self.hooks_folder(users, &self.user_side())];
        for checkout in self.checkouts() {
            let is_ours = under.is_some_and(|ours| checkout.starts_with(ours));
            let folder = self.hooks_folder(users, &self.place(&checkout));
            if !is_ours && folders.iter().all(|known| known.ending != folder.ending) {
                folders.push(folder);
            }
        }
        folders
    }

    /// For a commit or a push in `place` that obeys the user.
    pub(in crate::workers::git) fn obeying(&self, place: &Place) -> Result<Obeying> {
        let unlooked = Lookout::default();
        let lookout = match self.lookout().filter(|lookout| lookout.users().is_some()) {
            Some(lookout) => lookout,
            None => unlooked.review_now(self).map(|()| &unlooked)?,
        };
        let users = lookout.users().context("the settings were never read")?;
        let folder = self.hooks_folder(&users, &self.user_side());
        let (known, strange): (Vec<_>, Vec<_>) =
            folder.hooks().into_iter().partition(|it| it.is_among(&users));
        let known = Vec::from_iter(known.iter().map(Setting::name));
        if let Some(lost) = users.keys().find(|it| folder.file(it).is_some() && !known.contains(it))
        {
            let folder = folder.path.display();
            let hint =
                format!("look at it in {folder}, run `photofinish trust --git`, and pick again");
            bail!(
                Problem::new(format!("your {lost} changed while agents were at work")).hint(hint)
            );
        }
        let frozen = lookout.readings.of(place)?.freeze(&users, lookout.scratch("settings")?)?;
        let obeying = Obeying(frozen);
        let prelude = obeying.prelude(place, strange.is_empty().then_some(&folder.path))?;
        fs::create_dir(obeying.hooks())?;
        for hook in known.iter().filter_map(|name| folder.file(name)) {
            // Not a link: a hook may look for its helpers beside `$0`.
            let exec = [b"exec ", &quoted(hook.as_ref())?[..], b" \"$@\"\n"].concat();
            let lead = obeying.hooks().join(hook.file_name().unwrap_or_default());
            fs::write(&lead, [&prelude[..], &exec].concat())?;
            fs::set_permissions(lead, fs::Permissions::from_mode(0o700))?;
        }
        Ok(obeying)
    }
}

/// Frozen settings, and a folder of scripts that lead to the user's hooks.
pub struct Obeying(Frozen);

impl Obeying {
    pub fn variables(&self) -> impl Iterator<Item = (&'static str, OsString)> {
        self.0.variables().into_iter()
    }

    /// Git's options, before the command.
    pub fn options(&self) -> impl Iterator<Item = OsString> {
        let hooks = OsString::from_iter(["core.hooksPath=".as_ref(), self.hooks().as_os_str()]);
        NO_MAINTENANCE.into_iter().chain(["-c"]).map(OsString::from).chain([hooks])
    }

    /// Leaves its files until the supervisor exits.
    pub fn keep(mut self) {
        self.0.folder.disable_cleanup(true);
    }

    fn hooks(&self) -> PathBuf {
        self.0.folder.path().join("users-hooks")
    }

    /// What runs before each hook. A hook may use git on other repositories, or look for its
    /// neighbours, so it gets the real settings and the `real_hooks` if those hold nothing strange.
    fn prelude(&self, place: &Place, real_hooks: Option<&PathBuf>) -> Result<Vec<u8>> {
        let mut script = b"#!/bin/sh\n".to_vec();
        for (name, _) in self.variables().filter(|_| self.0.is_faithful) {
            script.extend(match place.variable(name) {
                Some(value) => [name.as_bytes(), b"=", &quoted(value.as_ref())?, b"\n"].concat(),
                None => format!("unset {name}\n").into(),
            });
        }
        if let Some(folder) = real_hooks {
            // In the form in which git hands `-c` on.
            let folder = folder.as_os_str().as_bytes().replace("'", r"'\''");
            let setting = [b" 'core.hooksPath=", &folder[..], b"'"].concat();
            script.extend(b"GIT_CONFIG_PARAMETERS=$GIT_CONFIG_PARAMETERS");
            script.extend([&quoted(OsStr::from_bytes(&setting))?[..], b"\n"].concat());
        }
        Ok(script)
    }
}

fn quoted(word: &OsStr) -> Result<Vec<u8>> {
    Ok(shlex::bytes::try_quote(word.as_bytes())?.into_owned())
}
