//! The answer to each request of a client.

use std::fs::File;
use std::panic::AssertUnwindSafe;
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use futures::FutureExt;
use futures::future::join_all;
use tokio::task::spawn_blocking;

use super::hub::Hub;
use super::records::Records;
use super::{clean, comparing, orders, recorder};
use crate::model::{Event, Job, Problem, RouteId, Snapshot, Task, TaskId};
use crate::protocol::{Reply, Request, Status};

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
        Request::Add(spec) => Reply::Task(hub.add(spec).await?),
        Request::Reissue(id, spec) => Reply::Task(hub.reissue(id, spec).await?),
        Request::Receive { item, again } => {
            let (task, arrival) = hub.receive(item, again).await?;
            Reply::Received(task, arrival)
        }
        Request::Order(id, order, environment) => {
            Reply::Task(orders::obey(&hub, id, order, environment).await?)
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
            Reply::Bytes(recorder::export(&hub, id, route, env).await?)
        }
        Request::Stats => Reply::Stats(comparing::stats(&hub).await?),
        Request::File(path) => {
            let records = Records::of(&hub.home);
            Reply::Bytes(spawn_blocking(move || records.read(&path, MAX_RECORD_BYTES)).await??)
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
        Request::Variables(id) => Reply::Variables(hub.widest_mask(hub.task(id)?.id).variables()),
        Request::Stop => {
            orders::stop(&hub).await?;
            Reply::Done
        }
    })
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
    let (_, route) = task.route(id)?;
    if route.place.is_none() {
        let never = || Problem::new(format!("{id} has no files yet: it is {}", route.state()));
        return Ok(route.snapshot.clone().ok_or_else(never)?);
    }
    let (repo, worktree) = hub.worktree(id)?;
    spawn_blocking(move || (repo.snapshot(&worktree), turn).0).await?
}
