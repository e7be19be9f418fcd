//! Measures the disk that each task uses, and frees what finished tasks no longer need.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, bail};
use tokio::task::spawn_blocking;

use super::hub::Hub;
use crate::config::Home;
use crate::model::{Cleaning, Disk, Order, Problem, Share, Task, TaskDisk, TaskId};
use crate::workers::git::{Spares, Trash, files};

/// A task's files, by what they are for.
#[derive(Default)]
struct Holdings {
    worktrees: Vec<PathBuf>,
    /// Logs, pictures, terminals' tapes and the report.
    records: Vec<PathBuf>,
    /// Records of the base, from which a later task may be showing its own base's results.
    base: PathBuf,
    /// What `restore` needs besides the snapshots.
    saved: Vec<PathBuf>,
}

pub async fn clean(hub: &Rc<Hub>, cleaning: Cleaning) -> Result<Disk> {
    let ids = match &cleaning.tasks[..] {
        [] => hub.list()?.iter().map(|task| task.id).collect(),
        named => BTreeSet::from_iter(named.iter().copied()),
    };
    for &id in &cleaning.tasks {
        if !is_over(hub, id)? && !cleaning.dry_run {
            let open = hub.task(id)?.part.map_or(id, |part| part.plan);
            let hint = format!("`photofinish kill {open}` closes it, with its work saved");
            bail!(Problem::new(format!("task {open} is still open")).hint(hint));
        }
    }
    let mut disk = Disk { folder: hub.home.folder().into(), ..Disk::default() };
    // These go first, since saving a worktree on a full disk needs the room.
    disk.checkouts = checkouts(hub, &cleaning).await?;
    for id in ids {
        disk.tasks.push(task(hub, id, &cleaning).await?);
    }
    hub.roster.chores_done().await;
    // The worktrees that have just gone have left spares.
    checkouts(hub, &cleaning).await?;
    if cleaning.forget && !cleaning.dry_run {
        hub.ledger.compact()?;
    }
    disk.ledger = size(vec![hub.home.ledger(), hub.home.backups()]).await?;
    Ok(disk)
}

async fn task(hub: &Rc<Hub>, id: TaskId, cleaning: &Cleaning) -> Result<TaskDisk> {
    let task = hub.task(id)?;
    let Holdings { worktrees, mut records, base, saved } = holdings(&hub.home, &task);
    let share = |used, goes| Share { used, freed: if goes { used } else { 0 } };
    let (of_worktrees, of_records) = (size(worktrees.clone()).await?, size(records.clone()).await?);
    let (of_base, of_saved) = (size(vec![base.clone()]).await?, size(saved.clone()).await?);

    // Asked after the measuring, during which a route may have been restored.
    let (goes, base_goes) = (is_over(hub, id)?, !is_referred_to(hub, &base));
    let mut row = TaskDisk {
        id,
        state: task.state(),
        title: task.spec.title.clone(),
        worktrees: share(of_worktrees, goes),
        records: share(of_records, goes) + share(of_base, goes && base_goes),
        saved: share(of_saved, goes && cleaning.forget),
        forgotten: goes && cleaning.forget,
        troubles: Vec::new(),
    };
    if !goes || cleaning.dry_run {
        return Ok(row);
    }
    records.extend(base_goes.then_some(base));
    hub.views.forget(id);
    if row.records.freed > 0 {
        hub.obey(id, Order::Clean, None)?;
    }
    discard(&hub.home, records).await?;

    if worktrees.iter().any(|path| path.exists()) && hub.task(id)?.is_finished() {
        // Closing saves each worktree before it removes it, and keeps one that it cannot save.
        hub.obey(id, Order::Close(None), None)?;
        let is_done = |task: Arc<Task>| task.routes().iter().all(|route| route.ending.is_none());
        hub.until(|| hub.task(id).map_or(true, is_done) && !hub.roster.is_winding_down(id)).await;
        row.troubles = hub.task(id)?.routes().iter().filter_map(|it| it.trouble.clone()).collect();
        row.worktrees.freed = of_worktrees.saturating_sub(size(worktrees.clone()).await?);
    }
    row.forgotten &= !worktrees.iter().any(|path| path.exists()) && hub.task(id)?.is_finished();
    if row.forgotten {
        forget(hub, id, saved).await?;
    } else {
        row.saved.freed = 0;
    }
    Ok(row)
}

/// A part of a plan is still of use while the plan is open.
fn is_over(hub: &Hub, id: TaskId) -> Result<bool> {
    let task = hub.task(id)?;
    let plan = task.part.and_then(|part| hub.task(part.plan).ok());
    Ok(task.is_finished() && plan.is_none_or(|plan| plan.is_finished()))
}

fn holdings(home: &Home, task: &Task) -> Holdings {
    let mut all = Holdings { base: home.base_records(task.id), ..Holdings::default() };
    all.records.extend([home.report(task.id), home.triage_records(task.id), home.reel(task.id)]);
    for route in task.routes() {
        let tape = home.tape(route.id);
        all.worktrees.push(home.worktree(route.id));
        all.records.extend([home.route_records(route.id), tape.with_extension("previous")]);
        let conversations = 1..=route.talk.conversations.len();
        all.saved.extend(conversations.map(|number| home.conversation(route.id, number)));
        all.saved.push(home.vault(route.id));
        all.records.push(tape);
    }
    all
}

/// Whether an open task has a file in this folder among its evidence.
fn is_referred_to(hub: &Hub, folder: &Path) -> bool {
    let name = format!("/{}/", folder.file_name().unwrap_or_default().display());
    let refers = |task: &Task| serde_json::to_string(task).map_or(true, |it| it.contains(&name));
    hub.loaded_tasks().iter().any(|task| !task.is_finished() && refers(task))
}

/// The checkouts and the results of bases that all tasks share. They stay while any check runs.
async fn checkouts(hub: &Hub, cleaning: &Cleaning) -> Result<Share> {
    let proving = || -> Vec<_> {
        let entries = fs::read_dir(hub.home.proving("")).into_iter().flatten().flatten();
        entries.map(|entry| entry.path()).collect()
    };
    let stores = || [Spares(hub.home.spares()).shelved(), vec![hub.home.bases()]].concat();
    let used = size([proving(), stores()].concat()).await?;
    let _pause = hub.roster.pause().await;
    let goes = cleaning.tasks.is_empty() && !hub.roster.is_checking();
    if goes && !cleaning.dry_run {
        let (repo, paths) = (hub.bare_repo(), proving());
        spawn_blocking(move || paths.iter().try_for_each(|it| repo.remove_checkout(it))).await??;
        discard(&hub.home, stores()).await?;
    }
    Ok(Share { used, freed: if goes { used } else { 0 } })
}

/// Takes a task out of the ledger, and then deletes its snapshots and vaults.
async fn forget(hub: &Rc<Hub>, id: TaskId, saved: Vec<PathBuf>) -> Result<()> {
    let mut journal = hub.signed_journal();
    journal.person(None, "forgotten", "");
    hub.catch_up()?;
    hub.ledger.forget(id, &journal.entries)?;
    files::remove(&hub.home.backup(id))?;
    hub.drop_task(id);
    let repo = hub.bare_repo();
    spawn_blocking(move || repo.forget_snapshots(id)).await??;
    discard(&hub.home, saved).await
}

/// Moves them aside at once, so that a route that is restored meanwhile loses no new file.
async fn discard(home: &Home, paths: Vec<PathBuf>) -> Result<()> {
    let mut trash = Trash::new(home.scratch());
    paths.iter().try_for_each(|path| trash.take(path))?;
    spawn_blocking(move || trash.empty()).await?
}

async fn size(paths: Vec<PathBuf>) -> Result<u64> {
    Ok(spawn_blocking(move || paths.iter().map(|path| files::disk_use(path)).sum()).await?)
}
