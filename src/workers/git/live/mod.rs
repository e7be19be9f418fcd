//! The live diff: a thread per route that sleeps until a file changes.

mod events;
mod folders;
mod plain;
mod render;
mod tracker;

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use anyhow::Result;

use self::events::{Hints, Inbox};
use self::render::Row;
use self::tracker::Tracker;
use super::changes::{Changed, between};
use super::{Repo, Worktree};
use crate::model::{Diff, Snapshot};

/// An editor's save is several events. This lets them all arrive.
const SETTLE: Duration = Duration::from_millis(5);
/// An update that takes longer is followed by as long a rest, so that a storm of writes in one
/// route cannot take a whole core.
const COSTLY: Duration = Duration::from_millis(100);
/// The longest such rest.
const MAX_REST: Duration = Duration::from_secs(1);
/// How often the worktree is read while events cannot be relied on.
const POLL: Duration = Duration::from_secs(2);

/// Dropping it ends the watch. That waits for an update or a call of `on_change` in progress.
pub struct DiffWatch {
    inbox: Arc<Inbox>,
    thread: Option<JoinHandle<()>>,
}

impl Repo {
    /// What the live diff showed when this snapshot was taken.
    pub fn diff(&self, snapshot: &Snapshot) -> Result<Diff> {
        let changes = between(&self.store(), snapshot.fork.as_str(), snapshot.tree.as_str())?;
        let row = |changed: Changed| (changed.path.clone(), Row { changed, shown: None });
        let mut rows = changes.into_iter().map(row).collect();
        render::draw(&mut rows, &self.objects()?, |_| true)?;
        Ok(render::diff(&rows, None))
    }

    /// Calls `on_change` before it returns, and then from a thread whenever the content changes.
    pub fn watch(
        &self,
        worktree: &Worktree,
        mut on_change: impl FnMut(Diff) + Send + 'static,
    ) -> Result<DiffWatch> {
        let inbox = Arc::new(Inbox::default());
        let mut tracker = Tracker::start(self.clone(), worktree.clone(), &inbox)?;
        on_change(tracker.diff());
        let thread = thread::Builder::new().name(format!("diff {}", worktree.route)).spawn({
            let inbox = inbox.clone();
            move || follow(&inbox, &mut tracker, on_change)
        })?;
        Ok(DiffWatch { inbox, thread: Some(thread) })
    }
}

fn follow(inbox: &Inbox, tracker: &mut Tracker, mut on_change: impl FnMut(Diff)) {
    loop {
        let polling = tracker.needs_polling();
        inbox.wait(polling.then_some(POLL));
        let Some(hints) = inbox.take_after(SETTLE) else { return };
        let began = Instant::now();
        if tracker.update(if polling { Hints::lost() } else { hints }) {
            on_change(tracker.diff());
        }
        if began.elapsed() > COSTLY {
            inbox.rest(began.elapsed().min(MAX_REST));
        }
    }
}

impl Drop for DiffWatch {
    fn drop(&mut self) {
        self.inbox.close();
        if let Some(thread) = self.thread.take() {
            thread.join().ok();
        }
    }
}
