//! The live diff. A route has a thread only while its files change: one that slept in between would
//! keep its stack and a cache of the allocator's, and both grow with use.

mod events;
mod folders;
mod plain;
mod render;
mod tracker;

use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;

use self::events::{Hints, Inbox, lock};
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
    follower: Arc<Seat>,
}

/// Locked while its follower works, and empty once that has ended or panicked.
type Seat = Mutex<Option<Follower>>;

struct Follower {
    inbox: Arc<Inbox>,
    tracker: Tracker,
    on_change: Box<dyn FnMut(Diff) + Send>,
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
        let follower = Arc::<Seat>::default();
        let (seat, name) = (Arc::clone(&follower), format!("diff {}", worktree.route));
        let summon = move || {
            let seat = Arc::clone(&seat);
            thread::Builder::new().name(name.clone()).spawn(move || {
                let mut seat = lock(&seat);
                *seat = seat.take().and_then(Follower::catch_up);
            })
        };
        let first = summon.clone();
        let inbox = Arc::new(Inbox::new(move || summon().is_ok()));
        let tracker = Tracker::start(self.clone(), worktree.clone(), &inbox)?;
        on_change(tracker.diff());
        let on_change = Box::new(on_change);
        *lock(&follower) = Some(Follower { inbox: Arc::clone(&inbox), tracker, on_change });
        let watch = DiffWatch { inbox, follower };
        first()?;
        Ok(watch)
    }
}

impl Follower {
    /// Returns once no hint is left, and `None` if the watch has ended.
    fn catch_up(mut self) -> Option<Self> {
        loop {
            let polling = self.tracker.needs_polling();
            if polling {
                self.inbox.wait(POLL);
            } else if self.inbox.leave() {
                return Some(self);
            }
            let hints = self.inbox.take_after(SETTLE)?;
            let began = Instant::now();
            if self.tracker.update(if polling { Hints::lost() } else { hints }) {
                (self.on_change)(self.tracker.diff());
            }
            if began.elapsed() > COSTLY {
                self.inbox.rest(began.elapsed().min(MAX_REST));
            }
        }
    }
}

impl Drop for DiffWatch {
    fn drop(&mut self) {
        self.inbox.close();
        lock(&self.follower).take();
    }
}
