//! Carries out a person's order, and returns once it has taken full effect.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use tokio::task::spawn_blocking;

use super::comparing;
use super::hub::Hub;
use super::jobs::started_parts;
use crate::model::{End, Order, Phase, Problem, Route, Task, TaskId};
use crate::workers::process::Environment;

pub async fn obey(hub: &Rc<Hub>, id: TaskId, order: Order, env: Environment) -> Result<Arc<Task>> {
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

pub async fn stop(hub: &Rc<Hub>) -> Result<()> {
    hub.stop()?;
    hub.until(|| hub.roster.is_idle()).await;
    let tasks = hub.loaded_tasks();
    // From here on no agent is alive, so what changes in the git settings is the user's.
    if let Some((id, run)) = tasks.iter().find_map(|task| Some((task.id, task.run()?))) {
        let repo = hub.repo(id, run);
        if let Err(error) = spawn_blocking(move || repo.look(id, &[], false)).await? {
            let why = hub.mask(id).hide(&format!("{error:#}"));
            tracing::warn!("cannot look at the user's side: {why}");
        }
    }
    let killed = tasks.iter().flat_map(|task| task.routes()).filter(|route| route.is_over());
    let troubles = Vec::from_iter(killed.filter_map(|route| route.trouble.as_deref()));
    if !troubles.is_empty() {
        bail!(Problem::new(troubles.join("\n")).hint("all is stopped, and no file was removed"));
    }
    if hub.backlog.awaits_room() {
        hub.catch_up().context("all is stopped but the supervisor, which waits for room")?;
    }
    Ok(())
}
