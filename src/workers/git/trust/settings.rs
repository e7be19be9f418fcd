//! Reads the settings that git would find in a place, without asking it again while no file changes.

use std::collections::{BTreeMap, BTreeSet};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, Result};
use bstr::{BString, ByteSlice};
use sha2::{Digest, Sha256};
use tempfile::TempDir;

use super::Frozen;
use super::programs::Programs;
use crate::workers::git::command::{Place, path_from};
use crate::workers::git::files;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    pub key: BString,
    pub value: BString,
    /// It is the repository's or the worktree's, and not the user's or the system's.
    pub is_local: bool,
}

impl Setting {
    /// Whether it makes git read more settings from another file.
    pub fn names_a_file(&self) -> bool {
        self.is_include() || self.key == "extensions.worktreeconfig"
    }

    fn is_include(&self) -> bool {
        self.key.starts_with(b"include") && self.key.ends_with(b".path")
    }
}

/// By git folder.
#[derive(Default)]
pub struct Readings(Mutex<BTreeMap<PathBuf, Arc<Reading>>>);

pub struct Reading {
    /// Every file that git read or looked for, with its digest from before it did.
    sources: BTreeMap<PathBuf, Option<String>>,
    common_dir: PathBuf,
    pub settings: Vec<Setting>,
    /// With the programs that it was made for.
    frozen: Mutex<Option<(Arc<Programs>, Arc<Frozen>)>>,
}

impl Readings {
    pub fn of(&self, place: &Place) -> Result<Arc<Reading>> {
        let all = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let git_dir = place.git_dir();
        let common_dir = common_dir(&git_dir);
        let earlier = all().get(&git_dir).cloned();
        let paths = earlier.iter().flat_map(|it| it.sources.keys().cloned());
        let paths = BTreeSet::from_iter(paths.chain(usual_sources(place, &git_dir, &common_dir)));
        let mut sources =
            BTreeMap::from_iter(paths.into_iter().map(|it| (it.clone(), digest(&it))));
        if let Some(earlier) = earlier.filter(|earlier| earlier.sources == sources) {
            return Ok(earlier);
        }
        let (settings, read) = list(place)?;
        for path in read {
            // It matches nothing, so the next call reads again, with this file's digest in hand.
            sources.entry(path).or_insert(Some(String::new()));
        }
        let reading = Arc::new(Reading { sources, common_dir, settings, frozen: Mutex::default() });
        let mut all = all();
        all.retain(|git_dir, _| git_dir.exists());
        all.insert(git_dir, Arc::clone(&reading));
        Ok(reading)
    }
}

impl Reading {
    /// A copy that names no program but the `users`. `folder` is called if one has to be written.
    pub fn frozen(
        &self,
        users: Arc<Programs>,
        folder: impl FnOnce() -> Result<TempDir>,
    ) -> Result<Arc<Frozen>> {
        let mut kept = self.frozen.lock().unwrap_or_else(PoisonError::into_inner);
        let good = kept.take().filter(|(theirs, it)| *theirs == users && it.folder.path().exists());
        let frozen = match good {
            Some((_, frozen)) => frozen,
            None => Arc::new(self.freeze(&users, folder()?)?),
        };
        *kept = Some((users, Arc::clone(&frozen)));
        Ok(frozen)
    }

    pub fn freeze(&self, users: &Programs, folder: TempDir) -> Result<Frozen> {
        Frozen::write(folder, &self.common_dir, &self.settings, users)
    }
}

/// All that the files say, in the order of reading, and the files that had or could have a part.
pub fn list(place: &Place) -> Result<(Vec<Setting>, Vec<PathBuf>)> {
    let ask = place.git(["config", "--list", "-z", "--show-scope", "--show-origin"]);
    let output = ask.at_most(files::MAX_READ)?.context("git's settings are larger than 4 MiB")?;
    let (output, mut settings, mut sources) = (output.success()?, Vec::new(), Vec::new());
    for &[scope, origin, entry] in Vec::from_iter(output.split_str("\0")).as_chunks().0 {
        // The rest is ours, or the user's environment's.
        let Some(file) = origin.strip_prefix(b"file:").filter(|_| scope != b"command") else {
            continue;
        };
        let (key, value) = entry.split_once_str("\n").unwrap_or((entry, b"true"));
        let is_local = scope == b"local" || scope == b"worktree";
        let setting = Setting { key: key.into(), value: value.into(), is_local };
        let file = place.dir.join(path_from(file));
        if setting.is_include() {
            sources.push(file.with_file_name("").join(expand(place, value)));
        }
        if key.starts_with(b"includeif.onbranch:") {
            sources.push(place.git_dir().join("HEAD"));
        }
        sources.push(file);
        settings.push(setting);
    }
    Ok((settings, sources))
}

/// A path from the settings, which may begin with `~/`.
pub fn expand(place: &Place, path: &[u8]) -> PathBuf {
    match path.strip_prefix(b"~/").zip(place.variable("HOME")) {
        Some((rest, home)) => home.join(path_from(rest)),
        None => path_from(path),
    }
}

/// The submodules whose history `place` keeps, at any depth.
pub fn kept_submodules(place: &Place) -> Vec<Place> {
    let (mut found, mut pending) = (Vec::new(), vec![place.git_dir().join("modules")]);
    while let Some(folder) = pending.pop() {
        if folder.join("HEAD").is_file() {
            let store = place.nested(&folder).with("GIT_DIR", &folder);
            pending.push(folder.join("modules"));
            found.push(store);
        } else {
            let entries = folder.read_dir().into_iter().flatten().flatten();
            pending.extend(entries.map(|it| it.path()).filter(|it| files::is_folder(it)));
        }
    }
    found
}

fn common_dir(git_dir: &Path) -> PathBuf {
    let named = files::start_of(&git_dir.join("commondir")).unwrap_or_default();
    let folder = git_dir.join(path_from(named.trim_end()));
    folder.canonicalize().unwrap_or(folder)
}

fn usual_sources(place: &Place, git_dir: &Path, common_dir: &Path) -> Vec<PathBuf> {
    let within = |variable, file| Some(place.variable(variable)?.join(file));
    let sources = [
        Some(git_dir.join("config.worktree")),
        Some(common_dir.join("config")),
        Some(git_dir.join("commondir")),
        Some(place.variable("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig".into())),
        place.variable("GIT_CONFIG_GLOBAL"),
        within("HOME", ".gitconfig"),
        within("HOME", ".config/git/config"),
        within("XDG_CONFIG_HOME", "git/config"),
    ];
    sources.into_iter().flatten().collect()
}

/// Of a file that is longer than is read, it also covers the time of the last change.
pub fn digest(path: &Path) -> Option<String> {
    let mut bytes = files::start_of(path)?;
    if let Some(file) = path.metadata().ok().filter(|it| it.len() >= files::MAX_READ) {
        bytes.extend([file.ctime(), file.ctime_nsec()].map(i64::to_le_bytes).concat());
    }
    Some(hex::encode(Sha256::digest(bytes)))
}
