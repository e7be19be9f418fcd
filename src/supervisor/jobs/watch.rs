//! Keeps a route's live diff, and reports each edit that could make its evidence stale.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result};
use tokio::sync::watch;

use super::context::Context;
use super::workspace;
use crate::model::{Diff, Event, RouteId, Snapshot};
use crate::supervisor::views::no_diff;
use crate::workers::git::DiffWatch;

/// Deleting a worktree with its dependencies takes a while, but no longer than this.
const DELETION: Duration = Duration::from_mins(2);

struct Watching<'a> {
    context: &'a Context,
    route: RouteId,
    watch: Option<DiffWatch>,
    /// The snapshots that edits have overtaken lately, and when.
    overtaken: VecDeque<(Instant, Snapshot)>,
}

pub async fn watch(context: &Context, id: RouteId) -> Result<()> {
    let mut watching = Watching { context, route: id, watch: None, overtaken: VecDeque::new() };
    let followed = follow(&mut watching).await;
    if watching.is_deleted() {
        watching.report_deletion().await?;
    } else if let Err(error) = followed {
        // A missing diff says nothing against the evidence, which is about a snapshot.
        context.hub.set_live_diff(id, Some(Arc::new(no_diff(&error))));
    }
    std::future::pending().await
}

/// Ends once the worktree is gone.
async fn follow(watching: &mut Watching<'_>) -> Result<()> {
    let (context, id) = (watching.context, watching.route);
    let (repo, tree) = context.hub.worktree(id)?;

    let (latest, mut diffs) = watch::channel(Arc::new(Diff::default()));
    let publish = move |diff| drop(latest.send_replace(Arc::new(diff)));
    context.hub.pool.disk.give_way().await;
    watching.watch = Some(context.blocking(move || repo.watch(&tree, publish)).await?);
    while !watching.is_deleted() {
        let diff = Arc::clone(&diffs.borrow_and_update());
        // The first diff comes last, since `status` takes it as the sign that evidence is current.
        if context.hub.views.live_diff(id).is_some() {
            context.hub.set_live_diff(id, Some(Arc::clone(&diff)));
        }
        if context.task()?.route(id)?.1.minds_edits() {
            watching.snapshot().await?;
        }
        context.hub.set_live_diff(id, Some(diff));
        diffs.changed().await.context("an internal error has ended the watch")?;
    }
    Ok(())
}

impl Watching<'_> {
    fn is_deleted(&self) -> bool {
        !self.context.hub.home.worktree(self.route).exists()
    }

    async fn snapshot(&mut self) -> Result<()> {
        let (context, id) = (self.context, self.route);
        self.overtaken.retain(|(when, _)| when.elapsed() < DELETION);
        if let Some(last) = context.task()?.route(id)?.1.snapshot.clone() {
            self.overtaken.push_back((Instant::now(), last));
        }
        if let Err(error) = workspace::snapshot(context, id).await
            && !self.is_deleted()
        {
            context.report(Event::Broke(error.into()));
        }
        Ok(())
    }

    /// A folder is deleted file by file, so the latest snapshots may be of what was left of it.
    async fn report_deletion(&mut self) -> Result<()> {
        let (context, id) = (self.context, self.route);
        let turn = context.hub.views.snapshot_lock(id).lock_owned().await;
        let (repo, tree) = context.hub.worktree(id)?;
        let recent = self.overtaken.drain(..).filter(|(when, _)| when.elapsed() < DELETION);
        let recent = Vec::from_iter(recent.map(|(_, snapshot)| snapshot));
        let undo = move || (repo.undo_deletion(&tree, &recent), turn).0;
        if let Err(error) = context.blocking(undo).await {
            tracing::warn!("{id}: its last snapshot stays as it is: {error:#}");
        }
        context.report(Event::Deleted);
        Ok(())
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
