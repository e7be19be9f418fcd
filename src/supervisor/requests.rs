//! The answer to each request of a client.

use std::fs::{self, File};
use std::panic::AssertUnwindSafe;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use futures::FutureExt;
use futures::future::join_all;
use tokio::task::spawn_blocking;

use super::hub::Hub;
use super::jobs::{started_parts, worktree};
use super::{clean, comparing};
use crate::model::{
    End, Event, Job, Order, Phase, Problem, Route, RouteId, Snapshot, Task, TaskId,
};
use crate::protocol::{Reply, Request, Status};
use crate::workers::process::Environment;

/// The largest picture, or the log of a critic that was asked twice.
const MAX_RECORD_BYTES: u64 = 33 << 20;

/// A panic fails this request alone. A client that was cut off instead would only ask again.
pub async fn answer(hub: Rc<Hub>, request: Request) -> Result<Reply> {
    let log = hub.home.log();
    let answer = AssertUnwindSafe(work_out(hub, request)).catch_unwind().await;
    answer.unwrap_or_else(|_| bail!("an internal error, which {} describes", log.display()))
}

async fn work_out(hub: Rc<Hub>, request: Request) -> Result<Reply> {
    crate::trip::wire("request");
    Ok(match request {
        Request::Add(spec) => {
            let repo = hub.bare_repo();
            let highest_ref = spawn_blocking(move || repo.highest_task_id()).await??;
            Reply::Task(hub.add(spec, highest_ref)?)
        }
        Request::Receive { item, again } => {
            let repo = hub.bare_repo();
            let highest_ref = spawn_blocking(move || repo.highest_task_id()).await??;
            let (task, arrival) = hub.receive(item, again, highest_ref)?;
            Reply::Received(task, arrival)
        }
        Request::Order(id, order, environment) => {
            Reply::Task(obey(&hub, id, order, environment).await?)
        }
        Request::Status(id) => Reply::Status(status(&hub, id).await?),
        Request::Document => {
            await_watches(&hub, None).await;
            hub.ledger.document(status_of(&hub, hub.loaded_tasks()), None)?
        }
        Request::DocumentAfter(id) => {
            hub.ledger.document(status_of(&hub, hub.loaded_tasks()), Some(id))?
        }
        Request::Refresh(id) => {
            let watches = hub.task(id)?.jobs().into_iter().filter(|job| job.is_watch());
            join_all(watches.map(|watch| refresh(&hub, watch))).await;
            Reply::Done
        }
        Request::Patch(route, other) => Reply::Bytes(patch(&hub, route, other).await?),
        Request::Between(against, route) => {
            Reply::Diff(comparing::between(&hub, against, route).await?.into())
        }
        Request::Survey(id) => Reply::Survey(comparing::survey(&hub, id).await?),
        Request::Export(id, route, env) => {
            Reply::Bytes(super::recorder::export(&hub, id, route, env).await?)
        }
        Request::Stats => Reply::Stats(comparing::stats(&hub).await?),
        Request::File(path) => {
            let records = hub.home.records();
            Reply::Bytes(spawn_blocking(move || read_record(&records, &path)).await??)
        }
        Request::Ledger { task, skip } => {
            task.map(|task| hub.task(task)).transpose()?;
            Reply::Entries(hub.entries(task, skip)?)
        }
        Request::Search { route, needle, from, older } => {
            Reply::Line(hub.shown_terminal(route)?.search(&needle, from, older))
        }
        Request::Selection { route, from, to } => {
            Reply::Text(hub.shown_terminal(route)?.text(from, to))
        }
        Request::Trust(digest) => {
            ensure!(hex::decode(&digest).is_ok(), "`{digest}` is not a digest");
            let mut journal = hub.signed_journal();
            journal.person(None, "trusted", &digest);
            hub.store(None, &journal.entries)?;
            File::create(hub.home.trusted(&digest))?;
            Reply::Done
        }
        Request::Clean(cleaning) => Reply::Disk(clean::clean(&hub, cleaning).await?),
        Request::TrustGit(checkout, env) => {
            let repo = hub.repo_in(checkout.as_ref(), env);
            let names = spawn_blocking(move || repo.vouch()).await??;
            let mut journal = hub.signed_journal();
            names.iter().for_each(|name| journal.person(None, "trusted", format!("git's {name}")));
            hub.store(None, &journal.entries)?;
            Reply::Text(names.join("\n"))
        }
        Request::Variables(id) => Reply::Variables(hub.variables(hub.task(id)?.id)),
        Request::Stop => {
            hub.stop()?;
            hub.until(|| hub.roster.is_idle()).await;
            let tasks = hub.loaded_tasks();
            // From here on no agent is alive, so what changes in the git settings is the user's.
            if let Some((id, run)) = tasks.iter().find_map(|task| Some((task.id, task.run()?))) {
                let repo = hub.repo(id, run);
                if let Err(error) = spawn_blocking(move || repo.look(id, &[], false)).await? {
                    tracing::warn!("cannot look at the user's side: {error:#}");
                }
            }
            let killed =
                tasks.iter().flat_map(|task| task.routes()).filter(|route| route.is_over());
            let troubles = Vec::from_iter(killed.filter_map(|route| route.trouble.as_deref()));
            if !troubles.is_empty() {
                bail!(
                    Problem::new(troubles.join("\n"))
                        .hint("all is stopped, and no file was removed")
                );
            }
            if hub.backlog.awaits_room() {
                hub.catch_up()
                    .context("all is stopped but the supervisor, which waits for room")?;
            }
            Reply::Done
        }
    })
}

async fn obey(hub: &Rc<Hub>, id: TaskId, order: Order, env: Environment) -> Result<Arc<Task>> {
    let named = order.route();
    let concerns = |route: &&Route| named.is_none_or(|named| named == route.id);
    let until = async |holds: &dyn Fn(&Task) -> bool| {
        hub.until(|| hub.task(id).ok().is_none_or(|task| holds(&task))).await;
    };
    let stopped = |task: &Task| task.routes().iter().filter(concerns).all(|r| r.ending.is_none());
    // An undo may come before the kill that it undoes has finished.
    if named.is_some() {
        until(&stopped).await;
    }
    if let Order::Graft(graft) = &order {
        comparing::check_graft(hub, graft.clone()).await?;
    }
    hub.obey(id, order.clone(), Some(env.clone()))?;
    let task = hub.task(id)?;
    // One part's refusal must not keep the order from the others.
    let mut of_parts = Ok(());
    for part in started_parts(hub, &task)? {
        if let Some(order) = task.passed_on(&order, &*hub.task(part.id)?) {
            of_parts =
                of_parts.and(Box::pin(obey(hub, part.id, order, env.clone())).await.map(drop));
        }
    }
    of_parts?;
    match order {
        Order::Kill(..) => until(&stopped).await,
        Order::Close(_) => until(&|task| stopped(task) && !hub.roster.is_winding_down(id)).await,
        Order::Graft(_) => {
            until(&|task| task.routes().iter().filter(concerns).all(|r| r.graft.is_none())).await;
        }
        Order::Restore(_) => {
            let is_back = |route: &Route| !matches!(route.phase, Phase::Preparing(_));
            until(&|task| task.routes().iter().filter(concerns).all(is_back)).await;
        }
        Order::Pick(_) => {
            until(&|task| task.run().is_none_or(|run| run.landing.is_none())).await;
            let task = hub.task(id)?;
            let run = task.run().context("the task has no run")?;
            if !matches!(run.end, Some(End::Landed { .. })) {
                bail!(run.refusal.clone().unwrap_or_else(|| Problem::new("it did not land")));
            }
            until(&|task| task.is_settled() && !hub.roster.is_winding_down(id)).await;
        }
        _ => {}
    }
    hub.task(id)
}

/// A worktree may have been edited while no supervisor ran. Its watch checks that first, and has a
/// diff only afterwards.
async fn await_watches(hub: &Hub, id: Option<TaskId>) {
    hub.until(|| {
        let tasks = hub.loaded_tasks();
        let asked = tasks.iter().filter(|task| id.is_none_or(|id| id == task.id));
        let mut watches = asked.flat_map(|task| task.jobs()).filter(|job| job.is_watch());
        watches.all(|job| job.route().is_none_or(|route| hub.views.live_diff(route).is_some()))
    })
    .await;
}

async fn status(hub: &Hub, id: Option<TaskId>) -> Result<Status> {
    await_watches(hub, id).await;
    let tasks = match id {
        Some(id) => vec![hub.task(id)?],
        None => hub.all_tasks()?,
    };
    Ok(status_of(hub, tasks))
}

fn status_of(hub: &Hub, tasks: Vec<Arc<Task>>) -> Status {
    let routes = tasks.iter().flat_map(|task| task.routes());
    let live = routes.filter_map(|route| Some((route.id, hub.views.live_diff(route.id)?.stat)));
    let trouble = hub.backlog.trouble();
    Status { supervisor: std::process::id(), trouble, live: live.collect(), tasks }
}

/// Does at once what the watch would do in a moment. A failure is the watch's to report.
async fn refresh(hub: &Rc<Hub>, watch: Job) -> Option<()> {
    let id = watch.route()?;
    hub.task(id.task).ok()?.route(id).ok().filter(|(_, route)| route.minds_edits())?;
    hub.observe(watch, Event::Snapped(present_snapshot(hub, id).await.ok()?));
    Some(())
}

async fn patch(hub: &Hub, id: RouteId, other: Option<RouteId>) -> Result<Vec<u8>> {
    let first = present_snapshot(hub, id).await?;
    let (from, to) = match other {
        Some(other) => (first.commit, present_snapshot(hub, other).await?.commit),
        None => (first.fork, first.commit),
    };
    let task = hub.task(id.task)?;
    let repo = hub.repo(id.task, task.route(id)?.0);
    spawn_blocking(move || repo.patch(&from, &to)).await?
}

/// The route's files as they are now, in whatever state it is.
async fn present_snapshot(hub: &Hub, id: RouteId) -> Result<Snapshot> {
    let turn = hub.views.snapshot_lock(id).lock_owned().await;
    let task = hub.task(id.task)?;
    let (run, route) = task.route(id)?;
    if route.place.is_none() {
        let never = || Problem::new(format!("{id} has no files yet: it is {}", route.state()));
        return Ok(route.snapshot.clone().ok_or_else(never)?);
    }
    let (repo, worktree) = (hub.repo(id.task, run), worktree(hub, run, route));
    spawn_blocking(move || (repo.snapshot(&worktree), turn).0).await?
}

fn read_record(records: &Path, path: &Path) -> Result<Vec<u8>> {
    let read = || -> Result<_> {
        ensure!(path.exists(), "it is gone, as after `photofinish clean`");
        let path = path.canonicalize()?;
        ensure!(path.starts_with(records.canonicalize()?) && path.is_file(), "it is no record");
        ensure!(
            path.metadata()?.len() <= MAX_RECORD_BYTES,
            "it is larger than {} MiB",
            MAX_RECORD_BYTES >> 20
        );
        Ok(fs::read(path)?)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}
