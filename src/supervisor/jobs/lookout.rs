//! The moments at which a job looks at the user's checkout, stash and git settings.

use anyhow::{Context as _, Result};

use super::context::Context;
use crate::model::{Event, Phase, Route, RouteId, Run};

impl Context {
    /// Before the first of a task's code runs, and again once it has been quiet.
    pub async fn look_before_work(&self) {
        self.look(true, None).await;
    }

    /// Tells the person what has changed since the last look.
    pub async fn look_after_work(&self) {
        self.look(false, None).await;
    }

    /// Once the route's agent is gone, and before that is reported: what changes later is not its doing.
    pub async fn look_after_exit(&self, route: RouteId) {
        self.look(false, Some(route)).await;
    }

    /// The landing's own change to the user's checkout is no news to other tasks.
    pub async fn overlook_landing(&self) {
        let Some(repo) = self.task().ok().and_then(|it| Some(self.repo(it.run()?))) else { return };
        if let Err(error) = self.blocking(move || repo.overlook_landing()).await {
            tracing::warn!("cannot look at the user's side: {error:#}");
        }
    }

    /// A failure holds nothing up: git then runs no program that it did not run before.
    async fn look(&self, unless_begun: bool, gone: Option<RouteId>) {
        let changes = async || -> Result<_> {
            let _turn = self.hub.looking.lock().await;
            let (task, tasks) = (self.task()?, self.hub.loaded_tasks());
            let repo = self.repo(task.run().context("the task has no run")?);
            let busy =
                tasks.iter().filter(|task| task.run().is_some_and(|run| is_at_work(run, gone)));
            let busy = Vec::from_iter(busy.map(|task| task.id));
            self.blocking(move || repo.look(task.id, &busy, unless_begun)).await
        };
        let told = |change: &String| {
            let task = self.task();
            task.is_ok_and(|task| {
                task.run().is_some_and(|run| run.disturbed.last() == Some(change))
            })
        };
        match changes().await {
            Ok(changes) if changes.iter().all(told) => {}
            Ok(changes) => self.report(Event::Disturbed(changes)),
            Err(error) => tracing::warn!("cannot look at the user's side: {error:#}"),
        }
    }
}

/// Whether a process that is not confined may be running for it, or is about to.
fn is_at_work(run: &Run, gone: Option<RouteId>) -> bool {
    let is_busy = |route: &Route| match route.phase {
        _ if route.session.is_some() && gone != Some(route.id) => true,
        _ if route.ending.is_some() => false,
        Phase::Queued(_) | Phase::Preparing(_) => true,
        Phase::Checking(..) => !run.plan.sandbox.free.is_empty(),
        _ => false,
    };
    run.routes.iter().any(is_busy)
}
