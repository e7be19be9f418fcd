//! Keeps a route's live diff, and reports each edit that could make its evidence stale.

use std::sync::Arc;

use anyhow::Result;
use tokio::sync::watch;

use super::context::{Context, worktree};
use super::workspace;
use crate::model::{Diff, RouteId};
use crate::supervisor::views::no_diff;
use crate::workers::git::DiffWatch;

struct Watching<'a> {
    context: &'a Context,
    route: RouteId,
    watch: Option<DiffWatch>,
}

pub async fn watch(context: &Context, id: RouteId) -> Result<()> {
    let mut watching = Watching { context, route: id, watch: None };
    let Err(error) = follow(&mut watching).await else { return Ok(()) };
    // A missing diff says nothing against the evidence, which is about a snapshot.
    context.hub.set_live_diff(id, Some(Arc::new(no_diff(&error))));
    std::future::pending().await
}

async fn follow(watching: &mut Watching<'_>) -> Result<()> {
    let (context, id) = (watching.context, watching.route);
    let task = context.task()?;
    let (run, route) = task.route(id)?;
    let (repo, tree) = (context.repo(run), worktree(&context.hub, run, route));
    drop(task);
    let (latest, mut diffs) = watch::channel(Arc::new(Diff::default()));
    let publish = move |diff| drop(latest.send_replace(Arc::new(diff)));
    context.hub.pool.disk.give_way().await;
    watching.watch = Some(context.blocking(move || repo.watch(&tree, publish)).await?);
    loop {
        let diff = Arc::clone(&diffs.borrow_and_update());
        // The first diff comes last, since `status` takes it as the sign that evidence is current.
        if context.hub.views.live_diff(id).is_some() {
            context.hub.set_live_diff(id, Some(Arc::clone(&diff)));
        }
        if context.task()?.route(id)?.1.minds_edits()
            && let Err(error) = workspace::snapshot(context, id).await
        {
            context.report(crate::model::Event::Broke(error.into()));
        }
        context.hub.set_live_diff(id, Some(diff));
        diffs.changed().await?;
    }
}

impl Drop for Watching<'_> {
    fn drop(&mut self) {
        self.context.hub.set_live_diff(self.route, None);
        // Ending a watch waits for its thread.
        let parting = (self.watch.take(), self.context.hold());
        tokio::task::spawn_blocking(move || drop(parting));
    }
}
