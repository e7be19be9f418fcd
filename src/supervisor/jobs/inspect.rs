//! Runs the guards on a route's snapshot.

use std::path::PathBuf;

use anyhow::{Context as _, Result};

use super::context::Context;
use crate::model::{Event, Inspection, RouteId};
use crate::workers::guards::{Guards, Secrets, variables_in};

const MAX_UNTRACKED: usize = 50;

pub async fn inspect(context: &Context, id: RouteId) -> Result<()> {
    let (task, environment) = (context.task()?, context.hub.environment(id.task));
    let (repo, worktree) = (context.repo(task.route(id)?.0), context.hub.home.worktree(id));
    let inspection = context.blocking(move || {
        let (run, route) = task.route(id)?;
        let snapshot = route.snapshot.as_ref().context("it has no snapshot")?;
        let mut secrets = Secrets::default();
        let seeds = Vec::from_iter(route.seeded.iter().map(PathBuf::from));
        let seeded = variables_in(run.plan.origin.checkout.as_ref(), &seeds);
        environment.all().chain(&seeded).for_each(|env| secrets.learn_from_env(env));
        let guards = Guards {
            repo: &repo,
            snapshot,
            rules: &run.plan.guards,
            scope: task.spec.scope(),
            secrets,
        };
        // The list is only for the person, so a worktree that is gone does not fail the guards.
        let untracked = repo.untracked(&worktree).unwrap_or_default();
        let untracked = untracked.iter().take(MAX_UNTRACKED).map(|path| path.display().to_string());
        Ok(Inspection { breaches: guards.inspect()?, untracked: untracked.collect() })
    });
    context.report(Event::Inspected(inspection.await?));
    Ok(())
}
