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
use super::ledger::Ledger;
use super::masks::Masks;
use super::pool::Pool;
use super::previews::Previews;
use super::recorder::Recorder;
use super::roster::Roster;
use super::views::Views;
use super::{repair, succession};
use crate::config::{Home, Project};
use crate::model::{
    Arrival, CommitId, Event, Item, Job, Journal, Order, Problem, Run, Spec, Task, TaskId,
    TaskState, TaskSummary, Timestamp, admissions,
};
use crate::workers::git::{Lookout, Repo};
use crate::workers::guards::Mask;
use crate::workers::process::{Env, Environment, Keeper, excerpt, platform};

const LISTED_SPEC_BYTES: usize = 2000;

/// Whose environment the tasks in the inbox share. An approval then supplies the task's own.
const INBOX: TaskId = TaskId(0);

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
    common_dir: PathBuf,
    /// The open tasks, and the others while they are in use.
    tasks: RefCell<BTreeMap<TaskId, Arc<Task>>>,
    /// Read when first asked for, and kept current from then on.
    list: RefCell<Option<Arc<Vec<TaskSummary>>>>,
    environments: RefCell<BTreeMap<TaskId, Arc<Environment>>>,
    own_environments: RefCell<BTreeMap<TaskId, Arc<Environment>>>,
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
            environments: RefCell::new(postcard::from_bytes(&keeper.recall()?).unwrap_or_default()),
            common_dir: common_dir.into(),
            own_environments: RefCell::default(),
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

    pub fn add(self: &Rc<Self>, spec: Spec, highest_ref: u32) -> Result<Arc<Task>> {
        let mut journal = self.signed_journal();
        let id = self.next_id(highest_ref)?;
        let task = Task::add(id, spec, &mut journal);
        Mask::default().hide_entries(&mut journal.entries);
        self.store(Some(&task), &journal.entries)?;
        self.publish(task);
        self.task(id)
    }

    /// Nothing is awaited between the search and the write, so two imports cannot both add an issue.
    pub fn receive(
        self: &Rc<Self>,
        item: Item,
        again: bool,
        highest_ref: u32,
    ) -> Result<(Arc<Task>, Arrival)> {
        let mut journal = self.signed_journal();
        let (task, arrival) = match item.source.precedent(&self.list()?).filter(|_| !again) {
            Some((id, Arrival::Known)) => return Ok((self.task(id)?, Arrival::Known)),
            Some((id, Arrival::Repeat)) => {
                let mut task = Task::clone(&*self.task(id)?);
                task.count_repeat(&item.source, &mut journal);
                (task, Arrival::Repeat)
            }
            precedent => {
                let id = self.next_id(highest_ref)?;
                let arrival = precedent.map_or(Arrival::New, |(_, arrival)| arrival);
                (Task::receive(id, item, arrival, &mut journal), arrival)
            }
        };
        let id = task.id;
        self.store(Some(&task), &journal.entries)?;
        self.publish(task);
        Ok((self.task(id)?, arrival))
    }

    /// Adds the task for a part of a plan, approved, and with the plan's environment.
    pub fn start_part(
        self: &Rc<Self>,
        plan: &Task,
        index: usize,
        tip: CommitId,
        highest_ref: u32,
    ) -> Result<()> {
        let (id, mut journal) = (self.next_id(highest_ref)?, journal());
        let task = plan.start_part(index, id, tip, &mut journal)?;
        self.store(Some(&task), &journal.entries)?;
        self.supply(id, Environment::clone(&self.environment(plan.id)));
        self.publish(task);
        Ok(())
    }

    /// `highest_ref` keeps a new id clear of refs that outlived an earlier ledger.
    fn next_id(&self, highest_ref: u32) -> Result<TaskId> {
        Ok(TaskId(self.ledger.last_id()?.max(highest_ref).saturating_add(1)))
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
        env.as_ref().map(Mask::of).unwrap_or_default().hide_entries(&mut journal.entries);
        if is_urgent {
            self.store_anyway(&task, &journal.entries);
        } else {
            self.store(Some(&task), &journal.entries)?;
        }
        match env {
            Some(environment) if task.run().is_some() => self.supply(id, environment),
            Some(environment) if task.is_in_triage() => {
                self.environments.borrow_mut().remove(&INBOX);
                self.supply(INBOX, environment);
            }
            _ => {}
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

    /// Until a command supplies one, a task has that of the command that started the supervisor.
    pub fn environment(&self, task: TaskId) -> Arc<Environment> {
        let owner = if self.task(task).is_ok_and(|it| it.is_in_triage()) { INBOX } else { task };
        if let Some(supplied) = self.environments.borrow().get(&owner) {
            return Arc::clone(supplied);
        }
        let own = || {
            let checkout = self.task(task).ok().and_then(|it| Some(it.checkout()?.to_owned()));
            let repo =
                Repo::at(checkout.unwrap_or_default().as_ref(), &self.common_dir, Env::current());
            Arc::new(Project::known(repo, self.home.clone()).environment())
        };
        Arc::clone(self.own_environments.borrow_mut().entry(task).or_insert_with(own))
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

    fn supply(&self, task: TaskId, environment: Environment) {
        let mut environments = self.environments.borrow_mut();
        if environments.contains_key(&task) {
            return;
        }
        let is_open = |task: &Arc<Task>| !task.is_settled() || task.state() == TaskState::Deciding;
        environments
            .retain(|id, _| *id == INBOX || self.tasks.borrow().get(id).is_some_and(is_open));
        environments.insert(task, Arc::new(environment));
        let memory = postcard::to_stdvec(&*environments).map_err(anyhow::Error::from);
        if let Err(error) = memory.and_then(|memory| self.keeper.remember(memory)) {
            tracing::warn!("{error:#}");
        }
    }

    /// For a task that the ledger no longer has.
    pub fn drop_task(&self, id: TaskId) {
        self.unload(id);
        self.list.take();
        self.announce();
    }

    fn unload(&self, id: TaskId) {
        self.tasks.borrow_mut().remove(&id);
        self.own_environments.borrow_mut().remove(&id);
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
        if !spent.is_empty() {
            platform::give_back_memory();
        }
    }

    fn publish(self: &Rc<Self>, task: Task) {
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
