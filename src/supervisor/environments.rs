//! The variables that each task's children get. They are in memory only, here and in the keeper.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use super::hub::Hub;
use crate::config::Project;
use crate::model::{Task, TaskId, TaskState};
use crate::workers::git::Repo;
use crate::workers::process::{Env, Environment};

/// Whose environment the tasks in triage share. An approval then supplies the task's own.
const INBOX: TaskId = TaskId(0);

pub struct Environments {
    supplied: RefCell<BTreeMap<TaskId, Arc<Environment>>>,
    /// Made from the supervisor's own, for the tasks that have been supplied none.
    own: RefCell<BTreeMap<TaskId, Arc<Environment>>>,
}

impl Environments {
    /// From what an earlier supervisor left with the keeper.
    pub fn recalled(memory: &[u8]) -> Self {
        let supplied = RefCell::new(postcard::from_bytes(memory).unwrap_or_default());
        Self { supplied, own: RefCell::default() }
    }

    pub fn forget(&self, task: TaskId) {
        self.own.borrow_mut().remove(&task);
    }
}

impl Hub {
    /// Until a command supplies one, a task has that of the command that started the supervisor.
    pub fn environment(&self, task: TaskId) -> Arc<Environment> {
        let owner = if self.task(task).is_ok_and(|it| it.is_in_triage()) { INBOX } else { task };
        if let Some(supplied) = self.environments.supplied.borrow().get(&owner) {
            return Arc::clone(supplied);
        }
        let own = || {
            let checkout = self.task(task).ok().and_then(|it| Some(it.checkout()?.to_owned()));
            let repo =
                Repo::at(checkout.unwrap_or_default().as_ref(), &self.common_dir, Env::current());
            Arc::new(Project::known(repo, self.home.clone()).environment())
        };
        Arc::clone(self.environments.own.borrow_mut().entry(task).or_insert_with(own))
    }

    /// A task that runs keeps the first that it is given. Triage takes the latest.
    pub(super) fn supply(&self, task: &Task, environment: Environment) {
        let mut supplied = self.environments.supplied.borrow_mut();
        let owner = match task.run() {
            Some(_) if !supplied.contains_key(&task.id) => task.id,
            None if task.is_in_triage() => INBOX,
            _ => return,
        };
        let is_open = |task: &Arc<Task>| !task.is_settled() || task.state() == TaskState::Deciding;
        let open = Vec::from_iter(self.loaded_tasks().into_iter().filter(is_open).map(|it| it.id));
        supplied.retain(|id, _| *id == INBOX || open.contains(id));
        self.masks.learn(environment.all());
        supplied.insert(owner, Arc::new(environment));
        let memory = postcard::to_vec(&*supplied).map_err(anyhow::Error::from);
        if let Err(error) = memory.and_then(|memory| self.keeper.remember(memory)) {
            tracing::warn!("{error:#}");
        }
    }
}
