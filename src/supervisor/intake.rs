//! How a task comes to be: from a person, from an edit, from outside, or from a plan.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;
use tokio::task::spawn_blocking;

use super::hub::{Hub, journal};
use crate::model::{Arrival, CommitId, Item, Journal, Spec, Task, TaskId};
use crate::workers::guards::Mask;
use crate::workers::process::Environment;

impl Hub {
    pub async fn add(self: &Rc<Self>, spec: Spec) -> Result<Arc<Task>> {
        let highest_ref = self.highest_ref().await?;
        let mut journal = self.signed_journal();
        let task = Task::add(self.next_id(highest_ref)?, spec, &mut journal);
        self.take_in(task, journal)
    }

    pub async fn reissue(self: &Rc<Self>, old: TaskId, spec: Spec) -> Result<Arc<Task>> {
        let highest_ref = self.highest_ref().await?;
        let mut journal = self.signed_journal();
        let task = self.task(old)?.reissue(self.next_id(highest_ref)?, spec, &mut journal);
        self.take_in(task, journal)
    }

    /// Nothing is awaited between the search and the write, so two imports cannot both add an issue.
    pub async fn receive(self: &Rc<Self>, item: Item, again: bool) -> Result<(Arc<Task>, Arrival)> {
        let highest_ref = self.highest_ref().await?;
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
        Ok((self.take_in(task, journal)?, arrival))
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
        self.supply(&task, Environment::clone(&self.environment(plan.id)));
        self.publish(task);
        Ok(())
    }

    fn take_in(self: &Rc<Self>, task: Task, mut journal: Journal) -> Result<Arc<Task>> {
        let id = task.id;
        Mask::default().hide_entries(&mut journal.entries);
        self.store(Some(&task), &journal.entries)?;
        self.publish(task);
        self.task(id)
    }

    async fn highest_ref(&self) -> Result<u32> {
        let repo = self.bare_repo();
        spawn_blocking(move || repo.highest_task_id()).await?
    }

    /// `highest_ref` keeps a new id clear of refs that outlived an earlier ledger.
    fn next_id(&self, highest_ref: u32) -> Result<TaskId> {
        Ok(TaskId(self.ledger.last_id()?.max(highest_ref).saturating_add(1)))
    }
}
