//! Tells a person's connection from that of a process which a task started, and serves the latter.
//!
//! Such a process never reaches a session, so whatever is not allowed here is refused.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use rustix::process::{Pid, getppid};
use tokio::net::UnixStream;
use tokio::sync::Semaphore;

use super::hub::{Hub, journal};
use super::{requests, session};
use crate::model::{Duty, Job, Problem, RouteId, Stage, Task};
use crate::protocol::{self, Reply, Request, Status, ToClient, ToSupervisor, document};
use crate::workers::process::lineage;

/// Together these bound what tasks' processes can make the supervisor hold.
const MAX_GUESTS: usize = 8;
const MAX_GUEST_MESSAGE_BYTES: usize = 4 << 20;
const MAX_VISIT: Duration = Duration::from_secs(30);

pub struct Guests {
    seats: Semaphore,
    /// The refusals that the ledger has, so that no loop can flood it.
    noted: RefCell<BTreeSet<(Job, String)>>,
}

impl Default for Guests {
    fn default() -> Self {
        Self { seats: Semaphore::new(MAX_GUESTS), noted: RefCell::default() }
    }
}

enum Caller {
    Person,
    /// With the job that started it, if that is known.
    Guest(Option<Job>),
}

pub async fn serve(hub: Rc<Hub>, stream: UnixStream) -> session::End {
    let Caller::Guest(job) = identify(&hub, &stream) else {
        return session::serve(hub, stream).await;
    };
    if let Ok(_seat) = hub.guests.seats.try_acquire() {
        let _ = tokio::time::timeout(MAX_VISIT, converse(&hub, job, stream)).await;
    }
    session::End::Left
}

fn identify(hub: &Hub, stream: &UnixStream) -> Caller {
    let Some(line) = lineage::of_peer(stream) else { return Caller::Guest(None) };
    if let Some(label) = line.iter().find_map(|pid| hub.keeper.label(*pid)) {
        return match serde_json::from_str(&label) {
            // The user's own command, which runs nothing of an agent's.
            Ok(Job::Alert(_)) => Caller::Person,
            job => Caller::Guest(job.ok()),
        };
    }
    let (keeper, repo) = (Pid::as_raw(getppid()), hub.bare_repo());
    let is_ours = |pid: &i32| *pid == keeper || lineage::is_keeper(*pid, repo.common_dir());
    if line.iter().any(is_ours) { Caller::Guest(None) } else { Caller::Person }
}

async fn converse(hub: &Rc<Hub>, job: Option<Job>, stream: UnixStream) -> Result<()> {
    let (mut incoming, mut outgoing) = protocol::open(stream).await?;
    incoming.limit(MAX_GUEST_MESSAGE_BYTES);
    while let Some(message) = incoming.next().await? {
        let ToSupervisor::Call(number, request) = message else { continue };
        let reply = answer(hub, job, *request).await.map_err(Problem::from);
        outgoing.send(&ToClient::Reply(number, reply)).await?;
    }
    Ok(())
}

/// A builder may see its own status and change. Gates, critics and writers may see nothing.
async fn answer(hub: &Rc<Hub>, job: Option<Job>, request: Request) -> Result<Reply> {
    match (job, &request) {
        (Some(Job::Route(own, Duty::Agent, _)), Request::Status(task))
            if task.is_none_or(|task| task == own.task) =>
        {
            own_status(hub, own).await.map(Reply::Status)
        }
        (Some(Job::Route(own, Duty::Agent, _)), Request::Document) => {
            Ok(Reply::Text(document::whole(&own_status(hub, own).await?).to_string()))
        }
        (Some(Job::Route(own, Duty::Agent, _)), Request::Patch(route, None)) if *route == own => {
            requests::answer(Rc::clone(hub), request).await
        }
        _ => Err(refuse(hub, job, &request).into()),
    }
}

async fn own_status(hub: &Rc<Hub>, own: RouteId) -> Result<Status> {
    let reply = requests::answer(Rc::clone(hub), Request::Status(Some(own.task))).await?;
    let Reply::Status(mut status) = reply else { bail!("there is no status") };
    status.live.retain(|route, _| *route == own);
    status.tasks.iter_mut().for_each(|task| keep_only(Arc::make_mut(task), own));
    Ok(status)
}

fn keep_only(task: &mut Task, own: RouteId) {
    let Stage::Approved(run) = &mut task.stage else { return };
    run.routes.retain(|route| route.id == own);
    (run.bouts, run.trials, run.alerts, run.unsent, run.disturbed) = Default::default();
    (run.leader, run.landing, run.refusal) = (None, None, None);
}

fn refuse(hub: &Hub, job: Option<Job>, request: &Request) -> Problem {
    let described = match request {
        Request::Order(_, order, _) => format!("{order:?}"),
        request => format!("{request:?}"),
    };
    let kind =
        described.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default().to_lowercase();
    if let Some(job) = job
        && hub.guests.noted.borrow_mut().insert((job, kind.clone()))
        && let Ok(task) = hub.task(job.task())
    {
        let mut journal = journal();
        journal.note(job.route(), "denied", format!("one of its processes asked for `{kind}`"));
        hub.store_anyway(&task, &journal.entries);
    }
    let owner = match job.map(|job| (job.task(), job.route())) {
        Some((_, Some(route))) => format!("belongs to route {route}"),
        Some((task, None)) => format!("belongs to task {task}"),
        None => "may belong to a task".into(),
    };
    Problem::new(format!("only a person may do this, and this process {owner}"))
        .hint("a builder may run `photofinish status`, and `photofinish diff` on its own route")
}
