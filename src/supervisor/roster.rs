//! The jobs that run: starts those that the state calls for, and cancels the rest.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use futures::future::join_all;
use tokio::sync::{RwLock, RwLockWriteGuard, watch};
use tokio::task::{AbortHandle, spawn_blocking, spawn_local};

use super::hub::Hub;
use super::jobs;
use crate::model::{Duty, Job, TaskId};
use crate::workers::git::Trash;
use crate::workers::process::Child;

/// Closed once a job has ended, with every process and blocking call that it started. Each of
/// those holds a receiver.
type Life = watch::Sender<()>;

#[derive(Default)]
pub struct Roster {
    /// A job that has ended stays here while it is still called for, so that it cannot spin.
    current: RefCell<BTreeMap<Job, (AbortHandle, Life)>>,
    /// Cancelled, and perhaps not gone yet.
    leaving: RefCell<Vec<(Job, Life)>>,
    /// Agents that an earlier supervisor started, until their jobs take them.
    orphans: RefCell<BTreeMap<Job, Child>>,
    /// Each job passes through it as it starts.
    door: RwLock<()>,
    /// Work that outlasts its job, and that only the supervisor's exit and `clean` wait for.
    chores: Life,
}

impl Roster {
    /// Keeps the agents that are still called for. All else is ended, and its job starts over.
    pub async fn adopt(&self, orphans: Vec<(String, Child)>, wanted: &[Job]) {
        let mut stale = Vec::new();
        for (label, child) in orphans {
            match serde_json::from_str(&label) {
                Ok(job @ Job::Route(_, Duty::Agent, _)) if wanted.contains(&job) => {
                    self.orphans.borrow_mut().insert(job, child);
                }
                _ => stale.push(child),
            }
        }
        join_all(stale.iter_mut().map(Child::stop)).await;
    }

    pub fn take_orphan(&self, job: Job) -> Option<Child> {
        self.orphans.borrow_mut().remove(&job)
    }

    pub fn reconcile(&self, hub: &Rc<Hub>, wanted: &[Job]) {
        let (mut current, mut leaving) = (self.current.borrow_mut(), self.leaving.borrow_mut());
        leaving.retain(|(_, life)| !life.is_closed());
        for (job, (handle, life)) in current.extract_if(.., |job, _| !wanted.contains(job)) {
            handle.abort();
            leaving.push((job, life));
        }
        for &job in wanted {
            current.entry(job).or_insert_with(|| {
                // A route's jobs share its files and its terminal, so the old ones go first.
                let same = |other: &Job| (other.task(), other.route()) == (job.task(), job.route());
                let earlier = leaving.iter().filter(|(other, _)| same(other));
                start(hub, job, earlier.map(|(_, life)| life.clone()).collect())
            });
        }
    }

    /// Whether a cancelled job of this task still has a process or a write under way.
    pub fn is_winding_down(&self, task: TaskId) -> bool {
        self.leaving.borrow().iter().any(|(job, life)| job.task() == task && !life.is_closed())
    }

    /// Keeps new jobs waiting until it is dropped.
    pub async fn pause(&self) -> RwLockWriteGuard<'_, ()> {
        self.door.write().await
    }

    /// Whether a job is alive that may be using a shared checkout.
    pub fn is_checking(&self) -> bool {
        let checks = |job: &Job, life: &Life| {
            !life.is_closed() && !matches!(job, Job::Route(_, Duty::Agent | Duty::Watch, _))
        };
        self.leaving.borrow().iter().any(|(job, life)| checks(job, life))
            || self.current.borrow().iter().any(|(job, (_, life))| checks(job, life))
    }

    pub async fn chores_done(&self) {
        self.chores.closed().await;
    }

    pub fn is_idle(&self) -> bool {
        self.chores.is_closed()
            && self.leaving.borrow().iter().all(|(_, life)| life.is_closed())
            && self
                .current
                .borrow()
                .iter()
                .all(|(job, (_, life))| job.is_watch() || life.is_closed())
    }
}

impl Hub {
    /// Empties a trash in the background, from any thread. The supervisor stays until it has.
    pub fn disposal(self: &Rc<Self>) -> impl FnOnce(Trash) + Send + use<> {
        let (hub, chore) = (Rc::clone(self), self.roster.chores.subscribe());
        spawn_local(async move {
            hub.roster.chores_done().await;
            hub.announce();
        });
        move |trash| {
            spawn_blocking(move || {
                if let (Err(error), _) = (trash.empty(), chore) {
                    tracing::warn!("{error:#}");
                }
            });
        }
    }
}

fn start(hub: &Rc<Hub>, job: Job, earlier: Vec<Life>) -> (AbortHandle, Life) {
    let (life, alive) = watch::channel(());
    let context = jobs::Context::new(Rc::clone(hub), job, alive);
    let handle = spawn_local(async move {
        join_all(earlier.iter().map(Life::closed)).await;
        drop(context.hub.roster.door.read().await);
        jobs::run(context).await;
    });
    let (hub, ended) = (Rc::clone(hub), life.clone());
    spawn_local(async move {
        ended.closed().await;
        hub.announce();
    });
    (handle.abort_handle(), life)
}
