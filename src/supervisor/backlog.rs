//! Writes to the ledger, and keeps in memory what it could not take until it can.

use std::cell::RefCell;
use std::collections::BTreeMap;

use anyhow::Result;

use super::hub::Hub;
use super::ledger::is_disk_full;
use crate::model::{Entry, Problem, Task, TaskId};

#[derive(Default)]
pub struct Backlog {
    /// Each task's latest state, with every entry since the last one that was stored.
    waiting: RefCell<BTreeMap<TaskId, (Task, Vec<Entry>)>>,
    /// Why they wait, and whether that is a full disk.
    cause: RefCell<Option<(Problem, bool)>>,
}

impl Backlog {
    pub fn trouble(&self) -> Option<Problem> {
        self.cause.borrow().as_ref().map(|(problem, _)| problem.clone())
    }

    /// Whether staying may yet get it written. Nothing can be hoped of a damaged ledger.
    pub fn awaits_room(&self) -> bool {
        self.cause.borrow().as_ref().is_some_and(|(_, is_full)| *is_full)
    }

    pub fn holds(&self, task: TaskId) -> bool {
        self.waiting.borrow().contains_key(&task)
    }
}

impl Hub {
    /// For a change that can be refused.
    pub fn store(&self, task: Option<&Task>, entries: &[Entry]) -> Result<()> {
        self.catch_up()?;
        self.ledger.store(task, entries)
    }

    /// For what has happened, and for an order to stop: neither can wait for the disk.
    pub fn store_anyway(&self, task: &Task, entries: &[Entry]) {
        let Err(error) = self.store(Some(task), entries) else { return };
        let mut waiting = self.backlog.waiting.borrow_mut();
        let earlier = waiting.remove(&task.id).map_or_default(|(_, entries)| entries);
        waiting.insert(task.id, (task.clone(), [&earlier, entries].concat()));
        let is_full = is_disk_full(&error);
        let mut problem = Problem::from(error);
        problem.what += "; what happens meanwhile is kept in memory";
        if self.backlog.cause.replace(Some((problem.clone(), is_full))).is_none() {
            tracing::error!("{problem}");
        }
    }

    /// Writes what waits.
    pub fn catch_up(&self) -> Result<()> {
        let mut waiting = self.backlog.waiting.borrow_mut();
        while let Some(oldest) = waiting.first_entry() {
            let (task, entries) = oldest.get();
            self.ledger.store(Some(task), entries)?;
            super::repair::back_up(&self.home, task);
            oldest.remove();
        }
        if self.backlog.cause.take().is_some() {
            self.announce();
        }
        Ok(())
    }

    /// The entries of a task that follow the first `skip`, stored or not.
    pub fn entries(&self, task: Option<TaskId>, skip: usize) -> Result<Vec<Entry>> {
        let waiting = self.backlog.waiting.borrow();
        let Some((_, unstored)) = task.and_then(|task| waiting.get(&task)) else {
            return self.ledger.entries(task, skip);
        };
        let stored = self.ledger.entries(task, 0)?.into_iter();
        Ok(stored.chain(unstored.iter().cloned()).skip(skip).collect())
    }
}
