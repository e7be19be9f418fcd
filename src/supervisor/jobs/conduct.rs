//! Takes a plan through its parts: each cue of the rules is carried out, and then the next is read.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::{Context as _, Result};

use super::context::Context;
use crate::model::{Cue, Event, Task};
use crate::supervisor::hub::Hub;

pub async fn conduct(context: &Context) -> Result<()> {
    let (hub, mut changes) = (&context.hub, context.hub.changes());
    loop {
        changes.mark_unchanged();
        let task = context.task()?;
        // A report may have ended this job, which is cancelled only when it next waits.
        let is_wanted = task.jobs().contains(&context.job) && !hub.is_stopping();
        let started = started_parts(hub, &task)?;
        match task.cue(&Vec::from_iter(started.iter().map(Arc::as_ref))).filter(|_| is_wanted) {
            None => changes.changed().await?,
            Some(Cue::Report(index, state)) => context.report(Event::Part(index, state)),
            Some(Cue::Order(part, order)) => hub.obey(part, order, None)?,
            Some(Cue::Start(index)) => {
                let run = task.run().context("the plan has no run")?;
                let (repo, base) = (context.repo(run), run.plan.origin.base.clone());
                let is_new = run.parts.iter().all(|part| !part.state.is_merged());
                let branch = task.id.plan_branch();
                let (tip, highest_ref) = context
                    .blocking(move || {
                        Ok((
                            repo.plan_tip(&branch, is_new.then_some(&base))?,
                            repo.highest_task_id()?,
                        ))
                    })
                    .await?;
                hub.start_part(&*context.task()?, index, tip, highest_ref)?;
            }
        }
        tokio::task::yield_now().await;
    }
}

/// Those that the plan names, and any that a crash kept it from hearing of.
pub fn started_parts(hub: &Hub, plan: &Task) -> Result<Vec<Arc<Task>>> {
    let is_own = |task: &Arc<Task>| task.part.is_some_and(|part| part.plan == plan.id);
    let loaded = hub.loaded_tasks().into_iter().filter(is_own);
    let mut tasks = BTreeMap::from_iter(loaded.map(|task| (task.id, task)));
    for id in plan.part_tasks() {
        tasks.insert(id, hub.task(id)?);
    }
    Ok(tasks.into_values().collect())
}
