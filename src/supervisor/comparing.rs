//! The answers that the compare screen, the report and the statistics need.

use std::rc::Rc;

use anyhow::{Result, bail};
use tokio::task::spawn_blocking;

use super::hub::Hub;
use super::ledger::Ledger;
use crate::model::{Diff, Graft, Problem, RouteId, Snapshot, Stats, Survey, Task, TaskId};

pub async fn survey(hub: &Hub, id: TaskId) -> Result<Survey> {
    let task = hub.task(id)?;
    let Some(run) = task.run() else { return Ok(Survey::default()) };
    let saved = run.routes.iter().filter_map(|route| Some((route.id, route.snapshot.clone()?)));
    let (repo, saved) = (hub.repo(id, run), Vec::from_iter(saved));
    let target = run.plan.origin.target.clone().filter(|_| run.end.is_none());
    spawn_blocking(move || repo.survey(&saved, target.as_deref())).await?
}

pub async fn between(hub: &Hub, against: Option<RouteId>, id: RouteId) -> Result<Diff> {
    let task = hub.task(id.task)?;
    let mut snapshot = saved(&task, id)?;
    if let Some(against) = against {
        snapshot.fork = saved(&task, against)?.commit;
    }
    let repo = hub.repo(id.task, task.route(id)?.0);
    spawn_blocking(move || repo.diff(&snapshot)).await?
}

fn saved(task: &Task, id: RouteId) -> Result<Snapshot, Problem> {
    let snapshot = task.route(id)?.1.snapshot.clone();
    snapshot.ok_or_else(|| Problem::new(format!("{id} has handed in no files yet")))
}

/// Refuses a graft that its job would fail at, or that would change nothing.
pub async fn check_graft(hub: &Rc<Hub>, graft: Graft) -> Result<()> {
    let into = graft.into;
    let turn = hub.views.snapshot_lock(into).lock_owned().await;
    hub.task(into.task)?.route(into)?.0.allows(&graft)?;
    let (repo, worktree) = hub.worktree(into)?;
    if spawn_blocking(move || (repo.plan_graft(&worktree, &graft), turn).0).await??.is_empty() {
        bail!(Problem::new(format!("{into} has the same already")));
    }
    Ok(())
}

/// Reads one task at a time, over a connection of its own, so that no terminal waits for it.
pub async fn stats(hub: &Hub) -> Result<Stats> {
    let (path, listed) = (hub.home.ledger(), hub.list()?);
    let read = move || {
        let (ledger, mut stats) = (Ledger::open(&path)?, Stats::default());
        for summary in listed.iter() {
            if let Some(task) = ledger.task(summary.id)? {
                stats.add(&task, &ledger.entries(task.id, 0)?);
            }
        }
        Ok(stats)
    };
    spawn_blocking(read).await?
}
