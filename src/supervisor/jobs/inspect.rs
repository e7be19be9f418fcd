//! Runs the guards on a route's snapshot.

use std::fs;
use std::path::Path;

use anyhow::{Context as _, Result};

use super::context::Context;
use crate::model::{Event, Inspection, RouteId};
use crate::workers::guards::{Guards, Secrets};

const MAX_UNTRACKED: usize = 50;
/// A larger seeded file is data, and no list of keys.
const MAX_SEED_BYTES: u64 = 64 << 10;

pub async fn inspect(context: &Context, id: RouteId) -> Result<()> {
    let (task, environment) = (context.task()?, context.hub.environment(id.task));
    let (repo, worktree) = (context.repo(task.route(id)?.0), context.hub.home.worktree(id));
    let inspection = context.blocking(move || {
        let (run, route) = task.route(id)?;
        let snapshot = route.snapshot.as_ref().context("it has no snapshot")?;
        let mut secrets = Secrets::default();
        environment.all().for_each(|env| secrets.learn_from_env(env));
        for seed in route.seeded.iter().map(|seed| Path::new(&run.plan.origin.checkout).join(seed))
        {
            if fs::metadata(&seed).is_ok_and(|file| file.is_file() && file.len() <= MAX_SEED_BYTES)
            {
                secrets.learn_from_text(&fs::read(seed)?);
            }
        }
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
