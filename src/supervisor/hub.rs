//! The one place where tasks change: through the rules, into the ledger, and out to the jobs.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::SystemTime;

use anyhow::{Result, bail};
use tokio::sync::watch;

use super::backlog::Backlog;
use super::browser::SharedBrowser;
use super::callers::Guests;
use super::environments::Environments;
use super::ledger::Ledger;
use super::masks::Masks;
use super::pool::Pool;
use super::previews::Previews;
use super::recorder::Recorder;
use super::roster::Roster;
use super::views::Views;
use super::{repair, succession};
use crate::config::Home;
use crate::model::{
    Event, Job, Journal, Order, Problem, Run, Task, TaskId, TaskSummary, Timestamp, admissions,
};
use crate::workers::git::{Lookout, Repo};
use crate::workers::guards::Mask;
use crate::workers::process::{Env, Environment, Keeper, excerpt};

const LISTED_SPEC_BYTES: usize = 2000;

pub struct Hub {
    pub home: Home,
    pub keeper: Keeper,
    pub ledger: Ledger,
    pub backlog: Backlog,
    pub recorder: Recorder,
    pub roster: Roster,
    pub views: Views,
    pub pool: Pool,
    pub previews: Previews,
    pub browser: SharedBrowser,
    pub guests: Guests,
    pub masks: Masks,
    /// Held from the choice of who is at work to the end of the look.
    pub looking: tokio::sync::Mutex<()>,
    lookout: Arc<Lookout>,
    pub(super) common_dir: PathBuf,
    /// The open tasks, and the others while they are in use.
    tasks: RefCell<BTreeMap<TaskId, Arc<Task>>>,
    /// Read when first asked for, and kept current from then on.
    list: RefCell<Option<Arc<Vec<TaskSummary>>>>,
    pub(super) environments: Environments,
    changed: watch::Sender<()>,
    stopping: Cell<bool>,
    /// The name of the user, who alone can reach the socket.
    person: OnceCell<String>,
}

impl Hub {
    pub async fn open(home: Home, common_dir: &Path, keeper: Keeper) -> Result<Rc<Self>> {
        let ledger = Ledger::open(&home.ledger())?;
        repair::ensure_not_emptied(&home, &ledger)?;
        succession::follow_move(&home, &ledger, common_dir)?;
        let tasks = ledger.open_tasks()?.into_iter().map(|task| (task.id, Arc::new(task)));
        let hub = Rc::new(Self {
            tasks: RefCell::new(tasks.collect()),
            environments: Environments::recalled(&keeper.recall()?),
            common_dir: common_dir.into(),
            list: RefCell::default(),
            changed: watch::Sender::new(()),
            stopping: Cell::new(false),
            person: OnceCell::new(),
            backlog: Backlog::default(),
            recorder: Recorder::default(),
            roster: Roster::default(),
            views: Views::default(),
            pool: Pool::default(),
            previews: Previews::default(),
            browser: SharedBrowser::default(),
            guests: Guests::default(),
            masks: Masks::default(),
            looking: tokio::sync::Mutex::default(),
            lookout: Arc::new(Lookout::open(home.lookout())),
            home,
            keeper,
            ledger,
        });
        hub.roster.adopt(hub.keeper.orphans()?, &hub.wanted_jobs()).await;
        hub.follow_through();
        Ok(hub)
    }

    pub fn close(&self) {
        if let Err(error) = self.catch_up().and_then(|()| self.ledger.checkpoint()) {
            tracing::warn!("{error:#}");
        }
    }

    /// Marked when a task, a diff or the set of jobs has changed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    pub fn announce(&self) {
        self.changed.send_replace(());
    }

    pub async fn until(&self, holds: impl Fn() -> bool) {
        let _ = self.changes().wait_for(|()| holds()).await;
    }

    pub fn task(&self, id: TaskId) -> Result<Arc<Task>> {
        if let Some(task) = self.tasks.borrow().get(&id) {
            return Ok(Arc::clone(task));
        }
        let task = Arc::new(self.ledger.task(id)?.ok_or_else(|| Task::unknown(id))?);
        self.tasks.borrow_mut().insert(id, Arc::clone(&task));
        Ok(task)
    }

    /// Every task that may have jobs, and some others.
    pub fn loaded_tasks(&self) -> Vec<Arc<Task>> {
        self.tasks.borrow().values().cloned().collect()
    }

    pub fn list(&self) -> Result<Arc<Vec<TaskSummary>>> {
        let mut list = self.list.borrow_mut();
        if let Some(list) = &*list {
            return Ok(Arc::clone(list));
        }
        let tasks = self.tasks.borrow();
        let latest = |row: TaskSummary| tasks.get(&row.id).map_or(row, |task| task.summary());
        let rows = self.ledger.summaries()?.into_iter().map(latest).collect();
        Ok(Arc::clone(list.insert(Arc::new(rows))))
    }

    /// Every task, as it is now: the ledger may be behind. Long specs are cut, so that all fit.
    pub fn all_tasks(&self) -> Result<Vec<Arc<Task>>> {
        let tasks = self.tasks.borrow();
        let mut all = Vec::new();
        for TaskSummary { id, .. } in self.list()?.iter() {
            let held = tasks.get(id).map(|task| Task::clone(task));
            let Some(mut task) = held.map_or_else(|| self.ledger.task(*id), |it| Ok(Some(it)))?
            else {
                continue;
            };
            task.spec.text = excerpt(&task.spec.text, LISTED_SPEC_BYTES);
            all.push(Arc::new(task));
        }
        Ok(all)
    }

    /// A journal whose entries by a person bear their name.
    pub fn signed_journal(&self) -> Journal {
        let name = self.person.get_or_init(|| self.bare_repo().person());
        Journal { name: Some(name.clone()), ..journal() }
    }

    /// Carries out a person's order, or changes nothing.
    pub fn obey(self: &Rc<Self>, id: TaskId, order: Order, env: Option<Environment>) -> Result<()> {
        if self.is_stopping() && order != Order::Stop {
            bail!(Problem::new("photofinish is stopping").hint("try again in a moment"));
        }
        let (mut task, mut journal) = (Task::clone(&*self.task(id)?), self.signed_journal());
        // These are how a person deals with a full disk.
        let is_urgent =
            matches!(order, Order::Kill(..) | Order::Close(_) | Order::Stop | Order::Clean);
        task.obey(order, &mut journal)?;
        if journal.entries.iter().any(|entry| entry.why.is_some() || !entry.detail.is_empty()) {
            let mask = Mask::clone(&self.mask(id)).with(env.iter().flat_map(Environment::all));
            mask.hide_entries(&mut journal.entries);
        }
        if is_urgent {
            self.store_anyway(&task, &journal.entries);
        } else {
            self.store(Some(&task), &journal.entries)?;
        }
        if let Some(environment) = env {
            self.supply(&task, environment);
        }
        self.publish(task);
        Ok(())
    }

    /// Takes a job's report. What has happened counts even if it cannot be stored yet.
    pub fn observe(self: &Rc<Self>, job: Job, event: Event) {
        let Ok(before) = self.task(job.task()) else { return };
        let (mut task, mut journal) = (Task::clone(&before), self.signed_journal());
        task.observe(job, event, &mut journal);
        if task != *before {
            self.store_anyway(&task, &journal.entries);
            self.publish(task);
        }
    }

    pub fn is_stopping(&self) -> bool {
        self.stopping.get()
    }

    pub fn stop(self: &Rc<Self>) -> Result<()> {
        self.stopping.set(true);
        self.loaded_tasks().iter().try_for_each(|task| self.obey(task.id, Order::Stop, None))
    }

    pub fn repo(&self, task: TaskId, run: &Run) -> Repo {
        self.repo_at(task, run.plan.origin.checkout.as_ref())
    }

    pub fn repo_at(&self, task: TaskId, checkout: &Path) -> Repo {
        self.repo_in(checkout, self.environment(task).common.clone())
    }

    pub fn repo_in(&self, checkout: &Path, env: Env) -> Repo {
        Repo::under(Some(Arc::clone(&self.lookout)), checkout, &self.common_dir, env)
    }

    /// The repository, for what concerns no task and no checkout.
    pub fn bare_repo(&self) -> Repo {
        self.repo_in(&self.common_dir, Env::current())
    }

    /// For a task that the ledger no longer has.
    pub fn drop_task(&self, id: TaskId) {
        self.unload(id);
        self.list.take();
        self.announce();
    }

    fn unload(&self, id: TaskId) {
        self.tasks.borrow_mut().remove(&id);
        self.environments.forget(id);
        self.views.forget(id);
        self.masks.forget(id);
    }

    /// Lets go of the finished tasks that no job and no client holds, with their terminals.
    pub fn shed(&self) {
        let is_spent = |task: &&Arc<Task>| {
            task.is_finished()
                && Arc::strong_count(task) == 1
                && task.jobs().is_empty()
                && !self.roster.is_winding_down(task.id)
                && !self.backlog.holds(task.id)
        };
        let spent = Vec::from_iter(self.tasks.borrow().values().filter(is_spent).map(|it| it.id));
        spent.iter().for_each(|id| self.unload(*id));
    }

    pub(super) fn publish(self: &Rc<Self>, task: Task) {
        self.shed();
        self.keep(task);
        self.follow_through();
    }

    fn keep(&self, task: Task) {
        let summary = task.summary();
        if self.tasks.borrow().get(&task.id).is_none_or(|old| old.summary() != summary) {
            repair::back_up(&self.home, &task);
        }
        if let Some(list) = self.list.borrow_mut().as_mut() {
            match list.binary_search_by_key(&task.id, |row| row.id) {
                Ok(index) if list[index] == summary => {}
                Ok(index) => Arc::make_mut(list)[index] = summary,
                Err(index) => Arc::make_mut(list).insert(index, summary),
            }
        }
        let task = Arc::new(task);
        self.record_task(&task);
        self.tasks.borrow_mut().insert(task.id, task);
    }

    /// Admits the routes that there is room for, and brings the jobs in line with the state.
    pub fn follow_through(self: &Rc<Self>) {
        let admitted = admissions(self.tasks.borrow().values().map(Arc::as_ref));
        for routes in admitted.chunk_by(|a, b| a.task == b.task) {
            let mut task = Task::clone(&self.tasks.borrow()[&routes[0].task]);
            routes.iter().for_each(|route| task.admit(*route));
            self.store_anyway(&task, &[]);
            self.keep(task);
        }
        self.roster.reconcile(self, &self.wanted_jobs());
        self.announce();
    }

    fn wanted_jobs(&self) -> Vec<Job> {
        let previews = self.previews.jobs();
        self.tasks.borrow().values().flat_map(|task| task.jobs()).chain(previews).collect()
    }
}

pub fn journal() -> Journal {
    let since_epoch = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Journal::new(Timestamp(i64::try_from(since_epoch.as_millis()).unwrap_or(i64::MAX)))
}
