//! Reads the settings that git would find in a place, without asking it again while no file changes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};
use bstr::{BString, ByteSlice};
use sha2::{Digest, Sha256};

use super::command::{Place, path_from};
use super::files;
use super::objects::GITLINK;
use super::stage::index_entries;

/// Of a settings file or a hook. Real ones have a few kilobytes.
const MAX_FILE_BYTES: u64 = 4 << 20;
/// Above the number of checkouts that are in use at once.
const MAX_REMEMBERED: usize = 256;
const MAX_SUBMODULE_DEPTH: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    pub key: BString,
    pub value: BString,
}

/// The settings that name a program, by git folder.
#[derive(Default)]
pub struct Remembered(Mutex<BTreeMap<PathBuf, Arc<Reading>>>);

struct Reading {
    /// Every file that git read or looked for, with its digest from before it did.
    sources: BTreeMap<PathBuf, Option<String>>,
    programs: Vec<Setting>,
}

impl Remembered {
    /// Also says whether they were known without asking git.
    pub fn programs(&self, place: &Place) -> Result<(Vec<Setting>, bool)> {
        let all = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let git_dir = git_dir(place);
        let earlier = all().get(&git_dir).cloned();
        let paths = earlier.iter().flat_map(|it| it.sources.keys().cloned());
        let paths = BTreeSet::from_iter(paths.chain(usual_sources(place, &git_dir)));
        let mut sources =
            BTreeMap::from_iter(paths.into_iter().map(|it| (it.clone(), digest(&it))));
        if let Some(earlier) = earlier.filter(|earlier| earlier.sources == sources) {
            return Ok((earlier.programs.clone(), true));
        }
        let (mut programs, read) = list(place)?;
        programs.retain(Setting::names_a_program);
        for path in read {
            // It matches nothing, so the next call reads again, with this file's digest in hand.
            sources.entry(path).or_insert(Some(String::new()));
        }
        let mut all = all();
        if all.len() >= MAX_REMEMBERED {
            all.clear();
        }
        all.insert(git_dir, Arc::new(Reading { sources, programs: programs.clone() }));
        Ok((programs, false))
    }
}

/// All that the files say, in the order of reading, and the files that had or could have a part.
pub fn list(place: &Place) -> Result<(Vec<Setting>, Vec<PathBuf>)> {
    let ask = place.git(["config", "--list", "-z", "--show-origin"]);
    let output = ask.at_most(MAX_FILE_BYTES)?;
    let output = output.ok_or_else(|| anyhow::anyhow!("git's settings are larger than 4 MiB"))?;
    let (output, mut settings, mut sources) = (output.success()?, Vec::new(), Vec::new());
    let mut fields = output.split_str("\0");
    while let Some((origin, entry)) = fields.next().zip(fields.next()) {
        // The rest is ours, or the user's environment's.
        let Some(file) = origin.strip_prefix(b"file:") else { continue };
        let (key, value) = entry.split_once_str("\n").unwrap_or((entry, b"true"));
        let file = place.dir.join(path_from(file));
        if key.starts_with(b"include") && key.ends_with(b".path") {
            sources.push(file.with_file_name("").join(expand(place, value)));
        }
        if key.starts_with(b"includeif.onbranch:") {
            sources.push(git_dir(place).join("HEAD"));
        }
        sources.push(file);
        settings.push(Setting { key: key.into(), value: value.into() });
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

/// The repositories that git enters from `place`: those that are checked out in it, at any depth,
/// and those whose history it keeps.
pub fn submodules(place: &Place) -> Result<Vec<Place>> {
    let (mut found, mut level) = (kept_submodules(place), vec![place.clone()]);
    for depth in 0.. {
        ensure!(depth < MAX_SUBMODULE_DEPTH, "submodules are nested too deep");
        // Git cannot enter those of a repository whose index it cannot read.
        let inner = |outer: &Place| {
            let links = index_entries(outer).unwrap_or_default().into_iter();
            let links =
                links.filter(|it| it.entry.mode == GITLINK).map(|it| outer.nested(&it.path));
            Vec::from_iter(links.filter(|inner| git_dir(inner).join("HEAD").exists()))
        };
        level = level.iter().flat_map(inner).collect();
        if level.is_empty() {
            break;
        }
        found.extend(level.iter().cloned());
    }
    Ok(found)
}

pub fn kept_submodules(place: &Place) -> Vec<Place> {
    let (mut found, mut pending) = (Vec::new(), vec![git_dir(place).join("modules")]);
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

fn git_dir(place: &Place) -> PathBuf {
    let named = place.variable("GIT_DIR").unwrap_or_else(|| place.dir.join(".git"));
    match read(&named).as_ref().and_then(|link| link.strip_prefix(b"gitdir: ")) {
        Some(target) => named.with_file_name("").join(path_from(target.trim_end())),
        None => named,
    }
}

fn usual_sources(place: &Place, git_dir: &Path) -> Vec<PathBuf> {
    let common = read(&git_dir.join("commondir")).unwrap_or_default();
    let within = |variable, file| Some(place.variable(variable)?.join(file));
    let sources = [
        Some(git_dir.join("config.worktree")),
        Some(git_dir.join("commondir")),
        Some(git_dir.join(path_from(common.trim_end())).join("config")),
        Some(place.variable("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig".into())),
        place.variable("GIT_CONFIG_GLOBAL"),
        within("HOME", ".gitconfig"),
        within("HOME", ".config/git/config"),
        within("XDG_CONFIG_HOME", "git/config"),
    ];
    sources.into_iter().flatten().collect()
}

/// Only a plain file: a pipe would never end.
fn read(path: &Path) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(Some(path).filter(|it| it.is_file())?)
        .ok()?
        .take(MAX_FILE_BYTES)
        .read_to_end(&mut bytes)
        .ok()?;
    Some(bytes)
}

/// Of a file that is longer than is read, it also covers the time of the last change.
pub fn digest(path: &Path) -> Option<String> {
    use std::os::unix::fs::MetadataExt;

    let mut bytes = read(path)?;
    if let Some(file) = path.metadata().ok().filter(|it| it.len() >= MAX_FILE_BYTES) {
        bytes.extend([file.ctime(), file.ctime_nsec()].map(i64::to_le_bytes).concat());
    }
    Some(hex::encode(Sha256::digest(bytes)))
}
