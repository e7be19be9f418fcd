//! Makes a sound ledger from a damaged one, and from the backup that is kept of each task.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::hub::journal;
use super::ledger::{Ledger, damage};
use crate::config::{Home, Project};
use crate::model::{Problem, RouteId, Task, TaskId};

/// What SQLite adds to the name of a ledger for its own files.
const ENDINGS: [&str; 3] = ["", "-wal", "-shm"];

#[derive(Default)]
pub struct Repair {
    /// Where the damaged file now is.
    pub kept: Option<PathBuf>,
    pub tasks: usize,
    pub from_backups: Vec<TaskId>,
    pub entries: usize,
    /// Routes of which nothing is left but the snapshot, each with its ref.
    pub strays: Vec<(RouteId, String)>,
}

/// Written whenever a task or one of its routes changes state. A copy that is a step behind is
/// caught up like any task after a crash.
pub fn back_up(home: &Home, task: &Task) {
    let write = || -> Result<()> {
        let file = home.backup(task.id);
        let fresh = file.with_extension("new");
        fs::write(&fresh, serde_json::to_vec(task)?)?;
        Ok(fs::rename(fresh, file)?)
    };
    if let Err(error) = write() {
        tracing::warn!("task {} has no fresh backup: {error:#}", task.id);
    }
}

fn backups(home: &Home) -> impl Iterator<Item = Task> {
    let files = fs::read_dir(home.backups()).into_iter().flatten().flatten().map(|it| it.path());
    files
        .filter(|file| file.extension().is_some_and(|it| it == "json"))
        .filter_map(|file| serde_json::from_slice(&fs::read(file).ok()?).ok())
}

/// SQLite takes a file that was emptied or deleted for a new one.
pub fn ensure_not_emptied(home: &Home, ledger: &Ledger) -> Result<()> {
    if ledger.last_id()? == 0 && backups(home).next().is_some() {
        bail!(damage(format!("the ledger {} has lost its tasks", home.ledger().display())));
    }
    Ok(())
}

/// `None` if the ledger is sound, and then it is left as it is.
pub fn repair(project: &Project) -> Result<Option<Repair>> {
    let (home, path) = (&project.home, project.home.ledger());
    if !home.folder().exists() {
        return Ok(None);
    }
    let lock = File::create(home.lock())?;
    if lock.try_lock().is_err() {
        bail!(Problem::new("photofinish is running").hint("run `photofinish stop` first"));
    }
    let remains = Ledger::salvage(&path)?;
    let mut tasks: BTreeMap<_, _> = remains.tasks.into_iter().map(|it| (it.id, it)).collect();
    let mut repair = Repair { entries: remains.entries.len(), ..Repair::default() };
    for backup in backups(home) {
        tasks.entry(backup.id).or_insert_with(|| {
            repair.from_backups.push(backup.id);
            backup
        });
    }
    if repair.from_backups.is_empty() && (remains.is_whole || !path.exists()) {
        return Ok(None);
    }
    repair.from_backups.sort();
    repair.tasks = tasks.len();

    let (mut journal, fresh) = (journal(), path.with_extension("new"));
    remove(&fresh, &ENDINGS);
    let ledger = Ledger::open(&fresh)?;
    ledger.append(&remains.entries)?;
    journal.person(None, "repaired", "the ledger was damaged, and earlier lines may be missing");
    tasks.values().try_for_each(|task| ledger.store(Some(task), &journal.entries))?;
    ledger.checkpoint()?;
    drop(ledger);

    // Copied, so that a crash at any point leaves either the damaged ledger or the new one.
    let kept = path.with_extension(format!("damaged-{}.sqlite", journal.now.0));
    for ending in ENDINGS.iter().filter(|ending| ended(&path, ending).exists()) {
        fs::copy(ended(&path, ending), ended(&kept, ending))
            .context("cannot keep a copy of the damaged ledger")?;
    }
    repair.kept = kept.exists().then_some(kept);
    remove(&path, &ENDINGS[1..]);
    fs::rename(fresh, path)?;
    repair.strays = project.repo.snapshot_refs()?;
    repair.strays.retain(|(route, _)| !tasks.contains_key(&route.task));
    Ok(Some(repair))
}

fn ended(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

fn remove(path: &Path, endings: &[&str]) {
    endings.iter().for_each(|ending| drop(fs::remove_file(ended(path, ending))));
}
